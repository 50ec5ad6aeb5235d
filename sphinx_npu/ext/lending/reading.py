"""Take pages from the environment of a finished product, as Sphinx does after a parallel read."""

from __future__ import annotations

import pickle
import shutil
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout
from sphinx.application import ENV_PICKLE_FILENAME, Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.util import logging
from sphinx.util.display import status_iterator

from sphinx_npu import sharing
from sphinx_npu.ext.caches import is_whole_pickle
from sphinx_npu.ext.domain import NpuDomain
from sphinx_npu.ext.lending.likeness import Likeness, likeness_of, settings_of
from sphinx_npu.ext.source import filter_page, keep_source
from sphinx_npu.ext.state import SITE_BUILDERS
from sphinx_npu.ext.support import support_shown

logger = logging.getLogger(__name__)

#: Loading an environment takes as long as reading about this share of its pages.
_WORTH_IT = 0.01


@dataclass(frozen=True)
class Offer:
    doctrees: Path
    #: The likeness of each page.
    pages: dict[str, str]


@dataclass(frozen=True)
class Wish:
    likeness: Likeness
    kept_source: str


def setup_reading(app: Sphinx) -> None:
    borrower = _Borrower()
    app.connect("env-before-read-docs", borrower.borrow, priority=990)
    app.connect("env-updated", lambda app, env: borrower.borrowed)
    app.connect("build-finished", borrower.lend, priority=0)


class _Borrower:
    def __init__(self) -> None:
        self.borrowed: list[str] = []
        #: Held by the first product. The others wait for it, rather than do the same work.
        self.first = FileLock(Path(sharing.folder() or "", "first.lock"))

    def borrow(self, app: Sphinx, env: BuildEnvironment, unread: list[str]) -> None:
        if app.builder.name not in SITE_BUILDERS or len(unread) <= _WORTH_IT * len(env.found_docs):
            return
        with suppress(Timeout):
            if not _offers(app):
                self.first.acquire(timeout=0)
                return
        wanted = dict(_wanted(app, unread))
        logger.info("waiting for the first product... [  0%]")  # As a step of the progress.
        with self.first:
            offers = _offers(app)
        _keep_one_of_each_filling(NpuDomain.of(env), wanted, offers)
        while offers:
            offer = max(offers, key=lambda offer: len(_matches(offer, wanted)))
            offers.remove(offer)
            if len(pages := _matches(offer, wanted)) > _WORTH_IT * len(offer.pages):
                self.borrowed += _merge(app, offer, {page: wanted.pop(page) for page in pages})
        unread[:] = sorted({*unread}.difference(self.borrowed))
        logger.info("sphinx_npu: %d pages were read by another product", len(self.borrowed))

    def lend(self, app: Sphinx, exception: Exception | None) -> None:
        records = NpuDomain.of(app.env).pages
        if exception is None and (
            pages := {p: r.likeness for p, r in records.items() if r.likeness}
        ):
            sharing.store(
                _offer_key(app, app.config.npu_target), Offer(Path(app.doctreedir), pages)
            )
        self.first.release()


def _offer_key(app: Sphinx, product: str) -> tuple[object, ...]:
    return "offer", product, settings_of(app.config)


def _offers(app: Sphinx) -> list[Offer]:
    products = NpuDomain.of(app.env).build.target.catalog.products
    return [offer for product in products if (offer := sharing.load(_offer_key(app, product.id)))]


def _wanted(app: Sphinx, pages: list[str]) -> Iterator[tuple[str, Wish]]:
    sources = NpuDomain.of(app.env).build.tree.sources
    for page in status_iterator(pages, "comparing sources... ", "purple", len(pages)):
        if path := sources.pages.get(page):
            reading = filter_page(app, page, sources.text_or_nothing(path).replace("\r\n", "\n"))
            if likeness := likeness_of(app, page, reading.filtered):
                yield page, Wish(likeness, keep_source(app, reading))


def _matches(offer: Offer, wanted: dict[str, Wish]) -> list[str]:
    return [page for page, wish in wanted.items() if offer.pages.get(page) == wish.likeness.page]


def _keep_one_of_each_filling(
    domain: NpuDomain, wanted: dict[str, Wish], offers: list[Offer]
) -> None:
    """A filling is learnt from a page that is really read."""
    offered = sorted({page for offer in offers for page in _matches(offer, wanted)})
    teachers = {wanted[page].likeness.filling: page for page in offered}
    for filling in teachers.keys() - domain.fillings.keys():
        del wanted[teachers[filling]]


def _merge(app: Sphinx, offer: Offer, pages: dict[str, Wish]) -> list[str]:
    env, domain = app.env, NpuDomain.of(app.env)
    names = [ENV_PICKLE_FILENAME, *(f"{page}.doctree" for page in pages)]
    if not all(is_whole_pickle(offer.doctrees / name) for name in names):
        return []
    other = pickle.loads((offer.doctrees / names.pop(0)).read_bytes())
    for name in names:
        (app.doctreedir / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(offer.doctrees / name, app.doctreedir / name)
    for page in pages.keys() & env.all_docs.keys():
        app.events.emit("env-purge-doc", env, page)
        env.clear_doc(page)
    env.merge_info_from(set(pages), other, app)
    for page, wish in pages.items():
        record = domain.pages[page]
        record.filling, record.kept_source = wish.likeness.filling, wish.kept_source
        record.support = support_shown(app, page)
    return list(pages)
