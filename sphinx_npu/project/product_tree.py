"""Filter what takes more than one file: which pages exist, toctree entries and includes."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from operator import or_
from pathlib import Path

from sphinx_npu.files import sphinx_path
from sphinx_npu.filter import include_options
from sphinx_npu.filter.audiences import Audience, Audiences
from sphinx_npu.filter.directive_files import (
    DATA_DIRECTIVES,
    Include,
    includes,
    may_name_files,
    toctree_entries,
)
from sphinx_npu.filter.draft import Draft
from sphinx_npu.filter.mentions import Mention
from sphinx_npu.filter.scan.blocks import Block, Syntax
from sphinx_npu.filter.select import Editor, Selection, select
from sphinx_npu.findings import Finding
from sphinx_npu.markdown.api_sections import Api, drop_apis
from sphinx_npu.products.target import Target
from sphinx_npu.project.menu_items import MenuItem, with_address
from sphinx_npu.project.navigation import pruning
from sphinx_npu.project.navigation.entries import Navigation
from sphinx_npu.project.navigation.placement import navigation_of
from sphinx_npu.project.reading import Unreadable, read_source
from sphinx_npu.project.sources import ORPHAN, Sources

_MAX_INCLUDE_DEPTH = 20


@dataclass(frozen=True)
class PlacedMention:
    """A mention, once for each time that its file is included."""

    path: Path
    mention: Mention
    #: The offsets of the directives through which it reaches the page.
    route: tuple[int, ...]


@dataclass
class Filtered:
    """A page for one target, with the files that it includes."""

    files: dict[Path, Selection] = field(default_factory=dict)
    mentions: list[PlacedMention] = field(default_factory=list)
    #: The pages that its toctrees and includes name, and whether the target sees that.
    edges: list[tuple[str, bool]] = field(default_factory=list)
    #: Who sees what, if that was asked for, and the files and lines that include each file.
    audiences: Audiences | None = None
    included_at: dict[Path, list[tuple[Path, int]]] = field(default_factory=dict)

    def audience_at(self, path: Path, line: int, depth: int = 0) -> Audience:
        assert self.audiences is not None
        own = self.audiences.lines[str(path)].get(line, self.audiences.everyone)
        places = self.included_at.get(path, []) if depth < _MAX_INCLUDE_DEPTH else []
        outer = [self.audience_at(*place, depth + 1) for place in places]
        return own & reduce(or_, outer) if outer else own

    @property
    def findings(self) -> Iterator[Finding]:
        for selection in self.files.values():
            yield from selection.findings


#: Stores a filtered copy of a file, and gives its path.
Relocate = Callable[[Path, Selection], Path]


class ProductTree:
    """The pages that exist for one target, and each one's filtered text."""

    def __init__(self, sources: Sources, target: Target) -> None:
        self.sources = sources
        self.target = target
        #: The pages that do not exist for the target.
        self.withheld: set[str] = set()
        #: Those of them that are left out only because they say that they do not support it.
        self.unsupported: set[str] = set()
        #: What is wrong in those pages, which nothing else will read.
        self.findings: list[Finding] = []
        #: The pages that a toctree or an include names.
        self.named: set[str] = set()
        self._is_settled = False
        self._find_withheld()
        self._is_settled = True

    @cached_property
    def navigation(self) -> Navigation | None:
        """The sidebar that the menus give. None where toctrees give it."""
        menus, project = self.sources.menus, self.sources.project
        if not menus.are_used:
            return None
        return navigation_of(menus, project.root_page, project.name, self.target, self.withheld)

    @cached_property
    def product_trees(self) -> Mapping[str, ProductTree]:
        """The tree of each product that the target covers."""
        if self.target.product:
            return {self.target.label: self}
        return {each.label: ProductTree(self.sources, each) for each in self.target.each_product()}

    def target_of(self, page: str) -> Target:
        """Return the target, narrowed to the published products that have the page."""
        if self.target.product or not self.target.published or not self._is_settled:
            return self.target
        return self.target.within(
            p for p, t in self.product_trees.items() if page not in t.withheld
        )

    def prunes(self, page: str) -> bool:
        """Return whether it is a menu, whose entries for withheld pages are dropped."""
        return bool(self.withheld) and self.sources.menus.is_menu(page)

    def lacking_apis(self, page: str) -> list[Api]:
        """Return the APIs that are left out of a page, since the product lacks them."""
        if not self.sources.project.settings.excludes_unsupported:
            return []
        ids = [each.label for each in self.target.each_product()]
        apis = self.sources.apis(page)
        return [api for api in apis if all(api.support.get(id_) is False for id_ in ids)]

    def page(
        self,
        page: str,
        text: str,
        relocate: Relocate | None = None,
        editor: Editor | None = None,
        *,
        with_audiences: bool = False,
        with_rules: bool = False,
        stands_alone: bool = False,
    ) -> Filtered:
        """Filter a page and the files that it includes. `editor` runs after the tree's edits."""
        path = self.sources.pages[page]
        walk = _PageWalk(self, page, relocate, stands_alone=stands_alone, with_rules=with_rules)
        if with_audiences:
            # Text under a condition gets its label even if all that are published see it.
            everyone = replace(self.target, published=None).each_product()
            walk.result.audiences = Audiences(everyone)
        walk.visit(path, text, self.sources.syntax_of(path) or Syntax.MARKDOWN, editor)
        return walk.result

    def _find_withheld(self) -> None:
        withheld: set[str] = set()
        unreadable: set[str] = set()
        surveyed: dict[str, Filtered] = {}
        for page, text in self.sources.survey.items():
            if isinstance(text, Unreadable):
                unreadable.add(page)
                self.findings.append(text.finding)
                continue
            surveyed[page] = self.page(page, text)
            if surveyed[page].files[self.sources.pages[page]].withheld:
                withheld.add(page)
        twins, root = self.sources.editions.counterparts, self.sources.root_page
        if self.sources.project.settings.excludes_unsupported and (product := self.target.product):
            for page in self.sources.pages.keys() - withheld - unreadable - {root}:
                stated = self.sources.support(page) or (
                    page in twins and self.sources.support(twins[page])
                )
                if (stated or {}).get(product.id) is False:
                    self.unsupported.add(page)
        withheld |= {twins[page] for page in withheld & twins.keys()} - {root}
        if original := self.sources.original:
            theirs = ProductTree(original, self.target)
            lost = {page for page in theirs.withheld if original.text_of(page)} - {root}
            withheld |= lost & self.sources.pages.keys()
            self.unsupported |= theirs.unsupported & withheld
        withheld |= unreadable | self.unsupported
        if self.target.published and not self.target.product:
            trees = self.product_trees.values()
            withheld |= set.intersection(*(tree.withheld for tree in trees))
            self.unsupported |= withheld & set().union(*(tree.unsupported for tree in trees))
        while more := self._unlisted(withheld, surveyed) - withheld:
            withheld |= more
        self.withheld = withheld
        for page in withheld & surveyed.keys():
            self.findings += surveyed[page].findings

    def _unlisted(self, withheld: set[str], surveyed: dict[str, Filtered]) -> set[str]:
        """Return the pages that only hidden entries name, and their counterparts."""
        sources, editions = self.sources, self.sources.editions
        hidden = self._with_unreached(set(withheld), surveyed) - withheld
        if sources.menus.are_used:
            listed = sources.listings.hidden(self.target, withheld) - withheld
            hidden.update(page for page in listed if not ORPHAN.search(sources.text_of(page)))
        for page in hidden & editions.counterparts.keys():
            # A translated menu may be out of date, so it does not overrule the original.
            twin = editions.counterparts[page]
            if not (editions.is_translation(page) and self._is_named(twin)):
                hidden.add(twin)
        return hidden - {sources.root_page}

    def _is_named(self, page: str) -> bool:
        menus = self.sources.menus
        return page in self.named or (menus.are_used and page in self.sources.listings.named)

    def _with_unreached(self, withheld: set[str], surveyed: dict[str, Filtered]) -> set[str]:
        """Add the pages that are listed or included, but only by what the target does not see."""
        seen_from: dict[str, set[str]] = defaultdict(set)
        for page, filtered in surveyed.items():
            for other, visible in filtered.edges:
                seen_from[other] |= {page} if visible and other != page else set()
        toc = self.sources.project.external_toc
        for page, other in toc.edges(self.sources.resolver) if toc else ():
            seen_from[other].add(page)
        self.named = set(seen_from)
        seen_from.pop(self.sources.root_page, None)
        while unreached := {
            page for page in seen_from.keys() - withheld if seen_from[page] <= withheld
        }:
            for page in unreached:
                del seen_from[page]
                if not ORPHAN.search(self.sources.text_of(page)):
                    withheld.add(page)
        return withheld


class _PageWalk:
    """Filters one page and, depth first, the files that it includes."""

    def __init__(
        self, tree: ProductTree, page: str, relocate: Relocate | None, **options: bool
    ) -> None:
        self.options = options
        self.tree = tree
        self.sources, self.resolver = tree.sources, tree.sources.resolver
        self.page = page
        self.relocate = relocate
        self.result = Filtered()
        self.open: list[Path] = []
        self.route: list[int] = []
        #: For each open file, whom it is filtered for.
        self.targets = [tree.target_of(page)]
        #: The source and the filtered text of each file that was included, at any depth.
        self.parsed: list[tuple[str, str]] = []

    def visit(self, path: Path, text: str, syntax: Syntax, then: Editor | None = None) -> Selection:
        def edit(draft: Draft, blocks: list[Block]) -> None:
            self._drop_entries(draft, blocks)
            if prunes_menu:
                self._drop_menu_entries(draft, blocks)
            if lacking:
                drop_apis(draft, blocks, self.tree.target)
            for include in includes(draft, blocks):
                self._follow(draft, include)
            if then:
                then(draft, blocks)

        prunes_menu = self.tree.prunes(self.page)
        lacking = not self.open and self.tree.lacking_apis(self.page)
        self.open.append(path)
        editor = edit if then or prunes_menu or lacking or may_name_files(text) else None
        target, audiences = self.targets[-1], self.result.audiences
        if "npu:" in text:  # A product's name is written in the page's language.
            target = replace(target, language=self.sources.language(self.page))
        selection = select(text, syntax, target, str(path), editor, audiences, **self.options)
        self.result.files[self.open.pop()] = selection
        self.result.mentions += [
            PlacedMention(path, m, tuple(self.route)) for m in selection.mentions
        ]
        return selection

    def _drop_entries(self, draft: Draft, blocks: list[Block]) -> None:
        for entry in toctree_entries(draft, blocks):
            listed = self.resolver.listed(self.page, entry.target, entry.is_glob)
            self.result.edges += [(page, entry.visible) for page in listed]
            if not entry.visible and entry.target.startswith("/"):
                # Its writer may have counted from the root of a project inside this one.
                meant = f"/{self.resolver.inner_project(self.page)}{entry.target}"
                hidden = self.resolver.listed(self.page, meant, entry.is_glob)
                self.result.edges += [(page, False) for page in hidden if page not in listed]
            if listed and self.tree.withheld.issuperset(listed):
                draft.hide_all(entry.line.ranges)

    def _drop_menu_entries(self, draft: Draft, blocks: list[Block]) -> None:
        menus, withheld = self.sources.menus, self.tree.withheld

        def is_gone(item: MenuItem) -> bool:
            item = with_address(item, draft.text)
            if folder := menus.folder_named(self.page, item):
                return withheld.issuperset(folder.each_page())
            return menus.page_of(self.page, item) in withheld

        pruning.drop_list_items(draft, blocks, is_gone)
        if menus.prunes_rows(self.page):
            pruning.drop_rows(draft, blocks, is_gone)

    def _follow(self, draft: Draft, include: Include) -> None:
        path = self.resolver.file(self.page, include.target)
        is_raw = include.directive.name == "raw"
        if include.directive.name in DATA_DIRECTIVES and (is_raw or include.target[0] != "/"):
            path = Path(os.path.realpath(self.open[-1].parent / include.target))
        if include.parsed_as and (page := self.resolver.page_at(path)):
            self.result.edges.append((page, include.visible))
        if not include.visible:
            draft.included.append((self.sources.text_or_nothing(path), ""))
            return
        syntax = self.sources.syntax_shown_by(include, path)
        target = self.targets[-1].within(draft.audience_at(include.directive.start))
        if syntax is None or path in self.open or len(self.open) > _MAX_INCLUDE_DEPTH:
            return
        encoding = include.directive.options.get("encoding")
        try:
            text = read_source(path, encoding.value if encoding else self.sources.project.encoding)
        except Unreadable:
            return  # The directive will fail too, and say why.
        if include.parsed_as:
            place = self.open[-1], draft.lines.index(include.directive.start) + 1
            self.result.included_at.setdefault(path, []).append(place)
            self.route.append(include.directive.start)
            known = len(self.parsed)
            self.targets.append(target)
            selection = self.visit(path, text, syntax)
            self.targets.pop()
            self.route.pop()
            self.parsed.append((text, selection.text))
            draft.included += self.parsed[known:]
        else:
            selection = select(text, syntax, target, str(path))
            self.result.files.setdefault(path, selection)
        if not selection.changed:
            return
        if self.relocate and not include.has_read_event:
            copy = self.relocate(path, selection)
            name = str(copy) if is_raw else sphinx_path(copy, self.sources.root)
            draft.replace(*include.range, name)
            if encoding:
                draft.hide(*encoding.range)
        include_options.adjust(draft, include.directive, selection)
