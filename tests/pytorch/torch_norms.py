import torch
from reference import reference, uniform
from torch.nn import functional

RMS_CALLS = (
    {"x": uniform(2, 3, 8), "gamma": uniform(8)},
    {"x": uniform(2, 3, 8), "gamma": uniform(3, 8), "epsilon": 0.5},
    {"x": uniform(0, 8), "gamma": uniform(8)},
)


@reference("aclnnRmsNorm", *RMS_CALLS)
def rms_norm(x, gamma, epsilon):
    return torch.ops.aten._fused_rms_norm(x, gamma.shape, gamma, epsilon)


@reference("aclnnGemmaRmsNorm", *RMS_CALLS)
def gemma_rms_norm(x, gamma, epsilon):
    return rms_norm(x, 1 + gamma, epsilon)


@reference(
    "aclnnAddRmsNorm",
    {"x1": uniform(3, 8), "x2": uniform(3, 8, seed=1), "gamma": uniform(8)},
    {"x1": uniform(3, 8), "x2": uniform(3, 8, seed=1), "gamma": uniform(3, 8), "epsilon": 0.5},
)
def add_rms_norm(x1, x2, gamma, epsilon):
    return *rms_norm(x1 + x2, gamma, epsilon), x1 + x2


@reference(
    "aclnnLayerNorm",
    {"input": uniform(2, 3, 8), "normalizedShape": (8,)},
    {"input": uniform(2, 3, 8), "normalizedShape": (3, 8), "weightOptional": uniform(3, 8)},
    {"input": uniform(8), "normalizedShape": (8,), "biasOptional": uniform(8, seed=1), "eps": 0.5},
)
def layer_norm(*arguments):
    return torch.native_layer_norm(*arguments)


@reference(
    "aclnnGroupNorm",
    {"self": uniform(2, 6, 2, 3), "N": 2, "C": 6, "HxW": 6, "group": 3},
    {"self": uniform(2, 6), "N": 2, "C": 6, "HxW": 1, "group": 1, "eps": 0.5},
    {"self": uniform(2, 4, 5), "N": 2, "C": 4, "HxW": 5, "group": 2}
    | {"gamma": uniform(4), "beta": uniform(4, seed=1)},
)
def group_norm(*arguments):
    return torch.native_group_norm(*arguments)


STATISTICS = {"mean": uniform(3), "invstd": uniform(3, low=0.5, high=2)}


@reference(
    "aclnnBatchNormElemt",
    {"input": uniform(4, 3), **STATISTICS},
    {"input": uniform(2, 3, 4, 5), **STATISTICS, "eps": 0.125}
    | {"weight": uniform(3, seed=1), "bias": uniform(3, seed=2)},
)
def batch_norm_elemt(x, weight, bias, mean, invstd, eps):
    # torch.batch_norm_elemt does not run on a CPU.
    return functional.batch_norm(x, mean, invstd**-2 - eps, weight, bias, eps=eps)
