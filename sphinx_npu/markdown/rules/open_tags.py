"""`<del>`, `<b>` or `<a href>` around whole paragraphs, which a browser carries into each."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.token import Token

from sphinx_npu.markdown.html import tags

_CARRIED = tags.FORMATTING - {"code", "tt", "kbd"} | {"a"}


def plugin(md: MarkdownIt) -> None:
    md.core.ruler.before("npu_autolinks", "npu_open_tags", _carry_tags)


def _carry_tags(state: StateCore) -> None:
    if state.env.get("npu_in_html"):
        return
    for tag, first, last in list(_pairs(state.tokens)):
        name = tag["name"].lower()
        # Elsewhere these tags stay raw, and work.
        is_read = state.md.options.get("forge") or (name == "a" and tags.is_ours(tag["attributes"]))
        if not is_read or (name == "a" and "href" not in tag["attributes"].lower()):
            continue
        for index in range(first, last + 1):
            opening, closing = tag[0] * (index > first), f"</{name}>" * (index < last)
            token = state.tokens[index]
            if token.type == "inline" and token.children:
                token.children = [*_inline(opening), *token.children, *_inline(closing)]
            elif token.type == "html_block" and index in {first, last}:
                token.content = _without_empty(opening + token.content.rstrip() + closing, tag)


def _pairs(tokens: list[Token]) -> Iterator[tuple[re.Match[str], int, int]]:
    """Yield each opening tag that a later block closes, with the indexes of the two blocks."""
    opened: dict[str, list[tuple[re.Match[str], int]]] = defaultdict(list)
    for index, token in enumerate(tokens):
        parts = (t.content for t in token.children or [token] if t.type.startswith("html_"))
        if "<table" in (html := tags.OPAQUE.sub("", "".join(parts))).lower():
            continue  # A tag that is left open in a cell ends with it.
        for tag in (tag for tag in tags.TAG.finditer(html) if tag["name"].lower() in _CARRIED):
            stack = opened[tag["name"].lower()]
            if not tag["slash"]:
                stack.append((tag, index))
            elif stack and (opening := stack.pop())[1] < index:
                yield *opening, index


def _inline(html: str) -> list[Token]:
    return [Token("html_inline", "", 0, content=html)] if html else []


def _without_empty(html: str, tag: re.Match[str]) -> str:
    return re.sub(rf"{re.escape(tag[0])}\s*</{tag['name']}\s*>", "", html, flags=re.IGNORECASE)
