"""Results that the products of one `sphinx-npu build` work out once, for all of them.

They lie in a folder that lasts for that run, so all were made by one version of the code and with
one set of installed libraries. Outside such a run nothing is shared.
"""

from __future__ import annotations

import hashlib
import os
import pickle
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar, cast

from sphinx_npu.files import write_atomically

_T = TypeVar("_T")
#: The environment variable that names the folder.
FOLDER = "_SPHINX_NPU_SHARED"


def shared(key: tuple[object, ...], compute: Callable[[], _T]) -> _T:
    """`key` holds all that the result depends on, and shows it in its `repr`."""
    folder = os.environ.get(FOLDER)
    if not folder:
        return compute()
    path = Path(folder, hashlib.sha256(ascii(key).encode()).hexdigest())
    with suppress(OSError):
        stored = path.read_bytes()
        if stored[4:] and stored[:4] == _checksum(stored[4:]):
            return cast(_T, pickle.loads(stored[4:]))
    result = compute()
    with suppress(OSError, RecursionError):
        data = pickle.dumps(result, pickle.HIGHEST_PROTOCOL)
        write_atomically(path, _checksum(data) + data)
    return result


def _checksum(data: bytes) -> bytes:
    return zlib.crc32(data).to_bytes(4)
