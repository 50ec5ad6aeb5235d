"""Comments that silence findings: `<!-- npu-ignore: code -->` and `npu-ignore-line`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from sphinx_npu.filter.draft import Lines
from sphinx_npu.filter.marked import normalised
from sphinx_npu.filter.scan.blocks import Kind, Syntax, walk
from sphinx_npu.filter.scan.markers import MarkerKind
from sphinx_npu.filter.scan.scanner import scan
from sphinx_npu.filter.withhold import ignore

_SILENCE = re.compile(r"npu-ignore(?P<line>-line)?\b[:：]?(?P<codes>.*?)(?:-->|$)", re.I | re.M)
_SPACE = re.compile(r"[\s>]*+")


@dataclass(frozen=True)
class Silence:
    #: Codes or their prefixes, as written.
    names: tuple[str, ...]
    #: Where the comment stands.
    line: int
    #: The line that it is for. None is the whole file.
    only: int | None


def silences(source: str, syntax: Syntax) -> Iterator[Silence]:
    if "npu-ignore" not in source.lower():
        return
    text = normalised(source, syntax)
    page, lines = scan(text, syntax, ignore), Lines(text)
    comments = [(m.start, m.end) for m in page.markers if m.role is MarkerKind.SLOT]
    comments += [(b.start, b.end) for b in walk(page.blocks) if b.kind is Kind.COMMENT]
    for start, end in comments:
        if match := _SILENCE.search(text, start, end):
            first, last = lines.around(start)
            # On a line of its own, it is for the next one that has text.
            is_alone = _SPACE.fullmatch(text, first, start) and _SPACE.fullmatch(
                text, end, max(last, end)
            )
            following = _SPACE.match(text, end)
            at = following.end() if is_alone and following else start
            names = tuple(re.findall(r"[\w.*-]+", match["codes"]))
            yield Silence(
                names, lines.index(start) + 1, lines.index(at) + 1 if match["line"] else None
            )
