"""C++'s arithmetic types, as on a 64-bit Linux host."""

from __future__ import annotations

import math
import re
import struct
from typing import Any, NamedTuple

_INTEGER_WORDS = {"signed", "unsigned", "short", "int", "long"}
_LARGEST_FLOAT = 3.4028235e38


class NumberType(NamedTuple):
    """An arithmetic type. Of two types, the greater is the type of their sum."""

    is_float: bool
    bits: int
    is_unsigned: bool = False

    def convert(self, value: Any) -> Any:
        """Wrap or round a number, as assigning it to a variable of this type does."""
        if not isinstance(value, int | float) or not math.isfinite(value):
            return value
        if self == FLOAT and abs(value) < _LARGEST_FLOAT:
            return struct.unpack("f", struct.pack("f", value))[0]
        if self.is_float:
            return float(value)
        least = 0 if self.is_unsigned else -(1 << self.bits - 1)
        return (int(value) - least) % (1 << self.bits) + least


INT, LONG = NumberType(False, 32), NumberType(False, 64)
SIZE = NumberType(False, 64, is_unsigned=True)
FLOAT, DOUBLE = NumberType(True, 32), NumberType(True, 64)
_NAMED = {"float": FLOAT, "double": DOUBLE, "size_t": SIZE, "aclnnStatus": INT}
_NAMED["unsigned char"] = NumberType(False, 8, is_unsigned=True)


def number_type(name: str) -> NumberType | None:
    """Return the arithmetic type that a name such as `uint8_t` stands for, or None."""
    if fixed := re.fullmatch(r"(u?)int(8|16|32|64)_t", name):
        return NumberType(False, int(fixed[2]), bool(fixed[1]))
    if (words := set(name.split())) and words <= _INTEGER_WORDS:
        bits = 64 if "long" in words else 16 if "short" in words else 32
        return NumberType(False, bits, "unsigned" in words)
    return _NAMED.get(name)


def of_literal(text: str, value: float) -> NumberType:
    """Return the type of a number literal, by its suffix and its size."""
    text = text.lower()
    if isinstance(value, float):
        return FLOAT if text.endswith("f") else DOUBLE
    suffix, is_decimal = text[len(text.rstrip("ul")) :], not text.lstrip("+-").startswith("0")
    signs = [True] if "u" in suffix else [False] if is_decimal else [False, True]
    types = (NumberType(False, bits, sign) for bits in (32, 64)["l" in suffix :] for sign in signs)
    return next((each for each in types if each.convert(abs(value)) == abs(value)), SIZE)


def common_type(*types: NumberType | None) -> NumberType | None:
    """Return the type in which operands are combined.

    An integer of unknown type yields to `size_t`.
    """
    known = [each for each in types if each]
    return max([INT, *known]) if len(known) == len(types) or SIZE in known else None
