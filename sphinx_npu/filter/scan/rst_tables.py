"""Where the cells of reStructuredText's grid and simple tables lie in the source."""

from __future__ import annotations

import re
from itertools import accumulate, takewhile

from sphinx_npu.filter.draft import Range, column_width
from sphinx_npu.filter.scan.blocks import Block, Kind, Syntax

_GRID_BORDER = re.compile(r"\+-[-+]+-\+")
_SIMPLE_BORDER = re.compile(r"=+(?: +=+)+")


def read(text: str, rows: list[Range], index: int) -> Block | None:
    """Return the table that starts at `rows[index]`, with a child for each cell."""
    top = text[slice(*rows[index])].rstrip()
    if not (_GRID_BORDER.fullmatch(top) or _SIMPLE_BORDER.fullmatch(top)):
        return None
    # Late, since `check` seldom needs docutils.
    from docutils.parsers.rst.tableparser import (
        GridTableParser,
        SimpleTableParser,
        TableMarkupError,
    )
    from docutils.statemachine import StringList

    lines = (text[slice(*rows[later])].rstrip() for later in range(index, len(rows)))
    parser: GridTableParser | SimpleTableParser
    if _GRID_BORDER.fullmatch(top):
        parser, drawing = GridTableParser(), list(takewhile(lambda s: s[:1] in {"+", "|"}, lines))
    else:
        parser, drawing = SimpleTableParser(), _simple_drawing(list(lines))
        lefts = [match.start() for match in re.finditer("=+", top)]

    padded = StringList(drawing)
    padded.pad_double_width(parser.double_width_pad_char)
    try:
        widths, head, body = parser.parse(padded)
    except (TableMarkupError, AssertionError, IndexError):
        return None
    if isinstance(parser, GridTableParser):
        lefts = [1, *(edge + 1 for edge in accumulate(width + 1 for width in widths))]

    rows = rows[index : index + len(drawing)]
    table = Block(Kind.DRAWN_TABLE, Syntax.RST, rows, inner=rows[0][0], header_rows=len(head))
    for row, cells in enumerate([*head, *body]):
        column = 0
        for cell in cells:
            more_rows, more_columns, first, content = cell or (0, 0, 0, [])
            last = column + more_columns
            right = lefts[last] + widths[last] if last + 1 < len(widths) or top[0] == "+" else None
            ranges = [
                columns_of(text, line, lefts[column], right)
                for line in rows[first : first + len(content)]
            ]
            if ranges:
                place = (row, column, more_rows + 1, more_columns + 1)
                table.children.append(Block(Kind.CELL, Syntax.RST, ranges, place=place))
            column += 1 if top[0] == "+" else more_columns + 1
    return table


def columns_of(text: str, line: Range, left: int, right: int | None) -> Range:
    """Return the part of a line between two display columns."""
    start, end = line
    columns = list(accumulate(map(column_width, text[start:end]), initial=0))

    def offset(column: int) -> int:
        return next((start + i for i, at in enumerate(columns) if at >= column), end)

    return offset(left), end if right is None else offset(right)


def _simple_drawing(lines: list[str]) -> list[str]:
    borders = 0
    for index, line in enumerate(lines[1:], 1):
        if _SIMPLE_BORDER.fullmatch(line):
            borders += 1
            if borders == 2 or not any(lines[index + 1 : index + 2]):
                return lines[: index + 1]
    return lines[:1]
