"""Quantisation. The dtypes are those of the sources of CANN's ops-nn."""

from typing import Annotated, Any

import numpy as np

from sphinx_npu.ops import Axes, CType, DType, Rank, Tensor, case, combinations, kernel, require
from sphinx_npu.ops.kernels._common import NEWER, require_axis

TX, TScales, TZeros = combinations(
    ("float16/float32 float16/float32 int8/uint8/int32", f"{NEWER},310p"),
    ("bfloat16 float16/float32 int8/uint8/int32", NEWER),
    ("bfloat16 bfloat16 bfloat16", NEWER),
    ("float16/float32/bfloat16 float16/float32 float32", "950"),
)
TQuantised = DType("int8 uint8 int32", hifloat8="950", float8_e4m3fn="950", float8_e5m2="950")
T, TScale, TOut = (DType("float16 float32") for _ in range(3))
TZero, TChannelZero, TMask = DType("int32"), DType("int32 float16 float32"), DType("bool")
Data = Annotated[Tensor, Rank(0, 8), Axes("*S")]

_FAKE = (
    r"q = \mathrm{round}(x / s) + z, \quad"
    r" \mathrm{out} = (\mathrm{clip}(q, q_{\min}, q_{\max}) - z) \, s, \quad"
    r" \mathrm{mask} = q_{\min} \le q \le q_{\max}"
)


def _along(axis: int, x: Tensor, values: Tensor) -> Tensor:
    """Reshape one value for each channel, so that they broadcast with `x`."""
    require_axis(x, axis)
    channels = x.shape[axis] if x.ndim else 1
    require(values.size == channels, "there must be a scale for each channel", f"of {channels}")
    return values.reshape([channels if i == axis % x.ndim else 1 for i in range(x.ndim)])


def _fake_quantised(
    x: Tensor, scale: Tensor, zero: Tensor, least: int, most: int
) -> tuple[Tensor, Tensor]:
    require(least <= most, "quantMin must not exceed quantMax")
    level = np.rint(x / scale) + zero
    return (np.clip(level, least, most) - zero) * scale, (least <= level) & (level <= most)


@kernel(
    "aclnnQuantize",
    npu=f"{NEWER},310p",
    widen=True,
    formula=r"\mathrm{out} = \mathrm{round}(x / \mathrm{scales} + \mathrm{zeroPoints})",
    examples=[
        case(x=[[0.5, 4], [-1, 8]], scales=[0.5, 2], zeroPoints=[3, 0], out=[[4, 2], [1, 4]]),
        case(x=[[1, 2], [4, 6]], scales=[1, 2], axis=0, out=[[1, 2], [2, 3]]),
        case(x=[0.25, 1.5], scales=[0.25], out=[1, 6]),
    ],
    rejects=[case(x=[1, 2], scales=[1, 1], axis=1), case(x=[1, 2], scales=[1, 1, 1])],
)
def quantize(
    x: Annotated[Data, TX],
    scales: Annotated[Tensor, TScales, Axes("C")],
    zeroPoints: Annotated[Tensor | None, TZeros, Axes("C")] = None,
    dtype: Annotated[object, CType("aclDataType")] = None,
    axis: Annotated[int, CType("int32_t")] = -1,
    *,
    quantised: Annotated[np.dtype[Any], TQuantised],
) -> Annotated[Data, TQuantised]:
    """Scale and shift `x`, as a whole or by channel, and round it to an integer or an 8-bit float.

    :param dtype: It repeats the dtype of `out`.
    :param axis: The axis of the channels. It is ignored if there is only one scale.
    """
    zeros = np.zeros(scales.shape) if zeroPoints is None else zeroPoints
    if scales.size != 1:
        scales, zeros = _along(axis, x, scales), _along(axis, x, zeros)
    # float32 cannot hold the limits of int32.
    levels: Tensor = (x.astype(np.float64) / scales + zeros).reshape(x.shape)
    if not np.issubdtype(quantised, np.integer):
        return levels
    limits = np.iinfo(quantised)
    return np.asarray(np.clip(np.rint(levels), limits.min, limits.max))


@kernel(
    "aclnnFakeQuantPerTensorAffineCachemask",
    npu="A3,910b",
    widen=True,
    result=("out", "mask"),
    formula=_FAKE,
    examples=[
        case(
            self=[-1, 0.375, 4],
            scale=[0.5],
            zeroPoint=[2],
            quantMin=0,
            quantMax=7,
            out=([-1, 0.5, 2.5], [True, True, False]),
        ),
        case(self=0.25, scale=[1], zeroPoint=[0], fakeQuantEnabled=0, out=(0.25, True)),
    ],
    rejects=[case(self=[1], scale=[1], zeroPoint=[0], quantMin=1, quantMax=0)],
)
def fake_quant_per_tensor(
    self: Annotated[Data, T],
    scale: Annotated[Tensor, TScale, Axes("1")],
    zeroPoint: Annotated[Tensor, TZero, Axes("1")],
    fakeQuantEnabled: Annotated[float, CType("float")] = 1.0,
    quantMin: int = -128,
    quantMax: int = 127,
) -> tuple[Annotated[Data, TOut], Annotated[Data, TMask]]:
    """Quantise and restore `self` with one scale, and mark the values that were not clipped.

    :param fakeQuantEnabled: Below 1, `self` passes unchanged and the mask is all true.
    """
    results = _fake_quantised(self, scale[0], zeroPoint[0], quantMin, quantMax)
    return (self, np.ones(self.shape, bool)) if fakeQuantEnabled < 1 else results


@kernel(
    "aclnnFakeQuantPerChannelAffineCachemask",
    npu="A3,910b",
    widen=True,
    result=("out", "mask"),
    formula=_FAKE,
    examples=[
        case(
            self=[[0.375, 4], [-3, 2.5]],
            scale=[0.5, 2],
            zeroPoint=[2, 0],
            quantMin=0,
            quantMax=7,
            out=([[0.5, 2.5], [0, 2]], [[True, False], [False, True]]),
        )
    ],
    rejects=[
        case(self=[1], scale=[1], zeroPoint=[0], axis=1),
        case(self=[1, 2], scale=[1], zeroPoint=[0]),
        case(self=[1], scale=[1], zeroPoint=[0], quantMin=1, quantMax=0),
    ],
)
def fake_quant_per_channel(
    self: Annotated[Data, T],
    scale: Annotated[Tensor, TScale, Axes("C")],
    zeroPoint: Annotated[Tensor, TChannelZero, Axes("C")],
    axis: int = 0,
    quantMin: int = -128,
    quantMax: int = 127,
) -> tuple[Annotated[Data, TOut], Annotated[Data, TMask]]:
    """Quantise and restore `self` by channel, and mark the values that were not clipped."""
    scale, zero = _along(axis, self, scale), _along(axis, self, zeroPoint)
    return _fake_quantised(self, scale, zero, quantMin, quantMax)
