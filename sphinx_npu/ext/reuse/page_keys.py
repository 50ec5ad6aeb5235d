"""A key that is equal where two products make the same of a page, but for its support section."""

from __future__ import annotations

import re
from collections.abc import Set
from dataclasses import dataclass

from sphinx.application import Sphinx
from sphinx.config import Config

from sphinx_npu.digests import digest
from sphinx_npu.ext.domain import NpuDomain
from sphinx_npu.ext.html.support_notices import support_shown
from sphinx_npu.ext.reading.toctrees import place_of
from sphinx_npu.filter.scan.blocks import Syntax
from sphinx_npu.index.anchors import label_places
from sphinx_npu.markdown.support_section import HEADING
from sphinx_npu.project.product_tree import Filtered

#: Front matter, directives, roles and MyST's own kinds of link may reach beyond the page's text.
_NOT_PLAIN = re.compile(r"\A---|[`~:]{3}[ \t]*\{|\{[\w:+-]+\}`|(?:path|project|inv):[^\s:]")
#: List items and table rows, with nothing that could define, link or open anything.
_WORDS = r"[^\n<>\[\]{}`*$#\\=@]"
_LINE = rf"[ \t]*(?:(?:[-*] (?=.*[^\W_])|\|)(?:{_WORDS}|<term>{_WORDS}*+</term>)++)?\n"
_SECTION = re.compile(rf"^#{{1,6}} (.*)\n((?:{_LINE})++)(?=#{{1,6}} |\Z)", re.MULTILINE)
#: These show in the frame of a page, and not in its body.
_OF_THE_FRAME = re.compile(
    r"npu_target|project|version|release|html_(?:title|short_title|baseurl|context|theme_options)"
)


@dataclass(frozen=True)
class PageKey:
    #: A digest of all that goes into the page's doctree, without its gaps.
    page: str
    #: A digest of what goes into the gaps.
    filling: str
    #: The line of the heading under which the statement stands.
    heading: int | None


def key_of(app: Sphinx, page: str, filtered: Filtered) -> PageKey | None:
    """Return a page's key, or None if each product must read the page for itself."""
    build = NpuDomain.of(app.env).build
    tree = build.tree
    if not build.shares_pages or page in build.generated or build.index.apis(page):
        return None
    path = tree.sources.pages[page]
    selection = filtered.files.get(path)
    if selection is None or tree.sources.syntax_of(path) is not Syntax.MARKDOWN:
        return None
    text = selection.text
    if filtered.audiences or selection.used_tags or page == app.config.root_doc:
        return None
    if not _is_plain(text, app.config):
        return None

    found = next((each for each in _SECTION.finditer(text) if HEADING.search(each[1])), None)
    start, end = found.span(2) if found else (0, 0)
    first, last = text.count("\n", 0, start), text.count("\n", 0, end)
    numbers = selection.line_numbers or list(range(1, text.count("\n") + 1))
    headings = [(line and selection.source_line(line), title) for line, title in selection.headings]
    support = support_shown(app, page)
    rest = text[:start], text[end:], numbers[:first], numbers[last:], headings, selection.findings
    return PageKey(
        page=digest(page, rest, support is None, place_of(build, page)),
        filling=digest(text[start:end], support, build.language_of(page)),
        heading=first if found else None,
    )


def _is_plain(text: str, config: Config) -> bool:
    signs = [rf"[`~]{{3}}[ \t]*{re.escape(name)}" for name in config.myst_fence_as_directive]
    if "substitution" in config.myst_enable_extensions:
        signs.append(re.escape(2 * config.myst_sub_delimiters[0]))
    has_markup = _NOT_PLAIN.search(text) or any(re.search(sign, text) for sign in signs)
    # Whether a label is a duplicate depends on which other pages the product has.
    return not has_markup and not any(label_places(text))


def settings_digest(config: Config) -> str:
    """Return a digest of the settings that two products must share."""
    return digest(
        *(
            (each.name, sorted(each.value) if isinstance(each.value, Set) else each.value)
            for each in config
            if each.rebuild in {"env", "html", True} and not _OF_THE_FRAME.fullmatch(each.name)
        )
    )
