"""Repair what hiding left behind, so that the page reads as if written for one product.

Every pass acts only where something is hidden: what the author left empty stays.
"""

from __future__ import annotations

from sphinx_npu.filter.draft import HIDDEN, Draft
from sphinx_npu.filter.scan.blocks import Block
from sphinx_npu.filter.tidy import (
    containers,
    html_tables,
    link_definitions,
    lists,
    prose,
    sections,
    text_tables,
)
from sphinx_npu.products.catalog import Catalog


def tidy(draft: Draft, blocks: list[Block], catalog: Catalog) -> None:
    """Run every repair on a draft, in order."""
    if HIDDEN in draft.view():
        prose.restore_frames(draft, blocks)
        prose.drop_emptied_wrappers(draft, blocks)
        html_tables.tidy(draft, blocks, catalog)
        view = draft.view()
        cut = [block for block in blocks if view.find(HIDDEN, block.start, block.end) >= 0]
        text_tables.tidy(draft, cut, catalog)
        prose.close_gaps(draft, cut)
        containers.drop_unused_footnotes(draft, blocks)
        states = containers.prune(draft, blocks)
        if prose.drop_emptied_wrappers(draft, blocks):
            states = containers.prune(draft, blocks)
        lists.repair(draft, blocks, states)
        sections.prune(draft, blocks, states)
    if HIDDEN in draft.view() or draft.included:
        link_definitions.drop_unused(draft, blocks)
    text_tables.realign(draft, blocks)
