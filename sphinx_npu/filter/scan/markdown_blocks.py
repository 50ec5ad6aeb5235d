"""The blocks of a Markdown page, as they stand once its markers are gone."""

from __future__ import annotations

import re
from collections.abc import Set
from dataclasses import dataclass

from markdown_it.token import Token

from sphinx_npu.filter.draft import MARKUP, Lines, Range, unmasked
from sphinx_npu.filter.scan import block_rules, rst_blocks
from sphinx_npu.filter.scan.blocks import (
    CODE_DIRECTIVES,
    LINE_DIRECTIVES,
    OPTION,
    Block,
    DirectiveOption,
    Kind,
    Outline,
    Syntax,
)

BULLET = re.compile(r"(?:[-*+]|(?P<number>\d{1,9})[.)])(?:[ \t]{1,4}(?![ \t])|[ \t]|$)", re.M)
_MARKER_LINE = re.compile(rf"[\s>]*+{MARKUP}[\s{MARKUP}]*+")
_LEAD = re.compile(rf"(?:[\s>{MARKUP}]|(?:[-*+]|\d{{1,9}}[.)])(?=\s))*+")
_SPACE = re.compile(rf"[ \t{MARKUP}]*")
_QUOTE_MARK = re.compile(rf"[ \t{MARKUP}]*>?")
_YAML_OPTION = re.compile(r"(?P<name>[\w-]+):\s*(?P<value>.*)")
_OPENINGS = {
    Kind.ITEM: BULLET,
    Kind.QUOTE: re.compile(">"),
    Kind.HEADING: re.compile(r"#{1,6}[ \t]*"),
    Kind.FOOTNOTE: re.compile(r"\[\^[^\]\n]*\]:"),
    Kind.DIRECTIVE: re.compile(r"[`~:]+[ \t]*(?:\{[^}\n]*\})?[ \t]*"),
}
_KINDS = {
    "paragraph_open": Kind.PARAGRAPH,
    "heading_open": Kind.HEADING,
    "bullet_list_open": Kind.LIST,
    "ordered_list_open": Kind.LIST,
    "list_item_open": Kind.ITEM,
    "blockquote_open": Kind.QUOTE,
    "footnote_reference_open": Kind.FOOTNOTE,
    "table": Kind.PIPE_TABLE,
    "html_block": Kind.HTML,
    "fence": Kind.CODE,
    "code_block": Kind.INDENTED_CODE,
    "directive_open": Kind.DIRECTIVE,
    "myst_target": Kind.LABEL,
    "myst_line_comment": Kind.COMMENT,
    "myst_block_break": Kind.COMMENT,
    "hr": Kind.RULE,
    "front_matter": Kind.FRONT_MATTER,
}


def parse(text: str, masked: str | None = None, seams: Set[int] = frozenset()) -> Outline:
    """Read the blocks of `text`.

    `masked` is the same text with its markers masked. A seam is a line that stood apart from the
    one above it, because a marker line or hidden text lay between them.
    """
    return _MarkdownReader(text, masked or text, seams).read()


@dataclass
class _OpenBlock:
    block: Block | None
    first_line: int
    quotes: int


class _MarkdownReader:
    def __init__(self, text: str, masked: str, seams: Set[int]) -> None:
        self.text = text
        self.masked = masked
        self.lines = Lines(text)
        self.seams = set(seams)
        self.fragile: set[int] = set()
        #: The source line of each line that the parser gets.
        self.origins: list[int] = []
        self.parsed: list[str] = []
        for index in range(len(self.lines)):
            start, end = self.lines.span(index)
            line = masked[start:end]
            if MARKUP in line:
                if _MARKER_LINE.fullmatch(line):
                    self.seams.add(index + 1)
                    continue
                # Markers further along may be inside code, and cannot change the structure.
                lead = _match_end(_LEAD, line, 0)
                line = unmasked(line[:lead]) + (text[start + lead : end] or "_")
            self.origins.append(index)
            self.parsed.append(line)

    def read(self) -> Outline:
        seams = {line for line, origin in enumerate(self.origins) if origin in self.seams}
        tokens, fragile = block_rules.tokenize("\n".join(self.parsed), seams)
        self.fragile = {self.origins[line] for line in fragile}
        root = Block(Kind.QUOTE, Syntax.MARKDOWN, [(0, len(self.masked))])
        stack = [_OpenBlock(root, -1, 0)]
        for token in tokens:
            if token.nesting < 0:
                stack.pop()
                continue
            parent, opened = stack[-1], _OpenBlock(None, -1, 0)
            if parent.block and token.map and token.type in _KINDS:
                block = self._block(token, token.map[0], token.map[1], parent)
                parent.block.children.append(block)
                opened = _OpenBlock(block, token.map[0], parent.quotes + (block.kind is Kind.QUOTE))
            if token.nesting > 0:
                stack.append(opened)
        return Outline(root.children, self.fragile)

    def _block(self, token: Token, first: int, after: int, parent: _OpenBlock) -> Block:
        assert parent.block is not None
        kind = _KINDS[token.type]
        last = min(after, len(self.parsed)) - 1
        while last > first and not self.parsed[last].strip():
            last -= 1
        start = self._line(first, parent.quotes)[0]
        if parent.first_line == first:
            start = _match_end(_SPACE, self.masked, parent.block.inner)
        block = Block(kind, Syntax.MARKDOWN, [(start, self._line(last, 0)[1])], inner=start)
        if kind in _OPENINGS:
            block.inner = _match_end(_OPENINGS[kind], self.masked, start)
        if kind is Kind.HEADING:
            block.level = int(token.tag[1])
        block.name = token.meta.get("label", "")
        block.indent = token.meta.get("indent", 0)
        if token.meta.get("closed"):
            block.closing = self._line(last, parent.quotes)
        if kind is Kind.DIRECTIVE:
            self._fill_directive(block, token, first, parent.quotes)
        return block

    def _fill_directive(self, block: Block, token: Token, first: int, quotes: int) -> None:
        block.name, block.argument = token.meta["name"], token.info
        body: range = token.meta["body"]
        for line in range(first + 1, body.start):
            start, end = self._line(line, quotes)
            source = self.text[start:end]
            if option := OPTION.match(source) or _YAML_OPTION.match(source):
                value = option["value"].strip()
                if len(value) > 1 and value[0] == value[-1] and value[0] in "\"'":
                    value = value[1:-1]
                block.options[option["name"]] = DirectiveOption(value, (start, end))
        if block.name == "eval-rst":
            ranges = [self._line(line, quotes, skip_space=False) for line in body]
            outline = rst_blocks.parse_lines(self.masked, self.lines, ranges, self.seams)
            block.children = outline.blocks
            self.fragile |= outline.fragile_seams
        elif block.name in LINE_DIRECTIVES:
            ranges = [self._line(line, quotes) for line in body]
            block.children = [
                Block(Kind.LINE, Syntax.MARKDOWN, [(a, b)], inner=a) for a, b in ranges if a < b
            ]
        elif block.name in CODE_DIRECTIVES:
            block.kind = Kind.CODE

    def _line(self, line: int, quotes: int, *, skip_space: bool = True) -> Range:
        """Return a line of the source, without the marks of the quotes around it."""
        start, end = self.lines.span(self.origins[line])
        for _ in range(quotes):
            start = _match_end(_QUOTE_MARK, self.masked, start)
        return _match_end(_SPACE, self.masked, start) if skip_space else start, end


def _match_end(pattern: re.Pattern[str], text: str, start: int) -> int:
    match = pattern.match(text, start)
    return match.end() if match else start
