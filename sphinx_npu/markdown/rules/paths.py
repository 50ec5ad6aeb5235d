"""`![](my picture.png)`: a destination with spaces or a size, which CommonMark leaves as text."""

from __future__ import annotations

import re
from types import SimpleNamespace
from typing import Any

from markdown_it import MarkdownIt, helpers
from markdown_it.common.utils import unescapeAll

_DESTINATION = re.compile(
    r"(?P<path>(?:[^()<>\"\n]|\([^()\n]*+\)){1,2000}?"
    r"\.(?:png|jpe?g|gif|svg|webp|bmp|md)(?:#[^()\"'\n]*?)?)"
    r"(?: +=\d*%?x\d*%?)?(?=(?: +\"[^\"\n]*\"| +'[^'\n]*')? *\))",
    re.IGNORECASE,
)


def plugin(md: MarkdownIt) -> None:
    """Let the address of a link or a picture hold spaces, and end in a size."""
    # Not by rewriting the paragraph, whose source is the key of its translation.
    md.helpers = SimpleNamespace(**vars(helpers) | {"parseLinkDestination": _destination})  # type: ignore[assignment]


def _destination(text: str, start: int, end: int) -> Any:
    result = helpers.parseLinkDestination(text, start, end)
    is_cut = result.ok and text.startswith(" ", result.pos)
    if is_cut and (match := _DESTINATION.match(text, start, end)) and match.end() > result.pos:
        result.pos, result.str = match.end(), unescapeAll(match["path"])
    return result
