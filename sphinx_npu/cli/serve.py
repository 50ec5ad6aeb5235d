"""`sphinx-npu serve`: a preview that follows the sources."""

from __future__ import annotations

import os
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from sphinx_npu.cli.sphinx_options import Invocation, add_sphinx_options


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("source", type=Path, nargs="?", default=Path(), metavar="SOURCE")
    parser.add_argument("--port", type=int, default=8000, help="0 takes any free one")
    add_sphinx_options(parser)


def run(arguments: Namespace) -> int:
    # Imported late: it brings a web server.
    from sphinx_autobuild.__main__ import main as autobuild

    invocation = Invocation.read(arguments, arguments.tag)
    work = invocation.work_folder(arguments, "serve") / f"serve-{invocation.project.target.label}"
    options = [*invocation.options, "-b", arguments.builder, *["-q"] * arguments.quiet]
    # The caches lie outside the folder that is served.
    options += ["-d", str(work / "doctrees"), "--host", "127.0.0.1", "--port", str(arguments.port)]
    folder = invocation.project.folder
    if folder and not folder.is_relative_to(invocation.source):
        options += ["--watch", str(folder / "conf.py")]
    # Importing conf.py's modules would count as a change of the sources.
    os.environ["PYTHONDONTWRITEBYTECODE"] = "1"
    sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]
    autobuild([*options, str(invocation.source), str(work / arguments.builder)])
    return 0
