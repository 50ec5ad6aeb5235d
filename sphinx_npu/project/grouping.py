"""Sort the files that a command is given by their projects."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby
from pathlib import Path

from sphinx_npu.findings import Finding
from sphinx_npu.products.catalog import SettingError
from sphinx_npu.project.conf_file import is_ours
from sphinx_npu.project.layout import source_files
from sphinx_npu.project.loading import ProjectOptions, docs_confs, tree_root


@dataclass
class Group:
    """The given files that belong to one project."""

    conf: Path | None
    root: Path
    files: dict[Path, None] = field(default_factory=dict)
    #: All files below the root, if that was given.
    listing: list[Path] | None = None


def groups_of(
    paths: Sequence[Path], options: ProjectOptions, on_error: Callable[[Finding], object]
) -> list[Group]:
    """Group the files at these paths by their conf.py and the root of their tree."""
    groups: dict[tuple[Path | None, Path], Group] = {}
    listings = {}
    for given in paths:
        if not os.path.lexists(given):
            raise SettingError(f"{given}: no such file or folder")
        path = Path(os.path.normpath(given.absolute()))
        folder, files = path.parent, [path]
        if os.path.isdir(path):  # noqa: PTH112 (pathlib raises for a loop of links)
            folder, files = path, list(source_files(path, on_error=on_error))
            listings[folder] = files
        conf = options.conf_for(folder)
        # Below the folder, another conf.py starts another project.
        confs = () if options.conf_dir or options.isolated else files
        inner = [
            f for f in confs if f.name == "conf.py" and f != conf and _starts_project(f, folder)
        ]
        inner.sort(key=lambda each: -len(each.parts))
        for own, run in groupby(files, partial(_conf_around, inner)):
            key = (own, own.parent) if own else (conf, tree_root(folder, conf))
            groups.setdefault(key, Group(*key)).files.update(dict.fromkeys(run))
    for group in groups.values():
        group.listing = listings.get(group.root)
    return list(groups.values())


def _conf_around(confs: list[Path], file: Path) -> Path | None:
    return next((conf for conf in confs if file.is_relative_to(conf.parent)), None)


def _starts_project(conf: Path, folder: Path) -> bool:
    is_built = conf in docs_confs(folder) and not (folder / "conf.py").is_file()
    return is_built or is_ours(conf)
