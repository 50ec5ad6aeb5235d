"""Decide each condition of a page, erase its markup and hide what fails."""

from __future__ import annotations

import html
import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from sphinx_npu.filter.draft import Draft, Range
from sphinx_npu.filter.scan.blocks import Block, Kind, Syntax, walk
from sphinx_npu.filter.scan.code_spans import CodeSpan
from sphinx_npu.filter.scan.front_matter import PageCondition, page_condition
from sphinx_npu.filter.scan.markers import Report
from sphinx_npu.filter.scan.scanner import MAX_NESTING, PrefixedEntry, Scan
from sphinx_npu.findings import Code
from sphinx_npu.products.conditions import (
    KEYWORDS,
    NAME,
    Atom,
    Condition,
    ConditionError,
    evaluate,
    parse,
)
from sphinx_npu.products.target import Target, products_seeing

# The `<` of `cann < 8.0` does not start a condition.
ONLY_ROLE = re.compile(
    r"(?=.*>\s*+\Z)(?P<text>.*)\s<(?!=|\s*+v?\d++\.\w)(?P<condition>.*)>\s*", re.DOTALL
)
ONLY_ROLE_USAGE = "npu:only needs a space and then its condition, as in `some text <910b>`"
OPENING = {
    Syntax.MARKDOWN: re.compile(r"[`~:]+\s*\{(?:npu:)?only\}", re.IGNORECASE),
    Syntax.RST: re.compile(r"\.\. +(?:npu:)?only ?::(?!\S)", re.IGNORECASE),
}
_RELATION = re.compile("[<>≤≥≠＜＞]|[=!]=")
_TEXT_ON_NEXT_LINE = re.compile(r"\n *+(?!```|~~~|:::)\S")
_SPECIAL = {
    Syntax.MARKDOWN: re.compile(
        r"[<*\[\]`&${~]|\\(?!\|)|(?<![^\W_])_|_(?![^\W_])|\A[#>+=:%-]|(?<=\A\d)[.)](?=\s)"
    ),
    Syntax.RST: re.compile(r"(?<!\\)(?:[*|]|_(?!\w)|\A[-+.:])"),
}


def ignore(offset: int, code: Code, message: str) -> None:
    """Discard a finding. It is the `Report` of a reader that leaves findings to the filter."""


def decide(
    text: str, target: Target, offset: int, report: Report, *, with_tags: bool = False
) -> bool | Condition:
    """Return whether the target sees text under a condition. An unreadable one hides it."""
    try:
        condition = parse(text)
    except ConditionError as error:
        message = f"cannot read the condition {text.strip()[:80]!r}: {error}. Its text is withheld"
        report(offset, Code.MARKER_UNREADABLE, message)
        return False
    for message in target.doubts(condition, with_tags=with_tags):
        report(offset, Code.UNKNOWN_PRODUCT, message)
    return target.shows(condition, with_tags=with_tags)


def since_condition(text: str) -> str:
    """Turn the value of `:since:` into a condition: `CANN 8.0` and `8.0` give `cann>=8.0`."""
    parts = re.fullmatch(r"\s*(?:(?!v\d)([^\W\d][\w-]*+)\s*(?:>=|≥)?\s*)?(.*)", text, re.DOTALL)
    assert parts is not None
    return f"{parts[1] or 'cann'}>={parts[2]}"


def names_a_product(expression: str, target: Target) -> bool:
    """Return whether the argument of Sphinx's own `only` is ours to decide."""
    return bool(_RELATION.search(expression)) or any(
        target.catalog.knows(name) or target.unknown_names(name, with_tags=True)
        for name in NAME.findall(expression)
    )


def as_text(text: str, block: Block) -> str:
    """Escape text so that it is shown as it is, where it stands in a block."""
    if block.kind is Kind.HTML:
        return re.sub(r"[*_`$\[\\~]", lambda char: f"&#{ord(char[0])};", html.escape(text))
    escaped = _SPECIAL[block.syntax].sub(r"\\\g<0>", text)
    return escaped.replace("|", "\\|") if block.kind is Kind.PIPE_TABLE else escaped


class Governed(NamedTuple):
    """A stretch of text under a condition."""

    range: Range
    condition: str
    #: Whether the condition may name Sphinx's tags.
    with_tags: bool


class Withholder:
    """Decides the conditions of one draft for a target, and records what each governs."""

    def __init__(self, draft: Draft, target: Target, report: Report) -> None:
        self.draft = draft
        self.target = target
        self.report = report
        self.hidden: list[Range] = []
        #: The text of every span and role, shown or not.
        self.conditional: list[Range] = []
        self.governed: list[Governed] = []
        #: Each span, role and directive: its own offset, the range of its text, and its condition.
        self.written: list[tuple[int, int, int, str]] = []
        #: The directives of reStructuredText that have no body.
        self.empty: list[Block] = []
        self.shows_page = True
        #: Whether a condition named one of Sphinx's tags, which differ from builder to builder.
        self.used_tags = False

    def apply(self, scan: Scan) -> list[Block]:
        """Mask the draft, and return its blocks with our directives replaced by their content."""
        for marker in scan.markers:
            self.draft.erase(*marker.comment or (marker.start, marker.end))
        for span in scan.spans:
            opener, end = span.opener, span.closer.start if span.closer else len(self.draft.text)
            self.conditional.append((opener.end, end))
            if not (self._shows(opener.condition, opener.start, (opener.end, end)) and span.closer):
                self.hidden.append((opener.end, end))
        for role in scan.roles:
            if role.role == "npu:only":
                self._role(role)
        for entry in scan.entries:
            self._entry(entry)
        if page := page_condition(self.draft.text, scan.blocks):
            self._page(page)
        blocks = self._splice(scan.blocks)
        if self.target.published and not self.target.product:
            self.hidden += self.unseen_by(self.target)
            self.draft.audience_at = lambda at: products_seeing(
                self.target, self.conditions_at([at])[at]
            )

        self.draft.settle_markup()
        reached = 0
        for start, end in sorted(self.hidden):
            self.draft.hide(max(start, reached), max(end, reached))
            reached = max(reached, end)
        return blocks

    def unseen_by(self, target: Target) -> Iterator[Range]:
        """Yield the stretches whose conditions no single product of an all-products view meets."""
        edges = {edge for span, _, _ in self.governed for edge in span}
        for (start, around), (end, _) in pairwise(self.conditions_at(edges).items()):
            if len(around) > 1 and not products_seeing(target, around):
                yield start, end

    def _decide(self, condition: str, offset: int, *, with_tags: bool = False) -> bool | Condition:
        return decide(condition, self.target, offset, self.report, with_tags=with_tags)

    def _page(self, page: PageCondition) -> None:
        self.shows_page = self._shows(page.condition, page.ranges[0][0], (0, len(self.draft.text)))
        if page.is_misplaced:
            message = "front matter must start on the first line; its `npu` is honoured"
            self.report(page.ranges[0][0], Code.MARKER_MALFORMED, message)
        for start, end in page.ranges:
            self.draft.erase(start, end)

    def conditions_at(self, offsets: Iterable[int]) -> dict[int, tuple[Condition, ...]]:
        """Map each offset to the conditions that it stands under, without Sphinx's tags."""
        waiting = sorted(self.governed, reverse=True)
        around: list[Governed] = []
        found = {}
        for offset in sorted(offsets):
            while waiting and waiting[-1].range[0] <= offset:
                around.append(waiting.pop())
            around = [each for each in around if offset < each.range[1]]
            conditions = (self._without_tags(text, with_tags) for _, text, with_tags in around)
            found[offset] = tuple(dict.fromkeys(filter(None, conditions)))
        return found

    def _without_tags(self, text: str, with_tags: bool) -> Condition | None:
        def lookup(atom: Atom, helpful: bool) -> bool | None:
            is_tag = isinstance(atom, str) and not self.target.catalog.knows(atom)
            return helpful if with_tags and is_tag else None

        try:
            rest = evaluate(parse(text), lookup)
        except ConditionError:
            return None
        return None if isinstance(rest, bool) else rest

    def _shows(self, condition: str | None, offset: int, text: Range) -> bool:
        if condition is None:
            return False
        self.governed.append(Governed(text, condition, False))
        self.written.append((offset, *text, condition))
        return self._decide(condition, offset) is True

    def _role(self, role: CodeSpan) -> None:
        parts = ONLY_ROLE.fullmatch(role.content)
        if not parts:
            self.report(role.start, Code.MARKER_UNREADABLE, f"{ONLY_ROLE_USAGE}; it is withheld")
        text = parts["text"].rstrip() if parts else role.content
        start, end = role.content_start, role.content_start + len(text)
        condition = re.sub(r"\n[ \t>]*", " ", parts["condition"]) if parts else None
        shown = self._shows(condition, role.start, (start, end))
        if shown and role.block.kind is Kind.FRONT_MATTER:
            return  # Escapes would break the YAML, and the role works where it is substituted.
        for markup in (*role.block.clip(role.start, start), *role.block.clip(end, role.end)):
            self.draft.erase(*markup)
        self.conditional.append((start, end))
        if not shown:
            self.hidden += role.block.clip(start, end)
            return
        # A role's content is plain text, and must stay so outside the role.
        in_html = role.block.kind is Kind.HTML
        for match in re.finditer("[<&]" if in_html else _SPECIAL[role.block.syntax], text):
            offset = start + match.start()
            if in_html:
                self.draft.replace(offset, offset + 1, html.escape(match[0]))
            else:
                self.draft.insert(offset, "\\")

    def _entry(self, entry: PrefixedEntry) -> None:
        block, condition = entry.block, self.draft.text[slice(*entry.condition)]
        shown = self._decide_with_tags(block, condition)
        if not isinstance(shown, bool):
            self.draft.replace(*entry.condition, str(shown))
            return
        self.draft.erase(block.start, entry.inner)
        self.hidden += [] if shown else block.ranges

    def _decide_with_tags(self, block: Block, condition: str) -> bool | Condition:
        """Decide a block's condition that may also name Sphinx's tags."""
        words = set(NAME.findall(condition.lower())) - KEYWORDS
        self.used_tags |= not all(map(self.target.catalog.knows, words))
        self._note(block, condition, with_tags=True)
        return self._decide(condition, block.start, with_tags=True)

    def _note(self, block: Block, condition: str, *, with_tags: bool) -> None:
        self.governed += [Governed(text, condition, with_tags) for text in block.ranges]
        self.written.append((block.start, block.start, block.end, condition))

    def _splice(self, blocks: list[Block], depth: int = 0) -> list[Block]:
        spliced = []
        for block in blocks:
            if block.name == "npu:only" and depth == MAX_NESTING:
                message = f"blocks nest deeper than {MAX_NESTING} here; this one is withheld"
                self.report(block.start, Code.MARKER_DEPTH, message)
                self.hidden += block.ranges
                continue
            dissolves = block.kind is Kind.DIRECTIVE and self._directive(block)
            block.children = self._splice(block.children, depth + dissolves)
            spliced += block.children if dissolves else [block]
        return spliced

    def _directive(self, block: Block) -> bool:
        if block.name == "npu:option":
            self._option(block)
        stock = block.name == "only" and names_a_product(block.argument, self.target)
        if not stock and block.name != "npu:only":
            return False
        if stock:
            shown = self._decide_with_tags(block, block.argument)
        else:
            shown = self._decide(block.argument, block.start)
            self._note(block, block.argument, with_tags=False)
        if not isinstance(shown, bool):
            self.draft.replace(block.inner, self.draft.lines.around(block.start)[1], str(shown))
            return False
        if not OPENING[block.syntax].match(self.draft.text, block.start):
            self.report(block.start, Code.MARKER_MALFORMED, "damaged directive read as npu:only")
        if block.syntax is Syntax.RST:
            self.empty += [] if block.children else [block]
            self._unwrap_rst(block)
        else:
            self.draft.erase(block.start, self.draft.lines.around(block.start)[1])
            if block.closing:
                self.draft.erase(*block.closing)
            if problem := self._fence_problem(block):
                message = f"{problem}; the text after its start is withheld"
                self.report(block.start, Code.MARKER_UNCLOSED, message)
                self.hidden.append((block.start, len(self.draft.text)))
        if not shown:
            self.hidden += block.ranges
        return True

    def _option(self, block: Block) -> None:
        """Hide an `npu:option` entry from other products, and from versions before `:since:`."""
        shown = True
        if products := block.options.get("products"):
            shown = self._decide(products.value, products.range[0]) is True
            self.governed += [Governed(text, products.value, False) for text in block.ranges]
            self.draft.erase(*products.range)
        if since := block.options.get("since"):
            condition = since_condition(since.value)
            shown &= decide(condition, self.target, since.range[0], self.report) is True
        self.hidden += [] if shown else block.ranges

    def _fence_problem(self, block: Block) -> str | None:
        if block.closing is None:
            return f"the fence of this {block.name} is never closed"
        mark = self.draft.text[block.start]
        for inner in walk(block.children[-1:]):
            fenced = inner.kind in {Kind.CODE, Kind.DIRECTIVE} and inner.syntax is Syntax.MARKDOWN
            if fenced and inner.closing is None and self.draft.text[inner.start] == mark:
                line = self.draft.lines.index(inner.start) + 1
                return f"this {block.name} needs a longer fence than the one on line {line}"
        return None

    def _unwrap_rst(self, block: Block) -> None:
        text = self.draft.text
        if _TEXT_ON_NEXT_LINE.match(text, block.end):
            # Only its indentation kept the body's last paragraph from running on.
            self.draft.insert(block.end, "\n")
        body_start = block.children[0].start if block.children else block.end
        body = [(start, end) for start, end in block.ranges if end > body_start]
        for start, end in block.ranges[: len(block.ranges) - len(body)]:
            is_blank_line = not text[slice(*self.draft.lines.around(start))].strip()
            self.draft.erase(start, min(end + is_blank_line, len(text)))
        rows = [text[start:end] for start, end in body]
        indent = min((len(row) - len(row.lstrip()) for row in rows if row.strip()), default=0)
        for (start, _), row in zip(body, rows, strict=True):
            if row.strip():
                self.draft.erase(start, start + indent)
