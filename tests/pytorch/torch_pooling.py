from itertools import product

from reference import integers, reference, uniform
from torch.nn import functional

SLIDING = [
    {"self": uniform(2, 3, 7, 8), "kernelSize": size, "strides": strides, "paddings": paddings}
    | {"ceilMode": ceil, "countIncludePad": counted}
    for size, strides, paddings, ceil, counted in product(
        [(2,), (3, 4)], [(), (1,), (2, 3), (5,)], [(0,), (1,), (0, 1)], [False, True], [False, True]
    )
]
PLANES = (
    {"self": uniform(2, 3, 7, 8), "outputSize": (3, 5)},
    {"self": integers(3, 2, 5, high=2), "outputSize": (4, 1)},
    {"self": uniform(0, 3, 4, 4), "outputSize": (2, 2)},
)
VOLUMES = (
    {"self": uniform(2, 3, 5, 7, 4), "outputSize": (2, 3, 4)},
    {"self": integers(3, 2, 5, 3, high=2), "outputSize": (3, 2, 1)},
)


@reference(
    "aclnnAvgPool2d", *SLIDING, {"self": uniform(3, 5, 5), "kernelSize": (2,), "divisorOverride": 3}
)
def avg_pool2d(x, size, strides, paddings, ceil, counted, divisor, _):
    return functional.avg_pool2d(x, size, strides, paddings, ceil, counted, divisor or None)


reference("aclnnAdaptiveAvgPool2d", *PLANES)(functional.adaptive_avg_pool2d)
reference("aclnnAdaptiveAvgPool3d", *VOLUMES)(functional.adaptive_avg_pool3d)
reference("aclnnAdaptiveMaxPool2d", *PLANES)(functional.adaptive_max_pool2d_with_indices)
reference("aclnnAdaptiveMaxPool3d", *VOLUMES)(functional.adaptive_max_pool3d_with_indices)
