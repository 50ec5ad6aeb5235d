"""A product's new line or row in a support list, made after the pattern of its neighbour."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from enum import Enum, auto
from functools import cached_property

from sphinx_npu.edit.page import ConditionForm, Passage, WrittenPage
from sphinx_npu.edit.support_lists import ListLayout, SupportEntry, SupportList
from sphinx_npu.filter.draft import Range, unmasked
from sphinx_npu.filter.source_edits import Replacement
from sphinx_npu.markdown.cjk import has_cjk
from sphinx_npu.markdown.document import words
from sphinx_npu.products.catalog import Product

#: Each pair says yes and no in one style.
_VERDICTS = [
    tuple(pair.split("/"))
    for pair in (
        *("支持/不支持", "Supported/Not supported", "supported/not supported"),
        *("Supported/Not Supported", "Supported/Unsupported", "supported/unsupported"),
        *("√/×", "√/x", "√/X", "✓/✗", "✔/✘", "✅/❌", "是/否", "Yes/No", "yes/no", "Y/N"),
    )
]
_ANCHOR = re.compile(r"<a\s[^<>]*>\s*</a>|\s(?:id|headers)=(?:\"[^\"]*\"|'[^']*')")
_LEAD = re.compile(r"(\s*)((?:<(?!br|img|a\s)\w+[^<>]*>|\*\*)*)")
_OPENING = re.compile(r"<(\w+)[^<>]*>|\*\*")
_REMARK = re.compile(r"[\1\[]|<!--|\b(?:href|src|title)=")
_INDENT = re.compile(r"[ \t>]*")


class Wrapping(Enum):
    """Where the markers of a new entry stand."""

    #: Each marker on a line of its own.
    LINES = auto()
    AROUND = auto()
    #: After the bullet or the first bar, so that a forge still shows a list or a table.
    INSIDE = auto()


@dataclass
class NewEntry:
    """A product's entry for one support list: its place, its wording and its markers.

    It has markers even in a list without any, so that no other product sees it.
    """

    page: WrittenPage
    support: SupportList
    product: Product
    like: Product | None
    #: The ids of all products, as lists have them.
    order: Sequence[str]

    @cached_property
    def _model(self) -> SupportEntry | None:
        return self.support.entry_of(self.like.id) if self.like else None

    @cached_property
    def _neighbour(self) -> tuple[SupportEntry, bool]:
        """The entry beside which the new one goes, and whether it goes before that."""
        entries, own = self.support.entries, self.order.index(self.product.id)
        ranks = [self.order.index(entry.products[0]) for entry in entries]
        sign = -1 if ranks[0] > ranks[-1] and ranks == sorted(ranks, reverse=True) else 1
        if self.like and self._model:
            is_before = sign * own < sign * self.order.index(self.like.id)
            same = [entry for entry in entries if self.like.id in entry.products]
            return same[0 if is_before else -1], is_before
        later = (e for e, rank in zip(entries, ranks, strict=True) if sign * rank > sign * own)
        following = next(later, None)
        return following or entries[-1], following is not None

    def _is_around(self, passage: Passage, start: int, end: int) -> bool:
        """Return whether it holds the range, and no other entry or text."""
        first, last = passage.content
        rest = self.page.draft.full[first:start] + self.page.draft.full[end:last]
        return (
            passage.form is ConditionForm.SPAN
            and first <= start <= end <= last
            and not unmasked(rest).strip()
        )

    @cached_property
    def offset(self) -> int | None:
        """The offset at which it goes. None if the product does not see the list."""
        (neighbour, is_before), entries = self._neighbour, self.support.entries
        start, end = neighbour.whole
        for passage in reversed(self.page.passages):
            first, last = passage.content
            is_closed = self.product.id not in self.page.seeing([passage.condition])
            if (
                first <= start
                and end <= last
                and (is_closed or self._is_around(passage, start, end))
            ):
                outer = min(first, entries[0].whole[0]), max(last, entries[-1].whole[1])
                if not self._holds_only_entries(passage, *outer):
                    return None
                start, end = passage.whole
        lines = self.page.draft.lines
        if is_before:
            line = lines.around(start)[0]
            return line if _INDENT.fullmatch(self.page.text, line, start) else start
        line = lines.around(end)[1]
        return end if self.page.text[end:line].strip() else line

    def _holds_only_entries(self, passage: Passage, start: int, end: int) -> bool:
        entries, full = self.support.entries, self.page.draft.full
        rest = full[start : entries[0].whole[0]] + full[entries[-1].whole[1] : end]
        return passage.form is ConditionForm.SPAN and not unmasked(rest).strip()

    @property
    def usual_wrapping(self) -> Wrapping:
        entry = self._neighbour[0]
        for passage in self.page.passages:
            if (
                passage.form is ConditionForm.SPAN
                and entry.whole[0] <= passage.offset < entry.name[1]
            ):
                before = self.page.text[entry.whole[0] : passage.offset]
                return Wrapping.INSIDE if before.strip() else Wrapping.AROUND
        is_marked = any(self._is_around(passage, *entry.whole) for passage in self.page.passages)
        is_plain_row = self.support.layout is ListLayout.PIPE_TABLE and not is_marked
        return Wrapping.INSIDE if is_plain_row else Wrapping.LINES

    @property
    def loses_remark(self) -> bool:
        """Whether the model says more than its status, which alone is copied."""
        model, entries = self._model, self.support.entries
        if self.like and len({e.is_supported for e in entries if self.like.id in e.products}) > 1:
            return True
        if model is None:
            return False
        remarks = (words(self._plain(*span)).strip("-/ ") for span in model.remarks)
        return any(remarks) or bool(model.verdict and not self._is_plain_verdict(model))

    def replacement(self, id_: str, wrapping: Wrapping, *, with_gap: bool) -> Replacement:
        """Return the edit that inserts it. `with_gap` keeps the blank line of a loose list."""
        assert self.offset is not None
        opener, closer = f'<!-- npu="{self.product.id}" {id_} -->', f"<!-- end {id_} -->"
        (neighbour, is_before), text = self._neighbour, self.page.text
        line = self.page.draft.lines.around(neighbour.whole[0])[0]
        indent = _INDENT.findall(text[line : neighbour.name[0]])[0]
        head, body, tail = self._parts()
        is_on_lines = self.offset in self.page.draft.lines.around(self.offset)
        if self.support.layout is ListLayout.HTML_TABLE and is_on_lines:
            head = indent + head
        if wrapping is Wrapping.INSIDE:
            new = f"{head}{opener}{body}{closer}{tail}"
        elif wrapping is Wrapping.AROUND or not is_on_lines:
            new = f"{indent * is_on_lines}{opener}{head.removeprefix(indent)}{body}{tail}{closer}"
        else:
            new = f"{indent}{opener}\n{head}{body}{tail}\n{indent}{closer}"
        gap = "\n" * is_on_lines + f"{indent.rstrip()}\n" * (with_gap and self._is_loose)
        return self.offset, self.offset, new + gap if is_before else gap + new

    @property
    def _is_loose(self) -> bool:
        entries = self.support.entries
        return (
            bool(entries[1:])
            and "\n\n" in self.page.text[entries[0].whole[1] : entries[1].whole[0]]
        )

    def _plain(self, start: int, end: int) -> str:
        return _ANCHOR.sub("", unmasked(self.page.draft.full[start:end]))

    def _parts(self) -> tuple[str, str, str]:
        """Return the text before its first field, the fields, and the text after the last."""
        model = self._model
        plain = (e for e in self.support.entries if e.verdict and self._verdict_word(e))
        pattern = model or next(plain, self._neighbour[0])
        fields = {pattern.name: self._styled(pattern.name, self._name())}
        is_supported = bool(model and model.is_supported)
        verdict = self._verdict(is_supported)
        fields |= {span: self._styled(span, "-") for span in pattern.remarks}
        if pattern.verdict:
            is_copied = model and self._is_plain_verdict(model)
            span = pattern.verdict
            fields[span] = self._plain(*span) if is_copied else self._styled(span, verdict)
        elif pattern.remarks or not is_supported:  # A bare name says that it is supported.
            if self.support.layout is ListLayout.LIST:
                fields[pattern.name] += ("：" if has_cjk(verdict) else ": ") + verdict
            elif (span := max(fields)) != pattern.name:
                fields[span] = self._styled(span, verdict)
            else:
                fields[span] += f" ({verdict})"
        spans, body = sorted(fields), ""
        for span, following in zip(spans, [*spans[1:], None], strict=True):
            body += fields[span] + (self._plain(span[1], following[0]) if following else "")
        head, tail = (
            self._plain(pattern.whole[0], spans[0][0]),
            self._plain(spans[-1][1], pattern.whole[1]),
        )
        tail = tail if self.support.layout is not ListLayout.LIST else ""
        before, after = body[: len(body) - len(body.lstrip())], body[len(body.rstrip()) :]
        return head + before, body.strip(), after + tail

    def _is_plain_verdict(self, entry: SupportEntry) -> bool:
        """Return whether it says yes or no, without a remark, a link or a further condition."""
        text = self.page.draft.full[slice(*entry.verdict)] if entry.verdict else ""
        return bool(self._verdict_word(entry)) and not _REMARK.search(text.strip("\1 \t"))

    def _styled(self, span: Range, text: str) -> str:
        """Put text in the tags and spaces that the field at `span` has."""
        written = self._plain(*span)
        lead = _LEAD.match(written)
        assert lead is not None
        closers = (
            f"</{tag[1]}>" if tag[1] else "**" for tag in reversed([*_OPENING.finditer(lead[2])])
        )
        return lead[0] + text + "".join(closers) + written[len(written.rstrip()) :]

    def _name(self) -> str:
        """Return the product's name that is most like another product's in the list."""
        written = [words(self._plain(*entry.name)) for entry in self.support.entries]
        is_chinese = has_cjk(
            self.page.text[self.support.section : self.support.entries[-1].whole[1]]
        )
        usual = self.product.title("zh" if is_chinese else "en")

        def likeness(name: str) -> float:
            # Only a sibling's name says how to write this one.
            ratios = (SequenceMatcher(None, name, each).ratio() for each in written)
            return max(0.85, *ratios) if is_chinese or not has_cjk(name) else 0

        # A much shorter one stands for only one of its chips.
        whole = (name for name in self.product.names if 3 * len(name) > 2 * len(usual))
        return max([usual, *whole], key=likeness)

    def _verdict_word(self, entry: SupportEntry) -> str:
        word = words(self._plain(*entry.verdict)).rstrip("。.;") if entry.verdict else ""
        return word if any(word in pair for pair in _VERDICTS) else ""

    def _verdict(self, is_supported: bool) -> str:
        used = {self._verdict_word(entry) for entry in self.support.entries}
        heading = self.page.text[slice(*self.page.draft.lines.around(self.support.section))]
        fitting = max(
            _VERDICTS, key=lambda pair: (len(used & {*pair}), has_cjk(pair[0]) == has_cjk(heading))
        )
        return fitting[not is_supported]
