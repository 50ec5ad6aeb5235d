"""Turn a finished draft into text, and remember where each line came from."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from functools import cache

from sphinx_npu.filter.draft import HIDDEN, MARKUP, Draft
from sphinx_npu.filter.scan.blocks import Block, Kind, Syntax, walk
from sphinx_npu.filter.scan.scanner import PARSERS

_QUOTE_MARKS = re.compile(r"(?:[ \t]*>)*")
_BULLET_ITEM = re.compile(r"[-*+] +\S")


@dataclass
class _KeptLines:
    lines: list[str] = field(default_factory=list)
    origins: list[int] = field(default_factory=list)
    #: Lines that now touch a line from which the source kept them apart.
    seams: set[int] = field(default_factory=set)


def render(draft: Draft, blocks: list[Block], syntax: Syntax) -> tuple[str, list[int]]:
    """Return the text, and the source's line number for each of its lines."""
    output = _surviving_lines(draft, blocks, syntax)
    fragile = set()
    if output.seams:
        fragile = PARSERS[syntax]("\n".join(output.lines), None, output.seams).fragile_seams
    lines, numbers = [], []
    for index, (line, origin) in enumerate(zip(output.lines, output.origins, strict=True)):
        if index in fragile:
            lines.append(_blank_between(output.lines[index - 1], line))
            numbers.append(origin + 1)
        lines.append(line)
        numbers.append(origin + 1)
    return "\n".join(lines), numbers


def _surviving_lines(draft: Draft, blocks: list[Block], syntax: Syntax) -> _KeptLines:
    @cache
    def paragraph_of() -> dict[int, Block]:
        index, paragraphs = draft.lines.index, (b for b in walk(blocks) if b.kind is Kind.PARAGRAPH)
        return {n: b for b in paragraphs for n in range(index(b.start), index(b.end) + 1)}

    filler = " \t\n>" if syntax is Syntax.MARKDOWN else " \t\n"
    output, after_cut = _KeptLines(), False
    edited = draft.edited_lines()
    for index, untouched in enumerate(draft.text.split("\n")):
        if not after_cut and index not in edited:
            output.lines.append(untouched)
            output.origins.append(index)
            continue
        start, end = draft.lines.span(index)
        view, line = draft.view(start, end + 1), draft.result(start, end + 1).removesuffix("\n")
        if view.rstrip(f"\n{MARKUP}").endswith(HIDDEN):
            line = line.rstrip(" \t")
        previous = output.lines[-1] if output.lines else ""
        if not line.strip(filler):
            repeats = after_cut and line.strip() == previous.strip() and start < len(draft.text)
            if HIDDEN in view or MARKUP in view or repeats:
                after_cut = True
                continue
        elif after_cut and previous.strip(filler):
            # Item after item is by far the most common, and spares a second parse.
            is_item = _BULLET_ITEM.match(line) and _BULLET_ITEM.match(previous)
            paragraph = None if is_item else paragraph_of().get(index)
            if not is_item and not (
                paragraph and paragraph is paragraph_of().get(output.origins[-1])
            ):
                output.seams.add(len(output.lines))
        for piece in line.split("\n"):
            output.lines.append(piece)
            output.origins.append(index)
        after_cut = False
    return output


def _blank_between(above: str, below: str) -> str:
    """Return a blank line that stays inside the quotes that both lines are in."""
    marks = [match[0] for line in (above, below) if (match := _QUOTE_MARKS.match(line))]
    if below[len(marks[1]) :].lstrip().startswith("[!"):
        return marks[1].rpartition(">")[0].rstrip()
    return min(marks, key=lambda mark: mark.count(">"))
