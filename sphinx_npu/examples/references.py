"""Compute an operator's results on the CPU: with its kernel, or else its golden or PyTorch."""

from __future__ import annotations

import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from sphinx_npu.audit.aclnn.goldens.golden_arguments import GoldenCall
from sphinx_npu.audit.aclnn.goldens.golden_checker import golden_file
from sphinx_npu.audit.aclnn.profile import OperatorProfile, pair_with_kernel
from sphinx_npu.digests import file_checksum
from sphinx_npu.ops.calling import items
from sphinx_npu.ops.claim_syntax import Claim, TensorType, is_typed
from sphinx_npu.ops.claims.matching import fits
from sphinx_npu.ops.definition import Kernel, ScalarSpec, TensorSpec
from sphinx_npu.products.target import Target
from sphinx_npu.source.declarations import Member


class Operator(NamedTuple):
    """An aclnn operator that an example calls."""

    name: str
    #: Those of its first phase, without the last two.
    parameters: tuple[Member, ...]
    #: The names of those that it only writes.
    outputs: tuple[str, ...]


@dataclass(frozen=True)
class Results:
    """What a reference computed for one call, or why it computed nothing."""

    #: "kernel", "golden" or "torch".
    reference: str = ""
    #: By the name of the parameter that takes each.
    tensors: Mapping[str, Any] = field(default_factory=dict)
    #: Why there are none.
    failure: str = ""
    #: The message of a finding, if the kernel says that the call is wrong.
    refusal: str = ""
    #: Whether the reference has this very operator's conventions, so that it can fault an example.
    is_binding: bool = False
    #: The kernel, and its choice of dtypes, which a product may lack.
    kernel: tuple[str, tuple[str, ...]] | None = None


class References:
    """Computes operators' results for examples. Threads may share it."""

    def __init__(self, profile: OperatorProfile) -> None:
        self._profile, self._runner, self._lock = profile, profile.runner, threading.Lock()

    @property
    def has_lost_worker(self) -> bool:
        return self._runner.has_lost_worker

    def fingerprint(self, page: Path, operators: Sequence[str], target: Target) -> object:
        """Return all that the results depend on. Products for which it is equal share a run."""
        profile, kernels = self._profile, self._runner.kernels
        values = [
            (name, not kernels[name].missing_values(target) and kernels[name].values_on(target))
            for name in operators
            if name in kernels
        ]
        golden = golden_file(page) if profile.goldens else None
        return (
            values and (self._runner.library.fingerprint, values, "experimental" in page.parts),
            golden and golden.is_file() and (file_checksum(golden), target.label),
            profile.aten and profile.aten.fingerprint,
        )

    def applies(self, results: Results, target: Target) -> bool:
        """Whether the product has the operator in the dtypes in which it was run."""
        if not results.kernel:
            return True
        name, dtypes = results.kernel
        return any(tuple(b.values()) == dtypes for b in self._runner.kernels[name].bindings(target))

    def compute(
        self, page: Path, target: Target, operator: Operator, values: dict[str, Any]
    ) -> Results:
        kernel, profile = self._runner.kernels.get(operator.name), self._profile
        has_golden = profile.goldens and golden_file(page).is_file()
        if not (kernel or has_golden or profile.aten):
            return Results(failure=f"{operator.name} has no kernel, and no other reference is on")
        if unknown := [p.name for p in operator.parameters if p.name not in values]:
            return Results(failure=f"no reference takes {unknown[0]} in its size, dtype or format")
        with self._lock:
            if kernel:
                is_foreign = (
                    "experimental" in page.parts and kernel.name not in self._runner.library.own
                )
                results = self._by_kernel(kernel, target, operator, values)
                return replace(results, refusal="", is_binding=False) if is_foreign else results
            if has_golden:
                results = self._by_golden(page, target, operator, values)
                if not (results.failure and profile.aten):
                    return results
            return self._by_torch(operator, values)

    def _by_kernel(
        self, kernel: Kernel, target: Target, operator: Operator, values: dict[str, Any]
    ) -> Results:
        specs = pair_with_kernel(kernel, operator.parameters)
        if specs is None or not all(_is_usable(specs[n], value) for n, value in values.items()):
            return Results(failure=f"the kernel of {operator.name} has other parameters")
        given = [
            (spec.dtype, tensor.dtype)
            for name, spec in specs.items()
            if isinstance(spec, TensorSpec)
            for tensor in items(values[name])
        ]
        # Which of the products have these dtypes is asked afterwards, so that they share the run.
        alike = (
            each
            for each in (target, *target.siblings())
            if kernel.bindings(each) and not kernel.missing_values(target)
            if kernel.values_on(each) == kernel.values_on(target)
        )
        choices = ((each, binding) for each in alike for binding in kernel.bindings(each))
        chosen = next((c for c in choices if all(c[1][v] == dtype for v, dtype in given)), None)
        if not chosen:
            return Results(failure=f"the kernel of {operator.name} lacks the example's dtypes")
        arguments = {
            s.name: values[name] for name, s in specs.items() if s.name in kernel.parameters
        }
        [run] = self._runner.execute(kernel, chosen[0], [(chosen[1], arguments)], with_data=True)
        if run.rejected:
            refusal = f"the kernel rejects {Claim(kernel.name, arguments)}: {run.rejected}"
            return Results(failure="the kernel rejects the call", refusal=refusal)
        if not run.results:
            return Results(failure=run.fault or "it is too large to run")
        computed = dict(zip((spec.name for spec in kernel.results), run.results, strict=True))
        tensors = {name: computed[s.name] for name, s in specs.items() if s.name in computed}
        if any(len(items(values[name])) > len(items(each)) for name, each in tensors.items()):
            return Results(failure="the kernel leaves out one of the example's outputs")
        used = kernel.name, tuple(chosen[1].values())
        return Results("kernel", tensors, is_binding=True, kernel=used)

    def _by_golden(
        self, page: Path, target: Target, operator: Operator, values: dict[str, Any]
    ) -> Results:
        assert self._profile.goldens and target.product
        scalars = [p.name for p in operator.parameters if p.base == "aclScalar"]
        outputs, soc = list(operator.outputs), target.product.soc
        call = GoldenCall(operator.name, values, outputs, scalars, soc, with_data=True)
        run = self._profile.goldens.run(golden_file(page), call)
        if run.failure:
            return Results(failure=f"the golden {run.failure}")
        return _in_order("golden", operator, values, run.results)

    def _by_torch(self, operator: Operator, values: dict[str, Any]) -> Results:
        assert self._profile.aten
        inputs = {name: value for name, value in values.items() if name not in operator.outputs}
        [run] = self._profile.aten.run(operator.name, [inputs], with_data=True)
        if run.failure:
            return Results(failure=run.failure)
        return _in_order("torch", operator, values, run.results)


def _is_usable(spec: TensorSpec | ScalarSpec, value: object) -> bool:
    if isinstance(spec, TensorSpec):
        return is_typed(value) or (value is None and spec.is_optional)
    return fits(spec, value)


def _in_order(
    reference: str, operator: Operator, values: dict[str, Any], results: Sequence[TensorType]
) -> Results:
    """Give results that have no names to the outputs, if their number and dtypes leave no doubt."""
    names = operator.outputs or [name for name in values if name.endswith("Ref")]
    wanted = [tensor for name in names for tensor in items(values[name])]
    if not wanted or [t.dtype for t in wanted] != [t.dtype for t in results]:
        return Results(failure="the reference has other outputs than the example")
    rest = iter(results)
    return Results(reference, {name: [next(rest) for _ in items(values[name])] for name in names})
