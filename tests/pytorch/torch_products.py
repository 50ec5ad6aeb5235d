import numpy as np
import torch
from reference import reference, uniform


def factors(names, *shapes, **scalars):
    tensors = (uniform(*shape, seed=seed) for seed, shape in enumerate(shapes))
    return dict(zip(names.split(), tensors, strict=True)) | scalars


@reference(
    "aclnnMatmul",
    factors("self mat2", (3,), (3,)),
    factors("self mat2", (2, 4, 3), (3,)),
    factors("self mat2", (3,), (2, 3, 4)),
    factors("self mat2", (2, 1, 4, 3), (5, 3, 2), cubeMathType=1),
)
def matmul(a, b, _):
    return torch.matmul(a, b)


@reference("aclnnMm", factors("self mat2", (4, 3), (3, 5)), factors("self mat2", (4, 0), (0, 5)))
def mm(a, b, _):
    return torch.mm(a, b)


@reference("aclnnMv", factors("self vec", (4, 3), (3,)), factors("self vec", (0, 3), (3,)))
def mv(a, b, _):
    return torch.mv(a, b)


@reference(
    "aclnnBatchMatMul",
    factors("self mat2", (2, 4, 3), (2, 3, 5)),
    factors("self mat2", (2, 4, 3), (1, 3, 5)),
)
def bmm(a, b, _):
    return torch.bmm(a, b.expand(len(a), -1, -1))


@reference(
    "aclnnAddmm aclnnInplaceAddmm",
    factors("self mat1 mat2", (4, 5), (4, 3), (3, 5)),
    factors("self mat1 mat2", (4, 5), (4, 3), (3, 5), beta=-0.5, alpha=1.25),
    factors("mat1 mat2", (4, 3), (3, 5), self=np.full((4, 5), np.nan), beta=0),
)
def addmm(x, a, b, beta, alpha, _):
    return torch.addmm(x, a, b, beta=beta, alpha=alpha)


@reference(
    "aclnnAddmv",
    factors("self mat vec", (4,), (4, 3), (3,)),
    factors("self mat vec", (1,), (4, 3), (3,), alpha=2, beta=3),
    factors("self mat vec", (4,), (4, 3), (3,), beta=0),
)
def addmv(x, a, b, alpha, beta, _):
    # PyTorch has no product of booleans.
    numbers = (t.long() if t.dtype == torch.bool else t for t in (x, a, b))
    return torch.addmv(*numbers, beta=beta, alpha=alpha).to(x.dtype)


@reference(
    "aclnnBaddbmm aclnnInplaceBaddbmm",
    factors("self batch1 batch2", (2, 4, 5), (2, 4, 3), (2, 3, 5)),
    factors("self batch1 batch2", (2, 4, 5), (2, 4, 3), (2, 3, 5), beta=-0.5, alpha=1.25),
)
def baddbmm(x, a, b, beta, alpha, _):
    return torch.baddbmm(x, a, b, beta=beta, alpha=alpha)


@reference(
    "aclnnAddbmm aclnnInplaceAddbmm",
    factors("self batch1 batch2", (4, 5), (2, 4, 3), (2, 3, 5)),
    factors("self batch1 batch2", (4, 5), (3, 4, 2), (3, 2, 5), beta=2, alpha=-0.75),
)
def addbmm(x, a, b, beta, alpha, _):
    return torch.addbmm(x, a, b, beta=beta, alpha=alpha)
