"""The pages that differ between two products, or between a commit and the work tree."""

from __future__ import annotations

import tempfile
from argparse import Namespace
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from sphinx_npu.cli.history import History
from sphinx_npu.cli.project import Project, definitions, tree_root
from sphinx_npu.cli.views import Views
from sphinx_npu.findings import Finding
from sphinx_npu.markers.changes import Change, changes
from sphinx_npu.markers.handout import named_files
from sphinx_npu.markers.marked import MAY_BE_CONDITIONAL
from sphinx_npu.markers.references import MAY_REFER
from sphinx_npu.markers.sources import Sources
from sphinx_npu.markers.tree import TreeFilter
from sphinx_npu.products.catalog import ALL, SettingError

#: conf.py may read these, and a page may include the others.
_SETTINGS = {".py", ".toml", ".json", ".yaml", ".yml"}
_INCLUDED = {".txt", ".inc", ".csv", ".html", ""}
_PICTURES = {".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp"}


class Comparison:
    def __init__(self, arguments: Namespace) -> None:
        self.path: Path = arguments.path.resolve()
        folder = self.path if self.path.is_dir() else self.path.parent
        self.conf = Project.conf_for(arguments, folder)
        self.root = tree_root(folder, self.conf)
        self.defined = definitions(arguments.define)
        project = Project.load(self.conf, [ALL], self.defined)
        self.catalog = project.target.catalog
        self.views = Views.read(arguments.tag, self.catalog)
        self.sources = project.sources(self.root, project.files(self.root))
        self.findings: list[Finding] = []
        if self.path.is_file() and self.path not in self.sources.pages.values():
            raise SettingError(f"{arguments.path} is no page of {self.root}")

    def of_products(self, first: str, second: str) -> list[Change]:
        old, new = (self._tree(self.conf, self.sources, view) for view in (first, second))
        self.findings += (f for f in new.findings if Path(f.path).is_relative_to(self.path))
        absent = old.withheld ^ new.withheld
        pages = [
            page
            for page, text in self._texts(self.sources).items()
            if page in absent or MAY_BE_CONDITIONAL.search(text) or _may_refer(text, absent)
        ]
        return list(changes(old, new, pages, self.findings))

    def of_commits(self, history: History, views: list[str]) -> dict[Change, list[str]]:
        """With the products that each is for."""
        touched, found = history.changed_files(), defaultdict(list)
        folder = self.conf.parent if self.conf else None
        has_new_settings = any(_is_setting(file, folder) for file in touched)
        with tempfile.TemporaryDirectory() as name:
            conf, before = self._restore(history, Path(name).resolve(), touched, has_new_settings)
            known = Project.load(conf, [ALL], self.defined).target.catalog
            texts = self._texts(before) | self._texts(self.sources)
            edited = {
                page
                for page, text in texts.items()
                if self.sources.pages.get(page) in touched
                or (has_new_settings and MAY_BE_CONDITIONAL.search(text))
            }
            for view in views:
                new = self._tree(self.conf, self.sources, view)
                old = TreeFilter(Sources(before.root, {}, {}), new.target)
                if view == ALL or known.product(view):
                    old = self._tree(conf, before, view)
                absent = _existing(old) ^ _existing(new)
                pages = edited | {
                    p for p, t in texts.items() if p in absent or _may_refer(t, absent)
                }
                altered = {c.name: c for c in changes(old, new, sorted(pages), self.findings)}
                pictured = {c.name: c for c in self._with_new_pictures(new, texts, touched)}
                for change in (pictured | altered).values():
                    found[change].append(view)
        return found

    def _restore(
        self, history: History, copy: Path, touched: set[Path], has_new_settings: bool
    ) -> tuple[Path | None, Sources]:
        """The earlier conf.py and pages, written to `copy`."""
        surveyed = (text for text in self.sources.survey.values() if isinstance(text, str))
        has_includes = any(map(MAY_REFER.search, surveyed))

        def is_needed(path: Path) -> bool:
            if self.sources.syntax_of(path) or path.suffix in _INCLUDED:
                return has_includes or path.is_relative_to(self.root)
            is_code = (has_includes or has_new_settings) and path.suffix in _SETTINGS
            return is_code or (has_includes and path in touched)

        history.write(copy, is_needed)
        conf = self.conf
        if conf and has_new_settings and conf.is_relative_to(history.top):
            earlier = copy / conf.relative_to(history.top)
            conf = earlier if earlier.is_file() else conf
        root = copy / self.root.relative_to(history.top)
        project = Project.load(conf, [ALL], self.defined)
        return conf, project.sources(root, project.files(root))

    def _tree(self, conf: Path | None, sources: Sources, view: str) -> TreeFilter:
        project = Project.load(conf, [view, *self.views.shared], self.defined)
        return TreeFilter(sources, project.target_in(sources))

    def _texts(self, sources: Sources) -> dict[str, str]:
        """Of the pages below PATH."""
        below = sources.root / self.path.relative_to(self.root)
        chosen = (
            (page, path) for page, path in sources.pages.items() if path.is_relative_to(below)
        )
        return {page: sources.text_or_nothing(path) for page, path in chosen}

    def _with_new_pictures(
        self, tree: TreeFilter, texts: dict[str, str], touched: set[Path]
    ) -> Iterator[Change]:
        pictures = {file for file in touched if file.suffix.lower() in _PICTURES}
        for page in _existing(tree) & texts.keys() if pictures else ():
            text, path = texts[page], self.sources.pages[page]
            if any(file.name in text or "%" in text for file in pictures):
                shown = tree.page(page, text).files[path].text
                if own := sorted(pictures.intersection(named_files(tree, page, shown))):
                    note = "".join(f"(a new version of {file.name})\n" for file in own)
                    yield Change(path.relative_to(self.root).as_posix(), "", note)


def _is_setting(file: Path, conf_folder: Path | None) -> bool:
    return conf_folder is not None and file.suffix in _SETTINGS and file.is_relative_to(conf_folder)


def _existing(tree: TreeFilter) -> set[str]:
    return tree.sources.pages.keys() - tree.withheld


def _may_refer(text: str, absent: set[str]) -> bool:
    """To other files, or to a page that only one side has."""
    return bool(MAY_REFER.search(text)) or any(p.rpartition("/")[2] in text for p in absent)
