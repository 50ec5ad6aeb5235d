"""The rounding error of a kernel in one choice of dtypes. It runs in the worker."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from sphinx_npu.ops import dtypes
from sphinx_npu.ops.annotations import Tensor
from sphinx_npu.ops.calling import KernelFault, Rejected, call, each, items
from sphinx_npu.ops.claim_syntax import TensorType, is_typed
from sphinx_npu.ops.definition import Binding, Kernel

#: Small inputs are drawn again until this many values have gone in, or the trials are used up.
_VALUES, _TRIALS = 4096, 256


@dataclass(frozen=True)
class Rounding:
    """A kernel's rounding error in one call, or why it could not be measured."""

    #: The largest difference from float64, and that over the largest magnitude of its result.
    absolute: float = 0.0
    relative: float = 0.0
    rejected: str | None = None
    fault: str | None = None


def measure(
    kernel: Kernel, values: Mapping[str, object], binding: Binding, arguments: Mapping[str, Any]
) -> Rounding:
    """Compare a kernel's results with those in float64, whose inputs are not rounded first."""
    fine = {variable: _finest(dtype) for variable, dtype in binding.items()}
    count = sum(t.size for value in arguments.values() if is_typed(value) for t in items(value))
    random = np.random.default_rng(0)
    errors: dict[int, float] = {}
    scales: dict[int, float] = {}
    try:
        for _ in range(min(-(-_VALUES // max(count, 1)), _TRIALS)):
            exact, rounded = _inputs(kernel, binding, arguments, random)
            results = call(kernel, values, binding, rounded), call(kernel, values, fine, exact)
            for index, (result, reference) in enumerate(zip(*results, strict=True)):
                for pair in zip(items(result), items(reference), strict=True):
                    error, scale = _difference(*pair)
                    errors[index] = max(errors.get(index, 0.0), error)
                    scales[index] = max(scales.get(index, 0.0), scale)
    except Rejected as reason:
        return Rounding(rejected=str(reason))
    except (KernelFault, MemoryError) as fault:
        return Rounding(fault=str(fault) or "its tensors do not fit in memory")
    relative = (
        error / scales[index] if scales[index] else error for index, error in errors.items()
    )
    return Rounding(max(errors.values(), default=0.0), max(relative, default=0.0))


def _finest(dtype: str) -> str:
    if dtypes.is_exact(dtype):
        return dtype
    return "complex128" if dtype.startswith("complex") else "float64"


def _inputs(
    kernel: Kernel, binding: Binding, arguments: Mapping[str, Any], random: np.random.Generator
) -> tuple[dict[str, object], dict[str, object]]:
    exact, rounded = dict(arguments), dict(arguments)
    for spec in kernel.inputs:
        if arguments.get(spec.name) is not None:
            dtype = binding[spec.dtype]
            drawn = each(lambda t, dtype=dtype: _drawn(t, dtype, random), arguments[spec.name])  # type: ignore[misc]
            exact[spec.name], rounded[spec.name] = _cast(drawn, _finest(dtype)), _cast(drawn, dtype)
    return exact, rounded


def _cast(tensors: object, dtype: str) -> object:
    with np.errstate(all="ignore"):
        return each(lambda tensor: tensor.astype(dtypes.implementation(dtype)), tensors)


def _drawn(tensor: TensorType, dtype: str, random: np.random.Generator) -> Tensor:
    if tensor.data is None:
        is_exact = dtypes.is_exact(dtype)
        return (
            random.integers(0, 2, tensor.shape) if is_exact else random.uniform(-1, 1, tensor.shape)
        )
    numbers: Tensor = np.array(tensor.data).reshape(tensor.shape)
    # Shrinking an example's numbers by up to a half keeps their signs, and so keeps them in the
    # kernel's domain.
    shrunk = numbers * random.uniform(0.5, 1, tensor.shape)
    return numbers if dtypes.is_exact(dtype) else np.asarray(shrunk)


def _difference(result: Tensor, reference: Tensor) -> tuple[float, float]:
    if dtypes.is_exact(reference.dtype.name):
        return 0.0, 0.0
    if reference.dtype.name != _finest(reference.dtype.name) or result.shape != reference.shape:
        raise KernelFault(f"given float64, the kernel returned {TensorType.of(reference)}")
    is_finite = np.isfinite(reference)
    with np.errstate(all="ignore"):
        error = np.abs(result.astype(reference.dtype) - reference)[is_finite]
    largest = np.nan_to_num(error, nan=np.inf, posinf=np.inf).max(initial=0)
    return float(largest), float(np.abs(reference[is_finite]).max(initial=0))
