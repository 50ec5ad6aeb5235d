"""Hold what a page declares to the repository's source, and to the rest of the page."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePath

from sphinx_npu.audit.comparison import Comparison
from sphinx_npu.audit.consistency import Consistency
from sphinx_npu.audit.names import Names
from sphinx_npu.audit.page.code import Entry
from sphinx_npu.audit.page.labels import UnreadPrototype
from sphinx_npu.audit.page.sections import ApiPage, Section, Sees
from sphinx_npu.audit.python_names import UseChecker
from sphinx_npu.audit.reading import read_page
from sphinx_npu.audit.tables import Tables
from sphinx_npu.files import relative_path
from sphinx_npu.filter.notebook import is_notebook
from sphinx_npu.findings import Code, Fault
from sphinx_npu.index.record import PageRecord
from sphinx_npu.ledger import Ledger, Recorder
from sphinx_npu.source.declarations import CALLABLE, Declaration, Definition, Kind, Match
from sphinx_npu.source.host.conventions import PLAN, is_operator_page
from sphinx_npu.source.host.implementations import match_operator
from sphinx_npu.source.index import SourceIndex

#: With more differences than this, none of several overloads is taken for the page's.
_MAX_OVERLOAD_FAULTS = 2
#: Such pages name what is gone.
_HISTORY = re.compile(
    r"(?:^|/)(?:change[-_]?(?:s|log)|release(?:s|[-_]?notes?)?|history|news)(?![a-z])"
    r"|migrat|deprecat|upgrad|迁移|废弃|变更",
    re.IGNORECASE,
)


class PageChecker:
    def __init__(self, source: SourceIndex, ledger: Ledger) -> None:
        self.source, self.ledger = source, ledger
        self.names, self._uses = Names(source), UseChecker(source)

    def read(self, path: Path, record: PageRecord) -> ApiPage:
        """What a page declares."""
        name = PurePath(relative_path(path, self.source.files.root))
        if is_notebook(path):
            return ApiPage([], [])
        packages = [each for each in self.source.modules.distributed if each in record.text]
        key = "api page", name, *packages
        return record.field(key, lambda: read_page(record.text, record.scan(), name, packages))

    def check(self, path: Path, record: PageRecord, sees: Sees) -> dict[str, list[Path]]:
        """Returns the files that declare each of the page's names."""
        page, recorder = self.read(path, record), Recorder(self.ledger, str(path), path.stem)
        check = _PageCheck(self, recorder, page, sees)
        check.run()
        if not (is_notebook(path) or _HISTORY.search(relative_path(path, self.source.files.root))):
            self.names.check_text(recorder, record.text, record.scan, page, sees)
            uses = (use for use in page.python_uses if sees(use.line, use.products))
            self._uses.check(recorder, uses, {each.line for each in check.declared})
        return check.files

    def unread(self, page: ApiPage) -> Iterator[UnreadPrototype]:
        """Also each title that names a function of the source, and has no prototype."""
        yield from page.unread
        for title, line, products in page.bare_titles:
            for path, function in self.source.function(title).definitions[:1]:
                place = self.source.shown(path, function.line)
                reason = f"{place} declares {function.name}, and the page has no prototype of it"
                yield UnreadPrototype(line, reason, products)


@dataclass
class _PageCheck:
    checker: PageChecker
    recorder: Recorder
    page: ApiPage
    sees: Sees

    def __post_init__(self) -> None:
        self.declared = [e.declaration for section in self.page.sections for e in section.entries]
        self.source, self.path = self.checker.source, Path(self.recorder.path)
        self.files: dict[str, list[Path]] = {each.name: [] for each in self.declared}
        #: The causes of the prototypes that differ from the source.
        self.differing: set[str] = set()

    def run(self) -> None:
        languages = set()
        for line, reason, products in self.checker.unread(self.page):
            if self.sees(line, products):
                self.recorder.unread(line, reason)
        for section in self.page.sections:
            entries = section.seen(self.sees)
            for entry in entries:
                if self._check_entry(section, entry):
                    languages.add(entry.declaration.is_python)
            if entries:
                self._check_against_itself(section, entries[0].declaration)
        for is_python in sorted(languages)[-1:]:
            self.checker.names.check_constants(self.recorder, self.page, self.sees, is_python)

    def _check_against_itself(self, section: Section, first: Declaration) -> None:
        parts = self._recorder(first), section, self.sees, self.source.language(first.is_python)
        # A table that is right differs from a prototype that is wrong.
        cause = "".join({_cause(section, first)} & self.differing)
        if is_operator_page(self.path):  # The profile checks its headings and its prose.
            bare = (each for each in self.page.sections if not each.parameter_listings)
            shared = (name for each in bare for e in each.entries for name in e.declaration.names)
            Tables(*parts, cause, frozenset(shared)).check()
        else:
            Tables(*parts, cause).check()
            Consistency(*parts).check()

    def _recorder(self, declaration: Declaration) -> Recorder:
        return replace(self.recorder, operator=declaration.name.removesuffix(PLAN))

    def _match(self, ours: Declaration, section: Section) -> Match:
        if ours.name.startswith("aclnn") and ours.kind is Kind.FUNCTION:
            return match_operator(self.source.headers, ours.name, self.path, self.files)
        return self.source.language(ours.is_python).match(ours, section.context, self.declared)

    def _check_entry(self, section: Section, entry: Entry) -> bool:
        """Whether the source has it."""
        ours = entry.declaration
        recorder = self._recorder(ours)
        match, cause = self._match(ours, section), _cause(section, ours)
        self.files[ours.name] = [definition.path for definition in match.definitions]
        if ours.errors:
            faults = [Fault(line, f"in {ours.name}, {cause}") for line, cause in ours.errors]
            recorder.settle(ours.line, ours.subject, "page", Code.SIGNATURE_SYNTAX, faults, cause)
            return False
        compared = [(self._faults(section, entry, each), each) for each in _overloads(match)]
        if compared:
            faults, best = min(
                compared, key=lambda c: (len(c[0]), -_likeness(ours, c[1].declaration))
            )
            doubt = self._doubt(section, ours, match, best, len(faults)) if faults else ""
            if len({_shape(each.declaration) for each in match.definitions}) > 1:
                faults = [fault._replace(edit=None) for fault in faults]
        else:
            faults = list(
                self._misspelt(section, ours, match.instead if section.is_labelled else ())
            )
            missing = f"no {'module' if ours.is_python else 'header'} declares it"
            doubt = "" if faults else (ours.is_python and match.doubt) or missing
        if not doubt:
            # A parameter that was renamed in the source is wrong on all the pages of a chapter.
            if len(faults) == 1 and faults[0].cause and not is_operator_page(self.path):
                recorder = replace(recorder, scope=str(self.path.parent.parent))
            else:
                faults = [fault._replace(cause="") for fault in faults]
            recorder.settle(ours.line, ours.subject, "header", Code.SIGNATURE_HEADER, faults, cause)
            self.differing |= {cause} if faults else set()
        elif section.is_labelled or not (ours.kind is Kind.CONSTANT or section.is_aside):
            recorder.unchecked(ours.line, ours.subject, doubt)
        if not (doubt or section.is_aside) or section.is_labelled:
            self.checker.ledger.pages.add(recorder.path)
        return not doubt

    def _faults(self, section: Section, entry: Entry, definition: Definition) -> list[Fault]:
        place = partial(self.source.shown, definition.path)
        ours, theirs = entry.declaration, definition.declaration
        described = {row.name for listing in section.parameter_listings for row in listing.rows}
        language = self.source.language(ours.is_python)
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
        keywords = {member.name for member in ours.members if member.value}
        if ours.is_call and not (section.is_labelled and keywords - {*theirs.names}):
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

    def _misspelt(
        self, section: Section, ours: Declaration, instead: Sequence[Definition]
    ) -> Iterator[Fault]:
        """A missing name alone says nothing, since another repository may have it."""
        is_open = section.is_aside or ours.name.startswith("aclnn")
        meant = "" if is_open else self.checker.names.similar(ours.name, ours.is_python)
        if meant and meant not in self.files:
            renamed = Entry(ours._replace(name=meant), frozenset())
            match = self._match(renamed.declaration, section)
            found = () if match.doubt else match.definitions
            instead = [each for each in found if not self._faults(section, renamed, each)]
        for path, first in instead[:1]:
            names = " and ".join(dict.fromkeys(each.declaration.name for each in instead[:2]))
            place = self.source.shown(path, first.line)
            yield Fault(ours.line, f"no header declares {ours.name}; {place} has {names}")


def _overloads(match: Match) -> list[Definition]:
    """Without the body behind Python's `@overload`s, whose `*args` would fit any prototype."""
    found = match.definitions
    body = found[-1].declaration if found[1:] and found[0].path == found[-1].path else None
    takes_all = body and body.is_python and any(member.is_variadic for member in body.members)
    return found[:-1] if takes_all else found


def _cause(section: Section, declaration: Declaration) -> str:
    """Overloads that stand together tend to go wrong together."""
    return f"{declaration.name} at {section.heading.line}"


def _likeness(ours: Declaration, theirs: Declaration) -> float:
    a, b = {*ours.names}, {*theirs.names}
    return len(a & b) / min(len(a), len(b)) if a and b else float(a == b)


def _shape(declaration: Declaration) -> Sequence[object]:
    """The same for two that differ only in where they stand."""
    members = (*declaration.members, *declaration.template)
    return declaration.type, declaration.value, *(member.text for member in members)
