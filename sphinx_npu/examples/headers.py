"""The headers that an example includes, and a stub for each function of theirs that it calls."""

from __future__ import annotations

import os
import re
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path, PurePosixPath

from sphinx_npu.files import relative_path
from sphinx_npu.source.cpp.reader import read_header
from sphinx_npu.source.cpp.syntax_trees import without_comments
from sphinx_npu.source.declarations import Declaration
from sphinx_npu.source.index import SourceIndex

#: The headers of CANN for which standin/acl.h stands.
STANDIN_HEADERS = (
    *("acl/acl.h", "acl/acl_base.h", "acl/acl_base_rt.h", "acl/acl_rt.h", "aclnn_util.h"),
    *("aclnn/acl_meta.h", "aclnn/aclnn_base.h", "aclnn/opdev/bfloat16.h", "aclnn/opdev/fp16_t.h"),
)
INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*["<]((?:\w[\w.+-]*/)*\w[\w.+-]*)[">]', re.M)
_NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)
_OPERATOR = re.compile(r"aclnn(?!(?:Init|Finalize|Status)$)[A-Z]\w*")
#: A shorter name may be anything's, such as one of the C library.
_CALL = re.compile(r"\b([A-Za-z_]\w{7,})\s*\(", re.ASCII)
_DEFINITION = re.compile(r"\b(\w+)\s*\([^;{}()]*\)\s*\{")
_OWN_PROTOTYPE = re.compile(r"\baclnnStatus\s+aclnn\w+\s*\(")
_GENERATED = """\
#ifndef NPU_STANDIN_GENERATED
#define NPU_STANDIN_GENERATED
#include "acl/acl.h"
{}
#endif
"""


@dataclass
class Includes:
    """All that an example is compiled with, besides the stand-in."""

    #: The text of each header, by the name under which it is included.
    files: dict[str, str] = field(default_factory=dict)
    #: Those of them that the example itself names.
    direct: list[str] = field(default_factory=list)
    #: The functions of theirs that it names.
    functions: dict[str, Declaration] = field(default_factory=dict)
    #: Those that it calls and the repository declares in a header that it lacks, with that header.
    not_included: dict[str, str] = field(default_factory=dict)
    #: The operators that it calls and nothing declares, so that any arguments are taken.
    undeclared: list[str] = field(default_factory=list)
    #: Those that it declares itself, under `extern "C"`.
    of_c: list[str] = field(default_factory=list)

    @property
    def stubs(self) -> str:
        return stubs(self.direct, self.functions.values(), self.of_c)

    def meant_for(self, missing: str) -> str | None:
        """Return the repository's header that a missing one is meant for, or None."""
        paths = {PurePosixPath(path).name: path for path in self.not_included.values()}
        name = PurePosixPath(missing).name
        alike = [each for each in paths if each.startswith("aclnn") and name.startswith("aclnn")]
        found = get_close_matches(name, paths, cutoff=0.8) or alike
        return paths[found[0]] if found else None


def stubs(
    headers: Iterable[str], functions: Iterable[Declaration], of_c: Container[str] = ()
) -> str:
    """Write c++ that defines each function as a call to the stand-in. `of_c` get C's linkage."""
    lines = [f'#include "{name}"' for name in ("acl/acl.h", *headers)]
    for function in functions:
        names = [f"a{number}" for number in range(len(function.members))]
        parameters = ", ".join(map("{0.type} {1}".format, function.members, names))
        arguments = ", ".join([f'"{function.name}"', *names])
        result = f"({function.type})npu_standin::call({arguments})"
        linkage = 'extern "C" ' if function.name in of_c else ""
        lines.append(
            f"{linkage}{function.type} {function.name}({parameters}) {{ return {result}; }}"
        )
    return "\n".join([*lines, ""])


def find_includes(
    source: SourceIndex, page: Path, code: str, prototypes: Mapping[str, Declaration]
) -> Includes:
    """Collect the headers and the stubs that an example needs.

    `prototypes` stand for a header that a build would generate.
    """
    code, found = without_comments(code), Includes()
    used = {*_NAME.findall(code)}
    own = [name for name in dict.fromkeys(INCLUDE.findall(code)) if name not in STANDIN_HEADERS]
    wanted = list(own)
    for name in wanted:
        if path := _nearest(page, _public_files(source, name)):
            found.files[name] = text = source.files.text(path)
            wanted += sorted({*INCLUDE.findall(text)}.difference(wanted, STANDIN_HEADERS))
            declared = (each for each in source.headers.functions_in(path) if each.name in used)
            found.functions |= {each.name: each for each in declared if _needs_stub(each, text)}
    for each in read_header(code) if _OWN_PROTOTYPE.search(code) else ():
        if _OPERATOR.fullmatch(each.name) and _needs_stub(each, code):
            found.functions.setdefault(each.name, each)
            found.of_c += [each.name] if 'extern "C"' in code else []
    known = {*found.functions, *_NAME.findall(" ".join(found.files.values()))}
    called = {*_CALL.findall(code)}.difference(known, _DEFINITION.findall(code))
    missing = [name for name in own if name not in found.files and "." in name]
    # Only where a header is missing is it worth asking the repository for other names.
    for name in sorted(called if missing else filter(_OPERATOR.fullmatch, called)):
        if path := _nearest(page, [each.path for each in source.headers.functions(name)]):
            found.not_included[name] = relative_path(path, source.files.root)
    if generated := [name for name in missing if PurePosixPath(name).name.startswith("aclnn")]:
        _generate(found, generated, sorted(filter(_OPERATOR.fullmatch, called)), prototypes)
    found.direct = [name for name in own if name in found.files]
    return found


def _generate(
    found: Includes, headers: list[str], called: list[str], prototypes: Mapping[str, Declaration]
) -> None:
    """Make up the headers that are generated, or are another repository's.

    They stay missing if they can only be meant for headers that the repository has.
    """
    absent = [name for name in called if name not in found.not_included]
    if called and not absent:
        return
    lines = []
    for name in absent:
        if (prototype := prototypes.get(name)) and not prototype.errors:
            found.functions[name] = prototype
            types = ", ".join(member.type for member in prototype.members)
            lines.append(f'extern "C" aclnnStatus {name}({types});')
        else:
            found.undeclared.append(name)
            body = f'return npu_standin::call("{name}", a...);'
            lines.append(f"template <class... T> aclnnStatus {name}(T... a) {{ {body} }}")
    found.files |= dict.fromkeys(headers, _GENERATED.format("\n".join(lines)))


def _needs_stub(function: Declaration, header: str) -> bool:
    has_body = function.name in _DEFINITION.findall(header)
    return not (function.scope or function.template or has_body)


def _public_files(source: SourceIndex, name: str) -> list[Path]:
    """Return the public headers that an `#include` may mean.

    An aclnn header is installed apart from its operator, so only its file name counts.
    """
    file = PurePosixPath(name).name
    paths = filter(source.headers.is_public, source.files.named(file))
    return [path for path in paths if file.startswith("aclnn") or path.match(name)]


def _nearest(page: Path, paths: Sequence[Path]) -> Path | None:
    """Choose the header nearest to a page. Only an experimental page gets an experimental one."""
    usable = (p for p in paths if "experimental" in page.parts or "experimental" not in p.parts)
    return max(usable, key=lambda path: len(os.path.commonpath([page, path])), default=None)
