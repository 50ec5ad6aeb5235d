"""C's literals, operators and conversions."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable
from typing import Any

from sphinx_npu.source.cpp.evaluator.numbers import NumberType, number_type
from sphinx_npu.source.cpp.evaluator.run import Run
from sphinx_npu.source.cpp.evaluator.values import (
    FREE,
    POSITIVE,
    SYMBOLIC,
    Choice,
    Native,
    Pointer,
    Same,
    Value,
    unknown,
)
from sphinx_npu.source.cpp.units import LESS_THAN


def _wrapped(number: Any) -> Any:
    is_wide = type(number) is int and not -(2**63) <= number < 2**64
    return number % 2**64 if is_wide else number


def _divide(a: Any, b: Any) -> Any:
    if isinstance(a, int) and isinstance(b, int):
        return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)
    return a / b


def _arithmetic(function: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    def calculate(a: Any, b: Any) -> Any:
        # Strings are joined only for messages, and Python would repeat a sequence.
        is_sequence = isinstance(a, str | list) or isinstance(b, str | list)
        return FREE if is_sequence else _wrapped(function(a, b))

    return calculate


_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_COMPARISONS |= {LESS_THAN: operator.lt, "==": operator.eq, "!=": operator.ne}
_ARITHMETIC: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": _divide,
    "%": lambda a, b: a - b * _divide(a, b),
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "<<": lambda a, b: a << min(b, 64),
    ">>": operator.rshift,
}
_BINARY = _COMPARISONS | {sign: _arithmetic(function) for sign, function in _ARITHMETIC.items()}
UNARY: dict[str, Callable[[Any], Any]] = {"-": operator.neg, "+": operator.pos, "~": operator.inv}
ARITHMETIC_SIGNS = {*_ARITHMETIC, *UNARY}


def binary(
    run: Run, sign: str, left: Value, right: Value, type_: NumberType | None = None
) -> Value:
    """Apply a binary operator. `type_` is the type in which it works, if that is known."""
    if not (type_ and (type_.is_unsigned or type_.is_float)):
        return _untyped(run, sign, left, right)
    right = right if sign in {"<<", ">>"} else in_type(run, type_, right)
    result = _untyped(run, sign, in_type(run, type_, left), right)
    return in_type(run, type_, result) if sign in _ARITHMETIC else result


def _untyped(run: Run, sign: str, left: Value, right: Value) -> Value:
    if type(left) is type(right) is int and sign in _COMPARISONS:
        return _COMPARISONS[sign](left, right)
    if left is FREE and (right is FREE or type(right) is int):
        return FREE
    if left is POSITIVE or right is POSITIVE:
        other = right if left is POSITIVE else left
        if sign in _COMPARISONS and type(other) is int:
            # The same answer for the least size and for any greater one.
            sizes = (1, max(other, 1), max(other, 1) + 1)
            pairs = ((size, other) if left is POSITIVE else (other, size) for size in sizes)
            if len(answers := {_BINARY[sign](*pair) for pair in pairs}) == 1:
                return answers.pop()
        elif sign == "*" and (other is POSITIVE or (type(other) is int and other > 0)):
            return POSITIVE
        elif sign == "*" and type(other) is int and other == 0:
            return 0
    if sign == "==":
        return equal(run, left, right)
    if sign == "!=":
        return negation(run, equal(run, left, right))
    return run.apply(_BINARY[sign], left, right) if sign in _BINARY else unknown([left, right])


def equal(run: Run, left: Value, right: Value) -> Value:
    """Evaluate `left == right`, for values that may be symbolic."""
    if right is None and isinstance(left, (Native, Pointer)):
        return False
    if type(left) is Choice and type(right) is Choice and left.table is right.table is None:
        return Same(left.variable, right.variable)
    for one, other in ((left, right), (right, left)):
        if isinstance(one, Native) and other is not None and hasattr(one, "equals"):
            return one.equals(run, other)
    if isinstance(left, list) and isinstance(right, list) and len(left) == len(right):
        return all(run.truth(equal(run, *pair)) for pair in zip(left, right, strict=True))
    return run.apply(_is_equal, left, right)


def _is_equal(left: Value, right: Value) -> bool:
    return bool((0 if left is None else left) == (0 if right is None else right))


def negation(run: Run, value: Value) -> Value:
    """Evaluate `!value`, for a value that may be symbolic."""
    if type(value) is bool:
        return not value
    if type(value) is Same:
        return Same(value.left, value.right, not value.is_negated, value.is_partial)
    return run.apply(lambda each: _is_equal(each, 0), value)


def contains(run: Run, items: Value, wanted: Value) -> Value:
    """Evaluate whether a sequence has an item, or a map has a key."""
    if not isinstance(items := run.concrete(items), list | dict):
        return unknown([items, wanted])
    if SYMBOLIC.isdisjoint(map(type, items)):
        return run.apply(items.__contains__, wanted)
    return any(run.truth(equal(run, item, wanted)) for item in items)


def number(text: str) -> int | float:
    """Parse a number literal, or raise `ValueError`."""
    text = text[:100].lower().replace("'", "")
    if text.lstrip("+-").startswith(("0x", "0b")):
        return int(text.rstrip("ul"), 0)
    if "." in text or "e" in text:
        return float(text.rstrip("fl"))
    return int(text.rstrip("ul"), 8 if re.fullmatch("0[0-7]+[ul]*", text) else 10)


def conversion(type_name: str) -> Callable[[Any], Any] | None:
    """Return the function that converts a number to the named type, if it is arithmetic."""
    if type_name == "bool":
        return lambda value: not _is_equal(value, 0)
    return found.convert if (found := number_type(type_name)) else None


def in_type(run: Run, type_: NumberType | None, value: Value) -> Value:
    """Wrap or round an operand or a result, as its type requires."""
    is_number = type(value) in {int, float} or (type(value) is Choice and value.table)
    if not (type_ and is_number and (type_.is_unsigned or type_.is_float)):
        return value
    if type(value) is int:
        return type_.convert(value)
    # An operand of unknown type may be a float, and then it is the other that is converted.
    return run.apply(
        lambda n: n if type(n) is float and type_.is_unsigned else type_.convert(n), value
    )
