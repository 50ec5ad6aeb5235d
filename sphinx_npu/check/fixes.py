"""Fix damaged markers and repeated ids, and nothing else."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise

from sphinx_npu.filter.draft import Draft, Lines, unmasked
from sphinx_npu.filter.marked import normalised
from sphinx_npu.filter.marker_checks import repeated_ids
from sphinx_npu.filter.scan.blocks import Kind, Syntax, walk
from sphinx_npu.filter.scan.front_matter import page_condition
from sphinx_npu.filter.scan.markers import Marker, MarkerKind, Span
from sphinx_npu.filter.scan.scanner import Scan, scan
from sphinx_npu.filter.source_edits import edited, fresh_ids
from sphinx_npu.filter.withhold import OPENING, Withholder, ignore
from sphinx_npu.findings import Code
from sphinx_npu.products.target import Target

FIXABLE = frozenset({Code.MARKER_MALFORMED, Code.MARKER_DUPLICATE_ID})
_FENCE = re.compile("[`~:]+")
#: Beyond this many, fixes that do harm together are not tried one by one.
_MAX_TRIES = 50

#: Whether a finding of this code on this line is to be fixed.
Wanted = Callable[[Code, int], bool]


@dataclass(frozen=True)
class _Fix:
    findings: int
    #: Ranges of the normalised text, with what replaces each.
    edits: tuple[tuple[int, int, str], ...]


def fixed(
    source: str,
    syntax: Syntax,
    target: Target,
    wanted: Wanted,
    disturbs: Callable[[str], object] = lambda _: False,
) -> tuple[str, int]:
    """The fixed source, and the number of findings that it no longer has.

    `disturbs` says whether a new source would change what another page includes of this one.
    """
    text = normalised(source, syntax)
    fixes = list(_fixes(text, scan(text, syntax, ignore), syntax, wanted))
    if not fixes:
        return source, 0
    meaning = _meaning(source, syntax, target)

    def is_harmless(chosen: list[_Fix]) -> bool:
        new = _applied(source, syntax, chosen)
        return _meaning(new, syntax, target) == meaning and not disturbs(new)

    if not is_harmless(fixes):
        fixes, doubtful = [], fixes[:_MAX_TRIES]
        for fix in doubtful:
            fixes += [fix] if is_harmless([*fixes, fix]) else []
    return _applied(source, syntax, fixes), sum(fix.findings for fix in fixes)


def _fixes(text: str, page: Scan, syntax: Syntax, wanted: Wanted) -> Iterator[_Fix]:
    lines = Lines(text)

    def wants(code: Code, offset: int) -> bool:
        return wanted(code, lines.index(offset) + 1)

    fresh = fresh_ids(text)
    repeats = {id(span) for _, span in repeated_ids(page.spans)}
    for span in page.spans if syntax is Syntax.MARKDOWN else ():
        if span.closer is None or span.opener.condition is None:
            continue
        is_renamed = id(span) in repeats and wants(Code.MARKER_DUPLICATE_ID, span.opener.start)
        markers = span.opener, span.closer
        damaged = [m for m in markers if m.damaged and wants(Code.MARKER_MALFORMED, m.start)]
        if is_renamed or damaged:
            name = next(fresh) if is_renamed else None
            edits = (edit for m in markers for edit in _edits(text, m, span, name, m in damaged))
            yield _Fix(is_renamed + len(damaged), tuple(edits))
    for start, end, new in _openings(text, page):
        if wants(Code.MARKER_MALFORMED, end if not new else start):
            yield _Fix(1, ((start, end, new),))


def _edits(
    text: str, marker: Marker, span: Span, name: str | None, is_rewritten: bool
) -> Iterator[tuple[int, int, str]]:
    if not is_rewritten:
        if name and (written := _written_id(text, marker)):
            yield *written.span(), name
        return
    assert span.closer is not None
    written = _written_id(text, span.opener) or _written_id(text, span.closer)
    name = name or (written[0] if written else "")
    condition = (span.opener.condition or "").strip()
    if span.opener.id and not span.opener.has_id:
        opening, closing = f'<cann-filter npu-type="{condition}">', "</cann-filter>"
    else:
        suffix = f" {name}" * bool(name)
        opening, closing = f'<!-- npu="{condition}"{suffix} -->', f"<!-- end{suffix} -->"
        if marker.role is MarkerKind.END and written and not span.opener.id:
            # It is the opener that lost the id.
            yield span.opener.start, span.opener.end, opening
    yield marker.start, marker.end, opening if marker.role is MarkerKind.OPEN else closing


def _written_id(text: str, marker: Marker) -> re.Match[str] | None:
    pattern = re.compile(re.escape(marker.id), re.IGNORECASE)
    return [None, *pattern.finditer(text, marker.start, marker.end)][-1] if marker.has_id else None


def _openings(text: str, page: Scan) -> Iterator[tuple[int, int, str]]:
    """Of damaged directives, and of front matter that starts late."""
    for block in walk(page.blocks):
        is_ours = block.kind is Kind.DIRECTIVE and block.name == "npu:only"
        if is_ours and not OPENING[block.syntax].match(text, block.start):
            fence = _FENCE.match(text, block.start)
            line = text[block.start : block.end].partition("\n")[0].rstrip()
            argument = block.start + len(line) - len(block.argument)
            if block.argument and line.endswith(block.argument):
                opening = f"{fence[0]}{{npu:only}} " if fence else ".. npu:only:: "
                yield block.start, argument, opening
    condition = page_condition(text, page.blocks)
    if condition and condition.is_misplaced and text.lstrip().startswith("---"):
        yield 0, len(text) - len(text.lstrip()), ""


def _applied(source: str, syntax: Syntax, fixes: list[_Fix]) -> str:
    return edited(source, syntax, (edit for fix in fixes for edit in fix.edits))


def _meaning(source: str, syntax: Syntax, target: Target) -> object:
    """The text between the edges of conditions, and what each condition governs."""
    draft = Draft(normalised(source, syntax))
    withholder = Withholder(draft, Target(target.catalog), ignore)
    withholder.apply(scan(draft.text, syntax, ignore))
    spans = [*(span for span, _, _ in withholder.governed), *withholder.hidden]
    edges = sorted({0, len(draft.text), *(edge for span in spans for edge in span)})
    number = {edge: index for index, edge in enumerate(edges)}
    pieces = [unmasked(draft.full[start:end]) for start, end in pairwise(edges)]
    pieces[:1] = [piece.lstrip() for piece in pieces[:1]]
    conditions = [condition.strip() for _, condition, _ in withholder.governed]
    return pieces, [(number[start], number[end]) for start, end in spans], conditions
