"""Read a page again if what is kept of it among the doctrees is damaged."""

from __future__ import annotations

import os
import pickle
from contextlib import suppress
from math import inf
from pathlib import Path

from sphinx.application import ENV_PICKLE_FILENAME, Sphinx
from sphinx.environment import BuildEnvironment

from sphinx_npu.digests import file_checksum
from sphinx_npu.ext.domain import NpuDomain
from sphinx_npu.ext.reading.source_text import filtered_source


def damaged_pages(app: Sphinx, env: BuildEnvironment, *changes: set[str]) -> list[str]:
    """Return the pages whose doctree or filtered source is lost or damaged."""
    pickled = _changed_at(f"{env.doctreedir}/{ENV_PICKLE_FILENAME}")

    def is_doubtful(path: str | Path) -> bool:
        """Return whether a file is newer than the environment. Opening all would be slow."""
        return pickled == inf or _changed_at(path) > pickled

    def is_damaged(page: str, kept: str) -> bool:
        doctree = f"{env.doctreedir}/{page}.doctree"
        if is_doubtful(doctree) and not is_whole_pickle(doctree):
            return True
        source = kept and filtered_source(env, page)
        return bool(source and is_doubtful(source) and file_checksum(source) != kept)

    records = NpuDomain.of(env).pages
    return [page for page, record in records.items() if is_damaged(page, record.kept_source)]


def _changed_at(path: str | Path) -> float:
    """Return a file's time. One that is lost, or that a crash left empty, is the newest."""
    with suppress(OSError):
        status = os.stat(path)  # noqa: PTH116 (a Path is slow)
        return status.st_mtime if status.st_size else inf
    return inf


def is_whole_pickle(path: str | Path) -> bool:
    """Return whether a file starts and ends as a pickle does, and so was not cut short."""
    with suppress(OSError), open(path, "rb", buffering=0) as file:  # noqa: PTH123 (a Path is slow)
        first = file.read(1)
        file.seek(-1, os.SEEK_END)
        return (first, file.read(1)) == (pickle.PROTO, pickle.STOP)
    return False
