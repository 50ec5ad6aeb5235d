"""Make entries of what one edition's menus list."""

from __future__ import annotations

import re
from collections import Counter, deque
from collections.abc import Iterator, Sequence, Set
from functools import cache

from sphinx_npu.filter.scan.blocks import Kind
from sphinx_npu.products.target import Target
from sphinx_npu.project.menu_items import MenuItem, each_item
from sphinx_npu.project.navigation.entries import Entry
from sphinx_npu.project.navigation.folders import Folder
from sphinx_npu.project.navigation.menus import Menus

#: Link texts that say nothing of their page.
_NO_TITLE = re.compile(
    r"\S*\.(?:md|rst)|\S*/|readme|link|here|docs?|view|details?|\W*|链接|这里|此处|查看\w{0,2}|详情|文档",
    re.IGNORECASE,
)
_FEW_OUTSIDE_LINKS = 3


class MenuReader:
    """Makes the sidebar's entries from one edition's menus, and notes which pages are placed."""

    def __init__(self, menus: Menus, target: Target, withheld: Set[str], edition: str) -> None:
        self._editions, self._menus = menus.sources.editions, menus
        self._target, self._withheld, self._edition = target, withheld, edition
        self._folders = self._menus.folders[edition]
        #: The first entry of each page so far.
        self.placed: dict[str, Entry] = {}
        #: The folders that have been given a generated front page, with its name.
        self.generated: dict[Folder, str] = {}
        self._read: set[str] = set()
        self._leaves: deque[Entry] = deque()
        self._count_links = cache(self._links_of)
        self.listed = cache(lambda menu: frozenset(self._menus.listed(menu, target)))

    def is_visible(self, page: str) -> bool:
        return page not in self._withheld

    def read_first(self, front: str) -> Entry:
        root = self.placed[front] = Entry("", front)
        menus = list(filter(self.is_visible, self._menus.first_menus(self._edition)))
        self._read.update(menus)
        for menu in menus:
            is_grouped = len(menus) > 1 and menu not in self.placed
            group = (
                self.placed.setdefault(menu, Entry("", menu, menu=front)) if is_grouped else root
            )
            group.children += self._menu(menu, with_captions=group is root)
            root.children += [group] if is_grouped else []
        self._read_leaves()
        return root

    def add(self, page: str) -> Entry:
        """Return an entry under the page's own title, with whatever new pages it lists."""
        self._leaves.append(entry := self.placed.setdefault(page, Entry("", page)))
        self._read_leaves()
        return entry

    def would_take(self, menu: str) -> list[str]:
        return [
            page
            for page in self.listed(menu)
            if page in self._folders.of and page not in self.placed and self.is_visible(page)
            if self._page_or_its_front(page, menu) == page
        ]

    def _read_leaves(self) -> None:
        # Breadth first, so that a page keeps the place nearest to the root.
        while self._leaves:
            entry = self._leaves.popleft()
            page = entry.page or ""
            if page in self._folders.of and page not in self._read and self._menus.is_menu(page):
                self._read.add(page)
                entry.children += self._menu(page, with_captions=False)

    def _menu(self, menu: str, *, with_captions: bool) -> list[Entry]:
        items = self._menus.items(menu, self._target)
        texts = Counter(item.title for item in {*each_item(items)} if item.kind is Kind.CELL)
        vague = {text for text, count in texts.items() if count > 1}
        entries = list(self._entries(items, menu, vague, self._keeps_outside_links(menu)))
        headed = sum(entry.is_caption for entry in entries)
        found = []
        for entry in entries:
            is_needless = entry.is_caption and not with_captions
            if is_needless and (headed == 1 or len(entry.children) == 1):
                found += entry.children
            else:
                entry.is_caption &= with_captions
                found.append(entry)
        return found

    def _keeps_outside_links(self, menu: str) -> bool:
        if not (self._menus.is_first(menu) or self._menus.is_list(menu)):
            return False
        own, outside = self._count_links(menu)
        return menu in self._menus.declared or outside <= max(_FEW_OUTSIDE_LINKS, own // 10)

    def _is_contents(self, menu: str) -> bool:
        """Return whether it is a table of contents, whose order is kept as it is."""
        own, outside = self._count_links(menu)
        return own >= outside and self._menus.is_list(menu)

    def _links_of(self, menu: str) -> tuple[int, int]:
        """Count the items of a menu's lists that lead to pages, and those that lead elsewhere."""
        items = each_item(self._menus.items(menu, self._menus.everything))
        links = [i for i in items if i.kind is Kind.ITEM and (i.address or "#")[0] != "#"]
        own = sum(bool(self._menus.page_of(menu, item)) for item in links)
        return own, len(links) - own

    def _entries(
        self, items: Sequence[MenuItem], menu: str, vague: Set[str], with_outside: bool
    ) -> Iterator[Entry]:
        for item in items:
            named, folder = self._menus.page_of(menu, item), self._menus.folder_named(menu, item)
            page = self._page(named, menu, item) if named else self._front(folder, menu, item)
            entry = Entry(item.title, page, menu=menu)
            if page:
                is_vague = item.title in vague or _NO_TITLE.fullmatch(item.title)
                entry.title = "" if is_vague or (named and page != named) else item.title
                entry.anchor = (item.address or "").partition("#")[2] if page == named else ""
                self.placed.setdefault(page, entry)
                self._leaves.extend([] if item.children and item.kind is Kind.ITEM else [entry])
            entry.children = list(self._entries(item.children, menu, vague, with_outside))
            is_outside = not (named or folder) and (item.address or "#")[0] != "#"
            if is_outside and with_outside and item.kind is Kind.ITEM:
                entry.address = item.address
            if (named or folder) and not page:
                yield from entry.children
            elif page or entry.children or entry.address:
                entry.is_caption = item.kind is Kind.HEADING and not page
                yield entry

    def _page(self, named: str, menu: str, item: MenuItem) -> str | None:
        """Return the page that an entry gets, if any."""
        page = named if named in self._folders.of else self._editions.counterparts.get(named)
        if not page or page == menu or not self.is_visible(page):
            return None
        if not self._menus.counts(menu, item, self._folders.of[page]):
            return None
        is_contents = item.kind is Kind.ITEM and self._menus.is_first(menu)
        if is_contents and page == named and (self._menus.declared or self._is_contents(menu)):
            return page
        is_above = any(page == folder.front for folder in self._folders.of[menu].upward())
        book = (
            None
            if is_above and not self._menus.is_first(menu)
            else self._page_or_its_front(page, menu)
        )
        return book if book not in self.placed else None

    def _page_or_its_front(self, page: str, menu: str) -> str | None:
        """Return what a menu gets for a page: the page, the front page of its group, or nothing.

        A page is not taken out of its operator's folder, or out of a folder whose front page lists
        it.
        """
        if self._menus.declared:
            return page
        own, here = self._folders.of[page], self._folders.of[menu]
        book = self._folders.operator_of(page)
        if book is None and own.front != page:
            holder = next((folder for folder in own.upward() if folder.front), own)
            front = holder.front if holder.front and self.is_visible(holder.front) else None
            book = (
                holder
                if front and self._menus.is_list(front) and page in self.listed(front)
                else None
            )
        if book is None or book in here.upward():
            return page
        if here not in book.upward() and not self._menus.is_first(menu):
            return None
        return book.front if book.front and self.is_visible(book.front) else page

    def _front(self, folder: Folder | None, menu: str, item: MenuItem) -> str | None:
        """Return the page for an entry that leads to a folder. It is generated if there is none."""
        if not folder or not self._menus.counts(menu, item, folder):
            return None
        if folder.front:
            return self._page(folder.front, menu, item)
        if folder in self.generated or not any(map(self.is_visible, folder.each_page())):
            return None
        return self.generated.setdefault(folder, self._folders.generated_name(folder))
