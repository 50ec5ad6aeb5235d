"""A markdown-it block parser that looks into directives and knows where markers stood."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Set
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, code, html_block, table
from markdown_it.token import Token
from mdit_py_plugins.myst_blocks import myst_block_plugin

from sphinx_npu.filter.scan.base_parser import new_parser
from sphinx_npu.filter.scan.blocks import CODE_DIRECTIVES, LINE_DIRECTIVES, option_of

_FENCE = re.compile(
    r"(?P<fence>`{3,}+(?!.*`)|~{3,}|:{3,})\s*(?:\{(?P<name>[^}\s]+)\})?(?P<rest>.*)"
)
# With typos such as `{ npu:only }` or `npu-only`, which would otherwise publish the body.
_ONLY_FENCE = re.compile(
    r"(?P<fence>`{3,}+(?!.*`)|~{3,}|:{3,})"
    r"\s*[{｛(]?\s*npu\s*[-_:：. ]+\s*only\b\s*[}｝)]?(?P<rest>.*)",
    re.IGNORECASE,
)
_DELIMITER_ROW = re.compile(r"(?=.*\|)(?=.*-)[\s|:-]+")
_UNDERLINE = re.compile(r"[\s>]*(?:=+|-+)\s*")
_ALERT = re.compile(r"(?:\s*>)+\s*\[!\w+\]")
_CONTAINER_TAG = re.compile(r"<(/?)(?:table|ul|ol|dl|div|pre|summary|center)\b", re.IGNORECASE)
TABLE_TAG = re.compile(r"<(/?)table\b", re.IGNORECASE)
_BLOCK_TAG = re.compile(r"</?(?:t[dhr]|thead|tbody|tfoot|table|col|colgroup|li|ul|ol)\b", re.I)
_INTERRUPTS = ["paragraph", "reference", "blockquote", "list"]


def tokenize(text: str, seams: Set[int]) -> tuple[list[Token], set[int]]:
    """Return the block tokens, and the seams at which a block would otherwise have run on."""
    lines = text.split("\n")
    fragile = {n for n in seams if 0 < n < len(lines) and _joins_early(lines[n - 1], lines[n])}
    tokens: list[Token] = []
    parser = _parser()
    env = {"seams": seams, "ordered_seams": sorted(seams), "fragile": fragile}
    parser.block.parse(text, parser, env, tokens)
    for token in tokens:
        if token.map and _is_verbatim(token):
            fragile.difference_update(range(token.map[0] + (token.type == "fence"), token.map[1]))
    return tokens, fragile


def _joins_early(above: str, line: str) -> bool:
    """Return whether an alert or an underline would join the line above.

    markdown-it decides these two before it asks any other rule.
    """
    if _ALERT.match(line):
        return above.lstrip().startswith(">")
    return bool(above.strip() and _UNDERLINE.fullmatch(line)) and len(line.strip()) > 2


def _is_verbatim(token: Token) -> bool:
    return token.type in {"front_matter", "fence"} or token.meta.get("name") in LINE_DIRECTIVES


@cache
def _parser() -> MarkdownIt:
    parser = new_parser().use(myst_block_plugin)
    rules = parser.block.ruler
    rules.at("table", _table, {"alt": _INTERRUPTS[:2]})
    rules.at("code", _indented_code)
    rules.at("fence", _fence, {"alt": _INTERRUPTS})
    rules.at("html_block", _html, {"alt": _INTERRUPTS[:3]})
    rules.before("paragraph", "seam", _seam, {"alt": _INTERRUPTS[:3]})
    return parser


def line_of(state: StateBlock, line: int) -> str:
    """Return a line of the parser's source, without its indentation."""
    return state.src[state.bMarks[line] + state.tShift[line] : state.eMarks[line]]


def _table(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Parse a pipe table, without the tokens of its cells, which would take half of the time."""
    if not (is_table := table(state, start, end, True)) or silent:
        return is_table
    outer, state.parentType = state.parentType, "table"
    enders, line = state.md.block.ruler.getRules("blockquote"), start + 2
    while line < end and 0 <= state.sCount[line] - state.blkIndent < 4:
        if any(ends(state, line, end, True) for ends in enders) or not line_of(state, line).strip():
            break
        line += 1
    state.push("table", "table", 0).map = [start, line]
    state.line, state.parentType = line, outer
    return True


def _seam(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """End a paragraph, a quote or a table at a seam, as the marker line did on a forge."""
    if not silent or line not in state.env["seams"]:
        return False
    if state.parentType == "table":
        new_table = line + 1 < end and _DELIMITER_ROW.fullmatch(line_of(state, line + 1))
        if "|" in line_of(state, line) and not new_table:
            return False
    elif state.src.count("$$", state.bMarks[min(state.line, line)], state.bMarks[line]) % 2:
        return False
    state.env["fragile"].add(line)
    return True


def _html(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Parse an HTML block, and end it at a seam where Markdown follows complete HTML."""
    if not html_block(state, start, end, silent):
        return False
    if not silent and not line_of(state, start).startswith("<!--"):
        _end_early(state, start)
    if not silent:
        _count_tables(state, start)
    return True


def _count_tables(state: StateBlock, start: int) -> None:
    slashes = TABLE_TAG.findall(state.src, state.bMarks[start], state.eMarks[state.line - 1])
    state.env["tables"] = max(0, state.env.get("tables", 0) + 2 * slashes.count("") - len(slashes))


def _end_early(state: StateBlock, start: int) -> None:
    fences = (n for n in range(start + 1, state.line) if _ONLY_FENCE.match(line_of(state, n)))
    state.line = next(fences, state.line)
    state.tokens[-1].map = [start, state.line]
    seams, depth, counted = state.env["ordered_seams"], 0, start
    for index in range(bisect_right(seams, start), bisect_right(seams, state.line - 1)):
        line = seams[index]
        tags = _CONTAINER_TAG.findall(state.src, state.bMarks[counted], state.bMarks[line])
        depth, counted = depth + tags.count("") - tags.count("/"), line
        # A table with a blank line in it continues in a block that does not open it.
        inside = _BLOCK_TAG.match(line_of(state, start)) and not re.search(
            r"</(?:table|ul|ol)>\s*$", line_of(state, line - 1), re.IGNORECASE
        )
        if depth <= 0 and not inside and not _BLOCK_TAG.match(line_of(state, line)):
            state.env["fragile"].add(line)
            state.line = line
            state.tokens[-1].map = [start, line]
            break


def _indented_code(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    if not code(state, start, end, silent):
        return False
    token = state.tokens[-1]
    token.meta["indent"] = state.bsCount[start] + state.blkIndent + 4
    if state.env.get("tables") or _BLOCK_TAG.match(line_of(state, start)):
        # The rest of an HTML table after a blank line: code only by accident.
        token.type = "html_block"
        _count_tables(state, start)
    return True


def _fence(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Parse a fence of backticks, tildes or colons, and a directive's body as part of the page."""
    only = _ONLY_FENCE.match(line_of(state, start))
    opening = only or _FENCE.match(line_of(state, start))
    if not opening or state.sCount[start] - state.blkIndent >= 4:
        return False
    fence, name = opening["fence"], "npu:only" if only else (opening["name"] or "").lower()
    if fence[0] == ":" and not name and not opening["rest"].strip():
        return False
    if silent:
        return True

    last, closed = _find_closing(state, start, end, fence)
    meta = {"indent": state.bsCount[start] + state.blkIndent, "closed": closed}
    if not name and fence[0] != ":":
        token = state.push("fence", "code", 0)
    else:
        body = range(_skip_options(state, start + 1, last, name), last)
        token = state.push("directive_open", "div", 1)
        token.info = opening["rest"].strip()
        meta |= {"name": name, "body": body}  # type: ignore[dict-item]
        if name not in CODE_DIRECTIVES | LINE_DIRECTIVES | {"eval-rst"}:
            _parse_body(state, start, body)
        state.push("directive_close", "div", -1)
    state.line = last + closed
    token.map, token.meta = [start, state.line], meta
    return True


def _find_closing(state: StateBlock, start: int, end: int, fence: str) -> tuple[int, bool]:
    for line in range(start + 1, end):
        content = line_of(state, line).rstrip()
        if content and state.sCount[line] < state.blkIndent:
            return line, False
        if (
            content.startswith(fence)
            and not content.strip(fence[0])
            and state.sCount[line] - state.blkIndent < 4
        ):
            return line, True
    return end, False


def _skip_options(state: StateBlock, line: int, end: int, name: str) -> int:
    if name in {"", "npu:only", "only", "eval-rst"}:
        return line
    if line < end and line_of(state, line).rstrip() == "---":
        closers = (n for n in range(line + 1, end) if line_of(state, n).rstrip() == "---")
        return next(closers, line - 1) + 1
    while line < end and option_of(name, line_of(state, line)):
        line += 1
    return line


def _parse_body(state: StateBlock, opening: int, body: range) -> None:
    outer = state.blkIndent, state.lineMax, state.parentType
    indents = [state.sCount[line] for line in body if not state.isEmpty(line)]
    state.blkIndent = min([state.sCount[opening], *indents])
    state.lineMax, state.parentType = body.stop, "root"
    state.md.block.tokenize(state, body.start, body.stop)
    state.blkIndent, state.lineMax, state.parentType = outer
