"""The product switcher. A page only names itself; a script beside the products lists them."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from sphinx.application import Sphinx

from sphinx_npu.ext.domain import NpuDomain, _
from sphinx_npu.ext.html.editions import own_page
from sphinx_npu.ext.html.finder import has_finder
from sphinx_npu.ext.state import SITE_BUILDERS
from sphinx_npu.index.published import published_index
from sphinx_npu.messages import translator
from sphinx_npu.products.catalog import ALL, Product
from sphinx_npu.project.languages import locale_of
from sphinx_npu.project.layout import COVERAGE, MATRIX
from sphinx_npu.site.switcher_data import DIRECTORY, View, directory

_IN_EVERY_VIEW = "search", "genindex", COVERAGE, MATRIX


def _is_on(app: Sphinx) -> bool:
    is_linked = app.config.npu_sites or app.config.npu_site_folder
    return bool(is_linked) and app.builder.name in SITE_BUILDERS


def add_scripts(
    app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: object
) -> None:
    """Add the switcher's script to a page, with the page's product and name."""
    if _is_on(app):
        data = {
            "data-view": NpuDomain.of(app.env).build.target.label,
            "data-page": page,
            "data-uri": app.builder.get_target_uri(page),
            "data-directory": f"../../{DIRECTORY}"
            if app.config.npu_site_folder
            else f"../{DIRECTORY}",
        }
        if page not in app.env.all_docs and not page.startswith(_IN_EVERY_VIEW):
            del data["data-uri"]
        app.add_js_file("sphinx_npu_switcher.js", 500, "defer", **data)


def write_directory(app: Sphinx, exception: Exception | None) -> None:
    """Write the switcher's list of products, for a product that is hosted by itself.

    Such products cannot ask each other, so each works out what the others lack.
    """
    if exception or not _is_on(app) or app.config.npu_site_folder:
        return
    build, language = NpuDomain.of(app.env).build, app.config.language
    publish = build.project.settings.publish
    sources, uri, views = build.sources, app.builder.get_target_uri, []
    for name, url in addresses(app.config.npu_sites, language).items():
        product = build.target.catalog.product(name)
        if product and publish and product.id not in publish:
            continue
        target = replace(build.target, product=product, published=None)
        tree = published_index(sources, target).tree
        pages = {*sources.pages, *(tree.navigation.generated if tree.navigation else ())}
        pages -= tree.withheld
        editions = {
            each: (_title(product, locale_of(each)), uri(front))
            for each, front in list(build.fronts.items())[1:]
            if front in pages
        }
        label, home = product.id if product else ALL, uri(sources.root_page)
        views.append(View(label, _title(product, language), url, home, pages, editions))
    names = {"": MATRIX} | {each: own_page(app, MATRIX, each) for each in list(build.fronts)[1:]}
    links = {each: {"finder": uri(name)} for each, name in names.items() if has_finder(app)}
    script = directory(views, set(app.env.all_docs), links, lambda text: str(_(text)))
    Path(app.outdir, DIRECTORY).write_text(script, "utf-8")


def _title(product: Product | None, language: str) -> str:
    return product.title(language) if product else translator(language)("All products")


def addresses(sites: Mapping[str, str], language: str) -> dict[str, str]:
    language = os.environ.get("READTHEDOCS_LANGUAGE", language.lower().replace("_", "-"))
    version = os.environ.get("READTHEDOCS_VERSION", "latest")
    if os.environ.get("READTHEDOCS_VERSION_TYPE") == "external":
        version = "latest"  # A pull request's preview exists for one project only.
    return {
        name: url.replace("{language}", language).replace("{version}", version).rstrip("/") + "/"
        for name, url in sites.items()
    }
