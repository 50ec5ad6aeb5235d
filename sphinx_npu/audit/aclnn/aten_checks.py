"""Run a page's example in PyTorch. Its conventions are not aclnn's, so nothing is a finding."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from sphinx_npu.audit.aclnn.allowed import leave_unchecked
from sphinx_npu.audit.aclnn.inputs import ProductClaims, from_table, output_names, retyped
from sphinx_npu.audit.aclnn.page import PageFunction
from sphinx_npu.ledger import Recorder
from sphinx_npu.ops.aten.reference import Aten
from sphinx_npu.ops.calling import items
from sphinx_npu.ops.claim_syntax import is_typed, spelled


def run_example(
    recorder: Recorder, aten: Aten, function: PageFunction, claims: Sequence[ProductClaims]
) -> str | None:
    """Run the example in PyTorch in each dtype.

    Return why nothing could be run, or None. Without a usable example, the table gives the tensors.
    """
    if not claims:
        return "the page supports no product"
    _, found, examples = next((each for each in claims if each.examples), claims[0])
    outputs = output_names(function, found)
    tensors = [name for name, each in found.items() if each.is_tensor and name not in outputs]
    usable = (each for each in examples if each.values.keys() >= {*tensors})
    inputs = next(usable, None) or from_table(found)
    names = (parameter.name for parameter in function.arguments if parameter.name not in outputs)
    values = {name: inputs.values[name] for name in names if name in inputs.values}
    [run] = aten.run(function.operator, [values])
    if run.failure:
        return run.failure
    if inputs.line:
        written = outputs or [name for name in values if name.endswith("Ref")] or tensors[:1]
        given = [tensor for name in written for tensor in items(inputs.values.get(name))]
        # Sizes, and only of the results that both have: PyTorch adds some, and drops axes of 1.
        pairs = list(zip(filter(is_typed, given), run.results, strict=False))
        if not pairs or any(ours.size != theirs.size for ours, theirs in pairs):
            both = f"{spelled(given)}, and those of {run.name} {spelled(run.results)}"
            recorder.unchecked(inputs.line, "example", f"its outputs are {both}")
            return f"{run.name} has other conventions"
        audience = [each.target.label for each in claims if inputs in each.examples]
        recorder.executed(inputs.line, "example", "torch", audience)
    for target, allowed, _ in claims:
        cases = [
            (name, dtype, at)
            for name, each in allowed.items()
            if each.is_tensor and values.get(name)
            for dtype, at in each.dtypes.items()
        ]
        calls = [retyped(values, name, dtype, allowed) for name, dtype, _ in cases]
        rest = {name: replace(each, settled={*each.settled}) for name, each in allowed.items()}
        for (name, dtype, at), other in zip(cases, aten.run(function.operator, calls), strict=True):
            if not other.failure:
                recorder.executed(at, f"{name}: {dtype}", "torch", [target.label])
                rest[name].settled.add(dtype)
        leave_unchecked(recorder, rest, f"{run.name} was not run in it", target.label)
    return None
