"""The pages of a project, and what every product's tree needs to know of them."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from sphinx_npu.filter.directive_files import MAY_REFER, Include
from sphinx_npu.filter.marked import MAY_BE_CONDITIONAL
from sphinx_npu.filter.scan.blocks import Syntax
from sphinx_npu.markdown.api_sections import Api, apis_of
from sphinx_npu.markdown.support_section import support_of
from sphinx_npu.project.languages import EN, Editions, locale_of
from sphinx_npu.project.navigation.hiding import Listings
from sphinx_npu.project.navigation.menus import Menus
from sphinx_npu.project.reading import Unreadable, read_source

if TYPE_CHECKING:
    from sphinx_npu.project.layout import Project

ORPHAN = re.compile(r"^:orphan:|^orphan:", re.MULTILINE)
# A page that starts with an ordinary line and has no `:npu:` field cannot vanish by itself.
_MAY_VANISH = re.compile(r"\A\ufeff?\s*(?:---|[<%]|\[.*\]:|[:`~]{3}|\.\.|[{:]npu)", re.I)
_FIELD = re.compile(r"(?:\A|\n)[ \t]*:?[Nn][Pp][Uu] ?[:：=]")


def may_vanish(text: str) -> bool:
    return bool(
        (_MAY_VANISH.match(text) or _FIELD.search(text)) and MAY_BE_CONDITIONAL.search(text)
    )


@dataclass
class Sources:
    project: Project
    #: Named as in a toctree.
    pages: Mapping[str, Path]

    def __post_init__(self) -> None:
        self.root, self.resolver = self.project.root, self.project.resolver(self.pages)
        self._apis: dict[str, list[Api]] = {}
        self._texts: dict[Path, str | Unreadable] = {}

    @property
    def root_page(self) -> str:
        return self.project.root_page

    @cached_property
    def editions(self) -> Editions:
        return Editions(self.pages.keys(), self.text_of, self.project.language_around)

    @cached_property
    def is_bilingual(self) -> bool:
        """Beside toctrees, a lone `en` in a name does not make an edition."""
        editions = self.editions
        return bool(editions.counterparts) or (
            self.menus.is_automatic and len(editions.present) > 1
        )

    @cached_property
    def original(self) -> Sources | None:
        """For a tree in `docs/en`, that in `docs/zh`, whose hidden entries count here too."""
        other = self.project.other_root if self.project.language_around == EN else None
        return replace(self.project, root=other, listing=None).sources() if other else None

    @cached_property
    def menus(self) -> Menus:
        return Menus(self)

    @cached_property
    def listings(self) -> Listings:
        return Listings(self)

    def language(self, page: str) -> str:
        """As Sphinx spells it. In a tree of one language, the setting decides."""
        given = str(self.project.settings.values.get("language") or "")
        is_told = self.is_bilingual or (self.project.is_forge and not given)
        if not is_told or page not in self.pages:
            return self.project.target.language
        return locale_of(self.editions.language(page), given)

    def read(self, path: Path) -> str | Unreadable:
        """Each file is read once."""
        if path not in self._texts:
            try:
                self._texts[path] = read_source(path, self.project.encoding)
            except Unreadable as error:
                self._texts[path] = error
        return self._texts[path]

    def forget(self, page: str) -> None:
        """Read its file again. What the whole tree has made of it is kept."""
        self._texts.pop(self.pages[page], None)
        self._apis.pop(page, None)

    def with_texts(self, texts: Mapping[Path, str | None]) -> Sources:
        """The tree as it would be with these files changed. None deletes one."""
        pages = {page: path for page, path in self.pages.items() if texts.get(path, "") is not None}
        changed = Sources(self.project, pages)
        changed._texts = self._texts | {p: text for p, text in texts.items() if text is not None}
        return changed

    def text_or_nothing(self, path: Path) -> str:
        return text if isinstance(text := self.read(path), str) else ""

    def text_of(self, page: str) -> str:
        return self.text_or_nothing(self.pages[page])

    def syntax_of(self, path: Path) -> Syntax | None:
        name, syntaxes = path.name.lower(), self.project.syntaxes.items()
        return next((syntax for suffix, syntax in syntaxes if name.endswith(suffix.lower())), None)

    def syntax_shown_by(self, include: Include, path: Path) -> Syntax | None:
        """How an included file is filtered. None for an example, which keeps its conditions."""
        plain = None if include.is_example else Syntax.TEXT
        return include.parsed_as or self.syntax_of(path) or plain

    def is_markdown(self, page: str) -> bool:
        return page in self.pages and self.syntax_of(self.pages[page]) is Syntax.MARKDOWN

    def support(self, page: str) -> dict[str, bool] | None:
        """What the page's support section says of each product. None if it has none."""
        catalog = self.project.target.catalog
        return support_of(self.text_of(page), catalog) if self.is_markdown(page) else None

    def apis(self, page: str) -> list[Api]:
        """Those of a page that has a support section for each."""
        catalog = self.project.settings.target.catalog
        if page not in self._apis:
            self._apis[page] = (
                apis_of(self.text_of(page), catalog) if self.is_markdown(page) else []
            )
        return self._apis[page]

    @cached_property
    def survey(self) -> dict[str, str | Unreadable]:
        """The pages that may bear on which pages exist for a product, with their text."""
        texts = ((p, self.read(path)) for p, path in self.pages.items() if self.syntax_of(path))
        return {
            page: text
            for page, text in texts
            if isinstance(text, Unreadable) or MAY_REFER.search(text) or may_vanish(text)
        }
