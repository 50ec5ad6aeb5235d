"""Each view's finder of operators. A product's own names no other product."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from markupsafe import Markup
from sphinx.application import Sphinx
from sphinx.util.nodes import clean_astext
from sphinx.util.osutil import relative_uri

from sphinx_npu.ext.domain import NpuDomain, _
from sphinx_npu.ext.html.editions import each_own_page, edition, own_page
from sphinx_npu.ext.reporting import rendered
from sphinx_npu.ext.state import SITE_BUILDERS, Build
from sphinx_npu.project.languages import edition_of
from sphinx_npu.project.layout import COVERAGE, MATRIX
from sphinx_npu.site import finder
from sphinx_npu.site.finder import FinderRow


def has_finder(app: Sphinx) -> bool:
    is_possible = MATRIX not in app.env.all_docs and app.builder.name in SITE_BUILDERS
    return is_possible and any(record.support for record in NpuDomain.of(app.env).pages.values())


def finder_pages(app: Sphinx) -> Iterator[tuple[str, dict[str, Any], str]]:
    """Yield a finder for each language. It lists the other's pages only where it lacks them."""
    domain = NpuDomain.of(app.env)
    build, pages = domain.build, sorted(p for p, r in domain.pages.items() if r.support is not None)
    twins, having = build.sources.editions.counterparts, set(pages)
    stated = {product for page in pages for product in domain.pages[page].support or ()}
    products = [product for product in build.target.catalog.products if product.id in stated]
    for name in each_own_page(app, MATRIX) if has_finder(app) else ():
        each = edition_of(build.language)
        own = [p for p in pages if edition(build, p) == each or twins.get(p) not in having]
        named = [(product.id, product.title(build.language)) for product in products]
        rows = list(_rows(app, name, own, [product.id for product in products]))
        Path(app.outdir, f"{name}.json").write_text(finder.as_json(named, rows), "utf-8")
        json_url = relative_uri(app.builder.get_target_uri(name), f"{name}.json")
        context = finder.context(named, rows, json_url) | {"view": build.target.label}
        if body := rendered(app, "npu/support.html.jinja", context):
            yield name, {"title": str(_("Find an operator")), "body": body}, "page.html"


def _rows(app: Sphinx, name: str, pages: list[str], products: list[str]) -> Iterator[FinderRow]:
    domain = NpuDomain.of(app.env)
    for page, category in categories(app, pages).items():
        record, url = domain.pages[page], app.builder.get_relative_uri(name, page)
        having = domain.build.index.products_with(page)
        whole = clean_astext(app.env.titles[page]), "", record.support or {}
        for title, anchor, says in record.apis or [whole]:
            support = [product in having and says.get(product) for product in products]
            dtypes = [
                dtypes_of(domain.build, page, product) if is_supported else []
                for product, is_supported in zip(products, support, strict=True)
            ]
            fragment = f"#{quote(anchor)}" if anchor else ""
            uri = app.builder.get_target_uri(page) + fragment
            yield FinderRow(title, page, url + fragment, uri, category, support, dtypes)


def dtypes_of(build: Build, page: str, product: str) -> list[str]:
    """Return the dtypes of a page's input tensors. A page of many APIs has none."""
    cells = [] if build.index.apis(page) else build.statements.cells(page).get(product, [])
    inputs = (cell for cell in cells if cell.aspect == "dtype" and cell.is_input_tensor)
    return sorted({name for cell in inputs for name in cell.listed if name not in cell.denied})


def categories(app: Sphinx, pages: Sequence[str]) -> dict[str, str]:
    """Map each page to the highest entry above it in the sidebar that tells it from others."""
    build = NpuDomain.of(app.env).build

    def titles_above(page: str) -> list[str]:
        place = build.navigation.places.get(page) if build.navigation else None
        titles = []
        while place and place.parent and place.parent.parent:
            place = place.parent
            titles.append(place.title or clean_astext(app.env.titles[str(place.page)]))
        return titles[::-1] or page.split("/")[:-1]

    paths = {page: titles_above(page) for page in pages}
    # An entry that holds nearly all of them, such as "API", is no category.
    while tops := Counter(path[0] for path in paths.values() if path[1:]).most_common(1):
        [(top, count)] = tops
        if count < 0.9 * len(paths):
            break
        paths = {page: path[path[0] == top :] if path[1:] else path for page, path in paths.items()}
    return {page: path[0] if path else "" for page, path in paths.items()}


def link_finder(
    app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: object
) -> None:
    """Link a front page to the finder, and give the finder and coverage pages their script."""
    build = NpuDomain.of(app.env).build
    is_front = page in {app.config.root_doc, *build.fronts.values()}
    if page.startswith((MATRIX, COVERAGE)) and page not in app.env.all_docs:
        app.add_js_file("sphinx_npu_filter.js", loading_method="defer")
    elif is_front and "body" in context and has_finder(app):
        link = Markup('<p class="npu-matrix-link"><a href="{}">{}</a></p>')
        name = own_page(app, MATRIX, edition(build, page)) if build.fronts else MATRIX
        url = app.builder.get_relative_uri(page, name)
        context["body"] += str(link.format(url, _("Find an operator")))
