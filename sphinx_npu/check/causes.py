"""Show the findings of one cause as one."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from sphinx_npu.files import shown
from sphinx_npu.findings import Finding, Severity
from sphinx_npu.project.languages import mark_of

#: How many further places a message names, and how many distinct messages it holds.
_LISTED, _MESSAGES = 3, 5


def one_for_each_cause(findings: Iterable[Finding]) -> list[Finding]:
    """In file order. The first of a cause's most severe findings stands for the others."""
    groups: dict[str | Finding, list[Finding]] = defaultdict(list)
    for finding in sorted(findings, key=_place):
        groups[finding.cause or finding].append(finding)
    joined: list[list[Finding]] = []
    by_fault: dict[object, list[Finding]] = {}
    for group in groups.values():
        twin = by_fault.setdefault(_in_any_language(group[0]), group)
        if twin[0].path == group[0].path:
            joined.append(group)
        else:
            twin += group
    return sorted(map(_merged, joined), key=_place)


def _in_any_language(finding: Finding) -> object:
    """Return a key that a finding shares with the same one in the page's translation."""
    page = Path(finding.path).with_suffix("").as_posix()
    mark = mark_of(page)
    return mark.neutral if mark else page, finding.code, re.sub(r"line \d+", "", finding.message)


def _place(finding: Finding) -> tuple[str, int]:
    return finding.path, finding.line


def _merged(group: Sequence[Finding]) -> Finding:
    first = max(group, key=lambda finding: list(Severity).index(finding.code.severity))
    others = tuple(finding for finding in group if finding is not first)
    places: dict[str, list[Finding]] = {first.message: []}
    for finding in others:
        places.setdefault(finding.message, []).append(finding)
    parts = []
    for message, having in list(places.items())[:_MESSAGES]:
        where = _listed(having, first)
        if message == first.message:
            parts.append(f"{message}; also at {where}" if where else message)
        else:
            parts.append(f"at {where}: {message}" if where else message)
    if rest := [finding for having in list(places.values())[_MESSAGES:] for finding in having]:
        parts.append(f"more of this kind at {_listed(rest, first) or 'this line'}")
    return replace(first, message="; ".join(parts), others=others)


def _listed(findings: Iterable[Finding], first: Finding) -> str:
    """Their places, or nothing if they all stand where the first does."""
    places = [place for place in dict.fromkeys(map(_place, findings)) if place != _place(first)]
    names = (
        f"line {line}" if path == first.path else f"{shown(path)}:{line}"
        for path, line in places[:_LISTED]
    )
    return ", ".join(names) + f" and {len(places) - _LISTED} more" * (len(places) > _LISTED)
