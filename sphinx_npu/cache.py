"""Results that are kept between runs, each in a file named by all that it depends on."""

from __future__ import annotations

import os
import pickle
import sys
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

from sphinx_npu.digests import checksum, digest
from sphinx_npu.files import write_atomically

_T = TypeVar("_T")
_DAY = 24 * 60 * 60
MAX_AGE = 30 * _DAY
_PARSERS = (
    *("docutils", "markdown-it-py", "math-core", "mdit-py-plugins", "mmdr", "myst-parser"),
    *("pyyaml", "selectolax", "tree-sitter", "tree-sitter-cpp"),
)


def user_folder() -> Path:
    import platformdirs  # Late, since `--no-cache` does without.

    return platformdirs.user_cache_path("sphinx_npu")


class Cache:
    """It only saves time: a file that is missing, damaged or unwritable is no error.

    A key must show all of its content in its `repr`. Any change to our code misses every result.
    """

    def __init__(self, folder: Path | None, *, reads: bool = True) -> None:
        self._folder, self._reads = folder, reads
        self._results: dict[str, object] = {}

    @classmethod
    def of_user(cls, *, reads: bool = True) -> Cache:
        """It holds every product's text, so it never lies among what is published."""
        folder = user_folder() / "entries"
        with suppress(OSError):
            _drop_old_results(folder)
        return cls(folder, reads=reads)

    def get(
        self, key: object, compute: Callable[[], _T], keep: Callable[[_T], bool] = lambda _: True
    ) -> _T:
        """The result of this run, or the stored one, or else a new one."""
        if (name := digest(key)) not in self._results:
            if (result := self.load(key)) is None and keep(result := compute()):
                self.store(key, result)
            self._results[name] = result
        return cast(_T, self._results[name])

    def holds(self, key: object) -> bool:
        return bool((path := self._path(key)) and path.exists())

    def load(self, key: object) -> Any:
        """None if nothing is stored, or if it is damaged."""
        with suppress(OSError):
            stored = path.read_bytes() if self._reads and (path := self._path(key)) else b""
            if stored[4:] and stored[:4] == zlib.crc32(stored[4:]).to_bytes(4):
                return pickle.loads(stored[4:])
        return None

    def store(self, key: object, result: object) -> None:
        if path := self._path(key):
            with suppress(OSError, RecursionError):
                data = pickle.dumps(result, pickle.HIGHEST_PROTOCOL)
                write_atomically(path, zlib.crc32(data).to_bytes(4) + data)

    def _path(self, key: object) -> Path | None:
        return self._folder and self._folder / digest(code_version(), key)


@cache
def code_version() -> str:
    """Changes with any file of ours, with Python, and with the parsers that we use."""
    from importlib import metadata  # Late, since `--no-cache` does without.

    files = sorted(Path(__file__).parent.rglob("*.*"))
    source = checksum(b"".join(f.read_bytes() for f in files if f.suffix != ".pyc" and f.is_file()))
    return digest(source, sys.version, [metadata.version(name) for name in _PARSERS])


def _drop_old_results(folder: Path) -> None:
    """At most once a day."""
    folder.mkdir(parents=True, exist_ok=True)
    stamp, now = folder / "swept", time.time()
    if not stamp.exists() or now - stamp.stat().st_mtime > _DAY:
        stamp.touch()
        for entry in os.scandir(folder):
            if now - entry.stat().st_mtime > MAX_AGE:
                Path(entry).unlink()
