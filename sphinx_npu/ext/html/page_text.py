"""Each page's text by section, from which the search ranks pages and takes its snippets."""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import Any

from selectolax.lexbor import LexborHTMLParser, LexborNode
from sphinx.application import Sphinx

from sphinx_npu.ext.html.search import PairSearch
from sphinx_npu.ext.state import SITE_BUILDERS
from sphinx_npu.markdown.support_section import HEADING

_BLOCK_END = re.compile(r"</(?:p|li|t[dh]|d[dt]|div|h\d)>|<br")
_NOT_TEXT = (
    ".headerlink, annotation, script, style,"
    " .npu-unsupported, .npu-unstated, .npu-mark, .npu-output"
)
_HEADINGS = {f"h{level}" for level in range(1, 7)}


def file_of(page: str) -> str:
    return f"_search/{page}.js"


def write_text(
    app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: object
) -> None:
    is_searched = app.config.html_search_language == PairSearch.lang
    if (
        is_searched
        and app.builder.name in SITE_BUILDERS
        and page in app.env.all_docs
        and "body" in context
    ):
        arguments = json.dumps([page, _read(context["body"])], ensure_ascii=False)
        (path := Path(app.outdir, file_of(page))).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"sphinxNpuText(...{arguments});\n", "utf-8", "replace")


def _read(body: str) -> dict[str, object]:
    """`links` is the share of the text that is links."""
    html = LexborHTMLParser(_BLOCK_END.sub(r" \g<0>", body))
    for node in html.css(_NOT_TEXT)[::-1]:
        node.decompose()
    linked = sum(len(link.text()) for link in html.css("a[href]"))
    sections, titles = html.css("section"), dict[int, list[str]]()
    for section in sections:
        above = titles.get(section.parent.mem_id) if section.parent else None
        title = _take_heading(section)
        # The page's own title is shown anyway.
        titles[section.mem_id] = [*above, title] if above is not None else [title] * bool(titles)
    found: list[tuple[str, list[str], str, bool]] = []
    for section in reversed(sections):
        headings = titles[section.mem_id]
        is_support = bool(headings and HEADING.search(headings[-1]))
        found.append(((section.id or "") * bool(headings), headings, _words(section), is_support))
        section.decompose()
    found += [("", [], rest, False)] if html.body and (rest := _words(html.body)) else []
    length = sum(len(text) for _, _, text, _ in found)
    return {"sections": found[::-1], "links": round(min(1, linked / (length + 1)), 2)}


def _take_heading(section: LexborNode) -> str:
    heading = next((child for child in section.iter() if child.tag in _HEADINGS), None)
    title = _words(heading) if heading else ""
    if heading:
        heading.decompose()
    return title


def _words(node: LexborNode) -> str:
    return " ".join(node.text().split())
