"""The dtypes, ranks and formats that a first phase takes for each tensor, on one product."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeAlias, TypeVar

from sphinx_npu.ops import dtypes
from sphinx_npu.ops.claim_syntax import TensorType
from sphinx_npu.products.catalog import Product
from sphinx_npu.source.cpp.evaluator.values import FREE, Choice, Value, Variable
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


@dataclass
class Survey:
    #: For any arguments at all. Unless this is accepted, no refusal says anything of one.
    answer: Answer
    accepted: defaultdict[Variable, Accepted] = field(default_factory=lambda: defaultdict(Accepted))
    #: The variables that may take values which no path so far had.
    incomplete: set[Variable] = field(default_factory=set)

    def unseen_first(self, wanted: Wanted) -> dict[Variable, list[int]]:
        """Domains in the order that makes the next path show most that is new."""
        domains = {}
        for variable, values in wanted.items():
            unseen = [value for value in values if value not in self.accepted[variable].values]
            domains[variable] = _numbers(variable, [*unseen, *values, *ASPECTS[variable.aspect]])
        return domains

    def add(self, answer: Answer) -> bool:
        """Whether it is that of an accepted call."""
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
            if run.root(variable) in run.guessed:
                self.incomplete.add(variable)
        return True


class Limits:
    def __init__(
        self, phase: FirstPhase, parameters: Sequence[Member], chips: Sequence[Chip]
    ) -> None:
        self.phase, self.parameters, self._chips = phase, parameters, chips
        self.tensors = [p.name for p in parameters if p.base in TENSORS and p.pointers == 1]
        self._failed_proofs: Counter[str] = Counter()
        self._known: dict[tuple[object, Chip], Any] = {}

    def survey(self, product: Product, wanted: Wanted) -> Survey:
        """Look for accepted calls with the wanted values, and with further dtypes beside those."""
        return self._once(repr(wanted), product, partial(self._survey, product, wanted))

    def code_for(self, product: Product, variable: Variable, expected: int) -> Answer:
        """For a null pointer, or a dtype that nothing takes. A surprise is proved."""
        is_null = variable.aspect == "null"
        given = {variable: [True] if is_null else [enums.DATA_TYPES["QUINT16"]]}

        def find() -> Answer:
            answer = self._search(product, {variable.aspect}, given, is_brief=True)
            if answer.code in {None, expected}:
                return answer
            return self._prove(product, variable.aspect, given, variable)

        return self._once((variable, expected), product, find)

    def call(self, product: Product, values: Mapping[str, object]) -> Answer:
        """For the given arguments, as a claim has them. Any other may be anything."""
        domains = self._domains(set(), may_be_null=False)

        def arguments() -> list[Value]:
            return [
                _given(p, values[p.name]) if p.name in values else described(p, domains)
                for p in self.parameters
            ]

        def find() -> Answer:
            answer = self.phase.search(product, arguments, domains, Effort.QUICK)
            if answer.result is not Result.ACCEPTED:
                answer = self._thorough(product, arguments, domains)
            doubts = answer.run.doubts if answer.run and answer.result is Result.ACCEPTED else {}
            doubt = doubts.get("")  # A given value does not show in what it flows into.
            return Answer(Result.UNKNOWN, reason=doubt) if doubt else answer

        return self._once(repr(values), product, find)

    def _once(self, question: object, product: Product, find: Callable[[], _T]) -> _T:
        """Products share an answer if the code took the same branches for them."""
        chip = Chip.of(product)
        if (question, chip) not in self._known:
            self.phase.alike = self._chips
            found = find()
            self._known |= {(question, each): found for each in self.phase.alike}
        return self._known[question, chip]  # type: ignore[no-any-return]

    def _survey(self, product: Product, wanted: Wanted) -> Survey:
        """Each accepted path shows values of every tensor, so few searches find them all."""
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
                found = self._search(product, aspects, survey.unseen_first(wanted) | only)
                # A long search seldom ends in a proof, and a rank or a format is seldom wrong.
                is_worth_it = found is not TOO_MANY_PATHS or variable.aspect == "dtype"
                if found.result is not Result.ACCEPTED and is_worth_it:
                    found = self._prove(product, variable.aspect, only, variable)
                if not survey.add(found):
                    accepted.others = dict.fromkeys(rest, replace(found, run=None))
                    break
        for variable in [v for v in wanted if v.aspect == "dtype" and v in survey.incomplete]:
            seen = survey.accepted[variable].values
            while "string" not in seen:
                only = {variable: _numbers(variable, [v for v in enums.DTYPES if v not in seen])}
                if not survey.add(self._search(product, {"dtype"}, only, is_brief=True)):
                    break
        return survey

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
        """Code that has too many paths for one proof has them for the next, so few are tried."""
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

    def _arguments(self, domains: Domains) -> list[Value]:
        arguments = []
        for parameter in self.parameters:
            value, null = described(parameter, domains), Variable(parameter.name, "null")
            arguments.append(Choice(null, {False: value, True: None}) if null in domains else value)
        return arguments


def _numbers(variable: Variable, values: Sequence[Any]) -> list[int]:
    return [ASPECTS[variable.aspect][value] for value in dict.fromkeys(values)]


def described(parameter: Member, domains: Domains) -> Value:
    """An argument of which nothing is known, apart from its variables."""
    name, base = parameter.name, parameter.base

    def open_(aspect: str) -> Value:
        return Choice(variable) if (variable := Variable(name, aspect)) in domains else FREE

    if base in TENSORS and parameter.pointers == 1:
        tensor = Tensor(name, open_("dtype"), open_("format"), Shape(open_("rank")))
        return tensor if base == "aclTensor" else TensorList(name, tensor, open_("size"))
    if base == "aclScalar":
        return Scalar(name)
    return Opaque(base) if parameter.pointers and base != "char" else open_("value")


def _given(parameter: Member, value: Any) -> Value:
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
