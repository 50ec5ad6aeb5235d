"""What a site's build stops at or warns of, and no single page shows."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from sphinx_npu.files import relative_path
from sphinx_npu.filter.tidy.content import says_something
from sphinx_npu.findings import Code, Finding
from sphinx_npu.index.link_faults import is_lfs_pointer
from sphinx_npu.index.links import LinkKind
from sphinx_npu.index.page_index import PageIndex
from sphinx_npu.project.copied_files import (
    filtered_copy,
    html_files,
    html_templates,
    is_static_template,
    unfilterable,
)
from sphinx_npu.project.layout import COVERAGE, MATRIX
from sphinx_npu.project.sources import Project, may_vanish

#: Files that a reader opens rather than browses in the repository.
ATTACHMENTS = frozenset(
    {".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp", ".pdf", ".zip", ".xlsx", ".docx", ".pptx"}
)


def check_site(index: PageIndex, pages: Sequence[str]) -> Iterator[Finding]:
    """Report reserved names, LFS pointers, text in no view, and a root page that is withheld."""
    sources, root = index.sources, index.sources.root_page
    published = [page for page in pages if index.products_with(page)]
    yield from reserved_names(sources.project, {page: sources.pages[page] for page in published})
    yield from pointer_findings(use for page in published for use in _pointers(index, page))
    for page in pages:
        yield from unseen_text(index, page)
    yield from _of_html_files(index) if root in pages or len(pages) > 1 else ()
    is_built = index.target.product or index.target.published
    if is_built and root in pages and may_vanish(sources.text_of(root)):
        for product in sorted(index.products - index.products_with(root)):
            message = f"nothing of the root page is left for {product}, so it cannot be built"
            yield Finding(str(sources.pages[root]), 1, Code.SOURCE_ROOT, message)


def reserved_names(project: Project, pages: Mapping[str, Path]) -> Iterator[Finding]:
    """Report the pages that have the name of a generated one."""
    outcomes = {MATRIX: "the support matrix is not written in its place"}
    if project.settings.coverage:
        outcomes[COVERAGE] = "the coverage page is not written in its place"
    if project.is_forge:
        outcomes |= dict.fromkeys(("search", "genindex"), "Sphinx writes its own over it")
    for page in outcomes.keys() & pages.keys():
        message = f"{page}.html is a generated page, and {outcomes[page]}; rename the file"
        yield Finding(str(pages[page]), 1, Code.SOURCE_RESERVED, message)


def pointer_findings(uses: Iterable[tuple[str, str, int]]) -> Iterator[Finding]:
    """Yield one finding for all Git LFS pointers, each given with the file and line of a use."""
    if ordered := sorted(uses):
        file, path, line = ordered[0]
        message = (
            f"{len({use[0] for use in ordered})} picture files, such as {Path(file).name}, "
            "are Git LFS pointers and are left out; run `git lfs pull`"
        )
        yield Finding(path, line, Code.LINK_LFS_POINTER, message)


def unseen_text(index: PageIndex, page: str) -> Iterator[Finding]:
    """Report text in no view, because its products lack the page or are not published."""
    path, settings = index.sources.pages[page], index.sources.project.settings
    is_chosen = settings.publish or settings.target.published
    if index.target.product or (is_chosen and index.products_with(page) == index.products):
        return
    record, having = index.record(path), index.products_with(page)
    for line, text, seeing in record.conditions:
        # A template's results have conditions that nobody wrote.
        if not seeing or seeing & having or text not in record.text:
            continue
        if is_chosen and not seeing <= index.products:
            continue  # It is for a product that was left out on purpose.
        if not (lacking := sorted(seeing & index.products)):
            advice = "to publish a product that does, list it in npu_publish"
            message = f"no product that the project names sees {text!r}; {advice}"
            yield Finding(str(path), line, Code.MARKER_UNPUBLISHED, message)
        elif _is_a_loss(index, page, line, lacking):
            message = f"no product sees {text!r}, since this page is withheld from "
            message += ", ".join(lacking)
            yield Finding(str(path), line, Code.MARKER_UNREACHABLE, message, cause=f"unseen {path}")


def hiding_entry(index: PageIndex, page: str, products: frozenset[str]) -> str:
    """Return words that name a menu's entry that hides a page from some of these products."""
    sources, lacking = index.sources, products - index.products_with(page)
    for menu in sorted(sources.listings.naming.get(page, ())) if lacking else ():
        for link in index.record(sources.pages[menu]).links:
            if lacking - link.products and sources.resolver.link(menu, link.address).page == page:
                name = relative_path(sources.pages[menu], sources.root)
                return f"the condition around {name}:{link.line} hides that page"
    return ""


def _is_a_loss(index: PageIndex, page: str, line: int, lacking: list[str]) -> bool:
    """Return whether a span has words, for a product that the page does not call unsupported."""
    support = index.support(page) or {}
    if all(support.get(product) is False for product in lacking):
        return False
    scan = index.record(index.sources.pages[page]).scan()
    spans = (span for span, _, _ in scan.withholder.governed if scan.line_at(span[0]) == line)
    return any(says_something(scan.draft.result(*span)) for span in spans)


def _of_html_files(index: PageIndex) -> Iterator[Finding]:
    project = index.sources.project
    templates = {*html_templates(project)}
    for path in sorted(templates.union(html_files(project))):
        content, findings = filtered_copy(path, index.sources, index.target)
        yield from findings
        if content is not None and (path in templates or is_static_template(path)):
            yield unfilterable(path)


def _pointers(index: PageIndex, page: str) -> Iterator[tuple[str, str, int]]:
    is_forge = index.sources.project.is_forge
    for path, products in index.parts(page):
        for link in index.record(path).links:
            file = index.sources.resolver.link(page, link.address).file
            is_attached = is_forge and file.suffix.lower() in ATTACHMENTS
            is_shown = link.kind in {LinkKind.PICTURE, LinkKind.MEDIA} or is_attached
            if is_shown and link.products & products and is_lfs_pointer(file):
                yield str(file), str(path), link.line
