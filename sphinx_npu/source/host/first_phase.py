"""Ask `aclnnXGetWorkspaceSize` whether it takes a call, or any call of a kind."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, IntEnum, auto
from typing import Any

from sphinx_npu.products.catalog import Product
from sphinx_npu.source.cpp.evaluator.functions import function_of
from sphinx_npu.source.cpp.evaluator.operators import equal
from sphinx_npu.source.cpp.evaluator.run import (
    MISFITS,
    Crash,
    Merged,
    Run,
    SourceLine,
    Stop,
    next_script,
)
from sphinx_npu.source.cpp.evaluator.scope import Scope
from sphinx_npu.source.cpp.evaluator.values import Cell, Symbol, Unknown, Value, Variable
from sphinx_npu.source.cpp.syntax_trees import text
from sphinx_npu.source.cpp.units import CppDefinition, CppKind
from sphinx_npu.source.host.enums import constant
from sphinx_npu.source.host.sdk import CHIP, LIBRARY, Chip, Launched

#: Of all searches in one function, until they are renewed.
_MAX_STEPS = 4000
_CHECKS_DTYPES = re.compile(r"\bCheck\w*(?:Params?|D[tT]ype\w*|DataType\w*)\(|OP_CHECK_DTYPE")
Domains = Mapping[Variable, Sequence[Any]]


class Effort(IntEnum):
    """The calls and rounds of loops that a search may take, over all of its paths."""

    BRIEF = 20
    QUICK = 200
    #: It also follows each check that can fail, and so proves a refusal.
    THOROUGH = 1500


class Result(Enum):
    """Whether host code takes a call."""

    ACCEPTED = auto()
    REFUSED = auto()
    UNKNOWN = auto()


@dataclass(frozen=True)
class Answer:
    """What host code does with a call, and where it decides so."""

    result: Result
    #: Of a refusal. None if its number is not known.
    code: int | None = None
    #: The check that refuses.
    place: SourceLine | None = None
    #: The statement that chooses the code.
    chosen_at: SourceLine | None = None
    #: The construct that leaves it unknown.
    reason: str = ""
    #: The path that ended so.
    run: Run | None = field(default=None, repr=False)
    #: Whether an accepted call returned success, and added no operator that may yet refuse it.
    has_returned: bool = False
    #: The generated layer that goes on with an accepted call.
    generated: str = ""
    #: For each output parameter, the sizes that shape inference gave it.
    inferred: Mapping[str, tuple[int, ...]] = field(default_factory=dict)

    @property
    def may_pass(self) -> bool:
        """Whether a path is accepted, be it through code that is not followed."""
        return self.result is not Result.REFUSED and self.run is not None

    def is_caused_by(self, parameter: str) -> bool:
        """Return whether the code looked at a parameter, and all that it did so was followed."""
        examined = {variable.parameter for variable in self.run.examined} if self.run else set()
        return bool(self.run and parameter in examined and parameter not in self.run.doubts)


TOO_MANY_PATHS = Answer(Result.UNKNOWN, reason="the checks have too many paths")


class FirstPhase:
    """Searches the paths through an `aclnnXGetWorkspaceSize` for one that accepts a call."""

    def __init__(self, definition: CppDefinition) -> None:
        self.definition = definition
        self._scope = Scope(definition.unit, LIBRARY)
        self.place = self._scope.place(definition.node)
        self._steps, self._longest_path = _MAX_STEPS, 0
        #: The chips on which every run, since this was set, would have gone as it did.
        self.alike: Sequence[Chip] = ()
        #: Each statement in this file that tested the chip in any run, and for which it held.
        self.tests: dict[tuple[SourceLine, frozenset[Chip]], None] = {}

    def search(
        self,
        product: Product,
        arguments: Callable[[], list[Value]],
        domains: Domains,
        effort: Effort,
    ) -> Answer:
        """Return the first path that is accepted, or else the likeliest refusal.

        `arguments` makes new ones for each path.
        """
        script: list[bool] | None = []
        refusal: Answer | None = None
        seen: dict[object, list[bool]] = {}
        steps = int(effort)
        while steps > 0 and self._steps > 0:
            run = Run(
                {**domains, CHIP: self.alike}, script or (), is_thorough=effort is Effort.THOROUGH
            )
            run.given[CHIP], run.seen, run.ordered = (
                Chip.of(product),
                seen,
                {"dtype", "rank", "format"},
            )
            try:
                answer = self._follow(run, arguments())
                if answer.result is Result.ACCEPTED:
                    return answer
                refusal = refusal or answer
            except Merged:
                pass
            except Crash as crash:
                refusal = refusal or Answer(Result.UNKNOWN, reason=str(crash))
            except Stop as stop:
                return Answer(Result.UNKNOWN, reason=str(stop))
            except (RecursionError, *MISFITS):
                return Answer(Result.UNKNOWN, reason="the code is too deep or too odd to follow")
            finally:
                self.alike = run.domain(CHIP)
                self._note_tests(run)
                self._longest_path = max(self._longest_path, run.steps)
                steps, self._steps = steps - run.steps - 5, self._steps - run.steps - 5
            if (script := next_script(run.departures)) is None:
                assert refusal is not None
                return refusal
        return TOO_MANY_PATHS

    def renew(self) -> None:
        """Allow as many steps again, unless the paths are too long for them to settle much."""
        if self._longest_path < Effort.QUICK / 2:
            self._steps = _MAX_STEPS

    def _note_tests(self, run: Run) -> None:
        for chips, places in run.tests:
            if own := [place for place in places if place.path == self.place.path]:
                self.tests[own[-1], chips] = None

    def lines_around(self, place: SourceLine) -> dict[int, str]:
        """Return the lines of the function that holds a statement of this file, by number."""
        found = (d for named in self.definition.unit.definitions.values() for d in named)
        for node in (d.node for d in found if d.kind is CppKind.FUNCTION):
            first, last = node.start_point[0] + 1, node.end_point[0] + 1
            if place.path == self.place.path and first <= place.line <= last:
                return dict(enumerate(text(node).split("\n"), first))
        return {}

    def has_checks_left(self, run: Run) -> bool:
        """Whether dtypes are still checked after the launch at which an accepted path ended."""
        return any(
            number > place.line and _CHECKS_DTYPES.search(line)
            for place in run.statements
            for number, line in self.lines_around(place).items()
        )

    def _follow(self, run: Run, arguments: list[Value]) -> Answer:
        return self._call(run, self.definition, arguments)

    def _call(self, run: Run, definition: CppDefinition, arguments: list[Value]) -> Answer:
        function = function_of(definition, self._scope)
        try:
            status = run.concrete(function(run, list(map(Cell, arguments)), {}))
        except Launched as launched:
            return Answer(Result.ACCEPTED, run=run, generated=launched.generated)
        if type(status) is Unknown and run.failures[-1:]:
            status = Symbol("")  # It was returned since it is not success.
        if run.truth(equal(run, status, 0)):
            return Answer(Result.ACCEPTED, run=run, has_returned=True)
        places = [place for place, _ in run.failures] or [function.place]
        place = next((each for each in places if each.path == function.place.path), places[0])
        # A caller may put a code of its own in place of its callee's.
        chosen_at = next((each for each, names_code in run.failures[::-1] if names_code), place)
        code = status if type(status) is int and status != constant("GRAPH_FAILED") else None
        return Answer(Result.REFUSED, code, place, chosen_at, run=run)
