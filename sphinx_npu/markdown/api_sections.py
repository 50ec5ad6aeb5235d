"""A page of many APIs, each with a support section of its own."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from sphinx_npu.filter.draft import Draft
from sphinx_npu.filter.scan.blocks import Block, Kind, walk
from sphinx_npu.filter.tidy.table_source import pipe_cells, pipe_lines
from sphinx_npu.markdown.headings import headings_of
from sphinx_npu.markdown.slugs import slugify
from sphinx_npu.markdown.support_section import HEADING, sections_of, support_of
from sphinx_npu.products.catalog import Catalog
from sphinx_npu.products.target import Target

#: What stands above a heading and belongs to it.
_LEAD = re.compile(r"\s*(?:<a\s[^<>]*>\s*</a>\s*|\([^()\s]+\)=\s*)*")
_NAME = re.compile(r"""<a\s[^<>]*?\b(?:id|name)\s*=\s*["']?([^"'\s<>]+)""")
_OWN_LINK = re.compile(r"[\s*]*+\[(?:[^\[\]\n]|\[[^\]\n]*\])*\]\(#([^()\s]+)\)")


class Api(NamedTuple):
    """One API of a page, and whether each product supports it."""

    #: That of its heading.
    line: int
    support: dict[str, bool]


class _ApiSection(NamedTuple):
    start: int
    end: int
    title: str
    support: dict[str, bool]


def apis_of(text: str, catalog: Catalog) -> list[Api]:
    """Return the APIs that have their own support section. Empty if the page has just one."""
    return [
        Api(text.count("\n", 0, section.start) + 1, section.support)
        for section in _sections(text, catalog)
    ]


def _sections(text: str, catalog: Catalog) -> Iterator[_ApiSection]:
    headings = list(headings_of(text)) if len(sections_of(text)) > 1 else []
    ends = [
        next(
            (later.start for later in headings[index + 1 :] if later.level <= each.level), len(text)
        )
        for index, each in enumerate(headings)
    ]
    stated: dict[int, str] = {}
    for index, each in enumerate(headings):
        above = (i for i in reversed(range(index)) if headings[i].level < each.level)
        if HEADING.search(each.title) and (api := next(above, None)) is not None:
            stated[api] = stated.get(api, "") + text[each.start : ends[index]]
    # The page's own section may stand beside those of its APIs.
    apis = [index for index in stated if index or ends[0] < len(text)]
    for index in apis if len(stated) > 1 else ():
        if support := support_of(stated[index], catalog):
            yield _ApiSection(headings[index].start, ends[index], headings[index].title, support)


def drop_apis(draft: Draft, blocks: list[Block], target: Target) -> None:
    """Hide the APIs that the target's products lack, and their entries in the page's overview."""
    names: set[str] = set()
    for section in _sections(draft.text, target.catalog):
        if all(section.support.get(each.label) is False for each in target.each_product()):
            start, end = _with_lead(draft, section.start), section.end
            draft.hide(start, end if end == len(draft.text) else _with_lead(draft, end))
            names.update(_NAME.findall(draft.text, start, draft.lines.around(section.start)[1]))
            names.add(slugify(section.title))
    for item in (block for block in walk(blocks) if block.kind is Kind.ITEM):
        if (link := _OWN_LINK.match(draft.text, item.inner)) and link[1] in names:
            draft.hide(item.start, item.end)
    for table in (block for block in walk(blocks) if block.kind is Kind.PIPE_TABLE):
        for line in pipe_lines(draft, table)[2:]:
            links = (_OWN_LINK.match(draft.text, *cell) for cell in pipe_cells(draft, line)[:1])
            if any(link and link[1] in names for link in links):
                draft.hide(*line)


def _with_lead(draft: Draft, heading: int) -> int:
    """Return where the anchors above a heading start."""
    index = draft.lines.index(heading)
    start = heading
    while index and _LEAD.fullmatch(draft.text, *(line := draft.lines.span(index - 1))):
        index, start = index - 1, line[0] if draft.text[slice(*line)].strip() else start
    return start


def lines_lacking(text: str, catalog: Catalog, products: Collection[str]) -> list[range]:
    """Return the line numbers of each API that none of the products has."""
    return [
        range(text.count("\n", 0, section.start) + 1, text.count("\n", 0, section.end - 1) + 2)
        for section in _sections(text, catalog)
        if all(section.support.get(product) is False for product in products)
    ]
