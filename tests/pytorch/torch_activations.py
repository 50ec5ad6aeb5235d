import numpy as np
import torch
from reference import reference, uniform
from torch.nn import functional

aten = torch.ops.aten
X = uniform(3, 4, 5)
GRAD = uniform(3, 4, 5, seed=1)
INPUTS = [X, uniform(2, 0), np.array([-40.0, -3.0, -0.5, 0.0, 0.5, 3.0, 40.0])]


def calls(*options, name="self"):
    """Each of the inputs, with the defaults and with each set of options."""
    return [{name: x} | option for option in ({}, *options) for x in INPUTS]


def gradient_calls(*options, name="self", broadcast=False):
    pairs = [(GRAD, X), (uniform(2, 0), uniform(2, 0))]
    pairs += [(uniform(4, 1), uniform(3, 1, 5))] * broadcast
    return [{"gradOutput": g, name: x} | option for option in ({}, *options) for g, x in pairs]


def truncating(function):
    """PyTorch has these activations only for floats."""
    return lambda x: function(x.double()).to(x.dtype)


def promoting(function):
    """PyTorch's gradients want both tensors in one inexact dtype."""

    def promoted(grad, x, *options):
        dtype = torch.complex128 if grad.is_complex() or x.is_complex() else torch.float64
        return function(grad.to(dtype), x.to(dtype), *options)

    return promoted


reference("aclnnRelu aclnnInplaceRelu", *calls())(torch.relu)
reference("aclnnLogSigmoid", *calls())(functional.logsigmoid)
reference("aclnnSilu", *calls())(functional.silu)
reference("aclnnMish aclnnInplaceMish", *calls())(functional.mish)
reference("aclnnHardswish aclnnInplaceHardswish", *calls())(functional.hardswish)
reference("aclnnSelu aclnnInplaceSelu", *calls())(truncating(torch.selu))
reference("aclnnHardsigmoid aclnnInplaceHardsigmoid", *calls())(truncating(functional.hardsigmoid))
reference("aclnnCelu aclnnInplaceCelu", *calls({"alpha": 2.5}))(torch.celu)
reference("aclnnElu aclnnInplaceElu", *calls({"alpha": 2, "scale": 1.5, "inputScale": 0.3}))(
    aten.elu
)
reference("aclnnSoftplus", *calls({"beta": 2.0, "threshold": 1.0}, {"beta": -0.5}))(aten.softplus)
reference("aclnnLeakyRelu aclnnInplaceLeakyRelu", *calls({"negativeSlope": 1.5}))(aten.leaky_relu)
reference("aclnnHardshrink", *calls({"lambd": 2.0}, {"lambd": -1.0}))(functional.hardshrink)
reference("aclnnSoftshrink", *calls({"lambd": 2.0}, {"lambd": 0.0}))(functional.softshrink)
reference("aclnnSoftmax", *calls({"dim": 0}), {"self": X, "dim": -2})(torch.softmax)
reference("aclnnLogSoftmax", *calls({"dim": 0}), {"self": X, "dim": -2})(torch.log_softmax)
reference("aclnnGlu", {"self": uniform(2, 4, 6)}, {"self": uniform(2, 4, 6), "dim": 1})(
    functional.glu
)
reference(
    "aclnnThreshold aclnnInplaceThreshold",
    *({"self": x, "threshold": 1.5, "value": 7} for x in INPUTS),
    {"self": np.array([0, 1, 2, 3]), "threshold": 2, "value": 0},
)(torch.threshold)


@reference("aclnnSigmoid aclnnInplaceSigmoid", *calls())
def sigmoid(x):
    return torch.sigmoid(x if x.is_complex() else x.double())


@reference("aclnnSwish", *calls({"betaOptional": 1.7}, {"betaOptional": -0.5}))
def swish(x, beta):
    return functional.silu(x) if beta is None else functional.silu(beta * x) / beta


@reference("aclnnFastGelu", *calls())
def fast_gelu(x):
    return swish(x, 1.702)


@reference("aclnnGelu", *calls())
@reference("aclnnGeluV2", *calls({"approximate": 1}, name="x"))
def gelu(x, approximate=1):
    return functional.gelu(x, approximate=["none", "tanh"][approximate])


@reference("aclnnSquaredRelu", *calls(name="input"))
def squared_relu(x):
    return x.relu().square()


@reference(
    "aclnnPrelu",
    *({"self": x, "weight": np.array([0.25])} for x in INPUTS),
    {"self": X, "weight": uniform(4)},
    {"self": X, "weight": uniform(1, 4, 1)},
)
def prelu(x, weight):
    return torch.prelu(x, weight.flatten())


@reference(
    "aclnnSwiGlu", {"x": uniform(2, 4, 6)}, {"x": uniform(2, 4, 6), "dim": 1}, {"x": uniform(0, 2)}
)
def swi_glu(x, dim):
    a, b = x.chunk(2, dim)
    return functional.silu(a) * b


reference("aclnnSigmoidBackward", *gradient_calls(name="output", broadcast=True))(
    promoting(aten.sigmoid_backward)
)
reference("aclnnSiluBackward", *gradient_calls(broadcast=True))(aten.silu_backward)
reference("aclnnSoftplusBackward", *gradient_calls({"beta": 2.0, "threshold": 1.0}))(
    promoting(aten.softplus_backward)
)
reference("aclnnThresholdBackward", *gradient_calls({"threshold": 1}, broadcast=True))(
    aten.threshold_backward
)
reference(
    "aclnnHardtanhBackward",
    *gradient_calls({"min": -0.5, "max": 2.0}),
    {"gradOutput": np.array([1.0, 1.0]), "self": np.array([-1.0, 1.0])},
)(aten.hardtanh_backward)
# At exactly -3 and 3, PyTorch takes the outer pieces and the chip takes the middle one.
reference(
    "aclnnHardswishBackward",
    {
        "gradOutput": uniform(8),
        "self": np.array([-5.0, -3.125, -2.875, -1.0, 0.0, 2.875, 3.125, 5.0]),
    },
    {"gradOutput": 2.0, "self": 1.0},
)(aten.hardswish_backward)


@reference("aclnnGeluBackward", *gradient_calls(broadcast=True))
@promoting
def gelu_backward(grad, x):
    return aten.gelu_backward(grad, x, approximate="tanh")


@reference("aclnnSoftmaxBackward", *gradient_calls({"dim": 0}, name="output"))
def softmax_backward(grad, output, dim):
    return aten._softmax_backward_data(grad, output, dim, grad.dtype)


@reference("aclnnLogSoftmaxBackward", *gradient_calls({"dim": 0}, name="output"))
def log_softmax_backward(grad, output, dim):
    return aten._log_softmax_backward_data(grad, output, dim, grad.dtype)
