"""The blocks of a reStructuredText page.

docutils cannot give these: it runs directives as it parses, and keeps no offsets.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Set

from sphinx_npu.filter.draft import MARKUP, Lines, Range
from sphinx_npu.filter.scan import rst_tables
from sphinx_npu.filter.scan.blocks import (
    CODE_DIRECTIVES,
    LINE_DIRECTIVES,
    Block,
    DirectiveOption,
    Kind,
    Outline,
    Syntax,
    option_of,
)

_MAX_DEPTH = 60
_BULLET = re.compile(r"(?:[-*+•‣⁃]|\(?(?:\d{1,9}|#|[a-zA-Z])\)|(?:\d{1,9}|#|[a-z])\.)(?: +|$)")
_DIRECTIVE = re.compile(r"\.\. +(?:\|[^|]+\| +)?(?P<name>\w+(?:[-.+:]\w+)*) ?::(?: +|$)")
# One colon, or no space, would make a comment or prose of it and publish or lose the body.
_DAMAGED_ONLY = re.compile(r"\.\. *npu *[-_:：]+ *only *[:：]{0,2} *", re.IGNORECASE)
_FOOTNOTE = re.compile(r"\.\. +\[(?P<name>[^\]\s]+)\](?: +|$)")
_FIELD = re.compile(r":(?P<name>[^:`\s][^:`]*):(?: +|$)")
_ADORNMENT = re.compile(r"([!-/:-@\[-`{-~])\1*")
_UNFINISHED = re.compile(r"(?:^|[,，(]|\b(?:and|or|not))$")


def parse(text: str, masked: str | None = None, seams: Set[int] = frozenset()) -> Outline:
    """Read the blocks of `text`. The arguments are those of `markdown_blocks.parse`."""
    lines = Lines(text)
    return parse_lines(text, lines, [lines.span(index) for index in range(len(lines))], seams)


def parse_lines(text: str, lines: Lines, rows: list[Range], seams: Set[int]) -> Outline:
    reader = _RstReader(text, lines, seams)
    return Outline(reader.blocks(reader.dedented(rows)), reader.fragile)


class _RstReader:
    """Reads rows: the parts of lines that lie inside the current container."""

    def __init__(self, text: str, lines: Lines, seams: Set[int]) -> None:
        self.text = text
        self.lines = lines
        self.seams = seams
        self.fragile: set[int] = set()
        self.styles: list[tuple[str, bool]] = []
        self.depth = 0

    def blocks(self, rows: list[Range]) -> list[Block]:
        if self.depth > _MAX_DEPTH:
            return [self._block(Kind.PARAGRAPH, rows)] if rows else []
        self.depth += 1
        found: list[Block] = []
        index = 0
        while index < len(rows):
            if not self._content(rows[index]):
                index += 1
                continue
            block, after = self._next(rows, index, found[-1] if found else None)
            in_list = block.kind is Kind.ITEM and bool(found) and found[-1].kind is Kind.LIST
            touches = index and self._is_seam(rows[index]) and self._content(rows[index - 1])
            if touches and not in_list and not self._indent(rows[index]):
                self.fragile.add(self.lines.index(block.start))
            if in_list:
                found[-1].children.append(block)
                found[-1].ranges += block.ranges
            elif block.kind is Kind.ITEM:
                found.append(Block(Kind.LIST, Syntax.RST, [*block.ranges], [block]))
            else:
                found.append(block)
            index = after
        self.depth -= 1
        return found

    def dedented(self, rows: list[Range]) -> list[Range]:
        indent = min((self._indent(row) for row in rows if self._content(row)), default=0)
        return [(min(start + indent, end), end) for start, end in rows]

    def _next(self, rows: list[Range], index: int, previous: Block | None) -> tuple[Block, int]:
        line = self._content(rows[index])
        if self._announces_code(previous) and (self._indent(rows[index]) or not line[0].isalnum()):
            quoted = not self._indent(rows[index])
            after = (self._paragraph_end if quoted else self._indented_end)(rows, index)
            return self._block(Kind.CODE, rows[index:after]), after
        if self._indent(rows[index]):
            after = self._indented_end(rows, index)
            block = self._block(Kind.QUOTE, rows[index:after])
            block.children = self.blocks(self.dedented(rows[index:after]))
            return block, after
        readers: list[Callable[[list[Range], int], tuple[Block, int] | None]]
        readers = [self._table, self._heading, self._explicit, self._item]
        for reader in readers:
            if result := reader(rows, index):
                return result
        after = self._paragraph_end(rows, index)
        kind = Kind.CODE if line.startswith(">>>") else Kind.PARAGRAPH
        if after == index + 1 and len(line) > 3 and _ADORNMENT.fullmatch(line):
            kind = Kind.RULE
        return self._block(kind, rows[index:after]), after

    def _announces_code(self, block: Block | None) -> bool:
        if block is None or block.kind is not Kind.PARAGRAPH:
            return False
        return self._content(block.ranges[-1]).endswith("::")

    def _table(self, rows: list[Range], index: int) -> tuple[Block, int] | None:
        table = rst_tables.read(self.text, rows, index)
        if table is None:
            return None
        for cell in table.children:
            cell.children = self.blocks(self.dedented(cell.ranges))
        return table, index + len(table.ranges)

    def _heading(self, rows: list[Range], index: int) -> tuple[Block, int] | None:
        first, second, third, *_ = [*map(self._content, rows[index : index + 3]), "", ""]
        if _ADORNMENT.fullmatch(first) and second and third == first:
            style, after = (first[0], True), index + 3
        elif (
            _ADORNMENT.fullmatch(second)
            and len(second) >= min(len(first), 4)
            and not self._indent(rows[index + 1])
            and not _BULLET.fullmatch(first)
        ):
            style, after = (second[0], False), index + 2
        else:
            return None
        if style not in self.styles:
            self.styles.append(style)
        block = self._block(Kind.HEADING, rows[index:after])
        block.level, block.inner = self.styles.index(style) + 1, rows[after - 2][0]
        return block, after

    def _item(self, rows: list[Range], index: int) -> tuple[Block, int] | None:
        line = self._content(rows[index])
        if bullet := _BULLET.match(line):
            return self._container(Kind.ITEM, rows, index, bullet)
        if field := _FIELD.match(line):
            return self._container(Kind.ITEM, rows, index, field)
        return None

    def _container(
        self, kind: Kind, rows: list[Range], index: int, opening: re.Match[str]
    ) -> tuple[Block, int]:
        after = self._indented_end(rows, index)
        block = self._block(kind, rows[index:after])
        block.name = opening.groupdict().get("name", "")
        block.inner = block.start + opening.end()
        first, rest = (block.inner, rows[index][1]), rows[index + 1 : after]
        aligned = all(self._indent(row) >= opening.end() for row in rest if self._content(row))
        if opening.re is _BULLET and aligned and self._content(first):
            rest = [(min(start + opening.end(), end), end) for start, end in rest]
        elif not _DIRECTIVE.match(self._content(first)):
            rest = self.dedented(rest)
        block.children = self.blocks([first, *rest])
        return block, after

    def _explicit(self, rows: list[Range], index: int) -> tuple[Block, int] | None:
        line = self._content(rows[index])
        if opening := _DAMAGED_ONLY.match(line) or _DIRECTIVE.match(line):
            return self._directive(rows, index, opening)
        if footnote := _FOOTNOTE.match(line):
            return self._container(Kind.FOOTNOTE, rows, index, footnote)
        if line != ".." and not line.startswith(".. "):
            return None
        alone = line == ".." and not any(map(self._content, rows[index + 1 : index + 2]))
        after = index + 1 if alone else self._indented_end(rows, index)
        kind = Kind.LABEL if line.startswith(".. _") else Kind.COMMENT
        return self._block(kind, rows[index:after]), after

    def _directive(
        self, rows: list[Range], index: int, opening: re.Match[str]
    ) -> tuple[Block, int]:
        after = self._indented_end(rows, index)
        block = self._block(Kind.DIRECTIVE, rows[index:after])
        block.name = opening.groupdict().get("name", "npu:only").lower()
        block.inner = block.start + opening.end()
        block.argument = opening.string[opening.end() :].strip()
        body = self.dedented(rows[index + 1 : after])
        taken = 0
        for row in body:
            line = self._content(row)
            if block.name in {"npu:only", "only"}:
                if not line or not _UNFINISHED.search(block.argument):
                    break
                block.argument = f"{block.argument} {line}".strip()
            elif option := option_of(block.name, line):
                block.options[option["name"]] = DirectiveOption(option["value"].strip(), row)
            elif not (line and block.options and self._indent(row)):
                break
            taken += 1
        body = body[taken:]
        if block.name in CODE_DIRECTIVES:
            block.kind = Kind.CODE
        elif block.name in LINE_DIRECTIVES:
            block.children = self._line_blocks(body)
        else:
            block.children = self.blocks(body)
        return block, after

    def _line_blocks(self, rows: list[Range]) -> list[Block]:
        found, index = [], 0
        while index < len(rows):
            line, after = self._content(rows[index]), index + 1
            opening = _DIRECTIVE.match(line)
            if opening and opening["name"] in {"npu:only", "only"}:
                block, after = self._directive(rows, index, opening)
                rest = [row for child in block.children for row in child.ranges]
                block.children = self._line_blocks(rest)
                found.append(block)
            elif line:
                found.append(self._block(Kind.LINE, [rows[index]]))
            index = after
        return found

    def _indented_end(self, rows: list[Range], index: int) -> int:
        """Return the index after the last indented row that follows `index`."""
        after = index + 1
        for later in range(index + 1, len(rows)):
            if self._content(rows[later]):
                if not self._indent(rows[later]):
                    break
                after = later + 1
        return after

    def _paragraph_end(self, rows: list[Range], index: int) -> int:
        for later in range(index + 1, len(rows)):
            row = rows[later]
            if not self._content(row) or self._indent(row) or self._is_seam(row):
                return later
        return len(rows)

    def _block(self, kind: Kind, rows: list[Range]) -> Block:
        return Block(kind, Syntax.RST, rows, inner=rows[0][0])

    def _content(self, row: Range) -> str:
        return self.text[row[0] : row[1]].replace(MARKUP, "_").rstrip()

    def _indent(self, row: Range) -> int:
        line = self.text[row[0] : row[1]]
        return len(line) - len(line.lstrip(" "))

    def _is_seam(self, row: Range) -> bool:
        return bool(self.seams) and self.lines.index(row[0]) in self.seams
