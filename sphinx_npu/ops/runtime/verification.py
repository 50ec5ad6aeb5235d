"""Run a kernel on its own cases, in each choice of dtypes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from sphinx_npu.ops import dtypes
from sphinx_npu.ops.annotations import Tensor
from sphinx_npu.ops.calling import (
    KernelFault,
    Rejected,
    Result,
    call,
    check_result_dtypes,
    describe,
    describe_error,
    each,
    items,
    noting_constraints,
)
from sphinx_npu.ops.cases import Case
from sphinx_npu.ops.claim_syntax import Claim, TensorType
from sphinx_npu.ops.definition import Binding, Kernel


@dataclass
class Verification:
    """What running a kernel on its own cases has shown."""

    fault: str | None = None
    #: What could not be run, such as a dtype's name.
    unchecked: set[str] = field(default_factory=set)
    #: The reasons of the `require` calls that the cases reached, in order.
    constraints: dict[str, None] = field(default_factory=dict)
    #: For each reason, a call that was rejected for it.
    refusals: dict[str, Claim] = field(default_factory=dict)
    #: The return code of each reason that has its own.
    codes: dict[str, int] = field(default_factory=dict)
    #: A call of an example, with the numbers that went in and came out.
    worked: Claim | None = None

    def absorb(self, other: Verification) -> None:
        self.fault = self.fault or other.fault
        self.unchecked |= other.unchecked
        self.constraints |= other.constraints
        self.refusals |= {r: call for r, call in other.refusals.items() if r not in self.refusals}
        self.codes |= other.codes
        self.worked = self.worked or other.worked


def verify(
    kernel: Kernel,
    values: Mapping[str, object],
    bindings: Sequence[Binding],
    max_elements: int,
    done: dict[object, Verification],
) -> Verification:
    """Run a kernel's cases in each binding, up to the first fault.

    `done` keeps the kernel's runs, since products share most of their dtypes.
    """
    alike = defaultdict(list)
    # The first run gives the worked example, which reads best in float32.
    for binding in sorted(bindings, key=lambda b: -list(b.values()).count("float32")):
        alike[tuple(binding[variable] for variable in kernel.chosen_variables)].append(binding)
    total = Verification()
    for group in alike.values():
        for binding in group:
            key = repr((values, max_elements, [list(b.values()) for b in (binding, *group)]))
            if key not in done:
                done[key] = _Verifier(kernel, values, binding, group).verified(max_elements)
            total.absorb(done[key])
            if total.fault:
                return total
    return total


def tensors_of(kernel: Kernel, case: Case, binding: Binding) -> dict[str, Any] | None:
    """Return a case's arguments in a binding's dtypes, or None if they cannot hold its numbers."""
    arguments: dict[str, Any] = {n: v for n, v in case.arguments.items() if n not in kernel.flags}
    for spec in kernel.inputs:
        if (value := arguments.get(spec.name)) is None:
            continue
        tensors = [
            _cast(item, binding[spec.dtype]) for item in (value if spec.is_list else [value])
        ]
        if any(tensor is None for tensor in tensors):
            return None
        arguments[spec.name] = tensors if spec.is_list else tensors[0]
    return arguments


def _cast(numbers: object, dtype: str) -> Tensor | None:
    literal = np.asarray(numbers)
    if literal.dtype.kind == "c" and not dtype.startswith("complex"):
        return None
    with np.errstate(all="ignore"):
        tensor = literal.astype(dtypes.implementation(dtype))
    if dtypes.is_exact(dtype) and (tensor.astype(literal.dtype) != literal).any():
        return None
    if not dtypes.is_exact(dtype) and (np.isfinite(literal) & ~np.isfinite(tensor)).any():
        return None
    return None if dtype.startswith("uint") and (literal < 0).any() else tensor


@dataclass
class _Verifier:
    kernel: Kernel
    values: Mapping[str, object]
    binding: Binding
    bindings: Sequence[Binding]
    result: Verification = field(default_factory=Verification)
    #: The case at hand, for messages.
    current: str = ""

    @property
    def dtype_names(self) -> str:
        return ", ".join(self.binding.values())

    def verified(self, max_elements: int) -> Verification:
        try:
            with noting_constraints(self.result.constraints):
                self._check_all(max_elements)
        except KernelFault as fault:
            self.result.fault = f"{self.current} in {self.dtype_names}: {fault}"
        except Exception as error:
            cause = describe_error(error, self.kernel.place[0])
            self.result.fault = f"{self.current} cannot be used: {cause}"
        return self.result

    def _check_all(self, max_elements: int) -> None:
        matched = [self._matches(case) for case in self._numbered("example", self.kernel.examples)]
        if not any(matched):
            self.result.unchecked.add(self.dtype_names)
        for case in self._numbered("reject", self.kernel.rejects):
            self._check_rejected(case)
        if self.kernel.probes:
            self.current = "a probe"
            for case in self.kernel.probes(self.values):
                if any(np.size(np.asarray(v)) > max_elements for v in case.arguments.values()):
                    self.result.unchecked.add(f"probes above {max_elements} elements")
                    break
                self.current = f"the probe with {case.note}" if case.note else "a probe"
                self._matches(case)

    def _numbered(self, kind: str, cases: Iterable[Case]) -> Iterator[Case]:
        for number, case in enumerate(cases, 1):
            self.current = f"{kind} {number}"
            # A case that gives a flag is for the products on which it has that value.
            flags = self.kernel.flags.keys() & case.arguments.keys()
            if all(case.arguments[name] == self.values[name] for name in flags):
                yield case

    def _matches(self, case: Case) -> bool:
        """Run a case and compare its results. Return False if the dtypes cannot hold it."""
        kernel = self.kernel
        if (arguments := tensors_of(kernel, case, self.binding)) is None:
            return False
        # Taken before the call, which may write to its inputs.
        shown = None if self.result.worked else self._as_claimed(arguments, with_data=True)
        try:
            results = call(kernel, self.values, self.binding, arguments)
        except Rejected as reason:
            raise KernelFault(f"the kernel rejected it: {reason}") from None
        check_result_dtypes(kernel, results, self.binding, self.bindings)
        expected: Any = case.out if len(results) > 1 else [case.out]
        for result, literal in zip(results, expected, strict=True):
            self._compare(result, literal)
        if shown is not None:
            computed = [each(lambda t: TensorType.of(t, with_data=True), r) for r in results]
            self.result.worked = Claim(kernel.name, shown, tuple(computed))
        return True

    def _compare(self, result: Result, literal: Any) -> None:
        wanted = [] if literal is None else literal if isinstance(result, list) else [literal]
        if len(items(result)) != len(wanted):
            counts = f"{len(items(result))} tensors, expected {len(wanted)}"
            raise KernelFault(f"the kernel returned {counts}")
        for tensor, expected in zip(items(result), map(np.asarray, wanted), strict=True):
            if tensor.shape != expected.shape:
                shape = f"the shape {dtypes.describe('', expected.shape)}"
                raise KernelFault(f"the kernel returned {describe(tensor)}, expected {shape}")
            if not self._is_close(tensor, expected):
                numbers = f"{_brief(tensor)}, expected {_brief(expected)}"
                raise KernelFault(f"the kernel returned {numbers}")

    def _is_close(self, result: Tensor, expected: Tensor) -> bool:
        if dtypes.is_exact(result.dtype.name):
            return bool(result.tolist() == expected.tolist())
        tolerance = max(map(dtypes.tolerance, self.binding.values()))
        wide = result.astype(np.complex128 if result.dtype.kind == "c" else np.float64)
        # Near zero the error is that of the larger terms, for which the other results stand.
        scale = min(float(np.abs(expected[np.isfinite(expected)]).max(initial=0)), 1) or 1
        slack = scale * tolerance / 16
        return np.allclose(wide, expected, rtol=tolerance, atol=slack, equal_nan=True)

    def _check_rejected(self, case: Case) -> None:
        if (arguments := tensors_of(self.kernel, case, self.binding)) is None:
            return
        try:
            call(self.kernel, self.values, self.binding, arguments)
        except Rejected as rejected:
            refused = Claim(self.kernel.name, self._as_claimed(arguments, with_data=False))
            self.result.refusals.setdefault(rejected.reason, refused)
            self.result.codes |= {rejected.reason: rejected.code} if rejected.code else {}
            return
        raise KernelFault("the kernel accepted it")

    def _as_claimed(self, arguments: Mapping[str, Any], *, with_data: bool) -> dict[str, object]:
        claimed = {name: arguments[name] for name in self.kernel.parameters if name in arguments}
        for name in claimed.keys() & {spec.name for spec in self.kernel.inputs}:
            claimed[name] = each(lambda t: TensorType.of(t, with_data=with_data), claimed[name])
        # A claim keeps lists for tensors.
        for name in claimed.keys() - {spec.name for spec in self.kernel.inputs}:
            if isinstance(claimed[name], list):
                claimed[name] = tuple(claimed[name])
        return claimed


def _brief(tensor: Tensor) -> str:
    if tensor.size > 12:
        return f"{tensor.ravel()[:12].tolist()} and {tensor.size - 12} more"
    return str(tensor.tolist())
