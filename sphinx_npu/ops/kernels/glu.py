"""The gated linear unit. Its dtypes and limits are those of the aclnnGlu page of CANN's ops-nn."""

from typing import Annotated

import numpy as np

from sphinx_npu.ops import CType, DType, Rank, Tensor, case, kernel, require
from sphinx_npu.ops.kernels._common import require_axis, sigmoid

T = DType("float16 float32 float64", bfloat16="950,A3,910b")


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
) -> Annotated[Tensor, T, Rank(1, 8), CType("const aclTensor *")]:
    """Gate the first half of `self` with the sigmoid of the second."""
    require_axis(self, dim)
    require(self.shape[dim] % 2 == 0, "the size along dim must be even")
    a, b = np.split(self, 2, dim)
    return a * sigmoid(b)
