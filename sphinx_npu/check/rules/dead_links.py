"""Links, anchors and pictures that are dead, for all products or for some."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from pathlib import Path

from sphinx_npu.check.rules.site import hiding_entry
from sphinx_npu.findings import Code, Finding
from sphinx_npu.index.anchors import bare, host_spelling
from sphinx_npu.index.link_faults import NO_ANCHOR, LinkFault, LinkJudge, exists
from sphinx_npu.index.links import LinkKind
from sphinx_npu.index.page_index import PageIndex
from sphinx_npu.index.record import Link
from sphinx_npu.project.copied_files import filtered_copy

_NOT_ADDED = LinkFault(Code.LINK_MISSING, "leads to a file that is not added to git")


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
                    yield from self._on_git_host(page, path, link) if audience else ()
                    continue
                dead = (audience - fault.keeping) & self.index.products_with(page)
                if not (dead := dead & self.judge.concerned(fault.code, link.address, page)):
                    continue
                named = self._losing(page, link, dead) if fault.code is Code.LINK_FILTERED else ""
                if named or fault.code is not Code.LINK_FILTERED:
                    message = fault.message(link.address, named)
                    cause = self.judge.cause(fault, link.address, page)
                    target = self.sources.resolver.link(page, link.address).page
                    if named and target and (entry := hiding_entry(self.index, target, dead)):
                        message += f"; {entry}"
                        cause = f"unseen {self.sources.pages[target]}"
                    if inner := self._project_it_works_in(page, link):
                        message += f"; check {inner} by itself, since it has its own conf.py"
                        cause = f"project {inner}"
                    where = str(path), link.line
                    yield Finding(*where, fault.code, message, link.columns, cause=cause)

    def misleading_links(self, page: str) -> Iterator[Finding]:
        """Yield each link whose text names another file or folder beside its target."""
        path = self.sources.pages[page]
        for link in self.index.record(path).links:
            if not link.name or "#" in link.address or not link.products & self.index.products:
                continue
            file = self.sources.resolver.link(page, link.address).file
            named = file.parent / (link.name.removesuffix(file.suffix) + file.suffix)
            if named != path and _is_mix_up(named, file):
                message = f"the link says {link.name}, but leads to {file.name}"
                yield Finding(str(path), link.line, Code.SIGNATURE_LINK, message, link.columns)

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

    def _project_it_works_in(self, page: str, link: Link) -> str:
        """Return the Sphinx project inside this one from whose root a dead link would lead on."""
        inner, address = self.sources.resolver.inner_project(page), link.address
        if link.kind is LinkKind.DOC:  # Sphinx lets no `..` leave the root.
            address = posixpath.normpath(posixpath.join(page.removeprefix(inner), "..", address))
        is_rooted = inner and address.startswith("/")
        works = is_rooted and not self.judge.of_link(link.kind, f"/{inner}{address}", page)
        return inner if works else ""

    def _on_git_host(self, page: str, path: Path, link: Link) -> Iterator[Finding]:
        """Yield the fault of a link that works in a build, but not among the committed files."""
        sources, project = self.sources, self.sources.project
        place, where = sources.resolver.link(page, link.address), (str(path), link.line)
        if project.repository.is_left_out_of_commit(place.file):
            message = _NOT_ADDED.message(link.address)
            yield Finding(
                *where, Code.LINK_MISSING, message, link.columns, cause=f"new {place.file}"
            )
        target = page if link.address.startswith("#") else place.page
        if place.anchor and project.is_forge and target and sources.is_markdown(target):
            anchors = self.index.record(sources.pages[target]).anchors.get(bare(place.anchor), [])
            names = {host_spelling(each.name) for each in anchors}
            if names and host_spelling(place.anchor) not in names:
                meant = f"#{anchors[0].name}"
                message = f"{NO_ANCHOR.message(link.address)}; a git host needs {meant!r}"
                cause = f"anchors {sources.pages[target]}"
                yield Finding(*where, Code.LINK_ANCHOR, message, link.columns, cause=cause)

    def _losing(self, page: str, link: Link, dead: frozenset[str]) -> str:
        """Return the products that are worth naming, of those for which a link is dead."""
        target = self.sources.resolver.link(page, link.address).page
        menus = self.sources.menus
        is_entry = link.entry is not None or (link.is_in_row and menus.prunes_rows(page))
        if is_entry and target and menus.is_menu(page):
            # A menu's entry for a page that a product lacks is dropped, and so is no dead link.
            dead -= {p for p, tree in self.index.product_trees.items() if target in tree.withheld}
        return ", ".join(each.id for each in self.index.target.catalog.products if each.id in dead)


def _is_mix_up(named: Path, file: Path) -> bool:
    """Return whether both exist, and have names so alike that one was taken for the other."""
    ours, theirs = named.stem.lower(), file.stem.lower()
    if ours == theirs or not (exists(named) and exists(file)) or named.is_dir() != file.is_dir():
        return False
    # A page such as `Queue-overview` stands for its subject.
    is_part = file.suffix == ".md" and re.match(f"{re.escape(ours)}[^a-z0-9]", theirs)
    return not is_part and SequenceMatcher(None, ours, theirs).ratio() >= 0.6
