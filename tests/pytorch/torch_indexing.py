import torch
from reference import integers, reference, uniform

X = uniform(3, 4, 5)
PLACES = (
    {"self": X, "dim": 1, "index": integers(2, 6, 5, high=4)},
    {"self": X, "dim": -1, "index": integers(3, 4, 2, high=5)},
    {"self": X, "dim": 0, "index": integers(0, 4, 5, high=3)},
)

reference("aclnnGather", *PLACES)(torch.gather)
reference(
    "aclnnScatterAdd",
    *({**call, "src": uniform(3, 6, 5, seed=1)} for call in PLACES),
)(torch.scatter_add)
reference(
    "aclnnIndexSelect",
    {"self": X, "dim": 1, "index": integers(6, high=4)},
    {"self": X, "dim": -1, "index": 3},
    {"self": X, "dim": 0, "index": integers(0, high=3)},
)(torch.index_select)
reference(
    "aclnnEmbedding",
    {"weight": uniform(6, 3), "indices": integers(2, 4, high=6)},
    {"weight": uniform(6, 3), "indices": 5},
)(torch.embedding)
reference(
    "aclnnTake",
    {"self": X, "index": integers(2, 7, high=60)},
    {"self": X, "index": 59},
    {"self": uniform(0, 2), "index": integers(0, high=1)},
)(torch.take)
reference("aclnnFlip", {"self": X, "dims": (0, -1)}, {"self": X, "dims": ()})(torch.flip)


@reference(
    "aclnnGatherV2",
    {"self": X, "dim": 1, "index": integers(2, 6, low=-4, high=4)},
    {"self": X, "dim": -1, "index": 3},
)
def gather_v2(x, dim, index):
    return torch.ops.aten.index(x, [None] * (dim % x.ndim) + [index])
