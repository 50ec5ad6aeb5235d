"""Gated linear units, in which one half of a tensor scales the other."""

from typing import Annotated

import numpy as np

from sphinx_npu.ops import DType, Rank, Tensor, case, kernel, require
from sphinx_npu.ops.kernels._common import NEWER, require_axis, sigmoid
from sphinx_npu.ops.kernels._elementwise import CONST, FLOAT

T = DType("float16 float32 float64", bfloat16="950,A3,910b")


def _halves(x: Tensor, dim: int) -> list[Tensor]:
    require_axis(x, dim)
    require(x.shape[dim] % 2 == 0, "the size along dim must be even")
    return np.split(x, 2, dim)


@kernel(
    "aclnnGlu",
    npu="950,A3,910b,310p,910",
    widen=True,
    formula=r"\mathrm{out} = a \otimes \sigma(b), \quad (a, b) = \mathrm{split}(\mathrm{self})",
    examples=[
        case(self=[0.0, 2.0, 0.0, 0.0], dim=0, out=[0.0, 1.0]),
        case(self=[[1.0, 2.0], [4.0, -1.0]], out=[[0.8807971], [1.0757657]]),
        case(self=[[1.0, 2.0], [4.0, -1.0]], dim=0, out=[[0.9820138, 0.5378828]]),
        case(self=np.zeros((0, 4)), out=np.zeros((0, 2))),
    ],
    rejects=[
        case(self=[1.0, 2.0, 3.0], dim=0),
        case(self=[1.0, 2.0], dim=1),
        case(self=1.0),
        case(self=np.zeros((2,) * 9)),
    ],
)
def glu(
    self: Annotated[Tensor, T, Rank(1, 8)], dim: int = -1
) -> Annotated[Tensor, T, Rank(1, 8), CONST]:
    """Gate the first half of `self` with the sigmoid of the second."""
    a, b = _halves(self, dim)
    return a * sigmoid(b)


@kernel(
    "aclnnSwiGlu",
    npu=f"{NEWER},310p",
    widen=True,
    formula=r"\mathrm{out} = a \otimes \sigma(a) \otimes b, \quad (a, b) = \mathrm{split}(x)",
    examples=[
        case(x=[0.0, 1.0, 3.0, 2.0], dim=0, out=[0.0, 1.462117]),
        case(x=[[1.0, 1.0], [2.0, -1.0]], out=[[0.7310586], [-1.761594]]),
    ],
    rejects=[case(x=[1.0, 2.0, 3.0]), case(x=[1.0, 2.0], dim=1)],
)
def swi_glu(
    x: Annotated[Tensor, FLOAT, Rank(1, 8)], dim: int = -1
) -> Annotated[Tensor, FLOAT, Rank(1, 8), CONST]:
    """Gate the second half of `x` with the SiLU of the first."""
    a, b = _halves(x, dim)
    return a * sigmoid(a) * b
