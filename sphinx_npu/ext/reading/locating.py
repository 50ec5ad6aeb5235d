"""Find the line of an inline node, to which the parsers give the first line of its paragraph."""

from __future__ import annotations

import re
from pathlib import Path
from urllib.parse import unquote

from docutils import nodes
from sphinx.environment import BuildEnvironment

from sphinx_npu.ext.domain import NpuDomain
from sphinx_npu.filter.draft import Lines
from sphinx_npu.findings import Code, Finding

_PARAGRAPH_LINES = 200
_LINK_ENDS = tuple(".)>`_#\"' ")
_AFTER_WORD = re.compile(r"(?<=\w)|(?<=\w )")


class Locator:
    """Finds nodes in the page being read. Ask in the text's order, to tell repeats apart."""

    def __init__(self, env: BuildEnvironment) -> None:
        domain = NpuDomain.of(env)
        assert domain.build.reading is not None
        self.reading = domain.build.reading
        self.record = domain.pages[env.docname]
        self._texts: dict[Path, tuple[str, Lines]] = {}
        #: By file and paragraph: the end of each text's last match, and under None that of any.
        self._reached: dict[tuple[Path, int], dict[str | None, int]] = {}

    def link(self, node: nodes.Element, address: str) -> tuple[str, int]:
        last_part = re.split("[/#]", unquote(address).rstrip("/"))[-1]
        return self._find(node, last_part, _LINK_ENDS) or self._start(node)

    def text(self, node: nodes.Element, text: str = "") -> tuple[str, int]:
        return self.exactly(node, text.strip().partition("\n")[0]) or self._start(node)

    def exactly(self, node: nodes.Element, text: str) -> tuple[str, int] | None:
        return self._find(node, text, ("",))

    def file(self, node: nodes.Element) -> Path:
        """Return the author's file in which the node stands."""
        return self.reading.original(_with_line(node).source)

    def report(self, place: tuple[str, int], code: Code, message: str, cause: str = "") -> None:
        self.record.findings.append(Finding(*place, code, message, cause=cause))

    def _start(self, node: nodes.Element) -> tuple[str, int]:
        node = _with_line(node)
        return self.reading.locate(node.source, node.line)

    def _find(
        self, node: nodes.Element, needle: str, ends: tuple[str, ...]
    ) -> tuple[str, int] | None:
        node = _with_line(node)
        path, first, needle = self.reading.original(node.source), node.line or 1, needle.lower()
        text, lines = self._text(path)
        if first > len(lines):
            return None
        end = lines.span(min(first + _PARAGRAPH_LINES, len(lines)) - 1)[1]
        reached = self._reached.setdefault((path, first), {})
        # Going on from the last match keeps a paragraph of many links from being read for each.
        for start in (reached.get(key, lines.starts[first - 1]) for key in (None, needle)):
            found = _search(text, needle, ends, max(start, reached.get(needle, 0)), end)
            if found >= 0 and text.find("\n\n", start, found) < 0:
                reached[None] = reached[needle] = found + len(needle)
                return self.reading.locate(node.source, lines.index(found) + 1)
        return None

    def _text(self, path: Path) -> tuple[str, Lines]:
        """Return the file's filtered text, in lower case and without percent-encoding."""
        if path not in self._texts:
            selection = self.reading.filtered.files.get(path)
            rows = selection.text.split("\n") if selection else []
            plain = (unquote(row).replace("\n", " ") if row.strip() else "" for row in rows)
            text = "\n".join(plain).lower()
            self._texts[path] = text, Lines(text)
        return self._texts[path]


def _search(text: str, needle: str, ends: tuple[str, ...], start: int, end: int) -> int:
    """Return the offset of the needle, where one of the ends follows it. -1 if there is none."""
    is_file = "." in needle and ends == _LINK_ENDS
    while text and (start := text.find(needle, start, end)) >= 0:
        # `a b.png` and `ab.png` are other files than `b.png`.
        is_part = is_file and _AFTER_WORD.match(text, start)
        if text.startswith(ends, start + len(needle)) and not is_part:
            return start
        start += 1
    return -1


def _with_line(node: nodes.Element) -> nodes.Element:
    """Return the node or its nearest ancestor with a place in a file. A translation has none."""
    while node.parent is not None and not (
        node.line and node.source and not node.source.endswith(":<translated>")
    ):
        node = node.parent
    return node
