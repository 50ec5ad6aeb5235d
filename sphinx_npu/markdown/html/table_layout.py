"""Lay out the cells of an HTML table as a docutils table, which must be a full rectangle."""

from __future__ import annotations

from dataclasses import dataclass, field

from docutils import nodes

_MAX_SPAN = 100


@dataclass
class TableCell:
    entry: nodes.entry
    #: 0 means to the end of the row group.
    rows: int = 1
    columns: int = 1
    is_header: bool = False


@dataclass
class TableRow:
    group: int
    in_head: bool
    cells: list[TableCell] = field(default_factory=list)


def table_group(rows: list[TableRow]) -> nodes.tgroup | None:
    """Build the `tgroup` for the rows of an HTML table. None if it has no cell."""
    grid = _place(rows)
    # A row or a column in which no cell starts has no size in a browser, and breaks LaTeX.
    starts = {id(cell): place for place, cell in sorted(grid.items(), reverse=True)}
    row_numbers = sorted({row for row, _ in starts.values()})
    columns = sorted({column for _, column in starts.values()})
    if not row_numbers:
        return None

    built = []
    for number in row_numbers:
        row = nodes.row()
        for column in columns:
            cell = grid.get((number, column))
            if cell is None:
                row += nodes.entry()
            elif starts[id(cell)] == (number, column):
                down = (
                    sum(grid.get((r, column)) is cell for r in row_numbers) if cell.rows != 1 else 1
                )
                across = sum(grid.get((number, c)) is cell for c in columns)
                for name, count in (("morerows", down), ("morecols", across)):
                    if count > 1:
                        cell.entry[name] = count - 1
                row += cell.entry
        built.append(row)

    head = _head_size([rows[number] for number in row_numbers], built)
    for number in row_numbers[head:]:
        for cell in rows[number].cells:
            cell.entry["classes"] += ["npu-row-header"] if cell.is_header else []
    colspecs = [nodes.colspec(colwidth=max(100 // len(columns), 1)) for _ in columns]
    group = nodes.tgroup("", *colspecs, cols=len(columns))
    if head:
        group += nodes.thead("", *built[:head])
    group += nodes.tbody("", *built[head:])
    return group


def _place(rows: list[TableRow]) -> dict[tuple[int, int], TableCell]:
    grid: dict[tuple[int, int], TableCell] = {}
    group_ends = {row.group: number + 1 for number, row in enumerate(rows)}
    for number, row in enumerate(rows):
        column = 0
        for cell in row.cells:
            while (number, column) in grid:
                column += 1
            wanted = range(column, column + min(max(cell.columns, 1), _MAX_SPAN))
            free = range(column, next((c for c in wanted if (number, c) in grid), wanted.stop))
            end = min(number + cell.rows if cell.rows else len(rows), group_ends[row.group])
            grid |= {(r, c): cell for r in range(number, end) for c in free}
    return grid


def _head_size(rows: list[TableRow], built: list[nodes.row]) -> int:
    """Count the rows of the head. It needs a body below it, and no cell may reach into that."""
    is_head = [row.in_head or all(cell.is_header for cell in row.cells) for row in rows]
    size = is_head.index(False) if False in is_head else int(len(rows) > 1)
    while any(
        number + entry.get("morerows", 0) >= size
        for number, row in enumerate(built[:size])
        for entry in row.children
        if isinstance(entry, nodes.entry)
    ):
        size -= 1
    return size
