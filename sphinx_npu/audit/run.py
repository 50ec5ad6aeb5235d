"""One pass over a project's operator claims, the same for a build and for `sphinx-npu check`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path

from sphinx_npu.audit.aclnn.goldens.golden_checker import Goldens
from sphinx_npu.audit.aclnn.profile import OperatorProfile
from sphinx_npu.audit.claims.c_interface import aligned, is_aclnn, two_phases
from sphinx_npu.audit.claims.claim_checker import ClaimChecker
from sphinx_npu.audit.claims.declared_functions import DeclaredFunction, declared_function
from sphinx_npu.audit.claims.entry_fields import EntryFields, describe
from sphinx_npu.audit.comparison import DeclarationDiff
from sphinx_npu.audit.page.sections import Section
from sphinx_npu.cache import Cache
from sphinx_npu.digests import checksum
from sphinx_npu.findings import Code, Finding, did_you_mean
from sphinx_npu.index.record import PageRecord
from sphinx_npu.ledger import Ledger, Recorder
from sphinx_npu.markdown.document import Document
from sphinx_npu.ops import dtypes
from sphinx_npu.ops.aten.reference import Aten
from sphinx_npu.ops.claim_syntax import operator_name
from sphinx_npu.ops.claims.outcome import Outcome, Status
from sphinx_npu.ops.claims.precision import Precision, excess, tabulate
from sphinx_npu.ops.definition import Kernel
from sphinx_npu.ops.runtime.runner import RunLimits, Runner
from sphinx_npu.products.target import Target
from sphinx_npu.project.sources import Project
from sphinx_npu.source.cpp.headers import as_written
from sphinx_npu.source.host.implementations import match_operator
from sphinx_npu.source.host.repository import HostCode
from sphinx_npu.source.index import SourceIndex


class Audit:
    """Checks a project's operator pages, claims and entries, and records the verdicts."""

    def __init__(self, project: Project, source: SourceIndex, cache: Cache, ledger: Ledger) -> None:
        settings, self.ledger, self._cache, self._source = project.settings, ledger, cache, source
        limits = RunLimits(settings.max_elements, settings.kernel_timeout)
        folder = settings.folder or project.root
        self.runner = Runner(settings.kernels, folder, project.target.catalog, limits, cache)
        ledger.findings += self.runner.findings
        self._catalog = project.target.catalog
        self.host = HostCode(source.files, project.target.catalog)
        aten = Aten(self.runner, settings.torch_ops) if settings.torch else None
        self.checker = ClaimChecker(self.runner, source, self.host, aten)
        goldens = Goldens(self.runner) if settings.goldens else None
        self.profile = OperatorProfile(self.runner, self.host, ledger, goldens, aten)

    def check_page(
        self,
        path: Path,
        record: PageRecord,
        targets: Sequence[Target],
        sections: list[Section],
        headers: Mapping[str, list[Path]],
    ) -> None:
        """Check an operator's page, unless it, its code and the kernels are as last cached."""
        runner, profile, files = self.runner, self.profile, self._source.files
        views = [target.fingerprint for target in targets]
        kernels = runner.library.fingerprint, runner.limits, sorted(dtypes.MISSING)
        torch = profile.aten and profile.aten.fingerprint
        content = checksum(record.text.encode("utf-8", "surrogatepass"))
        key = "audit", path, content, views, files.root, headers, kernels, torch
        ledger, answers = (not profile.goldens and self._cache.load(key)) or (None, {})
        if ledger is None or not files.still_gives(answers):
            files.asked, ledger = set(), Ledger()
            document = Document(record.text, targets, record.scan())
            replace(profile, ledger=ledger).check(path, document, targets, sections, headers)
            # A kernel that hung or crashed may not do so again.
            if not (profile.goldens or runner.has_lost_worker):
                self._cache.store(key, (ledger, files.answers()))
        self.ledger.merge(ledger)

    def check_claim(
        self, path: str, line: int, text: str, audience: Sequence[Target], *, is_entry: bool
    ) -> Outcome:
        """Check the text of an `npu:op` role, or the name of an entry."""
        outcome = self.checker.examine(text, audience, is_entry=is_entry)
        recorder = Recorder(self.ledger, path, outcome.operator)
        self.ledger.findings += [Finding(path, line, *problem) for problem in outcome.problems]
        subject = " ".join(text.split())
        if outcome.status is Status.FAILED:
            recorder.failed(line, subject, outcome.refused_by, outcome.problems[0][1])
        elif outcome.status is Status.UNAVAILABLE:
            recorder.unchecked(line, subject, "no product of this build has the operator")
        else:
            for basis, products in outcome.bases.items():
                is_run = basis in {"kernel", "torch"}
                (recorder.executed if is_run else recorder.matched)(line, subject, basis, products)
            for reason, products in outcome.doubts.items():
                recorder.unchecked(line, subject, reason, products)
        for what in () if outcome.doubts else outcome.unchecked:
            recorder.unchecked(line, subject, f"not run: {what}", outcome.products)
        if is_entry and outcome.products and outcome.operator in self.runner.kernels:
            self._check_prototypes(recorder, line, self.runner.kernels[outcome.operator])
        return outcome

    def kernels_matching(self, patterns: Sequence[str], targets: Sequence[Target]) -> list[Kernel]:
        """Return the kernels that match any pattern, sorted by name.

        Built-in kernels come only with built-in products, unless they are named.
        """
        library = self.runner.library
        products = self._catalog.products if patterns else [t.product for t in targets]
        has_builtin = any(p and self._catalog.is_builtin(p) for p in products)
        return [
            library.kernels[name]
            for name in sorted(library.kernels, key=str.casefold)
            if name in patterns
            or (
                (has_builtin or name in library.own)
                and any(fnmatchcase(name, pattern) for pattern in patterns or ["*"])
            )
        ]

    def unmatched(self, patterns: Sequence[str], targets: Sequence[Target]) -> list[str]:
        """Return a message for each pattern of a matrix that matches no kernel."""
        return [
            f"no operator matches {pattern}{did_you_mean(pattern, self.runner.kernels)}"
            for pattern in patterns or ["*"]
            if not self.kernels_matching([pattern], targets)
        ]

    def entry(self, name: str, targets: Sequence[Target], language: str) -> EntryFields | None:
        """Return the fields of an operator's entry. None if no product has it, or it fails."""
        if (kernel := self.runner.kernels.get(operator_name(name))) is None:
            return None
        runs = [self.runner.verify(kernel, target) for target in targets if kernel.bindings(target)]
        if not runs or any(run.fault for run in runs):
            return None
        of_host = self.checker.host_dtypes(kernel, targets)
        return describe(kernel, targets, runs, language, of_host, self._prototypes(kernel))

    def declared(self, name: str, targets: Sequence[Target]) -> DeclaredFunction | None:
        """Return the prototypes for the entry of a function without a kernel, if it passes."""
        is_shown = (
            name not in self.runner.kernels
            and self.checker.examine(name, targets, is_entry=True).products
        )
        return declared_function(self._source, name) if is_shown else None

    def _prototypes(self, kernel: Kernel) -> list[str]:
        """Return a kernel's own prototype, those of aclnn's convention, or else the header's."""
        if kernel.prototype:
            return [kernel.prototype]
        if is_aclnn(kernel):
            return list(map(aligned, two_phases(kernel)))
        return list(dict.fromkeys(map(as_written, self._source.headers.functions(kernel.name))))

    def check_precision(
        self,
        path: str,
        line: int,
        text: str,
        options: Mapping[str, tuple[str, int]],
        audience: Sequence[Target],
    ) -> Precision:
        tolerance, its_line = options.get("tolerance", ("", line))
        table = tabulate(self.runner, text, tolerance, audience)
        recorder = Recorder(self.ledger, path, operator_name(text))
        for code, message, is_tolerance in table.problems:
            recorder.report(its_line if is_tolerance else line, code, message)
        if not table.rows:
            recorder.failed(line, f"precision of {table.call}", "kernel", table.problems[0][1])
        for row, products in table.rows.items():
            subject = f"precision of {table.call} in {row.dtypes}"
            if row.rounding is None:
                recorder.unchecked(line, subject, "NumPy lacks a dtype", products)
            elif row.tolerance is not None and (reason := excess(row.rounding, row.tolerance)):
                recorder.failed(line, subject, "kernel", reason, products)
            else:
                recorder.executed(line, subject, "kernel", products)
        return table

    def _check_prototypes(self, recorder: Recorder, line: int, kernel: Kernel) -> None:
        """Check an entry's prototypes, which come from the kernel, against a header."""
        subject = f"prototype of {kernel.name}"
        if kernel.prototype:
            recorder.unchecked(line, subject, "only aclnn headers are read")
        elif not self._prototypes(kernel):
            recorder.unchecked(line, subject, "no header declares it")
        headers, page = self._source.headers, Path(recorder.path)
        for ours in two_phases(kernel, line) if is_aclnn(kernel) and not kernel.prototype else ():
            # An entry may stand anywhere, so any implementation's header may be meant.
            found = match_operator(headers, ours.name, page, ()).definitions
            compared = [
                DeclarationDiff(ours, theirs, headers, partial(self._source.shown, path)).faults()
                for path, theirs in found or headers.functions(ours.name)
            ]
            if compared:
                faults = [fault._replace(edit=None, cause="") for fault in min(compared, key=len)]
                recorder.settle(line, ours.subject, "header", Code.SIGNATURE_HEADER, faults)
            else:
                recorder.unchecked(line, ours.subject, "no header declares it")

    def close(self) -> None:
        self.runner.worker.close()
        for reference in (self.profile.goldens, self.profile.aten):
            if reference:
                reference.worker.close()
