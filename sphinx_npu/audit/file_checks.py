"""Hold a page's lists, paths and commands to the files of its repository."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache, partial

from sphinx_npu.audit.lists.checker import check_lists
from sphinx_npu.audit.mentions.flags import flag_faults, usage_in
from sphinx_npu.audit.mentions.paths import named_paths
from sphinx_npu.filter.notebook import is_notebook
from sphinx_npu.findings import Code, Fault
from sphinx_npu.index.page_index import PageIndex
from sphinx_npu.ledger import Ledger, Recorder
from sphinx_npu.source.host.conventions import is_operator_page
from sphinx_npu.source.scripts import Script
from sphinx_npu.source.tree import Tree


class FileChecks:
    """A path or a flag gets a verdict only if it is wrong, since many are other projects'."""

    def __init__(self, index: PageIndex, ledger: Ledger) -> None:
        self.index, self.ledger = index, ledger
        self.tree = Tree(index.sources.project.repository)
        self._script_at = cache(partial(Script, self.tree))

    def check(self, page: str) -> None:
        index, path = self.index, self.index.sources.pages[page]
        if is_operator_page(path) or is_notebook(path):
            return
        record = index.record(path)
        text, found = record.text, [(Code.MENTION_PATH, f) for f in self._path_faults(page)]
        if index.sources.is_markdown(page) and ("|" in text or "<tr" in text):
            check_lists(index, page, self.ledger)
        if " -" in text and (".sh" in text or ".py" in text):
            usage = record.field("usage", partial(usage_in, text))
            faults = flag_faults(self.tree, self._script_at, path, usage)
            found += [(Code.MENTION_FLAG, fault) for fault in faults]
        recorder = Recorder(self.ledger, str(path), path.stem)
        for code, fault in found:
            named = fault.cause.rpartition(" ")[2]  # The path, or the flag after its script.
            if record.scan().audience_of_line(fault.line, named) & index.products_with(page):
                recorder.settle(fault.line, fault.cause, "files", code, [fault])

    def _path_faults(self, page: str) -> Iterator[Fault]:
        index, file = self.index, self.index.sources.pages[page]
        record = index.record(file)
        for line, path, is_include in record.field("paths", partial(named_paths, record.text)):
            if (
                meant := self.tree.correction(path, file.parent, is_include=is_include)
            ) is not None:
                # The site shows the message, so it must name no page that is withheld.
                other = index.sources.resolver.link("", f"/{meant}").page
                is_shown = meant and (not other or index.products_with(other))
                hint = f"; did you mean {meant}?" if is_shown else ""
                yield Fault(line, f"the repository has no {path}{hint}", cause=path)
