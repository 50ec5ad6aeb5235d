"""Running text around a cut: stray breaks, separators, spaces and emptied tags."""

from __future__ import annotations

import re

from sphinx_npu.filter.draft import HIDDEN, MARKUP, Draft, unmasked, with_masks
from sphinx_npu.filter.scan.blocks import Block, Kind, Syntax, walk
from sphinx_npu.filter.tidy.content import BREAK, FORMATTING_TAGS, JOINER

_MASK = f"{HIDDEN}{MARKUP}"
_LINE_PREFIX = re.compile(rf"[ \t>{MARKUP}]*")
_FILL = rf"(?:[\s{_MASK}、，,]|{BREAK}|&nbsp;)*+"
_WRAPPER = re.compile(
    r"(?=[<*_~\[（]| \()(?:"  # Spares trying each alternative at every character.
    rf"<(?P<tag>{FORMATTING_TAGS}|summary)(?:\s[^<>]*)?>{_FILL}</(?P=tag)>"
    rf"|<li(?:\s[^<>]*)?>{_FILL}(?=<li\b|</[uo]l>)"
    rf"|<details\b[^<>]*>{_FILL}(?:<summary\b(?:(?!</summary>).){{0,2000}}</summary>)?"
    rf"(?P<body>{_FILL})</details>"
    rf"|(?<![*_~\\])(?P<mark>\*{{1,3}}|(?<!\w)__?|~~)[{_MASK}]++(?P=mark)(?![*_~])"
    rf"|(?<![!\]\\])\[[{_MASK}]++\]\((?:[^()\n]|\([^()\n]*\))*+\)"
    rf"|（{_FILL}）| \([{_MASK}]++\))",
    re.IGNORECASE | re.DOTALL,
)
_ANCHOR = re.compile(r"<a\s(?![^<>]*href)", re.IGNORECASE)
# A word or a slash only counts as a separator where it stands alone between two spans.
_SEPARATOR = rf"[、，,]|(?:(?<=[{_MASK}])|(?<=[{_MASK}] ))(?:{JOINER})(?= ?[{_MASK}])"
_GLUE = re.compile(rf"(?P<break>{BREAK}|\\(?=\n))|(?P<separator>{_SEPARATOR})|{HIDDEN}+", re.I)
_GAP = re.compile(rf"(?:[ \t{_MASK}]|{_SEPARATOR}|{BREAK}|\\?\n[ \t>]*)++", re.IGNORECASE)
_BLOCK_TAG = r"</?(?:t[dhr]|tbody|table|li|[uo]l|p|div|d[dt]|summary)(?:\s[^<>]*)?>"
_AFTER_BLOCK_TAG = re.compile(rf"{_BLOCK_TAG}\Z", re.IGNORECASE)
_BEFORE_BLOCK_TAG = re.compile(_BLOCK_TAG, re.IGNORECASE)
_SPACED_CUT = re.compile(rf"[ \t{_MASK}]++")
# Not a star between spaces, which multiplies.
_EMPHASIS = re.compile(r"(?<![\\*])\*++(?! )|(?<![\\* ])\*++")
_FENCE = re.compile(r"`+|~+|:+")
_CUT_FOLLOWS = re.compile(rf"[\s>]*{MARKUP}")
_RUNNING_TEXT = {Kind.PARAGRAPH, Kind.HEADING, Kind.HTML}


def restore_frames(draft: Draft, blocks: list[Block]) -> None:
    """Give surviving text back its indentation, quote marks, hashes and closing fence."""
    for block in walk(blocks):
        if block.syntax is not Syntax.MARKDOWN:
            continue
        if block.kind is Kind.CODE and block.closing:
            _frame_code(draft, block, block.closing[0])
        if block.closing and not draft.is_hidden(block.start):
            draft.restore(*draft.lines.around(block.closing[0]))
        if block.kind is Kind.CODE and not block.closing:
            _close_fence(draft, block)
        if block.children:
            continue
        first = draft.lines.around(block.start)[0]
        if HIDDEN not in draft.view(first, block.end):
            continue
        for start, end in draft.lines.split(first, block.end):
            if unmasked(draft.view(max(start, block.start), end)).strip(" \t>"):
                prefix = _LINE_PREFIX.match(draft.full, start)
                draft.restore(start, prefix.end() if prefix else start)
                draft.restore(end, min(end + 1, block.end))
        if block.kind is Kind.HEADING and unmasked(draft.view(block.inner, block.end)).strip():
            draft.restore(block.start, block.inner)


def _frame_code(draft: Draft, block: Block, closing: int) -> None:
    """Restore a fence's opening if any of its code is left, and hide it all if none is."""
    opening = draft.lines.around(block.start)
    start = max([opening[1], *(option.range[1] for option in block.options.values())])
    code = draft.view(start, draft.lines.around(closing)[0])
    if unmasked(code).strip(" \t\n>"):
        draft.restore(opening[0], opening[1] + 1)
    elif HIDDEN in code:
        draft.hide_all(block.ranges)


def _close_fence(draft: Draft, block: Block) -> None:
    """Close a fence that only the end of its list item closed, or it would run past a cut."""
    fence = _FENCE.match(draft.text, block.start)
    if fence and _CUT_FOLLOWS.match(draft.full, block.end) and not draft.is_hidden(block.start):
        prefix = draft.full[draft.lines.around(block.start)[0] : block.start]
        draft.insert(block.end, "\n" + re.sub(r"[^\s>]", " ", unmasked(prefix)) + fence[0])


def drop_emptied_wrappers(draft: Draft, blocks: list[Block]) -> bool:
    """Drop tags, emphasis, links and brackets that hold nothing any more, except in code."""
    code = [(b.start, b.end) for b in walk(blocks) if b.kind in {Kind.CODE, Kind.INDENTED_CODE}]
    view = draft.view()
    cut = [(start, end) for start, end in code if 0 < view.count(HIDDEN, start, end) < end - start]
    for round_ in range(20):
        emptied = [
            match
            for match in _WRAPPER.finditer(with_masks(draft.view(), cut, "x"))
            if HIDDEN in (match[0] if match["body"] is None else match["body"])
            and not _ANCHOR.match(match[0])
        ]
        if not emptied:
            return round_ > 0
        draft.hide_all(match.span() for match in emptied)
    return True


def close_gaps(draft: Draft, blocks: list[Block]) -> None:
    """Hide the breaks, separators and spaces that are left over around each cut."""
    for block in walk(blocks):
        if block.kind in _RUNNING_TEXT:
            for start, end in block.ranges:
                start = max(start, block.inner)
                if start < end:
                    edges = start == block.inner, end == block.end
                    close_gaps_in(draft, start, end, edges)


def close_gaps_in(
    draft: Draft, start: int, end: int, edges: tuple[bool, bool] = (True, True)
) -> None:
    """Close the gaps in one range. `edges` tell if it starts and ends its paragraph or cell."""
    view = draft.view(start, end)
    if HIDDEN not in view:
        return
    for gap in _GAP.finditer(view):
        if HIDDEN in gap[0]:
            first, last = gap.span()
            at_start = _AFTER_BLOCK_TAG.search(view, max(0, first - 200), first)
            at_end = _BEFORE_BLOCK_TAG.match(view, last)
            at_edge = at_start or at_end or (edges[0] and not first)
            at_edge = at_edge or (edges[1] and last == len(view))
            glue = list(_GLUE.finditer(view, first, last))
            kept = [] if at_edge else _glue_to_keep(glue, view[first - 1], view[last : last + 1])
            for token in glue:
                if token.lastgroup and token not in kept:
                    draft.hide(start + token.start(), start + token.end())
    _trim_spaces(draft, start, end)


def _glue_to_keep(glue: list[re.Match[str]], before: str, after: str) -> list[re.Match[str]]:
    """Choose what stays around a cut: the longest run of breaks, and the first separator."""
    runs: list[list[re.Match[str]]] = [[]]
    for token in glue:
        if token.lastgroup is None:
            runs.append([])
        elif token.lastgroup == "break":
            runs[-1].append(token)
    kept = max(runs, key=len)
    separator = next((token for token in glue if token.lastgroup == "separator"), None)
    if separator is None or before in "：:（(" or (after and after in "。：；）.:;)"):
        return kept
    if kept and (separator[0] == "、" or separator.start() > kept[0].start()):
        return kept
    return [*kept, separator]


def _trim_spaces(draft: Draft, start: int, end: int) -> None:
    """Leave one space at a cut, and none where it would indent a line or undo emphasis."""
    for line_start, line_end in draft.lines.split(start, end):
        if line_start > start and (prefix := _LINE_PREFIX.match(draft.full, line_start, line_end)):
            line_start = prefix.end()
        view = draft.view(line_start, line_end)
        for run in _SPACED_CUT.finditer(view):
            if HIDDEN not in run[0] or not unmasked(run[0]):
                continue
            first, last = run.span()
            ends_line = last == len(view)
            if ends_line and first and run[0].endswith("  "):
                continue  # The author's own hard break.
            spaces = [line_start + i for i in range(first, last) if view[i] in " \t"]
            touches_emphasis = "*" in view[first - 1] + view[last : last + 1]
            bare = not first or ends_line or view[last] in ")）"
            bare = bare or (touches_emphasis and _is_emphasised(view, first))
            draft.hide_all((offset, offset + 1) for offset in spaces[0 if bare else 1 :])


def _is_emphasised(view: str, offset: int) -> bool:
    runs = [
        run
        for run in _EMPHASIS.finditer(view, max(0, offset - 500), offset + 1)
        if run.start() < offset
    ]
    return len(runs) % 2 == 1
