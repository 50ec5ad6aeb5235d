"""Check the Python names and calls of a page against the repository's modules."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable
from difflib import get_close_matches
from functools import cache
from itertools import takewhile

from sphinx_npu.audit.page.python_uses import Arguments, NameUse
from sphinx_npu.findings import Code, did_you_mean
from sphinx_npu.ledger import Recorder
from sphinx_npu.source.declarations import Declaration
from sphinx_npu.source.index import SourceIndex
from sphinx_npu.source.python.lookup import CALLED, Lookup, Missing

_PLACEHOLDER = re.compile(
    r"xx|^(?:foo|bar|func|function|api|op|name|module)$|^(?:my|your|some|new|custom)(?![a-z])",
    re.IGNORECASE,
)
#: As in `demo.log` or `demo.cmake`.
_SUFFIX = re.compile(r"[a-z\d]{1,6}")


class UseChecker:
    """Checks uses of Python names. Only what is certainly wrong enters the ledger."""

    def __init__(self, source: SourceIndex) -> None:
        self._source, lookup = source, Lookup(source.modules)
        self._missing, self._signatures = cache(lookup.missing), cache(lookup.signatures)

    def check(
        self, recorder: Recorder, uses: Iterable[NameUse], prototypes: Collection[int]
    ) -> None:
        """Check each name and call. `prototypes` are the lines that only look like calls."""
        for use in uses:
            if missing := self._missing(use.names, use.imported):
                self._report_name(recorder, use, missing)
            elif use.arguments and use.line not in prototypes:
                self._check_call(recorder, use, use.arguments)

    def _report_name(self, recorder: Recorder, use: NameUse, missing: Missing) -> None:
        name, holder = use.names[missing.position], _written(use.names[: missing.position])
        # The line may have the name twice, or its prototype or constant may have been reported.
        earlier = takewhile(lambda f: f.path == recorder.path, reversed(recorder.ledger.findings))
        is_reported = any(f.line == use.line and f" {name}" in f.message for f in earlier)
        if is_reported or use.is_own or _PLACEHOLDER.search(name):
            return
        hint = self._hint(name, missing.known)
        is_file = name == use.names[-1] and _SUFFIX.fullmatch(name) and holder.islower()
        if use.is_code or (hint and not is_file):
            subject, fault = f"name {holder}.{name}", (use.line, f"{holder} has no {name}{hint}")
            recorder.settle(use.line, subject, "header", Code.SIGNATURE_NAME, [fault], subject)

    def _hint(self, name: str, known: set[str]) -> str:
        """Say where a missing class or function is defined, or else suggest a near name."""
        if len(found := self._source.modules.defined(name)) == 1:
            path, declared = found[0]
            return f"; {self._source.shown(path, declared.line)} defines {name}"
        public = {each.casefold(): each for each in sorted(known) if each[0] != "_"}
        close = get_close_matches(name.casefold(), public, 1, 0.8)
        return f"; did you mean {public[close[0]]}?" if close else ""

    def _check_call(self, recorder: Recorder, use: NameUse, arguments: Arguments) -> None:
        forms = self._signatures(use.names, use.imported)
        refusals = [_refusal(form.declaration, arguments) for form in forms]
        if forms and all(refusals):
            (path, declared), (here, there), name = forms[-1], refusals[-1], _written(use.names)
            place = self._source.shown(path, declared.line)
            message = f"the example calls {name} with {here}, but {place} {there}"
            code, faults = Code.SIGNATURE_EXAMPLE, [(use.line, message)]
            recorder.settle(use.line, f"call of {name}", "header", code, faults, message)


def _written(names: Iterable[str]) -> str:
    return ".".join(name for name in names if name != CALLED)


def _refusal(function: Declaration, arguments: Arguments) -> tuple[str, ...]:
    """Say what the call has and what the function does, if Python would raise a `TypeError`."""
    named = [member for member in function.members if not member.is_variadic]
    stars = {member.name.count("*") for member in function.members}
    names, count = [member.name for member in named], arguments.positional
    positional = [member.name for member in named if not member.is_keyword_only]
    given = {*positional[:count], *arguments.keywords}
    for keyword in arguments.keywords:
        if keyword not in names and 2 not in stars:
            return f"{keyword}=", f"has no such parameter{did_you_mean(keyword, {*names} - given)}"
    if count > len(positional) and 1 not in stars:
        return f"{count} positional argument{'s' * (count > 1)}", f"takes {len(positional)}"
    if arguments.is_open:
        return ()
    if twice := [name for name in positional[:count] if name in arguments.keywords]:
        return f"{twice[0]}=", "has already taken it by position"
    if absent := [member.name for member in named if not member.value and member.name not in given]:
        return f"no {', '.join(absent)}", f"requires {'them' if absent[1:] else 'it'}"
    return ()
