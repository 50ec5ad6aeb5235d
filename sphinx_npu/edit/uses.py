"""Where files are used, as far as the text of the repository tells."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from sphinx_npu.files import text_of
from sphinx_npu.filter.directive_files import may_name_files, toctree_entries
from sphinx_npu.index.links import LinkKind
from sphinx_npu.index.page_index import PageIndex
from sphinx_npu.markdown.urls import is_remote
from sphinx_npu.project.includers import Includers
from sphinx_npu.project.reading import MAX_BYTES

#: What may stand before a file's name in a path.
_FOLDERS = re.compile(r"[\w.%/-]*\Z")
#: In these, a page may be named without its suffix.
_SETTINGS_AND_TEMPLATES = ("conf.py", ".yml", ".yaml", ".html", ".jinja")


@dataclass
class Uses:
    """Finds the links, includes and other references to files."""

    index: PageIndex
    includers: Includers

    def in_page(self, page: str, file: Path, text: str) -> Iterator[tuple[int, Path]]:
        """Yield the line and the file of each link, picture, include and toctree entry.

        `text` stands for `file`, which is the page's own or one that it includes.
        """
        index, record = self.index, self.index.record(file, text)
        pages, resolver = index.sources.pages, index.sources.resolver
        for link in record.links:
            if link.kind is LinkKind.LABEL:
                yield from ((link.line, pages[p]) for p in index.pages_with_name(link.address))
            elif link.address[0] == "#":
                yield from ((link.line, pages[p]) for p in index.pages_with_name(link.address[1:]))
            elif (place := resolver.link(page, link.address)).is_own or not is_remote(link.address):
                yield link.line, pages[place.page] if place.page else place.file
        if "toctree" in text:
            scanned = record.scan()
            for entry in toctree_entries(scanned.draft, scanned.blocks):
                listed = resolver.listed(page, entry.target, entry.is_glob)
                # A pattern does without one of its pages, unless it is what hides them.
                is_hiding = scanned.audience(entry.line.start) != index.products
                if not entry.is_glob or is_hiding or not listed[1:]:
                    yield from ((scanned.line_at(entry.line.start), pages[p]) for p in listed)

    def find(
        self, wanted: Collection[Path], texts: Mapping[Path, str | None]
    ) -> Iterator[tuple[Path, Path, int]]:
        """Yield each use of a wanted file, with its file and line, once `texts` are written."""
        sources = self.index.sources

        def remaining(path: Path) -> str:
            return (texts[path] or "") if path in texts else sources.text_or_nothing(path)

        for page, path in sources.pages.items() if wanted else ():
            parts = self.index.parts(page) if texts.get(path, "") is not None else ()
            for file in dict.fromkeys(file for file, _ in parts):
                for line, used in self.in_page(page, file, remaining(file)):
                    yield from [(used, file, line)] if used in wanted else []
        for path in self.includers.files if wanted else ():
            if path.is_symlink() and (real := Path(os.path.realpath(path))) in wanted:
                yield real, path, 1
            elif path in texts:
                yield from self._named(wanted, path, texts[path] or "")
            elif os.path.isfile(path) and path.stat().st_size < MAX_BYTES:  # noqa: PTH113
                yield from self._named(wanted, path, text_of(path))

    def _named(
        self, wanted: Collection[Path], path: Path, text: str
    ) -> Iterator[tuple[Path, Path, int]]:
        """Yield whatever reads as a path to a wanted file, in a setting, a script or raw HTML."""
        sources, text = self.index.sources, "" if "\0" in text else unquote(text)
        for file in (each for each in wanted if each.stem in text and each != path):
            is_page = path in sources.pages.values()
            may_lack_suffix = sources.syntax_of(file) and (
                path.name.endswith(_SETTINGS_AND_TEMPLATES)
                or (not is_page and may_name_files(text))
            )
            suffix = rf"(?:{re.escape(file.suffix)}|\.html|\.\*){'?' * bool(may_lack_suffix)}"
            for name in re.finditer(rf"{re.escape(file.stem)}{suffix}(?![\w/-]|\.\w)", text):
                lead = _FOLDERS.findall(text[max(0, name.start() - 300) : name.start()])[0]
                is_relative = is_page and lead[:1] != "/"
                folders = [path.parent] if is_relative else [*path.parents, sources.root]
                meant = (f"{folder}/{lead}{file.name}" for folder in folders)
                if str(file) in map(os.path.normpath, meant):
                    yield file, path, text.count("\n", 0, name.start()) + 1
