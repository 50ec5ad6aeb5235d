"""One path through a function: what was decided on the way, and what is left of each variable."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass, field
from enum import IntEnum
from pathlib import Path
from typing import Any, NamedTuple

from tree_sitter import Node

from sphinx_npu.source.cpp.evaluator.values import (
    SYMBOLIC,
    Cell,
    Choice,
    Same,
    Unknown,
    Value,
    Variable,
    unknown,
)

#: What Python raises where C++ would convert, or where its behaviour is undefined.
MISFITS = TypeError, ValueError, LookupError, ArithmeticError, AttributeError
_MAX_DEPTH = 30


class SourceLine(NamedTuple):
    """A line of a source file."""

    path: Path
    line: int


@dataclass(slots=True)
class LibraryCall:
    """A call of a library function, which may need to know its place or write to an argument."""

    path: Path
    node: Node
    #: Its arguments.
    cells: list[Cell]


class Check(IntEnum):
    """Whether the unlikely outcome of a condition is a failure."""

    NO = 0
    #: It returns false, which may as well answer a question.
    MAYBE = 1
    #: It logs an error or returns a code, so nothing is learnt by following it.
    SURE = 2


class Stop(Exception):
    """The path cannot be followed further. The message names the construct."""


class Merged(Exception):
    """An earlier path has gone on from the same state."""


class Crash(Stop):
    """The program itself would go no further."""


@dataclass(frozen=True)
class Library:
    """What the code may use without defining it."""

    #: Each takes the run and the arguments. None if there is no function of this qualified name.
    function: Callable[[str, str], Callable[..., Value] | None]
    #: None if there is no such constant.
    constant: Callable[[str], Value]
    #: For each class, what makes one from the run and a list of arguments.
    classes: Mapping[str, Callable[..., Value]] = field(default_factory=dict)


class Run:
    """The state of evaluating a function along one path.

    A condition is open if the arguments allow both outcomes. The run then chooses one, and narrows
    each variable's domain, the values that it may still have, to agree.
    """

    #: Whether it takes both ways of an open branch, and goes on past what it cannot read.
    visits_all = False
    #: Calls and rounds of loops.
    max_steps = 3000
    #: The call of the library that is under way.
    call: LibraryCall

    def __init__(
        self,
        domains: Mapping[Variable, Sequence[Any]] | None = None,
        script: Sequence[bool] = (),
        *,
        is_thorough: bool = False,
    ) -> None:
        """Start a path, which takes the less likely way at the open conditions that `script` marks.

        Unless it is thorough, a check that can pass does, and is no open condition.
        """
        self.domains: dict[Variable, Sequence[Any]] = dict(domains or {})
        self.is_thorough = is_thorough
        self._script = script
        #: Variables whose value is known. Their domains come to hold the values that act alike.
        self.given: dict[Variable, Any] = {}
        #: The aspects whose variables go the way of their first value, where a branch is open.
        self.ordered: Set[str] = frozenset()
        #: For each open condition so far, whether the less likely way was taken.
        self.departures: list[bool] = []
        #: The variables that the code has looked at.
        self.examined: set[Variable] = set()
        #: Those of which a check has taken values, and those of which another branch has.
        self.bounded: set[Variable] = set()
        self.guessed: set[Variable] = set()
        #: For each parameter, a construct that was not followed and that decided a branch.
        #: The first of all stands under the empty name.
        self.doubts: dict[str, str] = {}
        #: The `return` statements through which a failure is now passing, innermost first.
        #: With each, whether it names a code.
        self.failures: list[tuple[SourceLine, bool]] = []
        self.globals: dict[object, Cell] = {}
        #: Counts whatever makes a value differ between runs.
        self.inputs_read = 0
        #: Counts the changes to objects of the library.
        self.writes = 0
        #: For each state after a call, the path that reached it first. A search's runs share it.
        self.seen: dict[object, list[bool]] = {}
        self._merged: dict[Variable, Variable] = {}
        self.steps = 0
        #: The statement that is under way in each call, outermost first.
        self.statements = [SourceLine(Path(), 0)]
        #: The values of a variable of `given` for which a test held, with its `statements`.
        self.tests: list[tuple[frozenset[Any], list[SourceLine]]] = []

    def step(self, place: SourceLine, what: str) -> None:
        self.steps += 1
        if self.steps > self.max_steps:
            raise Stop(f"{what} at {place.path.name}:{place.line} does not end")

    def enter(self, place: SourceLine) -> None:
        self.step(place, "a call")
        self.statements.append(place)
        if len(self.statements) > _MAX_DEPTH:
            raise Stop(f"a recursion at {place.path.name}:{place.line} does not end")

    def leave(self) -> None:
        self.statements.pop()

    def merge(self, entry: int, step: int, result: object) -> None:
        """End a call that changed nothing of its caller's, and began after `entry` decisions."""
        domains = tuple(tuple(self.domain(v)) for v in self.domains if v not in self.given)
        state = (
            tuple(self.departures[:entry]),
            step,
            result,
            domains,
            len(self._merged),
            self.writes,
        )
        if self.seen.setdefault(state, self.departures[:]) != self.departures:
            raise Merged

    def root(self, variable: Variable) -> Variable:
        """Return the variable that stands for all those found equal to this one."""
        while variable in self._merged:
            variable = self._merged[variable]
        return variable

    def domain(self, variable: Variable) -> Sequence[Any]:
        """Return the values that a variable may still have on this path."""
        return self.domains[self.root(variable)]

    def is_open(self, value: Value) -> bool:
        """Return whether a value may be true and may be false."""
        if type(value) is Choice:
            is_mixed = len(set(map(_is_true, self._table(value).values()))) > 1
            return is_mixed and value.variable not in self.given
        return type(value) in SYMBOLIC

    def choose(self, likely: bool, check: Check = Check.NO) -> bool:
        """Choose the outcome of a condition that may go either way."""
        if check is Check.SURE or (check and not self.is_thorough):
            return likely
        index = len(self.departures)
        self.departures.append(index < len(self._script) and self._script[index])
        return likely != self.departures[-1]

    def doubt(self, value: Unknown) -> None:
        """Record that a branch depended on code that was not followed."""
        for parameter in (*value.about, "") if value.reason else ():
            self.doubts.setdefault(parameter, value.reason)

    def truth(self, value: Value, likely: bool = True, check: Check = Check.NO) -> bool:
        """Decide whether a value is true.

        `likely` is the outcome to try first, where both are possible.
        """
        kind = type(value)
        if kind is bool:
            return bool(value)
        if kind is Choice:
            table = self._table(value)
            if not SYMBOLIC.isdisjoint(map(type, table.values())):
                return self.truth(self.concrete(value), likely, check)
            true = [key for key, result in table.items() if result is True or _is_true(result)]
            if 0 < len(true) < len(table):
                given = self.given.get(value.variable)
                if not check and value.variable.aspect in self.ordered:
                    likely = true[0] == self.domain(value.variable)[0]
                holds: bool = self.choose(likely, check) if given is None else given in true
                (self.bounded if check else self.guessed).add(self.root(value.variable))
                rest = true if holds else [key for key in table if key not in true]
                self.domains[self.root(value.variable)] = rest
                return holds
            return bool(true)
        if kind is Same:
            is_negated = bool(value.is_negated)
            return self._are_same(value, likely != is_negated, check) != is_negated
        if kind is Unknown:
            self.doubt(value)
            return self.choose(likely, check)
        return _is_true(value)

    def concrete(self, value: Value) -> Value:
        """Decide a variable as far as the value needs."""
        if type(value) is Same:
            return self.truth(value)
        while type(value) is Choice:
            table = self._table(value)
            first = next(iter(table.values()))
            if len(table) == 1:
                value = first
                continue
            alike = {key: result is first or result == first for key, result in table.items()}
            if self.truth(Choice(value.variable, alike)):
                value = first
        return value

    def pointee(self, value: Value) -> Value:
        """Assume that a pointer is not null, and return it. Raise `Crash` if it must be."""
        if type(value) is Choice:
            table = self._table(value)
            if len(table) > 1:
                self.truth(
                    Choice(value.variable, {k: v is not None for k, v in table.items()}),
                    True,
                    Check.SURE,
                )
            value = self.concrete(value)
        if value is None:
            raise Crash("a null pointer is followed")
        return value

    def apply(self, function: Callable[..., Value], *values: Value) -> Value:
        """Apply a function without side effects to values that may be symbolic."""
        kinds = set(map(type, values))
        try:
            if kinds.isdisjoint(SYMBOLIC):
                return function(*values)
            if Unknown not in kinds:
                at = [index for index, value in enumerate(values) if type(value) in SYMBOLIC]
                return self._tabulate(function, list(values), at)
            if Choice in kinds:
                self.examined.update(v.variable for v in values if type(v) is Choice)
            return unknown(values)
        except MISFITS:
            return unknown(values, "an operation on values of other types than expected")

    def _tabulate(self, function: Callable[..., Value], values: list[Any], at: list[int]) -> Value:
        """Apply a function to each value of the widest choice, after deciding the others."""
        if len(at) > 1:
            at.sort(key=lambda i: len(self._table(values[i])) if type(values[i]) is Choice else 0)
        if len(at) == 2 and all(type(values[index]) is Choice for index in at):
            values[at[0]] = self._representative(function, values, *at)
        for index in at[:-1]:
            values[index] = self.concrete(values[index])
        before, choice, after = values[: at[-1]], values[at[-1]], values[at[-1] + 1 :]
        if type(choice) is Same or any(type(value) is Unknown for value in values):
            return self.apply(function, *before, self.concrete(choice), *after)
        table = {
            key: unknown([value]) if type(value) in SYMBOLIC else function(*before, value, *after)
            for key, value in self._table(choice).items()
        }
        if choice.variable in self.given:
            holding = frozenset(key for key, result in table.items() if result is True)
            self.tests.append((holding, self.statements[:]))
        first, *others = table.values()
        is_constant = all(other is first or other == first for other in others)
        return first if is_constant else Choice(choice.variable, table)

    def _representative(
        self, function: Callable[..., Value], values: list[Any], narrow: int, wide: int
    ) -> Value:
        """Decide one choice only as far as the results tell its values apart."""
        choice, given = values[narrow], values[:]
        table, others = self._table(choice), self._table(values[wide]).values()
        if not SYMBOLIC.isdisjoint(map(type, [*table.values(), *others])):
            return choice
        results: dict[Any, Value] = {key: [] for key in table}
        for key, given[narrow] in table.items():
            for given[wide] in others:
                results[key].append(function(*given))
        self.concrete(Choice(choice.variable, results))
        return table[self.domain(choice.variable)[0]]

    def _table(self, choice: Choice) -> dict[Any, Value]:
        self.examined.add(choice.variable)
        domain, table = self.domain(choice.variable), choice.table
        if table is None:
            return dict(zip(domain, domain, strict=True))
        return table if len(table) == len(domain) else {key: table[key] for key in domain}

    def _are_same(self, same: Same, likely: bool, check: Check) -> bool:
        self.examined.update((same.left, same.right))
        left, right = self.root(same.left), self.root(same.right)
        ours, theirs = self.domains[left], self.domains[right]
        if not (shared := [value for value in ours if value in theirs]):
            return False
        is_forced = left == right or len(ours) == len(theirs) == 1
        if (is_forced and not same.is_partial) or self.choose(likely, check):
            if right in self.guessed or not (check or is_forced):
                self.guessed.add(left)
            if right in self.bounded:
                self.bounded.add(left)
            if left != right:
                self._merged[right], self.domains[left] = left, shared
            return True
        if not same.is_partial:
            # Domains cannot say "differs", so one side is decided.
            narrower, wider = (left, right) if len(ours) <= len(theirs) else (right, left)
            self.guessed.add(wider)
            taken = self.concrete(Choice(narrower))
            self.domains[wider] = [value for value in self.domains[wider] if value != taken]
        return False


def _is_true(value: Value) -> bool:
    return bool(value) if type(value) in {bool, int, float} else value is not None


def next_script(departures: list[bool]) -> list[bool] | None:
    """Return the script of the next path, depth first, or None after the last."""
    index = next((i for i in reversed(range(len(departures))) if not departures[i]), None)
    return None if index is None else [*departures[:index], True]
