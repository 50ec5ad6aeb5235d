"""A project, its pages, and what every product's tree needs to know of them."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from sphinx_npu.filter.directive_files import Include, may_name_files
from sphinx_npu.filter.marked import MAY_BE_CONDITIONAL
from sphinx_npu.filter.scan.blocks import Syntax
from sphinx_npu.markdown.api_sections import Api, apis_of
from sphinx_npu.markdown.support_section import support_of
from sphinx_npu.products.target import Target
from sphinx_npu.project.languages import (
    EN,
    ZH,
    edition_of,
    language_of_folder,
    language_of_text,
    locale_of,
)
from sphinx_npu.project.layout import Layout
from sphinx_npu.project.navigation.folders import folder_title
from sphinx_npu.project.navigation.hiding import Listings
from sphinx_npu.project.navigation.menus import Menus
from sphinx_npu.project.pages import Pages
from sphinx_npu.project.reading import Unreadable, text_or_nothing
from sphinx_npu.project.site_name import title_of, with_repository

ORPHAN = re.compile(r"^:orphan:|^orphan:", re.MULTILINE)
# A page that starts with an ordinary line and has no `:npu:` field cannot vanish by itself.
_MAY_VANISH = re.compile(r"\A\ufeff?\s*(?:---|[<%]|\[.*\]:|[:`~]{3}|\.\.|[{:]npu)", re.I)
_FIELD = re.compile(r"\n[ \t]*+:?[Nn][Pp][Uu] ?[:：=]")


def may_vanish(text: str) -> bool:
    """Return whether a page's own conditions might withhold all of it, without a scan."""
    return bool(
        (_MAY_VANISH.match(text) or _FIELD.search(f"\n{text}")) and MAY_BE_CONDITIONAL.search(text)
    )


class Project(Layout):
    """A folder with its settings, and what only its pages can tell."""

    def sources(self, pages: Mapping[str, Path] | None = None) -> Sources:
        """Return the `Sources` of these pages, or else of all that a build would find."""
        return self._all if pages is None else Sources(self, pages)

    @cached_property
    def _all(self) -> Sources:
        return Sources(self, self.documentation(self.pages_among(self.files)))

    @cached_property
    def root_page(self) -> str:
        """The front page of the edition that opens first. It may have to be generated."""
        asked = edition_of(str(self.settings.values.get("language") or ""))
        if not (self.is_forge and self.has_menu_root) or (
            self.file_of(self.home_page) and not asked
        ):
            return self.home_page
        fronts = self._all.menus.fronts
        is_home = self.file_of(self.home_page) or not fronts
        return fronts.get(asked) or (self.home_page if is_home else next(iter(fronts.values())))

    @cached_property
    def target(self) -> Target:
        """The settings' target with its language, which a forge tree takes from its pages."""
        language = self.settings.values.get("language")
        if not language and self.is_forge:
            path = self.file_of(self.root_page)
            # Most trees can be told by their first page, without a walk through all folders.
            is_chinese = path and language_of_text(text_or_nothing(path, self.encoding)) == ZH
            is_plain = is_chinese and not self.language_around
            language = locale_of(ZH if is_plain else self._all.editions.of(self.root_page))
        return replace(self.settings.target, language=str(language or "en"))

    def name(self, edition: str | None = None) -> str:
        """Return the site's name, from an edition's front page or else from the repository."""
        page = self._all.menus.fronts.get(edition or "", "") if edition else self.root_page
        path = self.file_of(page)
        title = title_of(text_or_nothing(path, self.encoding), self.target) if path else ""
        if title or self.root == self.repository.root or language_of_folder(self.root.name):
            return with_repository(title, self.repository.name)
        edition = edition or self._all.editions.of(page)
        return f"{self.repository.name} {folder_title(self.root.name, edition)}"


class Sources(Pages):
    """Pages of a project, with their menus and what they say of products."""

    def __init__(self, project: Project, pages: Mapping[str, Path]) -> None:
        super().__init__(project, pages)
        self.project = project
        self._apis: dict[str, list[Api]] = {}

    @property
    def root_page(self) -> str:
        return self.project.root_page

    @cached_property
    def is_bilingual(self) -> bool:
        """Whether the tree has two editions. Beside toctrees, that takes a pair of pages."""
        editions = self.editions
        return bool(editions.counterparts) or (
            self.menus.is_automatic and len(editions.present) > 1
        )

    @cached_property
    def original(self) -> Sources | None:
        """For a tree in `docs/en`, the pages of `docs/zh`, whose hidden entries count here too."""
        other = self.project.other_root if self.project.language_around == EN else None
        return replace(self.project, root=other, listing=None).sources() if other else None

    @cached_property
    def menus(self) -> Menus:
        return Menus(self)

    @cached_property
    def listings(self) -> Listings:
        return Listings(self.menus)

    def language(self, page: str) -> str:
        """Return a page's Sphinx language. In a tree of one language, the setting decides."""
        given = str(self.project.settings.values.get("language") or "")
        is_told = self.is_bilingual or (self.project.is_forge and not given)
        if not is_told or page not in self.pages:
            return self.project.target.language
        return locale_of(self.editions.language(page), given)

    def forget(self, page: str) -> None:
        """Drop a page's text, so that it is read again. What the tree made of it is kept."""
        self._texts.pop(self.pages[page], None)
        self._apis.pop(page, None)

    def with_texts(self, texts: Mapping[Path, str | None]) -> Sources:
        """Return the tree as it would be with these files changed. None deletes one."""
        pages = {page: path for page, path in self.pages.items() if texts.get(path, "") is not None}
        changed = Sources(self.project, pages)
        changed._texts = self._texts | {p: text for p, text in texts.items() if text is not None}
        return changed

    def syntax_shown_by(self, include: Include, path: Path) -> Syntax | None:
        """Return the syntax to filter an included file in. None for an example, which is not."""
        plain = None if include.is_example else Syntax.TEXT
        return include.parsed_as or self.syntax_of(path) or plain

    def support(self, page: str) -> dict[str, bool] | None:
        """Return what the page's support section says of each product. None if it has none."""
        catalog = self.project.target.catalog
        return support_of(self.text_of(page), catalog) if self.is_markdown(page) else None

    def apis(self, page: str) -> list[Api]:
        """Return the APIs of a page that has a support section for each."""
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
            if isinstance(text, Unreadable) or may_name_files(text) or may_vanish(text)
        }
