"""The pages that differ between a commit and what came after it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from sphinx_npu.filter.directive_files import may_name_files
from sphinx_npu.filter.marked import MAY_BE_CONDITIONAL
from sphinx_npu.index.page_index import PageIndex
from sphinx_npu.index.published import published_in
from sphinx_npu.products.catalog import ALL, SettingError
from sphinx_npu.products.target import Target
from sphinx_npu.project.checkout import Checkout, checkout
from sphinx_npu.project.history import History
from sphinx_npu.project.sources import Project, Sources
from sphinx_npu.site.export.changes import Change, changes, shown_text
from sphinx_npu.site.export.comparison import PICTURE_TYPES, Comparison, file_below, may_link_to
from sphinx_npu.site.export.files_for_product import named_files
from sphinx_npu.site.export.operators import Operators, may_state

#: conf.py may read these.
_SETTINGS = {".py", ".toml", ".json", ".yaml", ".yml"}
_CODE = {".py", ".h", ".hpp", ".cpp", ".cc"}


@dataclass
class CommitChanges:
    """What changed since a commit."""

    #: Each change, with the views that it is for.
    changes: dict[Change, list[str]]
    #: The name of each view, and of each product that only the earlier commit publishes.
    titles: dict[str, str]
    #: Why the earlier commit's settings cannot be read, if so.
    obstacle: str


def changes_since(comparison: Comparison, history: History, views: list[str]) -> CommitChanges:
    """Compare each view with that of the earlier commit, and fill in `old_pictures`."""
    with checkout(history.top, history.commit) as earlier:
        return _CommitComparison(comparison, history, earlier).run(views)


@contextmanager
def at_later_commit(history: History, path: Path) -> Iterator[tuple[History, Path]]:
    """Give the history and the path in a checkout of a range's last commit, or else as they are."""
    if not history.later:
        if not path.exists():
            raise SettingError(f"{path}: no such file or folder")
        yield history, path
        return
    with checkout(history.top, history.later, slot="later") as later:
        if not (there := later.path_of(path.resolve())).exists():
            raise SettingError(f"{path}: the range's last commit has no such page or folder")
        yield History(later.folder, history.commit), there


class _CommitComparison:
    """Compares a project with the checkout of an earlier commit."""

    def __init__(self, comparison: Comparison, history: History, earlier: Checkout) -> None:
        self.comparison, self.earlier = comparison, earlier
        self.touched = history.changed_files()
        self.foreign = history.foreign_paths() - self.touched  # The checkout lacks them.
        self.obstacle = ""
        self.after = comparison.sources
        self.old_conf, self.before = self._earlier_project()
        comparison.old_pictures = {
            file: file_below(earlier.folder, earlier.path_of(file))
            for file in self.touched
            if file.suffix.lower() in PICTURE_TYPES
        }

    def run(self, views: list[str]) -> CommitChanges:
        comparison, found = self.comparison, defaultdict(list)
        titles = comparison.titles(views)
        with closing(Operators(self.before)) as earlier, closing(Operators(self.after)) as later:
            for view in views:
                old = self._old_index(view) if self._had(view) else None
                new = comparison.index(comparison.conf, self.after, view)
                pictured = {change.name: change for change in self._with_new_pictures(new)}
                restated = self._restated(earlier, later, old, new) if old else {}
                for change in (pictured | restated | self._edited(old, new)).values():
                    found[change].append(view)
                for index in filter(None, (old, new)):
                    index.save()
        withdrawn = [] if comparison.views.named else self._was_published
        for view in (each for each in withdrawn if each not in views):
            old = self._old_index(view)
            titles |= comparison.titles([view], old.target.catalog)
            for change in changes(old, None, sorted(self._texts), []):
                found[change].append(view)
        return CommitChanges(found, titles, self.obstacle)

    def _earlier_project(self) -> tuple[Path | None, Sources]:
        """Return the conf.py and the pages of the earlier commit."""
        options, conf = self.comparison.options, self.comparison.conf
        root = self.earlier.path_of(self.comparison.root)
        if conf:
            earlier = self.earlier.path_of(conf)
            conf = earlier if earlier.is_file() else None if conf in self.touched else conf
        conf = conf or replace(options, conf_dir=None).conf_for(root)
        try:
            with self.earlier.importing():
                return conf, Project(options.load(conf, [ALL]), root).sources()
        except SettingError as error:
            # The change may mend it, or it needs what no commit holds, such as a submodule.
            self.obstacle = self.earlier.relative(str(error))
            return self.comparison.conf, Project(self.after.project.settings, root).sources()

    def _old_index(self, view: str) -> PageIndex:
        with nullcontext() if self.obstacle else self.earlier.importing():
            return self.comparison.index(self.old_conf, self.before, view)

    @cached_property
    def _was_published(self) -> list[str]:
        """Empty without `npu_publish`: a product's first mention is an edit like any other."""
        is_listed = self.before.project.settings.publish or self.after.project.settings.publish
        return list(published_in(self.before.root, self.before.project)) if is_listed else []

    def _had(self, view: str) -> bool:
        is_known = self.before.project.target.catalog.product(view) is not None
        return view == ALL or (is_known and view in (self._was_published or [view]))

    @cached_property
    def _texts(self) -> dict[str, str]:
        """The pages of either side, without those that git ignores or that are a submodule's."""
        texts = self.comparison.texts(self.before) | self.comparison.texts(self.after)
        for page in texts.keys() - self.before.pages.keys():
            file = self.after.pages[page]
            if file not in self.touched and not self.earlier.path_of(file).exists():
                del texts[page]
        return texts

    @cached_property
    def _touched_pages(self) -> set[str]:
        """The pages that were edited, or that may include a file which was."""
        files, texts = self.after.pages, self._texts.items()
        return {p for p, text in texts if files.get(p) in self.touched or may_name_files(text)}

    @cached_property
    def _conditional_pages(self) -> set[str]:
        return {page for page, text in self._texts.items() if MAY_BE_CONDITIONAL.search(text)}

    @cached_property
    def _has_new_settings(self) -> bool:
        conf = self.comparison.conf
        files = (file for file in self.touched if file.suffix in _SETTINGS)
        return conf is not None and any(file.is_relative_to(conf.parent) for file in files)

    def _edited(self, old: PageIndex | None, new: PageIndex) -> dict[str, Change]:
        """Return the pages whose text differs."""
        absent = _existing(old) ^ _existing(new)
        linking = {p for p, text in self._texts.items() if p in absent or may_link_to(text, absent)}
        pages = self._touched_pages | linking
        # conf.py may read any file, such as the repository's VERSION.
        if self._has_new_settings or (old and old.target.fingerprint != new.target.fingerprint):
            pages |= self._conditional_pages
        found = changes(old, new, sorted(pages), self.comparison.findings, self.foreign)
        return {change.name: change for change in found}

    @cached_property
    def _pages_with_operators(self) -> set[str]:
        """The pages that show what the kernels and the host code say, if any code was edited."""
        index = PageIndex(self.after, Target(self.comparison.catalog))
        has_new_code = any(file.suffix in _CODE for file in self.touched)
        return {
            page
            for page in (self.comparison.texts(self.after) if has_new_code else ())
            if any(may_state(self.after.text_or_nothing(file)) for file, _ in index.parts(page))
        }

    def _restated(
        self, earlier: Operators, later: Operators, old: PageIndex, new: PageIndex
    ) -> dict[str, Change]:
        """Return the pages on which a signature, an entry or a claim's verdict differs."""
        found = {}
        for page in self._pages_with_operators & _existing(old) & _existing(new):
            texts = earlier.shown_on(old, page), later.shown_on(new, page)
            if texts[0] != texts[1]:
                found[self._name(page)] = Change(self._name(page), *texts)
        return found

    def _with_new_pictures(self, index: PageIndex) -> Iterator[Change]:
        pictures = set(self.comparison.old_pictures)
        for page in _existing(index) & self._texts.keys() if pictures else ():
            text, path = self._texts[page], self.after.pages[page]
            if any(file.name in text or "%" in text for file in pictures):
                shown = shown_text(index, page, [])
                if own := sorted(pictures.intersection(named_files(index, page, path, shown))):
                    names = tuple(file.name for file in own)
                    yield Change(
                        self._name(page), shown, shown, self.after.is_markdown(page), names
                    )

    def _name(self, page: str) -> str:
        return self.after.pages[page].relative_to(self.after.root).as_posix()


def _existing(index: PageIndex | None) -> set[str]:
    return index.sources.pages.keys() - index.tree.withheld if index else set()
