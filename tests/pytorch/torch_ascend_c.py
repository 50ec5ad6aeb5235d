import torch
from reference import integers, reference, uniform


@reference(
    "Matmul",
    {"A": integers(3, 4, low=-2, high=3), "B": integers(4, 6, low=-2, high=3)},
    {"A": uniform(5, 8), "B": uniform(8, 2), "Bias": uniform(1, 2)},
)
def matmul(a, b, bias, dtype):
    total = a.double() @ b.double() + (0 if bias is None else bias)
    return total.round().clamp(-128, 127) if dtype == "int8" else total


@reference(
    "ReduceAny",
    {"x": uniform(70) > 3.9},
    {"x": uniform(9, 21) > 3.7, "dim": 1},
    {"x": uniform(18, 9) > 3.7, "dim": 0, "keepdim": True},
)
def reduce_any(x, dim, keepdim):
    return torch.any(x, dim, keepdim)
