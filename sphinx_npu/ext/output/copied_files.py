"""Report the conditions in files that Sphinx publishes without offering them to the filter."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.util.matching import get_matching_files

from sphinx_npu.ext import compat
from sphinx_npu.ext.domain import NpuDomain
from sphinx_npu.filter.unread_conditions import check_copied_file, check_copied_text


def check_copies(app: Sphinx, env: BuildEnvironment) -> None:
    build = NpuDomain.of(env).build
    sources, catalog = build.sources, build.target.catalog
    named = (Path(app.srcdir, name) for name in (*env.images, *env.dlfiles))
    pages = (sources.pages[page] for page in env.found_docs & sources.pages.keys())
    unfiltered = {path for path in (*named, *pages) if not sources.syntax_of(path)}
    for path in sorted(unfiltered.union(_html_files(app))):
        build.findings += check_copied_file(path, catalog)
    for file, text in compat.viewcode_sources(env):
        build.findings += check_copied_text(text, file, catalog, "shown by viewcode")


def _html_files(app: Sphinx) -> Iterator[Path]:
    config = app.config
    if app.builder.format != "html":
        return
    yield from (Path(app.confdir, n) for n in (config.html_logo, config.html_favicon) if n)
    for path in (Path(app.confdir, e) for e in (*config.html_static_path, *config.html_extra_path)):
        names = get_matching_files(path, exclude_patterns=config.exclude_patterns)
        yield from (path / name for name in names) if path.is_dir() else [path]
    for entry in config.templates_path:
        yield from Path(app.confdir, entry).rglob("*.html")
