"""What host code uses of CANN's SDK, which a repository does not hold."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from sphinx_npu.ops import dtypes
from sphinx_npu.products.catalog import Product
from sphinx_npu.source.cpp import syntax_trees
from sphinx_npu.source.cpp.evaluator import standard_library
from sphinx_npu.source.cpp.evaluator.operators import contains, equal
from sphinx_npu.source.cpp.evaluator.run import Library, Run
from sphinx_npu.source.cpp.evaluator.standard_library import pure
from sphinx_npu.source.cpp.evaluator.values import (
    FREE,
    Braces,
    Choice,
    Native,
    Unknown,
    Value,
    Variable,
    unknown,
)
from sphinx_npu.source.cpp.macros import Macro, split_macros
from sphinx_npu.source.host import enums
from sphinx_npu.source.host.tensors import Opaque, Shape, Tensor, broadcast

CHIP = Variable("", "chip")
_NAMES = {number: name for name, number in enums.DTYPES.items()}


class Launched(Exception):
    """The checks are passed, and the first operator is added to the executor."""

    def __init__(self, generated: str = "") -> None:
        #: The generated layer that takes over, if one does.
        self.generated = generated


@dataclass(eq=False)
class Platform(Native):
    def call_GetSocVersion(self, run: Run) -> Value:
        return _fact(run, "soc_version")

    def call_GetCurNpuArch(self, run: Run) -> Value:
        return _fact(run, "npu_arch")

    def call_GetVectorCoreNum(self, run: Run) -> Value:
        return FREE

    def call_GetCoreMemSize(self, run: Run, kind: Value, size: Value) -> None:
        run.call.cells[1].value = FREE

    call_GetCubeCoreNum = call_GetBlockSize = call_GetVectorCoreNum
    call_GetCoreNum = call_GetCoreNumAic = call_GetCoreNumAiv = call_GetVectorCoreNum
    call_GetLibApiWorkSpaceSize = call_GetVectorCoreNum


class Chip(NamedTuple):
    """All that host code can ask of a product."""

    soc_version: str
    npu_arch: str

    @classmethod
    def of(cls, product: Product) -> Chip:
        return cls(product.soc_version, product.npu_arch)


def _fact(run: Run, name: str) -> Value:
    run.inputs_read += 1
    return Choice(CHIP, {chip: _enumerator(getattr(chip, name), name) for chip in run.domain(CHIP)})


@cache
def _enumerator(spelling: str, fact: str) -> Value:
    found = enums.constant(spelling)
    return Unknown(f"the product has no {fact}", frozenset("*")) if found is None else found


@cache
def macros() -> dict[str, Macro]:
    """Return the SDK's macros, as `sdk.h` beside this module defines them."""
    code = Path(__file__).with_name("sdk.h").read_text("utf-8")
    return split_macros(syntax_trees.without_comments(code))[1]


def _of_dtypes(function: Callable[..., Value]) -> Callable[..., Value]:
    return pure(cache(lambda *numbers: function(*(_NAMES.get(n, "") for n in numbers))))


@cache
def _promoted(a: int, b: int) -> int:
    """Promote two dtypes as opbase's table does, which is not symmetric."""
    first, second = _NAMES.get(a, ""), _NAMES.get(b, "")
    if a == b:
        return a
    if max(a, b) >= enums.DATA_TYPES["HIFLOAT8"]:  # The table ends before these, and C adds zeros.
        return enums.DATA_TYPES["FLOAT"]
    is_refused = "complex" in first and second in {"uint16", "uint32", "uint64"}
    result = None if is_refused else dtypes.promoted(first, second)
    return enums.DTYPES.get(result or "", enums.DATA_TYPES["UNDEFINED"])


def _is_integral(run: Run, dtype: Value, with_bool: Value = False) -> Value:
    names = [
        n for n in enums.DTYPES if dtypes.is_integral(n) or (with_bool is True and n == "bool")
    ]
    return contains(run, [enums.DTYPES[name] for name in names], dtype)


def _shape(run: Run, arguments: list[Value]) -> Shape:
    if len(arguments) == 1 and isinstance(arguments[0], Shape):
        return arguments[0].copy()
    sizes = arguments[0] if len(arguments) == 1 and type(arguments[0]) is Braces else arguments
    is_known = type(sizes) is Braces or not sizes
    return Shape.of(sizes) if is_known else Shape(unknown(arguments), any_size=FREE)


def _sizes(run: Run, shape: Shape) -> Value:
    if shape.sizes is not None:
        return shape.sizes[:]
    return [shape.any_size] * rank if type(rank := shape.rank) is int else unknown([rank])


def _cast(run: Run, tensor: Value, dtype: Value, *executor: Value) -> Value:
    tensor = run.concrete(tensor)
    return replace(tensor, dtype=dtype) if isinstance(tensor, Tensor) else tensor


def _ceil_div(number: int, unit: int) -> int:
    if number < 0 or unit <= 0:
        raise ValueError
    return (number + unit - 1) // unit


def _launch(run: Run, *arguments: Value) -> Value:
    raise Launched


def _view(run: Run, tensor: Value, *arguments: Value) -> Value:
    """Reshape a tensor, as some first phases do before they check any dtype. Later, it launches."""
    is_checked = any(variable.aspect == "dtype" for variable in run.examined)
    if is_checked or not isinstance(tensor := run.concrete(tensor), Tensor):
        raise Launched
    return replace(tensor, format=FREE, shape=Shape(any_size=tensor.shape.any_size))


_FUNCTIONS: dict[str, Callable[..., Value]] = {
    **dict.fromkeys(("ToString", "IsContiguous"), lambda run, *values: FREE),
    **dict.fromkeys(("TypeSize", "GetSizeByDataType"), lambda run, dtype: unknown([dtype])),
    **dict.fromkeys(
        ("ToOpDataType", "ToAclDataType", "ToOpFormat", "GetPrimaryFormat", "DataType", "Format"),
        lambda run, value: value,
    ),
    "GetCurrentPlatformInfo": lambda run: Platform(),
    **dict.fromkeys(("IsUnknownRank", "IsUnknownShape"), lambda run, shape: False),
    "CREATE_EXECUTOR": lambda run: Opaque(),
    "IsNullptr": lambda run, pointer, name: equal(run, pointer, None),
    "CheckType": lambda run, dtype, listed: contains(run, listed, dtype),
    "CanCast": _of_dtypes(dtypes.can_cast),
    "PromoteType": pure(_promoted),
    "IsFloatingType": _of_dtypes(lambda name: "float" in name),
    "IsComplexType": _of_dtypes(lambda name: "complex" in name),
    "IsIntegralType": _is_integral,
    "IsPrivateFormat": pure(enums.PRIVATE_FORMATS.__contains__),
    "CheckBroadcastShape": broadcast,
    "BroadcastInferShape": lambda run, a, b, result: broadcast(run, a, b, run.call.cells[2]),
    "ToShapeVector": _sizes,
    "CeilDiv": pure(_ceil_div),
    "CeilAlign": pure(lambda number, unit: _ceil_div(number, unit) * unit),
}
#: The steps that often stand between checks.
_PREPARATIONS: dict[str, Callable[..., Value]] = {
    "Contiguous": lambda run, tensor, *executor: tensor,
    "Cast": _cast,
    **dict.fromkeys(("Reshape", "ReFormat", "SqueezeNd", "UnsqueezeNd"), _view),
}


def _function(qualifier: str, name: str) -> Callable[..., Value] | None:
    if qualifier == "l0op":
        return _PREPARATIONS.get(name, _launch)
    if name.startswith("aclnnInner") and name.endswith("GetWorkspaceSize"):

        def hand_over(run: Run, *arguments: Value) -> Value:
            raise Launched(name.removeprefix("aclnnInner").removesuffix("GetWorkspaceSize"))

        return hand_over
    if qualifier in {"", "op", "ge", "Base", "platform_ascendc"} and name in _FUNCTIONS:
        return _FUNCTIONS[name]
    return standard_library.FUNCTIONS.get(name) if qualifier in {"", "std"} else None


def _constant(name: str) -> Value:
    return standard_library.CONSTANTS.get(name, enums.constant(name))


LIBRARY = Library(
    _function, _constant, {"Shape": _shape, "PlatformAscendC": lambda run, arguments: Platform()}
)
