"""Read Markdown with the forge dialect."""

from __future__ import annotations

from pathlib import PurePosixPath

from docutils import nodes
from sphinx.application import Sphinx

from sphinx_npu.dialect.myst import ForgeParser, PageOptions, html_run
from sphinx_npu.digests import digest
from sphinx_npu.ext.domain import NpuDomain
from sphinx_npu.ext.source import filter_fragment
from sphinx_npu.markers.blocks import Syntax
from sphinx_npu.markers.sources import FRONT_PAGES


def setup_parser(app: Sphinx) -> None:
    app.add_source_parser(Parser, override=True)
    app.add_node(html_run, html=(_write_nothing, _write_nothing))


def _write_nothing(writer: object, node: html_run) -> None:
    """Only its children are written."""


class Parser(ForgeParser):
    def page_options(self, document: nodes.document) -> PageOptions:
        env = document.settings.env
        domain, name = NpuDomain.of(env), PurePosixPath(env.docname)
        tree, reading = domain.build.tree, domain.build.reading
        entry = tree.navigation and tree.navigation.places.get(env.docname)
        is_front = name.name in FRONT_PAGES
        file_title = (name.parent.name or env.config.project) if is_front else name.name
        own = reading and reading.filtered.files.get(reading.original(document["source"]))
        record = domain.pages[env.docname]
        return PageOptions(
            forge=env.config.npu_forge,
            title=(entry and entry.title) or file_title,
            headings=own.headings if own else (),
            note_hidden=lambda slugs: record.hidden_anchors.update(map(digest, slugs)),
            filter=lambda text: filter_fragment(env, text, Syntax.MARKDOWN, document["source"]),
        )
