"""A whole checkout of an earlier commit, which is kept in the user's cache."""

from __future__ import annotations

import os
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType

from filelock import FileLock

from sphinx_npu.cache import MAX_AGE, user_folder
from sphinx_npu.digests import digest
from sphinx_npu.project.history import git

#: The pictures in Git LFS are not needed, and every other file is.
_SETTINGS = (
    *("filter.lfs.smudge=", "filter.lfs.process=", "filter.lfs.required=false"),
    *("core.sparseCheckout=false", "core.fsmonitor=false", "submodule.recurse=false"),
)


@dataclass(frozen=True)
class Checkout:
    """A folder that holds the files of a commit of the repository at `top`."""

    folder: Path
    top: Path

    def path_of(self, path: Path) -> Path:
        """Return where a path of the work tree lies in the checkout. One outside it stays."""
        return self.folder / path.relative_to(self.top) if path.is_relative_to(self.top) else path

    def relative(self, message: str) -> str:
        """Return a message whose paths no longer name the checkout's folder."""
        return message.replace(f"{self.folder}{os.sep}", "")

    @contextmanager
    def importing(self) -> Iterator[None]:
        """Let a conf.py import the modules of the checkout, and not those of the work tree."""

        def there(name: str) -> str:
            path = self.path_of(Path(name))
            return str(path) if path != Path(name) and path.exists() else name

        path, own = sys.path[:], _forget_modules(lambda file: there(file) != file)
        sys.path[:] = map(there, path)
        try:
            yield
        finally:
            _forget_modules(lambda file: Path(file).is_relative_to(self.folder))
            sys.modules.update(own)
            sys.path[:] = path


@contextmanager
def checkout(top: Path, commit: str, *, is_kept: bool = True, slot: str = "") -> Iterator[Checkout]:
    """Check out a commit of the repository at `top`.

    A kept one is the same folder each time, so git writes only what differs from the last commit,
    and the results that are cached by path still hold. The repository is not changed.
    Two commits that are needed at once take different slots.
    """
    home = user_folder().resolve() / "checkouts" / digest(f"{top}{slot}")
    if is_kept:
        with suppress(OSError):
            home.mkdir(parents=True, exist_ok=True)
    if not (is_kept and os.access(home, os.W_OK)):
        with tempfile.TemporaryDirectory() as name:
            yield _filled(Path(name).resolve() / top.name, top, commit)
        return
    home.touch()
    _drop_unused(home.parent)
    with FileLock(home / ".lock"):
        yield _filled(home / top.name, top, commit)


def _forget_modules(is_chosen: Callable[[str], bool]) -> dict[str, ModuleType]:
    """Take modules out of `sys.modules` by their file or folder. Ours stay, wherever they lie."""
    names = [
        name
        for name, module in sys.modules.copy().items()
        if (spec := getattr(module, "__spec__", None)) and not spec.name.startswith("sphinx_npu")
        if any(map(is_chosen, spec.submodule_search_locations or [spec.origin or ""]))
    ]
    return {name: sys.modules.pop(name) for name in names}


def _filled(folder: Path, top: Path, commit: str) -> Checkout:
    # This is the layout of a linked work tree. `git worktree add` would list it in the repository.
    common = top / os.fsdecode(git(top, "rev-parse", "--git-common-dir")).rstrip("\n")
    own = folder / ".git"
    own.mkdir(parents=True, exist_ok=True)
    (own / "commondir").write_bytes(os.fsencode(common))
    (own / "HEAD").write_text(f"{commit}\n")
    (own / "index.lock").unlink(missing_ok=True)  # A killed run left it.
    options = [f"--git-dir={own}", f"--work-tree={folder}"]
    options += (word for setting in _SETTINGS for word in ("-c", setting))
    git(folder, *options, "read-tree", "--reset", "-u", commit)
    git(folder, *options, "clean", "-dfxq")
    return Checkout(folder, top)


def _drop_unused(folder: Path) -> None:
    for each in folder.iterdir():
        with suppress(OSError):
            if time.time() - each.stat().st_mtime > MAX_AGE:
                shutil.rmtree(each)
