"""The lists and tables of a page's support sections, entry by entry."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, auto

from sphinx_npu.edit.page import WrittenPage
from sphinx_npu.filter.draft import Range
from sphinx_npu.filter.scan.blocks import Kind, Syntax
from sphinx_npu.markdown.document import Document, Table, own_text
from sphinx_npu.markdown.support_section import sections_of, statements
from sphinx_npu.markdown.support_statements import is_supported, is_verdict

_COLON = re.compile(r"<[^<>]*>|(?P<colon>[ \t]*[:：][ \t]*)")
_ROW_START = re.compile(r"<tr\b", re.IGNORECASE)
_ROW_END = re.compile(r"</tr\s*>", re.IGNORECASE)


class ListLayout(Enum):
    """How a support list is written."""

    LIST = auto()
    PIPE_TABLE = auto()
    HTML_TABLE = auto()
    #: Products head the columns, or cells span rows.
    OTHER = auto()


@dataclass
class SupportEntry:
    """One item or row of a support list, with the ranges of its fields."""

    products: list[str]
    is_supported: bool
    whole: Range
    name: Range
    #: None for a bare name.
    verdict: Range | None = None
    #: The further cells of a row.
    remarks: list[Range] = field(default_factory=list)


@dataclass
class SupportList:
    """One list or table of a support section."""

    layout: ListLayout
    #: Where the heading of its section starts.
    section: int
    entries: list[SupportEntry]

    def entry_of(self, product: str) -> SupportEntry | None:
        """Return a product's entry. Of several, as for two kinds of core, one that supports it."""
        own = [entry for entry in self.entries if product in entry.products]
        return max(own, key=lambda entry: entry.is_supported, default=None)


def support_sections(page: WrittenPage) -> list[list[SupportList]]:
    """Return the lists of each support section, without short ones, which hold remarks."""
    if page.syntax is not Syntax.MARKDOWN or not sections_of(page.text):
        return []
    document = Document(page.source, page.marked.target.each_product(), page.marked)
    sections: dict[int, list[SupportList]] = defaultdict(list)
    for each in _lists(document):
        if each.entries:
            sections[each.section].append(each)
    return [
        [each for each in lists if 2 * len(each.entries) > max(len(x.entries) for x in lists)]
        for lists in sections.values()
    ]


def _lists(document: Document) -> Iterator[SupportList]:
    stated: dict[int, tuple[list[str], str]] = {}
    for products, verdict, start in statements(document):
        if products:
            stated[start] = [*stated.get(start, ([], ""))[0], *products], verdict

    def section(offset: int) -> int:
        return max(each.start for each in sections_of(document.draft.text) if each.start <= offset)

    reached = 0
    for block in document.of_kind(Kind.LIST):
        items = [item for item in block.children if item.start in stated]
        # A list below a product's own item only says more of that product.
        if items and block.start >= reached:
            reached = block.end
            entries = []
            for item in items:
                (products, verdict), (start, end) = stated[item.start], own_text(item)
                end = min(end, document.draft.lines.around(start)[1])
                colons = _COLON.finditer(document.draft.full, start, end)
                colon = next((each for each in colons if each["colon"]), None)
                last = item.start + len(
                    document.draft.full[item.start : item.end].rstrip("\1 \t\n")
                )
                whole = (
                    document.draft.lines.around(item.start)[0],
                    document.draft.lines.around(last)[1],
                )
                name = start, colon.start() if colon else end
                told = (colon.end(), whole[1]) if colon else None
                entries.append(SupportEntry(products, is_supported(verdict), whole, name, told))
            yield SupportList(ListLayout.LIST, section(items[0].start), entries)
    for table in document.tables:
        if any(row.start in stated for row in table.rows):
            yield _table(document, table, stated, section(table.start))


def _table(
    document: Document, table: Table, stated: dict[int, tuple[list[str], str]], section: int
) -> SupportList:
    text = document.draft.full
    is_html = text[table.start : table.start + 6].lower() == "<table"
    found = SupportList(ListLayout.HTML_TABLE if is_html else ListLayout.PIPE_TABLE, section, [])
    for row in (row for row in table.rows if row.start in stated):
        (products, verdict), cells = stated[row.start], sorted({*row.cells.values()})
        whole = document.draft.lines.around(row.start)
        if is_html:
            opening = [*_ROW_START.finditer(text, table.start, row.start)][-1:]
            closing = _ROW_END.search(text, cells[-1][1], table.end)
            whole = (opening[0].start(), closing.end()) if opening and closing else whole
        name = next((c for c in cells if document.catalog.named_in(document.words(c))), None)
        told = next((c for c in cells if name and c > name and is_verdict(document.words(c))), None)
        if not name or row.lacks_tag or "rowspan" in text[table.start : table.end].lower():
            found.layout = ListLayout.OTHER
        remarks = [cell for cell in cells if cell not in {name, told}]
        found.entries.append(
            SupportEntry(products, is_supported(verdict), whole, name or whole, told, remarks)
        )
    return found
