"""Headings and rules under which filtering left nothing."""

from __future__ import annotations

from sphinx_npu.filter.draft import Draft
from sphinx_npu.filter.scan.blocks import Block, Kind
from sphinx_npu.filter.tidy.containers import State, States


def prune(draft: Draft, blocks: list[Block], states: States) -> None:
    """Hide the headings whose sections were emptied, and the rules that now divide nothing."""
    title = next((b for b in blocks if b.kind is Kind.HEADING and states[b] is State.KEPT), None)
    # The next block that shows. Under a hidden heading, text joins the section above.
    following: Block | None = None
    for index, block in reversed(list(enumerate(blocks))):
        if states[block] is not State.KEPT or block.kind is Kind.FOOTNOTE:
            continue
        is_title = block is title and (block.level == 1 or index == 0)
        is_bare = following is None or 0 < following.level <= block.level
        if block.kind is Kind.HEADING and is_bare and not is_title and _lost(blocks, index, states):
            states[block] = State.LOST
            draft.hide_all(block.ranges)
            while index and blocks[index - 1].kind is Kind.LABEL:
                index -= 1
                draft.hide_all(blocks[index].ranges)
        else:
            following = block
    _prune_rules(draft, blocks, states)


def _lost(blocks: list[Block], heading: int, states: States) -> bool:
    """Return whether the filter took something from the section, as the author wrote it."""
    for index in range(heading + 1, len(blocks)):
        if 0 < blocks[index].level <= blocks[heading].level:
            break
        if states[blocks[index]] is State.LOST:
            return True
    return False


def _prune_rules(draft: Draft, blocks: list[Block], states: States) -> None:
    """Hide each horizontal rule that no longer stands between two blocks."""
    last: Block | None = None
    lost = False
    for block in blocks:
        if block.kind is Kind.RULE and not draft.is_hidden(block.start):
            if lost and (last is None or last.kind in {Kind.RULE, Kind.HEADING}):
                draft.hide_all(block.ranges)
            else:
                last, lost = block, False
        elif states[block] is State.KEPT:
            last, lost = block, False
        else:
            lost |= states[block] is State.LOST
    if lost and last and last.kind is Kind.RULE:
        draft.hide_all(last.ranges)
