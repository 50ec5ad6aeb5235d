"""Every rule, over some pages of one project."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from contextlib import closing
from functools import partial
from importlib import import_module
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from sphinx_npu.check.reports.terminal import count_aloud
from sphinx_npu.check.rules import leftovers, menu_rules, names
from sphinx_npu.check.rules.dead_links import LinkRules
from sphinx_npu.check.rules.markup_as_text import check_markup_as_text
from sphinx_npu.check.rules.rendering import check_rendering
from sphinx_npu.check.rules.site import check_site
from sphinx_npu.check.rules.statements import Statements
from sphinx_npu.check.rules.structure import check_structure
from sphinx_npu.check.rules.support_lists import check_omissions, unread_support
from sphinx_npu.check.rules.translations import check_translations
from sphinx_npu.check.silences import silences
from sphinx_npu.check.suppression import wrong_silences
from sphinx_npu.cores import cores, shared_out
from sphinx_npu.filter.marked import Marked
from sphinx_npu.filter.marker_checks import check_markers
from sphinx_npu.findings import Code, Finding
from sphinx_npu.index.page_index import PageIndex
from sphinx_npu.index.record import PageRecord
from sphinx_npu.index.scanned_page import ScannedPage
from sphinx_npu.ledger import Ledger
from sphinx_npu.project.reading import Unreadable
from sphinx_npu.unread import Unread

#: The rules that look at one page alone. Each reports through `page.report`.
PAGE_RULES: tuple[Callable[[ScannedPage], None], ...] = (
    check_markers,
    check_structure,
    leftovers.check_conflicts,
    leftovers.check_empty_links,
    leftovers.check_punctuation,
)
_OF_OPERATORS = {"signature", "kernel", "host"}
#: Each process reads the repository's headers again, and needs memory for that.
_MAX_PROCESSES, _MIN_SHARE, _RUN = 4, 40, 8


class _Results(NamedTuple):
    """What one process found in its pages."""

    findings: list[Finding]
    unread: set[Unread]
    ledger: Ledger
    #: The fields of the records that gained one.
    fields: dict[Path, dict[object, Any]]


def check_pages(
    index: PageIndex, pages: Sequence[str], codes: Set[Code], ledger: Ledger, unread: set[Unread]
) -> Iterator[Finding]:
    """Yield the findings of some pages. `codes` only spares work: others may come too.

    Kernels report to the ledger, and `unread` gets the prototypes that cannot be read.
    """
    sources, links, readable = index.sources, LinkRules(index), []
    wanted = {code.slug.partition("-")[0] for code in codes}
    with_links = {"link", "nav"} & wanted
    for page in pages:
        if isinstance(text := sources.read(sources.pages[page]), Unreadable):
            yield text.finding
        else:
            readable.append(page)
    count = min(cores(), _MAX_PROCESSES, len(readable) // _MIN_SHARE)
    # An operator's pages read the same code, so they stay together.
    runs = [readable[start : start + _RUN] for start in range(0, len(readable), _RUN)]
    with closing(Statements(index, sources.project.cache, own := Ledger())) as statements:
        if count > 1:  # Once, and not in each fork.
            import_module("sphinx_npu.markdown.dialect")
            _ = statements.pages, statements.files, [*map(index.products_with, readable)]
        for results in shared_out(runs, partial(_check_runs, statements, codes), count):
            yield from results.findings
            unread.update(results.unread)
            if results.ledger is not own:  # A fork's.
                own.merge(results.ledger)
                index.adopt(results.fields)
        if _OF_OPERATORS & wanted and sources.project.settings.kernels and len(pages) > 1:
            statements.load_kernels()
        statements.run_examples(readable if "example" in wanted else [], count_aloud)
    ledger.merge(own)
    for page in readable if with_links else ():
        yield from links.dead_links(page)
        yield from menu_rules.check_menu(index, page, with_titles=Code.NAV_TITLE in codes)
        yield from menu_rules.check_complete(index, page)
    yield from check_site(index, readable)
    if Code.NAV_MISSING in codes:
        yield from menu_rules.check_unlisted(index, readable)
    if Code.SUPPORT_OMITTED in codes:
        yield from check_omissions(index, readable)
    if "translation" in wanted:
        yield from check_translations(index, readable, codes)
    index.save()


def _check_runs(statements: Statements, codes: Set[Code], runs: Iterable[list[str]]) -> _Results:
    unread: set[Unread] = set()
    with closing(statements):
        findings = list(_check_each(statements, chain.from_iterable(runs), codes, unread))
    return _Results(findings, unread, statements.ledger, statements.index.unsaved())


def _check_each(
    statements: Statements, pages: Iterable[str], codes: Set[Code], unread: set[Unread]
) -> Iterator[Finding]:
    """Run the checks that scan a page, or hold it to the repository's code."""
    index = statements.index
    sources, links = index.sources, LinkRules(index)
    wanted = {code.slug.partition("-")[0] for code in codes}
    with_operators = bool(_OF_OPERATORS & wanted)
    order = names.product_order(
        index.target.catalog, sources.project.settings.values["npu_product_order"]
    )
    opt_in: dict[Code, Callable[[ScannedPage], None]] = {
        Code.NAME_UNMARKED: names.check_unmarked,
        Code.NAME_ORDER: partial(names.check_order, order=order),
    }
    rules = [*PAGE_RULES, *(rule for code, rule in opt_in.items() if code in codes)]
    rules += [check_markup_as_text] * (is_forge := sources.project.is_forge)
    key = "findings", index.target.fingerprint, is_forge, *(c for c in opt_in if c in codes), *order
    for page in pages:
        record = index.record(sources.pages[page])
        yield from record.field(key, partial(_page_findings, index, record, rules))
        yield from _of_parts(index, page)
        yield from unread_support(index, page)
        yield from links.copied_files(page)
        yield from links.misleading_links(page)
        yield from statements.check_mentions(page, with_operators=with_operators)
        if {"math", "markup", "diagram"} & wanted:
            yield from check_rendering(index, page)
        if {"link", "nav"} & wanted:
            yield from menu_rules.check_toctrees(index, page)
            record.fill()
        unread.update(statements.unread_prototypes(page))
        if with_operators:
            statements.check_page(page)
        elif {"list", "mention"} & wanted:
            statements.files.check(page)
    yield from statements.of_definitions()


def _of_parts(index: PageIndex, page: str) -> Iterator[Finding]:
    """What the filter finds in included files, and in each product's result of a template."""
    sources = index.sources
    for path, products in index.parts(page):
        record = index.record(path)
        if path != sources.pages[page] and not sources.resolver.page_at(path) and products:
            yield from record.scan().findings
        for target in index.target.each_product() if "npu:template" in record.text else ():
            if index.target.published and target.label in products & index.products_with(page):
                own = target.with_flags_decided()
                yield from Marked(record.text, record.scan().syntax, own, str(path)).findings


def _page_findings(
    index: PageIndex, record: PageRecord, rules: Sequence[Callable[[ScannedPage], None]]
) -> list[Finding]:
    page = record.scan()
    if index.target.product:
        page = ScannedPage(record.text, page.syntax, index.target, page.path)
    for rule in rules:
        rule(page)
    return [*page.findings, *wrong_silences(page.path, list(silences(record.text, page.syntax)))]
