"""Take the entries of withheld pages out of a menu's own text."""

from __future__ import annotations

from collections.abc import Callable

from sphinx_npu.filter.draft import Draft
from sphinx_npu.filter.scan.blocks import Block, Kind, walk
from sphinx_npu.project.menu_items import (
    MenuItem,
    cell_links,
    labelled_link,
    leading_link,
    table_rows,
)


def drop_list_items(draft: Draft, blocks: list[Block], is_gone: Callable[[MenuItem], bool]) -> None:
    """Hide each list item that starts with a link to a page that is gone."""
    for item in walk(blocks):
        first = item.children[0] if item.kind is Kind.ITEM and item.children else None
        text = draft.result(first.start, first.end).strip() if first else ""
        if (link := leading_link(text) or labelled_link(text)) and is_gone(link):
            # Its sublist stays, and moves up.
            for child in item.children:
                draft.hide_all([] if child.kind is Kind.LIST else child.ranges)


def drop_rows(draft: Draft, blocks: list[Block], is_gone: Callable[[MenuItem], bool]) -> None:
    """Hide each row whose links are all gone. Any other row only loses those links."""
    for row, cells in table_rows(draft, blocks):
        links = [
            (link, (start + first, start + last))
            for start, end in cells
            for link, (first, last) in cell_links(draft.view(start, end))
        ]
        gone = [span for link, span in links if is_gone(link)]
        draft.hide_all([row] if gone and len(gone) == len(links) else gone)
