"""Read a page again if what is kept of it among the doctrees is damaged."""

from __future__ import annotations

import os
import pickle
from contextlib import suppress
from pathlib import Path

from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment

from sphinx_npu.digests import checksum
from sphinx_npu.ext.domain import NpuDomain
from sphinx_npu.ext.source import filtered_source


def setup_caches(app: Sphinx) -> None:
    app.connect("env-get-outdated", _damaged_pages, priority=950)


def _damaged_pages(app: Sphinx, env: BuildEnvironment, *changes: set[str]) -> list[str]:
    return [
        page
        for page, record in NpuDomain.of(env).pages.items()
        if not is_whole_pickle(f"{env.doctreedir}/{page}.doctree")
        or (record.kept_source and record.kept_source != _checksum(filtered_source(env, page)))
    ]


def is_whole_pickle(path: str | Path) -> bool:
    """A file that was cut short or overwritten lacks the pickle's first or last byte."""
    with suppress(OSError), open(path, "rb", buffering=0) as file:  # noqa: PTH123 (a Path is slow)
        first = file.read(1)
        file.seek(-1, os.SEEK_END)
        return (first, file.read(1)) == (pickle.PROTO, pickle.STOP)
    return False


def _checksum(path: Path) -> str | None:
    with suppress(OSError):
        return checksum(path.read_bytes())
    return None
