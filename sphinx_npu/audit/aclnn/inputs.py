"""The arguments with which to run a page's operator: its example's, or else from its table."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from sphinx_npu.audit.aclnn.allowed import Allowed
from sphinx_npu.audit.aclnn.example_calls import UNKNOWN, CreatedValue, ExampleCall, created_in
from sphinx_npu.audit.aclnn.page import PageFunction
from sphinx_npu.ops.calling import each, items
from sphinx_npu.ops.claim_syntax import TensorType, is_typed
from sphinx_npu.products.target import Target
from sphinx_npu.source.declarations import Member

_SIZE = 4


@dataclass
class Inputs:
    """The arguments of one call, outputs included, by the page's names. Unknown ones are absent."""

    values: dict[str, Any]
    #: The line of the example's call. None if they are made up from the table.
    line: int | None = None
    #: The line that makes each tensor.
    lines: dict[str, int] = field(default_factory=dict)


class ProductClaims(NamedTuple):
    """What a page says of one function on one product."""

    target: Target
    allowed: dict[str, Allowed]
    examples: list[Inputs]


def from_example(function: PageFunction, call: ExampleCall) -> Inputs:
    """Return the arguments of an example's call, as far as they are known."""
    inputs = Inputs({}, call.line)
    for parameter, argument in zip(function.arguments, call.arguments, strict=False):
        if (value := _value(parameter, argument.value)) is not UNKNOWN:
            inputs.values[parameter.name] = value
            inputs.lines[parameter.name] = next(
                (m.line for m in created_in(argument.value)), call.line
            )
    return inputs


def _value(parameter: Member, value: Any) -> Any:
    base = parameter.base
    if value is None:
        return None
    if base == "aclTensor":
        return (isinstance(value, CreatedValue) and not value.is_scalar and value.tensor) or UNKNOWN
    if base == "aclTensorList":
        tensors = [made.tensor for made in created_in(value)]
        is_known = isinstance(value, tuple) and len(tensors) == len(value) and all(tensors)
        return tensors if is_known and tensors else UNKNOWN
    if isinstance(value, tuple):
        items = tuple(map(_scalar, value))
        return UNKNOWN if UNKNOWN in items else items
    value = _scalar(value)
    if isinstance(value, int | float) and not parameter.pointers:
        # As C converts it.
        convert = bool if base == "bool" else int if "int" in base else float
        return convert(value) if abs(value) < 2**64 else UNKNOWN
    return value


def _scalar(value: Any) -> Any:
    value = value.value if isinstance(value, CreatedValue) and value.is_scalar else value
    return value if isinstance(value, int | float | str) else UNKNOWN


def from_table(found: dict[str, Allowed]) -> Inputs:
    """Make up small tensors, of rank 2 or the nearest that is allowed."""
    values: dict[str, Any] = {}
    for name, allowed in found.items():
        if allowed.is_tensor:
            rank = min(allowed.ranks or [2], key=lambda rank: abs(rank - 2))
            axes = allowed.shapes[0] if allowed.shapes else ("N",) * rank
            shape = tuple(int(axis) if axis.isdecimal() else _SIZE for axis in axes)
            tensor = TensorType(next(iter(allowed.dtypes), "float32"), shape)
            values[name] = [tensor] if allowed.parameter.base == "aclTensorList" else tensor
    return Inputs(values)


def output_names(function: PageFunction, found: dict[str, Allowed]) -> list[str]:
    """Return the names of a function's outputs, by the table or else by their C type."""

    def is_output(parameter: Member) -> bool:
        if allowed := found.get(parameter.name):
            return allowed.row.is_output
        return parameter.pointers > 0 and not parameter.is_const

    return [parameter.name for parameter in function.arguments if is_output(parameter)]


def retyped(
    values: dict[str, Any], name: str, dtype: str, found: dict[str, Allowed]
) -> dict[str, Any]:
    """Return the arguments with one tensor in another dtype.

    The tensors that had its dtype change too, if they allow the new one.
    """
    before = items(values[name])[0].dtype
    changed = dict(values)
    for other, value in values.items():
        is_alike = is_typed(value) and items(value)[0].dtype == before
        if is_alike and other in found and dtype in found[other].dtypes:
            changed[other] = each(lambda tensor: replace(tensor, dtype=dtype), value)
    return changed
