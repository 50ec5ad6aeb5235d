"""A repository's files. Each question is noted, so that a kept verdict can be told to hold."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, TypeAlias

from sphinx_npu.digests import digest
from sphinx_npu.files import text_of
from sphinx_npu.source.files import files_below

_DEVICE_CODE = {"op_kernel"}
#: The name of a method that answers it, and its argument.
Question: TypeAlias = tuple[str, str]


class SourceTree:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.asked: set[Question] = set()
        self._answers: dict[Question, Any] = {}
        self._digests: dict[Question, str] = {}

    def text(self, path: Path) -> str:
        """Empty if there is no such file."""
        return str(self._ask(("text", str(path))))

    def named(self, name: str) -> list[Path]:
        """The repository's files of this name."""
        return self._ask(("named", name))  # type: ignore[no-any-return]

    def below(self, folder: Path) -> list[Path]:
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
                    self._answers[question] = list(map(Path, files_below(folder, _DEVICE_CODE)))
        return self._answers[question]

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in files_below(self.root, _DEVICE_CODE):
            found[path.rpartition(os.sep)[2]].append(path)
        return found
