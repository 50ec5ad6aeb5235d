"""Headings and rules under which filtering left nothing."""

from __future__ import annotations

from itertools import islice

from sphinx_npu.markers.blocks import Block, Kind
from sphinx_npu.markers.draft import Draft
from sphinx_npu.markers.tidy.containers import State, States


def prune(draft: Draft, blocks: list[Block], states: States) -> None:
    headings = [index for index, block in enumerate(blocks) if block.kind is Kind.HEADING]
    title = next((index for index in headings if states[blocks[index]] is State.KEPT), None)
    for index in reversed(headings):
        heading = blocks[index]
        is_title = index == title and (heading.level == 1 or index == 0)
        if states[heading] is State.KEPT and not is_title and _emptied(blocks, index, states):
            states[heading] = State.LOST
            draft.hide_all(heading.ranges)
            while index and blocks[index - 1].kind is Kind.LABEL:
                index -= 1
                draft.hide_all(blocks[index].ranges)
    _prune_rules(draft, blocks, states)


def _emptied(blocks: list[Block], index: int, states: States) -> bool:
    """Whether the section lost content, and no text has come to stand under its heading."""
    level, lost, in_own_section = blocks[index].level, False, True
    for block in islice(blocks, index + 1, None):
        if block.kind is Kind.HEADING and block.level <= level:
            if states[block] is State.KEPT:
                break
            in_own_section = False
        elif states[block] is State.KEPT and block.kind is not Kind.FOOTNOTE:
            return False
        lost |= in_own_section and states[block] is State.LOST
    return lost


def _prune_rules(draft: Draft, blocks: list[Block], states: States) -> None:
    """A rule must stand between two things."""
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
