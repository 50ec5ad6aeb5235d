"""`sphinx-npu check`: the findings of a build and some more, without the build."""

from __future__ import annotations

import atexit
import gc
import os
import sys
from argparse import ArgumentParser, Namespace
from dataclasses import fields, replace
from pathlib import Path

from sphinx_npu.check.baseline import DEFAULT_NAME
from sphinx_npu.check.causes import one_for_each_cause
from sphinx_npu.check.reports.formats import FORMATS
from sphinx_npu.check.reports.terminal import Terminal
from sphinx_npu.check.session import CheckOptions, Session
from sphinx_npu.cli.options import add_language_option, add_project_options, project_options
from sphinx_npu.exiting import exit_quickly
from sphinx_npu.files import shown
from sphinx_npu.findings import Finding, Severity
from sphinx_npu.messages import translated
from sphinx_npu.products.catalog import SettingError
from sphinx_npu.unread import count_unread


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "paths", type=Path, nargs="*", default=[Path()], metavar="PATH", help="pages, or folders"
    )
    add_project_options(parser)
    parser.add_argument("--format", choices=["text", "concise", *FORMATS], default="text")
    add_language_option(parser)
    parser.add_argument("--fix", action="store_true", help="fix damaged markers and repeated ids")
    parser.add_argument(
        "--from-source",
        action="store_true",
        help="with --fix or --diff: also fix what a header or a module settles beyond doubt",
    )
    parser.add_argument(
        "--diff", action="store_true", help="show the patch of --fix, and change nothing"
    )
    rules = parser.add_argument_group("rules", "CODES are codes or prefixes, with commas.")
    for name, summary in (
        ("--select", "only these"),
        ("--enable", "also these opt-in rules"),
        ("--ignore", "not these"),
    ):
        rules.add_argument(name, action="append", default=[], metavar="CODES", help=summary)
    known = parser.add_argument_group("known findings")
    named = known.add_mutually_exclusive_group()
    named.add_argument("--baseline", type=Path, metavar="FILE", help=f"instead of {DEFAULT_NAME}")
    named.add_argument("--no-baseline", action="store_true", help="show known findings too")
    new = known.add_mutually_exclusive_group()
    new.add_argument("--write-baseline", action="store_true", help="accept today's findings")
    new.add_argument("--since", metavar="REV", help="only what broke since the merge base with REV")
    kernels = parser.add_argument_group("operators")
    kernels.add_argument(
        "--coverage", type=Path, metavar="FILE", help="write what became of each claim, as JSON"
    )
    kernels.add_argument(
        "--examples", action="store_true", help="compile and run the pages' C and C++ programs"
    )
    kernels.add_argument(
        "--goldens", action="store_true", help="also run the repository's tests/assets/golden.py"
    )
    kernels.add_argument(
        "--torch", action="store_true", help="run operators without a kernel in PyTorch"
    )
    kernels.add_argument("--no-cache", action="store_true", help="neither read nor write results")


def run(arguments: Namespace) -> int:
    # Reading pages makes few cycles, and looking for them would take a tenth of the time.
    gc.set_threshold(20_000, 400)
    atexit.register(exit_quickly)
    options = CheckOptions(
        **{each.name: getattr(arguments, each.name) for each in fields(CheckOptions)}
    )
    if arguments.from_source and not (arguments.fix or arguments.diff):
        raise SettingError("--from-source needs --fix, or --diff to show the patch")
    if options.since == "HEAD":  # The hook's. pre-commit names a commit for a push or a range.
        options = replace(options, since=os.environ.get("PRE_COMMIT_FROM_REF", "HEAD"))
    session = Session(project_options(arguments), options)
    if arguments.diff:
        patch = "".join(session.patch(arguments.paths))
        sys.stdout.buffer.write(
            Terminal(sys.stdout).patch(patch).encode("utf-8", "surrogateescape")
        )
        return int(bool(patch))
    session.check(arguments.paths)
    findings = one_for_each_cause(session.findings)
    _print(findings, session, arguments.format, arguments.language)
    summary = _summary(session, len(findings), arguments.language)
    print(summary, file=sys.stderr if arguments.format in FORMATS else sys.stdout)
    if arguments.coverage:
        arguments.coverage.write_text(session.ledger.as_json(shown), "utf-8")
    return int(any(finding.code.severity is not Severity.ADVICE for finding in findings))


def _summary(session: Session, total: int, language: str) -> str:
    counts, places = session.counts, len({(f.path, f.line) for f in session.findings})
    parts = {
        f"{counts['pages']} page{'s' * (counts['pages'] != 1)} checked": True,
        f"{counts['links only']} of them only for dead links": counts["links only"],
        f"{counts['left out']} left out as no documentation": counts["left out"],
        f"{total} finding{'s' * (total != 1)}{f' at {places} places' * (places > total)}": True,
        f"{counts['fixable']} of them fixable with --fix": counts["fixable"],
        f"{counts['settled']} fixable with --fix --from-source": counts["settled"],
        f"{counts['fixed']} fixed": session.options.fix,
        f"{counts['known']} more in the baseline": counts["known"],
        f"{counts['older']} older not shown": counts["older"],
    }
    lines = [", ".join(text for text, applies in parts.items() if applies)]
    lines += (f"{verb} {shown(str(path))}" for path, verb in session.written.items())
    lines += [] if session.ledger.is_empty else [session.ledger.summary(session.findings)]
    return "\n".join(translated(line, language) for line in [*lines, count_unread(session.unread)])


def _as_shown(finding: Finding) -> Finding:
    return replace(finding, path=shown(finding.path), others=tuple(map(_as_shown, finding.others)))


def _print(findings: list[Finding], session: Session, style: str, language: str) -> None:
    if style in FORMATS:
        if text := FORMATS[style](list(map(_as_shown, findings)), language):
            print(text)
        return
    terminal = Terminal(sys.stderr, language)
    lines = {(finding.path, finding.line): line for finding, line in session.findings.items()}
    texts = (
        terminal.in_full(_as_shown(each), lines[each.path, each.line])
        if style == "text"
        else terminal.headline(_as_shown(each))
        for each in findings
    )
    sys.stderr.write("".join(f"{text}\n" for text in texts))
