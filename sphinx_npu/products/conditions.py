"""The condition language: names joined by `,` or `or`, `and`, `not` and parentheses."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, TypeAlias

MAX_DEPTH = 50
KEYWORDS = frozenset({"and", "or", "not"})
NAME = re.compile(r"\w[\w.-]*")
_TOKEN = re.compile(rf"{NAME.pattern}|\S")
_COMMAS = re.compile(r"[,、;][\s,、;]*")
_ATTRIBUTE = re.compile(r"""(?:npu\s*=\s*)?["'“”‘’]?(.*?)["'“”‘’]?""", re.IGNORECASE | re.DOTALL)


class ConditionError(ValueError):
    """The text is no condition."""


@dataclass(frozen=True)
class Not:
    operand: Condition

    def __str__(self) -> str:
        return f"not {_grouped(self.operand)}"


@dataclass(frozen=True)
class Join:
    word: Literal["and", "or"]
    operands: tuple[Condition, ...]

    def __str__(self) -> str:
        return f" {self.word} ".join(map(_grouped, self.operands))


Condition: TypeAlias = str | Not | Join

#: Given a name, and the value of it that would help the condition hold, its value if it has one.
Lookup: TypeAlias = Callable[[str, bool], bool | None]


def _grouped(condition: Condition) -> str:
    return f"({condition})" if isinstance(condition, Join) else str(condition)


@lru_cache(maxsize=4096)
def parse(text: str) -> Condition:
    """Read `A3,910b`, also when written `npu="A3,910b"` or with full-width characters."""
    attribute = _ATTRIBUTE.fullmatch(unicodedata.normalize("NFKC", text).strip())
    assert attribute is not None
    tokens = _TOKEN.findall(_COMMAS.sub(",", attribute[1].strip()).strip(","))
    if not tokens:
        raise ConditionError("it is empty")
    tokens.reverse()
    condition = _parse_join("or", tokens, 0)
    if tokens:
        raise ConditionError(f"expected ',', 'or' or 'and' before {tokens[-1]!r}")
    return condition


def _parse_join(word: Literal["and", "or"], tokens: list[str], depth: int) -> Condition:
    operands = []
    while True:
        operands.append(
            _parse_join("and", tokens, depth) if word == "or" else _parse_operand(tokens, depth)
        )
        if not tokens or tokens[-1].lower().replace(",", "or") != word:
            return operands[0] if len(operands) == 1 else Join(word, tuple(operands))
        tokens.pop()


def _parse_operand(tokens: list[str], depth: int) -> Condition:
    if depth > MAX_DEPTH:
        raise ConditionError(f"it nests deeper than {MAX_DEPTH}")
    if not tokens:
        raise ConditionError("a name is missing at its end")
    token = tokens.pop()
    if token.lower() == "not":
        return Not(_parse_operand(tokens, depth + 1))
    if token == "(":
        inner = _parse_join("or", tokens, depth + 1)
        if not tokens or tokens.pop() != ")":
            raise ConditionError("a ')' is missing")
        return inner
    if token.lower() in KEYWORDS or not NAME.fullmatch(token):
        raise ConditionError(f"expected a name, found {token!r}")
    return token


def names(condition: Condition) -> Iterator[str]:
    if isinstance(condition, str):
        yield condition
    elif isinstance(condition, Not):
        yield from names(condition.operand)
    else:
        for operand in condition.operands:
            yield from names(operand)


def evaluate(condition: Condition, lookup: Lookup, *, helpful: bool = True) -> bool | Condition:
    """The condition's value, or what is left of it when `lookup` leaves names open."""
    if isinstance(condition, str):
        value = lookup(condition, helpful)
        return condition if value is None else value
    if isinstance(condition, Not):
        inner = evaluate(condition.operand, lookup, helpful=not helpful)
        return not inner if isinstance(inner, bool) else Not(inner)
    decisive = condition.word == "or"
    values = [evaluate(operand, lookup, helpful=helpful) for operand in condition.operands]
    if decisive in values:
        return decisive
    rest = tuple(value for value in values if not isinstance(value, bool))
    if not rest:
        return not decisive
    return rest[0] if len(rest) == 1 else Join(condition.word, rest)
