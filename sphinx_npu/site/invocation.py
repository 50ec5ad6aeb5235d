"""How `build` and `serve` call Sphinx."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from sphinx_npu.cache import user_folder
from sphinx_npu.digests import digest
from sphinx_npu.products.catalog import ALL, SettingError, words
from sphinx_npu.project.conf_file import is_ours
from sphinx_npu.project.loading import ProjectOptions
from sphinx_npu.project.requirements import lacks_theme, missing_extensions
from sphinx_npu.project.settings import Settings
from sphinx_npu.project.sources import Project
from sphinx_npu.project.views import Views

# Read the Docs writes its languages as in an address.
_LANGUAGES = {"zh": "zh_CN", "zh-hans": "zh_CN", "zh-hant": "zh_TW"}


@dataclass(frozen=True)
class Invocation:
    """The source folder and the options that `build` or `serve` was given."""

    source: Path
    options: ProjectOptions
    builder: str
    #: Sphinx's other options, which are passed on.
    others: Sequence[str]
    doctree_dir: Path | None

    def project(self, tags: Sequence[str]) -> Project:
        """Load the project anew for a build with these tags, since conf.py may ask for them."""
        root, conf = self.options.site_of(self.source)
        return Project(self.options.load(conf, tags), root)

    def views(self) -> tuple[Project, Views]:
        """Return the project, and which of its products the options name."""
        project = self.project([])
        return project, Views.read(self.options.tags, project.settings)

    def sphinx_options(
        self, settings: Settings, tags: Sequence[str], products: Sequence[str]
    ) -> list[str]:
        """Return sphinx-build's options, but for builder and folders. `products` are the site's."""
        defined = dict(self.options.defined) | self._stand_ins(settings)
        extensions = words("extensions", defined.get("extensions", settings.listed("extensions")))
        if ALL in tags and products:
            defined["npu_site_products"] = ",".join(products)
        if "sphinx_npu" not in extensions:
            defined["extensions"] = ",".join([*extensions, "sphinx_npu"])
        if language := os.environ.get("READTHEDOCS_LANGUAGE"):
            base, _, region = language.partition("-")
            spelling = _LANGUAGES.get(language, f"{base}_{region.upper()}".rstrip("_"))
            defined.setdefault("language", spelling)
        options = ["-c", str(settings.folder)] if settings.folder else ["-C"]
        options += [f"-D{name}={value}" for name, value in defined.items()]
        return [*options, *(f"-t{tag}" for tag in tags), *self.others]

    def _stand_ins(self, settings: Settings) -> dict[str, str]:
        """Return the settings with which a repository builds although its conf.py needs more.

        That is only for a conf.py that we came upon ourselves. Any other must have what it needs.
        """
        missing, folder = missing_extensions(settings), settings.folder
        is_found = folder and self.source in folder.parents and not self.options.conf_dir
        if folder and is_found and not is_ours(folder / "conf.py"):
            kept = (name for name in settings.listed("extensions") if name not in missing)
            theme = {"html_theme": "furo"} if lacks_theme(settings) else {}
            return {"extensions": ",".join(kept), **theme}
        if folder and missing:
            cause = f"{folder / 'conf.py'} loads {', '.join(missing)}, which is missing"
            raise SettingError(f"{cause}. Install what it needs, or pass -C to build without it")
        return {}

    def work_folder(self, purpose: object) -> Path:
        """Return the folder for caches, which lies outside both the site and the sources."""
        if self.doctree_dir:
            return self.doctree_dir.resolve() / "sphinx-npu"
        return user_folder() / "sites" / digest(str(self.source), str(purpose))
