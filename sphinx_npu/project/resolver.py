"""Find the file, the page and the anchor that an address in a page means."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Mapping
from functools import cache, cached_property
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from urllib.parse import unquote

from sphinx_npu.files import relative_path
from sphinx_npu.project.repository import Repository

#: The pages that stand for their folder.
FRONT_PAGES = ("index", "README", "readme", "Readme")


class Location(NamedTuple):
    """The file, the page and the anchor that an address leads to."""

    #: It may not exist.
    file: Path
    #: The page that the file is, or that stands for it.
    page: str | None
    #: The file's name from the root, or None if it lies outside.
    name: str | None
    anchor: str = ""
    #: Whether the address is that of the file in the repository on the web.
    is_own: bool = False


class Resolver:
    """Resolves addresses. `origin` is the page that holds one, or "" for the root folder."""

    def __init__(
        self,
        root: Path,
        repository: Repository,
        pages: Mapping[str, Path],
        suffixes: tuple[str, ...],
    ) -> None:
        """Take the pages by docname, and the `root` folder that holds them."""
        self._root, self._pages, self._suffixes = root, pages, suffixes
        self._repository, self._top = repository, repository.root
        self._located, self._linked = cache(self._locate), cache(self._link)

    def link(self, origin: str, address: str) -> Location:
        """Resolve a link or a picture. A folder stands for its README, `a.html` for `a.md`."""
        return self._linked(posixpath.dirname(origin), address)

    def _link(self, folder: str, address: str) -> Location:
        path, _, anchor = address.partition("#")
        path = unquote(path.partition("?")[0]).replace("\\", "/").replace("\0", "")
        own = self._repository.file_at(path) if "://" in path else None
        if own:
            folder, path = "", relative_path(own, self._root)
        found = self._located(folder, path)
        page = found.page if path else None
        return Location(found.file, page, found.name, unquote(anchor), bool(own))

    def file(self, origin: str, name: str) -> Path:
        """Return the real file that a directive names. A leading slash is the root."""
        path = self._root / ("" if name.startswith("/") else posixpath.dirname(origin))
        try:
            return (path / name.lstrip("/")).resolve()
        except (OSError, RuntimeError, ValueError):  # A loop of links, or no possible name.
            return path / name.lstrip("/")

    def listed(self, origin: str, entry: str, is_glob: bool = False) -> list[str]:
        """Return the pages that a toctree's entry names, with or without a suffix."""
        name = posixpath.normpath(posixpath.join("/", posixpath.dirname(origin), entry)).lstrip("/")
        if is_glob:
            return [page for page in self._pages if page != origin and matches(page, name)]
        name = next((name.removesuffix(s) for s in self._suffixes if name.endswith(s)), name)
        return [name] if name in self._pages else []

    def inner_project(self, origin: str) -> str:
        """Return the nearest folder above a page that has its own `conf.py`, or "" for the root."""
        folders = (each.as_posix() for each in PurePosixPath(origin).parents[:-1])
        return next(
            (each for each in folders if os.path.lexists(self._root / each / "conf.py")), ""
        )

    def page_at(self, real_file: Path) -> str | None:
        return self._by_real_file.get(real_file)

    @cached_property
    def _by_real_file(self) -> dict[Path, str]:
        return {Path(os.path.realpath(path)): page for page, path in self._pages.items()}

    def _locate(self, folder: str, path: str) -> Location:
        name = posixpath.normpath(
            posixpath.join("" if path[:1] == "/" else folder, path.lstrip("/"))
        )
        file = Path(os.path.normpath(f"{self._root}/{name}"))
        if path[:1] == "/" and not os.path.lexists(file) and os.path.lexists(self._top / name):
            file, name = Path(os.path.normpath(self._top / name)), ".."
        if name.startswith(".."):  # It may lead back in.
            if not file.is_relative_to(self._root):
                return Location(file, None, None)
            name = file.relative_to(self._root).as_posix()
        stems = [name.removesuffix(s) for s in (*self._suffixes, ".html") if name.endswith(s)]
        fronts = (f"{name}/{front}".removeprefix("./") for front in FRONT_PAGES)
        return Location(
            file, next((p for p in (*stems, *fronts, name) if p in self._pages), None), name
        )


def matches(name: str, pattern: str) -> bool:
    """Match a name as Sphinx's `patmatch` does, whose import would double a page's check."""
    return bool(_compiled(pattern).fullmatch(name))


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    wildcards = {"**": ".*", "*": "[^/]*", "?": "[^/]"}
    parts = re.findall(r"\*\*|\[!?[\w.-]+\]|.", pattern)
    return re.compile(
        "".join(wildcards.get(p) or (p.replace("!", "^") if p[1:] else re.escape(p)) for p in parts)
    )
