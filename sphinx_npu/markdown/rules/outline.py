"""A forge takes headings at any level and rules anywhere. Sphinx needs a title and a hierarchy."""

from __future__ import annotations

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.token import Token

from sphinx_npu.markdown.rules.folds import FOLDED

#: The option that holds the title for a page that has none. The first parse takes it.
FALLBACK_TITLE = "fallback_title"
_UNSEEN = {"front_matter", "myst_target", "html_block", "toc"}


def plugin(md: MarkdownIt) -> None:
    md.core.ruler.before("inline", "npu_outline", _mend_outline)


def _mend_outline(state: StateCore) -> None:
    title = state.md.options.pop(FALLBACK_TITLE, None)
    if title is None:
        return
    tokens = state.tokens
    blocks = [token for token in tokens if token.level == 0 and token.nesting >= 0]
    headings = [
        token for token in blocks if token.type == "heading_open" and FOLDED not in token.meta
    ]
    first = next((token for token in blocks if token.type not in _UNSEEN), None)
    if not _has_title(headings, first):
        heading = Token("heading_open", "h0", 1, map=[0, 1], meta={"invented": True})
        text = "".join(f"&#{ord(char)};" if char in "\\`*_[]<>&${~" else char for char in title)
        inline = Token("inline", "", 0, map=[0, 1], content=text, children=[])
        at = int(bool(tokens) and tokens[0].type == "front_matter")
        tokens[at:at] = [heading, inline, Token("heading_close", "h1", -1)]
        headings.insert(0, heading)

    open_levels: list[int] = []
    for heading in headings:
        level = int(heading.tag[1])
        open_levels = [*(above for above in open_levels if above < level), level]
        heading.tag = f"h{min(len(open_levels), 6)}"


def _has_title(headings: list[Token], first: Token | None) -> bool:
    if not headings:
        return False
    leads_the_rest = all(other.tag > headings[0].tag for other in headings[1:])
    return headings[0].tag == "h1" or (headings[0] is first and leads_the_rest)
