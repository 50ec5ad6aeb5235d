"""The softmax, its logarithm and their gradients."""

from typing import Annotated

import numpy as np

from sphinx_npu.ops import case
from sphinx_npu.ops.kernels._common import NEWER, OLDER, require_axis
from sphinx_npu.ops.kernels._elementwise import (
    FLOATS,
    INEXACT,
    REALS,
    Shaped,
    activation,
    by_generation,
)

IN, OUT = by_generation(f"{REALS} {REALS}")
GRAD_IN, GRAD_OUT = by_generation(f"{FLOATS} {INEXACT}")

_EMPTY = np.zeros((2, 0))
_NO_SUCH_AXIS = case(self=[1.0], dim=1)
_NO_SUCH_GRADIENT_AXIS = case(gradOutput=[1.0], output=[1.0], dim=1)


def _log_softmax(x: Shaped, dim: int) -> Shaped:
    require_axis(x, dim)
    # With the greatest element at zero, no exponential overflows.
    shifted = x - x.max(dim, keepdims=True, initial=-np.inf)
    return shifted - np.log(np.exp(shifted).sum(dim, keepdims=True))


@activation(
    "aclnnSoftmax",
    npu=f"{NEWER},{OLDER}",
    formula=r"\mathrm{out}_i = \frac{e^{\mathrm{self}_i}}{\sum_j e^{\mathrm{self}_j}}",
    examples=[
        case(self=[[0.0, 1.0], [2.0, 2.0]], dim=1, out=[[0.2689414, 0.7310586], [0.5, 0.5]]),
        case(self=[[1024.0], [1024.0]], dim=0, out=[[0.5], [0.5]]),
        case(self=3.0, out=1.0),
        case(self=_EMPTY, out=_EMPTY),
    ],
    rejects=[_NO_SUCH_AXIS],
)
def softmax(self: Annotated[Shaped, IN], dim: int = -1) -> Annotated[Shaped, OUT]:
    """Turn the elements along `dim` into probabilities that add up to one."""
    return np.exp(_log_softmax(self, dim))


@activation(
    "aclnnLogSoftmax",
    formula=r"\mathrm{out}_i = \mathrm{self}_i - \ln \sum_j e^{\mathrm{self}_j}",
    examples=[case(self=[0.0, 1.0], dim=0, out=[-1.313262, -0.3132617])],
    rejects=[_NO_SUCH_AXIS],
)
def log_softmax(self: Annotated[Shaped, IN], dim: int = -1) -> Annotated[Shaped, OUT]:
    """Take the logarithm of the softmax along `dim`."""
    return _log_softmax(self, dim)


@activation(
    "aclnnSoftmaxBackward",
    formula=(
        r"\mathrm{out}_i = \mathrm{output}_i \left(\mathrm{gradOutput}_i -"
        r" \sum_j \mathrm{gradOutput}_j \, \mathrm{output}_j\right)"
    ),
    examples=[case(gradOutput=[1.0, 0.0], output=[0.25, 0.75], dim=0, out=[0.1875, -0.1875])],
    rejects=[_NO_SUCH_GRADIENT_AXIS],
)
def softmax_backward(
    gradOutput: Annotated[Shaped, GRAD_IN], output: Annotated[Shaped, GRAD_IN], dim: int = -1
) -> Annotated[Shaped, GRAD_OUT]:
    """Compute the gradient of the softmax from its output."""
    require_axis(output, dim)
    weighted = gradOutput * output
    return weighted - output * weighted.sum(dim, keepdims=True)


@activation(
    "aclnnLogSoftmaxBackward",
    formula=(
        r"\mathrm{out}_i = \mathrm{gradOutput}_i - e^{\mathrm{output}_i}"
        r" \sum_j \mathrm{gradOutput}_j"
    ),
    examples=[case(gradOutput=[1.0, 0.0], output=[-1.0, -0.5], dim=0, out=[0.6321206, -0.6065307])],
    rejects=[_NO_SUCH_GRADIENT_AXIS],
)
def log_softmax_backward(
    gradOutput: Annotated[Shaped, GRAD_IN], output: Annotated[Shaped, GRAD_IN], dim: int = -1
) -> Annotated[Shaped, GRAD_OUT]:
    """Compute the gradient of the log-softmax from its output."""
    require_axis(output, dim)
    return gradOutput - np.exp(output) * gradOutput.sum(dim, keepdims=True)
