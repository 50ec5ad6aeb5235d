"""The pages that differ between two products, or between a commit and what came after it."""

from __future__ import annotations

import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from pathlib import Path

from sphinx_npu.cache import Cache
from sphinx_npu.filter.directive_files import MAY_REFER
from sphinx_npu.filter.marked import MAY_BE_CONDITIONAL
from sphinx_npu.findings import Finding
from sphinx_npu.index.page_index import PageIndex
from sphinx_npu.index.published import published_in, published_index
from sphinx_npu.products.catalog import ALL, SettingError
from sphinx_npu.project.history import History
from sphinx_npu.project.loading import ProjectOptions, tree_root
from sphinx_npu.project.sources import Project, Sources
from sphinx_npu.project.views import Views
from sphinx_npu.site.export.changes import Change, changes
from sphinx_npu.site.export.files_for_product import named_files
from sphinx_npu.site.export.operators import Operators, may_state

#: conf.py may read these, and a page may include the others.
_SETTINGS = {".py", ".toml", ".json", ".yaml", ".yml"}
_INCLUDED = {".txt", ".inc", ".csv", ".html", ""}
_CODE = {".py", ".h", ".hpp", ".cpp", ".cc"}
_PAGES = {".md", ".markdown", ".rst", ".ipynb"}
_PICTURES = {".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp"}


class Comparison:
    def __init__(self, path: Path, options: ProjectOptions) -> None:
        self.path, self.options = path.resolve(), options
        folder = self.path if self.path.is_dir() else self.path.parent
        self.conf = options.conf_for(folder)
        if self.conf is None and self.path.is_dir():
            self.path, self.conf = options.site_of(folder)
            folder = self.path
        self.root = tree_root(folder, self.conf)
        project = Project(options.load(self.conf, [ALL]), self.root)
        self.catalog, self.sources = project.target.catalog, project.sources()
        self.views = Views.read(options.tags, project.settings)
        self.findings: list[Finding] = []
        if self.path.is_file() and self.path not in self.sources.pages.values():
            raise SettingError(f"{path} is no page of {self.root}")

    def published(self) -> list[str]:
        """The project's products, or the all-products view if it names none."""
        return list(published_in(self.root, self.sources.project)) or [ALL]

    def of_products(self, first: str, second: str) -> list[Change]:
        old, new = (self._index(self.conf, self.sources, view) for view in (first, second))
        self.findings += (f for f in new.tree.findings if Path(f.path).is_relative_to(self.path))
        absent = old.tree.withheld ^ new.tree.withheld
        pages = [
            page
            for page, text in self._texts(self.sources).items()
            if page in absent or MAY_BE_CONDITIONAL.search(text) or _may_refer(text, absent)
        ]
        found = list(changes(old, new, pages, self.findings))
        new.save()
        return found

    def of_commits(self, history: History, views: list[str]) -> dict[Change, list[str]]:
        """With the products that each is for."""
        touched, found = history.changed_files(), defaultdict(list)
        folder = self.conf.parent if self.conf else None
        has_new_settings = any(_is_setting(file, folder) for file in touched)
        # Such a page shows what the kernels and the host code say.
        stating = {page for page, text in self._texts(self.sources).items() if may_state(text)}
        has_new_code = bool(stating) and any(file.suffix in _CODE for file in touched)
        with tempfile.TemporaryDirectory() as name, ExitStack() as workers:
            copy = Path(name).resolve()
            conf, before = self._restore(history, copy, touched, has_new_settings, has_new_code)
            operators = [
                workers.enter_context(closing(Operators(s))) for s in (before, self.sources)
            ]
            texts = self._texts(before) | self._texts(self.sources)
            edited = {
                page
                for page, text in texts.items()
                if self.sources.pages.get(page) in touched
                or (has_new_settings and MAY_BE_CONDITIONAL.search(text))
            }
            for view in views:
                new = self._index(self.conf, self.sources, view)
                was_known = view == ALL or before.project.target.catalog.product(view)
                old = self._index(conf, before, view) if was_known else None
                absent = _existing(old) ^ _existing(new)
                pages = edited | {
                    p for p, t in texts.items() if p in absent or _may_refer(t, absent)
                }
                altered = {c.name: c for c in changes(old, new, sorted(pages), self.findings)}
                pictured = {c.name: c for c in self._with_new_pictures(new, texts, touched)}
                restated = self._restated(operators, old, new, stating) if has_new_code else {}
                for change in (pictured | restated | altered).values():
                    found[change].append(view)
        return found

    def _restore(
        self,
        history: History,
        copy: Path,
        touched: set[Path],
        has_new_settings: bool,
        has_new_code: bool,
    ) -> tuple[Path | None, Sources]:
        """The earlier conf.py and pages, written to `copy`."""
        surveyed = (text for text in self.sources.survey.values() if isinstance(text, str))
        has_includes = any(map(MAY_REFER.search, surveyed))

        def is_needed(path: Path) -> bool:
            if has_new_code and (path.suffix in _CODE or path.name == "CMakeLists.txt"):
                return True
            if self.sources.syntax_of(path) or path.suffix in _INCLUDED:
                return has_includes or path.is_relative_to(self.root)
            is_code = (has_includes or has_new_settings) and path.suffix in _SETTINGS
            return is_code or (has_includes and path in touched)

        history.write(copy, is_needed)
        conf = self.conf
        if conf and (has_new_settings or has_new_code) and conf.is_relative_to(history.top):
            earlier = copy / conf.relative_to(history.top)
            conf = earlier if earlier.is_file() else conf
        root = copy / self.root.relative_to(history.top)
        return conf, Project(self.options.load(conf, [ALL]), root, Cache(None)).sources()

    def _index(self, conf: Path | None, sources: Sources, view: str) -> PageIndex:
        settings = self.options.load(conf, [view, *self.views.shared])
        return published_index(sources, Project(settings, sources.root).target)

    def _restated(
        self, operators: list[Operators], old: PageIndex | None, new: PageIndex, pages: set[str]
    ) -> dict[str, Change]:
        """The pages on which a signature, an entry or a claim's verdict differs."""
        found = {}
        for page in pages & _existing(old) & _existing(new):
            assert old is not None
            texts = operators[0].shown_on(old, page), operators[1].shown_on(new, page)
            if texts[0] != texts[1]:
                name = self.sources.pages[page].relative_to(self.root).as_posix()
                found[name] = Change(name, *texts)
        return found

    def _texts(self, sources: Sources) -> dict[str, str]:
        """Of the pages below PATH."""
        below = sources.root / self.path.relative_to(self.root)
        chosen = (
            (page, path) for page, path in sources.pages.items() if path.is_relative_to(below)
        )
        return {page: sources.text_or_nothing(path) for page, path in chosen}

    def _with_new_pictures(
        self, index: PageIndex, texts: dict[str, str], touched: set[Path]
    ) -> Iterator[Change]:
        pictures = {file for file in touched if file.suffix.lower() in _PICTURES}
        for page in _existing(index) & texts.keys() if pictures else ():
            text, path = texts[page], self.sources.pages[page]
            if any(file.name in text or "%" in text for file in pictures):
                shown = index.tree.page(page, text).files[path].text
                if own := sorted(pictures.intersection(named_files(index, page, path, shown))):
                    note = "".join(f"(a new version of {file.name})\n" for file in own)
                    yield Change(path.relative_to(self.root).as_posix(), "", note)


@contextmanager
def at_later_commit(
    history: History, path: Path, options: ProjectOptions
) -> Iterator[tuple[Comparison, History]]:
    """The pages of a range's last commit, in a folder that takes the work tree's place."""
    touched = history.changed_files()

    def is_needed(file: Path) -> bool:
        suffix = file.suffix.lower()
        is_text = suffix in {*_PAGES, *_INCLUDED, *_SETTINGS, *_CODE} or file in touched
        return is_text and suffix not in _PICTURES

    with tempfile.TemporaryDirectory() as name:
        top = Path(name).resolve() / history.top.name
        replace(history, commit=history.later).write(top, is_needed)
        # It marks the top, above which no conf.py is looked for.
        (top / ".git").mkdir(parents=True)
        there = top / path.resolve().relative_to(history.top)
        if not there.exists():
            raise SettingError(f"{path}: the range's last commit has no such page or folder")
        comparison = Comparison(there, options)
        yield comparison, replace(history, top=top)


def _is_setting(file: Path, conf_folder: Path | None) -> bool:
    return conf_folder is not None and file.suffix in _SETTINGS and file.is_relative_to(conf_folder)


def _existing(index: PageIndex | None) -> set[str]:
    return index.sources.pages.keys() - index.tree.withheld if index else set()


def _may_refer(text: str, absent: set[str]) -> bool:
    """To other files, or to a page that only one side has."""
    return bool(MAY_REFER.search(text)) or any(p.rpartition("/")[2] in text for p in absent)
