"""Hold one function of a page to its operator's code: its tensors, its errors and its example."""

from __future__ import annotations

from collections.abc import Sequence

from sphinx_npu.audit.aclnn.host import return_codes
from sphinx_npu.audit.aclnn.host.tensors import TensorChecks
from sphinx_npu.audit.aclnn.inputs import Inputs, ProductClaims
from sphinx_npu.audit.aclnn.page import Function, Page
from sphinx_npu.findings import Code
from sphinx_npu.ledger import Recorder
from sphinx_npu.products.catalog import Product
from sphinx_npu.source.host.first_phase import Answer, Result
from sphinx_npu.source.host.interface import Interface


def check_function(
    recorder: Recorder,
    page: Page,
    function: Function,
    interface: Interface,
    claims: Sequence[ProductClaims],
    cases: Sequence[return_codes.Case],
) -> None:
    tensors, products = TensorChecks(recorder, page, interface), []
    examples: dict[int, tuple[Inputs, list[Product]]] = {}
    for target, found, its_examples in claims:
        assert target.product is not None
        tensors.check(target.product, found)
        products.append(target.product)
        for inputs in its_examples:
            examples.setdefault(id(inputs), (inputs, []))[1].append(target.product)
    tensors.report()
    if not interface.limits:
        return
    own = [case for case in cases if page.function_at(case.span[0]) is function]
    return_codes.check_causes(recorder, function, interface, own, products)
    for inputs, audience in examples.values():
        _check_example(recorder, interface, inputs, audience)


def _check_example(
    recorder: Recorder, interface: Interface, inputs: Inputs, products: Sequence[Product]
) -> None:
    """An example that several products see may be meant for one."""
    assert interface.limits is not None and inputs.line is not None
    values = {interface.name_in_code(name) or "": value for name, value in inputs.values.items()}
    answers: list[Answer] = []
    for product in products:
        answers.append(interface.limits.call(product, values))
        if answers[-1].result is Result.ACCEPTED:
            recorder.matched(inputs.line, "example", "host", [product.id])
            return
    if reason := next((a.reason for a in answers if a.result is Result.UNKNOWN), None):
        recorder.unchecked(inputs.line, "example's arguments", reason)
    elif interface.limits.call(products[0], {}).result is Result.ACCEPTED:
        message = f"for the example's arguments, {interface.refusal(answers[0])}"
        recorder.settle(inputs.line, "example", "host", Code.HOST_EXAMPLE, [(inputs.line, message)])
