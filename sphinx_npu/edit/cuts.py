"""What a marker around some lines of Markdown would cut in two, or make the parser read anew."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins.attrs import attrs_plugin
from mdit_py_plugins.substitution import substitution_plugin

from sphinx_npu.edit.page import WrittenPage
from sphinx_npu.filter.draft import Range, with_masks
from sphinx_npu.filter.scan.base_parser import new_parser
from sphinx_npu.filter.scan.blocks import Block, Kind, walk
from sphinx_npu.filter.scan.quoting import spans_of_code
from sphinx_npu.filter.scan.scanner import Scan, scan
from sphinx_npu.filter.tidy.link_definitions import markdown_definitions
from sphinx_npu.filter.withhold import ignore
from sphinx_npu.markdown.html import tags
from sphinx_npu.markdown.rules import dollar_math, emphasis, paths

#: Each word or sign, with the markup that it stands in.
Reading = Counter[tuple[str, tuple[str, ...]]]
#: What a thing is called, its range, and the part of it that a pair of markers may stand in.
_Whole = tuple[str, Range, Range | None]

_MARGIN = re.compile(r"^[ \t>]+", re.MULTILINE)
_FORMULA = re.compile(r"\$\$.*?\$\$", re.DOTALL)
_WORD, _WORD_OR_SIGN = re.compile(r"\w+"), re.compile(r"\w+|\S")
_UNBREAKABLE = {
    Kind.CODE: "fence",
    Kind.INDENTED_CODE: "block of code",
    Kind.FRONT_MATTER: "front matter",
    Kind.HEADING: "heading",
}


def reading(text: str) -> Reading:
    """Count each word of a page with the markup around it. Tidying moves signs, so not those."""
    return _read(_parser().parse(text.removeprefix("\ufeff")), _WORD)


def cuts(page: WrittenPage, start: int, end: int) -> Iterator[tuple[str, Range]]:
    """Yield the name and the range of each construct that a range takes only a part of."""
    found = scan(page.text, page.syntax, ignore)
    for noun, whole, inside in (*_structures(page, found), *_enclosures(page, found)):
        if _is_cut(start, end, *whole, inside):
            yield noun, whole
    for block in walk(found.blocks):
        if block.kind is Kind.FRONT_MATTER and start < block.end:
            yield "front matter", (block.start, block.end)
        elif block.kind is Kind.PARAGRAPH and _is_cut(start, end, block.start, block.end):
            runs = (run for run in _inline(page, block) if _is_cut(start, end, *run))
            yield from (("inline markup", run) for run in runs)


def _structures(page: WrittenPage, found: Scan) -> Iterator[_Whole]:
    lines = page.draft.lines
    for span in found.spans:
        whole = span.opener.start, span.closer.end if span.closer else len(page.text)
        yield "span", whole, (span.opener.end, span.closer.start if span.closer else whole[1])
    for block in walk(found.blocks):
        whole = block.start, block.start + len(page.text[block.start : block.end].rstrip())
        if block.kind in _UNBREAKABLE:
            yield _UNBREAKABLE[block.kind], whole, None
        elif block.kind is Kind.DIRECTIVE:
            head = [lines.around(block.start)[1], *(o.range[1] for o in block.options.values())]
            yield "fence", whole, (max(head), (block.closing or (block.end,))[0])
        elif block.kind is Kind.PIPE_TABLE:
            head_end = lines.span(min(lines.index(block.start) + 1, len(lines) - 1))[1]
            yield "table", whole, (head_end, len(page.text))
    for definition in markdown_definitions(page.draft, found.blocks):
        yield "link definition", definition.span(), None


def _enclosures(page: WrittenPage, found: Scan) -> Iterator[_Whole]:
    """Yield the formulas, comments and HTML, which may reach over several blocks."""
    blocks = list(walk(found.blocks))
    code = [(block.start, block.end) for block in blocks if block.kind in _UNBREAKABLE]
    code += [
        (span.start, span.end)
        for b in blocks
        for span in spans_of_code(b, page.draft.text, page.draft.lines)
    ]
    text = with_masks(page.draft.full, code, " ")
    yield from (("formula", formula.span(), None) for formula in _FORMULA.finditer(text))
    opaque = list(tags.OPAQUE.finditer(text))
    yield from (("HTML" if each["opaque"] else "comment", each.span(), None) for each in opaque)
    opened: dict[str, list[re.Match[str]]] = {}
    for tag in tags.TAG.finditer(with_masks(text, (each.span() for each in opaque), " ")):
        if (name := tag["name"].lower()) in tags.KNOWN:
            yield "HTML", tag.span(), None
            if not tag["slash"]:
                opened.setdefault(name, []).append(tag)
            elif opened.get(name):
                opener = opened[name].pop()
                yield "HTML", (opener.start(), tag.end()), (opener.end(), tag.start())


def _is_cut(start: int, end: int, first: int, last: int, inside: Range | None = None) -> bool:
    is_apart, is_taken = last <= start or end <= first, start <= first and last <= end
    return not (is_apart or is_taken or (inside and inside[0] <= start and end <= inside[1]))


def _inline(page: WrittenPage, paragraph: Block) -> Iterator[Range]:
    """Yield the runs of lines that read otherwise when they are parsed apart."""
    env: dict[str, Any] = {}
    _parser().parse(page.text, env)  # For the link definitions.

    def read(start: int, end: int) -> Reading:
        text = _MARGIN.sub("", page.text[start:end])
        return _read(_parser().parseInline(text, env), _WORD_OR_SIGN)

    first, whole = paragraph.start, read(paragraph.start, paragraph.end)
    for _, end in page.draft.lines.split(paragraph.start, paragraph.end):
        if read(paragraph.start, end) + read(end, paragraph.end) == whole:
            yield first, end
            first = end + 1


def _read(
    tokens: Iterable[Token], pieces: re.Pattern[str], around: tuple[str, ...] = ()
) -> Reading:
    found = Reading()
    for token in tokens:
        own = (*around, f"{token.type} {token.tag} {token.attrs.get('href', '')}")
        if token.nesting:
            around = own if token.nesting > 0 else around[:-1]
        elif token.children:
            found += _read(token.children, pieces, own)
        else:
            # Tidying a table changes the attributes of its cells.
            text = tags.TAG.sub(" ", token.content) if "html" in token.type else token.content
            found.update((piece, own) for piece in pieces.findall(text))
    return found


@cache
def _parser() -> MarkdownIt:
    """Return a parser for the syntax of both forges and MyST."""
    md = new_parser().use(substitution_plugin).use(attrs_plugin, spans=True)
    return md.use(emphasis.plugin).use(paths.plugin).use(dollar_math.plugin)
