"""Normalisation. The dtypes are those of the sources of CANN's ops-nn."""

from functools import partial
from math import prod
from typing import Annotated

import numpy as np

from sphinx_npu.ops import Axes, CType, DType, Rank, Tensor, case, combinations, kernel, require
from sphinx_npu.ops.kernels._common import NEWER

T, TOut, TStat, TAffine = (DType("float16 float32", bfloat16=NEWER) for _ in range(4))
F32 = DType("float32")
TRms, TRmsGamma = combinations(
    ("float32 float32", f"{NEWER},310p"),
    ("float16 float16", f"{NEWER},310p"),
    ("float16 float32", NEWER),
    ("bfloat16 bfloat16/float32", NEWER),
)
TGemma, TGemmaGamma = combinations(
    *((f"{name} {name}", NEWER) for name in ("float32", "float16", "bfloat16")),
    ("float16/bfloat16 float32", "950"),
)
TLayer, TLayerAffine = combinations(
    ("float32 float32", f"{NEWER},310b,910"),
    ("float16 float16/float32", f"{NEWER},310b,910"),
    ("bfloat16 bfloat16/float32", NEWER),
)
_CONST, _WRITABLE = CType("const aclTensor *"), CType("aclTensor *")
Data = Annotated[Tensor, Rank(1, 8), Axes("*S")]
Channels = Annotated[Tensor, Rank(2, 8), Axes("N C *S")]
Rstd = Annotated[Tensor, F32, Rank(1, 8)]

_RMS = r"\quad \mathrm{rstd} = 1 / \sqrt{\mathrm{mean}(x^2) + \epsilon}"
_STANDARD = r"\frac{x - \mathrm{E}[x]}{\sqrt{\mathrm{Var}[x] + \epsilon}}"
_norm_kernel = partial(kernel, npu=f"{NEWER},310p", widen=True)


def _last_axes(x: Tensor, shape: tuple[int, ...]) -> tuple[int, ...]:
    fits = x.shape[-len(shape) :] == tuple(shape)
    require(fits, "the normalised shape must be that of the input's last axes", f"it is {shape}")
    return tuple(range(-len(shape), 0))


def _mean(x: Tensor, axes: tuple[int, ...]) -> Tensor:
    """Take the mean over some axes, without NumPy's warning for an empty tensor."""
    return np.asarray(x.sum(axes, keepdims=True) / prod(x.shape[axis] for axis in axes))


def _rms_norm(x: Tensor, gain: Tensor, epsilon: float) -> tuple[Tensor, Tensor]:
    rstd = 1 / np.sqrt(_mean(x**2, _last_axes(x, gain.shape)) + epsilon)
    return x * rstd * gain, rstd


def _standardised(x: Tensor, axes: tuple[int, ...], eps: float) -> tuple[Tensor, Tensor, Tensor]:
    mean = _mean(x, axes)
    rstd = 1 / np.sqrt(_mean((x - mean) ** 2, axes) + eps)
    return (x - mean) * rstd, mean, rstd


def _affine(x: Tensor, weight: Tensor | None, bias: Tensor | None) -> Tensor:
    return x * (1 if weight is None else weight) + (0 if bias is None else bias)


@_norm_kernel(
    "aclnnRmsNorm",
    result=("yOut", "rstdOut"),
    formula=rf"y = x \cdot \mathrm{{rstd}} \cdot \gamma, {_RMS}",
    examples=[
        case(x=[[1, 7], [2, -2]], gamma=[1, 2], out=([[0.2, 2.8], [1, -2]], [[0.2], [0.5]])),
        case(x=[[1, 1]], gamma=[[2, 4]], epsilon=3, out=([[1, 2]], [[0.5]])),
    ],
    rejects=[case(x=[[1, 2]], gamma=[1])],
)
def rms_norm(
    x: Annotated[Data, TRms], gamma: Annotated[Tensor, TRmsGamma, Rank(1, 8)], epsilon: float = 1e-6
) -> tuple[Annotated[Data, TRms, _CONST], Annotated[Rstd, _CONST]]:
    """Divide `x` by its root mean square over the axes of `gamma`, and scale it by `gamma`."""
    return _rms_norm(x, gamma, epsilon)


@_norm_kernel(
    "aclnnGemmaRmsNorm",
    npu=NEWER,
    result=("yOut", "rstdOut"),
    formula=rf"y = x \cdot \mathrm{{rstd}} \cdot (1 + \gamma), {_RMS}",
    examples=[case(x=[[1, 7]], gamma=[0, 1], out=([[0.2, 2.8]], [[0.2]]))],
    rejects=[case(x=[[1, 2]], gamma=[1])],
)
def gemma_rms_norm(
    x: Annotated[Data, TGemma],
    gamma: Annotated[Tensor, TGemmaGamma, Rank(1, 8)],
    epsilon: float = 1e-6,
) -> tuple[Annotated[Data, TGemma, _CONST], Annotated[Rstd, _CONST]]:
    """Divide `x` by its root mean square over the axes of `gamma`, and scale it by 1 + `gamma`."""
    return _rms_norm(x, 1 + gamma, epsilon)


@_norm_kernel(
    "aclnnAddRmsNorm",
    result=("yOut", "rstdOut", "xOut"),
    formula=rf"x = x_1 + x_2, \quad y = x \cdot \mathrm{{rstd}} \cdot \gamma, {_RMS}",
    examples=[case(x1=[[1, 3]], x2=[[0, 4]], gamma=[1, 2], out=([[0.2, 2.8]], [[0.2]], [[1, 7]]))],
    rejects=[case(x1=[1, 2], x2=[1, 2], gamma=[1]), case(x1=[1, 2], x2=[1], gamma=[1, 1])],
)
def add_rms_norm(
    x1: Annotated[Data, T],
    x2: Annotated[Data, T],
    gamma: Annotated[Tensor, T, Rank(1, 8)],
    epsilon: float = 1e-6,
) -> tuple[Annotated[Data, T], Rstd, Annotated[Data, T]]:
    """Add two tensors, and normalise the sum by its root mean square over the axes of `gamma`."""
    x = x1 + x2
    return *_rms_norm(x, gamma, epsilon), x


@_norm_kernel(
    "aclnnLayerNorm",
    npu=f"{NEWER},310b,910",
    result=("out", "meanOutOptional", "rstdOutOptional"),
    formula=rf"\mathrm{{out}} = {_STANDARD} \cdot \mathrm{{weight}} + \mathrm{{bias}}",
    examples=[
        case(
            input=[[1, 5]],
            normalizedShape=(2,),
            weightOptional=[2, 3],
            biasOptional=[0, 1],
            eps=0,
            out=([[-2, 4]], [[3]], [[0.5]]),
        ),
        case(input=[1, 3], normalizedShape=(2,), eps=3, out=([-0.5, 0.5], [2], [0.5])),
    ],
    rejects=[
        case(input=[1, 2], normalizedShape=(3,)),
        case(input=[1, 2], normalizedShape=()),
        case(input=[1, 2], normalizedShape=(2,), biasOptional=[1]),
    ],
)
def layer_norm(
    input: Annotated[Data, TLayer],
    normalizedShape: tuple[int, ...],
    weightOptional: Annotated[Tensor | None, TLayerAffine, Rank(1, 8)] = None,
    biasOptional: Annotated[Tensor | None, TLayerAffine, Rank(1, 8)] = None,
    eps: float = 1e-5,
) -> tuple[
    Annotated[Data, TOut],
    Annotated[Tensor | None, TStat, Rank(1, 8)],
    Annotated[Tensor | None, TStat, Rank(1, 8)],
]:
    """Give the last axes a mean of 0 and a variance of 1, then scale and shift them."""
    standard, mean, rstd = _standardised(input, _last_axes(input, normalizedShape), eps)
    shapes = {t.shape for t in (weightOptional, biasOptional) if t is not None}
    require(shapes <= {tuple(normalizedShape)}, "weight and bias must have the normalised shape")
    return _affine(standard, weightOptional, biasOptional), mean, rstd


@_norm_kernel(
    "aclnnGroupNorm",
    npu=f"{NEWER},310p,910",
    result=("out", "meanOut", "rstdOut"),
    formula=rf"\mathrm{{out}} = {_STANDARD} \cdot \gamma + \beta",
    examples=[
        case(
            self=[[1, 5, 2, 0]],
            gamma=[1, 2, 3, 4],
            beta=[0, 0, 1, 1],
            N=1,
            C=4,
            HxW=1,
            group=2,
            eps=0,
            out=([[-1, 2, 4, -3]], [[3, 1]], [[0.5, 1]]),
        )
    ],
    rejects=[
        case(self=[[1, 2]], N=1, C=2, HxW=2, group=1),
        case(self=[[1, 2]], N=1, C=2, HxW=1, group=3),
        case(self=[[1, 2]], N=1, C=2, HxW=1, group=0),
    ],
)
def group_norm(
    self: Annotated[Channels, T],
    gamma: Annotated[Tensor | None, T, Axes("C")],
    beta: Annotated[Tensor | None, T, Axes("C")],
    N: int,
    C: int,
    HxW: int,
    group: int,
    eps: float = 1e-5,
) -> tuple[
    Annotated[Channels, T], Annotated[Tensor, T, Axes("N G")], Annotated[Tensor, T, Axes("N G")]
]:
    """Standardise each sample's groups of channels, then scale and shift each channel.

    :param HxW: The number of elements in one channel of one sample.
    :param group: The number of groups.
    """
    sizes = *self.shape[:2], prod(self.shape[2:])
    require(sizes == (N, C, HxW), "N, C and HxW must be the input's sizes", f"those are {sizes}")
    require(group > 0 and C % group == 0, "group must be a positive divisor of C")
    standard, mean, rstd = _standardised(self.reshape(N, group, C // group * HxW), (2,), eps)
    out = _affine(standard.reshape(sizes).swapaxes(1, 2), gamma, beta).swapaxes(1, 2)
    return out.reshape(self.shape), mean[..., 0], rstd[..., 0]


@_norm_kernel(
    "aclnnBatchNormElemt",
    npu=f"{NEWER},910",
    result="output",
    formula=r"y = (x - \mathrm{mean}) \cdot \mathrm{invstd} \cdot \mathrm{weight} + \mathrm{bias}",
    examples=[
        case(
            input=[[1, 2], [3, 6]],
            weight=[2, 1],
            bias=[0, 3],
            mean=[2, 4],
            invstd=[1, 0.5],
            out=[[-2, 2], [2, 4]],
        )
    ],
    rejects=[case(input=[[1, 2]], mean=[1], invstd=[1])],
)
def batch_norm_elemt(
    input: Annotated[Channels, T],
    weight: Annotated[Tensor | None, TAffine, Axes("C")],
    bias: Annotated[Tensor | None, TAffine, Axes("C")],
    mean: Annotated[Tensor, TStat, Axes("C"), _WRITABLE],
    invstd: Annotated[Tensor, TStat, Axes("C"), _WRITABLE],
    eps: float = 1e-5,
) -> Annotated[Channels, TOut]:
    """Standardise each channel by the given statistics, then scale and shift it.

    :param eps: It is already part of `invstd`, and does not change the result.
    """
    return _affine((input.swapaxes(1, -1) - mean) * invstd, weight, bias).swapaxes(1, -1)
