"""What shape inference and tiling code is told of a call: CANN's `gert` contexts."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from sphinx_npu.source.cpp.evaluator.run import Run
from sphinx_npu.source.cpp.evaluator.values import FREE, Cell, Native, Pointer, Value
from sphinx_npu.source.host.sdk import Launched
from sphinx_npu.source.host.tensors import Opaque, Shape, Tensor, TensorList


class Slot(NamedTuple):
    """The argument for one input or output of the definition."""

    value: Value
    #: Whether it is always one tensor, so that those after it keep their indices.
    is_single: bool


@dataclass(eq=False)
class Stored(Native):
    """A `gert::StorageShape`, and also the `gert::Tensor` and the description that have it."""

    type_name = "StorageShape"
    tensor: Tensor

    def call_GetStorageShape(self, run: Run) -> Value:
        return self.tensor.shape

    def call_GetShape(self, run: Run) -> Value:
        return self

    def call_GetShapeSize(self, run: Run) -> Value:
        return self.tensor.call_Numel(run)

    def call_GetDataType(self, run: Run) -> Value:
        return self.tensor.dtype

    def call_GetStorageFormat(self, run: Run) -> Value:
        return FREE

    call_GetOriginShape = call_GetStorageShape
    call_GetOriginFormat = call_GetFormat = call_GetData = call_GetStorageFormat


@dataclass(eq=False)
class Attributes(Native):
    type_name = "RuntimeAttrs"
    values: list[Value]

    def call_GetAttrNum(self, run: Run) -> Value:
        return len(self.values)

    def call_GetStr(self, run: Run, index: Value) -> Value:
        value = self.values[index] if index in range(len(self.values)) else None
        return FREE if value is None else value

    def call_GetAttrPointer(self, run: Run, index: Value) -> Value:
        value = self.call_GetStr(run, index)
        return value if isinstance(value, str | Opaque) else Pointer(Cell(value))

    call_GetInt = call_GetFloat = call_GetBool = call_GetAttrPointer
    call_GetListInt = call_GetListFloat = call_GetAttrPointer


@dataclass(eq=False)
class TilingContext(Native):
    """A `gert::TilingContext`, which gives tiling code the arguments of one call."""

    type_name = "TilingContext"
    # A function that is given it, and is not followed, may check any argument.
    parameter = "*"
    inputs: list[Slot]
    outputs: list[Slot]
    attributes: list[Value]

    def _tensor(self, run: Run, slots: list[Slot], index: Value, *, is_declared: bool) -> Value:
        """Return the tensor at an index, of the definition's members if `is_declared`."""
        is_known = index in range(len(slots)) and (
            is_declared or all(slot.is_single for slot in slots[: index + 1])
        )
        value = run.concrete(slots[index].value) if is_known else FREE
        value = value.tensor if isinstance(value, TensorList) else value
        if value is None:
            return None
        return self._shown(value) if isinstance(value, Tensor) else FREE

    def _shown(self, tensor: Tensor) -> Value:
        return Stored(tensor)

    def call_GetInputShape(self, run: Run, index: Value) -> Value:
        return self._tensor(run, self.inputs, index, is_declared=False)

    def call_GetOptionalInputShape(self, run: Run, index: Value, item: Value = 0) -> Value:
        return self._tensor(run, self.inputs, index, is_declared=True) if item == 0 else FREE

    def call_GetOutputShape(self, run: Run, index: Value) -> Value:
        return self._tensor(run, self.outputs, index, is_declared=False)

    def call_GetAttrs(self, run: Run) -> Value:
        return Attributes(self.attributes)

    def call_SetBlockDim(self, run: Run, count: Value) -> Value:
        raise Launched

    call_GetRequiredInputShape = call_GetDynamicInputShape = call_GetOptionalInputShape
    call_SetTilingKey = call_SetBlockDim

    def __getattr__(self, name: str) -> Value:
        if not name.startswith("call_"):
            raise AttributeError(name)
        if name.endswith(("Desc", "Tensor")) and type(self) is TilingContext:
            of_shape = name.removesuffix("Desc").removesuffix("Tensor") + "Shape"
            return getattr(self, of_shape)
        return lambda run, *arguments: FREE


@dataclass(eq=False)
class InferShapeContext(TilingContext):
    """A `gert::InferShapeContext`, which also keeps the output shapes that the code sets."""

    type_name = "InferShapeContext"
    #: By index, the shapes of the outputs that were asked for.
    results: dict[int, Cell] = field(default_factory=dict)

    def _shown(self, tensor: Tensor) -> Value:
        return Pointer(Cell(tensor.shape))

    def call_GetOutputShape(self, run: Run, index: Value) -> Value:
        if index not in range(len(self.outputs)):
            return FREE
        return Pointer(self.results.setdefault(index, Cell(Shape(any_size=FREE))))
