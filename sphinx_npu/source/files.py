"""A repository's source files."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Set
from contextlib import suppress
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import TypeAlias, TypeVar

from sphinx_npu.cache import Cache
from sphinx_npu.digests import checksum
from sphinx_npu.files import files_in, text_of

_T = TypeVar("_T")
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
    """Yield the repository's own files in order. `skipped` names further folders to leave out."""
    # A virtual environment holds other projects' code.
    return files_in(folder, {*_SKIPPED, *skipped}.__contains__, {"pyvenv.cfg"})


class SourceFiles:
    """A repository's files. Each lookup is recorded, to tell later if a cached verdict holds."""

    def __init__(self, root: Path, cache: Cache | None = None) -> None:
        self.root, self._cache = root, cache or Cache(None)
        self.asked: set[Question] = set()
        self._answers: dict[Question, str] = {}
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
        return any(word.encode() in words for words in self._words)

    @cached_property
    def _words(self) -> list[set[bytes]]:
        """The words outside device code, which is most of a repository and has no API."""
        paths = [path for path in self._code if f"{os.sep}{DEVICE_CODE}" not in path]
        return self.by_top_folder("words", paths, _words_in)

    def by_top_folder(
        self, name: str, paths: list[str], read: Callable[[list[str]], _T]
    ) -> list[_T]:
        """Return what `read` gives for the files of each top folder.

        It is cached under `name`, until the size or the time of one of those files changes.
        """
        folders, start = defaultdict(list), len(str(self.root)) + 1
        for path in paths:
            folders[path[: path.find(os.sep, start) + 1 or start]].append(path)
        return [
            self._cache.get((name, files, list(map(_stamp, files))), partial(read, files))
            for files in folders.values()
        ]

    def text(self, path: Path) -> str:
        """Return a file's text, which is empty if there is no such file."""
        return self._ask(("text", str(path)))

    def named(self, name: str) -> list[Path]:
        """Return the files of this name, except for device code."""
        return _paths(self._ask(("named", name)))

    def below(self, folder: Path) -> list[Path]:
        """Return the files below a folder, except for device code."""
        return _paths(self._ask(("below", str(folder))))

    def answers(self) -> dict[Question, str]:
        """Return a digest of each answer that was given since `asked` was cleared."""
        return {question: self._digest(question) for question in self.asked}

    def still_gives(self, answers: Mapping[Question, str]) -> bool:
        return all(self._digest(question) == old for question, old in answers.items())

    def _digest(self, question: Question) -> str:
        if question not in self._digests:
            kind, path = question
            # Most files are only compared, and need no decoding.
            content = _bytes_of(path) if kind == "text" else os.fsencode(self._answer(question))
            self._digests[question] = checksum(content)
        return self._digests[question]

    def _ask(self, question: Question) -> str:
        self.asked.add(question)
        self._digest(question)  # Before the file is read, in case it is saved meanwhile.
        return self._answer(question)

    def _answer(self, question: Question) -> str:
        if question not in self._answers:
            match question:
                case "text", path:
                    self._answers[question] = text_of(Path(path))
                case "named", name:
                    self._answers[question] = "\0".join(self._by_name.get(name, []))
                case _, folder:
                    self._answers[question] = "\0".join(files_below(folder, {DEVICE_CODE}))
        return self._answers[question]

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in self._all:
            if f"{os.sep}{DEVICE_CODE}{os.sep}" not in path:
                found[path.rpartition(os.sep)[2]].append(path)
        return found


@lru_cache(maxsize=256)
def _paths(answer: str) -> list[Path]:
    return [Path(name) for name in answer.split("\0") if name]


def _bytes_of(path: str) -> bytes:
    with suppress(OSError):
        if os.path.isfile(path):  # noqa: PTH113
            with open(path, "rb", buffering=0) as file:  # noqa: PTH123
                return file.read()
    return b""


def _stamp(path: str) -> tuple[int, int, int] | None:
    with suppress(OSError):
        status = os.stat(path)  # noqa: PTH116
        return status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return None


def _words_in(paths: list[str]) -> set[bytes]:
    words: set[bytes] = set()
    for path in paths:
        words.update(text_of(Path(path)).encode().translate(_ONLY_WORDS).split())
    return words
