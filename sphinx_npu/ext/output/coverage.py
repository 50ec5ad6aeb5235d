"""With `npu_coverage`, publish what became of each claim, as JSON and as a page."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from sphinx.application import Sphinx
from sphinx.util.nodes import clean_astext
from sphinx.util.osutil import relative_uri

from sphinx_npu.ext.domain import NpuDomain, _
from sphinx_npu.ext.html.editions import each_own_page
from sphinx_npu.ext.html.verdicts import details_id, failures, first_cause, has_coverage
from sphinx_npu.ext.reporting import rendered
from sphinx_npu.ext.state import CheckedPage
from sphinx_npu.files import relative_path
from sphinx_npu.ledger import Verdict
from sphinx_npu.messages import translated
from sphinx_npu.project.layout import COVERAGE

_JSON = f"{COVERAGE}.json"


class _CoverageRow(NamedTuple):
    id: str
    title: str
    file: str
    url: str
    has_marks: bool
    counts: dict[str, int]
    failures: list[tuple[int, str, str]]


def _name(app: Sphinx, path: str) -> str:
    return relative_path(Path(path).absolute(), Path(app.srcdir))


def write_json(app: Sphinx, exception: Exception | None) -> None:
    """Write the verdict of each claim to `npu-coverage.json`."""
    if app.config.npu_coverage and not exception:
        ledger = NpuDomain.of(app.env).build.published_ledger
        Path(app.outdir, _JSON).write_text(ledger.as_json(lambda path: _name(app, path)), "utf-8")


def coverage_pages(app: Sphinx) -> Iterator[tuple[str, dict[str, Any], str]]:
    """Yield the coverage page of each language.

    It has a filter, each page's counts, and the translated reasons for unchecked claims.
    """
    for name in each_own_page(app, COVERAGE) if has_coverage(app) else ():
        context = _context(app, name)
        if body := rendered(app, "npu/coverage.html.jinja", context):
            yield name, {"title": context["title"], "body": body}, "page.html"


def _context(app: Sphinx, name: str) -> dict[str, object]:
    build = NpuDomain.of(app.env).build
    pages = [_row(app, name, path, checked) for path, checked in build.checked.items()]
    pages.sort(key=lambda page: (-len(page.failures), page.title.casefold(), page.file))
    records = (record for checked in build.checked.values() for record in checked.records)
    reasons = Counter(first_cause(r) for r in records if r.verdict is Verdict.UNCHECKED)
    return {
        "title": str(_("Coverage of operator claims")),
        "json_url": relative_uri(app.builder.get_target_uri(name), _JSON),
        "totals": build.published_ledger.totals()["claims"],
        "reasons": [(translated(r, build.language), count) for r, count in reasons.most_common()],
        "failing": [page for page in pages if page.failures],
        "pages": pages,
    }


def _row(app: Sphinx, name: str, path: str, checked: CheckedPage) -> _CoverageRow:
    domain, file = NpuDomain.of(app.env), _name(app, path)
    page = domain.build.sources.resolver.page_at(Path(path).resolve())
    counts = Counter(record.verdict for record in checked.records)
    is_page = page is not None and page in app.env.titles
    return _CoverageRow(
        id=details_id(app, path),
        title=clean_astext(app.env.titles[page]) if page and is_page else Path(file).name,
        file=file,
        url=app.builder.get_relative_uri(name, page) if page and is_page else "",
        has_marks=bool(page and is_page and not domain.pages[page].uses),
        counts={verdict.value: counts[verdict] for verdict in Verdict},
        failures=list(failures(domain.build, checked)),
    )
