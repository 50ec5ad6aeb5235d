"""Find a page's links, pictures and toctree entries in its source. A full parse is too slow."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from html import unescape

from sphinx_npu.dialect.addresses import LIKE_AN_ADDRESS, is_remote
from sphinx_npu.lint.page import Page
from sphinx_npu.markers.blocks import Kind, Syntax, leaf_at, walk
from sphinx_npu.markers.draft import unmasked
from sphinx_npu.markers.inline import without_escapes
from sphinx_npu.markers.references import includes

_PART = r"\\.|\((?:[^()\n]|\([^()\n]{0,200}+\)){0,500}+\)"
_INLINE = re.compile(
    rf"\]\(\s*+(?:<(?P<bracketed>[^<>\n]{{0,2000}}+)>|(?P<bare>(?:{_PART}|[^()\n\"]){{0,2000}}+))"
    r"\s*+(?:\"[^\"\n]{0,500}+\"\s*+)?\)"
)
_SIZE_OR_TITLE = re.compile(r"\s+(?:=\d*%?x\d*%?|'[^']*')\s*$")
_FILE_WITH_SPACES = re.compile(r".*\.(?:png|jpe?g|gif|svg|webp|bmp|md)(?:#.*)?", re.IGNORECASE)
_DEFINITION = re.compile(r"^[ >]*+\[(?!\^)[^\]\n]++\]:[ \t]*+<?(?P<bare>[^\s<>]++)", re.MULTILINE)
_TAG = re.compile(
    r"<(?P<tag>a|img)\s[^<>]{0,1000}?\b(?:href|src)\s*=\s*"
    r"""(?:"(?P<double>[^"]{0,2000}+)"|'(?P<single>[^']{0,2000}+)'|(?P<bare>[^\s>]++))""",
    re.IGNORECASE,
)
_ROLE = re.compile(
    r"[{:](?P<role>doc|ref|download)[}:]`(?:[^`<]{0,500}+<)?(?P<bare>[^`<>]{1,500}+)>?`"
)
_BRACKET = re.compile(r"\\.|[\[\]]")


class Use(Enum):
    LINK = auto()
    PICTURE = auto()
    #: A page's name, without a suffix.
    DOC = auto()
    LABEL = auto()
    FILE = auto()


@dataclass(frozen=True)
class Address:
    use: Use
    text: str
    start: int
    end: int
    #: The text of a Markdown link, and where that link starts.
    title: str = ""
    opening: int = 0


def addresses(page: Page) -> Iterator[Address]:
    """The local ones that some product sees."""
    markdown = [*_inline(page), *_tags(page)] if page.syntax is Syntax.MARKDOWN else []
    for address in (*markdown, *_of_sphinx(page)):
        if address.text and not is_remote(address.text) and page.audience(address.start):
            yield address


def _inline(page: Page) -> Iterator[Address]:
    text = page.draft.full
    for match in _INLINE.finditer(text):
        group = "bare" if match["bracketed"] is None else "bracketed"
        address = _SIZE_OR_TITLE.sub("", unmasked(match[group]).strip())
        if (
            group == "bare"
            and len(address.split()) > 1
            and not _FILE_WITH_SPACES.fullmatch(address)
        ):
            continue
        if is_remote(address) or not page.is_prose(match.start()):
            continue
        block = leaf_at(page.leaves, match.start())
        if block is None or block.kind is Kind.LINE:
            continue
        opening = _opening(text, max(block.start, match.start() - 1000), match.start())
        # In raw HTML, `[0, 1](closed)` is no link.
        if opening is not None and (block.kind is not Kind.HTML or LIKE_AN_ADDRESS.search(address)):
            use = Use.PICTURE if text[opening - 1 : opening] == "!" else Use.LINK
            address, title = (
                unescape(without_escapes(address)),
                text[opening + 1 : match.start()],
            )
            yield Address(use, address, *match.span(group), title, opening)
    for match in _DEFINITION.finditer(text) if "]:" in text else ():
        if leaf_at(page.leaves, match.start("bare")) is None:
            yield Address(Use.LINK, match["bare"], *match.span("bare"))


def _opening(text: str, start: int, closing: int) -> int | None:
    nearest = text.rfind("[", start, closing)
    if nearest >= 0 and not {"]", "\\"} & {*text[max(nearest - 1, 0) : closing]} - {
        text[nearest - 1]
    }:
        return nearest if text[nearest - 1] != "\\" else None
    stack = []
    for bracket in _BRACKET.finditer(text, start, closing + 1):
        if bracket[0] == "[":
            stack.append(bracket.start())
        elif bracket[0] == "]" and stack:
            if bracket.start() == closing:
                return stack[-1]
            stack.pop()
    return None


def _tags(page: Page) -> Iterator[Address]:
    for match in _TAG.finditer(page.draft.full):
        group = match.lastgroup or "bare"
        if page.is_prose(match.start()):
            use = Use.PICTURE if match["tag"].lower() == "img" else Use.LINK
            yield Address(use, unescape(match[group]).strip(), *match.span(group))


def _of_sphinx(page: Page) -> Iterator[Address]:
    uses = {"doc": Use.DOC, "ref": Use.LABEL, "download": Use.FILE}
    for match in _ROLE.finditer(page.draft.full):
        if page.is_prose(match.start()):
            yield Address(uses[match["role"]], match["bare"].strip(), *match.span("bare"))
    directives = [block for block in walk(page.blocks) if block.kind is Kind.DIRECTIVE]
    for block in directives:
        if block.name in {"image", "figure"} and not block.argument.endswith("*"):
            yield Address(
                Use.PICTURE, block.argument, block.inner, block.inner + len(block.argument)
            )
    for include in includes(page.draft, page.blocks) if directives else ():
        yield Address(Use.FILE, include.target, *include.range)
