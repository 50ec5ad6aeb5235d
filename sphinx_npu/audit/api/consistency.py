"""Hold an API's heading, tables and text to its own prototypes."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from sphinx_npu.audit.api.comparison import Language
from sphinx_npu.audit.api.page.rows import Listing, Row
from sphinx_npu.audit.api.page.sections import Section
from sphinx_npu.findings import Code, Fault, did_you_mean
from sphinx_npu.ledger import Recorder
from sphinx_npu.markdown.api_parts import NAME
from sphinx_npu.source.alignment import Alignment
from sphinx_npu.source.c.members import BUILTIN
from sphinx_npu.source.declarations import CALLABLE, Declaration, Kind, Member, folded
from sphinx_npu.source.values import value_of

_SCALAR = re.compile(rf"(?:u?int\d+_t|size_t|{'|'.join(sorted(BUILTIN))})")
_C_SCALAR = re.compile(rf"(?:const )?({_SCALAR.pattern})[ *&]*")
_OWN_NAME = re.compile(r"(?:\w+(?:\.|::))*(\w+)(?: ?\(.*\))?", re.ASCII)
_COMPOUND = re.compile(r"[a-z][A-Z]|[A-Za-z\d]_[A-Za-z]")

#: Whether the build's products see what stands on a line and is for these products.
Sees = Callable[[int, frozenset[str]], bool]


@dataclass
class Consistency:
    recorder: Recorder
    section: Section
    sees: Sees
    language: Language

    @cached_property
    def _everyones(self) -> list[Declaration]:
        """What any product sees vouches for a row, and what ours see may be named."""
        return [entry.declaration for entry in self.section.entries]

    @cached_property
    def _ours(self) -> list[Declaration]:
        entries = self.section.entries
        return [e.declaration for e in entries if self.sees(e.declaration.line, e.products)]

    @cached_property
    def _called(self) -> list[Declaration]:
        return [each for each in self._ours if each.kind in CALLABLE]

    def check(self) -> None:
        if self._called and self.section.is_labelled:
            self._check_heading()
            self._check_parameters()
            self._check_prose()
        elif self._ours:
            self._check_members()

    def _check_heading(self) -> None:
        heading = self.section.heading
        if not (own := _OWN_NAME.fullmatch(heading.text)) or not _COMPOUND.search(own[1]):
            return
        title = folded(own[1])
        names = {folded(n) for each in self._everyones for n in (each.name, *each.scope, each.type)}
        is_related = any(name and (name in title or title in name) for name in names)
        # A title in another style than the function's names its class, or its topic.
        is_related |= _style(own[1]) != _style(self._called[0].name) or self.language.is_class(
            own[1]
        )
        is_member = any(not each.type or each.name.startswith("operator") for each in self._called)
        if len({each.name for each in self._everyones}) == 1 and not (is_related or is_member):
            message = f"the title names {own[1]}, but the page declares {self._called[0].name}"
            fault = [(heading.line, message)]
            self.recorder.settle(heading.line, "heading", "page", Code.SIGNATURE_HEADING, fault)

    def _check_parameters(self) -> None:
        first, listings = self._called[0], self.section.parameter_listings
        subject = f"parameters of {first.name}"
        declared = {_bare(m) for each in self._everyones for m in (*each.members, *each.template)}
        own = [each for each in listings if 2 * _shared(each, declared) >= len(each.rows)]
        has_parameters = any(_parameters(each) for each in self._called)
        # The only table is the function's even if all its names are wrong.
        if not own and len(listings) == 1 and listings[0].has_names and not self.section.mentioned:
            own = listings if len(listings[0].rows) == len(_parameters(first)) else []
        if own and not any(each.errors for each in self._everyones) and not self.section.unread:
            faults = sorted({*self._table_faults(own, declared)})
            self.recorder.settle(own[0].rows[0].line, subject, "page", Code.SIGNATURE_TABLE, faults)
        elif has_parameters:
            self.recorder.unchecked(first.line, subject, "found no table or list of its parameters")

    def _table_faults(self, own: list[Listing], declared: set[str]) -> Iterator[Fault]:
        first = self._called[0]

        def fault(line: int, here: str, there: object, at: int) -> Fault:
            name = next((each.name for each in self._called[::-1] if each.line <= at), first.name)
            return Fault(line, f"the table has {here}, but {name} on line {at} has {there}")

        rows = [row for each in own for row in each.rows if self.sees(row.line, row.products)]
        listed = {row.name for each in self.section.parameter_listings for row in each.rows}
        # A page may show further functions, whose parameters it describes elsewhere.
        described = [
            each
            for each in self._called
            if len({d.name for d in self._called}) == 1
            or 2 * len(listed.intersection(each.names)) >= len(each.names)
        ]
        is_of_template = all(row.name in {m.name for m in first.template} for row in rows)
        parameters = {_bare(m): m for each in described[::-1] for m in _parameters(each)}
        parameters = {} if is_of_template else parameters
        missing = [m for name, m in parameters.items() if name not in listed and not m.is_variadic]
        # A row that is named after a parameter's type stands for it.
        others = listed - declared - BUILTIN
        missing = [m for m in missing if others.isdisjoint(NAME.findall(m.type))]
        is_open = any(
            each.is_partial or any(m.is_variadic or not m.name for m in each.members)
            for each in self._everyones
        )
        # A row may also describe the result, or a parameter's type.
        typed = [
            member.type for each in self._everyones for member in (*each.members, *each.template)
        ]
        types = {*NAME.findall(" ".join([*typed, *(each.type for each in self._everyones)]))}
        has_result = any(each.type not in {"void", "None"} for each in self._everyones)
        extra = [
            row for row in rows if row.name not in {*declared, "self", "..."} and not row.is_loose
        ]
        extra = [r for r in extra if r.name not in types and not self.language.is_class(r.name)]
        if len(extra) == len(missing):
            for row, member in zip(extra, missing, strict=True):
                yield fault(row.line, row.name, member.name, member.line)
        else:
            # A prototype may leave out the template parameters that are deduced.
            values = {_bare(member) for each in self._everyones for member in each.members}
            of_values = [row for each in own if _shared(each, values) for row in each.rows]
            for row in () if is_open else extra:
                if row in of_values and not (row.is_output and has_result):
                    yield fault(row.line, row.name, "no such parameter", first.line)
            if rows and (missing := [m for m in missing if m.name not in self.section.mentioned]):
                absent, it = ", ".join(m.name for m in missing), "them" if missing[1:] else "it"
                yield fault(rows[-1].line, f"no row for {absent}", it, missing[0].line)
        for row in rows:
            same = [m for each in self._everyones for m in each.members if m.name == row.name]
            if same and row.name in parameters and (here := self._contradiction(row, same)):
                yield fault(row.line, here, f"`{parameters[row.name]}`", parameters[row.name].line)
        for listing in own if len({tuple(each.names) for each in self._everyones}) == 1 else ():
            names = [row.name for row in listing.rows if row in rows and row.name in parameters]
            alignment = Alignment.of(names := list(dict.fromkeys(names)), list(parameters))
            if alignment.misplaced and _is_order_told(listing, parameters):
                here, there = alignment.describe_order(names, list(parameters))
                line = next(
                    r.line for r in listing.rows if r.name == names[alignment.misplaced[0][0]]
                )
                yield fault(line, f"the order {here}", there, first.line)

    def _contradiction(self, row: Row, members: Sequence[Member]) -> str:
        """What the row says of a type or a default that none of the parameters has."""
        if row.type and all(self._type_differs(row.type, member) for member in members):
            return f"{row.name} as `{row.type}`"
        stated = value_of(row.default, self.language.constant)
        values = [
            value_of(member.value, self.language.constant) for member in members if member.value
        ]
        if (
            row.default
            and values
            and all(isinstance(v, int | float) and v != stated for v in values)
        ):
            return f"{row.default} as the default of {row.name}"
        return ""

    def _type_differs(self, written: str, member: Member) -> bool:
        """Tables leave out `const` and `*`, and may have a tensor's dtypes in the type's place."""
        if self._ours[0].is_python:
            is_plain = written.isascii() and member.type and "None" not in member.value
            return bool(is_plain) and self.language.types_differ(
                written, member.type, is_parameter=False
            )
        here, there = _C_SCALAR.fullmatch(written), _C_SCALAR.fullmatch(member.type)
        return bool(
            here and there and self.language.types_differ(here[1], there[1], is_parameter=True)
        )

    def _check_members(self) -> None:
        """A table of a struct's fields, of an enum's values, or of a callback's parameters."""
        owners = [each for each in self._everyones if each.members]
        declared = {name for each in self._everyones for name in (each.name, *each.names)}
        listings = [*self.section.other_listings, *self.section.parameter_listings]
        own = [each for each in listings if 2 * _shared(each, declared) > len(each.rows)]
        if not (own and owners) or any(each.is_partial for each in owners):
            return
        owner = max(owners, key=lambda each: _shared(own[0], {*each.names}))
        noun = "parameter" if owner.kind in CALLABLE else "member"
        faults = []
        for row in (row for each in own for row in each.rows if self.sees(row.line, row.products)):
            same = [member for each in owners for member in each.members if member.name == row.name]
            start, end = "the table has", f"but {owner.name} on line {owner.line} has"
            if row.name not in declared and not row.is_loose:
                faults.append((row.line, f"{start} {row.name}, {end} no such {noun}"))
            elif same and owner.kind is Kind.STRUCT and (here := self._contradiction(row, same)):
                faults.append((row.line, f"{start} {here}, {end} `{same[0]}`"))
        subject = f"{noun}s of {owner.name}"
        self.recorder.settle(own[0].rows[0].line, subject, "page", Code.SIGNATURE_TABLE, faults)

    def _check_prose(self) -> None:
        names = {name for each in self._called for name in each.names}
        for word in self.section.strays:
            if self.sees(word.line, word.products):
                hint = did_you_mean(word.text, names)
                fault = [(word.line, f"the text names {word.text}, which is no parameter{hint}")]
                self.recorder.settle(word.line, "prose", "page", Code.SIGNATURE_PROSE, fault)
        told, first = self.section.result, self._called[0]
        results = [each.type for each in self._everyones if each.kind in CALLABLE]
        if not told or not all(results) or not self.sees(told.line, told.products):
            return
        if told.text == "void":
            is_wrong = not any(
                re.match(r"(?:void|VOID|None)$|.*enable_if", each) for each in results
            )
            said = "no result"
        else:
            differ, said = self.language.types_differ, f"the result as {told.text}"
            is_wrong = all(
                told.text not in NAME.findall(each) and differ(told.text, each, is_parameter=False)
                for each in results
            )
        message = (
            f"the text gives {said}, but {first.name} on line {first.line} returns {first.type}"
        )
        faults = [(told.line, message)] if is_wrong else []
        self.recorder.settle(
            told.line, f"result of {first.name}", "page", Code.SIGNATURE_PROSE, faults
        )


def _style(name: str) -> tuple[bool, bool]:
    return name.lstrip("_")[:1].isupper(), "_" in name


def _bare(member: Member) -> str:
    return member.name.lstrip("*")


def _parameters(function: Declaration) -> list[Member]:
    return [member for member in function.members if member.name not in {"", "self", "cls"}]


def _shared(listing: Listing, names: set[str]) -> int:
    return sum(row.name in names for row in listing.rows)


def _is_order_told(listing: Listing, parameters: dict[str, Member]) -> bool:
    """Not where names share a row, or are only given by keyword."""
    has_shared_rows = len({row.line for row in listing.rows}) < len(listing.rows)
    return not has_shared_rows and not any(m.is_keyword_only for m in parameters.values())
