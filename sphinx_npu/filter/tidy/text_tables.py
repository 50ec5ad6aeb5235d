"""Pipe tables, list tables and reStructuredText's drawn tables."""

from __future__ import annotations

import re

from sphinx_npu.filter.draft import HIDDEN, MARKUP, Draft, Range, column_width, unmasked
from sphinx_npu.filter.scan.blocks import Block, Kind, walk
from sphinx_npu.filter.scan.rst_tables import columns_of
from sphinx_npu.filter.tidy import grid, prose
from sphinx_npu.filter.tidy.table_source import pipe_cells, pipe_lines
from sphinx_npu.products.catalog import Catalog


def tidy(draft: Draft, blocks: list[Block], catalog: Catalog) -> None:
    """Drop the rows and columns that filtering emptied, and mend the rest."""
    for block in reversed(list(walk(blocks))):
        if block.kind is Kind.PIPE_TABLE:
            tidier = _tidy_pipe_table
        elif block.kind is Kind.DRAWN_TABLE:
            tidier = _tidy_drawn_table
        elif block.name == "list-table":
            tidier = _tidy_list_table
        else:
            continue
        view = draft.view_of(block.ranges)
        if HIDDEN in view and unmasked(view).strip():
            tidier(draft, block, catalog)


def _tidy_pipe_table(draft: Draft, table: Block, catalog: Catalog) -> None:
    header, delimiter, *body = pipe_lines(draft, table)
    lines = [header, *body]
    width = len(_pipe_cells(draft, delimiter, None))
    gone = {row for row, line in enumerate(lines) if not unmasked(draft.view(*line)).strip("| \t")}
    gone = {row for row in gone if HIDDEN in draft.view(*lines[row])}
    rows = [_pipe_cells(draft, line, width) for line in lines]
    cells = [
        grid.GridCell.read(draft, [cell], row, column)
        for row, ranges in enumerate(rows)
        for column, cell in enumerate(ranges[:width])
    ]
    plan = grid.plan(cells, 1, catalog, gone)
    if plan.whole_table:
        draft.hide(table.start, table.end)
        return
    survivors = [(line, rows[row]) for row, line in enumerate(lines) if row not in plan.rows]
    draft.hide_all(lines[row] for row in plan.rows)
    if unmasked(draft.view(*delimiter)).strip():
        draft.restore(*delimiter)
        survivors.append((delimiter, _pipe_cells(draft, delimiter, None)))
    for line, ranges in survivors:
        _mend_pipe_row(draft, line, ranges, plan.columns)


def _pipe_cells(draft: Draft, line: Range, width: int | None) -> list[Range]:
    """Return a row's cells. If it has too many, drop the hidden ones, which were alternatives."""
    cells = pipe_cells(draft, line)
    surplus = len(cells) - width if width else 0
    hidden = [cell for cell in cells if grid.GridCell.read(draft, [cell]).emptied]
    alternatives = set(hidden[: max(surplus, 0)])
    draft.hide_all((a, min(b + 1, line[1])) for a, b in alternatives)
    return [cell for cell in cells if cell not in alternatives]


def _mend_pipe_row(draft: Draft, line: Range, cells: list[Range], dropped: set[int]) -> None:
    start, end = line
    if draft.full[start] == "|":
        draft.restore(start, start + 1)
    for column, (first, last) in enumerate(cells):
        border = min(last + 1, end)
        if column in dropped:
            draft.hide(first, border)
            continue
        draft.restore(last, border)
        source = draft.full[first:last]
        padding = len(source) - len(source.lstrip()), len(source) - len(source.rstrip())
        if source.strip():
            prose.close_gaps_in(draft, first + padding[0], last - padding[1])
    view = draft.view(start, end)
    if draft.full[start] != "|" and HIDDEN in view and unmasked(view).strip():
        # The row may now have a single cell, or an empty first one.
        first = end - len(view.lstrip(f" \t{HIDDEN}{MARKUP}"))
        draft.hide(start, first)
        draft.insert(first, "| ")


def list_table_rows(table: Block) -> list[Block]:
    return [row for child in table.children if child.kind is Kind.LIST for row in child.children]


def _tidy_list_table(draft: Draft, table: Block, catalog: Catalog) -> None:
    rows = list_table_rows(table)
    gone = {index for index, row in enumerate(rows) if draft.is_hidden(row.start)}
    items = [list_table_rows(row) for row in rows]
    width = max((sum(not draft.is_hidden(item.start) for item in row) for row in items), default=0)
    cells: dict[grid.GridCell, Block] = {}
    for index, row in enumerate(items):
        alternatives = [item for item in row if draft.is_hidden(item.start)]
        alternatives = alternatives[: max(len(row) - width, 0)]
        for column, item in enumerate(item for item in row if item not in alternatives):
            cells[grid.GridCell.read(draft, item.clip(item.inner, item.end), index, column)] = item
    header = table.options.get("header-rows")
    header_rows = int(header.value) if header and header.value.isdecimal() else 0
    plan = grid.plan(list(cells), min(header_rows, len(rows)), catalog, gone)
    if plan.whole_table:
        draft.hide_all(table.ranges)
        return
    for cell, item in cells.items():
        if plan.drops(cell):
            draft.hide_all(item.ranges)
        else:
            draft.restore(draft.lines.around(item.start)[0], item.inner)
            item.kind = Kind.CELL  # Stays even when empty, unlike an item.
    for index in plan.rows:
        draft.hide_all(rows[index].ranges)
    if plan.columns and (widths := table.options.get("widths")):
        numbers = re.findall(r"\d+", widths.value)
        if len(numbers) == width:
            kept = [number for column, number in enumerate(numbers) if column not in plan.columns]
            draft.replace(*widths.range, f":widths: {' '.join(kept)}")


def _tidy_drawn_table(draft: Draft, table: Block, catalog: Catalog) -> None:
    cells: dict[grid.GridCell, Block] = {}
    for block in table.children:
        cell = grid.GridCell.read(draft, block.ranges)
        cell.row, cell.column, cell.row_count, cell.column_count = block.place
        cells[cell] = block
    plan = grid.plan(list(cells), table.header_rows, catalog, set())
    if plan.whole_table:
        draft.hide_all(table.ranges)
        return
    is_grid = draft.text[table.start] == "+"
    tangled = {row for cell in cells if cell.row_count > 1 for row in cell.rows}
    for cell, block in cells.items():
        if plan.drops(cell):
            draft.hide_all(block.ranges)
        if cell.row in plan.rows - tangled:
            first, last = draft.lines.index(block.start), draft.lines.index(block.end) + is_grid
            lines = draft.lines.starts[first], draft.lines.span(last)[1]
            draft.hide_all(table.clip(*lines))
            block.kind = Kind.COMMENT  # No longer a cell to keep aligned.
    if all(cell.column_count == 1 for cell in cells):
        _drop_drawn_columns(draft, table, cells, plan.columns)


def _drop_drawn_columns(
    draft: Draft, table: Block, cells: dict[grid.GridCell, Block], columns: set[int]
) -> None:
    top = draft.text[slice(*table.ranges[0])]
    extents = [match.span() for match in re.finditer(r"-+\+|=+ *", top)]
    if top[0] == "=" and len(extents) - len(columns) < 2:
        return  # A simple table needs two columns; the dropped one stays, blank.
    for column in columns & set(range(len(extents))):
        left, right = extents[column]
        is_open_ended = top[0] == "=" and column + 1 == len(extents)
        for line in table.ranges:
            draft.hide(*columns_of(draft.text, line, left, None if is_open_ended else right))
    for cell, block in cells.items():
        if cell.column in columns:
            block.kind = Kind.COMMENT


def realign(draft: Draft, blocks: list[Block]) -> None:
    """Pad the cells of drawn tables to their old width."""
    for table in walk(blocks):
        if table.kind is not Kind.DRAWN_TABLE or not draft.result(table.start, table.end).strip():
            continue
        for cell in table.children:
            for start, end in cell.ranges if cell.kind is Kind.CELL else ():
                result = draft.result(start, end)
                missing = column_width(draft.text[start:end]) - column_width(result)
                # A simple table's row that starts blank would continue the row above.
                is_first = start == cell.start and cell.place[1] == 0
                blank = is_first and draft.text[table.start] == "=" and not result.strip()
                if missing > 0 and end < draft.lines.around(start)[1]:
                    draft.insert(end, (".." if blank else "").ljust(missing))
