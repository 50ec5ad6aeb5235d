"""In `sphinx-npu build`, a product takes the pages that a finished product has already made.

Nearly every page has a support section that names its product, so that section is left out of the
comparison, and each product puts in its own. The output is that of a build on its own.
"""

from __future__ import annotations

from pathlib import Path

from sphinx.application import Sphinx
from sphinx.config import Config

from sphinx_npu import sharing
from sphinx_npu.ext import foreign_code
from sphinx_npu.ext.domain import NpuDomain
from sphinx_npu.ext.reuse.gaps import setup_gaps
from sphinx_npu.ext.reuse.reading import setup_reading
from sphinx_npu.ext.reuse.writing import setup_writing
from sphinx_npu.ext.state import SITE_BUILDERS
from sphinx_npu.site.events import Remark, send


def setup_reuse(app: Sphinx) -> None:
    """Connect the handler that turns sharing on, where a build can use it."""
    # Private. A setting, so that doctrees with gaps are read again once nothing fills them.
    app.add_config_value("npu_has_gaps", False, "env")
    app.connect("config-inited", _start, priority=970)


def _start(app: Sphinx, config: Config) -> None:
    is_wanted = sharing.folder() and config.npu_target and config.npu_share is not False
    config.npu_has_gaps = bool(is_wanted) and _may_share(app)
    if config.npu_has_gaps:
        setup_gaps(app)
        setup_reading(app)
        setup_writing(app)
        # A theme adds its code only with the builder.
        app.connect("builder-inited", _confirm, priority=990)


def _confirm(app: Sphinx) -> None:
    NpuDomain.of(app.env).build.shares_pages = app.builder.name in SITE_BUILDERS and _may_share(app)


def _may_share(app: Sphinx) -> bool:
    """Return whether this build can share pages, and tell the user why if it cannot."""
    if obstacle := sharing_obstacle(app):
        send(Remark(f"pages are not shared between products: {obstacle}"))
    return obstacle is None


def sharing_obstacle(app: Sphinx) -> str | None:
    """Return why this build cannot share pages with other products, or None if it can."""
    if any(Path(app.srcdir, folder).exists() for folder in app.config.locale_dirs):
        return "the project has message catalogs"
    if app.parallel > 1:
        return "Sphinx reads in parallel"
    if not app.config.npu_share and (
        code := foreign_code.in_bodies(app) or foreign_code.in_frames(app)
    ):
        return f"{code}; if it treats all products alike, set npu_share = True"
    return None
