"""What the activations, their gradients and the operators on lists share."""

from functools import partial
from typing import Annotated, TypeAlias

import numpy as np

from sphinx_npu.ops import Axes, CType, DType, Rank, Tensor, combinations, kernel
from sphinx_npu.ops.kernels._common import NEWER, OLDER

FLOATS = "float16/float32/bfloat16"
REALS = f"{FLOATS}/float64"
COMPLEX = "complex64/complex128"
#: What an operator can cast a floating-point result to.
INEXACT = f"{REALS}/{COMPLEX}"
INTEGERS = "int8/int16/int32/int64/uint8"

FLOAT = DType("float16 float32", bfloat16=NEWER)
CONST = CType("const aclTensor *")

Ranked: TypeAlias = Annotated[Tensor, Rank(0, 8)]
#: Every such tensor of a call has the same shape.
Shaped: TypeAlias = Annotated[Ranked, Axes("*S")]
Floats: TypeAlias = Annotated[Shaped, FLOAT]

#: Most activations run on these products.
activation = partial(kernel, npu=f"{NEWER},310p,910", widen=True)
WITHOUT_310P = f"{NEWER},910"

#: The constants of GELU's approximation by tanh.
GELU_SCALE = (2 / np.pi) ** 0.5
GELU_CUBIC = 0.044715


def by_generation(*rows: str) -> list[DType]:
    """Call `combinations` with rows that hold everywhere, but lose bfloat16 on older products."""
    older = (row.replace("/bfloat16", "") for row in rows)
    return combinations(*((row, NEWER) for row in rows), *((row, OLDER) for row in older))


def gelu_tanh(x: Tensor) -> Tensor:
    """Return the term that stands for erf(x / sqrt(2)) in the approximate GELU."""
    return np.asarray(np.tanh(GELU_SCALE * (x + GELU_CUBIC * x**3)))
