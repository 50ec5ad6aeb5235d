"""Whom a build is for, and so which conditions hold."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

from sphinx_npu.products.catalog import ALL, Catalog, Product, SettingError
from sphinx_npu.products.conditions import Condition, evaluate, names


@dataclass(frozen=True)
class Target:
    catalog: Catalog
    #: None gives the all-products view.
    product: Product | None = None
    #: None shows the text of every flag.
    flags: frozenset[str] | None = None
    #: Sphinx's tags, for its own `only` directive. None leaves them for Sphinx to decide.
    tags: frozenset[str] | None = None

    def __str__(self) -> str:
        name = f"{self.product.id} ({self.product.name})" if self.product else "all products"
        return f"{name} with {', '.join(sorted(self.flags))}" if self.flags else name

    @property
    def label(self) -> str:
        return self.product.id if self.product else ALL

    def each_product(self) -> list[Target]:
        """This target once for each product that it covers."""
        if self.product:
            return [self]
        return [replace(self, product=product) for product in self.catalog.products]

    def unknown_names(self, condition: Condition, *, with_tags: bool = False) -> list[str]:
        return [
            name
            for name in dict.fromkeys(names(condition))
            if not self.catalog.knows(name) and not (with_tags and self._is_tag(name))
        ]

    def shows(self, condition: Condition, *, with_tags: bool = False) -> bool | Condition:
        """Whether text under the condition is shown, or the part of it that is left to Sphinx."""
        in_doubt = self.unknown_names(condition, with_tags=with_tags)

        def lookup(name: str, helpful: bool) -> bool | None:
            if (members := self.catalog.members(name)) is not None:
                return self.product.id in members if self.product else helpful
            if name.casefold() in self.catalog.flags:
                return helpful if self.flags is None else name.casefold() in self.flags
            if name in in_doubt:
                return not helpful
            return None if self.tags is None else name in self.tags

        return evaluate(condition, lookup)

    def _is_tag(self, name: str) -> bool:
        return name in (self.tags or ()) or not self.catalog.resembles_product(name)


def choose_target(catalog: Catalog, tags: Iterable[str], setting: object = None) -> Target:
    """The product named by a tag, else by `npu_target`, else by `NPU_TARGET`."""
    tags = sorted(tags)
    choices = "The products are " + ", ".join(product.id for product in catalog.products) + "."
    tagged = list(dict.fromkeys(filter(None, map(catalog.product, tags))))
    if len(tagged) > 1:
        both = " and ".join(product.id for product in tagged)
        raise SettingError(f"a build is for one product, but the tags name {both}. {choices}")
    for tag in tags:
        if tag.casefold() in catalog.groups:
            raise SettingError(f"-t {tag}: this is a group; choose one product. {choices}")
        names_one = any(catalog.members(part) for part in re.split(r"[\W_]+", tag))
        if not catalog.knows(tag) and (names_one or catalog.resembles_product(tag)):
            raise SettingError(
                f"-t {tag}: {_sentence(catalog.describe_unknown(tag))} {choices} "
                "To use it as a plain tag, list it in npu_flags."
            )

    candidates: list[Product | None] = [*tagged]
    if ALL in tags:
        candidates.append(None)
    for origin, value in (("npu_target", setting), ("NPU_TARGET", os.environ.get("NPU_TARGET"))):
        if name := str(value or "").strip():
            product = catalog.product(name)
            if product is None and name.casefold() != ALL:
                message = _sentence(catalog.describe_unknown(name))
                raise SettingError(f"{origin}: {message} {choices}")
            candidates.append(product)

    product = candidates[0] if candidates else None
    flags = catalog.flags & {tag.casefold() for tag in tags}
    return Target(catalog, product, flags if product or flags else None)


def _sentence(text: str) -> str:
    return text if text.endswith("?") else f"{text}."
