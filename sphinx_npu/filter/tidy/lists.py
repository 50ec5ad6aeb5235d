"""Lists that lost items: bullets without a first line, orphaned children, and numbering."""

from __future__ import annotations

import re
from collections.abc import Iterator

from sphinx_npu.filter.draft import HIDDEN, MARKUP, Draft, unmasked
from sphinx_npu.filter.scan.blocks import Block, Kind, Syntax
from sphinx_npu.filter.tidy.containers import State, States

_NUMBER = re.compile(r"\(?(?P<number>\d+|[a-zA-Z])(?P<rest>[.)] *)")
_INDENT = re.compile(rf"(?:[ \t{MARKUP}]*>)*+(?P<spaces>[ \t{MARKUP}]*+)")


def repair(draft: Draft, blocks: list[Block], states: States) -> None:
    """Mend the bullets, the indentation and the numbers of the lists that lost text."""
    numbering = _Numbering(draft)
    has_sibling = False
    for block in _without_only(blocks):
        repair(draft, block.children, states)
        if block.kind is not Kind.LIST:
            has_sibling &= states[block] is not State.KEPT
            numbering.is_interrupted |= states[block] is State.KEPT
            continue
        for item in block.children:
            survives = states[item] is State.KEPT
            if survives and item.kind is Kind.ITEM:
                survives = _mend_bullet(draft, item, states, has_sibling)
            numbering.count(item, survives)
            has_sibling |= survives


def _without_only(blocks: list[Block]) -> Iterator[Block]:
    """Yield the blocks with each `only` unwrapped, since a list runs on through one."""
    for block in blocks:
        yield from _without_only(block.children) if block.name == "only" else [block]


def _mend_bullet(draft: Draft, item: Block, states: States, has_sibling: bool) -> bool:
    """Restore, move or drop an item's bullet, and return whether the item keeps one."""
    line_end = draft.lines.around(item.start)[1]
    first_line = draft.view(item.inner, line_end)
    if unmasked(first_line).strip():
        draft.restore(item.start, item.inner)
        return True
    if draft.is_hidden(item.start):
        # Another product's wording of the same item usually stands above, and takes the rest.
        if not has_sibling:
            _dedent(draft, item)
        return False
    kept = [child for child in item.children if states[child] is State.KEPT]
    if not first_line or not kept or item.syntax is Syntax.RST:
        return True
    bullet = draft.text[item.start : item.inner]
    is_row = any(cell.kind is Kind.CELL for cell in kept[0].children)
    draft.hide(item.start, item.inner)
    if kept[0].kind is Kind.LIST and not is_row:
        _dedent(draft, item)
        return False
    for start, end in draft.lines.split(line_end + 1, item.end):
        if draft.result(start, end).strip(" \t>"):
            _put_bullet(draft, item, bullet, start)
            break
    return True


def _indent_offsets(draft: Draft, line_start: int) -> list[int]:
    indent = _INDENT.match(draft.full, line_start)
    assert indent is not None
    return [i for i in range(*indent.span("spaces")) if draft.view(i, i + 1) in " \t"]


def _put_bullet(draft: Draft, item: Block, bullet: str, line_start: int) -> None:
    own_line = draft.lines.around(item.start)[0]
    depth = len(_indent_offsets(draft, own_line))
    spaces = _indent_offsets(draft, line_start)[depth : depth + len(bullet)]
    if spaces:
        draft.replace(spaces[0], spaces[-1] + 1, bullet)
    else:
        view = draft.view(*draft.lines.around(line_start))
        draft.insert(line_start + len(view) - len(view.lstrip(f" \t>{HIDDEN}{MARKUP}")), bullet)


def _dedent(draft: Draft, item: Block) -> None:
    for start, _ in draft.lines.split(item.start, item.end)[1:]:
        if draft.result(*draft.lines.around(start)).strip(" \t>"):
            for offset in _indent_offsets(draft, start)[item.start - item.inner :]:
                draft.erase(offset, offset + 1)


class _Numbering:
    """Closes the gaps in counted lists, also in one that a table or a picture interrupts.

    Items of different products may have the same number.
    """

    def __init__(self, draft: Draft) -> None:
        self.draft = draft
        #: The number of the last item that is kept, as it is written and as it is shown.
        self.written: int | None = None
        self.shown = 0
        #: The numbers of the items that were lost since.
        self.lost: set[int] = set()
        self.is_letter = False
        #: Whether the product sees another block after the last item.
        self.is_interrupted = False

    def count(self, item: Block, survives: bool) -> None:
        match = _NUMBER.match(self.draft.text, item.start, item.inner)
        if not match:
            return
        is_letter = match["number"].isalpha()
        number = ord(match["number"]) if is_letter else int(match["number"])
        is_first = match["number"] in {"0", "1", "a", "A"}
        if is_letter != self.is_letter or (is_first and self.is_interrupted):
            self.written, self.lost, self.is_letter = None, set(), is_letter
        if not survives:
            self.lost.add(number)
            return
        shown = self._shown(number, is_first)
        label = chr(shown) if is_letter else str(shown)
        # A longer number would need the rest of the item indented further.
        fits = len(label) <= len(match["number"])
        if shown != number and fits and not self.draft.is_hidden(item.start):
            text = f"{label}{match['rest']}".ljust(match.end() - match.start("number"))
            self.draft.replace(match.start("number"), match.end(), text)
        self.written, self.shown, self.lost, self.is_interrupted = number, shown, set(), False

    def _shown(self, number: int, is_first: bool) -> int:
        start = number
        while start - 1 in self.lost and start - 1 != self.written:
            start -= 1
        follows_gap = self.lost and not (self.is_interrupted or is_first)
        if self.written is not None and (start - 1 == self.written or follows_gap):
            return self.shown + 1
        return self.shown if number == self.written else start
