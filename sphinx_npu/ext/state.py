"""What is kept about each page between builds, and what lives for one build only.

The environment may be published. `ext.output.redaction` keeps hidden text out of it.
"""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from docutils import nodes
from sphinx.builders import Builder

from sphinx_npu.check.rules.statements import Statements
from sphinx_npu.check.suppression import Suppression
from sphinx_npu.filter.audiences import Audience
from sphinx_npu.filter.marked import source_line
from sphinx_npu.filter.mentions import Topic
from sphinx_npu.findings import Finding
from sphinx_npu.index.link_faults import LinkJudge
from sphinx_npu.index.options.option import Option
from sphinx_npu.index.page_index import PageIndex
from sphinx_npu.ledger import Ledger, Record
from sphinx_npu.products.conditions import Condition
from sphinx_npu.products.target import Target
from sphinx_npu.project.languages import locale_of
from sphinx_npu.project.navigation.entries import Entry, GeneratedPage, Navigation
from sphinx_npu.project.product_tree import Filtered, PlacedMention, ProductTree
from sphinx_npu.project.sources import Project, Sources
from sphinx_npu.site.templating import Templates
from sphinx_npu.unread import Unread

#: The builders whose output is a site, with a file for each page.
SITE_BUILDERS = frozenset({"html", "dirhtml"})


# Tuples, since a large site pickles tens of thousands of these two in every build.
class Destination(NamedTuple):
    """Where a link may lead: a page, a place in it, or a name that any page may define."""

    page: str | None = None
    anchor: str | None = None
    name: str | None = None
    #: Whether it is for us, not MyST, to say that nothing is there.
    is_ours: bool = False


class Label(NamedTuple):
    """A label that a page defines."""

    id: str
    #: None if a reference to it must bring its own text.
    title: str | None


class SidebarBranch(NamedTuple):
    """The children of an entry of the sidebar."""

    name: str
    #: The HTML of each.
    items: list[str]


class LinkUse(NamedTuple):
    """A link of a page: where it leads, how it is written, and where it stands."""

    destination: Destination
    written: str
    path: str
    line: int


@dataclass(frozen=True)
class Use:
    """A role or a directive that is checked once every page is read."""

    topic: Topic
    text: str
    path: str
    line: int
    #: The ids of the products that see it.
    audience: tuple[str, ...]
    #: What it stands under, as far as the build leaves that open.
    conditions: tuple[Condition, ...] = ()
    #: A directive's options, each with its line.
    options: tuple[tuple[str, tuple[str, int]], ...] = ()


@dataclass(frozen=True)
class OptionEntry:
    """An `npu:option` entry, as tables and links need it."""

    option: Option
    anchor: str
    summary: str
    products: tuple[str, ...]


@dataclass
class OptionTable:
    """The rows of one `npu:option-table`."""

    #: Each with its page.
    rows: list[tuple[str, OptionEntry]]
    needs_products: bool


@dataclass(frozen=True)
class Generated:
    """What an entry or a matrix is made from."""

    template: str
    patterns: tuple[str, ...]
    audience: tuple[str, ...]
    is_matrix: bool


@dataclass
class LineMap:
    """The source's line number for each line of a file that the filter changed."""

    #: The author's file, which differs from the one read if that is a filtered copy.
    path: str
    numbers: list[int]


@dataclass
class PageState:
    """What reading a page recorded. It is pickled with the environment."""

    findings: list[Finding] = field(default_factory=list)
    #: In a pickled environment, the cache key of the findings that `ext.output.redaction` took.
    set_aside: str = ""
    #: The checksum of each file that it was read from.
    inputs: dict[str, str] = field(default_factory=dict)
    #: What lay at each address on which its doctree depends.
    addresses: dict[str, tuple[bool, str | None]] = field(default_factory=dict)
    line_maps: dict[str, LineMap] = field(default_factory=dict)
    #: The included file of each warning that MyST gives under the page's name, by line and kind.
    warning_sources: dict[tuple[int, str], str] = field(default_factory=dict)
    #: Whether a condition escaped the filter, so that even the filtered source holds hidden text.
    has_unfiltered_text: bool = False
    #: The checksum of its filtered source, if that waits among the doctrees to be published.
    kept_source: str = ""
    #: The id that each name after a `#` stands for.
    anchors: dict[str, str] = field(default_factory=dict)
    labels: dict[str, Label] = field(default_factory=dict)
    #: The files that its raw HTML shows, by their paths from the source folder.
    media: set[str] = field(default_factory=set)
    #: A digest of all that a link or a toctree may take from the page.
    outline: str = ""
    has_toctree: bool = False
    has_formulas: bool = False
    #: For the landing page.
    summary: str = ""
    links: list[LinkUse] = field(default_factory=list)
    uses: list[Use] = field(default_factory=list)
    #: Where it shows a picture that is a Git LFS pointer: the picture, and the file and line.
    pointers: list[tuple[str, str, int]] = field(default_factory=list)
    #: What it was given from the navigation.
    place: str = ""
    #: The anchor of each `npu:operator` entry.
    entries: dict[str, str] = field(default_factory=dict)
    options: list[OptionEntry] = field(default_factory=list)
    #: What its support section says of this build's products. None if it has none.
    support: dict[str, bool] | None = None
    #: The same for each API of a page that has many, after its title and its anchor.
    apis: list[tuple[str, str, dict[str, bool]]] = field(default_factory=list)
    #: In the all-products view, who sees each definition of a label or an object.
    definitions: dict[str, list[Audience]] = field(default_factory=dict)
    #: A digest of the text that each entry and matrix was read from.
    generated: dict[Generated, str] = field(default_factory=dict)
    #: For a page that other products may reuse, the digests of its `PageKey`.
    key: str = ""
    filling: str = ""


@dataclass
class CheckedPage:
    """The verdicts and findings of one file, for `npu_coverage`."""

    records: list[Record]
    findings: list[Finding]
    advice: list[Finding] = field(default_factory=list)


@dataclass
class Reading:
    """The page being parsed."""

    docname: str
    filtered: Filtered
    #: The author's file for each filtered copy.
    originals: dict[Path, Path] = field(default_factory=dict)
    #: The page's mentions by their text, and as each product sees them. Made on first use.
    mentions: dict[tuple[Topic, str], list[PlacedMention]] | None = None
    seen_by: dict[str, set[PlacedMention]] = field(default_factory=dict)
    claimed: set[PlacedMention] = field(default_factory=set)
    #: The labels of its Markdown footnotes, and its link definitions, for its translations.
    footnotes: set[str] = field(default_factory=set)
    link_definitions: dict[str, object] = field(default_factory=dict)

    #: The place of the directive whose generated text is being parsed.
    generating: tuple[str, int] | None = None
    _by_source: dict[str | None, Path] = field(default_factory=dict)

    def original(self, source: str | None) -> Path:
        if source not in self._by_source:
            path = Path(source or "").absolute()
            if path not in self.filtered.files:
                path = path.resolve()
            self._by_source[source] = self.originals.get(path, path)
        return self._by_source[source]

    def locate(self, source: str | None, line: int | None) -> tuple[str, int]:
        """Return the author's file and line, for a place in filtered text."""
        path = self.original(source)
        selection = self.filtered.files.get(path)
        return str(path), selection.source_line(line or 1) if selection else line or 1

    def audience_at(self, source: str, line: int) -> Audience:
        path = self.original(source)
        selection = self.filtered.files.get(path)
        numbers = selection.draft_numbers if selection else None
        return self.filtered.audience_at(path, source_line(numbers, line))

    def are_exclusive(self, *blocks: nodes.Element) -> bool:
        """Return whether no product sees both of two blocks."""
        if self.filtered.audiences is None:
            return False
        one, other = (self.audience_at(each.source or "", each.line or 1) for each in blocks)
        return one.excludes(other)


@dataclass
class Build:
    """The state of one build, which all handlers share. It is never pickled."""

    project: Project
    #: The project's, with the builder's tags.
    configured: Target
    #: The same, narrowed to the published products once the pages are known.
    target: Target
    builder: Builder
    #: That of the page that is being read or written.
    language: str
    index: PageIndex = field(init=False)
    judge: LinkJudge = field(init=False)
    statements: Statements = field(init=False)
    suppression: Suppression = field(init=False)
    templates: Templates = field(init=False)
    #: What the sidebar shows, once every page is read. It lacks an edition that toctrees serve.
    navigation: Navigation | None = None
    #: The published pages that say that they do not support the product.
    unsupported: set[str] = field(default_factory=set)
    #: With `npu_coverage`, what became of each operator page's claims.
    checked: dict[str, CheckedPage] = field(default_factory=dict)
    #: What the host code refuses of the tables of each file, in a product's view.
    refusals: dict[str, list[Record]] = field(default_factory=dict)
    #: All verdicts, without the words of withheld text.
    published_ledger: Ledger = field(default_factory=Ledger)
    #: Beside toctrees, the pages that none of them lists.
    unlisted: Navigation | None = None
    #: Of a sidebar that is too large to be shown whole, what lies below each entry.
    branches: dict[Entry, SidebarBranch] = field(default_factory=dict)
    #: In a site of two languages, the first page of each. The root page comes first.
    fronts: dict[str, str] = field(default_factory=dict)
    reading: Reading | None = None
    #: Whether it takes pages from the other products of a site, and leaves its own for them.
    shares_pages: bool = False
    #: Pages that were filtered before their turn, each with its source.
    filtered_ahead: dict[str, tuple[str, Reading]] = field(default_factory=dict)
    outcomes: dict[Use, object] = field(default_factory=dict)
    #: The addresses in each page that lead nowhere, with what became of them.
    dead_links: dict[str, list[str]] = field(default_factory=dict)
    #: The ids of a page by their `bare` names, once a link has missed the exact name.
    bare_anchors: dict[str, dict[str, str]] = field(default_factory=dict)
    #: What the domains list, once every page is read, and the names among them that links may use.
    objects: list[tuple[str, str, str, str, str, str, int]] = field(default_factory=list)
    visible_names: set[str] = field(default_factory=set)
    #: Findings that belong to no page's record, and are found anew in every build.
    findings: list[Finding] = field(default_factory=list)
    #: The findings that were reported, and what they and the silenced ones say was not read.
    shown: set[Finding] = field(default_factory=set)
    unread: set[Unread] = field(default_factory=set)

    @property
    def tree(self) -> ProductTree:
        return self.index.tree

    @property
    def sources(self) -> Sources:
        return self.index.sources

    @property
    def is_stock_gettext(self) -> bool:
        """Whether pages are read without repairs, so that they give the messages of stock MyST."""
        return self.builder.name == "gettext" and not self.builder.config.npu_forge

    def targets_of(self, use: Use) -> list[Target]:
        targets = [self.index.product_trees[product].target for product in use.audience]
        is_own = self.language == self.target.language
        return targets if is_own else [replace(each, language=self.language) for each in targets]

    def language_of(self, page: str) -> str:
        if generated := self.generated.get(page):
            return (
                locale_of(generated.edition, self.target.language)
                if self.sources.is_bilingual
                else self.target.language
            )
        return self.sources.language(page) if page in self.sources.pages else self.target.language

    @property
    def generated(self) -> dict[str, GeneratedPage]:
        return self.tree.navigation.generated if self.tree.navigation else {}
