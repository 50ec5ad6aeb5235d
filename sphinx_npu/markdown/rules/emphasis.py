"""`**说明：**文字` is bold, and likewise for italic and struck text.

CommonMark wants a space beside the punctuation; Chinese has none.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial
from unicodedata import east_asian_width

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline, emphasis, strikethrough

from sphinx_npu.markdown.cjk import has_cjk

#: Single stars around a phrase. Beside a name, a number or a bracket they are pointers or products.
_ITALIC = re.compile(r"(?<![\w*)）])\*[^\s*，。、；：）][^*]*+(?<![\s（])\*(?![\w*(（])", re.ASCII)


def plugin(md: MarkdownIt) -> None:
    """Let emphasis open and close between Chinese punctuation and a letter."""
    md.inline.ruler.at("emphasis", partial(_tokenize, emphasis.tokenize))
    md.inline.ruler.at("strikethrough", partial(_tokenize, strikethrough.tokenize))


def _tokenize(rule: Callable[[StateInline, bool], bool], state: StateInline, silent: bool) -> bool:
    start, known = state.pos, len(state.delimiters)
    if not rule(state, silent):
        return False
    before = state.src[start - 1] if start else " "
    after = state.src[state.pos] if state.pos < state.posMax else " "
    if any(map(_is_wide, before + after)):
        is_double = state.src.startswith(("**", "~~"), start)
        opens = is_double or _is_italic(state.src, start)
        closes = is_double or _is_italic(state.src, state.src.rfind("*", 0, start))
        for delimiter in state.delimiters[known:] if state.src[start] != "_" else ():
            delimiter.open |= opens and not after.isspace() and before.isalnum()
            delimiter.close |= closes and not before.isspace() and after.isalnum()
    return True


def _is_italic(text: str, start: int) -> bool:
    """Return whether an italic phrase starts there. `长度*（N+1）*宽度` is a product."""
    phrase = _ITALIC.match(text, start) if start >= 0 else None
    return phrase is not None and (has_cjk(phrase[0]) or not re.search("[-+/]", phrase[0]))


def _is_wide(char: str) -> bool:
    return east_asian_width(char) in "WF" or char in "“”‘’…—"
