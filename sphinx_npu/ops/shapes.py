"""Check shapes against a kernel's `Rank` and `Axes` marks."""

from __future__ import annotations

from collections import defaultdict
from typing import TypeAlias

import numpy as np

from sphinx_npu.ops import dtypes
from sphinx_npu.ops.definition import TensorSpec

Shape: TypeAlias = tuple[int, ...]


class Sizes:
    """What the names of axes stand for in one call."""

    def __init__(self) -> None:
        #: By place in the lists of tensors, since lists go together item by item.
        self._known: dict[int, dict[str, Shape]] = defaultdict(dict)
        self._broadcasting: dict[str, Shape] = {}

    def mismatch(self, spec: TensorSpec, shape: Shape, index: int = 0) -> str | None:
        """Return why a tensor cannot have a shape, or else None after noting its sizes."""
        if spec.rank and not spec.rank.least <= len(shape) <= spec.rank.most:
            return f"{spec.name} must have rank {spec.rank}, not {len(shape)}"
        if spec.broadcasts:
            self._broadcasting[f"{spec.name}[{index}]" if spec.is_list else spec.name] = shape
        if spec.axes is None:
            return None
        reason = f"{spec.name} must have the shape {spec.axes}, not {dtypes.describe('', shape)}"
        if not spec.axes.allows_rank(len(shape)):
            return reason
        for name, sizes in spec.axes.split(shape):
            if name.isdecimal() and sizes != (int(name),):
                return reason
            if (known := self._known[index].setdefault(name, sizes)) != sizes:
                return (
                    f"{reason}: {name} is {dtypes.describe('', known) if '*' in name else known[0]}"
                )
        return None

    def broadcast_mismatch(self) -> str | None:
        """Describe the inputs if they do not broadcast. Call it after noting all of them."""
        try:
            np.broadcast_shapes(*self._broadcasting.values())
        except ValueError:
            shapes = self._broadcasting.items()
            return ", ".join(f"{name} is {dtypes.describe('', shape)}" for name, shape in shapes)
        return None

    def shape_of(self, spec: TensorSpec) -> Shape | None:
        """Return the shape of a result, if the inputs fix it."""
        if spec.broadcasts and self._broadcasting and not spec.is_list:
            return np.broadcast_shapes(*self._broadcasting.values())
        if spec.axes is None or spec.is_list:
            return None
        parts = [(int(n),) if n.isdecimal() else self._known[0].get(n) for n in spec.axes.names]
        return None if None in parts else tuple(size for part in parts for size in part or ())
