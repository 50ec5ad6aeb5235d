"""The stretches of a page that are code, and which of them show a condition as an example."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from itertools import pairwise
from typing import NamedTuple

from sphinx_npu.filter.draft import MARKUP, Lines, Range, unmasked
from sphinx_npu.filter.scan.blocks import Block, Kind, Syntax, walk
from sphinx_npu.filter.scan.code_spans import CodeSpan, code_spans
from sphinx_npu.filter.scan.markers import Marker

CELL_BORDER = re.compile(r"(?<!\\)\|")
#: Code in these shows how to write a page.
EXAMPLE_LANGUAGES = re.compile(
    r"|md|mdx|markdown|myst|gfm|rst|rest|restructuredtext|text|txt|plain|plaintext|none|inc",
    re.IGNORECASE,
)
#: Options that quote the text at which an included file is cut.
_LANDMARKS = {"start-after", "start-at", "end-before", "end-at"}
_PROSE = {Kind.PARAGRAPH, Kind.HEADING, Kind.LINE, Kind.HTML, Kind.FRONT_MATTER}
_FENCE = re.compile(r"(`{3,}|~{3,}|:{3,})[ \t]*+[{.]*+([\w+#-]++|\S*+)")
_MARKER_LINE = re.compile(rf"^[ \t>]*+{MARKUP}[ \t{MARKUP}]*+$", re.MULTILINE)
_COMMENTED_MARKER = re.compile(rf"^[ \t]*+(?://|/\*|#)[ \t]*+{MARKUP}", re.MULTILINE)
#: A condition with no words around it.
_CONDITION_ALONE = re.compile(r"\\?<.*>|(?:[:{%]|\.\.|npu).*", re.DOTALL)
_ANNOUNCEMENT = re.compile(
    r"(?:\b(?:write|markers?|comments?|syntax|markdown)\b|写[法成作]|标记|注释|语法).*[:：]\Z", re.I
)
#: These are part of the page, and only indented by mistake.
_STRUCTURE = re.compile(r"^\s*(?:[-*+] |\d+[.)] |```|~~~|<[A-Za-z])|\|", re.MULTILINE)


class CodeForm(Enum):
    """How a stretch of code is written."""

    FENCE = auto()
    INDENTED = auto()
    SPAN = auto()
    LANDMARK = auto()


class Quotation(NamedTuple):
    """A stretch of a page that is code, and so may only show a marker."""

    start: int
    end: int
    form: CodeForm
    #: Whether a condition in it is evidently shown, and not meant.
    is_example: bool
    #: Why it may be code only by mistake.
    doubt: str = ""
    #: A marker to the left of this column stands in the margin, and not in the code.
    indent: int = 0


def quotation_at(quotations: Sequence[Quotation], offset: int) -> Quotation | None:
    index = bisect_right(quotations, offset, key=lambda each: each.start) - 1
    return quotations[index] if index >= 0 and offset < quotations[index].end else None


def find_quotations(
    blocks: list[Block], markers: list[Marker], text: str, masked: str, lines: Lines
) -> tuple[list[Quotation], list[CodeSpan]]:
    """Return the stretches of code in the order of the page, and our roles."""
    everything, roles = list(walk(blocks)), []
    fences = (b for b in everything if b.kind is Kind.CODE and b.syntax is Syntax.MARKDOWN)
    last_unclosed = max((block.start for block in fences if not block.closing), default=-1)
    found = [_indented(text, masked, *each) for each in _bare_lines(markers, blocks, masked, lines)]
    for block in everything:
        if block.kind is Kind.CODE:
            found.append(_fenced(block, text, masked, lines, last_unclosed))
        elif block.kind is Kind.INDENTED_CODE:
            found.append(_indented(text, masked, *_with_marker_lines(block, masked, lines)))
        for name in _LANDMARKS & block.options.keys():
            found.append(Quotation(*block.options[name].range, CodeForm.LANDMARK, is_example=True))
        for span in spans_of_code(block, text, lines):
            if span.role.startswith("npu:"):
                roles.append(span)
            elif block.kind not in {Kind.HTML, Kind.FRONT_MATTER}:
                found.append(_of_span(span))
    apart: list[Quotation] = []
    for each in sorted(found, key=lambda each: (each.start, -each.end)):
        apart += [each] if not apart or each.end > apart[-1].end else []
    return apart, roles


def spans_of_code(block: Block, text: str, lines: Lines) -> Iterator[CodeSpan]:
    """Yield the inline code and the roles of one block."""
    for offset, run in _inline_runs(block, text, lines):
        yield from code_spans(block, run, offset)


def _of_span(span: CodeSpan) -> Quotation:
    is_deliberate = span.content_start - span.start > 1 or span.block.syntax is Syntax.RST
    if _CONDITION_ALONE.fullmatch(span.content) or (is_deliberate and not span.role):
        return Quotation(span.start, span.end, CodeForm.SPAN, is_example=True)
    doubt = "" if span.role else "a code span, perhaps of a stray backtick"
    return Quotation(span.start, span.end, CodeForm.SPAN, False, doubt)


def _fenced(block: Block, text: str, masked: str, lines: Lines, last_unclosed: int) -> Quotation:
    if block.syntax is Syntax.TEXT:
        return Quotation(block.start, block.end, CodeForm.FENCE, is_example=False)
    # A directive's caption is no code.
    options = (option.range[1] for option in block.options.values())
    start = max([lines.around(block.start)[1], *options]) if block.name else block.start
    fence = _FENCE.match(text, block.start) if block.syntax is Syntax.MARKDOWN else None
    language = fence[2] if fence and not block.name else block.argument
    is_shown = block.name in {"", "code", "code-block", "sourcecode"}
    if not language:  # No page puts its markers in the comments of a program.
        is_shown &= not _COMMENTED_MARKER.search(masked, block.start, block.end)
    if fence:
        # One lost closing line turns the fences below it inside out.
        reopened = re.compile(rf"^[ \t>]*+{re.escape(fence[1])}[ \t]*+[A-Za-z{{]", re.MULTILINE)
        is_inside_out = not language and (
            block.start < last_unclosed or reopened.search(text, fence.end(), block.end)
        )
        if block.closing is None or is_inside_out:
            end = block.end if block.closing else _with_marker_lines(block, masked, lines)[1]
            doubt = "a fence that is not closed"
            return Quotation(start, end, CodeForm.FENCE, False, doubt, block.indent)
    is_example = is_shown and bool(EXAMPLE_LANGUAGES.fullmatch(language))
    return Quotation(start, block.end, CodeForm.FENCE, is_example, "", block.indent)


def _indented(text: str, masked: str, start: int, end: int) -> Quotation:
    """Make a quotation of indented code. It is an example only if the text above says so."""
    is_example = (
        bool(_ANNOUNCEMENT.search(text[max(start - 200, 0) : start].rstrip()))
        and bool(_CONDITION_ALONE.fullmatch(text[start:end].strip()))
        and not _STRUCTURE.search(unmasked(masked[start:end]))
    )
    return Quotation(start, end, CodeForm.INDENTED, is_example, "text that is indented as code")


def _with_marker_lines(block: Block, masked: str, lines: Lines) -> Range:
    """Return a code block's range with the marker lines at its edges, which the parser skips."""

    def reach(offset: int, step: int) -> int:
        index = lines.index(offset)
        while 0 <= index + step < len(lines):
            line = masked[slice(*lines.span(index + step))].expandtabs(4)
            if line.strip() and not (
                _MARKER_LINE.match(line) and line.index(MARKUP) >= block.indent
            ):
                break
            index += step
        return index

    return lines.span(reach(block.start, -1))[0], lines.span(reach(block.end, 1))[1]


def _bare_lines(
    markers: list[Marker], blocks: list[Block], masked: str, lines: Lines
) -> Iterator[Range]:
    """Yield the marker lines that form an indented code block between two top-level blocks."""
    starts = [block.start for block in blocks]
    for marker in markers:
        line = lines.index(marker.start)
        if not masked.startswith(("    ", "\t"), lines.starts[line]):
            continue
        before = bisect_left(starts, marker.start) - 1
        above = blocks[before] if before >= 0 else None
        if above and (
            above.kind in {Kind.LIST, Kind.HTML, Kind.FOOTNOTE} or above.end >= marker.start
        ):
            continue
        around = lines.span(max(line - 1, 0))[0], lines.span(min(line + 1, len(lines) - 1))[1]
        is_markdown = not blocks or blocks[0].syntax is Syntax.MARKDOWN
        if is_markdown and not masked[slice(*around)].strip(f" \t\n{MARKUP}"):
            yield lines.span(line)


def _inline_runs(block: Block, text: str, lines: Lines) -> Iterator[tuple[int, str]]:
    """Yield the stretches of a block within which backticks pair."""
    if block.kind in {Kind.DIRECTIVE, Kind.CODE} and block.name:
        first = (block.inner, min(block.ranges[0][1], lines.around(block.inner)[1]))
        for start, end in (first, *(option.range for option in block.options.values())):
            yield start, text[start:end]
    elif block.kind is Kind.PIPE_TABLE:
        for start, end in lines.split(block.start, block.end):
            borders = [match.start() for match in CELL_BORDER.finditer(text, start, end)]
            for left, right in pairwise([start, *borders, end]):
                yield left, text[left:right]
    elif block.kind in _PROSE:
        yield block.start, block.excerpt(text)
