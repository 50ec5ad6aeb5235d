import torch
from reference import reference, uniform

SHAPES = [(3, 4), (5,), (2, 0)]
FIRST, SECOND = ([uniform(*shape, seed=seed) for shape in SHAPES] for seed in (0, 1))

for name in ("Abs", "Sqrt", "Sin", "Cos", "Log", "Sinh", "Cosh", "Tanh", "Sigmoid"):
    reference(f"aclnnForeach{name}", {"x": FIRST})(getattr(torch, f"_foreach_{name.lower()}"))
reference("aclnnForeachMulList", {"x1": FIRST, "x2": SECOND})(torch._foreach_mul)


@reference("aclnnForeachNeg", {"x": FIRST})
def foreach_neg(x):
    # Every integer arrives as int64. Only a uint8 input has lost its signs, and it wraps round.
    is_unsigned = all((tensor >= 0).all() for tensor in x)
    return torch._foreach_neg([tensor.byte() for tensor in x] if is_unsigned else x)


@reference("aclnnForeachExp", {"x": FIRST})
def foreach_exp(x):
    results = torch._foreach_exp([tensor.double() for tensor in x])
    return results if x[0].is_floating_point() else torch._foreach_round(results)


@reference(
    "aclnnForeachAddList",
    {"x1": FIRST, "x2": SECOND, "alpha": uniform(1, low=0.5)},
    {"x1": FIRST, "x2": SECOND, "alpha": uniform(1, 1, low=2)},
)
def foreach_add_list(x1, x2, alpha):
    return torch._foreach_add(x1, x2, alpha=alpha.item())


@reference("aclnnForeachZeroInplace", {"x": FIRST})
def foreach_zero_inplace(x):
    torch._foreach_zero_(x)
    return x
