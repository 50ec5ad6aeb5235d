"""The dtypes, ranks and formats that a first phase takes for each tensor, on one product."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeAlias, TypeVar

from sphinx_npu.ops import dtypes
from sphinx_npu.ops.claim_syntax import TensorType
from sphinx_npu.products.catalog import Product
from sphinx_npu.source.cpp.evaluator.run import SourceLine
from sphinx_npu.source.cpp.evaluator.values import FREE, POSITIVE, Choice, Value, Variable
from sphinx_npu.source.declarations import Member
from sphinx_npu.source.host import enums
from sphinx_npu.source.host.first_phase import (
    TOO_MANY_PATHS,
    Answer,
    Domains,
    Effort,
    FirstPhase,
    Result,
)
from sphinx_npu.source.host.sdk import Chip
from sphinx_npu.source.host.tensors import Opaque, Scalar, Shape, Tensor, TensorList

_T = TypeVar("_T")
TENSORS = {"aclTensor", "aclTensorList"}
#: For each aspect of a tensor, its values by our names. The usual ones come first.
ASPECTS: dict[str, dict[Any, int]] = {
    "dtype": enums.DTYPES,
    "rank": {rank: rank for rank in (2, 1, 3, 4, 5, 0, 6, 7, 8, 9)},
    "format": {"ND": enums.FORMATS["ND"]} | enums.FORMATS,
}
_MAX_FAILED_PROOFS = 1
_LIST_SIZES = 1, 2, 3, 4, 5, 6, 8


#: For some tensors and aspects, values by our names.
Wanted: TypeAlias = Mapping[Variable, Sequence[Any]]


@dataclass(frozen=True)
class PartialTensor:
    """A tensor or an `aclDataType` of which only this is given."""

    #: It has one of them.
    dtypes: tuple[str, ...] = ()
    #: None stands for any size above 0.
    sizes: tuple[int | None, ...] | None = None


@dataclass
class Accepted:
    """What the checks were seen to let through for one aspect of a tensor. It may not be all."""

    values: set[Any] = field(default_factory=set)
    #: Whether any check looked at it.
    is_examined: bool = False
    #: Whether a check holds it to a list or a bound, and not only to other tensors' values.
    is_listed: bool = False
    #: For each wanted value that was not accepted, the proof of that, or why there is none.
    others: dict[Any, Answer] = field(default_factory=dict)
    #: A construct that was not followed, and that may refuse some of the values.
    doubt: str = ""
    #: Another tensor whose value it had to share on some path.
    tied_to: str = ""


@dataclass
class Survey:
    """The dtypes, ranks and formats that the accepted paths had, on one product."""

    #: For any arguments at all. Unless this is accepted, no refusal says anything of one.
    answer: Answer
    accepted: defaultdict[Variable, Accepted] = field(default_factory=lambda: defaultdict(Accepted))
    #: The variables that may take values which no path so far had.
    incomplete: set[Variable] = field(default_factory=set)

    def unseen_first(self, wanted: Wanted) -> dict[Variable, list[int]]:
        """Return domains in the order that makes the next path show most that is new."""
        domains = {}
        for variable, values in wanted.items():
            unseen = [value for value in values if value not in self.accepted[variable].values]
            domains[variable] = _numbers(variable, [*unseen, *values, *ASPECTS[variable.aspect]])
        return domains

    def add(self, answer: Answer) -> bool:
        """Record the values on an accepted path. Return whether the answer has one."""
        if answer.result is not Result.ACCEPTED or not (run := answer.run):
            return False
        for variable in (each for each in run.domains if each.aspect in ASPECTS):
            numbers, each = run.domain(variable), self.accepted[variable]
            each.values.update(
                n for n, number in ASPECTS[variable.aspect].items() if number in numbers
            )
            each.is_examined |= variable in run.examined
            each.is_listed |= run.root(variable) in run.bounded
            each.doubt = each.doubt or run.doubts.get(variable.parameter) or run.doubts.get("*", "")
            if run.root(variable) != variable:
                each.tied_to = run.root(variable).parameter
            if run.root(variable) in run.guessed:
                self.incomplete.add(variable)
        return True


class Limits:
    """Finds out what a function's host checks accept, and keeps the answers for each chip."""

    def __init__(
        self, phase: FirstPhase, parameters: Sequence[Member], chips: Sequence[Chip]
    ) -> None:
        self.phase, self.parameters, self._chips = phase, parameters, chips
        self.tensors = [p.name for p in parameters if p.base in TENSORS and p.pointers == 1]
        self._failed_proofs: Counter[str] = Counter()
        #: The aspects for which even a quick search had too many paths.
        self._given_up: set[str] = set()
        self._known: dict[tuple[object, Chip], Any] = {}

    def survey(self, product: Product, wanted: Wanted) -> Survey:
        """Look for accepted calls with the wanted values, and with further dtypes beside those."""
        return self._once(f"survey {wanted}", product, partial(self._survey, product, wanted))

    def code_for(self, product: Product, variable: Variable, expected: int) -> Answer:
        """Find the code that is returned for a null pointer, or for a dtype that nothing takes.

        A code other than the expected one is confirmed by a thorough search.
        """
        is_null = variable.aspect == "null"
        given = {variable: [True] if is_null else [enums.DATA_TYPES["QUINT16"]]}

        def find() -> Answer:
            answer = self._search(product, {variable.aspect}, given, is_brief=True)
            if answer.code in {None, expected}:
                return answer
            return self._prove(product, variable.aspect, given, variable)

        return self._once((variable, expected), product, find)

    def call(self, product: Product, values: Mapping[str, object]) -> Answer:
        """Ask whether a call is taken.

        `values` are as in a claim, or each a `PartialTensor`. Other arguments may be anything.
        """

        def find() -> Answer:
            answer = self.phase.search(
                product, *self._question(values, may_be_null=False), Effort.QUICK
            )
            if answer.result is not Result.ACCEPTED and answer is not TOO_MANY_PATHS:
                answer = self._thorough(product, *self._question(values, may_be_null=True))
            doubts = answer.run.doubts if answer.run and answer.result is Result.ACCEPTED else {}
            if doubt := doubts.get(""):  # A given value does not show in what it flows into.
                return replace(answer, result=Result.UNKNOWN, reason=doubt)
            return answer

        return self._once(f"call {values}", product, find)

    def passes_with(self, product: Product, name: str, dtype: str) -> bool:
        """Whether a call with a tensor of this dtype is shown to pass all the checks.

        Formats and ranks are followed too, since a dtype may be taken for some of them only.
        """

        def find() -> bool:
            self.renew()
            given = {Variable(name, "dtype"): [enums.DTYPES[dtype]]}
            answer = self._search(product, ASPECTS.keys(), given)
            run = answer.run if answer.result is Result.ACCEPTED else None
            return bool(run and not self.phase.has_checks_left(run))

        return self._once((name, dtype), product, find)

    def renew(self) -> None:
        """Forget the effort so far, so that a long survey does not starve the trials of calls."""
        self.phase.renew()
        self._failed_proofs.clear()

    def _question(
        self, values: Mapping[str, object], *, may_be_null: bool
    ) -> tuple[Callable[[], list[Value]], Domains]:
        others = self._domains(set(), may_be_null=may_be_null).items()
        domains = {variable: each for variable, each in others if variable.parameter not in values}
        for name, value in values.items():
            if isinstance(value, PartialTensor) and value.dtypes:
                domains[Variable(name, "dtype")] = [enums.DTYPES[each] for each in value.dtypes]
        return partial(self._arguments, domains, values), domains

    def branch_for(self, product: Product, others: Sequence[Product]) -> SourceLine | None:
        """Return where the code tests for the product's chip, unless it then takes no call.

        A test that also holds for one of the others, or for another architecture, is none.
        """
        if self.result_on(product) is Result.REFUSED:
            return None
        chip, theirs = Chip.of(product), {*map(Chip.of, others)}
        places = (
            place
            for place, chips in self.phase.tests
            if chip in chips and chips.isdisjoint(theirs)
            if {each.npu_arch for each in chips} == {chip.npu_arch}
            if _is_own_branch("\n".join(self.phase.lines_around(place).values()))
        )
        return next(places, None)

    def result_on(self, product: Product) -> Result:
        """Return whether the code takes any call at all on a product."""
        self.renew()
        return self.survey(product, {}).answer.result

    def _once(self, question: object, product: Product, find: Callable[[], _T]) -> _T:
        """Answer a question once for all products on which the code takes the same branches."""
        chip = Chip.of(product)
        if (question, chip) not in self._known:
            self.phase.alike = self._chips
            found = find()
            self._known |= {(question, each): found for each in self.phase.alike}
        return self._known[question, chip]  # type: ignore[no-any-return]

    def _survey(self, product: Product, wanted: Wanted) -> Survey:
        """Search until each wanted value is accepted or given up.

        Each accepted path shows values of every tensor, so few searches find them all.
        """
        aspects = {"dtype", *(variable.aspect for variable in wanted)}
        answer = self._search(product, aspects, Survey(TOO_MANY_PATHS).unseen_first(wanted))
        if answer.result is not Result.ACCEPTED:
            answer = self._prove(product, "dtype", {})
        survey = Survey(replace(answer, run=None))
        if not survey.add(answer):
            return survey
        for variable, values in sorted(wanted.items(), key=lambda item: item[0].aspect != "dtype"):
            accepted = survey.accepted[variable]
            while rest := [value for value in values if value not in accepted.values]:
                only = {variable: _numbers(variable, rest)}
                found = TOO_MANY_PATHS
                if variable.aspect not in self._given_up:
                    found = self._search(product, aspects, survey.unseen_first(wanted) | only)
                # A long search seldom ends in a proof, and a rank or a format is seldom wrong.
                if found is TOO_MANY_PATHS and variable.aspect != "dtype":
                    self._given_up.add(variable.aspect)
                elif found.result is not Result.ACCEPTED:
                    found = self._prove(product, variable.aspect, only, variable)
                if not survey.add(found):
                    accepted.others = dict.fromkeys(rest, replace(found, run=None))
                    break
        self._find_further_dtypes(product, wanted, survey)
        return survey

    def _find_further_dtypes(self, product: Product, wanted: Wanted, survey: Survey) -> None:
        for variable in [v for v in wanted if v.aspect == "dtype" and v in survey.incomplete]:
            seen = survey.accepted[variable].values
            while "string" not in seen:
                only = {variable: _numbers(variable, [v for v in enums.DTYPES if v not in seen])}
                if not survey.add(self._search(product, {"dtype"}, only, is_brief=True)):
                    break

    def _search(
        self, product: Product, aspects: Set[str], given: Domains, *, is_brief: bool = False
    ) -> Answer:
        domains = {**self._domains(aspects, may_be_null=False), **given}
        effort = Effort.BRIEF if is_brief else Effort.QUICK
        return self.phase.search(product, partial(self._arguments, domains), domains, effort)

    def _prove(
        self, product: Product, aspect: str, given: Domains, subject: Variable | None = None
    ) -> Answer:
        present = {Variable(subject.parameter, "null"): [False]} if subject else {}
        domains = {**self._domains({aspect}, may_be_null=True), **present, **given}
        return self._thorough(product, partial(self._arguments, domains), domains)

    def _thorough(
        self, product: Product, make: Callable[[], list[Value]], domains: Domains
    ) -> Answer:
        """Search thoroughly, unless an earlier search for this aspect had too many paths."""
        aspect = next((v.aspect for v in domains if v.aspect in ASPECTS), "")
        if self._failed_proofs[aspect] >= _MAX_FAILED_PROOFS:
            return TOO_MANY_PATHS
        answer = self.phase.search(product, make, domains, Effort.THOROUGH)
        self._failed_proofs[aspect] += answer is TOO_MANY_PATHS
        return answer

    def _domains(self, aspects: Set[str], *, may_be_null: bool) -> dict[Variable, Any]:
        domains: dict[Variable, Any] = {}
        for parameter in self.parameters:
            name = parameter.name
            for aspect in aspects & ASPECTS.keys() if name in self.tensors else ():
                domains[Variable(name, aspect)] = list(ASPECTS[aspect].values())
            if parameter.base == "aclTensorList":
                domains[Variable(name, "size")] = _LIST_SIZES
            elif parameter.base == "bool":
                domains[Variable(name, "value")] = False, True
            if may_be_null and parameter.pointers == 1 and parameter.base.startswith("acl"):
                domains[Variable(name, "null")] = False, True
        return domains

    def _arguments(self, domains: Domains, values: Mapping[str, object] = {}) -> list[Value]:
        # Where one tensor is empty, those that share its axis are too.
        has_empty = any(
            isinstance(v, PartialTensor) and 0 in (v.sizes or ()) for v in values.values()
        )
        arguments = []
        for parameter in self.parameters:
            value = open_argument(parameter, domains, FREE if has_empty else POSITIVE)
            null = Variable(parameter.name, "null")
            if parameter.name in values:
                value = _given(parameter, values[parameter.name])
            arguments.append(Choice(null, {False: value, True: None}) if null in domains else value)
        return arguments


def _is_own_branch(function: str) -> bool:
    """Whether a function asks for the chip itself, and not only to vary a check of sizes.

    A helper that many operators share tests for chips that this one may lack.
    """
    is_check = "Check" in function.partition("(")[0]
    only_checks_sizes = is_check and not re.search("(?i)d(?:ata)?type", function)
    return bool(re.search("(?i)regbase|arch|soc", function)) and not only_checks_sizes


def _numbers(variable: Variable, values: Sequence[Any]) -> list[int]:
    return [ASPECTS[variable.aspect][value] for value in dict.fromkeys(values)]


def open_argument(parameter: Member, domains: Domains, size: Value = POSITIVE) -> Value:
    """Make an argument of which nothing is known, apart from its variables."""
    name, base = parameter.name, parameter.base

    def open_(aspect: str) -> Value:
        return Choice(variable) if (variable := Variable(name, aspect)) in domains else FREE

    if base in TENSORS and parameter.pointers == 1:
        tensor = Tensor(name, open_("dtype"), open_("format"), Shape(open_("rank"), None, size))
        return tensor if base == "aclTensor" else TensorList(name, tensor, open_("size"))
    if base == "aclScalar":
        return Scalar(name)
    return Opaque(base) if parameter.pointers and base != "char" else open_("value")


def _given(parameter: Member, value: Any) -> Value:
    if isinstance(value, PartialTensor):
        dtype = Choice(Variable(parameter.name, "dtype")) if value.dtypes else FREE
        if parameter.base not in TENSORS:
            return Scalar(parameter.name) if parameter.base == "aclScalar" else dtype
        sizes = [POSITIVE if size is None else size for size in value.sizes or ()]
        shape = Shape(len(sizes), sizes, FREE) if sizes else Shape()
        tensor = Tensor(parameter.name, dtype, FREE, shape)
        return tensor if parameter.base == "aclTensor" else TensorList(parameter.name, tensor)
    if isinstance(value, TensorType):
        return Tensor(
            parameter.name, enums.DTYPES.get(value.dtype, FREE), FREE, Shape.of(value.shape)
        )
    if isinstance(value, list | tuple):
        return [_given(parameter, item) for item in value]
    if parameter.base == "aclScalar" and value is not None:
        return Scalar(parameter.name, value)
    is_dtype = parameter.base == "aclDataType" and isinstance(value, str)
    return enums.DTYPES.get(dtypes.lookup(value) or "", FREE) if is_dtype else value
