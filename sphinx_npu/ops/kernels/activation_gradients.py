"""The gradients of activations: that of the output, times the activation's slope."""

from functools import partial
from typing import Annotated

import numpy as np

from sphinx_npu.ops import DType, Scalar, case, combinations
from sphinx_npu.ops.kernels._common import NEWER, OLDER, require_broadcast, sigmoid
from sphinx_npu.ops.kernels._elementwise import (
    COMPLEX,
    CONST,
    FLOATS,
    GELU_CUBIC,
    GELU_SCALE,
    INEXACT,
    INTEGERS,
    REALS,
    WITHOUT_310P,
    Floats,
    Ranked,
    Shaped,
    activation,
    by_generation,
    gelu_tanh,
)

SIGMOID_GRAD, SIGMOID_IN, SIGMOID_OUT = by_generation(
    f"{REALS} {REALS} {INEXACT}", f"{INEXACT} {COMPLEX} {COMPLEX}", f"{COMPLEX} {REALS} {COMPLEX}"
)
SILU_GRAD, SILU_IN, SILU_OUT = combinations(
    ("float16 float16 float16", f"{NEWER},{OLDER}"),
    ("float32 float32 float32", f"{NEWER},{OLDER}"),
    ("bfloat16 bfloat16 bfloat16", NEWER),
    ("float16 float32/bfloat16 float32", "950"),
    ("float32 float16/bfloat16 float32", "950"),
    ("bfloat16 float16/float32 float32", "950"),
)
# Only the dtype that the two inputs are promoted to has to be a float.
GELU_GRAD, GELU_IN, GELU_OUT = by_generation(
    f"{FLOATS} {FLOATS} {INEXACT}",
    f"{INTEGERS}/bool {FLOATS} {FLOATS}",
    f"{FLOATS} {INTEGERS}/bool {FLOATS}",
)
SOFTPLUS_GRAD, SOFTPLUS_IN, SOFTPLUS_OUT = by_generation(f"{REALS} {REALS}/{INTEGERS}/bool {REALS}")
THRESHOLD = DType("float16 float32 int8 uint8 int32", bfloat16=NEWER, int64="950")

_gradient = partial(activation, result="gradInput")
_MISMATCHED = case(gradOutput=[1, 1], self=[1, 1, 1])


@_gradient(
    "aclnnSigmoidBackward",
    formula=(
        r"\mathrm{gradInput} = \mathrm{gradOutput} \cdot \overline{\mathrm{output} \cdot (1"
        r" - \mathrm{output})}"
    ),
    examples=[case(gradOutput=[1.0, 2.0], output=[0.5, 0.25], out=[0.25, 0.375])],
    rejects=[case(gradOutput=[1, 1], output=[1, 1, 1])],
)
def sigmoid_backward(
    gradOutput: Annotated[Ranked, SIGMOID_GRAD], output: Annotated[Ranked, SIGMOID_IN]
) -> Annotated[Ranked, SIGMOID_OUT]:
    """Compute the gradient of the sigmoid from its output."""
    require_broadcast(gradOutput, output)
    return gradOutput * np.conj(output * (1 - output))


@_gradient(
    "aclnnSiluBackward",
    npu=WITHOUT_310P,
    formula=(
        r"\mathrm{gradInput} = \mathrm{gradOutput} \cdot \sigma(x) \, (1 + x \, (1"
        r" - \sigma(x))), \quad x = \mathrm{self}"
    ),
    examples=[case(gradOutput=[2.0, 1.0], self=[0.0, 1.0], out=[1.0, 0.9276705])],
    rejects=[_MISMATCHED],
)
def silu_backward(
    gradOutput: Annotated[Ranked, SILU_GRAD], self: Annotated[Ranked, SILU_IN]
) -> Annotated[Ranked, SILU_OUT]:
    """Compute the gradient of SiLU from its input."""
    # Only the 950 broadcasts, but a kernel has one rule of shapes for all products.
    require_broadcast(gradOutput, self)
    gate = sigmoid(self)
    return gradOutput * gate * (1 + self * (1 - gate))


@_gradient(
    "aclnnGeluBackward",
    formula=r"\mathrm{gradInput} = \mathrm{gradOutput} \cdot \mathrm{GELU}'(\mathrm{self})",
    examples=[case(gradOutput=[1, 1], self=[0, 1], out=[0.5, 1.082964])],
    rejects=[_MISMATCHED],
)
def gelu_backward(
    gradOutput: Annotated[Ranked, GELU_GRAD], self: Annotated[Ranked, GELU_IN]
) -> Annotated[Ranked, GELU_OUT, CONST]:
    """Compute the gradient of GELU's approximation by tanh from its input."""
    require_broadcast(gradOutput, self)
    x = self
    tanh = gelu_tanh(x)
    tanh_slope = (1 - tanh**2) * GELU_SCALE * (1 + 3 * GELU_CUBIC * x**2)
    return gradOutput * (1 + tanh + x * tanh_slope) / 2


@_gradient(
    "aclnnSoftplusBackward",
    npu=WITHOUT_310P,
    formula=r"\mathrm{gradInput} = \mathrm{gradOutput} \cdot \sigma(\beta \cdot \mathrm{self})",
    examples=[
        case(gradOutput=[2.0, 1.0], self=[0, 1], out=[1.0, 0.7310586]),
        case(gradOutput=[1.0, 3.0], self=[1, 2], beta=2.0, threshold=2.0, out=[0.8807971, 3.0]),
    ],
)
def softplus_backward(
    gradOutput: Annotated[Shaped, SOFTPLUS_GRAD],
    self: Annotated[Shaped, SOFTPLUS_IN],
    beta: Scalar = 1.0,
    threshold: Scalar = 20.0,
) -> Annotated[Shaped, SOFTPLUS_OUT]:
    """Compute the gradient of softplus from its input.

    :param threshold: Where `beta * self` exceeds it, the function is taken to be the identity.
    """
    scaled = beta * self
    return gradOutput * np.where(scaled > threshold, 1, sigmoid(scaled))


@activation(
    "aclnnHardswishBackward",
    npu=WITHOUT_310P,
    formula=(
        r"\mathrm{out} = \mathrm{gradOutput} \cdot \begin{cases} 0 & \mathrm{self} < -3"
        r" \\ 1 & \mathrm{self} > 3 \\ \mathrm{self} / 3"
        r" + 1 / 2 & \text{otherwise} \end{cases}"
    ),
    examples=[
        case(gradOutput=[2.0, 2.0, 2.0], self=[-4.0, 0.75, 4.0], out=[0.0, 1.5, 2.0]),
        # Unlike in PyTorch, both corners belong to the middle piece.
        case(gradOutput=[1.0, 1.0], self=[-3.0, 3.0], out=[-0.5, 1.5]),
    ],
)
def hardswish_backward(gradOutput: Floats, self: Floats) -> Floats:
    """Compute the gradient of the hard swish from its input."""
    return gradOutput * np.where(abs(self) > 3, self > 0, self / 3 + 0.5)


@activation(
    "aclnnHardtanhBackward",
    npu=f"{NEWER},{OLDER}",
    formula=(
        r"\mathrm{out} = \mathrm{gradOutput}"
        r" \cdot [\, \mathrm{min} < \mathrm{self} < \mathrm{max} \,]"
    ),
    examples=[case(gradOutput=[1.0, 2.0, 3.0], self=[-2.0, 0.5, 1.0], out=[0.0, 2.0, 0.0])],
)
def hardtanh_backward(
    gradOutput: Floats, self: Floats, min: Scalar = -1.0, max: Scalar = 1.0
) -> Floats:
    """Pass the gradient on where `self` lies strictly between `min` and `max`."""
    return np.where((self <= min) | (self >= max), 0, gradOutput)


@activation(
    "aclnnThresholdBackward",
    formula=r"\mathrm{out} = \mathrm{gradOutput} \cdot [\, \mathrm{self} > \mathrm{threshold} \,]",
    examples=[case(gradOutput=[4, 5, 6], self=[0, 1, 2], threshold=1, out=[0, 0, 6])],
    rejects=[_MISMATCHED],
)
def threshold_backward(
    gradOutput: Annotated[Ranked, THRESHOLD],
    self: Annotated[Ranked, THRESHOLD],
    threshold: Scalar = 0.0,
) -> Annotated[Ranked, THRESHOLD]:
    """Pass the gradient on where `self` exceeds `threshold`."""
    require_broadcast(gradOutput, self)
    return np.where(self <= threshold, 0, gradOutput)
