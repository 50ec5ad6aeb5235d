"""Default settings, most of them for a forge tree. None overrides the user's."""

from __future__ import annotations

from sphinx.application import Sphinx
from sphinx.config import Config

from sphinx_npu.ext import compat
from sphinx_npu.products.catalog import Product
from sphinx_npu.project.sources import Project

_FORGE = {
    "html_theme": "furo",
    "author": "",
    "html_show_copyright": False,
    "html_scaled_image_link": False,
    # As on a forge: `--flag` keeps its dashes, and a fence without a language is plain text.
    "smartquotes": False,
    "highlight_language": "none",
    "exclude_patterns": [".*", "**/.*", "_build", "**/node_modules", "**/site-packages"],
}


def apply_forge_defaults(app: Sphinx, config: Config, project: Project) -> None:
    """Set the theme, the title, the language and the like, where the user has not."""
    defaults: dict[str, object] = dict(_FORGE)
    if config.copyright:
        del defaults["html_show_copyright"]
    defaults["project"] = project.name()
    if not compat.is_set(config, "project") and not config.release:
        defaults["html_title"] = defaults["project"]
    for name, value in defaults.items():
        if not compat.is_set(config, name):
            setattr(config, name, value)
    if project.target.language != config.language:
        compat.set_language(app, project.target.language)
    compat.add_copy_buttons(app)


def name_product_in_pdf(config: Config, product: Product) -> None:
    """Add the product's name to the PDF's title, unless the user sets `latex_documents`."""
    if not compat.is_set(config, "latex_documents"):
        name = compat.latex_text(product.title(config.language), config)
        config.latex_documents = [
            (page, file, f"{title} ({name})", *rest)
            for page, file, title, *rest in config.latex_documents
        ]
