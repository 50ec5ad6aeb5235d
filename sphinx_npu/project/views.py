"""Which products a command is for, by its `-t` options and its settings."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from sphinx_npu.products.catalog import ALL, Catalog, SettingError, words
from sphinx_npu.products.target import choose_target, names_a_view, refuse_unmeant_view
from sphinx_npu.project.settings import Settings


def tags_of(options: Sequence[str], catalog: Catalog) -> list[str]:
    """Return each tag of the `-t` options, with a product by its id."""
    lists = ([o] if catalog.product_called(o) else words("-t", o) for o in options)
    tags = (tag for each in lists for tag in each)
    return [product.id if (product := catalog.product_called(tag)) else tag for tag in tags]


@dataclass(frozen=True)
class Views:
    """The builds that a command asks for, and the tags that all of them get."""

    #: Products' ids, and perhaps `all`. Empty if nothing names any.
    named: list[str]
    #: Flags and Sphinx's own tags, which every build gets.
    shared: list[str]

    @property
    def products(self) -> list[str]:
        return [view for view in self.named if view != ALL]

    @classmethod
    def read(cls, options: Sequence[str], settings: Settings) -> Views:
        """Read the `-t` options. If they name no product, `npu_target` or `NPU_TARGET` may."""
        if not all(words("-t", option) for option in options):
            raise SettingError("-t is empty; name a product, a group, a flag or all")
        catalog, setting = settings.target.catalog, settings.values["npu_target"]
        tags = tags_of(options, catalog)
        shared = [tag for tag in tags if tag != ALL and not catalog.members(tag)]
        chosen = choose_target(catalog, shared, setting)
        members = {product for tag in tags for product in catalog.members(tag) or ()}
        if not members and ALL not in tags and chosen.product:
            members = {chosen.label}
        if not members:
            refuse_unmeant_view(catalog, tags, setting)
        settings.refuse_unpublished(members)
        is_all = ALL in tags or (not members and names_a_view(tags, setting))
        named = [product.id for product in catalog.products if product.id in members]
        return cls([ALL] * is_all + named, shared)
