"""The directives that show a file, or a part of it, and what an edit of the file does to them."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from sphinx_npu.files import shown
from sphinx_npu.filter.directive_files import Include, includes, may_name_files
from sphinx_npu.filter.draft import HIDDEN
from sphinx_npu.filter.include_options import picked_lines
from sphinx_npu.filter.marked import Marked
from sphinx_npu.filter.scan.blocks import Syntax
from sphinx_npu.filter.select import Selection, select
from sphinx_npu.products.target import Target
from sphinx_npu.project.layout import source_files
from sphinx_npu.project.sources import Sources


@dataclass(frozen=True)
class Includer:
    """One directive, in the file at `path`."""

    path: Path
    page: Marked
    include: Include
    #: How the included file is filtered. None if it is not.
    syntax: Syntax | None

    def __str__(self) -> str:
        return f"{shown(str(self.path))}:{self.page.line_at(self.include.directive.start)}"

    def shows(self, text: str, target: Target) -> tuple[Selection, dict[int, bool] | None]:
        """Return the included file as the target gets it, and its `picked_lines`."""
        selection = select(text, self.syntax, target, "") if self.syntax else Selection(text, text)
        if self.page.view_for(target)[self.include.range[0]] == HIDDEN:
            return selection, {}
        return selection, picked_lines(self.page.draft.text, self.include.directive, selection)

    def shows_same(self, old: str, new: str, target: Target) -> bool:
        def lines(text: str) -> list[tuple[str, bool]] | None:
            selection, picked = self.shows(text, target)
            if picked is None:
                return None
            rows = selection.text.removeprefix("\ufeff").splitlines() or [""]
            return [(rows[index], picked[index]) for index in picked if rows[index].strip()]

        return lines(old) == lines(new)


@dataclass
class Includers:
    """Finds what includes each file, in the whole repository, since other trees may too."""

    sources: Sources

    def of(self, path: Path) -> list[Includer]:
        return self.by_file.get(Path(os.path.realpath(path)), [])

    def below(self, pages: set[Path]) -> set[Path]:
        """Return the files that the pages include, at any depth."""
        found: set[Path] = set()
        while more := {
            file
            for file, includers in self.by_file.items()
            if file not in found and any(i.path in pages or i.path in found for i in includers)
        }:
            found |= more
        return found

    def disturbed(self, path: Path, old: str, new: str, targets: Iterable[Target]) -> str | None:
        """Return the place of a directive that would show one of the targets something else."""
        targets = list(targets)
        for includer in self.of(path):
            if not all(includer.shows_same(old, new, target) for target in targets):
                return str(includer)
        return None

    @cached_property
    def files(self) -> list[Path]:
        """The files of every kind, in and around the tree."""
        project = self.sources.project
        around = {
            project.root,
            project.repository.root,
            project.settings.folder,
            project.other_root,
        }
        folders = {folder for folder in around if folder}
        tops = sorted(folder for folder in folders if folders.isdisjoint(folder.parents))
        found = (path for top in tops for path in source_files(top))
        return list(dict.fromkeys([*self.sources.pages.values(), *found]))

    @cached_property
    def by_file(self) -> dict[Path, list[Includer]]:
        """The directives that include each file, by its real path."""
        sources, found = self.sources, defaultdict[Path, list[Includer]](list)
        read = sources.text_or_nothing
        # Each text with its syntax, its file, and the folder of the page that it ends up in.
        waiting = [(read(p), s, p, p.parent) for p in self.files if (s := sources.syntax_of(p))]
        settings = sources.project.settings
        for name in ("rst_prolog", "rst_epilog") if settings.folder else ():
            conf = (settings.folder or sources.root) / "conf.py"
            waiting.append((str(settings.values.get(name) or ""), Syntax.RST, conf, sources.root))
        seen = set()
        while waiting:
            text, syntax, path, folder = item = waiting.pop()
            if item in seen or not may_name_files(text):
                continue
            seen.add(item)
            page = Marked(text, syntax, Target(settings.target.catalog), str(path))
            for include in includes(page.draft, page.blocks):
                for file in _candidates(include.target, path, folder):
                    read_as = sources.syntax_shown_by(include, file)
                    found[file].append(Includer(path, page, include, read_as))
                    if include.parsed_as:
                        waiting.append((read(file), include.parsed_as, file, folder))
        return dict(found)


def _candidates(name: str, includer: Path, page_folder: Path) -> Iterator[Path]:
    """Yield the files that an include may name. A leading slash may be any folder above."""
    folders = [page_folder, *(page_folder.parents if name[0] == "/" else [includer.parent])]
    paths = (folder / name.lstrip("/") for folder in dict.fromkeys(folders))
    return (path.resolve() for path in filter(os.path.isfile, paths))
