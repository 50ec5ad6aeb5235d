"""The table of `npu:precision`: a kernel's rounding error in each dtype of each product."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from sphinx_npu.findings import Code
from sphinx_npu.ops import dtypes
from sphinx_npu.ops.calling import items
from sphinx_npu.ops.claim_syntax import (
    ANY_DTYPE,
    Claim,
    ClaimSyntaxError,
    normalised,
    parse_claim,
)
from sphinx_npu.ops.claims import matching
from sphinx_npu.ops.claims.dynamic import is_dynamic
from sphinx_npu.ops.claims.matching import ClaimError, false_claim
from sphinx_npu.ops.definition import Binding, Kernel
from sphinx_npu.ops.runtime.rounding import Rounding
from sphinx_npu.ops.runtime.runner import Runner, unimplemented
from sphinx_npu.products.target import Target

_TOLERANCE = re.compile(r"(?:(?P<dtype>[A-Za-z]\w*)\s*[=:]\s*)?(?P<bound>[^\s,;]+)[\s,;]*")


@dataclass(frozen=True)
class PrecisionRow:
    """The measured and the stated rounding error for one choice of dtypes."""

    #: One dtype, or each tensor's.
    dtypes: str
    #: None if a dtype cannot be run.
    rounding: Rounding | None
    tolerance: float | None


@dataclass
class Precision:
    """The table of one `npu:precision` directive, and what is wrong with it."""

    call: str
    #: With the products that have each.
    rows: dict[PrecisionRow, list[str]] = field(default_factory=dict)
    #: Whether the inputs are those of the kernel's example, and not the shapes of the text.
    is_example: bool = False
    needs_products: bool = False
    #: Each with whether it is about the tolerance.
    problems: list[tuple[Code, str, bool]] = field(default_factory=list)


def tabulate(runner: Runner, text: str, tolerance: str, audience: Sequence[Target]) -> Precision:
    """Measure a call's rounding error in each dtype of each product, against the tolerance."""
    table = Precision(normalised(text))
    try:
        claim = parse_claim(text, any_dtype=True)
        kernel = matching.kernel_named(claim.operator, runner.kernels)
        table.is_example = claim.arguments is None
        if is_dynamic(claim) or claim.results:
            raise ClaimSyntaxError("a precision table takes plain shapes, and no result")
        if not table.is_example:
            matching.check_form(claim, kernel)
            matching.check_sizes(claim, kernel, runner.limits.max_elements)
        bounds = _bounds(table, tolerance, kernel)
        having = [target for target in audience if kernel.bindings(target)]
        if not having:
            who = audience[0].label if len(audience) == 1 else "no product here"
            raise false_claim(f"{who} has {'no ' * (len(audience) == 1)}{kernel.name}")
        for target in having:
            for row in _rows(runner, kernel, claim, target, bounds):
                table.rows.setdefault(row, []).append(target.label)
        if not table.rows:
            raise false_claim("no choice of dtypes fits it and has a floating result")
    except ClaimSyntaxError as error:
        message = f"cannot read {table.call}: {error}"
        table.problems.append((Code.KERNEL_CLAIM_SYNTAX, message, False))
    except ClaimError as error:
        table.problems.append((error.code, f"cannot measure {table.call}: {error}", False))
    for row, products in table.rows.items():
        table.needs_products |= len(products) < len(audience)
        table.problems += _verdict(table.call, row, ", ".join(products))
    return table


def excess(rounding: Rounding, tolerance: float) -> str | None:
    """Return a message if the error exceeds the tolerance, and else None."""
    if rounding.relative <= tolerance:
        return None
    return f"its error against float64 is {rounding.relative:.3g}, above the stated {tolerance:g}"


def _verdict(call: str, row: PrecisionRow, products: str) -> Iterator[tuple[Code, str, bool]]:
    subject = f"{call} in {row.dtypes} on {products}"
    if row.tolerance is None:
        return
    if row.rounding is None:
        yield Code.KERNEL_UNCHECKED, f"{subject}: NumPy lacks a dtype, so it did not run", True
    elif reason := excess(row.rounding, row.tolerance):
        yield Code.KERNEL_TOLERANCE, f"{subject}: {reason}", True


def _bounds(table: Precision, text: str, kernel: Kernel) -> dict[str, float]:
    """Read the tolerances by dtype. The default for other dtypes has the empty name."""
    bounds: dict[str, float] = {}
    known = {d for t in kernel.tables for row in t.rows for cell in row.choices for d in cell}
    try:
        for entry in _TOLERANCE.finditer(normalised(text)):
            dtype, bound = (
                entry["dtype"] and dtypes.canonical(entry["dtype"]),
                float(entry["bound"]),
            )
            if dtype and (dtype not in known or dtypes.is_exact(dtype)):
                raise ValueError(f"{kernel.name} has no floating {dtype} on any product")
            if not 0 <= bound < math.inf or (dtype or "") in bounds:
                raise ValueError(f"{entry[0].strip(' ,;')} is negative, endless or given twice")
            bounds[dtype or ""] = bound
    except ValueError as error:
        message = f"cannot read the tolerance: {error}. Write it as in float16=1e-3, float32=1e-6"
        table.problems.append((Code.KERNEL_CLAIM_SYNTAX, message, True))
    return bounds


def _rows(
    runner: Runner, kernel: Kernel, claim: Claim, target: Target, bounds: dict[str, float]
) -> Iterator[PrecisionRow]:
    run = runner.verify(kernel, target)
    if run.fault:
        raise ClaimError(Code.KERNEL_FAILED, run.fault)
    if claim.arguments is None:
        if run.worked is None:
            raise false_claim("no example of the kernel could be run")
        arguments, pinned = run.worked.arguments or {}, {}
    else:
        arguments = claim.arguments
        pinned = {n: t.dtype for n, typed in claim.tensors.items() for t in items(typed)}
    specs = [s for s in kernel.tensors if arguments.get(s.name) or s.name not in kernel.parameters]
    chosen: dict[tuple[str, ...], Binding] = {}
    for binding in kernel.bindings(target):
        is_fit = all(pinned.get(s.name, ANY_DTYPE) in {ANY_DTYPE, binding[s.dtype]} for s in specs)
        if is_fit and not all(dtypes.is_exact(binding[r.dtype]) for r in kernel.results):
            chosen.setdefault(tuple(binding[spec.dtype] for spec in specs), binding)
    for names, binding in chosen.items():
        label = ", ".join(f"{spec.name}: {name}" for spec, name in zip(specs, names, strict=True))
        # Of mixed dtypes, the coarsest sets the error.
        stated = [bounds.get(name, bounds.get("")) for name in names if not dtypes.is_exact(name)]
        bound = None if None in stated else max(filter(None, stated), default=0.0)
        row = PrecisionRow(names[0] if len(set(names)) == 1 else label, None, bound)
        if not unimplemented(binding):
            row = replace(row, rounding=measured(runner, kernel, target, binding, arguments))
        yield row


def measured(
    runner: Runner, kernel: Kernel, target: Target, binding: Binding, arguments: dict[str, object]
) -> Rounding:
    """Measure a call's rounding error. Raise `ClaimError` if the kernel fails or rejects it."""
    rounding = runner.measure(kernel, target, binding, arguments)
    if rounding.fault:
        raise ClaimError(Code.KERNEL_FAILED, rounding.fault)
    if rounding.rejected:
        raise false_claim(f"the operator rejects it: {rounding.rejected}")
    return rounding
