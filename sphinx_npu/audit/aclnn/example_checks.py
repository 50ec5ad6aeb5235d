"""Check a page's C++ example against its prototype and its table."""

from __future__ import annotations

from collections.abc import Iterator
from math import prod

from sphinx_npu.audit.aclnn.allowed import Allowed
from sphinx_npu.audit.aclnn.example_calls import UNKNOWN, CreatedValue, ExampleCall, created_in
from sphinx_npu.audit.aclnn.inputs import Inputs
from sphinx_npu.audit.aclnn.page import Page, PageFunction
from sphinx_npu.audit.page.wording import spell_ranks
from sphinx_npu.findings import Code, Fault
from sphinx_npu.ledger import Recorder
from sphinx_npu.ops import dtypes
from sphinx_npu.ops.claim_syntax import TensorType
from sphinx_npu.source.alignment import Alignment


def check_other_calls(recorder: Recorder, page: Page) -> None:
    """Report an example that launches the wrong second phase, or calls only other operators."""
    for plan, launch in page.wrong_launches:
        fault = launch.line, f"the example launches {launch.function} after {plan.function}"
        recorder.settle(launch.line, "example", "page", Code.SIGNATURE_EXAMPLE, [fault])
    own = [function.calls for function in page.functions if function.is_first_phase]
    if page.other_calls and own and not any(own):
        call = page.other_calls[-1]
        message = f"the example calls {call.function}, and none of the page's functions"
        recorder.settle(
            call.line, "example", "page", Code.SIGNATURE_EXAMPLE, [(call.line, message)]
        )


def check_call(recorder: Recorder, function: PageFunction, call: ExampleCall) -> bool:
    """Check the number and order of a call's arguments. Return whether they fit the prototype."""
    prototype = function.prototype
    if prototype.errors:
        recorder.unchecked(call.line, "example call", "its prototype cannot be read")
        return False
    faults = []
    declared = f"{prototype.name} on line {prototype.line}"
    variables = [argument.variable for argument in call.arguments]
    alignment = Alignment.of(variables, prototype.names)
    if len(variables) != len(prototype.names):
        counts = f"{len(variables)} arguments, but {declared} takes {len(prototype.names)}"
        faults.append(f"the example passes {counts}")
    elif alignment.misplaced and len(set(variables)) == len(variables):
        here, there = alignment.describe_order(variables, prototype.names)
        if sorted(here.split(", ")) == sorted(there.split(", ")):
            faults.append(f"the example passes {here}, but {declared} takes {there}")
    located = [(call.line, fault) for fault in faults]
    return recorder.settle(call.line, "example call", "page", Code.SIGNATURE_EXAMPLE, located)


def check_arguments(
    recorder: Recorder, function: PageFunction, call: ExampleCall, views: list[dict[str, Allowed]]
) -> None:
    """Check the dtype and the shape of each argument against the table.

    `views` has the table of each product that sees the example. One that allows it is enough.
    """
    for parameter, argument in zip(function.arguments, call.arguments, strict=False):
        tables = [view[parameter.name] for view in views if parameter.name in view]
        subject = f"example's {parameter.name}"
        if not any(allowed.is_tensor for allowed in tables) and not isinstance(
            argument.value, CreatedValue
        ):
            continue
        if argument.value is UNKNOWN:
            recorder.unchecked(call.line, subject, "cannot follow how the example makes it")
        for made in created_in(argument.value):
            _check_data(recorder, parameter.name, made)
            if not any(allowed.is_complete or allowed.ranks for allowed in tables):
                recorder.unchecked(made.line, subject, "the table gives no plain dtypes or ranks")
                continue
            faults = min((list(_faults(made, allowed)) for allowed in tables), key=len)
            located = [(made.line, fault) for fault in faults]
            recorder.settle(made.line, subject, "page", Code.SIGNATURE_EXAMPLE, located)


def check_relations(recorder: Recorder, inputs: Inputs, views: list[dict[str, Allowed]]) -> None:
    """Check that two tensors share a shape or a dtype, where every product's table says so."""
    tensors = {n: v for n, v in inputs.values.items() if isinstance(v, TensorType)}
    for name, tensor in tensors.items() if views else ():
        stated = [{*view[name].relations} if name in view else set() for view in views]
        for kind, other in sorted(set.intersection(*stated)):
            if kind not in {"shape", "dtype"} or other not in tensors:
                continue
            ours, theirs = (getattr(each, kind) for each in (tensor, tensors[other]))
            if ours != theirs:
                line, row = inputs.lines[name], views[0][name].row.line
                given = f"the example makes {name} {tensor} and {other} {tensors[other]}"
                fault = line, f"{given}, but the table on line {row} gives them one {kind}"
                recorder.settle(line, "example", "page", Code.SIGNATURE_EXAMPLE, [fault])


def _check_data(recorder: Recorder, name: str, made: CreatedValue) -> None:
    """Report host data that is shorter than its shape, so that more is copied than there is."""
    data = made.value if isinstance(made.value, tuple) else ()
    if made.shape and made.copies_shape and data:  # A helper may skip empty data.
        count, needed, faults = len(data), prod(made.shape), []
        if count < needed:
            message = (
                f"the example has {count} of the {needed} values that the shape of {name} needs"
            )
            faults.append(Fault(made.line, message, cause="host data"))
        recorder.settle(made.line, "example", "page", Code.SIGNATURE_EXAMPLE, faults)


def _faults(made: CreatedValue, allowed: Allowed) -> Iterator[str]:
    name, table = allowed.parameter.name, f"the table on line {allowed.row.line}"
    known = dict.fromkeys([*allowed.listed, *allowed.dtypes])
    if made.unknown_dtype:
        yield f"the example makes {name} ACL_{made.unknown_dtype}, which is no dtype"
    if made.dtype and allowed.is_complete and made.dtype not in {*known, *allowed.doubtful}:
        yield f"the example makes {name} {made.dtype}, but {table} allows {', '.join(known)}"
    if made.shape is None or made.is_scalar or not allowed.ranks:
        return
    given = f"the example gives {name} the shape {dtypes.describe('', made.shape)}"
    if len(made.shape) not in allowed.ranks:
        yield f"{given}, but {table} allows rank {spell_ranks(allowed.ranks)}"
    elif allowed.shapes and not any(_fits(made.shape, shape) for shape in allowed.shapes):
        yield f"{given}, but {table} has {allowed.shape_text}"


def _fits(shape: tuple[int, ...], written: tuple[str, ...]) -> bool:
    return len(shape) == len(written) and all(
        not axis.isdecimal() or axis == str(size) for size, axis in zip(shape, written, strict=True)
    )
