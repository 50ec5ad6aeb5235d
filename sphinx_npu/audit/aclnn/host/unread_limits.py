"""Whether a page may take a claim back for one product, in words or tables that are not read."""

from __future__ import annotations

import re
from collections.abc import Iterator

from sphinx_npu.audit.aclnn.page import Page
from sphinx_npu.audit.page.wording import NAME, read_dtypes
from sphinx_npu.markdown.document import Table
from sphinx_npu.source.host.conventions import plain_name

_MENTIONS = {
    "rank": re.compile("维|shape|dim|rank", re.IGNORECASE),
    "format": re.compile("格式|[Ff]ormat|NZ|ND"),
}
_ONLY = re.compile("[仅只](?!供)|only", re.IGNORECASE)


def may_be_excluded(page: Page, product: str, name: str, aspect: str, value: object) -> bool:
    """Return whether unread text may rule out a tensor's dtype, rank or format on a product."""
    notes = [note for note in page.notes if product in note.products]
    cells = [text for table in _other_tables(page) for text in _cells_for(page, table, product)]
    if aspect != "dtype":
        titles = (t for table in _tables_for(page, product) for t in table.header)
        return any(map(_MENTIONS[aspect].search, [*(note.text for note in notes), *cells, *titles]))
    unread = (c.text for note in notes for c in note.clauses if c.subjects is None and c.may_limit)
    # Another product's note, as in "only this one supports BFLOAT16".
    clauses = (clause for note in page.notes for clause in note.clauses if clause.subjects is None)
    return (
        any(value in clause.dtypes.names and _ONLY.search(clause.text) for clause in clauses)
        or any(_names(text, name) for text in unread)
        or any(value in read_dtypes(text).names for text in cells)
        or any(_omits(page, table, product, name, value) for table in _other_tables(page))
    )


def _names(text: str, parameter: str) -> bool:
    return plain_name(parameter) in map(plain_name, re.findall(NAME, text))


def _other_tables(page: Page) -> Iterator[Table]:
    own = {listing.start for function in page.functions for listing in function.listings}
    return (table for table in page.document.tables if table.start not in own)


def _tables_for(page: Page, product: str) -> Iterator[Table]:
    """Yield the further tables that the product sees, and that another supported one does not."""
    supported = {*page.supported(page.document.products)}
    for table in _other_tables(page):
        audience = page.document.audience(table.start, table.end)
        if product in audience and not supported.issubset(audience):
            yield table


def _cells_for(page: Page, table: Table, product: str) -> Iterator[str]:
    """Yield the text of the cells in a column or a row that the product's name heads."""
    document, named_in = page.document, page.document.catalog.fully_named_in
    columns = {index for index, title in enumerate(table.header) if product in named_in(title)}
    for row in table.rows:
        is_its = product in named_in(document.words(row.cells.get(0)))
        yield from (
            document.words(s, product) for c, s in row.cells.items() if is_its or c in columns
        )


def _omits(page: Page, table: Table, product: str, name: str, dtype: object) -> bool:
    """Whether it lists the combinations of some products, and none gives the tensor that dtype."""
    document = page.document
    columns = [index for index, title in enumerate(table.header) if _names(title, name)]
    cells = (document.words(row.cells.get(c), product) for row in table.rows for c in columns)
    listed = {each for text in cells for each in read_dtypes(text).names}
    return bool(listed) and dtype not in listed
