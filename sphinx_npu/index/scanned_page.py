"""A page that is scanned once, with the products that see each place of it."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from html import unescape
from typing import NamedTuple

from sphinx_npu.filter.draft import MARKUP, unmasked
from sphinx_npu.filter.marked import Marked
from sphinx_npu.filter.scan.blocks import Block, Kind, Syntax, leaf_at
from sphinx_npu.filter.scan.code_spans import code_spans
from sphinx_npu.index.anchors import HTML_ID, bare, global_names
from sphinx_npu.markdown.slugs import Slugs, slugify
from sphinx_npu.products.conditions import Condition
from sphinx_npu.products.target import products_seeing

_CODE = {Kind.CODE, Kind.INDENTED_CODE, Kind.COMMENT, Kind.FRONT_MATTER}
_NOT_PROSE = re.compile(
    r"<!--(?:(?!<!--|-->).)*+(?:-->)?|\$\$[^$]*+\$\$|\$(?![\s\d{])[^$\n]{1,500}+(?<!\s)\$"
    r"|<(code|pre)\b[^<]*+(?=</\1>)",
    re.DOTALL,
)
_WORD = re.compile(r"\w+")
_ADDRESS = re.compile(r"\]\([^()]*+\)")
_TAG = re.compile(r"<[^<>]*+>")
_ANCHOR_TAG = re.compile(r"</?a\b[^<>]*+>")


class Anchor(NamedTuple):
    """A place that links can lead to, and the products that have it."""

    name: str
    products: frozenset[str]
    #: Those that see plain text under its heading, which tidying therefore keeps.
    sure: frozenset[str]
    #: The number of that heading.
    heading: int


class ScannedPage(Marked):
    """A page that is read for all products, and tells which of them see each offset."""

    def audience(self, offset: int) -> frozenset[str]:
        """Return the ids of the products that see an offset."""
        if offset < len(self.draft.text) and self.draft.is_hidden(offset):
            return frozenset()
        starts, audiences = self._stretches
        return audiences[bisect_right(starts, offset) - 1]

    def audience_of_line(self, line: int, text: str = "") -> frozenset[str]:
        """Return the products that see a text, or else any, on a line that is counted from 1."""
        index = bisect_left(self.origins, line) if self.origins else line - 1
        span = self.draft.lines.span(index)
        is_there = text and text in self.draft.full[slice(*span)]
        words = (re.compile(re.escape(text)) if is_there else _WORD).finditer(
            self.draft.full, *span
        )
        return frozenset().union(*(self.audience(word.start()) for word in words))

    def is_conditional(self, offset: int) -> bool:
        starts, _ = self._stretches
        return bool(self._conditions[starts[bisect_right(starts, offset) - 1]])

    @cached_property
    def _conditions(self) -> dict[int, tuple[Condition, ...]]:
        edges = {0, *(edge for span, _, _ in self.withholder.governed for edge in span)}
        return self.withholder.conditions_at(edges)

    @cached_property
    def _stretches(self) -> tuple[list[int], list[frozenset[str]]]:
        return [*self._conditions], [
            products_seeing(self.target, c) for c in self._conditions.values()
        ]

    def is_prose(self, offset: int) -> bool:
        """Return whether an offset stands outside code, comments and formulas."""
        block = leaf_at(self.leaves, offset)
        if block is None or block.kind in _CODE:
            return block is None
        if block not in self._quoted:
            self._quoted[block] = self._quoted_in(block)
        return bisect_right(self._quoted[block], offset) % 2 == 0

    @cached_property
    def _quoted(self) -> dict[Block, list[int]]:
        return {}

    def _quoted_in(self, block: Block) -> list[int]:
        """Return the offsets at which a block's code, comments and formulas start and end."""
        text, lines = self.draft.full, self.draft.lines
        runs = (
            lines.split(block.start, block.end) if block.kind is Kind.PIPE_TABLE else block.ranges
        )
        spans = [
            (span.start, span.end)
            for start, end in runs
            for span in code_spans(block, text[start:end], start)
            if not span.role
        ]
        spans += [match.span() for match in _NOT_PROSE.finditer(text, block.start, block.end)]
        edges: list[int] = []
        for start, end in sorted(spans):
            edges += [start, end] if not edges or start >= edges[-1] else []
        return edges

    def anchors(self) -> dict[str, list[Anchor]]:
        """Return the page's anchors, by their `bare` names."""
        found: dict[str, list[Anchor]] = defaultdict(list)
        headings = [block for block in self.leaves if block.kind is Kind.HEADING]
        readers = self._readers(headings)
        for name, offset in (*self._slugs(headings), *self._named_places()):
            number = self._heading_of(offset, headings)
            products = self.audience(offset)
            found[bare(name)].append(Anchor(name, products, readers.get(number, products), number))
        return found

    def _heading_of(self, offset: int, headings: list[Block]) -> int:
        """Return the number of the heading that an anchor is dropped with, or -1 for none."""
        block = leaf_at(self.leaves, offset)
        if block is None or block.kind not in {Kind.HEADING, Kind.LABEL}:
            return -1
        first = bisect_left(self.leaves, block.start, key=lambda leaf: leaf.start)
        named = (self.leaves[index] for index in range(first, len(self.leaves)))
        block = next((leaf for leaf in named if leaf.kind is not Kind.LABEL), block)
        is_heading = block.kind is Kind.HEADING
        return bisect_left(headings, block.start, key=lambda h: h.start) if is_heading else -1

    def _named_places(self) -> Iterator[tuple[str, int]]:
        for match in HTML_ID.finditer(self.draft.full):
            if self.is_prose(match.start()):
                yield unescape(match[1]), match.start()
        yield from global_names(self.draft.full)

    def _slugs(self, headings: list[Block]) -> Iterator[tuple[str, int]]:
        slugs, shared = Slugs(()), dict(self.shared_titles(headings))
        own_slugs, spellings = [], []
        for heading in headings:
            own = self.draft.full[heading.inner : self.draft.lines.around(heading.inner)[1]]
            titles = [unescape(_ADDRESS.sub("", each)) for each in (shared.get(heading, own), own)]
            own_slugs.append((slugs.take(None, _TAG.sub("", titles[0])), heading.inner))
            # `Tensor<half>` is text, and `<b>` is not.
            texts = {tags.sub("", unmasked(t)) for t in titles for tags in (_TAG, _ANCHOR_TAG)}
            spellings += [(slugify(text), heading.inner) for text in sorted(texts)]
        taken = {bare(slug) for slug, _ in own_slugs}
        yield from own_slugs
        yield from (each for each in spellings if bare(each[0]) not in taken)

    def _readers(self, headings: list[Block]) -> dict[int, frozenset[str]]:
        """Map a heading's number to the products that see plain text under it. Empty if all do."""
        if not self.withholder.governed or self.syntax is not Syntax.MARKDOWN:
            return {}
        readers: dict[int, frozenset[str]] = {}
        above: list[int] = []
        for block in self.leaves:
            if block.kind is Kind.HEADING:
                above = [*(n for n in above if headings[n].level < block.level), len(readers)]
                readers[above[-1]] = frozenset()
            elif above and not (seeing := self.audience(block.start)) <= readers[above[-1]]:
                text = self.draft.full[block.start : block.end]
                if MARKUP not in text and _TAG.sub("", text).strip():
                    readers |= {number: readers[number] | seeing for number in above}
        return readers
