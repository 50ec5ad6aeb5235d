"""Which products a page says that it applies to."""

from __future__ import annotations

import re
from collections.abc import Iterator

from sphinx_npu.markers.blocks import Kind
from sphinx_npu.ops.pages.document import Document, own_text

HEADING = re.compile(
    r"产品支持|支持的?(?:产品|平台|芯片)|(?:product|hardware) support|supported prod", re.I
)
_NO = re.compile(r"不支持|[×✗✘❌☓]|(?<![\w/])[xX](?!\w)|\bnot?\b|unsupported", re.IGNORECASE)


def read_support(document: Document) -> dict[str, bool]:
    """A product that the page does not name is absent. Any line that supports one wins."""
    support: dict[str, bool] = {}
    for name, verdict in _statements(document):
        for product in document.catalog.named_in(name):
            support[product] = support.get(product, False) or not _NO.search(verdict)
    return support


def _statements(document: Document) -> Iterator[tuple[str, str]]:
    for item in document.of_kind(Kind.ITEM):
        if document.is_under(item.start, HEADING):
            name, _, verdict = document.words(own_text(item)).partition(":")
            yield name, verdict
    for table in document.tables:
        if document.is_under(table.start, HEADING):
            for row in table.rows:
                yield document.words(row.cells.get(0)), document.words(row.cells.get(1))
