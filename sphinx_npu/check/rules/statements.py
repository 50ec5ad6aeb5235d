"""Check what pages state against kernels, values and options, each loaded only when needed."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache, cached_property
from itertools import filterfalse
from typing import TYPE_CHECKING

from sphinx_npu.cache import Cache
from sphinx_npu.filter.mentions import Mention, Topic
from sphinx_npu.findings import Code, Finding
from sphinx_npu.index.options.registry import Registry
from sphinx_npu.index.page_index import PageIndex
from sphinx_npu.ledger import Ledger
from sphinx_npu.markdown.api_sections import lines_lacking
from sphinx_npu.markdown.document import Document
from sphinx_npu.products.target import Target
from sphinx_npu.products.values import MissingValue, value_text
from sphinx_npu.project.compilers import find_compiler
from sphinx_npu.source.host.conventions import is_operator_page, is_operator_readme
from sphinx_npu.unread import PROTOTYPE, Unread

if TYPE_CHECKING:
    from sphinx_npu.audit.aclnn.cells import Cell
    from sphinx_npu.audit.checker import PageChecker
    from sphinx_npu.audit.file_checks import FileChecks
    from sphinx_npu.audit.page.sections import ApiPage
    from sphinx_npu.audit.run import Audit
    from sphinx_npu.examples.checker import Output

#: The names of the files that a built-in kernel may check. Asking the kernels would load NumPy.
OPERATOR_FILE = re.compile(r"aclnn|(?:Matmul|ReduceAny)(?![A-Za-z0-9_])")
_OF_OPERATORS = {Topic.CLAIM, Topic.ENTRY, Topic.MATRIX, Topic.PRECISION}
#: The title of a column, or the words with which a list gives dtypes.
_MAY_HAVE_CELLS = re.compile(
    r"[|>*] *(?:数据类型|数据格式|[Dd]ata ?[Tt]ypes?|[Dd]types?|[Ff]ormat) *[|<*]"
    r"|数据类型支持 ?[A-Z]"
)
_TABLE = re.compile(r"<table|-\s*\|", re.IGNORECASE)


class Statements:
    """Runs the checks of operators, values and options. Those of operators fill the ledger."""

    def __init__(self, index: PageIndex, cache: Cache, ledger: Ledger) -> None:
        self.index, self.ledger, self._cache = index, ledger, cache
        self._defining: set[str] = set()
        #: What the examples printed, by the path of their page.
        self.outputs: Mapping[str, list[Output]] = {}

    @cached_property
    def audit(self) -> Audit:
        from sphinx_npu.audit.run import Audit

        return Audit(self.index.sources.project, self.pages.source, self._cache, self.ledger)

    @cached_property
    def pages(self) -> PageChecker:
        from sphinx_npu.audit.checker import PageChecker
        from sphinx_npu.source.index import SourceIndex

        source = SourceIndex(self.index.sources.project.repository.root, self._cache)
        return PageChecker(source, self.ledger)

    @cached_property
    def files(self) -> FileChecks:
        from sphinx_npu.audit.file_checks import FileChecks

        return FileChecks(self.index, self.ledger)

    @cached_property
    def registry(self) -> Registry:
        return Registry(self.index.sources, self.index.target)

    def load_kernels(self) -> None:
        """Report the project's own modules that cannot be loaded, though no page names them."""
        _ = self.audit

    def close(self) -> None:
        if "audit" in vars(self):
            self.audit.close()

    def check_page(self, page: str) -> None:
        """Compare what a page declares with the source, and an operator's page with its code."""
        self.files.check(page)
        sources = self.index.sources
        path, has_own = sources.pages[page], sources.project.settings.kernels
        record = self.index.record(path)
        headers = self.pages.check(path, record, self._sees(page))
        may_be_one = OPERATOR_FILE.match(path.name) or (
            has_own and _TABLE.search(sources.text_of(page))
        )
        is_one = is_operator_readme(path) or (may_be_one and self.audit.profile.wants(path))
        if is_one and (targets := self._targets(page, self.index.products)):
            sections = self.api_page(page).sections if is_operator_page(path) else []
            self.audit.check_page(path, record, targets, sections, headers)

    def run_examples(
        self, pages: Iterable[str], progress: Callable[[list[str]], Iterable[str]]
    ) -> None:
        """Run the pages' examples, if asked for. Call it last: it replaces what reading found."""
        if not self.index.sources.project.settings.examples:
            return
        from sphinx_npu.examples.checker import Examples, read_examples

        examples = Examples(self.audit.profile, self.pages.source, self._cache, find_compiler())
        found = (read_examples(self.index, page, self.api_page) for page in pages)
        examples.check(filter(None, found), progress)
        self.ledger.findings[:] = filterfalse(examples.supersedes(), self.ledger.findings)
        self.ledger.merge(examples.ledger)
        self.outputs = examples.outputs

    def unread_prototypes(self, page: str) -> Iterator[Unread]:
        """Yield the places where a page plainly has a prototype, and none could be read."""
        for line, reason, products in self.pages.unread(self.api_page(page)):
            if products & self.index.products_with(page):
                yield Unread(str(self.index.sources.pages[page]), line, PROTOTYPE, reason)

    def api_page(self, page: str) -> ApiPage:
        path = self.index.sources.pages[page]
        return self.pages.read(path, self.index.record(path))

    def cells(self, page: str) -> Mapping[str, list[Cell]]:
        """Return the dtypes and formats of its parameter tables, for each product."""
        index = self.index
        record = index.record(index.sources.pages[page])

        def read() -> Mapping[str, list[Cell]]:
            from sphinx_npu.audit.aclnn.cells import read_cells

            return read_cells(
                Document(record.text, index.all_products.each_product(), record.scan())
            )

        may_have = index.sources.is_markdown(page) and _MAY_HAVE_CELLS.search(record.text)
        return record.field("cells", read) if may_have else {}

    def _sees(self, page: str) -> Callable[[int, frozenset[str]], bool]:
        """Return a test of whether this build shows a line that is for some products."""
        index, project = self.index, self.index.sources.project

        @cache
        def view() -> tuple[frozenset[str], list[range]]:
            products, text = index.products_with(page), index.sources.text_of(page)
            drops = project.settings.excludes_unsupported and index.target.product
            return products, lines_lacking(text, index.target.catalog, products) if drops else []

        def sees(line: int, audience: frozenset[str]) -> bool:
            products, dropped = view()
            return not (audience.isdisjoint(products) or any(line in each for each in dropped))

        return sees

    def check_mentions(self, page: str, *, with_operators: bool) -> Iterator[Finding]:
        """Check a page's roles and directives, as the all-products view and each product would."""
        index = self.index
        for path, having in index.parts(page):
            for mention, products in index.record(path).mentions:
                if mention.topic in _OF_OPERATORS and not with_operators:
                    continue
                audience = self._targets(page, products & having)
                # What no product at all sees is checked too.
                is_unseen = not (products or index.target.product) and index.products_with(page)
                if audience or is_unseen:
                    yield from self._check_for_each(str(path), mention, audience)

    def _check_for_each(
        self, path: str, mention: Mention, audience: list[Target]
    ) -> Iterator[Finding]:
        known = len(self.ledger.findings)
        found = list(self._check_mention(path, mention, audience))
        if found or self.ledger.findings[known:] or not self.index.target.published:
            yield from found
            return
        # The view passes what holds for some products, and a product's build has no flags.
        own = (target.with_flags_decided() for target in audience)
        for target in own if audience[1:] else ():
            if target.allows(mention.conditions):
                yield from self._check_mention(path, mention, [target])

    def of_definitions(self) -> Iterator[Finding]:
        """Yield what is wrong in the checked pages' option definitions. Call it after them all."""
        found = self.registry.findings(self.index.target.each_product()) if self._defining else ()
        return (finding for finding in found if finding.path in self._defining)

    def _targets(self, page: str, products: frozenset[str]) -> list[Target]:
        having = products & self.index.products_with(page)
        return [target for target in self.index.target.each_product() if target.label in having]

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
            yield from self.registry.unmatched(text, path, line)
        elif topic is Topic.OPTION_USE:
            verdict = self.registry.examine(text, audience, mention.conditions)
            yield from (Finding(path, line, *problem) for problem in verdict.problems)
        elif topic is Topic.MATRIX:
            patterns = text.replace(",", " ").split()
            for message in self.audit.unmatched(patterns, audience):
                yield Finding(path, line, Code.KERNEL_UNKNOWN, message)
            for kernel in self.audit.kernels_matching(patterns, audience):
                if any(map(kernel.bindings, audience)):
                    self.audit.check_claim(path, line, kernel.name, audience, is_entry=False)
        elif topic is Topic.PRECISION:
            self.audit.check_precision(path, line, text, mention.options, audience)
        else:
            self.audit.check_claim(path, line, text, audience, is_entry=topic is Topic.ENTRY)
