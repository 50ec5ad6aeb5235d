"""The `sphinx-npu` command. Each subcommand is a module with `add_parser` and `run`."""

from __future__ import annotations

import sys
from argparse import ArgumentParser
from collections.abc import Sequence

from sphinx_npu import __version__
from sphinx_npu.cli import check, select
from sphinx_npu.products.catalog import SettingError


def main(argv: Sequence[str] | None = None) -> int:
    parser = ArgumentParser(prog="sphinx-npu", description="Tools for multi-product NPU docs.")
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for command in (check, select):
        command.add_parser(commands.add_parser)
    arguments = parser.parse_args(argv)
    try:
        return int(arguments.run(arguments))
    except SettingError as error:
        print(f"sphinx-npu: {error}", file=sys.stderr)
        return 2
    except BrokenPipeError:
        return 1
    except OSError as error:
        print(f"sphinx-npu: {error.filename}: {error.strerror}", file=sys.stderr)
        return 1
