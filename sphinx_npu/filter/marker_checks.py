"""Report mistakes in the use of markers that do not stop the filter."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator

from sphinx_npu.filter.marked import Marked
from sphinx_npu.filter.scan.markers import Marker, MarkerKind, Span
from sphinx_npu.findings import Code
from sphinx_npu.products import conditions
from sphinx_npu.products.conditions import Condition
from sphinx_npu.products.target import Target, products_seeing

_BLANK = re.compile(r"[\s>]*+")
_SLOT_ADDRESS = re.compile(r"@ref:?\s*([^\s#]*#(\w+))")
_ONLY = re.compile(r"仅|只[有在]|\bonly\b", re.IGNORECASE)
#: A longer text may well name another product in passing.
_LINE_OR_TWO = 300


def check_markers(page: Marked) -> None:
    """Report repeated ids, and spans that are empty, unreachable or name another product.

    A page's repeated ids make one finding, and so do its empty spans.
    """
    if page.origins:  # A template's results repeat its markers, and may empty them.
        written = Marked(page.original, page.syntax, page.target, page.path, as_written=True)
        written.findings = page.findings
        page = written
    for first, span in repeated_ids(page.scan.spans):
        again, cause = span.opener, f"ids of {page.path}"
        message = f"{again.id} is also the id of the marker on line {page.line_at(first.start)}"
        page.report(again.start, Code.MARKER_DUPLICATE_ID, message, again.end, cause)
    _check_slots(page)
    for span in page.scan.spans:
        opener, cause = span.opener, f"empty spans of {page.path}"
        if span.closer and _BLANK.fullmatch(page.draft.text, opener.end, span.closer.start):
            page.report(opener.start, Code.MARKER_EMPTY, "this span is empty", opener.end, cause)
    _check_reach(page)


def repeated_ids(spans: list[Span]) -> Iterator[tuple[Marker, Span]]:
    """Yield each span whose id was used before, with the first marker that has it."""
    first: dict[str, Marker] = {}
    for span in sorted(spans, key=lambda span: span.opener.start):
        opener = span.opener
        if opener.has_id and first.setdefault(opener.id, opener) is not opener:
            yield first[opener.id], span


def _check_slots(page: Marked) -> None:
    """Report two `@ref` comments with one address, which get the same text pasted in."""
    first: dict[str, Marker] = {}
    for marker in (each for each in page.scan.markers if each.role is MarkerKind.SLOT):
        address = _SLOT_ADDRESS.search(page.draft.text, marker.start, marker.end)
        if address and (other := first.setdefault(address[1], marker)) is not marker:
            message = f"{address[2]} is also the id of the @ref on line {page.line_at(other.start)}"
            page.report(marker.start, Code.MARKER_DUPLICATE_ID, message, marker.end)


def _check_reach(page: Marked) -> None:
    everything = Target(page.target.catalog)
    # What follows an unclosed marker lies inside it only by that mistake, which is reported.
    unclosed = (span.opener.start for span in page.scan.spans if span.closer is None)
    last = min(unclosed, default=len(page.draft.text))
    written = [(at, a, b, text) for at, a, b, text in page.withholder.written if a < b]
    around = page.withholder.conditions_at(start for _, start, _, _ in written)
    starts = sorted(start for _, start, _, _ in written)
    for offset, start, end, text in written:
        try:
            own = conditions.parse(text)
        except conditions.ConditionError:
            continue
        outer = tuple(condition for condition in around[start] if condition != own)
        is_retired = frozenset() in map(everything.catalog.members, conditions.names(own))
        if everything.doubts(own) or is_retired or not products_seeing(everything, outer):
            continue
        if offset <= last and not products_seeing(everything, (*outer, own)):
            inside = f" inside {' and '.join(f'{c!s:.80}' for c in outer[-2:])}" * bool(outer)
            message, cause = f"no product sees {own!s:.80}{inside}", f"{page.path}{inside}"
            page.report(offset, Code.MARKER_UNREACHABLE, message, cause=cause if outer else "")
        elif end - start < _LINE_OR_TWO and bisect_left(starts, end) == bisect_right(starts, start):
            _check_names(page, offset, own, page.draft.full[start:end])


def _check_names(page: Marked, offset: int, condition: Condition, text: str) -> None:
    catalog = page.target.catalog
    named = catalog.fully_named_in(text)
    meant = {
        product for name in conditions.names(condition) for product in catalog.members(name) or ()
    }
    # The readers of several other products are told that something is only for this one.
    is_contrast = len(meant) > 1 and _ONLY.search(text)
    if named and meant and meant.isdisjoint(named) and not is_contrast:
        seeing = products_seeing(Target(catalog), (condition,))
        if seeing.isdisjoint(named):
            names = ", ".join(f"{p.name} ({p.id})" for p in catalog.products if p.id in named)
            message = f"this span is for {condition}, but its text names only {names}"
            page.report(offset, Code.NAME_MISMATCH, message)
