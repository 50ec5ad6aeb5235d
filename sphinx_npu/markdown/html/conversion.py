"""Raw HTML to markdown-it tokens, so that MyST renders it like the Markdown around it.

`to_html` writes a stretch of mixed HTML and Markdown as HTML alone, with placeholders for the
Markdown. An HTML5 parser repairs that as a browser would, and `to_tokens` walks the result.
"""

from __future__ import annotations

import re

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markdown_it.utils import EnvType

from sphinx_npu.markdown.html import tags
from sphinx_npu.markdown.html.to_html import HtmlWriter
from sphinx_npu.markdown.html.to_tokens import TokenReader

_DECLARATION = re.compile(r"\s*<[!?]")


def convert_block(md: MarkdownIt, env: EnvType, token: Token) -> list[Token]:
    """Return the tokens for a block of raw HTML, or the block itself if MyST should have it."""
    html = tags.OPAQUE.sub("", token.content)
    if not html.strip() or _DECLARATION.match(html) or _is_left_to_myst(md, html):
        return [token]
    if not md.options.get("forge") and (_is_message(md) or not tags.needs_repair(html)):
        return [token]
    writer = HtmlWriter(md, token.map[0] if token.map else 0)
    writer.add_block(token.content, env)
    return TokenReader(md, writer).blocks()


def convert_inline(md: MarkdownIt, tokens: list[Token]) -> list[Token]:
    """Return a run of inline tokens with its HTML tags turned into tokens."""
    writer = HtmlWriter(md, 0)
    writer.add_tokens(tokens)
    return TokenReader(md, writer).inlines()


def _is_message(md: MarkdownIt) -> bool:
    """Return whether the project translates raw HTML, which is then looked up as it is written."""
    return "raw" in md.options["document"].settings.env.config.gettext_additional_targets


def _is_left_to_myst(md: MarkdownIt, html: str) -> bool:
    enabled = md.options["myst_config"].enable_extensions if "myst_config" in md.options else ()
    if "html_admonition" in enabled and re.match(r"\s*<div[^<>]*admonition", html):
        return True
    return "html_image" in enabled and html.lstrip().startswith("<img")
