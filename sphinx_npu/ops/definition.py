"""The `kernel` decorator, and what it reads from a function."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from types import NoneType, UnionType
from typing import Annotated, Any, TypeAlias, TypeVar, Union, get_args, get_origin, get_type_hints

import numpy as np

from sphinx_npu.ops.annotations import Axes, DType, Rank, Table, Tensor, Value
from sphinx_npu.ops.cases import Case, Probes
from sphinx_npu.products import conditions
from sphinx_npu.products.target import Target

REQUIRED = inspect.Parameter.empty
Binding: TypeAlias = dict[DType, str]
_T = TypeVar("_T")


class Rejected(ValueError):
    """The operator does not accept these arguments."""


def require(holds: object, reason: str) -> None:
    """State a constraint. A call that breaks it is rejected, with this reason."""
    if not holds:
        raise Rejected(reason)


@dataclass(frozen=True)
class TensorSpec:
    name: str
    dtype: DType
    rank: Rank | None
    axes: Axes | None
    default: object = REQUIRED


@dataclass(frozen=True)
class ScalarSpec:
    name: str
    #: The types that it takes. Empty if it takes any.
    types: tuple[type, ...]
    default: object = REQUIRED

    @property
    def type_name(self) -> str:
        return " | ".join("None" if kind is NoneType else kind.__name__ for kind in self.types)


@dataclass(frozen=True, eq=False)
class Kernel:
    name: str
    function: Callable[..., Any]
    condition: conditions.Condition | None
    parameters: dict[str, TensorSpec | ScalarSpec]
    result: TensorSpec
    #: Parameters that the build fills: with a product's value, or with a variable's dtype.
    values: tuple[str, ...]
    dtype_parameters: dict[str, DType]
    examples: Sequence[Case]
    rejects: Sequence[Case]
    probes: Probes | None

    def __call__(self, /, *args: object, **kwargs: object) -> Any:
        return self.function(*args, **kwargs)

    @property
    def summary(self) -> str:
        return " ".join((inspect.getdoc(self.function) or "").partition("\n\n")[0].split())

    @property
    def place(self) -> tuple[str, int]:
        code = inspect.unwrap(self.function).__code__
        return code.co_filename, code.co_firstlineno

    @property
    def tensors(self) -> list[TensorSpec]:
        """The inputs, and last the result."""
        return [*(p for p in self.parameters.values() if isinstance(p, TensorSpec)), self.result]

    @property
    def tables(self) -> list[Table]:
        variables = (*(tensor.dtype for tensor in self.tensors), *self.dtype_parameters.values())
        return list(dict.fromkeys(variable.table for variable in variables))

    def product_names(self) -> Iterator[str]:
        rows = (row for table in self.tables for row in table.rows)
        for condition in (self.condition, *(row.condition for row in rows)):
            yield from conditions.names(condition) if condition else ()

    def missing_values(self, target: Target) -> list[str]:
        values = target.product.values if target.product else {}
        return [name for name in self.values if name not in values]

    def bindings(self, target: Target) -> list[Binding]:
        """Every choice of dtypes on this product. None, if it lacks the operator."""
        if self.missing_values(target) or (
            self.condition and target.shows(self.condition) is not True
        ):
            return []
        choices = product(*(table.bindings(target) for table in self.tables))
        return [{k: v for part in parts for k, v in part.items()} for parts in choices]


def kernel(
    name: str,
    *,
    examples: Sequence[Case],
    npu: str | None = None,
    rejects: Sequence[Case] = (),
    probes: Probes | None = None,
    result: str = "out",
) -> Callable[[Callable[..., Tensor]], Kernel]:
    """Make a typed NumPy function the reference for the operator `name`."""
    if not examples or any(example.out is None for example in examples):
        raise ValueError(f"{name} needs examples, each with its result as out=")
    condition = conditions.parse(str(npu)) if npu else None

    def define(function: Callable[..., Tensor]) -> Kernel:
        hints = get_type_hints(function, include_extras=True)
        parameters: dict[str, TensorSpec | ScalarSpec] = {}
        values, dtype_parameters = [], {}
        for key, parameter in inspect.signature(function).parameters.items():
            types, marks = _unpack(hints.get(key))
            if np.ndarray in types:
                parameters[key] = _tensor(key, marks, parameter.default)
            elif _find(Value, marks):
                values.append(key)
            elif variable := _find(DType, marks):
                dtype_parameters[key] = variable
            else:
                parameters[key] = ScalarSpec(key, types, parameter.default)
        for example in (*examples, *rejects):
            if unknown := example.arguments.keys() - parameters.keys():
                raise ValueError(f"a case of {name} names no parameter: {', '.join(unknown)}")
        return Kernel(
            name=name,
            function=function,
            condition=condition,
            parameters=parameters,
            result=_tensor(result, _unpack(hints.get("return"))[1], REQUIRED),
            values=tuple(values),
            dtype_parameters=dtype_parameters,
            examples=examples,
            rejects=rejects,
            probes=probes,
        )

    return define


def _unpack(hint: object) -> tuple[tuple[type, ...], tuple[object, ...]]:
    """The classes that an annotation allows, and its marks."""
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Annotated:
        return _unpack(arguments[0])[0], arguments[1:]
    if origin in {Union, UnionType}:
        types, marks = zip(*map(_unpack, arguments), strict=True)
        return sum(types, ()), sum(marks, ())
    kind = origin or hint
    return (kind,) if isinstance(kind, type) and kind is not Any else (), ()


def _find(kind: type[_T], marks: tuple[object, ...]) -> _T | None:
    return next((mark for mark in marks if isinstance(mark, kind)), None)


def _tensor(name: str, marks: tuple[object, ...], default: object) -> TensorSpec:
    dtype = _find(DType, marks)
    if dtype is None:
        raise ValueError(f"the tensor {name} needs a dtype, as in Annotated[Tensor, DType(...)]")
    return TensorSpec(name, dtype, _find(Rank, marks), _find(Axes, marks), default)
