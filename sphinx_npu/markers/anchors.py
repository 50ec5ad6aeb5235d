"""The names that links can use for places in a page."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator

HTML_ID = re.compile(r"""<\w+\s(?:[^<>]*?\s)?(?:name|id)\s*=\s*["']?([^"'\s<>]+)""")
_LABEL = re.compile(
    r"^[ \t>]*\(([^()\n]+)\)=[ \t\r]*$"
    r"|\{[^{}\n]*?#([\w:.-]+)[^{}\n]*\}"
    r"|^[ \t]*\.\. _`?([^`:\n]+)`?:"
    r"|\b_`([^`\n]+)`"
    r"|^[ \t>]*:(?:name|label):[ \t]+(.+)"
    r"|\$\$[ \t]*\(([^()\s]+)\)",
    re.MULTILINE,
)
_LABEL_SIGNS = (")=", "{#", " #", ".. _", "_`", ":name:", ":label:", "$$")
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


def label_places(text: str) -> Iterator[tuple[str, int]]:
    if any(sign in text for sign in _LABEL_SIGNS):
        for match in _LABEL.finditer(text):
            yield match[match.lastindex or 0], match.start(match.lastindex or 0)


def bare(name: str) -> str:
    """Forges differ in the case and the punctuation that they keep in a slug."""
    return re.sub(r"^user-content-|[\W_]", "", name.lower())


def labels(text: str) -> set[str]:
    """The names that any page can use: labels, terms and objects.

    Like `anchors`, this errs on the side of too many. It only explains links that find no target.
    """
    names = {name for name, _ in label_places(text)}
    names |= {last_name(name) for name in _OBJECT.findall(text)}
    if _GLOSSARY.search(text):
        names |= {term for _, term in _TERM.findall(text)}
    return set(map(normalised, names)) - {""}


def anchors(text: str) -> set[str]:
    """The names that may follow the `#` in a link to this page."""
    from docutils.nodes import make_id  # Late, since `check` needs no docutils.

    names = labels(text) | set(HTML_ID.findall(text))
    seen: Counter[str] = Counter()
    for atx, underlined, _ in _HEADING.findall(text):
        title = _NOT_IN_TITLE.sub("", (atx or underlined).rstrip()).strip().lower()
        slug = slugify(title)
        names |= {f"{slug}-{seen[slug]}" if seen[slug] else slug, title, make_id(title)}
        seen[slug] += 1
    return set(map(normalised, names)) - {""}


def slugify(title: str) -> str:
    return re.sub(r"[^\w\- ]", "", title.strip().lower()).replace(" ", "-")


def normalised(name: str) -> str:
    return " ".join(name.lower().split())


def last_name(dotted: str) -> str:
    """`run` for `pkg.Tool.run` or `ns::run`."""
    return re.split(r"[.:]", dotted.removesuffix("()"))[-1]
