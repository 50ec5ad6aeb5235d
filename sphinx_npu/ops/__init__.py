"""The API for writing reference kernels. These names are public; the submodules are not."""

from sphinx_npu.ops.annotations import Axes, DType, Rank, Tensor, Value, combinations
from sphinx_npu.ops.cases import case, lone_true
from sphinx_npu.ops.definition import kernel, require

__all__ = [
    "Axes",
    "DType",
    "Rank",
    "Tensor",
    "Value",
    "case",
    "combinations",
    "kernel",
    "lone_true",
    "require",
]
