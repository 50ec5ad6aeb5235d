"""The `sphinx-npu` command. Each subcommand is a module with `add_parser` and `run`."""

from __future__ import annotations

import sys
from argparse import ArgumentParser
from collections.abc import Sequence

from sphinx_npu import __version__
from sphinx_npu.cli import assemble, build, check, init, select, serve
from sphinx_npu.products.catalog import SettingError


def main(argv: Sequence[str] | None = None) -> int:
    parser = ArgumentParser(prog="sphinx-npu", description="Tools for multi-product NPU docs.")
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for command in (build, assemble, serve, init, check, select):
        command.add_parser(commands.add_parser)
    arguments, unknown = parser.parse_known_args(argv)
    if unknown and ("passed_on" not in arguments or not unknown[0].startswith("-")):
        parser.error(f"unrecognized arguments: {' '.join(unknown)}")
    arguments.passed_on = unknown
    try:
        return int(arguments.run(arguments))
    except SettingError as error:
        print(f"sphinx-npu: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("sphinx-npu: interrupted", file=sys.stderr)
        return 130
    except BrokenPipeError:
        return 1
    except OSError as error:
        print(f"sphinx-npu: {error.filename}: {error.strerror}", file=sys.stderr)
        return 1
