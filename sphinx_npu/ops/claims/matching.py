"""Check a claim against a kernel's signature, before anything runs."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from sphinx_npu.findings import Code, did_you_mean
from sphinx_npu.ops import dtypes
from sphinx_npu.ops.calling import Rejected, check_shapes, items
from sphinx_npu.ops.claim_syntax import Claim, TensorType, is_typed, spelled
from sphinx_npu.ops.definition import REQUIRED, Binding, Kernel, ScalarSpec, TensorSpec
from sphinx_npu.ops.runtime.runner import unimplemented
from sphinx_npu.products.target import Target

UNSEEN = "no product sees this claim"


class ClaimError(Exception):
    """A claim is false or cannot be checked. It carries the code of its finding."""

    def __init__(self, code: Code, reason: str) -> None:
        super().__init__(reason)
        self.code = code


def false_claim(reason: str) -> ClaimError:
    """Return the error for a claim that is false."""
    return ClaimError(Code.KERNEL_CLAIM_FALSE, reason)


def kernel_named(name: str, kernels: Mapping[str, Kernel]) -> Kernel:
    """Return the kernel of a name, or raise `ClaimError` with a suggestion."""
    if name not in kernels:
        hint = did_you_mean(name, kernels) or "; list its module in npu_kernels"
        raise ClaimError(Code.KERNEL_UNKNOWN, f"unknown operator {name}{hint}")
    return kernels[name]


def check_form(claim: Claim, kernel: Kernel) -> None:
    """Raise `ClaimError` if a claim's names, order or kinds of value do not fit the kernel."""
    _check_names(claim, kernel)
    for name, value in (claim.arguments or {}).items():
        _check_argument(kernel.parameters[name], value)


def check_sizes(claim: Claim, kernel: Kernel, max_elements: int) -> None:
    """Raise `ClaimError` if a call's fixed shapes do not fit the kernel, or are too large."""
    for typed in (*claim.tensors.values(), *claim.results):
        for tensor in items(typed):
            if isinstance(tensor, TensorType):
                _check_size(tensor, max_elements)
    try:
        sizes = check_shapes(kernel, claim.tensors)
    except Rejected as reason:
        raise false_claim(str(reason)) from None
    for index, spec in enumerate(kernel.results):
        if (shape := sizes.shape_of(spec)) is not None:
            _check_size(TensorType("the result ", shape), max_elements)
            claimed = claim.results[index] if claim.results else None
            if isinstance(claimed, TensorType) and claimed.shape != shape:
                raise false_claim(f"{spec.name} has the shape {dtypes.describe('', shape)}")


def _check_size(tensor: TensorType, max_elements: int) -> None:
    if tensor.size > max_elements:
        limit = f"npu_max_elements allows {max_elements:,} elements a tensor"
        raise ClaimError(Code.KERNEL_CLAIM_SIZE, f"{tensor} is too large to run; {limit}")


def _check_names(claim: Claim, kernel: Kernel) -> None:
    given = claim.arguments or {}
    known = f"the parameters are {', '.join(kernel.parameters)}"
    for name in given:
        if name not in kernel.parameters:
            raise false_claim(
                f"{name} is no parameter ({known}){did_you_mean(name, kernel.parameters)}"
            )
    for name, spec in kernel.parameters.items():
        if spec.default is REQUIRED and not spec.is_optional and name not in given:
            raise false_claim(f"{name} is missing ({known})")
    check_order(claim, list(kernel.parameters), [result.name for result in kernel.results])


def check_order(claim: Claim, parameters: list[str], names: list[str]) -> None:
    """Raise `ClaimError` unless the claim's tensors and results are in the operator's order."""
    if list(claim.tensors) != [name for name in parameters if name in claim.tensors]:
        raise false_claim(
            f"the tensors are in the wrong order (the parameters are {', '.join(parameters)})"
        )
    if claim.results and len(claim.results) != len(names):
        raise false_claim(
            f"the operator gives {', '.join(names)}, which is not {len(claim.results)}"
        )
    for written, name in zip(claim.result_names, names, strict=False):
        if written not in {None, name}:
            raise false_claim(f"the result is called {name}, not {written}")


def _check_argument(spec: TensorSpec | ScalarSpec, value: object) -> None:
    if isinstance(spec, TensorSpec):
        if value is None and spec.is_optional:
            return
        if spec.is_list and not isinstance(value, list):
            usage = f"write it as in {spec.name}: [float16[2,4], float16[3]]"
            raise false_claim(f"{spec.name} is a list of tensors; {usage}")
        if not spec.is_list and not isinstance(value, TensorType):
            raise false_claim(f"{spec.name} is a tensor; write it as in {spec.name}: float16[2,4]")
    elif is_typed(value):
        raise false_claim(f"{spec.name} is no tensor; write it as {spec.name}=value")
    elif not fits(spec, value):
        raise false_claim(f"{spec.name} must be {spec.type_name}, not {value!r}")


def fits(spec: ScalarSpec, value: object) -> bool:
    """Return whether a literal has a type that the parameter takes."""
    if not spec.types:
        return True
    if isinstance(value, tuple) and spec.item:
        item = ScalarSpec(name=spec.name, types=(spec.item,))
        return all(fits(item, each) for each in value)
    samples = {int: [value, 0.0], tuple: [value, []]}.get(type(value), [value])
    is_instance = any(isinstance(sample, spec.types) for sample in samples)
    return is_instance and not (isinstance(value, bool) and bool not in spec.types)


def matching_binding(claim: Claim, kernel: Kernel, target: Target) -> Binding:
    """Return the product's choice of dtypes that a claim uses, or raise `ClaimError`."""
    bindings = kernel.bindings(target)
    if not bindings:
        missing = kernel.missing_values(target)
        why = f", as it declares no {' or '.join(missing)}" if missing else ""
        raise false_claim(f"the product has no {kernel.name}{why}")
    claimed = [(spec, claim.tensors.get(spec.name)) for spec in kernel.inputs]
    given = {spec.dtype for spec, typed in claimed if typed}
    # A result's dtype that the caller chooses is an input. Any other is seen by running.
    claimed += [
        (spec, typed)
        for spec, typed in zip(kernel.results, claim.results, strict=False)
        if spec.dtype in kernel.chosen_variables and spec.dtype not in given
    ]
    settled: dict[str, None] = {}
    for spec, tensor in ((spec, tensor) for spec, typed in claimed for tensor in items(typed)):
        supported = dict.fromkeys(binding[spec.dtype] for binding in bindings)
        if tensor.dtype not in supported:
            context = f"with {', '.join(settled)}, " if settled else ""
            raise false_claim(
                f"{context}{spec.name} can be {', '.join(supported)}, not {tensor.dtype}"
            )
        bindings = [binding for binding in bindings if binding[spec.dtype] == tensor.dtype]
        settled[f"{spec.name} {tensor.dtype}"] = None
    return min(bindings, key=lambda binding: len(unimplemented(binding)))


@contextmanager
def naming(call: Claim, claim: Claim) -> Iterator[None]:
    """Say which of a dynamic claim's shapes failed."""
    try:
        yield
    except ClaimError as error:
        if call is claim:
            raise
        shapes = ", ".join(f"{name}: {spelled(typed)}" for name, typed in call.tensors.items())
        raise ClaimError(error.code, f"for {shapes}, {error}") from None
