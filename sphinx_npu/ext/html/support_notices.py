"""A notice on pages that are not for the product, and the matrix of pages and products."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, cast
from urllib.parse import quote

from docutils import nodes
from markupsafe import Markup
from sphinx.application import Sphinx
from sphinx.util.nodes import clean_astext

from sphinx_npu.ext.domain import NpuDomain, _
from sphinx_npu.ext.html.editions import each_own_page, edition, own_page
from sphinx_npu.ext.reporting import rendered
from sphinx_npu.ext.state import SITE_BUILDERS
from sphinx_npu.ext.transforms.labels import put_at_top
from sphinx_npu.project.languages import edition_of
from sphinx_npu.project.layout import COVERAGE, MATRIX
from sphinx_npu.site.report import MatrixRow

#: The classes of the two notices.
NOTICES = {"npu-unsupported", "npu-unstated"}


def support_shown(app: Sphinx, page: str) -> dict[str, bool] | None:
    stated = NpuDomain.of(app.env).build.index.support(page)
    return None if stated is None else _of_this_build(app, stated)


def _of_this_build(app: Sphinx, stated: Mapping[str, bool]) -> dict[str, bool]:
    """The environment may be published, so it keeps nothing of other products."""
    return {p: stated[p] for p in NpuDomain.of(app.env).build.index.product_trees if p in stated}


def note_support(app: Sphinx, doctree: nodes.document) -> None:
    domain, page = NpuDomain.of(app.env), app.env.docname
    build, record = domain.build, domain.pages[page]
    stated = record.support = support_shown(app, page)
    if stated is None or build.reading is None:
        return
    if notice := _notice(app, stated, is_of_page=True):
        put_at_top(doctree, notice)
    apis = {api.line: _of_this_build(app, api.support) for api in build.index.apis(page)}
    own = str(build.sources.pages[page])
    for section in list(doctree.findall(nodes.section)) if apis else ():
        path, line = build.reading.locate(section.source, section.line)
        if path == own and line in apis:
            record.apis.append(
                (clean_astext(cast(nodes.title, section[0])), section["ids"][0], apis[line])
            )
            # A notice for the whole page says it for each of them.
            if not notice and (its_own := _notice(app, apis[line], is_of_page=False)):
                section.insert(1, its_own)


def _notice(app: Sphinx, stated: Mapping[str, bool], *, is_of_page: bool) -> nodes.Element | None:
    build = NpuDomain.of(app.env).build
    product = build.target.product
    if product is None or stated.get(product.id) or app.config.npu_unsupported == "ignore":
        return None
    if product.id in stated:
        classes, title = ["warning", "npu-unsupported"], _("Not supported")
        of_page = _("What this page describes is not supported on %s.")
        of_api = _("This API is not supported on %s.")
    else:
        classes, title = ["note", "npu-unstated"], _("Support not stated")
        of_page = _("This page does not say whether it applies to %s.")
        of_api = _("This section does not say whether it applies to %s.")
    text = (of_page if is_of_page else of_api) % product.title(build.language)
    return nodes.admonition(
        "", nodes.title("", str(title)), nodes.paragraph("", text), classes=classes
    )


def note_unsupported(app: Sphinx, env: object) -> None:
    domain = NpuDomain.of(app.env)
    if app.config.npu_unsupported != "ignore" and (product := domain.build.target.product):
        stated = ((page, record.support or {}) for page, record in domain.pages.items())
        domain.build.unsupported = {page for page, says in stated if says.get(product.id) is False}


def _pages(app: Sphinx) -> list[str]:
    """A product's own site names no other, so only the all-products view has the matrix."""
    domain = NpuDomain.of(app.env)
    is_taken = MATRIX in app.env.all_docs
    if is_taken or domain.build.target.product or app.builder.name not in SITE_BUILDERS:
        return []
    return [page for page, record in sorted(domain.pages.items()) if record.support]


def matrix_pages(app: Sphinx) -> Iterator[tuple[str, dict[str, Any], str]]:
    """One for each language, which lists a page of the other only if it lacks that page."""
    build, pages = NpuDomain.of(app.env).build, _pages(app)
    twins, having = build.sources.editions.counterparts, set(pages)
    for name in each_own_page(app, MATRIX) if pages else ():
        each = edition_of(build.language)
        own = [p for p in pages if edition(build, p) == each or twins.get(p) not in having]
        if body := rendered(app, "npu/support.html.jinja", _matrix(app, name, own)):
            yield name, {"title": str(_("Product support")), "body": body}, "page.html"


def _matrix(app: Sphinx, name: str, pages: list[str]) -> dict[str, object]:
    domain = NpuDomain.of(app.env)
    build, rows = domain.build, []
    stated = {product for page in pages for product in domain.pages[page].support or ()}
    products = [product for product in build.target.catalog.products if product.id in stated]
    for page in pages:
        record, url = domain.pages[page], app.builder.get_relative_uri(name, page)
        having = build.index.products_with(page)
        whole = clean_astext(app.env.titles[page]), "", record.support or {}
        for title, anchor, support in record.apis or [whole]:
            cells = [product.id in having and support.get(product.id) for product in products]
            fragment = f"#{quote(anchor)}" * bool(anchor)
            uri = app.builder.get_target_uri(page) + fragment
            rows.append(MatrixRow(title, page, url + fragment, uri, cells))
    return {"products": [(p.id, p.title(build.language)) for p in products], "rows": rows}


def link_matrix(
    app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: object
) -> None:
    build = NpuDomain.of(app.env).build
    if page.startswith((MATRIX, COVERAGE)) and page not in app.env.all_docs:
        app.add_js_file("sphinx_npu_filter.js", loading_method="defer")
    elif (
        page in {app.config.root_doc, *build.fronts.values()} and "body" in context and _pages(app)
    ):
        link = Markup('<p class="npu-matrix-link"><a href="{}">{}</a></p>')
        name = own_page(app, MATRIX, edition(build, page)) if build.fronts else MATRIX
        url = app.builder.get_relative_uri(page, name)
        context["body"] += str(link.format(url, _("Which product supports which page")))
