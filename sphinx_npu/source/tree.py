"""Which paths a repository has, tests and examples included, and which one a wrong path means."""

from __future__ import annotations

import glob
import os
import posixpath
from collections import defaultdict
from difflib import get_close_matches
from functools import cache, cached_property
from pathlib import Path

from sphinx_npu.files import files_in, relative_path
from sphinx_npu.manifest import OUTPUT, SITE
from sphinx_npu.project.repository import Repository

#: What lies below is built or fetched.
_MADE = {"build", "_build", "build_out", "out", "output", "node_modules"}


class Tree:
    """The files of a repository, as paths from its top with slashes."""

    def __init__(self, repository: Repository) -> None:
        self.repository, self.root = repository, repository.root
        self.around = cache(self._around)

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        found, start = defaultdict(list), len(str(self.root)) + 1
        for file in files_in(self.root, _MADE.__contains__, {"pyvenv.cfg"}):
            found[file.rpartition(os.sep)[2]].append(file[start:].replace(os.sep, "/"))
        return found

    def ending_in(self, path: str) -> list[str]:
        """Return the files that a path names from any folder."""
        named = self._by_name.get(posixpath.basename(path), ())
        return [file for file in named if f"/{file}".endswith(f"/{path}")]

    def _around(self, folder: Path) -> list[Path]:
        """Return a folder and those above it, up to the top."""
        return [folder, *folder.parents][: len(folder.parts) - len(self.root.parts) + 1]

    def is_made(self, path: Path) -> bool:
        """Whether a build or a download makes it, by its name, a manifest or `.gitignore`."""
        parts = relative_path(path, self.root).split("/")
        is_output = any(os.path.lexists(path / name) for name in (OUTPUT, SITE))
        if is_output or not _MADE.isdisjoint(parts):
            return True
        # A pattern that ends in a slash matches an absent folder only through a file in it.
        return self.repository.ignores(path if path.suffix else path / "a")

    def correction(self, path: str, folder: Path, *, is_include: bool, is_sure: bool) -> str | None:
        """Return the file that a stale path on a page in `folder` means, or "" if none is near.

        Return None unless the path plainly means a file that is gone. `is_sure` says that the page
        plainly means a file of this repository.
        """
        path = posixpath.normpath(path)
        *folders, name = path.split("/")
        if ".." in folders or _MADE.intersection([*folders, name]):
            return None
        if any(os.path.lexists(f"{base}/{path}") for base in self.around(folder)):
            return None
        bases = [folder, self.root, *self._includes * is_include] if folders else [folder]
        bases = [base for base in bases if base.joinpath(*folders[:1]).is_dir()]
        if not bases or self.ending_in(path) or not self.repository.is_whole:
            return None
        # A near path suffices, and a bare script or an include needs one.
        found = [near for base in bases if (near := self._near(base, path))]
        if not is_include and folders:  # An include may be another project's.
            namesakes = self._by_name.get(name, [])
            # A name of one word, such as `conf.py`, may well be another file's.
            is_moved = len(namesakes) == 1 and ("_" in name or namesakes[0].startswith(folders[0]))
            found += namesakes * is_moved
            # Unless the page is sure, its folder must exist two or more levels below the top.
            if is_sure or (folders[1:] and any(self.root.joinpath(*folders).glob("*"))):
                found.append("")
        return found[0] if found and not self.repository.ignores(bases[0] / path) else None

    @cached_property
    def _includes(self) -> list[Path]:
        tops = [self.root / "include", self.root / "inc"]
        return [*tops, *(each for top in tops for each in sorted(top.glob("*/")))]

    def _near(self, base: Path, path: str) -> str | None:
        """Return a file whose path differs a little in one of its parts, or has one more."""
        parts, top = path.split("/"), base
        while parts[1:] and (base / parts[0]).is_dir():
            base /= parts.pop(0)
        wrong, *rest = parts
        suffix = "" if rest else Path(wrong).suffix
        stems = [each.name.removesuffix(suffix) for each in base.glob(f"*{suffix}")]
        close = get_close_matches(wrong.removesuffix(suffix), stems, cutoff=0.75)
        files = [base.joinpath(each + suffix, *rest) for each in close]
        # It may have moved one level down, as into a folder for its language.
        moved = sorted(base.glob(f"*/{glob.escape('/'.join(parts))}"))
        files += moved if len(moved) == 1 and base != top else []
        return next((relative_path(file, self.root) for file in files if file.exists()), None)
