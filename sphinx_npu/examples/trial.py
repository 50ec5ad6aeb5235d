"""Build one example and run it to its end."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from sphinx_npu.examples import channel
from sphinx_npu.examples.channel import MAX_FILE_SIZE, CannotRun, Channel, TimedOut
from sphinx_npu.examples.compiler import Compiler
from sphinx_npu.examples.diagnostics import (
    ExampleFault,
    compile_fault,
    format_faults,
    sanitizer_fault,
)
from sphinx_npu.examples.headers import Includes
from sphinx_npu.examples.listing import ExampleCode
from sphinx_npu.examples.operators import FirstPhaseCall, OperatorCalls
from sphinx_npu.examples.programs import Program
from sphinx_npu.examples.references import Operator, Results
from sphinx_npu.examples.runtime import Runtime


@dataclass
class ExampleOutcome:
    """What came of building and running one example."""

    faults: list[ExampleFault] = field(default_factory=list)
    #: Why it was not taken to its end.
    obstacle: str = ""
    #: Whether that was for lack of time, so that the outcome must not be kept.
    is_timed_out: bool = False
    plans: list[FirstPhaseCall] = field(default_factory=list)
    results: list[Results] = field(default_factory=list)
    #: What it printed, if a reference gave all of its results.
    output: str | None = None


@dataclass
class ExampleTrial:
    """An example with all that is needed to build and run it."""

    program: Program
    includes: Includes
    operators: Mapping[str, Operator]
    compute: Callable[[Operator, dict[str, Any]], Results]

    def run(self, compiler: Compiler, seconds: float) -> ExampleOutcome:
        outcome, listing = ExampleOutcome(), ExampleCode(self.program.code)
        with TemporaryDirectory(prefix="sphinx-npu-", ignore_cleanup_errors=True) as folder:
            try:
                built, messages = compiler.build(self.program, self.includes, Path(folder))
                if built:
                    outcome.faults += format_faults(messages)
                    self._execute(built, seconds, listing, outcome)
                else:
                    outcome.faults += [
                        compile_fault(messages, self.program, self.includes, listing)
                    ]
            except CannotRun as obstacle:
                outcome.obstacle, outcome.is_timed_out = str(obstacle), type(obstacle) is TimedOut
        return outcome

    def _execute(
        self, built: Path, seconds: float, listing: ExampleCode, outcome: ExampleOutcome
    ) -> None:
        guess = ""

        def serve(connection: Channel) -> None:
            nonlocal guess
            runtime = Runtime(connection, listing)
            try:
                OperatorCalls(
                    runtime, self.operators, self.compute, outcome.plans, outcome.results
                ).serve()
            finally:
                outcome.faults += runtime.faults.values()
                guess = runtime.guess

        ending = channel.run(built, seconds, serve)
        crash = sanitizer_fault(ending.errors, listing)
        if guess and (crash or ending.status):
            raise CannotRun(f"it needs the result of {guess}, which the stand-in cannot give")
        if crash and (crash.line, crash.code) not in {(f.line, f.code) for f in outcome.faults}:
            outcome.faults = [*(f for f in outcome.faults if f.line != crash.line), crash]
        if ending.status and not outcome.faults:
            raise CannotRun(_describe_failure(ending, outcome.results))
        if outcome.results and not outcome.results[-1].failure:
            is_cut = len(ending.output.encode()) >= MAX_FILE_SIZE
            outcome.output = ending.output.rpartition("\n")[0] if is_cut else ending.output


def _describe_failure(ending: channel.Ending, results: list[Results]) -> str:
    """Say how an example failed.

    An example may hold its results to numbers of its own, or look for a file.
    """
    status = ending.status
    how = f"it exits with status {status}" if status > 0 else f"it is ended by signal {-status}"
    return f"{how}; {results[-1].failure}" if results and results[-1].failure else how
