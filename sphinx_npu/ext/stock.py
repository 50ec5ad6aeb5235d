"""Whether a build runs only code that we know, which some shortcuts need."""

from __future__ import annotations

from sphinx.config import Config

_THEMES = {"furo", "alabaster", "classic", "sphinx_rtd_theme"}
_EXTENSIONS = {
    *_THEMES,
    *("sphinx_npu", "myst_parser", "sphinx_copybutton", "sphinxcontrib.jquery"),
    *("sphinx.ext.autodoc", "sphinx.ext.napoleon", "sphinx.ext.intersphinx", "sphinx.ext.todo"),
    *("sphinx.ext.mathjax", "sphinx.ext.githubpages"),
}


def is_stock(config: Config) -> bool:
    has_others = config.setup or not _EXTENSIONS.issuperset(config.extensions)
    return config.html_theme in _THEMES and not has_others
