"""The project that `diff` compares, and the pages that differ between two of its products."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path

from sphinx_npu.filter.directive_files import may_name_files
from sphinx_npu.filter.marked import MAY_BE_CONDITIONAL
from sphinx_npu.findings import Finding
from sphinx_npu.index.page_index import PageIndex
from sphinx_npu.index.published import published_in, published_index
from sphinx_npu.messages import translator
from sphinx_npu.products.catalog import ALL, Catalog, SettingError
from sphinx_npu.project.loading import ProjectOptions, tree_root
from sphinx_npu.project.sources import Project, Sources
from sphinx_npu.project.views import Views
from sphinx_npu.site.export.changes import Change, changes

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
        if self.path.is_file() and self.path not in self.sources.pages.values():
            raise SettingError(f"{path} is no page of {self.root}")

    def published(self) -> list[str]:
        """The project's products, or the all-products view if it names none."""
        return list(published_in(self.root, self.sources.project)) or [ALL]

    def titles(self, views: list[str], catalog: Catalog | None = None) -> dict[str, str]:
        """Return the name of each view in the project's language. `catalog` replaces its own."""
        products = {view: (catalog or self.catalog).product(view) for view in views}
        everyone = translator(self.language)("All products")
        return {view: p.title(self.language) if p else everyone for view, p in products.items()}

    def of_products(self, first: str, second: str) -> list[Change]:
        """Return the pages that two products see differently."""
        old, new = (self.index(self.conf, self.sources, view) for view in (first, second))
        self.findings += (f for f in new.tree.findings if Path(f.path).is_relative_to(self.path))
        absent = old.tree.withheld ^ new.tree.withheld
        pages = [
            page
            for page, text in self.texts(self.sources).items()
            if page in absent
            or MAY_BE_CONDITIONAL.search(text)
            or may_name_files(text)
            or may_link_to(text, absent)
        ]
        found = list(changes(old, new, pages, self.findings))
        new.save()
        return found

    def index(self, conf: Path | None, sources: Sources, view: str) -> PageIndex:
        """Return the index of one view, with the settings of a conf.py."""
        settings = self.options.load(conf, [view, *self.views.shared])
        return published_index(sources, Project(settings, sources.root).target)

    def texts(self, sources: Sources) -> dict[str, str]:
        """Return the text of each page below the path."""
        below = sources.root / self.path.relative_to(self.root)
        chosen = (
            (page, path) for page, path in sources.pages.items() if path.is_relative_to(below)
        )
        return {page: sources.text_or_nothing(path) for page, path in chosen}


def file_below(top: Path, file: Path) -> bytes | None:
    """Read a file. None if there is none, or if its real place is outside the folder."""
    real = Path(os.path.realpath(file))
    with suppress(OSError):
        if real.is_relative_to(top) and real.is_file():
            return real.read_bytes()
    return None


def may_link_to(text: str, pages: set[str]) -> bool:
    """Whether the text may link to one of the pages."""
    return any(page.rpartition("/")[2] in text for page in pages)
