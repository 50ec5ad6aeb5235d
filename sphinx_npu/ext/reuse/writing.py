"""HTML builders that take a page's body and search words from a product that has written it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Set
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, zip_longest
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.builders.dirhtml import DirectoryHTMLBuilder
from sphinx.builders.html import StandaloneHTMLBuilder
from sphinx.search import WordStore

from sphinx_npu import sharing
from sphinx_npu.digests import digest
from sphinx_npu.ext import compat, foreign_code, shortcuts
from sphinx_npu.ext.domain import NpuDomain
from sphinx_npu.ext.html.verdicts import failures_of
from sphinx_npu.ext.progress_events import with_progress
from sphinx_npu.ext.reuse.gaps import EDGE, Warnings, gap
from sphinx_npu.ext.reuse.page_keys import settings_digest
from sphinx_npu.ext.transforms.example_outputs import outputs_of
from sphinx_npu.ext.transforms.references import resolve

#: What a page's context takes from its doctree, besides the body.
_FROM_THE_DOCTREE = ("metatags", "has_maths_elements", "toc")


@dataclass
class RenderedFragment:
    """The HTML and the search words of a page around its gaps, or of what fills them."""

    words: WordStore
    #: As the search shows it.
    title: str = ""
    html: list[str] = field(default_factory=list)
    context: dict[str, Any] = field(default_factory=dict)
    images: dict[str, str] = field(default_factory=dict)


def setup_writing(app: Sphinx) -> None:
    """Replace the `html` and `dirhtml` builders by ones that reuse bodies."""
    app.add_builder(ReusingBuilder, override=True)
    app.add_builder(ReusingDirectoryBuilder, override=True)
    app.connect("write-started", _note_needs)


def _note_needs(app: Sphinx, builder: object) -> None:
    if isinstance(builder, ReusingBuilder):
        builder.needs_doctrees = bool(foreign_code.in_frames(app))


class ReusingBuilder(StandaloneHTMLBuilder):
    """Writes a page from another product's rendered body where it can, and else in full."""

    needs_doctrees = False

    def init(self) -> None:
        super().init()
        self.warnings = Warnings()
        self.fillings: dict[str, RenderedFragment] = {}
        #: The parts of the page that is being written in full.
        self.parts: tuple[RenderedFragment, RenderedFragment] | None = None

    def write_documents(self, docnames: Set[str]) -> None:
        records = NpuDomain.of(self.env).pages
        # Code that asks for a page's doctree must get it.
        wanted = () if self.needs_doctrees else sorted(docnames)
        shared = [page for page in wanted if sharing.run_cache().holds(self._key(page))]
        # Each statement is written once, in a page that is written in full.
        samples = {records[page].filling: page for page in shared}
        self._write_in_full({*docnames}.difference(shared) | {*samples.values()})
        shared = sorted({*shared}.difference(samples.values()))
        steps = with_progress(shared, "writing shared pages")
        self._write_in_full({page for page in steps if not self._write_from_parts(page)})

    def _write_in_full(self, pages: Set[str]) -> None:
        if pages:
            super().write_documents(pages)

    def _write_from_parts(self, page: str) -> bool:
        own: RenderedFragment | None = sharing.run_cache().load(self._key(page))
        filling = self.fillings.get(NpuDomain.of(self.env).pages[page].filling)
        if own is None or filling is None:
            return False
        shortcuts.collect_last_page()
        self.images |= own.images
        self.current_docname = page
        self._index(page, own, filling)
        body = "".join(chain.from_iterable(zip_longest(own.html, filling.html, fillvalue="")))
        # Without a table of contents, Sphinx spends no time on rendering one.
        toc = self.env.tocs.pop(page)
        context = self.get_doc_context(page, body, "")
        self.env.tocs[page] = toc
        super().handle_page(page, context | own.context)
        return True

    def index_page(self, pagename: str, doctree: nodes.document, title: str) -> None:
        if not NpuDomain.of(self.env).pages[pagename].key or self.indexer is None:
            return super().index_page(pagename, doctree, title)
        gaps = [(each, each.children) for each in doctree.findall(gap)]
        inside = nodes.container("", *(child.deepcopy() for _, filled in gaps for child in filled))
        for each, _ in gaps:
            each.children = []
        own, filling = (
            RenderedFragment(compat.words_of(self.indexer, node)) for node in (doctree, inside)
        )
        for each, filled in gaps:
            each.children = filled
        addresses = (image["uri"] for image in doctree.findall(nodes.image))
        own.images = {each: self.images[each] for each in addresses if each in self.images}
        own.title, self.parts = title, (own, filling)
        return self._index(pagename, own, filling)

    def _index(self, page: str, own: RenderedFragment, filling: RenderedFragment) -> None:
        around, inside = own.words, filling.words
        # The only title in a gap is the notice's, which stands right under the page's.
        titles = [*around.titles[:1], *inside.titles, *around.titles[1:]]
        words = WordStore(
            around.words + inside.words, titles, around.title_words + inside.title_words
        )
        with compat.given_words(self.indexer, words) as doctree:
            super().index_page(page, doctree, own.title)

    def handle_page(self, pagename: str, addctx: dict[str, Any], *args: Any, **kwargs: Any) -> None:
        if self.parts:
            (own, filling), pieces = self.parts, addctx["body"].split(EDGE)
            own.html, filling.html = pieces[::2], pieces[1::2]
            own.context = {name: addctx[name] for name in _FROM_THE_DOCTREE if name in addctx}
            addctx["body"] = "".join(pieces)
            if not failures_of((domain := NpuDomain.of(self.env)).build, pagename):
                self.fillings[domain.pages[pagename].filling] = filling
            if not self.warnings.seen and (key := self._key(pagename)):
                sharing.run_cache().store(key, own)
        self.parts = None
        super().handle_page(pagename, addctx, *args, **kwargs)
        self.warnings.forget()

    def _key(self, page: str) -> tuple[object, ...]:
        """Return a key for all that a page's body is made from, or () if that is not known."""
        return self._keys.get(page, ())

    @cached_property
    def _keys(self) -> dict[str, tuple[object, ...]]:
        env, settings = self.env, settings_digest(self.config)
        titles = {page: digest(title.pformat()) for page, title in env.titles.items()}
        pictures = defaultdict(list)
        for file, (pages, name) in sorted(env.images.items()):
            for page in pages:
                pictures[page].append((file, name))
        keys: dict[str, tuple[object, ...]] = {}
        build = NpuDomain.of(env).build
        for page, record in NpuDomain.of(env).pages.items() if build.shares_pages else ():
            links = [
                (link.destination, resolve(env, link.destination, page)) for link in record.links
            ]
            # A name that we leave to MyST may be found on any page.
            # A mark may stand in a gap, whose filling other pages take.
            is_plain = record.key and not (failures_of(build, page) or outputs_of(build, page))
            if is_plain and all(to.is_ours and (seen or not to.name) for to, seen in links):
                ends = [(seen, titles.get((seen or to).page or "")) for to, seen in links]
                numbers = env.toc_secnumbers.get(page), env.toc_fignumbers.get(page)
                keys[page] = (
                    "body",
                    digest(settings, record.key, ends, pictures[page], numbers),
                )
        return keys


class ReusingDirectoryBuilder(ReusingBuilder, DirectoryHTMLBuilder):
    name = "dirhtml"
