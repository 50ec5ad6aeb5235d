"""CANN's enumerators with their numbers, which host code compares and casts."""

from __future__ import annotations

import re

from sphinx_npu.ops import dtypes
from sphinx_npu.source.cpp.evaluator.values import Symbol


def _numbered(text: str) -> dict[str, int]:
    """Number enumerators as C does: one more than the last, unless a number is given."""
    found, number = {}, -1
    for name, _, given in (word.partition("=") for word in text.split()):
        found[name] = number = int(given) if given else number + 1
    return found


DATA_TYPES = _numbered(
    "FLOAT FLOAT16 INT8 INT32 UINT8 INT16=6 UINT16 UINT32 INT64 UINT64 DOUBLE BOOL STRING"
    " COMPLEX64=16 COMPLEX128 QINT8 QINT16 QINT32 QUINT8 QUINT16 BF16=27 UNDEFINED INT4 UINT1 INT2"
    " UINT2 COMPLEX32 HIFLOAT8 FLOAT8_E5M2 FLOAT8_E4M3FN FLOAT8_E8M0 FLOAT6_E3M2 FLOAT6_E2M3"
    " FLOAT4_E2M1 FLOAT4_E1M2"
)
#: By our name.
DTYPES = {ours: number for name, number in DATA_TYPES.items() if (ours := dtypes.lookup(name))}
FORMATS = _numbered(
    "NCHW NHWC ND NC1HWC0 FRACTAL_Z NC1HWC0_C04=12 HWCN=16 NDHWC=27 FRACTAL_NZ=29 NCDHW DHWCN"
    " NDC1HWC0 FRACTAL_Z_3D NC=35 NCL=47 FRACTAL_NZ_C0_16=50 FRACTAL_NZ_C0_32 FRACTAL_NZ_C0_2"
    " FRACTAL_NZ_C0_4 FRACTAL_NZ_C0_8"
)
PRIVATE_FORMATS = {n for name, n in FORMATS.items() if "C0" in name or "FRACTAL" in name}
SOC_VERSIONS = _numbered(
    "ASCEND910 ASCEND910B ASCEND910_93 ASCEND910_95 ASCEND950=3 ASCEND910E ASCEND310 ASCEND310P"
    " ASCEND310B ASCEND310C ASCEND610LITE KIRINX90 KIRIN9030 ASCEND350 RESERVED_VERSION=99999"
)
RETURN_CODES = {"ACLNN_SUCCESS": 0} | {
    f"ACLNN_ERR_{name}": number
    for name, number in _numbered(
        "PARAM_NULLPTR=161001 PARAM_INVALID RUNTIME_ERROR=361001 INNER=561000"
        " INNER_INFERSHAPE_ERROR INNER_TILING_ERROR INNER_FIND_KERNEL_ERROR"
        " INNER_CREATE_EXECUTOR=561101 INNER_NOT_TRANS_EXECUTOR INNER_NULLPTR"
    ).items()
}
_CONSTANTS: dict[str, int | Symbol] = {
    **{prefix + name: n for name, n in DATA_TYPES.items() for prefix in ("DT_", "ACL_")},
    **{prefix + name: n for name, n in FORMATS.items() for prefix in ("FORMAT_", "ACL_FORMAT_")},
    "ACL_DT_UNDEFINED": DATA_TYPES["UNDEFINED"],
    **SOC_VERSIONS,
    **RETURN_CODES,
    **dict.fromkeys(("ACL_SUCCESS", "ACL_ERROR_NONE", "GRAPH_SUCCESS", "EOK"), 0),
    "GRAPH_FAILED": 0xFFFFFFFF,
    **{name: Symbol(name) for name in ("REQUIRED", "OPTIONAL", "DYNAMIC")},
}


def constant(name: str) -> int | Symbol | None:
    """Return a CANN enumerator's number, or a `Symbol` if it is unknown. None for other names."""
    if name in _CONSTANTS:
        return _CONSTANTS[name]
    if architecture := re.fullmatch(r"DAV_(\d{4})", name):
        return int(architecture[1])
    is_newer = re.fullmatch(
        r"DT_[A-Z]+\d*(?:_E\dM\d\w*)?|(?:ASCEND|KIRIN|MC)X?\d+[A-Z\d]*|ACLNN_ERR_\w+", name
    )
    return Symbol(name) if is_newer else None
