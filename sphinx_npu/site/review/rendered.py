"""A report as one HTML file, which shows each page before and after as its readers see it."""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from markupsafe import Markup

from sphinx_npu.markdown.formulas import math_font
from sphinx_npu.messages import translator
from sphinx_npu.site.export.changes import Change
from sphinx_npu.site.export.comparison import Comparison
from sphinx_npu.site.review.elements import (
    HEADINGS,
    Element,
    Node,
    as_html,
    code_block,
    descendants,
    is_long,
    markdown_blocks,
    without_pictures,
)
from sphinx_npu.site.review.marking import FAR, Pair, marked, pairs
from sphinx_npu.site.review.pictures import Pictures
from sphinx_npu.site.review.report import Entry, Report, edit_of, severity_of
from sphinx_npu.site.templating import Templates

#: Once the pages have this many characters of HTML, further folded text is only counted.
_MAX_SIZE = 10_000_000
#: Tables of more columns need the whole width.
_NARROW_TABLE = 4


class Unchanged(NamedTuple):
    html: Markup
    #: The number of its blocks if it is folded, and else 0.
    folded: int


class Changed(NamedTuple):
    old: Markup
    new: Markup
    is_wide: bool
    has_folded_lines: bool


class Version(NamedTuple):
    """A page for the products that see the same text."""

    page: str
    products: list[str]
    is_open: bool
    #: Whether only its source differs, which is then shown.
    looks_the_same: bool
    parts: list[Unchanged | Changed]


def rendered_diff(report: Report, comparison: Comparison) -> str:
    """Return the HTML file. The comparison gives the pictures."""
    _, pages = translator(report.language), _Pages(comparison)
    entries = [(e, report.verdict(e, _), list(pages.versions(e))) for e in report.entries]
    style = Path(__file__).with_name("rendered.css").read_text("utf-8")
    context = {
        "report": report,
        "entries": entries,
        "sides": [report.products[side] for side in report.sides or ()]
        or [_("Before"), _("After")],
        "audience": partial(report.audience, _=_),
        "severity_of": partial(severity_of, _=_),
        "style": Markup(style),
        "font": b64encode(math_font().read_bytes()).decode() if pages.has_formulas else "",
    }
    return Templates([], _).render("npu/diff.html.jinja", context)


class _Pages:
    """Renders one page after another, and keeps count of what the file needs."""

    def __init__(self, comparison: Comparison) -> None:
        self._pictures = Pictures(comparison, is_old=True), Pictures(comparison, is_old=False)
        self._size = 0
        self.has_formulas = False

    def versions(self, entry: Entry) -> Iterator[Version]:
        """One is open if it shows a difference that no earlier one of the entry's does."""
        first_page, seen = entry.pages[0], set[object]()
        for change, products in entry.changes.items():
            old, new = self._blocks(change)
            if looks_the_same := old == new:
                old, new = ([code_block(text)] for text in change.texts)
            edit = change.name if entry.kind == "added" else frozenset(edit_of(change))
            is_open = edit not in seen and (entry.kind == "added" or change.name == first_page)
            seen.add(edit)
            parts = list(self._parts(list(pairs(old, new))))
            yield Version(change.name, products, is_open, looks_the_same, parts)

    def _blocks(self, change: Change) -> Iterator[list[Element]]:
        for text, pictures in zip((change.old, change.new), self._pictures, strict=True):
            if text and change.is_markdown:
                yield markdown_blocks(text, partial(pictures.embedded, change.name))
            else:
                yield [code_block(text)] if text else []

    def _parts(self, blocks: list[Pair]) -> Iterator[Unchanged | Changed]:
        runs = [list(run) for _, run in groupby(blocks, lambda pair: pair[0] == pair[1])]
        for run in runs:
            if run[0][0] != run[0][1]:
                yield self._changed(run)
                continue
            same = [block for block, _ in run if isinstance(block, Element)]
            headings = [index for index, block in enumerate(same) if block.tag in HEADINGS]
            # The heading above a change says where in the page it is.
            at = headings[-1] if headings and run is not runs[-1] else len(same)
            yield from map(
                self._unchanged, filter(None, (same[:at], same[at:][:1], same[at + 1 :]))
            )

    def _changed(self, run: list[Pair]) -> Changed:
        old, new = (self._counted(side) for side in zip(*(marked(*p) for p in run), strict=True))
        rows = (e for pair in run for b in pair if b for e in descendants(b) if e.tag == "tr")
        is_wide = any(len(row.children) > _NARROW_TABLE for row in rows)
        return Changed(old, new, is_wide, f'{FAR}">' in old)

    def _unchanged(self, blocks: Sequence[Node]) -> Unchanged:
        if not is_long(blocks):
            return Unchanged(self._counted([as_html(block) for block in blocks]), 0)
        shown = blocks if self._size < _MAX_SIZE else []
        return Unchanged(self._counted([as_html(without_pictures(b)) for b in shown]), len(blocks))

    def _counted(self, parts: Sequence[str]) -> Markup:
        html = "".join(parts)
        self._size += len(html)
        self.has_formulas |= "<math" in html
        return Markup(html)
