"""Show that an edit changes nothing for the other products, by filtering both texts for each."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cached_property, lru_cache
from pathlib import Path

from sphinx_npu.files import shown
from sphinx_npu.filter.directive_files import may_name_files
from sphinx_npu.filter.scan.blocks import Syntax
from sphinx_npu.filter.select import select
from sphinx_npu.index.page_index import PageIndex
from sphinx_npu.products.catalog import SettingError
from sphinx_npu.products.target import Target
from sphinx_npu.project.includers import Includers
from sphinx_npu.project.product_tree import ProductTree
from sphinx_npu.site.export.files_for_product import page_text

HARM = "the edit would change what another product sees"


class Proof:
    """Checks that an edit leaves every other product's pages as they were."""

    def __init__(self, index: PageIndex, product: str) -> None:
        """Take the index of all products, of which only `product` may see a change."""
        self.index, self.sources = index, index.sources
        self.others = [each for each in index.target.each_product() if each.label != product]
        self.includers = Includers(index.sources)
        self._before = lru_cache(maxsize=1)(self._all_before)

    def objection(self, page: str, new: str) -> str | None:
        """Return why a page's new text would change what another product sees, or None."""
        pairs = zip(self._before(page), self._views(page, new), strict=True)
        if any(before != after for before, after in pairs):
            return HARM
        path, old = self.sources.pages[page], self.sources.text_of(page)
        place = self.includers.disturbed(path, old, new, self.others)
        return place and f"the edit would change what {place} includes of this file"

    def _all_before(self, page: str) -> list[str]:
        return list(self._views(page, self.sources.text_of(page)))

    def _views(self, page: str, text: str) -> Iterator[str]:
        path = self.sources.pages[page]
        syntax, needs_tree = self.sources.syntax_of(path) or Syntax.MARKDOWN, self._needs_tree(page)
        for target in self.others:
            if needs_tree:
                seen = page_text(self._indexes[target], page, text).files[path]
            else:
                seen = select(text, syntax, target, str(path), stands_alone=True)
            # Only a page that has no markers keeps its BOM and any mixed line ends.
            yield seen.text.removeprefix("\ufeff").replace("\r\n", "\n")

    def _needs_tree(self, page: str) -> bool:
        """Return whether other pages bear on a page: it lists, includes or links to them."""
        sources = self.sources
        if may_name_files(sources.text_of(page)):
            return True
        links = self.index.record(sources.pages[page]).links if self._withheld else ()
        linked = (sources.resolver.link(page, link.address).page for link in links)
        return not self._withheld.isdisjoint(linked)

    @cached_property
    def _indexes(self) -> dict[Target, PageIndex]:
        return {target: PageIndex(self.sources, target) for target in self.others}

    @cached_property
    def _withheld(self) -> set[str | None]:
        return {page for index in self._indexes.values() for page in index.tree.withheld}

    def require_same_pages(self, texts: Mapping[Path, str | None]) -> None:
        """Raise `SettingError` if the edits together would give or cost another product a page."""
        after = self.sources.with_texts(texts)
        for target, index in self._indexes.items() if texts else ():
            had = self.sources.pages.keys() - index.tree.withheld
            if differing := sorted(
                had ^ (after.pages.keys() - ProductTree(after, target).withheld)
            ):
                verb = "lose" if differing[0] in had else "gain"
                path = shown(str(self.sources.pages[differing[0]]))
                raise SettingError(f"{target.label} would {verb} {path}; nothing was written")
