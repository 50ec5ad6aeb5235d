"""A page with its conditions decided, before anything is tidied. `check` stops here."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from functools import cache, cached_property

from sphinx_npu.filter.draft import HIDDEN, Draft, unmasked, with_masks
from sphinx_npu.filter.mentions import Mention, find_mentions
from sphinx_npu.filter.scan.blocks import Block, Kind, Syntax, leaves_of
from sphinx_npu.filter.scan.markers import find_markers
from sphinx_npu.filter.scan.scanner import scan
from sphinx_npu.filter.templates.expansion import Expansion, expand_templates
from sphinx_npu.filter.unread_conditions import withhold_unread
from sphinx_npu.filter.withhold import Withholder, decide, ignore
from sphinx_npu.findings import Code, Finding
from sphinx_npu.products.declaration import declaration, names_in
from sphinx_npu.products.target import Target

#: A page without any of these is not scanned.
MAY_BE_CONDITIONAL = re.compile(
    # The first characters of all that follows, which make the search three times as quick.
    r"(?=[-–—!#@:{.`cinotw])(?:"
    # Markers and their remains.
    r"npu(?:[-_]?type)?[\"']?\s*+[=＝:：\"'“‘]|cann[-_]filter|@ref"
    r"|[-–—!#]\s*+/?end|-\s*+npu\s|id\d++\s*+-->"
    # Directives and roles, with a wrong key in either half of the name.
    r"|only.{0,2}[}:｝：`]|[:{]\s?only|[{:]npu|npu[-_. ](?:only|ignore|template)"
    r"|\.\. .{3,5}::|[:`]\{.{3,5}\}|toctree|when\()",
    re.IGNORECASE,
)


class Marked:
    """A page that is scanned, and masked where its target does not see it."""

    def __init__(
        self, source: str, syntax: Syntax, target: Target, path: str, *, as_written: bool = False
    ) -> None:
        """Read a page. `path` only labels findings, and `as_written` keeps the templates."""
        self.path, self.syntax, self.target = path, syntax, target
        self.original = normalised(source, syntax)
        expansion = (
            Expansion(self.original)
            if as_written
            else expand_templates(self.original, syntax, target)
        )
        self.origins = expansion.origins
        self.draft = Draft(expansion.text)
        self.findings = [Finding(path, *fault) for fault in expansion.faults]
        self.scan = scan(expansion.text, syntax, self.report)
        self.withholder = Withholder(self.draft, target, self.report)
        self.blocks = self.withholder.apply(self.scan)
        # A template that gives a product nothing becomes an empty directive.
        empty = [block for block in self.withholder.empty if self._is_written(block)]
        withhold_unread(self.withholder, self.scan, empty, self.report)

    def _is_written(self, block: Block) -> bool:
        return (
            not self.origins or "only" in self.original.split("\n")[self.line_at(block.start) - 1]
        )

    @cached_property
    def leaves(self) -> list[Block]:
        return leaves_of(self.blocks)

    def view_for(self, target: Target) -> str:
        """Return a page that was read for all products as one target sees it.

        The text is masked but not tidied, so no offset moves.
        """
        shows = cache(lambda text, tags: decide(text, target, 0, ignore, with_tags=tags))
        hidden = (span for span, *rule in self.withholder.governed if shows(*rule) is False)
        unseen = self.withholder.unseen_by(target) if target.published else ()
        return with_masks(self._everything, [*hidden, *unseen], HIDDEN)

    @cached_property
    def _everything(self) -> str:
        return self.draft.view() if self.withholder.hidden else self.draft.full

    def line_at(self, offset: int) -> int:
        """Return the source's line number for an offset in the draft."""
        return source_line(self.origins, self.draft.lines.index(offset) + 1)

    def report(
        self, offset: int, code: Code, message: str, end: int | None = None, cause: str = ""
    ) -> None:
        unknown = code is Code.UNKNOWN_PRODUCT and re.match(r"unknown product '(.*?)'", message)
        if unknown and (names := self._names_of(unknown[1])):
            cause, entry = unknown[0], declaration(unknown[1], names)
            message = f"{cause}; to declare it, put this in conf.py: {entry}"
        self.findings.append(self.finding(offset, code, message, end, cause))

    @cached_property
    def _names_of(self) -> Callable[[str], list[str]]:
        """Gives the page's names for an id that the catalog lacks. A known name means a typo."""
        is_known = self.target.catalog.is_product_list
        return cache(lambda id_: [n for n in names_in([self.original], id_) if not is_known(n)])

    def finding(
        self, offset: int, code: Code, message: str, end: int | None = None, cause: str = ""
    ) -> Finding:
        start, stop = self.draft.lines.around(offset)
        if end is None:
            marker = next(find_markers(self.draft.text[offset : min(stop, offset + 200)]), None)
            end = offset + marker.end if marker and not marker.start else stop
        columns = offset - start, min(end, stop) - start
        return Finding(self.path, self.line_at(offset), code, message, columns, cause=cause)

    def shared_titles(self, blocks: Iterable[Block]) -> Iterator[tuple[Block, str]]:
        """Yield each Markdown heading, with the words of it that are under no condition."""
        draft, spans = self.draft, sorted(self.withholder.conditional)
        for block in blocks:
            if block.kind is Kind.HEADING and block.syntax is Syntax.MARKDOWN:
                start, end = block.inner, draft.lines.around(block.inner)[1]
                title = draft.full[start:end]
                if inside := spans[bisect_left(spans, (start,)) : bisect_left(spans, (end,))]:
                    shared = Draft(title)
                    shared.hide_all(
                        (first - start, min(last, end) - start) for first, last in inside
                    )
                    title = unmasked(shared.view()).strip() or title
                yield block, unmasked(title).strip().rstrip("# \t")

    def mentions(self) -> list[Mention]:
        return find_mentions(self.withholder, self.scan.roles, self.blocks, self.line_at)


def source_line(line_numbers: list[int] | None, line: int) -> int:
    """Return the source's number for a line of derived text, given those of all its lines."""
    if not line_numbers or line < 1:
        return line
    return line_numbers[min(line, len(line_numbers)) - 1] + max(0, line - len(line_numbers))


def normalised(source: str, syntax: Syntax) -> str:
    """Return the text as the parsers see it, and free of our two mask characters."""
    text = source.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    text = text.replace("\0", "\ufffd").replace("\1", "\ufffd")
    return text.expandtabs(8) if syntax is Syntax.RST else text
