"""A Markdown page's headings, found without parsing it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

_ATX_OR_FENCE = re.compile(
    r"^\ufeff? {0,3}(?:(#{1,6})[ \t]+(.*)|(`{3,}|~{3,})[^`\n]*$)", re.MULTILINE
)


class Heading(NamedTuple):
    start: int
    level: int
    title: str


def headings_of(text: str) -> Iterator[Heading]:
    """Yield each `#` heading outside fences."""
    fence = ""
    for line in _ATX_OR_FENCE.finditer(text):
        if line[3] or fence:
            fence = "" if fence and (line[3] or "").startswith(fence) else fence or line[3]
        else:
            yield Heading(line.start(), len(line[1]), line[2])
