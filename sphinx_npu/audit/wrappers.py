"""Check the dtypes and ranks on a Python function's page against the C++ function that it wraps."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from sphinx_npu.audit.aclnn.notes import read_notes
from sphinx_npu.audit.page.rows import MemberRow
from sphinx_npu.audit.page.sections import Section
from sphinx_npu.audit.page.wording import read_dtypes, read_ranks
from sphinx_npu.findings import Code
from sphinx_npu.index.record import PageRecord
from sphinx_npu.ledger import Recorder
from sphinx_npu.markdown.document import Document
from sphinx_npu.markdown.support_section import read_support
from sphinx_npu.products.catalog import Product
from sphinx_npu.source.host.wrapped import NEWER, TensorCheck, WrappedFunctions
from sphinx_npu.source.index import SourceIndex

_DTYPES = re.compile(r"(?:^|Tensor)支持的数据类型为?:([^。;\n]+)", re.MULTILINE)
_RANKS = re.compile(r"(?:shape|形状大小)仅?支持(\d-\d)维|支持的维度:(\d-\d)维", re.IGNORECASE)
_CODES = {"dtype": Code.HOST_DTYPE, "rank": Code.HOST_RANK}
#: The pages of one run share what was parsed.
_wrapped_functions = lru_cache(maxsize=1)(WrappedFunctions)


class Offer(NamedTuple):
    """A list of dtypes, or a span of ranks, that the page gives."""

    line: int
    values: frozenset[object]


def check_wrapper(
    recorder: Recorder,
    source: SourceIndex,
    sections: Sequence[Section],
    modules: Sequence[Path],
    record: PageRecord,
) -> None:
    """Check a page about one Python function, defined in `modules`, against the C++ it calls."""
    if len(sections) != 1 or len({*modules}) != 1:
        return
    section, function, document = sections[0], sections[0].declarations[0], None
    wrapped = _wrapped_functions(source.files)
    rows = {row.name: row for listing in section.parameter_listings for row in listing.rows}
    for index, name in enumerate(function.names):
        overloads = wrapped.checks(modules[0], function.name, index) if name in rows else []
        for aspect in _CODES:
            checks = [[check for check in each if check.aspect == aspect] for each in overloads]
            if checks and all(len(each) == 1 for each in checks):
                scan = record.scan()
                document = document or Document(record.text, scan.target.each_product(), scan)
                claim = _AspectCheck(
                    recorder, source, document, rows[name], aspect, is_first=not index
                )
                claim.check([each[0] for each in checks])


@dataclass
class _AspectCheck:
    """What a page says of one aspect of one parameter."""

    recorder: Recorder
    source: SourceIndex
    document: Document
    row: MemberRow
    aspect: str
    #: A product's note that names no parameter is about the first.
    is_first: bool

    def check(self, checks: Sequence[TensorCheck]) -> None:
        """Check the page on each product.

        `checks` has one for each overload. Products with the same fault share a finding.
        """
        document, support = self.document, read_support(self.document)
        faults = defaultdict(list)
        for product in document.catalog.products:
            is_offered = product.id in document.products and support.get(product.id, not support)
            if is_offered and (offers := list(self._offers(product.id))):
                found = list(self._faults(product, offers, checks))
                for fault in found:
                    faults[fault].append(product.id)
                subject = f"{self.aspect}s of {self.row.name}"
                if wrong := [message for _, code, message in found if code is not Code.HOST_NARROW]:
                    self.recorder.failed(offers[0].line, subject, "host", wrong[0], [product.id])
                else:
                    self.recorder.matched(offers[0].line, subject, "host", [product.id])
        for (line, code, message), products in faults.items():
            self.recorder.report(line, code, f"on {', '.join(products)}, {message}", self.aspect)

    def _offers(self, product: str) -> Iterator[Offer]:
        text = self.document.words(self.row.span, product)
        if self.aspect == "rank":
            spans = [read_ranks("".join(each)) for each in _RANKS.findall(text)]
            yield from (Offer(self.row.line, frozenset(span)) for span in spans if span)
            return
        lists = [(self.row.line, each) for each in _DTYPES.findall(text)]
        if self.is_first and not lists:
            notes = read_notes(self.document, set())
            lists = [(n.line, n.text) for n in notes if product in n.products and not n.is_nested]
        for line, words in lists:
            if (listed := read_dtypes(words)).is_plain and listed.names:
                yield Offer(line, frozenset(listed.names))

    def _faults(
        self, product: Product, offers: list[Offer], checks: Sequence[TensorCheck]
    ) -> Iterator[tuple[int, Code, str]]:
        """Yield the first refused offer, or else the first omission.

        A single list is for every overload. Of several, each may be for any one.
        """
        taken = {c.place: c.newer if product.npu_arch == NEWER else c.older for c in checks}
        by_any = frozenset().union(*taken.values())
        for place, values in taken.items():
            where = self.source.shown(*place)
            for line, offered in offers:
                if refused := offered - (by_any if offers[1:] else values):
                    message = f"the page allows {self._spelt(refused)}, but {where} refuses it"
                    yield line, _CODES[self.aspect], message
                    return
        for place, values in taken.items():
            if more := values.difference(*(offer.values for offer in offers)):
                message = f"takes {self._spelt(more)}, which the page does not allow"
                yield offers[0].line, Code.HOST_NARROW, f"{self.source.shown(*place)} {message}"
                return

    def _spelt(self, values: frozenset[object]) -> str:
        listed = ", ".join(sorted(map(str, values)))
        return f"{'rank ' if self.aspect == 'rank' else ''}{listed} for {self.row.name}"
