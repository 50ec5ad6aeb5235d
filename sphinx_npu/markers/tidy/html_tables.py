"""Raw HTML tables. Their source is edited in place, so tags are found by position, not parsed."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from sphinx_npu.markers.blocks import Block, Kind, walk
from sphinx_npu.markers.draft import HIDDEN, Draft, Range, unmasked
from sphinx_npu.markers.tidy import grid
from sphinx_npu.markers.tidy.content import plain
from sphinx_npu.products.catalog import Catalog

_TAG = re.compile(r"<(/?)(table|thead|tbody|tfoot|tr|td|th|col)(?:\s[^<>]*)?/?>", re.IGNORECASE)
_MAX_SPAN = 1000


@dataclass(eq=False)
class _Element:
    """A row or a cell. Either tag may be missing from the source, and is then empty."""

    name: str
    opening: Range
    closing: Range = (0, 0)
    cells: list[_Element] = field(default_factory=list)
    in_head: bool = False

    @property
    def whole(self) -> Range:
        return self.opening[0], self.closing[1]

    @property
    def content(self) -> Range:
        return self.opening[1], self.closing[0]


@dataclass
class _Table:
    start: int
    end: int = 0
    rows: list[_Element] = field(default_factory=list)
    cols: list[Range] = field(default_factory=list)
    #: Tags such as <tbody>, which stay as long as the table does.
    frame: list[Range] = field(default_factory=list)
    row: _Element | None = None
    cell: _Element | None = None
    in_head: bool = False

    def take(self, name: str, is_closing: bool, tag: Range) -> None:
        here = (tag[0], tag[0])
        if self.cell:
            self.cell.closing = tag if is_closing and name in {"td", "th"} else here
            self.cell = None
        if name in {"td", "th"}:
            if not is_closing:
                self.cell = _Element(name, tag)
                (self.row or self._start_row(here)).cells.append(self.cell)
            return
        if self.row:
            self.row.closing = tag if is_closing and name == "tr" else here
            self.row = None
        if name == "col":
            self.cols += [] if is_closing else [tag]
        elif name != "tr":
            self.frame.append(tag)
            self.in_head = name == "thead" and not is_closing
        elif not is_closing:
            self._start_row(tag)

    def _start_row(self, opening: Range) -> _Element:
        self.row = _Element("tr", opening, in_head=self.in_head)
        self.rows.append(self.row)
        return self.row


def tidy(draft: Draft, blocks: list[Block], catalog: Catalog) -> None:
    for table in _tables(draft, blocks):
        view = draft.view(table.start, table.end)
        if HIDDEN in view and not draft.is_hidden(table.start):
            _tidy_table(draft, table, catalog)


def _tables(draft: Draft, blocks: list[Block]) -> Iterator[_Table]:
    """Each closed table outside code, inner ones first."""
    code = [block for block in walk(blocks) if block.kind in {Kind.CODE, Kind.INDENTED_CODE}]
    starts = [block.start for block in code]
    stack: list[_Table] = []
    for tag in _TAG.finditer(draft.full):
        before = bisect_right(starts, tag.start()) - 1
        if (before >= 0 and tag.start() < code[before].end) or draft.full[tag.start() - 1] == "`":
            continue
        name, is_closing = tag[2].lower(), bool(tag[1])
        if name == "table" and not is_closing:
            stack.append(_Table(tag.start()))
        elif stack:
            stack[-1].take(name, is_closing, tag.span())
            if name == "table":
                stack[-1].end = tag.end()
                yield stack.pop()


def _tidy_table(draft: Draft, table: _Table, catalog: Catalog) -> None:
    rows = [row for row in table.rows if row.cells]
    if not _is_rectangular(_place(draft, rows)):
        rows = _without_alternatives(draft, rows)
    cells = _place(draft, rows)
    gone = {index for index, row in enumerate(rows) if _is_gone(draft, row)}
    plan = grid.plan(list(cells), _header_rows(draft, rows, catalog), catalog, gone)
    if plan.whole_table:
        draft.hide(table.start, table.end)
        return

    for start, end in table.frame:
        draft.restore(start, end)
    if len(table.cols) == max(cell.columns.stop for cell in cells):
        draft.hide_all(table.cols[column] for column in plan.columns)
    for cell, element in cells.items():
        if plan.drops(cell):
            draft.hide(*element.whole)
        else:
            _keep_cell(draft, cell, element, plan)
    moved = [cell for cell in cells if cell.row in plan.rows and not plan.drops(cell)]
    for cell in moved:
        # Its own row goes, so it starts in the next one that it covers.
        heir = next(row for row in cell.rows if row not in plan.rows)
        later = [e for c, e in cells.items() if c.row == heir and c.column > cell.column]
        offsets = [element.opening[0] for element in later if not _is_gone(draft, element)]
        source = " ".join(draft.result(*cells[cell].whole).split())
        draft.insert(offsets[0] if offsets else rows[heir].closing[0], source)
    for index, row in enumerate(rows):
        if index in plan.rows:
            draft.hide(*row.whole)
        else:
            draft.restore(*row.opening)
            draft.restore(*row.closing)


def _keep_cell(draft: Draft, cell: grid.Cell, element: _Element, plan: grid.Plan) -> None:
    if draft.is_hidden(element.opening[0]):
        line_start = draft.lines.around(element.opening[0])[0]
        if not draft.full[line_start : element.opening[0]].strip(" \t>"):
            draft.restore(line_start, element.opening[0])
    draft.restore(*element.opening)
    draft.restore(*element.closing)
    for attribute, covered, dropped in (
        ("rowspan", cell.rows, plan.rows),
        ("colspan", cell.columns, plan.columns),
    ):
        match = _span_attribute(draft, element, attribute)
        if match and dropped.intersection(covered):
            draft.replace(*match.span(1), str(len(set(covered) - dropped)))


def _span_attribute(draft: Draft, cell: _Element, name: str) -> re.Match[str] | None:
    pattern = re.compile(rf"\b{name}\s*=\s*[\"']?(\d{{1,9}})", re.IGNORECASE)
    return pattern.search(draft.full, *cell.opening)


def _place(draft: Draft, rows: list[_Element]) -> dict[grid.Cell, _Element]:
    """Put each cell where a browser would."""
    cells = {}
    taken: set[tuple[int, int]] = set()
    for index, row in enumerate(rows):
        column = 0
        for element in row.cells:
            while (index, column) in taken:
                column += 1
            cell = grid.Cell.read(draft, [element.content], index, column)
            cell.cut |= draft.is_hidden(element.opening[0])
            down, across = (_span_attribute(draft, element, n) for n in ("rowspan", "colspan"))
            cell.row_count = min(max(int(down[1]), 1), len(rows) - index) if down else 1
            cell.column_count = min(max(int(across[1]), 1), _MAX_SPAN) if across else 1
            taken.update((r, c) for r in cell.rows for c in cell.columns)
            cells[cell] = element
    return cells


def _widths(cells: dict[grid.Cell, _Element]) -> Counter[int]:
    return Counter(row for cell in cells for row in cell.rows for _ in cell.columns)


def _is_rectangular(cells: dict[grid.Cell, _Element]) -> bool:
    return len(set(_widths(cells).values())) <= 1


def _is_gone(draft: Draft, element: _Element) -> bool:
    return not unmasked(draft.view(*element.whole)).strip()


def _without_alternatives(draft: Draft, rows: list[_Element]) -> list[_Element]:
    """Forget hidden rows and cells that stand in for visible ones, rather than beside them."""
    visible = [row for row in rows if not _is_gone(draft, row)]
    if _is_rectangular(_place(draft, visible)):
        return visible
    widths = _widths(_place(draft, rows))
    hidden = [[cell for cell in row.cells if _is_gone(draft, cell)] for row in rows]
    width = max(widths[index] - len(cells) for index, cells in enumerate(hidden))
    for index, row in enumerate(rows):
        alternatives = hidden[index][: max(widths[index] - width, 0)]
        row.cells = [cell for cell in row.cells if cell not in alternatives] or row.cells
    return rows


def _header_rows(draft: Draft, rows: list[_Element], catalog: Catalog) -> int:
    is_header = [row.in_head or all(cell.name == "th" for cell in row.cells) for row in rows]
    if all(is_header):
        return min(len(rows), 1)
    if is_header[0]:
        return is_header.index(False)
    # A first row of <td> cells is a header when it names products column by column.
    names = [plain(draft.full[slice(*cell.content)]) for cell in rows[0].cells[1:]]
    return int(len(names) > 1 and all(map(catalog.is_product_list, names)))
