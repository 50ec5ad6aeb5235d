"""What differs between two trees of filtered pages."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from sphinx_npu.findings import Finding
from sphinx_npu.markers.handout import page_text
from sphinx_npu.markers.sources import Unreadable, read_source
from sphinx_npu.markers.tree import TreeFilter

_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_BLANK_LINES = re.compile(r"\n{3,}")
#: difflib takes quadratic time, so a larger middle is shown as replaced whole.
_MAX_LINES = 5000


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


def unified_diff(old: str, new: str, old_name: str, new_name: str) -> str:
    """As `git apply` and `patch` take it."""
    before, after = _LINE.findall(old), _LINE.findall(new)
    # The tab tells where a name with spaces ends.
    names = [name + "\t" * (" " in name) for name in (old_name, new_name)]
    if max(len(before), len(after)) > _MAX_LINES and old != new:
        lines = [f"--- {names[0]}\n", f"+++ {names[1]}\n"]
        lines.append(f"@@ -{int(bool(before))},{len(before)} +{int(bool(after))},{len(after)} @@\n")
        lines += [*(f"-{line}" for line in before), *(f"+{line}" for line in after)]
    else:
        lines = list(difflib.unified_diff(before, after, names[0], names[1]))
    ending = "\n\\ No newline at end of file\n"
    return "".join(line if line.endswith("\n") else line + ending for line in lines)
