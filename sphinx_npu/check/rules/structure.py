"""Broken tables and unclosed fences, where a reader would see the harm."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from difflib import SequenceMatcher
from itertools import chain, pairwise

from sphinx_npu.filter.draft import MARKUP, Range, unmasked
from sphinx_npu.filter.scan.blocks import Block, Kind, Syntax, walk
from sphinx_npu.filter.tidy.table_source import (
    DELIMITER_ROW,
    HtmlTable,
    html_tables,
    pipe_cells,
    pipe_lines,
    place,
)
from sphinx_npu.findings import Code
from sphinx_npu.index.scanned_page import ScannedPage
from sphinx_npu.markdown.html.tags import KNOWN

_FENCE = re.compile(r"`{3,}|~{3,}|:{3,}")
_ROW = re.compile(r"\|.*\|")
_BLANK_LINE = re.compile(r"\n[ \t>]*+\n")
_HEADING_OR_FENCE = re.compile(r"^(?:#{1,6} |```|:::)", re.MULTILINE)
#: After a blank line: a heading, a table, a quotation, a picture, or a sentence.
_PROSE = re.compile(
    r"\n[ \t]*+\n[ \t]*+(?:#{2,6} |\||> |!\[|<table|(?:[-*+] |\d+\. )?+(?:\*\*)?+"
    r"(?:[\u4e00-\u9fff]|[A-Z][a-z]*+ .*[.:]$|.*\]\(.*\.md|[^\n/#*]*+。$))"
    r"|^[ \t]*+(?:```|~~~).*+\s*+\S",
    re.MULTILINE,
)
#: What may follow a fence that its list item ends, if it was meant to end there.
_NEXT_PART = re.compile(r"(?:\s|<!--.*?-->)*+(?:\Z|[-*+] |\d+[.)] |#+ )")
_EMPHASISED = re.compile(r"(?:\*\*|__|<(?:b|strong)>).*|.*[:：]", re.DOTALL)
_WORDS = re.compile(r"\s*+([/、]?\w[^<\n]{0,40})")
_PARTS = "table", "thead", "tbody", "colgroup", "tr", "td", "th", "ul", "ol", "li", "br", "term"
_PART = f"(?:{'|'.join(_PARTS)})"
#: An end tag of another name, `<\\td>`, `x<</td>`, `</td` before text or a cell, or `/td>`.
_BAD_TAG = re.compile(
    rf"<(?:/(?!(?:{_PART}|p|a)>)(?P<closed>[A-Za-z]++)>|\\{_PART}>|(?<=\w<)</t[dh]>"
    rf"|/?{_PART}(?=[^\0-\x7f])|/?(?:t[dh]|li)(?=\s*+<(?:t[dh]|li)\b))|/(?<![<;\\]/){_PART}>(?![^<>]*+</a>)"
)
#: Their text is rightly full of fences.
_QUOTES_FENCES = re.compile(r"\s*(?:md|markdown|myst|text|txt|none|\{)", re.IGNORECASE)
#: How many cells of a column show what it holds, and how much of each.
_SAMPLES, _SAMPLE_LENGTH = 20, 80


def check_structure(page: ScannedPage) -> None:
    """Report a page's broken tables and unclosed fences."""
    for before, block in pairwise([None, *walk(page.blocks)]):
        if not block or block.syntax is not Syntax.MARKDOWN or page.draft.is_hidden(block.start):
            continue
        if block.kind is Kind.PIPE_TABLE:
            _check_pipe_rows(page, pipe_lines(page.draft, block))
        elif block.kind is Kind.PARAGRAPH:
            _check_failed_table(page, block, before)
        elif block.kind in {Kind.CODE, Kind.DIRECTIVE} and block.name != "npu:template":
            _check_fence(page, block)
    for table in html_tables(page.draft, page.blocks) if "<t" in page.draft.text.lower() else ():
        _check_html_rows(page, table)
        _check_stray_text(page, table)
        _check_tags(page, table)


def _check_fence(page: ScannedPage, block: Block) -> None:
    """A fence may end with its file or list item, unless it takes in prose or headings."""
    text, first = page.draft.text, page.draft.lines.around(block.start)[1]
    fence = _FENCE.match(text, block.start)
    if fence is None:
        return
    if block.closing is None:
        foreign = _HEADING_OR_FENCE if block.kind is Kind.DIRECTIVE else _PROSE
        if _NEXT_PART.match(text, block.end) and not foreign.search(text, first, block.end):
            return
        message = (
            f"this fence is never closed, and takes in the text to line {page.line_at(block.end)}"
        )
        page.report(block.start, Code.FENCE_UNCLOSED, message, first)
    elif block.kind is Kind.CODE and not _QUOTES_FENCES.match(text, fence.end(), first):
        opening = re.compile(
            rf"^[ \t>]*+{re.escape(fence[0])}[ \t]*[A-Za-z{{][^`\n]*$", re.MULTILINE
        )
        if inner := opening.search(text, first, block.closing[0]):
            line = page.line_at(inner.start())
            message = f"this fence is not closed before another opens on line {line}"
            page.report(block.start, Code.FENCE_UNCLOSED, message, first)


def _check_failed_table(page: ScannedPage, block: Block, before: Block | None) -> None:
    """Check a paragraph that was meant as a table, or as more rows of the table `before` it."""
    draft = page.draft
    if draft.full.find("|", block.start, block.end) < 0:
        return
    lines = pipe_lines(draft, block)
    for index, (head, line) in enumerate(pairwise(lines)):
        if DELIMITER_ROW.fullmatch(draft.full, *line):
            if len(pipe_cells(draft, head)) != len(pipe_cells(draft, line)):
                _check_pipe_rows(page, lines[index:])
            elif _ROW.fullmatch(draft.full, *head) and page.is_prose(head[0]):
                message = "this table is shown as text; give each row one indent and one first `|`"
                page.report(head[0], Code.TABLE_RAGGED, message, head[1], f"tables {page.path}")
            return
    if before and before.kind is Kind.PIPE_TABLE and _ROW.fullmatch(draft.full, *lines[0]):
        is_cut = _BLANK_LINE.search(draft.text, before.end, block.start)
        width = len(pipe_cells(draft, pipe_lines(draft, before)[0]))
        if is_cut and 1 < len(pipe_cells(draft, lines[0])) <= width:
            message = "a blank line cuts this row off its table, so it is shown as text"
            page.report(block.start, Code.TABLE_RAGGED, message, lines[0][1])


def _check_pipe_rows(page: ScannedPage, lines: Sequence[Range]) -> None:
    full = page.draft.full
    header, *rows = (pipe_cells(page.draft, line) for line in lines)
    width = len(header)
    if all(len(cells) == width for cells in rows):
        return
    texts = [{column: _text(page, cell) for column, cell in enumerate(cells)} for cells in rows]
    columns = _samples([row for row in texts[1:] if len(row) == width])
    for line, cells, row in zip(lines[1:], rows, texts, strict=True):
        is_marked = MARKUP in full[slice(*line)] or MARKUP in full[slice(*lines[0])]
        if len(cells) == width or page.draft.is_hidden(line[0]):
            continue
        if is_marked and not _is_ragged_for_a_product(page, header, cells):
            continue
        is_between = line != lines[-1] and full.startswith("|", line[0])
        if line == lines[1]:
            _report(page, lines[0], line, len(cells), width, "a forge shows no table")
        elif any(text for column, text in row.items() if column >= width):
            _report(page, lines[0], line, len(cells), width, "its last text is not shown")
        elif _is_shifted(row, width - len(cells), columns, may_be_subheading=is_between):
            _report(page, lines[0], line, len(cells), width, "a cell is under the wrong heading")


def _is_ragged_for_a_product(page: ScannedPage, header: list[Range], cells: list[Range]) -> bool:
    """Return whether a row is ragged for some product, as a marker may hold a whole cell."""
    above, below = (
        Counter(p for _, end in row for p in page.audience(end)) for row in (header, cells)
    )
    return any(above[product] != count for product, count in below.items())


def _check_html_rows(page: ScannedPage, table: HtmlTable) -> None:
    rows = {index: row for index, row in enumerate(table.rows) if row.cells}
    cells = place(page.draft, table.rows)
    widths: Counter[int] = Counter()
    for cell in cells:
        widths.update(dict.fromkeys(cell.rows, cell.column_count))
    if len({widths[index] for index in rows}) < 2:
        return
    # Cells that stand in for each other make the rows of all products together ragged.
    audiences = [{page.audience(cell.opening[0]) for cell in row.cells} for row in rows.values()]
    is_spanned = any(cell.row_count > 1 for cell in cells)
    if any(len(each) > 1 for each in audiences) or (
        is_spanned and len(set().union(*audiences)) > 1
    ):
        return
    texts: dict[int, dict[int, str]] = defaultdict(dict)
    for cell, element in cells.items():
        texts[cell.row][cell.column] = _text(page, element.content)
    first, *body = rows
    width, columns = widths[first], _samples([texts[i] for i in body if widths[i] == widths[first]])
    for index in (index for index in body if page.audience(rows[index].cells[0].opening[0])):
        row, count = rows[index], widths[index]
        tag = row.opening if row.opening[0] < row.opening[1] else row.cells[0].opening
        # A first row of one cell is a caption.
        if len(texts[first]) > 1 and any(
            t for column, t in texts[index].items() if column >= width
        ):
            _report(page, rows[first].opening, tag, count, width, "a cell is under no heading")
        elif _is_shifted(texts[index], width - count, columns, may_be_subheading=index != body[-1]):
            harm = "a cell is under the wrong heading"
            _report(page, rows[first].opening, tag, count, width, harm)


def _check_stray_text(page: ScannedPage, table: HtmlTable) -> None:
    """Report words between cells or rows, which a browser moves out of the table."""
    edges = (
        (row.opening, *(cell.closing for cell in row.cells), row.closing) for row in table.rows
    )
    for start, end in chain.from_iterable(edges):
        found = _WORDS.match(page.draft.full, end) if start < end else None
        if found and page.audience(found.start(1)):
            message = f"{found[1].strip()!r} stands outside any cell, and is shown above the table"
            cause = f"table {page.path}:{table.start}"
            page.report(found.start(1), Code.TABLE_RAGGED, message, found.end(), cause)


def _check_tags(page: ScannedPage, table: HtmlTable) -> None:
    """Report a table's tags that are misspelt, or so broken that text is lost or left over."""
    for found in _BAD_TAG.finditer(page.draft.full, table.start, table.end):
        name, message = (found["closed"] or "").lower(), f"the tag {found[0]!r} is broken"
        if name:
            meant = (each for each in _PARTS if name not in KNOWN and _is_slip(name, each))
            message = next((f"{found[0]!r} is no tag; did you mean {m}?" for m in meant), "")
        if message and page.is_prose(found.start()) and page.audience(found.start()):
            cause = f"{message} {page.path}"
            page.report(found.start(), Code.MARKUP_UNPAIRED, message, found.end(), cause)


def _is_slip(name: str, meant: str) -> bool:
    """Return whether a name has the letters of another, or all but one of a longer one."""
    return sorted(name) == sorted(meant) or SequenceMatcher(None, name, meant).ratio() > 0.8


def _text(page: ScannedPage, cell: Range) -> str:
    return unmasked(page.draft.full[slice(*cell)]).strip()


def _samples(rows: Sequence[Mapping[int, str]]) -> dict[int, list[str]]:
    """Return the first few texts of each column."""
    columns = defaultdict(list)
    for row in rows[:_SAMPLES]:
        for column, text in row.items():
            columns[column].append(text[:_SAMPLE_LENGTH])
    return columns


def _is_shifted(
    row: Mapping[int, str],
    lacking: int,
    columns: Mapping[int, list[str]],
    *,
    may_be_subheading: bool,
) -> bool:
    """Return whether a short row's last cell is more like the last column than its own.

    If it is not, the row only leaves out its last cells, which a reader sees as empty.
    """
    last = max(row, default=0)
    if lacking <= 0 or not row.get(last):
        return False
    if may_be_subheading and last == 0 and (lacking > 1 or _EMPHASISED.fullmatch(row[0])):
        return False

    def likeness(column: int) -> float:
        text, others = row[last][:_SAMPLE_LENGTH], columns.get(column, ())
        return max((SequenceMatcher(None, text, other).ratio() for other in others), default=0)

    return likeness(last + lacking) > likeness(last) + 0.1


def _report(page: ScannedPage, head: Range, row: Range, cells: int, width: int, harm: str) -> None:
    message = f"this row has {cells} cell{'s' * (cells != 1)}, and the first has {width}, so {harm}"
    page.report(row[0], Code.TABLE_RAGGED, message, row[1], f"table {page.path}:{head[0]}")
