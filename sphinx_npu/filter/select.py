"""One page's text for one target."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import TypeAlias

from sphinx_npu.filter.audiences import Audiences
from sphinx_npu.filter.draft import Draft
from sphinx_npu.filter.inline_values import spell_out
from sphinx_npu.filter.marked import MAY_BE_CONDITIONAL, Marked, source_line
from sphinx_npu.filter.marker_checks import check_markers
from sphinx_npu.filter.mentions import Mention
from sphinx_npu.filter.render import render
from sphinx_npu.filter.scan.blocks import Block, Syntax, walk
from sphinx_npu.filter.tidy.link_definitions import drop_unused
from sphinx_npu.filter.tidy.passes import tidy
from sphinx_npu.findings import Finding, in_order
from sphinx_npu.products.target import Target

#: Further edits that need other files, made after hiding and before tidying.
Editor: TypeAlias = Callable[[Draft, list[Block]], None]


@dataclass
class Selection:
    """The filter's result for one file: its text, its line numbers and its findings."""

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
    #: Whether it is of a file that is no page, such as a program.
    is_code: bool = False

    @property
    def changed(self) -> bool:
        return self.line_numbers is not None

    def source_line(self, line: int) -> int:
        """Return the source's line number for a line of `text`."""
        return source_line(self.line_numbers, line)

    def lines_before(self, source_index: int) -> int:
        """Return how many lines of `text` come from the source's first `source_index` lines."""
        if self.line_numbers is None:
            return source_index
        return bisect_left(self.line_numbers, source_index + 1)


def select(
    source: str,
    syntax: Syntax,
    target: Target,
    path: str,
    editor: Editor | None = None,
    audiences: Audiences | None = None,
    *,
    stands_alone: bool = False,
    with_rules: bool = False,
) -> Selection:
    """Filter a page. `path` only labels the findings, and what is noted in `audiences`.

    Text that `stands_alone` has its values and its open requirements written out.
    """
    if editor is None and not MAY_BE_CONDITIONAL.search(source):
        return Selection(source, source, is_code=syntax is Syntax.TEXT)
    page = Marked(source, syntax, target, path)
    draft, withholder, blocks, text = page.draft, page.withholder, page.blocks, page.draft.text
    if with_rules:
        check_markers(page)
    if editor:
        editor(draft, blocks)
    selection = Selection(source, source, is_code=syntax is Syntax.TEXT)
    selection.used_tags = withholder.used_tags
    if not withholder.shows_page:
        draft.hide(0, len(text))
    if stands_alone:
        spell_out(withholder, page.scan.roles, blocks)
    if draft.included:  # Only their hidden text may use a definition of this page.
        drop_unused(draft, blocks)
    if page.origins or draft.result(0, len(text)) != text:
        if syntax is not Syntax.TEXT:
            tidy(draft, blocks, target.catalog)
        if audiences:
            audiences.note(path, draft, blocks, withholder.governed)
        result, numbers = render(draft, blocks, syntax)
        selection.draft_numbers = numbers
        selection.line_numbers = [source_line(page.origins, number) for number in numbers]
        selection.withheld = not result.strip()
        selection.headings = list(_headings(page, numbers))
        # The last line end decides, since `--fix` may remove the first.
        is_crlf = source.rpartition("\n")[0].endswith("\r")
        selection.text = result.replace("\n", "\r\n") if is_crlf else result
    selection.findings = in_order(page.findings)
    selection.mentions = page.mentions()
    return selection


def _headings(page: Marked, line_numbers: list[int]) -> Iterator[tuple[int | None, str]]:
    draft = page.draft
    for block, title in page.shared_titles(walk(page.blocks)):
        start, end = block.inner, draft.lines.around(block.inner)[1]
        line = bisect_right(line_numbers, draft.lines.index(start) + 1)
        yield line if draft.result(start, end).strip() else None, title
