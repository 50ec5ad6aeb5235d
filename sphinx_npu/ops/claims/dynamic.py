"""The calls that a claim with dynamic shapes stands for."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import product
from math import prod

from sphinx_npu.ops.calling import each, items
from sphinx_npu.ops.claim_syntax import (
    Claim,
    ClaimSyntaxError,
    DynamicType,
    TensorType,
    Typed,
    is_typed,
)
from sphinx_npu.ops.dimensions import ANY_SIZES, Dimension, Formula, Gears, Named, Range

#: Up to this many combinations all run. Of more, each size runs with the others at their ends.
_ALL_COMBINATIONS = 125


def is_dynamic(claim: Claim) -> bool:
    """Return whether any size in a claim varies."""
    return any(_dimensions([*claim.tensors.values(), *claim.results]))


def calls_of(claim: Claim) -> list[Claim]:
    """Expand a claim into calls whose inputs have fixed shapes.

    A result keeps its ranges, which it only has to lie in.
    """
    if not is_dynamic(claim):
        return [claim]
    claim = _with_names(claim)
    choices = _choices(claim)
    calls: dict[str, Claim] = {}
    for chosen in _combinations(list(choices.values())):
        if call := _call(claim, dict(zip(choices, chosen, strict=True))):
            calls.setdefault(str(call), call)
    if not calls:
        raise ClaimSyntaxError("every shape has a size below 1; give the names their sizes")
    return list(calls.values())


def admits(claimed: Typed | DynamicType, actual: Typed) -> bool:
    """Return whether a result has the claimed dtype, and a shape within the claimed ranges."""
    if isinstance(claimed, list) and isinstance(actual, list):
        return len(claimed) == len(actual) and all(map(admits, claimed, actual))
    if not (isinstance(claimed, DynamicType) and isinstance(actual, TensorType)):
        return claimed == actual
    is_alike = claimed.dtype == actual.dtype and len(claimed.shape) == len(actual.shape)
    return is_alike and all(
        size.admits(length) if isinstance(size, Range) else size == length
        for size, length in zip(claimed.shape, actual.shape, strict=True)
    )


def _dimensions(typed: list[Typed]) -> Iterator[Dimension]:
    for tensor in (tensor for one in typed for tensor in items(one)):
        yield from (size for size in tensor.shape if not isinstance(size, int))


def _with_names(claim: Claim) -> Claim:
    """Give each range of an input a name of its own, so that it varies independently."""
    count = 0

    def named(tensor: TensorType | DynamicType) -> TensorType | DynamicType:
        nonlocal count
        shape = (
            Named(str(count := count + 1), size) if isinstance(size, Range) else size
            for size in tensor.shape
        )
        return DynamicType(tensor.dtype, tuple(shape))

    tensors = {name: each(named, typed) for name, typed in claim.tensors.items()}
    return replace(claim, arguments={**(claim.arguments or {}), **tensors})


def _choices(claim: Claim) -> dict[str | int, tuple[int, ...]]:
    """Return the sizes of each name.

    Gears of one length step together, so that length is their name.
    """
    given: dict[str, Gears | Range] = {}
    choices: dict[str | int, tuple[int, ...]] = {}
    for size in _dimensions(list(claim.tensors.values())):
        if isinstance(size, Gears):
            choices[len(size.sizes)] = tuple(range(len(size.sizes)))
        elif isinstance(size, Named):
            if given.setdefault(size.name, size.sizes) != size.sizes:
                raise ClaimSyntaxError(f"{size.name} is given two sets of sizes")
            choices[size.name] = size.sizes.points
        elif isinstance(size, Formula):
            choices |= {name: ANY_SIZES for name in size.names if name not in choices}
    for size in _dimensions(list(claim.results)):
        if isinstance(size, Named):
            raise ClaimSyntaxError(f"{size} stands in the result; an input gives a name its sizes")
        if isinstance(size, Gears) and len(size.sizes) not in choices:
            raise ClaimSyntaxError(f"no input has as many gears as {size}")
        for name in size.names if isinstance(size, Formula) else ():
            if name not in choices:
                raise ClaimSyntaxError(f"no input has a size named {name}")
    return choices


def _combinations(choices: list[tuple[int, ...]]) -> Iterator[tuple[int, ...]]:
    if prod(map(len, choices)) <= _ALL_COMBINATIONS:
        yield from product(*choices)
        return
    for end in (0, -1):
        for index, points in enumerate(choices):
            others = [each_one[end] for each_one in choices]
            yield from ((*others[:index], point, *others[index + 1 :]) for point in points)
    # Staggered, so that sizes which a false claim confuses also differ at their inner points.
    for step in range(max(map(len, choices))):
        yield tuple(points[(step + i) % len(points)] for i, points in enumerate(choices))


def _call(claim: Claim, chosen: Mapping[str | int, int]) -> Claim | None:
    """Make the call for the chosen sizes. None if a formula gives a size below 1."""
    sizes = {name: size for name, size in chosen.items() if isinstance(name, str)}

    def settled(size: Dimension) -> Dimension:
        if isinstance(size, Gears):
            return size.sizes[chosen[len(size.sizes)]]
        if isinstance(size, Named):
            return sizes[size.name]
        return size.value(sizes) if isinstance(size, Formula) else size

    def typed(tensor: TensorType | DynamicType) -> TensorType | DynamicType:
        return DynamicType.of(tensor.dtype, list(map(settled, tensor.shape)))

    inputs = list(claim.tensors.values())
    if any(isinstance(s, Formula) and s.value(sizes) < 1 for s in _dimensions(inputs)):
        return None
    given = (claim.arguments or {}).items()
    arguments = {name: each(typed, value) if is_typed(value) else value for name, value in given}
    return replace(claim, arguments=arguments, results=tuple(each(typed, r) for r in claim.results))
