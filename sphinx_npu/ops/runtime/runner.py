"""Run kernels in a worker process, each distinct run once."""

from __future__ import annotations

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import TypeAlias

from sphinx_npu.cache import Cache
from sphinx_npu.findings import Code, Finding
from sphinx_npu.ops import dtypes
from sphinx_npu.ops.definition import Binding, Kernel
from sphinx_npu.ops.runtime.execution import Execution, execute
from sphinx_npu.ops.runtime.library import KernelLibrary, load_kernels, setting_place
from sphinx_npu.ops.runtime.rounding import Rounding, measure
from sphinx_npu.ops.runtime.verification import Verification, verify
from sphinx_npu.ops.runtime.worker import WorkerLost, WorkerProcess
from sphinx_npu.products.catalog import Catalog
from sphinx_npu.products.target import Target

#: A choice of dtypes, and the arguments to call with.
Call: TypeAlias = tuple[Binding, Mapping[str, object]]


@dataclass(frozen=True)
class RunLimits:
    """How large a tensor may be, and how long a kernel may run."""

    max_elements: int = 2**27
    #: Seconds for the cases of one kernel, for one claim, or for one page.
    timeout: float = 30.0


def unimplemented(binding: Binding) -> set[str]:
    """Return the dtypes of a binding that no installed library provides."""
    return dtypes.MISSING.intersection(binding.values())


class Runner:
    """Loads a project's kernels, runs them in a worker process, and caches the results."""

    def __init__(
        self,
        modules: Sequence[str],
        folder: Path,
        catalog: Catalog,
        limits: RunLimits,
        cache: Cache,
    ) -> None:
        """Load the kernels. `folder` holds conf.py, and `modules` is its `npu_kernels`."""
        self.limits = limits
        self.cache = cache
        self.worker = WorkerProcess(limits.timeout)
        self.findings: list[Finding] = []
        self._source = tuple(name for name in modules if self._is_importable(name, folder)), folder
        self.library = load_kernels(*self._source)
        self.findings += self.library.findings(catalog)
        self._verified: dict[tuple[str, str], Verification] = {}
        #: How a kernel ended its process, so that the next product need not wait for it too.
        self._lost: dict[str, str] = {}

    @property
    def kernels(self) -> dict[str, Kernel]:
        return self.library.kernels

    @property
    def has_lost_worker(self) -> bool:
        return bool(self._lost)

    def verify(self, kernel: Kernel, target: Target) -> Verification:
        """Run a kernel on its own cases, in each choice of dtypes that a product has."""
        key = kernel.name, target.label
        if key not in self._verified:
            job = self._job(kernel, target)
            missing = {name for b in kernel.bindings(target) for name in unimplemented(b)}
            size = self.limits.max_elements
            attempt = repr((kernel.name, job.values))
            try:
                if attempt in self._lost:
                    raise WorkerLost(self._lost[attempt])
                run = self.cache.get(
                    (self.library.fingerprint, job.key, size),
                    lambda: self.worker.call(_verify, job, size),
                )
            except WorkerLost as lost:
                self._lost[attempt] = str(lost)
                run = Verification(fault=f"the kernel {lost}")
            self._verified[key] = replace(run, unchecked=run.unchecked | missing)
        return self._verified[key]

    def execute(
        self, kernel: Kernel, target: Target, calls: Sequence[Call], *, with_data: bool = False
    ) -> list[Execution]:
        """Run some calls of a kernel. `with_data` asks for the numbers of the results too."""
        job = self._job(kernel, target)
        sent = [(tuple(binding.values()), arguments) for binding, arguments in calls]
        attempt = repr((job.key, sent, with_data))
        if attempt not in self._lost:
            try:
                return self.cache.get(
                    (self.library.fingerprint, attempt),
                    lambda: self.worker.call(_execute, job, sent, with_data),
                )
            except WorkerLost as lost:
                self._lost[attempt] = str(lost)
        return [Execution(fault=f"the kernel {self._lost[attempt]}")] * len(calls)

    def measure(
        self, kernel: Kernel, target: Target, binding: Binding, arguments: Mapping[str, object]
    ) -> Rounding:
        job, row = self._job(kernel, target), tuple(binding.values())
        try:
            return self.cache.get(
                (self.library.fingerprint, "rounding", job.name, job.values, row, arguments),
                lambda: self.worker.call(_measure, job, row, arguments),
            )
        except WorkerLost as lost:
            return Rounding(fault=f"the kernel {lost}")

    def _job(self, kernel: Kernel, target: Target) -> _KernelJob:
        rows = [tuple(b.values()) for b in kernel.bindings(target) if not unimplemented(b)]
        return _KernelJob(self._source, kernel.name, kernel.values_on(target), rows)

    def _is_importable(self, module: str, folder: Path) -> bool:
        """Whether importing leaves a process alive. Other faults are the loader's to report."""
        try:
            self.worker.call(_import, module, folder)
        except WorkerLost as lost:
            message = f"cannot load the kernels of {module}: importing it {lost}"
            self.findings.append(Finding(*setting_place(folder), Code.KERNEL_IMPORT, message))
            return False
        return True


@dataclass(frozen=True)
class _KernelJob:
    """A kernel on a product, as the worker is told of it. Like products give equal jobs."""

    source: tuple[tuple[str, ...], Path]
    name: str
    values: dict[str, object]
    rows: list[tuple[str, ...]]

    @property
    def key(self) -> object:
        return self.name, self.values, self.rows

    @cached_property
    def kernel(self) -> Kernel:
        return _library(*self.source).kernels[self.name]

    def binding(self, row: tuple[str, ...]) -> Binding:
        return dict(zip(self.kernel.variables, row, strict=True))


@cache
def _library(modules: tuple[str, ...], folder: Path) -> KernelLibrary:
    library = load_kernels(modules, folder)
    sys.path.append(str(folder))  # For a kernel that imports when it runs.
    sys.dont_write_bytecode = True
    return library


@cache
def _runs_of(kernel: Kernel) -> dict[object, Verification]:
    return {}


def _import(module: str, folder: Path) -> None:
    _library((module,), folder)


def _verify(job: _KernelJob, max_elements: int) -> Verification:
    bindings = list(map(job.binding, job.rows))
    return verify(job.kernel, job.values, bindings, max_elements, _runs_of(job.kernel))


def _measure(job: _KernelJob, row: tuple[str, ...], arguments: Mapping[str, object]) -> Rounding:
    return measure(job.kernel, job.values, job.binding(row), arguments)


def _execute(
    job: _KernelJob, calls: Sequence[tuple[tuple[str, ...], Mapping[str, object]]], with_data: bool
) -> list[Execution]:
    bindings = list(map(job.binding, job.rows))
    return [
        execute(job.kernel, job.values, job.binding(row), bindings, arguments, with_data=with_data)
        for row, arguments in calls
    ]
