"""Spare Sphinx the work that it repeats for each page. None of this changes the output.

Each shortcut replaces something that Sphinx, MyST or docutils does not promise to keep. It lasts
for one build, and is left out where its target is gone. `npu_shortcuts = False` leaves out all.
"""

from __future__ import annotations

import atexit
import gc
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import cache, partial
from typing import Any

from docutils import nodes
from docutils.frontend import Values
from docutils.utils import DependencyList
from myst_parser.mdit_to_docutils import base as myst_renderer
from sphinx.application import Sphinx
from sphinx.builders import Builder
from sphinx.builders import html as html_builder
from sphinx.highlighting import PygmentsBridge, lexer_classes, lexers
from sphinx.search import IndexBuilder, WordStore
from sphinx.util import docutils as sphinx_docutils

from sphinx_npu import sharing
from sphinx_npu.ext.stock import is_stock

_Function = Callable[..., Any]
#: Python's default of 700 allocations spends a fifth of a build in the collector.
_GC_THRESHOLD = 50_000

#: Takes back what is in force. There is one for the process, as the replaced things are global.
_undo = ExitStack()


def setup_shortcuts(app: Sphinx) -> None:
    # Before the environment is loaded, and again in case one application builds twice.
    app.connect("config-inited", _take, priority=960)
    app.connect("env-get-outdated", _take, priority=0)
    app.connect("env-before-read-docs", _resume_collector, priority=0)
    app.connect("write-started", _take_for_writing)
    app.connect("source-read", _forget_doctrees)
    app.connect("doctree-resolved", _forget_doctrees)
    app.connect("build-finished", lambda app, exception: _undo.close(), priority=999)


def _take(app: Sphinx, *arguments: object) -> list[str]:
    _undo.close()
    atexit.unregister(_exit_quickly)
    if not app.config.npu_shortcuts:
        sharing.stop()
    else:
        _undo.callback(gc.set_threshold, *gc.get_threshold())
        gc.set_threshold(0)  # Loading the environment and the menus makes little garbage.
        if is_stock(app.config):
            atexit.register(_exit_quickly)
        _replace(nodes.Node, "_fast_findall", lambda plain: _find_all)
        _replace(nodes.Node, "_superfast_findall", lambda plain: _find_all)
        _replace(sphinx_docutils, "_get_settings", _settings_once)
        _replace(myst_renderer, "get_default_settings", _settings_once)
        _replace(IndexBuilder, "prune", _prune_by_set)
        _replace(IndexBuilder, "get_terms", lambda plain: _number_terms)
        _replace(IndexBuilder, "_word_collector", _each_word_once)
    return []


def _resume_collector(app: Sphinx, *arguments: object) -> None:
    if app.config.npu_shortcuts:
        gc.freeze()  # What is loaded by now lasts, and need not be looked at again and again.
        _undo.callback(gc.unfreeze)
        gc.set_threshold(_GC_THRESHOLD)


def _exit_quickly() -> None:
    """Or Python would take the environment apart, object by object, for a second or two."""
    # nanobind, which draws diagrams, would report its objects as leaked.
    if not any(kind.__module__ == "nanobind" for kind in type.__subclasses__(type)):
        gc.freeze()


def _take_for_writing(app: Sphinx, builder: Builder) -> None:
    if app.config.npu_shortcuts and isinstance(builder, html_builder.StandaloneHTMLBuilder):
        _replace(html_builder, "_file_checksum", cache)
        _replace(builder, "render_partial", _titles_once)
        _replace(builder.highlighter, "get_formatter", _formatters_once)
        _replace(builder.highlighter, "highlight_block", partial(_code_once, builder.highlighter))


def _replace(owner: object, name: str, wrap: Callable[[_Function], _Function]) -> None:
    if plain := getattr(owner, name, None):
        setattr(owner, name, wrap(plain))
        _undo.callback(setattr, owner, name, plain)


def _forget_doctrees(app: Sphinx, *arguments: object) -> None:
    """Sphinx would keep every page's doctree in memory, though it has them on disk."""
    if app.config.npu_shortcuts:
        for name in ("_write_doc_doctree_cache", "_pickled_doctree_cache"):
            getattr(app.env, name, {}).clear()


def _find_all(node: nodes.Node, kind: type = object) -> Iterator[nodes.Node]:
    """Transforms search each page some 80 times, and docutils makes a generator for each node."""
    if isinstance(node, kind):
        yield node
    siblings = [iter(node.children)]
    while siblings:
        for child in siblings[-1]:
            if isinstance(child, kind):
                yield child
            if child.children:
                siblings.append(iter(child.children))
                break
        else:
            siblings.pop()


def _settings_once(plain: Callable[..., Values]) -> Callable[..., Values]:
    """docutils finds its default settings by building a command line parser."""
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


def _prune_by_set(plain: _Function) -> Callable[[IndexBuilder, Iterable[str]], None]:
    """It goes through the pages of each word, even if none is to go."""

    def prune(index: IndexBuilder, pages: Iterable[str]) -> None:
        if not index._titles.keys() <= (kept := set(pages)):
            plain(index, kept)

    return prune


def _number_terms(index: IndexBuilder, numbers: dict[str, int]) -> tuple[object, ...]:
    """As `get_terms` after pruning, without a generator for each word."""

    def numbered(pages: set[str]) -> list[int] | int:
        found = sorted(map(numbers.__getitem__, pages))
        return found[0] if len(found) == 1 else found

    mappings = index._mapping, index._title_mapping
    return tuple({word: numbered(pages) for word, pages in each.items()} for each in mappings)


def _each_word_once(plain: Callable[..., WordStore]) -> Callable[..., WordStore]:
    def collect(*arguments: object) -> WordStore:
        store = plain(*arguments)
        store.words = list(dict.fromkeys(store.words))
        return store

    return collect


def _titles_once(plain: _Function) -> _Function:
    """A title is rendered for its own page, for both neighbours, and for every page below.

    An empty paragraph stands for the table of contents of a borrowed page.
    """
    known: dict[object, dict[str, str]] = {}

    def render(node: nodes.Node | None) -> object:
        if not isinstance(node, nodes.title | nodes.paragraph):
            return plain(node)
        # Anything but text may be rendered relative to the page.
        if not all(isinstance(each, nodes.Text | nodes.target) for each in node.children):
            return plain(node)
        key = node if node.children or any(node.attributes.values()) else type(node)
        if key not in known:
            known[key] = dict(plain(node))  # Sphinx 8 reuses the one that it returns.
        return dict(known[key])

    return render


def _formatters_once(plain: _Function) -> _Function:
    """Each new formatter works out the whole style sheet."""
    known: dict[str, object] = {}

    def formatter(**options: object) -> object:
        if (key := repr(options)) not in known:
            known[key] = plain(**options)
        return known[key]

    return formatter


def _code_once(highlighter: PygmentsBridge, plain: _Function) -> _Function:
    def highlight(source: str, language: str, *more: object, **options: object) -> object:
        compute = partial(plain, source, language, *more, **options)
        lexer = lexer_classes.get(language)
        # Unless it is forced, a lexer may warn. One of conf.py's may depend on the product.
        is_stock = lexer is None or lexer.__module__.startswith("pygments.")
        if not options.get("force") or language in lexers or not is_stock:
            return compute()
        options.pop("location", None)
        key = "code", source, language, more, options, highlighter.formatter_args
        return sharing.shared(key, compute)

    return highlight
