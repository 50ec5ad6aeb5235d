"""The signature and the claims of an operator that has no kernel."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from sphinx_npu.audit.claims.repository_operators import RepositoryOperator
from sphinx_npu.findings import did_you_mean
from sphinx_npu.ops import dtypes
from sphinx_npu.ops.aten.reference import Aten
from sphinx_npu.ops.calling import items
from sphinx_npu.ops.claim_syntax import Claim, TensorType, is_typed, spelled_results
from sphinx_npu.ops.claims.dynamic import admits
from sphinx_npu.ops.claims.matching import check_order, false_claim
from sphinx_npu.products.catalog import Product
from sphinx_npu.source.declarations import Member
from sphinx_npu.source.host.first_phase import Result
from sphinx_npu.source.host.limits import TENSORS

#: For each tensor, its dtypes, and for each of those the products that have it.
Dtypes = Mapping[str, Mapping[str, list[str]]]
_PYTHON_TYPES: dict[str, tuple[str, tuple[type, ...]]] = {
    "bool": ("bool", (bool,)),
    "char": ("str", (str,)),
    "aclDataType": ("dtype", (str, int)),
    "aclIntArray": ("list[int]", (tuple,)),
    "aclFloatArray": ("list[float]", (tuple,)),
    "aclBoolArray": ("list[bool]", (tuple,)),
    "aclScalarList": ("list[float]", (tuple,)),
    **dict.fromkeys(("aclScalar", "float", "double"), ("float", (int, float))),
}


def _python_type(parameter: Member) -> tuple[str, tuple[type, ...]]:
    other = ("int", (int,)) if "int" in parameter.base else (parameter.type, (object,))
    return _PYTHON_TYPES.get(parameter.base, other)


def dtypes_on(operator: RepositoryOperator, products: Sequence[Product]) -> Dtypes:
    """Return the dtypes of each tensor for which they are known on all of the products."""
    each = {product.id: operator.dtypes(product) for product in products}
    return {
        name: {
            dtype: [product for product, its in each.items() if dtype in its[name]]
            for found in each.values()
            for dtype in found[name]
        }
        for name in (parameter.name for parameter in operator.parameters)
        if each and all(name in found for found in each.values())
    }


def signature(operator: RepositoryOperator, listed: Dtypes) -> str:
    """Write an operator's signature like a kernel's, but without `T`: shared dtypes are unknown.

    A tensor whose dtypes the code does not list shows as `Tensor`.
    """

    def annotation(parameter: Member) -> str:
        if parameter.base not in TENSORS:
            return _python_type(parameter)[0]
        union = " | ".join(listed.get(parameter.name, ()))
        text = f"{f'({union})' if '|' in union else union}[...]" if union else "Tensor"
        return f"list[{text}]" if parameter.base == "aclTensorList" else text

    inputs = ", ".join(
        f"{parameter.name}: {annotation(parameter)}" for parameter in operator.inputs
    )
    results = ", ".join(f"{p.name}: {annotation(p)}" for p in operator.results)
    return f"{operator.name}({inputs}) -> {f'({results})' if operator.results[1:] else results}"


def check_form(claim: Claim, operator: RepositoryOperator) -> None:
    """Raise `ClaimError` for an argument that the header refuses. Any may be left out."""
    inputs = {parameter.name: parameter for parameter in operator.inputs}
    known = f"the parameters are {', '.join(inputs)}"
    for name, value in (claim.arguments or {}).items():
        if name not in inputs:
            raise false_claim(f"{name} is no parameter ({known}){did_you_mean(name, inputs)}")
        base, (type_name, types) = inputs[name].base, _python_type(inputs[name])
        if value is None and inputs[name].pointers:
            continue
        if base in TENSORS and not isinstance(value, TensorType if base == "aclTensor" else list):
            usage = "float16[2,4]" if base == "aclTensor" else "[float16[2,4], float16[3]]"
            raise false_claim(f"{name} is an {base}; write it as in {name}: {usage}")
        if base not in TENSORS and is_typed(value):
            raise false_claim(f"{name} is no tensor; write it as {name}=value")
        if base not in TENSORS and not isinstance(value, types):
            raise false_claim(f"{name} must be {type_name}, not {value!r}")
    check_order(claim, list(inputs), [result.name for result in operator.results])


def run_in_torch(aten: Aten, operator: RepositoryOperator, claim: Claim, product: Product) -> str:
    """Run a claim in PyTorch, and raise `ClaimError` if the results contradict it.

    Return "" if they confirm it, and otherwise why they say nothing.
    """
    given = claim.arguments or {}
    [run] = aten.run(
        operator.name, [{p.name: given[p.name] for p in operator.inputs if p.name in given}]
    )
    claimed = [tensor for typed in claim.results for tensor in items(typed)]
    if run.failure or len(run.results) < len(claimed):
        return run.failure or f"{run.name} has fewer results"
    # The caller chooses an output's dtype, if the result can be cast to it.
    for ours, result in zip(claimed, run.results, strict=False):
        if not dtypes.can_cast(result.dtype, ours.dtype):
            return f"{run.name} returned {result.dtype}, which is not cast to {ours.dtype}"
    theirs = [replace(t, dtype=ours.dtype) for ours, t in zip(claimed, run.results, strict=False)]
    if all(map(admits, claimed, theirs)):
        return ""
    returned = f"{run.name} returned {spelled_results(theirs)}"
    is_reshaped = all(
        isinstance(o, TensorType) and o.size == t.size for o, t in zip(claimed, theirs, strict=True)
    )
    other = replace(claim, results=tuple(theirs))
    is_refused = operator.judge(other, product).result is Result.REFUSED
    if run.is_dynamic or is_reshaped or is_refused or len(claimed) != len(claim.results):
        return f"{returned}, by a convention of its own"
    raise false_claim(f"{returned}, not {spelled_results(claim.results)}")
