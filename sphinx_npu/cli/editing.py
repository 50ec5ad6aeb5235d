"""What the commands that rewrite pages have in common."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace

from sphinx_npu.check.reports.terminal import Terminal
from sphinx_npu.edit.plan import EditPlan
from sphinx_npu.files import shown


def add_diff_option(parser: ArgumentParser) -> None:
    parser.add_argument("--diff", action="store_true", help="show the patch, and change nothing")


def carry_out(plan: EditPlan, arguments: Namespace) -> int:
    if arguments.diff:
        patch = Terminal(sys.stdout).patch("".join(plan.patch()))
        sys.stdout.buffer.write(patch.encode("utf-8", "surrogateescape"))
    else:
        plan.write()
    notes = sorted({*plan.notes})
    deleted = sorted(path for path, text in plan.texts.items() if text is None)
    changed, done = len(plan.rewrites) - len(deleted), "would be " * arguments.diff
    parts = {
        f"{_count(changed, 'file')} {done}changed": True,
        f"{len(deleted)} {done}deleted": deleted,
        f"{_count(len(notes), 'place')} left for you": notes,
    }
    lines = [*map(str, notes), *(f"{shown(str(path))}: {done}deleted" for path in deleted)]
    lines.append(", ".join(text for text, applies in parts.items() if applies))
    print(*lines, sep="\n", file=sys.stderr if arguments.diff else sys.stdout)
    return int(any(note.is_failure for note in notes))


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"
