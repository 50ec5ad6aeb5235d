"""Whom a build is for, and so which conditions hold."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

from sphinx_npu.digests import digest
from sphinx_npu.findings import did_you_mean
from sphinx_npu.products.catalog import ALL, Catalog, Product, SettingError, UnknownProduct
from sphinx_npu.products.conditions import (
    Atom,
    Condition,
    Requirement,
    atoms,
    evaluate,
    is_possible,
    names,
)
from sphinx_npu.products.versions import Version


@dataclass(frozen=True)
class Target:
    """Whom a build is for: one product or all, with the chosen flags and SDK versions."""

    catalog: Catalog
    #: None gives the all-products view.
    product: Product | None = None
    #: None shows the text of every flag.
    flags: frozenset[str] | None = None
    #: Sphinx's tags, for its own `only` directive. None leaves them for Sphinx to decide.
    tags: frozenset[str] | None = None
    #: The text of every version shows for an SDK that is not among these.
    versions: tuple[tuple[str, Version], ...] = ()
    language: str = "en"
    #: The ids of the products that the all-products view covers. None is the whole catalog.
    published: frozenset[str] | None = None

    def __str__(self) -> str:
        name = f"{self.product.id} ({self.product.name})" if self.product else "all products"
        extras = [*sorted(self.flags or ()), *(f"{sdk} {each}" for sdk, each in self.versions)]
        return f"{name} with {', '.join(extras)}" if extras else name

    @property
    def label(self) -> str:
        return self.product.id if self.product else ALL

    @cached_property
    def fingerprint(self) -> str:
        """A digest that is the same for equal targets, in any process."""
        sets = [s if s is None else sorted(s) for s in (self.flags, self.tags, self.published)]
        return digest(self.catalog.fingerprint, self.label, sets, self.versions, self.language)

    @property
    def hides_text(self) -> bool:
        return bool(self.product or self.flags is not None or self.versions or self.published)

    def each_product(self) -> list[Target]:
        """Return a copy of this target for each product that it covers."""
        if self.product:
            return [self]
        return [
            replace(self, product=product, published=None)
            for product in self.catalog.products
            if self.published is None or product.id in self.published
        ]

    def within(self, products: Iterable[str]) -> Target:
        """Limit an all-products view to those products, if any. Other targets do not change."""
        ids = frozenset(products)
        return replace(self, published=ids) if ids and not self.product else self

    def with_flags_decided(self) -> Target:
        """Return the target with every flag off that is not given, as in a product's build."""
        return replace(self, flags=self.flags or frozenset())

    def siblings(self) -> list[Target]:
        """Return a copy of this target for every product of the catalog, published or not."""
        return replace(self, product=None, published=None).each_product()

    def seeing(self, conditions: Sequence[Condition]) -> list[Target]:
        """Return the targets of `each_product` that see text under all of the conditions."""
        return [each for each in self.each_product() if each.allows(conditions)]

    def allows(self, conditions: Sequence[Condition]) -> bool:
        """Return whether some choice of the open flags and versions meets all the conditions."""
        rest = [self.remainder(condition) for condition in conditions]
        return False not in rest and is_possible(c for c in rest if not isinstance(c, bool))

    def may_need_version(self, text: str) -> bool:
        """Return whether the text seems to compare an SDK of which no version is chosen."""
        unchosen = "|".join(map(re.escape, self.catalog.sdks.keys() - dict(self.versions).keys()))
        return bool(unchosen and re.search(rf"(?:{unchosen})\s*[<>=!≤≥≠＜＞＝！]", text, re.I))

    def unknown_names(self, condition: Condition, *, with_tags: bool = False) -> list[str]:
        return [
            name
            for name in dict.fromkeys(names(condition))
            if not self.catalog.knows(name) and not (with_tags and self._is_tag(name))
        ]

    def doubts(self, condition: Condition, *, with_tags: bool = False) -> list[str]:
        """Return a message for each name and SDK in a condition that the project does not know."""
        catalog = self.catalog
        sdks = (atom.sdk for atom in atoms(condition) if isinstance(atom, Requirement))
        return [
            *map(catalog.describe_unknown, self.unknown_names(condition, with_tags=with_tags)),
            *(
                f"unknown SDK {sdk!r}{did_you_mean(sdk, catalog.sdks) or '; list it in npu_sdk'}"
                for sdk in dict.fromkeys(sdks)
                if sdk not in catalog.sdks
            ),
        ]

    def shows(self, condition: Condition, *, with_tags: bool = False) -> bool | Condition:
        """Return whether text under the condition is shown, or the part that Sphinx must decide."""

        def lookup(atom: Atom, helpful: bool) -> bool | None:
            return helpful if self._is_open(atom) else self._value(atom, helpful, with_tags)

        if self.published and not self.product:
            seen = (each.shows(condition, with_tags=with_tags) for each in self.each_product())
            if all(each is False for each in seen):
                return False
        return evaluate(condition, lookup)

    def remainder(
        self, condition: Condition, *, with_tags: bool = False, keep_flags: bool = False
    ) -> bool | Condition:
        """Return what the condition still asks of the flags and versions that are not chosen."""

        def lookup(atom: Atom, helpful: bool) -> bool | None:
            is_flag = isinstance(atom, str) and atom.casefold() in self.catalog.flags
            if self._is_open(atom) or (keep_flags and is_flag):
                return None
            value = self._value(atom, helpful, with_tags)
            return helpful if value is None else value

        return evaluate(condition, lookup)

    def _is_open(self, atom: Atom) -> bool:
        if isinstance(atom, Requirement):
            return atom.sdk in self.catalog.sdks and atom.sdk not in dict(self.versions)
        if (members := self.catalog.members(atom)) is not None:
            return self.product is None and bool(members)
        return self.flags is None and atom.casefold() in self.catalog.flags

    def _value(self, atom: Atom, helpful: bool, with_tags: bool) -> bool | None:
        if isinstance(atom, Requirement):
            version = dict(self.versions).get(atom.sdk)
            return atom.holds_for(version) if version else not helpful
        if (members := self.catalog.members(atom)) is not None:
            return self.label in members
        if atom.casefold() in self.catalog.flags:
            return atom.casefold() in (self.flags or ())
        if not (with_tags and self._is_tag(atom)):
            return not helpful
        return None if self.tags is None else atom in self.tags

    def _is_tag(self, name: str) -> bool:
        is_ours = name.casefold() in self.catalog.sdks or self.catalog.resembles_product(name)
        return name in (self.tags or ()) or not is_ours


@lru_cache(maxsize=4096)
def products_seeing(target: Target, around: tuple[Condition, ...]) -> frozenset[str]:
    """Return the ids of `Target.seeing`. It is cached, since every span asks."""
    return frozenset(each.label for each in target.seeing(around))


def choose_target(catalog: Catalog, tags: Iterable[str], setting: object = None) -> Target:
    """Return the product named by a tag, else by `npu_target`, else by `NPU_TARGET`."""
    tags = sorted(tags)
    tagged = list(dict.fromkeys(filter(None, map(catalog.product_called, tags))))
    if len(tagged) > 1:
        both = " and ".join(product.id for product in tagged)
        raise SettingError(
            f"a build is for one product, but the tags name {both}. {_choices(catalog)}"
        )
    for tag in tags:
        if not tag.strip():
            raise SettingError(f"-t is empty; name a product, a flag or all. {_choices(catalog)}")
        if catalog.retired_as(tag):
            raise SettingError(f"-t {tag}: {_unknown(catalog, tag)}")
        if tag.casefold() in catalog.groups:
            raise SettingError(
                f"-t {tag}: this is a group; choose one product. {_choices(catalog)}"
            )

    candidates: list[Product | None] = [*tagged, *[None] * (ALL in tags)]
    for origin, name in _given_names(setting):
        product = catalog.product_called(name)
        if name and product is None and name.casefold() != ALL:
            raise UnknownProduct(f"{origin}: {_unknown(catalog, name)}", name)
        candidates += [product] * bool(name)

    product = candidates[0] if candidates else None
    flags = catalog.flags & {tag.casefold() for tag in tags}
    versions = tuple((sdk, version) for sdk, version in sorted(catalog.sdks.items()) if version)
    return Target(catalog, product, flags if product or flags else None, versions=versions)


def refuse_unmeant_view(catalog: Catalog, tags: Iterable[str], setting: object) -> None:
    """Raise `SettingError` if a run has no product where one may have been meant.

    Such a run would show every product's text.
    """
    for tag in sorted(tags):
        if tag != ALL and not catalog.knows(tag):
            advice = "Name a product too, or list the tag in npu_flags."
            raise UnknownProduct(f"-t {tag}: {_unknown(catalog, tag)} {advice}", tag)
    for origin, _ in () if names_a_view(tags, setting) else _given_names(setting):
        raise SettingError(f"{origin} is empty; name a product, or all. {_choices(catalog)}")


def names_a_view(tags: Iterable[str], setting: object) -> bool:
    """Return whether the tag `all`, the setting or the environment chooses what to build."""
    return ALL in tags or any(name for _, name in _given_names(setting))


def _given_names(setting: object) -> list[tuple[str, str]]:
    """Return `npu_target` and `NPU_TARGET` with their values, where set, even if empty."""
    given = {"npu_target": setting, "NPU_TARGET": os.environ.get("NPU_TARGET")}
    return [(origin, str(name).strip()) for origin, name in given.items() if name is not None]


def _unknown(catalog: Catalog, name: str) -> str:
    text = catalog.describe_unknown(name)
    return f"{text}{'' if text.endswith('?') else '.'} {_choices(catalog)}"


def _choices(catalog: Catalog) -> str:
    return f"The products are {', '.join(product.id for product in catalog.products)}."
