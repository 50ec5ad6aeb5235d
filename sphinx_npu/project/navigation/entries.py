"""The tree of entries that a sidebar shows."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple


@dataclass(eq=False)
class Entry:
    """One line of the sidebar: a page, an outside link, a group or a caption."""

    #: Empty if the page's own is to be shown.
    title: str
    page: str | None = None
    #: For an entry that leads out of the site.
    address: str | None = None
    #: The page that lists it, if any does.
    menu: str = ""
    anchor: str = ""
    is_caption: bool = False
    children: list[Entry] = field(default_factory=list)
    parent: Entry | None = field(default=None, repr=False)
    position: int = 0
    #: How deep it stands. A caption is no level of its own.
    level: int = 0

    def walk(self) -> Iterator[Entry]:
        stack = [self]
        while stack:
            entry = stack.pop()
            yield entry
            stack += entry.children[::-1]


class GeneratedPage(NamedTuple):
    """A front page that has no file."""

    title: str
    edition: str


@dataclass
class Navigation:
    """The sidebar of each edition, and the reading order that it gives."""

    #: For each language, its front page. The one that opens first comes first.
    roots: dict[str, Entry]
    generated: dict[str, GeneratedPage] = field(default_factory=dict)
    #: The counterpart of each front page of a folder that both editions have, generated or not.
    twin_fronts: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        #: The entry that stands for each page in previous and next: of several, the first.
        self.places: dict[str, Entry] = {}
        for entry in self.walk():
            for position, child in enumerate(entry.children):
                child.parent, child.position = entry, position
                child.level = entry.level + (not child.is_caption)
            if entry.page:
                self.places.setdefault(entry.page, entry)

    @cached_property
    def next(self) -> dict[str, str]:
        """The page that follows each page in its edition's reading order."""
        return {
            page: following
            for root in self.roots.values()
            for page, following in pairwise(
                entry.page
                for entry in root.walk()
                if entry.page and self.places[entry.page] is entry
            )
        }

    @cached_property
    def previous(self) -> dict[str, str]:
        return {following: page for page, following in self.next.items()}

    def walk(self) -> Iterator[Entry]:
        for root in self.roots.values():
            yield from root.walk()

    def pages_under(self, entry: Entry) -> Iterator[str]:
        """Yield the pages of an entry's toctree. Groups and repeats give way to their children."""
        for child in entry.children:
            if child.page and self.places[child.page] is child:
                yield child.page
            else:
                yield from self.pages_under(child)
