"""The sizes of a dynamic shape: gears, ranges, and names with arithmetic."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeAlias

#: The sizes that stand for "any": the least, both parities, and both sides of a vector's width.
ANY_SIZES = (1, 2, 3, 8, 33)
_SHORT_RANGE = 8


@dataclass(frozen=True)
class Gears:
    """A size that is one of a list, as in `64/128/192`."""

    sizes: tuple[int, ...]

    def __str__(self) -> str:
        return "/".join(map(str, self.sizes))

    @property
    def points(self) -> tuple[int, ...]:
        return self.sizes


@dataclass(frozen=True)
class Range:
    """A size between two bounds, as in `100..150`, or any size, written `-1`."""

    least: int = 1
    most: int | None = None

    def __str__(self) -> str:
        return "-1" if self.most is None else f"{self.least}..{self.most}"

    def admits(self, size: int) -> bool:
        return self.most is None or self.least <= size <= self.most

    @property
    def points(self) -> tuple[int, ...]:
        """The ends, their neighbours, the middle, and the last power of two, where tiles break."""
        least, most = self.least, self.most
        if most is None:
            return ANY_SIZES
        if most - least < _SHORT_RANGE:
            return tuple(range(least, most + 1))
        middle, power = (least + most) // 2, 1 << (most.bit_length() - 1)
        points = {least, least + 1, middle, middle + 1, power, power + 1, most - 1, most}
        return tuple(sorted(point for point in points if least <= point <= most))


@dataclass(frozen=True)
class Named:
    """A name that is given its sizes, as in `B=1/4/8`."""

    name: str
    sizes: Gears | Range

    def __str__(self) -> str:
        return f"{self.name}={self.sizes}"


@dataclass(frozen=True)
class Formula:
    """A size computed from names, as in `2*N+1`. Its operands and signs alternate."""

    parts: tuple[int | str, ...]

    def __str__(self) -> str:
        return "".join(map(str, self.parts))

    @property
    def names(self) -> list[str]:
        return [part for part in self.parts[::2] if isinstance(part, str)]

    def value(self, sizes: Mapping[str, int]) -> int:
        """Evaluate it. A division rounds down. Its divisor is a number above zero."""
        first, *rest = (sizes[p] if isinstance(p, str) else p for p in self.parts[::2])
        terms = [(1, first)]
        for sign, operand in zip(self.parts[1::2], rest, strict=True):
            if sign in {"+", "-"}:
                terms.append((1 if sign == "+" else -1, operand))
            else:
                direction, term = terms.pop()
                terms.append((direction, term * operand if sign == "*" else term // operand))
        return sum(direction * term for direction, term in terms)


Dimension: TypeAlias = int | Gears | Range | Named | Formula
