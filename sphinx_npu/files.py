"""Reading and writing whole files."""

from __future__ import annotations

import os
import shutil
from collections.abc import Callable, Iterator, Set
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from pathlib import Path, PurePath

#: Starts the name of a file that is being written.
PARTIAL = ".npu-partial-"


def text_of(path: Path) -> str:
    """For a search in which only ASCII matters. Empty if the file cannot be read."""
    try:
        return path.read_text("utf-8-sig", "replace") if path.is_file() else ""
    except OSError:
        return ""


def with_charset(text: str) -> str:
    """With a byte order mark unless it is ASCII, for a browser that is told no charset."""
    return text if text.isascii() or text.startswith("\ufeff") else f"\ufeff{text}"


def files_in(
    root: Path | str,
    skips: Callable[[str], bool],
    signs: Set[str] = frozenset(),
    on_error: Callable[[OSError], object] | None = None,
) -> Iterator[str]:
    """The files below a folder, in order. They are strings, since a `Path` for each is slow.

    Hidden folders are left out, and so are those whose name it `skips`, and those that hold a
    file with the name of one of the `signs`.
    """
    waiting = [top := os.fspath(root)]
    while waiting:
        try:
            folders, files = _listing.get()(folder := waiting.pop())
        except OSError as error:
            if on_error:
                on_error(error)
            continue
        if folder == top or signs.isdisjoint(files):
            start = os.path.join(folder, "")  # noqa: PTH118
            yield from [start + name for name in files]
            waiting += [start + n for n in reversed(folders) if n[0] != "." and not skips(n)]


def _list(folder: str) -> tuple[list[str], list[str]]:
    """Return the sorted names of a folder's folders and files. A link to a folder is neither."""
    folders, files = [], []
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                folders.append(entry.name)
            elif not (entry.is_symlink() and os.path.isdir(entry)):  # noqa: PTH112
                files.append(entry.name)
    return sorted(folders), sorted(files)


_listing = ContextVar("listing", default=_list)


@contextmanager
def listing_folders_once() -> Iterator[None]:
    """Let all walks share their listings, while no file is added or removed."""
    token = _listing.set(cache(_list))
    try:
        yield
    finally:
        _listing.reset(token)


def relative_path(path: PurePath, start: PurePath) -> str:
    """The way from one absolute path to another, with slashes. Across drives it stays absolute."""
    if path.parts[: (depth := len(start.parts))] == start.parts:
        return "/".join(path.parts[depth:]) or "."
    for steps, folder in enumerate(start.parents, 1):
        if path.is_relative_to(folder):
            return PurePath(*[".."] * steps, *path.relative_to(folder).parts).as_posix()
    return path.as_posix()


def sphinx_path(path: PurePath, source_folder: PurePath) -> str:
    """A file's name as a directive takes it, where a leading slash is the source folder."""
    name = relative_path(path, source_folder)
    return f"/{name}" if path.drive.lower() == source_folder.drive.lower() else name


def write_atomically(path: Path, data: bytes) -> None:
    """No reader finds half of it. The file keeps its permissions, and a link stays a link."""
    real = Path(os.path.realpath(path))
    partial = real.with_name(f"{PARTIAL}{os.getpid()}")
    _remove_partials_once(real.parent)
    try:
        while True:
            partial.write_bytes(data)
            with suppress(FileNotFoundError):  # Another run took it for a killed one's.
                if real.exists():
                    shutil.copymode(real, partial)
                partial.replace(real)
                return
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        partial.unlink(missing_ok=True)


def remove_partials(folder: Path, below: str = "") -> None:
    """Delete what killed runs were writing. `below` is a pattern for subfolders, such as `**/`."""
    for partial in folder.glob(f"{below}{PARTIAL}*"):
        with suppress(OSError):
            partial.unlink()


#: Listing the cache's folder for each of its entries would take quadratic time.
_remove_partials_once = cache(remove_partials)


def shown(path: str) -> str:
    """A path from the working directory, if it lies below."""
    here = Path.cwd()
    return Path(path).relative_to(here).as_posix() if Path(path).is_relative_to(here) else path
