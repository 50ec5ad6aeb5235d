"""`sphinx-npu diff`: what differs between two products, or what a change does to each."""

from __future__ import annotations

import re
import sys
from argparse import ArgumentParser, Namespace
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from sphinx_npu.check.reports.patches import unified_diff
from sphinx_npu.check.reports.terminal import Terminal
from sphinx_npu.cli.options import add_project_options, project_options
from sphinx_npu.files import relative_path, shown
from sphinx_npu.findings import Finding, Severity, in_order
from sphinx_npu.products.catalog import SettingError
from sphinx_npu.project.history import History
from sphinx_npu.project.views import tags_of
from sphinx_npu.site.export.changes import Change
from sphinx_npu.site.export.comparison import Comparison, at_later_commit


@dataclass
class _Row:
    name: str
    verdict: str
    #: Each with the products that it is for, if they are not all of the row's.
    patches: list[tuple[str, str]]


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "path", type=Path, nargs="?", default=Path(), metavar="PATH", help="a page, or a folder"
    )
    add_project_options(parser)
    parser.add_argument(
        "--since",
        metavar="REV",
        help="compare the work tree with this commit, or the ends of a range A..B",
    )
    parser.add_argument("--format", choices=["text", "markdown"], default="text")
    detail = parser.add_mutually_exclusive_group()
    detail.add_argument("-p", "--patch", action="store_true", help="with --since: show the lines")
    detail.add_argument("--stat", action="store_true", help="list only the pages")


def run(arguments: Namespace) -> int:
    rows, findings = _compare(arguments)
    if arguments.stat or (arguments.since is not None and not arguments.patch):
        rows = [replace(row, patches=[]) for row in rows]
    if arguments.format == "markdown":
        text = "".join(_markdown(rows))
    else:
        text = Terminal(sys.stdout).patch("".join(_text(rows)))
    sys.stdout.buffer.write((text or "No page differs.\n").encode("utf-8", "surrogateescape"))
    # Only errors, since they withhold text.
    errors = [f for f in in_order(findings) if f.code.severity is Severity.ERROR]
    for finding in errors:
        print(replace(finding, path=shown(finding.path)), file=sys.stderr)
    return int(bool(errors))


def _compare(arguments: Namespace) -> tuple[list[_Row], list[Finding]]:
    path, options, history = arguments.path, project_options(arguments), None
    if arguments.since is not None:
        folder = next(each for each in (path.resolve(), *path.resolve().parents) if each.is_dir())
        history = History.since(arguments.since, folder)
    if history and history.later:
        with at_later_commit(history, path, options) as (comparison, moved):
            rows = _since(comparison, moved)
        places = (history.top / relative_path(Path(f.path), moved.top) for f in comparison.findings)
        return rows, [
            replace(f, path=str(p)) for f, p in zip(comparison.findings, places, strict=True)
        ]
    if not path.exists():
        raise SettingError(f"{path}: no such file or folder")
    comparison = Comparison(path, options)
    rows = _since(comparison, history) if history else _between_products(comparison, arguments.tag)
    return rows, comparison.findings


def _between_products(comparison: Comparison, options: list[str]) -> list[_Row]:
    views = [t for t in tags_of(options, comparison.catalog) if t not in comparison.views.shared]
    if len(views) != 2 or sorted(views) != sorted(comparison.views.named):
        catalog, advice = comparison.catalog, "as in -t 910b -t A3, or a commit with --since"
        unknown = (
            catalog.describe_unknown(t) for t in comparison.views.shared if not catalog.knows(t)
        )
        raise SettingError("; ".join([f"name two products, {advice}", *unknown]))
    verdicts = {"removed": f"only {views[0]}", "added": f"only {views[1]}", "changed": "differs"}
    return [
        _Row(change.name, verdicts[change.kind], [("", _patch(change, *views))])
        for change in comparison.of_products(*views)
    ]


def _since(comparison: Comparison, history: History) -> list[_Row]:
    everyone = comparison.published()
    views = comparison.views.named or everyone
    groups: dict[tuple[str, str], dict[Change, list[str]]] = defaultdict(dict)
    for change, products in comparison.of_commits(history, views).items():
        groups[change.name, change.kind][change] = products
    rows = []
    for (name, kind), found in sorted(groups.items()):
        affected = [view for view in views if any(view in each for each in found.values())]
        who = "all products" if affected == everyone else ", ".join(affected)
        patches = [(", ".join(p) * (p != affected), _patch(c, "a", "b")) for c, p in found.items()]
        rows.append(_Row(name, f"{kind} for {who}", patches))
    return rows


def _patch(change: Change, old: str, new: str) -> str:
    old_name = "/dev/null" if change.old is None else f"{old}/{change.name}"
    new_name = "/dev/null" if change.new is None else f"{new}/{change.name}"
    return unified_diff(change.old or "", change.new or "", old_name, new_name)


def _text(rows: list[_Row]) -> Iterator[str]:
    for row in rows:
        yield f"{row.name}: {row.verdict}\n"
        yield from (f"For {who}:\n" * bool(who) + patch for who, patch in row.patches)


def _markdown(rows: list[_Row]) -> Iterator[str]:
    yield "| Page | What readers see |\n| --- | --- |\n" * bool(rows)
    yield from (f"| {_escaped(row.name)} | {_escaped(row.verdict)} |\n" for row in rows)
    for row in rows:
        for who, patch in row.patches:
            fence = "`" * (max(map(len, re.findall("``+", patch)), default=2) + 1)
            title = f"**{_escaped(row.name)}**" + f" for {_escaped(who)}" * bool(who)
            yield f"\n{title}\n\n{fence}diff\n{patch}{fence}\n"


def _escaped(text: str) -> str:
    special = r"[\\`*\[\]<>|&~$@#]|(?<![^\W_])_|_(?![^\W_])"
    return re.sub(special, r"\\\g<0>", text.replace("\n", " "))
