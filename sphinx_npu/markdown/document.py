"""A Markdown page as headings, tables, lists and code, with the products that see each part."""

from __future__ import annotations

import html
import re
import unicodedata
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from weakref import WeakKeyDictionary

from sphinx_npu.filter.draft import HIDDEN, MARKUP, Range, unmasked
from sphinx_npu.filter.marked import Marked
from sphinx_npu.filter.scan.blocks import Block, Kind, Syntax, walk
from sphinx_npu.filter.scan.code_spans import without_escapes
from sphinx_npu.filter.tidy.content import FORMATTING_TAGS
from sphinx_npu.filter.tidy.table_source import html_tables, pipe_cells, pipe_lines, place
from sphinx_npu.products.target import Target

_VISIBLE = re.compile(rf"[^\s{HIDDEN}{MARKUP}]")
_DROPPED = re.compile(r"<sup>.*?</sup>|<!--.*?-->|[\u200b\ufeff]", re.DOTALL)
_COMMENT = re.compile(r"<!--(?:(?!<!--).)*?-->", re.DOTALL)
_BREAK = re.compile(r"</?(?:br|li|p|div|ul|ol)\b[^<>]*>", re.IGNORECASE)
_TAG = re.compile(rf"</?(?:{FORMATTING_TAGS})(?:\s[^<>]*)?/?>", re.IGNORECASE)
_LINK = re.compile(r"\[([^\[\]]*)\]\([^()\s]*(?: \"[^\"]*\")?\)")
_BOLD = re.compile(r"(?<![A-Za-z\d*\\])\*\*(?=[^\s*),])(.{1,400}?)(?<!\\)\*\*")


@lru_cache(maxsize=8192)
def words(source: str) -> str:
    """Return text without markup, in half-width characters, with a line for each break or item."""
    text = _BREAK.sub("\n", " ".join(_DROPPED.sub("", unmasked(source)).split()))
    text = unicodedata.normalize("NFKC", html.unescape(_TAG.sub("", text)))
    text = (_LINK.sub(r"\1", text) if "](" in text else text).replace("`", "")
    text = without_escapes(_BOLD.sub(r"\1", text) if "**" in text else text)
    return "\n".join(filter(None, map(str.strip, text.split("\n"))))


@dataclass(frozen=True)
class Row:
    """Where the cells of one table row stand in the source."""

    #: By column. A cell that spans several stands in each.
    cells: dict[int, Range]
    start: int
    #: Whether the source opens it with no `<tr>`.
    lacks_tag: bool = False


@dataclass(frozen=True)
class Table:
    """A pipe table or an HTML table: the words of its header, and its other rows."""

    start: int
    end: int
    header: list[str]
    rows: list[Row]

    def column(self, pattern: str) -> int | None:
        """Return the index of the first column whose title matches a pattern."""
        named = (i for i, title in enumerate(self.header) if re.search(pattern, title, re.I))
        return next(named, None)


_TABLES: WeakKeyDictionary[Marked, list[Table]] = WeakKeyDictionary()


class Document:
    """A Markdown page that is read once, and can be asked what each product sees of it."""

    def __init__(
        self, source: str, targets: Sequence[Target], marked: Marked | None = None
    ) -> None:
        """Read a page for one target a product. Pass `marked` if it is already scanned."""
        self.catalog = targets[0].catalog
        self._marked = marked or Marked(
            source, Syntax.MARKDOWN, replace(targets[0], product=None), ""
        )
        self.draft, self.blocks = self._marked.draft, self._marked.blocks
        views = {target.label: self._marked.view_for(target) for target in targets}
        self._views = {
            label: view for label, view in views.items() if view.strip(HIDDEN) or not view
        }

    @property
    def products(self) -> list[str]:
        """The ids of the products that have the page."""
        return list(self._views)

    def line(self, offset: int) -> int:
        return self._marked.line_at(offset)

    def audience(self, start: int, end: int) -> list[str]:
        """Return the products that see anything of a range."""
        if (first := _VISIBLE.search(self.draft.full, start, end)) is None:
            return []
        at = first.start()
        views = self._views.items()
        return [p for p, view in views if view[at] != HIDDEN or _VISIBLE.search(view, at, end)]

    def audience_of(self, word: str, span: Range) -> list[str]:
        """Return the products that see a word of a range."""
        products = self.audience(*span)
        if MARKUP not in self.source(*span):
            return products
        pattern = re.compile(rf"(?<!\w){re.escape(word)}(?!\w)", re.ASCII)
        return [product for product in products if pattern.search(self.words(span, product))]

    def source(self, start: int, end: int, product: str | None = None) -> str:
        """Return a range as one product sees it, or all of them. Masks stand for what is gone."""
        return (self._views[product] if product else self.draft.full)[start:end]

    def words(self, span: Range | None, product: str | None = None) -> str:
        return words(self.source(*span, product)) if span else ""

    @cached_property
    def uncommented(self) -> str:
        """The text of all products, with spaces in place of HTML comments."""
        return _COMMENT.sub(lambda comment: " " * len(comment[0]), self.draft.full)

    def of_kind(self, *kinds: Kind) -> Iterator[Block]:
        return (block for block in walk(self.blocks) if block.kind in kinds)

    @cached_property
    def headings(self) -> list[Block]:
        return list(self.of_kind(Kind.HEADING))

    def title(self, heading: Block) -> str:
        return self.words((heading.inner, self.draft.lines.around(heading.inner)[1])).strip("# ")

    def headings_above(self, offset: int) -> list[Block]:
        """Return the headings of the sections around an offset, innermost first."""
        count = bisect_right(self.headings, offset, key=lambda heading: heading.start)
        found: list[Block] = []
        for heading in reversed(self.headings[:count]):
            if not found or heading.level < found[-1].level:
                found.append(heading)
        return found

    def is_under(self, offset: int, title: re.Pattern[str]) -> bool:
        return any(title.search(self.title(heading)) for heading in self.headings_above(offset))

    @cached_property
    def tables(self) -> list[Table]:
        """The page's tables, in order. All documents of one scan share them."""
        if self._marked not in _TABLES:
            _TABLES[self._marked] = self._read_tables()
        return _TABLES[self._marked]

    def _read_tables(self) -> list[Table]:
        grids = [*self._html_grids(), *self._pipe_grids()]
        return [
            Table(start, end, [self.words(head.cells.get(c)) for c in range(len(head.cells))], rows)
            for start, end, (head, *rows) in sorted(grids, key=lambda grid: grid[0])
        ]

    def _html_grids(self) -> Iterator[tuple[int, int, list[Row]]]:
        for table in html_tables(self.draft, self.blocks):
            # An empty row counts, since it uses up a `rowspan`.
            cells: dict[int, dict[int, Range]] = defaultdict(dict)
            for cell, element in place(self.draft, table.rows).items():
                for index in cell.rows:
                    cells[index].update(dict.fromkeys(cell.columns, element.content))
            rows = [
                Row(cells[index], row.cells[0].opening[0], row.opening[0] == row.opening[1])
                for index, row in enumerate(table.rows)
                if row.cells
            ]
            if rows:
                yield table.start, table.end, rows

    def _pipe_grids(self) -> Iterator[tuple[int, int, list[Row]]]:
        for block in self.of_kind(Kind.PIPE_TABLE):
            lines = pipe_lines(self.draft, block)
            del lines[1:2]
            rows = [Row(dict(enumerate(pipe_cells(self.draft, line))), line[0]) for line in lines]
            if rows:
                yield block.start, block.end, rows


def own_text(item: Block) -> Range:
    """Return a list item's first paragraph. A tag at its start makes that an HTML block."""
    first = item.children[0] if item.children else None
    is_text = first is not None and first.kind in {Kind.PARAGRAPH, Kind.HTML}
    return (first.start, first.end) if first and is_text else (item.inner, item.inner)
