"""The declarations in a block of code, as each product sees it."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

from sphinx_npu.filter.draft import HIDDEN, MARKUP, unmasked
from sphinx_npu.filter.scan.blocks import Block, Kind
from sphinx_npu.markdown.api_parts import NAME
from sphinx_npu.markdown.document import Document
from sphinx_npu.source.cpp import reader as c
from sphinx_npu.source.declarations import Declaration
from sphinx_npu.source.python import reader as python

#: A longer block is a program, and is not read.
MAX_LENGTH = 50_000
_INFO = re.compile(r"[`~]+\s*(?:\{code[\w-]*\}\s*)?([\w+]*)")
_PYTHON = {"python", "python3", "py"}
_C = {"c", "cpp", "c++", "cc", "cxx", "h", "hpp", "cuda"}
_PLAIN = {"", "text", "txt", "plain", "plaintext", "none"}
_LIKE_PYTHON = re.compile(
    r"^\s*(?:def |class \w+.*:\s*$|@\w|\w+(?:\.\w+)+\()|\(\s*self\b|[(,]\s*\w+: ?[\w'\"]"
    r"|= ?(?:None|True|False)\b|[(,] ?\*\*?(?:kwargs|args|,)|^\s*\w+\(.*\) *->",
    re.MULTILINE,
)
_LIKE_C = re.compile(
    r"^\s*(?:template\b|(?!def |class |async )[\w:<>]+[ *&]+[\w:~]+\()", re.MULTILINE
)
_QUOTE_MARKS = re.compile(r"^[ \t]*>[> \t]*", re.MULTILINE)
_FENCE = re.compile(r"^[ \t]*```.*", re.MULTILINE)


class Entry(NamedTuple):
    declaration: Declaration
    products: frozenset[str]
    #: The names that only other products see in its block.
    elsewhere: frozenset[str] = frozenset()


def is_code(document: Document, block: Block) -> bool:
    """Whether its fence leaves room for C, C++ or Python."""
    return _language(document, block) in {*_PYTHON, *_C, *_PLAIN}


def _language(document: Document, block: Block) -> str:
    info = _INFO.match(
        document.draft.text, block.start, document.draft.lines.around(block.start)[1]
    )
    return info[1].lower() if info and block.kind is not Kind.INDENTED_CODE else ""


def code_of(document: Document, block: Block, product: str | None = None) -> str:
    """Without its fences. Every line is where it was."""
    start, end = block.start, block.closing[0] if block.closing else block.end
    if block.kind is not Kind.INDENTED_CODE:
        start = min(document.draft.lines.around(start)[1], end)
    everything, seen = document.draft.text[start:end], document.source(start, end, product)
    if HIDDEN in seen or MARKUP in seen:
        seen = "".join(a if a == "\n" else b for a, b in zip(everything, seen, strict=True))
    is_quoted = (
        ">" in document.draft.text[document.draft.lines.around(block.start)[0] : block.start]
    )
    code = _QUOTE_MARKS.sub("", unmasked(seen)) if is_quoted else unmasked(seen)
    # A block that was left open runs on through the next one's fence.
    return _FENCE.sub("", code) if "```" in code else code


def read_entries(document: Document, block: Block) -> list[Entry]:
    whole, line = code_of(document, block), document.line(block.start)
    audience = document.audience(block.start, block.end)
    if len(whole) > MAX_LENGTH or not audience:
        return []
    read = _reader(whole, _language(document, block), document)
    if MARKUP not in document.source(block.start, block.end):
        return [Entry(each, frozenset(audience)) for each in read(whole, line)]
    views: dict[str, set[str]] = defaultdict(set)
    for product in audience:
        views[code_of(document, block, product)].add(product)
    return [
        Entry(each, frozenset(products), frozenset(NAME.findall(whole)) - {*NAME.findall(code)})
        for code, products in views.items()
        for each in read(code, line)
    ]


def _reader(
    code: str, language: str, document: Document
) -> Callable[[str, int], list[Declaration]]:
    """By the code itself first, since fences are often mislabelled."""
    if (is_python := bool(_LIKE_PYTHON.search(code))) == bool(_LIKE_C.search(code)):
        is_python = language in _PYTHON or (language not in _C and "```py" in document.draft.text)
    return python.read_prototypes if is_python else c.read_prototypes
