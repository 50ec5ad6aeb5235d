"""With `numfig`, count only the figures, tables and listings that the builder shows."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from typing import Any

from docutils import nodes
from jinja2 import TemplateSyntaxError
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.transforms.post_transforms import SphinxPostTransform
from sphinx.util.tags import Tags

from sphinx_npu.ext import compat
from sphinx_npu.ext.domain import NpuDomain


class FigureCount:
    """Keeps what an `only` leaves out from Sphinx, while that assigns the numbers."""

    def __init__(self) -> None:
        self._undo = ExitStack()

    def start(self, app: Sphinx, env: BuildEnvironment) -> list[str]:
        if app.config.numfig:
            compat.edit_loaded_doctrees(self._undo, env, partial(_empty_unshown, app.builder.tags))
        return []

    def finish(self, app: Sphinx, env: BuildEnvironment) -> list[str]:
        self._undo.close()
        return []


class DropUnshownNumbers(SphinxPostTransform):
    """Drops the `numref`s that the builder leaves out, whose figures may have no number."""

    default_priority = 7  # Before Sphinx resolves them.

    def run(self, **kwargs: Any) -> None:
        tags = NpuDomain.of(self.env).build.builder.tags
        for only in _unshown(self.document, tags) if self.config.numfig else ():
            for link in list(only.findall(addnodes.pending_xref)):
                if link.get("reftype") == "numref":
                    link.replace_self(link[0])


def _empty_unshown(tags: Tags, doctree: nodes.document) -> None:
    for only in _unshown(doctree, tags):
        only[:] = list(only.findall(addnodes.toctree))  # Their pages are written all the same.


def _unshown(doctree: nodes.document, tags: Tags) -> Iterator[addnodes.only]:
    for only in doctree.findall(addnodes.only):
        try:
            is_shown = tags.eval_condition(only["expr"])
        except (TemplateSyntaxError, ValueError):
            continue  # Sphinx reports it, and shows the text.
        if not is_shown:
            yield only
