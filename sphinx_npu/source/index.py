"""A repository's files, with what its headers and its modules declare."""

from __future__ import annotations

import re
from pathlib import Path

from sphinx_npu.cache import Cache
from sphinx_npu.files import relative_path
from sphinx_npu.source.cpp.headers import Headers
from sphinx_npu.source.declarations import Context, Declaration, Kind, Match
from sphinx_npu.source.files import SourceFiles
from sphinx_npu.source.python.modules import Modules


class SourceIndex:
    """A repository's files, headers and Python modules. Nothing is read until it is asked for."""

    def __init__(self, root: Path, cache: Cache) -> None:
        """Index the repository whose top is `root`."""
        self.files = SourceFiles(root, cache)
        self.headers, self.modules = Headers(self.files, cache), Modules(self.files, cache)

    def language(self, is_python: bool) -> Headers | Modules:
        return self.modules if is_python else self.headers

    def function(self, name: str) -> Match:
        """Find the function, and not the class, of a name such as `Job::Stop` or `demo.start`."""
        *scope, own = re.split(r"\.|::", name)
        wanted = Declaration(Kind.FUNCTION, own, 0, tuple(scope))
        for is_python in [True] if "." in name else [False] if "::" in name else [False, True]:
            match = self.language(is_python).match(wanted, Context((), ()), ())
            found = [
                d for d in match.definitions if d.declaration.name == own != d.declaration.owner
            ]
            if found := [d for d in found if is_python or {*scope} <= {*d.declaration.scope}]:
                return match._replace(definitions=found)
        return Match([])

    def shown(self, path: Path, line: int) -> str:
        """Write a place in the source as `path:line`, from the top of the repository."""
        return f"{relative_path(path, self.files.root)}:{line}"
