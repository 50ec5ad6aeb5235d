"""A page being filtered. Characters are masked, never moved, so offsets stay the source's."""

from __future__ import annotations

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Callable, Iterable
from itertools import pairwise
from typing import TypeAlias

#: Stands for a character that this product does not see. Tidying looks for these.
HIDDEN = "\0"
#: Stands for a character of a marker, which nobody sees.
MARKUP = "\1"

Range: TypeAlias = tuple[int, int]


def _encoded(text: str) -> bytes:
    return text.encode("utf-32-le", "surrogatepass")


_HIDDEN_CELL, _MARKUP_CELL = _encoded(HIDDEN), _encoded(MARKUP)


def unmasked(view: str) -> str:
    """Return masked text without its mask characters."""
    return view.replace(HIDDEN, "").replace(MARKUP, "")


def with_masks(text: str, ranges: Iterable[Range], mask: str) -> str:
    """Return the text with `mask` in place of each character in the ranges."""
    parts, reached = [], 0
    for start, end in sorted(ranges):
        if end > reached:
            parts += [text[reached:start], mask * (end - max(start, reached))]
            reached = end
    return "".join([*parts, text[reached:]])


def column_width(text: str) -> int:
    """Return the columns that text takes in a drawn table or a terminal, as docutils counts."""
    wide = sum(unicodedata.east_asian_width(char) in "WF" for char in text)
    return len(text) + wide - sum(map(bool, map(unicodedata.combining, text)))


class Lines:
    """Offsets and line indexes of a text. Indexes start at 0."""

    def __init__(self, text: str) -> None:
        self.starts = [0, *(match.end() for match in re.finditer("\n", text))]
        self._size = len(text)

    def __len__(self) -> int:
        return len(self.starts)

    def index(self, offset: int) -> int:
        return bisect_right(self.starts, offset) - 1

    def span(self, index: int) -> Range:
        """Return the range of a line, without its line break."""
        last = index + 1 == len(self.starts)
        return self.starts[index], self._size if last else self.starts[index + 1] - 1

    def around(self, offset: int) -> Range:
        """Return the range of the line that holds an offset."""
        return self.span(self.index(offset))

    def split(self, start: int, end: int) -> list[Range]:
        """Cut a range at its line breaks."""
        spans = map(self.span, range(self.index(start), self.index(end) + 1))
        return [(max(start, first), min(end, last)) for first, last in spans]


class Draft:
    """A page's text with the filter's edits, none of which moves an offset."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.lines = Lines(text)
        # Four bytes a character, which unlike a list is quick to make and to turn into text.
        self._cells = bytearray(_encoded(text))
        self._inserted: dict[int, str] = {}
        #: The text of all products together: only markup is masked.
        self.full = text
        #: Each file that it includes: its source, and what the product sees of it.
        self.included: list[tuple[str, str]] = []
        #: In an all-products view, gives the published products that see an offset.
        self.audience_at: Callable[[int], frozenset[str]] = lambda _: frozenset()

    def view(self, start: int = 0, end: int | None = None) -> str:
        """Return the masked text, as long as the source that it covers."""
        cells = self._cells[4 * start : None if end is None else 4 * end]
        return cells.decode("utf-32-le", "surrogatepass")

    def view_of(self, ranges: Iterable[Range]) -> str:
        return "\n".join(self.view(start, end) for start, end in ranges)

    def result(self, start: int, end: int) -> str:
        """Return a range as the product gets it: without masks, and with what was inserted."""
        view = self.view(start, end)
        if not self._inserted:
            return unmasked(view)
        chars = (
            char if char == HIDDEN else self._inserted.get(offset, "") + char
            for offset, char in enumerate(view, start)
        )
        return unmasked("".join(chars))

    def edited_lines(self) -> set[int]:
        """Return the indexes of the lines that may not come out as they stand."""
        view, text, starts = self.view(), self.text, self.lines.starts
        spans = enumerate(pairwise([*starts, len(text)]))
        masked = {index for index, (start, end) in spans if view[start:end] != text[start:end]}
        return masked | set(map(self.lines.index, self._inserted))

    def is_hidden(self, offset: int) -> bool:
        return self._cells[4 * offset : 4 * offset + 4] == _HIDDEN_CELL

    def settle_markup(self) -> None:
        """Fix `full`. Call it once all markup is erased, before anything is hidden."""
        self.full = self.view()

    def erase(self, start: int, end: int) -> None:
        """Mask a range as markup, which no product sees."""
        self._cells[4 * start : 4 * end] = _MARKUP_CELL * (end - start)

    def hide(self, start: int, end: int) -> None:
        """Mask a range as text that this product does not see."""
        self._cells[4 * start : 4 * end] = _HIDDEN_CELL * (end - start)

    def hide_all(self, ranges: Iterable[Range]) -> None:
        for start, end in ranges:
            self.hide(start, end)

    def restore(self, start: int, end: int) -> None:
        """Bring back punctuation that holds surviving text in place."""
        for offset in range(start, end):
            if self.is_hidden(offset):
                self._cells[4 * offset : 4 * offset + 4] = _encoded(self.full[offset])

    def insert(self, offset: int, text: str, *, first: bool = False) -> None:
        """Put text before a character. It goes if that character is hidden."""
        there = self._inserted.get(offset, "")
        self._inserted[offset] = text + there if first else there + text

    def replace(self, start: int, end: int, text: str) -> None:
        self.erase(start, end)
        self._cells[4 * start : 4 * start + 4] = _encoded(text[-1])
        self._inserted[start] = text[:-1]
