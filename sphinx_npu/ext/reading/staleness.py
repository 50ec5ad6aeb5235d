"""Read a page again when the bytes that it was read from differ, whatever their time stamps.

Sphinx only looks for newer files, and so misses an older copy that is moved over a page.
"""

from __future__ import annotations

from functools import cache

from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment

from sphinx_npu.digests import file_checksum
from sphinx_npu.ext.domain import NpuDomain
from sphinx_npu.index.link_faults import exists
from sphinx_npu.project.resolver import Location


class InputChecksums:
    """Compares the files that each page was read from with their checksums of that time."""

    def __init__(self) -> None:
        self._checksum = cache(file_checksum)

    def changed_pages(self, app: Sphinx, env: BuildEnvironment, *changes: set[str]) -> list[str]:
        """Return the pages whose files have changed, or whose links now lead elsewhere."""
        _added, _changed, removed = changes
        self._checksum.cache_clear()
        domain = NpuDomain.of(env)
        link = domain.build.sources.resolver.link
        # Before reading, so that an edit during the build shows in the next one.
        now = {page: self._inputs(env, page) for page in env.found_docs}
        # Sphinx would keep a page that is gone between its neighbours' previous and next.
        listing = [page for gone in removed for page in env.files_to_rebuild.get(gone, ())]
        return listing + [
            page
            for page, record in domain.pages.items()
            if record.inputs != now.get(page)
            or any(link_state(link(page, a)) != old for a, old in record.addresses.items())
        ]

    def record(self, app: Sphinx, env: BuildEnvironment) -> None:
        """Record the checksums for each page that was just read."""
        for page, record in NpuDomain.of(env).pages.items():
            record.inputs = record.inputs or self._inputs(env, page)

    def _inputs(self, env: BuildEnvironment, page: str) -> dict[str, str]:
        if page in NpuDomain.of(env).build.generated:
            return {}
        names = env.doc2path(page), *(env.srcdir / name for name in env.dependencies.get(page, ()))
        return {name: self._checksum(name) for name in map(str, names)}


def link_state(place: Location) -> tuple[bool, str | None]:
    """Return whether a file lies where a link leads, and the page that it stands for."""
    return exists(place.file), place.page
