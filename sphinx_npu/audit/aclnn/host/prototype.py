"""Hold a prototype that has no header to the definition from which its header is generated."""

from __future__ import annotations

from sphinx_npu.audit.aclnn.page import Function
from sphinx_npu.findings import Code
from sphinx_npu.ledger import Recorder
from sphinx_npu.source.alignment import Alignment
from sphinx_npu.source.declarations import Member
from sphinx_npu.source.host.conventions import plain_name
from sphinx_npu.source.host.generated import generated_parameters
from sphinx_npu.source.host.interface import Interface

_ARRAYS = "aclIntArray", "aclFloatArray", "aclBoolArray"


def check_generated(recorder: Recorder, function: Function, interface: Interface) -> None:
    """Count, order and types. The generator's names and `const` vary with its version."""
    prototype, definition = function.prototype, interface.definition
    if not (interface.is_generated and definition and definition.members) or prototype.errors:
        return
    ours, theirs = function.arguments, generated_parameters(definition, function.operator)
    names = [[plain_name(each.name) for each in side] for side in (ours, theirs)]
    alignment, faults = Alignment.of(*names), []

    def fault(line: int, here: str, there: str, at: Member) -> None:
        place = interface.host.shown(definition.members[0].place._replace(line=at.line))
        there += f" in the function that is generated from {place}"
        faults.append((line, f"{prototype.name} has {here} here, but {there}"))

    for i, j in alignment.pairs:
        if _differs(ours[i], theirs[j]):
            fault(ours[i].line, f"`{ours[i]}`", f"`{theirs[j]}`", theirs[j])
    for i in alignment.only_ours:
        fault(ours[i].line, f"`{ours[i]}`", "no such parameter", theirs[0])
    for j in alignment.only_theirs:
        fault(prototype.line, f"no {theirs[j].name}", f"`{theirs[j]}`", theirs[j])
    for i, j in alignment.misplaced[:1]:
        here, there = alignment.describe_order([p.name for p in ours], [p.name for p in theirs])
        fault(ours[i].line, f"the order {here}", there, theirs[j])
    subject = f"generated {prototype.subject}"
    recorder.settle(prototype.line, subject, "host", Code.SIGNATURE_HEADER, faults, subject)


def _differs(ours: Member, theirs: Member) -> bool:
    """An input whose values shape the result is passed as an array or a scalar."""
    is_value = theirs.base == "aclTensor" and ours.base.startswith(("aclScalar", *_ARRAYS))
    return not is_value and (ours.base, ours.pointers) != (theirs.base, theirs.pointers)
