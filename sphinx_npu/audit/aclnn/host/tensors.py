"""Check the dtypes, ranks and formats of a page's tensors against its operator's code."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

from sphinx_npu.audit.aclnn.allowed import Allowed
from sphinx_npu.audit.aclnn.host.unread_limits import may_be_excluded
from sphinx_npu.audit.aclnn.page import Page
from sphinx_npu.audit.page.wording import is_upper_bound, spell_ranks
from sphinx_npu.findings import Code
from sphinx_npu.ledger import Recorder
from sphinx_npu.products.catalog import Product
from sphinx_npu.source.cpp.evaluator.values import Variable
from sphinx_npu.source.host.first_phase import Result
from sphinx_npu.source.host.interface import Interface, Judgement
from sphinx_npu.source.host.limits import ASPECTS

_CODES = {"dtype": Code.HOST_DTYPE, "rank": Code.HOST_RANK, "format": Code.HOST_FORMAT}
_PRIVATE = re.compile("NZ|FRACTAL|C1HWC0|私有格式|亲和")
_UNREAD = "the code refuses it, and a sentence that was not read may exclude it"
#: For a code, an aspect and a value: each tensor's line and name, and the cause.
_Places = dict[tuple[Code, str, Any], list[tuple[int, str, str]]]


class _TensorFault(NamedTuple):
    code: Code
    aspect: str
    #: The row of each tensor, with its name.
    rows: tuple[tuple[int, str], ...]
    values: tuple[Any, ...]
    #: What the code does, and where.
    cause: str


@dataclass
class TensorChecks:
    """Checks the tensors of one function.

    Products, tensors and values that share a cause share a finding.
    """

    recorder: Recorder
    page: Page
    interface: Interface
    _products: dict[_TensorFault, list[str]] = field(default_factory=lambda: defaultdict(list))

    def check(self, product: Product, found: dict[str, Allowed]) -> None:
        """Judge one product's claims. Remove refused dtypes from `found`; mark settled ones."""
        claimed = {
            Variable(name, aspect): values
            for name, allowed in found.items()
            if allowed.is_tensor
            for aspect, given in _claims(allowed)
            if (values := [value for value in given if value in ASPECTS[aspect]])
            or (aspect == "dtype" and allowed.lacks_dtypes)
        }
        judged = self.interface.judge(product, claimed)
        for name, other in judged.tied.items():
            found[name].tied_to = other
        places: _Places = defaultdict(list)
        for (name, aspect), verdicts in judged.verdicts.items():
            if verdicts:
                for value, line, cause in self._record(product, found[name], aspect, verdicts):
                    places[_CODES[aspect], aspect, value].append((line, name, cause))
        for (name, aspect), values in judged.further.items():
            allowed, cause = found[name], f"{judged.source} takes"
            given = {*claimed[Variable(name, aspect)]}
            omitted = [v for v in values if self._is_omitted(product, allowed, aspect, v)]
            if omitted and given and aspect == "dtype":
                omitted = self.interface.taken_later(product, name, given, omitted)
            code = Code.HOST_NARROW if given else Code.HOST_UNSTATED
            for value in omitted:
                places[code, aspect, value].append((allowed.row.line, name, cause))
        self._group(product, places)

    def _is_omitted(self, product: Product, allowed: Allowed, aspect: str, value: Any) -> bool:
        """Whether the page lacks a value that the checks take, and not on purpose."""
        if aspect == "rank":
            return not (allowed.row.is_output or self._is_stored(allowed))
        notes = (note for note in self.page.notes if product.id in note.products)
        naming = [c for note in notes for c in note.clauses if value in c.dtypes.names]
        if any(each.subjects == () and not each.denies for each in naming):
            return False  # A note for all tensors may add to their rows.
        # A first phase often has one list for all chips, of which an older one's kernel takes less.
        # So a dtype that a note takes back is no omission, unless the product's `AddConfig` has it.
        is_taken_back = value in allowed.listed or any(each.denies for each in naming)
        if is_taken_back and not self.interface.is_configured(product, allowed.row.name, value):
            return False
        # An output's dtype often follows from an attribute that the function does not have.
        is_doubtful = allowed.doubtful if allowed.row.is_output else value in allowed.doubtful
        return (allowed.is_complete or allowed.lacks_dtypes) and not is_doubtful

    def _is_stored(self, allowed: Allowed) -> bool:
        """Return whether a tensor has a private format, whose stored shape the table gives."""
        return bool(_PRIVATE.search(self.page.document.source(*allowed.row.span)))

    def report(self) -> None:
        for fault, products in self._products.items():
            values = ", ".join(map(str, fault.values))
            if fault.aspect == "rank":
                values = f"rank {spell_ranks(frozenset(fault.values))}"
            what = f"{values} for {', '.join(name for _, name in fault.rows)}"
            message = f"the page allows {what}, but {fault.cause}"
            if fault.code is Code.HOST_NARROW:
                message = f"{fault.cause} {what}, which the page does not allow"
            elif fault.code is Code.HOST_UNSTATED:
                message = f"{fault.cause} {what}, but the table gives no {fault.aspect}"
            message = f"on {', '.join(products)}, {message}"
            self.recorder.report(fault.rows[0][0], fault.code, message, fault.cause)

    def _record(
        self, product: Product, allowed: Allowed, aspect: str, verdicts: dict[Any, Judgement]
    ) -> Iterator[tuple[Any, int, str]]:
        """Record the verdicts, and yield each refused value with its line and its cause."""
        recorder, products = self.recorder, [product.id]
        name, line = allowed.parameter.name, allowed.row.line
        is_excluded = partial(may_be_excluded, self.page, product.id, name, aspect)
        if aspect == "dtype":
            for dtype, (result, why) in verdicts.items():
                line, subject = allowed.dtypes[dtype], f"{name}: {dtype}"
                if result is Result.ACCEPTED:
                    allowed.settled.add(dtype)
                    recorder.matched(line, subject, "host", products)
                elif result is Result.UNKNOWN or dtype in allowed.doubtful or is_excluded(dtype):
                    allowed.unsettled = why if result is Result.UNKNOWN else _UNREAD
                else:
                    del allowed.dtypes[dtype]
                    recorder.failed(line, subject, "host", why, products)
                    yield dtype, line, why
            return
        subject = f"{aspect}s of {name}"
        wrong = {
            value: why for value, (result, why) in verdicts.items() if result is Result.REFUSED
        }
        reason = next((why for result, why in verdicts.values() if result is Result.UNKNOWN), "")
        is_stored = aspect == "rank" and self._is_stored(allowed)
        if wrong and (is_stored or any(map(is_excluded, wrong))):
            wrong, reason = {}, _UNREAD
        if wrong:
            recorder.failed(line, subject, "host", next(iter(wrong.values())), products)
            yield from ((value, line, why) for value, why in wrong.items())
        elif not reason:
            recorder.matched(line, subject, "host", products)
        elif aspect == "format":
            recorder.unchecked(line, subject, reason, products)
        if aspect == "rank" and (wrong or not reason):
            allowed.settled.add("ranks")

    def _group(self, product: Product, rows: _Places) -> None:
        alike: dict[_TensorFault, list[Any]] = defaultdict(list)
        for (code, aspect, value), places in rows.items():
            named = tuple((line, name) for line, name, _ in places)
            alike[_TensorFault(code, aspect, named, (), places[0][2])].append(value)
        for fault, values in alike.items():
            self._products[fault._replace(values=tuple(values))].append(product.id)


def _claims(allowed: Allowed) -> Iterator[tuple[str, list[Any]]]:
    yield "dtype", list(allowed.dtypes)
    least = 1 if is_upper_bound(allowed.shape_text) else 0
    yield "rank", sorted(rank for rank in allowed.ranks or () if rank >= least)
    yield "format", list(allowed.formats)
