"""The name of a site whose settings give none."""

from __future__ import annotations

import re

from sphinx_npu.filter.marked import MAY_BE_CONDITIONAL
from sphinx_npu.filter.scan.blocks import Syntax
from sphinx_npu.filter.select import select
from sphinx_npu.products.target import Target
from sphinx_npu.project.menu_items import plain_title

_FIRST_LINE = re.compile(r"\A[\s\ufeff]*# +([^<{\[\n]+?)\s*(?:<a .*)?$", re.MULTILINE)
_TITLE = re.compile(
    r"```.*?```|<!--.*?(?:-->|\Z)|\A---\n.*?\n---"
    r"|<h1\b[^<>]*>(?P<html>.{0,1000}?)</h1>"
    r"|^ {0,3}# +(?P<atx>[^\n]+)|^(?P<setext>[^\n]+)\n={3,}[ \t]*$",
    re.DOTALL | re.MULTILINE | re.IGNORECASE,
)
_PICTURE_OR_TAG = re.compile(r"\[?!\[[^\]]*\]\([^()]*\)(?:\]\([^()]*\))?|</?\w+\b[^<>]*>")
_LINK = re.compile(r"\[([^\]]*)\]\([^()]*\)")
#: They would suit any project.
_GENERIC = re.compile(
    r"(?:项目)?文档(?:中心|目录|导航|首页)?|目录|概述|简介|资料书架\w*"
    r"|readme|(?:project )?doc(?:s|umentation)(?: center)?|(?:table of )?contents|overview",
    re.IGNORECASE,
)


def title_of(text: str, target: Target) -> str:
    """Return a front page's main heading for the target, or "" if it is not plain text."""
    if first := _FIRST_LINE.match(text):
        return plain_title(first[1])
    text = text.removeprefix("\ufeff").replace("\r\n", "\n")
    if MAY_BE_CONDITIONAL.search(text):
        text = select(text, Syntax.MARKDOWN, target, "").text
    title = next((match[match.lastgroup] for match in _TITLE.finditer(text) if match.lastgroup), "")
    words = plain_title(_LINK.sub(r"\1", _PICTURE_OR_TAG.sub(" ", title))).rstrip("# ")
    return "" if "{" in words else " ".join(words.split())


def with_repository(title: str, repository: str) -> str:
    """Put the repository's name before a generic title: `ops-cv 文档中心` for `文档中心`."""
    return f"{repository} {title}".strip() if not title or _GENERIC.fullmatch(title) else title
