"""Items, quotes, callouts and directives that filtering emptied."""

from __future__ import annotations

import re
from enum import IntEnum
from itertools import pairwise
from typing import TypeAlias

from sphinx_npu.filter.draft import HIDDEN, Draft, unmasked
from sphinx_npu.filter.scan.blocks import Block, Kind, Syntax, walk
from sphinx_npu.filter.tidy.content import BREAK, is_invisible, says_something


class State(IntEnum):
    """What filtering did to a block. A container's state is the highest of its children's."""

    #: Never showed anything, like an anchor or a comment.
    NEUTRAL = 0
    LOST = 1
    KEPT = 2


States: TypeAlias = dict[Block, State]

_UNSEEN = {Kind.LABEL, Kind.COMMENT, Kind.RULE, Kind.FRONT_MATTER}
#: Their argument is a title or a class, which means nothing without a body.
_TITLED_DIRECTIVES = frozenset(
    {"", "admonition", "card", "container", "csv-table", "div", "dropdown", "grid", "group-tab"}
    | {"grid-item-card", "list-table", "only", "raw", "sidebar", "tab", "tab-item", "table"}
    | {"toggle", "topic"}
)
_CALLOUT_TITLE = re.compile(
    r"\[!\w+\][^。.!?！？]*"
    r"|[*_\s]*(?:说明|注意|须知|警告|提示|注|note|notice|tip|important|caution|warning)[*_\s:：]*",
    re.IGNORECASE,
)
_TAG_OR_TEXT = re.compile(rf"(?P<tag>(?!{BREAK})<[^<>]*>)|[^<]+|<", re.IGNORECASE)
_ANY_TAG = re.compile(r"</?(?:t[dhr]|thead|tbody|table|details)\b[^<>]*>", re.IGNORECASE)


def prune(draft: Draft, blocks: list[Block]) -> States:
    """Hide the containers that lost all their content, and return each block's state."""
    states: States = {}
    for block in reversed(list(walk(blocks))):
        _drop_bare_terms(draft, block.children, states)
        states[block] = _state(draft, block, states)
    _drop_bare_terms(draft, blocks, states)
    return states


def _drop_bare_terms(draft: Draft, blocks: list[Block], states: States) -> None:
    """Hide a reStructuredText term that lost its definition, or it would take the next one."""
    for term, definition in pairwise(blocks):
        kinds = term.syntax, term.kind, definition.kind, states[definition]
        if kinds == (Syntax.RST, Kind.PARAGRAPH, Kind.QUOTE, State.LOST) and (
            draft.lines.index(term.end) + 1 == draft.lines.index(definition.start)
        ):
            draft.hide_all(term.ranges)
            states[term] = State.LOST


def drop_unused_footnotes(draft: Draft, blocks: list[Block]) -> None:
    """Drop a footnote whose references are all hidden, and the references to an emptied one."""
    notes = [block for block in walk(blocks) if block.kind is Kind.FOOTNOTE]
    view = draft.view() if notes else ""
    for note in notes:
        label = re.escape(note.name)
        reference = rf"\[\^{label}\](?!:)" if note.syntax is Syntax.MARKDOWN else rf"\[{label}\]_"
        is_citation = note.syntax is Syntax.RST and not re.match(r"[#\d]", note.name)
        content = draft.view(note.inner, note.end)
        if HIDDEN in content and not says_something(content):
            draft.hide_all(match.span() for match in re.finditer(f" ?{reference}", view))
        elif (
            not is_citation and re.search(reference, draft.full) and not re.search(reference, view)
        ):
            draft.hide_all(note.ranges)


def _state(draft: Draft, block: Block, states: States) -> State:
    view = draft.view_of(block.ranges)
    if block.kind in _UNSEEN:
        return State.NEUTRAL
    if HIDDEN not in view:
        return State.NEUTRAL if is_invisible(view) else State.KEPT
    if not unmasked(view).strip():
        return State.LOST
    if block.kind in {Kind.PARAGRAPH, Kind.HEADING}:
        return _text_state(draft, block)
    if block.kind is Kind.HTML:
        return State.KEPT if says_something(_ANY_TAG.sub("", view)) else State.LOST
    if block.name == "replace" and not draft.result(block.inner, block.end).strip():
        # docutils refuses an empty substitution.
        draft.replace(block.inner, block.inner + 1, "\N{ZERO WIDTH SPACE}")
    if not block.children or block.kind in {Kind.CELL, Kind.DRAWN_TABLE}:
        return State.KEPT

    inside = [states[child] for child in block.children]
    if block.kind is Kind.QUOTE and _is_only_a_title(draft, block.children[0]):
        inside[0] = State.NEUTRAL
        if HIDDEN in draft.view_of(block.children[0].ranges):
            inside[0] = State.LOST
    stands_alone = block.argument and block.name not in _TITLED_DIRECTIVES
    if max(inside) is not State.LOST or stands_alone:
        return State.KEPT
    draft.hide_all(block.ranges)
    return State.LOST


def _is_only_a_title(draft: Draft, block: Block) -> bool:
    if block.kind is not Kind.PARAGRAPH:
        return False
    title, *rest = (draft.view(*line) for line in draft.lines.split(block.start, block.end))
    return bool(_CALLOUT_TITLE.fullmatch(unmasked(title))) and not says_something("".join(rest))


def _text_state(draft: Draft, block: Block) -> State:
    if block.kind is Kind.HEADING:
        title_end = draft.lines.around(block.inner)[1]
        if says_something(draft.view(block.inner, title_end).replace("#", "")):
            return State.KEPT
        draft.hide_all(block.ranges)
        return State.LOST
    view = draft.view_of(block.ranges)
    announces_code = block.syntax is Syntax.RST and view.rstrip().endswith("::")
    if says_something(view) or announces_code:
        for line in draft.lines.split(block.start, block.end) if len(block.ranges) == 1 else ():
            if HIDDEN in draft.view(*line) and draft.result(*line).strip() == ":":
                draft.hide(*line)  # A definition with nothing left.
        return State.KEPT
    for start, end in block.ranges:
        # Tags stay: an anchor may be linked to, and another tag may close one opened above.
        for token in _TAG_OR_TEXT.finditer(draft.view(start, end)):
            if not token["tag"]:
                draft.hide(start + token.start(), start + token.end())
    return State.LOST
