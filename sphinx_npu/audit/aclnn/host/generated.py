"""Check the page of a generated function against the definition from which it is generated."""

from __future__ import annotations

import re

from sphinx_npu.audit.aclnn.page import Page, PageFunction
from sphinx_npu.audit.aclnn.references import INCLUDE
from sphinx_npu.filter.scan.blocks import Kind
from sphinx_npu.findings import Code
from sphinx_npu.ledger import Recorder
from sphinx_npu.source.alignment import Alignment
from sphinx_npu.source.declarations import Member, folded
from sphinx_npu.source.host.conventions import plain_name
from sphinx_npu.source.host.generated import generated_parameters
from sphinx_npu.source.host.interface import Interface

_CONTIGUOUS = re.compile(r"不支持非连续|(?:必须|需要|要求)为?连续")
#: Such a tensor is always contiguous.
_ONE_ITEM = re.compile(r"元素个?数[为是]1(?!\d)|[单一]个?元素|标量|(?<![A-Za-z])[Ss]calar")
_YES, _NO = {*"√✓✔"}, {*"×xX✗"}
_ARRAYS = "aclIntArray", "aclFloatArray", "aclBoolArray"


def check_prototype(recorder: Recorder, function: PageFunction, interface: Interface) -> None:
    """Compare the number, order and types of the parameters with the generated function's.

    The generator's names and `const` vary with its version.
    """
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


def check_contiguity(
    recorder: Recorder, page: Page, function: PageFunction, interface: Interface
) -> None:
    """Compare the column `非连续Tensor` with what the generated function does.

    It refuses such an input unless the definition says how to take it. It writes each output as if
    it were contiguous.
    """
    # The page may give a reason of its own, or take a mark back.
    if not interface.is_generated or _CONTIGUOUS.search(page.document.draft.full):
        return
    for row in function.rows:
        mark, operands = page.document.words(row.contiguity_cell), interface.operands(row.name)
        if not operands:
            continue
        where, is_input = interface.host.shown(operands[0].place), operands[0].direction == "input"
        is_one_item = _ONE_ITEM.search(page.document.words(row.span))
        # A copy is written back only if the definition has the tensor as an output too.
        has_output = interface.definition and len(interface.definition.named(operands[0].name)) > 1
        is_copied = row.is_input or has_output
        is_withheld = mark in _NO or (mark == "-" and not is_one_item)
        if is_withheld and is_copied and operands[0].contiguity == "AutoContiguous":
            claim = f"the page wants {row.name} contiguous"
            if mark not in _NO:
                claim = f"the page does not say that {row.name} may be non-contiguous"
            message = f"{claim}, but {where} has AutoContiguous"
            recorder.report(row.line, Code.HOST_NARROW, message, "contiguity")
        elif mark in _YES and not is_one_item:
            why = f"{where} has no AutoContiguous for it"
            if not is_input:
                why = f"the function that is generated from {where} ignores an output's strides"
            fault = row.line, f"the page allows a non-contiguous {row.name}, but {why}"
            faults = [] if any(each.contiguity for each in operands) else [fault]
            subject = f"contiguity of {row.name}"
            recorder.settle(row.line, subject, "host", Code.HOST_CONTIGUOUS, faults, "strides")


def check_include(
    recorder: Recorder, page: Page, function: PageFunction, interface: Interface
) -> None:
    """Report an example of `aclnnNameV2` that includes `aclnn_name.h`, not `aclnn_name_v2.h`."""
    definition, document = interface.definition, page.document
    version = (
        definition.version_in(function.operator) if definition and interface.is_generated else 0
    )
    own = folded(f"{function.operator}.h")
    for block in document.of_kind(Kind.CODE) if version else ():
        code = document.source(block.start, block.end)
        included = {folded(found[1]): found for found in INCLUDE.finditer(code)}
        other = included.get(own.replace(f"v{version}.", "."))
        if other and own not in included and function.operator in code:
            line = document.line(block.start + other.start(1))
            right = f"{other[1][:-2]}_v{version}.h"
            fault = line, f"{other[1]} does not declare the page's function; {right} does"
            recorder.settle(line, f"header {other[1]}", "host", Code.SIGNATURE_EXAMPLE, [fault])


def _differs(ours: Member, theirs: Member) -> bool:
    """Return whether two parameters differ in type.

    An input whose values shape the result is passed as an array or a scalar.
    """
    is_value = theirs.base == "aclTensor" and ours.base.startswith(("aclScalar", *_ARRAYS))
    return not is_value and (ours.base, ours.pointers) != (theirs.base, theirs.pointers)
