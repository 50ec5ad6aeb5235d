"""The lines of conf.py that declare a new chip, with the names that the pages give it."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Iterable

from sphinx_npu.products.conditions import NAME

#: A line of a support section, up to its verdict.
STATEMENT = (
    r"[ \t]*(?:[-*+][ \t]|\|)[ \t]*(?:<term>)?(?P<name>[^\n|:：<>]{2,80}?)(?:</term>)?[ \t]*"
    r"(?:[|:：][ \t]*(?:[暂不]{0,2}支持|(?:not )?supported|[√×x]|yes|no)\W*)"
)


def names_in(texts: Iterable[str], product: str) -> list[str]:
    """Return the names that support sections give a product's id, the commonest first."""
    id_ = re.escape(product)
    marked = re.compile(rf"""npu\s*=\s*["']?{id_}["'\s][^\n]*\n{STATEMENT}$""", re.I | re.M)
    plain = re.compile(rf"^(?=[^\n|:：]*\|?[^\n|:：]*(?<!\d){id_}(?!\d)){STATEMENT}$", re.I | re.M)
    having = (text.replace("\r\n", "\n") for text in texts if product.lower() in text.lower())
    found = (m["name"] for text in having for rule in (marked, plain) for m in rule.finditer(text))
    return [name for name, _ in Counter(found).most_common()]


def declaration(product: str, names: list[str]) -> str:
    """Return the line of conf.py that declares a product, or "" if the id is invalid."""
    english = [name for name in names if name.isascii()]
    chinese = [name for name in names if not name.isascii()]
    entry: dict[str, object] = {"name": next(iter(english + chinese), product)}
    entry |= {"name_zh": chinese[0]} if english and chinese else {}
    entry |= {"spellings": rest[:5]} if (rest := english[1:] + chinese[1:]) else {}
    line = f"npu_products = {json.dumps({product: entry}, ensure_ascii=False)}"
    return line if NAME.fullmatch(product) else ""
