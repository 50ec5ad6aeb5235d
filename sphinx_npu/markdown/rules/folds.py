"""Mark the blocks inside a `<details>`, where a heading must not start a section.

The tag that ends the section above would close the fold too.
"""

from __future__ import annotations

import re

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore

from sphinx_npu.markdown.html import tags

#: The key in the `meta` of such a token.
FOLDED = "folded"
_CODE_SPAN = re.compile(r"(`+).*?\1", re.DOTALL)
_DETAILS = re.compile(r"<(/?)details(?=[\s>])", re.IGNORECASE)


def plugin(md: MarkdownIt) -> None:
    md.core.ruler.after("block", "npu_folds", _mark_folded)


def _mark_folded(state: StateCore) -> None:
    """Mark the tokens in each `<details>`. One that is never closed marks none."""
    opened: list[int] = []
    for index, token in enumerate(state.tokens if _DETAILS.search(state.src) else ()):
        if token.type not in {"html_block", "inline"}:
            continue
        for slash in _DETAILS.findall(_CODE_SPAN.sub("", tags.OPAQUE.sub("", token.content))):
            if not slash:
                opened.append(index)
            elif opened:
                for inner in state.tokens[opened.pop() : index]:
                    inner.meta[FOLDED] = True
