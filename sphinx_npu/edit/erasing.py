"""Settle some conditions of a page for good, and leave the others as they are written."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace

from sphinx_npu.edit.page import ConditionForm, Passage, WrittenPage
from sphinx_npu.filter.draft import Draft
from sphinx_npu.filter.render import render
from sphinx_npu.filter.scan.blocks import Block
from sphinx_npu.filter.scan.front_matter import PageCondition
from sphinx_npu.filter.scan.scanner import scan
from sphinx_npu.filter.source_edits import Replacement
from sphinx_npu.filter.tidy.passes import tidy
from sphinx_npu.filter.withhold import Withholder, ignore
from sphinx_npu.products.conditions import Condition
from sphinx_npu.products.target import Target


class _Settler(Withholder):
    """The filter, deciding only the conditions at given offsets."""

    def __init__(self, draft: Draft, target: Target, shown: Mapping[int, bool]) -> None:
        super().__init__(draft, target, ignore)
        self._shown = shown

    def _decide(self, condition: str, offset: int, *, with_tags: bool = False) -> bool | Condition:
        return self._shown.get(offset, True)

    def _page(self, page: PageCondition) -> None:
        if page.ranges[0][0] in self._shown:
            super()._page(page)

    def _directive(self, block: Block) -> bool:
        offsets = block.start, *(option.range[0] for option in block.options.values())
        return any(at in self._shown for at in offsets) and super()._directive(block)


def settle_and_tidy(page: WrittenPage, shown: Mapping[Passage, bool]) -> Iterator[Replacement]:
    """Delete or unwrap passages as the filter does, with what that leaves empty."""
    draft, found = Draft(page.text), scan(page.text, page.syntax, ignore)
    offsets = {passage.offset: is_shown for passage, is_shown in shown.items()}
    spans = [span for span in found.spans if span.opener.start in offsets]
    roles = [role for role in found.roles if role.start in offsets]
    entries = [entry for entry in found.entries if entry.block.start in offsets]
    blocks = _Settler(draft, page.marked.target, offsets).apply(
        replace(found, spans=spans, roles=roles, entries=entries)
    )
    tidy(draft, blocks, page.catalog)
    gone = {id(marker) for span in spans for marker in (span.opener, span.closer)}
    # The other markers were masked, since tidying must not take them for text.
    for marker in found.markers:
        if id(marker) not in gone and not draft.is_hidden(marker.start):
            start, end = marker.comment or (marker.start, marker.end)
            draft.replace(start, end, page.text[start:end])
    text, numbers = render(draft, blocks, page.syntax)
    lines = defaultdict(list)
    for line, number in zip(text.split("\n"), numbers, strict=False):
        lines[number - 1].append(line)
    for index in range(len(draft.lines)):
        start, end = draft.lines.span(index)
        if not lines[index]:
            yield start, min(end + 1, len(page.text)), ""
        elif (new := "\n".join(lines[index])) != page.text[start:end]:
            yield start, end, new


def settle_by_cutting(page: WrittenPage, shown: Mapping[Passage, bool]) -> Iterator[Replacement]:
    """Cut out just the passages or their markers, with the lines that they fill."""
    for passage, is_shown in shown.items():
        (start, end), (first, last) = passage.whole, passage.content
        is_inline = passage.form in {ConditionForm.SPAN, ConditionForm.ROLE, ConditionForm.ENTRY}
        for cut in [(start, first), (last, end)] * is_inline if is_shown else [(start, end)]:
            before, after = page.draft.lines.around(cut[0])[0], page.draft.lines.around(cut[1])[1]
            is_alone = not (page.text[before : cut[0]] + page.text[cut[1] : after]).strip(" \t>")
            yield (before, min(after + 1, len(page.text)), "") if is_alone else (*cut, "")
