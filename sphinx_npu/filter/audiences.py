"""Who sees each part of a page, for the labels of products, flags and versions.

Whole lines are known by their numbers. A phrase is put between two marks, which pass through the
parser and are taken out of the doctree. They are punctuation, like the comments that they replace,
so that emphasis around them is read as before.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from sphinx_npu.filter.draft import HIDDEN, MARKUP, Draft, Range
from sphinx_npu.filter.scan.blocks import Block, Kind, leaf_at, leaves_of
from sphinx_npu.filter.withhold import Governed
from sphinx_npu.products import conditions
from sphinx_npu.products.conditions import Condition
from sphinx_npu.products.target import Target

_DIGITS = "\u2e00\u2e01\u2e06\u2e07\u2e08\u2e0b\u2e0e\u2e0f\u2e10\u2e11"
_OPEN, _CLOSE, _END = "\u2e26", "\u2e27", "\u2e29"
MARK = re.compile(rf"{_OPEN}([{_DIGITS}]+){_OPEN}|{_CLOSE}([{_DIGITS}]+){_END}")
_MASKS = HIDDEN + MARKUP
_LEAD = re.compile(rf"(?:[\s>{_MASKS}]|(?:[-*+]|\d{{1,9}}[.)])(?=\s))*+")
_NO_TEXT = rf"[\s|{_MASKS}]|</?[A-Za-z][^<>]*>|<!--.*?-->"
_BEFORE_TEXT = re.compile(rf"(?:{_NO_TEXT})*+", re.DOTALL)
_PIECE = re.compile(rf"{_NO_TEXT}|([^\s|<{_MASKS}]+|<)", re.DOTALL)
#: In an address, a tag or a formula, or after a backslash, a mark would change the meaning.
_IS_INSIDE = re.compile(r"(?:\]\([^()]*|<[A-Za-z][^<>]*|\\|://[!-~]*)\Z")
_TAKES_MARKS = {Kind.PARAGRAPH, Kind.PIPE_TABLE, Kind.HTML}
_LABEL = re.compile(r"\((.+)\)=|\.\. _`?([^`:]+)`?:\s*$")


@dataclass(frozen=True)
class Audience:
    """The products that see a part of a page."""

    products: frozenset[str]
    #: What it also asks of flags and versions.
    needs: frozenset[Condition] = frozenset()

    def __and__(self, other: Audience) -> Audience:
        return Audience(self.products & other.products, self.needs | other.needs)

    def __or__(self, other: Audience) -> Audience:
        return Audience(self.products | other.products, self.needs & other.needs)

    def excludes(self, other: Audience) -> bool:
        """Return whether no reader can be in both audiences."""
        is_apart = self.products.isdisjoint(other.products)
        return is_apart or not conditions.is_possible(self.needs | other.needs)


@dataclass
class Audiences:
    """The audience of each line and phrase of one page and the files that it includes."""

    targets: Sequence[Target]
    #: By file, then by the line's number there.
    lines: dict[str, dict[int, Audience]] = field(default_factory=lambda: defaultdict(dict))
    #: By the number in the marks.
    phrases: list[Audience] = field(default_factory=list)

    @property
    def everyone(self) -> Audience:
        return Audience(frozenset(target.label for target in self.targets))

    def note(self, path: str, draft: Draft, blocks: list[Block], governed: list[Governed]) -> None:
        """Record who sees each conditional range of a tidied draft, and mark the phrases."""
        view = draft.view()
        leaves = leaves_of(blocks)
        for (start, end), text, with_tags in governed:
            audience = self._of(text, with_tags)
            if audience is None or audience == self.everyone or not view[start:end].strip(_MASKS):
                continue
            if phrase := _phrase(draft, view, leaves, start, end):
                number = "".join(_DIGITS[int(digit)] for digit in str(len(self.phrases)))
                self.phrases.append(audience)
                draft.insert(phrase[0], f"{_OPEN}{number}{_OPEN}", first=True)
                if draft.is_hidden(phrase[1]):
                    draft.erase(phrase[1], phrase[1] + 1)  # Or the mark would go with it.
                draft.insert(phrase[1], f"{_CLOSE}{number}{_END}", first=True)
            lines = self.lines[path]
            for line in _whole_lines(draft, view, start, end):
                lines[line] = lines.get(line, audience) & audience
        self._drop_repeated_labels(path, draft, leaves)

    def _of(self, text: str, with_tags: bool) -> Audience | None:
        try:
            condition = conditions.parse(text)
        except conditions.ConditionError:
            return None
        # The all-products view names a flag even where it is chosen.
        options = {"with_tags": with_tags, "keep_flags": len(self.targets) > 1}
        seeing = [t for t in self.targets if t.shows(condition, with_tags=with_tags) is not False]
        left = {target.remainder(condition, **options) for target in seeing} - {False}
        # Where products differ in what they need, only the condition itself is exact.
        needs = (
            [each for each in left if not isinstance(each, bool)] if len(left) < 2 else [condition]
        )
        return Audience(frozenset(target.label for target in seeing), frozenset(needs))

    def _drop_repeated_labels(self, path: str, draft: Draft, leaves: list[Block]) -> None:
        """Keep only the first of the labels that exclusive branches give one name."""
        defined: dict[str, list[Audience]] = defaultdict(list)
        options = [option for block in leaves if (option := block.options.get("name"))]
        names = [(option.value, option.range) for option in options]
        for block in leaves:
            if block.kind is Kind.LABEL and (
                label := _LABEL.match(draft.text, block.start, block.end)
            ):
                names.append((label[1] or label[2], (block.start, block.end)))
        for name, (start, end) in sorted(names, key=lambda item: item[1]):
            audience = self.lines[path].get(draft.lines.index(start) + 1, self.everyone)
            if not draft.is_hidden(start):
                earlier = defined[name.lower()]
                if earlier and all(map(audience.excludes, earlier)):
                    draft.hide(start, end)
                earlier.append(audience)


def first_text(draft: Draft, view: str, start: int, end: int) -> int:
    """Return the offset after the bullets, borders and tags with which a range starts."""
    lead = _LEAD.match(view, start, end) if _starts_line(draft, view, start) else None
    text = _BEFORE_TEXT.match(view, lead.end() if lead else start, end)
    assert text is not None
    return text.end()


def mark_number(mark: re.Match[str]) -> int:
    """Return the index in `Audiences.phrases` that a match of `MARK` spells."""
    return int("".join(str(_DIGITS.index(digit)) for digit in mark[1] or mark[2]))


def _starts_line(draft: Draft, view: str, offset: int) -> bool:
    return bool(_LEAD.fullmatch(view, draft.lines.around(offset)[0], offset))


def _ends_line(draft: Draft, view: str, offset: int) -> bool:
    return not view[offset : draft.lines.around(offset)[1]].strip(f" \t{_MASKS}")


def _whole_lines(draft: Draft, view: str, start: int, end: int) -> range:
    first = draft.lines.index(start) + (not _starts_line(draft, view, start))
    last = draft.lines.index(end) - (not _ends_line(draft, view, end))
    return range(first + 1, last + 2)


def _phrase(draft: Draft, view: str, leaves: list[Block], start: int, end: int) -> Range | None:
    """Return the range to put marks around. None if lines will do, or marks would do harm."""
    first = first_text(draft, view, start, end)
    last = max((piece.end() for piece in _PIECE.finditer(view, first, end) if piece[1]), default=0)
    around = [leaf_at(leaves, offset) for offset in (first, last - 1)]
    if not last or last >= len(view) or not all(b and b.kind in _TAKES_MARKS for b in around):
        return None
    opening, closing = (block for block in around if block)
    # A paragraph's lines are one node, and so are those of a cell.
    is_whole = _starts_line(draft, view, start) and _ends_line(draft, view, end)
    cuts_node = any(
        block.kind is not Kind.PIPE_TABLE and view[a:b].strip(f" \t\n>{_MASKS}")
        for block, a, b in ((opening, opening.start, start), (closing, end, closing.end))
    )
    if is_whole and not cuts_node:
        return None
    for block, offset in ((opening, first), (closing, last)):
        before = view[max(draft.lines.around(offset)[0], offset - 300) : offset]
        if _IS_INSIDE.search(before) or view.count("$", block.start, offset) % 2:
            return None
        if view.count("$$", block.start, offset) % 2:
            return None
    return first, last
