"""Markup that even a forge would show as text."""

from __future__ import annotations

from docutils import nodes
from sphinx.application import Sphinx

from sphinx_npu.check.rules.rendering import UNPAIRED, unpaired_message
from sphinx_npu.ext.reading.locating import Locator
from sphinx_npu.findings import Code


def report_unpaired(app: Sphinx, doctree: nodes.document) -> None:
    """Report each `**` or `$$` that pairs with nothing, in a forge tree."""
    if not app.config.npu_forge:
        return
    locator = Locator(app.env)
    for text in doctree.findall(nodes.Text):
        if isinstance(text.parent, nodes.paragraph) and (found := UNPAIRED.search(text)):
            around = text[max(found.start() - 1, 0) : found.end() + 1]
            # Where the author escaped it, the source reads differently.
            if place := locator.exactly(text.parent, around):
                locator.report(place, Code.MARKUP_UNPAIRED, unpaired_message(found[0]))
