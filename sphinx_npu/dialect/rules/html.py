"""Find the raw HTML that Sphinx should understand, and hand it to `dialect.html`."""

from __future__ import annotations

import re

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_core import StateCore
from markdown_it.token import Token

from sphinx_npu.dialect.html import convert_block, convert_inline

_TABLE_TAG = re.compile(r"<(/?)table\b", re.IGNORECASE)
_WRAPPER = re.compile(r"(?:</?(?:div|center|p|br|a|style|details|summary)\b[^<>]*>\s*)*", re.I)
_NEW_BLOCK = re.compile(r"#{1,6} ")
_INTERRUPTS = ["paragraph", "reference", "blockquote"]


def plugin(md: MarkdownIt) -> None:
    md.block.ruler.before("html_block", "npu_table", _table, {"alt": _INTERRUPTS})
    md.core.ruler.after("npu_autolinks", "npu_html", _convert)


def _line(state: StateBlock, line: int) -> str:
    return state.src[state.bMarks[line] + state.tShift[line] : state.eMarks[line]]


def _table(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """A table runs to its closing tag, past blank lines and whatever its indentation."""
    if not state.src.startswith("<", state.bMarks[start] + state.tShift[start]):
        return False
    first = start
    while first + 1 < end and _line(state, first) and _WRAPPER.fullmatch(_line(state, first)):
        first += 1
    wrapper = _WRAPPER.match(_line(state, first))
    opening = _TABLE_TAG.match(_line(state, first), wrapper.end() if wrapper else 0)
    if not opening or opening[1] or state.sCount[start] - state.blkIndent >= 4:
        return False
    if not silent:
        state.line = _table_end(state, first, end)
        token = state.push("html_block", "", 0)
        token.map = [start, state.line]
        token.content = state.getLines(start, state.line, state.blkIndent, True)
    return True


def _table_end(state: StateBlock, start: int, end: int) -> int:
    depth, prose = 0, None
    for line in range(start, end):
        text = _line(state, line)
        after_blank = line > start and state.isEmpty(line - 1)
        if after_blank and prose is None and text and not text.startswith("<"):
            prose = line
        if after_blank and _NEW_BLOCK.match(text) and state.sCount[line] <= state.blkIndent:
            break
        if prose and re.search(r"</t[dh]>", text, re.IGNORECASE):
            prose = None  # It was Markdown inside a cell.
        elif prose and _TABLE_TAG.match(text) and not text.startswith("</"):
            break
        slashes = _TABLE_TAG.findall(text)
        depth += slashes.count("") - slashes.count("/")
        if depth <= 0:
            return line + 1
    else:
        line = end
    # Never closed. A browser would put the rest of the page into the last cell.
    return prose or line


def _convert(state: StateCore) -> None:
    if state.env.get("npu_in_html"):
        return
    tokens: list[Token] = []
    for token in state.tokens:
        if token.type == "html_block":
            tokens += convert_block(state.md, state.env, token)
            continue
        if token.children and any(child.type == "html_inline" for child in token.children):
            token.children = convert_inline(state.md, token.children)
        tokens.append(token)
    state.tokens[:] = tokens
