"""Use each page's own language for the words that Sphinx, the theme and we add to it."""

from __future__ import annotations

from typing import Any
from weakref import WeakKeyDictionary

from sphinx.application import Sphinx
from sphinx.transforms.post_transforms import SphinxPostTransform

from sphinx_npu.ext import compat
from sphinx_npu.ext.domain import NpuDomain

_loaded: WeakKeyDictionary[object, dict[str, compat.Translations]] = WeakKeyDictionary()


def use_language(app: Sphinx, language: str) -> None:
    """Put a language's translations in use."""
    build, loaded = NpuDomain.of(app.env).build, _loaded.setdefault(app, {})
    if language != build.language:
        wanted = loaded.get(language) or compat.translations(app, language)
        loaded[build.language], build.language = compat.use_translations(wanted), language


def for_page(app: Sphinx, page: str, *others: object) -> None:
    """Switch to a page's language."""
    use_language(app, NpuDomain.of(app.env).build.language_of(page))


def for_site(app: Sphinx, *others: object) -> list[Any]:
    """Switch back to the site's language."""
    use_language(app, app.config.language)
    return []


def follow_pages(app: Sphinx) -> None:
    """Switch before each page's links are resolved, and before its body is written."""

    class UseLanguage(SphinxPostTransform):
        default_priority = -1

        def run(self, **kwargs: Any) -> None:
            for_page(app, self.env.docname)

    app.add_post_transform(UseLanguage)
    if app.builder.name in {"html", "dirhtml"}:
        compat.before_writing(app.builder, lambda page: for_page(app, page))
