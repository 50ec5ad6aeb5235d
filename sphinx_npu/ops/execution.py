"""Execute one claim for one product."""

from __future__ import annotations

import numpy as np

from sphinx_npu.findings import Code, did_you_mean
from sphinx_npu.ops import dtypes
from sphinx_npu.ops.annotations import Tensor
from sphinx_npu.ops.calling import KernelFault, call, check_shapes
from sphinx_npu.ops.claims import Claim, TensorType
from sphinx_npu.ops.definition import REQUIRED, Binding, Kernel, Rejected, ScalarSpec, TensorSpec
from sphinx_npu.ops.verification import allowed_results, check_result_dtype
from sphinx_npu.products.target import Target

#: Random values are drawn once and repeated. A prime, so that no row repeats the one before.
_DRAWN = 65521


class ClaimError(Exception):
    def __init__(self, code: Code, reason: str) -> None:
        super().__init__(reason)
        self.code = code


def _false(reason: str) -> ClaimError:
    return ClaimError(Code.KERNEL_CLAIM_FALSE, reason)


def check_form(claim: Claim, kernel: Kernel, max_elements: int) -> None:
    """What can be refused before anything runs, on any product."""
    for tensor in filter(None, (*claim.tensors.values(), claim.result)):
        _check_size(tensor, max_elements)
    _check_names(claim, kernel)
    for name, value in (claim.arguments or {}).items():
        _check_argument(kernel.parameters[name], value)
    try:
        shape = check_shapes(kernel, {name: t.shape for name, t in claim.tensors.items()})
    except Rejected as reason:
        raise _false(str(reason)) from None
    if shape is not None:
        _check_size(TensorType("the result ", shape), max_elements)
        if claim.result and claim.result.shape != shape:
            raise _false(f"the result has the shape {dtypes.describe('', shape)}")


def _check_size(tensor: TensorType, max_elements: int) -> None:
    if tensor.size > max_elements:
        limit = f"npu_max_elements allows {max_elements:,} elements a tensor"
        raise ClaimError(Code.KERNEL_CLAIM_SIZE, f"{tensor} is too large to run; {limit}")


def _check_names(claim: Claim, kernel: Kernel) -> None:
    given = claim.arguments or {}
    known = f"the parameters are {', '.join(kernel.parameters)}"
    for name in given:
        if name not in kernel.parameters:
            raise _false(f"{name} is no parameter ({known}){did_you_mean(name, kernel.parameters)}")
    for name, spec in kernel.parameters.items():
        if spec.default is REQUIRED and name not in given:
            raise _false(f"{name} is missing ({known})")
    if list(claim.tensors) != [name for name in kernel.parameters if name in claim.tensors]:
        raise _false(f"the tensors are in the wrong order ({known})")
    if claim.result_name not in {None, kernel.result.name}:
        raise _false(f"the result is called {kernel.result.name}, not {claim.result_name}")


def _check_argument(spec: TensorSpec | ScalarSpec, value: object) -> None:
    if isinstance(spec, TensorSpec):
        if not isinstance(value, TensorType) and not (value is None and spec.default is None):
            raise _false(f"{spec.name} is a tensor; write it as in {spec.name}: float16[2,4]")
    elif isinstance(value, TensorType):
        raise _false(f"{spec.name} is no tensor; write it as {spec.name}=value")
    elif spec.types:
        samples = {bool: [value], int: [value, 0.0], tuple: [value, []]}.get(type(value), [value])
        fits = any(isinstance(sample, spec.types) for sample in samples)
        if not fits or (isinstance(value, bool) and bool not in spec.types):
            raise _false(f"{spec.name} must be {spec.type_name}, not {value!r}")


def matching_binding(claim: Claim, kernel: Kernel, target: Target) -> Binding:
    """The product's choice of dtypes that the claim uses."""
    bindings = kernel.bindings(target)
    if not bindings:
        missing = kernel.missing_values(target)
        why = f", as it declares no {' or '.join(missing)}" if missing else ""
        raise _false(f"the product has no {kernel.name}{why}")
    claimed = [(t, claim.tensors[t.name]) for t in kernel.tensors[:-1] if t.name in claim.tensors]
    # A result dtype that the caller chooses is an input. Any other is seen by running.
    if claim.result and kernel.result.dtype in kernel.dtype_parameters.values():
        claimed.append((kernel.result, claim.result))
    settled: list[str] = []
    for spec, tensor in claimed:
        supported = dict.fromkeys(binding[spec.dtype] for binding in bindings)
        if tensor.dtype not in supported:
            context = f"with {', '.join(settled)}, " if settled else ""
            raise _false(f"{context}{spec.name} can be {', '.join(supported)}, not {tensor.dtype}")
        bindings = [binding for binding in bindings if binding[spec.dtype] == tensor.dtype]
        settled.append(f"{spec.name} {tensor.dtype}")
    return min(bindings, key=lambda b: sum(dtypes.IMPLEMENTATIONS[d] is None for d in b.values()))


def execute(claim: Claim, kernel: Kernel, target: Target, binding: Binding) -> None:
    random = np.random.default_rng(0)
    try:
        arguments = {
            name: _sample(value, random) if isinstance(value, TensorType) else value
            for name, value in (claim.arguments or {}).items()
        }
        result = call(kernel, target, binding, arguments)
        check_result_dtype(result, allowed_results(kernel, kernel.bindings(target), binding))
    except MemoryError:
        raise ClaimError(Code.KERNEL_CLAIM_SIZE, "its inputs do not fit in memory") from None
    except Rejected as reason:
        raise _false(f"the operator rejects it: {reason}") from None
    except KernelFault as fault:
        raise ClaimError(Code.KERNEL_FAILED, str(fault)) from None
    actual = TensorType(result.dtype.name, result.shape)
    if claim.result and actual != claim.result:
        raise _false(f"the kernel returned {actual}, not {claim.result}")


def _sample(tensor: TensorType, random: np.random.Generator) -> Tensor:
    count = min(tensor.size, _DRAWN)
    exact = dtypes.is_exact(tensor.dtype)
    values = random.integers(0, 2, count) if exact else random.uniform(-1, 1, count)
    return np.resize(values.astype(dtypes.IMPLEMENTATIONS[tensor.dtype]), tensor.shape)
