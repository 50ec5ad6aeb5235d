"""What several built-in kernels need."""

import numpy as np

from sphinx_npu.ops import Tensor, require


def require_axis(tensor: Tensor, dim: int) -> None:
    """As in PyTorch, a tensor of rank 0 has one axis to name."""
    rank = max(tensor.ndim, 1)
    detail = f"dim must be from {-rank} to {rank - 1}"
    require(-rank <= dim < rank, "the axis must be one of the input's", detail)


def require_broadcast(*tensors: Tensor) -> tuple[int, ...]:
    """The shape that they broadcast to."""
    shapes = [tensor.shape for tensor in tensors]
    try:
        shape = np.broadcast_shapes(*shapes)
    except ValueError:
        shape = None
    require(shape is not None, "the inputs must broadcast together", f"their shapes are {shapes}")
    return shape or ()


def sigmoid(x: Tensor) -> Tensor:
    result: Tensor = 1 / (1 + np.exp(-x))
    return result
