"""Where the rows and cells of a table stand in the source. Tags are found, not parsed."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from sphinx_npu.filter.draft import MARKUP, Draft, Range
from sphinx_npu.filter.scan.blocks import Block, Kind, walk
from sphinx_npu.filter.scan.quoting import CELL_BORDER
from sphinx_npu.filter.tidy import grid

DELIMITER_ROW = re.compile(r"(?=.*\|)[| \t]*+:?-{2,}[-:| \t]*+")
_ROW = re.compile(rf"[ \t>{MARKUP}]*+(?P<row>.*[^\s{MARKUP}])")
_TAG = re.compile(r"<(/?)(table|thead|tbody|tfoot|tr|td|th|col)(?:\s[^<>]*)?/?>", re.IGNORECASE)
_SPANS = {
    name: re.compile(rf"\b{name}\s*=\s*[\"']?(\d{{1,9}})", re.IGNORECASE)
    for name in ("rowspan", "colspan")
}
_MAX_SPAN = 1000


@dataclass(eq=False)
class Element:
    """A row or a cell. Either tag may be missing from the source, and is then empty."""

    name: str
    opening: Range
    closing: Range = (0, 0)
    cells: list[Element] = field(default_factory=list)
    in_head: bool = False

    @property
    def whole(self) -> Range:
        return self.opening[0], self.closing[1]

    @property
    def content(self) -> Range:
        return self.opening[1], self.closing[0]


@dataclass
class HtmlTable:
    """Where an HTML table's rows and structural tags stand in the source."""

    start: int
    end: int = 0
    rows: list[Element] = field(default_factory=list)
    cols: list[Range] = field(default_factory=list)
    #: Tags such as <tbody>, which stay as long as the table does.
    frame: list[Range] = field(default_factory=list)
    row: Element | None = None
    cell: Element | None = None
    in_head: bool = False

    def take(self, name: str, is_closing: bool, tag: Range) -> None:
        """Add the next tag, and close the cell or the row that it ends."""
        here = (tag[0], tag[0])
        if self.cell:
            self.cell.closing = tag if is_closing and name in {"td", "th"} else here
            self.cell = None
        if name in {"td", "th"}:
            if not is_closing:
                self.cell = Element(name, tag)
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

    def _start_row(self, opening: Range) -> Element:
        self.row = Element("tr", opening, in_head=self.in_head)
        self.rows.append(self.row)
        return self.row


def html_tables(draft: Draft, blocks: list[Block]) -> Iterator[HtmlTable]:
    """Yield each closed table outside code, inner ones first."""
    if not _TAG.search(draft.full):
        return
    code = [block for block in walk(blocks) if block.kind in {Kind.CODE, Kind.INDENTED_CODE}]
    starts = [block.start for block in code]
    stack: list[HtmlTable] = []
    for tag in _TAG.finditer(draft.full):
        before = bisect_right(starts, tag.start()) - 1
        if (before >= 0 and tag.start() < code[before].end) or draft.full[tag.start() - 1] == "`":
            continue
        name, is_closing = tag[2].lower(), bool(tag[1])
        if name == "table" and not is_closing:
            stack.append(HtmlTable(tag.start()))
        elif stack:
            stack[-1].take(name, is_closing, tag.span())
            if name == "table":
                stack[-1].end = tag.end()
                yield stack.pop()


def span_attribute(draft: Draft, cell: Element, name: str) -> re.Match[str] | None:
    has_attributes = cell.opening[1] - cell.opening[0] > len("<td>")
    return _SPANS[name].search(draft.full, *cell.opening) if has_attributes else None


def place(draft: Draft, rows: list[Element]) -> dict[grid.GridCell, Element]:
    """Put each cell where a browser would."""
    cells = {}
    taken: set[tuple[int, int]] = set()
    for index, row in enumerate(rows):
        column = 0
        for element in row.cells:
            while (index, column) in taken:
                column += 1
            cell = grid.GridCell.read(draft, [element.content], index, column)
            cell.cut |= draft.is_hidden(element.opening[0])
            down, across = (span_attribute(draft, element, n) for n in ("rowspan", "colspan"))
            if down:  # 0 means to the end of the head or the body.
                group = (later for later in rows[index:] if later.in_head == row.in_head)
                cell.row_count = min(int(down[1]) or sum(1 for _ in group), len(rows) - index)
            cell.column_count = min(max(int(across[1]), 1), _MAX_SPAN) if across else 1
            taken.update((r, c) for r in cell.rows for c in cell.columns)
            cells[cell] = element
    return cells


def pipe_lines(draft: Draft, table: Block) -> list[Range]:
    """Return the header, the delimiter row and the body, without lines that hold only markers."""
    matches = (_ROW.match(draft.full, *line) for line in draft.lines.split(table.start, table.end))
    return [match.span("row") for match in matches if match]


def pipe_cells(draft: Draft, line: Range) -> list[Range]:
    """Return the range of each cell in a line of a pipe table."""
    start, end = line
    borders = [match.start() for match in CELL_BORDER.finditer(draft.full, start, end)]
    cells = [(a + 1, b) for a, b in pairwise([start - 1, *borders, end])]
    return cells[start in borders[:1] : len(cells) - (end - 1 in borders[-1:])]
