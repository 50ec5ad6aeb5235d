"""The two opt-in rules for the names of products."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

from sphinx_npu.filter.scan.blocks import Kind, walk
from sphinx_npu.findings import Code
from sphinx_npu.index.scanned_page import ScannedPage
from sphinx_npu.products.catalog import Catalog, SettingError, words

#: As Ascend's pages list them.
_USUAL_ORDER = ("950", "A3", "910b", "310b", "310p", "910")


def product_order(catalog: Catalog, setting: object) -> list[str]:
    """Return the ids in `npu_product_order`. Products that it leaves out may stand anywhere."""
    order = []
    usual = [name for name in _USUAL_ORDER if catalog.knows(name)]
    for name in words("npu_product_order", usual if setting is None else setting):
        if catalog.retired_as(name):
            continue
        if (product := catalog.product(name)) is None:
            raise SettingError(f"npu_product_order: {catalog.describe_unknown(name)}")
        order.append(product.id)
    return order


def check_unmarked(page: ScannedPage) -> None:
    """Report each product that prose names outside any condition."""
    lines = set()
    for product, start, end in page.target.catalog.name_places(page.draft.full):
        if not page.is_conditional(start) and page.is_prose(start):
            if (line := (page.line_at(start), product)) not in lines:
                page.report(
                    start, Code.NAME_UNMARKED, f"{product} is named outside any marker", end
                )
            lines.add(line)


def check_order(page: ScannedPage, order: Sequence[str]) -> None:
    """Report names out of order, within a line or among the items that start with a name."""
    draft = page.draft
    places = [
        place
        for place in page.target.catalog.name_places(draft.full)
        if place[0] in order and page.is_prose(place[1])
    ]
    pairs = [
        (a, b)
        for a, b in pairwise(places)
        if b[1] - a[2] < 200 and not any(char.isalnum() for char in _between(page, a[2], b[1]))
    ]
    firsts = {draft.lines.index(place[1]): place for place in reversed(places)}
    for block in walk(page.blocks):
        if block.kind is Kind.LIST:
            heads = [(item, firsts.get(draft.lines.index(item.start))) for item in block.children]
            leading = [
                place if place and not _between(page, item.inner, place[1]).strip() else None
                for item, place in heads
            ]
            pairs += [(a, b) for a, b in pairwise(leading) if a and b]
    for (before, _, _), (product, start, end) in pairs:
        if order.index(product) < order.index(before):
            page.report(start, Code.NAME_ORDER, f"{product} should come before {before}", end)


def _between(page: ScannedPage, start: int, end: int) -> str:
    text = page.draft.full[start:end]
    for filler in ("<term>", "</term>", "<br>", "**", "\1", "和", "and"):
        text = text.replace(filler, "")
    return text.replace("\n", "x")
