"""Faster replacements for functions of Sphinx, MyST and docutils. None changes the output."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import ExitStack
from functools import cache

from docutils import nodes
from docutils.frontend import Values
from docutils.utils import DependencyList
from myst_parser.mdit_to_docutils import base as myst_base
from sphinx.builders import html as html_builders
from sphinx.builders.html import StandaloneHTMLBuilder
from sphinx.util import docutils as sphinx_docutils

from sphinx_npu.ext.compat import swap


def speed_up_docutils(undo: ExitStack) -> None:
    """Make each parser's default settings once. A function that is gone is left out."""
    for module, name in ((sphinx_docutils, "_get_settings"), (myst_base, "get_default_settings")):
        if plain := getattr(module, name, None):
            swap(undo, module, name, _settings_once(plain))


def speed_up_builder(undo: ExitStack, builder: StandaloneHTMLBuilder) -> None:
    """Render a title once, and not again for each page that has it as a neighbour or above it.

    Also make Pygments' formatter, and so its style sheet, once for each set of options, and find
    the file of a script or a style sheet once. Sphinx keeps its checksum anyway.
    """
    plain, titles = builder.render_partial, dict[str, dict[str, str]]()

    def render_partial(node: nodes.Node | None) -> dict[str, str]:
        # An empty paragraph stands for a table of contents that a page lacks.
        is_empty = isinstance(node, nodes.paragraph) and not node.children
        texts = node.children if isinstance(node, nodes.title) else [] if is_empty else [node]
        if not all(isinstance(each, nodes.Text) for each in texts):
            return plain(node)
        if (text := repr([type(node), *map(str, texts)])) not in titles:
            titles[text] = dict(plain(node))  # Sphinx 8 fills the same dictionary each time.
        return titles[text]

    formatters: dict[str, object] = {}
    make = builder.highlighter.get_formatter

    def get_formatter(**options: object) -> object:
        if (key := repr(options)) not in formatters:
            formatters[key] = make(**options)
        return formatters[key]

    swap(undo, builder, "render_partial", render_partial)
    swap(undo, builder.highlighter, "get_formatter", get_formatter)
    if checksum := getattr(html_builders, "_file_checksum", None):
        swap(undo, html_builders, "_file_checksum", cache(checksum))


def _settings_once(plain: Callable[..., Values]) -> Callable[..., Values]:
    """Cache a function that makes default settings, for which docutils builds a whole parser."""
    known: list[tuple[object, Values]] = []

    def settings(*components: object, **options: object) -> Values:
        key = [each if isinstance(each, type) else type(each) for each in components], options
        found = next((values for each, values in known if each == key), None)
        if found is None:
            known.append((key, found := plain(*components, **options)))
        copy = found.copy()
        copy.record_dependencies = DependencyList()
        return copy

    return settings
