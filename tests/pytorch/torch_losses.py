import numpy as np
import torch
from reference import integers, reference, uniform

aten = torch.ops.aten
PAIR = {"self": uniform(3, 4), "target": uniform(3, 4, seed=1)}
BROADCAST = {"self": uniform(3, 1), "target": uniform(4)}
SCALARS = {"self": 1, "target": -2}
EMPTY = {"self": uniform(0, 4), "target": uniform(0, 4)}
GRADIENTS = {**PAIR, "gradOutput": uniform(3, 4, seed=2)}, {**PAIR, "gradOutput": 1.5}
CHANCES = uniform(3, 4, low=0, high=1, seed=3)


def reductions(*calls):
    return [{**call, "reduction": reduction} for call in calls for reduction in range(3)]


@reference("aclnnMseLoss", *reductions(PAIR, BROADCAST, SCALARS, EMPTY))
def mse_loss(x, target, reduction):
    return aten.mse_loss(x, target, reduction)


@reference("aclnnMseLossBackward", *reductions(*GRADIENTS))
def mse_loss_backward(*arguments):
    return aten.mse_loss_backward(*arguments)


@reference("aclnnL1Loss", *reductions(PAIR, BROADCAST, SCALARS))
def l1_loss(x, target, reduction):
    loss = aten.l1_loss(x.double(), target.double(), reduction)
    return loss.to(torch.result_type(x, target))


@reference(
    "aclnnSmoothL1Loss", *reductions(PAIR, BROADCAST, {**PAIR, "beta": 2.5}, {**PAIR, "beta": 0})
)
def smooth_l1_loss(*arguments):
    return aten.smooth_l1_loss(*arguments)


@reference("aclnnSoftMarginLoss", *reductions(PAIR, BROADCAST, SCALARS))
def soft_margin_loss(x, target, reduction):
    return aten.soft_margin_loss(*torch.broadcast_tensors(x, target), reduction)


@reference("aclnnSoftMarginLossBackward", *reductions(*GRADIENTS))
def soft_margin_loss_backward(*arguments):
    return aten.soft_margin_loss_backward(*arguments)


@reference(
    "aclnnBinaryCrossEntropy",
    *reductions(
        {"self": uniform(3, 4, low=0, high=1), "target": CHANCES, "weight": uniform(4)},
        {"self": np.array([0, 1, 0, 1]), "target": np.array([0, 0, 1, 1])},
        {"self": 0.25, "target": 0.5},
    ),
)
def binary_cross_entropy(*arguments):
    return aten.binary_cross_entropy(*arguments)


@reference(
    "aclnnBinaryCrossEntropyWithLogits",
    *reductions(
        {"self": 50 * uniform(3, 4), "target": CHANCES},
        {"self": uniform(3, 4), "target": CHANCES}
        | {"weightOptional": uniform(3, 1), "posWeightOptional": uniform(4, low=0)},
    ),
)
def binary_cross_entropy_with_logits(*arguments):
    return aten.binary_cross_entropy_with_logits(*arguments)


CLASSES = {"self": uniform(9, 4), "target": integers(9, high=4), "weight": uniform(4, low=0.5)}


@reference(
    "aclnnNLLLoss",
    *reductions(
        CLASSES,
        {**CLASSES, "ignoreIndex": int(CLASSES["target"][0])},
        {**CLASSES, "self": uniform(4), "target": 2},
        {**CLASSES, "self": uniform(0, 4), "target": integers(0, high=4)},
    ),
)
def nll_loss(x, target, weight, reduction, ignored):
    loss, _ = aten.nll_loss_forward(x, target, weight, reduction, ignored)
    # PyTorch totals the weights only when it reduces, and gives rank 0 where aclnn gives rank 1.
    _, total = aten.nll_loss_forward(x, target, weight, 2, ignored)
    return torch.atleast_1d(loss, total)
