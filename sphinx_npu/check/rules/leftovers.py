"""What a merge or an input method leaves in a page."""

from __future__ import annotations

import re

from sphinx_npu.filter.scan.blocks import Kind
from sphinx_npu.findings import Code
from sphinx_npu.index.scanned_page import ScannedPage

_CONFLICT = re.compile(r"^<{7} .*", re.MULTILINE)
_LANGUAGE = re.compile(r"[`~]{3,} *([\w+]+)")
_MEANT = dict(zip("，；（）＝“”‘’", ",;()=\"\"''", strict=True))
_WIDE = re.compile(f"[{''.join(_MEANT)}]")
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
    """Report the start of a merge conflict. One in a block of code may be an example."""
    for found in _CONFLICT.finditer(page.draft.full):
        blocks = (block for block in page.leaves if block.kind is Kind.CODE)
        if not any(block.start <= found.start() < block.end for block in blocks):
            message = "a merge conflict starts here, and readers see both sides"
            page.report(found.start(), Code.SOURCE_CONFLICT, message, found.end())


def check_punctuation(page: ScannedPage) -> None:
    """Report the first full-width mark or curly quote in each block of code that readers copy."""
    full = page.draft.full
    for block in (each for each in page.leaves if each.kind is Kind.CODE):
        named = _LANGUAGE.match(full, block.start)
        free = _FREE_TEXT.get(named[1].lower()) if named else None
        if free and block.closing and _WIDE.search(full, block.start, block.end):
            code = free.sub(_blank, full[block.start : block.end])
            if found := _WIDE.search(_REMARK.sub(_blank, code)):
                at = block.start + found.start()
                message = f"the code has `{found[0]}` in place of `{_MEANT[found[0]]}`"
                page.report(at, Code.FENCE_PUNCTUATION, message, at + 1)


def _blank(found: re.Match[str]) -> str:
    return re.sub(".", " ", found[0])
