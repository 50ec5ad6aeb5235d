"""Put a site in its folder: whole or not at all, and without touching what others put there.

The new site is first laid out beside the old one. Each top-level entry is then exchanged by two
renames, and the next run puts back whatever a kill between them left out.
"""

from __future__ import annotations

import os
import shutil
import signal
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath

from filelock import FileLock, Timeout

from sphinx_npu.digests import checksum, digest
from sphinx_npu.files import PARTIAL
from sphinx_npu.manifest import SITE, Leftovers, Manifest
from sphinx_npu.products.catalog import SettingError

#: The new site is first written to this folder, inside the output folder.
_STAGE = ".npu-stage"


@contextmanager
def exclusive(folder: Path) -> Iterator[None]:
    """Refuse a second build into the folder. The lock lies outside, to leave it as it is."""
    lock = FileLock(Path(tempfile.gettempdir(), f"sphinx-npu-{digest(str(folder))}.lock"))
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise SettingError(f"another build into {folder} is running") from None
    try:
        yield
    finally:
        with suppress(OSError):  # Windows refuses, and there the release deletes it.
            Path(lock.lock_file).unlink()
        lock.release()


def publish(files: Mapping[str, Path | bytes], folder: Path) -> None:
    """Replace the site in a folder by these files.

    Once the new site is in place, raise `Leftovers` if withdrawn text may have stayed.
    """
    folder.mkdir(parents=True, exist_ok=True)
    _recover(folder)
    last = Manifest.load(folder / SITE)
    written, checksums = last.files, {name: checksum(content) for name, content in files.items()}
    manifest = replace(last, files={name: [found] for name, found in checksums.items()})
    tops = _tops([*files, *written])
    present = dict(_present(folder, tops))
    others = [
        name
        for name, found in present.items()
        if found not in written.get(name, []) and not PurePosixPath(name).name.startswith(PARTIAL)
    ]
    left = _leftovers(manifest, written, others)
    # A file of ours that someone changed is replaced, but not deleted.
    refuse_to_overwrite(folder, (n for n in others if n in files and present[n] != checksums[n]))
    folders = {str(parent) for name in files for parent in PurePosixPath(name).parents}
    for name in others:
        is_below_file = any(str(parent) in files for parent in PurePosixPath(name).parents)
        if is_below_file or (name in folders and not _is_folder(folder / name)):
            raise _in_the_way(folder / name)
    new, old = folder / _STAGE / "new", folder / _STAGE / "old"
    try:
        for name, content in files.items():
            is_same = present.get(name) == checksums[name]
            _place(folder / name if is_same else content, new / name, may_link=is_same)
        for name in others:
            if name not in files:
                _place(folder / name, new / name, may_link=True)
        old.mkdir()
        with _uninterrupted():
            # Both sites' files are ours until the exchange is over.
            both = {name: [*written.get(name, []), found] for name, found in checksums.items()}
            replace(manifest, files=written | both).save()
            # Folders first, so that the landing page never names one that is not there yet.
            for top in sorted(tops, key=lambda top: (not (new / top).is_dir(), top)):
                _exchange(new / top, folder / top, old / top)
            manifest.save()
    finally:
        _recover(folder)
    if left:
        raise Leftovers(folder, left)


def _tops(names: Iterable[str]) -> set[str]:
    return {name.partition("/")[0] for name in names}


def _leftovers(manifest: Manifest, written: dict[str, list[str]], others: list[str]) -> list[str]:
    """Return the files that may hold withdrawn text. `others` are those we did not write."""
    folder, old, new = manifest.path.parent, _tops(written), _tops(manifest.files)
    views = _tops(name for name in written if "/" in name) - new
    watched = _tops(manifest.withdrawn)
    beside = {p.name for p in folder.iterdir() if p.name in watched or not _is_folder(p)}
    found = [*others, *dict(_present(folder, beside - old - new))]
    return manifest.track_leftovers(
        (name for name in found if not _is_folder(folder / name)),
        withdrawn=[*written, *views],
        # The landing page and the all-products view showed the withdrawn product too.
        earlier=written if views else None,
    )


def refuse_to_overwrite(folder: Path, names: Iterable[str]) -> None:
    written = Manifest.load(folder / SITE).files
    for name in names:
        if name not in written and os.path.lexists(folder / name):
            raise _in_the_way(folder / name)


def _in_the_way(path: Path) -> SettingError:
    cause = "sphinx-npu did not write this file, and would overwrite it"
    return SettingError(f"{path}: {cause}; move it, or choose another folder")


def _is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


def _present(folder: Path, tops: set[str]) -> Iterator[tuple[str, str]]:
    """Yield the checksum of each file below those entries. Links and empty folders have none."""
    stack = [folder / top for top in sorted(tops) if os.path.lexists(folder / top)]
    while stack:
        path = stack.pop()
        if _is_folder(path) and (children := list(path.iterdir())):
            stack += children
        else:
            is_plain = path.is_file() and not path.is_symlink()
            yield path.relative_to(folder).as_posix(), checksum(path) if is_plain else ""


def _place(content: Path | bytes, path: Path, *, may_link: bool) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, bytes):
        path.write_bytes(content)
    elif not may_link:
        # Sphinx writes its files in place, so the site must not share them.
        shutil.copyfile(content, path)
    elif _is_folder(content):
        path.mkdir(exist_ok=True)
    else:
        try:
            os.link(content, path, follow_symlinks=False)
        except (OSError, NotImplementedError):
            shutil.copy2(content, path, follow_symlinks=False)


def _exchange(new: Path, current: Path, old: Path) -> None:
    if new.is_file() and not current.is_dir():
        new.replace(current)
        return
    if os.path.lexists(current):
        current.rename(old)
    if new.exists():
        new.rename(current)


def _recover(folder: Path) -> None:
    stage = folder / _STAGE
    for old in (stage / "old").glob("*"):
        if os.path.lexists(stage / "new" / old.name) and not os.path.lexists(folder / old.name):
            old.rename(folder / old.name)
    shutil.rmtree(stage, ignore_errors=True)


@contextmanager
def _uninterrupted() -> Iterator[None]:
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    before = signal.pthread_sigmask(
        signal.SIG_BLOCK, {signal.SIGINT, signal.SIGTERM, signal.SIGHUP}
    )
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
