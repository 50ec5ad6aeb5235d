"""Find a page's lists of operators: tables whose rows link to operators' folders or pages."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from statistics import mode
from typing import NamedTuple

from sphinx_npu.index.page_index import PageIndex
from sphinx_npu.markdown.document import Document, Table
from sphinx_npu.source.host.conventions import is_operator_page, operator_folder
from sphinx_npu.source.operator_folders import is_operator_folder

#: A table with fewer operators is no list.
_MIN_ROWS = 4
_ADDRESS = re.compile(r"""(?:\]\(|href=["'])([^()\s"'#]+)""")
#: A folder, its README, or a page in its `docs`.
_MAY_BE_LISTED = re.compile(r"/(?:README\w*\.md|docs?/(?:\w\w/)?[^/]+\.md|\w+/?)$")


class ListCell(NamedTuple):
    """The text of a table's cell, with its line."""

    line: int
    text: str


class ListRow(NamedTuple):
    """A row of a list."""

    name: ListCell
    #: The operator's folder or page, which may not exist. None if the row links to neither.
    target: Path | None
    #: By the titles of their columns. Those that a short row lacks are empty.
    cells: dict[str, ListCell]
    #: Those that see the row.
    products: frozenset[str]


def operator_lists(index: PageIndex, page: str) -> Iterator[list[ListRow]]:
    """Yield the rows of each list on a page that has enough links to operators."""
    record, targets = index.record(index.sources.pages[page]), {}
    addresses = [each for each in _ADDRESS.findall(record.text) if _MAY_BE_LISTED.search(each)]
    for address in addresses if len(addresses) >= _MIN_ROWS else ():
        file = index.sources.resolver.link(page, address).file
        targets[address] = file.parent if file.name.startswith("README") else file
    operators = set(filter(_is_operator, targets.values()))
    if len(operators) < _MIN_ROWS:
        return

    def read() -> list[list[tuple[ListRow, str]]]:
        document = Document(record.text, index.all_products.each_product(), record.scan())
        return [list(_entries(document, table)) for table in document.tables]

    for rows in record.field("list rows", read):
        entries = [row._replace(target=targets.get(address)) for row, address in rows]
        if sum(each.target in operators for each in entries) >= max(_MIN_ROWS, len(entries) / 2):
            yield entries


def _is_operator(target: Path) -> bool:
    folder = operator_folder(target) if target.suffix else target
    return is_operator_page(target) or is_operator_folder(folder)


def _entries(document: Document, table: Table) -> Iterator[tuple[ListRow, str]]:
    """Yield a table's rows, each with an address in place of its target.

    Names stand in the column that has most rows' first link.
    """
    links = [
        {c: a[1] for c, span in row.cells.items() if (a := _ADDRESS.search(document.source(*span)))}
        for row in table.rows
    ]
    column, titles = mode([min(own) for own in links if own] or [0]), dict(enumerate(table.header))
    for row, addresses in zip(table.rows, links, strict=True):
        cells = {
            c: ListCell(document.line(span[0]), document.words(span))
            for c, span in row.cells.items()
        }
        if not (name := cells.get(column)) or not name.text:
            continue
        if name.text == titles.get(column):  # The header's second row.
            titles |= {c: cell.text for c, cell in cells.items()}
            continue
        named = {title: cells.get(c, ListCell(name.line, "")) for c, title in titles.items()}
        products = frozenset(document.audience(*row.cells[column]))
        yield ListRow(name, None, named, products), addresses.get(column, "")
