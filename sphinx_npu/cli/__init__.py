"""The `sphinx-npu` command. Each subcommand is a module with `add_arguments` and `run`."""

from __future__ import annotations

import io
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from importlib import import_module

from sphinx_npu import __version__
from sphinx_npu.products.catalog import SettingError

_COMMANDS = {
    "build": "build a landing page, the all-products view and a site for each product",
    "assemble": "join the output of several `build -t …` runs into one site",
    "serve": "preview one product, or the all-products view, with live reload",
    "init": "write conf.py, .readthedocs.yaml and a CI workflow, unless they exist",
    "info": "say what is understood of a project, and what cannot be read",
    "check": "check markers, links, tables and operators, without a build",
    "select": "write the source as one product sees it",
    "diff": "show what differs between two products, or what a change does to each",
    "product": "add a chip to the pages, or remove one",
    "mark": "wrap lines of a page in a marker",
}


def main(argv: Sequence[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    parser = ArgumentParser(prog="sphinx-npu", description="Tools for multi-product NPU docs.")
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in _COMMANDS.items():
        own = commands.add_parser(name, help=summary, description=summary)
        # Only the chosen one is imported, so that `check` starts at once.
        if name in argv[:1]:
            command = import_module(f"{__name__}.{name}")
            command.add_arguments(own)
            own.set_defaults(run=command.run)
    arguments, unknown = parser.parse_known_args(argv)
    if unknown and ("passed_on" not in arguments or not unknown[0].startswith("-")):
        parser.error(f"unrecognized arguments: {' '.join(unknown)}")
    arguments.passed_on = unknown
    try:
        return int(arguments.run(arguments))
    except SettingError as error:
        print(f"sphinx-npu: {_explained(error, arguments)}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("sphinx-npu: interrupted", file=sys.stderr)
        return 130
    except BrokenPipeError:
        return 1
    except OSError as error:
        parts = "sphinx-npu", error.filename, error.strerror or error
        print(*filter(None, parts), sep=": ", file=sys.stderr)
        return 1


def _explained(error: SettingError, arguments: Namespace) -> str:
    from sphinx_npu.project.new_products import explained

    given = vars(arguments)
    paths = [given[name] for name in ("source", "path") if name in given]
    return explained(error, given.get("paths", paths))
