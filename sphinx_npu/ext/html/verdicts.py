"""With `npu_coverage`, an operator's page says what was checked, and marks what failed."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

from docutils import nodes
from markupsafe import Markup
from sphinx.application import Sphinx

from sphinx_npu.digests import digest
from sphinx_npu.ext.domain import NpuDomain, _
from sphinx_npu.ext.html.editions import edition, own_page
from sphinx_npu.ext.html.product_notes import refusals_of
from sphinx_npu.ext.reporting import rendered
from sphinx_npu.ext.state import SITE_BUILDERS, Build, CheckedPage
from sphinx_npu.filter.marked import source_line
from sphinx_npu.findings import Finding, Severity, in_order
from sphinx_npu.index.page_index import PageIndex
from sphinx_npu.ledger import WORD, Ledger, Record, Verdict
from sphinx_npu.messages import translated
from sphinx_npu.project.layout import COVERAGE

_STATEMENTS = nodes.paragraph | nodes.literal_block | nodes.title | nodes.math_block
_OF_CODE = re.compile(
    r"^cannot (?:follow|read) `|^the constructor of|has no definition$|does not end$|program runs$"
)
#: By the words of a claim's subject. The first that fits is taken.
_TOPICS = (
    (r"^example|^header ", _("the example")),
    (r"^(?:unread )?prototype|^definition", _("prototypes")),
    (r"^\w+: \w|dtype", _("dtypes")),
    (r"ranks? of|shape|empty", _("shapes")),
    (r"^formats? of", _("formats")),
    (r"^support|product", _("supported products")),
    (r"^code for|return", _("return codes")),
    (r"^(?:parameters|members|direction|type of|default|whether|order)", _("parameters")),
    (r"^(?:name|number of|title)", _("names and numbers")),
    (r"link|^row of", _("links and lists")),
)


def has_coverage(app: Sphinx) -> bool:
    is_wanted = app.config.npu_coverage and COVERAGE not in app.env.all_docs
    return bool(is_wanted) and app.builder.name in SITE_BUILDERS


def sort_by_page(app: Sphinx, env: object) -> None:
    """Group the ledger's verdicts and findings by file, without the words of withheld text."""
    build = NpuDomain.of(app.env).build
    ledger = build.published_ledger = (
        build.statements.ledger.without_words(cache(partial(_hidden_words, build.index)))
        if app.config.npu_coverage
        else Ledger()
    )
    for record in ledger.records if has_coverage(app) else ():
        build.checked.setdefault(record.path, CheckedPage([], [])).records.append(record)
    for finding in in_order(ledger.findings):
        if checked := build.checked.get(finding.path):
            is_advice = finding.code.severity is Severity.ADVICE
            (checked.advice if is_advice else checked.findings).append(finding)


def _hidden_words(index: PageIndex, path: str) -> set[str]:
    """Return the words that a file has only in text which this build withholds."""
    record = index.record(Path(path))

    def find() -> set[str]:
        page = record.scan()
        texts = page.draft.full, page.view_for(index.target)
        every, seen = ({*WORD.findall(text.replace("\\_", "_"))} for text in texts)
        return every - seen

    is_partial = (
        index.target.hides_text and index.sources.syntax_of(Path(path)) and record.conditions
    )
    return record.field(("hidden words", index.target.fingerprint), find) if is_partial else set()


def _of_page(build: Build, page: str) -> CheckedPage | None:
    """Return what was checked on a page. None if its roles show their own outcomes."""
    has_roles = NpuDomain.of(build.builder.env).pages[page].uses
    return None if has_roles else build.checked.get(str(build.sources.pages.get(page)))


def checks_digest(build: Build, page: str) -> str:
    """Return a digest of all that a page shows of the checks."""
    return digest(_of_page(build, page), refusals_of(build, page))


def failures_of(build: Build, page: str) -> list[Finding]:
    return checked.findings if (checked := _of_page(build, page)) else []


def details_id(app: Sphinx, path: str) -> str:
    """Return the id of a file's entry on the coverage page."""
    is_inside = Path(path).is_relative_to(app.srcdir)
    return f"of-{digest(Path(path).relative_to(app.srcdir).as_posix() if is_inside else path)[:10]}"


def mark_id(line: int) -> str:
    return f"npu-line-{line}"


def coverage_url(app: Sphinx, page: str) -> str:
    build = NpuDomain.of(app.env).build
    name = own_page(app, COVERAGE, edition(build, page)) if build.fronts else COVERAGE
    return app.builder.get_relative_uri(page, name)


def mark_failures(app: Sphinx, doctree: nodes.document, page: str) -> None:
    """Put a mark beside each statement that failed, with a link to the coverage page."""
    domain = NpuDomain.of(app.env)
    if not (has_coverage(app) and (checked := _of_page(domain.build, page)) and checked.findings):
        return
    path = checked.findings[0].path
    line_map = domain.pages[page].line_maps.get(path)
    statements: dict[int, nodes.Element] = {}
    for node in doctree.findall(nodes.Element):
        if isinstance(node, _STATEMENTS) and (line := node.line or node.parent.line):
            statements.setdefault(source_line(line_map.numbers if line_map else None, line), node)
    lines = sorted(statements)
    for line in sorted({finding.line for finding in checked.findings}) if lines else ():
        messages = (each.message for each in checked.findings if each.line == line)
        mark = Markup('<a class="npu-mark" id="{}" href="{}#{}" title="{}">{}</a>').format(
            mark_id(line),
            coverage_url(app, page),
            details_id(app, path),
            "\n".join(translated(message, domain.build.language) for message in messages),
            _("failed its check"),
        )
        before = max(bisect_right(lines, line) - 1, 0)
        # A row's own line has only its tag.
        is_tag = lines[before] != line and _starts_row(
            statements, lines[before + 1 : before + 2], line
        )
        _attach(nodes.raw("", str(mark), format="html"), statements[lines[before + is_tag]])


def _starts_row(statements: dict[int, nodes.Element], following: list[int], line: int) -> bool:
    cell = statements[following[0]].parent if following == [line + 1] else None
    return isinstance(cell, nodes.entry) and cell.parent[0] is cell


def _attach(mark: nodes.raw, node: nodes.Element) -> None:
    if isinstance(node, nodes.paragraph):
        node.append(mark)
    else:
        place = node.parent.index(node) + isinstance(node, nodes.title)
        node.parent.insert(place, nodes.paragraph("", "", mark))


def add_summary(
    app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: object
) -> None:
    """Say under a page's title what was checked, or link a front page to the coverage."""
    build = NpuDomain.of(app.env).build
    if not build.checked or page not in app.env.all_docs or "body" not in context:
        return
    if checked := _of_page(build, page):
        summary = rendered(app, "npu/checked.html.jinja", _summary(app, page, checked))
        title, end, rest = context["body"].partition("</h1>")
        context["body"] = f"{title}{end}{summary}{rest}" if end else summary + title
    elif page in {app.config.root_doc, *build.fronts.values()}:
        link = Markup('<p class="npu-coverage-link"><a href="{}">{}</a></p>')
        context["body"] += str(
            link.format(coverage_url(app, page), _("Coverage of operator claims"))
        )


def _summary(app: Sphinx, page: str, checked: CheckedPage) -> dict[str, object]:
    domain, records = NpuDomain.of(app.env), checked.records
    build, product = domain.build, domain.build.target.product
    passed, unchecked = defaultdict(list), defaultdict(list)
    for record in records:
        if record.verdict is Verdict.UNCHECKED:
            unchecked[first_cause(record)].append(record)
        elif record.verdict is not Verdict.FAILED:
            passed[record.against].append(record)
    support = domain.pages[page].support
    return {
        "product": product and product.id,
        # A page claims no check for a product that it does not support.
        "is_supported": not product or support is None or support.get(product.id),
        "bases": {basis: len(own) for basis, own in passed.items()},
        "topics": {basis: _topics(own) for basis, own in passed.items()},
        "unchecked": sum(map(len, unchecked.values())),
        "reasons": [
            (translated(cause, build.language), len(own), _topics(own))
            for cause, own in unchecked.items()
        ],
        "failures": list(failures(build, checked)),
        "differences": [translated(each.message, build.language) for each in checked.advice],
        "url": f"{coverage_url(app, page)}#{details_id(app, records[0].path)}",
    }


def _topics(records: list[Record]) -> list[str]:
    """Return what the records are about, in a reader's words."""
    found = (
        next((name for words, name in _TOPICS if re.search(words, record.subject)), _("other text"))
        for record in records
    )
    return list(dict.fromkeys(map(str, found)))


def first_cause(record: Record) -> str:
    """Return why a claim is unchecked, without the construct that only one operator has."""
    cause = record.reason.partition("; ")[0]
    return "the code has a construct that cannot be followed" if _OF_CODE.search(cause) else cause


def failures(build: Build, checked: CheckedPage) -> Iterator[tuple[int, str, str]]:
    """Yield each failure's line, the id of its mark, and its reason in the page's language."""
    for finding in checked.findings:
        yield finding.line, mark_id(finding.line), translated(finding.message, build.language)
