"""A logical "any", computed as a chip with a limited block size must compute it."""

from typing import Annotated

import numpy as np

from sphinx_npu.ops import DType, Tensor, Value, case, kernel, lone_true
from sphinx_npu.ops.kernels._common import require_axis

BOOL = DType("bool")


@kernel(
    "ReduceAny",
    formula=r"\mathrm{out} = \bigvee_i x_i",
    examples=[
        case(x=[False, True, False], out=True),
        case(x=[[False, False], [True, False]], dim=1, out=[False, True]),
        case(x=[[False, False], [True, False]], dim=0, keepdim=True, out=[[True, False]]),
        case(x=np.zeros((2, 0)), dim=1, out=[False, False]),
    ],
    rejects=[case(x=[True], dim=1)],
    probes=lone_true("x"),
)
def reduce_any(
    x: Annotated[Tensor, BOOL],
    dim: int | None = None,
    keepdim: bool = False,
    *,
    block_size: Annotated[int, Value()],
) -> Annotated[Tensor, BOOL]:
    """Whether any value is true, along `dim` or in all of `x`, found block by block."""
    if dim is not None:
        require_axis(x, dim)
    if block_size < 2:
        raise ValueError(f"block_size must be at least 2, not {block_size}")
    rows = x.reshape(-1) if dim is None or not x.ndim else np.moveaxis(x, dim, -1)
    while rows.shape[-1] > block_size:
        rows = np.logical_or.reduceat(rows, np.arange(0, rows.shape[-1], block_size), axis=-1)
    found = np.asarray(rows.any(axis=-1))
    if not keepdim:
        return found
    if dim is None or not x.ndim:
        return found.reshape((1,) * x.ndim)
    return np.expand_dims(found, dim)
