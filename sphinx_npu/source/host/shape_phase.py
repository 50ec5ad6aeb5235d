"""Ask an operator's shape inference and tiling whether they take a call of its generated layer."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeAlias

from sphinx_npu.source.cpp.evaluator.run import Run
from sphinx_npu.source.cpp.evaluator.values import FREE, Choice, Value
from sphinx_npu.source.cpp.units import CppDefinition, CppKind, Unit
from sphinx_npu.source.declarations import Member
from sphinx_npu.source.host.contexts import InferShapeContext, Slot, TilingContext
from sphinx_npu.source.host.definitions import Operand, OperatorDefinition
from sphinx_npu.source.host.first_phase import Answer, FirstPhase, Result
from sphinx_npu.source.host.sdk import CHIP
from sphinx_npu.source.host.tensors import Shape

#: Each parameter of the aclnn function, with the definition's member that it is passed as.
Operands: TypeAlias = Sequence[tuple[Member, Operand | None]]
_INFERENCE, _TILING = "InferShape", "Tiling"
#: In a path, `arch35` stands for the chips whose `NpuArch` begins with `DAV_35`.
_ARCHITECTURE = re.compile(r"(?<![a-z])arch(\d\d)(?!\d)")


class Stage(NamedTuple):
    """A registered function."""

    kind: str
    unit: Unit
    name: str


def registered_stages(source: str, operator: str) -> Iterator[tuple[str, str]]:
    """Yield the kind and name of each function in `IMPL_OP_OPTILING(Operator).Tiling(Function)`."""
    for calls in re.findall(r"^\s*IMPL_OP\w*\((\w+)\)([^;]*)", source, re.MULTILINE):
        if calls[0] == operator:
            yield from re.findall(rf"\.({_INFERENCE}|{_TILING})\(\s*(?:\w+::)*(\w+)\s*\)", calls[1])


class ShapePhase(FirstPhase):
    """Stands in for a generated first phase, by running shape inference and then tiling."""

    def __init__(
        self,
        functions: list[tuple[str, CppDefinition]],
        definition: OperatorDefinition,
        operands: Operands,
    ) -> None:
        super().__init__(functions[0][1])
        self._functions, self._members, self._operands = functions, definition.members, operands

    @classmethod
    def of(
        cls, stages: list[Stage], definition: OperatorDefinition, operands: Operands
    ) -> ShapePhase | None:
        """Find the registered functions. None if the repository defines none of them."""
        functions = [
            (stage.kind, found[0])
            for stage in sorted(stages, key=lambda stage: stage.kind)
            if len(found := stage.unit.find(stage.name)) == 1 and found[0].kind is CppKind.FUNCTION
        ]
        return cls(functions, definition, operands) if functions else None

    def _follow(self, run: Run, arguments: list[Value]) -> Answer:
        given = {
            member.name: value
            for (_, member), value in zip(self._operands, arguments, strict=True)
            if member
        }
        inputs, outputs, attributes = (
            [
                Slot(given.get(member.name, FREE), member.presence == "REQUIRED")
                for member in self._members
                if member.direction == direction
            ]
            for direction in ("input", "output", "attribute")
        )
        told = inputs, outputs, [slot.value for slot in attributes]
        answer, inferred = Answer(Result.ACCEPTED, run=run), {}
        if function := self._function(run, _INFERENCE):
            answer = self._call(run, function, [context := InferShapeContext(*told)])
            inferred = {} if run.departures or run.doubts else self._inferred(context)
        if answer.result is Result.ACCEPTED and (function := self._function(run, _TILING)):
            answer = self._call(run, function, [TilingContext(*told)])
        return replace(answer, inferred=inferred)

    def _function(self, run: Run, kind: str) -> CppDefinition | None:
        """Return the function for the chip's architecture, or else the one for all."""
        found = [
            ("".join(_ARCHITECTURE.findall("/".join(each.unit.path.parts[-3:]))[-1:]), each)
            for its_kind, each in self._functions
            if its_kind == kind
        ]
        named = {architecture for architecture, _ in found}
        of_chip = {chip: chip.npu_arch.removeprefix("DAV_")[:2] for chip in run.domain(CHIP)}
        wanted = run.concrete(
            Choice(CHIP, {c: a if a in named else "" for c, a in of_chip.items()})
        )
        fitting = [each for architecture, each in found if architecture == wanted]
        return fitting[0] if len(fitting) == 1 else None

    def _inferred(self, context: InferShapeContext) -> dict[str, tuple[int, ...]]:
        outputs = [member for member in self._members if member.direction == "output"]
        names = {member: parameter.name for parameter, member in self._operands}
        return {
            names[outputs[index]]: tuple(shape.sizes)
            for index, cell in context.results.items()
            if all(slot.is_single for slot in context.outputs[: index + 1])
            if isinstance(shape := cell.value, Shape) and shape.sizes is not None
            if outputs[index] in names and all(type(n) is int and n >= 0 for n in shape.sizes)
        }
