"""What a page shows of its operators, as text that can be compared."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict
from functools import cached_property
from typing import TYPE_CHECKING

from sphinx_npu.filter.mentions import Mention, Topic
from sphinx_npu.index.page_index import PageIndex
from sphinx_npu.ledger import Ledger
from sphinx_npu.products.target import Target
from sphinx_npu.project.sources import Sources

if TYPE_CHECKING:
    from sphinx_npu.audit.run import Audit


def may_state(text: str) -> bool:
    return "npu:op" in text or "npu:precision" in text


class Operators:
    """Describes a page's claims, entries and tables, loading the kernels on first use."""

    def __init__(self, sources: Sources) -> None:
        self._project = sources.project

    @cached_property
    def _audit(self) -> Audit:
        from sphinx_npu.audit.run import Audit
        from sphinx_npu.source.index import SourceIndex

        project = self._project
        source = SourceIndex(project.repository.root, project.cache)
        return Audit(project, source, project.cache, Ledger())

    def shown_on(self, index: PageIndex, page: str) -> str:
        places = index.tree.page(page, index.sources.text_of(page)).mentions
        targets = index.target.each_product()
        return "".join(f"{line}\n" for p in places for line in self._lines(p.mention, targets))

    def close(self) -> None:
        if "_audit" in vars(self):
            self._audit.close()

    def _lines(self, mention: Mention, targets: list[Target]) -> Iterator[str]:
        topic, text = mention.topic, mention.text
        if topic in {Topic.CLAIM, Topic.ENTRY}:
            outcome = self._audit.checker.examine(text, targets, is_entry=topic is Topic.ENTRY)
            yield f"{outcome.text} ({outcome.status.name.lower()})"
        if topic is Topic.ENTRY and (fields := self._audit.entry(text, targets, "en")):
            yield from (f"  {name}: {value}" for name, value in asdict(fields).items())
        elif topic is Topic.ENTRY and (function := self._audit.declared(text, targets)):
            yield from function.prototypes
        elif topic is Topic.MATRIX:
            for kernel in self._audit.kernels_matching(text.replace(",", " ").split(), targets):
                yield self._audit.checker.examine(kernel.name, targets).text
        elif topic is Topic.PRECISION:
            table = self._audit.check_precision("", mention.line, text, mention.options, targets)
            yield from (f"{table.call}: {row.dtypes} {row.rounding}" for row in table.rows)
