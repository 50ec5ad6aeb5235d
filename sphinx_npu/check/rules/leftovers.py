"""What a merge, an input method or an unfinished edit leaves in a page."""

from __future__ import annotations

import re

from sphinx_npu.filter.scan.blocks import Block, Kind, Syntax, leaf_at
from sphinx_npu.findings import Code
from sphinx_npu.index.scanned_page import ScannedPage

_CONFLICT = re.compile(r"^<{7} .*", re.MULTILINE)
_EMPTY_LINK = re.compile(r"(?<![!\\\w])\[([^\[\]\n]{2,200})\]\(\)(?! ?(?:\{|->))", re.ASCII)
_LANGUAGE = re.compile(r"[`~]{3,} *([\w+]+)")
_MEANT = dict(zip("，；（）＝“”‘’", ",;()=\"\"''", strict=True))
#: Between letters, `’` is an apostrophe.
_WIDE = re.compile(f"(?!(?<=[a-z])’[a-z])[{''.join(_MEANT)}]")
_STRING = r""""(?:\\.|[^"\\])*+"|'(?:\\.|[^'\\\n])*+'"""
#: Nobody runs a line as it is if it has Chinese in it, or is part of a drawing.
_REMARK = re.compile(r"^.*?[\u2500-\u257f\u4e00-\u9fff].*", re.MULTILINE)
#: For each language, the strings and the comments, in which any character may stand.
_FREE_TEXT = {
    language: re.compile(f"{pattern}|{_STRING}")
    for languages, pattern in {
        ("c", "cpp", "c++", "json"): r"//.*|/\*(?s:.*?)\*/",
        ("python", "py"): r"""#.*|("{3}|'{3})(?s:.*?)\1""",
        ("bash", "sh", "shell"): r"#.*|<<-? ?['\"]?\w(?s:.*)",
    }.items()
    for language in languages
}


def check_conflicts(page: ScannedPage) -> None:
    """Report the start of a merge conflict, unless a block of plain text shows it as an example."""
    for found in _CONFLICT.finditer(page.draft.full):
        block = leaf_at(page.leaves, found.start())
        if not block or block.kind is not Kind.CODE or _free_text(page, block):
            message = "a merge conflict starts here, and readers see both sides"
            page.report(found.start(), Code.SOURCE_CONFLICT, message, found.end())


def check_empty_links(page: ScannedPage) -> None:
    """Report each `[text]()`, which looks like a link and leads nowhere."""
    for found in _EMPTY_LINK.finditer(page.draft.text) if "]()" in page.draft.text else ():
        # Around a number, it only colours a table's best result.
        has_words = any(map(str.isalpha, found[1]))
        if has_words and page.syntax is Syntax.MARKDOWN and page.is_prose(found.end() - 1):
            message, cause = "this link has no address", f"unaddressed {page.path}"
            page.report(found.start(), Code.LINK_MISSING, message, found.end(), cause)


def check_punctuation(page: ScannedPage) -> None:
    """Report the first full-width mark or curly quote in each block of code that readers copy."""
    full = page.draft.full
    for block in (each for each in page.leaves if each.kind is Kind.CODE):
        free = _free_text(page, block)
        if free and block.closing and _WIDE.search(full, block.start, block.end):
            code = free.sub(_blank, full[block.start : block.end])
            if found := _WIDE.search(_REMARK.sub(_blank, code)):
                at = block.start + found.start()
                message = f"the code has `{found[0]}` in place of `{_MEANT[found[0]]}`"
                page.report(at, Code.FENCE_PUNCTUATION, message, at + 1)


def _free_text(page: ScannedPage, block: Block) -> re.Pattern[str] | None:
    """Return the pattern of a block's strings and comments, if it is in a language that we know."""
    named = _LANGUAGE.match(page.draft.full, block.start)
    return _FREE_TEXT.get(named[1].lower()) if named else None


def _blank(found: re.Match[str]) -> str:
    return re.sub(".", " ", found[0])
