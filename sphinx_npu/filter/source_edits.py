"""Edit a file by offsets in its normalised text, and keep every other byte."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import count
from typing import TypeAlias

from sphinx_npu.filter.draft import Lines
from sphinx_npu.filter.marked import normalised
from sphinx_npu.filter.scan.blocks import Syntax
from sphinx_npu.filter.scan.markers import find_markers

#: A range of the normalised text, and what replaces it.
Replacement: TypeAlias = tuple[int, int, str]


def edited(source: str, syntax: Syntax, replacements: Iterable[Replacement]) -> str:
    """Return the source with the replacements made. Of two that overlap, the first is made.

    The source keeps its BOM, tabs and line ends.
    """
    lines, breaks = Lines(normalised(source, syntax)), list(re.finditer(r"\r\n?|\n", source))
    starts = [int(source.startswith("\ufeff")), *(each.end() for each in breaks)]

    def position(offset: int) -> int:
        index = lines.index(offset)
        start, column = starts[index], offset - lines.starts[index]
        length = column
        while syntax is Syntax.RST and len(source[start : start + length].expandtabs(8)) > column:
            length -= 1
        return start + length

    parts, reached = [], 0
    for start, end, new in sorted(dict.fromkeys(replacements), key=lambda each: each[:2]):
        if position(start) >= reached:
            line_end = breaks[min(lines.index(start), len(breaks) - 1)][0] if breaks else "\n"
            parts += [source[reached : position(start)], new.replace("\n", line_end)]
            reached = position(end)
    return "".join([*parts, source[reached:]])


def fresh_ids(text: str) -> Iterator[str]:
    """Yield marker ids above all those of the page, even of the examples in its code."""
    taken = (marker.id for marker in find_markers(text))
    highest = max((int(id_[2:]) for id_ in taken if re.fullmatch("id[0-9]{1,9}", id_)), default=0)
    return (f"id{number}" for number in count(highest + 1))
