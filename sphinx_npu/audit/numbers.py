"""Hold a page's tables of constants, such as error codes, to the headers that define them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import takewhile
from pathlib import Path

from sphinx_npu.audit.comparison import FILLER
from sphinx_npu.audit.page.rows import Row
from sphinx_npu.audit.page.sections import Sees
from sphinx_npu.findings import Code
from sphinx_npu.ledger import Recorder
from sphinx_npu.source.index import SourceIndex
from sphinx_npu.source.values import value_of

#: A page that lists so many of a family, and such a share of it, means to list all.
_MANY, _MOST = 8, 0.8


def check_numbers(
    recorder: Recorder, source: SourceIndex, rows: Sequence[Row], text: str, sees: Sees
) -> None:
    """`text` is all of the page."""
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
                message = f"the table gives {row.name} as {row.default}, but {there}"
                faults = [(row.line, message)] * (value_of(row.default, lambda _: None) != value)
                recorder.settle(
                    row.line, f"number of {row.name}", "header", Code.SIGNATURE_HEADER, faults
                )
        for missing in _missing(own, defined, text):
            where = source.shown(path, defined[missing][1])
            fault = [(own[-1].line, f"the page lacks {missing}, which {where} has")]
            recorder.settle(
                own[-1].line,
                f"row for {missing}",
                "header",
                Code.SIGNATURE_HEADER,
                fault,
                str(path),
            )


def _missing(
    rows: Sequence[Row], defined: Mapping[str, tuple[object, int]], text: str
) -> list[str]:
    """The names that start as the rows' do, and that the page nowhere has."""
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
