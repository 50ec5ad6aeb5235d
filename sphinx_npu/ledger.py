"""What became of every claim, so that no silence passes for a check."""

from __future__ import annotations

import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Set
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from sphinx_npu.findings import Code, Fault, Finding

JSON_VERSION = 1
WORD = re.compile(r"[A-Za-z_]\w{3,}", re.ASCII)
#: The subject of a claim that stands for a prototype which could not be read.
UNREAD = "unread prototype"


class Verdict(StrEnum):
    EXECUTED = "executed"
    MATCHED = "matched"
    UNCHECKED = "unchecked"
    FAILED = "failed"


class Record(NamedTuple):
    path: str
    line: int
    operator: str
    #: What is claimed, such as "prototype" or "self: float16".
    subject: str
    verdict: Verdict
    #: What it was held against: "header", "page", "host", "kernel", "golden", "torch" or
    #: "example".
    against: str = ""
    reason: str = ""
    #: Empty if the claim is the same for every product.
    products: tuple[str, ...] = ()


@dataclass
class Ledger:
    findings: list[Finding] = field(default_factory=list)
    #: The pages of operators and APIs that were read, whether or not they claim anything.
    pages: set[str] = field(default_factory=set)
    _products: dict[Record, dict[str, None]] = field(default_factory=dict)

    def add(self, record: Record, products: Iterable[str]) -> None:
        """Records that differ only in their products become one."""
        self._products.setdefault(record, {}).update(dict.fromkeys(products))

    def merge(self, other: Ledger) -> None:
        self.findings += other.findings
        self.pages |= other.pages
        for record, products in other._products.items():
            self.add(record, products)

    def without_words(self, hidden: Callable[[str], Set[str]]) -> Ledger:
        """With `…` for each word that `hidden` gives for a file, since a reason quotes its page."""

        def masked(path: str, text: str) -> str:
            words = hidden(path)
            return (
                WORD.sub(lambda word: "…" if word[0] in words else word[0], text) if words else text
            )

        findings = [replace(f, message=masked(f.path, f.message)) for f in self.findings]
        ledger = Ledger(findings, self.pages)
        for record, products in self._products.items():
            operator, subject, reason = (
                masked(record.path, text)
                for text in (record.operator, record.subject, record.reason)
            )
            ledger.add(record._replace(operator=operator, subject=subject, reason=reason), products)
        return ledger

    @property
    def is_empty(self) -> bool:
        return not (self._products or self.pages)

    @property
    def records(self) -> list[Record]:
        merged = (key._replace(products=tuple(ids)) for key, ids in self._products.items())
        return sorted(merged, key=lambda record: (record.path, record.line))

    def failures(self, against: str) -> list[Record]:
        """Without their products."""
        return [r for r in self._products if (r.verdict, r.against) == (Verdict.FAILED, against)]

    def totals(self) -> dict[str, dict[str, int]]:
        verdicts = Counter(record.verdict for record in self._products)
        sources: dict[str, set[str]] = defaultdict(set)
        ran: set[str] = set()
        for record in self._products:
            sources[record.against].add(record.path)
            if record.verdict is Verdict.EXECUTED:
                ran.add(record.path)
        pages = {
            "read": len(self.pages),
            "statically_checked": len(self.pages & (sources["header"] | sources["page"])),
            "with_header": len(self.pages & sources["header"]),
            "executed": len(self.pages & ran),
        }
        return {"claims": {verdict.value: verdicts[verdict] for verdict in Verdict}, "pages": pages}

    def counts(self, shown: Iterable[Finding]) -> dict[str, int]:
        """Claims by verdict. One that failed is `silenced` if its finding is not shown."""
        reported, visible = _by_path(self.findings), {*shown}

        def is_silenced(record: Record) -> bool:
            near = reported[record.path]
            own = [f for f in near if f.line == record.line or f.message in record.reason]
            return visible.isdisjoint(own or near)

        failed = (record for record in self._products if record.verdict is Verdict.FAILED)
        counts, silenced = self.totals()["claims"], sum(map(is_silenced, failed))
        return counts | {"failed": counts["failed"] - silenced, "silenced": silenced}

    def summary(self, shown: Iterable[Finding]) -> str:
        counts, pages = self.counts(shown), len({record.path for record in self._products})
        parts = [f"{n} {verdict}" for verdict, n in counts.items() if n or verdict != "silenced"]
        total = sum(counts.values())
        whole = f"{total} claim{'s' * (total != 1)} on {pages} page{'s' * (pages != 1)}"
        return f"{whole}: {', '.join(parts)}"

    def as_json(self, shown: Callable[[str], str]) -> str:
        """`shown` gives the name of a file. There is a line for each claim, to suit `diff`."""
        names = {path: shown(path) for path in {record.path for record in self._products}}
        claims = ({**record._asdict(), "path": names[record.path]} for record in self.records)
        lines = ",\n".join(json.dumps(claim, ensure_ascii=False) for claim in claims)
        totals = json.dumps(self.totals())
        return f'{{"version": {JSON_VERSION},\n"totals": {totals},\n"claims": [\n{lines}\n]}}\n'


@dataclass(frozen=True)
class Recorder:
    """Writes to the ledger for one operator in one file."""

    ledger: Ledger
    path: str
    operator: str
    #: Within what findings may share a cause. By default, the file.
    scope: str = ""

    def within(self, folder: Path) -> Recorder:
        """Return a recorder whose findings share a cause with those of any page below a folder."""
        return replace(self, scope=str(folder))

    def matched(self, line: int, subject: str, against: str, products: Iterable[str] = ()) -> None:
        self._add(line, subject, Verdict.MATCHED, against, "", products)

    def executed(self, line: int, subject: str, against: str, products: Iterable[str]) -> None:
        self._add(line, subject, Verdict.EXECUTED, against, "", products)

    def unchecked(self, line: int, subject: str, reason: str, products: Iterable[str] = ()) -> None:
        self._add(line, subject, Verdict.UNCHECKED, "", reason, products)

    def unread(self, line: int, reason: str) -> None:
        """A prototype that the page plainly has."""
        self.ledger.pages.add(self.path)
        self.unchecked(line, UNREAD, reason)

    def failed(
        self, line: int, subject: str, against: str, reason: str, products: Iterable[str] = ()
    ) -> None:
        self._add(line, subject, Verdict.FAILED, against, reason, products)

    def report(self, line: int, code: Code, message: str, cause: str = "") -> None:
        """The findings of one page that have the same `cause` are shown as one."""
        self._report(code, Fault(line, message, cause=cause))

    def _report(self, code: Code, fault: Fault) -> None:
        cause = fault.cause and f"{self.scope or self.path}: {fault.cause}"
        finding = Finding(self.path, fault.line, code, fault.message, edit=fault.edit, cause=cause)
        self.ledger.findings.append(finding)

    def settle(
        self,
        line: int,
        subject: str,
        against: str,
        code: Code,
        faults: Iterable[Fault | tuple[int, str]],
        cause: str = "",
    ) -> bool:
        """Record a static claim as matched, or report each fault at its own line."""
        found = [Fault(*fault) for fault in faults]
        for each in found:
            self._report(code, each._replace(cause=each.cause or cause))
        if found:
            self.failed(line, subject, against, "; ".join(each.message for each in found))
        else:
            self.matched(line, subject, against)
        return not found

    def _add(
        self,
        line: int,
        subject: str,
        verdict: Verdict,
        against: str,
        reason: str = "",
        products: Iterable[str] = (),
    ) -> None:
        record = Record(self.path, line, self.operator, subject, verdict, against, reason)
        self.ledger.add(record, products)


def _by_path(findings: Iterable[Finding]) -> defaultdict[str, list[Finding]]:
    found = defaultdict(list)
    for finding in findings:
        found[finding.path].append(finding)
    return found
