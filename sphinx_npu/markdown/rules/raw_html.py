"""Find the raw HTML that Sphinx should understand, and hand it to `markdown.html`."""

from __future__ import annotations

import re

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_core import StateCore
from markdown_it.token import Token

from sphinx_npu.filter.scan.block_rules import TABLE_TAG, line_of
from sphinx_npu.markdown.html.conversion import convert_block, convert_inline

_WRAPPER = re.compile(r"(?:</?(?:div|center|p|br|a|style|details|summary)\b[^<>]*>\s*)*", re.I)
_HEADING = re.compile(r"#{1,6} ")
_TABLE_PART = re.compile(r"(?<!`)<(/?)(table|t[dhr])\b", re.IGNORECASE)
_AFTER_PROSE = re.compile(r"[^#|`]*<table\b[^<>]*>\s*(?:<(?:t[rhb]|col)|$)", re.IGNORECASE)
_INTERRUPTS = ["paragraph", "reference", "blockquote"]


def plugin(md: MarkdownIt) -> None:
    md.block.ruler.before("html_block", "npu_table", _table, {"alt": _INTERRUPTS})
    md.core.ruler.after("npu_autolinks", "npu_html", _convert)


def _table(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Parse an HTML table up to its closing tag, past blank lines and at any indentation."""
    first = start
    while first + 1 < end and line_of(state, first) and _WRAPPER.fullmatch(line_of(state, first)):
        first += 1
    if not _opens_table(line_of(state, first)) or state.sCount[start] - state.blkIndent >= 4:
        return False
    if not silent:
        state.line = _table_end(state, first, end)
        token = state.push("html_block", "", 0)
        token.map = [start, state.line]
        token.content = state.getLines(start, state.line, state.blkIndent, True)
    return True


def _opens_table(line: str) -> bool:
    if "<" not in line:
        return False
    wrapper = _WRAPPER.match(line)
    if opening := TABLE_TAG.match(line, wrapper.end() if wrapper else 0):
        return not opening[1]
    return bool(_AFTER_PROSE.match(line)) and "</table" not in line.lower()


def _table_end(state: StateBlock, start: int, end: int) -> int:
    """Return the line after a table. One that is never closed ends before the next prose."""
    depth, in_cell, in_fence = 0, False, False
    prose: int | None = None
    for line in range(start, end):
        text = line_of(state, line)
        in_fence ^= text.startswith("```")
        if in_fence:
            continue
        tags = [(bool(slash), name.lower()) for slash, name in _TABLE_PART.findall(text)]
        is_prose = line > start and state.isEmpty(line - 1) and text[:1] not in {"", "<"}
        if is_prose and (not in_cell or _HEADING.match(text)):
            prose = prose or line
        if tags and line > start:
            if tags[0] == (False, "table") and (prose or not in_cell):
                return prose or line
            prose = None
        for is_closing, name in tags:
            depth += (name == "table") * (-1 if is_closing else 1)
            in_cell = is_closing if name == "table" else name != "tr" and not is_closing
        if depth <= 0:
            return line + 1
    return prose or end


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
