"""Tell the findings that a change caused from those that an earlier commit already had."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

from sphinx_npu.files import relative_path
from sphinx_npu.findings import Code, Finding

#: The parts of a message that change when other text moves: folders, line numbers and guesses.
_INCIDENTAL = re.compile(
    r"(?<![\w./-])[\w./-]*/|(?<=\w):\d+\b|\blines? \d+(?:(?:, | and | to )\d+)*"
    r"|; did you mean .*?\?"
)
#: Their messages count other files.
_COUNTING = {Code.LINK_LFS_POINTER, Code.SUPPORT_OMITTED}


class Fingerprint(NamedTuple):
    """What identifies a finding from one commit to another."""

    code: str
    message: str
    #: From the top of the repository.
    path: str
    #: The text of its line, without spaces.
    line: str

    @classmethod
    def of(cls, finding: Finding, line: str, top: Path) -> Fingerprint:
        message = "" if finding.code in _COUNTING else _INCIDENTAL.sub("", finding.message)
        if finding.code is Code.LINK_LFS_POINTER:  # One stands for all, wherever the first is.
            return cls(finding.code.slug, message, "", "")
        path = relative_path(Path(finding.path).resolve(), top)
        return cls(finding.code.slug, message, path, "".join(line.split()))


#: A finding is old if it is unchanged, if its line was edited, or if that moved to another file.
_LIKENESSES: tuple[Callable[[Fingerprint], Fingerprint], ...] = (
    lambda each: each,
    lambda each: each._replace(line=""),
    lambda each: each._replace(path=""),
)


def take_new(
    findings: Mapping[Finding, Fingerprint], earlier: Counter[Fingerprint]
) -> list[Finding]:
    """Return the findings that `earlier` lacks, and remove from it each one that is matched."""
    # One without a path stands for the whole repository, however many projects now report it.
    new = [f for f, each in findings.items() if each.path or each not in earlier]
    for likeness in _LIKENESSES:
        unmatched: dict[Fingerprint, list[Fingerprint]] = {}
        for each in earlier.elements():
            unmatched.setdefault(likeness(each), []).append(each)
        candidates, new = new, []
        for finding in candidates:
            if alike := unmatched.get(likeness(findings[finding])):
                earlier[alike.pop()] -= 1
            else:
                new.append(finding)
    return new
