"""The settings, checked once and early, and the choice of product."""

from __future__ import annotations

import glob
import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.util import logging
from sphinx.util.matching import Matcher

from sphinx_npu.ext import compat
from sphinx_npu.ext.defaults import apply_forge_defaults, name_product_in_pdf
from sphinx_npu.ext.domain import NpuDomain
from sphinx_npu.ext.hosting import apply_hosting
from sphinx_npu.ext.reporting import stop
from sphinx_npu.ext.state import Build
from sphinx_npu.filter.scan.blocks import Syntax
from sphinx_npu.filter.select import select
from sphinx_npu.findings import Finding
from sphinx_npu.messages import LOCALES
from sphinx_npu.products.catalog import SettingError
from sphinx_npu.products.target import Target, refuse_unmeant_view
from sphinx_npu.project.new_products import explained
from sphinx_npu.project.settings import DEFAULTS, Settings
from sphinx_npu.project.sources import Project

logger = logging.getLogger(__name__)

#: The settings of Sphinx and its extensions that bear on a `Project`.
_OTHERS = "root_doc", "source_suffix", "source_encoding", "external_toc_path", "suppress_warnings"
_PATTERNS = (
    "include_patterns",
    "exclude_patterns",
    "templates_path",
    "html_static_path",
    "html_extra_path",
)
_NEED_BRACES = {"only", "npu:template", "npu:option", "literalinclude", "eval-rst"}


class Startup:
    """Reads the settings before Sphinx loads the environment, and gives them to the build."""

    def configure(self, app: Sphinx, config: Config) -> None:
        """Validate the settings, choose the target, and fill in Sphinx's own settings to match."""
        values = {
            name: config[name] for name in (*DEFAULTS, *_OTHERS, *_PATTERNS) if name in config
        }
        values |= {"extensions": list(app.extensions)}
        values |= {"language": config.language} if compat.is_set(config, "language") else {}
        try:
            settings = Settings.read(values, list(app.tags), Path(app.confdir))
            _check_choice(settings, list(app.tags))
            self.project = project = Project(settings, Path(app.srcdir))
            apply_hosting(config, target := project.target, app.tags)
            _check_fences(config)
            _ = project.repository
        except SettingError as error:
            stop(explained(error, [Path(app.srcdir)]), status=2)
        logger.info("sphinx_npu: building for %s", target)
        config.npu_target = target.product.id if target.product else None
        config.npu_forge, config.root_doc = project.is_forge, project.root_page
        config.npu_nav, config.npu_downloads = settings.nav, settings.downloads
        config.npu_coverage, config.npu_shortcuts = settings.coverage, settings.shortcuts
        config.npu_share = settings.share
        if project.is_forge:
            apply_forge_defaults(app, config, project)
        app.add_message_catalog("sphinx", LOCALES)  # Furo's words, which Sphinx lacks.
        _exclude_outputs(app, config)
        if target.product:
            app.tags.add(target.product.id)
            if not compat.is_set(config, "html_title"):
                config.html_title = f"{config.html_title} ({target.product.id})"
        self.findings = _filter_prolog(app, target)

    def start_build(self, app: Sphinx) -> None:
        """Create the `Build` that the other handlers share."""
        target = replace(
            self.project.target, tags=frozenset(app.tags), language=app.config.language
        )
        if target.product and app.builder.format == "latex":
            name_product_in_pdf(app.config, target.product)
        NpuDomain.of(app.env).build = Build(
            self.project, target, target, app.builder, target.language, findings=self.findings
        )


def _check_choice(settings: Settings, tags: list[str]) -> None:
    # `sphinx-npu build` has checked its own tags, which it gives to every view.
    if settings.target.product is None and not settings.values["npu_site_folder"]:
        refuse_unmeant_view(settings.target.catalog, tags, settings.values["npu_target"])
    settings.refuse_unpublished([settings.target.label])


def _exclude_outputs(app: Sphinx, config: Config) -> None:
    """Keep Sphinx from reading output folders, whose pages are some product's copies."""
    outputs = app.outdir, app.doctreedir, config.npu_site_folder
    own_folders = (f for f in map(Path, outputs) if app.srcdir in f.parents)
    excluded = [glob.escape(folder.relative_to(app.srcdir).as_posix()) for folder in own_folders]
    excluded += map(glob.escape, _loops(Path(app.srcdir), [*config.exclude_patterns, *excluded]))
    config.exclude_patterns = [*config.exclude_patterns, *excluded]


def _filter_prolog(app: Sphinx, target: Target) -> list[Finding]:
    """Filter `rst_prolog` and `rst_epilog`, or each doctree would keep their hidden text."""
    findings = []
    for name in ("rst_prolog", "rst_epilog") if target.hides_text else ():
        if text := app.config[name]:
            selection = select(text, Syntax.RST, target, f"<{name}>")
            app.config[name] = selection.text
            findings += selection.findings
    return findings


def _check_fences(config: Config) -> None:
    """Refuse to let a conditional directive go without braces, as the filter would see code."""
    if named := _NEED_BRACES.intersection(getattr(config, "myst_fence_as_directive", ())):
        name = min(named)
        raise SettingError(f"myst_fence_as_directive must not name {name}; write ```{{{name}}}")


def _loops(root: Path, patterns: list[str]) -> Iterator[str]:
    """Yield the symbolic links to a folder above them, which Sphinx would follow many times."""
    is_excluded = Matcher(patterns)
    for parent, folders, _ in os.walk(root):
        names = {name: Path(parent, name).relative_to(root).as_posix() for name in folders}
        folders[:] = [name for name in folders if not is_excluded(names[name])]
        for folder in (Path(parent, name) for name in folders):
            if folder.is_symlink() and Path(parent).is_relative_to(folder.resolve()):
                yield names[folder.name]
