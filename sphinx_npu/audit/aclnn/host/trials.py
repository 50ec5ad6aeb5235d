"""Check a page's sentences and dtype combinations against the code, by trying calls."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import TypeAlias

from sphinx_npu.audit.aclnn import statements
from sphinx_npu.audit.aclnn.allowed import Allowed
from sphinx_npu.audit.aclnn.combinations import read_rows
from sphinx_npu.audit.aclnn.host.return_codes import ErrorCase
from sphinx_npu.audit.aclnn.inputs import ProductClaims
from sphinx_npu.audit.aclnn.page import Page
from sphinx_npu.audit.page.wording import same_as
from sphinx_npu.findings import Code
from sphinx_npu.ledger import Recorder
from sphinx_npu.products.catalog import Product
from sphinx_npu.source.host.enums import DTYPES
from sphinx_npu.source.host.first_phase import Result
from sphinx_npu.source.host.interface import NO_SUCH_CALL, Interface
from sphinx_npu.source.host.limits import ASPECTS, PartialTensor

_Arguments: TypeAlias = Mapping[str, object]
_Relations: TypeAlias = dict[str, Callable[[Allowed, Allowed], Iterator["Trial"]]]
#: Of an axis. It meets the usual demands on alignment.
_SIZE = 32


@dataclass(frozen=True)
class Trial:
    """A statement that holds if one of its calls is taken."""

    line: int
    code: Code
    #: What the page allows, such as "an empty x".
    subject: str
    calls: Sequence[_Arguments]
    #: A call that differs only in what the statement is about. Its refusal voids the trial.
    control: _Arguments
    #: Set if the statement is surely meant for this product, whatever others see it.
    product: str = ""
    #: Whether the page says the reverse: that the calls are refused.
    is_error: bool = False


def check_trials(
    recorder: Recorder,
    page: Page,
    interface: Interface,
    claims: Sequence[ProductClaims],
    cases: Sequence[ErrorCase],
) -> None:
    """Try the calls that a page's statements imply, and report those that the code refuses.

    A statement that several products see may be meant for one, so it must fail on all.
    """
    trials: dict[tuple[int, str, str], list[tuple[Product, Trial]]] = defaultdict(list)
    relations: _Relations = {"broadcast": _broadcast}
    if not statements.limits_promotion(page.document.draft.full):
        relations["promotion"] = _promotion
    for target, found, _ in claims:
        assert target.product is not None
        found = {name: each for name, each in found.items() if interface.name_in_code(name)}
        of_rows: list[Trial] = []
        for allowed in (each for each in found.values() if not each.row.is_output):
            text = page.document.source(*allowed.row.span, target.label)
            of_rows += _of_row(statements.plain_sentences(text), allowed, found, relations)
        for case in (each for each in cases if target.label in each.products):
            of_rows += _of_error(page.document.line(case.span[0]), case.text, found, relations)
        of_rows += _of_combinations(page, target.label, found)
        of_rows += _of_unstated_ties(page, target.label, found)
        for trial in of_rows:
            trials[trial.line, trial.subject, trial.product].append((target.product, trial))
    if not (trials and interface.checks):
        return
    interface.checks.renew()
    for tried in trials.values():
        settle = _settle_error if tried[0][1].is_error else _settle
        settle(recorder, interface, tried)


def _settle_error(
    recorder: Recorder, interface: Interface, tried: list[tuple[Product, Trial]]
) -> None:
    """Report a listed error for which the code returns success.

    An operator that is launched may refuse later, so only a return of success refutes it.
    """
    answers = (interface.call(product, call) for product, trial in tried for call in trial.calls)
    if interface.limits and all(a.result is Result.ACCEPTED and a.has_returned for a in answers):
        trial, where = tried[0][1], interface.host.shown(interface.limits.phase.place)
        fault = trial.line, f"the page gives an error for {trial.subject}, but {where} succeeds"
        recorder.settle(trial.line, trial.subject, "host", trial.code, [fault], where)


def _settle(recorder: Recorder, interface: Interface, tried: list[tuple[Product, Trial]]) -> None:
    (product, first), refusal = tried[0], None
    line, subject, products = first.line, first.subject, [each.id for each, _ in tried]
    for answer in (interface.call(p, call) for p, trial in tried for call in trial.calls):
        if answer.result is Result.ACCEPTED:
            recorder.matched(line, subject, "host", products)
            return
        if answer.result is Result.UNKNOWN:
            recorder.unchecked(line, subject, answer.reason, products)
            return
        refusal = refusal or answer
    if first.code is Code.HOST_EMPTY and interface.is_generated:
        recorder.unchecked(line, subject, "no tiling is run if the outputs are empty", products)
    elif refusal and interface.call(product, first.control).may_pass:
        cause = interface.refusal(refusal)
        message = f"the page allows {subject}, but {cause}"
        if first.code is Code.HOST_UNSTATED:
            message, cause = f"{cause} for {subject}, which the page does not say", "equal dtypes"
        else:
            recorder.failed(line, subject, "host", cause, products)
        recorder.report(line, first.code, f"on {', '.join(products)}, {message}", cause)
    else:
        recorder.unchecked(line, subject, NO_SUCH_CALL, products)


def _of_row(
    sentences: list[str], allowed: Allowed, found: dict[str, Allowed], relations: _Relations
) -> Iterator[Trial]:
    name, line = allowed.parameter.name, allowed.row.line
    if not allowed.is_tensor:
        for value in statements.offered_values(sentences):
            if _fits(value, allowed):
                subject = f"{value!r} for {name}".replace("'", '"')
                yield Trial(line, Code.HOST_VALUE, subject, [{name: value}], {})
        return
    if statements.takes_empty(sentences):
        yield from _emptiness(allowed)
    for kind, other in allowed.relations:
        if kind in relations and other != name and other in found and found[other].is_tensor:
            yield from relations[kind](allowed, found[other])


def _of_error(
    line: int, text: str, found: dict[str, Allowed], relations: _Relations
) -> Iterator[Trial]:
    """Yield the trials that a listed error implies.

    An error for shapes that do not broadcast implies that those which do are taken.
    """
    for kind, names in statements.errors(text):
        tensors = [found[name] for name in names if name in found and found[name].is_tensor]
        inputs = [each for each in tensors if not each.row.is_output]
        if kind == "empty":
            for trial in chain.from_iterable(map(_emptiness, inputs)):
                yield replace(trial, line=line, is_error=True)
        elif kind in relations and len(inputs) == 2:
            yield from (replace(trial, line=line) for trial in relations[kind](*inputs))


def _of_unstated_ties(page: Page, product: str, found: dict[str, Allowed]) -> Iterator[Trial]:
    """Yield trials for tensors whose dtypes the code compares and the page does not relate.

    There are none beside a table of combinations, or if each of the two has some stated relation.
    """
    document = page.document
    tied = [(each, found[each.tied_to]) for each in found.values() if each.tied_to in found]
    if not tied or any(read_rows(document, found, product)):
        return
    sentences = statements.dtype_relations(document.draft.full)
    related = {name for names in sentences for name in names}
    if any(names.isdisjoint(found) for names in sentences):
        return  # That sentence may be about any tensor.
    for name, allowed in found.items():
        if other := same_as(allowed.row.dtype_text(document, product)):
            related |= {name, other}
        elif statements.dtype_relations(document.source(*allowed.row.span)):
            related.add(name)
    for ours, theirs in tied:
        if len(ours.dtypes) > 1 and not {ours.row.name, theirs.row.name} <= related:
            for trial in _promotion(ours, theirs):
                yield replace(trial, code=Code.HOST_UNSTATED)


def _fits(value: float | str, allowed: Allowed) -> bool:
    """Whether the parameter's type holds it. An array's values are those of its items."""
    base, pointers = allowed.parameter.base, allowed.parameter.pointers
    if isinstance(value, str):
        return base == "char"
    return not pointers and (base in {"float", "double"} or ("int" in base and type(value) is int))


def _ranks(allowed: Allowed) -> list[int]:
    """Return a tensor's ranks above 0, with the usual ones first."""
    return [rank for rank in ASPECTS["rank"] if rank and rank in (allowed.ranks or range(9))]


def _emptiness(allowed: Allowed) -> Iterator[Trial]:
    """Yield the trial of an empty tensor, with each axis of its two most usual ranks empty.

    The claim fails only if the code refuses all of these calls.
    """
    name, ranks = allowed.parameter.name, _ranks(allowed)[:2]
    calls = [
        {name: PartialTensor(sizes=tuple(0 if each == axis else None for each in range(rank)))}
        for rank in ranks
        for axis in range(rank)
    ]
    if ranks:
        control = {name: PartialTensor(sizes=(None,) * ranks[0])}
        yield Trial(allowed.row.line, Code.HOST_EMPTY, f"an empty {name}", calls, control)


def _broadcast(ours: Allowed, theirs: Allowed) -> Iterator[Trial]:
    a, b = ours.parameter.name, theirs.parameter.name
    shared = [rank for rank in _ranks(ours) if rank in _ranks(theirs)]
    if not shared:
        return
    whole = (_SIZE,) * (rank := shared[0])
    smaller = [(*whole[:axis], 1, *whole[axis + 1 :]) for axis in range(rank)]
    calls = [
        {x: PartialTensor(sizes=sizes), y: PartialTensor(sizes=whole)}
        for sizes in (*smaller, (1,))
        for x, y in ((a, b), (b, a))
    ]
    control = dict.fromkeys((a, b), PartialTensor(sizes=whole))
    subject = f"shapes of {min(a, b)} and {max(a, b)} that only broadcast"
    yield Trial(ours.row.line, Code.HOST_RELATION, subject, calls, control)


def _promotion(ours: Allowed, theirs: Allowed) -> Iterator[Trial]:
    a, b = ours.parameter.name, theirs.parameter.name
    listed, others = ([d for d in each.dtypes if d in DTYPES] for each in (ours, theirs))
    calls = [
        {a: PartialTensor((dtype,)), b: PartialTensor(rest)}
        for dtype in listed
        if (rest := tuple(other for other in others if other != dtype))
    ]
    if calls:
        subject = f"dtypes of {min(a, b)} and {max(a, b)} that differ"
        yield Trial(ours.row.line, Code.HOST_RELATION, subject, calls, {})


def _of_combinations(page: Page, product: str, found: dict[str, Allowed]) -> Iterator[Trial]:
    """Yield a trial for each row of a table of dtype combinations.

    A row with several dtypes in its cells may mean them in pairs, so any choice will do.
    """
    typed = {n: a for n, a in found.items() if a.is_tensor or a.parameter.base == "aclDataType"}
    document = page.document
    rows = list(read_rows(document, typed, product))
    # Words above it, or a further table, may say that it is for some products only.
    above = document.source(0, rows[0][0].start).rstrip() if rows else ""
    is_for_each = len({table.start for table, _, _ in rows}) == 1 and not (
        document.catalog.named_in("\n".join(above.rsplit("\n", 2)[-2:]))
    )
    for _, line, choices in rows:
        # A note may have taken a dtype back.
        offered = {
            name: tuple(d for d in dtypes if d in typed[name].dtypes or d not in typed[name].listed)
            for name, dtypes in choices.items()
        }
        if all(dtypes and DTYPES.keys() >= {*dtypes} for dtypes in offered.values()):
            subject = ", ".join(f"{name} {'/'.join(dtypes)}" for name, dtypes in choices.items())
            call = {name: PartialTensor(dtypes) for name, dtypes in offered.items()}
            # Optional tensors may be refused together, whatever their dtypes.
            control = dict.fromkeys(call, PartialTensor())
            meant_for = product if is_for_each else ""
            yield Trial(line, Code.HOST_DTYPE, subject, [call], control, meant_for)
