"""What the settings make of a folder: its root page, its language, and which files are pages."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path

from sphinx_npu.cache import Cache
from sphinx_npu.files import files_in, relative_path
from sphinx_npu.filter import notebook
from sphinx_npu.filter.scan.blocks import Syntax
from sphinx_npu.findings import Code, Finding
from sphinx_npu.manifest import OUTPUT, SITE
from sphinx_npu.products.catalog import SettingError
from sphinx_npu.project import external_toc
from sphinx_npu.project.languages import (
    language_of_folder,
    mark_of,
    other_names,
)
from sphinx_npu.project.menu_items import MENU_NAME, TOCTREE, leading_link
from sphinx_npu.project.reading import text_or_nothing
from sphinx_npu.project.repository import Repository
from sphinx_npu.project.resolver import FRONT_PAGES, Resolver, matches
from sphinx_npu.project.settings import Settings

#: The pages that a build generates.
MATRIX, COVERAGE = "npu-support", "npu-coverage"
_ROOT_PAGES = ("index", "contents", *FRONT_PAGES, "docs/index", "docs/README")
_FILETYPES = {"markdown": Syntax.MARKDOWN, "myst-nb": Syntax.MARKDOWN}
_FILETYPES |= {"restructuredtext": Syntax.RST, "": Syntax.RST}
#: A build's output holds some product's text, and is no source.
_BUILD_SIGNS = {".buildinfo", OUTPUT, SITE, "environment.pickle", "pyvenv.cfg"}
_GENERATED = {"_build", "__pycache__", "node_modules"}
#: Instructions for agents, templates of issues and pull requests, and vendored folders.
_NOT_DOCUMENTATION = re.compile(
    r"(?:^|/)(?:(?:AGENTS?|CLAUDE|GEMINI|QWEN|SKILL)(?:[._-](?:en|zh|cn|local))?$"
    r"|(?i:(?:issue|(?:pull|merge)[_-]request|[pm]r)[_-]templates?(?:/|$|[._-](?:en|zh|cn)(?![a-z]))"
    r"|copilot-instructions$|[^/]+\.(?:agent|chatmode|instructions|prompt)$"
    r"|(?:third|3rd)[_-]?party/|vendor/))"
)
#: Such a name alone may well be a topic of the documentation.
_MAY_HOLD_SKILLS = re.compile(r"(?i)(?:\w+[_-])?(?:agents?|skills?|claude|codex|cursor)")


@dataclass
class Layout:
    """What can be told of a folder without reading all its pages."""

    settings: Settings
    root: Path
    cache: Cache = field(default_factory=Cache.of_user)
    #: All files below the root, if the caller has listed them.
    listing: Sequence[Path] | None = None

    @cached_property
    def syntaxes(self) -> dict[str, Syntax]:
        """The syntax of a page, by its suffix."""
        filetypes = _FILETYPES.get
        return {
            suffix: syntax
            for suffix, kind in self.settings.values["source_suffix"].items()
            if (syntax := Syntax.MARKDOWN if suffix == notebook.SUFFIX else filetypes(kind or ""))
        }

    @property
    def encoding(self) -> str:
        return str(self.settings.values.get("source_encoding", "utf-8"))

    @cached_property
    def external_toc(self) -> external_toc.ExternalToc | None:
        if external_toc.EXTENSION not in self.settings.listed("extensions"):
            return None
        name = self.settings.values.get("external_toc_path")
        return external_toc.ExternalToc.load(self.root, name, self.settings.target.catalog)

    @cached_property
    def home_page(self) -> str:
        """The root page, whatever the language. It may not exist."""
        named = str(self.settings.values.get("root_doc", "index"))
        if self.external_toc:
            return self._stem(self.external_toc.root) or self.external_toc.root
        if named != "index":
            return named
        named_so = (path for path in self.root.glob("*.md") if MENU_NAME.fullmatch(path.stem))
        texts = {path.stem: text_or_nothing(path, self.encoding) for path in sorted(named_so)}
        # One that mostly leads out of the tree is not its table of contents.
        menus = [
            name for name, text in texts.items() if 2 * text.count("](../") <= text.count("](")
        ]
        candidates = (
            *_ROOT_PAGES,
            *(menu.removesuffix(".md") for menu in self.settings.nav),
            *menus,
            *(f"{folder}/{name}" for folder in ("zh", "docs/zh") for name in FRONT_PAGES),
        )
        return next(filter(self.file_of, candidates), named)

    @cached_property
    def has_menu_root(self) -> bool:
        """Whether the root page is Markdown without a toctree, or has to be generated."""
        if (path := self.file_of(self.home_page)) is None:
            return self.home_page == "index" and any(map(_is_markdown, self.files))
        has_toctree = self.external_toc or TOCTREE.search(text_or_nothing(path, self.encoding))
        return _is_markdown(path) and not has_toctree

    @cached_property
    def is_forge(self) -> bool:
        if self.settings.forge is not None:
            return self.settings.forge
        # Without a conf.py, loose pages are a forge's too.
        return self.has_menu_root or not (self.file_of(self.home_page) or self.settings.folder)

    @cached_property
    def language_around(self) -> str:
        """The language of a folder such as `docs/en`, if the whole tree lies in one."""
        folders = self.root.parts[len(self.repository.root.parts) - 1 :]
        return next(filter(None, map(language_of_folder, reversed(folders))), "")

    @cached_property
    def other_root(self) -> Path | None:
        """The root's twin in the other language, if the tree lies in a language's folder."""
        name = f"{relative_path(self.root, top := self.repository.root.parent)}/index"
        marks = ((other, mark_of(other)) for other in other_names(name))
        folders = ((top / other).parent for other, mark in marks if mark and mark.is_folder)
        return next(filter(os.path.isdir, folders), None) if self.language_around else None

    @cached_property
    def repository(self) -> Repository:
        repository = Repository.around(self.root, self.settings.repo_url)
        if self.settings.repo_url and repository.url is None:
            raise SettingError("npu_repo_url must be a web address such as https://host/org/repo")
        return repository

    @cached_property
    def files(self) -> list[Path]:
        """The files that may be pages."""
        suffixes = tuple(suffix.lower() for suffix in self.syntaxes)
        files = source_files(self.root, suffixes=suffixes) if self.listing is None else self.listing
        return [f for f in files if f.name.lower().endswith(suffixes) and self.includes(f)]

    def documentation(self, pages: Mapping[str, Path]) -> dict[str, Path]:
        """Leave out the pages for tools and of vendored code, unless a top menu links to them."""
        folder_of = cache(self._tools_folder)
        named = {page for page in pages if _NOT_DOCUMENTATION.search(page)}
        inside = {page: found for page in pages if (found := folder_of(posixpath.dirname(page)))}
        if not ((named or inside) and self.is_forge and self.has_menu_root):
            return dict(pages)
        resolver = self.resolver(pages)
        wanted = {self.home_page, *(name.removesuffix(".md") for name in self.settings.nav)}
        for menu, path in [(page, self.file_of(page)) for page in wanted]:
            lines = text_or_nothing(path, self.encoding).splitlines() if path else ()
            links = filter(None, (leading_link(line.lstrip("| ")) for line in lines))
            wanted.update(resolver.link(menu, link.address or "").page or "" for link in links)
        # A page that is wanted needs those beside it.
        kept = {inside[page] for page in wanted & inside.keys()}
        left_out = named.union(page for page in inside if inside[page] not in kept) - wanted
        return {page: path for page, path in pages.items() if page not in left_out}

    def _tools_folder(self, folder: str) -> str:
        """Return the innermost folder around this one that is for a forge or a coding agent."""
        while folder and not posixpath.isabs(folder):
            above, name = posixpath.split(folder)
            path = f"{self.root}/{folder}"
            # A manual that has a SKILL.md among its pages is still a manual.
            is_skill = os.path.isfile(f"{path}/SKILL.md") and not (  # noqa: PTH113
                name in {"doc", "docs"} or any(self.file_of(f"{folder}/{f}") for f in FRONT_PAGES)
            )
            has_skills = _MAY_HOLD_SKILLS.fullmatch(name) and any(Path(path).glob("*/**/SKILL.md"))
            if is_skill or has_skills or (name[0] == "." and name != ".."):
                return folder
            folder = above
        return ""

    def resolver(self, pages: Mapping[str, Path]) -> Resolver:
        return Resolver(self.root, self.repository, pages, tuple(self.syntaxes))

    def pages_among(self, files: Iterable[Path]) -> dict[str, Path]:
        """Map the docname of each file that has a page's suffix to that file."""
        pages: dict[str, Path] = {}
        for path in files:
            if stem := self._stem(name := self._name(path)):
                pages[name if stem in pages else stem] = path
        return pages

    def includes(self, path: Path) -> bool:
        """Return whether Sphinx's patterns leave a file among the sources."""
        name, patterns = self._name(path), self.settings.listed("include_patterns") or ["**"]
        return any(matches(name, pattern) for pattern in patterns) and not self._excludes(name)

    @cached_property
    def _excludes(self) -> Callable[[str], bool]:
        names = "exclude_patterns", "templates_path", "html_static_path", "html_extra_path"
        patterns = [pattern for name in names for pattern in self.settings.listed(name)]

        @cache
        def excludes(name: str) -> bool:
            is_below = "/" in name and excludes(name.rpartition("/")[0])
            return is_below or any(matches(name, pattern) for pattern in patterns)

        return excludes

    def _name(self, path: Path) -> str:
        return path.as_posix().removeprefix(f"{self.root.as_posix().rstrip('/')}/")

    def _stem(self, name: str) -> str | None:
        return next(
            (name[: -len(s)] for s in self.syntaxes if name.lower().endswith(s.lower())), None
        )

    def file_of(self, page: str) -> Path | None:
        """Return the page's file, if it exists."""
        files = (self.root / f"{page}{suffix}" for suffix in self.settings.values["source_suffix"])
        return next(filter(os.path.isfile, files), None)


def _is_markdown(path: Path) -> bool:
    return path.suffix.lower() in {".md", ".markdown"}


def source_files(
    root: Path,
    skip: Path | None = None,
    on_error: Callable[[Finding], object] = lambda _: None,
    suffixes: tuple[str, ...] = ("",),
) -> Iterator[Path]:
    """Yield the files that a writer keeps below a folder, but for the file or folder `skip`."""

    def unreadable(error: OSError) -> None:
        message = f"cannot read this folder ({error.strerror}); it is left out"
        on_error(Finding(error.filename, 1, Code.SOURCE_UNREADABLE, message))

    for file in files_in(root, _GENERATED.__contains__, _BUILD_SIGNS, unreadable):
        if file.lower().endswith(suffixes) and not (path := Path(file)).name.startswith("."):
            yield from [] if skip and path.is_relative_to(skip) else [path]
