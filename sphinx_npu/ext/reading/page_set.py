"""Decide which pages exist for the target, before Sphinx reads any."""

from __future__ import annotations

import shutil
from collections.abc import Iterator
from pathlib import Path

from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.util import logging

from sphinx_npu.cache import Cache, code_version
from sphinx_npu.check.baseline import Baseline
from sphinx_npu.check.rules.site import reserved_names, unseen_text
from sphinx_npu.check.rules.statements import Statements
from sphinx_npu.check.suppression import Suppression, baseline_path, chosen_codes
from sphinx_npu.digests import digest
from sphinx_npu.ext import compat
from sphinx_npu.ext.domain import NpuDomain, _
from sphinx_npu.ext.reporting import report, stop
from sphinx_npu.ext.state import Build
from sphinx_npu.findings import Finding
from sphinx_npu.index.link_faults import LinkJudge
from sphinx_npu.index.published import published_index
from sphinx_npu.index.translations import compare_conditions, pair_of
from sphinx_npu.ledger import Ledger
from sphinx_npu.products.catalog import SettingError
from sphinx_npu.project.product_tree import ProductTree
from sphinx_npu.project.resolver import FRONT_PAGES
from sphinx_npu.project.sources import Sources
from sphinx_npu.site.templating import Templates

logger = logging.getLogger(__name__)

#: Inside the doctree folder: filtered copies of included files.
COPIES = "npu-included"


def withhold_pages(
    app: Sphinx, env: BuildEnvironment, added: set[str], changed: set[str], removed: set[str]
) -> set[str]:
    """Open the page index, drop the target's withheld pages, and return those to read again."""
    domain = NpuDomain.of(env)
    build, pages = domain.build, {page: Path(env.doc2path(page)) for page in sorted(env.found_docs)}
    documentation = build.project.documentation(pages)
    compat.drop_pages(env, pages.keys() - documentation.keys(), added, changed, removed)
    pages = documentation
    try:
        _start_index(build, pages, is_fresh=not env.all_docs)
    except SettingError as error:
        stop(str(error), status=2)
    build.templates = Templates([Path(app.confdir, f) for f in app.config.templates_path], _)
    build.findings += [*build.tree.findings, *_unlike_translations(build)]
    _check_root(app, build.sources, build.tree)

    withheld = build.tree.withheld
    published = {page: path for page, path in pages.items() if page not in withheld}
    build.findings += (
        reserved_names(build.project, published) if app.builder.format == "html" else ()
    )
    for page in pages:
        build.findings += unseen_text(build.index, page)
    if withheld:
        logger.info("[%d pages are not for this build] ", len(withheld), nonl=True)
    compat.drop_pages(env, withheld, added, changed, removed)

    # Tags are no settings, so Sphinx would reuse what it read for another product.
    withheld_sets = [sorted(t.withheld) for t in (build.tree, *build.index.product_trees.values())]
    fronts = [page for page in pages if page.rpartition("/")[2] in FRONT_PAGES]
    fronts += build.generated
    repository, is_gettext = build.project.repository, app.builder.name == "gettext"
    covered = str(build.target), sorted(build.index.products)
    reader = digest(covered, withheld_sets, fronts, repository, is_gettext, code_version())
    if reader == domain.data["reader"]:
        return set()
    domain.data["reader"] = reader
    shutil.rmtree(Path(env.doctreedir, COPIES), ignore_errors=True)
    return env.found_docs - added


def save_index(app: Sphinx, exception: Exception | None) -> None:
    """Store the page index in the cache."""
    if not exception:
        NpuDomain.of(app.env).build.index.save()


def _start_index(build: Build, pages: dict[str, Path], *, is_fresh: bool) -> None:
    project, settings = build.project, build.project.settings
    sources = project.sources(pages)
    for name in (name for name in settings.nav if not sources.resolver.link("", name).page):
        raise SettingError(f"npu_nav names {name!r}, which is no page in {sources.root}")
    baseline = Baseline.load(path) if (path := baseline_path(project)) else None
    build.suppression = Suppression(sources, chosen_codes(settings.values), baseline)
    build.index = published_index(sources, build.configured)
    build.target = build.index.target
    build.judge = LinkJudge(build.index)
    # -E is the way out if the project's own code reads a file that has changed.
    cache = Cache.of_user(reads=not (is_fresh and (settings.kernels or settings.goldens)))
    build.statements = Statements(build.index, cache, Ledger())


def _unlike_translations(build: Build) -> Iterator[Finding]:
    """Report the published pairs whose conditions differ, if one hides text from this product."""
    index, product = build.index, build.target.product
    published = build.sources.pages.keys() - build.tree.withheld
    files = {build.sources.pages[page] for page in published}
    for pair in sorted({pair for page in published if product and (pair := pair_of(index, page))}):
        conditions = (each for path in pair for each in index.record(path).conditions)
        if pair[1] in files and any(build.target.label not in seeing for *_, seeing in conditions):
            yield from compare_conditions(index, *pair, files)


def _check_root(app: Sphinx, sources: Sources, tree: ProductTree) -> None:
    root = sources.root_page
    if root not in sources.pages and not (tree.navigation and root in tree.navigation.generated):
        looked_for = "an index or README page" if root == "index" else f"the root page {root!r}"
        stop(f"{sources.root} lacks {looked_for}; name the first page in root_doc", status=2)
    if root in tree.withheld:
        report(app, tree.findings)
        stop(f"{sources.pages[root]}: nothing of the root page is left for {tree.target}", status=1)
