"""The part of C++'s standard library that checks and examples use."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from sphinx_npu.source.cpp.evaluator.operators import contains, equal
from sphinx_npu.source.cpp.evaluator.run import Run
from sphinx_npu.source.cpp.evaluator.values import (
    FREE,
    MAX_ITEMS,
    SYMBOLIC,
    Cell,
    ItemCell,
    Position,
    Value,
    copied,
    unknown,
)

CONSTANTS: dict[str, Value] = {"NAN": math.nan, "INFINITY": math.inf, "INT_MAX": 2**31 - 1}
for _bits in (8, 16, 32, 64):
    CONSTANTS[f"INT{_bits}_MAX"] = 2 ** (_bits - 1) - 1
    CONSTANTS[f"INT{_bits}_MIN"] = -(2 ** (_bits - 1))
    CONSTANTS[f"UINT{_bits}_MAX"] = 2**_bits - 1


def pure(function: Callable[..., Value]) -> Callable[..., Value]:
    """Wrap a Python function without side effects as a library function."""
    return lambda run, *values: run.apply(function, *values)


def item(run: Run, container: Value, key: Value) -> Cell:
    """Return the cell that `container[key]` names."""
    container, key = run.pointee(container), run.concrete(key)
    if isinstance(container, Position) and type(key) is int:
        container, key = container.items, container.index + key
    if hasattr(container, "item"):
        return container.item(run, key)  # type: ignore[no-any-return]
    if isinstance(container, list) and type(key) is int and 0 <= key < len(container):
        return ItemCell(container, key)
    if isinstance(container, dict) and isinstance(key, int | str) and key in container:
        return ItemCell(container, key)
    return Cell(unknown([container, key]))


def _sized(items: Value) -> Value:
    if not isinstance(items, list | str):
        raise TypeError
    return items


def _span(first: Position, last: Position) -> list[Value]:
    return list(first.items[first.index : last.index])


def _find(run: Run, items: Any, wanted: Value, start: int = 0) -> Value:
    keys = list(items)[start:]
    if SYMBOLIC.isdisjoint(map(type, keys)):
        keys.append(None)
        return run.apply(
            lambda key: Position(
                items, start + (keys.index(key) if key in keys else len(keys) - 1)
            ),
            wanted,
        )
    found = (i for i, key in enumerate(keys) if run.truth(equal(run, key, wanted)))
    return Position(items, start + next(found, len(keys)))


def _find_between(run: Run, first: Position, last: Position, wanted: Value) -> Value:
    return _find(run, first.items[: last.index], wanted, first.index)


def _quantifier(combine: Callable[..., bool], likely: bool) -> Callable[..., Value]:
    def quantify(run: Run, first: Position, last: Position, test: Callable[..., Value]) -> Value:
        if type(first) is not Position:
            return unknown([first, last])
        return combine(run.truth(test(run, [Cell(v)]), likely) for v in _span(first, last))

    return quantify


def _find_if(run: Run, first: Position, last: Position, test: Callable[..., Value]) -> Value:
    if type(first) is not Position:
        return unknown([first, last])
    indices = range(first.index, last.index)
    found = (i for i in indices if run.truth(test(run, [ItemCell(first.items, i)]), False))
    return Position(first.items, next(found, last.index))


def _compare(a: str, b: str, count: int | None = None) -> int:
    return (a[:count] > b[:count]) - (a[:count] < b[:count])


def _swap(run: Run, a: Value, b: Value) -> None:
    run.call.cells[0].value, run.call.cells[1].value = b, a


def _overwrite(run: Run, *values: Value) -> Value:
    """Make unknown the items that an algorithm such as `std::fill` writes to."""
    *_, written = (value for value in values if type(value) is Position)
    result = unknown([written.items, *values], "an algorithm has changed the items")
    written.items[:] = [result] * len(written.items)
    return result


def _sort(run: Run, first: Position, last: Position, *order: Value) -> Value:
    if order or not {*map(type, items := _span(first, last))} <= {int, float}:
        return _overwrite(run, first, last)
    first.items[first.index : last.index] = sorted(items)
    return None


_WRITING = "copy fill generate iota partition remove replace reverse rotate transform unique"
FUNCTIONS: dict[str, Callable[..., Value]] = {
    **dict.fromkeys(("abs", "fabs"), pure(abs)),
    **dict.fromkeys(("strcmp", "strncmp"), pure(_compare)),
    **dict.fromkeys(("make_pair", "make_tuple"), lambda run, *values: list(values)),
    **dict.fromkeys(("move", "likely", "unlikely", "ref"), lambda run, value: value),
    **dict.fromkeys(("to_string", "printf", "sizeof"), lambda run, *values: FREE),
    **{name: pure(getattr(math, name)) for name in ("floor", "ceil", "sqrt", "isnan", "isinf")},
    **dict.fromkeys(_WRITING.split(), _overwrite),
    **dict.fromkeys(("sort", "stable_sort"), _sort),
    "swap": _swap,
    "max": pure(max),
    "min": pure(min),
    "strlen": pure(len),
    "begin": lambda run, items: Position(_sized(items), 0),
    "end": lambda run, items: Position(_sized(items), len(items)),
    "find": _find_between,
    "find_if": _find_if,
    "count": lambda run, first, last, wanted: sum(
        run.truth(equal(run, each, wanted)) for each in _span(first, last)
    ),
    "for_each": lambda run, first, last, do: [do(run, [Cell(v)]) for v in _span(first, last)],
    "any_of": _quantifier(any, True),
    "all_of": _quantifier(all, True),
    "none_of": _quantifier(lambda results: not any(results), False),
}


def _append(run: Run, items: list[Value], value: Value) -> None:
    if len(items) >= MAX_ITEMS:
        raise ValueError
    items.append(copied(value))


#: Of sequences, maps and strings. Each takes the run, the container and the arguments.
METHODS: dict[str, Callable[..., Value]] = {
    **dict.fromkeys(("size", "Size", "GetSize", "length"), lambda run, items: len(items)),
    **dict.fromkeys(("data", "GetData", "c_str"), lambda run, items: items),
    **dict.fromkeys(("begin", "cbegin"), lambda run, items: Position(items, 0)),
    **dict.fromkeys(("end", "cend"), lambda run, items: Position(items, len(items))),
    **dict.fromkeys(("count", "contains"), contains),
    **dict.fromkeys(("push_back", "emplace_back"), _append),
    "empty": lambda run, items: not items,
    "front": lambda run, items: items[0],
    "back": lambda run, items: items[-1],
    "at": lambda run, items, key: item(run, items, key).value,
    "find": lambda run, items, key: FREE if isinstance(items, str) else _find(run, items, key),
    "compare": pure(_compare),
    "clear": lambda run, items: items.clear(),
    "reserve": lambda run, items, size: None,
}


def sequence(run: Run, arguments: list[Value]) -> Value:
    """Construct a sequence from arguments in round brackets, as in `vector<int>(3, 0)`."""
    match [run.concrete(argument) for argument in arguments[:1]] + arguments[1:]:
        case []:
            return []
        case [int(count), *rest] if 0 <= count <= MAX_ITEMS:
            return [rest[0] if rest else 0] * count
        case [list() as other]:
            return other[:]
        case [Position() as first, Position() as last]:
            return _span(first, last)
    return unknown(arguments)
