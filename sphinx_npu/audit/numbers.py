"""Check a page's tables of constants, such as error codes, against the headers that define them."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import takewhile
from pathlib import Path

from sphinx_npu.audit.comparison import FILLER
from sphinx_npu.audit.page.rows import MemberRow
from sphinx_npu.audit.page.sections import ApiPage, Sees
from sphinx_npu.findings import Code
from sphinx_npu.ledger import Recorder
from sphinx_npu.source.index import SourceIndex
from sphinx_npu.source.values import value_of

#: A page that lists so many of a family, and such a share of it, means to list all.
_MANY, _MOST = 8, 0.8
#: The same for the names in its text.
_FEW, _NEARLY_ALL = 3, 0.75


def check_numbers(
    recorder: Recorder, source: SourceIndex, rows: Sequence[MemberRow], text: str, sees: Sees
) -> None:
    """Check the constants' numbers in `rows`, and report those that a nearly full list lacks.

    `text` is all of the page.
    """
    listed = {row.name: row for row in rows}
    while listed:
        name = next(iter(listed))
        path, defined = source.headers.numbers_beside(name) or (Path(), {})
        own = [listed.pop(each) for each in [*listed] if each in defined or each == name]
        own = [row for row in own if row.name in defined and sees(row.line, row.products)]
        for row in own:
            value, line = defined[row.name]
            if isinstance(value, int) and row.default:
                there = f"{source.shown(path, line)} has {value}"
                message = f"the page gives {row.name} as {row.default}, but {there}"
                faults = [(row.line, message)] * (value_of(row.default, lambda _: None) != value)
                recorder.settle(
                    row.line, f"number of {row.name}", "header", Code.SIGNATURE_HEADER, faults
                )
        for missing in _missing(own, defined, text):
            _report_lack(recorder, own[-1].line, missing, source.shown(path, defined[missing][1]))


def check_families(
    recorder: Recorder, source: SourceIndex, page: ApiPage, text: str, sees: Sees
) -> None:
    """Report the rest of a family of constants, such as `OPTION_*`, if a page names nearly all."""
    listed = page.names | {row.name for row in page.numbers}
    lines = {
        w.text: w.line for w in page.constants if w.text not in listed and sees(w.line, w.products)
    }
    starts = defaultdict(list)
    for name in lines:
        for underscore in re.finditer("_", name):
            starts[name[: underscore.end()]].append(name)
    # Of the starts that the same names share, the longest counts.
    for names, start in {tuple(names): start for start, names in starts.items()}.items():
        # A function may well take only some of an enum's values.
        constants = filter(source.headers.constant, names if len(names) >= _FEW else ())
        if not (found := next(filter(None, map(source.headers.numbers_beside, constants)), None)):
            continue
        path, defined = found
        family = [name for name in defined if name.startswith(start) and not FILLER.search(name)]
        if len(lines.keys() & family) < max(_FEW, _NEARLY_ALL * len(family)):
            continue
        for name in (name for name in family if name not in text.replace("\\_", "_")):
            _report_lack(recorder, lines[names[0]], name, source.shown(path, defined[name][1]))


def _report_lack(recorder: Recorder, line: int, name: str, place: str) -> None:
    """Report a missing constant. All that a page lacks of one header make one finding."""
    fault, header = (line, f"the page lacks {name}, which {place} has"), place.rpartition(":")[0]
    recorder.settle(line, f"row for {name}", "header", Code.SIGNATURE_HEADER, [fault], header)


def _missing(
    rows: Sequence[MemberRow], defined: Mapping[str, tuple[object, int]], text: str
) -> list[str]:
    """Return the names that start as the rows' do, and that the page nowhere has."""
    if len(rows) < _MANY:
        return []
    columns = zip(*(row.name.split("_") for row in rows), strict=False)
    shared = [words[0] for words in takewhile(lambda words: len({*words}) == 1, columns)]
    family = [name for name in defined if name.split("_")[: len(shared)] == shared]
    owed = (
        name for name in family if isinstance(defined[name][0], int) and not FILLER.search(name)
    )
    text = text.replace("\\_", "_")
    return [name for name in owed if name not in text] if len(rows) >= _MOST * len(family) else []
