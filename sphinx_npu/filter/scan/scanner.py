"""Find what is conditional in a page: markers that are no examples, our roles, and entries."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Set
from dataclasses import dataclass, field
from functools import lru_cache
from heapq import heappop, heappush
from math import inf
from typing import NamedTuple

from sphinx_npu.filter.draft import MARKUP, Lines, Range, with_masks
from sphinx_npu.filter.scan import markdown_blocks, rst_blocks
from sphinx_npu.filter.scan.blocks import ENTRY_PREFIX, Block, Kind, Outline, Syntax, walk
from sphinx_npu.filter.scan.code_spans import CodeSpan
from sphinx_npu.filter.scan.markers import (
    Marker,
    MarkerKind,
    Pairing,
    Report,
    Span,
    find_markers,
    pair,
)
from sphinx_npu.filter.scan.quoting import CodeForm, Quotation, find_quotations, quotation_at
from sphinx_npu.findings import Code
from sphinx_npu.sharing import shared

MAX_NESTING = 32
_HOW_TO_SHOW = "To show a marker as an example, put it in a `markdown` or `text` fence"
_ONLY = re.compile(r"only\s?[}:｝：]|npu\W?only", re.IGNORECASE)
#: In a program, a marker's line is often a comment, which goes with it.
_COMMENT_START = re.compile(r"[ \t]*+(?P<sign>//++|/\*++|#++|%++|;++|--)[ \t]*+")
_COMMENT_END = re.compile(r"[ \t]*+(?:\*++/)?(?=[ \t]*+$)", re.MULTILINE)


def _parse_text(text: str, masked: str | None = None, seams: Set[int] = frozenset()) -> Outline:
    return Outline([Block(Kind.CODE, Syntax.TEXT, [(0, len(text))])], set())


PARSERS = {
    Syntax.MARKDOWN: markdown_blocks.parse,
    Syntax.RST: rst_blocks.parse,
    Syntax.TEXT: _parse_text,
}


class PrefixedEntry(NamedTuple):
    """A line of a toctree or a list that starts with its condition, such as `:950: page`."""

    block: Block
    condition: Range
    #: Where its own text starts.
    inner: int


@dataclass
class Scan:
    """A page's blocks, with the markers, spans and roles that are meant and not just shown."""

    blocks: list[Block]
    quotations: list[Quotation] = field(default_factory=list)
    markers: list[Marker] = field(default_factory=list)
    spans: list[Span] = field(default_factory=list)
    roles: list[CodeSpan] = field(default_factory=list)
    entries: list[PrefixedEntry] = field(default_factory=list)


def scan(text: str, syntax: Syntax, report: Report) -> Scan:
    """Find a page's blocks and conditional markup, and report damaged or unpaired markers."""
    # Only a directive's blocks are changed by those who use them.
    is_constant = not _ONLY.search(text)
    result, faults = (_last_scan if is_constant else _shared_scan)(text, syntax)
    for fault in faults:
        report(*fault)
    return result


def _shared_scan(text: str, syntax: Syntax) -> tuple[Scan, list[tuple[int, Code, str]]]:
    def with_faults() -> tuple[Scan, list[tuple[int, Code, str]]]:
        faults: list[tuple[int, Code, str]] = []
        return _Scanner(text, syntax, lambda *fault: faults.append(fault)).run(), faults

    return shared(("scan", text, syntax), with_faults)


#: A page is scanned for the filter and the index, and a menu or a toctree for each product too.
_last_scan = lru_cache(maxsize=128)(_shared_scan)


class _Scanner:
    def __init__(self, text: str, syntax: Syntax, report: Report) -> None:
        self.text, self.syntax, self.report, self.lines = text, syntax, report, Lines(text)
        self.candidates = list(find_markers(text))
        masked = with_masks(text, ((m.start, m.end) for m in self.candidates), MARKUP)
        blocks = PARSERS[syntax](text, masked).blocks
        quotations, roles = find_quotations(blocks, self.candidates, text, masked, self.lines)
        self.result = Scan(blocks, quotations, roles=roles, entries=list(_entries(blocks, text)))
        #: The code in which each marker stands, by the marker's identity.
        self.code = {id(m): code for m in self.candidates if (code := self._code_around(m))}

    def run(self) -> Scan:
        result = self.result
        result.markers = self._meant_markers()
        pairing = pair(result.markers)
        if too_deep := _first_too_deep(pairing):
            message = f"markers nest deeper than {MAX_NESTING} here; is an end missing above?"
            self.report(
                too_deep.start, Code.MARKER_DEPTH, f"{message} The rest of the page is withheld"
            )
            # The spans that are open there lose their ends.
            result.markers = [m for m in result.markers if m.start < too_deep.start]
            pairing = pair(result.markers)
        else:
            _adopt_lost_openers(result, pairing, self.text)
            self._report_spans(pairing)
            pairing.spans += self._spans_of_strays(pairing)
        closers = {id(span.closer) for span in pairing.spans}
        result.markers = [m for m in result.markers if not m.may_be_prose or id(m) in closers]
        result.spans = pairing.spans
        for marker in (each for each in result.markers if id(each) in self.code):
            self._take_in_comment(marker)
        return result

    def _code_around(self, marker: Marker) -> Quotation | None:
        code = quotation_at(self.result.quotations, marker.start)
        start = self.lines.around(marker.start)[0] if code else 0
        column = len(self.text[start : min(marker.start, start + 200)].expandtabs(4))
        return code if code and column >= code.indent else None

    def _meant_markers(self) -> list[Marker]:
        """Return the markers that are not examples. A pair is one only if both its ends are."""
        groups: dict[Quotation | None, list[Marker]] = defaultdict(list)
        for marker in self.candidates:
            if self.text[marker.start - 1 : marker.start] != "\\":
                groups[self.code.get(id(marker))].append(marker)
        meant, doubtful = [], []
        for code, markers in groups.items():
            paired = _paired(markers) if code else set()
            for marker in markers:
                if code and (marker.role is MarkerKind.SLOT or code.form is CodeForm.LANDMARK):
                    continue
                if code and id(marker) in paired:
                    meant += [marker] * (not code.is_example)
                elif marker.is_tentative or (code and not self._is_meant_alone(marker, code)):
                    doubtful.append(marker)
                else:
                    meant.append(marker)
        meant.sort(key=lambda marker: marker.start)
        return sorted([*meant, *self._completing(meant, doubtful)], key=lambda m: m.start)

    def _is_meant_alone(self, marker: Marker, code: Quotation) -> bool:
        """Return whether an unpaired marker in code counts. One in a program's string does not."""
        is_readable = marker.role is MarkerKind.END or marker.condition is not None
        is_quoted = self.text[marker.start - 1 : marker.start] in {*"\"'`"}
        return is_readable and not (code.is_example or code.form is CodeForm.SPAN or is_quoted)

    def _completing(self, meant: list[Marker], doubtful: list[Marker]) -> Iterator[Marker]:
        """Yield the doubtful markers whose other end shows that they are meant too."""
        paired, waiting = _paired(meant) if doubtful else set(), {*map(id, doubtful)}
        rest = [*doubtful, *(m for m in meant if doubtful and id(m) not in paired)]
        for span in pair(sorted(rest, key=lambda marker: marker.start)).spans:
            first, last = self.code.get(id(span.opener)), self.code.get(id(span.closer))
            # An example of an end must not close a real span too early.
            is_end_shown = last and last.is_example and last.form is not CodeForm.INDENTED
            is_apart = first and last and CodeForm.SPAN not in {first.form, last.form}
            if span.closer and (not is_end_shown or (is_apart and id(span.opener) in waiting)):
                yield from (m for m in (span.opener, span.closer) if id(m) in waiting)

    def _take_in_comment(self, marker: Marker) -> None:
        lead = _COMMENT_START.fullmatch(self.text, self.lines.around(marker.start)[0], marker.start)
        if lead and (tail := _COMMENT_END.match(self.text, marker.end)):
            marker.comment = lead.start("sign"), tail.end()

    def _spans_of_strays(self, pairing: Pairing) -> Iterator[Span]:
        """Yield a span for each end without a start, from as far above as it may have begun."""
        unclosed = min((s.opener.start for s in pairing.spans if not s.closer), default=inf)
        closers: dict[str, list[Marker]] = defaultdict(list)
        for closer in filter(None, (span.closer for span in pairing.spans)):
            closers[closer.id].append(closer)
        for stray in pairing.strays:
            start = max((m.end for m in closers[stray.id] if m.end <= stray.start), default=0)
            if start and not self.text[start : stray.start].strip():
                self.report(stray.start, Code.MARKER_MALFORMED, f"{stray.ending} is repeated")
                continue
            message = f"{stray.ending} closes no marker"
            if stray.start < unclosed:
                line = self.lines.index(start) + 1
                message += f"; the text from line {line} to here is withheld"
                yield Span(Marker(MarkerKind.OPEN, start, start), stray)
            self.report(stray.start, Code.MARKER_STRAY_END, message)

    def _report_spans(self, pairing: Pairing) -> None:
        for span in pairing.spans:
            self._report_span(span)
        for marker in (each for each in self.result.markers if each.damaged):
            meant = marker.ending
            if marker.role is MarkerKind.OPEN:
                meant = f'the start of a span for "{marker.condition}"'
            source = " ".join(self.text[marker.start : marker.end].split())
            message = f"damaged marker {source} read as {meant}"
            self.report(marker.start, Code.MARKER_MALFORMED, message)
        for closer, inner in pairing.crossings:
            message = f"{closer.ending} comes before the end of the span opened on line"
            line = self.lines.index(inner.start) + 1
            self.report(closer.start, Code.MARKER_CROSSING, f"{message} {line}")

    def _report_span(self, span: Span) -> None:
        opener = span.opener
        first, last = self.code.get(id(opener)), self.code.get(id(span.closer))
        if self.syntax is Syntax.RST and not first:
            opener.condition, opener.damaged = None, False
            message = "comment markers work only in Markdown; use the directive `.. npu:only::`"
            self.report(opener.start, Code.MARKER_IN_RST, f"{message}. The marked text is withheld")
        elif opener.condition is None:
            message = 'unreadable marker; write <!-- npu="910b" id1 -->. Its text is withheld'
            self.report(opener.start, Code.MARKER_UNREADABLE, message)
        elif span.closer is None:
            shown = (m for m in self.candidates if id(m) in self.code and m.role is MarkerKind.END)
            ends = [m.start for m in shown if m.id == opener.id and m.start > opener.start]
            hint = f" (the one on line {self.lines.index(ends[0]) + 1} is in code)" if ends else ""
            message = f"no {opener.ending} closes this marker{hint}"
            message += "; the rest of the page is withheld" + f". {_HOW_TO_SHOW}" * bool(first)
            self.report(opener.start, Code.MARKER_UNCLOSED, message)
        # One end that is merely indented too far needs no remark.
        elif first and (last or first.form is not CodeForm.INDENTED):
            self._report_doubt(opener, first)

    def _report_doubt(self, opener: Marker, code: Quotation) -> None:
        if place := code.doubt or ("an example, without its end" * code.is_example):
            message = f"this marker stands in {place}, and is honoured. {_HOW_TO_SHOW}"
            self.report(opener.start, Code.MARKER_MALFORMED, message)


def _paired(markers: list[Marker]) -> set[int]:
    """Return the `id()` of each marker that has its other end among them."""
    return {
        id(m) for span in pair(markers).spans if span.closer for m in (span.opener, span.closer)
    }


def _entries(blocks: list[Block], text: str) -> Iterator[PrefixedEntry]:
    for directive in walk(blocks) if "toctree" in text or "list::" in text else ():
        if directive.kind is Kind.DIRECTIVE and directive.name in {"toctree", "list"}:
            for block in walk(directive.children):
                is_line = block.kind in {Kind.LINE, Kind.ITEM}
                if is_line and (prefix := ENTRY_PREFIX.match(text, block.start, block.end)):
                    yield PrefixedEntry(block, prefix.span("condition"), prefix.end())


def _first_too_deep(pairing: Pairing) -> Marker | None:
    ends: list[float] = []
    for span in pairing.spans:
        while ends and ends[0] < span.opener.start:
            heappop(ends)
        heappush(ends, span.closer.start if span.closer else inf)
        if len(ends) > MAX_NESTING:
            return span.opener
    return None


def _adopt_lost_openers(result: Scan, pairing: Pairing, text: str) -> None:
    """Treat a comment that bears a stray end's id as its opener, damaged beyond reading."""
    if not pairing.strays:
        return
    ours = {marker.end for marker in result.markers}
    remains = re.finditer(r"(?<![\w-])(id[-_]?\w+)[\s\"'”–—-]{1,9}>", text, re.IGNORECASE)
    found = {match[1].lower(): match for match in reversed([*remains]) if match.end() not in ours}
    for stray in list(pairing.strays):
        match = found.pop(stray.id, None)
        if match and match.end() <= stray.start:
            line_start = text.rfind("\n", 0, match.start()) + 1
            start = max(line_start, text.rfind("<", line_start, match.start()))
            if text[start - 1 : start] != "`" or text[match.end() : match.end() + 1] != "`":
                opener = Marker(MarkerKind.OPEN, start, match.end(), stray.id)
                result.markers.append(opener)
                pairing.spans.append(Span(opener, stray))
                pairing.strays.remove(stray)
