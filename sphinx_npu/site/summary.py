"""What a site's build ends with: each finding once, and a table."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from sphinx_npu.ledger import Verdict
from sphinx_npu.products.catalog import ALL
from sphinx_npu.site.job_runner import JobResult
from sphinx_npu.site.report import Report

_CODE = re.compile(r"(?= \[[\w.-]+\]$|$)", re.MULTILINE)


def merged_messages(results: Sequence[JobResult], products: Sequence[str]) -> Iterator[str]:
    """Yield the builds' messages, and merge those that differ only in the products named."""
    one = "|".join(map(re.escape, sorted([*products, ALL], key=len, reverse=True)))
    named = re.compile(rf"\b(on|for) (?:{one})(?:, (?:{one}))*(?![\w-])")
    groups: dict[tuple[str, int, str], dict[str, str]] = defaultdict(dict)
    for result in results:
        for each in result.messages:
            key = each.path, each.line, named.sub(r"\1", each.text)
            groups[key].setdefault(result.job.view, each.text)
    for _, by_view in sorted(groups.items(), key=lambda item: item[0][:2]):
        views, message = ", ".join(by_view), by_view.get(ALL, next(iter(by_view.values())))
        if named.search(message) and ALL not in by_view:
            yield named.sub(lambda match, views=views: f"{match[1]} {views}", message)  # type: ignore[misc]
        elif len(by_view) < len(results) and not named.search(message):
            yield _CODE.sub(f" (in {views})", message, 1)
        else:
            yield message


def table(results: Sequence[JobResult], reports: Mapping[str, Report]) -> str:
    """Return a table with a row for each view. A failed claim without a finding is "silenced"."""
    has_silenced = any(result.account.claims.get("silenced") for result in results)
    verdicts = [*Verdict, *["silenced"] * has_silenced]
    rows = [["product", "pages", "findings", "claims", *verdicts, "time"]]
    for result in results:
        report, claims = reports.get(result.job.view), result.account.claims
        counts = (sum(claims.values()), *(claims.get(verdict, 0) for verdict in verdicts))
        figures = [str(count) if claims else "-" for count in counts]
        pages = str(len(report.pages)) if report else "build failed"
        findings = str(len(result.messages))
        rows.append([result.job.view, pages, findings, *figures, f"{result.seconds:.0f} s"])
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return "\n".join(
        "  ".join([row[0].ljust(first), *map(str.rjust, row[1:], widths)]) for row in rows
    )
