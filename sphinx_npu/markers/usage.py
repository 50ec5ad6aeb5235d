"""The products that a tree's pages use."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from sphinx_npu.markers.blocks import Syntax
from sphinx_npu.markers.comments import find_markers
from sphinx_npu.markers.draft import Draft
from sphinx_npu.markers.marked import MAY_BE_CONDITIONAL, normalised
from sphinx_npu.markers.references import MAY_REFER
from sphinx_npu.markers.scan import scan
from sphinx_npu.markers.sources import Sources
from sphinx_npu.markers.support import support_of
from sphinx_npu.markers.tree import TreeFilter
from sphinx_npu.markers.withhold import Withholder, ignore
from sphinx_npu.products import conditions
from sphinx_npu.products.catalog import Catalog
from sphinx_npu.products.target import Target


def used_products(sources: Sources, catalog: Catalog) -> list[str]:
    """Those that a condition names or a page supports, and those whose values a page may show."""
    everything, used = Target(catalog), set[str]()
    for text, syntax in _texts(sources, everything):
        if MAY_BE_CONDITIONAL.search(text) and _may_add(text, catalog, used):
            text = normalised(text, syntax)
            withholder = Withholder(Draft(text), everything, ignore)
            withholder.apply(scan(text, syntax, ignore))
            used |= _named(catalog, [condition for _, condition, _ in withholder.governed])
        if "npu:value" in text or "npu:template" in text:
            used.update(product.id for product in catalog.products if product.values)
        if not used.issuperset(catalog.named_in(text)):
            support = support_of(text, everything.catalog) or {}
            used.update(product for product, is_supported in support.items() if is_supported)
    return [product.id for product in catalog.products if product.id in used]


def _texts(sources: Sources, target: Target) -> Iterator[tuple[str, Syntax]]:
    """Of the pages, and of the files that they include."""
    tree = TreeFilter(sources, target)
    for page, path in sources.pages.items():
        text, syntax = sources.text_or_nothing(path), sources.syntax_of(path) or Syntax.MARKDOWN
        yield text, syntax
        for file, selection in (
            tree.page(page, text).files.items() if MAY_REFER.search(text) else ()
        ):
            if file != path:
                yield selection.source, sources.syntax_of(file) or syntax


def _may_add(text: str, catalog: Catalog, used: set[str]) -> bool:
    """Parsing tells markers from code, but is slow, and most pages name nothing new."""
    written = [marker.condition for marker in find_markers(text) if marker.condition]
    return "only" in text or "npu:" in text or not _named(catalog, written) <= used


def _named(catalog: Catalog, texts: list[str]) -> set[str]:
    found: set[str] = set()
    for text in texts:
        with suppress(conditions.ConditionError):
            for name in conditions.names(conditions.parse(text)):
                found |= catalog.members(name) or set()
    return found
