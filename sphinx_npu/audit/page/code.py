"""The declarations in a block of code, a heading or a paragraph, as each product sees them."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

from sphinx_npu.audit.page.labels import LEADING_LABEL, NAME
from sphinx_npu.filter.draft import HIDDEN, MARKUP, unmasked
from sphinx_npu.filter.scan.blocks import Block, Kind
from sphinx_npu.markdown.document import Document, words
from sphinx_npu.source.cpp import reader as c
from sphinx_npu.source.cpp.members import BUILTIN
from sphinx_npu.source.declarations import CALLABLE, Declaration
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
_FENCE = re.compile(r"^[ \t]*```.*", re.MULTILINE)
_MAX_LINE = 4000
_MAY_DECLARE = re.compile(r"[\w>`*] ?\\?[(（][^()]*\w(?:[ ,:=]|\\?\))|\w\\?\(\\?\)", re.ASCII)
#: Generators of Markdown put a number, or a word such as *class*, before the prototype.
_WHOLE_LINE = re.compile(
    r"(?:\d[\d.]* |\*\*|(?:c|cpp) )?(?:\*?(?P<keyword>class)\*? |(?P<kind>\*\w+\* |classmethod ))*"
    r"(?P<code>[A-Za-z_~][^(]*\(.*\)(?: ?-> ?[^;]+?| [a-z =\d]+?)?);?(?:\*\*)?"
)
_EMPHASIS = re.compile(r"(?<!\\)\*")
_SENTENCE = re.compile(r"(?!void|int|bool|float|double)[A-Z]?[a-z]+ [\w:]+\(\)")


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
        is_likely = _UNTYPED.match(code) or "```py" in document.draft.text
        is_python = language in _PYTHON or (language not in _C and bool(is_likely))
    return python.read_prototypes if is_python else c.read_prototypes


def read_line(document: Document, block: Block, *, is_labelled: bool) -> list[Entry]:
    """The prototypes of a heading or a paragraph that holds nothing else.

    Unless a label says so, they must be told from a call or a sentence by their types.
    """
    span, is_heading = (block.start, block.end), block.kind is Kind.HEADING
    source = document.source(*span)
    if len(source) > _MAX_LINE or not _MAY_DECLARE.search(source):
        return []
    # Where a converter has escaped the stars of pointers, all others are emphasis.
    is_converted = not is_heading and "\\(" in source
    text = (
        document.title(block)
        if is_heading
        else words(_EMPHASIS.sub("", source) if is_converted else source)
    )
    label = LEADING_LABEL.match(text)
    text = text[label.end() if label else 0 :].replace("→", "->").replace("\n", " ")
    if not (whole := _WHOLE_LINE.fullmatch(text)) or not text.isascii():
        return []
    code, line = f"{whole['keyword'] or ''} {whole['code']}".strip(), document.line(block.start)
    is_sure = is_labelled or bool(label or whole["keyword"] or whole["kind"])
    if _reader(code, "", document) is python.read_prototypes or whole["keyword"]:
        found = python.read_prototypes(code, line)
        is_sure |= is_heading and all(each.members and f"{each.name}(" in code for each in found)
    else:
        found = c.read_prototypes(code, line)
        # As in "Using run()".
        is_prose = _SENTENCE.fullmatch(code) and not source.lstrip("# ").startswith(("*", "`"))
        found = [] if is_prose and not is_sure else found
    products = frozenset(document.audience(*span))
    is_read = all(
        d.kind in CALLABLE and (is_labelled or not (d.errors or d.is_partial)) for d in found
    )
    is_meant = is_read and (is_sure or all(is_typed(each, code) for each in found))
    return [Entry(each, products) for each in found] if is_meant and products else []


def looks_like_prototype(document: Document, block: Block) -> bool:
    """Whether a paragraph has a name with brackets, and is no sentence."""
    text = document.words((block.start, block.end))
    return text.isascii() and not text.endswith((".", ":")) and bool(re.search(r"\w\(", text))


def is_typed(declaration: Declaration, code: str) -> bool:
    """A call has no types."""
    if declaration.is_python:
        is_defined = re.search(rf"\b(?:def|class) [\w.]*{declaration.name}\b", code)
        has_result = declaration.type and not declaration.is_partial
        return bool(has_result or is_defined or any(m.type for m in declaration.members))
    members = declaration.members
    is_named = any(member.name and member.type for member in members)
    # `Tensor x(size)` makes a variable.
    is_plain = all(m.pointers or m.base in BUILTIN or m.base.endswith("_t") for m in members)
    return is_named or bool(declaration.type and is_plain)
