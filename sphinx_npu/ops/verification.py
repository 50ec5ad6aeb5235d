"""Run a kernel against its own cases, in every dtype that a product supports."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from sphinx_npu.ops import dtypes
from sphinx_npu.ops.annotations import Tensor
from sphinx_npu.ops.calling import KernelFault, call, describe, describe_error, values_for
from sphinx_npu.ops.cases import Case
from sphinx_npu.ops.definition import Binding, Kernel, Rejected, TensorSpec
from sphinx_npu.products.target import Target


@dataclass
class Verification:
    fault: str | None = None
    #: What could not be run, such as a dtype's name.
    unchecked: set[str] = field(default_factory=set)


def verify(kernel: Kernel, target: Target, max_elements: int) -> Verification:
    result = Verification()
    bindings = kernel.bindings(target)
    for binding in bindings:
        if missing := unimplemented(binding):
            result.unchecked |= missing
            continue
        run = _Run(kernel, target, binding, allowed_results(kernel, bindings, binding))
        try:
            run.check_all(result, max_elements)
        except KernelFault as fault:
            result.fault = f"{run.current} in {run.dtype_names}: {fault}"
        except Exception as error:
            result.fault = f"{run.current} cannot be used: {describe_error(error, kernel.place[0])}"
        if result.fault:
            break
    return result


def unimplemented(binding: Binding) -> set[str]:
    return {name for name in binding.values() if dtypes.IMPLEMENTATIONS[name] is None}


def allowed_results(kernel: Kernel, bindings: list[Binding], chosen: Binding) -> set[str]:
    """The result dtypes that the signature allows for the dtypes that the kernel was given."""
    given = [*(tensor.dtype for tensor in kernel.tensors[:-1]), *kernel.dtype_parameters.values()]
    return {
        binding[kernel.result.dtype]
        for binding in bindings
        if all(binding[variable] == chosen[variable] for variable in given)
    }


def check_result_dtype(result: Tensor, allowed: set[str]) -> None:
    if result.dtype.name not in allowed:
        declared = " or ".join(sorted(allowed))
        raise KernelFault(f"the kernel returned {describe(result)}, but declares {declared}")


@dataclass
class _Run:
    kernel: Kernel
    target: Target
    binding: Binding
    result_dtypes: set[str]
    #: The case at hand, for messages.
    current: str = ""

    @property
    def dtype_names(self) -> str:
        return ", ".join(self.binding.values())

    def check_all(self, result: Verification, max_elements: int) -> None:
        matched = [self._matches(case) for case in self._numbered("example", self.kernel.examples)]
        if not any(matched):
            result.unchecked.add(self.dtype_names)
        for case in self._numbered("reject", self.kernel.rejects):
            self._is_rejected(case)
        if self.kernel.probes:
            self.current = "a probe"
            for case in self.kernel.probes(values_for(self.kernel, self.target)):
                if any(np.size(np.asarray(v)) > max_elements for v in case.arguments.values()):
                    result.unchecked.add(f"probes above {max_elements} elements")
                    break
                self.current = f"the probe with {case.note}" if case.note else "a probe"
                self._matches(case)

    def _numbered(self, kind: str, cases: Iterable[Case]) -> Iterator[Case]:
        for number, case in enumerate(cases, 1):
            self.current = f"{kind} {number}"
            yield case

    def _matches(self, case: Case) -> bool:
        """False if these dtypes cannot hold the case's numbers."""
        if (arguments := self._arguments(case)) is None:
            return False
        try:
            result = call(self.kernel, self.target, self.binding, arguments)
        except Rejected as reason:
            raise KernelFault(f"the kernel rejected it: {reason}") from None
        check_result_dtype(result, self.result_dtypes)
        expected = np.asarray(case.out)
        if result.shape != expected.shape:
            shape = dtypes.describe("", expected.shape)
            raise KernelFault(f"the kernel returned {describe(result)}, expected the shape {shape}")
        if not self._is_close(result, expected):
            raise KernelFault(f"the kernel returned {_brief(result)}, expected {_brief(expected)}")
        return True

    def _is_close(self, result: Tensor, expected: Tensor) -> bool:
        if dtypes.is_exact(result.dtype.name):
            return bool(result.tolist() == expected.tolist())
        tolerance = max(map(dtypes.tolerance, self.binding.values()))
        wide = result.astype(np.complex128 if result.dtype.kind == "c" else np.float64)
        return np.allclose(wide, expected, rtol=tolerance, atol=tolerance / 16, equal_nan=True)

    def _is_rejected(self, case: Case) -> None:
        if (arguments := self._arguments(case)) is None:
            return
        try:
            call(self.kernel, self.target, self.binding, arguments)
        except Rejected:
            return
        raise KernelFault("the kernel accepted it")

    def _arguments(self, case: Case) -> dict[str, object] | None:
        arguments = dict(case.arguments)
        for name, value in case.arguments.items():
            spec = self.kernel.parameters[name]
            if isinstance(spec, TensorSpec) and value is not None:
                dtype, literal = self.binding[spec.dtype], np.asarray(value)
                with np.errstate(all="ignore"):
                    arguments[name] = tensor = literal.astype(dtypes.IMPLEMENTATIONS[dtype])
                if dtypes.is_exact(dtype) and (tensor.astype(literal.dtype) != literal).any():
                    return None
        return arguments


def _brief(tensor: Tensor) -> str:
    if tensor.size > 12:
        return f"{tensor.ravel()[:12].tolist()} and {tensor.size - 12} more"
    return str(tensor.tolist())
