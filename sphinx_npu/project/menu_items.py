"""Read the links of a menu from its lists, tables, headings and toctrees."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from html import unescape
from itertools import islice

from sphinx_npu.filter.directive_files import toctree_entries
from sphinx_npu.filter.draft import Draft, Range, unmasked
from sphinx_npu.filter.scan.blocks import Block, Kind, walk
from sphinx_npu.filter.scan.code_spans import without_escapes
from sphinx_npu.filter.tidy.table_source import html_tables, pipe_cells, pipe_lines

TOCTREE = re.compile(r"^[ \t>]*(?:[`~:]{3,}\s*\{toctree\}|\.\. toctree::|:toctree:)", re.MULTILINE)
MENU_NAME = re.compile(r"(?:.*/)?(?:_?sidebar|summary|toc|menu(?:[_-].*)?|.*[_-]menu)", re.I)
_LINK_ITEM = re.compile(r"[ \t]*(?:[-*+]|\d+[.)])[ \t]+[^\w\[<]*(?:\[|<a\s)")
#: Looser than Markdown, so that a hidden entry with a typo in it still hides its page.
_LINK = (
    r"(?:\[(?P<text>(?:\\.|\[[^\]]*\]|[^\]\\])*)\]"
    r"\(\s*(?:<(?P<bracketed>[^>]*)>|(?P<bare>(?:\\.|\([^()]*\)|(?! ')[^()\"])*))[^()]*\)?"
    r"|\[(?P<named>[^\[\]]+)\]\[(?P<label>[^\[\]]*)\](?!\()"
    r"""|<a\s[^>]*?href=["'](?P<href>[^"']*)[^>]*>(?P<inner>.*?)</a>)"""
)
_LEADING_LINK = re.compile(rf"(?:[^\w\[<!]|[\d_])*{_LINK}", re.IGNORECASE)
_NEXT_LINK = re.compile(rf"(?:[^\w\[<!]|</?(?:br|p|b|li|ul|strong)\b[^<>]*>)*{_LINK}", re.I | re.S)
#: As in `入门：[指南](guide.md)`.
_LABELLED_LINK = re.compile(rf"(?P<lead>[^\[<\n:：]{{1,30}})[:：][\s*]*{_LINK}\W*", re.IGNORECASE)
_DEFINITION = re.compile(r"^ {0,3}\[([^\]\n]+)\]:[ \t]*<?([^\s<>]+)", re.MULTILINE)
_LINK_CELL = re.compile(r"(?:\||<td[^<>]*>)[\s*]*+(?:<p[^<>]*>)?(?:\[[^\n]{0,200}?\]\(|<a href)")
_ROW = re.compile(r"^[ \t]*\||<tr", re.MULTILINE)
_MARKUP = re.compile(r"\\([\W_])|\*\*|`|</?(?:a|b|strong|term|span|code|br)\b[^<>]*>")
_DECORATION = re.compile(r"^[^\w(\[（《“\"'.]+|[\s#:：]+$")
_MAX_GROUP_TITLE = 60
_LEAST_ROWS = 5


@dataclass(frozen=True)
class MenuItem:
    """An entry of a menu as it is written: its title, its address and those below it."""

    title: str
    #: None for an item that only names a group.
    address: str | None
    children: tuple[MenuItem, ...] = ()
    #: For `[text][label]`, until the address is looked up.
    label: str = field(default="", kw_only=True)
    #: What it is written as: an item of a list, a cell, a heading, a paragraph or a toctree's line.
    kind: Kind = Kind.ITEM


def each_item(items: Iterable[MenuItem]) -> Iterator[MenuItem]:
    for item in items:
        yield item
        yield from each_item(item.children)


def is_link_list(text: str) -> bool:
    """Return whether a page is little but a list of links."""
    # Every page is asked, and nearly all can be told by their first lines.
    most = 3 * (text.count("[") + text.count("<a")) // 2 + 2
    counted = (line for line in text.splitlines() if line.lstrip()[:1] not in "#<")
    if len(lines := list(islice(counted, most))) == most:
        return False
    links = sum(bool(_LINK_ITEM.match(line)) for line in lines)
    return links > 0 and len(lines) - links <= max(1, links // 2)


def is_link_table(text: str) -> bool:
    """Return whether most rows of a page lead to other pages, and it has no code."""
    if "```" in text or text.count(".md") < _LEAST_ROWS:
        return False
    return len(_LINK_CELL.findall(text)) >= max(_LEAST_ROWS, len(_ROW.findall(text)) / 2)


def read_items(draft: Draft, blocks: list[Block], view: str) -> tuple[MenuItem, ...]:
    """Return a menu's items in order, each under its heading. `view` is its masked text."""
    found = [(block.start, item) for block in blocks for item in _of_block(block, view)]
    for (start, _), cells in table_rows(draft, blocks):
        links = (link for first, last in cells for link, _ in cell_links(view[first:last]))
        found += [(start, link) for link in links]
    for entry in toctree_entries(draft, blocks):
        if text := unmasked(view[entry.line.start : entry.line.end]).strip():
            title = text.rpartition("<")[0].strip()
            found.append((entry.line.start, MenuItem(title, entry.target, kind=Kind.LINE)))
    sections: list[tuple[MenuItem | None, list[MenuItem]]] = [(None, [])]
    title_block = next((b for b in blocks if b.kind is Kind.HEADING and b.level == 1), None)
    for start, item in sorted(found, key=lambda each: each[0]):
        if item.kind is not Kind.HEADING:
            sections[-1][1].append(item)
        else:
            sections.append((None if title_block and start == title_block.start else item, []))
    items: list[MenuItem] = []
    for heading, below in sections:
        is_group = heading and (heading.address or heading.label or below)
        items += [replace(heading, children=tuple(below))] if heading and is_group else below
    return tuple(with_address(item, draft.text) for item in items)


def with_address(item: MenuItem, page: str) -> MenuItem:
    """Return an item with the addresses that the page's link definitions give its labels."""
    address = _definitions(page).get(item.label) if item.label else item.address
    children = tuple(with_address(child, page) for child in item.children)
    return replace(item, address=address, label="", children=children)


@lru_cache(maxsize=2)
def _definitions(page: str) -> dict[str, str]:
    return {label.casefold(): address for label, address in _DEFINITION.findall(page)}


def _of_block(block: Block, view: str) -> Sequence[MenuItem]:
    if block.kind is Kind.HEADING:
        text = unmasked(view[block.inner : block.end]).partition("\n")[0]
        item = leading_link(text) or MenuItem(_DECORATION.sub("", plain_title(text)), None)
        return [replace(item, kind=Kind.HEADING)] if item.title else []
    if block.kind is Kind.PARAGRAPH:
        links = list(cell_links(text := view[block.start : block.end]))
        is_all_links = links and not re.search(r"\w", text[links[-1][1][1] :])
        return [replace(link, kind=Kind.PARAGRAPH) for link, _ in links if is_all_links]
    return _list_items([block], view)


def table_rows(draft: Draft, blocks: list[Block]) -> Iterator[tuple[Range, list[Range]]]:
    """Yield the range of each row of a page's tables, with the ranges of its cells."""
    for table in (block for block in walk(blocks) if block.kind is Kind.PIPE_TABLE):
        yield from ((line, pipe_cells(draft, line)) for line in pipe_lines(draft, table)[2:])
    for html in html_tables(draft, blocks):
        yield from ((row.whole, [cell.content for cell in row.cells]) for row in html.rows)


def cell_links(view: str) -> Iterator[tuple[MenuItem, Range]]:
    """Yield the links with which a cell starts, each with a range that takes in its separator."""
    position = 0
    while link := _NEXT_LINK.match(view, position):
        position = link.end()
        item = _item_of(link, Kind.CELL)
        if (item.address or item.label) and not item.title.startswith("!["):
            yield item, link.span()


def _list_items(blocks: Sequence[Block], view: str) -> tuple[MenuItem, ...]:
    """Return the items that start with a link, and those that group such items.

    The children of a hidden item move up.
    """
    items: list[MenuItem] = []
    for block in blocks:
        children = _list_items(block.children, view) if block.children else ()
        if block.kind is Kind.ITEM:
            texts = (b for b in block.children if b.kind in {Kind.PARAGRAPH, Kind.HEADING})
            first = next(texts, None)
            text = unmasked(view[first.inner : first.end]).strip() if first else ""
            items += _items(text, children)
        else:
            items += children
    return tuple(items)


@lru_cache(maxsize=1 << 14)
def leading_link(text: str) -> MenuItem | None:
    """Return the link with which a list item's text starts."""
    link = _LEADING_LINK.match(text)
    return link and _item_of(link, Kind.ITEM)


def labelled_link(text: str) -> MenuItem | None:
    """Return the link in text such as `入门：[指南](guide.md)`, with the label as its title."""
    if link := _LABELLED_LINK.fullmatch(text):
        return replace(_item_of(link, Kind.PARAGRAPH), title=plain_title(link["lead"]))
    return None


def _item_of(link: re.Match[str], kind: Kind) -> MenuItem:
    if link["named"]:
        label = unmasked(link["label"] or link["named"]).casefold()
        return MenuItem(plain_title(unmasked(link["named"])), None, kind=kind, label=label)
    address = unmasked(link["bracketed"] or link["bare"] or link["href"] or "")
    title = plain_title(unmasked(link["text"] or link["inner"] or ""))
    return MenuItem(title, unescape(without_escapes(address.strip())), kind=kind)


def _items(text: str, children: tuple[MenuItem, ...]) -> Sequence[MenuItem]:
    if link := leading_link(text):
        return [replace(link, children=children)]
    if not children and (link := labelled_link(text)):
        return [link]
    title = plain_title(text.partition("\n")[0]).rstrip(":：")
    is_group = children and 0 < len(title) <= _MAX_GROUP_TITLE
    return [MenuItem(title, None, children)] if is_group else children


def plain_title(text: str) -> str:
    """Return a title without its Markdown and HTML markup."""
    return unescape(_MARKUP.sub(lambda match: match[1] or "", text)).strip()
