"""`> [!NOTE]说明`: an alert, in any letter case and with a title."""

from __future__ import annotations

import re

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore

#: The admonition for each word.
KINDS = {kind: kind for kind in ("note", "tip", "important", "warning", "caution", "danger")}
KINDS |= {"attention": "attention", "hint": "hint", "notice": "attention", "info": "note"}
_OPENING = re.compile(r"\[!(?P<kind>\w+)\][ \t]*(?P<title>.*)\n?")
_SENTENCE = re.compile(r".{41,}|.*[。.!?！？]")


def plugin(md: MarkdownIt) -> None:
    md.core.ruler.after("block", "npu_alerts", _mark_alerts)


def _mark_alerts(state: StateCore) -> None:
    for quote, paragraph, inline in zip(
        state.tokens, state.tokens[1:], state.tokens[2:], strict=False
    ):
        if quote.type != "blockquote_open" or paragraph.type != "paragraph_open":
            continue
        opening = _OPENING.match(inline.content)
        if not opening or opening["kind"].lower() not in KINDS:
            continue
        title, body = opening["title"].strip(), opening.end()
        if _SENTENCE.fullmatch(title):
            title, body = "", opening.start("title")
        elif inline.map:
            inline.map = [inline.map[0] + 1, inline.map[1]]
        quote.meta["alert"] = KINDS[opening["kind"].lower()], title
        quote.meta["written"] = inline.content, bool(inline.content[body:])
        inline.content = inline.content[body:]


def without_opening(message: str) -> str:
    """Return the translation of an alert's first paragraph, without its `[!NOTE]`."""
    opening = _OPENING.match(message)
    return (
        message[opening.start("title") :]
        if opening and opening["kind"].lower() in KINDS
        else message
    )
