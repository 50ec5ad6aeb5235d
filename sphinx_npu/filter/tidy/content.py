"""Whether a stretch of source still says something."""

from __future__ import annotations

import re

from sphinx_npu.filter.draft import unmasked

BREAK = r"<br\s*/?>|</br>"
FORMATTING_TAGS = "a|b|blockquote|center|code|dd|div|dl|dt|em|font|i|li|ol|p|pre|span|strong|sub"
FORMATTING_TAGS += "|sup|term|u|ul"
_FORMATTING = re.compile(
    rf"</?(?:{FORMATTING_TAGS}|br)(?:\s[^<>]*)?/?>|<!--(?:(?!<!--).)*?-->|&(?:nbsp|bull|e[mn]sp);",
    re.IGNORECASE | re.DOTALL,
)
JOINER = r"[/和及与或]|\b(?:and|or)\b"
_NOTHING = re.compile(rf"(?:\[[ xX]\])?(?:[\s>、，,;；。.:：•\\]|{JOINER})*+")
_INVISIBLE = re.compile(
    r"(?:\s|<a\s[^<>]*>\s*</a>|<a\s[^<>]*/>|<!--(?:(?!-->).)*-->)*+", re.IGNORECASE | re.DOTALL
)


def plain(view: str) -> str:
    """Return the words of a view, without tags."""
    return _FORMATTING.sub("", unmasked(view)).strip()


def says_something(view: str) -> bool:
    """Return whether masked text has more than tags, punctuation and joining words."""
    return not _NOTHING.fullmatch(plain(view))


def is_invisible(view: str) -> bool:
    """Return whether masked text has only anchors and comments."""
    return bool(_INVISIBLE.fullmatch(unmasked(view)))
