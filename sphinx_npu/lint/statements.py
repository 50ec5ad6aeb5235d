"""Hold what pages state to kernels, values and options. Each is loaded only if a page needs it."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from sphinx_npu.findings import Code, Finding
from sphinx_npu.lint.page import Page
from sphinx_npu.lint.tree import Tree
from sphinx_npu.markers.mentions import Mention, Topic
from sphinx_npu.products.target import Target
from sphinx_npu.products.values import MissingValue, value_text

if TYPE_CHECKING:
    from sphinx_npu.ops.audit import Audit
    from sphinx_npu.options.registry import Registry

#: The names of the files that a built-in kernel may check. Asking the kernels would load NumPy.
OPERATOR_FILE = re.compile(r"aclnn|(?:Matmul|ReduceAny)(?![A-Za-z0-9_])")
_TABLE = re.compile(r"<table|-\s*\|", re.IGNORECASE)


class Statements:
    def __init__(
        self, tree: Tree, audit: Callable[[], Audit] | None, has_own_kernels: bool
    ) -> None:
        """Without `audit`, operators are not checked."""
        self.tree, self._audit, self._has_own_kernels = tree, audit, has_own_kernels
        self._defining: set[str] = set()

    def check(self, page: Page, source: str) -> Iterator[Finding]:
        """Those of kernels go to the audit's ledger."""
        path = Path(page.path)
        may_be_operator = OPERATOR_FILE.match(path.name) or (
            self._has_own_kernels and _TABLE.search(source)
        )
        is_wanted = self._audit and may_be_operator and self._audit().pages.wants(path)
        if self._audit and is_wanted and (targets := self._targets(path, self.tree.products)):
            self._audit().pages.check(path, source, targets)
        for mention in page.mentions():
            audience = self._targets(path, page.audience(mention.offset))
            if audience or self.tree.products_with(path):
                yield from self._check_mention(page.path, mention, audience)

    def of_definitions(self) -> Iterator[Finding]:
        """Call it after every page."""
        found = self._registry.findings(self.tree.target.each_product()) if self._defining else ()
        return (finding for finding in found if finding.path in self._defining)

    def _targets(self, path: Path, products: frozenset[str]) -> list[Target]:
        having = products & self.tree.products_with(path)
        return [target for target in self.tree.target.each_product() if target.label in having]

    @cached_property
    def _registry(self) -> Registry:
        from sphinx_npu.options.registry import Registry

        return Registry(self.tree.sources, self.tree.target)

    def _check_mention(
        self, path: str, mention: Mention, audience: list[Target]
    ) -> Iterator[Finding]:
        topic, line, text = mention.topic, mention.line, mention.text
        if topic is Topic.VALUE:
            try:
                value_text(text, audience)
            except MissingValue as error:
                yield Finding(path, line, Code.VALUE_MISSING, str(error))
        elif topic is Topic.OPTION:
            self._defining.add(path)
        elif topic is Topic.OPTION_TABLE:
            yield from self._registry.unmatched(text, path, line)
        elif topic is Topic.OPTION_USE:
            verdict = self._registry.examine(text, audience, mention.conditions)
            yield from (Finding(path, line, *problem) for problem in verdict.problems)
        elif self._audit and topic is Topic.PRECISION:
            self._audit().check_precision(path, line, text, mention.options, audience)
        elif self._audit:
            self._audit().check_claim(path, line, text, audience, is_entry=topic is Topic.ENTRY)
