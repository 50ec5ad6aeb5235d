"""What differs between two trees of filtered pages."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from sphinx_npu.findings import Finding
from sphinx_npu.markers.handout import page_text
from sphinx_npu.markers.sources import Unreadable, read_source
from sphinx_npu.markers.tree import TreeFilter

_BLANK_LINES = re.compile(r"\n{3,}")


@dataclass(frozen=True)
class Change:
    #: The file, from the root.
    name: str
    #: None where the page does not exist.
    old: str | None
    new: str | None

    @property
    def kind(self) -> str:
        return "added" if self.old is None else "removed" if self.new is None else "changed"


def changes(
    old: TreeFilter, new: TreeFilter, pages: Iterable[str], findings: list[Finding]
) -> Iterator[Change]:
    """A page changes with the files that it includes. `findings` gets those of `new`."""
    for page in pages:
        before, after = _text(old, page, []), _text(new, page, findings)
        if before != after:
            sources = (new if page in new.sources.pages else old).sources
            yield Change(sources.pages[page].relative_to(sources.root).as_posix(), before, after)


def _text(tree: TreeFilter, page: str, findings: list[Finding]) -> str | None:
    if page not in tree.sources.pages or page in tree.withheld:
        return None
    path = tree.sources.pages[page]
    try:
        filtered = page_text(tree, page, read_source(path, tree.sources.encoding))
    except Unreadable as error:
        findings.append(error.finding)
        return None
    findings += filtered.findings
    texts = [filtered.files[path].text, *(s.text for f, s in filtered.files.items() if f != path)]
    # Neither line ends nor further blank lines reach a reader.
    text = "\n\n".join(texts).removeprefix("\ufeff").replace("\r\n", "\n")
    return _BLANK_LINES.sub("\n\n", text).strip("\n") + "\n"
