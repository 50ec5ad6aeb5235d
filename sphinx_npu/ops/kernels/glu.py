"""The gated linear unit. Its dtypes and limits are those of the aclnnGlu page of CANN's ops-nn."""

from typing import Annotated

import numpy as np

from sphinx_npu.ops import DType, Rank, Tensor, case, kernel, require

T = DType("float16 float32 float64", bfloat16="950,A3,910b")


@kernel(
    "aclnnGlu",
    npu="950,A3,910b,310p,910",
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
def glu(self: Annotated[Tensor, T, Rank(1, 8)], dim: int = -1) -> Annotated[Tensor, T, Rank(1, 8)]:
    """Gate the first half of `self` with the sigmoid of the second."""
    require(-self.ndim <= dim < self.ndim, f"dim must be from {-self.ndim} to {self.ndim - 1}")
    require(self.shape[dim] % 2 == 0, "the size along dim must be even")
    wide = np.float64 if self.dtype == np.float64 else np.float32
    a, b = np.split(self.astype(wide, copy=False), 2, dim)
    gated: Tensor = a / (1 + np.exp(-b))
    return gated.astype(self.dtype)
