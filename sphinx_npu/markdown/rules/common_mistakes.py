"""Mistakes whose intent is plain, and which would leave markup on the page or break its layout."""

from __future__ import annotations

import re
from textwrap import dedent

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, html_block
from markdown_it.rules_core import StateCore
from markdown_it.token import Token

from sphinx_npu.filter.scan.block_rules import line_of

#: The option that holds the labels of the page's footnotes. Any other `[^0-9]` is text.
FOOTNOTES = "footnote_labels"

_DELIMITER_ROW = re.compile(r"^[ \t]*(?=.*\|)[| \t]*:?-{2,}[-:| \t]*$", re.MULTILINE)
_NOT_CODE = re.compile(r"\A\s*</(?:div|details)>|^ *```", re.MULTILINE)
# The filter took these for samples, so they must stay in code.
_MARKER = re.compile(r"<!--|cann[-_]filter|npu:", re.IGNORECASE)
_HEADING = re.compile(r"\s*<h([1-6])\b([^<>]*)>(.+)</h\1>\s*", re.IGNORECASE)
_ID = re.compile(r"""\bid\s*=\s*("[^"]*"|'[^']*')""")
_VERBATIM = re.compile(r"<(?:(script|style|textarea|pre)\b|[!?])", re.IGNORECASE)
_MARKDOWN = re.compile(r"#{1,6} |```|\|.*\||\$\$|[-*] |\d\. |>")
_DIV = re.compile(r"<(/?)div\b[^<>]*>", re.IGNORECASE)


def plugin(md: MarkdownIt) -> None:
    md.block.ruler.at("html_block", _html_block, {"alt": ["paragraph", "reference", "blockquote"]})
    md.core.ruler.after("block", "npu_slips", _read_again)
    md.core.ruler.push("npu_stray_divs", _drop_stray_closers)
    md.core.ruler.push("npu_footnotes", _note_footnotes)


def _html_block(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Parse an HTML block, and end it before the Markdown directly below it."""
    verbatim = _VERBATIM.match(line_of(state, start))
    if (
        verbatim
        and verbatim[1]
        and f"</{verbatim[1].lower()}" not in state.src[state.bMarks[start] :].lower()
    ):
        return False
    if not html_block(state, start, end, silent):
        return False
    if silent or verbatim:
        return True
    for line in range(start + 1, state.line):
        above, text = line_of(state, line - 1), line_of(state, line)
        if "<pre" in above:
            break
        if _HEADING.fullmatch(above) or _HEADING.fullmatch(text) or _MARKDOWN.match(text):
            token, state.line = state.tokens[-1], line
            token.map, token.content = (
                [start, line],
                state.getLines(start, line, state.blkIndent, True),
            )
            break
    return True


def _read_again(state: StateCore) -> None:
    tokens: list[Token] = []
    for token in state.tokens:
        tokens.append(token)
        if token.type == "code_block" and _is_indented_markdown(token.content):
            tokens[-1:] = _blocks(state, dedent(token.content), token)
        elif token.type == "html_block" and (heading := _HEADING.fullmatch(token.content)):
            anchors = "".join(f"<a id={name}></a>" for name in _ID.findall(heading[2]))
            tokens[-1:] = _blocks(state, f"{'#' * int(heading[1])} {heading[3]}{anchors}", token)
        elif token.type == "paragraph_close" and (table := _mended_table(tokens[-2].content)):
            blocks = _blocks(state, table, tokens[-3])
            if any(block.type == "table_open" for block in blocks):
                tokens[-3:] = blocks
    state.tokens[:] = tokens


def _is_indented_markdown(code: str) -> bool:
    is_table = code.lstrip().startswith("|") and _DELIMITER_ROW.search(code)
    return bool(is_table or _NOT_CODE.search(code)) and not _MARKER.search(code)


def _mended_table(text: str) -> str | None:
    """Mend a table whose rows start with `||`, or whose delimiter row has the wrong width."""
    if "|" not in text or not (found := _DELIMITER_ROW.search(text)) or not found.start():
        return None
    lines = text.split("\n")
    index = text.count("\n", 0, found.start())
    if all(line.lstrip().startswith("||") for line in lines[index - 1 : index + 1]):
        lines = [re.sub(r"^\s*\|\|", "|", line) for line in lines]
    cells = re.split(r"(?<!\\)\|", lines[index - 1].strip().strip("|"))
    lines[index] = "|" + "---|" * len(cells)
    return "\n".join(lines)


def _blocks(state: StateCore, text: str, replaced: Token) -> list[Token]:
    blocks: list[Token] = []
    state.md.block.parse(text, state.md, state.env, blocks)
    first = replaced.map[0] if replaced.map else 0
    for block in blocks:
        block.level += replaced.level
        block.map = block.map and [line + first for line in block.map]
    return blocks


def _note_footnotes(state: StateCore) -> None:
    notes = (token for token in state.tokens if token.type == "footnote_reference_open")
    state.md.options[FOOTNOTES].update(note.meta["label"] for note in notes)


def _drop_stray_closers(state: StateCore) -> None:
    """Remove each `</div>` that closes nothing, since it would close a box of the theme."""
    options = state.md.options

    def balanced(tag: re.Match[str]) -> str:
        depth = options.get("open_divs", 0) + (-1 if tag[1] else 1)
        options["open_divs"] = max(depth, 0)
        return tag[0] if depth >= 0 else ""

    for block in state.tokens if "npu_in_html" not in state.env else ():
        for token in block.children or [block]:
            if token.type in {"html_inline", "html_block"} and not token.meta.get("balanced"):
                token.content, token.meta["balanced"] = _DIV.sub(balanced, token.content), True
