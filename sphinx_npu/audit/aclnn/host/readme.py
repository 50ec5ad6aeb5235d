"""Check the parameter table of an operator's README against its `*_def.cpp` and `*_proto.h`."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from itertools import combinations, filterfalse, groupby
from pathlib import Path

from sphinx_npu.audit.aclnn.host.readme_dtypes import ReadmeDtypes
from sphinx_npu.audit.page.rows import Listing, MemberRow
from sphinx_npu.audit.page.wording import NAME, read_formats
from sphinx_npu.findings import Code
from sphinx_npu.ledger import Recorder
from sphinx_npu.markdown.document import Document
from sphinx_npu.ops import dtypes
from sphinx_npu.source.host.conventions import is_operator_page, plain_name
from sphinx_npu.source.host.definitions import Operand, OperatorDefinition, literal
from sphinx_npu.source.host.named_dtypes import ignores_attributes
from sphinx_npu.source.host.repository import HostCode

_LineFault = tuple[int, str]
_REQUIRED = re.compile("必选|必填|required", re.I)
_MAY_BE_OMITTED = re.compile("可选|默认|缺省|空|不传|不支持|预留|optional|default|null", re.I)
#: `x为空时` says that x is optional.
_WHEN_ABSENT = re.compile(rf"({NAME})(?:为空|不存在|不传入?)时")
_RESERVED = re.compile("预留|保留参数|reserved", re.I)
_IN_PLACE = re.compile("原地|in[- ]?place", re.I)
_SYMBOL = re.compile(r"<su[bp]>|[$\u0370-\u03ff\u2070-\u209f]")
_ROW = re.compile(r"<tr>\s*<td>(\w+)(?s:.*?)</tr>|^ *\| *(\w+).*", re.ASCII | re.MULTILINE)
_KINDS = {
    "int": "int|long|enum|type",
    "float": "float|double",
    "bool": "bool",
    "string": "str|char",
}


@dataclass
class ReadmeChecks:
    """Checks one README's parameter table against the operator's definitions."""

    recorder: Recorder
    host: HostCode
    folder: Path
    document: Document
    support: Mapping[str, bool]

    def check(self, listings: list[Listing]) -> None:
        found = self.host.definitions(self.folder)
        every = [*found.defined, *found.registered]
        tables = [each for each in listings if any(d.dtype_cell for d in each.rows)]
        if not (every and tables):
            return
        table, main = max(
            ((table, definition) for table in tables for definition in every),
            key=lambda pair: _shared(pair[0].rows, pair[1]),
        )
        rows, line = table.rows, self.document.line(table.start)
        sources = [definition for definition in every if definition.name == main.name]
        # Many a README has the table of the aclnn function, whose names and dtypes are its own.
        files = self.host.files.below(self.folder)
        pages = (p for p in files if is_operator_page(p) or p.match("aclnn*.h"))
        aclnn = "".join(map(self.host.files.text, pages))
        words = {"out", *re.findall(r"[A-Za-z_]\w*", aclnn, re.ASCII)}
        if aclnn or "aclnn" in self.document.draft.full:
            words |= {"self", "selfRef"}
        absent = [row for row in rows if not any(d.named(row.name) for d in sources)]
        is_aclnn = 2 * len(absent) > len(rows) or any(row.name in words for row in absent)
        unknown = [row for row in absent if row.name not in words]

        def is_offered(operand: Operand) -> bool:
            """Return whether callers can set it. A hand-written layer sets or reserves some."""
            if not (found.has_own_layer and aclnn):
                return True
            is_reserved = any(map(_RESERVED.search, _aclnn_rows(aclnn, operand.name)))
            return not is_reserved and plain_name(operand.name) in map(plain_name, words)

        lists_symbols = 2 * len(absent) > len(rows) and self._has_symbols(table)
        has_self = "self" in words and any(row.name == "self" for row in absent)
        if lists_symbols or has_self or (is_aclnn and not unknown):
            self.recorder.unchecked(line, "parameters", "the table is not that of the definition")
        else:
            faults = list(self._name_faults(rows, unknown, sources, is_offered))
            self.recorder.settle(line, "parameters", "host", Code.HOST_PARAMETER, faults, "names")
        self._check_repeats([row for row in rows if row not in absent])
        tensors = []
        renamed = _only_output(main, rows) if any(row.is_output for row in absent) else ""
        for row in () if lists_symbols else rows:
            name = renamed if row in absent and row.is_output else row.name
            # In a table of `x`, `y` and `z`, the input `y` is not the definition's output.
            is_namesake = row.name == renamed and len(main.named(renamed)) == 1
            if not is_namesake and (
                members := [member for d in sources for member in d.named(name)]
            ):
                self._check_direction(row, members, is_aclnn=is_aclnn)
                is_attribute = all(member.direction == "attribute" for member in members)
                if not is_aclnn:
                    self._check_presence(row, members, rows)
                if is_attribute and not is_aclnn:
                    self._check_attribute(row, members)
                    self._check_default(row, members)
                elif not (
                    is_attribute or "属性" in row.direction or _only_names_an_output(row, members)
                ):
                    tensors.append(row._replace(name=name))
                    self._check_formats(row, members, sources)
        converted = cache(partial(_offered_dtypes, aclnn if found.has_own_layer else ""))
        ReadmeDtypes(
            self.recorder,
            self.host,
            self.folder,
            self.document,
            self.support,
            found,
            sources,
            converted,
        ).check(tensors)

    def _check_repeats(self, rows: list[MemberRow]) -> None:
        """Report a second row for a parameter. One that is updated in place may have two."""
        faults = [
            (row.line, f"the table already has {row.name} on line {first.line}")
            for first, row in combinations(rows, 2)
            if (first.name, _direction(first)) == (row.name, _direction(row))
            if first.products & row.products and first.line != row.line
        ]
        if faults:
            self.recorder.settle(faults[0][0], "rows", "page", Code.HOST_PARAMETER, faults, "names")

    def _has_symbols(self, listing: Listing) -> bool:
        """Whether its first cells are a formula's, such as `w₀₀`."""
        tables = (table for table in self.document.tables if table.start == listing.start)
        cells = (row.cells[0] for table in tables for row in table.rows if 0 in row.cells)
        return any(_SYMBOL.search(self.document.source(*cell)) for cell in cells)

    def _name_faults(
        self,
        rows: list[MemberRow],
        absent: list[MemberRow],
        sources: list[OperatorDefinition],
        is_offered: Callable[[Operand], bool],
    ) -> Iterator[_LineFault]:
        first = sources[0]
        listed = {plain_name(row.name) for row in rows}
        listed |= {plain_name(each.name) for row in rows for each in first.named(row.name)}
        missing = {
            member.name: member
            for member in first.members
            if plain_name(member.name) not in listed and all(d.named(member.name) for d in sources)
        }
        if absent:
            yield from self._misnamed(rows, absent, sources, list(missing.values()))
            return
        # A row in any table counts, since inputs and outputs may each have their own.
        omitted = [m for m in missing.values() if not self._row_starts(m.name)]
        omitted = [m for m in omitted if m.presence != "OPTIONAL" or is_offered(m)]
        spelling = self.document.draft.full.replace("_", "").lower() if omitted else ""
        needed = [m for m in omitted if m.direction != "attribute" or m.presence == "REQUIRED"]
        unnamed = [m for m in omitted if m not in needed and plain_name(m.name) not in spelling]
        if needed:
            yield rows[-1].line, self._lacks(needed + unnamed)
        elif unnamed and not ignores_attributes(self.host.files, self.folder):
            self.recorder.report(rows[-1].line, Code.HOST_NARROW, self._lacks(unnamed), "omissions")

    def _misnamed(
        self,
        rows: list[MemberRow],
        absent: list[MemberRow],
        sources: list[OperatorDefinition],
        missing: list[Operand],
    ) -> Iterator[_LineFault]:
        """Yield the rows that no definition has, with the operands that they may stand for."""
        first = sources[0]
        read = {member.name for member in first.members if member.direction == "input"}
        updates = any(m.direction == "output" and m.name in read for m in first.members)
        # Only a graph names its operands. Without one, it is enough that a row is unmistakable.
        has_graph = any(d in self.host.definitions(self.folder).registered for d in sources)

        def is_clear(row: MemberRow) -> bool:
            if row.is_output and updates:  # It has its input's name, so a table needs another.
                return True
            if row.is_output and _only_output(first, rows):
                return not has_graph or row.name.lower() == "output"
            return not has_graph and any(_is_prefix(row.name, each.name) for each in missing)

        strangers = sorted(filterfalse(is_clear, absent), key=_is_attribute)
        for _, rows_of_kind in groupby(strangers, _is_attribute):
            directions = {*map(_direction, group := list(rows_of_kind))}
            alike = [member for member in missing if member.direction in directions]
            if directions == {"input"} and not alike:  # An attribute is often called an input.
                alike = [member for member in missing if member.direction == "attribute"]
            where = self.host.shown((alike or first.members)[0].place)
            instead = ", ".join(member.name for member in alike) or "no such parameter"
            names = ", ".join(row.name for row in group)
            yield group[0].line, f"the table has {names}, but {where} has {instead}"

    def _lacks(self, members: list[Operand]) -> str:
        names, where = ", ".join(m.name for m in members), self.host.shown(members[0].place)
        return f"the table has no row for {names}, which {where} has"

    def _check_direction(self, row: MemberRow, members: list[Operand], *, is_aclnn: bool) -> None:
        directions = {member.direction for member in members}
        stated = "output" if row.is_output else "input" if row.is_input else ""
        # An attribute is often called an input, and a constant input an attribute.
        if not stated or (stated == "input" and "attribute" in directions):
            return
        # Tables give a tensor that is updated in place as an input, or in two rows.
        others = {"input", "output"} - {stated} if stated not in directions else set()
        is_updated = stated == "output" and "input" in directions
        if is_updated and self._row_starts(row.name) <= {row.span[0]}:
            is_said = is_aclnn or _IN_PLACE.search(self.document.words(row.span))
            others = set() if is_said and "output" in directions else {"input"}
        here = f"{row.name} as an {stated}{' only' if stated in directions else ''}"
        faults = [
            f"the table has {here}, but {self.host.shown(m.place)} has an {m.direction}"
            for m in members
            if others and m.direction in {*others, "attribute"}
        ]
        self._settle(row, f"direction of {row.name}", faults[:1])

    def _row_starts(self, name: str) -> set[int]:
        """Return where the page's tables have a row for the parameter."""
        return {
            row.start
            for table in self.document.tables
            for row in table.rows
            if (words := self.document.words(row.cells.get(0)))
            and plain_name(words.partition("(")[0].strip()) == plain_name(name)
        }

    def _check_attribute(self, row: MemberRow, members: list[Operand]) -> None:
        written = row.dtype_text(self.document, None)
        stated = {kind for kind, words in _KINDS.items() if re.search(words, written, re.I)}
        typed = {member.type.lower().replace("list", "") for member in members}
        if stated and typed <= _KINDS.keys():
            where = f"{self.host.shown(members[0].place)} has {members[0].type}"
            fault = f"the table gives {row.name} as {written}, but {where}"
            self._settle(row, f"type of {row.name}", [] if stated & typed else [fault])

    def _check_default(self, row: MemberRow, members: list[Operand]) -> None:
        stated = literal(row.default) if row.default else None
        defaults = [m for m in members if m.default is not None]
        # A table may give the number by which the aclnn function names a string.
        are_alike = {isinstance(m.default, str) for m in defaults} == {isinstance(stated, str)}
        if stated is None or not are_alike:
            return
        here = f"the table has {_spelt(stated)} as the default of {row.name}"
        there = f"{self.host.shown(defaults[0].place)} has {_spelt(defaults[0].default)}"
        is_same = any(_is_same(stated, member.default) for member in defaults)
        self._settle(row, f"default of {row.name}", [] if is_same else [f"{here}, but {there}"])

    def _settle(self, row: MemberRow, subject: str, faults: list[str], cause: str = "") -> None:
        located = [(row.line, fault) for fault in faults]
        self.recorder.settle(row.line, subject, "host", Code.HOST_PARAMETER, located, cause)

    def _check_formats(
        self, row: MemberRow, members: list[Operand], sources: list[OperatorDefinition]
    ) -> None:
        """Compare a row's formats with the definition's. `ND` on either side allows any."""
        stated = {*read_formats(self.document.words(row.format_cell))}
        configured = [
            d.as_configured(m, c) for d in sources for _, c in d.configs.values() for m in members
        ]
        taken = {name for each in (*members, *configured) for name in each.values.get("format", ())}
        in_nz = [each for each in configured if "FRACTAL_NZ" in each.values.get("format", ())]
        if stated and in_nz and row.is_input and "NZ" not in self.document.draft.full.upper():
            where = self.host.shown(in_nz[0].place)
            message = f"{where} takes FRACTAL_NZ for {row.name}, which the page never names"
            self.recorder.report(row.line, Code.HOST_NARROW, message, "omissions")
        if stated and taken and {"ND", ""}.isdisjoint(stated | taken):
            having = next(each for each in (*configured, *members) if each.values.get("format"))
            there = f"{self.host.shown(having.place)} has {', '.join(sorted(taken))}"
            fault = f"the table allows {', '.join(sorted(stated))} for {row.name}, but {there}"
            faults = [(row.line, fault)] if stated.isdisjoint(taken) else []
            self.recorder.settle(
                row.line, f"formats of {row.name}", "host", Code.HOST_FORMAT, faults, "formats"
            )

    def _check_presence(
        self, row: MemberRow, members: list[Operand], rows: list[MemberRow]
    ) -> None:
        """Compare whether a parameter is optional.

        Many tables mark nothing as optional, so a plain "input" need not mean required.
        """
        presences = {member.presence for member in members}
        marks_inputs = any(r.is_input and not _is_attribute(r) for r in rows if _is_optional(r))
        is_tensor = not _is_attribute(row) and all(m.direction != "attribute" for m in members)
        is_plain_input = marks_inputs and row.is_input and is_tensor
        text = self.document.words(row.span)
        if _is_optional(row) or row.name in _WHEN_ABSENT.findall(text):
            stated, other = "optional", "REQUIRED"
        elif _REQUIRED.search(row.direction) or (
            is_plain_input and not _MAY_BE_OMITTED.search(text)
        ):
            stated, other = "required", "OPTIONAL"
        else:
            return
        if presences <= {"REQUIRED", "OPTIONAL"}:
            there = f"{self.host.shown(members[0].place)} has it as {other.lower()}"
            fault = f"the table has {row.name} as {stated}, but {there}"
            faults = [fault] if presences == {other} else []
            self._settle(row, f"whether {row.name} is optional", faults, stated)


def _aclnn_rows(aclnn: str, name: str) -> list[str]:
    rows = _ROW.finditer(aclnn)
    return [row[0] for row in rows if plain_name(row[1] or row[2]) == plain_name(name)]


def _offered_dtypes(aclnn: str, name: str) -> set[str | None]:
    """Return the dtypes in a tensor's rows of the aclnn pages, or all there if a row has none."""
    listed = [_dtypes_in(row) for row in _aclnn_rows(aclnn, name)]
    return set().union(*listed) if listed and all(listed) else _dtypes_in(aclnn)


@lru_cache(maxsize=64)
def _dtypes_in(text: str) -> set[str | None]:
    return {*map(dtypes.lookup, re.findall(r"\b[A-Z][A-Z\d_]+\b", text, re.ASCII))} - {None}


def _is_same(stated: float | str, default: float | str | None) -> bool:
    """Return whether a stated default is the definition's, allowing for rounding."""
    if isinstance(stated, str) or isinstance(default, str) or default is None:
        return str(stated).lower() == str(default).lower()
    return math.isclose(stated, default, rel_tol=1e-3)


def _spelt(value: float | str | None) -> str:
    return f"{value:g}" if isinstance(value, float) else json.dumps(value, ensure_ascii=False)


def _only_names_an_output(row: MemberRow, members: list[Operand]) -> bool:
    """Whether an input has the name of an output, as `y` in a table of `x`, `y` and `z` may."""
    return row.is_input and all(member.direction == "output" for member in members)


def _is_optional(row: MemberRow) -> bool:
    return "可选" in row.direction or "optional" in row.direction.lower()


def _is_attribute(row: MemberRow) -> bool:
    return "属性" in row.direction or "attr" in row.direction.lower()


def _is_prefix(*names: str) -> bool:
    """Whether one name is a word that the other only lengthens, as a plural does."""
    shorter, longer = sorted(map(plain_name, names), key=len)
    return len(shorter) > 3 and longer.startswith(shorter)


def _direction(row: MemberRow) -> str:
    return "attribute" if _is_attribute(row) else "output" if row.is_output else "input"


def _shared(rows: list[MemberRow], definition: OperatorDefinition) -> int:
    return sum(bool(definition.named(row.name)) for row in rows)


def _only_output(definition: OperatorDefinition, rows: list[MemberRow]) -> str:
    """Return the name of the definition's only output, if the table too has just one."""
    names = [member.name for member in definition.members if member.direction == "output"]
    return names[0] if len(names) == sum(row.is_output for row in rows) == 1 else ""
