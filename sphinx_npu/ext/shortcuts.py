"""Spare Sphinx work that it repeats. None of this changes the output.

Each shortcut lasts for one build. `npu_shortcuts = False` leaves out all.
"""

from __future__ import annotations

import atexit
import gc
from contextlib import ExitStack
from functools import partial

from sphinx.application import Sphinx
from sphinx.builders import Builder
from sphinx.builders.html import StandaloneHTMLBuilder
from sphinx.environment import BuildEnvironment

from sphinx_npu import sharing
from sphinx_npu.exiting import exit_quickly
from sphinx_npu.ext import compat, foreign_code
from sphinx_npu.ext.compat import speedups
from sphinx_npu.ext.domain import NpuDomain
from sphinx_npu.ext.state import SITE_BUILDERS

#: Python's default of 700 allocations spends a fifth of a build in the collector.
_GC_THRESHOLD = 50_000

#: Takes back what is in force. There is one for the process, as the replaced things are global.
_undo = ExitStack()


def install(app: Sphinx, *arguments: object) -> list[str]:
    """Turn the shortcuts on: before the environment loads, and again for each further build."""
    uninstall()
    atexit.unregister(exit_quickly)
    if not app.config.npu_shortcuts:
        sharing.stop()
        return []
    _undo.callback(gc.set_threshold, *gc.get_threshold())
    gc.set_threshold(0)  # Loading environments and menus makes little garbage.
    if not (foreign_code.in_bodies(app) or app.config.setup):
        atexit.register(exit_quickly)
    speedups.speed_up_docutils(_undo)
    return []


def speed_up_writing(app: Sphinx, builder: Builder) -> None:
    """Cache what the HTML builder repeats, and collect garbage between its pages."""
    is_plain = app.config.npu_shortcuts and not foreign_code.in_bodies(app)
    if is_plain and isinstance(builder, StandaloneHTMLBuilder):
        speedups.speed_up_builder(_undo, builder)
    if app.config.npu_shortcuts and builder.name in SITE_BUILDERS:
        compat.before_resolving(_undo, app.env, partial(forget_last_page, app))


def read_menus_last(app: Sphinx, env: BuildEnvironment, pages: list[str]) -> None:
    """Read the menus last, since before each page Sphinx goes through all toctree entries."""
    navigation = NpuDomain.of(env).build.tree.navigation
    if navigation and app.config.npu_shortcuts:
        pages.sort(
            key=lambda page: (
                page in navigation.places and any(navigation.pages_under(navigation.places[page]))
            )
        )


def uninstall(*arguments: object) -> None:
    """Turn the shortcuts off."""
    _undo.close()


def forget_doctrees(app: Sphinx, *arguments: object) -> None:
    """Drop the doctrees that Sphinx keeps in memory, though it has them on disk."""
    if app.config.npu_shortcuts:
        compat.clear_doctree_caches(app.env)


def forget_last_page(app: Sphinx, *arguments: object) -> None:
    """Free the memory of the previous page."""
    if app.config.npu_shortcuts:
        forget_doctrees(app)
        collect_last_page()


def collect_last_page() -> None:
    """Collect the previous page's doctree, which is quick while the processor still caches it."""
    gc.collect(1)


def resume_collector(app: Sphinx, *arguments: object) -> None:
    """Turn garbage collection back on, for all but what is loaded by now."""
    if app.config.npu_shortcuts:
        gc.freeze()  # What is loaded by now lasts, and need not be looked at again and again.
        _undo.callback(gc.unfreeze)
        gc.set_threshold(_GC_THRESHOLD)
