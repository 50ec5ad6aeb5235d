"""Run calls as ATen operators, in a worker process."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from sphinx_npu.ops.aten.aten_worker import AtenCall, AtenRun, run_aten
from sphinx_npu.ops.calling import items
from sphinx_npu.ops.claim_syntax import is_typed
from sphinx_npu.ops.runtime.library import versions
from sphinx_npu.ops.runtime.runner import Runner
from sphinx_npu.ops.runtime.worker import WorkerLost, WorkerProcess

_MAX_ELEMENTS = 2**24


class Aten:
    """Runs aclnn calls in PyTorch, and caches their results."""

    def __init__(self, runner: Runner, chosen: Mapping[str, str]) -> None:
        """Prepare the worker. `chosen` names the ATen operator for some aclnn ones."""
        self._cache, self._chosen = runner.cache, chosen
        self._max_elements = min(runner.limits.max_elements, _MAX_ELEMENTS)
        # Not the kernels' worker, which would hold PyTorch's memory, and be lost with its crashes.
        self.worker = WorkerProcess(runner.limits.timeout, quiet=True)
        self.fingerprint = versions(["torch"]), sorted(chosen.items())

    def run(
        self, operator: str, calls: Sequence[dict[str, Any]], *, with_data: bool = False
    ) -> list[AtenRun]:
        given = (v for values in calls for v in values.values() if is_typed(v))
        if any(tensor.size > self._max_elements for value in given for tensor in items(value)):
            return [AtenRun(failure="it is too large to run")] * len(calls)
        chosen = self._chosen.get(operator, "")
        sent = [AtenCall(operator, values, chosen, with_data) for values in calls]
        try:
            return self._cache.get(
                (self.fingerprint, sent), lambda: self.worker.call(run_aten, sent)
            )
        except WorkerLost as lost:
            return [AtenRun(failure=f"PyTorch {lost}")] * len(calls)
