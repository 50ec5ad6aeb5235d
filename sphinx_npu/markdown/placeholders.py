"""Tell the pages and addresses that are patterns for a writer to copy and fill in."""

from __future__ import annotations

import re
from pathlib import PurePath

from sphinx_npu.markdown.headings import headings_of

_BLANK = r"\$\{|\{[^\W\d][\w -]+\}|(?:(?<![A-Za-z])[Xx]|(?<=[a-z])X)[Xx]{2,}(?![a-z])"
_IN_ADDRESS = re.compile(rf"{_BLANK}|<[\w -]+>|(?:^|/)(?:path/to|\.{{3}}|…)(?:/|$)")
_IN_TITLE = re.compile(_BLANK)
#: Code, formulas, roles and ids have braces of their own.
_NOT_WORDS = re.compile(r"(?:\{[\w:-]+\})?`[^`]*`|\$[^${][^$]*\$|\{\{.*?\}\}|<[^<>]*>")
_NAME = re.compile(
    r"(?:.*[-_. ])?(?:template|tmpl)(?:[-_].*README)?|.*(?:文档|写作|README)模板", re.IGNORECASE
)


def has_placeholder(address: str) -> bool:
    """Return whether an address has a blank such as `${name}`, `<op>`, `Xxx` or `path/to`."""
    return bool(_IN_ADDRESS.search(address))


def is_template(path: PurePath, text: str) -> bool:
    """Return whether a page is a pattern to copy, by its name, its folder or its title."""
    if _NAME.fullmatch(path.stem) or path.parent.name.lower() in {"template", "templates"}:
        return True
    title = next(headings_of(text), None)
    return bool(title and _IN_TITLE.search(_NOT_WORDS.sub("", title.title)))
