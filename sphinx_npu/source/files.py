"""A repository's source files."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Set
from functools import cached_property
from pathlib import Path
from typing import Any, TypeAlias

from sphinx_npu.digests import digest
from sphinx_npu.files import files_in, text_of

HEADERS = ".h", ".hpp", ".hh", ".cuh"
MODULES = ".py", ".pyi"
_OTHERS = ".c", ".cc", ".cpp", ".inc", ".def", ".in", ".asc", ".proto", ".json", ".cmake", ".sh"
#: They hold mocks and copies.
_SKIPPED = {"tests", "test", "examples", "build", "_build", "third_party", "node_modules"}
_NO_API = re.compile(r"[/\\](?:docs?|example|samples|stubs?|mock|site-packages)[/\\]")
DEVICE_CODE = "op_kernel"
_ONLY_WORDS = re.sub(rb"\W", b" ", bytes(range(256)))
#: The name of a method that answers it, and its argument.
Question: TypeAlias = tuple[str, str]


def files_below(folder: Path | str, skipped: Set[str] = frozenset()) -> Iterator[str]:
    """The repository's own files, in order. `skipped` names further folders to leave out."""
    # A virtual environment holds other projects' code.
    return files_in(folder, {*_SKIPPED, *skipped}.__contains__, {"pyvenv.cfg"})


class SourceFiles:
    """A repository's files. Each question is noted, so that a kept verdict can be told to hold."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.asked: set[Question] = set()
        self._answers: dict[Question, Any] = {}
        self._digests: dict[Question, str] = {}

    @cached_property
    def _all(self) -> list[str]:
        return list(files_below(self.root))

    @cached_property
    def _code(self) -> list[str]:
        """The files that may define an API."""
        suffixes, start = (*HEADERS, *MODULES, *_OTHERS), len(str(self.root))
        return [p for p in self._all if p.endswith(suffixes) and not _NO_API.search(p, start)]

    def with_suffix(self, suffixes: tuple[str, ...]) -> Iterator[Path]:
        return (Path(path) for path in self._code if path.endswith(suffixes))

    def has_word(self, word: str) -> bool:
        """Whether any source file has it, be it in a string or a comment."""
        return word.encode() in self._words

    @cached_property
    def _words(self) -> set[bytes]:
        """Those outside device code, which is most of an operator repository and has no API."""
        paths = (path for path in self._code if f"{os.sep}{DEVICE_CODE}" not in path)
        words: set[bytes] = set()
        for path in paths:
            words.update(text_of(Path(path)).encode().translate(_ONLY_WORDS).split())
        return words

    def text(self, path: Path) -> str:
        """Empty if there is no such file."""
        return str(self._ask(("text", str(path))))

    def named(self, name: str) -> list[Path]:
        """The files of this name, except for device code."""
        return self._ask(("named", name))  # type: ignore[no-any-return]

    def below(self, folder: Path) -> list[Path]:
        """The files below a folder, except for device code."""
        return self._ask(("below", str(folder)))  # type: ignore[no-any-return]

    def answers(self) -> dict[Question, str]:
        """A digest of each answer that was given since `asked` was cleared."""
        return {question: self._digest(question) for question in self.asked}

    def still_gives(self, answers: Mapping[Question, str]) -> bool:
        return all(self._digest(question) == old for question, old in answers.items())

    def _digest(self, question: Question) -> str:
        if question not in self._digests:
            self._digests[question] = digest(self._answer(question))
        return self._digests[question]

    def _ask(self, question: Question) -> Any:
        self.asked.add(question)
        return self._answer(question)

    def _answer(self, question: Question) -> Any:
        if question not in self._answers:
            match question:
                case "text", path:
                    self._answers[question] = text_of(Path(path))
                case "named", name:
                    self._answers[question] = list(map(Path, self._by_name.get(name, [])))
                case _, folder:
                    self._answers[question] = list(map(Path, files_below(folder, {DEVICE_CODE})))
        return self._answers[question]

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in self._all:
            if f"{os.sep}{DEVICE_CODE}{os.sep}" not in path:
                found[path.rpartition(os.sep)[2]].append(path)
        return found
