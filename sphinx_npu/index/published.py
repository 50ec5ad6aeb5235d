"""The one set of products that a project publishes, and where each of them comes from."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

from sphinx_npu.files import shown
from sphinx_npu.index.page_index import PageIndex
from sphinx_npu.products.target import Target
from sphinx_npu.project.sources import Project, Sources

#: Only the scan knows where these conditions stand.
_NOT_A_MARKER = re.compile(r"only\s?[}:]|npu\s?[:：]|toctree|list::", re.IGNORECASE)
_NEAR_A_MARKER = re.compile(r"npu[^>]{0,300}", re.IGNORECASE)


def published_index(sources: Sources, target: Target) -> PageIndex:
    """Return the index for a target. An all-products view covers just what is published."""
    index = PageIndex(sources, target)
    return index if target.product or target.published else index.within(published(index))


def published(index: PageIndex) -> dict[str, str]:
    """Map each published product to its origin: `npu_publish`, or else what names it."""
    settings = index.sources.project.settings
    origins = dict.fromkeys(settings.publish, "npu_publish") if settings.publish else named(index)
    return {p.id: origins[p.id] for p in index.target.catalog.products if p.id in origins}


def published_in(folder: Path, project: Project) -> dict[str, str]:
    """Return `published` for a folder, whose pages count too if the project is its `docs`."""
    sources = project.sources()
    if folder != project.root and not project.settings.publish:
        pages = Project(project.settings, folder).sources().pages.values()
        outside = {f"../{p}": p for p in pages if not p.is_relative_to(project.root)}
        sources = project.sources({**sources.pages, **outside})
    index = PageIndex(sources, Target(project.target.catalog))
    found = published(index)
    index.save()
    return found


def named(index: PageIndex) -> dict[str, str]:
    """Map each product to the first place where conf.py declares it or a page names it."""
    sources, catalog = index.sources, index.target.catalog
    origins = dict.fromkeys(catalog.declared, "npu_products")
    for site in sources.project.settings.values["npu_sites"]:
        if product := catalog.product(str(site)):
            origins.setdefault(product.id, "npu_sites")
    for page in sources.pages:
        for path, _ in index.parts(page):
            for id_ in _in_conditions(index, path, origins):
                origins.setdefault(id_, f"a condition in {shown(str(path))}")
        for id_, is_supported in (index.support(page) or {}).items():
            if is_supported and id_ not in origins:
                origins[id_] = f"the support section of {shown(str(sources.pages[page]))}"
    return origins


def _in_conditions(index: PageIndex, path: Path, known: dict[str, str]) -> Iterator[str]:
    """Yield the products in a file's conditions. Skip the slow scan if none can be new."""
    record, members = index.record(path), index.target.catalog.members

    def may_name() -> set[str]:
        text = record.text
        near = text if _NOT_A_MARKER.search(text) else " ".join({*_NEAR_A_MARKER.findall(text)})
        return {id_ for name in {*re.findall(r"[\w.-]*\w", near)} for id_ in members(name) or ()}

    if record.field("may name", may_name) - known.keys():
        yield from record.named_products
