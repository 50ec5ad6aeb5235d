"""The prototypes that a page writes outside code: in a heading, a paragraph or a cell."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator

from sphinx_npu.audit.page.code import PageDeclaration, is_typed, reader_for
from sphinx_npu.audit.page.labels import LEADING_LABEL
from sphinx_npu.filter.draft import MARKUP, Range, unmasked
from sphinx_npu.filter.scan.blocks import Block, Kind
from sphinx_npu.markdown.document import Document, words
from sphinx_npu.source.cpp import reader as c
from sphinx_npu.source.declarations import CALLABLE, Declaration
from sphinx_npu.source.python import reader as python

_MAX_LINE = 4000
_BRACKET = re.compile("[(（]")
_MAY_DECLARE = re.compile(r"[\w>`*)] ?\\?[(（][^()]*\w\*?(?:[ ,:=\[]|\\?\))|\w\\?\(\\?\)", re.ASCII)
#: Generators of Markdown put a number or a word such as *class* before it, and an anchor after.
_WHOLE_LINE = re.compile(
    r"(?:\d[\d.]* |\*\*|(?:c|cpp|public|protected) )?"
    r"(?:\*?(?P<keyword>class)\*? |(?P<kind>\*\w+\* |classmethod ))*"
    r"(?P<code>[A-Za-z_~][^(]*\(.*\)(?: ?-> ?[^;{#¶]+?| [a-z =\d]+?)?)"
    r";?(?:\*\*)? ?(?:[#¶]|\{#.*\})?"
)
_SIGNS = str.maketrans({"→": "->", "\n": " ", "‘": "'", "’": "'", "“": '"', "”": '"'})
_ITALIC = re.compile(r"(?<=[( ])\*(\w[^*\s,]*)\*(?=[,)])")
_STAR = re.compile(r"(?<!\\)\*")
_POINTER = re.compile(r"\*\*(?= ?\w+ ?[,)\[=])")
_LINK = re.compile(r"\[.*\]\([^()\s]*\)")
#: As in "Using run()", "Call run() with a size" and "Overview (Older Chips)".
_SENTENCE = re.compile(
    r"(?!void|int|bool|float|double)[A-Z]?[a-z]+ [\w:]+\(\)(?: (?!const|noexcept|override|=).*)?"
    r"|\w+ \(.*"
)
_EDGE = re.compile(r"[`|【】]|</?(?:t[dhr]|pre|p|br|li)\b[^<>]*>|\n(?<![,(]\n)")
#: A result, a name, and a first parameter that has a type and a name.
_TYPED = re.compile(
    r"(?:[\w:<>,]+[ *&]+){1,9}[\w:]+ ?\((?:[\w:<>,]+[ *&]+){1,9}\w+.*\)(?: const)?;?", re.ASCII
)
_TYPE_IN_CELL = re.compile(r"typedef (?:enum|struct)\b[^{}\n]*\{[^{}\n]*\} ?[\w\\]+;", re.ASCII)
_LINE_COMMENT = re.compile("//.*")


def read_line(document: Document, block: Block, *, is_labelled: bool) -> list[PageDeclaration]:
    """Return the prototypes of a heading or a paragraph that holds nothing else.

    Unless a label says so, they must be told from a call or a sentence by their types.
    """
    is_heading, line_end = block.kind is Kind.HEADING, document.draft.lines.around(block.inner)[1]
    span = (block.inner, line_end) if is_heading else (block.start, block.end)
    return [
        PageDeclaration(each, products)
        for source, products in _views(document, span).items()
        for each in _in_line(
            document, block, source.strip("# ") if is_heading else source, is_labelled
        )
    ]


def _views(document: Document, span: Range) -> dict[str, frozenset[str]]:
    """Return each text that some products see, if it may be a prototype."""
    source, views = document.source(*span), defaultdict(set)
    for product in document.audience(*span) if _BRACKET.search(source) else ():
        views[unmasked(document.source(*span, product)) if MARKUP in source else source].add(
            product
        )
    return {text: frozenset(products) for text, products in views.items()}


def _in_line(document: Document, block: Block, source: str, is_labelled: bool) -> list[Declaration]:
    is_heading = block.kind is Kind.HEADING
    if (
        len(source) > _MAX_LINE
        or not _MAY_DECLARE.search(source)
        or _LINK.fullmatch(source.strip().strip("*_"))
    ):
        return []
    # Where a converter has escaped the stars of pointers, all others are emphasis.
    plain = _STAR.sub("", source) if "\\(" in source else source
    text = _ITALIC.sub(r"\1", _words(plain))
    label = LEADING_LABEL.match(text)
    whole = _WHOLE_LINE.fullmatch(text[label.end() if label else 0 :].translate(_SIGNS))
    if not (whole and whole["code"].isascii()):
        return []
    code, line = f"{whole['keyword'] or ''} {whole['code']}".strip(), document.line(block.start)
    is_sure = is_labelled or bool(label or whole["keyword"] or whole["kind"])
    is_set_off = is_heading or source.startswith("**")
    if whole["keyword"] or reader_for(code, "", document) is python.read_prototypes:
        found = python.read_prototypes(code, line)
        # A Python signature in a heading or in bold needs neither types nor `def`.
        is_sure |= is_set_off and all(_is_python_signature(each, code) for each in found)
    else:
        is_prose = _SENTENCE.fullmatch(code) and not source.startswith(("*", "`"))
        found = [] if is_prose and not is_sure else c.read_prototypes(code, line)
        found = found if is_labelled or all(map(_is_whole, found)) else []
    is_meant = all(
        each.kind in CALLABLE
        and (is_labelled or not each.errors)
        and (is_sure or (_is_whole(each) and is_typed(each, code)))
        for each in found
    )
    return found if is_meant else []


def _words(source: str) -> str:
    """Return the text without markup, and keep the stars of `void **a, void **b`."""
    return words(_POINTER.sub(r"\\*\\*", source))


def _is_whole(function: Declaration) -> bool:
    return not (function.errors or function.is_partial)


def _is_python_signature(function: Declaration, code: str) -> bool:
    """Return whether code is a signature, unlike `demo.run()` or a title such as `Speed (GB/s)`."""
    has_parameters = bool(function.members) or (function.is_partial and bool(function.scope))
    is_plain = bool(function.scope) or not function.is_partial
    return has_parameters and is_plain and f"{function.name}(" in code


def read_embedded(document: Document, block: Block) -> Iterator[PageDeclaration]:
    """Yield each prototype in C that fills a cell, a line or a pair of backticks."""
    source, start = document.source(block.start, block.end), 0
    for edge in (*_EDGE.finditer(source), None) if "(" in source else ():
        end = edge.start() if edge else len(source)
        is_link = source.endswith("[`", 0, start)  # An overview, whose prototype stands elsewhere.
        if not is_link and "(" in source[start:end] and end - start < _MAX_LINE:
            span = block.start + start, block.start + end
            for view, products in _views(document, span).items():
                text, line = _words(view), document.line(span[0])
                found = c.read_prototypes(text, line) if _TYPED.fullmatch(text) else []
                yield from (PageDeclaration(d, products) for d in found if d.type and _is_whole(d))
        start = edge.end() if edge else end


def read_cell_types(document: Document, block: Block) -> Iterator[PageDeclaration]:
    """Yield each enum and struct that a table's cell defines, on lines joined by `<br>`."""
    for found in _TYPE_IN_CELL.finditer(document.draft.full, block.start, block.end):
        span, line = found.span(), document.line(found.start())
        if MARKUP not in document.source(*span):
            code = _LINE_COMMENT.sub("", _words(found[0])).replace("\n", " ")
            products = frozenset(document.audience(*span))
            yield from (PageDeclaration(each, products) for each in c.read_prototypes(code, line))


def looks_like_prototype(document: Document, block: Block) -> bool:
    """Whether a paragraph has a name with brackets, and is no sentence."""
    text = document.words((block.start, block.end))
    return text.isascii() and not text.endswith((".", ":")) and bool(re.search(r"\w\(", text))
