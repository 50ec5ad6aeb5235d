"""Call a kernel for a page's claims, and record what became of each."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from sphinx_npu.findings import Code
from sphinx_npu.ledger import Recorder
from sphinx_npu.ops import dtypes
from sphinx_npu.ops.calling import each
from sphinx_npu.ops.claim_syntax import TensorType
from sphinx_npu.ops.definition import Binding, Kernel
from sphinx_npu.ops.runtime.execution import Execution
from sphinx_npu.ops.runtime.runner import Runner, unimplemented
from sphinx_npu.products.target import Target

Arguments = dict[str, Any]


@dataclass
class Refusals:
    """What a kernel refuses on one page. Products and dtypes that share a cause share a finding."""

    recorder: Recorder
    _products: dict[tuple[int, str], dict[str, None]] = field(
        default_factory=lambda: defaultdict(dict)
    )

    def add(self, line: int, subject: str, message: str, label: str, shown_at: int = 0) -> None:
        self.recorder.failed(line, subject, "kernel", message, [label])
        self._products[shown_at or line, message][label] = None

    def report(self) -> None:
        for (line, message), products in self._products.items():
            self.recorder.report(line, Code.KERNEL_PAGE, f"on {', '.join(products)}, {message}")


def typed_as(kernel: Kernel, arguments: Arguments, binding: Binding) -> Arguments:
    """Return the arguments with the dtypes of a binding, and the same shapes."""
    typed = dict(arguments)
    for spec in kernel.inputs:
        if spec.name in typed:
            dtype = binding[spec.dtype]
            typed[spec.name] = each(lambda t, d=dtype: replace(t, dtype=d), typed[spec.name])  # type: ignore[misc]
    return typed


def own_arguments(kernel: Kernel) -> Arguments:
    """Return the arguments of the kernel's own first example."""
    given = kernel.examples[0].arguments.items()
    arguments: Arguments = {name: value for name, value in given if name not in kernel.flags}
    for spec in kernel.inputs:
        if (value := arguments.get(spec.name)) is not None:
            tensors = [np.asarray(item) for item in (value if spec.is_list else [value])]
            types = [TensorType.of(tensor, with_data=True) for tensor in tensors]
            arguments[spec.name] = types if spec.is_list else types[0]
    return arguments


def execute_all(
    runner: Runner, kernel: Kernel, target: Target, calls: list[tuple[Binding, Arguments]]
) -> list[Execution]:
    """Run each distinct call once. A call in a dtype that NumPy lacks has no results."""
    keys = [(tuple(binding.values()), id(arguments)) for binding, arguments in calls]
    distinct = {
        key: (binding, typed_as(kernel, arguments, binding))
        for key, (binding, arguments) in zip(keys, calls, strict=True)
        if not unimplemented(binding)
    }
    runs = runner.execute(kernel, target, list(distinct.values())) if distinct else []
    by_key = dict(zip(distinct, runs, strict=True))
    return [by_key.get(key, Execution()) for key in keys]


def record_run(
    refusals: Refusals, target: Target, line: int, subject: str, binding: Binding, run: Execution
) -> None:
    """Record a claim as executed, failed or unchecked, by how the kernel's run ended."""
    recorder, products = refusals.recorder, [target.label]
    if missing := unimplemented(binding):
        recorder.unchecked(line, subject, dtypes.why_missing(missing), products)
    elif run.fault:
        refusals.add(line, subject, f"{subject} cannot be run: {run.fault}", target.label)
    elif not run.results:
        reason = f"the inputs do not suit this dtype: {run.rejected or 'too large'}"
        recorder.unchecked(line, subject, reason, products)
    else:
        recorder.executed(line, subject, "kernel", products)
