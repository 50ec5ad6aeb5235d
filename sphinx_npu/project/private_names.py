"""The names that a product's output must not hold: of other products, and of withheld pages."""

from __future__ import annotations

import re
from collections.abc import Mapping, Set

from sphinx_npu.filter.marked import MAY_BE_CONDITIONAL
from sphinx_npu.project.product_tree import ProductTree

#: These settings say something of every product.
PRODUCT_SETTINGS = frozenset(
    {"npu_products", "npu_publish", "npu_groups", "npu_product_order", "npu_sites"}
)


class Secrets:
    """Finds the names of the project's other products, and of withheld pages, in text."""

    def __init__(self, tree: ProductTree, public_text: str = "") -> None:
        """Collect the names that a tree must not show, but for the products in `public_text`."""
        target, sources = tree.target, tree.sources
        others = [p for p in target.catalog.unannounced() if target.product not in {p, None}]
        patterns = [_any_of([*product.handles, *product.names]) for product in others]
        self._products = [pattern for pattern in patterns if not pattern.search(public_text)]
        files = (sources.pages[page].relative_to(sources.root) for page in tree.withheld)
        self._pages = tree.withheld | {file.as_posix() for file in files}

    @property
    def has_products(self) -> bool:
        return bool(self._products)

    def product_in(self, text: str) -> re.Match[str] | None:
        """Return where text names another of the project's own products, if it does."""
        return next(filter(None, (pattern.search(text) for pattern in self._products)), None)

    def named_by(self, text: str) -> bool:
        page = text.partition("#")[0].removesuffix(".html").removeprefix("./")
        return page in self._pages or bool(self.product_in(text))

    def are_in(self, value: object) -> bool:
        """Return whether a setting's value names any, or may hold a condition."""
        if isinstance(value, Mapping):
            value = list(value.items())
        if isinstance(value, list | tuple | Set):
            return any(map(self.are_in, value))
        return isinstance(value, str) and bool(
            self.named_by(value) or MAY_BE_CONDITIONAL.search(value)
        )


def _any_of(names: list[str]) -> re.Pattern[str]:
    choices = (r"[\s_-]?".join(map(re.escape, name.split())) for name in names)
    return re.compile(rf"(?<![A-Za-z0-9])(?:{'|'.join(choices)})(?![A-Za-z0-9])", re.IGNORECASE)
