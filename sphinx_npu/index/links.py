"""Find the links, pictures and files that a page names, with their places in its source."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from enum import Enum, auto
from functools import cache
from html import unescape
from itertools import pairwise
from typing import Any, NamedTuple

from markdown_it import MarkdownIt, helpers, rules_inline
from markdown_it.rules_inline import StateInline

from sphinx_npu.filter.directive_files import includes
from sphinx_npu.filter.draft import MARKUP, Draft, Range, with_masks
from sphinx_npu.filter.scan.base_parser import new_parser
from sphinx_npu.filter.scan.blocks import Block, Kind, Syntax, walk
from sphinx_npu.filter.scan.quoting import spans_of_code
from sphinx_npu.filter.tidy.link_definitions import markdown_definitions
from sphinx_npu.markdown.html import tags
from sphinx_npu.markdown.rules import dollar_math, paths
from sphinx_npu.markdown.urls import is_remote
from sphinx_npu.project.repository import FILE_ADDRESS

#: Stands for the characters of a marker, since an address may hold no control character.
_GAP = "\u2e31"
#: It starts with signs, which are quicker to look for than the names of the attributes.
_MAY_LINK = re.compile(r"\]\(|=(?:(?<=(?i:ref|src|set|ter|ata)=)|(?<=[FfCcTtRrAa\s]\s=))")
_CELL_EDGE = re.compile(r"</?t[dhr]\b", re.IGNORECASE)
_VERBATIM = re.compile(r"<(code|pre)\b(?:[^<]|<(?!/?\1\b|a\s))*+(?=</\1>)", re.IGNORECASE)
_END_TAG = re.compile(r"</a\s*>", re.IGNORECASE)


class LinkKind(Enum):
    """What a page does with an address."""

    LINK = auto()
    PICTURE = auto()
    #: A page's name, without a suffix.
    DOC = auto()
    LABEL = auto()
    #: A file that is published as it is: a download, or code.
    COPY = auto()
    #: A file that becomes part of the page.
    INCLUDE = auto()
    #: A file that is shown as an example of a page's source.
    EXAMPLE = auto()
    #: The file of a `<video>` or the like or a `<source>`.
    MEDIA = auto()
    #: The file of a `<script>` or the like, which is neither copied nor checked.
    OTHER = auto()


_ROLES = {"doc": LinkKind.DOC, "ref": LinkKind.LABEL, "download": LinkKind.COPY}
_TAGS = dict.fromkeys(tags.MEDIA, LinkKind.MEDIA) | {"a": LinkKind.LINK, "img": LinkKind.PICTURE}
_DIRECTIVES = {"image": LinkKind.PICTURE, "figure": LinkKind.PICTURE, "video": LinkKind.OTHER}


class LinkSource(NamedTuple):
    """A link as it is written, with its ranges in the source."""

    kind: LinkKind
    address: str
    #: Where the address stands, or else the link that has it from a definition.
    span: Range
    #: For a link with text of its own: the whole of it, and that text.
    whole: Range = (0, 0)
    text: Range = (0, 0)


def find_links(draft: Draft, blocks: list[Block]) -> list[LinkSource]:
    """Return the local links, and those to a file on a forge, in the text of every product."""
    found = [*_of_markdown(draft, blocks), *_of_sphinx(draft, blocks)]
    return [link for link in found if link.address and _may_be_ours(link)]


def _may_be_ours(link: LinkSource) -> bool:
    is_of_forge = link.kind is LinkKind.LINK and FILE_ADDRESS.match(link.address)
    return bool(is_of_forge) or not is_remote(link.address)


def _of_markdown(draft: Draft, blocks: list[Block]) -> Iterator[LinkSource]:
    md, source = _parser(), draft.full.replace(MARKUP, _GAP)
    env: dict[str, Any] = {}
    for definition in markdown_definitions(draft, blocks):
        md.block.parse(definition[0], md, env, [])
    for block in walk(blocks) if env or _MAY_LINK.search(source) else ():
        for start, text in _inline_texts(draft, source, block):
            if not (_MAY_LINK.search(text) or ("references" in env and "]" in text)):
                continue
            env.update(text=text, offset=start, links=[], is_html=block.kind is Kind.HTML)
            md.inline.parse(text, md, env, [])
            yield from env["links"]


def _inline_texts(draft: Draft, source: str, block: Block) -> Iterator[tuple[int, str]]:
    """Yield each stretch that is parsed by itself, with its offset."""
    if block.syntax is not Syntax.MARKDOWN:
        return
    if block.kind in {Kind.PARAGRAPH, Kind.HEADING}:
        yield block.start, source[block.start : block.end]
    elif block.kind is Kind.PIPE_TABLE:
        yield from (
            (start, source[start:end]) for start, end in draft.lines.split(*block.ranges[0])
        )
    elif block.kind is Kind.HTML:
        html = source[block.start : block.end]
        html = with_masks(html, (match.span() for match in tags.OPAQUE.finditer(html)), " ")
        edges = [0, *(match.start() for match in _CELL_EDGE.finditer(html)), len(html)]
        yield from ((block.start + start, html[start:end]) for start, end in pairwise(edges))


@cache
def _parser() -> MarkdownIt:
    """Return a parser with the build's inline rules, which also notes where each link stands."""
    md = new_parser().use(paths.plugin).use(dollar_math.plugin)
    md.disable(["emphasis", "strikethrough", "myst_role", "footnote_ref", "footnote_def"])
    md.normalizeLink = str  # type: ignore[method-assign,assignment]
    md.inline.ruler.at("link", _noting(rules_inline.link, LinkKind.LINK))
    md.inline.ruler.at("image", _noting(rules_inline.image, LinkKind.PICTURE))
    md.inline.ruler.at("html_inline", _tag)
    return md


def _note(state: StateInline, kind: LinkKind, address: str, *places: Range) -> None:
    if state.src is state.env["text"]:  # Not in a picture's description.
        offset = state.env["offset"]
        ranges = [(offset + start, offset + end) for start, end in places]
        state.env["links"].append(LinkSource(kind, address.replace(_GAP, "").strip(), *ranges))


def _noting(
    rule: Callable[[StateInline, bool], bool], kind: LinkKind
) -> Callable[[StateInline, bool], bool]:
    def noting(state: StateInline, silent: bool) -> bool:
        start, known = state.pos, len(state.tokens)
        if not rule(state, silent):
            return False
        if not silent:
            token = next(t for t in state.tokens[known:] if t.type in {"link_open", "image"})
            address = str(token.attrs.get("href", token.attrs.get("src")))
            bracket = start + (kind is LinkKind.PICTURE)
            text = bracket + 1, helpers.parseLinkLabel(state, bracket)
            is_inline = state.src[state.pos - 1] == ")"
            span = (text[1] + 2, state.pos - 1) if is_inline else (start, state.pos)
            # In raw HTML, `[0, 1](closed)` is no link.
            if not state.env["is_html"] or tags.LIKE_AN_ADDRESS.search(address):
                _note(state, kind, address, span, (start, state.pos), text)
        return True

    return noting


def _tag(state: StateInline, silent: bool) -> bool:
    """Parse an HTML tag as loosely as a browser does, and note its addresses."""
    place = state.src, state.pos, state.posMax
    if state.src[state.pos] != "<":
        return False
    if skipped := tags.OPAQUE.match(*place) or _VERBATIM.match(*place):
        state.pos = skipped.end()
        return True
    if not (tag := tags.TAG.match(*place)):
        return False
    kind = _TAGS.get(tag["name"].lower(), LinkKind.OTHER)
    closing = _END_TAG.search(state.src, tag.end()) if kind is LinkKind.LINK else None
    text = [(tag.start(), closing.end()), (tag.end(), closing.start())] if closing else []
    for _, (start, end) in () if silent else tags.addresses(tag):
        _note(state, kind, unescape(state.src[start:end]), (start, end), *text)
    state.pos = tag.end()
    return True


def _of_sphinx(draft: Draft, blocks: list[Block]) -> Iterator[LinkSource]:
    has_roles = re.search(r"(?:doc|ref|download)[}:]`", draft.full)
    for block in walk(blocks):
        for role in spans_of_code(block, draft.text, draft.lines) if has_roles else ():
            if kind := _ROLES.get(role.role):
                before, _, target = role.content.removesuffix(">").rpartition("<")
                start = role.content_start + len(before) + ("<" in role.content)
                yield LinkSource(kind, target.strip(), (start, start + len(target)))
        if block.kind is Kind.DIRECTIVE and (kind := _DIRECTIVES.get(block.name)):
            yield LinkSource(kind, block.argument, (block.inner, block.inner + len(block.argument)))
    for include in includes(draft, blocks):
        shown = LinkKind.EXAMPLE if include.is_example else LinkKind.COPY
        yield LinkSource(
            LinkKind.INCLUDE if include.parsed_as else shown, include.target, include.range
        )
