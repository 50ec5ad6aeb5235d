"""Check a page against its repository's own `tests/assets/golden.py`, on request and as advice."""

from __future__ import annotations

import hashlib
from dataclasses import replace
from pathlib import Path

from sphinx_npu.audit.aclnn.allowed import Allowed, leave_unchecked
from sphinx_npu.audit.aclnn.goldens.golden_arguments import GoldenCall
from sphinx_npu.audit.aclnn.goldens.golden_worker import GoldenRun, run_golden
from sphinx_npu.audit.aclnn.inputs import Inputs, ProductClaims, from_table, output_names, retyped
from sphinx_npu.audit.aclnn.page import PageFunction
from sphinx_npu.findings import Code
from sphinx_npu.ledger import Recorder
from sphinx_npu.ops import dtypes
from sphinx_npu.ops.calling import items
from sphinx_npu.ops.claim_syntax import is_typed, spelled
from sphinx_npu.ops.runtime.library import versions
from sphinx_npu.ops.runtime.runner import Runner
from sphinx_npu.ops.runtime.worker import WorkerLost, WorkerProcess
from sphinx_npu.products.target import Target
from sphinx_npu.source.host.conventions import operator_folder


def golden_file(page: Path) -> Path:
    """Return where the golden script of a page's operator would be."""
    return operator_folder(page) / "tests/assets/golden.py"


class Goldens:
    """Runs golden scripts in a worker process, and compares their results with pages."""

    def __init__(self, runner: Runner) -> None:
        self.runner = runner
        # Not the kernels' worker: a golden may change anything in its process.
        self.worker = WorkerProcess(runner.limits.timeout, quiet=True)
        self._lost: dict[Path, str] = {}
        self._versions = versions(["torch", "tensorflow", "scipy"])

    def check(
        self,
        recorder: Recorder,
        page: Path,
        function: PageFunction,
        claims: list[ProductClaims],
    ) -> str | None:
        """Run a function's claims with its golden. Return why nothing could be run, or None."""
        path = golden_file(page)
        if not path.is_file():
            return "the operator has neither a kernel nor a golden"
        reasons, ran = {}, False
        for target, found, examples in claims:
            inputs = examples[0] if examples else from_table(found)
            reason = self._check_product(recorder, path, function, target, found, inputs)
            ran |= reason is None
            reasons[target.label] = reason
        for target, found, _ in claims if ran else ():
            if reason := reasons[target.label]:
                leave_unchecked(recorder, found, reason, target.label)
        return None if ran else next(filter(None, reasons.values()), None)

    def _check_product(
        self,
        recorder: Recorder,
        path: Path,
        function: PageFunction,
        target: Target,
        found: dict[str, Allowed],
        inputs: Inputs,
    ) -> str | None:
        names = [parameter.name for parameter in function.arguments]
        if unknown := [name for name in names if name not in inputs.values]:
            return f"the page gives no value for {', '.join(unknown)} to call the golden with"
        tensors = [t for value in inputs.values.values() if is_typed(value) for t in items(value)]
        if any(tensor.size > self.runner.limits.max_elements for tensor in tensors):
            return "the example is too large to run"
        outputs = output_names(function, found)
        scalars = [p.name for p in function.arguments if p.base == "aclScalar"]
        assert target.product is not None
        values = {name: inputs.values[name] for name in names}
        call = GoldenCall(function.operator, values, outputs, scalars, target.product.soc)
        line, products = inputs.line or function.prototype.line, [target.label]

        run = self.run(path, call)
        if run.is_misconduct:
            recorder.report(
                line, Code.KERNEL_GOLDEN, f"the golden of {call.operator} {run.failure}"
            )
        if run.failure:
            return f"the golden {run.failure}"
        # Sizes, not shapes: a golden follows the device's kernel, which may flatten axes.
        given = [t for name in outputs for t in items(values[name])]
        given = given or [t for name in names if name.endswith("Ref") for t in items(values[name])]
        subject = "example" if inputs.line else "a call"
        both = f"outputs are {spelled(given)}, but the golden returns {spelled(run.results)}"
        if not inputs.line or [t.size for t in given] == [t.size for t in run.results]:
            recorder.executed(line, subject, "golden", products)
        else:
            recorder.unchecked(line, subject, f"its {both}", products)
            # With another number of results, nothing says which is which.
            if len(given) == len(run.results):
                recorder.report(line, Code.KERNEL_GOLDEN, f"the example's {both}")
        self._check_dtypes(recorder, path, call, found, products)
        return None

    def _check_dtypes(
        self,
        recorder: Recorder,
        path: Path,
        call: GoldenCall,
        found: dict[str, Allowed],
        products: list[str],
    ) -> None:
        """Try each input in each of its dtypes, together with the inputs that had the same one."""
        returned: dict[str, set[str]] = {name: set() for name in call.outputs}
        tensors = sorted(
            (a for a in found.values() if a.is_tensor), key=lambda a: a.parameter.name in returned
        )
        for allowed in tensors:
            name = allowed.parameter.name
            for dtype, line in allowed.dtypes.items():
                failure: str | None = None
                if name in returned:
                    failure = None if dtype in returned[name] else "the golden never returned it"
                elif not call.values[name]:
                    failure = "the example leaves the tensor out"
                elif dtype in dtypes.MISSING:
                    failure = dtypes.why_missing([dtype])
                else:
                    run = self.run(
                        path, replace(call, values=retyped(call.values, name, dtype, found))
                    )
                    failure = run.failure and f"the golden {run.failure}"
                    for output, result in zip(call.outputs, run.results, strict=False):
                        returned[output].add(result.dtype)
                if failure:
                    recorder.unchecked(line, f"{name}: {dtype}", failure, products)
                else:
                    recorder.executed(line, f"{name}: {dtype}", "golden", products)

    def run(self, path: Path, call: GoldenCall) -> GoldenRun:
        try:
            if path in self._lost:
                raise WorkerLost(self._lost[path])
            source = b"".join(file.read_bytes() for file in sorted(path.parent.glob("*.py")))
            # Most goldens never ask which chip they stand for, and then one run serves all.
            call = call if b"soc" in source.lower() else replace(call, soc="")
            key = self.runner.library.fingerprint, self._versions, hashlib.sha256(source).digest()
            return self.runner.cache.get(
                (key, call),
                lambda: self.worker.call(run_golden, path, call),
                keep=lambda run: not run.failure,
            )
        except WorkerLost as lost:
            self._lost[path] = str(lost)
            return GoldenRun(failure=str(lost), is_misconduct=True)
        except OSError as error:
            return GoldenRun(failure=f"cannot be read ({error.strerror})")
