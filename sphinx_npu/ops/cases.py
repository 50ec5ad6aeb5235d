"""Calls whose outcome is known without running the kernel."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from keyword import iskeyword
from typing import TypeAlias

import numpy as np

#: Elements that the probes of one size may pass over in all.
_PROBE_BUDGET = 2**26


@dataclass(frozen=True)
class Case:
    """The arguments of one call of a kernel, and the result that it must give."""

    arguments: Mapping[str, object]
    out: object = None
    #: How messages describe a generated case.
    note: str = ""


#: Makes cases from the product's values.
Probes: TypeAlias = Callable[[Mapping[str, object]], Iterable[Case]]


def case(*, out: object = None, **arguments: object) -> Case:
    """Describe a call by parameter name, with tensors as nested lists.

    `out` is its result, or a tuple of its results.
    """
    return Case({c_name(name): value for name, value in arguments.items()}, out)


def c_name(name: str) -> str:
    """Return a parameter's name in C: `lambda` for `lambda_`, as Python must spell it."""
    return name[:-1] if name.endswith("_") and iskeyword(name[:-1]) else name


def lone_true(parameter: str, block: str = "block_size") -> Probes:
    """Make probes for a blockwise "any": one true value at each place where a block may be lost.

    Random data cannot show such a fault, since it is true almost everywhere.
    """

    def probes(values: Mapping[str, object]) -> Iterator[Case]:
        width = values[block]
        if not isinstance(width, int) or width < 2:
            raise ValueError(f"{block} must be a whole number of at least 2, not {width!r}")
        boundaries = (width, 2 * width, width**2, width**2 + width, 2 * width**2)
        for size in sorted({edge + step for edge in boundaries for step in (-1, 0, 1)}):
            nothing = np.broadcast_to(False, size)
            yield Case({parameter: nothing}, False, f"{size} false values")
            for position in _edges(size, width):
                data = nothing.copy()
                data[position] = True
                yield Case({parameter: data}, True, f"{size} values, true only at {position}")

    return probes


def _edges(size: int, width: int) -> list[int]:
    starts = list(range(width, size, width))
    affordable = max(2, _PROBE_BUDGET // size // 4)
    if len(starts) > 2 * affordable:
        starts = [*starts[:affordable], *starts[-affordable:], *range(width**2, size, width**2)]
    return sorted({0, size - 1, *starts, *(start - 1 for start in starts)})
