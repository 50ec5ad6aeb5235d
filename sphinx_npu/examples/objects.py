"""What an example makes through the ACL runtime: device memory, tensors, scalars and arrays."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from itertools import accumulate
from operator import mul
from typing import Any, NamedTuple

import numpy as np

from sphinx_npu.examples.channel import StandinArgument
from sphinx_npu.examples.listing import CallSite
from sphinx_npu.ops import dtypes
from sphinx_npu.ops.annotations import Tensor as Array
from sphinx_npu.source.host.enums import DATA_TYPES, FORMATS

_NAMES = {number: name for name, number in DATA_TYPES.items()}
#: Those whose axes are in the order that a reference expects.
_PLAIN_FORMATS = {FORMATS[name] for name in ("ND", "NC", "NCL", "NCHW", "NCDHW")}
_C_TYPES = {"f4": "float", "f8": "double", "b1": "bool"}


class DataType(NamedTuple):
    """An `aclDataType`, by its number."""

    number: int

    def __str__(self) -> str:
        return _NAMES.get(self.number, "UNDEFINED")

    @property
    def name(self) -> str | None:
        """Its name in NumPy."""
        return dtypes.lookup(str(self))

    @property
    def bits(self) -> int:
        """The width of an element, or 0 if it is not known."""
        digits = re.search(r"\d+", self.name or "")
        return int(digits[0]) if digits else 8 if self.name == "bool" else 0

    @property
    def is_readable(self) -> bool:
        """Whether NumPy can read it from memory as the device lays it out."""
        return self.bits >= 8 and self.name not in dtypes.MISSING

    def differs_from(self, host: StandinArgument) -> bool:
        """Whether what a pointer points to surely has other numbers in this type.

        Bytes may hold anything, and integers may hold the bits of a float of their size.
        """
        if host.element not in "fiub" or self.bits < 8 or "complex" in str(self.name):
            return False
        if host.element == "f":
            return self.name != f"float{8 * host.size}"
        if 8 * host.size == self.bits:
            return host.element == "i" and self.name in {"float32", "float64"}
        return host.size > 1


def c_type(host: StandinArgument) -> str:
    """Return the C type of what a pointer points to."""
    integer = f"{'uint' if host.element == 'u' else 'int'}{8 * host.size}_t"
    return _C_TYPES.get(f"{host.element}{host.size}", integer)


@dataclass(eq=False)
class Resource:
    """Anything that an example creates through the runtime and may free."""

    place: CallSite
    #: Whether it was made after a result that the stand-in could not give, such as a size.
    is_guessed: bool
    #: The line that freed it, and whether that was by way of its list.
    freed: tuple[int, bool] | None = field(default=None, kw_only=True)


class Upload(NamedTuple):
    """The host's data that a buffer was filled from."""

    place: CallSite
    source: StandinArgument
    held: int
    copied: int
    is_zero: bool


@dataclass(eq=False)
class Buffer(Resource):
    """A block of device memory."""

    size: int
    #: None for one that is too large to keep.
    data: bytearray | None
    upload: Upload | None = None
    #: That of the tensor as which an operator has had it.
    dtype: DataType | None = None


@dataclass(eq=False)
class DeviceTensor(Resource):
    """An `aclTensor`, which is a view of a buffer."""

    dtype: DataType
    shape: tuple[int, ...]
    #: In elements. Empty for a contiguous one.
    strides: tuple[int, ...]
    offset: int
    format: int
    buffer: Buffer | None
    #: Where in the buffer its storage starts, in bytes.
    start: int
    #: Whether an operator may have given it another layout.
    is_changed: bool = False

    def __str__(self) -> str:
        article = "an" if str(self.dtype).startswith("I") else "a"
        return f"{article} {self.dtype} tensor of shape {list(self.shape)}"

    @property
    def steps(self) -> tuple[int, ...]:
        contiguous = [*accumulate(self.shape[:0:-1], mul, initial=1)][::-1]
        return self.strides or tuple(contiguous[: len(self.shape)])

    @property
    def needs(self) -> int:
        """The bytes of its storage that its view reaches."""
        if min(self.shape, default=1) < 1:
            return 0
        reach = sum(
            (size - 1) * max(step, 0) for size, step in zip(self.shape, self.steps, strict=True)
        )
        return -(-(self.offset + reach + 1) * self.dtype.bits // 8)

    def view(self) -> Array | None:
        """Return its elements as a view of the buffer, or None if no reference can take them."""
        data, name = self.buffer.data if self.buffer else None, self.dtype.name
        is_plain = self.format in _PLAIN_FORMATS and not self.is_changed
        if not (data is not None and name and is_plain and self.dtype.is_readable):
            return None
        dtype = dtypes.implementation(name)
        offset, size = self.start + self.offset * dtype.itemsize, dtype.itemsize
        try:
            return np.ndarray(self.shape, dtype, data, offset, [s * size for s in self.steps])
        except (ValueError, TypeError, OverflowError):  # It does not lie within the buffer.
            return None


@dataclass(eq=False)
class Constant(Resource):
    """A scalar, or an array of numbers."""

    #: None if it cannot be read.
    value: Any


@dataclass(eq=False)
class List(Resource):
    """A list of tensors or of scalars, which it owns."""

    items: list[Resource | None]


@dataclass(eq=False)
class Executor(Resource):
    """What a first phase hands to the second."""

    operator: str
    #: Each a resource, a number, a string or None.
    arguments: list[Any]
    is_repeatable: bool = False


def tensors_in(argument: object) -> list[DeviceTensor]:
    """Return the tensors in an argument, which may be a tensor, a list of them, or neither."""
    items = argument.items if isinstance(argument, List) else [argument]
    return [item for item in items if isinstance(item, DeviceTensor)]
