"""Run a kernel on inputs of given dtypes and shapes."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from math import prod
from typing import Any

import numpy as np

from sphinx_npu.ops import dtypes
from sphinx_npu.ops.annotations import Tensor
from sphinx_npu.ops.calling import (
    KernelFault,
    Rejected,
    Result,
    WrongShape,
    call,
    check_result_dtypes,
    each,
)
from sphinx_npu.ops.claim_syntax import TensorType, Typed, is_typed
from sphinx_npu.ops.definition import Binding, Kernel

#: Random values are drawn once and repeated. A prime, so that no row repeats the one before.
_DRAWN = 65521


@dataclass(frozen=True)
class Execution:
    """What became of one call: its results, or why it has none."""

    results: tuple[Typed, ...] = ()
    rejected: str | None = None
    fault: str | None = None
    is_too_large: bool = False


def execute(
    kernel: Kernel,
    values: Mapping[str, object],
    binding: Binding,
    bindings: Sequence[Binding],
    arguments: Mapping[str, object],
    *,
    with_data: bool = False,
) -> Execution:
    """Run a kernel on tensors that are made up for the arguments' dtypes and shapes."""
    try:
        results = _first_accepted(partial(call, kernel, values, binding), kernel, arguments)
        check_result_dtypes(kernel, results, binding, bindings)
    except MemoryError:
        return Execution(is_too_large=True)
    except Rejected as reason:
        return Execution(rejected=str(reason))
    except KernelFault as fault:
        return Execution(fault=str(fault))
    typed = partial(TensorType.of, with_data=with_data)
    return Execution(tuple(each(typed, result) for result in results))


def _first_accepted(
    run: Callable[[dict[str, object]], list[Result]],
    kernel: Kernel,
    arguments: Mapping[str, object],
) -> list[Result]:
    """Run on random numbers, and on others if those break one of the kernel's constraints."""
    try:
        return run(sampled(arguments))
    except Rejected as rejected:
        for other in () if isinstance(rejected, WrongShape) else _other_numbers(kernel, arguments):
            with suppress(Rejected):
                return run(sampled(other))
        raise


def _other_numbers(kernel: Kernel, arguments: Mapping[str, object]) -> Iterator[dict[str, object]]:
    """Yield arguments filled with the first example's numbers, and then with rising ones."""
    names = [name for name, value in arguments.items() if is_typed(value)]

    def filled(numbers: Callable[[str, TensorType], Any]) -> dict[str, object]:
        def fill(name: str, tensor: TensorType) -> TensorType:
            return replace(
                tensor, data=tensor.data or tuple(np.ravel(numbers(name, tensor)).tolist())
            )

        return {**arguments, **{n: each(partial(fill, n), arguments[n]) for n in names}}

    def ramp(order: list[str]) -> Callable[[str, TensorType], Any]:
        def numbers(name: str, tensor: TensorType) -> Any:
            length = max(tensor.shape[-1:] or (1,))
            return 1 + order.index(name) + np.arange(min(length, _DRAWN)) / max(length, 1)

        return numbers

    own = kernel.examples[0].arguments
    if all(own.get(name) is not None and not isinstance(arguments[name], list) for name in names):
        yield filled(lambda name, tensor: own[name])
    yield filled(ramp(names))
    yield filled(ramp(names[::-1]))


def sampled(arguments: Mapping[str, object]) -> dict[str, object]:
    """Return the arguments with a tensor for each tensor type, the same ones every time."""
    random = np.random.default_rng(0)
    return {
        name: each(lambda tensor: _sample(tensor, random), value) if is_typed(value) else value
        for name, value in arguments.items()
    }


def _sample(tensor: TensorType, random: np.random.Generator) -> Tensor:
    count = min(tensor.size, _DRAWN)
    if tensor.data:
        values = np.array(tensor.data[: prod(tensor.shape) or 1])
    elif dtypes.is_exact(tensor.dtype):
        values = random.integers(0, 2, count)
    else:
        values = random.uniform(-1, 1, count)
    with np.errstate(all="ignore"):
        return np.resize(values.astype(dtypes.implementation(tensor.dtype)), tensor.shape)
