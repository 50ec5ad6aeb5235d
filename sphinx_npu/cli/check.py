"""`sphinx-npu check`: the findings of a build and some more, without the build."""

from __future__ import annotations

import gc
import os
import sys
from argparse import ArgumentParser, Namespace
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from sphinx_npu.cli.checking import Run
from sphinx_npu.cli.project import (
    Project,
    add_project_options,
    shown,
    source_files,
    tree_root,
)
from sphinx_npu.files import text_of
from sphinx_npu.findings import Finding, Severity
from sphinx_npu.lint.baseline import DEFAULT_NAME
from sphinx_npu.lint.formats import FORMATS
from sphinx_npu.lint.terminal import Painter
from sphinx_npu.products.catalog import SettingError


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("paths", type=Path, nargs="+", metavar="PATH", help="pages, or folders")
    add_project_options(parser)
    parser.add_argument("--format", choices=["text", "concise", *FORMATS], default="text")
    parser.add_argument("--fix", action="store_true", help="mend damaged markers and repeated ids")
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
    known.add_argument("--write-baseline", action="store_true", help="accept today's findings")
    kernels = parser.add_argument_group("operators")
    kernels.add_argument(
        "--coverage", type=Path, metavar="FILE", help="write what became of each claim, as JSON"
    )
    kernels.add_argument(
        "--goldens", action="store_true", help="also run the repository's tests/assets/golden.py"
    )
    kernels.add_argument("--no-cache", action="store_true", help="neither read nor write results")


def run(arguments: Namespace) -> int:
    # Reading pages makes few cycles, and looking for them would take a tenth of the time.
    gc.set_threshold(100_000)
    checking = Run(arguments)
    groups = _groups(arguments, checking.findings)
    if arguments.diff:
        patch = "".join(checking.patch(*place, paths) for place, paths in groups.items())
        sys.stdout.buffer.write(Painter(sys.stdout).patch(patch).encode("utf-8", "surrogateescape"))
        return int(bool(patch))
    for place, paths in groups.items():
        checking.check(*place, paths)
    findings = [(replace(f, path=shown(f.path)), line) for f, line in checking.results()]
    _print(findings, arguments.format)
    print(checking.summary(), file=sys.stderr if arguments.format in FORMATS else sys.stdout)
    if arguments.coverage:
        arguments.coverage.write_text(checking.ledger.as_json(shown), "utf-8")
    return int(any(finding.code.severity is not Severity.ADVICE for finding, _ in findings))


def _print(findings: list[tuple[Finding, str]], style: str) -> None:
    if style in FORMATS:
        if text := FORMATS[style]([finding for finding, _ in findings]):
            print(text)
        return
    painter = Painter(sys.stderr)
    texts = (
        painter.in_full(*each) if style == "text" else painter.headline(each[0])
        for each in findings
    )
    sys.stderr.write("".join(f"{text}\n" for text in texts))


def _groups(
    arguments: Namespace, findings: list[tuple[Finding, str]]
) -> dict[tuple[Path | None, Path], list[Path]]:
    """The files, by their conf.py and the root of their tree."""
    groups: dict[tuple[Path | None, Path], dict[Path, None]] = defaultdict(dict)
    for given in arguments.paths:
        if not os.path.lexists(given):
            raise SettingError(f"{given}: no such file or folder")
        path = Path(os.path.normpath(given.absolute()))
        is_folder = os.path.isdir(path)  # noqa: PTH112 (pathlib raises for a loop of links)
        folder = path if is_folder else path.parent
        files = (
            list(source_files(path, on_error=lambda f: findings.append((f, ""))))
            if is_folder
            else [path]
        )
        conf = Project.conf_for(arguments, folder)
        # Below the folder, another conf.py starts another project.
        inner = (
            []
            if arguments.conf_dir or arguments.isolated
            else [
                f for f in files if f.name == "conf.py" and f != conf and "sphinx_npu" in text_of(f)
            ]
        )
        for file in files:
            own = max(
                (c for c in inner if c.parent in file.parents),
                default=None,
                key=lambda c: len(c.parts),
            )
            groups[(own, own.parent) if own else (conf, tree_root(folder, conf))][file] = None
    return {place: list(files) for place, files in groups.items()}
