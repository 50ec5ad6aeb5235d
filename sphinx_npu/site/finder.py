"""The finder of operators: its rows, as a page and as JSON."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import NamedTuple

JSON_VERSION = 1


class FinderRow(NamedTuple):
    """A page with a support section, or one API of a page of many."""

    title: str
    page: str
    #: Its address from the finder, and from the top of any product's folder.
    url: str
    uri: str
    category: str
    #: For each product: whether it is supported, or None if the page does not say.
    support: Sequence[bool | None]
    #: For each product: the dtypes of its input tensors, without those that a note denies.
    dtypes: Sequence[Sequence[str]]


def context(
    products: Sequence[tuple[str, str]], rows: Sequence[FinderRow], json_url: str
) -> dict[str, object]:
    """Return the context of the finder's template. `products` are pairs of id and name."""
    return {
        "products": products,
        "rows": rows,
        "categories": list(dict.fromkeys(row.category for row in rows if row.category)),
        "dtypes": sorted({dtype for row in rows for each in row.dtypes for dtype in each}),
        "json_url": json_url,
    }


def as_json(products: Sequence[tuple[str, str]], rows: Sequence[FinderRow]) -> str:
    """Return the finder's data as JSON, with a line for each operator, to suit `diff`."""
    ids = [id_ for id_, _ in products]
    entries = (
        {
            "name": row.title,
            "page": row.page,
            "uri": row.uri,
            "category": row.category,
            "products": {
                id_: {"supported": is_supported, "dtypes": dtypes}
                for id_, is_supported, dtypes in zip(ids, row.support, row.dtypes, strict=True)
            },
        }
        for row in rows
    )
    lines = ",\n".join(json.dumps(entry, ensure_ascii=False) for entry in entries)
    named = json.dumps(dict(products), ensure_ascii=False)
    return f'{{"version": {JSON_VERSION},\n"products": {named},\n"operators": [\n{lines}\n]}}\n'
