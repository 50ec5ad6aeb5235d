"""Which pages of a tree are menus, and what each of them lists."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator
from functools import cache, cached_property

from sphinx_npu.filter.marked import MAY_BE_CONDITIONAL, Marked
from sphinx_npu.filter.scan.blocks import Kind, Syntax
from sphinx_npu.markdown.urls import is_remote
from sphinx_npu.products.target import Target
from sphinx_npu.project.menu_items import (
    MENU_NAME,
    TOCTREE,
    MenuItem,
    each_item,
    is_link_list,
    is_link_table,
    read_items,
)
from sphinx_npu.project.navigation.folders import Folder, Folders
from sphinx_npu.project.pages import Pages
from sphinx_npu.project.resolver import FRONT_PAGES


class Menus:
    """Tells which pages are menus, and reads each of them once."""

    def __init__(self, sources: Pages) -> None:
        self.sources, layout = sources, sources.layout
        named = (sources.resolver.link("", name).page for name in layout.settings.nav)
        #: The pages of `npu_nav`.
        self.declared = [page for page in named if page]
        #: Whether the whole navigation is ours to make.
        self.is_automatic = layout.is_forge and layout.has_menu_root
        self.everything = Target(layout.settings.target.catalog)
        self._marked: dict[str, Marked] = {}
        self.is_list, self.is_menu = cache(self._is_list), cache(self._is_menu)
        self.items = cache(self._items)

    @property
    def are_used(self) -> bool:
        return bool(self.declared) or self.is_automatic

    @cached_property
    def folders(self) -> dict[str, Folders]:
        """The folders of each edition."""
        editions, pages = self.sources.editions, self.sources.pages
        found = {
            each: Folders(editions, each, (page for page in pages if editions.of(page) == each))
            for each in editions.present
        }
        # A translation that has just begun gets a front page beside the original's.
        for folders in (each for each in found.values() if not each.top.front):
            shared = posixpath.commonpath([each.top.path for each in found.values()])
            folders.top = next(each for each in folders.top.upward() if each.path == shared)
        return found

    def folder_of(self, page: str) -> Folder:
        return self.folders[self.sources.editions.of(page)].of[page]

    @cached_property
    def fronts(self) -> dict[str, str]:
        """The first page of each edition, which may have to be generated."""
        editions, home = self.sources.editions, self.sources.layout.home_page
        found = {each: f.top.front or f.generated_name(f.top) for each, f in self.folders.items()}
        if home in self.sources.pages:
            pair = filter(None, (editions.counterparts.get(home), home))
            return found | {editions.of(page): page for page in pair}
        if len(found) > 1:
            return found
        return {each: folders.top.front or home for each, folders in self.folders.items()}

    def first_menus(self, edition: str) -> list[str]:
        """Return the menus whose entries are the top of an edition's sidebar."""
        editions = self.sources.editions
        twins = ((page, editions.counterparts.get(page)) for page in self.declared)
        declared = [p for pair in twins for p in pair if p and editions.of(p) == edition]
        has_front = self.is_automatic and self.fronts[edition] in self.sources.pages
        return list(dict.fromkeys(declared)) or [self.fronts[edition]] * has_front

    def named_as_menus(self, edition: str) -> list[str]:
        """Return the lists of links that have a menu's name, such as SUMMARY.md."""
        pages = (page for page in self.folders[edition].of if not self.declared)
        neutral = self.sources.editions.neutral
        return [page for page in pages if MENU_NAME.fullmatch(neutral(page)) and self.is_list(page)]

    def is_first(self, page: str) -> bool:
        return page in self.first_menus(self.sources.editions.of(page))

    def is_front(self, page: str) -> bool:
        return posixpath.basename(self.sources.editions.neutral(page)) in FRONT_PAGES

    def is_contents(self, menu: str) -> bool:
        """Return whether it is little but a menu, and so means to be complete."""
        text = self.sources.text_of(menu)
        is_whole = self.is_list(menu) or is_link_table(text) or TOCTREE.search(text)
        return bool(is_whole) or menu in self.declared

    def prunes_rows(self, menu: str) -> bool:
        """Return whether a menu's tables are a table of contents, which loses withheld rows."""
        return self.is_automatic and (self.is_front(menu) or self.is_first(menu))

    def _is_list(self, page: str) -> bool:
        return self.sources.is_markdown(page) and is_link_list(self.sources.text_of(page))

    def _is_menu(self, page: str) -> bool:
        if not (self.are_used and self.sources.is_markdown(page)):
            return False
        if self.is_list(page) or self.is_first(page):
            return True
        folder, text = self.folder_of(page), self.sources.text_of(page)
        if not self.is_automatic or folder.is_operator:
            return False
        if self.is_front(page):
            return bool(folder.pages or folder.folders)
        return is_link_table(text) or ("toctree" in text and bool(TOCTREE.search(text)))

    def _items(self, page: str, target: Target) -> tuple[MenuItem, ...]:
        """Return the items that a target sees.

        A menu is parsed once, since that may take a second.
        """
        text = self.sources.text_of(page)
        if target != self.everything and not MAY_BE_CONDITIONAL.search(text):
            return self.items(page, self.everything)

        def read() -> tuple[MenuItem, ...]:
            if page not in self._marked:
                self._marked[page] = Marked(text, Syntax.MARKDOWN, self.everything, page)
            marked = self._marked[page]
            return read_items(marked.draft, marked.blocks, marked.view_for(target))

        return self.sources.layout.cache.get(("menu", text, target.fingerprint), read)

    def page_of(self, menu: str, item: MenuItem) -> str | None:
        return self.sources.resolver.link(menu, item.address).page if item.address else None

    def folder_named(self, menu: str, item: MenuItem) -> Folder | None:
        """Return the folder without a README to which an entry leads."""
        if not item.address or item.address[0] == "#" or not self.is_automatic:
            return None
        place = self.sources.resolver.link(menu, item.address)
        if place.page or not place.name or (is_remote(item.address) and not place.is_own):
            return None
        folder = self.folders[self.sources.editions.of(menu)].at(place.name)
        return folder if folder and folder not in self.folder_of(menu).upward() else None

    def counts(self, menu: str, item: MenuItem, folder: Folder) -> bool:
        """Return whether an entry for a page of that folder is navigation, and no mere mention."""
        if self.is_first(menu) or item.kind is Kind.LINE:
            return item.kind is Kind.ITEM or self.is_automatic
        if item.kind is Kind.ITEM and self.is_list(menu):
            return True
        return self.is_automatic and self.folder_of(menu) in folder.upward()

    def listed(self, menu: str, target: Target) -> Iterator[str]:
        """Yield the pages that a menu names, without its links back to a front page above."""
        above = {folder.front for folder in self.folder_of(menu).upward()} | {menu}
        for item in each_item(self.items(menu, target)):
            if page := self.page_of(menu, item):
                if page not in above and self.counts(menu, item, self.folder_of(page)):
                    yield page
            elif (folder := self.folder_named(menu, item)) and self.counts(menu, item, folder):
                yield from (
                    page for each in self.in_any_edition(folder) for page in each.each_page()
                )

    def in_any_edition(self, folder: Folder) -> list[Folder]:
        return [found for each in self.folders.values() if (found := each.by_path.get(folder.path))]
