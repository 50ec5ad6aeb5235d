"""What the templates are told of an operator. The manual describes these fields."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from sphinx_npu.audit.claims.c_interface import c_type, is_aclnn
from sphinx_npu.ops.calling import items
from sphinx_npu.ops.claim_syntax import Claim, TensorType, is_typed, spelled
from sphinx_npu.ops.definition import Kernel, ScalarSpec, TensorSpec
from sphinx_npu.ops.runtime.verification import Verification
from sphinx_npu.ops.signatures import supported_dtypes
from sphinx_npu.products.target import Target


@dataclass(frozen=True)
class ProductSupport:
    """Whether one product has an operator."""

    id: str
    name: str
    is_supported: bool


@dataclass(frozen=True)
class EntryParameter:
    name: str
    ctype: str
    is_input: bool
    is_output: bool
    is_optional: bool
    description: str
    #: Each with the products that have it, or with none if all do.
    dtypes: tuple[tuple[str, tuple[str, ...]], ...] = ()
    rank: str = ""
    shape: str = ""


#: The dtypes that each column may take, and the products.
_Row = tuple[list[tuple[str, ...]], list[str]]


@dataclass(frozen=True)
class CombinationTable:
    columns: list[str]
    rows: list[_Row]


@dataclass(frozen=True)
class EntryFields:
    """The values with which a template renders an operator's entry."""

    name: str
    is_aclnn: bool
    summary: str
    formula: str
    products: list[ProductSupport]
    prototypes: list[str]
    parameters: list[EntryParameter]
    combinations: list[CombinationTable]
    #: The groups of tensors that have one dtype.
    same_dtype: list[list[str]]
    constraints: list[str]
    #: Each constraint that a call was seen to break, with that call.
    errors: list[tuple[str, str]]
    #: The return code of a refused call, and those of the constraints that have their own.
    code: int
    codes: dict[str, int]
    #: The tensors that broadcast together, the groups whose dtypes are promoted to one, and the
    #: tensors to whose dtype a result is cast.
    broadcast: list[str]
    promoted: list[list[str]]
    cast_to: list[str]
    #: For each constraint that only some of the products have, those.
    limited_to: dict[str, list[str]]
    #: Whether the dtypes are those of the repository's code, where the kernel's differ.
    has_host_dtypes: bool
    example: str
    unchecked: list[str]


def describe(
    kernel: Kernel,
    audience: Sequence[Target],
    runs: Sequence[Verification],
    language: str,
    of_host: Mapping[str, Mapping[str, list[str]]],
    prototypes: list[str],
) -> EntryFields:
    """Collect the fields of a kernel's entry.

    `runs` are the kernel's on those of the products that have it. `of_host` has the dtypes, with
    their products, of the tensors for which the repository wins.
    """
    targets = [target for target in audience if kernel.bindings(target)]
    groups = [[spec.name for spec in kernel.tensors if spec.dtype is v] for v in kernel.variables]
    worked = next((run.worked for run in runs if run.worked), None)
    refusals = {reason: str(call) for run in runs for reason, call in run.refusals.items()}
    constraints = {
        reason: [
            t.label for t, other in zip(targets, runs, strict=True) if reason in other.constraints
        ]
        for run in runs
        for reason in run.constraints
    }
    return EntryFields(
        name=kernel.name,
        is_aclnn=is_aclnn(kernel),
        summary=kernel.summary,
        formula=kernel.formula,
        products=[
            ProductSupport(target.label, target.product.title(language), target in targets)
            for target in audience
            if target.product
        ],
        prototypes=prototypes,
        parameters=list(_parameters(kernel, targets, of_host)),
        combinations=list(_combinations(kernel, targets)),
        same_dtype=[group for group in groups if len(group) > 1],
        constraints=list(constraints),
        errors=list(refusals.items()),
        code=kernel.code,
        codes={reason: code for run in runs for reason, code in run.codes.items()},
        broadcast=[spec.name for spec in kernel.inputs if spec.broadcasts],
        promoted=[
            [spec.name for spec in kernel.inputs if spec.dtype in variable.promotes]
            for variable in kernel.variables
            if variable.promotes
        ],
        cast_to=[spec.name for spec in kernel.tensors if spec.dtype.casts],
        limited_to={
            r: ids for r, ids in constraints.items() if kernel.flags and len(ids) < len(targets)
        },
        has_host_dtypes=bool(of_host),
        example=_example(kernel, worked) if worked else "",
        unchecked=sorted({what for run in runs for what in run.unchecked}),
    )


def _parameters(
    kernel: Kernel, targets: Sequence[Target], of_host: Mapping[str, Mapping[str, list[str]]]
) -> Iterator[EntryParameter]:
    supported, descriptions = supported_dtypes(kernel, targets), kernel.descriptions

    def common(spec: TensorSpec | ScalarSpec) -> tuple[str, str, bool, bool]:
        # Only aclnn has a convention by which a kernel's types are written in C.
        own = spec.type_name if isinstance(spec, ScalarSpec) else ""
        ctype = str(c_type(kernel, spec)) if is_aclnn(kernel) or spec.ctype else own
        is_output = any(result.name == spec.name for result in kernel.results)
        return spec.name, ctype, spec.name in kernel.parameters, is_output

    for spec in kernel.arguments:
        description = descriptions.get(spec.name, "")
        if isinstance(spec, ScalarSpec):
            yield EntryParameter(*common(spec), spec.is_optional, description)
            continue
        dtypes = tuple(
            (dtype, tuple(products) if len(products) < len(targets) else ())
            for dtype, products in of_host.get(spec.name, supported[spec.dtype]).items()
        )
        shape = f"[{', '.join(spec.axes.names)}]" if spec.axes else ""
        yield EntryParameter(
            *common(spec), spec.is_optional, description, dtypes, _rank(spec), shape
        )


def _rank(spec: TensorSpec) -> str:
    least = next((rank for rank in range(64) if spec.allows_rank(rank)), 0)
    most = next((rank for rank in range(64, least, -1) if spec.allows_rank(rank)), least)
    if most == 64:
        return f"≥{least}" if least else ""
    return str(least) if least == most else f"{least}–{most}"


def _combinations(kernel: Kernel, targets: Sequence[Target]) -> Iterator[CombinationTable]:
    for table in kernel.tables:
        users = [[spec.name for spec in kernel.tensors if spec.dtype is v] for v in table.columns]
        used = [index for index, names in enumerate(users) if names]
        if len(used) > 1:
            rows = [
                ([row.choices[index] for index in used], products)
                for row in table.rows
                if (products := [target.label for target in targets if row.holds_for(target)])
            ]
            yield CombinationTable([", ".join(users[index]) for index in used], _grouped(rows))


def _grouped(rows: list[_Row]) -> list[_Row]:
    """Join rows that differ in one column, and put those with the same first dtypes together."""
    for column in reversed(range(len(rows[0][0]) if rows else 0)):
        joined: dict[object, _Row] = {}
        for cells, products in rows:
            others = (frozenset(cell) for index, cell in enumerate(cells) if index != column)
            known, _ = joined.setdefault((*others, *products), ([*cells], products))
            known[column] = tuple(dict.fromkeys(known[column] + cells[column]))
        rows = list(joined.values())
    firsts = [cells[:2] for cells, _ in rows]
    return sorted(rows, key=lambda row: firsts.index(row[0][:2]))


def _example(kernel: Kernel, call: Claim) -> str:
    given = [line for pair in (call.arguments or {}).items() for line in _assignments(*pair)]
    results = zip((result.name for result in kernel.results), call.results, strict=True)
    computed = [line for pair in results for line in _assignments(*pair)]
    return "\n".join([*given, "", f"# {kernel.name} →", *computed])


def _assignments(name: str, value: object) -> Iterator[str]:
    if not is_typed(value):
        yield f"{name} = {spelled(value)}"
        return
    tensor: TensorType
    for index, tensor in enumerate(items(value)):
        lead = f"{name}{f'[{index}]' if isinstance(value, list) else ''}: {tensor} = "
        numbers = np.array(tensor.data).reshape(tensor.shape)
        # The options are given, since a conf.py may have changed NumPy's.
        yield lead + np.array2string(
            numbers, 88, 6, True, ", ", lead, threshold=64, edgeitems=3, floatmode="maxprec"
        )
