"""Check an API's tables and lists against its own prototypes."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from sphinx_npu.audit.comparison import Language
from sphinx_npu.audit.page.labels import NAME
from sphinx_npu.audit.page.rows import C_TYPE, Listing, MemberRow
from sphinx_npu.audit.page.sections import Section, Sees
from sphinx_npu.findings import Code, Fault
from sphinx_npu.ledger import Recorder
from sphinx_npu.source.alignment import Alignment
from sphinx_npu.source.cpp.members import BUILTIN, parse_member
from sphinx_npu.source.declarations import CALLABLE, Declaration, Kind, Member, folded
from sphinx_npu.source.host.conventions import plain_name
from sphinx_npu.source.values import value_of

_SCALAR = re.compile(rf"(?:const )?(u?int\d+_t|size_t|{'|'.join(sorted(BUILTIN))})[ *&]*")
#: No table has a row for such a result.
_NO_VALUE = re.compile(r"void|None|.*(?:Status|Error|Result|_status|_error)(?:_t)?")


@dataclass
class TableChecks:
    """Checks one section's tables and lists against its prototypes."""

    recorder: Recorder
    section: Section
    sees: Sees
    language: Language
    #: The repository's top.
    root: Path
    #: That of its findings, if they may follow from another.
    cause: str
    #: The parameters of the page's functions that have no table, since one may serve several.
    shared: frozenset[str] = frozenset()

    @cached_property
    def _called(self) -> list[Declaration]:
        return self.section.functions(self.sees)

    @cached_property
    def _members(self) -> list[Member]:
        """The members of all its declarations. One that any product sees justifies a row."""
        return [m for each in self.section.declarations for m in (*each.members, *each.template)]

    def check(self) -> None:
        if self._called and self.section.is_labelled:
            self._check_parameters()
        else:
            self._check_members()

    def _check_parameters(self) -> None:
        first, listings = self._called[0], self.section.parameter_listings
        subject, declared = f"parameters of {first.name}", {*map(_bare, self._members)}
        own = [each for each in listings if 2 * _shared(each, declared) >= len(each.rows)]
        # The only table is the function's even if all its names are wrong.
        if not own and len(listings) == 1 and listings[0].has_names and not self.section.mentioned:
            own = listings if len(listings[0].rows) == len(_parameters(first)) else []
        if any(each.errors for each in self.section.declarations) or self.section.unread:
            self.recorder.unchecked(first.line, subject, "its prototype cannot be read")
        elif own:
            parameters, line = self._described(own), own[0].rows[0].line
            faults = {*self._name_faults(own, parameters), *self._row_faults(own, parameters)}
            cause = self.cause or f"table at {line}"
            self.recorder.settle(line, subject, "page", Code.SIGNATURE_TABLE, sorted(faults), cause)
            for fault in {f for listing in own for f in self._layout_faults(listing, parameters)}:
                self._advise(fault)
        elif any(map(_parameters, self._called)):
            self.recorder.unchecked(first.line, subject, "found no table or list of its parameters")

    def _advise(self, fault: Fault) -> None:
        """Report a fault that misleads no reader, as one finding with all others of its kind."""
        recorder = self.recorder if self.cause else self.recorder.within(self.root)
        recorder.report(fault.line, Code.SIGNATURE_ROWS, fault.message, self.cause or fault.cause)

    def _rows(self, listings: Sequence[Listing]) -> list[MemberRow]:
        return [row for each in listings for row in each.rows if self.sees(row.line, row.products)]

    @cached_property
    def _listed(self) -> set[str]:
        return {row.name for each in self.section.parameter_listings for row in each.rows}

    def _described(self, own: list[Listing]) -> dict[str, Member]:
        """Return the parameters that the tables are about, by name."""
        if {row.name for row in self._rows(own)} <= {m.name for m in self._called[0].template}:
            return {}
        # A page may show further functions, whose parameters it describes elsewhere.
        is_single = len({each.name for each in self._called}) == 1
        return {
            _bare(member): member
            for each in self._called[::-1]
            if is_single or 2 * len(self._listed.intersection(each.names)) >= len(each.names)
            for member in _parameters(each)
        }

    def _fault(self, line: int, here: str, there: object, at: int) -> Fault:
        name = next((d.name for d in self._called[::-1] if d.line <= at), self._called[0].name)
        return Fault(line, f"the table has {here}, but {name} on line {at} has {there}")

    def _name_faults(self, own: list[Listing], parameters: dict[str, Member]) -> Iterator[Fault]:
        rows, declared = self._rows(own), {*map(_bare, self._members)}
        # A row that is named after a parameter's type stands for it.
        others = self._listed - declared - BUILTIN
        # Overloads may spell one parameter in two ways.
        described = {*map(folded, self._listed & declared)}
        missing = [
            member
            for name, member in parameters.items()
            if folded(name) not in described and not (member.is_variadic or name.startswith("_"))
            if others.isdisjoint(NAME.findall(member.type))
        ]
        written = [m.type for m in self._members] + [
            each.type for each in self.section.declarations
        ]
        types = NAME.findall(" ".join(written))
        known = {*declared, *types, *self.shared, "..."} | ({"self"} if self._is_python else set())
        extra = [row for row in rows if row.name not in known and not row.is_loose]
        extra = [row for row in extra if not self.language.is_class(row.name)]
        if len(extra) == len(missing):
            for row, member in zip(extra, missing, strict=True):
                fault = self._fault(row.line, row.name, member.name, member.line)
                # A caller in C never writes the name, and no reader mistakes one for another.
                if self._is_python or not _is_respelt(row.name, member.name):
                    # A row that is pasted from section to section is one mistake.
                    pasted = f"{row.name} for {member.name}" * (len(extra) == 1)
                    yield fault._replace(cause=self.cause or pasted)
                else:
                    self._advise(fault._replace(cause="spelling of rows"))
            return
        is_open = any(
            each.is_partial or any(m.is_variadic or not m.name for m in each.members)
            for each in self.section.declarations
        )
        has_value = not all(_NO_VALUE.fullmatch(each.type) for each in self.section.declarations)
        # A prototype may leave out the template parameters that are deduced.
        values = {_bare(member) for each in self.section.declarations for member in each.members}
        of_values = [row for each in own if _shared(each, values) for row in each.rows]
        for row in () if is_open else extra:
            if row in of_values and not (row.is_output and has_value):
                yield self._fault(row.line, row.name, "no such parameter", self._called[0].line)
        if rows and (missing := [m for m in missing if m.name not in self.section.mentioned]):
            absent, it = ", ".join(m.name for m in missing), "them" if missing[1:] else "it"
            yield self._fault(rows[-1].line, f"no row for {absent}", it, missing[0].line)

    def _row_faults(self, own: list[Listing], parameters: dict[str, Member]) -> Iterator[Fault]:
        for listing in own:
            rows = [row for row in self._rows([listing]) if row.name in parameters]
            for index, row in enumerate(rows):
                same, at = [m for m in self._members if m.name == row.name], parameters[row.name]
                if same and (here := self._contradiction(row, same)):
                    yield self._fault(row.line, here, f"`{at}`", at.line)
                is_repeat = any(
                    other.name == row.name
                    and other.products & row.products
                    and other.span != row.span
                    and not other.is_loose
                    for other in rows[:index]
                )
                if is_repeat and not row.is_loose and self._has_one_form:
                    yield self._fault(row.line, f"{row.name} twice", "one", at.line)

    def _layout_faults(self, listing: Listing, parameters: dict[str, Member]) -> Iterator[Fault]:
        rows = [row for row in self._rows([listing]) if row.name in parameters]
        yield from (
            Fault(row.line, f"the row of {row.name} lacks its <tr>", cause="tags of rows")
            for row in rows
            if row.lacks_tag
        )
        lines = {row.name: row.line for row in reversed(rows)}
        names = list(dict.fromkeys(row.name for row in rows))
        # Not where names share a row, or are only given by keyword.
        is_told = len({row.line for row in listing.rows}) == len(listing.rows) and not any(
            member.is_keyword_only for member in parameters.values()
        )
        alignment = Alignment.of(names, list(parameters))
        if is_told and self._has_one_form and alignment.misplaced:
            here, there = alignment.describe_order(names, list(parameters))
            line = lines[names[alignment.misplaced[0][0]]]
            fault = self._fault(line, f"the order {here}", there, self._called[0].line)
            yield fault._replace(cause="order of rows")

    @property
    def _has_one_form(self) -> bool:
        return len({tuple(each.names) for each in self.section.declarations}) == 1

    @property
    def _is_python(self) -> bool:
        return self.section.declarations[0].is_python

    def _contradiction(self, row: MemberRow, members: Sequence[Member]) -> str:
        """Return what the row says of a type or a default that none of the parameters has."""
        if all(self._type_differs(row, member) for member in members):
            return f"{row.name} as `{row.type or row.type_words}`"
        constant = self.language.constant
        values = [value_of(m.value, constant) for m in members if m.value and row.default]
        stated = value_of(row.default, constant) if values else None
        if all(isinstance(v, int | float) for v in (stated, *values)) and stated not in values:
            return f"{row.default} as the default of {row.name}"
        return ""

    def _type_differs(self, row: MemberRow, member: Member) -> bool:
        """Return whether a row's type contradicts a member's.

        Tables leave out `const`. A column of types also leaves out `*`, or has dtypes.
        """
        differ = self.language.types_differ
        if self._is_python:
            is_plain = row.type_words.isascii() and member.type and "None" not in member.value
            return bool(row.type_words and is_plain) and differ(
                row.type_words, member.type, is_parameter=False
            )
        written = parse_member(row.type) if row.type and row.type.isascii() else None
        if written and (written.pointers or C_TYPE.fullmatch(written.base)):
            return (
                written.is_const > member.is_const
                or written.pointers != member.pointers
                or differ(written.base, member.base, is_parameter=True)
            )
        here, there = _SCALAR.fullmatch(row.type_words), _SCALAR.fullmatch(member.type)
        return bool(here and there and differ(here[1], there[1], is_parameter=True))

    def _check_members(self) -> None:
        """Check a table of a struct's fields, an enum's values, or a callback's parameters."""
        owners = [each for each in self.section.declarations if each.members]
        declared = {name for each in self.section.declarations for name in (each.name, *each.names)}
        listings = [*self.section.other_listings, *self.section.parameter_listings]
        own = [each for each in listings if 2 * _shared(each, declared) > len(each.rows)]
        if not (own and owners) or any(each.is_partial for each in owners):
            return
        owner = max(owners, key=lambda each: _shared(own[0], {*each.names}))
        noun = "parameter" if owner.kind in CALLABLE else "member"
        faults = []
        for row in self._rows(own):
            same = [member for each in owners for member in each.members if member.name == row.name]
            start, end = "the table has", f"but {owner.name} on line {owner.line} has"
            if row.name not in declared and not row.is_loose:
                faults.append((row.line, f"{start} {row.name}, {end} no such {noun}"))
            elif same and owner.kind is Kind.STRUCT and (here := self._contradiction(row, same)):
                faults.append((row.line, f"{start} {here}, {end} `{same[0]}`"))
        subject = f"{noun}s of {owner.name}"
        self.recorder.settle(
            own[0].rows[0].line, subject, "page", Code.SIGNATURE_TABLE, faults, self.cause
        )


def _is_respelt(ours: str, theirs: str) -> bool:
    """Whether they differ only in case, underscores, or an ending such as `Optional`."""
    return folded(ours) == folded(theirs) or plain_name(ours) == plain_name(theirs)


def _bare(member: Member) -> str:
    return member.name.lstrip("*")


def _parameters(function: Declaration) -> list[Member]:
    return [member for member in function.members if member.name not in {"", "self", "cls"}]


def _shared(listing: Listing, names: set[str]) -> int:
    return sum(row.name in names for row in listing.rows)
