"""Check a page's declarations against those of the source, where it is sure which are meant."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from functools import partial
from pathlib import Path

from sphinx_npu.audit.comparison import DeclarationDiff
from sphinx_npu.audit.names import NameChecker
from sphinx_npu.audit.page.code import PageDeclaration
from sphinx_npu.audit.page.sections import ApiPage, Section
from sphinx_npu.findings import Code, Fault
from sphinx_npu.ledger import Recorder
from sphinx_npu.source.declarations import CALLABLE, Declaration, Definition, Kind, Match
from sphinx_npu.source.host.conventions import PLAN, is_operator_page
from sphinx_npu.source.host.implementations import match_operator
from sphinx_npu.source.index import SourceIndex

#: With more differences than this, none of several overloads is taken for the page's.
_MAX_OVERLOAD_FAULTS = 2


class PrototypeChecks:
    """Checks the declarations of one page against the source."""

    def __init__(
        self, source: SourceIndex, names: NameChecker, recorder: Recorder, page: ApiPage
    ) -> None:
        self.source, self._names, self._recorder = source, names, recorder
        self.path = Path(recorder.path)
        self.declared = page.declarations
        #: The files that declare each name.
        self.files: dict[str, list[Path]] = {each.name: [] for each in self.declared}
        #: The causes of the prototypes that differ from the source.
        self._differing: set[str] = set()

    def recorder(self, declaration: Declaration) -> Recorder:
        return replace(self._recorder, operator=declaration.name.removesuffix(PLAN))

    def cause(self, section: Section, declaration: Declaration) -> str:
        """Return the cause that groups a declaration's differences, or "" if it has none."""
        return cause if (cause := _cause(section, declaration)) in self._differing else ""

    def _match(self, ours: Declaration, section: Section) -> Match:
        if ours.name.startswith("aclnn") and ours.kind is Kind.FUNCTION:
            return match_operator(self.source.headers, ours.name, self.path, self.files)
        return self.source.language(ours.is_python).match(ours, section.context, self.declared)

    def check(self, section: Section, entry: PageDeclaration) -> bool:
        """Compare an entry with the source, and return whether the source surely has it."""
        ours = entry.declaration
        recorder = self.recorder(ours)
        match, cause = self._match(ours, section), _cause(section, ours)
        self.files[ours.name] = [definition.path for definition in match.definitions]
        if ours.errors:
            faults = [Fault(line, f"in {ours.name}, {cause}") for line, cause in ours.errors]
            recorder.settle(ours.line, ours.subject, "page", Code.SIGNATURE_SYNTAX, faults, cause)
            return False
        faults, doubt = self._compare(section, entry, match)
        if not doubt:
            # A chapter that has its own name for a parameter uses it on all its pages.
            if all(fault.cause for fault in faults) and not is_operator_page(self.path):
                recorder = recorder.within(self.path.parent.parent)
                faults = [fault._replace(cause=faults[0].cause) for fault in faults]
            else:
                faults = [fault._replace(cause="") for fault in faults]
            recorder.settle(ours.line, ours.subject, "header", Code.SIGNATURE_HEADER, faults, cause)
            self._differing |= {cause} if faults else set()
        elif section.is_labelled or not (ours.kind is Kind.CONSTANT or section.is_aside):
            recorder.unchecked(ours.line, ours.subject, doubt)
        if not (doubt or section.is_aside) or section.is_labelled:
            recorder.ledger.pages.add(recorder.path)
        return not doubt

    def _compare(
        self, section: Section, entry: PageDeclaration, match: Match
    ) -> tuple[list[Fault], str]:
        """Return the differences from the nearest definition, and why they may prove nothing."""
        ours = entry.declaration
        compared = [(self._faults(section, entry, each), each) for each in match.overloads]
        if not compared:
            faults = list(self._misspelt(section, ours, match))
            missing = f"no {'module' if ours.is_python else 'header'} declares it"
            return faults, "" if faults else (ours.is_python and match.doubt) or missing
        if not (fewest := min(len(faults) for faults, _ in compared)):
            is_other = (
                ours.is_partial
                and ours.kind is Kind.FUNCTION
                and {*ours.names} - {*_member_names(match), "", "..."}
            )
            return [], "it is abridged, and has names that the source lacks" if is_other else ""

        def distance(definition: Definition) -> tuple[bool, float]:
            is_taken = self._is_taken(section, entry, definition)
            return is_taken, -_likeness(ours, definition.declaration)

        nearest = (each for each in compared if len(each[0]) == fewest)
        faults, best = min(nearest, key=lambda each: distance(each[1]))
        if _is_overloaded(match):
            faults = [fault._replace(edit=None) for fault in faults]
        return faults, self._doubt(section, entry, match, best, fewest)

    def _faults(
        self, section: Section, entry: PageDeclaration, definition: Definition
    ) -> list[Fault]:
        place = partial(self.source.shown, definition.path)
        ours, theirs = entry.declaration, definition.declaration
        described = {row.name for listing in section.parameter_listings for row in listing.rows}
        language = self.source.language(ours.is_python)
        forms = {each.line for each in section.declarations if each.name == ours.name}
        is_one_form = ours.is_python and len(forms) > 1
        comparison = DeclarationDiff(
            ours, theirs, language, place, entry.elsewhere, described, is_one_form
        )
        return comparison.faults()

    def _is_taken(self, section: Section, entry: PageDeclaration, definition: Definition) -> bool:
        """Whether it is exactly another of the section's overloads."""
        kind, name, *_ = entry.declaration
        others = (
            e for e in section.entries if e is not entry and e.declaration[:2] == (kind, name)
        )
        return any(not self._faults(section, other, definition) for other in others)

    def _doubt(
        self, section: Section, entry: PageDeclaration, match: Match, best: Definition, count: int
    ) -> str:
        """Return why the differences from the nearest definition may be no mistake of the page."""
        ours, theirs = entry.declaration, best.declaration
        if match.doubt:
            return match.doubt
        keywords = {member.name for member in ours.members if member.value}
        if ours.is_call and not (section.is_labelled and keywords - {*theirs.names}):
            return "it is written as a call"
        if ours.kind not in CALLABLE:
            is_alike = (
                not ours.members or _likeness(ours, theirs) >= 0.3 or _is_respelt(ours, theirs)
            )
            return "" if is_alike else "the source has another type of this name"
        if ours.kind is not theirs.kind and Kind.MACRO in {ours.kind, theirs.kind}:
            return "one is a macro, and the other a function"
        if best.path.suffix == ".pyi" and _likeness(ours, theirs) < 0.3:
            return "only a stub declares it, with other parameters"
        # A page may give Python's overloads as one function with defaults.
        is_merged = (
            ours.is_python and len(section.entries) == 1 and {*ours.names} <= _member_names(match)
        )
        is_far = _is_overloaded(match) and (count > _MAX_OVERLOAD_FAULTS or is_merged)
        if is_far or self._is_taken(section, entry, best):
            return "no overload in the source is close to it"
        is_bare = not theirs.owner and (theirs.scope or (ours.is_python and not match.is_named))
        if is_bare and _likeness(ours, theirs) < 0.3 and count > _MAX_OVERLOAD_FAULTS:
            return "the source has another function of this name"
        return ""

    def _misspelt(self, section: Section, ours: Declaration, match: Match) -> Iterator[Fault]:
        """Yield a fault if the source has the declaration under another name.

        A missing name alone says nothing, since another repository may have it.
        """
        instead = match.instead if is_operator_page(self.path) else []
        is_open = section.is_aside or ours.name.startswith("aclnn")
        meant = "" if is_open else self._names.similar(ours.name, ours.is_python)
        if meant and meant not in self.files:
            renamed = PageDeclaration(ours._replace(name=meant), frozenset())
            match = self._match(renamed.declaration, section)
            found = () if match.doubt else match.definitions
            instead = [each for each in found if not self._faults(section, renamed, each)]
        for path, first in instead[:1]:
            names = " and ".join(dict.fromkeys(each.declaration.name for each in instead[:2]))
            place = self.source.shown(path, first.line)
            yield Fault(ours.line, f"no header declares {ours.name}; {place} has {names}")


def _cause(section: Section, declaration: Declaration) -> str:
    """Return one cause for a section's overloads, since they tend to go wrong together."""
    return f"{declaration.name} at {section.heading.line}"


def _likeness(ours: Declaration, theirs: Declaration) -> float:
    a, b = {*ours.names}, {*theirs.names}
    return len(a & b) / min(len(a), len(b)) if a and b else float(a == b)


def _is_respelt(ours: Declaration, theirs: Declaration) -> bool:
    """Whether the members' names are nearly the same, as when a common prefix is misspelt."""
    pairs = zip(ours.names, theirs.names, strict=False)
    return bool(theirs.names) and all(SequenceMatcher(None, a, b).ratio() > 0.8 for a, b in pairs)


def _member_names(match: Match) -> set[str]:
    return {name for each in match.definitions for name in each.declaration.names}


def _is_overloaded(match: Match) -> bool:
    return len({_shape(each.declaration) for each in match.definitions}) > 1


def _shape(declaration: Declaration) -> Sequence[object]:
    """Return a key that is equal for declarations which differ only in where they stand."""
    members = (*declaration.members, *declaration.template)
    return declaration.type, declaration.value, *(member.text for member in members)
