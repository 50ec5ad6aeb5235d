"""Which flags a shell or Python script takes, judged by its text. Nothing is run."""

from __future__ import annotations

import re
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path

from sphinx_npu.files import text_of
from sphinx_npu.source.tree import Tree

_FLAG = re.compile(r"(?<![\w-])--?[A-Za-z][\w-]*", re.ASCII)
#: A flag without its dashes, as in a list for `getopts` or a branch of `case`.
_BARE = re.compile(
    r"""["',|]([a-z][\w-]*)[=:]*(?=["',])|^\s*([a-z][\w-]*)=?\*?[)|]""", re.MULTILINE
)
SCRIPT_NAME = re.compile(r"[\w-]+\.(?:sh|py)\b", re.ASCII)
_IMPORT = re.compile(r"^\s*(?:from|import) +([\w.]+)(?: import +(\w+))?", re.MULTILINE)
_REFUSES = re.compile(
    r"\.parse_args\(\)"
    r"|(?i:(?:unknown|invalid|unrecognized|undefined|unsupported) (?:long )?(?:option|arg|param))"
)
#: Its flags are made at run time, or go on to another program.
_IS_OPEN = re.compile(r"parse_known_args|REMAINDER|add_argument\(\s*(?![\"'\s])|[\"']--[\"'{%]")
_MAX_FILES = 30


class Script:
    def __init__(self, tree: Tree, path: Path) -> None:
        self.tree, self.path, self.text = tree, path, text_of(path)

    @cached_property
    def _own(self) -> set[str]:
        return {"--help", *_flags(self.text)}

    @cached_property
    def _texts(self) -> list[str]:
        """Its own, and those of the scripts and modules that it names, and that they name."""
        files, texts = [self.path], []
        for file in files:
            texts.append(text := text_of(file))
            modules = (module for found in _IMPORT.findall(text) for module in found if module)
            names = {*SCRIPT_NAME.findall(text), *(f"{m.replace('.', '/')}.py" for m in modules)}
            for name in sorted(names) if len(files) < _MAX_FILES else ():
                named = [self.tree.root / each for each in self.tree.ending_in(name)]
                near = [each for each in named if each.is_relative_to(file.parent)] or named
                files += [each for each in near[:3] if each not in files]
        return texts

    def names(self, flag: str) -> bool:
        """Whether its own text has a flag. argparse also takes the start of one."""
        is_python = self.path.suffix == ".py"
        return flag in self._own or (is_python and any(f.startswith(flag) for f in self._own))

    def refusal(self, flag: str) -> str | None:
        """None if it may take a flag. Else the flag that is meant, or nothing if none is near."""
        if self.names(flag) or any(
            flag in _flags(text) for text in self._texts if flag[2:] in text
        ):
            return None
        spelt = {each.lstrip("-"): each for each in sorted(_FLAG.findall(self.text))}
        if close := get_close_matches(flag.lstrip("-"), spelt, 1, 0.8):
            return str(spelt[close[0]])
        is_closed = _REFUSES.search(self.text) and not any(map(_IS_OPEN.search, self._texts))
        return "" if is_closed else None


def _flags(text: str) -> set[str]:
    return {*_FLAG.findall(text), *(f"--{a or b}" for a, b in _BARE.findall(text))}
