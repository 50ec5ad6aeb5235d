"""Support lists that are not understood, and those that omit what their neighbours state."""

from __future__ import annotations

import posixpath
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache

from sphinx_npu.findings import Code, Finding
from sphinx_npu.index.page_index import PageIndex
from sphinx_npu.markdown.api_sections import Api
from sphinx_npu.markdown.support_section import sections_of, unread_in

#: A folder with fewer lists than this is judged with the folder above it.
_ENOUGH = 3


def check_omissions(index: PageIndex, pages: Sequence[str]) -> Iterator[Finding]:
    """Report each product that a support list omits and most of its neighbours state."""
    below = defaultdict(list)
    for page in index.sources.pages:
        for folder in _folders(page):
            below[folder].append(page)

    @cache
    def counts(folder: str) -> tuple[int, Counter[str]]:
        """Return how many lists there are, and how many of them state each product."""
        lists = [each.support for page in below[folder] for each in _lists(index, page)]
        return len(lists), Counter(product for each in lists for product in each)

    for page in pages:
        for line, support in _lists(index, page):
            folder = next((f for f in _folders(page) if counts(f)[0] >= _ENOUGH), "")
            (total, stating), having = counts(folder), index.products_with(page)
            for product in (each.id for each in index.target.catalog.products):
                if product in having - support.keys() and 2 * stating[product] > total - 1:
                    message = (
                        f"this support list omits {product}, "
                        f"which {stating[product]} of its {total - 1} neighbours state"
                    )
                    yield Finding(
                        str(index.sources.pages[page]), line, Code.SUPPORT_OMITTED, message
                    )


def _folders(page: str) -> Iterator[str]:
    while page:
        yield (page := posixpath.dirname(page))


def _lists(index: PageIndex, page: str) -> list[Api]:
    if not (support := index.support(page)) or index.apis(page):
        return index.apis(page)
    text = index.sources.text_of(page)
    start = sections_of(text)[0].start
    return [Api(text.count("\n", 0, start) + 1, support)]


def unread_support(index: PageIndex, page: str) -> list[Finding]:
    """Report the support sections of a page, or their lines, that we cannot read."""
    sources = index.sources
    record, path = index.record(sources.pages[page]), str(sources.pages[page])

    def read() -> list[tuple[Finding, frozenset[str]]]:
        is_markdown = sources.is_markdown(page)
        faults = unread_in(record.text, index.target.catalog, is_markdown=is_markdown)
        found = (
            Finding(path, line, Code.SUPPORT_UNREAD, message, cause=cause or f"support in {path}")
            for line, message, _, cause in faults
        )
        return [(each, record.scan().audience_of_line(each.line)) for each in found]

    return [f for f, seeing in record.field("unread support", read) if seeing & index.products]
