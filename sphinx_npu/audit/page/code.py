"""The declarations in a block of code, as each product sees it."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

from sphinx_npu.audit.page.labels import NAME
from sphinx_npu.filter.draft import HIDDEN, MARKUP, unmasked
from sphinx_npu.filter.scan.blocks import Block, Kind
from sphinx_npu.markdown.document import Document
from sphinx_npu.source.cpp import reader as c
from sphinx_npu.source.cpp.members import BUILTIN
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
#: A macro of C has its name in capitals.
_UNTYPED = re.compile(r"\s*(?:\w+(?:, ?\w+)* ?= ?)?[a-z_]\w*\(\s*\w+\s*[,=)]")
_QUOTE_MARKS = re.compile(r"^[ \t]*>[> \t]*", re.MULTILINE)
_OPTIONS = re.compile(r"(?:\n[ \t]*:[\w-]+:.*)+")
_FENCE = re.compile(r"^[ \t]*```.*", re.MULTILINE)


class PageDeclaration(NamedTuple):
    """A declaration on a page, with the products that see it."""

    declaration: Declaration
    products: frozenset[str]
    #: The names that only other products see in its block.
    elsewhere: frozenset[str] = frozenset()


def is_code(document: Document, block: Block) -> bool:
    """Return whether a block's language allows it to be C, C++ or Python."""
    return _language(document, block) in {*_PYTHON, *_C, *_PLAIN}


def is_c_code(document: Document, block: Block) -> bool:
    """Return whether a block's language allows it to be C or C++."""
    return _language(document, block) in {*_C, ""}


def _language(document: Document, block: Block) -> str:
    info = _INFO.match(
        document.draft.text, block.start, document.draft.lines.around(block.start)[1]
    )
    return info[1].lower() if info and block.kind is not Kind.INDENTED_CODE else ""


def code_of(document: Document, block: Block, product: str | None = None) -> str:
    """Return a block's code as a product sees it, without fences and with every line in place."""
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
    options = _OPTIONS.match(code) if "{" in document.draft.text[block.start : start] else None
    code = "\n" * options[0].count("\n") + code[options.end() :] if options else code
    # A block that was left open runs on through the next one's fence.
    return (_FENCE.sub("", code) if "```" in code else code).replace("\u200b", "")


def read_entries(document: Document, block: Block) -> list[PageDeclaration]:
    """Return the declarations in a block of code, for each way in which products see it."""
    whole, line = code_of(document, block), document.line(block.start)
    audience = document.audience(block.start, block.end)
    if len(whole) > MAX_LENGTH or not audience:
        return []
    read = reader_for(whole, _language(document, block), document)
    if MARKUP not in document.source(block.start, block.end):
        return [PageDeclaration(each, frozenset(audience)) for each in read(whole, line)]
    views: dict[str, set[str]] = defaultdict(set)
    for product in audience:
        views[code_of(document, block, product)].add(product)
    return [
        PageDeclaration(
            each, frozenset(products), frozenset(NAME.findall(whole)) - {*NAME.findall(code)}
        )
        for code, products in views.items()
        for each in read(code, line)
    ]


def reader_for(
    code: str, language: str, document: Document
) -> Callable[[str, int], list[Declaration]]:
    """Choose the reader of C or of Python. The code counts first, since fences are often wrong."""
    if (is_python := bool(_LIKE_PYTHON.search(code))) == bool(_LIKE_C.search(code)):
        is_likely = _UNTYPED.match(code) or "```py" in document.draft.text
        is_python = language in _PYTHON or (language not in _C and bool(is_likely))
    return python.read_prototypes if is_python else c.read_prototypes


def is_typed(declaration: Declaration, code: str) -> bool:
    """Return whether a declaration has types or a `def`, and so is no call."""
    if declaration.is_python:
        is_defined = re.search(rf"\b(?:def|class) [\w.]*{declaration.name}\b", code)
        has_result = declaration.type and not declaration.is_partial
        return bool(has_result or is_defined or any(m.type for m in declaration.members))
    members = declaration.members
    is_named = any(member.name and member.type for member in members)
    # `Tensor x(size)` makes a variable.
    is_plain = all(m.pointers or m.base in BUILTIN or m.base.endswith("_t") for m in members)
    return is_named or bool(declaration.type and is_plain)
