"""Comment markers as people really type and damage them, and how they pair into spans."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import TypeAlias

from sphinx_npu.findings import Code
from sphinx_npu.products.conditions import ConditionError, parse

#: Takes an offset in the page, a code and a message.
Report: TypeAlias = Callable[[int, Code, str], None]

#: For a character class. Editors and input methods put no-break and wide spaces for plain ones.
_SPACES = r" \t\xa0\u2000-\u200b\u202f\u3000"
_DASH = r"[-–—－]"
_QUOTE = "[\"'“”‘’＂]"
_NO_QUOTE = "[^\"'“”‘’＂\n]"
_START = rf"(?:[<＜][{_SPACES}]?[!！][{_SPACES}]?{_DASH}{{0,3}}|(?:<|!){_DASH}{{2}})"
_ID = r"(?P<id>\w++(?:[-.]\w++)*+)"
_NUMBERED = r"id[-_]?\d\w*|id_\w+"
# What editors leave of `-->`: a stray quote, too few dashes, a <br> or a space inside it.
_STOP = (
    rf"(?P<stop>\s*+-->|(?:[{_SPACES}/]|{_DASH}|{_QUOTE}|[!！]|<br\s*/?>){{0,40}}+(?:[>＞→]|&gt;)"
    rf"|(?:[{_SPACES}]|{_QUOTE})*+{_DASH}{{2}}|(?:[{_SPACES}]|{_DASH}|{_QUOTE})*+$)"
)
_KEY = r"\s*+npu(?:[-_]?type)?\s*+"
# Much quicker to search for than the whole of it.
_FIRST = re.compile("[<＜!]")
_CANDIDATE = re.compile(
    rf"(?P<start>{_START})(?:(?P<open>(?:\s*+(?:{_NUMBERED})\s)?{_KEY}(?:[=＝]|[:：]?\s*+{_QUOTE}))|(?P<loose>\s*+npu(?:[-_]?type)?[\s:：])|(?P<end>\s*+/?end)"
    r"|(?P<slot>\s*+(?:@ref|npu-ignore)\b))|(?P<tag><\s?/?\s?cann[-_]filter\b)",
    re.IGNORECASE,
)
_FLAGS = re.IGNORECASE | re.MULTILINE
_QUOTED = re.compile(
    rf"{_START}{_KEY}(?P<sign>[=＝:：]?)\s*+{_QUOTE}(?P<condition>{_NO_QUOTE}{{0,2000}}+){_QUOTE}"
    rf"\s*+(?:id\s*=\s*{_QUOTE}?)?(?:{_ID})?{_STOP}",
    _FLAGS,
)
_UNQUOTED = re.compile(
    rf"{_START}{_KEY}[=＝][{_SPACES}]*+{_QUOTE}?(?P<condition>[\w,，、(){_SPACES}]{{1,200}}?){_QUOTE}?"
    rf"(?:[{_SPACES}]++(?P<id>{_NUMBERED}))?{_STOP}",
    _FLAGS,
)
_LOOSE = re.compile(
    rf"{_START}{_KEY}[:：]?[{_SPACES}]*+(?P<condition>[\w,，、().<>=!{_SPACES}]{{1,200}}?)"
    rf"(?:[{_SPACES}]++(?P<id>{_NUMBERED}))?\s*+-->",
    _FLAGS,
)
_END = re.compile(rf"{_START}\s*+(?P<slash>/?)end(?:[{_SPACES}_:-]*+{_ID})?{_STOP}", _FLAGS)
_COMMENT = re.compile(r".(?:(?!<!--).){0,2000}?(?:-->|$)", re.MULTILINE)
_TAG = re.compile(
    r"<\s?(?P<slash>/?)\s?cann[-_]filter\b"
    r'(?P<attributes>(?:(?<==)"[\w\t ,.()!=-]*+[<>][\w\t ,.()<>!=-]{1,200}+"|[^<>\n])*+)'
    r"(?P<stop>>?)",
    re.IGNORECASE,
)
_TAG_CONDITION = re.compile(
    rf"npu[-_]?type\s*[=＝]\s*(?:{_QUOTE}({_NO_QUOTE}*){_QUOTE}|([\w,，]+)\s*$)", re.IGNORECASE
)
_TAG_ID = "<cann-filter>"


class MarkerKind(Enum):
    """Whether a marker opens a span, ends one, or does neither."""

    OPEN = auto()
    END = auto()
    #: An `@ref` comment, where another tool pastes text, or an `npu-ignore`. It only vanishes.
    SLOT = auto()


@dataclass
class Marker:
    """A comment or a tag that opens or ends conditional text, and where it stands."""

    role: MarkerKind
    start: int
    end: int
    id: str = ""
    #: None where it cannot be read.
    condition: str | None = None
    damaged: bool = False
    #: As `<!-- npu: todo -->` is. It opens a span only if an end belongs to it.
    is_tentative: bool = False
    #: In code, the comment that holds nothing but the marker.
    comment: tuple[int, int] | None = None

    @property
    def has_id(self) -> bool:
        return self.id not in {"", _TAG_ID}

    @property
    def ending(self) -> str:
        """The end marker that belongs to this one."""
        if self.id == _TAG_ID:
            return "</cann-filter>"
        return f"<!-- end {self.id} -->" if self.id else "<!-- end -->"

    @property
    def may_be_prose(self) -> bool:
        """Whether it is an end such as `<!-- end matter -->`, which may be a plain comment."""
        ours = self.id == _TAG_ID or re.fullmatch(_NUMBERED, self.id)
        return self.role is MarkerKind.END and not ours


@dataclass
class Span:
    """A pair of markers, whose condition governs the text between them."""

    opener: Marker
    #: None if it is never closed.
    closer: Marker | None = None


@dataclass
class Pairing:
    """The spans of a page, the ends that close nothing, and the ends that come too early."""

    spans: list[Span] = field(default_factory=list)
    strays: list[Marker] = field(default_factory=list)
    crossings: list[tuple[Marker, Marker]] = field(default_factory=list)


def find_markers(text: str) -> Iterator[Marker]:
    """Yield everything that looks like a marker, whether or not it stands in code."""
    position = 0
    while first := _FIRST.search(text, position):
        candidate = _CANDIDATE.match(text, first.start())
        marker = candidate and _read(text, candidate)
        position = marker.end if marker else (candidate or first).end()
        if marker:
            yield marker


def _read(text: str, candidate: re.Match[str]) -> Marker | None:
    start = candidate.start()
    if candidate["tag"]:
        return _read_tag(text, start)
    if candidate["end"]:
        match = _END.match(text, start)
        if not match:
            return None
        damaged = _is_damaged(candidate, match) or bool(match["slash"])
        return Marker(
            MarkerKind.END, start, match.end(), (match["id"] or "").lower(), damaged=damaged
        )
    if candidate["loose"]:
        return _read_loose(text, start)
    if candidate["open"] and (match := _QUOTED.match(text, start) or _UNQUOTED.match(text, start)):
        damaged = _is_damaged(candidate, match) or match.re is _UNQUOTED or not match["sign"]
        marker_id = (match["id"] or "").lower()
        return Marker(MarkerKind.OPEN, start, match.end(), marker_id, match["condition"], damaged)
    comment = _COMMENT.match(text, start)
    end = comment.end() if comment else candidate.end()
    if candidate["slot"]:
        return Marker(MarkerKind.SLOT, start, end) if text.endswith("-->", 0, end) else None
    numbered = re.search(rf"\b(?:{_NUMBERED})", text[start:end], re.IGNORECASE)
    return Marker(MarkerKind.OPEN, start, end, numbered[0].lower() if numbered else "")


def _read_loose(text: str, start: int) -> Marker | None:
    """Read a marker that lacks quotes or an equals sign. None for a remark about an NPU."""
    if not (match := _LOOSE.match(text, start)):
        return None
    try:
        parse(match["condition"])
    except ConditionError:
        if not match["id"]:
            return None
    is_tentative = not re.search(r"\d", match[0])
    marker_id, condition = (match["id"] or "").lower(), match["condition"]
    return Marker(MarkerKind.OPEN, start, match.end(), marker_id, condition, True, is_tentative)


def _is_damaged(candidate: re.Match[str], match: re.Match[str]) -> bool:
    return candidate["start"] != "<!--" or match["stop"].strip() != "-->"


def _read_tag(text: str, start: int) -> Marker:
    tag = _TAG.match(text, start)
    assert tag is not None
    if tag["slash"]:
        end = tag.end() if tag["stop"] else tag.start("attributes")
        return Marker(MarkerKind.END, start, end, _TAG_ID, damaged=not tag["stop"])
    attribute = _TAG_CONDITION.search(text, tag.start("attributes"), tag.end("attributes"))
    if not attribute:
        return Marker(MarkerKind.OPEN, start, tag.end(), _TAG_ID)
    end = tag.end() if tag["stop"] else attribute.end()
    return Marker(
        MarkerKind.OPEN, start, end, _TAG_ID, attribute[1] or attribute[2], not tag["stop"]
    )


def pair(markers: list[Marker]) -> Pairing:
    """Pair markers by id. Where one of the two lacks an id, an end closes the innermost span."""
    result = Pairing()
    stack: list[Span] = []
    by_id: dict[str, list[Span]] = defaultdict(list)
    ends_to_come = Counter(marker.id for marker in markers if marker.role is MarkerKind.END)
    for marker in markers:
        if marker.role is MarkerKind.OPEN:
            span = Span(marker)
            for spans in (result.spans, stack, by_id[marker.id]):
                spans.append(span)
        elif marker.role is MarkerKind.END:
            ends_to_come[marker.id] -= 1
            if by_id[marker.id]:
                span = by_id[marker.id].pop()
            elif stack and _lost_its_id(stack[-1].opener, marker, ends_to_come):
                span = by_id[stack[-1].opener.id].pop()
                marker.damaged = True
            else:
                if not marker.may_be_prose:
                    result.strays.append(marker)
                continue
            span.closer = marker
            if stack[-1] is not span and ends_to_come[stack[-1].opener.id]:
                result.crossings.append((marker, stack[-1].opener))
            while stack and stack[-1].closer:
                stack.pop()
    return result


def _lost_its_id(opener: Marker, end: Marker, ends_to_come: Counter[str]) -> bool:
    if ends_to_come[opener.id] or _TAG_ID in {opener.id, end.id}:
        return False
    return not end.id or not (opener.id or end.may_be_prose)
