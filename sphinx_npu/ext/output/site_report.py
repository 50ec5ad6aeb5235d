"""Write the report from which `sphinx-npu build` makes the landing page and the switcher."""

from __future__ import annotations

import json
import re
from dataclasses import asdict
from pathlib import Path

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.util.nodes import clean_astext

from sphinx_npu.ext import compat
from sphinx_npu.ext.domain import NpuDomain, _
from sphinx_npu.ext.html.editions import edition
from sphinx_npu.ext.html.finder import categories, dtypes_of
from sphinx_npu.ext.page_language import use_language
from sphinx_npu.project.languages import edition_of, locale_of
from sphinx_npu.site.report import REPORT, Report

_LINKS = nodes.reference | addnodes.pending_xref
_PARTS = nodes.list_item | nodes.entry | nodes.Admonition | nodes.system_message
_LONGEST = 400
_SENTENCE_END = re.compile(
    r"""[。！？]+[”’」』）)]*|(?<!\b\w\.\w)(?<!\bvs)[.!?]["'”’)]*(?= [^a-z]|$)"""
)
#: The last clause of a long sentence, if it announces a list or a picture that the summary lacks.
_LEAD_IN = re.compile(r"(?<=[^。.]{20})([，,])[^，,。.]*(?:如下\w{0,2}。|[:：])$")


def write_report(app: Sphinx, exception: Exception | None) -> None:
    """Write the `Report` of a product that is built as a part of a site."""
    if exception or not app.config.npu_site_folder or app.builder.format != "html":
        return
    domain, config = NpuDomain.of(app.env), app.config
    target, pages = domain.build.target, sorted(app.env.all_docs)
    products = target.catalog.products
    first, *others = [
        _edition(app, front) for front in domain.build.fronts.values() or [config.root_doc]
    ]
    records = {page: domain.pages[page].support for page in pages}
    stating = [page for page in pages if records[page] is not None]
    report = Report(
        id=target.label,
        name=first["name"],
        rank=products.index(target.product) if target.product else len(products),
        project=first["project"],
        language=config.language,
        base_url=config.html_baseurl,
        root_page=config.root_doc,
        pages={p: (clean_astext(app.env.titles[p]), app.builder.get_target_uri(p)) for p in pages},
        support={p: found.get(target.label) for p, found in records.items() if found is not None},
        claims=domain.build.statements.ledger.totals()["claims"],
        apis={
            page: [(title, anchor, stated.get(target.label)) for title, anchor, stated in apis]
            for page in pages
            if (apis := domain.pages[page].apis)
        },
        editions={edition_of(each["language"]): each for each in others},
        summary=first["summary"],
        operators={
            page: (category, dtypes_of(domain.build, page, target.label))
            for page, category in categories(app, stating).items()
        },
        translations={
            page: twin
            for page, twin in sorted(domain.build.sources.editions.counterparts.items())
            if {page, twin} <= app.env.all_docs.keys()
            if edition(domain.build, page) != edition(domain.build, config.root_doc)
        },
    )
    Path(app.outdir, REPORT).write_text(json.dumps(asdict(report), ensure_ascii=False), "utf-8")


def _edition(app: Sphinx, front: str) -> dict[str, str]:
    build, config = NpuDomain.of(app.env).build, app.config
    own, product = edition(build, front), build.target.product
    language = config.language if front == config.root_doc else locale_of(own, config.language)
    use_language(app, language)
    name = product.title(language) if product else str(_("All products"))
    use_language(app, config.language)
    project = build.project.name(own) if config.npu_forge else clean_astext(app.env.titles[front])
    project = config.project if compat.is_set(config, "project") else project
    found = {"language": language, "name": name, "project": project, "root_page": front}
    return found | {"summary": NpuDomain.of(app.env).pages[front].summary}


def note_summary(app: Sphinx, doctree: nodes.document) -> None:
    """Record the first paragraph of prose of a front page, for the landing page."""
    domain, page = NpuDomain.of(app.env), app.env.docname
    navigation, twins = domain.build.tree.navigation, domain.build.sources.editions.counterparts
    fronts = [root.page for root in navigation.roots.values()] if navigation else []
    if page not in {app.config.root_doc, twins.get(app.config.root_doc), *fronts}:
        return
    for paragraph in doctree.findall(nodes.paragraph):
        text = " ".join(clean_astext(paragraph).split())
        links = (node for node in paragraph.findall(nodes.Element) if isinstance(node, _LINKS))
        is_prose = len(text.encode()) - sum(len(link.astext().encode()) for link in links) > 20
        if is_prose and not isinstance(paragraph.parent, _PARTS) and (text := _sentences(text)):
            domain.pages[page].summary = text
            return


def _sentences(text: str) -> str:
    """Return as many whole sentences as fit, and at least one. A motto needs no full stop."""
    text = _LEAD_IN.sub(lambda clause: "." if clause[1] == "," else "。", text)
    if ends := [match.end() for match in _SENTENCE_END.finditer(text)]:
        return text[: max((end for end in ends if end <= _LONGEST), default=ends[0])]
    return "" if len(text) > _LONGEST or text.endswith((":", "：")) else text
