"""The list of the files that we wrote into a folder. No other file there is ever deleted."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

from sphinx_npu.digests import checksum, file_checksum
from sphinx_npu.files import remove_partials, write_atomically
from sphinx_npu.products.catalog import SettingError

#: Of one build or selection, and of a site of many products.
OUTPUT, SITE = ".npu-output.json", ".npu-site.json"
#: Stands for the checksum of a file that is about to be written.
PENDING = ""
_VERSION = 1
_MAX_NAMED = 20


@dataclass
class Manifest:
    path: Path
    #: The checksums that each file may have. It has two while a site replaces another.
    files: dict[str, list[str]] = field(default_factory=dict)
    #: Whatever else the writer wants to know next time.
    notes: dict[str, Any] = field(default_factory=dict)
    #: Files and folders that are ours no longer, and of which something has stayed.
    withdrawn: set[str] = field(default_factory=set)
    #: Copies that someone made of an earlier product's files: the checksum of each, the name of
    #: its original, and the checksum that this had.
    outdated: dict[str, tuple[str, str, str]] = field(default_factory=dict)

    @classmethod
    def load(cls, path: Path) -> Manifest:
        """Without a readable one, no file is ours."""
        try:
            notes = json.loads(path.read_bytes())
            version, listed = notes.pop("version"), notes.pop("files").items()
            files = {
                name: [known] if isinstance(known, str) else list(known)
                for name, known in listed
                if name.partition("/")[0] not in {"", ".", ".."}
            }
            withdrawn = {str(name) for name in notes.pop("withdrawn", ())}
            outdated = {name: (a, b, c) for name, (a, b, c) in notes.pop("outdated", {}).items()}
        except (OSError, ValueError, TypeError, KeyError, AttributeError):
            return cls(path)
        if version != _VERSION and path.name == SITE:
            raise SettingError(f"{path}: a later release of sphinx-npu wrote this site")
        return cls(path, files, notes, withdrawn, outdated)

    def save(self) -> None:
        files = self.files if self.path.name == SITE else {n: c[0] for n, c in self.files.items()}
        data = {"version": _VERSION, "files": files, **self.notes}
        data |= {"withdrawn": sorted(self.withdrawn)} if self.withdrawn else {}
        data |= {"outdated": self.outdated} if self.outdated else {}
        remove_partials(self.path.parent)
        write_atomically(self.path, json.dumps(data, sort_keys=True).encode())

    def delete(self, name: str, *, is_changed_too: bool = False) -> None:
        """Delete a file of ours, unless someone has changed it since."""
        folder, known = self.path.parent, self.files.pop(name, [])
        path = folder / name
        if not path.is_file() or not path.resolve().is_relative_to(folder):
            return
        if is_changed_too or PENDING in known or checksum(path) in known:
            path.unlink()
            while (path := path.parent) != folder and not any(path.iterdir()):
                path.rmdir()

    def track_leftovers(
        self,
        present: Iterable[str],
        withdrawn: Iterable[str] = (),
        earlier: Mapping[str, list[str]] | None = None,
    ) -> list[str]:
        """Find and remember the files of others that may hold text which we no longer publish.

        These stand in a `withdrawn` folder, or are named after a `withdrawn` file, as
        `page.html.gz` is. If the product has changed, `earlier` has the checksums from before,
        and a file that is named after one that now differs counts too, until it is made anew.
        """
        live = {str(each) for name in self.files for each in (name, *PurePosixPath(name).parents)}
        gone, known = {*self.withdrawn, *withdrawn} - live, self.outdated
        self.withdrawn, self.outdated, left = set(), {}, set()
        for name in set(present).difference(self.files):
            path, origins = self.path.parent / name, _origins(name)
            if causes := gone.intersection(origins):
                self.withdrawn |= causes
                left.add(name)
            for origin in origins[1:]:
                if earlier and earlier.get(origin):
                    known.setdefault(name, (file_checksum(path), origin, earlier[origin][-1]))
            if name in known:
                own, origin, old = known[name]
                if file_checksum(path) == own and old not in self.files.get(origin, ()):
                    self.outdated[name] = known[name]
        return sorted(left | self.outdated.keys())


class Leftovers(OSError):
    """The output is in place, but the folder is not fit to publish."""

    def __init__(self, folder: Path, names: list[str]) -> None:
        more = [f"and {len(names) - _MAX_NAMED} more"] * (len(names) > _MAX_NAMED)
        super().__init__(
            f"{folder} is up to date, but these files may hold text that is no longer published. "
            "sphinx-npu did not write them as they are, so delete or move them yourself:"
            + "".join(f"\n  {name}" for name in [*names[:_MAX_NAMED], *more])
        )


def _origins(name: str) -> list[str]:
    """`a/p.html.gz` gives itself, `a/p.html`, `a/p` and `a`."""
    return [name, *(name[:end] for end in range(len(name) - 1, 0, -1) if name[end] in "./")]
