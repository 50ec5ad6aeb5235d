"""Put a name into a written condition, or take one out, in the writer's own style."""

from __future__ import annotations

import re
from collections.abc import Collection

from sphinx_npu.products.conditions import (
    KEYWORDS,
    NAME,
    Atom,
    Condition,
    Join,
    Not,
    Requirement,
    evaluate,
)

_OPERATOR = re.compile(r"[<>=≤≥≠＜＞＝()（）]")


def _is_list(text: str) -> bool:
    return not _OPERATOR.search(text) and {*NAME.findall(text.lower())} & KEYWORDS <= {"or"}


def _names(text: str) -> list[re.Match[str]]:
    return [name for name in NAME.finditer(text) if name[0].lower() not in KEYWORDS]


def joined(text: str, like: Collection[str], new: str, *, is_first: bool, separator: str) -> str:
    """Put `new` beside each name of `like`. `separator` is for a list that shows none."""
    names = _names(text)
    if _is_list(text) and names[1:]:
        separator = text[names[0].end() : names[1].start()]
    elif not _is_list(text) and "," not in text:
        separator = " or "
    places = [name for name in names if name[0].casefold() in like]
    for name in reversed(places[:1] if _is_list(text) else places):
        both = separator.join([new, name[0]] if is_first else [name[0], new])
        before, after = text[: name.start()], text[name.end() :]
        is_bound = re.search(r"(?i)\b(?:and|not)\s+$", before) or re.match(r"(?i)\s+and\b", after)
        text = f"{before}({both}){after}" if is_bound else before + both + after
    return text


def without(condition: Condition, handles: Collection[str]) -> bool | Condition:
    """Return what is left of a condition if those names are false."""

    def lookup(atom: Atom, helpful: bool) -> bool | None:
        return False if isinstance(atom, str) and atom.casefold() in handles else None

    return evaluate(condition, lookup)


def shortened(text: str, rest: Condition, handles: Collection[str]) -> str:
    """Write `rest`, which `without` left of a condition, in the style of its `text`."""
    if not _is_list(text):
        return _written(rest, ", " if ", " in text else "," if "," in text else " or ")
    while gone := [name for name in _names(text) if name[0].casefold() in handles][:1]:
        names = _names(text)
        index = [name.start() for name in names].index(gone[0].start())
        if index:
            text = text[: names[index - 1].end()] + text[names[index].end() :]
        else:
            text = text[: names[0].start()] + text[names[1].start() :]
    return text


def _written(condition: Condition, separator: str) -> str:
    def grouped(operand: Condition) -> str:
        text = _written(operand, separator)
        return f"({text})" if isinstance(operand, Join) else text

    match condition:
        case Requirement(sdk, relation, version):
            return f"{sdk}{relation}{version}"
        case Not(operand):
            return f"not {grouped(operand)}"
        case Join(word, operands):
            return (separator if word == "or" else " and ").join(map(grouped, operands))
    return condition
