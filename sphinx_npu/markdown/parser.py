"""MyST's markdown-it parser, with our rules and our renderer."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache

from docutils import nodes
from markdown_it import MarkdownIt
from myst_parser.config.main import MdParserConfig, TopmatterReadError, read_topmatter
from myst_parser.mdit_to_docutils.sphinx_ import SphinxRenderer
from myst_parser.parsers.mdit import create_md_parser

from sphinx_npu.filter.scan.base_parser import MAX_NESTING
from sphinx_npu.markdown.dialect import FORGE_REPAIRS, REPAIRS
from sphinx_npu.markdown.renderer import ForgeRenderer
from sphinx_npu.markdown.rules import common_mistakes, definitions, outline
from sphinx_npu.markdown.slugs import Slugs

_FRONT_MATTER = re.compile(r"---+\s*\n(?:---|[\w\"-]+:)")


@dataclass
class PageOptions:
    """What the rules and the renderer need to know of the page that is being parsed."""

    source: str
    forge: bool
    has_repairs: bool
    #: For a page without a heading. Empty if the text is not a whole page.
    title: str
    #: See `Slugs`.
    headings: Iterable[tuple[int | None, str]]
    #: The labels of the page's footnotes. A translation is parsed apart from their definitions.
    footnotes: set[str]
    #: Its link definitions, likewise.
    definitions: dict[str, object]
    #: Whether no product sees both of two blocks.
    are_exclusive: Callable[[nodes.Element, nodes.Element], bool]
    #: Gives a link's address in an included file as the including page would write it.
    rebase: Callable[[SphinxRenderer, str], str]
    #: Filters text that comes from elsewhere than the page.
    filter: Callable[[str], str]


def extended_parser(
    page: PageOptions, text: str, config: MdParserConfig, renderer: type[SphinxRenderer]
) -> MarkdownIt:
    """Return MyST's parser for one text, with our rules and our subclass of the renderer."""
    md = create_md_parser(config, _extended(renderer))
    md.options.update(maxNesting=MAX_NESTING, forge=page.forge, page=page)
    md.options[common_mistakes.FOOTNOTES] = page.footnotes
    for rule in (*(REPAIRS if page.has_repairs else ()), *(FORGE_REPAIRS if page.forge else ())):
        md.use(rule.plugin)
    try:
        front_matter = read_topmatter(text) or {}
    except TopmatterReadError:
        front_matter = {}  # The renderer reports it.
    if page.forge:
        md.use(definitions.plugin).enable("strikethrough")
        # A line that starts with % or +++ would vanish.
        md.disable(["myst_line_comment", "myst_block_break"], ignoreInvalid=True)
        if not front_matter and not _FRONT_MATTER.match(text):
            md.disable("front_matter", ignoreInvalid=True)  # It is a rule.
    md.options["slugs"] = Slugs((n, _plain(md, title)) for n, title in page.headings)
    if page.forge and page.title and not (config.title_to_header and "title" in front_matter):
        md.options[outline.FALLBACK_TITLE] = str(front_matter.get("title") or page.title)
    return md


@cache
def _extended(renderer: type[SphinxRenderer]) -> type[SphinxRenderer]:
    return (
        ForgeRenderer
        if renderer is SphinxRenderer
        else type("Renderer", (ForgeRenderer, renderer), {})
    )


def _plain(md: MarkdownIt, title: str) -> str:
    """Return a heading's text, without its markup."""
    if title.isalnum():
        return title
    [inline] = md.parseInline(title)
    texts = {"text", "code_inline", "myst_role", "math_inline"}
    tokens = (token for token in inline.children or [] if token.type in texts | {"emoji"})
    return "".join(token.markup if token.type == "emoji" else token.content for token in tokens)
