"""A notice on pages that are not for the product."""

from __future__ import annotations

from collections.abc import Mapping
from typing import cast

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util.nodes import clean_astext

from sphinx_npu.ext.domain import NpuDomain, _
from sphinx_npu.ext.transforms.labels import put_at_top

#: The classes of the two notices.
NOTICES = {"npu-unsupported", "npu-unstated"}


def support_shown(app: Sphinx, page: str) -> dict[str, bool] | None:
    stated = NpuDomain.of(app.env).build.index.support(page)
    return None if stated is None else _of_this_build(app, stated)


def _of_this_build(app: Sphinx, stated: Mapping[str, bool]) -> dict[str, bool]:
    """Keep only this build's products, since the environment may be published."""
    return {p: stated[p] for p in NpuDomain.of(app.env).build.index.product_trees if p in stated}


def note_support(app: Sphinx, doctree: nodes.document) -> None:
    """Record what a page supports, and add a notice where the product is not among that."""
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
    """Collect the pages that say that they do not support the product."""
    domain = NpuDomain.of(app.env)
    if app.config.npu_unsupported != "ignore" and (product := domain.build.target.product):
        stated = ((page, record.support or {}) for page, record in domain.pages.items())
        domain.build.unsupported = {page for page, says in stated if says.get(product.id) is False}
