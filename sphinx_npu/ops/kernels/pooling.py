"""Pooling. The dtypes are those of the sources of CANN's ops-nn."""

from collections.abc import Sequence
from functools import partial
from itertools import product
from math import prod
from typing import Annotated

import numpy as np

from sphinx_npu.ops import CType, DType, Rank, Tensor, case, kernel, require
from sphinx_npu.ops.kernels._common import NEWER

T = DType("float16 float32", bfloat16=NEWER)
TMax = DType("float16 float32 float64", bfloat16=NEWER)
Planes = Annotated[Tensor, Rank(3, 4)]
Volumes = Annotated[Tensor, Rank(4, 5)]
Flag = Annotated[bool, CType("const bool")]
#: For each pooled axis, the part of it that each output position covers.
Windows = Sequence[Sequence[range]]

_PLANE = [[[1, 2, 6], [3, 8, 4]]]
_ADAPTIVE = r"W_i = [\lfloor i n / m \rfloor, \lceil (i + 1) n / m \rceil)"
_MEAN = rf"\mathrm{{out}}_i = \frac{{1}}{{|W_i|}} \sum_{{j \in W_i}} x_j, \quad {_ADAPTIVE}"
_MAX = rf"\mathrm{{out}}_i = \max_{{j \in W_i}} x_j, \quad {_ADAPTIVE}"
_PLANE_REJECTS = [
    case(self=_PLANE, outputSize=(1,)),
    case(self=_PLANE, outputSize=(1, 0)),
    case(self=np.zeros((1, 0, 2)), outputSize=(1, 1)),
]
_VOLUME_REJECTS = [
    case(self=[_PLANE], outputSize=(1, 1)),
    case(self=np.zeros((1, 0, 2, 2)), outputSize=(1, 1, 1)),
]
_pool_kernel = partial(kernel, npu=f"{NEWER},910", widen=True)


def _pooled_sizes(x: Tensor, count: int) -> tuple[int, ...]:
    require(all(x.shape[-count:]), "the pooled axes must not be empty")
    return x.shape[-count:]


def _adaptive_windows(x: Tensor, output_size: tuple[int, ...], count: int) -> Windows:
    is_valid = len(output_size) == count and min(output_size) > 0
    require(is_valid, "outputSize must hold a positive size for each pooled axis")
    return [
        [range(i * n // m, -(-(i + 1) * n // m)) for i in range(m)]
        for n, m in zip(_pooled_sizes(x, count), output_size, strict=True)
    ]


def _sliding_windows(size: int, width: int, stride: int, pad: int, ceil: bool) -> list[range]:
    """Return the windows along an axis. With padding, they may begin below 0 or pass `size`."""
    last = size + pad - width
    if ceil:
        # A window may overhang the padding, but must not begin in it.
        last = min(last + stride, size) - 1
    windows = [range(s, min(s + width, size + pad)) for s in range(-pad, last + 1, stride)]
    require(windows, "the window must fit in the padded input")
    return windows


def _averages(x: Tensor, windows: Windows, *, count_padding: bool, divisor: int = 0) -> Tensor:
    counts = np.ones((), int)
    for axis, spans in enumerate(windows, -len(windows)):
        inside = [range(max(s.start, 0), min(s.stop, x.shape[axis])) for s in spans]
        x = np.stack([x.take(span, axis).sum(axis) for span in inside], axis)
        counts = np.multiply.outer(counts, list(map(len, spans if count_padding else inside)))
    return x / (divisor or counts)


def _maxima(x: Tensor, windows: Windows) -> tuple[Tensor, Tensor]:
    """Return each window's maximum, and its position counted through the pooled axes."""
    leading, sizes = x.shape[: -len(windows)], x.shape[-len(windows) :]
    places = np.arange(prod(sizes)).reshape(sizes)
    flat = x.reshape(*leading, places.size)
    candidates = (places[np.ix_(*window)].ravel() for window in product(*windows))
    best = np.stack([within[flat[..., within].argmax(-1)] for within in candidates], -1)
    shape = *leading, *map(len, windows)
    return np.take_along_axis(flat, best, -1).reshape(shape), best.reshape(shape)


@_pool_kernel(
    "aclnnAvgPool2d",
    npu=f"{NEWER},310p,910",
    formula=r"\mathrm{out}_{hw} = \frac{1}{k_H k_W} \sum_{i < k_H} \sum_{j < k_W}"
    r" x_{s_H h + i - p_H,\, s_W w + j - p_W}",
    examples=[
        case(self=_PLANE, kernelSize=(2, 2), strides=(1, 1), out=[[[3.5, 5]]]),
        case(self=_PLANE, kernelSize=(2,), ceilMode=True, divisorOverride=2, out=[[[7, 5]]]),
        case(self=_PLANE, kernelSize=(2,), paddings=(0, 1), out=[[[1, 5]]]),
        case(self=_PLANE, kernelSize=(2,), paddings=(0, 1), countIncludePad=False, out=[[[2, 5]]]),
    ],
    rejects=[
        case(self=_PLANE, kernelSize=(1, 1, 1)),
        case(self=_PLANE, kernelSize=(1,), strides=(0,)),
        case(self=_PLANE, kernelSize=(2,), paddings=(2,)),
        case(self=_PLANE, kernelSize=(3,)),
        case(self=np.zeros((1, 0, 2)), kernelSize=(1,)),
    ],
)
def avg_pool2d(
    self: Annotated[Planes, T],
    kernelSize: tuple[int, ...],
    strides: tuple[int, ...] = (),
    paddings: tuple[int, ...] = (0,),
    ceilMode: Flag = False,
    countIncludePad: Flag = True,
    divisorOverride: Annotated[int, CType("const int64_t")] = 0,
    cubeMathType: Annotated[int, CType("const int8_t")] = 0,
) -> Annotated[Planes, T]:
    """Average each window that slides over the last two axes.

    :param strides: If empty, the same as `kernelSize`.
    :param ceilMode: Whether to keep a last window that overhangs the padded input.
    :param divisorOverride: Unless 0, it divides each sum in place of the window's size.
    """
    given = kernelSize, strides or kernelSize, paddings
    are_pairs = all(len(values) in (1, 2) for values in given)
    require(are_pairs, "kernelSize, strides and paddings must each hold one or two numbers")
    windows = []
    for end, size in zip((0, -1), _pooled_sizes(self, 2), strict=True):
        width, stride, pad = (values[end] for values in given)
        require(width > 0 and stride > 0, "kernelSize and strides must be positive")
        require(0 <= 2 * pad <= width, "paddings must be from 0 to half of kernelSize")
        windows.append(_sliding_windows(size, width, stride, pad, ceilMode))
    return _averages(self, windows, count_padding=countIncludePad, divisor=divisorOverride)


@_pool_kernel(
    "aclnnAdaptiveAvgPool2d",
    npu=f"{NEWER},310p,910",
    formula=_MEAN,
    examples=[case(self=_PLANE, outputSize=(1, 2), out=[[[3.5, 5]]])],
    rejects=_PLANE_REJECTS,
)
def adaptive_avg_pool2d(
    self: Annotated[Planes, T], outputSize: tuple[int, ...]
) -> Annotated[Planes, T]:
    """Average the last two axes in windows that give the wanted size."""
    return _averages(self, _adaptive_windows(self, outputSize, 2), count_padding=False)


@_pool_kernel(
    "aclnnAdaptiveAvgPool3d",
    npu=f"{NEWER},310p",
    formula=_MEAN,
    examples=[case(self=[[[[1, 2, 6]], [[3, 8, 4]]]], outputSize=(1, 1, 2), out=[[[[3.5, 5]]]])],
    rejects=_VOLUME_REJECTS,
)
def adaptive_avg_pool3d(
    self: Annotated[Volumes, T], outputSize: tuple[int, ...]
) -> Annotated[Volumes, T]:
    """Average the last three axes in windows that give the wanted size."""
    return _averages(self, _adaptive_windows(self, outputSize, 3), count_padding=False)


TPlace2d, TPlace3d = DType("int64"), DType("int32", int64="950")


@_pool_kernel(
    "aclnnAdaptiveMaxPool2d",
    result=("outputOut", "indicesOut"),
    formula=_MAX,
    examples=[case(self=_PLANE, outputSize=(2, 1), out=([[[6], [8]]], [[[2], [4]]]))],
    rejects=_PLANE_REJECTS,
)
def adaptive_max_pool2d(
    self: Annotated[Planes, TMax], outputSize: tuple[int, ...]
) -> tuple[Annotated[Planes, TMax], Annotated[Planes, TPlace2d]]:
    """Find the maxima and their places in windows that give the last two axes the wanted size."""
    return _maxima(self, _adaptive_windows(self, outputSize, 2))


@_pool_kernel(
    "aclnnAdaptiveMaxPool3d",
    npu=NEWER,
    result=("outputOut", "indicesOut"),
    formula=_MAX,
    examples=[case(self=[_PLANE], outputSize=(1, 2, 1), out=([[[[6], [8]]]], [[[[2], [4]]]]))],
    rejects=_VOLUME_REJECTS,
)
def adaptive_max_pool3d(
    self: Annotated[Volumes, T], outputSize: tuple[int, ...]
) -> tuple[Annotated[Volumes, T], Annotated[Volumes, TPlace3d]]:
    """Find the maxima and their places in windows that give the last three axes the wanted size."""
    return _maxima(self, _adaptive_windows(self, outputSize, 3))
