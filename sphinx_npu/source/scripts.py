"""Which flags a shell or Python script takes, judged by its text. Nothing is run."""

from __future__ import annotations

import re
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path

from sphinx_npu.files import text_of
from sphinx_npu.source.tree import Tree

_FLAG = re.compile(r"-(?<![\w-]-)-?[A-Za-z][\w-]*", re.ASCII)
SCRIPT_NAME = re.compile(r"(?<![\w-])[\w-]++\.(?:sh|py)\b", re.ASCII)
_IMPORT = re.compile(r"^\s*(?:from|import) +([\w.]+)(?: import +(\w+))?", re.MULTILINE)
_REFUSES = re.compile(
    r"\.parse_args\(\)"
    r"|(?i:(?:unknown|invalid|unrecognized|undefined|unsupported) (?:long )?(?:option|arg|param))"
)
#: Its flags are made at run time, or go on to another program.
_IS_OPEN = re.compile(r"parse_known_args|REMAINDER|add_argument\(\s*(?![\"'\s])|[\"']--[\"'{%]")
#: A line of its help, or an argument for argparse.
_OFFERED = re.compile(
    r"""(?:^[ \t]*(?:echo +["'] *)?(?:-\w, *)?(?!.*\\$)|add_argument\(\s*(?:["']-\w["'], *)?["'])"""
    r"(--[a-z][\w-]*+)(?![=*]*[)|])",
    re.MULTILINE,
)
_MAX_FILES = 30


class Script:
    """A shell or Python script in the repository."""

    def __init__(self, tree: Tree, path: Path) -> None:
        self.tree, self.path, self.text = tree, path, text_of(path)

    @cached_property
    def _own(self) -> set[str]:
        return {"--help", *_FLAG.findall(self.text)}

    @cached_property
    def offered(self) -> set[str]:
        """The `--flags` that its help shows."""
        return {*_OFFERED.findall(self.text)} - {"--help"}

    @cached_property
    def _texts(self) -> list[str]:
        """Its own text, and that of each script and module that it names, at any depth."""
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

    @cached_property
    def _refuses_others(self) -> bool:
        return bool(_REFUSES.search(self.text)) and not any(map(_IS_OPEN.search, self._texts))

    def names(self, flag: str) -> bool:
        """Whether its own text has a flag. argparse also takes the start of one."""
        is_start = self.path.suffix == ".py" and any(own.startswith(flag) for own in self._own)
        return is_start or flag in self._own or _has_flag(self.text, flag)

    def refusal(self, flag: str) -> str | None:
        """Return the flag that a wrong one is meant for, or "" if none is near.

        Return None if the script may take the flag.
        """
        if self.names(flag) or any(_has_flag(text, flag) for text in self._texts):
            return None
        spelt = {each.lstrip("-"): each for each in sorted(self._own)}
        if close := get_close_matches(flag.lstrip("-"), list(spelt), 1, 0.8):
            return spelt[close[0]]
        return "" if flag.startswith("--") and self._refuses_others else None


def _has_flag(text: str, flag: str) -> bool:
    """Return whether a text has a flag, even without dashes as in `getopts` or a `case` branch."""
    word = flag.lstrip("-")
    if word not in text:
        return False
    name, whole = re.escape(word), re.escape(flag)
    bare = rf"""(?<=["',|]{name})[=:]*["',]|(?<=\s{name})=?\*?[)|]"""
    return bool(re.search(rf"{name}(?:(?<={whole})(?<![\w-]{whole})(?![\w-])|{bare})", text))
