"""Check what a page declares against the repository's source and the rest of the page."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path, PurePath

from sphinx_npu.audit.consistency import ConsistencyChecks
from sphinx_npu.audit.names import NameChecker
from sphinx_npu.audit.numbers import check_families, check_numbers
from sphinx_npu.audit.page.labels import UnreadPrototype
from sphinx_npu.audit.page.sections import ApiPage, Section, Sees
from sphinx_npu.audit.prototypes import PrototypeChecks
from sphinx_npu.audit.python_names import UseChecker
from sphinx_npu.audit.reading import read_page
from sphinx_npu.audit.tables import TableChecks
from sphinx_npu.files import relative_path
from sphinx_npu.filter.notebook import is_notebook
from sphinx_npu.index.record import PageRecord
from sphinx_npu.ledger import Ledger, Recorder
from sphinx_npu.source.declarations import Kind
from sphinx_npu.source.host.conventions import is_operator_page
from sphinx_npu.source.index import SourceIndex

#: Such pages name what is gone.
_HISTORY = re.compile(
    r"(?:^|/)(?:change[-_]?(?:s|log)|release(?:s|[-_]?notes?)?|history|news)(?![a-z])"
    r"|migrat|deprecat|upgrad|迁移|废弃|变更",
    re.IGNORECASE,
)


class PageChecker:
    """Checks the prototypes, tables and names of any page, without running anything."""

    def __init__(self, source: SourceIndex, ledger: Ledger) -> None:
        self.source, self.ledger = source, ledger
        self.names, self._uses = NameChecker(source), UseChecker(source)

    def read(self, path: Path, record: PageRecord) -> ApiPage:
        """Return what a page declares."""
        name = PurePath(relative_path(path, self.source.files.root))
        if is_notebook(path):
            return ApiPage([], [])
        packages = [each for each in self.source.modules.distributed if each in record.text]
        key = "api page", name, *packages
        return record.field(key, lambda: read_page(record.text, record.scan(), name, packages))

    def check(self, path: Path, record: PageRecord, sees: Sees) -> dict[str, list[Path]]:
        """Check a page, and return the files that declare each of its names."""
        page, recorder = self.read(path, record), Recorder(self.ledger, str(path), path.stem)
        prototypes = PrototypeChecks(self.source, self.names, recorder, page)
        for line, reason, products in self.unread(page):
            if sees(line, products):
                recorder.unread(line, reason)
        found = []
        for section in page.sections:
            found += [e.declaration for e in section.seen(sees) if prototypes.check(section, e)]
            self._check_against_itself(page, section, prototypes, sees)
        is_wrapper = [(each.kind, each.is_python) for each in found] == [(Kind.FUNCTION, True)]
        if is_wrapper and "DT_" in record.text:
            from sphinx_npu.audit.wrappers import check_wrapper  # Late, since it loads NumPy.

            modules = prototypes.files[found[0].name]
            check_wrapper(recorder, self.source, page.sections, modules, record)
        everywhere = recorder.within(self.source.files.root)
        if found:
            self.names.check_constants(everywhere, page, sees, any(d.is_python for d in found))
        if not (is_notebook(path) or _HISTORY.search(relative_path(path, self.source.files.root))):
            self.names.check_text(everywhere, record, page, sees)
            check_numbers(recorder, self.source, page.numbers, record.text, sees)
            if found and not any(each.is_python for each in found):
                check_families(recorder, self.source, page, record.text, sees)
            uses = (use for use in page.python_uses if sees(use.line, use.products))
            self._uses.check(everywhere, uses, {each.line for each in prototypes.declared})
        return prototypes.files

    def _check_against_itself(
        self, page: ApiPage, section: Section, prototypes: PrototypeChecks, sees: Sees
    ) -> None:
        if not (entries := section.seen(sees)):
            return
        first = entries[0].declaration
        parts = prototypes.recorder(first), section, sees, self.source.language(first.is_python)
        # A table that is right differs from a prototype that is wrong, so both make one finding.
        cause = prototypes.cause(section, first)
        if is_operator_page(prototypes.path):  # The profile checks its headings and its prose.
            bare = (each for each in page.sections if not each.parameter_listings)
            shared = (name for each in bare for d in each.declarations for name in d.names)
            TableChecks(*parts, self.source.files.root, cause, frozenset(shared)).check()
        else:
            TableChecks(*parts, self.source.files.root, cause).check()
            ConsistencyChecks(*parts).check()

    def unread(self, page: ApiPage) -> Iterator[UnreadPrototype]:
        """Yield the unread prototypes, and the titles that name a function but lack one."""
        yield from page.unread
        for title, line, products in page.bare_titles:
            for path, function in self.source.function(title).definitions[:1]:
                place = self.source.shown(path, function.line)
                reason = f"{place} declares {function.name}, and the page has no prototype of it"
                yield UnreadPrototype(line, reason, products)
