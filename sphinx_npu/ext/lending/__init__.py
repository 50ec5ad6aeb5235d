"""In `sphinx-npu build`, a page that reads alike for several products is read and written once.

Nearly every page has a support section that names its product, so that section is left out of the
comparison, and each product puts in its own. The output is that of a build without lending.
"""

from __future__ import annotations

from pathlib import Path

from sphinx.application import Sphinx
from sphinx.config import Config

from sphinx_npu import sharing
from sphinx_npu.ext.lending.gaps import setup_gaps
from sphinx_npu.ext.lending.reading import setup_reading
from sphinx_npu.ext.lending.writing import setup_writing
from sphinx_npu.ext.stock import is_stock


def setup_lending(app: Sphinx) -> None:
    # Private. A setting, so that doctrees with gaps are read again once nothing fills them.
    app.add_config_value("npu_lending", False, "env")
    app.connect("config-inited", _start, priority=970)


def _start(app: Sphinx, config: Config) -> None:
    templates = (Path(app.confdir, folder).rglob("*.html") for folder in config.templates_path)
    config.npu_lending = bool(
        sharing.folder()
        and config.npu_target
        and app.parallel <= 1
        # Any other code might treat the same text differently for each product.
        and is_stock(config)
        and not any(map(any, templates))
        and not any(Path(app.srcdir, folder).exists() for folder in config.locale_dirs)
    )
    if config.npu_lending:
        setup_gaps(app)
        setup_reading(app)
        setup_writing(app)
