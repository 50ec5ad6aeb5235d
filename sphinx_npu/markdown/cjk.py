"""Chinese has no spaces, so a line of the source may end in the middle of a word."""

from __future__ import annotations

import re

_PUNCTUATION = "[\u3001-\u303f\uff01-\uff0f\uff1a-\uff20]"
_LETTER = "[\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff]"
_SHARED = "[“”‘’…—]"
_BREAK = r"[ \t]*+\n[ \t]*+"
#: A line break that is no space: between two such letters, or beside their punctuation.
NO_SPACE = re.compile(
    rf"(?<={_LETTER}){_BREAK}(?={_LETTER}|{_SHARED})|(?<={_SHARED}){_BREAK}(?={_LETTER})"
    rf"|(?<={_PUNCTUATION}){_BREAK}(?=\S)|(?<=\S){_BREAK}(?={_PUNCTUATION})"
)


def has_cjk(text: str) -> bool:
    """Return whether the text has a Chinese or Japanese letter."""
    return re.search(_LETTER, text) is not None
