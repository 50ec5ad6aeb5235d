"""The condition language: names and versions, joined by `,` or `or`, `and`, `not` and brackets."""

from __future__ import annotations

import operator
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import product
from math import prod
from typing import Any, Literal, TypeAlias

from sphinx_npu.products.versions import Version, VersionError

MAX_DEPTH = 50
KEYWORDS = frozenset({"and", "or", "not"})
NAME = re.compile(r"\w[\w.-]*")
_TOKEN = re.compile(rf"{NAME.pattern}|[<>=!]=|\S")
_RELATIONS: dict[str, Callable[[Any, Any], bool]] = {
    ">=": operator.ge,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    "==": operator.eq,
    "!=": operator.ne,
}
_OPPOSITES = {">=": "<", "<": ">=", "<=": ">", ">": "<=", "==": "!=", "!=": "=="}
_SIGNS = {">=": "≥", "<=": "≤", "==": "=", "!=": "≠"}
_SPELLINGS = {sign: relation for relation, sign in _SIGNS.items()} | {r: r for r in _RELATIONS}
#: `is_possible` tries this many settings of flags and versions, and then takes it to be so.
_MAX_TRIES = 4096
_COMMAS = re.compile(r"[,、;][\s,、;]*")
_ATTRIBUTE = re.compile(r"""(?:npu\s*=\s*)?["'“”‘’]?(.*?)["'“”‘’]?""", re.IGNORECASE | re.DOTALL)


class ConditionError(ValueError):
    """The text cannot be read as a condition."""


@dataclass(frozen=True)
class Requirement:
    """A comparison of an SDK's version, such as `cann>=8.0.RC1`."""

    sdk: str
    relation: str
    version: Version

    def __str__(self) -> str:
        sdk = self.sdk.upper() if self.sdk == "cann" else self.sdk
        return f"{sdk} {_SIGNS.get(self.relation, self.relation)} {self.version}"

    def holds_for(self, version: Version) -> bool:
        return _RELATIONS[self.relation](version, self.version)


@dataclass(frozen=True)
class Not:
    """A condition that holds where its operand does not."""

    operand: Condition

    def __str__(self) -> str:
        return f"not {_grouped(self.operand)}"


@dataclass(frozen=True)
class Join:
    """Conditions joined by `and` or by `or`."""

    word: Literal["and", "or"]
    operands: tuple[Condition, ...]

    def __str__(self) -> str:
        return f" {self.word} ".join(map(_grouped, self.operands))


Atom: TypeAlias = str | Requirement
Condition: TypeAlias = Atom | Not | Join

#: Given an atom, and the value of it that would help the condition hold, its value if it has one.
Lookup: TypeAlias = Callable[[Atom, bool], bool | None]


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
        return negated(_parse_operand(tokens, depth + 1))
    if token == "(":
        inner = _parse_join("or", tokens, depth + 1)
        if not tokens or tokens.pop() != ")":
            raise ConditionError("a ')' is missing")
        return inner
    if token.lower() in KEYWORDS or not NAME.fullmatch(token):
        raise ConditionError(f"expected a name, found {token!r}")
    if not tokens or tokens[-1] not in _SPELLINGS:
        return token
    relation = _SPELLINGS[tokens.pop()]
    if not tokens:
        raise ConditionError(f"a version of {token} is missing at its end")
    try:
        return Requirement(token.casefold(), relation, Version.parse(tokens.pop()))
    except VersionError as error:
        raise ConditionError(str(error)) from None


def negated(condition: Condition) -> Condition:
    """Return the condition that holds exactly where this one does not."""
    if isinstance(condition, Requirement):
        return Requirement(condition.sdk, _OPPOSITES[condition.relation], condition.version)
    return Not(condition)


def atoms(condition: Condition) -> Iterator[Atom]:
    """Yield each name and each version requirement in a condition."""
    if isinstance(condition, Not):
        yield from atoms(condition.operand)
    elif isinstance(condition, Join):
        for operand in condition.operands:
            yield from atoms(operand)
    else:
        yield condition


def names(condition: Condition) -> Iterator[str]:
    """Yield each name in a condition, without the version requirements."""
    return (atom for atom in atoms(condition) if isinstance(atom, str))


def evaluate(condition: Condition, lookup: Lookup, *, helpful: bool = True) -> bool | Condition:
    """Return the condition's value, or what is left of it when `lookup` leaves names open."""
    if isinstance(condition, str | Requirement):
        value = lookup(condition, helpful)
        return condition if value is None else value
    if isinstance(condition, Not):
        inner = evaluate(condition.operand, lookup, helpful=not helpful)
        return not inner if isinstance(inner, bool) else negated(inner)
    decisive = condition.word == "or"
    values = [evaluate(operand, lookup, helpful=helpful) for operand in condition.operands]
    if decisive in values:
        return decisive
    rest = tuple(value for value in values if not isinstance(value, bool))
    if not rest:
        return not decisive
    return rest[0] if len(rest) == 1 else Join(condition.word, rest)


def is_possible(conditions: Iterable[Condition]) -> bool:
    """Return whether some choice of the names and of the SDKs' versions meets them all."""
    whole = Join("and", tuple(conditions))
    found = set(atoms(whole))
    bounds: dict[str, list[Version]] = {}
    for atom in sorted((a for a in found if isinstance(a, Requirement)), key=lambda a: a.version):
        bounds.setdefault(atom.sdk, []).append(atom.version)
    # A version is its place among the bounds: odd on one of them, and even between two.
    choices = {(sdk, True): 2 * len(versions) + 1 for sdk, versions in bounds.items()}
    choices |= {(atom.casefold(), False): 2 for atom in found if isinstance(atom, str)}
    if prod(choices.values()) * len(found) > _MAX_TRIES:
        return True
    setting: dict[tuple[str, bool], int] = {}

    def lookup(atom: Atom, helpful: bool) -> bool:
        if isinstance(atom, str):
            return bool(setting[atom.casefold(), False])
        place = 2 * bounds[atom.sdk].index(atom.version) + 1
        return _RELATIONS[atom.relation](setting[atom.sdk, True], place)

    for values in product(*map(range, choices.values())):
        setting.update(zip(choices, values, strict=True))
        if evaluate(whole, lookup):
            return True
    return False
