"""Findings and differences for people: the line, a caret and a hint, in colour on a terminal."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterator
from typing import TextIO

from sphinx_npu.check.reports.explanations import explanation
from sphinx_npu.filter.draft import column_width
from sphinx_npu.findings import Finding, Severity
from sphinx_npu.messages import translated

#: The characters of a long line that are shown before the caret, and in all.
_BEFORE, _SHOWN = 30, 90
#: Fewer examples are run too quickly for their progress to be worth lines in a log.
_MANY = 30
_CONTROL = re.compile("[\0-\x08\n-\x1f\x7f-\x9f\u200b-\u200f\u2028-\u202e\u2066-\u2069]")
_COLOURS = {Severity.ERROR: "1;31", Severity.WARNING: "1;33", Severity.ADVICE: "1;36"}
_DIFF_COLOURS = {"+++": "1", "---": "1", "@@": "36", "+": "32", "-": "31"}


class Terminal:
    def __init__(self, stream: TextIO, language: str = "en") -> None:
        self.language = language
        is_forced = os.environ.get("FORCE_COLOR", "0") not in {"", "0"}
        is_terminal = stream.isatty() and os.environ.get("TERM") != "dumb"
        self.has_colour = (is_forced or is_terminal) and not os.environ.get("NO_COLOR")

    def paint(self, text: str, colour: str) -> str:
        return f"\x1b[{colour}m{text}\x1b[0m" if self.has_colour and colour else text

    def headline(self, finding: Finding) -> str:
        place = self.paint(harmless(f"{finding.path}:{finding.line}:"), "1")
        code = self.paint(f"[npu.{finding.code.slug}]", _COLOURS[finding.code.severity])
        return f"{place} {harmless(translated(finding.message, self.language))} {code}"

    def in_full(self, finding: Finding, line: str) -> str:
        margin = " " * len(str(finding.line))
        parts = [self.headline(finding)]
        if line and not line.isspace():
            before, marked, after = _cut(line, finding.columns)
            carets = self.paint("^" * max(column_width(marked), 1), _COLOURS[finding.code.severity])
            parts += [
                f"  {self.paint(f'{finding.line} |', '2')} {before}{marked}{after}",
                f"  {self.paint(f'{margin} |', '2')} {' ' * column_width(before)}{carets}",
            ]
        label = self.paint(translated("= hint:", self.language), "2")
        hint = translated(explanation(finding.code).hint, self.language)
        return "\n".join([*parts, f"  {margin} {label} {hint}", ""])

    def patch(self, text: str) -> str:
        if not self.has_colour:
            return text
        lines = []
        for line in text.split("\n"):
            colour = next((c for lead, c in _DIFF_COLOURS.items() if line.startswith(lead)), "")
            lines.append(self.paint(harmless(line.removesuffix("\r")), colour))
        return "\n".join(lines)


def _cut(line: str, columns: tuple[int, int] | None) -> list[str]:
    start, end = (
        columns
        if columns and columns[0] < len(line)
        else (len(line) - len(line.lstrip()), len(line))
    )
    first = 0 if len(line) <= _SHOWN else max(0, start - _BEFORE)
    last = first + _SHOWN
    parts = [
        "..." * (first > 0) + line[first:start],
        line[start : min(end, last)].rstrip(),
        line[start + len(line[start : min(end, last)].rstrip()) : last]
        + "..." * (last < len(line)),
    ]
    return [harmless(part).replace("\t", "    ") for part in parts]


def harmless(text: str) -> str:
    """A page must not be able to steer the terminal."""
    return _CONTROL.sub("?", text)


def count_aloud(examples: list[str]) -> Iterator[str]:
    """Go through them, and say how far it is: on one line of a terminal, or in tenths in a log."""
    total, is_terminal = len(examples), sys.stderr.isatty()
    for done, example in enumerate(examples):
        if is_terminal:
            print(f"running examples: {done} of {total}", end="\r", file=sys.stderr, flush=True)
        elif total >= _MANY and not done % (total // 10):
            print(f"running examples: {done} of {total}", file=sys.stderr, flush=True)
        yield example
    if is_terminal:
        print("\x1b[2K", end="", file=sys.stderr, flush=True)
