"""A page as a tree of harmless elements, which can be compared and written as HTML.

Nothing of a page's own HTML is copied: tags come from the lists here, and all text is escaped.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from html import escape
from itertools import groupby
from typing import NamedTuple, TypeAlias
from urllib.parse import unquote

from selectolax.lexbor import LexborHTMLParser, LexborNode

from sphinx_npu.markdown.formulas import FormulaError, mathml
from sphinx_npu.markdown.html import tags
from sphinx_npu.site.review.page_html import DISPLAY_FORMULA, INLINE_FORMULA, page_html

#: A line of code, a link, a picture that is only named, and HTML that is shown as its source.
LINE, LINK, ABSENT_PICTURE, SOURCE = "line", "link", "picture", "source"
FORMULAS = {INLINE_FORMULA, DISPLAY_FORMULA}
HEADINGS = {f"h{level}" for level in range(1, 7)}
#: These are written as another tag, with their own as its class. A page's headings are no part of
#: the report's outline.
_STYLED = dict.fromkeys([LINE, LINK, ABSENT_PICTURE, SOURCE, *FORMULAS], "span")
_STYLED |= dict.fromkeys(HEADINGS, "p")
_BLOCKS = (tags.BLOCKS - {"div", "center", "col", "colgroup"}) | {DISPLAY_FORMULA}
_KEPT = _BLOCKS | (tags.FORMATTING - {"del", "strike", "tt"}) | {"br", "u", "small", "q"}
#: `del` and `ins` are our marks, and a fold of the page's would hide them.
_RENAMED = {"del": "s", "strike": "s", "ins": "u", "tt": "code"}
_RENAMED |= {"details": "blockquote", "summary": "p"}
_DIVISIONS = {"div", "center", "section", "article"}
_UNWRAPPED = {"a", "span", "font", "term", "abbr", "big", "mark", "wbr", "col", "colgroup"}
_NUMBERS = "rowspan", "colspan", "start"
_EMBEDDED = re.compile(r"data:image/(?:png|jpeg|gif|webp|svg\+xml);base64,[\w+/=]+")
_MAX_DEPTH = 60
_SHORT_TEXT = 200

#: Gives the `data:` address of a page's picture, or nothing.
Embed: TypeAlias = Callable[[str], str]


class Element(NamedTuple):
    tag: str
    children: tuple[Element | str, ...] = ()
    attributes: tuple[tuple[str, str], ...] = ()


Node: TypeAlias = Element | str


def markdown_blocks(text: str, embed: Embed) -> list[Element]:
    body = LexborHTMLParser(f"<!DOCTYPE html><body>{page_html(_encodable(text))}").body
    return list(_as_blocks(_children(body, embed, 0))) if body else []


def code_block(text: str) -> Element:
    lines = text.removesuffix("\n").split("\n")
    return Element("pre", tuple(Element(LINE, (line,)) for line in lines))


def text_of(node: Node) -> str:
    return node if isinstance(node, str) else " ".join(map(text_of, node.children))


def is_block(node: Node) -> bool:
    return isinstance(node, Element) and (node.tag in _BLOCKS or node.tag == LINE)


def is_long(nodes: Iterable[Node]) -> bool:
    """Whether they have enough text to be worth folding."""
    return sum(len(text_of(node)) for node in nodes) > _SHORT_TEXT


def descendants(node: Node) -> Iterator[Element]:
    """The element itself, and all within it."""
    if isinstance(node, Element):
        yield node
        for child in node.children:
            yield from descendants(child)


def without_pictures(node: Node) -> Node:
    """With each picture only named."""
    if isinstance(node, str):
        return node
    if node.tag == "img":
        return Element(ABSENT_PICTURE, (dict(node.attributes)["alt"],))
    return node._replace(children=tuple(map(without_pictures, node.children)))


def as_html(node: Node, mark: str = "") -> str:
    """`mark` is the tag to put around each text, formula and picture."""
    if isinstance(node, str):
        html = escape(node)
    elif node.tag in FORMULAS:
        html = wrapped(node, _formula(text_of(node), display=node.tag == DISPLAY_FORMULA))
    elif node.children or node.tag in {"td", "th"}:
        return wrapped(node, "".join(as_html(child, mark) for child in node.children))
    else:
        html = wrapped(node, "")
    return f"<{mark}>{html}</{mark}>" if mark and html else html


def wrapped(element: Element, content: str) -> str:
    """The element's tags around other HTML."""
    tag, attributes = element.tag, dict(element.attributes)
    if tag in _STYLED:
        tag, attributes["class"] = _STYLED[tag], f"{tag} {attributes.get('class', '')}".strip()
    if element.tag in {"table", DISPLAY_FORMULA}:  # It may scroll, by keyboard too.
        attributes["tabindex"] = "0"
    opening = "".join([tag, *(f' {name}="{escape(value)}"' for name, value in attributes.items())])
    return f"<{opening}>" if tag in {"br", "hr", "img"} else f"<{opening}>{content}</{tag}>"


def _formula(tex: str, *, display: bool) -> str:
    try:
        return mathml(tex, display=display)
    except FormulaError:
        return f"<code>{escape(tex)}</code>"


def _encodable(text: str) -> str:
    return text.encode("utf-8", "replace").decode()


def _children(parent: LexborNode, embed: Embed, depth: int) -> tuple[Node, ...]:
    found = [node for each in parent.iter(include_text=True) for node in _read(each, embed, depth)]
    nodes: list[Node] = []
    for is_text, group in groupby(found, lambda node: isinstance(node, str)):
        run = list(group)
        nodes += [re.sub(r"[ \t\n]+", " ", "".join(map(text_of, run)))] if is_text else run
    has_blocks = any(map(is_block, nodes))
    return tuple(node for node in nodes if node != " " or not has_blocks)


def _read(node: LexborNode, embed: Embed, depth: int) -> Iterable[Node]:
    tag, attributes = _RENAMED.get(node.tag or "", node.tag or ""), node.attributes
    if tag == "-comment":
        return []
    if tag == "-text" or depth > _MAX_DEPTH:
        return [node.text()]
    if tag == "pre":
        return [code_block(node.text())]
    if tag in FORMULAS:
        return [Element(tag, (node.text().strip(),))]
    if tag == "img":
        return [_picture(attributes.get("src") or "", attributes.get("alt") or "", embed)]
    if tag not in _KEPT and tag not in _DIVISIONS and tag not in _UNWRAPPED:
        return [Element(SOURCE, (node.html or "",))]
    children = _children(node, embed, depth + 1)
    if tag == "a" and (address := attributes.get("href")):
        return [Element(LINK, children, (("title", unquote(address)),))]
    if tag not in _KEPT:
        return _as_blocks(children) if tag in _DIVISIONS else children
    numbers = ((name, attributes.get(name) or "") for name in _NUMBERS)
    return [Element(tag, children, tuple(n for n in numbers if n[1].isdecimal() and n[1] != "1"))]


def _picture(address: str, alt: str, embed: Embed) -> Element:
    if _EMBEDDED.fullmatch(address):
        return Element("img", (), (("src", address), ("alt", alt)))
    name = f"{alt} ({unquote(address)})" if alt else unquote(address)
    if data := embed(address):
        return Element("img", (), (("src", data), ("alt", name), ("title", name)))
    return Element(ABSENT_PICTURE, (name,))


def _as_blocks(nodes: Iterable[Node]) -> Iterator[Element]:
    """With each run of text as a paragraph."""
    for are_blocks, group in groupby(nodes, is_block):
        run = tuple(group)
        if are_blocks:
            yield from (node for node in run if isinstance(node, Element))
        elif run != (" ",):
            yield Element("p", run)
