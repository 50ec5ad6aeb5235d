"""Activations that are polynomials piece by piece."""

from typing import Annotated

import numpy as np

from sphinx_npu.ops import DType, Scalar, case, in_place, require
from sphinx_npu.ops.kernels._common import NEWER
from sphinx_npu.ops.kernels._elementwise import (
    CONST,
    FLOATS,
    INEXACT,
    INTEGERS,
    REALS,
    WITHOUT_310P,
    Floats,
    Ranked,
    Shaped,
    activation,
    by_generation,
)

RELU = DType("float16 float32 int8 uint8 int32 int64", bfloat16=NEWER)
HARDSIGMOID = DType("float16 float32 int32", bfloat16=NEWER)
IN, WEIGHT, OUT = (DType("float16 float32", bfloat16=NEWER) for _ in range(3))
LEAKY_IN, LEAKY_OUT = by_generation(f"{REALS} {INEXACT}")
THRESHOLD_IN, THRESHOLD_OUT = by_generation(
    f"{FLOATS} {INEXACT}", f"{INTEGERS} {INTEGERS}/{INEXACT}"
)


@activation(
    "aclnnRelu",
    formula=r"\mathrm{out} = \max(\mathrm{self}, 0)",
    examples=[case(self=[-1.5, 0.0, 2.5], out=[0.0, 0.0, 2.5]), case(self=[0, 3], out=[0, 3])],
)
def relu(self: Annotated[Shaped, RELU]) -> Annotated[Shaped, RELU, CONST]:
    """Replace the negative elements with zero."""
    return np.maximum(self, 0)


inplace_relu = in_place(relu, "aclnnInplaceRelu")


@activation(
    "aclnnSquaredRelu",
    npu=NEWER,
    formula=r"\mathrm{out} = \max(\mathrm{input}, 0)^2",
    examples=[case(input=[-2.0, 0.5, 3.0], out=[0.0, 0.25, 9.0])],
)
def squared_relu(input: Floats) -> Annotated[Floats, CONST]:
    """Square the positive elements, and replace the rest with zero."""
    return np.maximum(input, 0) ** 2


@activation(
    "aclnnLeakyRelu",
    npu=WITHOUT_310P,
    formula=(
        r"\mathrm{out} = \max(\mathrm{self}, 0) + \mathrm{negativeSlope}"
        r" \cdot \min(\mathrm{self}, 0)"
    ),
    examples=[case(self=[-2.0, 0.0, 3.0], negativeSlope=0.25, out=[-0.5, 0.0, 3.0])],
)
def leaky_relu(
    self: Annotated[Shaped, LEAKY_IN], negativeSlope: Scalar = 0.01
) -> Annotated[Shaped, LEAKY_OUT]:
    """Multiply the negative elements by a fixed slope."""
    return np.where(self > 0, self, negativeSlope * self)


inplace_leaky_relu = in_place(leaky_relu, "aclnnInplaceLeakyRelu")


@activation(
    "aclnnPrelu",
    formula=(
        r"\mathrm{out}_{n,c} = \max(\mathrm{self}_{n,c}, 0) + \mathrm{weight}_c"
        r" \cdot \min(\mathrm{self}_{n,c}, 0)"
    ),
    examples=[
        case(self=[[-2.0, -2.0], [1.0, 3.0]], weight=[0.5, 0.25], out=[[-1.0, -0.5], [1.0, 3.0]]),
        case(self=-2.0, weight=[0.5], out=-1.0),
    ],
    rejects=[case(self=[1.0, 2.0], weight=[0.5, 0.5])],
)
def prelu(self: Annotated[Shaped, IN], weight: Annotated[Ranked, WEIGHT]) -> Annotated[Shaped, OUT]:
    """Multiply the negative elements by the slope of their channel.

    :param weight: The slopes. The channels lie along axis 1, and below rank 2 there is only one.
    """
    channels = self.shape[1] if self.ndim > 1 else 1
    reason = "weight must have one element, or one for each channel"
    require(weight.size in {1, channels}, reason, f"it has {weight.size} for {channels}")
    slopes = weight.reshape([weight.size if axis == 1 else 1 for axis in range(self.ndim)])
    return np.where(self > 0, self, slopes * self)


@activation(
    "aclnnThreshold",
    npu=WITHOUT_310P,
    formula=(
        r"\mathrm{out} = \begin{cases} \mathrm{value} & \mathrm{self} \le \mathrm{threshold}"
        r" \\ \mathrm{self} & \text{otherwise} \end{cases}"
    ),
    examples=[case(self=[1, 2, 3], threshold=2, value=9, out=[9, 9, 3])],
)
def replace_low(
    self: Annotated[Shaped, THRESHOLD_IN], threshold: Scalar, value: Scalar
) -> Annotated[Shaped, THRESHOLD_OUT]:
    """Replace the elements that do not exceed `threshold` with `value`."""
    # As an array, a value that the input's dtype cannot hold widens the result.
    return np.where(self <= threshold, np.asarray(value), self)


inplace_replace_low = in_place(replace_low, "aclnnInplaceThreshold")


@activation(
    "aclnnHardshrink",
    npu="A3,910b,310p,910",
    formula=(
        r"\mathrm{out} = \begin{cases} 0 & |\mathrm{self}| \le \lambda"
        r" \\ \mathrm{self} & \text{otherwise} \end{cases}"
    ),
    examples=[case(self=[-2.0, 0.5, 1.0], out=[-2.0, 0.0, 1.0])],
)
def hardshrink(self: Annotated[Shaped, IN], lambd: Scalar = 0.5) -> Annotated[Shaped, OUT]:
    """Replace the elements that lie within `lambd` of zero with zero."""
    return np.where(abs(self) <= lambd, 0, self)


@activation(
    "aclnnSoftshrink",
    formula=r"\mathrm{out} = \mathrm{sign}(\mathrm{self}) \cdot \max(|\mathrm{self}| - \lambda, 0)",
    examples=[case(self=[-2.0, 0.25, 1.0], out=[-1.5, 0.0, 0.5])],
    rejects=[case(self=[1.0], lambd=-0.5)],
)
def softshrink(self: Annotated[Shaped, IN], lambd: Scalar = 0.5) -> Annotated[Shaped, OUT]:
    """Move each element towards zero by `lambd`, stopping at zero."""
    require(lambd >= 0, "lambd must not be negative")
    return self - np.clip(self, -lambd, lambd)


def _ramp(x: Shaped) -> Shaped:
    return np.clip(x / 6 + 0.5, 0, 1)


@activation(
    "aclnnHardsigmoid",
    npu=WITHOUT_310P,
    formula=r"\mathrm{out} = \min(\max(\mathrm{self} / 6 + 1 / 2, 0), 1)",
    examples=[
        case(self=[-4.0, 0.0, 1.5, 4.0], out=[0.0, 0.5, 0.75, 1.0]),
        case(self=[3, 5], out=[1, 1]),
    ],
)
def hardsigmoid(self: Annotated[Shaped, HARDSIGMOID]) -> Annotated[Shaped, HARDSIGMOID]:
    """Apply a ramp that rises from 0 at -3 to 1 at 3, truncating an integer result."""
    return _ramp(self)


inplace_hardsigmoid = in_place(
    hardsigmoid, "aclnnInplaceHardsigmoid", ref="self", ctype=CONST.spelling
)


@activation(
    "aclnnHardswish",
    npu=WITHOUT_310P,
    formula=r"\mathrm{out} = \mathrm{self} \cdot \min(\max(\mathrm{self} / 6 + 1 / 2, 0), 1)",
    examples=[case(self=[-4.0, -1.5, 1.5, 4.0], out=[0.0, -0.375, 1.125, 4.0])],
)
def hardswish(self: Annotated[Shaped, IN]) -> Annotated[Shaped, OUT, CONST]:
    """Multiply each element by its own hard sigmoid."""
    return self * _ramp(self)


inplace_hardswish = in_place(hardswish, "aclnnInplaceHardswish", ref="self", ctype=CONST.spelling)
