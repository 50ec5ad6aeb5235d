"""One page's text for one target."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import TypeAlias

from sphinx_npu.findings import Code, Finding, in_order
from sphinx_npu.markers.audiences import Audiences
from sphinx_npu.markers.blocks import Block, Kind, Syntax, walk
from sphinx_npu.markers.draft import Draft, unmasked
from sphinx_npu.markers.mentions import Mention, find_mentions
from sphinx_npu.markers.render import render
from sphinx_npu.markers.scan import scan
from sphinx_npu.markers.spelling import spell_out
from sphinx_npu.markers.templates import expand_templates
from sphinx_npu.markers.tidy import tidy
from sphinx_npu.markers.withhold import Withholder
from sphinx_npu.products.target import Target

#: Further edits that need other files, made after hiding and before tidying.
Editor: TypeAlias = Callable[[Draft, list[Block]], None]

MAY_BE_CONDITIONAL = re.compile(
    r"npu(?:[-_]?type)?[\"']?\s*[=＝:：\"'“‘]|cann[-_]filter|@ref"
    r"|only\s?[}:]|npu[-_. ]only|[-–—!]\s*/?end",
    re.IGNORECASE,
)


@dataclass
class Selection:
    source: str
    text: str
    #: The source's line number for each line of `text`. None if they are the same.
    line_numbers: list[int] | None = None
    #: The same for the source with its templates rendered, whose lines `Audiences` counts.
    draft_numbers: list[int] | None = None
    findings: list[Finding] = field(default_factory=list)
    mentions: list[Mention] = field(default_factory=list)
    #: Every product's headings: the line in `text` of those that are left, and the words that
    #: all products share. Only for Markdown that the filter changed.
    headings: list[tuple[int | None, str]] = field(default_factory=list)
    #: The page as a whole is not for this target, or nothing is left of it.
    withheld: bool = False
    used_tags: bool = False

    @property
    def changed(self) -> bool:
        return self.line_numbers is not None

    def source_line(self, line: int) -> int:
        return source_line(self.line_numbers, line)

    def lines_before(self, source_index: int) -> int:
        """How many lines of `text` come from the source's first `source_index` lines."""
        if self.line_numbers is None:
            return source_index
        return bisect_left(self.line_numbers, source_index + 1)


def source_line(line_numbers: list[int] | None, line: int) -> int:
    if not line_numbers or line < 1:
        return line
    return line_numbers[min(line, len(line_numbers)) - 1] + max(0, line - len(line_numbers))


def select(
    source: str,
    syntax: Syntax,
    target: Target,
    path: str,
    editor: Editor | None = None,
    audiences: Audiences | None = None,
    *,
    stands_alone: bool = False,
) -> Selection:
    """Filter a page. `path` only labels the findings, and what is noted in `audiences`.

    Text that `stands_alone` has its values and its open requirements written out.
    """
    if editor is None and not MAY_BE_CONDITIONAL.search(source):
        return Selection(source, source)
    original = normalised(source, syntax)
    expansion = expand_templates(original, syntax, target)
    text = expansion.text
    draft = Draft(text)
    findings = [Finding(path, line, code, message) for line, code, message in expansion.faults]

    def line_at(offset: int) -> int:
        return source_line(expansion.origins, draft.lines.index(offset) + 1)

    def report(offset: int, code: Code, message: str) -> None:
        findings.append(Finding(path, line_at(offset), code, message))

    page = scan(text, syntax, report)
    withholder = Withholder(draft, target, report)
    blocks = withholder.apply(page)
    if editor:
        editor(draft, blocks)
    selection = Selection(source, source, used_tags=withholder.used_tags)
    if not withholder.shows_page:
        draft.hide(0, len(text))
    if stands_alone:
        spell_out(withholder, page.roles, blocks)
    if text != original or draft.result(0, len(text)) != text:
        tidy(draft, blocks, target.catalog)
        if audiences:
            audiences.note(path, draft, blocks, withholder.governed)
        result, numbers = render(draft, blocks, syntax)
        selection.draft_numbers = numbers
        selection.line_numbers = [source_line(expansion.origins, number) for number in numbers]
        selection.withheld = not result.strip()
        selection.headings = list(_headings(draft, blocks, withholder, numbers))
        selection.text = result.replace("\n", "\r\n") if "\r\n" in source else result
    selection.findings = in_order(findings)
    selection.mentions = find_mentions(withholder, page.roles, blocks, line_at)
    return selection


def _headings(
    draft: Draft, blocks: list[Block], withholder: Withholder, line_numbers: list[int]
) -> Iterator[tuple[int | None, str]]:
    spans = sorted(withholder.conditional)
    for block in walk(blocks):
        if block.kind is Kind.HEADING and block.syntax is Syntax.MARKDOWN:
            start, end = block.inner, draft.lines.around(block.inner)[1]
            shared = Draft(draft.full[start:end])
            for first, last in spans[bisect_left(spans, (start,)) : bisect_left(spans, (end,))]:
                shared.hide(first - start, min(last, end) - start)
            title = unmasked(shared.view()).strip() or unmasked(shared.text)
            line = bisect_right(line_numbers, draft.lines.index(start) + 1)
            yield line if draft.result(start, end).strip() else None, title.rstrip("# \t")


def normalised(source: str, syntax: Syntax) -> str:
    """The text as the parsers see it, and free of our two mask characters."""
    text = re.sub(r"\r\n?", "\n", source.removeprefix("\ufeff"))
    text = re.sub("[\0\1]", "\ufffd", text)
    return text.expandtabs(8) if syntax is Syntax.RST else text
