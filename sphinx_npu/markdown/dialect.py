"""The rules by which our Markdown differs from MyST's."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.token import Token
from mdit_py_plugins.colon_fence import colon_fence_plugin

from sphinx_npu.filter.scan.base_parser import new_parser
from sphinx_npu.markdown.rules import (
    alerts,
    autolinks,
    common_mistakes,
    dollar_math,
    emoji,
    emphasis,
    folds,
    open_tags,
    outline,
    paths,
    raw_html,
    toc,
)

#: What stock MyST gets wrong in any project.
REPAIRS = alerts, autolinks, emphasis, raw_html, open_tags, folds, paths
#: What a forge shows differently from MyST.
FORGE_REPAIRS = emoji, dollar_math, outline, common_mistakes, toc


def forge_tokens(text: str, wanted: Callable[[str], object]) -> Iterator[tuple[int, Token]]:
    """Yield each token of a page as a forge tree's build reads it, with the line of its block.

    A paragraph, a cell or raw HTML is left empty unless its source is `wanted`.
    """
    waiting, line = forge_blocks(text, wanted)[::-1], 1
    while waiting:
        token = waiting.pop()
        line = max(line, token.map[0] + 1) if token.map else line
        yield line, token
        waiting += (token.children or [])[::-1] if token.type != "image" else ()


def forge_blocks(text: str, wanted: Callable[[str], object] = bool) -> list[Token]:
    """Parse a page as `forge_tokens` does, and leave inline tokens within their blocks."""
    md = _parser()
    md.options.update({common_mistakes.FOOTNOTES: set(), "open_divs": 0})
    return md.parse(text, {"wanted": wanted})


@cache
def _parser() -> MarkdownIt:
    """Return a parser like the build's, since MyST's own cannot be imported without Sphinx."""
    md = new_parser().use(colon_fence_plugin)
    md.options["forge"] = True
    for rule in (*REPAIRS, *FORGE_REPAIRS):
        md.use(rule.plugin)
    md.core.ruler.before("inline", "npu_unwanted", _empty_unwanted)
    return md


def _empty_unwanted(state: StateCore) -> None:
    for token in state.tokens if "npu_in_html" not in state.env else ():
        if token.type in {"inline", "html_block"} and not state.env["wanted"](token.content):
            token.content = ""
