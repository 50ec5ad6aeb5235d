"""Some pages of a folder: their files, their text and their languages."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

from sphinx_npu.filter.scan.blocks import Syntax
from sphinx_npu.project.languages import Editions
from sphinx_npu.project.layout import Layout
from sphinx_npu.project.reading import Unreadable, read_source


class Pages:
    """A set of pages, by docname, each of which is read once."""

    def __init__(self, layout: Layout, pages: Mapping[str, Path]) -> None:
        """Take the file of each page, by the name that a toctree would give it."""
        self.layout, self.pages = layout, pages
        self.root, self.resolver = layout.root, layout.resolver(pages)
        self._texts: dict[Path, str | Unreadable] = {}

    @cached_property
    def editions(self) -> Editions:
        return Editions(self.pages.keys(), self.text_of, self.layout.language_around)

    def read(self, path: Path) -> str | Unreadable:
        """Return a file's text, or why it cannot be read. Each file is read once."""
        if path not in self._texts:
            try:
                self._texts[path] = read_source(path, self.layout.encoding)
            except Unreadable as error:
                self._texts[path] = error
        return self._texts[path]

    def text_or_nothing(self, path: Path) -> str:
        return text if isinstance(text := self.read(path), str) else ""

    def text_of(self, page: str) -> str:
        return self.text_or_nothing(self.pages[page])

    def syntax_of(self, path: Path) -> Syntax | None:
        name, syntaxes = path.name.lower(), self.layout.syntaxes.items()
        return next((syntax for suffix, syntax in syntaxes if name.endswith(suffix.lower())), None)

    def is_markdown(self, page: str) -> bool:
        return page in self.pages and self.syntax_of(self.pages[page]) is Syntax.MARKDOWN
