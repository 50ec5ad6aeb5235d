"""Operators that do the same to each tensor of a list."""

from functools import partial
from typing import Annotated, TypeAlias

import numpy as np

from sphinx_npu.ops import Axes, CType, DType, Rank, Tensor, case, combinations, kernel, require
from sphinx_npu.ops.kernels._common import NEWER, sigmoid
from sphinx_npu.ops.kernels._elementwise import FLOAT, Ranked

_NOT_950 = "A3,910b"
_SMALL_INTEGERS = dict.fromkeys(["int16", "int8", "uint8"], _NOT_950)
NEG = DType("float16 float32 bfloat16 int32", **_SMALL_INTEGERS)
EXP = DType("float16 float32 bfloat16", **_SMALL_INTEGERS)
MUL = DType("float16 float32 bfloat16 int32 int16 int8 uint8")
ZERO = DType("float16 float32 bfloat16 int32 int16")
ADD, ALPHA = combinations(
    ("float16 float16", NEWER),
    ("float32/bfloat16 float32", NEWER),
    ("int32 int32", NEWER),
    ("int16/int8/uint8 int32", _NOT_950),
)

#: Most headers make even the lists that they write to const.
Tensors: TypeAlias = Annotated[list[Tensor], Rank(0, 8), Axes("*S"), CType("const aclTensorList *")]
FloatList: TypeAlias = Annotated[Tensors, FLOAT]
WRITABLE = CType("aclTensorList *")

_foreach = partial(kernel, npu=NEWER, widen=True)


def _pairs(x1: list[Tensor], x2: list[Tensor]) -> list[tuple[Tensor, Tensor]]:
    detail = f"they have {len(x1)} and {len(x2)}"
    require(len(x1) == len(x2), "the lists must have the same number of tensors", detail)
    return list(zip(x1, x2, strict=True))


@_foreach(
    "aclnnForeachAbs",
    formula=r"\mathrm{out}_i = |x_i|",
    examples=[case(x=[[-1.5, 2.0], [-3.0]], out=[[1.5, 2.0], [3.0]])],
)
def foreach_abs(x: FloatList) -> FloatList:
    """Take the absolute value of each tensor in a list."""
    return [abs(tensor) for tensor in x]


@_foreach(
    "aclnnForeachNeg",
    formula=r"\mathrm{out}_i = -x_i",
    examples=[case(x=[[-1, 2], [3]], out=[[1, -2], [-3]]), case(x=[[0]], out=[[0]])],
)
def foreach_neg(x: Annotated[Tensors, NEG]) -> Annotated[Tensors, NEG]:
    """Negate each tensor in a list."""
    return [-tensor for tensor in x]


def _exp(x: Tensor) -> Tensor:
    result = np.exp(1.0 * x)
    if x.dtype.kind == "f":
        return result
    return np.asarray(np.minimum(np.rint(result), np.iinfo(x.dtype).max))


@_foreach(
    "aclnnForeachExp",
    formula=r"\mathrm{out}_i = e^{x_i}",
    examples=[
        case(x=[[0.0, 1.0], [-0.5]], out=[[1.0, 2.718282], [0.6065307]]),
        case(x=[[0]], out=[[1]]),
    ],
)
def foreach_exp(x: Annotated[Tensors, EXP]) -> Annotated[Tensors, EXP]:
    """Take the exponential of each tensor in a list, rounding an integer result to the nearest."""
    return [_exp(tensor) for tensor in x]


@_foreach(
    "aclnnForeachSqrt",
    formula=r"\mathrm{out}_i = \sqrt{x_i}",
    examples=[case(x=[[4.0, 0.25], [2.0]], out=[[2.0, 0.5], [1.414214]])],
)
def foreach_sqrt(x: FloatList) -> Annotated[FloatList, WRITABLE]:
    """Take the square root of each tensor in a list."""
    return [np.sqrt(tensor) for tensor in x]


@_foreach(
    "aclnnForeachSin",
    formula=r"\mathrm{out}_i = \sin x_i",
    examples=[case(x=[[0.0, 1.0], [-2.0]], out=[[0.0, 0.841471], [-0.9092974]])],
)
def foreach_sin(x: FloatList) -> FloatList:
    """Take the sine of each tensor in a list."""
    return [np.sin(tensor) for tensor in x]


@_foreach(
    "aclnnForeachCos",
    formula=r"\mathrm{out}_i = \cos x_i",
    examples=[case(x=[[0.0, 1.0], [-2.0]], out=[[1.0, 0.5403023], [-0.4161468]])],
)
def foreach_cos(x: FloatList) -> FloatList:
    """Take the cosine of each tensor in a list."""
    return [np.cos(tensor) for tensor in x]


@_foreach(
    "aclnnForeachLog",
    formula=r"\mathrm{out}_i = \ln x_i",
    examples=[case(x=[[1.0, 2.0], [0.25]], out=[[0.0, 0.6931472], [-1.386294]])],
)
def foreach_log(x: FloatList) -> FloatList:
    """Take the natural logarithm of each tensor in a list."""
    return [np.log(tensor) for tensor in x]


@_foreach(
    "aclnnForeachSinh",
    formula=r"\mathrm{out}_i = \sinh x_i",
    examples=[case(x=[[0.0, 1.0], [-2.0]], out=[[0.0, 1.175201], [-3.62686]])],
)
def foreach_sinh(x: FloatList) -> FloatList:
    """Take the hyperbolic sine of each tensor in a list."""
    return [np.sinh(tensor) for tensor in x]


@_foreach(
    "aclnnForeachCosh",
    formula=r"\mathrm{out}_i = \cosh x_i",
    examples=[case(x=[[0.0, 1.0], [-2.0]], out=[[1.0, 1.543081], [3.762196]])],
)
def foreach_cosh(x: FloatList) -> FloatList:
    """Take the hyperbolic cosine of each tensor in a list."""
    return [np.cosh(tensor) for tensor in x]


@_foreach(
    "aclnnForeachTanh",
    formula=r"\mathrm{out}_i = \tanh x_i",
    examples=[case(x=[[0.0, 1.0], [-2.0]], out=[[0.0, 0.7615942], [-0.9640276]])],
)
def foreach_tanh(x: FloatList) -> FloatList:
    """Take the hyperbolic tangent of each tensor in a list."""
    return [np.tanh(tensor) for tensor in x]


@_foreach(
    "aclnnForeachSigmoid",
    formula=r"\mathrm{out}_i = \frac{1}{1 + e^{-x_i}}",
    examples=[case(x=[[0.0, 1.0], [-1.0]], out=[[0.5, 0.7310586], [0.2689414]])],
)
def foreach_sigmoid(x: FloatList) -> FloatList:
    """Apply the logistic function to each tensor in a list."""
    return [sigmoid(tensor) for tensor in x]


@_foreach(
    "aclnnForeachMulList",
    formula=r"\mathrm{out}_i = \mathrm{x1}_i \otimes \mathrm{x2}_i",
    examples=[case(x1=[[1, 2], [3]], x2=[[4, 5], [6]], out=[[4, 10], [18]])],
    rejects=[case(x1=[[1], [2]], x2=[[1]])],
)
def foreach_mul_list(
    x1: Annotated[Tensors, MUL], x2: Annotated[Tensors, MUL]
) -> Annotated[Tensors, MUL, WRITABLE]:
    """Multiply the tensors of two lists, pair by pair."""
    return [a * b for a, b in _pairs(x1, x2)]


@_foreach(
    "aclnnForeachAddList",
    formula=r"\mathrm{out}_i = \mathrm{x1}_i + \alpha \cdot \mathrm{x2}_i",
    examples=[case(x1=[[1, 2], [3]], x2=[[4, 5], [6]], alpha=[2], out=[[9, 12], [15]])],
    rejects=[case(x1=[[1], [2]], x2=[[1]], alpha=[1]), case(x1=[[1]], x2=[[1]], alpha=[1, 2])],
)
def foreach_add_list(
    x1: Annotated[Tensors, ADD], x2: Annotated[Tensors, ADD], alpha: Annotated[Ranked, ALPHA]
) -> Annotated[Tensors, ADD, WRITABLE]:
    """Add a multiple of each tensor in `x2` to its partner in `x1`."""
    require(alpha.size == 1, "alpha must have one element", f"it has {alpha.size}")
    return [a + alpha.reshape(()) * b for a, b in _pairs(x1, x2)]


@_foreach(
    "aclnnForeachZeroInplace",
    result="x",
    formula=r"x_i \leftarrow 0",
    examples=[case(x=[[1, 2], [3]], out=[[0, 0], [0]])],
)
def foreach_zero_inplace(x: Annotated[Tensors, ZERO]) -> Annotated[Tensors, ZERO]:
    """Fill each tensor in a list with zeros."""
    return [np.zeros_like(tensor) for tensor in x]
