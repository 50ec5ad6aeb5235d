"""Find the project that a path belongs to and read its settings, without a Sphinx build."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from sphinx_npu.files import shown, text_of
from sphinx_npu.filter import notebook
from sphinx_npu.products.catalog import SettingError, words
from sphinx_npu.products.target import refuse_unmeant_view
from sphinx_npu.project.conf_file import is_ours, run_conf
from sphinx_npu.project.menu_items import is_link_list
from sphinx_npu.project.repository import Repository
from sphinx_npu.project.resolver import FRONT_PAGES
from sphinx_npu.project.settings import Settings

_SUFFIXES = {".md": "markdown", ".markdown": "markdown", ".rst": "restructuredtext"}
#: The nearest first.
_CONF_PLACES = (
    ("docs/conf.py", "doc/conf.py", "source/conf.py"),
    ("docs/*/conf.py", "doc/*/conf.py"),
)


@dataclass(frozen=True)
class ProjectOptions:
    """The options `-t`, `-D`, `-c` and `-C`, which choose a project and its settings."""

    tags: Sequence[str] = ()
    defined: Mapping[str, str] = field(default_factory=dict)
    conf_dir: Path | None = None
    isolated: bool = False

    def conf_for(self, path: Path) -> Path | None:
        """Return the conf.py that a page or a folder is read with."""
        if self.conf_dir is None:
            return None if self.isolated else _conf_above(path)
        if not (conf := self.conf_dir.resolve() / "conf.py").is_file():
            raise SettingError(f"{self.conf_dir} holds no conf.py")
        return conf

    def site_of(self, folder: Path) -> tuple[Path, Path | None]:
        """Return the folder that a build of `folder` reads, and its conf.py."""
        if self.conf_dir or self.isolated:
            return folder, self.conf_for(folder)
        above = _conf_above(folder)
        # One further up is another project's, unless it is written for us.
        if above and (above.parent == folder or is_ours(above)):
            return folder, above
        if len(below := docs_confs(folder)) > 1:
            names = " and ".join(shown(str(conf.parent)) for conf in below)
            raise SettingError(f"{names} each have a conf.py; name one of them, or pass -C")
        return (below[0].parent, below[0]) if below else (folder, None)

    def load(self, conf: Path | None, tags: Sequence[str], *, revived: str = "") -> Settings:
        """Run conf.py and apply `-D`. `revived` is a product to keep although it is retired."""
        values, all_tags = run_conf(conf, tags) if conf else ({}, list(tags))
        if revived:
            values["npu_products"] = {**values["npu_products"], revived: {}}
        for name, value in self.defined.items():
            name, _, key = name.partition(".")
            others = values.get(name) if isinstance(values.get(name), Mapping) else None
            values[name] = {**(others or {}), key: value} if key else value
        given = values.get("source_suffix")
        suffixes = _SUFFIXES | (dict(given) if isinstance(given, Mapping) else {})
        if {"myst_nb", "nbsphinx"} & {*words("extensions", values.get("extensions") or [])}:
            suffixes[notebook.SUFFIX] = "myst-nb"
        # A page's byte order mark is to be kept.
        encoding = values.get("source_encoding", "utf-8").removesuffix("-sig")
        implied = {"source_suffix": suffixes, "source_encoding": encoding}
        also = [name for tag in self.tags for name in (tag, *words("-t", tag))]
        return Settings.read(values | implied, all_tags, conf.parent if conf else None, also)

    def load_one(self, conf: Path | None) -> Settings:
        """Return the settings of a command that works for one product, or for all."""
        settings = self.load(conf, self.tags)
        if settings.target.product is None:
            refuse_unmeant_view(settings.target.catalog, self.tags, settings.values["npu_target"])
        settings.refuse_unpublished([settings.target.label])
        return settings


def _conf_above(path: Path) -> Path | None:
    """Return the nearest conf.py, up to the top of the repository or the working directory."""
    start = path if path.is_dir() else path.parent
    folders = [start, *start.parents]
    tops = (i for i, f in enumerate(folders) if (f / ".git").exists())
    top = next(tops, folders.index(Path.cwd()) if Path.cwd() in folders else 0)
    return next((f / "conf.py" for f in folders[: top + 1] if (f / "conf.py").is_file()), None)


def docs_confs(folder: Path) -> list[Path]:
    """Return each conf.py in the places where a repository keeps its docs."""
    places = (sorted(c for p in patterns for c in folder.glob(p)) for patterns in _CONF_PLACES)
    return next(filter(None, places), [])


@cache
def tree_root(folder: Path, conf: Path | None) -> Path:
    """Return the folder that a build would start from: conf.py's, or the highest with a menu."""
    if conf and folder.is_relative_to(conf.parent) and _front_page(conf.parent, ("index",)):
        return conf.parent
    repository = Repository.around(folder, "")
    is_below = folder.is_relative_to(Path.cwd()) and not repository.is_checkout
    top = min([repository.root, *[Path.cwd()] * is_below], key=lambda each: len(each.parts))
    top = conf.parent if conf and folder.is_relative_to(conf.parent) else top
    above = [each for each in (*reversed(folder.parents), folder) if each.is_relative_to(top)]
    fronts = [page for each in above if (page := _front_page(each, FRONT_PAGES))]
    roots = (page for page in fronts if is_link_list(text := text_of(page)) or "toctree" in text)
    root = next(roots, fronts[0] if fronts else None)
    return root.parent if root else folder


def _front_page(folder: Path, names: tuple[str, ...]) -> Path | None:
    pages = (folder / f"{name}{suffix}" for name in names for suffix in (".md", ".rst"))
    return next(filter(os.path.isfile, pages), None)
