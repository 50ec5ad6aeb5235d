from typing import Annotated

import numpy as np

from sphinx_npu.ops import DType, Rank, Tensor, case, kernel, require

T = DType("float16 float32", bfloat16="xpu2")


@kernel(
    "Clamp",
    npu="xpu2",
    examples=[case(x=[-3.0, 0.5, 3.0], limit=2.0, out=[-2.0, 0.5, 2.0])],
    rejects=[case(x=[1.0], limit=-1.0)],
)
def clamp(x: Annotated[Tensor, T, Rank(1, 4)], limit: float = 1.0) -> Annotated[Tensor, T]:
    """Keep each value between `-limit` and `limit`."""
    require(limit >= 0, "limit must not be negative")
    return np.clip(x, -limit, limit).astype(x.dtype)
