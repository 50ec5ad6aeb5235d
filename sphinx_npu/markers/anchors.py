"""The names that links can use for places in a page."""

from __future__ import annotations

import re
from collections import Counter

from docutils.nodes import make_id

_NAMED = re.compile(
    r"""<\w+\s(?:[^<>]*?\s)?(?:name|id)\s*=\s*["']?([^"'\s<>]+)"""
    r"|^[ \t>]*\(([^()\n]+)\)=[ \t\r]*$"
    r"|\{[^{}\n]*?#([\w:.-]+)[^{}\n]*\}"
    r"|^[ \t]*\.\. _`?([^`:\n]+)`?:"
    r"|\b_`([^`\n]+)`"
    r"|^[ \t>]*:(?:name|label):[ \t]+(.+)"
    r"|\$\$[ \t]*\(([^()\s]+)\)",
    re.MULTILINE,
)
_OBJECT = re.compile(
    r"(?:\{|\.\. )(?:\w+:\w+|function|class|method|data|attribute|module|envvar|confval|option)"
    r"(?:\}|::)[ \t]+(?:[^(\n]*[\s*&])?([\w.:-]+)"
)
_GLOSSARY = re.compile(r"\{glossary\}|\.\. glossary::")
_TERM = re.compile(r"^([ \t]*)([^\s:.`].{0,80})\n\1(?:[ \t]+\S|: )", re.MULTILINE)
_HEADING = re.compile(
    r"^[ \t]{0,3}#{1,6}[ \t]+(.+)|^[ \t]*(\S.*)\n[ \t]*([=~^\"'`*+#-])\3+[ \t\r]*$", re.MULTILINE
)
_NOT_IN_TITLE = re.compile(r"<[^<>]*>|\]\([^()]*\)|[ \t#]+$")


def anchors(text: str) -> set[str]:
    """Labels, HTML anchors, heading slugs, terms and object names, in lower case.

    This errs on the side of too many: it only ever explains a link that found no target.
    """
    names = {match[match.lastindex or 0] for match in _NAMED.finditer(text)}
    names |= {last_name(name) for name in _OBJECT.findall(text)}
    if _GLOSSARY.search(text):
        names |= {term for _, term in _TERM.findall(text)}
    seen: Counter[str] = Counter()
    for atx, underlined, _ in _HEADING.findall(text):
        title = _NOT_IN_TITLE.sub("", (atx or underlined).rstrip()).strip().lower()
        slug = re.sub(r"[^\w\- ]", "", title).replace(" ", "-")
        names |= {f"{slug}-{seen[slug]}" if seen[slug] else slug, title, make_id(title)}
        seen[slug] += 1
    return {" ".join(name.lower().split()) for name in names} - {""}


def last_name(dotted: str) -> str:
    """`run` for `pkg.Tool.run` or `ns::run`."""
    return re.split(r"[.:]", dotted.removesuffix("()"))[-1]
