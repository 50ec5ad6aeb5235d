"""Heading slugs as a forge makes them, and the same for every product."""

from __future__ import annotations

import re
from collections.abc import Iterable


def slugify(title: str) -> str:
    """Return the anchor that a forge gives a heading."""
    return re.sub(r"[^\w\- ]", "", title.strip().lower()).replace(" ", "-")


class Slugs:
    """Numbers repeated headings as if those of all products were there."""

    def __init__(self, all_titles: Iterable[tuple[int | None, str]]) -> None:
        """Take each heading's line in the filtered text, or None if it is gone, and its title."""
        self._repeats: dict[str, int] = {}
        slugs = [(line, self._unique(title)) for line, title in all_titles]
        self._by_line = {line: slug for line, slug in slugs if line}
        #: Those of the headings that the filter took.
        self.hidden = [slug for line, slug in slugs if not line]

    def take(self, line: int | None, title: str) -> str:
        return (line and self._by_line.pop(line, None)) or self._unique(title)

    def _unique(self, title: str) -> str:
        unique = slug = slugify(title) or "section"
        while unique in self._repeats:
            self._repeats[slug] += 1
            unique = f"{slug}-{self._repeats[slug]}"
        self._repeats[unique] = 0
        return unique
