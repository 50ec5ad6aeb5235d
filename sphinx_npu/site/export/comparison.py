"""The pages that differ between two products, or between a commit and what came after it."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, nullcontext, suppress
from dataclasses import replace
from pathlib import Path

from sphinx_npu.filter.directive_files import may_name_files
from sphinx_npu.filter.marked import MAY_BE_CONDITIONAL
from sphinx_npu.findings import Finding
from sphinx_npu.index.page_index import PageIndex
from sphinx_npu.index.published import published_in, published_index
from sphinx_npu.messages import translator
from sphinx_npu.products.catalog import ALL, Catalog, SettingError
from sphinx_npu.products.target import Target
from sphinx_npu.project.checkout import checkout, importing_from
from sphinx_npu.project.history import History
from sphinx_npu.project.loading import ProjectOptions, tree_root
from sphinx_npu.project.sources import Project, Sources
from sphinx_npu.project.views import Views
from sphinx_npu.site.export.changes import Change, changes, shown_text
from sphinx_npu.site.export.files_for_product import named_files
from sphinx_npu.site.export.operators import Operators, may_state

#: conf.py may read these.
_SETTINGS = {".py", ".toml", ".json", ".yaml", ".yml"}
_CODE = {".py", ".h", ".hpp", ".cpp", ".cc"}
#: Each with its media subtype.
PICTURE_TYPES = {".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg", ".gif": "gif", ".webp": "webp"}
PICTURE_TYPES |= {".svg": "svg+xml"}


class Comparison:
    """Compares the pages below a path, and collects the findings of filtering them."""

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
        self.language = project.target.language
        self.views = Views.read(options.tags, project.settings)
        self.findings: list[Finding] = []
        #: What the earlier commit has in place of each picture that was changed, added or deleted.
        self.old_pictures: dict[Path, bytes | None] = {}
        #: The name of each product that only the earlier commit publishes.
        self.withdrawn: dict[str, str] = {}
        #: Why the earlier commit's settings cannot be read, if so.
        self.obstacle = ""
        if self.path.is_file() and self.path not in self.sources.pages.values():
            raise SettingError(f"{path} is no page of {self.root}")

    def published(self) -> list[str]:
        """The project's products, or the all-products view if it names none."""
        return list(published_in(self.root, self.sources.project)) or [ALL]

    def titles(self, views: list[str]) -> dict[str, str]:
        """Return the name of each view in the project's language."""
        return _titles(self.catalog, views, self.language)

    def of_products(self, first: str, second: str) -> list[Change]:
        """Return the pages that two products see differently."""
        old, new = (self._index(self.conf, self.sources, view) for view in (first, second))
        self.findings += (f for f in new.tree.findings if Path(f.path).is_relative_to(self.path))
        absent = old.tree.withheld ^ new.tree.withheld
        pages = [
            page
            for page, text in self._texts(self.sources).items()
            if page in absent
            or MAY_BE_CONDITIONAL.search(text)
            or may_name_files(text)
            or _names(text, absent)
        ]
        found = list(changes(old, new, pages, self.findings))
        new.save()
        return found

    def of_commits(self, history: History, views: list[str]) -> dict[Change, list[str]]:
        """Return each change since the earlier commit, with the products that it is for."""
        touched, found = history.changed_files(), defaultdict(list)
        foreign = history.foreign_paths() - touched  # The checkout lacks them.
        folder = self.conf.parent if self.conf else None
        has_new_settings = any(_is_setting(file, folder) for file in touched)
        has_new_code = any(file.suffix in _CODE for file in touched)
        stating = self._pages_with_operators() if has_new_code else set()
        with checkout(history.top, history.commit) as top, ExitStack() as workers:
            root = top / self.root.relative_to(history.top)
            conf, before = self._earlier_project(history, top, touched)
            self.old_pictures = {
                file: file_below(top, top / file.relative_to(history.top))
                for file in touched
                if file.suffix.lower() in PICTURE_TYPES
            }
            operators = [
                workers.enter_context(closing(Operators(s))) for s in (before, self.sources)
            ]
            texts = self._texts(before) | self._texts(self.sources)
            for page in texts.keys() - before.pages.keys():
                file = self.sources.pages[page]
                if file not in touched and not (root / file.relative_to(self.root)).exists():
                    del texts[page]  # git ignores it, or it is a submodule's.
            edited = {
                page
                for page, text in texts.items()
                if self.sources.pages.get(page) in touched or may_name_files(text)
            }
            conditional = {page for page, text in texts.items() if MAY_BE_CONDITIONAL.search(text)}
            # Without a list, a product's first mention is an edit like any other.
            is_listed = before.project.settings.publish or self.sources.project.settings.publish
            was_published = list(published_in(root, before.project)) if is_listed else []
            for view in views:
                new = self._index(self.conf, self.sources, view)
                had_it = before.project.target.catalog.product(view)
                was_known = view == ALL or (had_it and view in (was_published or [view]))
                with nullcontext() if self.obstacle else importing_from(top, history.top):
                    old = self._index(conf, before, view) if was_known else None
                absent = _existing(old) ^ _existing(new)
                pages = edited | {p for p, t in texts.items() if p in absent or _names(t, absent)}
                # conf.py may read any file, such as the repository's VERSION.
                if has_new_settings or (old and old.target.fingerprint != new.target.fingerprint):
                    pages |= conditional
                altered = {
                    c.name: c for c in changes(old, new, sorted(pages), self.findings, foreign)
                }
                pictured = {c.name: c for c in self._with_new_pictures(new, texts)}
                restated = self._restated(operators, old, new, stating)
                for change in (pictured | restated | altered).values():
                    found[change].append(view)
                for index in filter(None, (old, new)):
                    index.save()
            for view in () if self.views.named else (v for v in was_published if v not in views):
                with importing_from(top, history.top):
                    old = self._index(conf, before, view)
                self.withdrawn |= _titles(old.target.catalog, [view], self.language)
                for change in changes(old, None, sorted(texts), []):
                    found[change].append(view)
        return found

    def _earlier_project(
        self, history: History, top: Path, touched: set[Path]
    ) -> tuple[Path | None, Sources]:
        """Return the conf.py and the pages of the earlier commit, whose checkout is at `top`."""
        conf, root = self.conf, top / self.root.relative_to(history.top)
        if conf and conf.is_relative_to(history.top):
            earlier = top / conf.relative_to(history.top)
            conf = earlier if earlier.is_file() else None if conf in touched else conf
        conf = conf or replace(self.options, conf_dir=None).conf_for(root)
        try:
            with importing_from(top, history.top):
                return conf, Project(self.options.load(conf, [ALL]), root).sources()
        except SettingError as error:
            # The change may mend it, or it needs what no commit holds, such as a submodule.
            self.obstacle = str(error).replace(f"{top}{os.sep}", "")
            return self.conf, Project(self.sources.project.settings, root).sources()

    def _pages_with_operators(self) -> set[str]:
        """Return the pages that show what the kernels and the host code say."""
        index, text = PageIndex(self.sources, Target(self.catalog)), self.sources.text_or_nothing
        pages = self._texts(self.sources)
        return {p for p in pages if any(may_state(text(file)) for file, _ in index.parts(p))}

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

    def _with_new_pictures(self, index: PageIndex, texts: dict[str, str]) -> Iterator[Change]:
        pictures = set(self.old_pictures)
        for page in _existing(index) & texts.keys() if pictures else ():
            text, path = texts[page], self.sources.pages[page]
            if any(file.name in text or "%" in text for file in pictures):
                shown = shown_text(index, page, [])
                if own := sorted(pictures.intersection(named_files(index, page, path, shown))):
                    name, names = path.relative_to(self.root).as_posix(), (f.name for f in own)
                    yield Change(name, shown, shown, self.sources.is_markdown(page), tuple(names))


@contextmanager
def at_later_commit(history: History, path: Path) -> Iterator[tuple[History, Path]]:
    """Give the history and the path in a checkout of a range's last commit, or else as they are."""
    if not history.later:
        if not path.exists():
            raise SettingError(f"{path}: no such file or folder")
        yield history, path
        return
    with checkout(history.top, history.later, slot="later") as top:
        there = top / path.resolve().relative_to(history.top)
        if not there.exists():
            raise SettingError(f"{path}: the range's last commit has no such page or folder")
        yield History(top, history.commit), there


def file_below(top: Path, file: Path) -> bytes | None:
    """Read a file. None if there is none, or if its real place is outside the folder."""
    real = Path(os.path.realpath(file))
    with suppress(OSError):
        if real.is_relative_to(top) and real.is_file():
            return real.read_bytes()
    return None


def _titles(catalog: Catalog, views: list[str], language: str) -> dict[str, str]:
    products = {view: catalog.product(view) for view in views}
    everyone = translator(language)("All products")
    return {view: p.title(language) if p else everyone for view, p in products.items()}


def _is_setting(file: Path, conf_folder: Path | None) -> bool:
    return conf_folder is not None and file.suffix in _SETTINGS and file.is_relative_to(conf_folder)


def _existing(index: PageIndex | None) -> set[str]:
    return index.sources.pages.keys() - index.tree.withheld if index else set()


def _names(text: str, pages: set[str]) -> bool:
    """Whether the text may link to one of the pages."""
    return any(page.rpartition("/")[2] in text for page in pages)
