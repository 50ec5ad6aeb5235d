"""One call of a kernel, held to its own signature."""

from __future__ import annotations

import traceback
from collections.abc import Mapping

import numpy as np

from sphinx_npu.ops import dtypes
from sphinx_npu.ops.annotations import Tensor
from sphinx_npu.ops.definition import Binding, Kernel, Rejected, TensorSpec, require
from sphinx_npu.products.target import Target


class KernelFault(Exception):
    """The kernel is wrong, whatever the page says."""


def check_shapes(kernel: Kernel, shapes: Mapping[str, tuple[int, ...]]) -> tuple[int, ...] | None:
    """Reject shapes that the annotations forbid. Returns the result's shape if they fix it."""
    sizes: dict[str, int] = {}
    for tensor in kernel.tensors[:-1]:
        if tensor.name in shapes:
            _check_shape(tensor, shapes[tensor.name], sizes)
    axes = kernel.result.axes
    if axes and all(name in sizes or name.isdecimal() for name in axes.names):
        return tuple(int(sizes.get(name, name)) for name in axes.names)
    return None


def _check_shape(tensor: TensorSpec, shape: tuple[int, ...], sizes: dict[str, int]) -> None:
    if rank := tensor.rank:
        reason = f"{tensor.name} must have rank {rank}, not {len(shape)}"
        require(rank.least <= len(shape) <= rank.most, reason)
    if axes := tensor.axes:
        reason = f"{tensor.name} must have the shape {axes}, not {dtypes.describe('', shape)}"
        require(len(shape) == len(axes.names), reason)
        for name, size in zip(axes.names, shape, strict=True):
            if name.isdecimal():
                require(size == int(name), reason)
            else:
                require(sizes.setdefault(name, size) == size, f"{reason}: {name} is {sizes[name]}")


def call(
    kernel: Kernel, target: Target, binding: Binding, arguments: Mapping[str, object]
) -> Tensor:
    """The kernel's result, as it gave it. Raises `Rejected` or `KernelFault`."""
    shapes = {name: a.shape for name, a in arguments.items() if isinstance(a, np.ndarray)}
    shape = check_shapes(kernel, shapes)
    chosen = {
        name: dtypes.IMPLEMENTATIONS[binding[variable]]
        for name, variable in kernel.dtype_parameters.items()
    }
    try:
        with np.errstate(all="ignore"):
            result = kernel(**arguments, **chosen, **values_for(kernel, target))
    except Rejected:
        raise
    except (Exception, SystemExit) as error:
        raise KernelFault(f"the kernel raised {describe_error(error, kernel.place[0])}") from None

    if not isinstance(result, np.ndarray | np.generic):
        raise KernelFault(f"the kernel returned a {type(result).__name__}, not a tensor")
    if shape is not None and result.shape != shape:
        declared = f"{kernel.result.axes} is {dtypes.describe('', shape)}"
        raise KernelFault(f"the kernel returned {describe(result)}, but {declared}")
    return np.asarray(result)


def values_for(kernel: Kernel, target: Target) -> dict[str, object]:
    assert target.product is not None
    return {name: target.product.values[name] for name in kernel.values}


def describe(tensor: Tensor | np.generic) -> str:
    return dtypes.describe(tensor.dtype.name, tensor.shape)


def describe_error(error: BaseException, file: str) -> str:
    """One line: the exception, and the last place in `file` that it passed."""
    text = " ".join(f"{type(error).__name__}: {error}".split()).removesuffix(":")
    line = last_line_in(error, file)
    return f"{text} ({file}:{line})" if line else text


def last_line_in(error: BaseException, file: str) -> int | None:
    frames = traceback.extract_tb(error.__traceback__)
    return next((frame.lineno for frame in reversed(frames) if frame.filename == file), None)
