"""What an aclnn function takes, by its hand-written checks or else by its operator's definition."""

from __future__ import annotations

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from sphinx_npu.products.catalog import Product
from sphinx_npu.source.alignment import Alignment
from sphinx_npu.source.cpp.evaluator.values import Variable
from sphinx_npu.source.declarations import Member
from sphinx_npu.source.host.conventions import PLAN, plain_name
from sphinx_npu.source.host.definitions import Operand, OperatorDefinition
from sphinx_npu.source.host.first_phase import Answer, Result
from sphinx_npu.source.host.limits import ASPECTS, TENSORS, Accepted, Limits, Survey, Wanted
from sphinx_npu.source.host.named_dtypes import launched_dtypes, tiling_may_refuse
from sphinx_npu.source.host.repository import HostCode

#: Checks that let one of these through, as promotion or the usual bound on ranks does, do not list
#: what the operator takes.
_ABSURD: dict[str, set[object]] = {"dtype": {"string", "float6_e2m3fn"}, "rank": {8, 9}}
NO_SUCH_CALL = "the host checks take no such call on the product"


class Judgement(NamedTuple):
    """Whether the code takes one dtype, rank or format for one tensor."""

    result: Result
    #: What refuses, and where; or why it is unknown.
    why: str = ""


@dataclass
class Judgements:
    """The judgements for all the values that were asked about on one product."""

    verdicts: dict[Variable, dict[Any, Judgement]] = field(default_factory=dict)
    #: The values that the code names, and that were not asked about.
    further: dict[Variable, list[Any]] = field(default_factory=dict)
    #: For a tensor, another whose dtype a check compared with its own. Empty if there is none.
    tied: dict[str, str] = field(default_factory=dict)
    #: The file that names them, and the line.
    source: str = ""


class Interface:
    """One aclnn function's host code, asked by the parameter names that its page uses."""

    def __init__(
        self,
        host: HostCode,
        operator: str,
        parameters: Sequence[Member],
        folders: list[Path],
    ) -> None:
        """Find the code in `folders`: the operator's own, then any that may hold its layer."""
        self.host, self.operator = host, operator
        self.limits = host.limits(operator + PLAN, folders)
        self._names = {p.name: p.name for p in parameters}
        if self.limits:
            theirs = self.limits.parameters
            pairs = Alignment.of([p.name for p in parameters], [p.name for p in theirs]).pairs
            self._names = {
                parameters[i].name: theirs[j].name
                for i, j in pairs
                if parameters[i].base == theirs[j].base
            }
        found = host.definitions(folders[0])
        named = [d for d in found.defined if d.version_in(operator) is not None]
        may_be_generated = found.has_generated_layer or not found.has_own_layer
        self.is_generated = bool(named) and may_be_generated and not self.limits
        self.definition = next(iter(named or found.defined), None)
        self.configs = self.definition.on_products(host.catalog) if self.definition else {}
        self._members = _paired(parameters, self.definition) if self.definition else {}
        self._folder, self._parameters = folders[0], parameters
        #: By product id, how the first phase refuses every call, as far as it was judged.
        self.closed: dict[str, str] = {}

    @cached_property
    def checks(self) -> Limits | None:
        """The first phase, or the shape inference and the tiling to which a generated one leads."""
        if not (self.is_generated and self.definition):
            return self.limits
        attributes = [m for m in self.definition.members if m.direction == "attribute"]
        members = {plain_name(member.name): member for member in attributes}
        operands = [
            (p, self._members.get(p.name) or members.get(plain_name(p.name)))
            for p in self._parameters
        ]
        return self.host.shape_limits(self._folder, self.definition, operands)

    @property
    def exists(self) -> bool:
        return bool(self.limits or self.definition)

    def name_in_code(self, name: str) -> str | None:
        return self._names.get(name)

    def operands(self, name: str) -> list[Operand]:
        """Return a tensor's operand in the definition, then as each product's config has it."""
        if not (self.definition and (shared := self._members.get(name))):
            return []
        own = (self.definition.as_configured(shared, config) for _, config in self.configs.values())
        return [shared, *own]

    def refusal(self, answer: Answer) -> str:
        """Say where the code refuses a call, and what it returns."""
        assert answer.place is not None
        does = f"returns {answer.code}" if answer.code else "refuses it"
        return f"{self.host.shown(answer.place)} {does}"

    def is_configured(self, product: Product, name: str, dtype: str) -> bool:
        """Whether the definition has the dtype for this product, and not for all alike."""
        member, shared = self._member(product, name), self._members.get(name)
        return bool(member and member is not shared and dtype in member.values.get("dtype", ()))

    def taken_later(
        self, product: Product, name: str, given: Set[str], further: list[str]
    ) -> list[str]:
        """Return those of a tensor's further dtypes that no later stage seems to refuse.

        A first phase often lists more than the operator has, so the operator must name each too.
        """
        files, own = self.host.files, self._defined_dtypes(product.id, name)
        named = {*further} & own
        if named and tiling_may_refuse(files, self._folder, given, named):
            named = set()
        if not (limits := self.limits):
            return [dtype for dtype in further if dtype in named]
        # A launcher names the dtypes of all chips, of which the definition keeps some for others.
        others = {d for id_ in self.configs if own for d in self._defined_dtypes(id_, name)} - own
        named |= launched_dtypes(files, self._folder, limits.phase.definition.unit) - others
        in_code = self._names[name]
        return [d for d in further if d in named and limits.passes_with(product, in_code, d)]

    def _defined_dtypes(self, product: str, name: str) -> set[str]:
        """Return a tensor's dtypes in the definition, or any tensor's if it has no operand."""
        if not (self.definition and product in self.configs):
            return set()
        version, members = self.definition.version_in(self.operator) or 0, self.definition.members
        if any(each.version > version for each in members):  # They may be a later version's.
            return set()
        config = self.configs[product][1]
        own = [self._members[name]] if name in self._members else members
        configured = (self.definition.as_configured(each, config) for each in own)
        return {dtype for each in configured for dtype in each.values.get("dtype", ())}

    def call(self, product: Product, values: Mapping[str, object]) -> Answer:
        """Ask whether the code takes any call with these arguments."""
        assert self.checks is not None
        given = {self._names[name]: value for name, value in values.items() if name in self._names}
        return self.checks.call(product, given)

    def judge(self, product: Product, wanted: Wanted) -> Judgements:
        """Judge each wanted dtype, rank and format, and find those that the code takes besides."""
        judged, theirs = Judgements(), {v: self._names.get(v.parameter, "") for v in wanted}
        # The definition decides the other aspects of a generated layer.
        surveyed = [v for v in wanted if self.limits or v.aspect == "rank"]
        whole, callers = None, {in_code: name for name, in_code in self._names.items()}
        if surveyed and self.checks:
            asked = {Variable(theirs[v], v.aspect): wanted[v] for v in surveyed if theirs[v]}
            whole = self.checks.survey(product, asked)
        if self.limits:
            judged.source = self.host.shown(self.limits.phase.place)
            if whole and whole.answer.result is Result.REFUSED:
                self.closed[product.id] = self.refusal(whole.answer)
        for variable, values in wanted.items():
            in_code = Variable(theirs[variable], variable.aspect)
            survey = whole if variable in surveyed else None
            verdicts = judged.verdicts[variable] = {}
            for value in values:
                verdict = self._by_checks(survey, in_code, value)
                if verdict.result is Result.UNKNOWN:
                    verdict = self._by_definition(product, variable, value) or verdict
                verdicts[value] = verdict
            if survey and variable.aspect == "dtype":
                tied_to = survey.accepted.get(in_code, Accepted()).tied_to
                judged.tied[variable.parameter] = callers.get(tied_to, "")
            taken = self._taken(product, survey, variable, in_code, judged)
            if variable.aspect in _ABSURD and _ABSURD[variable.aspect].isdisjoint(taken):
                # Rank 0 is rarely meant to be offered.
                known = ASPECTS[variable.aspect]
                judged.further[variable] = [
                    v for v in known if v and v in taken and v not in values
                ]
        return judged

    def _taken(
        self,
        product: Product,
        survey: Survey | None,
        ours: Variable,
        theirs: Variable,
        to: Judgements,
    ) -> set[Any]:
        if survey and self.limits:
            accepted = survey.accepted.get(theirs, Accepted())
            is_listed = accepted.is_listed and not (accepted.doubt or survey.answer.generated)
            return accepted.values if is_listed else set()
        if self.is_generated and (member := self._member(product, ours.parameter)):
            to.source = to.source or self.host.shown(member.place)
            return {*member.values.get(ours.aspect, ())}
        return set()

    def _by_checks(self, survey: Survey | None, variable: Variable, value: Any) -> Judgement:
        if not survey:
            return Judgement(Result.UNKNOWN, "its definition does not state it for the product")
        if survey.answer.result is not Result.ACCEPTED or not variable.parameter:
            reason = survey.answer.reason or NO_SUCH_CALL
            return Judgement(Result.UNKNOWN, reason)
        accepted = survey.accepted.get(variable, Accepted())
        if value not in accepted.values:
            if (answer := accepted.others[value]).result is Result.REFUSED:
                return Judgement(Result.REFUSED, self.refusal(answer))
            return Judgement(Result.UNKNOWN, answer.reason)
        if accepted.doubt or not accepted.is_examined:
            return Judgement(Result.UNKNOWN, accepted.doubt or "no host check looks at it")
        return Judgement(Result.ACCEPTED)

    def _by_definition(self, product: Product, variable: Variable, value: Any) -> Judgement | None:
        """Judge a value by the operator's definition.

        A hand-written layer may convert, and so take more than the definition.
        """
        member = self._member(product, variable.parameter)
        if not (member and (listed := member.values.get(variable.aspect))):
            return None
        if value in listed:
            return Judgement(Result.ACCEPTED)
        if self.is_generated and variable.aspect == "dtype":
            why = f"{self.host.shown(member.place)} has {', '.join(filter(None, listed))}"
            return Judgement(Result.REFUSED, why)
        return None

    def _member(self, product: Product, name: str) -> Operand | None:
        if not (self.definition and name in self._members and product.id in self.configs):
            return None
        return self.definition.as_configured(self._members[name], self.configs[product.id][1])


def _paired(parameters: Sequence[Member], definition: OperatorDefinition) -> dict[str, Operand]:
    """Pair tensor parameters with the definition's operands, by name and then by position."""
    tensors = [parameter.name for parameter in parameters if parameter.base in TENSORS]
    inputs = {member.name for member in definition.members if member.direction == "input"}
    members = [m for m in definition.members if m.direction == "input"]
    members += [m for m in definition.members if m.direction == "output" and m.name not in inputs]
    alignment = Alignment.of(list(map(plain_name, tensors)), [plain_name(m.name) for m in members])
    return {tensors[i]: members[j] for i, j in alignment.pairs}
