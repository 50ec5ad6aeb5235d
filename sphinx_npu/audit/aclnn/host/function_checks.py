"""Check one function of a page against its operator's code."""

from __future__ import annotations

import re
from collections.abc import Sequence
from math import prod

from sphinx_npu.audit.aclnn.host import return_codes
from sphinx_npu.audit.aclnn.host.tensors import TensorChecks
from sphinx_npu.audit.aclnn.host.trials import check_trials
from sphinx_npu.audit.aclnn.inputs import Inputs, ProductClaims
from sphinx_npu.audit.aclnn.page import Page, PageFunction
from sphinx_npu.findings import Code
from sphinx_npu.ledger import Recorder
from sphinx_npu.ops.claim_syntax import TensorType
from sphinx_npu.products.catalog import Product
from sphinx_npu.source.host.first_phase import Answer, Result
from sphinx_npu.source.host.interface import Interface

_MAY_BE_ABSENT = re.compile(
    "可选|为空|传空|空指针|不传|不存在|预留|optional|null|none", re.IGNORECASE
)


def check_function(
    recorder: Recorder,
    page: Page,
    function: PageFunction,
    interface: Interface,
    claims: Sequence[ProductClaims],
    cases: Sequence[return_codes.ErrorCase],
) -> None:
    """Check a function's tensors, return codes, examples and limits against its host code."""
    tensors, products = TensorChecks(recorder, page, interface), []
    examples: dict[int, tuple[Inputs, list[Product]]] = {}
    for target, found, its_examples in claims:
        assert target.product is not None
        tensors.check(target.product, found)
        products.append(target.product)
        for inputs in its_examples:
            examples.setdefault(id(inputs), (inputs, []))[1].append(target.product)
    tensors.report()
    own = [case for case in cases if page.function_at(case.span[0]) is function]
    if interface.limits:
        return_codes.check_causes(recorder, function, interface, own, products)
    for inputs, audience in examples.values() if examples and interface.checks else ():
        check_example(recorder, interface, inputs, audience)
    check_trials(recorder, page, interface, claims, own)
    if interface.limits and products:
        _check_optional_inputs(recorder, page, function, interface, products)


def _check_optional_inputs(
    recorder: Recorder,
    page: Page,
    function: PageFunction,
    interface: Interface,
    products: Sequence[Product],
) -> None:
    """Report an input that the definition and the first phase do without, and the page does not."""
    for row in function.rows:
        operands = interface.operands(row.name)
        if not row.is_input or {each.presence for each in operands} != {"OPTIONAL"}:
            continue
        # An example's lines end in a semicolon, and declare each tensor as null.
        lines = (line for line in page.document.draft.full.split("\n") if row.name in line)
        said = [page.document.words(row.span), *(line for line in lines if ";" not in line)]
        if any(map(_MAY_BE_ABSENT.search, said)) or not interface.name_in_code(row.name):
            continue
        if all(
            interface.call(each, {row.name: None}).result is Result.ACCEPTED for each in products
        ):
            there = f"{interface.host.shown(operands[0].place)} has it as optional"
            message = f"the table has {row.name} as required, but {there}"
            recorder.report(row.line, Code.HOST_NARROW, message, "optional inputs")


def check_example(
    recorder: Recorder,
    interface: Interface,
    inputs: Inputs,
    products: Sequence[Product],
    refused: Code = Code.HOST_EXAMPLE,
    wrong_shape: Code = Code.HOST_EXAMPLE,
) -> None:
    """Report an example whose arguments the host code refuses on every product that sees it."""
    assert inputs.line is not None
    answers: list[Answer] = []
    for product in products:
        answers.append(answer := interface.call(product, inputs.values))
        if answer.may_pass:
            break
    _check_results(recorder, interface, inputs, answer, wrong_shape)
    if answer.result is Result.ACCEPTED:
        recorder.matched(inputs.line, "example", "host", [product.id])
    elif reason := next((a.reason for a in answers if a.result is Result.UNKNOWN), None):
        recorder.unchecked(inputs.line, "example's arguments", reason)
    elif interface.call(products[0], {}).may_pass:
        message = f"for the example's arguments, {interface.refusal(answers[0])}"
        recorder.settle(inputs.line, "example", "host", refused, [(inputs.line, message)])


def _check_results(
    recorder: Recorder, interface: Interface, inputs: Inputs, answer: Answer, code: Code
) -> None:
    """Compare the size of each output with the inferred one.

    A kernel writes as many elements as are inferred, whatever the shape of its output.
    """
    for name, sizes in answer.inferred.items():
        if isinstance(tensor := inputs.values.get(name), TensorType) and interface.checks:
            line, where = inputs.lines[name], interface.host.shown(interface.checks.phase.place)
            here = f"the example gives {name} the shape {list(tensor.shape)}"
            faults = [(line, f"{here}, but {where} infers {list(sizes)}")]
            is_same = prod(sizes) == prod(tensor.shape)
            subject = f"example's shape of {name}"
            recorder.settle(line, subject, "host", code, [] if is_same else faults)
