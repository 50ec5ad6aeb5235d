"""`sphinx-npu diff`: what differs between two products, or what a change does to each."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import chdir
from dataclasses import replace
from pathlib import Path

from sphinx_npu.check.causes import one_for_each_cause
from sphinx_npu.check.reports.terminal import Terminal
from sphinx_npu.check.session import CheckOptions, Session
from sphinx_npu.cli.options import add_language_option, add_project_options, project_options
from sphinx_npu.files import relative_path, shown
from sphinx_npu.findings import Finding, Severity, in_order
from sphinx_npu.messages import translated, translated_log, translator
from sphinx_npu.products.catalog import SettingError
from sphinx_npu.project.history import History
from sphinx_npu.project.views import tags_of
from sphinx_npu.site.export.commit_comparison import at_later_commit, changes_since
from sphinx_npu.site.export.comparison import Comparison
from sphinx_npu.site.review.report import Entry, Report, entries_of
from sphinx_npu.site.review.summary import summary


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "path", type=Path, nargs="?", default=Path(), metavar="PATH", help="a page, or a folder"
    )
    add_project_options(parser)
    add_language_option(parser)
    parser.add_argument(
        "--since",
        metavar="REV",
        help="compare the work tree with this commit, or the ends of a range A..B",
    )
    parser.add_argument("--format", choices=["text", "markdown"], default="text")
    parser.add_argument(
        "--html", type=Path, metavar="FILE", help="also write the pages as their readers see them"
    )
    detail = parser.add_mutually_exclusive_group()
    detail.add_argument("-p", "--patch", action="store_true", help="with --since: show the lines")
    detail.add_argument("--stat", action="store_true", help="list only the pages")


def run(arguments: Namespace) -> int:
    """Print the report. The status is 1 only if an error withholds text."""
    path, options = arguments.path, project_options(arguments)
    if arguments.since is None:
        if not path.exists():
            raise SettingError(f"{path}: no such file or folder")
        comparison = Comparison(path, options)
        _write(_between_products(comparison, arguments.tag), comparison, arguments)
        return _print_errors(comparison.findings, arguments.language)
    folder = next(each for each in (path.resolve(), *path.resolve().parents) if each.is_dir())
    given = History.since(arguments.since, folder)
    with at_later_commit(given, path) as (history, there):
        if options.conf_dir:
            named = relative_path(options.conf_dir.resolve(), given.top)
            if not named.startswith("../") and (history.top / named / "conf.py").is_file():
                options = replace(options, conf_dir=history.top / named)
        comparison = Comparison(there, options)
        report = _since(comparison, history)
        if arguments.html or arguments.format == "markdown":
            report = replace(report, findings=_new_findings(comparison, history, there))
        _write(report, comparison, arguments)
    places = {f: given.top / relative_path(Path(f.path), history.top) for f in comparison.findings}
    findings = [replace(f, path=str(place)) for f, place in places.items()]
    return _print_errors(findings, arguments.language)


def _between_products(comparison: Comparison, options: list[str]) -> Report:
    views = [t for t in tags_of(options, comparison.catalog) if t not in comparison.views.shared]
    if len(views) != 2 or sorted(views) != sorted(comparison.views.named):
        catalog, advice = comparison.catalog, "as in -t 910b -t A3, or a commit with --since"
        unknown = (
            catalog.describe_unknown(t) for t in comparison.views.shared if not catalog.knows(t)
        )
        raise SettingError("; ".join([f"name two products, {advice}", *unknown]))
    entries = [Entry(c.kind, views, {c: views}) for c in comparison.of_products(*views)]
    return Report(
        entries, comparison.titles(views), comparison.language, sides=(views[0], views[1])
    )


def _since(comparison: Comparison, history: History) -> Report:
    everyone = comparison.published()
    views = comparison.views.named or everyone
    found = changes_since(comparison, history, views)
    if found.obstacle:
        note = "The earlier settings cannot be read, so both sides have the later ones"
        print(f"{note}: {found.obstacle}", file=sys.stderr)
    entries = entries_of(found.changes, list(found.titles))
    return Report(entries, found.titles, comparison.language, views == everyone)


def _new_findings(comparison: Comparison, history: History, path: Path) -> list[Finding]:
    """Return those of `check --since`, most severe first, with paths from the repository's top."""
    session = Session(comparison.options, CheckOptions(since=history))
    session.check([path.resolve()])
    with chdir(history.top):  # The message of a cause names its other places too.
        found = [
            replace(f, path=shown(f.path), message=translated(f.message, comparison.language))
            for f in one_for_each_cause(session.findings)
        ]
    return sorted(found, key=lambda finding: -list(Severity).index(finding.code.severity))


def _write(report: Report, comparison: Comparison, arguments: Namespace) -> None:
    if arguments.html:
        from sphinx_npu.site.review.rendered import rendered_diff  # Its parsers are slow to load.

        arguments.html.parent.mkdir(parents=True, exist_ok=True)
        arguments.html.write_text(rendered_diff(report, comparison), "utf-8", "replace")
    with_patches = arguments.patch or (arguments.since is None and not arguments.stat)
    if arguments.format == "markdown":
        text = summary(report, with_patches=with_patches)
    else:
        lines = "".join(_text(report, with_patches=with_patches))
        text = Terminal(sys.stdout).patch(lines) or "No page differs.\n"
    sys.stdout.buffer.write(text.encode("utf-8", "surrogateescape"))


def _text(report: Report, *, with_patches: bool) -> Iterator[str]:
    for entry in report.entries:
        verdict = ": ".join(filter(None, (report.verdict(entry, translator("en")), entry.excerpt)))
        if len(entry.pages) == 1:
            yield f"{entry.pages[0]}: {verdict}\n"
        else:
            yield f"{len(entry.pages)} pages: {verdict}\n"
            yield from (f"  {page}\n" for page in entry.pages)
        for _page, products, patch in report.patches(entry) if with_patches else ():
            yield f"For {', '.join(products)}:\n" * bool(products) + patch


def _print_errors(findings: list[Finding], language: str) -> int:
    # Only errors, since they withhold text.
    errors = [f for f in in_order(findings) if f.code.severity is Severity.ERROR]
    for finding in errors:
        line = str(replace(finding, path=shown(finding.path)))
        print(translated_log(line, language), file=sys.stderr)
    return int(bool(errors))
