"""The pages that only hidden entries of menus name."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Set
from functools import cache, cached_property

from sphinx_npu.filter.marked import MAY_BE_CONDITIONAL
from sphinx_npu.filter.scan.blocks import Kind
from sphinx_npu.products.target import Target
from sphinx_npu.project.menu_items import MenuItem
from sphinx_npu.project.navigation.menus import Menus


class Listings:
    """Decides which pages a product loses because only hidden entries name them.

    The lists that lead down from the front page decide first, and any other menu after them. So a
    stray mention in a table never brings back a page that the table of contents hides.
    """

    def __init__(self, menus: Menus) -> None:
        self._sources, self._menus, self._editions = menus.sources, menus, menus.sources.editions

    def hidden(self, target: Target, withheld: Set[str]) -> set[str]:
        """Return the pages that the target loses, given that it lacks those in `withheld`."""
        hidden: set[str] = set()
        for edition, (menus, whole) in self._contents.items():
            lost = whole - self._reached(menus, target, withheld)
            hidden.update(page for page in lost if self._may_name(edition, page))
        gone = hidden | withheld
        listed = cache(lambda menu: frozenset(self._menus.listed(menu, target)))
        for page in self.named - self._in_contents if gone or self._has_conditions else ():
            if not any(menu not in gone and page in listed(menu) for menu in self.naming[page]):
                hidden.add(page)
        return hidden - {*self._menus.fronts.values()}

    @cached_property
    def named(self) -> set[str]:
        """The pages that any menu names, for whichever product."""
        return self._in_contents | self.naming.keys()

    @cached_property
    def _in_contents(self) -> set[str]:
        """The pages that the lists below a front page name, for whichever product."""
        pairs = ((each, page) for each, (_, whole) in self._contents.items() for page in whole)
        return {page for edition, page in pairs if self._may_name(edition, page)}

    @cached_property
    def naming(self) -> dict[str, set[str]]:
        """The menus that name each page, for whichever product."""
        found = defaultdict(set)
        for menu in self._all_menus:
            edition = self._editions.of(menu)
            for page in self._menus.listed(menu, self._menus.everything):
                if self._may_name(edition, page):
                    found[page].add(menu)
        return dict(found)

    @cached_property
    def _all_menus(self) -> list[str]:
        return list(filter(self._menus.is_menu, self._sources.pages))

    @cached_property
    def _has_conditions(self) -> bool:
        return any(map(MAY_BE_CONDITIONAL.search, map(self._sources.text_of, self._all_menus)))

    def _may_name(self, edition: str, page: str) -> bool:
        """Return whether an edition's menus decide for a page.

        A translation's do only for its own.
        """
        return edition in {self._editions.present[0], self._editions.of(page)}

    @cached_property
    def _contents(self) -> dict[str, tuple[list[str], set[str]]]:
        """Each edition's first menus, and what they reach with nothing hidden."""
        found = {}
        for edition, folders in self._menus.folders.items():
            menus = self._menus.first_menus(edition)
            whole = self._reached(menus, self._menus.everything, set())
            if 10 * (len(whole) + 1) < len(folders.of):
                menus = menus + self._menus.named_as_menus(edition)
                whole = self._reached(menus, self._menus.everything, set())
            found[edition] = menus, whole
        return found

    def _reached(self, menus: list[str], target: Target, withheld: Set[str]) -> set[str]:
        waiting = [menu for menu in menus if menu not in withheld]
        reached, read = set(), set(waiting)
        for menu in waiting:
            for item in _of_lists(self._menus.items(menu, target)):
                if (page := self._menus.page_of(menu, item)) and page not in withheld:
                    reached.add(page)
                    if not item.children and page not in read and self._menus.is_list(page):
                        read.add(page)
                        waiting.append(page)
        return reached - {*menus}


def _of_lists(items: Iterable[MenuItem]) -> Iterator[MenuItem]:
    for item in items:
        if item.kind is Kind.ITEM:
            yield item
        yield from _of_lists(item.children)
