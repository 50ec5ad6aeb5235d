"""Read Markdown with the forge dialect, in MyST's parser or in myst-nb's."""

from __future__ import annotations

from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any, cast

from docutils import nodes
from myst_parser.parsers.sphinx_ import MystParser
from sphinx.application import Sphinx
from sphinx.locale import admonitionlabels
from sphinx.transforms import SphinxTransform

from sphinx_npu.ext import compat
from sphinx_npu.ext.domain import NpuDomain
from sphinx_npu.ext.reading.source_text import filter_fragment
from sphinx_npu.filter.notebook import is_notebook
from sphinx_npu.filter.scan.blocks import Syntax
from sphinx_npu.markdown.parser import PageOptions, extended_parser
from sphinx_npu.markdown.renderer import ALERT_KIND, html_run
from sphinx_npu.markdown.rules.alerts import without_opening
from sphinx_npu.project.resolver import FRONT_PAGES


def add_parser(app: Sphinx) -> None:
    """Load MyST or myst-nb, and replace its parser by one with our dialect."""
    stock: type[MystParser] = MystParser
    if "myst_nb" in (*app.config.extensions, *app.extensions):  # It brings its own MyST.
        app.setup_extension("myst_nb")
        from myst_nb.sphinx_ import Parser as NotebookParser

        stock = NotebookParser
    else:
        app.setup_extension("myst_parser")
    app.add_source_parser(type("Parser", (_Dialect, stock), {}), override=True)
    app.add_node(html_run, html=(_write_nothing, _write_nothing))


def _write_nothing(writer: object, node: html_run) -> None:
    """Write no tag for a node, so that only its children are written."""


class _Dialect:
    """A mixin that has a parser of MyST's use our rules and our renderer."""

    def parse(self, inputstring: str, document: nodes.document) -> None:
        page = _page_options(document)
        if page.source.endswith(":<translated>"):
            inputstring = page.filter(without_opening(inputstring))
        with compat.markdown_parser_from(partial(extended_parser, page, inputstring)):
            super().parse(inputstring, document)  # type: ignore[misc]


def _page_options(document: nodes.document) -> PageOptions:
    env, source = document.settings.env, str(document["source"])
    domain, name = NpuDomain.of(env), PurePosixPath(env.docname)
    tree, reading = domain.build.tree, domain.build.reading
    entry = tree.navigation and tree.navigation.places.get(env.docname)
    is_front = name.name in FRONT_PAGES
    file_title = (name.parent.name or env.config.project) if is_front else name.name
    # myst-nb parses a notebook cell by cell.
    is_whole = not (source.endswith(":<translated>") or is_notebook(Path(source)))
    own = reading and reading.filtered.files.get(reading.original(source))
    return PageOptions(
        source=source,
        forge=env.config.npu_forge,
        has_repairs=not domain.build.is_stock_gettext,
        title=((entry and entry.title) or file_title) if is_whole else "",
        headings=own.headings if own else (),
        footnotes=reading.footnotes if reading else set(),
        definitions=reading.link_definitions if reading else {},
        are_exclusive=lambda *blocks: bool(reading and reading.are_exclusive(*blocks)),
        rebase=compat.rebased_address,
        filter=lambda text: filter_fragment(env, text, Syntax.MARKDOWN, source),
    )


class RetitleTranslatedAlerts(SphinxTransform):
    """Gives a translated alert its kind's title, since its own is part of the first paragraph."""

    default_priority = 21  # Right after Sphinx has translated.

    def apply(self, **kwargs: Any) -> None:
        for alert in self.document.findall(nodes.admonition):
            title, *body = cast(list[nodes.Element], alert.children)
            kind = title.attributes.pop(ALERT_KIND, None)
            if kind and not title["translatable"] and body[0].get("translated"):
                title[:] = [nodes.Text(str(admonitionlabels[kind]))]


class DropTranslatedAnchors(SphinxTransform):
    """Drops the `<a name>` of a translated heading, whose section already has that id."""

    default_priority = 21

    def apply(self, **kwargs: Any) -> None:
        for title in self.document.findall(nodes.title):
            for target in list(title.findall(nodes.target)) if title.get("translated") else ():
                if {*target["ids"]} & {*title.parent["ids"]}:
                    target.parent.remove(target)
