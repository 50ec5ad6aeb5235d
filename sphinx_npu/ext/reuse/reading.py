"""Take pages from the environment of a finished product, as Sphinx does after a parallel read."""

from __future__ import annotations

import pickle
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from sphinx.application import ENV_PICKLE_FILENAME, Sphinx
from sphinx.environment import BuildEnvironment

from sphinx_npu import sharing
from sphinx_npu.ext.domain import NpuDomain
from sphinx_npu.ext.html.support_notices import support_shown
from sphinx_npu.ext.progress_events import with_progress
from sphinx_npu.ext.reading.damaged_doctrees import is_whole_pickle
from sphinx_npu.ext.reading.source_text import filter_page, keep_source
from sphinx_npu.ext.reuse.page_keys import PageKey, key_of, settings_digest

#: Loading an environment takes as long as reading about this share of its pages.
_WORTH_LOADING = 0.01


class _Finished(NamedTuple):
    """What a product leaves for those that start after it."""

    doctrees: Path
    keys: dict[str, str]


def setup_reading(app: Sphinx) -> None:
    """Connect the handlers that take pages from finished products, and offer ours."""
    taken: list[str] = []
    app.connect("env-before-read-docs", lambda *event: taken.extend(_take(*event)), priority=990)
    app.connect("env-updated", lambda app, env: taken)
    app.connect("build-finished", _note_finished, priority=0)


def _note_finished(app: Sphinx, exception: Exception | None) -> None:
    if not exception and NpuDomain.of(app.env).build.shares_pages:
        keys = {page: state.key for page, state in NpuDomain.of(app.env).pages.items() if state.key}
        name = "finished", app.config.npu_target, settings_digest(app.config)
        sharing.run_cache().store(name, _Finished(Path(app.doctreedir), keys))


def _take(app: Sphinx, env: BuildEnvironment, unread: list[str]) -> list[str]:
    """Take the pages that a finished product read alike out of `unread`, and return them."""
    domain, settings = NpuDomain.of(env), settings_digest(app.config)
    names = (("finished", each.id, settings) for each in domain.build.target.catalog.products)
    others: list[_Finished] = list(filter(None, map(sharing.run_cache().load, names)))
    least = _WORTH_LOADING * len(env.found_docs)
    if not others or len(unread) <= least or not domain.build.shares_pages:
        return []
    wanted, taken = dict(_keys(app, unread)), list[str]()

    def alike(other: _Finished) -> dict[str, PageKey]:
        return {page: key for page, key in wanted.items() if other.keys.get(page) == key.page}

    # Each statement is read once, in a page that is read in full.
    samples = {key.filling: page for other in others for page, key in sorted(alike(other).items())}
    for filling in samples.keys() - domain.fillings.keys():
        del wanted[samples[filling]]
    for other in sorted(others, key=lambda each: -len(alike(each))):
        if len(pages := alike(other)) > least and _merge(app, other.doctrees, pages):
            taken += pages
            wanted = {page: key for page, key in wanted.items() if page not in pages}
    unread[:] = sorted({*unread}.difference(taken))
    return taken


def _keys(app: Sphinx, pages: list[str]) -> Iterator[tuple[str, PageKey]]:
    build = NpuDomain.of(app.env).build
    for page in with_progress(pages, "comparing sources"):
        if path := build.sources.pages.get(page):
            text = build.sources.text_or_nothing(path).replace("\r\n", "\n")
            build.filtered_ahead[page] = text, (reading := filter_page(app, page, text))
            if key := key_of(app, page, reading.filtered):
                yield page, key


def _merge(app: Sphinx, doctrees: Path, pages: dict[str, PageKey]) -> bool:
    """Copy pages from another product's doctrees. Return False if its files are damaged."""
    env, domain = app.env, NpuDomain.of(app.env)
    names = [ENV_PICKLE_FILENAME, *(f"{page}.doctree" for page in pages)]
    if not all(is_whole_pickle(doctrees / name) for name in names):
        return False
    other = pickle.loads((doctrees / names.pop(0)).read_bytes())
    for name in names:
        (app.doctreedir / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(doctrees / name, app.doctreedir / name)
    for page in pages.keys() & env.all_docs.keys():
        app.events.emit("env-purge-doc", env, page)
        env.clear_doc(page)
    env.merge_info_from(set(pages), other, app)
    for page, key in pages.items():
        state = domain.pages[page]
        state.filling, state.support = key.filling, support_shown(app, page)
        state.kept_source = keep_source(app, domain.build.filtered_ahead.pop(page)[1])
    return True
