"""Run the examples of many pages side by side, and record what became of each."""

from __future__ import annotations

import re
from collections import ChainMap, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from sphinx_npu.audit.aclnn.host.function_checks import check_example
from sphinx_npu.audit.aclnn.page import first_phase_arguments
from sphinx_npu.audit.aclnn.profile import OperatorProfile
from sphinx_npu.audit.claims.c_interface import is_aclnn, two_phases
from sphinx_npu.audit.page.sections import ApiPage, Section
from sphinx_npu.cache import Cache
from sphinx_npu.cores import cores
from sphinx_npu.digests import digest
from sphinx_npu.examples.compiler import Compiler
from sphinx_npu.examples.headers import find_includes
from sphinx_npu.examples.printed import output_fault
from sphinx_npu.examples.programs import MAIN, Program, read_programs
from sphinx_npu.examples.references import Operator, References
from sphinx_npu.examples.trial import ExampleOutcome, ExampleTrial
from sphinx_npu.filter.notebook import is_notebook
from sphinx_npu.findings import Code, Finding
from sphinx_npu.index.page_index import PageIndex
from sphinx_npu.ledger import Ledger, Recorder
from sphinx_npu.markdown.document import Document
from sphinx_npu.products.target import Target
from sphinx_npu.source.declarations import Declaration
from sphinx_npu.source.host.conventions import PLAN, operator_folder
from sphinx_npu.source.host.first_phase import Result
from sphinx_npu.source.host.interface import Interface
from sphinx_npu.source.index import SourceIndex

_SUBJECT, _AGAINST = "example program", "example"
#: What reading an example finds, for each code of running it that says the same.
_READ_TOO = {
    Code.EXAMPLE_COMPILE: {Code.SIGNATURE_EXAMPLE, Code.SIGNATURE_NAME, Code.MENTION_PATH},
    Code.EXAMPLE_MEMORY: {Code.SIGNATURE_EXAMPLE},
    Code.EXAMPLE_REFUSED: {Code.SIGNATURE_EXAMPLE, Code.HOST_EXAMPLE, Code.KERNEL_PAGE},
    Code.EXAMPLE_SHAPE: {Code.SIGNATURE_EXAMPLE, Code.HOST_EXAMPLE, Code.KERNEL_PAGE},
}
_OUTPUT_NAME = re.compile(r"^(?:out|output|result|y)\d*$|Out(?:Optional)?$")


class ExamplePage(NamedTuple):
    path: Path
    programs: Sequence[Program]
    sections: Sequence[Section]
    #: One for each product that has the page.
    targets: Sequence[Target]
    #: What its support section says. Empty if it has none.
    support: Mapping[str, bool]


def read_examples(
    index: PageIndex, page: str, declarations: Callable[[str], ApiPage]
) -> ExamplePage | None:
    """Return a page's programs, or None if it has none. `declarations` gives its prototypes."""
    path, having = index.sources.pages[page], index.products_with(page)
    record = index.record(path)
    if is_notebook(path) or not MAIN.search(record.text):
        return None
    everyone = index.all_products.each_product()
    programs = record.field(
        "programs", lambda: read_programs(Document(record.text, everyone, record.scan()))
    )
    targets = [target for target in index.target.each_product() if target.label in having]
    sections = declarations(page).sections
    return ExamplePage(path, programs, sections, targets, index.support(page) or {})


class Output(NamedTuple):
    """What an example printed, for its page to show."""

    code: str
    text: str
    references: tuple[str, ...]
    products: tuple[str, ...]


@dataclass
class _ExampleJob:
    """A program, for the products that run it alike."""

    page: ExamplePage
    trial: ExampleTrial
    targets: list[Target]
    key: str


class Examples:
    """Compiles and runs the pages' examples, and keeps their verdicts and their output."""

    def __init__(
        self, profile: OperatorProfile, source: SourceIndex, cache: Cache, compiler: str
    ) -> None:
        self._host, self._source, self._cache = profile.host, source, cache
        self._references, self._compiler = References(profile), compiler
        self._seconds = profile.runner.limits.timeout
        kernels = filter(is_aclnn, profile.runner.kernels.values())
        self._of_kernels = {d.name: d for kernel in kernels for d in two_phases(kernel)}
        self.ledger = Ledger()
        #: By the path of the page.
        self.outputs: dict[str, list[Output]] = defaultdict(list)

    def check(
        self, pages: Iterable[ExamplePage], progress: Callable[[list[str]], Iterable[str]]
    ) -> None:
        """Run the pages' examples. `progress` goes through a list and shows how far it is."""
        jobs = [job for page in pages for job in self._jobs(page)]
        trials = {job.key: job.trial for job in jobs}
        outcomes = {key: found for key in trials if (found := self._cache.load(key))}
        outcomes |= self._run({k: t for k, t in trials.items() if k not in outcomes}, progress)
        for job in jobs:
            self._record(job, outcomes[job.key])

    def supersedes(self) -> Callable[[Finding], bool]:
        """Return a test of whether running an example has repeated a finding from reading it.

        Of the two, only the `example-` finding stays.
        """
        found = self.ledger.findings
        places = {(f.path, f.line, code) for f in found for code in _READ_TOO.get(f.code, ())}
        return lambda finding: (finding.path, finding.line, finding.code) in places

    def _jobs(self, page: ExamplePage) -> Iterator[_ExampleJob]:
        own = {d.name: d for section in page.sections for d in section.declarations}
        prototypes = ChainMap(own, self._of_kernels)
        status = Path(self._compiler).stat()
        compiler = self._compiler, status.st_size, status.st_mtime_ns
        for program in page.programs:
            targets = [target for target in page.targets if target.label in program.products]
            if targets and (obstacle := program.obstacle):
                labels = [target.label for target in targets]
                _recorder(self.ledger, page).unchecked(program.line, _SUBJECT, obstacle, labels)
            elif targets:
                includes = find_includes(self._source, page.path, program.code, prototypes)
                operators = {o.name: o for o in _operators(includes.functions, page.sections)}
                shared = digest(compiler, program.code, includes, operators)
                groups = defaultdict(list)
                for target in targets:
                    of_product = self._references.fingerprint(page.path, list(operators), target)
                    groups[digest("example", shared, of_product)].append(target)
                for key, alike in groups.items():
                    compute = partial(self._references.compute, page.path, alike[0])
                    yield _ExampleJob(
                        page, ExampleTrial(program, includes, operators, compute), alike, key
                    )

    def _run(
        self, trials: dict[str, ExampleTrial], progress: Callable[[list[str]], Iterable[str]]
    ) -> dict[str, ExampleOutcome]:
        def run(key: str) -> ExampleOutcome:
            # Another product's build may have got there first.
            if not (outcome := self._cache.load(key)):
                outcome = trials[key].run(compiler, self._seconds)
                if not (outcome.is_timed_out or self._references.has_lost_worker):
                    self._cache.store(key, outcome)
            return outcome  # type: ignore[no-any-return]

        if not trials:
            return {}
        compiler, pool = Compiler(self._compiler, self._seconds), ThreadPoolExecutor(cores())
        try:
            compiler.prepare()
            futures = {key: pool.submit(run, key) for key in trials}
            return {key: futures[key].result() for key in progress(list(futures))}
        finally:
            pool.shutdown(cancel_futures=True)
            compiler.close()

    def _record(self, job: _ExampleJob, outcome: ExampleOutcome) -> None:
        """Add a job's verdicts to the ledger. They are cached until the host code changes."""
        page, files = job.page, self._source.files
        views = [target.fingerprint for target in job.targets]
        key = "example verdicts", job.key, page.path, job.trial.program.stated, views, page.support
        ledger, shown, answers = self._cache.load(key) or (None, None, {})
        if ledger is None or not files.still_gives(answers):
            files.asked, ledger = set(), Ledger()
            shown = self._judge(_recorder(ledger, page), job, outcome)
            if self._cache.holds(job.key):
                self._cache.store(key, (ledger, shown, files.answers()))
        self.ledger.merge(ledger)
        if shown:
            self.outputs[str(page.path)].append(shown)

    def _judge(
        self, recorder: Recorder, job: _ExampleJob, outcome: ExampleOutcome
    ) -> Output | None:
        """Record the verdicts on one example, and return the output that its page may show."""
        program, labels = job.trial.program, [target.label for target in job.targets]
        support, line, faults = job.page.support, program.line, outcome.faults
        supported = [target for target in job.targets if support.get(target.label, not support)]
        accepting = self._check_plans(recorder, job, outcome, supported)
        of_host = {(finding.line, finding.code) for finding in recorder.ledger.findings}
        faults = [fault for fault in faults if (fault.line, fault.code) not in of_host]
        is_binding = all(results.is_binding for results in outcome.results)
        differs = outcome.output is not None and output_fault(program.stated, outcome.output)
        if differs and is_binding and not (faults or of_host):
            faults = [differs]
        # An example's faults of one code make one finding.
        for fault in faults:
            recorder.report(fault.line, fault.code, fault.message, f"{fault.code.slug} {line}")
            recorder.failed(fault.line, _SUBJECT, _AGAINST, fault.message, labels)
        for name in job.trial.includes.undeclared:
            if name.endswith(PLAN):
                reason = "no header of the repository declares it"
                recorder.unchecked(line, f"example's call of {name}", reason, labels)
        if outcome.obstacle:
            recorder.unchecked(line, _SUBJECT, outcome.obstacle, labels)
        if outcome.obstacle or recorder.ledger.findings:
            return None
        runs = outcome.results
        having = [t.label for t in accepting if all(self._references.applies(r, t) for r in runs)]
        having = having if outcome.output is not None and not differs else []
        if others := [label for label in labels if label not in having]:
            recorder.matched(line, _SUBJECT, _AGAINST, others)
        if runs and (claimed := [t.label for t in supported if t.label not in having]):
            reason = runs[-1].failure or "the reference's results may not be this product's"
            recorder.unchecked(line, "example's results", reason, claimed)
        if not having:
            return None
        recorder.executed(line, _SUBJECT, _AGAINST, having)
        references = tuple(dict.fromkeys(each.reference for each in runs))
        return Output(program.code, outcome.output or "", references, tuple(having))

    def _check_plans(
        self, recorder: Recorder, job: _ExampleJob, outcome: ExampleOutcome, targets: list[Target]
    ) -> list[Target]:
        """Check the calls against the host code, and return the targets that may take them."""
        own = {d.name for section in job.page.sections for d in section.declarations}
        products = [target.product for target in targets if target.product]
        for name, inputs in outcome.plans if products else ():
            headers = self._source.headers.functions(name + PLAN) if name + PLAN in own else []
            folders = [operator_folder(job.page.path), *(each.path.parent for each in headers)]
            interface = Interface(self._host, name, job.trial.operators[name].parameters, folders)
            if name + PLAN in own and interface.checks:
                codes = Code.EXAMPLE_REFUSED, Code.EXAMPLE_SHAPE
                check_example(replace(recorder, operator=name), interface, inputs, products, *codes)
                if outcome.output is not None:
                    answers = {p: interface.call(p, inputs.values).result for p in products}
                    targets = [
                        t for t in targets if t.product and answers[t.product] is not Result.REFUSED
                    ]
        return targets


def _recorder(ledger: Ledger, page: ExamplePage) -> Recorder:
    return Recorder(ledger, str(page.path), page.path.stem)


def _operators(
    functions: Mapping[str, Declaration], sections: Sequence[Section]
) -> Iterator[Operator]:
    """Yield the operator of each first phase.

    Outputs are told by the page's table, or else by their C type or their name.
    """
    for name, function in functions.items():
        if name.endswith(PLAN):
            own = (s for s in sections if any(each.name == name for each in s.declarations))
            rows = {r.name: r for s in own for each in s.parameter_listings for r in each.rows}
            parameters = first_phase_arguments(function)
            outputs = (
                p.name
                for p in parameters
                if p.base.startswith("aclTensor") and not p.name.endswith("Ref")
                if (
                    rows[p.name].is_output
                    if p.name in rows
                    else not p.is_const or _OUTPUT_NAME.search(p.name)
                )
            )
            yield Operator(name.removesuffix(PLAN), tuple(parameters), tuple(outputs))
