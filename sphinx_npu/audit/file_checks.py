"""Check a page's lists, paths and commands against the files of its repository."""

from __future__ import annotations

import os
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

from sphinx_npu.audit.lists.checker import check_lists
from sphinx_npu.audit.mentions.drawings import absent, drawings_in, folder_of, omitted
from sphinx_npu.audit.mentions.flags import flag_faults, omitted_flags, usage_in
from sphinx_npu.audit.mentions.paths import named_paths, paths_after_clones
from sphinx_npu.files import relative_path
from sphinx_npu.filter.notebook import is_notebook
from sphinx_npu.findings import Code, Fault
from sphinx_npu.index.page_index import PageIndex
from sphinx_npu.index.record import PageRecord
from sphinx_npu.ledger import Ledger, Recorder
from sphinx_npu.source.host.conventions import is_operator_page
from sphinx_npu.source.scripts import Script
from sphinx_npu.source.tree import Tree


class FileChecks:
    """Checks the lists, paths and flags of pages.

    A path or a flag gets a verdict only if it is wrong, since many are other projects'.
    """

    def __init__(self, index: PageIndex, ledger: Ledger) -> None:
        self.index, self.ledger = index, ledger
        self.tree = Tree(index.sources.project.repository)
        self._script_at = cache(partial(Script, self.tree))

    def check(self, page: str) -> None:
        index, path = self.index, self.index.sources.pages[page]
        # An aclnn page has rules of its own.
        if is_operator_page(path) or is_notebook(path):
            return
        record = index.record(path)
        text = record.text
        found = [(Code.MENTION_PATH, fault.cause, fault) for fault in self._path_faults(page)]
        if "├─" in text:
            found += self._drawing_faults(path, record)
        if index.sources.is_markdown(page) and ("|" in text or "<tr" in text):
            check_lists(index, page, self.ledger)
        if " -" in text and (".sh" in text or ".py" in text):
            usage = record.field("usage", partial(usage_in, text))
            faults = flag_faults(self.tree, self._script_at, path, usage)
            found += [(Code.MENTION_FLAG, f.cause.rpartition(" ")[2], f) for f in faults]
            lacking = omitted_flags(self.tree, self._script_at, path, usage, text)
            found += [(Code.LIST_MISSING, "", fault) for fault in lacking]
        recorder = Recorder(self.ledger, str(path), path.stem)
        for code, named, fault in found:
            if record.scan().audience_of_line(fault.line, named) & index.products_with(page):
                recorder.settle(fault.line, fault.cause, "files", code, [fault])

    def _path_faults(self, page: str) -> Iterator[Fault]:
        index, file = self.index, self.index.sources.pages[page]
        record = index.record(file)
        named = record.field("paths", partial(named_paths, record.text))
        for line, path, is_include, is_cell in named:
            # A path that fills a table's cell means a file of this repository. But instructions
            # for a tool, below a hidden folder, name the files that it is to write.
            is_sure = is_cell and "/." not in f"/{relative_path(file, self.tree.root)}"
            meant = self.tree.correction(path, file.parent, is_include=is_include, is_sure=is_sure)
            if meant is not None:
                hint = f"; did you mean {meant}?" if meant and self._is_shown(meant) else ""
                cause = path if meant else path.rpartition("/")[0]  # A folder's files go together.
                yield Fault(line, f"the repository has no {path}{hint}", cause=cause)
        for line, path, folder in paths_after_clones(record.text):
            if folder == self.tree.repository.name and os.path.isfile(self.tree.root / path):  # noqa: PTH113
                yield Fault(line, f"{path} is in the clone, so first enter {folder}", cause=path)

    def _drawing_faults(self, path: Path, record: PageRecord) -> Iterator[tuple[Code, str, Fault]]:
        """Yield the faults in a page's drawings of folders, each with the name on its line.

        All of them make one finding.
        """
        tree, shown = self.tree, partial(relative_path, start=self.tree.root)
        for drawing in record.field("drawings", partial(drawings_in, record.text)):
            if not (folder := folder_of(tree, path, drawing)) or not tree.repository.is_whole:
                continue
            for line, file in absent(tree, folder, drawing):
                message = f"the repository has no {shown(file)}"
                yield Code.MENTION_PATH, file.name, Fault(line, message, cause="drawings")
            for line, file in omitted(tree, folder, drawing, record.text):
                if self._is_shown(shown(file)):
                    message = f"the drawing lacks {shown(file)}, and has those beside it"
                    yield Code.LIST_MISSING, "", Fault(line, message, cause="drawings")

    def _is_shown(self, path: str) -> bool:
        """Whether a message may name a file. The site shows it, so no withheld page may be."""
        page = self.index.sources.resolver.link("", f"/{path}").page
        return not page or bool(self.index.products_with(page))
