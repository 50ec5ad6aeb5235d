"""Flags that a page gives to a script of its repository, and that the script lacks."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from sphinx_npu.files import relative_path
from sphinx_npu.findings import Fault
from sphinx_npu.markdown.headings import headings_of
from sphinx_npu.markdown.placeholders import has_placeholder
from sphinx_npu.source.scripts import SCRIPT_NAME, Script
from sphinx_npu.source.tree import Tree

_COMMAND = re.compile(
    r"(?<![\w/.-])(?:cd +(?P<folder>[^\s;&`]+)"
    r"|(?:(?:bash|sh|source|python3?) +|(?=\./))(?P<script>[\w./-]{1,200}\.(?:sh|py))\b"
    r"(?P<arguments>(?:\\\r?\n|(?!&&| #| -- )[^\n`;|\u3000-\uffff])*))",
    re.ASCII,
)
#: With one dash, only a whole word is told from several letters and a value.
_NAME = r"(?:--[A-Za-z][\w-]*\w|-[a-z][a-z_-]{3,}[a-z])(?![\w*{<$-])"
_ARGUMENT = re.compile(rf""""[^"]*"|'[^']*'|\$\([^)]*\)|(?<=[\s\[])({_NAME})""", re.ASCII)
#: A row or an item that starts with a flag.
_OPTION = re.compile(rf"^[ \t]*(?:[-*+] |\||<td>)[ `*]*({_NAME})", re.ASCII | re.MULTILINE)
#: A table that has so many of a script's flags, and such a share, means to have all.
_FEW, _MOST = 4, 2 / 3


class Flag(NamedTuple):
    line: int
    name: str


class Command(NamedTuple):
    script: str
    #: Where the last `cd` before it leads.
    folder: str
    flags: list[Flag]


class Usage(NamedTuple):
    commands: list[Command]
    #: The flags that each section explains in a table or a list, with the scripts that it names.
    options: list[tuple[list[Flag], set[str]]]


def usage_in(text: str) -> Usage:
    """Return the commands in a page that run scripts, and the flags that it explains."""

    def flag(found: re.Match[str]) -> Flag:
        return Flag(text.count("\n", 0, found.start(1)) + 1, found[1])

    usage, folder = Usage([], []), "."
    for found in _COMMAND.finditer(text):
        folder = found["folder"] or folder
        if found["script"]:
            given = _ARGUMENT.finditer(text, *found.span("arguments"))
            flags = [flag(each) for each in given if each[1] and not has_placeholder(each[1])]
            usage.commands.append(Command(found["script"], folder, flags))
    starts = [heading.start for heading in headings_of(text)] if usage.commands else []
    for section in pairwise([*starts, len(text)]):
        if flags := list(map(flag, _OPTION.finditer(text, *section))):
            usage.options.append((flags, {*SCRIPT_NAME.findall(text, *section)}))
    return usage


def flag_faults(
    tree: Tree, script_at: Callable[[Path], Script], page: Path, usage: Usage
) -> Iterator[Fault]:
    """Yield a fault for each flag that its script lacks.

    Where several scripts may be meant, a flag is wrong only if it is so for each.
    """
    every: dict[Script, None] = {}
    for command in (each for each in usage.commands if each.flags or usage.options):
        scripts = list(map(script_at, _files(tree, page, command)))
        every |= dict.fromkeys(scripts)
        yield from _faults(tree, scripts, command.flags)
    for flags, names in usage.options:
        named = (script for script in every if script.path.name in names)
        owners = [s for s in named if sum(s.names(f.name) for f in flags) > len(flags) * 2 / 3]
        unknown = [flag for flag in flags if not any(script.names(flag.name) for script in every)]
        yield from _faults(tree, owners, unknown)


def omitted_flags(
    tree: Tree, script_at: Callable[[Path], Script], page: Path, usage: Usage, text: str
) -> Iterator[Fault]:
    """Yield a fault for the flags that a script offers and a nearly complete table lacks."""
    for flags, names in usage.options:
        named = (each for each in usage.commands if Path(each.script).name in names)
        for path in dict.fromkeys(file for each in named for file in _files(tree, page, each)[:1]):
            offered = script_at(path).offered
            listed = offered.intersection(flag.name for flag in flags)
            if len(listed) >= max(_FEW, _MOST * len(offered)):
                script = relative_path(path, tree.root)
                if lacking := ", ".join(sorted(flag for flag in offered if flag not in text)):
                    message = f"the list lacks {lacking}, which {script} offers"
                    yield Fault(flags[-1].line, message, cause=f"flags of {script}")


def _files(tree: Tree, page: Path, command: Command) -> list[Path]:
    """Return the files that a command may run.

    After a `cd` to a place that we do not know, the script may be another project's.
    """
    bases = tree.around(page.parent)
    folders = list(filter(os.path.isdir, (f"{base}/{command.folder}" for base in bases)))
    if not folders and tree.repository.name not in command.folder:
        return []
    files = dict.fromkeys(os.path.normpath(f"{b}/{command.script}") for b in (*folders, *bases))
    found = [f for f in map(Path, filter(os.path.isfile, files)) if f.is_relative_to(tree.root)]
    return found or [tree.root / file for file in tree.ending_in(command.script)]


def _faults(tree: Tree, scripts: list[Script], flags: list[Flag]) -> Iterator[Fault]:
    for line, name in flags if scripts else ():
        refusals = [script.refusal(name) for script in scripts]
        if None not in refusals:
            hint = f"; did you mean {refusals[0]}?" if refusals[0] else ""
            script = relative_path(scripts[0].path, tree.root)
            yield Fault(line, f"{script} has no flag {name}{hint}", cause=f"{script} {name}")
