"""The Sphinx side. Each module connects its own feature in a `setup_*` function."""

from __future__ import annotations

from sphinx.application import Sphinx

from sphinx_npu.ext.config import setup_config
from sphinx_npu.ext.domain import NpuDomain
from sphinx_npu.ext.html import setup_html
from sphinx_npu.ext.links import setup_links
from sphinx_npu.ext.only import setup_only
from sphinx_npu.ext.operator_display import setup_operator_display
from sphinx_npu.ext.operators import setup_operators
from sphinx_npu.ext.output import setup_output
from sphinx_npu.ext.pages import setup_pages
from sphinx_npu.ext.reporting import setup_reporting
from sphinx_npu.ext.source import setup_source


def setup_extension(app: Sphinx) -> None:
    if "myst_nb" not in app.config.extensions:  # It brings its own MyST.
        app.setup_extension("myst_parser")
    app.add_domain(NpuDomain)
    setup_config(app)
    setup_pages(app)
    setup_source(app)
    setup_only(app)
    setup_links(app)
    setup_operators(app)
    setup_operator_display(app)
    setup_html(app)
    setup_output(app)
    setup_reporting(app)
