"""What a kernel's annotations can say about its parameters."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import reduce
from itertools import product
from typing import Annotated, Any, TypeAlias

import numpy as np

from sphinx_npu.ops import dtypes
from sphinx_npu.ops.dtypes import canonical
from sphinx_npu.products.conditions import Condition, parse
from sphinx_npu.products.target import Target

Tensor: TypeAlias = np.ndarray[Any, np.dtype[Any]]


@dataclass(frozen=True)
class DTypeRow:
    #: For each column, the dtypes that it may take.
    choices: tuple[tuple[str, ...], ...]
    condition: Condition | None

    def holds_for(self, target: Target) -> bool:
        return self.condition is None or target.shows(self.condition) is True


@dataclass(eq=False)
class DTypeTable:
    """The dtypes that go together, and on which products."""

    rows: list[DTypeRow]
    columns: list[DType]

    def bindings(self, target: Target) -> Iterator[dict[DType, str]]:
        for row in self.rows:
            if row.holds_for(target):
                for names in product(*row.choices):
                    yield dict(zip(self.columns, names, strict=True))


class DType:
    """A dtype variable: every tensor annotated with it has the same dtype.

    `DType("float16 float32", bfloat16="950,A3")` allows two dtypes on every product, and a third
    where its condition holds.
    """

    def __init__(self, everywhere: str = "", **conditional: str) -> None:
        rows = [
            DTypeRow(((canonical(name),),), None) for name in everywhere.replace(",", " ").split()
        ]
        rows += [DTypeRow(((canonical(name),),), parse(npu)) for name, npu in conditional.items()]
        self.table = DTypeTable(rows, [self])
        #: The variables that it is `promoted` or `castable` from.
        self.promotes: tuple[DType, ...] = ()
        self.casts: DType | None = None

    @property
    def sources(self) -> list[DType]:
        """The variables on which it depends, at any depth."""
        direct = [*self.promotes, *filter(None, [self.casts])]
        return [each for source in direct for each in (*source.sources, source)]

    def agrees_with(self, binding: Mapping[DType, str]) -> bool:
        if self.promotes:
            return _promoted(binding[source] for source in self.promotes) == binding[self]
        return self.casts is None or dtypes.can_cast(binding[self.casts], binding[self])

    @property
    def choices(self) -> list[str]:
        column = self.table.columns.index(self)
        return list(dict.fromkeys(name for row in self.table.rows for name in row.choices[column]))


def promoted(first: DType, *others: DType) -> DType:
    """Return a variable for the dtype in which aclnn computes with these.

    Dtypes that have none do not go together.
    """
    results = map(_promoted, product(*(variable.choices for variable in (first, *others))))
    variable = DType(" ".join(dict.fromkeys(filter(None, results))))
    variable.promotes = first, *others
    return variable


def _promoted(names: Iterable[str]) -> str:
    return reduce(lambda a, b: dtypes.promoted(a, b) or "", names)


def castable(source: DType, everywhere: str = "", **conditional: str) -> DType:
    """Return a variable like `DType`, with only the dtypes to which aclnn casts `source`."""
    variable = DType(everywhere, **conditional)
    variable.casts = source
    return variable


def combinations(*rows: tuple[str, str]) -> list[DType]:
    """Return dtype variables that vary together, one for each column.

    A row is its dtypes and its condition: `("int8 int8 int32/float16", "950,A3")`.
    """
    parsed = [
        DTypeRow(
            tuple(tuple(map(canonical, cell.split("/"))) for cell in cells.split()), parse(npu)
        )
        for cells, npu in rows
    ]
    if len({len(row.choices) for row in parsed}) != 1:
        raise ValueError("combinations() needs rows with the same number of dtypes")
    table = DTypeTable(parsed, [DType() for _ in parsed[0].choices])
    for variable in table.columns:
        variable.table = table
    return list(table.columns)


@dataclass(frozen=True)
class Rank:
    """The least and the greatest number of axes."""

    least: int
    most: int

    def __str__(self) -> str:
        return str(self.least) if self.least == self.most else f"{self.least} to {self.most}"


class Axes:
    """A size or a name for each axis, as in `Axes("1 N")`. Axes with one name have one size.

    One name may have a star, and then stands for any number of axes: `Axes("*B M K")`.
    """

    def __init__(self, names: str) -> None:
        self.names = tuple(names.replace(",", " ").split())
        stars = [index for index, name in enumerate(self.names) if name.startswith("*")]
        if len(stars) > 1:
            raise ValueError(f"Axes({names!r}) has more than one name with a star")
        self._star = stars[0] if stars else None

    def allows_rank(self, rank: int) -> bool:
        return rank == len(self.names) if self._star is None else rank >= len(self.names) - 1

    def split(self, shape: tuple[int, ...]) -> list[tuple[str, tuple[int, ...]]]:
        """Return the sizes that fall to each name. The rank must be allowed."""
        parts: list[tuple[int, ...]] = [(size,) for size in shape]
        if self._star is not None:
            starred = slice(self._star, self._star + len(shape) - len(self.names) + 1)
            parts[starred] = [shape[starred]]
        return list(zip(self.names, parts, strict=True))

    def __str__(self) -> str:
        return f"[{','.join(self.names)}]"


@dataclass(frozen=True)
class Value:
    """Marks a parameter that gets the product's value of the same name."""


@dataclass(frozen=True)
class Broadcast:
    """The inputs with this mark broadcast together, and a result with it has their shape."""


class On:
    """Marks a parameter that says whether a condition holds for the product."""

    def __init__(self, condition: str) -> None:
        self.condition = parse(condition)


@dataclass(frozen=True)
class CType:
    """A parameter's type in the C prototype, where it is not the usual one for its annotation."""

    spelling: str


#: A number that aclnn passes as an `aclScalar`.
Scalar: TypeAlias = Annotated[float, CType("const aclScalar *")]
