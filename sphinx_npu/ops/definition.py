"""What is known of a kernel without running it."""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from types import NoneType
from typing import Any, TypeAlias

from sphinx_npu.ops.annotations import Axes, DType, DTypeTable, Rank
from sphinx_npu.ops.cases import Case, Probes
from sphinx_npu.products import conditions
from sphinx_npu.products.target import Target

REQUIRED = inspect.Parameter.empty
Binding: TypeAlias = dict[DType, str]
_FIELD = re.compile(r"^:param (\w+):(.*(?:\n[ \t]+.*)*)", re.MULTILINE)


@dataclass(frozen=True, kw_only=True)
class Spec:
    name: str
    default: object = REQUIRED
    #: Its type in C, if the kernel names one.
    ctype: str | None = None
    #: Whether it comes after the results in C, which a kernel says by making it keyword-only.
    is_trailing: bool = False


@dataclass(frozen=True, kw_only=True)
class TensorSpec(Spec):
    """What a kernel's annotation says of a tensor parameter or result."""

    dtype: DType
    rank: Rank | None
    axes: Axes | None
    is_list: bool = False
    is_optional: bool = False
    broadcasts: bool = False

    def allows_rank(self, rank: int) -> bool:
        if self.rank and not self.rank.least <= rank <= self.rank.most:
            return False
        return self.axes is None or self.axes.allows_rank(rank)


@dataclass(frozen=True, kw_only=True)
class ScalarSpec(Spec):
    """What a kernel's annotation says of a parameter that is no tensor."""

    #: The types that it takes. Empty if it takes any.
    types: tuple[type, ...]
    #: The type of its items, if it is a sequence.
    item: type | None = None

    @property
    def is_optional(self) -> bool:
        return NoneType in self.types

    @property
    def type_name(self) -> str:
        return " | ".join("None" if kind is NoneType else kind.__name__ for kind in self.types)


@dataclass(frozen=True, eq=False)
class Kernel:
    """A reference implementation of an operator, as the `kernel` decorator makes it."""

    name: str
    function: Callable[..., Any]
    condition: conditions.Condition | None
    parameters: dict[str, TensorSpec | ScalarSpec]
    #: A result with the name of a parameter is written in its place.
    results: tuple[TensorSpec, ...]
    #: Parameters that the build fills: with a product's value, or with a variable's dtype.
    values: tuple[str, ...]
    dtype_parameters: dict[str, DType]
    #: Those that it fills with whether their condition holds.
    flags: dict[str, conditions.Condition]
    examples: Sequence[Case]
    rejects: Sequence[Case]
    probes: Probes | None
    widen: bool
    formula: str
    prototype: str
    #: What the first phase returns for a call that it refuses, unless the constraint has a code.
    code: int

    def __call__(self, /, *args: object, **kwargs: object) -> Any:
        return self.function(*args, **kwargs)

    @property
    def summary(self) -> str:
        return " ".join((inspect.getdoc(self.function) or "").partition("\n\n")[0].split())

    @property
    def descriptions(self) -> dict[str, str]:
        fields = _FIELD.findall(inspect.getdoc(self.function) or "")
        return {name: " ".join(text.split()) for name, text in fields}

    @property
    def place(self) -> tuple[str, int]:
        code = inspect.unwrap(self.function).__code__
        return code.co_filename, code.co_firstlineno

    @cached_property
    def inputs(self) -> list[TensorSpec]:
        return [spec for spec in self.parameters.values() if isinstance(spec, TensorSpec)]

    @cached_property
    def outputs(self) -> list[TensorSpec]:
        """The results that have a tensor of their own."""
        return [result for result in self.results if result.name not in self.parameters]

    @cached_property
    def tensors(self) -> list[TensorSpec]:
        return [*self.inputs, *self.outputs]

    @cached_property
    def arguments(self) -> list[TensorSpec | ScalarSpec]:
        """The parameters and outputs, in the order of the C prototype."""
        leading = [spec for spec in self.parameters.values() if not spec.is_trailing]
        trailing = [spec for spec in self.parameters.values() if spec.is_trailing]
        return [*leading, *self.outputs, *trailing]

    @cached_property
    def tables(self) -> list[DTypeTable]:
        specs = (*self.inputs, *self.results)
        variables = (*(spec.dtype for spec in specs), *self.dtype_parameters.values())
        return list(dict.fromkeys(each.table for v in variables for each in (*v.sources, v)))

    @cached_property
    def variables(self) -> list[DType]:
        """Its dtype variables, in the order that every binding has."""
        return [variable for table in self.tables for variable in table.columns]

    @cached_property
    def chosen_variables(self) -> list[DType]:
        """The dtype variables that a call settles.

        The dtype of any other result is seen by running.
        """
        given = [*self.inputs, *self.results] if self.widen else self.inputs
        return [*(spec.dtype for spec in given), *self.dtype_parameters.values()]

    def product_names(self) -> Iterator[str]:
        rows = (row for table in self.tables for row in table.rows)
        for condition in (self.condition, *self.flags.values(), *(row.condition for row in rows)):
            yield from conditions.names(condition) if condition else ()

    def missing_values(self, target: Target) -> list[str]:
        values = target.product.values if target.product else {}
        return [name for name in self.values if name not in values]

    def values_on(self, target: Target) -> dict[str, object]:
        assert target.product is not None
        flags = {name: target.shows(holds) is True for name, holds in self.flags.items()}
        return {name: target.product.values[name] for name in self.values} | flags

    def bindings(self, target: Target) -> list[Binding]:
        """Return every choice of dtypes on a product. There are none if it lacks the operator."""
        if (found := self._bindings.get(target)) is None:
            found = self._bindings[target] = self._find_bindings(target)
        return found

    @cached_property
    def _bindings(self) -> dict[Target, list[Binding]]:
        return {}

    def _find_bindings(self, target: Target) -> list[Binding]:
        if self.missing_values(target) or (
            self.condition and target.shows(self.condition) is not True
        ):
            return []
        overwritten = [
            (r, spec) for r in self.results for spec in self.inputs if spec.name == r.name
        ]
        choices = product(*(table.bindings(target) for table in self.tables))
        merged = ({k: v for part in parts for k, v in part.items()} for parts in choices)
        derived = [variable for variable in self.variables if variable.sources]
        agreeing = (b for b in merged if all(variable.agrees_with(b) for variable in derived))
        return [b for b in agreeing if all(b[r.dtype] == b[spec.dtype] for r, spec in overwritten)]
