"""Links, anchors and pictures that are dead, for all products or for some."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from urllib.parse import quote, unquote

from sphinx_npu.findings import Code, Finding
from sphinx_npu.lint.addresses import Address, Use
from sphinx_npu.lint.page import Page
from sphinx_npu.lint.tree import Tree
from sphinx_npu.markers.sources import FRONT_PAGES


@dataclass(frozen=True)
class Link:
    """An address without its page, which is too large to keep until every page is read."""

    address: Address
    audience: frozenset[str]
    #: Has only the place.
    finding: Finding
    #: A menu's entry for a page that a product lacks is dropped, and so is no dead link.
    is_entry: bool = False

    @classmethod
    def of(cls, page: Page, address: Address) -> Link:
        finding = page.finding(address.start, Code.LINK_MISSING, "", address.end)
        return cls(address, page.audience(address.start), finding)


class LinkChecker:
    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self._page_at = cache(self._find_page)

    def check(self, links: Iterable[Link]) -> Iterator[Finding]:
        for link in links:
            if problem := self._problem(link, Path(link.finding.path)):
                noun = "the picture" if link.address.use is Use.PICTURE else "the link to"
                message = f"{noun} {unquote(link.address.text)[:200]!r} {problem[1]}"
                yield replace(link.finding, code=problem[0], message=message)

    def target_of(self, address: Address, origin: Path) -> Path | None:
        """The page that a link names."""
        return self._page_at(self._file(address.text, origin))

    def _file(self, address: str, origin: Path) -> Path:
        return self.tree.repository.locate(address, origin, self.tree.shallow.root)

    def _problem(self, link: Link, origin: Path) -> tuple[Code, str] | None:
        use, tree = link.address.use, self.tree
        path, _, fragment = link.address.text.partition("#")
        if use is Use.PICTURE:
            return self._picture(link.address.text, origin)
        if use is Use.LABEL:
            return self._label(link, origin, path)
        file = self._file(path, origin) if path else origin
        if use is Use.FILE:
            return None if os.path.exists(file) else (Code.LINK_MISSING, "leads to no file")  # noqa: PTH110
        if page := self._page_at(file):
            return self._place(link, origin, page, unquote(fragment))
        if os.path.exists(file):  # noqa: PTH110 (pathlib raises for a long name)
            return None
        is_inside = file.is_relative_to(tree.shallow.root)
        if use is Use.DOC or (is_inside and tree.shallow.syntax_of(file)):
            return Code.LINK_MISSING, "leads to no page"
        if not {*"/."} & {*path}:
            is_known = tree.products_with_anchor(origin, unquote(path)) is not None
            if not is_known and tree.is_forge and not any(tree.pages_with_label(path)):
                return Code.LINK_MISSING, "leads to no page"
            return None if is_known else self._label(link, origin, path)
        # A copy of the docs alone lacks every other file, and a build makes some of its own.
        if (
            tree.is_forge
            and tree.repository.is_checkout
            and file.is_relative_to(tree.repository.root)
        ):
            return Code.LINK_MISSING, "leads to no file in the repository"
        return None

    def _find_page(self, file: Path) -> Path | None:
        sources = self.tree.shallow
        if sources.syntax_of(file):
            return file if os.path.isfile(file) else None  # noqa: PTH113
        stems = [str(file).removesuffix(".html"), *(f"{file}/{front}" for front in FRONT_PAGES)]
        names = (stem + suffix for stem in stems for suffix in sources.syntaxes)
        return next(map(Path, filter(os.path.isfile, names)), None)

    def _picture(self, address: str, origin: Path) -> tuple[Code, str] | None:
        tree, files = self.tree, (self._file(address, origin), self._file(quote(address), origin))
        if any(map(os.path.isfile, files)) or "_static" in address.split("/"):
            return None
        top = tree.repository.root if tree.repository.is_checkout else tree.shallow.root
        is_inside = files[0].is_relative_to(top)
        return Code.LINK_PICTURE, "is missing" if is_inside else "lies outside the source tree"

    def _label(self, link: Link, origin: Path, name: str) -> tuple[Code, str] | None:
        """An unknown label may be one that only a build knows, such as another project's."""
        pages = list(self.tree.pages_with_label(name))
        having = {
            product
            for page in pages
            for product in self.tree.products_with_anchor(page, name) or ()
            if product in self.tree.products_with(page)
        }
        return self._filtered(link, origin, having) if pages else None

    def _place(self, link: Link, origin: Path, page: Path, anchor: str) -> tuple[Code, str] | None:
        having = (
            self.tree.products_with(page)
            if page != origin and not link.is_entry
            else self.tree.products
        )
        if anchor:
            anchored = self.tree.products_with_anchor(page, anchor)
            if anchored is None and not self.tree.is_forge and page == origin:
                return (
                    self._label(link, origin, anchor)
                    if any(self.tree.pages_with_label(anchor))
                    else _NO_ANCHOR
                )
            if anchored is None:
                return _NO_ANCHOR
            having &= anchored
        return self._filtered(link, origin, having)

    def _filtered(self, link: Link, origin: Path, having: Iterable[str]) -> tuple[Code, str] | None:
        tree = self.tree
        dead = link.audience.difference(having)
        dead = dead and dead & tree.products_with(origin)
        # A condition that lists every product in use lacks only those that nobody builds.
        if 0 < len(dead) <= 2 < len(link.audience - dead) and tree.target.product is None:
            dead = frozenset(filter(tree.is_in_use, dead))
        ids = [product.id for product in tree.target.catalog.products if product.id in dead]
        return (
            (Code.LINK_FILTERED, f"leads to text that is not for {', '.join(ids)}") if ids else None
        )


_NO_ANCHOR = Code.LINK_ANCHOR, "names an anchor that the page lacks"
