"""Raw HTML tables. Their source is edited in place."""

from __future__ import annotations

from collections import Counter

from sphinx_npu.filter.draft import HIDDEN, Draft, unmasked
from sphinx_npu.filter.scan.blocks import Block
from sphinx_npu.filter.tidy import grid
from sphinx_npu.filter.tidy.content import plain
from sphinx_npu.filter.tidy.table_source import (
    Element,
    HtmlTable,
    html_tables,
    place,
    span_attribute,
)
from sphinx_npu.products.catalog import Catalog


def tidy(draft: Draft, blocks: list[Block], catalog: Catalog) -> None:
    """Drop the rows and columns of HTML tables that filtering emptied, and mend the rest."""
    for table in html_tables(draft, blocks):
        view = draft.view(table.start, table.end)
        if HIDDEN in view and not draft.is_hidden(table.start):
            _tidy_table(draft, table, catalog)


def _tidy_table(draft: Draft, table: HtmlTable, catalog: Catalog) -> None:
    rows = [row for row in table.rows if row.cells]
    if not _is_rectangular(place(draft, rows)):
        rows = _without_alternatives(draft, rows)
    cells = place(draft, rows)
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
        next_row = next(row for row in cell.rows if row not in plan.rows)
        later = [e for c, e in cells.items() if c.row == next_row and c.column > cell.column]
        offsets = [element.opening[0] for element in later if not _is_gone(draft, element)]
        source = " ".join(draft.result(*cells[cell].whole).split())
        draft.insert(offsets[0] if offsets else rows[next_row].closing[0], source)
    for index, row in enumerate(rows):
        if index in plan.rows:
            draft.hide(*row.whole)
        else:
            draft.restore(*row.opening)
            draft.restore(*row.closing)


def _keep_cell(draft: Draft, cell: grid.GridCell, element: Element, plan: grid.Drops) -> None:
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
        match = span_attribute(draft, element, attribute)
        if match and dropped.intersection(covered):
            draft.replace(*match.span(1), str(len(set(covered) - dropped)))


def _widths(cells: dict[grid.GridCell, Element]) -> Counter[int]:
    return Counter(row for cell in cells for row in cell.rows for _ in cell.columns)


def _is_rectangular(cells: dict[grid.GridCell, Element]) -> bool:
    return len(set(_widths(cells).values())) <= 1


def _is_gone(draft: Draft, element: Element) -> bool:
    return not unmasked(draft.view(*element.whole)).strip()


def _without_alternatives(draft: Draft, rows: list[Element]) -> list[Element]:
    """Forget hidden rows and cells that stand in for visible ones, rather than beside them."""
    visible = [row for row in rows if not _is_gone(draft, row)]
    if _is_rectangular(place(draft, visible)):
        return visible
    widths = _widths(place(draft, rows))
    hidden = [[cell for cell in row.cells if _is_gone(draft, cell)] for row in rows]
    width = max(widths[index] - len(cells) for index, cells in enumerate(hidden))
    for index, row in enumerate(rows):
        alternatives = hidden[index][: max(widths[index] - width, 0)]
        row.cells = [cell for cell in row.cells if cell not in alternatives] or row.cells
    return rows


def _header_rows(draft: Draft, rows: list[Element], catalog: Catalog) -> int:
    is_header = [row.in_head or all(cell.name == "th" for cell in row.cells) for row in rows]
    if all(is_header):
        return min(len(rows), 1)
    if is_header[0]:
        return is_header.index(False)
    # A first row of <td> cells is a header when it names products column by column.
    names = [plain(draft.full[slice(*cell.content)]) for cell in rows[0].cells[1:]]
    return int(len(names) > 1 and all(map(catalog.is_product_list, names)))
