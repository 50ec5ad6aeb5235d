"""One edition's pages by folder. A folder that only names the language is no level."""

from __future__ import annotations

import posixpath
import re
import tomllib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path

from sphinx_npu.project.languages import EN, ZH, Editions, mark_of
from sphinx_npu.project.resolver import FRONT_PAGES

DOC_FOLDERS = frozenset({"doc", "docs"})
_ABOUT_THE_PROJECT = re.compile(
    r"(?i)(?:changelog|contribut\w+|security|license|code_of_\w+)(?:_en)?"
)
_TO_READ_FIRST = re.compile(r"docs?|quick[_-]?start|getting[_-]started")


@dataclass(eq=False)
class Folder:
    """A folder of one edition, with its front page, its other pages and its subfolders."""

    #: From the root, without the language.
    path: str
    parent: Folder | None = field(default=None, repr=False)
    front: str | None = None
    #: By their names in it. The front page is not among them.
    pages: dict[str, str] = field(default_factory=dict)
    folders: dict[str, Folder] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return posixpath.basename(self.path)

    def upward(self) -> Iterator[Folder]:
        folder: Folder | None = self
        while folder:
            yield folder
            folder = folder.parent

    def walk(self) -> Iterator[Folder]:
        yield self
        for folder in self.folders.values():
            yield from folder.walk()

    def each_page(self) -> Iterator[str]:
        for folder in self.walk():
            yield from filter(None, (folder.front, *folder.pages.values()))

    @cached_property
    def is_operator(self) -> bool:
        """Whether it has one operator's README, and the pages of its functions in `docs`."""
        docs = next((f for name, f in self.folders.items() if name in DOC_FOLDERS), None)
        names = docs.pages if docs and self.parent and not docs.front else ()
        return any(name.startswith(("aclnn", "torch")) for name in names)


class Folders:
    """The tree of folders that holds one edition's pages."""

    def __init__(self, editions: Editions, edition: str, pages: Iterable[str]) -> None:
        self._editions, self.edition = editions, edition
        self.by_path = {"": (root := Folder(""))}
        #: The folder that holds each page, or that it stands for.
        self.of: dict[str, Folder] = {}
        for page in sorted(pages, key=lambda page: (page.count("/"), page)):
            path, name = posixpath.split(editions.neutral(page))
            self.of[page] = folder = self._folder(path)
            folder.pages[page if name in folder.pages else name] = page
        for folder in root.walk():
            self._choose_front(folder)
        #: The innermost folder that holds them all.
        self.top = root
        while not (self.top.front or self.top.pages) and len(self.top.folders) == 1:
            [self.top] = self.top.folders.values()

    def _folder(self, path: str) -> Folder:
        if path not in self.by_path:
            parent = self._folder(posixpath.dirname(path))
            self.by_path[path] = parent.folders[posixpath.basename(path)] = Folder(path, parent)
        return self.by_path[path]

    def _choose_front(self, folder: Folder) -> None:
        """Make a folder's README its front page, or else the page of its name, in or beside it."""
        own = [name for name in folder.pages if name.lower() == folder.name.lower()]
        choices = [(folder, name) for name in (*FRONT_PAGES, *own)]
        choices += [(folder.parent, folder.name)] if folder.parent else []
        for holder, name in choices:
            if name in holder.pages:
                folder.front = holder.pages.pop(name)
                self.of[folder.front] = folder
                return

    def at(self, name: str) -> Folder | None:
        """Return the folder at a real path, which may name the language."""
        mark = mark_of(f"{name}/index")
        if mark and mark.language != self.edition:
            return None
        return self.by_path.get(posixpath.dirname(mark.neutral) if mark else name)

    def operator_of(self, page: str) -> Folder | None:
        folder = self.of[page]
        holder = folder.parent if folder.name in DOC_FOLDERS and folder.parent else folder
        return holder if holder.is_operator else None

    def generated_name(self, folder: Folder) -> str:
        """Return the docname for the front page that a folder lacks."""
        depth = len(folder.path.split("/")) if folder.path else 0
        page = next(folder.each_page())
        parts, neutral = page.split("/"), self._editions.neutral(page).split("/")
        # The folder of the language lies above it, or holds all of its pages.
        is_marked = parts[:depth] != neutral[:depth] or (
            len(parts) > len(neutral)
            and parts[depth] != neutral[depth]
            and all(each.split("/")[depth] == parts[depth] for each in folder.each_page())
        )
        is_plain = is_marked or self.edition == self._editions.present[0]
        name = "index" if is_plain else f"index_{self.edition}"
        return "/".join([*parts[: depth + is_marked], name])


def folder_title(name: str, edition: str) -> str:
    name = re.sub(r"^\d+[_.-]+(?=\D)", "", name)
    key = name.lower().replace("-", "_")
    titles = _titles().get(key) or _titles().get(key.removesuffix("s"))
    return dict(zip((ZH, EN), titles, strict=True))[edition] if titles else name


@cache
def _titles() -> dict[str, list[str]]:
    return tomllib.loads(Path(__file__).with_name("folder_titles.toml").read_text("utf-8"))


def natural_key(name: str) -> tuple[int, list[tuple[bool, int, str]]]:
    """Return a key that sorts `2_` before `10_`, a quick start first and a licence last."""
    name = name.casefold()
    runs = enumerate(re.findall(r"([0-9]{1,18})|([^\W0-9_]+)", name))
    parts = [(bool(digits) != (at == 0), int(digits or 0), word) for at, (digits, word) in runs]
    is_last = name == "experimental" or is_about_the_project(name)
    return 0 if _TO_READ_FIRST.fullmatch(name) else 1 + is_last, parts


def is_about_the_project(name: str) -> bool:
    return bool(_ABOUT_THE_PROJECT.fullmatch(name))
