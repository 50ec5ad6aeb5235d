"""The files of a repository that may define its APIs."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Set
from functools import cached_property
from pathlib import Path

from sphinx_npu.files import text_of

HEADERS = ".h", ".hpp", ".hh", ".cuh"
MODULES = ".py", ".pyi"
_OTHERS = ".c", ".cc", ".cpp", ".inc", ".def", ".in", ".asc", ".proto", ".json", ".cmake", ".sh"
#: They hold mocks and copies.
_SKIPPED = {"tests", "test", "examples", "build", "_build", "third_party", "node_modules"}
_NO_API = {"doc", "docs", "example", "samples", "stub", "stubs", "mock", "site-packages"}


def files_below(folder: Path | str, skipped: Set[str] = frozenset()) -> Iterator[str]:
    """The repository's own files, in order. `skipped` names further folders to leave out."""
    for parent, folders, files in os.walk(folder):
        kept = (f for f in folders if f not in _SKIPPED and f not in skipped and f[0] != ".")
        # A virtual environment holds other projects' code.
        folders[:] = [] if "pyvenv.cfg" in files else sorted(kept)
        yield from (f"{parent}{os.sep}{name}" for name in sorted(files))


class SourceFiles:
    def __init__(self, root: Path) -> None:
        self.root = root
        self._words: dict[str, set[str]] = {}

    @cached_property
    def _paths(self) -> list[str]:
        suffixes = *HEADERS, *MODULES, *_OTHERS
        return [path for path in files_below(self.root, _NO_API) if path.endswith(suffixes)]

    def with_suffix(self, suffixes: tuple[str, ...]) -> Iterator[Path]:
        return (Path(path) for path in self._paths if path.endswith(suffixes))

    def has_word(self, word: str) -> bool:
        """Whether any source file has it, be it in a string or a comment."""
        if (start := word[:2]) not in self._words:
            # A pattern that starts with plain letters is searched many times faster.
            pattern = re.compile(rf"{re.escape(start)}(?<!\w..)\w*", re.ASCII)
            self._words[start] = {found for text in self._texts for found in pattern.findall(text)}
        return word in self._words[start]

    @property
    def _texts(self) -> Iterator[str]:
        return (text_of(Path(path)) for path in self._paths)
