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

_BLOCK_END = re.compile(r"</(?:p|li|t[dh]|d[dt]|div|h\d|summary)>|<br")
_NOT_TEXT = (
    ".headerlink, annotation, script, style,"
    " .npu-unsupported, .npu-unstated, .npu-mark, .npu-output"
)
#: It is searched, but would be unreadable or misleading as a snippet.
_NOT_QUOTED = "pre, div.math, .sig, .npu-other, p:has(del)"
#: As plain text, a formula that has more than these would say something else.
_FLAT_MATH = {"span", "math", "semantics", "mrow", "mi", "mn", "mo", "mtext", "mspace"}
_HEADINGS = {f"h{level}" for level in range(1, 7)}


def file_of(page: str) -> str:
    return f"_search/{page}.js"


def write_text(
    app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: object
) -> None:
    """Write a page's text to the script that the search loads for it."""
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
    """Return a page's `sections`, and as `links` the share of its text that is links."""
    html = LexborHTMLParser(_BLOCK_END.sub(r"\n\g<0>", " ".join(body.split())))
    lacking = {each.mem_id for each in html.css("section:has(> .npu-unsupported)")}
    for node in html.css(_NOT_TEXT)[::-1]:
        node.decompose()
    linked = sum(len(link.text()) for link in html.css("a[href]"))
    sections, titles = html.css("section"), dict[int, list[str]]()
    for section in sections:
        above = titles.get(section.parent.mem_id) if section.parent else None
        title = _take_heading(section)
        # The page's own title is shown anyway.
        titles[section.mem_id] = [*above, title] if above is not None else [title] * bool(titles)
        if section.parent and section.parent.mem_id in lacking:
            lacking.add(section.mem_id)
    found = []
    for node in [*reversed(sections), *filter(None, [html.body])]:
        headings = titles.get(node.mem_id, [])
        code, text = _take_unquoted(node), _paragraphs(node)
        is_support = bool(headings and HEADING.search(headings[-1]))
        if node.tag == "section" or text or code:
            found.append((node.id or "", headings, text, code, is_support, node.mem_id in lacking))
        node.decompose()
    length = sum(len(text) + len(code) for _, _, text, code, _, _ in found)
    return {"sections": found[::-1], "links": round(min(1, linked / (length + 1)), 2)}


def _take_unquoted(section: LexborNode) -> str:
    texts = []
    for node in section.css(_NOT_QUOTED)[::-1]:
        texts.append(_words(node))
        node.decompose()
    for formula in section.css("span.math"):
        tags = {node.tag for node in formula.traverse()}
        if "math" not in tags or tags - _FLAT_MATH:
            texts.append(_words(formula))
            formula.replace_with("…")
    return " ".join(texts[::-1])


def _paragraphs(section: LexborNode) -> str:
    """Return a section's text with a line for each paragraph or row, and tabs within a row."""
    for row in section.css("tr")[::-1]:
        cells = filter(None, map(str.strip, row.text().split("\n")))
        row.replace_with("\n" + "".join(f"\t{cell}" for cell in cells) + "\n")
    return "\n".join(line.strip(" ") for line in section.text().split("\n") if line.strip())


def _take_heading(section: LexborNode) -> str:
    heading = next((child for child in section.iter() if child.tag in _HEADINGS), None)
    title = _words(heading) if heading else ""
    if heading:
        heading.decompose()
    return title


def _words(node: LexborNode) -> str:
    return " ".join(node.text().split())
