"""`![](my picture.png)`: a destination with spaces or a size, which CommonMark leaves as text."""

from __future__ import annotations

import re

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore

_SPACED = re.compile(
    r"(?P<code>`+).*?(?P=code)"
    r"|(?<=\]\()(?=[^)\n\"]*\S \S)(?P<path>(?:[^()<>\"\n]|\([^()\n]*\))+?"
    r"\.(?:png|jpe?g|gif|svg|webp|bmp|md)(?:#[^()\"'\n]*?)?)"
    r"(?: +=\d*%?x\d*%?)?(?=(?: +\"[^\"\n]*\"| +'[^'\n]*')? *\))",
    re.IGNORECASE,
)


def plugin(md: MarkdownIt) -> None:
    md.core.ruler.before("inline", "npu_paths", _bracket_paths)


def _bracket_paths(state: StateCore) -> None:
    for token in state.tokens:
        if token.type == "inline" and "](" in token.content:
            token.content = _SPACED.sub(_bracketed, token.content)


def _bracketed(match: re.Match[str]) -> str:
    return f"<{match['path'].strip()}>" if match["path"] else match[0]
