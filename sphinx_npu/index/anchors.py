"""The names that links can use for places in a page."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator

HTML_ID = re.compile(r"""<\w+\s(?:[^<>]*?\s)?(?:name|id)\s*=\s*["']?([^"'\s<>]+)""")
#: Each with a sign without which it need not be searched for.
_LABELS = [
    (sign, re.compile(pattern, re.MULTILINE))
    for sign, pattern in (
        (")=", r"^[ \t>]*\(([^()\n]+)\)=[ \t\r]*$"),
        ("#", r"\{[^{}\n]*?#([\w:.-]+)[^{}\n]*\}"),
        (".. _", r"^[ \t]*\.\. _`?([^`:\n]+)`?:"),
        ("_`", r"\b_`([^`\n]+)`"),
        (":name:", r"^[ \t>]*:name:[ \t]+(.+)"),
        (":label:", r"^[ \t>]*:label:[ \t]+(.+)"),
        ("$$", r"\$\$[ \t]*\(([^()\s]+)\)"),
    )
]
_OBJECT = re.compile(
    r"(?:\{|\.\. )(?:\w+:\w+|function|class|method|data|attribute|module|envvar|confval|option)"
    r"(?:\}|::)[ \t]+(?:[^(\n]*[\s*&])?([\w.:-]+)"
)
_UNSURE = re.compile("^user-content-|[_\u200d\u2190-\u2bff\U0001f000-\U0001ffff]")
_GLOSSARY = re.compile(r"\{glossary\}|\.\. glossary::")
_TERM = re.compile(r"^([ \t]*)([^\s:.`].{0,80})\n\1(?:[ \t]+\S|: )", re.MULTILINE)


def label_places(text: str) -> Iterator[tuple[str, int]]:
    """Yield each label that a page defines, with its offset."""
    for sign, pattern in _LABELS:
        if sign in text:
            yield from ((match[1], match.start(1)) for match in pattern.finditer(text))


def bare(name: str) -> str:
    """Return an anchor without its case and punctuation, in which the forges' slugs differ."""
    return re.sub(r"^user-content-|[\W_]", "", name.lower())


def host_spelling(name: str) -> str:
    """Return an anchor without just what git hosts differ in: case, marks, emoji, extra hyphens."""
    letters = "".join(c for c in name.lower() if not unicodedata.category(c).startswith("M"))
    return re.sub("-+", "-", _UNSURE.sub("", letters)).strip("-")


def global_names(text: str) -> Iterator[tuple[str, int]]:
    """Yield the names that any page can use, with their offsets: labels, terms and objects.

    This errs on the side of too many. It only explains links that find no target.
    """
    yield from label_places(text)
    if "{" in text or ".. " in text:
        yield from ((last_name(each[1]), each.start(1)) for each in _OBJECT.finditer(text))
        terms = _TERM.finditer(text) if _GLOSSARY.search(text) else ()
        yield from ((term[2], term.start(2)) for term in terms)


def label_key(name: str) -> str:
    """Return a label in lower case and with single spaces, as docutils compares it."""
    return " ".join(name.lower().split())


def last_name(dotted: str) -> str:
    """Return the last part of a name: `run` for `pkg.Tool.run` or `ns::run`."""
    return re.split(r"[.:]", dotted.removesuffix("()"))[-1]
