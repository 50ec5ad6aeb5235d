"""Replay a repository's corrections of its pages, to see which of them `check` would have caught.

    python tools/replay_fixes.py REPOSITORY COMMIT...
    python tools/replay_fixes.py REPOSITORY --list fixes.tsv --name ops-nn

A list has the columns `repo`, `commit`, `page` and `line`. A correction is caught if the page has a
finding before the commit that it lacks after it. The repository's own work tree is left alone.
"""

from __future__ import annotations

import argparse
import csv
import json
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple


class Fix(NamedTuple):
    commit: str
    page: str
    #: Before the commit. 0 if it is not known.
    line: int = 0


class Found(NamedTuple):
    line: int
    code: str
    message: str

    @property
    def identity(self) -> tuple[str, str]:
        """The same after lines have moved, and whatever else has its cause."""
        return self.code, re.sub(r"(?::|line )\d+", "", self.message.partition("; ")[0])


def git(folder: Path, *arguments: str) -> str:
    command = ["git", "-c", "core.quotePath=false", "-C", str(folder), *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def findings(clone: Path, revision: str, page: str, options: Sequence[str]) -> list[Found]:
    git(clone, "checkout", "--quiet", "--force", revision)
    if not (clone / page).is_file():
        return []
    check = [str(Path(sys.executable).with_name("sphinx-npu")), "check", "--format=json", page]
    done = subprocess.run(
        [*check, *options], cwd=clone, capture_output=True, text=True, check=False
    )
    if not done.stdout:
        sys.exit(f"check failed at {revision}: {done.stderr}")
    places = (each for first in json.loads(done.stdout) for each in (first, *first.get("also", ())))
    return [Found(f["line"], f["code"], f["message"]) for f in places if f["path"] == page]


def caught(clone: Path, fix: Fix, options: Sequence[str] = ()) -> Found | None:
    """The finding that is nearest to the corrected place."""
    before = findings(clone, f"{fix.commit}^", fix.page, options)
    after = (
        Counter(found.identity for found in findings(clone, fix.commit, fix.page, options))
        if before
        else Counter()
    )
    counts = Counter(found.identity for found in before)
    gone = [found for found in before if counts[found.identity] > after[found.identity]]
    return min(gone, key=lambda found: abs(found.line - fix.line), default=None)


def fixes(arguments: argparse.Namespace) -> Iterator[Fix]:
    for commit in arguments.commits:
        changed = git(arguments.repository, "diff", "--name-only", "--diff-filter=M", f"{commit}^!")
        yield from (Fix(commit, page) for page in changed.splitlines() if page.endswith(".md"))
    if arguments.list:
        for row in csv.DictReader(arguments.list.read_text("utf-8").splitlines(), delimiter="\t"):
            if arguments.name in {None, row["repo"]}:
                yield Fix(row["commit"], row["page"], int(row["line"]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("repository", type=Path)
    parser.add_argument("commits", nargs="*")
    parser.add_argument("--list", type=Path, help="corrections, as tab-separated values")
    parser.add_argument("--name", help="only the rows of this repository")
    parser.add_argument("--examples", action="store_true", help="also run the examples")
    arguments, results = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as folder:
        clone = Path(folder, "clone")
        git(Path(), "clone", "--shared", "--no-checkout", str(arguments.repository), str(clone))
        for fix in fixes(arguments):
            results.append(
                found := caught(clone, fix, ["--examples"] if arguments.examples else [])
            )
            outcome = (
                f"caught at {found.line} by {found.code}: {found.message}" if found else "missed"
            )
            print(f"{fix.commit[:12]} {fix.page}:{fix.line} {outcome}", flush=True)
    print(f"{sum(map(bool, results))} of {len(results)} caught")


if __name__ == "__main__":
    main()
