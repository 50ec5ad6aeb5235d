import numpy as np
import torch
from reference import reference, uniform

# PyTorch divides in float32, which is exact for powers of two.
SCALES = np.array([0.5, 0.125, 2])
# Even, since PyTorch breaks a tie before it adds the zero point and aclnnQuantize after.
ZEROS = np.array([2, 0, 120])


@reference(
    "aclnnQuantize",
    {"x": uniform(4, 3), "scales": SCALES, "zeroPoints": ZEROS},
    {"x": uniform(2, 3, 4), "scales": SCALES, "axis": 1},
    {"x": uniform(4, 5), "scales": np.array([1 / 64]), "zeroPoints": np.array([10]), "axis": 7},
)
def quantize(x, scales, zeros, _, axis, quantised):
    zeros = torch.zeros_like(scales) if zeros is None else zeros
    rows = x[..., None] if len(scales) == 1 else x.movedim(axis, -1)
    # PyTorch quantises to no float and lacks hifloat8, so the comparison rounds those.
    if "int" in quantised:
        limits = np.iinfo(quantised)
        rows = torch.fake_quantize_per_channel_affine(
            rows, scales.float(), zeros.int(), rows.ndim - 1, limits.min, limits.max
        )
    levels = torch.addcdiv(zeros.double(), rows, scales)
    return levels[..., 0] if len(scales) == 1 else levels.movedim(-1, axis)


@reference(
    "aclnnFakeQuantPerTensorAffineCachemask",
    {
        "self": uniform(4, 5),
        "scale": np.array([0.25]),
        "zeroPoint": np.array([3]),
        "quantMin": 0,
        "quantMax": 15,
    },
    {"self": uniform(4, 5), "scale": np.array([1 / 64]), "zeroPoint": np.array([-5])},
    {
        "self": uniform(4, 5),
        "scale": np.array([1 / 64]),
        "zeroPoint": np.array([0]),
        "fakeQuantEnabled": 0.0,
    },
)
def fake_quant_per_tensor(x, scale, zero, enabled, least, most):
    return torch._fake_quantize_per_tensor_affine_cachemask_tensor_qparams(
        x, scale.float(), zero.int(), torch.tensor([int(enabled)]), least, most
    )


@reference(
    "aclnnFakeQuantPerChannelAffineCachemask",
    {"self": uniform(3, 5), "scale": SCALES, "zeroPoint": ZEROS},
    {"self": uniform(2, 4, 3), "scale": SCALES, "zeroPoint": np.array([1, 4, 7]), "axis": -1}
    | {"quantMin": 0, "quantMax": 7},
)
def fake_quant_per_channel(x, scale, zero, axis, least, most):
    return torch.ops.aten.fake_quantize_per_channel_affine_cachemask(
        x, scale.float(), zero.int(), axis % x.ndim, least, most
    )
