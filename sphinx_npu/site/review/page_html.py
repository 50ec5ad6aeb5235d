"""A page's Markdown as HTML, without Sphinx. Its raw HTML is still in it: see `elements`."""

from __future__ import annotations

import re
from collections.abc import Iterable
from contextlib import suppress
from html import escape

from markdown_it.token import Token

from sphinx_npu.markdown.cjk import NO_SPACE
from sphinx_npu.markdown.diagrams import DiagramError, diagram_html
from sphinx_npu.markdown.dialect import forge_blocks

#: Elements that hold TeX.
INLINE_FORMULA, DISPLAY_FORMULA = "npu-formula", "npu-display-formula"
#: For the tokens of our rules, which have no tag.
_TAGS = {
    "paragraph": "p",
    "bullet_list": "ul",
    "ordered_list": "ol",
    "list_item": "li",
    "html_table": "table",
    "html_caption": "caption",
    "html_row": "tr",
    "html_cell": "td",
    "footnote_reference": "blockquote",
    "link": "a",
    "strong": "strong",
    "em": "em",
    "s": "s",
    "subscript": "sub",
    "superscript": "sup",
}
_DIRECTIVE = re.compile(r"\{([\w:-]+)\}\s*(.*)")
#: The directives whose content is Markdown. Any other is shown as it is written.
_PROSE = re.compile(
    r"admonition|attention|caution|danger|error|hint|important|note|seealso|tip|warning|deprecated"
    r"|version\w+|(?:npu:)?only|container|div|dropdown|figure|table|tab-\w+|grid[\w-]*|card|topic"
)
_MAX_DEPTH = 10


def page_html(text: str, depth: int = 0) -> str:
    """`depth` is the number of directives around the text."""
    return _html(forge_blocks(text), depth)


def _html(tokens: Iterable[Token], depth: int) -> str:
    return "".join(_tag(token) if token.nesting else _leaf(token, depth) for token in tokens)


def _tag(token: Token) -> str:
    kind, meta = token.type.rpartition("_")[0], token.meta
    name = "th" if meta.get("is_header") else _TAGS.get(kind, token.tag)
    if token.hidden or not name:
        return ""
    if token.nesting < 0:
        return f"</{name}>"
    spans = {"rowspan": meta["rows"], "colspan": meta["columns"]} if kind == "html_cell" else {}
    attributes = "".join(f' {k}="{escape(str(v))}"' for k, v in (token.attrs | spans).items())
    alert, title = meta.get("alert", ("", ""))
    return f"<{name}{attributes}>{_title(title or alert.capitalize() or meta.get('label', ''))}"


def _leaf(token: Token, depth: int) -> str:
    text = escape(token.content)
    match token.type:
        case "inline":
            return NO_SPACE.sub("", _html(token.children or [], depth))
        case "html_block" | "html_inline":
            return token.content
        case "fence" | "colon_fence" | "code_block" | "front_matter":
            return _fence(token, depth)
        case "math_block" | "math_inline_double":
            return f"<{DISPLAY_FORMULA}>{text}</{DISPLAY_FORMULA}>"
        case "math_inline":
            return f"<{INLINE_FORMULA}>{text}</{INLINE_FORMULA}>"
        case "code_inline" | "myst_role":
            return f"<code>{text}</code>"
        case "image":
            alt = escape("".join(child.content for child in token.children or []))
            return f'<img src="{escape(str(token.attrs["src"]))}" alt="{alt}">'
        case "footnote_ref":
            return f"<sup>{escape(token.meta['label'])}</sup>"
        case _:
            fixed = {"softbreak": "\n", "hardbreak": "<br>", "hr": "<hr>", "anchor": ""}
            return fixed.get(token.type, text)


def _fence(token: Token, depth: int) -> str:
    language = token.info.strip()
    if language in {"math", "{math}"}:
        return _leaf(token.copy(type="math_block"), depth)
    if language in {"mermaid", "{mermaid}"}:
        with suppress(DiagramError):  # The site shows its source too.
            return diagram_html(token.content)
    code = f"<pre>\n{escape(token.content)}</pre>" * bool(token.content)
    if not (directive := _DIRECTIVE.fullmatch(language)):
        return code
    is_prose = _PROSE.fullmatch(directive[1]) and depth < _MAX_DEPTH
    body = page_html(token.content, depth + 1) if is_prose else code
    return f"<blockquote>{_title(' '.join(directive.groups()))}{body}</blockquote>"


def _title(text: str) -> str:
    return f"<p><strong>{escape(text.strip())}</strong></p>" if text else ""
