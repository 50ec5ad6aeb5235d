"""Every check of a page of C, C++ or Python APIs."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cache
from pathlib import Path

from sphinx_npu.audit.api.comparison import Comparison
from sphinx_npu.audit.api.consistency import Consistency, Sees
from sphinx_npu.audit.api.page.code import Entry
from sphinx_npu.audit.api.page.sections import ApiPage, Section
from sphinx_npu.cache import Cache
from sphinx_npu.files import relative_path
from sphinx_npu.findings import Code, Fault
from sphinx_npu.ledger import Ledger, Recorder
from sphinx_npu.source.c.headers import PublicHeaders
from sphinx_npu.source.declarations import CALLABLE, Declaration, Definition, Kind, Match
from sphinx_npu.source.files import SourceFiles
from sphinx_npu.source.python.modules import Modules

#: With more differences than this, none of several overloads is taken for the page's.
_MAX_OVERLOAD_FAULTS = 2


class ApiChecker:
    def __init__(self, root: Path, cache_: Cache, ledger: Ledger) -> None:
        """`root` is the top of the repository."""
        self.root, self.ledger, self.files = root, ledger, SourceFiles(root)
        self.headers, self.modules = PublicHeaders(self.files, cache_), Modules(self.files, cache_)
        self.likely_meant = cache(self._likely_meant)

    def language(self, declaration: Declaration) -> PublicHeaders | Modules:
        return self.modules if declaration.is_python else self.headers

    def check(self, path: Path, page: ApiPage, sees: Sees) -> None:
        _PageCheck(self, Recorder(self.ledger, str(path), path.stem), page, sees).run()

    def _likely_meant(self, name: str, is_python: bool) -> str:
        """For a name that is nowhere in the source, one that is there and nearly the same."""
        words = (self.modules if is_python else self.headers).words
        if name in words or len(name) > 100:
            return ""
        start = re.split(r"(?<=\w)_|(?<=[a-z])[A-Z]", name)[0]
        kin = sorted(word for word in words if word.startswith(start))
        family = [word for word in kin if word.rpartition("_")[0] == name.rpartition("_")[0] != ""]
        close = get_close_matches(name, kin, 1, 0.9)
        close = close or get_close_matches(name, family if name.isupper() and family[4:] else [], 1)
        return close[0] if close and not self.files.has_word(name) else ""


@dataclass
class _PageCheck:
    checker: ApiChecker
    recorder: Recorder
    page: ApiPage
    sees: Sees

    def __post_init__(self) -> None:
        self.declared = [e.declaration for section in self.page.sections for e in section.entries]

    def run(self) -> None:
        languages = set()
        for section in self.page.sections:
            entries = [e for e in section.entries if self.sees(e.declaration.line, e.products)]
            for word in section.unread:
                if self.sees(word.line, word.products):
                    self.recorder.unchecked(word.line, "prototype", "the prototype cannot be read")
            for entry in entries:
                if self._check_entry(section, entry):
                    languages.add(entry.declaration.is_python)
            if entries:
                first = entries[0].declaration
                recorder = replace(self.recorder, operator=first.name)
                Consistency(recorder, section, self.sees, self.checker.language(first)).check()
        for is_python in sorted(languages)[-1:]:
            self._check_constants(is_python)

    def _check_entry(self, section: Section, entry: Entry) -> bool:
        """Whether the source has it."""
        ours = entry.declaration
        recorder = replace(self.recorder, operator=ours.name)
        if ours.errors:
            faults = [Fault(line, f"in {ours.name}, {cause}") for line, cause in ours.errors]
            recorder.settle(ours.line, ours.subject, "page", Code.SIGNATURE_SYNTAX, faults)
            return False
        match = self.checker.language(ours).match(ours, section.context, self.declared)
        compared = [(self._faults(section, entry, each), each) for each in match.definitions]
        if compared:
            faults, best = min(
                compared, key=lambda c: (len(c[0]), -_likeness(ours, c[1].declaration))
            )
            doubt = self._doubt(section, ours, match, best, len(faults)) if faults else ""
            if len({_shape(each.declaration) for each in match.definitions}) > 1:
                faults = [fault._replace(edit=None) for fault in faults]
        else:
            faults = list(self._misspelt(ours))
            doubt = "" if faults else f"no {'module' if ours.is_python else 'header'} declares it"
        if not doubt:
            recorder.settle(ours.line, ours.subject, "header", Code.SIGNATURE_HEADER, faults)
        elif section.is_labelled or ours.kind is not Kind.CONSTANT:
            recorder.unchecked(ours.line, ours.subject, doubt)
        if not doubt or section.is_labelled:
            self.checker.ledger.pages.add(recorder.path)
        return not doubt

    def _faults(self, section: Section, entry: Entry, definition: Definition) -> list[Fault]:
        def place(line: int) -> str:
            return f"{relative_path(definition.path, self.checker.root)}:{line}"

        ours, theirs = entry.declaration, definition.declaration
        described = {row.name for listing in section.parameter_listings for row in listing.rows}
        language = self.checker.language(ours)
        forms = {e.declaration.line for e in section.entries if e.declaration.name == ours.name}
        is_one_form = ours.is_python and len(forms) > 1
        comparison = Comparison(
            ours, theirs, language, place, entry.elsewhere, described, is_one_form
        )
        return comparison.faults()

    def _doubt(
        self, section: Section, ours: Declaration, match: Match, best: Definition, count: int
    ) -> str:
        """Why the differences from the nearest definition may be no mistake of the page."""
        theirs = best.declaration
        if match.doubt:
            return match.doubt
        if ours.is_call:
            return "it is written as a call"
        if ours.kind not in CALLABLE:
            is_alike = not ours.members or _likeness(ours, theirs) >= 0.3
            return "" if is_alike else "the source has another type of this name"
        if ours.kind is not theirs.kind and Kind.MACRO in {ours.kind, theirs.kind}:
            return "one is a macro, and the other a function"
        if best.path.suffix == ".pyi" and _likeness(ours, theirs) < 0.3:
            return "only a stub declares it, with other parameters"
        is_overloaded = len({_shape(each.declaration) for each in match.definitions}) > 1
        is_taken = any(
            other.declaration.name == ours.name and not self._faults(section, other, best)
            for other in section.entries
        )
        if is_taken or (is_overloaded and count > _MAX_OVERLOAD_FAULTS):
            return "no overload in the source is close to it"
        is_bare = not theirs.owner and (theirs.scope or (ours.is_python and not match.is_named))
        if is_bare and _likeness(ours, theirs) < 0.3 and count > _MAX_OVERLOAD_FAULTS:
            return "the source has another function of this name"
        return ""

    def _misspelt(self, ours: Declaration) -> Iterator[Fault]:
        """A missing name alone says nothing, since another repository may have it."""
        meant = self.checker.likely_meant(ours.name, ours.is_python)
        if not meant or any(each.name == meant for each in self.declared):
            return
        section = next(
            s for s in self.page.sections if any(e.declaration is ours for e in s.entries)
        )
        renamed = ours._replace(name=meant)
        match = self.checker.language(ours).match(renamed, section.context, self.declared)
        for definition in () if match.doubt else match.definitions:
            if not self._faults(section, Entry(renamed, frozenset()), definition):
                file = relative_path(definition.path, self.checker.root)
                place = f"{file}:{definition.declaration.line}"
                yield Fault(ours.line, f"no header declares {ours.name}; {place} has {meant}")
                return

    def _check_constants(self, is_python: bool) -> None:
        own = {name for each in self.declared for name in (each.name, *each.names)}
        words = (self.checker.modules if is_python else self.checker.headers).words
        seen = set()
        for word in self.page.constants:
            if word.text in own or not self.sees(word.line, word.products):
                continue
            subject = f"name {word.text}"
            if meant := self.checker.likely_meant(word.text, is_python):
                fault = [(word.line, f"the source has no {word.text}; did you mean {meant}?")]
                self.recorder.settle(word.line, subject, "header", Code.SIGNATURE_NAME, fault)
            elif word.text in words and word.text not in seen:
                self.recorder.matched(word.line, subject, "header")
            seen.add(word.text)


def _likeness(ours: Declaration, theirs: Declaration) -> float:
    a, b = {*ours.names}, {*theirs.names}
    return len(a & b) / min(len(a), len(b)) if a and b else float(a == b)


def _shape(declaration: Declaration) -> Sequence[object]:
    """The same for two that differ only in where they stand."""
    members = (*declaration.members, *declaration.template)
    return declaration.type, declaration.value, *(member.text for member in members)
