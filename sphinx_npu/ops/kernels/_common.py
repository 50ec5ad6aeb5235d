"""What several built-in kernels need."""

import numpy as np

from sphinx_npu.ops import Tensor, require

#: The products that have bfloat16, and the rest.
NEWER = "950,A3,910b"
OLDER = "310p,310b,910"


def require_axis(tensor: Tensor, dim: int) -> None:
    """Require that `dim` is an axis of the tensor.

    As in PyTorch, a tensor of rank 0 has one axis to name.
    """
    rank = max(tensor.ndim, 1)
    detail = f"dim must be from {-rank} to {rank - 1}"
    require(-rank <= dim < rank, "the axis must be one of the input's", detail)


def require_broadcast(*tensors: Tensor) -> tuple[int, ...]:
    """Require that the tensors broadcast together, and return the shape that results."""
    shapes = [tensor.shape for tensor in tensors]
    try:
        shape = np.broadcast_shapes(*shapes)
    except ValueError:
        shape = None
    require(shape is not None, "the inputs must broadcast together", f"their shapes are {shapes}")
    return shape or ()


def sigmoid(x: Tensor) -> Tensor:
    """Apply the logistic function to each element."""
    # The float also widens integers, of which NumPy would take the exponential in float16.
    return 1 / (1 + np.exp(-1.0 * x))
