"""Dtype names, as NumPy and as Ascend pages spell them."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np

from sphinx_npu.findings import did_you_mean

#: Only a worker imports the last two, since ml_dtypes takes over a second to load.
LIBRARIES = {
    "numpy": "bool float16 float32 float64 complex64 complex128"
    " int8 int16 int32 int64 uint8 uint16 uint32 uint64",
    "ml_dtypes": "bfloat16 int4 uint4 float8_e4m3fn float8_e5m2 float8_e8m0fnu"
    " float6_e2m3fn float6_e3m2fn float4_e2m1fn",
    "en_dtypes": "hifloat8 float4_e1m2",
}
_LIBRARY_OF = {name: library for library, names in LIBRARIES.items() for name in names.split()}
#: What the hardware has and no installed library does.
MISSING = {"complex32", "hifloat4", "uint1", "int2", "string"}
MISSING |= set() if find_spec("en_dtypes") else {*LIBRARIES["en_dtypes"].split()}
NAMES = sorted({*_LIBRARY_OF, *MISSING})
_ALIASES = {
    "half": "float16",
    "fp16": "float16",
    "float": "float32",
    "fp32": "float32",
    "double": "float64",
    "bf16": "bfloat16",
    "int4b": "int4",
    "fp8_e4m3fn": "float8_e4m3fn",
    "fp8_e5m2": "float8_e5m2",
    "float8_e4m3": "float8_e4m3fn",
    "hif8": "hifloat8",
    "fp8_e8m0": "float8_e8m0fnu",
    "float8_e8m0": "float8_e8m0fnu",
    "float6_e2m3": "float6_e2m3fn",
    "float6_e3m2": "float6_e3m2fn",
    "float4_e2m1": "float4_e2m1fn",
    "fp4x2_e2m1": "float4_e2m1fn",
    "fp4x2_e1m2": "float4_e1m2",
}
#: Of two dtypes the later one wins, apart from the pairs below.
_PROMOTION = (
    *("bool", "uint8", "int8", "int16", "int32", "int64", "bfloat16", "float16"),
    *("float32", "float64", "complex32", "complex64", "complex128"),
)
_MIXED = {
    frozenset(("uint8", "int8")): "int16",
    frozenset(("bfloat16", "float16")): "float32",
    frozenset(("bfloat16", "complex32")): "complex64",
    frozenset(("float32", "complex32")): "complex64",
    frozenset(("float64", "complex32")): "complex128",
    frozenset(("float64", "complex64")): "complex128",
}


def lookup(spelling: str) -> str | None:
    """Return a dtype's name, such as `float16` for `half`, `FLOAT16` or `float16_t`, or None."""
    name = spelling.lower().removesuffix("_t")
    return _ALIASES.get(name, name if name in NAMES else None)


def canonical(spelling: str) -> str:
    """Return a dtype's name for any of its spellings, or raise `ValueError`."""
    if name := lookup(spelling):
        return name
    raise ValueError(f"unknown dtype {spelling!r}{did_you_mean(spelling, NAMES)}")


@cache
def implementation(name: str) -> np.dtype[Any]:
    """Return the NumPy dtype of a name, importing the library that provides it."""
    library = _LIBRARY_OF[name]
    return np.dtype(name if library == "numpy" else getattr(import_module(library), name))


def is_exact(name: str) -> bool:
    """Return whether a dtype is bool or an integer, and so has no rounding error."""
    return name == "bool" or "int" in name


def is_integral(name: str) -> bool:
    """Return whether CANN calls a dtype integral, as it does not bool or those below a byte."""
    return name in _PROMOTION[1:6] or name in {"uint16", "uint32", "uint64"}


def can_cast(source: str, result: str) -> bool:
    """Whether aclnn writes a result of the first dtype to a tensor of the second."""
    if result == "bool" or "complex" in source:
        return source == result or "complex" in result
    return not ("float" in source and is_integral(result))


def promoted(a: str, b: str) -> str | None:
    """Return the dtype in which aclnn computes with both. None if it does not."""
    if a == b:
        return a
    if not {a, b} <= {*_PROMOTION}:
        wide = {a, b} & {"complex64", "complex128"}
        is_unsigned = {a, b} & {"uint16", "uint32", "uint64"}
        return (
            ("complex128" if "uint64" in {a, b} else wide.pop()) if wide and is_unsigned else None
        )
    return _MIXED.get(frozenset((a, b))) or max(a, b, key=_PROMOTION.index)


@cache
def tolerance(name: str) -> float:
    """Return the relative error that rounding to this dtype may explain."""
    if is_exact(name):
        return 0.0
    # The floor leaves room for literals that were typed with seven digits.
    limits = import_module(_LIBRARY_OF[name]).finfo(implementation(name))
    return max(2 * float(limits.eps), 1e-6)


def wider(dtype: np.dtype[Any], others: Iterable[str]) -> np.dtype[Any]:
    """Return the dtype in which to compute, so that only the results are rounded."""
    if is_exact(dtype.name):
        return dtype
    if dtype.kind == "c":
        return np.dtype(np.complex128)
    is_fine = {"float32", "float64", "complex64", "complex128"}.intersection(others)
    return np.dtype(np.float64 if is_fine else np.float32)


def why_missing(names: Iterable[str]) -> str:
    """Say that NumPy lacks these dtypes, and name the extra that adds them if there is one."""
    names = sorted(names)
    hint = " without the package en_dtypes" if set(names) <= _LIBRARY_OF.keys() else ""
    return f"NumPy has no {' or '.join(names)}{hint}"


def describe(dtype: str, shape: tuple[int, ...]) -> str:
    """Write a dtype and a shape as in `float16[2,4]`."""
    return f"{dtype}[{','.join(map(str, shape))}]"
