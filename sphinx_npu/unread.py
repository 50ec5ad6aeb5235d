"""What could not be read, so that it is counted and named."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from sphinx_npu.findings import Code, Finding

PAGE, CONDITION, SUPPORT, PROTOTYPE = "page", "condition", "support section", "prototype"
EXTENSION = "extension"
#: The findings that each say that something was not read.
KINDS = {
    Code.SOURCE_UNREADABLE: PAGE,
    Code.SUPPORT_UNREAD: SUPPORT,
    **dict.fromkeys((Code.MARKER_UNREADABLE, Code.MARKER_LEFTOVER, Code.MARKER_IN_RST), CONDITION),
    **dict.fromkeys((Code.MARKER_UNCLOSED, Code.MARKER_STRAY_END, Code.MARKER_DEPTH), CONDITION),
    Code.UNKNOWN_PRODUCT: CONDITION,
}


class Unread(NamedTuple):
    path: str
    line: int
    kind: str
    reason: str


def unread_among(findings: Iterable[Finding]) -> set[Unread]:
    """Silenced findings count too, since their text is no better understood."""
    return {Unread(f.path, f.line, KINDS[f.code], f.message) for f in findings if f.code in KINDS}


def count_unread(unread: Iterable[Unread]) -> str:
    """The line with which `check` and a build end."""
    kinds = Counter(kind for _, _, kind, _ in {*unread})
    if not kinds:
        return "0 unread"
    nouns = {SUPPORT: "in support sections"}
    parts = (
        f"{kinds[kind]} {nouns.get(kind) or kind + 's' * (kinds[kind] != 1)}"
        for kind in (PAGE, CONDITION, SUPPORT, PROTOTYPE, EXTENSION)
        if kinds[kind]
    )
    return f"{kinds.total()} unread: {', '.join(parts)}; `sphinx-npu info` names them"
