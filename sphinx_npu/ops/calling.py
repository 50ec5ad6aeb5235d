"""Call a kernel once, and check its arguments and results against its signature."""

from __future__ import annotations

import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from keyword import iskeyword
from typing import Any, TypeAlias

import numpy as np

from sphinx_npu.ops import dtypes
from sphinx_npu.ops.annotations import Tensor
from sphinx_npu.ops.definition import REQUIRED, Binding, Kernel, TensorSpec
from sphinx_npu.ops.shapes import Sizes

#: A tensor, a list of them, or an optional one that is absent.
Result: TypeAlias = Tensor | list[Tensor] | None
_stated: ContextVar[dict[str, None] | None] = ContextVar("stated", default=None)


class Rejected(ValueError):
    """The operator does not accept these arguments."""

    def __init__(self, reason: str, detail: str = "", code: int | None = None) -> None:
        super().__init__(f"{reason} ({detail})" if detail else reason)
        self.reason, self.code = reason, code


class WrongShape(Rejected):
    """A tensor's shape breaks the kernel's `Rank` or `Axes`."""

    def __init__(self, mismatch: str) -> None:
        super().__init__(mismatch)
        self.reason = "the ranks and shapes must be those of the table"


class KernelFault(Exception):
    """The kernel is wrong, whatever the page says."""


def require(holds: object, reason: str, detail: str = "", *, code: int | None = None) -> None:
    """State a constraint. A call that breaks it is rejected, with this reason.

    Entries list the reasons, so what is particular to one call belongs in `detail`.
    """
    if (stated := _stated.get()) is not None:
        stated[reason] = None
    if not holds:
        raise Rejected(reason, detail, code)


@contextmanager
def noting_constraints(stated: dict[str, None]) -> Iterator[None]:
    """Add to `stated` the reason of each `require` that runs within the block."""
    token = _stated.set(stated)
    try:
        yield
    finally:
        _stated.reset(token)


def items(value: Any) -> list[Any]:
    """Return the tensors of an argument or a result as a list, which may be empty."""
    return [] if value is None else value if isinstance(value, list) else [value]


def each(function: Callable[[Any], Any], value: Any) -> Any:
    """Apply a function to each tensor of an argument or a result, and keep its form."""
    if isinstance(value, list):
        return list(map(function, value))
    return None if value is None else function(value)


def check_shapes(kernel: Kernel, arguments: Mapping[str, object]) -> Sizes:
    """Reject shapes that the annotations forbid. A tensor is anything that has a `shape`."""
    sizes = Sizes()
    for spec in kernel.inputs:
        for index, tensor in enumerate(items(arguments.get(spec.name))):
            if reason := sizes.mismatch(spec, tensor.shape, index):
                raise WrongShape(reason)
    if reason := sizes.broadcast_mismatch():
        raise Rejected("the shapes must broadcast", reason)
    return sizes


def call(
    kernel: Kernel, values: Mapping[str, object], binding: Binding, arguments: Mapping[str, object]
) -> list[Result]:
    """Call a kernel and return its checked results. Raise `Rejected` or `KernelFault`."""
    sizes = check_shapes(kernel, arguments)
    specs = kernel.parameters.values()
    given = {s.name: None for s in specs if s.is_optional and s.default is REQUIRED} | {**arguments}
    for name, variable in kernel.dtype_parameters.items():
        given[name] = dtypes.implementation(binding[variable])
    for spec in kernel.inputs if kernel.widen else ():
        if spec.name in given:
            given[spec.name] = each(
                lambda t: t.astype(dtypes.wider(t.dtype, binding.values())), given[spec.name]
            )
    try:
        with np.errstate(all="ignore"):
            returned = kernel(
                **{f"{k}_" if iskeyword(k) else k: v for k, v in given.items()}, **values
            )
    except (Rejected, MemoryError):
        raise
    except (Exception, SystemExit) as error:
        raise KernelFault(f"the kernel raised {describe_error(error, kernel.place[0])}") from None

    count = len(kernel.results)
    if count > 1 and not (isinstance(returned, tuple) and len(returned) == count):
        raise KernelFault(f"the kernel did not return a tuple of {count} results")
    results = []
    for spec, value in zip(kernel.results, returned if count > 1 else [returned], strict=True):
        dtype = dtypes.implementation(binding[spec.dtype]) if kernel.widen else None
        results.append(_result(spec, value, dtype))
        _check_result_shapes(spec, results[-1], arguments.get(spec.name), sizes)
    return results


def _result(spec: TensorSpec, value: object, dtype: np.dtype[Any] | None) -> Result:
    if value is None and spec.is_optional:
        return None
    kind = list if spec.is_list else np.ndarray | np.generic
    wrong = [] if isinstance(value, kind) else [value]
    wrong += [item for item in items(value) if not isinstance(item, np.ndarray | np.generic)]
    if wrong:
        wanted = "a list of tensors" if spec.is_list else "a tensor"
        raise KernelFault(f"the kernel returned a {type(wrong[0]).__name__}, not {wanted}")
    with np.errstate(all="ignore"):
        result: Result = each(lambda t: np.asarray(t).astype(dtype or t.dtype, copy=False), value)
    return result


def _check_result_shapes(spec: TensorSpec, result: Result, place: object, sizes: Sizes) -> None:
    """Check a result's shapes. `place` is the input that an in-place operator overwrites."""
    if place is not None and [t.shape for t in items(result)] != [t.shape for t in items(place)]:
        raise Rejected("the result must have the shape of the input that it overwrites")
    for index, tensor in enumerate(items(result)):
        reason = sizes.mismatch(replace(spec, broadcasts=False), tensor.shape, index)
        if spec.broadcasts and (shape := sizes.shape_of(spec)) not in {None, tensor.shape}:
            reason = f"the inputs broadcast to {dtypes.describe('', shape or ())}"
        if reason:
            raise KernelFault(f"the kernel returned {describe(tensor)}, but {reason}")


def check_result_dtypes(
    kernel: Kernel, results: Sequence[Result], chosen: Binding, bindings: Sequence[Binding]
) -> None:
    """Check that the signature allows the results' dtypes for those that the kernel was given."""
    for spec, result in zip(kernel.results, results, strict=True):
        for tensor in items(result):
            if tensor.dtype.name == chosen[spec.dtype]:
                continue
            alike = (b for b in bindings if all(b[v] == chosen[v] for v in kernel.chosen_variables))
            if tensor.dtype.name not in (allowed := {binding[spec.dtype] for binding in alike}):
                declared = " or ".join(sorted(allowed))
                raise KernelFault(
                    f"the kernel returned {describe(tensor)}, but declares {declared}"
                )


def describe(tensor: Tensor) -> str:
    """Write a tensor's dtype and shape, as in `float16[2,4]`."""
    return dtypes.describe(tensor.dtype.name, tensor.shape)


def describe_error(error: BaseException, file: str) -> str:
    """Write an exception on one line, with the last place in `file` that it passed."""
    text = " ".join(f"{type(error).__name__}: {error}".split()).removesuffix(":")
    frames = traceback.extract_tb(error.__traceback__)
    line = next((frame.lineno for frame in reversed(frames) if frame.filename == file), None)
    return f"{text} ({file}:{line})" if line else text
