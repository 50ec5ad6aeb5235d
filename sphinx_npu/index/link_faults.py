"""What is wrong with a link. `check` asks of every link, and the build of those that fail."""

from __future__ import annotations

import os
import re
from functools import cache
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote

from sphinx_npu.files import relative_path
from sphinx_npu.findings import Code
from sphinx_npu.index.links import LinkKind
from sphinx_npu.index.page_index import PageIndex
from sphinx_npu.markdown.placeholders import has_placeholder
from sphinx_npu.markdown.urls import is_remote
from sphinx_npu.project.resolver import Location


class LinkFault(NamedTuple):
    """Why a link or a picture leads nowhere, for some products or for all."""

    code: Code
    reason: str
    #: For a link that only some products lose: those that keep it.
    keeping: frozenset[str] = frozenset()

    def message(self, address: str, products: str = "") -> str:
        noun = "the picture" if self.code is Code.LINK_PICTURE else "the link to"
        return f"{noun} {unquote(address)[:200]!r} {self.reason} {products}".rstrip()


NO_PAGE = LinkFault(Code.LINK_MISSING, "leads to no page")
NO_ANCHOR = LinkFault(Code.LINK_ANCHOR, "names an anchor that the page lacks")
FILTERED = LinkFault(Code.LINK_FILTERED, "leads to text that is not for")
_FORGE_URL_PARTS = {"blob", "tree", "raw", "wiki"}
_LFS_POINTER = b"version https://git-lfs"
_OUTSIDE = LinkFault(Code.LINK_PICTURE, "lies outside the source tree, and is not copied")


class LinkJudge:
    """Finds what is wrong with an address. Each `of_` method gives None where nothing is."""

    def __init__(self, index: PageIndex) -> None:
        self.index, self.sources, self.project = index, index.sources, index.sources.project
        self._parts = cache(lambda page: list(index.parts(page)))
        self._addresses = cache(lambda path: {link.address for link in index.record(path).links})

    def of_link(self, kind: LinkKind, address: str, origin: str) -> LinkFault | None:
        """Return the fault of a link of any kind. `origin` is the page in which it stands."""
        # In an ordinary project, raw HTML may name a file as it will lie in the output.
        if kind is LinkKind.OTHER or (kind is LinkKind.MEDIA and not self.project.is_forge):
            return None
        if kind in {LinkKind.PICTURE, LinkKind.MEDIA}:
            return None if address.endswith("*") else self.of_picture(address, origin)[1]
        if kind is LinkKind.LABEL:
            return self.of_name(address, origin)[1]
        place, path = self.sources.resolver.link(origin, address), address.partition("#")[0]
        if is_remote(address) and not place.is_own:
            return None
        if kind not in {LinkKind.LINK, LinkKind.DOC}:
            return None if exists(place.file) else LinkFault(Code.LINK_MISSING, "leads to no file")
        if included := self._included_by_any_part(origin, address):
            return self.of_included(origin, included, place.anchor)
        if place.page:
            return self.of_page(place.page, place.anchor)
        if kind is LinkKind.DOC:
            pages = self.sources.resolver.listed(origin, address)
            return self.of_page(pages[0], "") if pages else NO_PAGE
        if path and not is_bare_word(path, place):
            return self.of_file(place)
        if (fault := self.of_anchor(origin, name := unquote(path) or place.anchor)) != NO_ANCHOR:
            return fault
        if self.index.pages_with_name(name):
            return self.of_name(name, origin)[1]
        return NO_ANCHOR if not path else NO_PAGE if self.project.is_forge else None

    def concerned(self, code: Code, address: str, origin: str) -> frozenset[str]:
        """Return the products whose readers would mind that a link in a page is dead."""
        if code is Code.LINK_FILTERED and (support := self.sources.support(origin)):
            return frozenset(filter(support.get, self.index.products))
        is_pattern = self.project.is_forge and has_placeholder(unquote(address))
        return frozenset() if is_pattern else self.index.products

    def cause(self, fault: LinkFault, address: str, origin: str) -> str:
        """Return a key that the dead links to one target share, however they spell it."""
        place, path = self.sources.resolver.link(origin, address), address.partition("#")[0]
        if fault.code not in {Code.LINK_ANCHOR, Code.LINK_FILTERED}:
            # A folder that has moved takes all links into it along.
            gone = takewhile(lambda folder: not exists(folder), place.file.parents)
            return f"missing {[place.file, *gone][-1]}"
        return f"{fault.code.slug} {(place.page or place.file) if path else origin}#{place.anchor}"

    def included_file(self, page: str, source: Path, address: str) -> Path | None:
        """Return the file that an address in `source` names, if it is shown as a part of the page.

        The page's own link to another page leads to that page, even if it is included.
        """
        own, *parts = (path for path, _ in self._parts(page))
        place, path = self.sources.resolver.link(page, address), re.split("[#?]", address)[0]
        if not (parts and path) or (source == own and place.page):
            return None
        named = [os.path.realpath(file) for file in (place.file, source.parent / unquote(path))]
        # The `doc` role names a file without its suffix.
        found = (p for name in named for p in parts if name in {str(p), str(p.with_suffix(""))})
        return next(found, None)

    def of_included(self, page: str, file: Path, anchor: str) -> LinkFault | None:
        """Return the fault of a link to a file that the page includes."""
        if anchor:
            return self.of_anchor(page, anchor)
        having = (products for path, products in self._parts(page) if path == file)
        return self._unless_all(frozenset().union(*having))

    def of_page(self, page: str, anchor: str) -> LinkFault | None:
        having = self.index.products_with(page)
        fault = self.of_anchor(page, anchor)
        if fault == NO_ANCHOR and having:
            return fault
        having &= fault.keeping if fault else having
        if having != self.index.products and self.project.settings.excludes_unsupported:
            # The user asked to leave those pages out, and cannot fix the links to them.
            trees = self.index.product_trees
            having |= {product for product in trees if page in trees[product].unsupported}
        return self._unless_all(having)

    def of_anchor(self, page: str | Path, anchor: str) -> LinkFault | None:
        having = self.index.products_with_anchor(page, anchor) if anchor else self.index.products
        return NO_ANCHOR if having is None else self._unless_all(having)

    def of_name(self, name: str, origin: str) -> tuple[str | None, LinkFault | None]:
        """Return the page that defines a label, and the fault of a link to it.

        An unknown name has neither, since it may be another project's.
        """
        pages = self.index.pages_with_name(name)
        if len(pages) > 1 and self.sources.is_bilingual:
            edition = self.sources.editions.of
            pages = sorted(pages, key=lambda page: edition(page) == edition(origin))
        having = (
            self.index.products_with(page) & (self.index.products_with_anchor(page, name) or set())
            for page in pages
        )
        return (pages[-1], self._unless_all(frozenset().union(*having))) if pages else (None, None)

    def of_file(self, place: Location) -> LinkFault | None:
        """Return the fault of a link that leads to no page of the project."""
        repository, is_source = self.project.repository, self.sources.syntax_of(place.file)
        if exists(place.file):
            is_checked = is_source and self.project.is_forge and place.file.is_file()
            lacks_anchor = is_checked and self.of_anchor(place.file, place.anchor) == NO_ANCHOR
            return NO_ANCHOR if lacks_anchor else None
        if is_source and place.name:
            return None if self.project.is_forge and _lies_in_empty_folder(place.file) else NO_PAGE
        # A copy of the docs alone lacks every other file, and a build makes some of its own.
        is_built = place.name or place.file.suffix in {".html", ".pdf", ".zip"}
        is_kept = self.project.is_forge or not (is_built or repository.ignores(place.file))
        is_inside = is_kept and place.file.is_relative_to(repository.root)
        is_lacking = is_inside and repository.is_whole and not _lies_in_empty_folder(place.file)
        # Above a checkout's top, a forge has only its own pages and other repositories' files.
        is_above = not is_inside and self.project.is_forge and repository.is_checkout
        way = relative_path(place.file, repository.root).split("/")
        if is_lacking or (is_above and is_source and _FORGE_URL_PARTS.isdisjoint(way)):
            return LinkFault(Code.LINK_MISSING, "leads to no file in the repository")
        return None

    def of_picture(self, address: str, origin: str) -> tuple[Location, LinkFault | None]:
        """Return a picture's place and its fault. Its name may itself hold a `%` or a `#`."""
        places = [self.sources.resolver.link(origin, each) for each in (address, quote(address))]
        found = next((place for place in places if os.path.isfile(place.file)), None)  # noqa: PTH113
        place, is_forge = found or places[0], self.project.is_forge
        if not is_forge and (found or "_static" in address.split("/")):
            return place, None
        if not self.is_inside(place):
            return place, _OUTSIDE
        return place, None if found else LinkFault(Code.LINK_PICTURE, "is missing")

    def is_inside(self, place: Location) -> bool:
        """Return whether a file lies in the source tree, once symbolic links are followed."""
        real = Path(os.path.realpath(place.file))
        return bool(place.name) and real.is_relative_to(self.sources.root)

    def _included_by_any_part(self, page: str, address: str) -> Path | None:
        parts = [path for path, _ in self._parts(page)]
        sources = (path for path in parts if len(parts) > 1 and address in self._addresses(path))
        return next(filter(None, (self.included_file(page, s, address) for s in sources)), None)

    def _unless_all(self, having: frozenset[str]) -> LinkFault | None:
        return None if having >= self.index.products else FILTERED._replace(keeping=having)


def exists(file: Path) -> bool:
    """Return whether a file exists. A name that is too long gives False, and no error."""
    return os.path.exists(file)  # noqa: PTH110 (pathlib raises for a long name)


def _lies_in_empty_folder(file: Path) -> bool:
    """Return whether the nearest folder that exists is empty, as an uncloned submodule is."""
    folder = next(each for each in file.parents if exists(each))
    return folder.is_dir() and not any(folder.iterdir())


def is_bare_word(path: str, place: Location) -> bool:
    """Return whether an address is a word, as in `[text](name)`: perhaps an anchor or a label."""
    return not {*"/."} & {*path} and not exists(place.file)


def is_lfs_pointer(file: Path) -> bool:
    """Return whether a file is a Git LFS pointer in place of its content."""
    try:
        with file.open("rb") as opened:
            return opened.read(len(_LFS_POINTER)) == _LFS_POINTER
    except (OSError, ValueError):
        return False
