"""The value of a default, a constant or an enumerator, however it is spelt."""

from __future__ import annotations

import ast
import operator
import re
import warnings
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

from sphinx_npu.source.declarations import Declaration

#: The text of a named constant's value, if it is known.
Constants = Callable[[str], str | None]

_SUFFIX = re.compile(r"\b(0[xX][\da-fA-F]+|\d+)[uUlL]+\b|(?<![\w.])(\d*\.\d*(?:e-?\d+)?)[fF]\b")
_CAST = re.compile(r"\b\w+_cast<[^<>]*>|\((?:u?int\d*(?:_t)?|size_t|float|unsigned)\)")
_WORDS = {"true": True, "false": False, "nullptr": None, "NULL": None}
_OPERATORS: dict[type[ast.AST], Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.BitOr: operator.or_,
    ast.BitAnd: operator.and_,
    ast.LShift: lambda number, bits: number << min(bits, 128),
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
_MAX_LENGTH, _MAX_DEPTH = 200, 4


class Name(NamedTuple):
    """A constant whose value is not known, without its namespace or class."""

    text: str


class _NotConstant(Exception):
    pass


def expression(text: str) -> ast.expr | None:
    """Parse one Python expression, as most of C's constant expressions are too. None if invalid."""
    module = parsed(text.strip()) if len(text) <= 10 * _MAX_LENGTH else None
    first = module.body[0] if module and len(module.body) == 1 else None
    return first.value if isinstance(first, ast.Expr) else None


def parsed(code: str) -> ast.Module | None:
    """Parse Python code without warnings, or return None if it is invalid."""
    with warnings.catch_warnings(action="ignore"):
        try:
            return ast.parse(code)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return None


def value_of(text: str, constants: Constants) -> object:
    """Evaluate a constant to a number, a string, None, a tuple or a `Name`; `...` if unknown."""
    try:
        return _evaluate(_expression(text), constants, _MAX_DEPTH)
    except _NotConstant:
        return ...


def values_differ(ours: str, theirs: str, constants: Constants) -> bool:
    """Return whether two constant expressions certainly have different values."""
    if ours == theirs:
        return False
    a, b = value_of(ours, constants), value_of(theirs, constants)
    is_comparable = isinstance(a, Name) == isinstance(b, Name) and ... not in (a, b)
    return is_comparable and a != b


@lru_cache(maxsize=1024)
def _expression(text: str) -> ast.expr | None:
    plain = _SUFFIX.sub(lambda number: number[1] or number[2], _CAST.sub("", text))
    return expression(plain.replace("::", ".").lstrip(".")) if len(text) <= _MAX_LENGTH else None


def _evaluate(node: ast.expr | None, constants: Constants, depth: int) -> object:
    def number(operand: ast.expr) -> object:
        if not isinstance(value := _evaluate(operand, constants, depth), int | float):
            raise _NotConstant
        return value

    try:
        match node:
            case ast.Constant(value):
                return value
            case ast.Name(name) if name in _WORDS:
                return _WORDS[name]
            case ast.Name(name) | ast.Attribute(_, name):
                text = constants(name) if depth else None
                return _evaluate(_expression(text), constants, depth - 1) if text else Name(name)
            case ast.List(items) | ast.Tuple(items):
                return tuple(_evaluate(item, constants, depth) for item in items)
            case ast.UnaryOp(sign, operand) if type(sign) in _OPERATORS:
                return _OPERATORS[type(sign)](number(operand))
            case ast.BinOp(left, sign, right) if type(sign) in _OPERATORS:
                return _OPERATORS[type(sign)](number(left), number(right))
    except (TypeError, ValueError, OverflowError):  # As from shifting a fraction.
        pass
    raise _NotConstant


def enumerator_numbers(enum: Declaration, constants: Constants) -> dict[str, int | None]:
    """Return each enumerator's number by its name, or None where that is not certain."""
    numbers: dict[str, int | None] = {}
    is_counted = not (enum.is_partial or enum.is_python) and all(m.text for m in enum.members)
    last: object = -1

    def constant(name: str) -> str | None:
        return str(numbers[name]) if numbers.get(name) is not None else constants(name)

    for member in enum.members:
        counted = last + 1 if is_counted and isinstance(last, int) else None
        last = value_of(member.value, constant) if member.value else counted
        is_known = isinstance(last, int) and member.name not in numbers
        numbers[member.name] = last if is_known and isinstance(last, int) else None
    return numbers
