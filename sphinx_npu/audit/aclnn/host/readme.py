"""Hold the parameter table of an operator's README to its `*_def.cpp` and `*_proto.h`."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from sphinx_npu.audit.page.rows import Listing, Row
from sphinx_npu.audit.page.wording import read_dtypes
from sphinx_npu.findings import Code
from sphinx_npu.ledger import Recorder
from sphinx_npu.markdown.document import Document
from sphinx_npu.ops import dtypes
from sphinx_npu.source.host.conventions import is_operator_page
from sphinx_npu.source.host.definitions import Operand, OperatorDefinition, plain_name
from sphinx_npu.source.host.repository import Definitions, HostCode

Fault = tuple[int, str]
_KINDS = {
    "int": "int|long|enum|type",
    "float": "float|double",
    "bool": "bool",
    "string": "str|char",
}


@dataclass
class ReadmeChecks:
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
        aclnn = (
            self.host.files.text(p) for p in files if is_operator_page(p) or p.match("aclnn*.h")
        )
        words = {"self", "selfRef", "out", *re.findall(r"[A-Za-z_]\w*", "".join(aclnn), re.ASCII)}
        of_aclnn = {dtypes.lookup(word) for word in words if word.isupper()}
        absent = [row for row in rows if not any(d.named(row.name) for d in sources)]
        is_aclnn = 2 * len(absent) > len(rows) or any(row.name in words for row in absent)
        unknown = [row for row in absent if row.name not in words]
        if is_aclnn and (not unknown or 2 * len(unknown) > len(rows)):
            self.recorder.unchecked(line, "parameters", "the table is not that of the definition")
        else:
            faults = list(self._name_faults(rows, unknown, sources))
            self.recorder.settle(line, "parameters", "host", Code.HOST_PARAMETER, faults)
        for row in rows:
            name = _only_output(main, rows) if row in absent and row.is_output else row.name
            if members := [member for d in sources for member in d.named(name)]:
                self._check_direction(row, members, is_aclnn=is_aclnn)
                if all(member.direction == "attribute" for member in members):
                    self._check_attribute(row, members)
                elif "属性" not in row.direction:
                    self._check_dtypes(row._replace(name=name), found, sources, of_aclnn)

    def _name_faults(
        self, rows: list[Row], absent: list[Row], sources: list[OperatorDefinition]
    ) -> Iterator[Fault]:
        listed, first = {plain_name(row.name) for row in rows}, sources[0]
        missing = {
            member.name: member
            for member in first.members
            if plain_name(member.name) not in listed and all(d.named(member.name) for d in sources)
        }
        read = {member.name for member in first.members if member.direction == "input"}
        updates = any(m.direction == "output" and m.name in read for m in first.members)
        # An output that has its input's name needs another in a table.
        strangers = [row for row in absent if not (updates and row.is_output)]
        for is_attribute, rows_of_kind in groupby(
            sorted(strangers, key=_is_attribute), _is_attribute
        ):
            group = list(rows_of_kind)
            alike = [m for m in missing.values() if (m.direction == "attribute") == is_attribute]
            where = self.host.shown((alike or first.members)[0].place)
            instead = ", ".join(member.name for member in alike) or "no such parameter"
            names = ", ".join(row.name for row in group)
            yield group[0].line, f"the table has {names}, but {where} has {instead}"
        # Inputs and outputs may each have a table of their own.
        tensors = [
            member
            for member in missing.values()
            if member.direction != "attribute" and not self._row_starts(member.name)
        ]
        if tensors and not absent:
            names, where = ", ".join(m.name for m in tensors), self.host.shown(tensors[0].place)
            yield rows[-1].line, f"the table has no row for {names}, which {where} has"

    def _check_direction(self, row: Row, members: list[Operand], *, is_aclnn: bool) -> None:
        directions = {member.direction for member in members}
        stated = "output" if row.is_output else "input" if row.is_input else ""
        # An attribute is often called an input, and a constant input an attribute.
        if not stated or (stated == "input" and "attribute" in directions):
            return
        # Tables give a tensor that is updated in place as an input, or in two rows.
        others = {"input", "output"} - {stated} if stated not in directions else set()
        is_updated = stated == "output" and "input" in directions
        if is_updated and self._row_starts(row.name) <= {row.span[0]}:
            others = set() if is_aclnn and "output" in directions else {"input"}
        here = f"{row.name} as an {stated}{' only' if stated in directions else ''}"
        faults = [
            (row.line, f"the table has {here}, but {self.host.shown(m.place)} has an {m.direction}")
            for m in members
            if others and m.direction in {*others, "attribute"}
        ]
        subject = f"direction of {row.name}"
        self.recorder.settle(row.line, subject, "host", Code.HOST_PARAMETER, faults[:1])

    def _row_starts(self, name: str) -> set[int]:
        """Where the page's tables have a row for the parameter."""
        return {
            row.start
            for table in self.document.tables
            for row in table.rows
            if (words := self.document.words(row.cells.get(0)))
            and plain_name(words.partition("(")[0].strip()) == plain_name(name)
        }

    def _check_attribute(self, row: Row, members: list[Operand]) -> None:
        written = row.dtype_text(self.document, None)
        stated = {kind for kind, words in _KINDS.items() if re.search(words, written, re.I)}
        typed = {member.type.lower().replace("list", "") for member in members}
        if stated and typed <= _KINDS.keys():
            where = f"{self.host.shown(members[0].place)} has {members[0].type}"
            faults = (
                [] if stated & typed else [f"the table gives {row.name} as {written}, but {where}"]
            )
            located = [(row.line, fault) for fault in faults]
            self.recorder.settle(
                row.line, f"type of {row.name}", "host", Code.HOST_PARAMETER, located
            )

    def _check_dtypes(
        self,
        row: Row,
        found: Definitions,
        sources: list[OperatorDefinition],
        of_aclnn: set[str | None],
    ) -> None:
        written = read_dtypes(row.dtype_text(self.document, None))
        defined = [
            definition.as_configured(member, config)
            for definition in sources
            for member in definition.named(row.name)
            for _, config in definition.configs.values()
        ]
        registered = [m for d in sources if d in found.registered for m in d.named(row.name)]
        configured = {p for d in sources for p in d.on_products(self.document.catalog)}
        is_whole = (
            not found.has_cpu_kernel
            and self.support
            and all(product in configured for product, says in self.support.items() if says)
        )
        # The definition speaks only for the products that it configures.
        deciding = (
            defined if is_whole and defined else [*defined, *registered] if registered else []
        )
        taken = {
            dtype for member in (*defined, *registered) for dtype in member.values.get("dtype", ())
        }
        is_known = deciding and all("dtype" in member.values for member in deciding)
        wrong = []
        for dtype in written.names:
            subject = f"{row.name}: {dtype}"
            may_be_cast = found.has_own_layer and dtype in of_aclnn
            if is_known and dtype not in taken and written.is_plain and not may_be_cast:
                wrong.append(dtype)
                self.recorder.failed(row.line, subject, "host", "the definition lacks it")
            elif dtype in taken:
                self.recorder.matched(row.line, subject, "host")
            else:
                self.recorder.unchecked(row.line, subject, "the definition need not list it")
        if wrong:
            where = f"{self.host.shown(deciding[0].place)} has {', '.join(sorted(taken - {''}))}"
            message = f"the table allows {', '.join(wrong)} for {row.name}, but {where}"
            self.recorder.report(row.line, Code.HOST_DTYPE, message)
        kernels = {dtype for member in defined for dtype in member.values.get("dtype", ())}
        if written.names and written.is_plain and (more := sorted(kernels - {*written.names, ""})):
            where = self.host.shown(defined[0].place)
            message = f"{where} takes {', '.join(more)} for {row.name}, which the table lacks"
            self.recorder.report(row.line, Code.HOST_NARROW, message)


def _is_attribute(row: Row) -> bool:
    return "属性" in row.direction or "attr" in row.direction.lower()


def _shared(rows: list[Row], definition: OperatorDefinition) -> int:
    return sum(bool(definition.named(row.name)) for row in rows)


def _only_output(definition: OperatorDefinition, rows: list[Row]) -> str:
    """Its name, if the table too has one output."""
    names = [member.name for member in definition.members if member.direction == "output"]
    return names[0] if len(names) == sum(row.is_output for row in rows) == 1 else ""
