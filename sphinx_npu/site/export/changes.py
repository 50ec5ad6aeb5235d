"""What differs between two trees of filtered pages."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Set
from dataclasses import dataclass
from pathlib import Path

from sphinx_npu.filter.directive_files import may_name_files
from sphinx_npu.findings import Finding
from sphinx_npu.index.links import LinkKind
from sphinx_npu.index.page_index import PageIndex
from sphinx_npu.project.product_tree import Filtered
from sphinx_npu.site.export.files_for_product import page_text
from sphinx_npu.site.templating import fence

_BLANK_LINES = re.compile(r"\n{3,}")


@dataclass(frozen=True)
class Change:
    #: The file, from the root.
    name: str
    #: None where the page does not exist.
    old: str | None
    new: str | None
    is_markdown: bool = False
    #: The names of its pictures that have a new version.
    pictures: tuple[str, ...] = ()

    @property
    def texts(self) -> tuple[str, str]:
        """The old and the new text for a patch, which also names the new pictures."""
        notes = "".join(f"(a new version of {name})\n" for name in self.pictures)
        return self.old or "", (self.new or "") + notes

    @property
    def kind(self) -> str:
        return "added" if self.old is None else "removed" if self.new is None else "changed"


def changes(
    old: PageIndex | None,
    new: PageIndex | None,
    pages: Iterable[str],
    findings: list[Finding],
    omitted: Set[Path] = frozenset(),
) -> Iterator[Change]:
    """A page changes with the files that it includes. `findings` gets those of `new`."""
    for page in pages:
        before, after = shown_text(old, page, []), shown_text(new, page, findings, omitted)
        if before != after:
            sources = next(i.sources for i in (new, old) if i and page in i.sources.pages)
            name = sources.pages[page].relative_to(sources.root).as_posix()
            yield Change(name, before, after, sources.is_markdown(page))


def shown_text(
    index: PageIndex | None, page: str, findings: list[Finding], omitted: Set[Path] = frozenset()
) -> str | None:
    """Return a page's filtered text, followed by what it includes. None if it does not exist.

    The included files at or below the `omitted` paths are left out.
    """
    if index is None or page not in index.sources.pages or page in index.tree.withheld:
        return None
    path = index.sources.pages[page]
    filtered = page_text(index, page, index.sources.text_of(page))
    findings += filtered.findings
    parts = {file: fence(s.text) if s.is_code else s.text for file, s in filtered.files.items()}
    for file in _examples(index, page, filtered):
        if example := index.sources.text_or_nothing(file):
            parts[file] = fence(example)
    del parts[path]
    included = (text for file, text in parts.items() if omitted.isdisjoint([file, *file.parents]))
    texts = [filtered.files[path].text, *included]
    # Neither line ends nor further blank lines reach a reader.
    text = "\n\n".join(texts).removeprefix("\ufeff").replace("\r\n", "\n")
    return _BLANK_LINES.sub("\n\n", text).strip("\n") + "\n"


def _examples(index: PageIndex, page: str, filtered: Filtered) -> Iterator[Path]:
    """Yield the files that a page shows without filtering them, such as plain text."""
    for path, selection in filtered.files.items():
        if not selection.is_code and may_name_files(selection.text):
            links = index.record(path, selection.text).links
            names = (link.address for link in links if link.kind is LinkKind.EXAMPLE)
            files = (index.sources.resolver.file(page, name) for name in names)
            yield from (file for file in files if file not in filtered.files)
