"""Join the lines of a Chinese paragraph, so that no space shows and search finds each word."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby
from typing import Any

from docutils import nodes
from sphinx.transforms import SphinxTransform

from sphinx_npu.markdown.cjk import NO_SPACE
from sphinx_npu.markdown.renderer import html_run

_VERBATIM = nodes.FixedTextElement | nodes.literal | nodes.math


class JoinLines(SphinxTransform):
    """Removes the line breaks that stand between Chinese characters."""

    default_priority = 310  # After the marks of the labels are gone.

    def apply(self, **kwargs: Any) -> None:
        for block in self.document.findall(nodes.TextElement):
            is_block = not isinstance(block.parent, nodes.TextElement)
            if is_block and isinstance(block, nodes.paragraph | nodes.caption | html_run):
                _join(list(_texts(block)))


def _texts(node: nodes.Element) -> Iterator[nodes.Text]:
    for child in node.children:
        if isinstance(child, nodes.Text):
            yield child
        elif isinstance(child, nodes.Element):
            yield from _texts(child)


def _join(texts: list[nodes.Text]) -> None:
    whole = "".join(texts)
    if "\n" not in whole:
        return
    dropped = {offset for match in NO_SPACE.finditer(whole) for offset in range(*match.span())}
    start, parents = 0, {}
    for text in texts if dropped else ():
        kept = "".join(char for offset, char in enumerate(text, start) if offset not in dropped)
        start += len(text)
        if kept != text and not isinstance(parent := text.parent, _VERBATIM):
            parent[:] = [nodes.Text(kept) if each is text else each for each in parent.children]
            parents[id(parent)] = parent
    # The search index takes each text node apart.
    for parent in parents.values():
        runs = groupby(parent.children, lambda child: isinstance(child, nodes.Text))
        parent[:] = [
            node
            for is_text, run in runs
            for node in ([nodes.Text("".join(map(str, run)))] if is_text else run)
        ]
