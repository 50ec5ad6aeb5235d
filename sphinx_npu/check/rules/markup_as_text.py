"""Markup that a git host shows as text, even where a build repairs it."""

from __future__ import annotations

import re

from sphinx_npu.filter.scan.blocks import Block, Kind, Syntax
from sphinx_npu.filter.tidy.table_source import DELIMITER_ROW
from sphinx_npu.findings import Code
from sphinx_npu.index.scanned_page import ScannedPage
from sphinx_npu.markdown.html import tags

_FENCE_OR_TABLE = rf"```|\|.*\n{DELIMITER_ROW.pattern}$"
_NOT_CODE = re.compile(rf"\s*+(?:{_FENCE_OR_TABLE}|</?(?:table|t[dhr]|thead|tbody)\b)", re.M)
_BLOCK_IN_HTML = re.compile(rf"\n[ \t]*+(#{{1,6}} \S|[-*] \*\*|{_FENCE_OR_TABLE})", re.M)
_LINK_IN_HTML = re.compile(r"\[[^\[\]\n<>]++\]\(([^()\s<>]++)\)")
_VERBATIM = re.compile(r"\s*<(?:[!?]|pre\b|script\b|style\b|textarea\b)", re.IGNORECASE)
_JOINED_HEADING = re.compile(r"#{2,6}+(?=\w)[^#\n]*+$")


def check_markup_as_text(page: ScannedPage) -> None:
    """Report markup that is indented into code, Markdown within HTML, and `##Title`."""
    for block in (each for each in page.leaves if each.syntax is Syntax.MARKDOWN):
        if (fault := _fault(page, block)) and not page.draft.is_hidden(fault[0]):
            offset, message = fault
            page.report(offset, Code.MARKUP_UNPAIRED, message, cause=f"{message} {page.path}")


def _fault(page: ScannedPage, block: Block) -> tuple[int, str] | None:
    full, span = page.draft.full, (block.start, block.end)
    if block.kind is Kind.INDENTED_CODE or (block.kind is Kind.HTML and block.indent):
        if _NOT_CODE.match(full, *span) and _follows_blank_line(page, block):
            return (
                block.start,
                "this is indented after a blank line, so a git host shows its markup",
            )
    elif block.kind is Kind.HTML and not _VERBATIM.match(full, *span):
        if (found := _BLOCK_IN_HTML.search(full, *span)) and page.is_prose(found.start(1) - 1):
            return found.start(1), "a git host shows this as text; put a blank line after the HTML"
        for link in _LINK_IN_HTML.finditer(full, *span):
            if tags.LIKE_AN_ADDRESS.search(link[1]) and page.is_prose(link.start()):
                return link.start(), "a git host shows a Markdown link in HTML as text; use `<a>`"
    elif block.kind is Kind.PARAGRAPH and _JOINED_HEADING.match(full, *span):
        return block.start, "this heading lacks a space after its `#`, and is shown as text"
    return None


def _follows_blank_line(page: ScannedPage, block: Block) -> bool:
    lines = page.draft.lines
    above = max(lines.index(block.start) - 1, 0)
    return not page.draft.text[slice(*lines.span(above))].strip()
