"""CANN's tensors and shapes, as host code sees its arguments."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import reduce
from itertools import zip_longest

from sphinx_npu.source.cpp.evaluator.operators import binary, equal
from sphinx_npu.source.cpp.evaluator.run import Run
from sphinx_npu.source.cpp.evaluator.values import (
    FREE,
    POSITIVE,
    Cell,
    Choice,
    ItemCell,
    Native,
    Same,
    Value,
    unknown,
)
from sphinx_npu.source.host.enums import PRIVATE_FORMATS

_MAX_RANK = 25


@dataclass(eq=False)
class Shape(Native):
    """An `op::Shape` or a `gert::Shape`, whose rank and sizes may be unknown."""

    type_name, is_value = "Shape", True
    rank: Value = FREE
    #: None if only the rank may be known.
    sizes: list[Value] | None = None
    #: What stands for a size that is not known.
    any_size: Value = POSITIVE

    @classmethod
    def of(cls, sizes: list[Value] | tuple[Value, ...]) -> Shape:
        return cls(len(sizes), list(sizes))

    def copy(self) -> Shape:
        return replace(self, sizes=self.sizes and self.sizes[:])

    def equals(self, run: Run, other: Value) -> Value:
        if not isinstance(other, Shape):
            return unknown([self.rank, other])
        if self.sizes is not None and other.sizes is not None:
            return len(self.sizes) == len(other.sizes) and equal(run, self.sizes, other.sizes)
        if type(ranks := equal(run, self.rank, other.rank)) is Same:
            return replace(ranks, is_partial=True)
        return run.apply(lambda are_equal: are_equal and FREE, ranks)

    def item(self, run: Run, index: Value) -> Cell:
        is_known = self.sizes is not None and index in range(len(self.sizes))
        return ItemCell(self.sizes, index) if is_known else Cell(self.call_GetDim(run, index))

    def call_GetDimNum(self, run: Run) -> Value:
        return self.rank

    def call_IsScalar(self, run: Run) -> Value:
        return equal(run, self.rank, 0)

    def call_GetDim(self, run: Run, index: Value) -> Value:
        if self.sizes is None:
            return self.any_size
        index = run.concrete(index)
        return self.sizes[index] if index in range(len(self.sizes)) else FREE

    def call_GetShapeSize(self, run: Run) -> Value:
        sizes = [self.any_size] if self.sizes is None else self.sizes
        return reduce(lambda a, b: binary(run, "*", a, b), sizes, 1)

    def call_SetDim(self, run: Run, index: Value, size: Value) -> None:
        if self.sizes is not None and index in range(len(self.sizes)):
            self.sizes[index] = size
        else:
            self.sizes, self.any_size = None, FREE

    def call_SetDimNum(self, run: Run, rank: Value) -> None:
        is_known = type(rank) is int and 0 <= rank <= _MAX_RANK
        sizes = [*(self.sizes or ()), *[FREE] * rank][:rank] if is_known else None
        self.rank, self.sizes, self.any_size = rank, sizes, FREE

    def call_AppendDim(self, run: Run, size: Value) -> Shape:
        self.rank = binary(run, "+", self.rank, 1)
        self.sizes = None if self.sizes is None else [*self.sizes, size]
        self.any_size = FREE
        return self


def broadcast(run: Run, a: Value, b: Value, result: Cell | None = None) -> Value:
    """Whether two shapes broadcast. `result` gets the shape to which they do."""
    if not (isinstance(a, Shape) and isinstance(b, Shape)):
        shape, fits = Shape(), unknown([a, b])
    elif a.sizes is None or b.sizes is None or not all(type(n) is int for n in a.sizes + b.sizes):
        shape, fits = Shape(unknown([a.rank, b.rank])), FREE
    else:
        pairs = list(zip_longest(reversed(a.sizes), reversed(b.sizes), fillvalue=1))
        shape = Shape.of([y if x == 1 else x for x, y in reversed(pairs)])
        fits = all(x == y or 1 in {x, y} for x, y in pairs)  # type: ignore[assignment]
    if result:
        result.value = shape
    return fits


@dataclass(eq=False)
class Tensor(Native):
    """An `aclTensor`, whose dtype, format and shape may be symbolic."""

    type_name = "aclTensor"
    parameter: str = ""
    dtype: Value = FREE
    format: Value = FREE
    shape: Shape = field(default_factory=Shape)

    def call_GetDataType(self, run: Run) -> Value:
        return self.dtype

    def call_GetViewShape(self, run: Run) -> Shape:
        return self.shape

    def call_GetStorageFormat(self, run: Run) -> Value:
        return self.format

    def call_GetViewFormat(self, run: Run) -> Value:
        """Return the format, unless it is private: such a tensor is viewed in another."""
        is_open = type(self.format) is Choice
        is_private = is_open and PRIVATE_FORMATS.issuperset(run.domain(self.format.variable))
        return FREE if is_private else self.format

    def call_Numel(self, run: Run) -> Value:
        return self.shape.call_GetShapeSize(run)

    def call_IsEmpty(self, run: Run) -> Value:
        return binary(run, "==", self.call_Numel(run), 0)

    def call_GetStorageShape(self, run: Run) -> Shape:
        return Shape(any_size=self.shape.any_size)

    def call_GetViewStrides(self, run: Run, *ignored: Value) -> Value:
        return FREE

    def call_SetDataType(self, run: Run, dtype: Value) -> None:
        self.dtype = dtype

    def call_SetViewShape(self, run: Run, shape: Value) -> None:
        self.shape = shape.copy() if isinstance(shape, Shape) else Shape(any_size=FREE)

    def call_SetStorageFormat(self, run: Run, format_: Value) -> None:
        self.format = FREE  # It stands for the view's format too.

    call_Size = call_Numel
    call_GetOriginalFormat = call_GetViewFormat
    call_SetViewFormat = call_SetStorageFormat
    call_GetOriginalShape = call_GetStorageShape
    call_GetViewOffset = call_GetStorageAddr = call_GetData = call_GetViewStrides


@dataclass(eq=False)
class TensorList(Native):
    """An `aclTensorList` whose tensors are all alike."""

    type_name = "aclTensorList"
    parameter: str = ""
    tensor: Tensor = field(default_factory=Tensor)
    size: Value = FREE

    def item(self, run: Run, index: Value) -> Cell:
        return Cell(self.tensor)

    def call_at(self, run: Run, index: Value) -> Value:
        return self.tensor

    def call_Size(self, run: Run) -> Value:
        return self.size


@dataclass(eq=False)
class Scalar(Native):
    """An `aclScalar`, whose dtype is unknown."""

    type_name = "aclScalar"
    parameter: str = ""
    value: Value = FREE

    def call_GetDataType(self, run: Run) -> Value:
        return FREE

    def call_ToDouble(self, run: Run) -> Value:
        return self.value

    def call_ToInt64(self, run: Run) -> Value:
        return run.apply(int, self.value)

    call_ToFloat, call_ToInt32 = call_ToDouble, call_ToInt64


@dataclass(eq=False)
class Opaque(Native):
    """An object that is there, and of which nothing is known: an array, or the executor."""

    type_name: str = ""

    def item(self, run: Run, index: Value) -> Cell:
        return Cell(FREE)

    def __getattr__(self, name: str) -> Value:
        if not name.startswith("call_"):
            raise AttributeError(name)
        makes_one = name.startswith(("call_get", "call_Alloc", "call_Convert"))
        if name in {"call_AllocTensor", "call_ConvertToTensor", "call_CreateView"}:
            return lambda run, *values: Tensor(shape=Shape(any_size=FREE))
        return lambda run, *values: Opaque() if makes_one else FREE
