"""The records of a project's pages, and which products have each page and each anchor."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import Any
from urllib.parse import quote

from sphinx_npu.digests import checksum
from sphinx_npu.filter.directive_files import may_name_files
from sphinx_npu.filter.marked import MAY_BE_CONDITIONAL
from sphinx_npu.filter.scan.blocks import Syntax
from sphinx_npu.filter.scan.markers import find_markers, pair
from sphinx_npu.filter.select import select
from sphinx_npu.index.anchors import bare
from sphinx_npu.index.links import LinkKind
from sphinx_npu.index.record import PageRecord
from sphinx_npu.index.scanned_page import ScannedPage
from sphinx_npu.markdown.api_sections import Api
from sphinx_npu.products.target import Target
from sphinx_npu.project.product_tree import ProductTree
from sphinx_npu.project.sources import Sources, may_vanish


class PageIndex:
    """The records of a project's pages, for one target.

    Each answer is worked out on first use, so one page is checked without reading the rest.
    """

    def __init__(self, sources: Sources, target: Target) -> None:
        self.sources, self.target = sources, target
        self.products = frozenset(each.label for each in target.each_product())
        # A record is for every product, so the builds of all of them share it.
        flags = target.flags if target.catalog.flags else None
        self.all_products = replace(target, product=None, flags=flags, tags=None, published=None)
        self._records: dict[tuple[Path, str], tuple[object, PageRecord]] = {}
        self._having: dict[str, frozenset[str]] = {}
        self._includer_syntax: dict[Path, Syntax] = {}
        # A scanned page is large, and its fields are asked for together.
        self._scan = lru_cache(maxsize=2)(self._scanned)

    def within(self, products: Iterable[str]) -> PageIndex:
        """Return the all-products index of just those products, which shares the records."""
        index = PageIndex(self.sources, self.target.within(products))
        index._records = self._records
        return index

    def record(self, path: Path, text: str | None = None) -> PageRecord:
        """Return the record of a file, or of other text in its place."""
        text = self.sources.text_or_nothing(path) if text is None else text
        if (path, text) not in self._records:
            content = checksum(text.encode("utf-8", "surrogatepass"))
            key = "page", str(path), content, self._syntax(path), self.all_products.fingerprint
            fields = self.sources.project.cache.load(key) or {}
            scan = partial(self._scan, path, text)
            self._records[path, text] = key, PageRecord(text, scan, fields)
        _, record = self._records[path, text]
        return record

    def save(self) -> None:
        """Store the records that gained a field in the cache."""
        for key, record in self._records.values():
            if record.is_changed:
                self.sources.project.cache.store(key, record.fields)
                record.is_changed = False

    def unsaved(self) -> dict[Path, dict[object, Any]]:
        """Return the fields of the files' records that gained one, for `adopt`."""
        text_of, records = self.sources.text_or_nothing, self._records.items()
        return {p: r.fields for (p, text), (_, r) in records if r.is_changed and text == text_of(p)}

    def adopt(self, fields: Mapping[Path, dict[object, Any]]) -> None:
        """Take over what a fork of this process has worked out."""
        for path, theirs in fields.items():
            record = self.record(path)
            record.fields.update(theirs)
            record.is_changed = True

    def support(self, page: str) -> dict[str, bool] | None:
        """Return what the page's support section says of each product. None if it has none."""
        if not self.sources.is_markdown(page):
            return None
        record = self.record(self.sources.pages[page])
        return record.field("support", partial(self.sources.support, page))

    def apis(self, page: str) -> list[Api]:
        """Return the APIs of a page that has a support section for each."""
        if not self.support(page):
            return []
        return self.record(self.sources.pages[page]).field("apis", partial(self.sources.apis, page))

    def parts(self, page: str) -> Iterator[tuple[Path, frozenset[str]]]:
        """Yield a page's file and those that it includes, each with the products that get it."""
        waiting, seen = [(self.sources.pages[page], self.products)], set()
        while waiting:
            path, products = part = waiting.pop()
            if part not in seen:
                seen.add(part)
                yield part
                has_includes = may_name_files(self.sources.text_or_nothing(path))
                for link in self.record(path).links if has_includes else ():
                    if link.kind is LinkKind.INCLUDE:
                        file = self.sources.resolver.file(page, link.address)
                        self._includer_syntax[file] = link.syntax or self._syntax(path)
                        waiting.append((file, products & link.products))

    @cached_property
    def tree(self) -> ProductTree:
        return ProductTree(self.sources, self.target)

    @cached_property
    def product_trees(self) -> Mapping[str, ProductTree]:
        """The tree of each product that the target covers."""
        return self.tree.product_trees

    def products_with(self, page: str) -> frozenset[str]:
        if page not in self._having:
            trees = {} if self._is_surely_everywhere(page) else self.product_trees
            lacking = (product for product, tree in trees.items() if page in tree.withheld)
            self._having[page] = self.products.difference(lacking)
        return self._having[page]

    def products_with_anchor(self, page: str | Path, name: str) -> frozenset[str] | None:
        """Return the products that have an anchor of a page or a file. None if none has it."""
        parts = self.parts(page) if isinstance(page, str) else [(page, self.products)]
        found = [
            {
                p
                for p in products & anchor.products
                if p in anchor.sure or self._keeps(path, p, anchor.heading)
            }
            for path, products in parts
            for anchor in self.record(path).anchors.get(bare(name), ())
        ]
        if not found:
            return self.products if name.lower() == "top" else None
        return frozenset().union(*found)

    def pages_with_name(self, name: str) -> list[str]:
        """Return the pages that define a label, a term or an object, for whichever product."""
        return self._global_names.get(bare(name), [])

    def is_plainly_listed(self, page: str) -> bool:
        """Return whether the root page links to it outside any condition."""
        name = self.sources.pages[page].relative_to(self.sources.root).as_posix()
        return not self._plain_entries.isdisjoint((name, f"./{name}", quote(os.fsencode(name))))

    def _syntax(self, path: Path) -> Syntax:
        return self.sources.syntax_of(path) or self._includer_syntax.get(path, Syntax.MARKDOWN)

    def _scanned(self, path: Path, text: str) -> ScannedPage:
        return ScannedPage(text, self._syntax(path), self.all_products, str(path))

    def _keeps(self, path: Path, product: str, heading: int) -> bool:
        """Return whether tidying leaves the product that heading."""

        def kept() -> list[bool]:
            target = replace(self.all_products, product=self.target.catalog.product(product))
            selection = select(record.text, Syntax.MARKDOWN, target, str(path))
            return [line is not None for line, _ in selection.headings]

        record = self.record(path)
        # Products that meet the same conditions get the same text.
        met = tuple(product in seeing for _, _, seeing in record.conditions)
        return all(record.field(("headings", met), kept)[heading : heading + 1])

    @cached_property
    def _global_names(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for page in self.sources.pages:
            for name in {name for path, _ in self.parts(page) for name in self.record(path).labels}:
                found[name].append(page)
        return found

    @cached_property
    def _plain_entries(self) -> set[str]:
        menus, root = self.sources.menus, self.sources.root_page
        is_root_menu = menus.is_automatic and not menus.declared and root in self.sources.pages
        text = self.sources.text_of(root) if is_root_menu and menus.is_list(root) else ""
        if "npu:" in text or "only}" in text or may_name_files(text):
            return set()
        parts, reached = [], 0
        for span in pair(list(find_markers(text))).spans:
            parts.append(text[reached : span.opener.start])
            reached = max(reached, span.closer.end if span.closer else len(text))
        return set(re.findall(r"\]\((.*?\.md)\)", "\n".join([*parts, text[reached:]])))

    def _is_surely_everywhere(self, page: str) -> bool:
        """Return True if every product plainly has a page, which spares a tree for each."""
        sources, project = self.sources, self.sources.project
        if project.settings.excludes_unsupported or project.external_toc or sources.original:
            return False
        if page not in sources.pages:
            return True
        twin = sources.editions.counterparts.get(page)
        is_listed = page == sources.root_page or (not twin and self.is_plainly_listed(page))
        is_reached = is_listed or self._has_no_conditional_lists
        return is_reached and not any(may_vanish(sources.text_of(p)) for p in (page, twin) if p)

    @cached_property
    def _has_no_conditional_lists(self) -> bool:
        sources = self.sources
        return not any(
            (may_name_files(text := sources.text_of(page)) or sources.menus.is_menu(page))
            and MAY_BE_CONDITIONAL.search(text)
            for page in sources.pages
        )
