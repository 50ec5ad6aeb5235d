"""`sphinx-npu select`: one product's source."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from sphinx_npu.cli.options import add_language_option, add_project_options, project_options
from sphinx_npu.findings import Severity, in_order
from sphinx_npu.manifest import OUTPUT, Leftovers
from sphinx_npu.messages import translated_log
from sphinx_npu.products.catalog import SettingError
from sphinx_npu.site.export.selection import select_file, select_folder, write_file


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("path", type=Path, metavar="PATH", help="a page, or a folder of pages")
    add_project_options(parser)
    add_language_option(parser)
    parser.add_argument(
        "-o", "--output", type=Path, metavar="OUT", help="a file, a folder or a .zip to write"
    )
    parser.add_argument("-W", "--fail-on-warning", action="store_true", help="exit 1 on warnings")


def run(arguments: Namespace) -> int:
    path: Path = arguments.path.resolve()
    output: Path | None = arguments.output and arguments.output.resolve()
    if not path.exists():
        raise SettingError(f"{arguments.path}: no such file or folder")
    if output and path.is_relative_to(output) and (path.is_dir() or output in {path, path.parent}):
        raise SettingError(f"-o {arguments.output} would overwrite the source")
    options = project_options(arguments)
    settings = options.load_one(options.conf_for(path) or options.site_of(path)[1])
    if path.is_dir():
        if output is None:
            raise SettingError(f"{path} is a folder; name a folder or a .zip for it with -o")
        if output.is_dir() and any(output.iterdir()) and not (output / OUTPUT).exists():
            print(f"sphinx-npu: {output} has no {OUTPUT}, so its other files stay", file=sys.stderr)
        findings, left = select_folder(settings, path, output)
    else:
        (data, findings), left = select_file(settings, path), []
        if output and data is not None:
            write_file(output / path.name if output.is_dir() else output, data)
        else:
            sys.stdout.buffer.write(data or b"")
            sys.stdout.buffer.flush()
    for finding in in_order(findings):
        print(translated_log(str(finding), arguments.language), file=sys.stderr)
    if output and left:
        raise Leftovers(output, left)
    failing = {Severity.ERROR, Severity.WARNING} if arguments.fail_on_warning else {Severity.ERROR}
    return int(any(finding.code.severity in failing for finding in findings))
