"""A repository's files, with what its headers and its modules declare."""

from __future__ import annotations

from pathlib import Path

from sphinx_npu.cache import Cache
from sphinx_npu.files import relative_path
from sphinx_npu.source.cpp.headers import Headers
from sphinx_npu.source.files import SourceFiles
from sphinx_npu.source.python.modules import Modules


class SourceIndex:
    """Nothing is read until it is asked for."""

    def __init__(self, root: Path, cache: Cache) -> None:
        """`root` is the top of the repository."""
        self.files = SourceFiles(root)
        self.headers, self.modules = Headers(self.files, cache), Modules(self.files, cache)

    def language(self, is_python: bool) -> Headers | Modules:
        return self.modules if is_python else self.headers

    def shown(self, path: Path, line: int) -> str:
        """A place in the source, as a message names it."""
        return f"{relative_path(path, self.files.root)}:{line}"
