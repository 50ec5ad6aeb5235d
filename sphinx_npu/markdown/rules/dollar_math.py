"""Dollar math as forges read it: `$$` may touch prose, and `${NAME}` is no formula."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import groupby

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from sphinx_npu.filter.scan.block_rules import line_of

_MAX_LINES = 300
_NOT_DOLLARS = re.compile(r"(`+).*?\1|\\.")
_NEW_BLOCK = re.compile(r"#{1,6} |```|<table\b")
_DISPLAY = re.compile(r"\$\$(?P<tex>(?:\\.|[^$\\]|\$(?!\$))++)\$\$", re.DOTALL)
_INLINE = re.compile(
    r"\$`(?P<quoted>[^`]+)`\$"
    r"|\$(?!\{[A-Za-z_]{2}\w*\}(?![_^$]))(?P<tex>(?:\\.|[^$\\`]){1,2000}+)\$(?!\{[A-Za-z_]{2})",
    re.DOTALL,
)
_TEX = re.compile(r"[\\^_=<>{]")


def plugin(md: MarkdownIt) -> None:
    """Replace MyST's rules for dollar math by those of the forges."""
    md.disable(["math_block", "math_inline"], ignoreInvalid=True)
    md.block.ruler.before("lheading", "npu_math", _paragraph, {"alt": ["paragraph"]})
    md.inline.ruler.before("escape", "npu_math", _formula)
    md.core.ruler.push("npu_math", _lift_displays)


def _leaves_open(line: str) -> bool:
    return "$$" in line and _NOT_DOLLARS.sub("", line).count("$$") % 2 == 1


def _paragraph(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Keep a formula's lines together, even where they look like lists or underlines."""
    if not _leaves_open(line_of(state, start)):
        return False
    # Two dollars in the middle of a sentence must not pair with others paragraphs below.
    is_open, first = True, line_of(state, start).rstrip()
    stands_apart = first.startswith("$$") or first.endswith("$$")
    for last in range(start + 1, min(end, start + _MAX_LINES)):
        line = line_of(state, last)
        if _NEW_BLOCK.match(line) or (not line and not stands_apart):
            return False
        if is_open := is_open != _leaves_open(line):
            continue
        if not silent:
            lines = [start, last + 1]
            state.push("paragraph_open", "p", 1).map = lines
            inline = state.push("inline", "", 0)
            inline.content = "\n".join(line_of(state, n) for n in range(*lines)).strip()
            inline.map, inline.children = lines, []
            state.push("paragraph_close", "p", -1)
            state.line = last + 1
        return True
    return False


def _formula(state: StateInline, silent: bool) -> bool:
    if state.src[state.pos] != "$":
        return False
    if match := _DISPLAY.match(state.src, state.pos, state.posMax):
        kind, tex = "math_inline_double", match["tex"]
    elif (match := _INLINE.match(state.src, state.pos, state.posMax)) and _is_formula(match):
        kind, tex = "math_inline", match["quoted"] or match["tex"]
    else:
        return False
    if not silent:
        token = state.push(kind, "math", 0)
        # Sphinx would take a blank line for the start of another equation.
        token.content = re.sub(r"\n\s*\n", "\n", tex.strip())
        token.meta["lines_above"] = state.src.count("\n", 0, state.pos)
    state.pos = match.end()
    return True


def _is_formula(match: re.Match[str]) -> bool:
    """Return whether dollars enclose a formula, unlike "$5 and $10" or "$HOME/$USER"."""
    tex, after = match["tex"], match.string[match.end() : match.end() + 1]
    if tex is None:
        return True
    is_prose = tex[-1] in " /:=-" or not tex[-1].isascii() or (" " in tex and "\\" not in tex)
    if is_prose and after.isascii() and after.isalnum():
        return False
    return bool(tex.strip()) and (tex[0].isspace() == tex[-1].isspace() or bool(_TEX.search(tex)))


def _lift_displays(state: StateCore) -> None:
    """Split each paragraph around its display formulas."""
    tokens: list[Token] = []
    for token in state.tokens:
        tokens.append(token)
        if token.type == "paragraph_close" and "$$" in tokens[-2].content:
            tokens[-3:] = _split(*tokens[-3:])
    state.tokens[:] = tokens


def _split(opening: Token, inline: Token, closing: Token) -> Iterator[Token]:
    depth = 0

    def is_display(token: Token) -> bool:
        nonlocal depth
        depth += token.nesting
        return token.type == "math_inline_double" and not depth

    first, last = inline.map or (0, 0)
    line = first
    for displays, group in groupby(inline.children or [], is_display):
        run = list(group)
        if displays:
            for token in run:
                line = first + token.meta["lines_above"]
                yield Token("math_block", "math", 0, map=[line, last], content=token.content)
            continue
        shown = [i for i, t in enumerate(run) if not t.type.endswith("break") and not _is_space(t)]
        if shown:
            yield opening.copy(map=[line, last])
            yield inline.copy(map=[line, last], children=run[shown[0] : shown[-1] + 1])
            yield closing.copy()


def _is_space(token: Token) -> bool:
    return token.type == "text" and not token.content.strip()
