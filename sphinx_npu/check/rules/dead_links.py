"""Links, anchors and pictures that are dead, for all products or for some."""

from __future__ import annotations

from collections.abc import Iterator

from sphinx_npu.findings import Code, Finding
from sphinx_npu.index.link_faults import LinkJudge
from sphinx_npu.index.links import LinkKind
from sphinx_npu.index.page_index import PageIndex
from sphinx_npu.index.record import Link
from sphinx_npu.project.copied_files import filtered_copy


class LinkRules:
    """Checks the links of pages, and the files that a build copies for them."""

    def __init__(self, index: PageIndex) -> None:
        self.index, self.sources, self.judge = index, index.sources, LinkJudge(index)

    def dead_links(self, page: str) -> Iterator[Finding]:
        """Yield the dead links of a page, and of the files that it includes."""
        for path, products in self.index.parts(page):
            is_own = path == self.sources.pages[page]
            # An included page is checked by itself.
            if not is_own and self.sources.resolver.page_at(path):
                continue
            for link in self.index.record(path).links:
                audience = products & link.products
                fault = audience and self.judge.of_link(link.kind, link.address, page)
                if not fault:
                    continue
                dead = (audience - fault.keeping) & self.index.products_with(page)
                if not (dead := dead & self.judge.concerned(fault.code, link.address, page)):
                    continue
                named = self._losing(page, link, dead) if fault.code is Code.LINK_FILTERED else ""
                if named or fault.code is not Code.LINK_FILTERED:
                    message = fault.message(link.address, named)
                    cause = self.judge.cause(fault, link.address, page)
                    where = str(path), link.line
                    yield Finding(*where, fault.code, message, link.columns, cause=cause)

    def copied_files(self, page: str) -> Iterator[Finding]:
        """Yield what is wrong with the conditions in a page's pictures, downloads and code."""
        for link in self.index.record(self.sources.pages[page]).links:
            if (
                link.kind in {LinkKind.PICTURE, LinkKind.COPY}
                and link.products & self.index.products
            ):
                file = self.sources.resolver.link(page, link.address).file
                if not self.sources.syntax_of(file):
                    yield from filtered_copy(file, self.sources, self.index.target).findings

    def _losing(self, page: str, link: Link, dead: frozenset[str]) -> str:
        """Return the products that are worth naming, of those for which a link is dead."""
        target = self.sources.resolver.link(page, link.address).page
        menus = self.sources.menus
        is_entry = link.entry is not None or (link.is_in_row and menus.prunes_rows(page))
        if is_entry and target and menus.is_menu(page):
            # A menu's entry for a page that a product lacks is dropped, and so is no dead link.
            dead -= {p for p, tree in self.index.product_trees.items() if target in tree.withheld}
        return ", ".join(each.id for each in self.index.target.catalog.products if each.id in dead)
