"""What the compiler and AddressSanitizer say, as faults of the example or as limits of ours."""

from __future__ import annotations

import re
from collections.abc import Iterator
from difflib import get_close_matches
from typing import NamedTuple

from sphinx_npu.examples.channel import MAX_MEGABYTES, CannotRun
from sphinx_npu.examples.compiler import SOURCE
from sphinx_npu.examples.headers import Includes
from sphinx_npu.examples.listing import ExampleCode
from sphinx_npu.examples.programs import Program
from sphinx_npu.findings import Code

_ERROR = re.compile(r"^(?P<file>[^\n:]+):(?P<line>\d+):\d+: (?:fatal )?error: (?P<text>.*)", re.M)
_REQUIRED = re.compile(rf"^{SOURCE}:(\d+):\d+: +(?:required from|note: in instantiation)", re.M)
_UNDEFINED = re.compile(r"undefined (?:reference to `|symbol: )([\w:]+)")
_NO_FILE = re.compile(r"(\S+): No such file|'(\S+)' file not found")
_UNDECLARED = re.compile(
    r"'([\w:]+)' (?:was not|has not been|is not a member|does not name|in namespace)"
    r"|(?:undeclared identifier|unknown type name|no \w+ named) '(\w+)'"
)
#: CANN's names, of which the stand-in has only a part, and those of other machines' compilers.
_OF_CANN = re.compile(
    r"(?i:acl(?!nn)|hccl|rt(?=[A-Z_]))|ACLNN_|aclnn[a-z]|__|(?:op|ge|gert|half)\b"
)
_OF_FLOATS = re.compile(r"\bop::|'op'")
_FORMAT = re.compile(
    rf"^{SOURCE}:(?P<line>\d+):\d+: warning: format (?:'%.*?' expects argument of|specifies) type"
    r" '(?P<wanted>[^']+)',? but (?:the )?argument (?:\d+ )?has type '(?P<given>[^']+)'"
    r"(?: [({]aka '(?P<plain>[^']+)')?",
    re.MULTILINE,
)
_REPORT = re.compile(r"AddressSanitizer: (?:attempting )?(?P<kind>[\w-]+)(?P<rest>.*)", re.DOTALL)
_ACCESS = re.compile(r"\b(READ|WRITE)\b")
_REGION = re.compile(r"(\d+)-byte region|(?:'(\w+)'|variable '(\w+)').*(?:<==|of size)")
_CRASHES = {
    "double-free": "the example frees the same memory twice",
    "free": "the example frees memory that it did not allocate",
    "FPE": "the example divides by zero",
    "stack-overflow": "the example overflows its stack",
}


class ExampleFault(NamedTuple):
    """A mistake in an example, at a line of its page."""

    line: int
    code: Code
    message: str


def compile_fault(
    messages: str, program: Program, includes: Includes, listing: ExampleCode
) -> ExampleFault:
    """Return the compiler's first error. Raise `CannotRun` unless the example is to blame."""
    if not (error := _ERROR.search(messages)):
        symbol = _UNDEFINED.search(messages)
        raise CannotRun(
            f"it needs {symbol[1]} from a library" if symbol else "the compiler gave up"
        )
    text, inside = re.sub(r" \[-[\w=+,-]+\]$", "", error["text"]), _REQUIRED.search(messages)
    if absent := _NO_FILE.match(text):
        name = absent[1] or absent[2]
        if not (meant := includes.meant_for(name)) or error["file"] != SOURCE:
            raise CannotRun(f"it needs {name}, which neither the repository nor the stand-in has")
        text = f"there is no {name}; its functions are in {meant}"
    elif undeclared := _UNDECLARED.search(text):
        name = undeclared[1] or undeclared[2]
        if header := includes.not_included.get(name) if name.startswith("aclnn") else None:
            text = f"no header that it includes declares {name}; {header} does"
        elif _OF_CANN.match(name) and not _is_mistyped(name, includes):
            raise CannotRun(f"the stand-in for the ACL runtime lacks {name}")
        elif program.may_be_abridged:
            raise CannotRun(f"it seems to leave out the part that declares {name}")
    if _OF_FLOATS.search(text) or not (error["file"] == SOURCE or inside):
        raise CannotRun(f"it cannot be built with the stand-in: {text}")
    line = int(inside[1] if inside and error["file"] != SOURCE else error["line"])
    message = f"the example does not compile: {text}"
    return ExampleFault(listing.start_of_call(line), Code.EXAMPLE_COMPILE, message)


def _is_mistyped(name: str, includes: Includes) -> bool:
    """Whether it is meant for a name of the repository's own headers."""
    names = re.findall(r"\w{12,}", " ".join(includes.files.values()))
    return name not in names and bool(get_close_matches(name, {*names}, cutoff=0.85))


def format_faults(messages: str) -> Iterator[ExampleFault]:
    """Yield a fault for each `printf` that mixes up integers and floats, and so prints nonsense."""
    for warning in _FORMAT.finditer(messages):
        wanted, given = warning["wanted"], warning["plain"] or warning["given"]
        is_float = [bool(re.search(r"double|float", each)) for each in (wanted, given)]
        if is_float[0] != is_float[1] and re.fullmatch(r"[a-z ]+", given):
            kinds = "an integer", "a float"
            message = f"the format is for {kinds[is_float[0]]}, but is given {kinds[is_float[1]]}"
            yield ExampleFault(int(warning["line"]), Code.EXAMPLE_TYPE, message)


def sanitizer_fault(errors: str, listing: ExampleCode) -> ExampleFault | None:
    """Return the fault for which AddressSanitizer ended the example. A limit raises `CannotRun`."""
    if re.search(r"AddressSanitizer.*(?:rss limit|out of memory|allocation size)", errors):
        raise CannotRun(f"it needs more than {MAX_MEGABYTES:,} MB of memory")
    if not (report := _REPORT.search(errors)):
        return None
    kind, stack = report["kind"], report["rest"].partition("\n\n")[0]
    if not (lines := [int(each) for each in re.findall(rf"{SOURCE}:(\d+)", stack)]):
        raise CannotRun(f"it crashes outside its own code ({kind})")
    access = _ACCESS.search(stack)
    does = f"the example {'writes' if access and access[1] == 'WRITE' else 'reads'}"
    if "use-after" in kind:
        message = f"{does} memory that is no longer allocated"
    elif kind.endswith(("buffer-overflow", "buffer-underflow", "container-overflow")):
        region = _REGION.search(report["rest"])
        name = region and (region[2] or region[3])
        what = f"`{name}`" if name else f"a buffer of {region[1]} bytes" if region else "a buffer"
        is_spare = kind == "container-overflow"
        message = f"{does} outside {'the items of a vector' if is_spare else what}"
    elif kind == "SEGV":
        message = f"{does} through a pointer that leads to no memory of the host"
    else:
        message = _CRASHES.get(kind, f"the example crashes ({kind})")
    return ExampleFault(listing.place(lines).line, Code.EXAMPLE_MEMORY, message)
