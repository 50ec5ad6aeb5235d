"""What `check` knows of the other pages. Each answer is worked out on first use, and no sooner."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

from sphinx_npu.dialect.addresses import Repository
from sphinx_npu.lint.page import Anchor, Page
from sphinx_npu.markers.anchors import bare, label_places
from sphinx_npu.markers.blocks import Syntax
from sphinx_npu.markers.comments import find_markers, pair
from sphinx_npu.markers.marked import MAY_BE_CONDITIONAL
from sphinx_npu.markers.references import MAY_REFER
from sphinx_npu.markers.sources import Sources, may_vanish
from sphinx_npu.products.target import Target

if TYPE_CHECKING:
    from sphinx_npu.markers.selection import Selection
    from sphinx_npu.markers.tree import TreeFilter


class Tree:
    def __init__(
        self,
        shallow: Sources,
        whole: Callable[[], Sources],
        target: Target,
        repository: Repository,
        *,
        is_forge: bool,
    ) -> None:
        """`shallow` lists only the root page, since listing them all takes long in a large tree."""
        self.shallow, self._whole = shallow, whole
        self.target, self.repository, self.is_forge = target, repository, is_forge
        self.products = frozenset(each.label for each in target.each_product())
        self._anchors: dict[Path, dict[str, list[Anchor]]] = {}
        self._in_use: dict[str, bool] = {}
        self._having: dict[Path, frozenset[str]] = {}
        self._selections: dict[tuple[Path, str], Selection] = {}

    @cached_property
    def sources(self) -> Sources:
        return self._whole()

    @cached_property
    def everything(self) -> TreeFilter:
        return self._filter(self.target)

    def is_in_use(self, product: str) -> bool:
        """Whether any page has a name that stands for it."""
        if product not in self._in_use:
            names = self.target.catalog.names_for(product)
            pattern = re.compile("|".join(map(re.escape, names)))
            texts = (
                self.shallow.text_or_nothing(path).lower() for path in self.sources.pages.values()
            )
            self._in_use[product] = any(map(pattern.search, texts))
        return self._in_use[product]

    def read(self, path: Path, text: str | None = None) -> Page:
        text = self.shallow.text_or_nothing(path) if text is None else text
        return Page(text, self.shallow.syntax_of(path) or Syntax.MARKDOWN, self.target, str(path))

    def remember(self, page: Page) -> None:
        """Keep what links to it will ask for, so that it need not be read again."""
        self._anchors[Path(page.path)] = page.anchors()

    def products_with(self, path: Path) -> frozenset[str]:
        if path not in self._having:
            having = self.products
            if not self._is_surely_everywhere(path) and (name := self.name_of(path)):
                having = frozenset(
                    p for p, tree in self._filters.items() if name not in tree.withheld
                )
            self._having[path] = having
        return self._having[path]

    def products_with_anchor(self, path: Path, name: str) -> frozenset[str] | None:
        """None if the page lacks it altogether."""
        if path not in self._anchors:
            self.remember(self.read(path))
        anchors = self._anchors[path].get(bare(name))
        if anchors is None:
            return self.products if name.lower() == "top" else None
        return frozenset(
            product
            for anchor in anchors
            for product in anchor.products
            if anchor.heading is None or self._keeps_heading(path, product, anchor.heading)
        )

    def pages_with_label(self, name: str) -> Iterator[Path]:
        return iter(self._labels.get(bare(name), ()))

    def name_of(self, path: Path) -> str | None:
        return self._names.get(path)

    def is_named_menu(self, path: Path) -> bool:
        return any(self.shallow.pages[menu] == path for menu in self.shallow.menus)

    def is_plainly_listed(self, path: Path) -> bool:
        """Whether the root page links to it outside any condition."""
        if not path.is_relative_to(self.shallow.root):
            return False
        name = path.relative_to(self.shallow.root).as_posix()
        spellings = (f"({each})" for each in (name, f"./{name}", quote(name)))
        return any(spelling in self._plain_menu for spelling in spellings)

    @cached_property
    def _names(self) -> dict[Path, str]:
        return {path: name for name, path in self.sources.pages.items()}

    @cached_property
    def _labels(self) -> dict[str, list[Path]]:
        found: dict[str, list[Path]] = {}
        for path in self.sources.pages.values():
            for name, _ in label_places(self.sources.text_or_nothing(path)):
                found.setdefault(bare(name), []).append(path)
        return found

    @cached_property
    def _filters(self) -> dict[str, TreeFilter]:
        return {each.label: self._filter(each) for each in self.target.each_product()}

    @cached_property
    def _plain_menu(self) -> str:
        sources = self.shallow
        if sources.menus != [sources.root_page]:
            return ""
        text = sources.text_or_nothing(sources.pages[sources.root_page])
        if "npu:" in text or "only}" in text or MAY_REFER.search(text):
            return ""
        parts, reached = [], 0
        for span in pair(list(find_markers(text))).spans:
            parts.append(text[reached : span.opener.start])
            reached = max(reached, span.closer.end if span.closer else len(text))
        return "\n".join([*parts, text[reached:]])

    def _is_surely_everywhere(self, path: Path) -> bool:
        if self.shallow.excludes_unsupported:
            return False
        is_root = path == self.shallow.pages.get(self.shallow.root_page)
        if not (is_root or self.is_plainly_listed(path) or self._has_no_conditional_lists):
            return False
        return not may_vanish(self.shallow.text_or_nothing(path))

    @cached_property
    def _has_no_conditional_lists(self) -> bool:
        sources = self.sources
        texts = ((page, sources.text_or_nothing(path)) for page, path in sources.pages.items())
        return not any(
            MAY_BE_CONDITIONAL.search(text)
            and (page in sources.menus or MAY_REFER.search(text) or sources.is_menu(page))
            for page, text in texts
        )

    def _filter(self, target: Target) -> TreeFilter:
        # Late, like `select` below: one page seldom needs them, and they take long to import.
        from sphinx_npu.markers.tree import TreeFilter

        return TreeFilter(self.sources, target)

    def _keeps_heading(self, path: Path, product: str, number: int) -> bool:
        from sphinx_npu.markers.selection import select

        if (path, product) not in self._selections:
            [target] = (each for each in self.target.each_product() if each.label == product)
            text = self.shallow.text_or_nothing(path)
            self._selections[path, product] = select(text, Syntax.MARKDOWN, target, str(path))
        headings = self._selections[path, product].headings
        return number >= len(headings) or headings[number][0] is not None
