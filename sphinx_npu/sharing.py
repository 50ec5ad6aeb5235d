"""Results that the products of one `sphinx-npu build` work out once, for all of them.

They lie in a folder that lasts for that run, so all were made by one version of the code and with
one set of installed libraries. Outside such a run nothing is shared.
"""

from __future__ import annotations

import os
import pickle
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

from sphinx_npu.digests import digest
from sphinx_npu.files import write_atomically

_T = TypeVar("_T")
#: All that a result depends on. It must show in the `repr`.
Key = tuple[object, ...]
#: The environment variable that names the folder.
FOLDER = "_SPHINX_NPU_SHARED"


def folder() -> str | None:
    return os.environ.get(FOLDER)


def stop() -> None:
    os.environ.pop(FOLDER, None)


def shared(key: Key, compute: Callable[[], _T]) -> _T:
    if (result := load(key)) is None:
        store(key, result := compute())
    return cast(_T, result)


def holds(key: Key) -> bool:
    return bool((path := _path(key)) and path.exists())


def load(key: Key) -> Any:
    """None if nothing is stored, or if it is damaged."""
    with suppress(OSError):
        stored = path.read_bytes() if (path := _path(key)) else b""
        if stored[4:] and stored[:4] == _checksum(stored[4:]):
            return pickle.loads(stored[4:])
    return None


def store(key: Key, result: object) -> None:
    if path := _path(key):
        with suppress(OSError, RecursionError):
            data = pickle.dumps(result, pickle.HIGHEST_PROTOCOL)
            write_atomically(path, _checksum(data) + data)


def _path(key: Key) -> Path | None:
    parent = folder()
    return Path(parent, digest(key)) if parent else None


def _checksum(data: bytes) -> bytes:
    return zlib.crc32(data).to_bytes(4)
