"""A folder of pages: what the filter can only decide by looking at more than one file."""

from __future__ import annotations

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from sphinx_npu.findings import Code, Finding
from sphinx_npu.markers import clipping
from sphinx_npu.markers.blocks import Block, Syntax
from sphinx_npu.markers.draft import Draft
from sphinx_npu.markers.references import MAY_REFER, Entry, Include, includes, toctree_entries
from sphinx_npu.markers.selection import MAY_BE_CONDITIONAL, Editor, Selection, select
from sphinx_npu.products.target import Target

# A page that starts with an ordinary line and has no `:npu:` field cannot vanish by itself.
_MAY_VANISH = re.compile(r"\A\ufeff?\s*(?:---|<|[:`~]{3}|\.\.|[{:]npu)|^:npu:", re.I | re.M)
_ORPHAN = re.compile(r"^:orphan:|^orphan:", re.MULTILINE)
_MAX_INCLUDE_DEPTH = 20


class Unreadable(Exception):
    def __init__(self, path: Path, line: int, cause: str) -> None:
        self.finding = Finding(str(path), line, Code.SOURCE_UNREADABLE, cause)
        super().__init__(str(self.finding))


def read_source(path: Path, encoding: str = "utf-8") -> str:
    """The file's text, with its line ends as they are."""
    try:
        data = path.read_bytes()
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        cause = f"this is not {encoding.removesuffix('-sig')} text ({error.reason}); it is left out"
        raise Unreadable(path, line, cause) from None
    except (OSError, LookupError, ValueError) as error:
        cause = getattr(error, "strerror", None) or str(error)
        raise Unreadable(path, 1, f"cannot read this file ({cause}); it is left out") from None


@dataclass
class Sources:
    """The pages of a project, named as in a toctree."""

    root: Path
    pages: Mapping[str, Path]
    syntaxes: Mapping[str, Syntax]
    root_page: str = "index"
    encoding: str = "utf-8"
    #: Whether a toctree's glob pattern matches a page's name.
    matches: Callable[[str, str], object] = lambda name, pattern: Path(name).match(pattern)

    def syntax_of(self, path: Path) -> Syntax | None:
        name = path.name.lower()
        return next(
            (s for suffix, s in self.syntaxes.items() if name.endswith(suffix.lower())), None
        )

    def text_or_nothing(self, path: Path) -> str:
        try:
            return read_source(path, self.encoding)
        except Unreadable:
            return ""

    def resolve(self, page: str, target: str) -> str:
        """A path as Sphinx reads it in a page: from the root if it starts with a slash."""
        return posixpath.normpath(posixpath.join("/", page, "..", target)).lstrip("/")

    def file(self, page: str, target: str) -> Path:
        folder = self.root if target.startswith("/") else (self.root / page).parent
        path = folder / target.lstrip("/")
        try:
            return path.resolve()
        except (OSError, RuntimeError, ValueError):  # A loop of links, or no possible name.
            return path

    def listed_by(self, page: str, entry: Entry) -> list[str]:
        name = self.resolve(page, entry.target)
        if entry.is_glob:
            return [other for other in self.pages if other != page and self.matches(other, name)]
        name = next((name.removesuffix(s) for s in self.syntaxes if name.endswith(s)), name)
        return [name] if name in self.pages else []

    @cached_property
    def page_at(self) -> dict[Path, str]:
        return {Path(os.path.realpath(path)): page for page, path in self.pages.items()}

    @cached_property
    def survey(self) -> dict[str, str | Unreadable]:
        """The pages that may bear on which pages exist for a product, with their text."""
        found: dict[str, str | Unreadable] = {}
        for page, path in self.pages.items():
            try:
                text = read_source(path, self.encoding) if self.syntax_of(path) else ""
            except Unreadable as error:
                found[page] = error
                continue
            if MAY_REFER.search(text) or (
                _MAY_VANISH.search(text) and MAY_BE_CONDITIONAL.search(text)
            ):
                found[page] = text
        return found


@dataclass
class Filtered:
    """A page for one target, with the files that it includes."""

    files: dict[Path, Selection] = field(default_factory=dict)
    #: The pages that its toctrees and includes name, and whether the target sees that.
    edges: list[tuple[str, bool]] = field(default_factory=list)
    #: Files that only hidden text includes.
    hidden_files: set[Path] = field(default_factory=set)

    @property
    def findings(self) -> Iterator[Finding]:
        for selection in self.files.values():
            yield from selection.findings


#: Stores a filtered copy of a file, and gives its path.
Relocate = Callable[[Path, Selection], Path]


class TreeFilter:
    def __init__(self, sources: Sources, target: Target) -> None:
        self.sources = sources
        self.target = target
        #: The pages that do not exist for the target.
        self.withheld: set[str] = set()
        #: What is wrong in those pages, which nothing else will read.
        self.findings: list[Finding] = []
        self._find_withheld()

    def page(
        self, page: str, text: str, relocate: Relocate | None = None, editor: Editor | None = None
    ) -> Filtered:
        """`editor` is applied to the page after the tree's own edits."""
        path = self.sources.pages[page]
        walk = _PageWalk(self, page, relocate)
        walk.visit(path, text, self.sources.syntax_of(path) or Syntax.MARKDOWN, editor)
        return walk.result

    def _find_withheld(self) -> None:
        withheld: set[str] = set()
        surveyed: dict[str, Filtered] = {}
        for page, text in self.sources.survey.items():
            if isinstance(text, Unreadable):
                withheld.add(page)
                self.findings.append(text.finding)
                continue
            surveyed[page] = self.page(page, text)
            if surveyed[page].files[self.sources.pages[page]].withheld:
                withheld.add(page)
        self.withheld = self._with_unreached(withheld, surveyed)
        for page in self.withheld & surveyed.keys():
            self.findings += surveyed[page].findings

    def _with_unreached(self, withheld: set[str], surveyed: dict[str, Filtered]) -> set[str]:
        """Add the pages that are listed or included, but only by what the target does not see."""
        seen_from: dict[str, set[str]] = defaultdict(set)
        for page, filtered in surveyed.items():
            for other, visible in filtered.edges:
                seen_from[other] |= {page} if visible and other != page else set()
        seen_from.pop(self.sources.root_page, None)
        while unreached := {
            page for page in seen_from.keys() - withheld if seen_from[page] <= withheld
        }:
            for page in unreached:
                del seen_from[page]
                if not _ORPHAN.search(self.sources.text_or_nothing(self.sources.pages[page])):
                    withheld.add(page)
        return withheld


class _PageWalk:
    """Filters one page and, depth first, the files that it includes."""

    def __init__(self, tree: TreeFilter, page: str, relocate: Relocate | None) -> None:
        self.tree = tree
        self.sources = tree.sources
        self.page = page
        self.relocate = relocate
        self.result = Filtered()
        self.open: list[Path] = []

    def visit(self, path: Path, text: str, syntax: Syntax, then: Editor | None = None) -> Selection:
        def edit(draft: Draft, blocks: list[Block]) -> None:
            self._drop_entries(draft, blocks)
            for include in includes(draft, blocks):
                self._follow(draft, include)
            if then:
                then(draft, blocks)

        self.open.append(path)
        editor = edit if then or MAY_REFER.search(text) else None
        selection = select(text, syntax, self.tree.target, str(path), editor)
        self.result.files[self.open.pop()] = selection
        return selection

    def _drop_entries(self, draft: Draft, blocks: list[Block]) -> None:
        for entry in toctree_entries(draft, blocks):
            listed = self.sources.listed_by(self.page, entry)
            self.result.edges += [(page, entry.visible) for page in listed]
            if listed and self.tree.withheld.issuperset(listed):
                draft.hide_all(entry.line.ranges)

    def _follow(self, draft: Draft, include: Include) -> None:
        path = self.sources.file(self.page, include.target)
        # `raw` is docutils' own, and knows neither the page nor the root.
        is_raw = include.directive.name == "raw"
        if is_raw:
            path = Path(os.path.realpath(self.open[-1].parent / include.target))
        if include.parsed_as and path in self.sources.page_at:
            self.result.edges.append((self.sources.page_at[path], include.visible))
        if not include.visible:
            self.result.hidden_files.add(path)
            return
        syntax = include.parsed_as or self.sources.syntax_of(path)
        if syntax is None or path in self.open or len(self.open) > _MAX_INCLUDE_DEPTH:
            return
        encoding = include.directive.options.get("encoding")
        try:
            text = read_source(path, encoding.value if encoding else self.sources.encoding)
        except Unreadable:
            return  # The directive will fail too, and say why.
        if include.parsed_as:
            selection = self.visit(path, text, syntax)
        else:
            selection = select(text, syntax, self.tree.target, str(path))
            self.result.files.setdefault(path, selection)
        if not selection.changed:
            return
        if self.relocate and not include.has_read_event:
            copy = self.relocate(path, selection)
            from_root = Path(os.path.relpath(copy, self.sources.root)).as_posix()
            draft.replace(*include.range, str(copy) if is_raw else f"/{from_root}")
            if encoding:
                draft.hide(*encoding.range)
        clipping.adjust(draft, include.directive, selection)
