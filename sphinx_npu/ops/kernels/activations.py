"""Activations that are made from exponentials."""

import math
from typing import Annotated

import numpy as np

from sphinx_npu.ops import DType, Scalar, case, in_place, require
from sphinx_npu.ops.kernels._common import NEWER, sigmoid
from sphinx_npu.ops.kernels._elementwise import (
    COMPLEX,
    FLOATS,
    INEXACT,
    INTEGERS,
    REALS,
    WITHOUT_310P,
    Floats,
    Shaped,
    activation,
    by_generation,
    gelu_tanh,
)

SIGMOID_IN, SIGMOID_OUT = by_generation(
    f"{REALS}/{INTEGERS}/bool {INEXACT}", f"{COMPLEX} {COMPLEX}"
)
FLOAT_IN, CAST_OUT = by_generation(f"{FLOATS} {INEXACT}")
SELU_IN, SELU_OUT = by_generation(f"{FLOATS} {FLOATS}", "int32 int32", "int8 int8")
# Unlike its neighbours, aclnnElu has one list of dtypes for every product.
ELU_IN = DType("float16 float32 float64 bfloat16")
ELU_OUT = DType(INEXACT.replace("/", " "))

_SELU_ALPHA = 1.6732632423543772
_SELU_SCALE = 1.0507009873554805
_erf = np.vectorize(math.erf, otypes=[np.float64])


@activation(
    "aclnnSigmoid",
    formula=r"\mathrm{out} = \frac{1}{1 + e^{-\mathrm{self}}}",
    examples=[
        case(self=[-1.0, 0.0, 2.0], out=[0.2689414, 0.5, 0.8807971]),
        case(self=[0, 1], out=[0.5, 0.7310586]),
    ],
)
def logistic(self: Annotated[Shaped, SIGMOID_IN]) -> Annotated[Shaped, SIGMOID_OUT]:
    """Apply the logistic function to each element."""
    return sigmoid(self)


inplace_logistic = in_place(logistic, "aclnnInplaceSigmoid")


@activation(
    "aclnnLogSigmoid",
    npu=WITHOUT_310P,
    formula=r"\mathrm{out} = -\ln(1 + e^{-\mathrm{self}})",
    examples=[
        case(self=[-1.0, 0.0, 1.0], out=[-1.313262, -0.6931472, -0.3132617]),
        case(self=-1024.0, out=-1024.0),
    ],
)
def log_sigmoid(self: Floats) -> Floats:
    """Take the logarithm of each element's sigmoid."""
    return -np.logaddexp(0, -self)


@activation(
    "aclnnSilu",
    formula=r"\mathrm{out} = \mathrm{self} \cdot \sigma(\mathrm{self})",
    examples=[case(self=[-1.0, 0.0, 2.0], out=[-0.2689414, 0.0, 1.761594])],
)
def silu(self: Floats) -> Floats:
    """Multiply each element by its own sigmoid."""
    return self * sigmoid(self)


@activation(
    "aclnnSwish",
    formula=r"\mathrm{out} = \mathrm{self} \cdot \sigma(\beta \cdot \mathrm{self})",
    examples=[
        case(self=[-0.5, 0.0, 1.0], betaOptional=2.0, out=[-0.1344707, 0.0, 0.8807971]),
        case(self=[1.0], out=[0.7310586]),
    ],
)
def swish(self: Floats, betaOptional: Scalar | None = None) -> Floats:
    """Multiply each element by the sigmoid of a multiple of itself.

    :param betaOptional: The factor inside the sigmoid, which is 1 if absent.
    """
    return self * sigmoid(self if betaOptional is None else betaOptional * self)


@activation(
    "aclnnGelu",
    formula=(
        r"\mathrm{out} = \frac{x}{2} \left(1 + \tanh\left(\sqrt{2 / \pi} \, (x"
        r" + 0.044715 x^3)\right)\right), \quad x = \mathrm{self}"
    ),
    examples=[case(self=[-1.0, 0.0, 1.0], out=[-0.158808, 0.0, 0.841192])],
)
def gelu(self: Floats) -> Floats:
    """Apply the Gaussian error linear unit, in its approximation by tanh."""
    return self * (1 + gelu_tanh(self)) / 2


@activation(
    "aclnnGeluV2",
    result="y",
    formula=r"y = \frac{x}{2} \left(1 + \mathrm{erf}\left(x / \sqrt{2}\right)\right)",
    examples=[
        case(x=[-1.0, 0.0, 1.0], out=[-0.1586553, 0.0, 0.8413447]),
        case(x=[1.0], approximate=1, out=[0.841192]),
    ],
    rejects=[case(x=[1.0], approximate=2)],
)
def gelu_v2(x: Floats, approximate: int = 0) -> Floats:
    """Apply the Gaussian error linear unit, exactly or approximately.

    :param approximate: 0 for the exact function, 1 for its approximation by tanh.
    """
    require(approximate in {0, 1}, "approximate must be 0 or 1")
    return x * (1 + (gelu_tanh(x) if approximate else _erf(x / math.sqrt(2)))) / 2


@activation(
    "aclnnFastGelu",
    npu=NEWER,
    formula=r"\mathrm{out} = \mathrm{self} \cdot \sigma(1.702 \cdot \mathrm{self})",
    examples=[case(self=[-1.0, 0.0, 1.0], out=[-0.1542042, 0.0, 0.8457958])],
)
def fast_gelu(self: Floats) -> Floats:
    """Apply the Gaussian error linear unit, in its approximation by a sigmoid."""
    return self * sigmoid(1.702 * self)


def _elu(x: Shaped, alpha: float, rate: float = 1.0) -> Shaped:
    return np.where(x > 0, x, alpha * np.expm1(rate * x))


@activation(
    "aclnnElu",
    formula=(
        r"\mathrm{out} = \mathrm{scale} \cdot \left(\max(x, 0)"
        r" + \alpha \, (e^{\mathrm{inputScale} \cdot \min(x, 0)} - 1)\right), \quad x"
        r" = \mathrm{self}"
    ),
    examples=[
        case(self=[-1.0, 0.0, 2.0], out=[-0.6321206, 0.0, 2.0]),
        case(self=[-2.0, 2.0], alpha=0.25, scale=2.0, inputScale=0.5, out=[-0.3160603, 4.0]),
    ],
)
def elu(
    self: Annotated[Shaped, ELU_IN],
    alpha: Scalar = 1.0,
    scale: Scalar = 1.0,
    inputScale: Scalar = 1.0,
) -> Annotated[Shaped, ELU_OUT]:
    """Keep the positive elements, and let the rest level off exponentially.

    :param scale: The factor on the whole result.
    :param inputScale: The factor on the exponent.
    """
    return scale * _elu(self, alpha, inputScale)


inplace_elu = in_place(elu, "aclnnInplaceElu")


@activation(
    "aclnnCelu",
    npu=WITHOUT_310P,
    formula=(
        r"\mathrm{out} = \max(x, 0) + \alpha \, (e^{\min(x, 0) / \alpha} - 1), \quad x"
        r" = \mathrm{self}"
    ),
    examples=[case(self=[-2.0, 0.0, 2.0], alpha=2.0, out=[-1.264241, 0.0, 2.0])],
    rejects=[case(self=[1.0], alpha=0.0)],
)
def celu(self: Annotated[Shaped, FLOAT_IN], alpha: Scalar = 1.0) -> Annotated[Shaped, CAST_OUT]:
    """Apply the exponential linear unit whose slope is continuous at zero."""
    require(alpha != 0, "alpha must not be zero")
    return _elu(self, alpha, 1 / alpha)


inplace_celu = in_place(celu, "aclnnInplaceCelu")


@activation(
    "aclnnSelu",
    npu="A3,910b,910",
    formula=(
        r"\mathrm{out} = 1.0507 \left(\max(x, 0) + 1.6733 \, (e^{\min(x, 0)} - 1)\right),"
        r" \quad x = \mathrm{self}"
    ),
    examples=[
        case(self=[-0.5, 0.0, 0.5], out=[-0.6917582, 0.0, 0.5253505]),
        case(self=[0], out=[0]),
    ],
)
def selu(self: Annotated[Shaped, SELU_IN]) -> Annotated[Shaped, SELU_OUT]:
    """Apply the self-normalizing exponential linear unit, truncating an integer result."""
    return _SELU_SCALE * _elu(self, _SELU_ALPHA)


inplace_selu = in_place(selu, "aclnnInplaceSelu")


@activation(
    "aclnnSoftplus",
    npu="A3,910b,310p,910",
    formula=r"\mathrm{out} = \frac{1}{\beta} \ln(1 + e^{\beta \cdot \mathrm{self}})",
    examples=[
        case(self=[-1.0, 0.0, 1.0], out=[0.3132617, 0.6931472, 1.313262]),
        case(self=[0.5, 1.0], beta=2.0, threshold=1.0, out=[0.6566308, 1.0]),
    ],
)
def softplus(
    self: Annotated[Shaped, FLOAT_IN], beta: Scalar = 1.0, threshold: Scalar = 20.0
) -> Annotated[Shaped, CAST_OUT]:
    """Apply a smooth approximation of the rectifier.

    :param threshold: Where `beta * self` exceeds it, the function is taken to be the identity.
    """
    scaled = beta * self
    return np.where(scaled > threshold, self, np.logaddexp(0, scaled) / beta)


@activation(
    "aclnnMish",
    npu=WITHOUT_310P,
    formula=r"\mathrm{out} = \mathrm{self} \cdot \tanh(\ln(1 + e^{\mathrm{self}}))",
    examples=[case(self=[-1.0, 0.0, 1.0], out=[-0.3034015, 0.0, 0.8650984])],
)
def mish(self: Floats) -> Floats:
    """Multiply each element by the tanh of its softplus."""
    return self * np.tanh(np.logaddexp(0, self))


inplace_mish = in_place(mish, "aclnnInplaceMish")
