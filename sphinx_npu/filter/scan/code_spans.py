"""Find inline code, in which a marker may be only an example, and roles."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from sphinx_npu.filter.scan.blocks import Block, Syntax

_BACKTICKS = re.compile(r"\\.|`+", re.DOTALL)
_ESCAPE = re.compile(r"\\([!-/:-@\[-`{-~])")
_MYST_ROLE = re.compile(r"(?<!\\)\{([\w:+-]+)\}\Z")
_RST_CODE = re.compile(
    r"(?<![\w`\\])``(?=\S)(?P<literal>.+?)(?<=\S)``+"
    r"|(?::(?P<before>\w+(?:[-.+:]\w+){0,9}):)?(?<![`\\])`(?=[^\s`])"
    r"(?P<content>(?:\\.|[^`\\])++)`(?::(?P<after>\w+(?:[-.+:]\w+){0,9}):)?",
    re.DOTALL,
)


@dataclass
class CodeSpan:
    block: Block
    start: int
    end: int
    content_start: int
    content: str
    #: The role's name, if it is one.
    role: str = ""


def without_escapes(markdown: str) -> str:
    """Remove the backslashes that escape punctuation in Markdown."""
    return _ESCAPE.sub(r"\1", markdown)


def code_spans(block: Block, text: str, offset: int) -> Iterator[CodeSpan]:
    """Yield the spans in `text`, a run of inline source that starts at `offset`."""
    if "`" not in text:
        return
    if block.syntax is Syntax.RST:
        for match in _RST_CODE.finditer(text):
            group = "literal" if match["literal"] else "content"
            start, end = offset + match.start(), offset + match.end()
            role = (match["before"] or match["after"] or "").lower()
            yield CodeSpan(block, start, end, offset + match.start(group), match[group], role)
        return

    runs: dict[int, list[int]] = defaultdict(list)
    for run in re.finditer("`+", text):
        runs[len(run[0])].append(run.start())
    position = 0
    while opening := _BACKTICKS.search(text, position):
        position, size = opening.end(), len(opening[0])
        following = bisect_right(runs[size], opening.start())
        if opening[0][0] != "`" or following == len(runs[size]):
            continue
        closing = runs[size][following]
        name = _MYST_ROLE.search(text, max(0, opening.start() - 80), opening.start())
        start, role = (name.start(), name[1].lower()) if name else (opening.start(), "")
        content = text[position:closing]
        yield CodeSpan(
            block, offset + start, offset + closing + size, offset + position, content, role
        )
        position = closing + size
