"""Take the support notice and statement out of a doctree, and put the product's own back in."""

from __future__ import annotations

import logging
from typing import Any

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.transforms.post_transforms import SphinxPostTransform
from sphinx.util.logging import NAMESPACE
from sphinx.writers.html5 import HTML5Translator

from sphinx_npu.ext.domain import NpuDomain
from sphinx_npu.ext.html.support_notices import NOTICES
from sphinx_npu.ext.reuse.page_keys import key_of
from sphinx_npu.ext.transforms.labels import put_at_top

#: Stands before and after a gap in a page's HTML. No source holds it, as the parsers replace it.
EDGE = "\0"


class gap(nodes.General, nodes.Element):
    """The place of a product's own notice or statement. It is empty in the pickled doctree."""


class Warnings(logging.Handler):
    """Notes whether Sphinx has warned of a page, which a product that took it would not repeat."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.seen = False
        logging.getLogger(NAMESPACE).addHandler(self)

    def emit(self, record: logging.LogRecord) -> None:
        self.seen = True

    def forget(self, *arguments: object) -> None:
        self.seen = False


def setup_gaps(app: Sphinx) -> None:
    """Connect the handlers that cut the gaps and fill them."""
    warnings = Warnings()
    app.add_node(gap, html=(_write_edge, _write_edge))
    app.add_post_transform(FillGaps)
    app.connect("source-read", warnings.forget, priority=0)
    app.connect("doctree-read", lambda app, doctree: _cut(app, doctree, warnings), priority=990)
    app.connect("env-before-read-docs", _drop_old_fillings)


def _write_edge(writer: HTML5Translator, node: gap) -> None:
    writer.body.append(EDGE)


def _cut(app: Sphinx, doctree: nodes.document, warnings: Warnings) -> None:
    domain, page = NpuDomain.of(app.env), app.env.docname
    assert domain.build.reading is not None
    key = key_of(app, page, domain.build.reading.filtered)
    if key is None or warnings.seen:
        return
    sections = list(doctree.findall(nodes.section))
    stating = [section for section in sections if section.line == key.heading]
    if not sections or doctree[0] is not sections[0] or (key.heading and len(stating) != 1):
        return

    record, contents = domain.pages[page], []
    if record.support is not None:
        contents.append(_take(sections[0], [n for n in sections[0][1:2] if _is_notice(n)]))
        put_at_top(doctree, gap())
    if key.heading:
        kept = nodes.title | nodes.section | addnodes.toctree | gap
        [section] = stating
        contents.append(_take(section, [n for n in section.children if not isinstance(n, kept)]))
        is_after_notice = record.support is not None and section is sections[0]
        section.insert(1 + is_after_notice, gap())
    record.key, record.filling = key.page, key.filling
    domain.fillings.setdefault(key.filling, contents)


def _is_notice(node: nodes.Node) -> bool:
    return isinstance(node, nodes.admonition) and bool(NOTICES & {*node["classes"]})


def _take(parent: nodes.Element, children: list[nodes.Node]) -> list[nodes.Node]:
    """Remove the children, and return copies that do not bring their document into a pickle."""
    for child in children:
        parent.remove(child)
    copies = [child.deepcopy() for child in children]
    for node in (node for copy in copies for node in copy.findall()):
        node.document = None  # type: ignore[assignment]
    return copies


def _drop_old_fillings(app: Sphinx, env: BuildEnvironment, unread: list[str]) -> None:
    """Drop each filling that no kept page has, so that none outlives a change of settings."""
    domain = NpuDomain.of(env)
    kept = {domain.pages[page].filling for page in domain.pages.keys() - {*unread}}
    for filling in domain.fillings.keys() - kept:
        del domain.fillings[filling]


class FillGaps(SphinxPostTransform):
    """Puts the product's own notice and statement into a page's gaps."""

    default_priority = 0

    def run(self, **kwargs: Any) -> None:
        domain = NpuDomain.of(self.env)
        if gaps := list(self.document.findall(gap)):
            contents = domain.fillings[domain.pages[self.env.docname].filling]
            for node, content in zip(gaps, contents, strict=True):
                node += [child.deepcopy() for child in content]
