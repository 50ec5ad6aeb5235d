"""What `npu:value` and templates know of a product."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from sphinx_npu.findings import did_you_mean
from sphinx_npu.products.target import Target

#: These say which product they belong to.
_SELF_NAMING = {"id", "name", "soc"}


class MissingValue(ValueError):
    """No product that sees a text has the value that it names."""


def values_of(target: Target) -> dict[str, object]:
    """Return the values of a target's product by name, with its id, name and SDK versions."""
    product = target.product
    assert product is not None
    own = {"id": product.id, "name": product.title(target.language), "soc": product.soc or None}
    found = {**own, **{sdk: str(version) for sdk, version in target.versions}, **product.values}
    return {name: value for name, value in found.items() if value is not None}


def spelled(value: object) -> str:
    """Return a value as a page shows it."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, set | frozenset):
        value = sorted(value, key=str)
    return ", ".join(map(spelled, value)) if isinstance(value, list | tuple) else str(value)


def value_text(name: str, audience: Sequence[Target]) -> str:
    """Return a value as text. Where the products differ, each value names its products."""
    name = name.strip()
    holders: dict[str, list[str]] = defaultdict(list)
    for target in audience:
        if name in (values := values_of(target)):
            holders[" ".join(spelled(values[name]).split())].append(target.label)
    if not holders:
        raise MissingValue(describe_missing(name, audience))
    if name in _SELF_NAMING or len(next(iter(holders.values()))) == len(audience):
        return " / ".join(holders)
    return " / ".join(f"{text} ({', '.join(products)})" for text, products in holders.items())


def describe_missing(name: str, audience: Sequence[Target]) -> str:
    """Return the message for a value that none of the targets has."""
    if not audience:
        return f"no product sees the value {name!r}"
    catalog = audience[0].catalog
    if name in catalog.sdks:
        return f"no version of {name} is chosen; set one in npu_sdk"
    who = f"{audience[0].label} has no" if len(audience) == 1 else "no product here has a"
    if others := [product.id for product in catalog.products if name in product.values]:
        return f"{who} value {name!r}; only {', '.join(others)} set it in npu_products"
    known = {key for target in audience for key in values_of(target)}
    return f"{who} value {name!r}{did_you_mean(name, sorted(known))}"
