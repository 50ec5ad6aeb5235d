"""Withhold the text under whatever still looks like a condition once the filter has read a page.

The filter erases every condition that it understands. What is left is an example or a mistake.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from difflib import get_close_matches
from itertools import chain
from typing import NamedTuple

from sphinx_npu.filter.draft import MARKUP, unmasked, with_masks
from sphinx_npu.filter.scan.blocks import Block, Kind, leaf_at, leaves_of, walk
from sphinx_npu.filter.scan.quoting import CodeForm, quotation_at
from sphinx_npu.filter.scan.scanner import Scan
from sphinx_npu.filter.withhold import Withholder
from sphinx_npu.findings import Code
from sphinx_npu.products import conditions
from sphinx_npu.products.catalog import Catalog
from sphinx_npu.products.conditions import KEYWORDS

_QUOTE = r"""(?:\\?["'“”‘’＂]|&quot;|&#3[49];)"""
_ID = r"id[-_]?\d\w*+"
_OPENER = re.compile(
    r"(?P<comment>(?:\\?[<＜]|&lt;)\s?(?:\\?[!！](?:\\?[-–—－])*+\s*+|cann[-_]filter\s++))?"
    rf"(?<![A-Za-z0-9_])npu(?:[-_]?type)?\s*+[=＝]\s*+(?P<quote>{_QUOTE})?"
    rf"(?P<condition>[^\"'“”‘’＂&\\\n]{{0,200}}+){_QUOTE}?(?:\s*+(?P<id>{_ID}))?",
    re.IGNORECASE,
)
#: Such as `<!-- if 950 -->` and `<!-- chip="950" id1 -->`.
_COMMENT = re.compile(
    rf"<!--\s*+(?:#?[A-Za-z_-]++(?:[:.]only\b)?(?:\s*+[=:：]++\s*+|\s++))?{_QUOTE}?"
    rf"(?P<condition>[\w,，、() ]{{1,100}}?){_QUOTE}?(?:\s++(?P<id>{_ID}))?(?: only)?\s*+-->",
    re.IGNORECASE,
)
_MAY_OPEN, _MAY_NAME = re.compile(r"npu(?:[-_]?type)?\s*[=＝]"), re.compile(r"npu\s*[-_:：. }]")
_CLOSER = re.compile(
    rf"(?:\bend\s*+{_ID}|[-–—!*%]\s*+[/#]?end(?:if)?\b|/\s?cann[-_]filter|{_ID}(?=\s*+-->))"
    r"(?:[^\n<>]{0,40}?(?:>|&gt;|\}))?",
    re.IGNORECASE,
)
_DIRECTIVE = re.compile(
    r"\\?[{｛]\s*+npu\s*+[-_:：. ]\s*+(?P<braced>\w++)\s*+\\?[}｝]"
    r"|(?:[:：]|\.\.\s*+)npu[-_:：](?P<colons>\w++)\s?[:：]"
    r"|(?:[{｛](?:only|npu)[}｝]|\.\.\s*+(?:only|npu)\s?[:：]++)(?P<argument>[^\n`]{1,200})",
    re.IGNORECASE,
)
_ROLE_TEXT = re.compile(r"[ \t]*+`[^`]*>\s*`")
#: The shapes of the role and of the directive, whatever their names.
_ANY_ROLE_END = re.compile(r"<(?P<condition>[\w,，、() ]{1,200})>\s*+`")
_ANY_DIRECTIVE = re.compile(
    r"^[ \t\1>*+-]*+(?=\S{0,2}\.\.|.{0,24}(?:::|[{}])).{5,120}$", re.MULTILINE
)
_PAGE_CONDITION = re.compile(
    r"(?:\A\s*+|^(?:---|\+\+\+)[ \t]*+\n(?:.+\n){0,50}?[ \t]*+|^(?=:))"
    r"(?P<entry>:?npu[ \t]*+[:：=](?P<condition>.+))",
    re.MULTILINE,
)
_ELSE = re.compile(r"<!--\s*+#?(?:else|elif|else ?if)\b[^<>\n]{0,80}-->", re.IGNORECASE)
_ATTRIBUTE = re.compile(rf"<(?P<tag>[a-z]\w*+)[^<>]{{0,200}}?\snpu={_QUOTE}(?P<condition>[\w, ]++)")
_JINJA = re.compile(r"\{%-?\s*+if (?:not )?when\(")
_JINJA_END = re.compile(r"\{%-?\s*+endif\s*+-?%\}")
_CODE_ELEMENT = re.compile(r"<(code|pre)\b[^<>]*+>(?:[^<]|<(?!/?\1\b))*+", re.IGNORECASE)
_ROLES = {"npu:only", "npu:op", "npu:option", "npu:value"}
_MARKER_FORM = 'write <!-- npu="910b" id1 --> and <!-- end id1 -->'
_DIRECTIVE_FORM = "write :::{npu:only} 910b, or `.. npu:only:: 910b` after a blank line"
_ROLE_FORM = "write {npu:only}`text <910b>`, or :npu:only:`text <910b>` in reStructuredText"
_ELSE_FORM = 'end the span, and start another with <!-- npu="not 910b" id2 -->'
_TEMPLATE_FORM = "put it in a `npu:template` directive"
_PAGE_FORM = "write `npu: 910b` in front matter on the first line, or `:npu: 910b` above the title"


class _UnreadCondition(NamedTuple):
    """Something that looks like a condition, and that the filter did not read as one."""

    start: int
    #: Where the condition ends, and where the text that may stand under it starts and ends.
    end: int
    text: tuple[int, int]
    advice: str


def withhold_unread(
    withholder: Withholder,
    scan: Scan,
    empty_directives: Sequence[Block],
    report: Callable[[int, Code, str, int], None],
) -> None:
    """Report each unread condition and hide its text, since nobody can say whom it is for."""
    draft = withholder.draft
    found = (
        sorted(_UnreadFinder(withholder, scan).find(empty_directives))
        if withholder.shows_page
        else []
    )
    for unread in found:
        written = " ".join(unmasked(draft.text[unread.start : unread.end]).split())[:60]
        first, last = (draft.lines.index(at) + 1 for at in (unread.text[0], unread.text[1] - 1))
        lines = f"line {first} is" if first == last else f"lines {first}-{last} are"
        message = f"{written!r} is not read as a condition, so {lines} withheld; {unread.advice}"
        report(unread.start, Code.MARKER_LEFTOVER, message, unread.end)
        withholder.hidden.append(unread.text)
        draft.hide(*unread.text)


class _UnreadFinder:
    def __init__(self, withholder: Withholder, scan: Scan) -> None:
        self.draft, self.scan, self.catalog = withholder.draft, scan, withholder.target.catalog
        self.text = self.draft.full

    def find(self, empty_directives: Sequence[Block]) -> Iterator[_UnreadCondition]:
        """Yield the unread conditions. One in hidden text is left to the products that see it."""
        is_hidden, last = self.draft.is_hidden, len(self.text.rstrip(f" \n{MARKUP}"))
        for block in empty_directives:
            if block.end < last and not (block.start and is_hidden(block.start - 1)):
                advice = "indent its text under the directive"
                yield _UnreadCondition(
                    block.start, block.end, (block.start, len(self.text)), advice
                )
        yield from (unread for unread in self._in_text() if not is_hidden(unread.start))

    def _in_text(self) -> Iterator[_UnreadCondition]:
        lower = self.text.lower()  # The patterns have no fixed start, and so search slowly.
        may_open, may_name = _MAY_OPEN.search(lower), "only" in lower or _MAY_NAME.search(lower)
        examples = [(each.start, each.end) for each in self.scan.quotations if each.is_example]
        examples += [(role.start, role.end) for role in self.scan.roles if role.role in _ROLES]
        examples += [element.span() for element in _CODE_ELEMENT.finditer(self.text)]
        self.text = with_masks(self.text, examples, MARKUP)
        yield from self._markers(_OPENER if may_open else None)
        yield from self._of_other_tools()
        named = [*self._misspelt_roles(), *self._misspelt_directives()]
        named += self._directives() if may_name else ()
        yield from {(self.draft.lines.index(s.start), s.text[1]): s for s in named}.values()
        for match in _PAGE_CONDITION.finditer(self.text) if "npu" in self.text else ():
            is_prose = quotation_at(self.scan.quotations, match.start("entry")) is None
            if is_prose and _names_product(match["condition"], self.catalog):
                yield _UnreadCondition(*match.span("entry"), (0, len(self.text)), _PAGE_FORM)

    def _markers(self, opener: re.Pattern[str] | None) -> Iterator[_UnreadCondition]:
        matches = [*(opener.finditer(self.text) if opener else ()), *_COMMENT.finditer(self.text)]
        closers = list(_CLOSER.finditer(self.text)) if matches else []
        closers_of = defaultdict(list)
        for closer in closers:
            for id_ in re.findall(_ID, closer[0]):
                closers_of[id_].append(closer)
        for match in {match.start(): match for match in matches}.values():
            is_ours = match.re is _OPENER and (match["comment"] or match["id"])
            is_quoted = match.re is _COMMENT or match["quote"]
            if not (is_ours or (is_quoted and _names_product(match["condition"], self.catalog))):
                continue
            ends = chain(closers_of[match["id"]], closers[-1:])
            end = next((each.end() for each in ends if each.start() >= match.end()), None)
            # Without an end, one in code is only the text of a marker.
            is_plain = (is_ours or match["id"]) and not quotation_at(
                self.scan.quotations, match.start()
            )
            if end or is_plain:
                start = match.start()
                yield _UnreadCondition(
                    start, match.end(), (start, end or len(self.text)), _MARKER_FORM
                )

    def _of_other_tools(self) -> Iterator[_UnreadCondition]:
        """Yield the conditions of other tools: an `else`, an attribute, and bare Jinja."""
        text = self.text
        for match in _ELSE.finditer(text):
            spans = (s for s in reversed(self.scan.spans) if s.opener.end <= match.start())
            ends = (s.closer.start for s in spans if s.closer and match.end() <= s.closer.start)
            if end := next(ends, None):
                yield _UnreadCondition(*match.span(), (match.start(), end), _ELSE_FORM)
        for match in _ATTRIBUTE.finditer(text):
            is_prose = quotation_at(self.scan.quotations, match.start()) is None
            if is_prose and _names_product(match["condition"], self.catalog):
                last = text.rfind(f"</{match['tag']}>", match.end())
                end = len(text) if last < 0 else last + len(match["tag"]) + 3
                yield _UnreadCondition(*match.span(), (match.start(), end), _MARKER_FORM)
        if test := _JINJA.search(text):
            end = max((each.end() for each in _JINJA_END.finditer(text, test.end())), default=0)
            yield _UnreadCondition(*test.span(), (test.start(), end or len(text)), _TEMPLATE_FORM)

    def _directives(self) -> Iterator[_UnreadCondition]:
        for match in _DIRECTIVE.finditer(self.text):
            name = (match["braced"] or match["colons"] or "").lower()
            if not (
                get_close_matches(name, ["only", "template"], cutoff=0.7)
                or _names_product(match["argument"] or "", self.catalog)
            ):
                continue
            if role := _ROLE_TEXT.match(self.draft.text, match.end()):
                yield _UnreadCondition(*match.span(), (match.start(), role.end()), _ROLE_FORM)
            else:
                yield _UnreadCondition(*match.span(), self._reach(match.start()), _DIRECTIVE_FORM)

    def _misspelt_roles(self) -> Iterator[_UnreadCondition]:
        full = self.draft.full
        for end in _ANY_ROLE_END.finditer(full):
            tick = full.rfind("`", max(end.start() - 2000, 0), end.start())
            start = max(tick - len("{npu:only}"), 0)
            is_shown = tick < 1 or self.text[tick - 1] == self.text[end.start()] == MARKUP
            is_near = not is_shown and (
                _resembles(full[start:tick], "npuonly")
                or full.endswith(("{only}", ":only:"), 0, tick)
            )
            if is_near and _names_product(end["condition"], self.catalog):
                yield _UnreadCondition(start, tick, (start, end.end()), _ROLE_FORM)

    def _misspelt_directives(self) -> Iterator[_UnreadCondition]:
        for line in _ANY_DIRECTIVE.finditer(self.text):
            words = re.findall(r"[A-Za-z0-9_]+", line[0])
            name = "".join(w for w in words if not (self.catalog.knows(w) or w in KEYWORDS))
            if any(map(self.catalog.members, words)) and _resembles(name, "npuonly", "only"):
                yield _UnreadCondition(*line.span(), self._reach(line.start()), _DIRECTIVE_FORM)

    def _reach(self, offset: int) -> tuple[int, int]:
        """Return the range of the directive at an offset, or else of the rest of code or page."""
        start = self.draft.lines.around(offset)[0]
        for block in walk(self.scan.blocks):
            if block.kind is Kind.DIRECTIVE and block.closing and start <= block.start <= offset:
                return block.start, block.end
        code = quotation_at(self.scan.quotations, offset)
        leaf = leaf_at(leaves_of(self.scan.blocks), offset)
        is_closed = code and code.form is CodeForm.FENCE and not code.doubt and leaf
        return offset, leaf.end if leaf and is_closed else len(self.text)


def _resembles(text: str, *names: str) -> bool:
    return bool(get_close_matches(re.sub("[^a-z]", "", text.lower()), names, cutoff=0.7))


def _names_product(condition: str, catalog: Catalog) -> bool:
    with suppress(conditions.ConditionError):
        atoms = conditions.atoms(conditions.parse(re.sub(r"[\[\]\"']", "", condition)))
        return any(not isinstance(atom, str) or catalog.knows(atom) for atom in atoms)
    return False
