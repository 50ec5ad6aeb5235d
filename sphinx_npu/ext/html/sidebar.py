"""A sidebar whose size does not depend on the site's: the path to the page, and its neighbours."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from html import escape
from itertools import chain, groupby, islice, zip_longest
from typing import Any
from urllib.parse import quote, unquote

from sphinx.application import Sphinx
from sphinx.builders import Builder
from sphinx.util.nodes import clean_astext

from sphinx_npu.ext.domain import NpuDomain, _
from sphinx_npu.ext.html.editions import edition
from sphinx_npu.ext.state import SITE_BUILDERS
from sphinx_npu.markdown.urls import is_remote
from sphinx_npu.project.languages import edition_of
from sphinx_npu.project.navigation.entries import Entry, Navigation

#: A navigation of up to this many entries is shown whole.
_WHOLE = 60
#: Of a longer list, this many entries around the current one are shown.
_WINDOW = 30
#: Stands for entries that Furo has no need to see.
_GAP = "<!--npu-->"
_LINK = re.compile(r'<a class="([^"]*)" href="([^"]*)"')
_CAPTION = (
    '<p class="caption" role="heading" aria-level="2"><span class="caption-text">{}</span></p>\n'
)


def replace_toctree(
    app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: object
) -> None:
    """Give the theme our sidebar, or else add the unlisted pages to Sphinx's own."""
    if "toctree" in context and (sidebar := _sidebar_of(app, page)):
        context["toctree"] = sidebar
    elif "toctree" in context and app.builder.name in SITE_BUILDERS:
        listed, build = context["toctree"], NpuDomain.of(app.env).build
        unlisted = build.unlisted or Navigation({})
        more = "".join(
            Sidebar(app, unlisted, root, page).html() for root in unlisted.roots.values()
        )
        context["toctree"] = lambda **options: _marked(app, page, listed(**options) or "") + more


def _marked(app: Sphinx, page: str, toctree: str) -> str:
    """Mark the unsupported pages in the HTML of Sphinx's own toctree."""
    build, uri = NpuDomain.of(app.env).build, app.builder.get_relative_uri
    lacking = {escape(uri(page, other)) or "#" for other in build.unsupported}

    def marked(link: re.Match[str]) -> str:
        return _opening(link[1], f' href="{link[2]}"', is_lacking=link[2] in lacking)

    return _LINK.sub(marked, toctree) if lacking else toctree


def _opening(classes: str, address: str, *, is_lacking: bool) -> str:
    """Return a link's tag up to its `>`, with the attributes in Furo's order."""
    if not is_lacking:
        return f'<a class="{classes}"{address}'
    mark, title = escape(str(_("unsupported"))), escape(str(_("Not supported")))
    return f'<a class="{classes} npu-lacking" data-mark="{mark}"{address} title="{title}"'


def _sidebar_of(app: Sphinx, page: str) -> Sidebar | None:
    build = NpuDomain.of(app.env).build
    if build.navigation is None or app.builder.name == "singlehtml":
        return None
    roots, is_document = build.navigation.roots, page in app.env.all_docs
    root = roots.get(edition(build, page) if is_document else edition_of(build.language))
    if root is None and build.tree.navigation:
        root = next(iter(roots.values()))
    return Sidebar(app, build.navigation, root, page) if root else None


def give_furo_outline(
    app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: object
) -> None:
    """Have the sidebar give Furo only its outline, without the closed entries.

    Furo parses each distinct sidebar and caches it, and neighbouring pages have one outline.
    """
    sidebar = context.get("toctree")
    if isinstance(sidebar, Sidebar) and app.config.npu_shortcuts and "furo" in app.extensions:
        sidebar.gaps = []


def fill_furo_tree(
    app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: object
) -> None:
    """Put the closed entries back into what Furo made of the outline."""
    sidebar = context.get("toctree")
    if isinstance(sidebar, Sidebar) and sidebar.gaps is not None:
        outline = context.get("furo_navigation_tree", "").split(_GAP)
        pieces = zip_longest(outline, sidebar.gaps, fillvalue="")
        context["furo_navigation_tree"] = "".join(chain.from_iterable(pieces))
        sidebar.gaps = None


def replace_pydata_navigation(
    app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: object
) -> None:
    """Give the PyData theme our sidebar, in place of the navigation that it generates."""
    if "generate_toctree_html" in context and (own := _sidebar_of(app, page)):
        sidebar = own.html("nav bd-sidenav")
        context["generate_toctree_html"] = lambda *kind, **options: sidebar
        context["suppress_sidebar_toctree"] = lambda *depth, **options: not sidebar
        context["generate_header_nav_html"] = lambda *count, **options: ""


def _classes(entry: Entry) -> str:
    return f"toctree-l{entry.level}" + " npu-branch" * bool(entry.children)


@lru_cache(maxsize=8)
def _hrefs_from(builder: Builder, folder: str) -> dict[str, str]:
    """Return the cache of relative addresses that the pages of one folder share."""
    return {}


class Sidebar:
    """Renders one page's sidebar, with the classes of Sphinx's toctree, which themes style."""

    def __init__(self, app: Sphinx, navigation: Navigation, root: Entry, page: str) -> None:
        self.app = app
        self.page = page
        self.root = root
        self.places, self.branches = navigation.places, NpuDomain.of(app.env).build.branches
        self.is_whole = len(list(islice(self.root.walk(), _WHOLE + 2))) <= _WHOLE + 1
        self.hrefs = _hrefs_from(app.builder, app.builder.get_target_uri(page).rpartition("/")[0])
        self.path: list[Entry] = []
        entry = navigation.places.get(page)
        while entry:
            self.path.append(entry)
            entry = entry.parent
        #: While this is a list, only the outline is given, and what it leaves out is put here.
        self.gaps: list[str] | None = None

    def __call__(self, **options: object) -> str:
        """Render the sidebar when a template calls `toctree()`."""
        if self.gaps:
            self.gaps.clear()
        return self.html()

    def html(self, classes: str = "") -> str:
        parts: list[str] = []
        for is_caption, run in groupby(self.root.children, lambda entry: entry.is_caption):
            entries = list(run)
            for caption in entries if is_caption else ():
                parts.append(_CAPTION.format(escape(caption.title)))
                parts += self._list(caption.children, classes)
            parts += [] if is_caption else self._list(entries, classes)
        return "".join(parts)

    def _list(self, entries: list[Entry], classes: str = "") -> Iterator[str]:
        if not entries:
            return
        places = (
            e.position - entries[0].position for e in self.path if e.parent is entries[0].parent
        )
        here = next((place for place in places if 0 <= place < len(entries)), None)
        start, end = 0, len(entries)
        if not self.is_whole:
            start = max(0, min((here or 0) - _WINDOW // 2, end - _WINDOW))
            end = min(end, start + _WINDOW)
        classes = f"{classes} {'current' if here is not None else ''}".strip()
        yield f'<ul class="{classes}">\n' if classes else "<ul>\n"
        closed = [self._more(entries[:start], entries[start - 1])] if start else []
        for entry in entries[start:end]:
            if entry in self.path or (self.is_whole and entry.children):
                yield self._gap(closed)
                yield from self._open_item(entry)
                closed = []
            else:
                closed.append(self.closed_item(entry))
        if end < len(entries):
            closed.append(self._more(entries[end:], entries[end]))
        yield self._gap(closed)
        yield "</ul>\n"

    def _gap(self, parts: list[str]) -> str:
        if self.gaps is None:
            return "".join(parts)
        self.gaps.append("".join(parts))
        return _GAP

    def closed_item(self, entry: Entry) -> str:
        branch = self.branches.get(entry)
        data = f' data-branch="{branch.name}"' if branch else ""
        return f'<li class="{_classes(entry)}"{data}>{self._link(entry)}</li>\n'

    def _open_item(self, entry: Entry) -> Iterator[str]:
        yield f'<li class="{_classes(entry)}{" current active" if entry in self.path else ""}">'
        yield self._link(entry) if entry.children else self._gap([self._link(entry)])
        yield from self._list(entry.children)
        yield "</li>\n"

    def _link(self, entry: Entry) -> str:
        is_current = self.path[:1] == [entry]
        href = "#" if is_current else self._href(entry)
        title = entry.title or (entry.page and clean_astext(self.app.env.titles[entry.page]))
        kind = "external" if href and entry.address and not entry.children else "internal"
        classes = ("current " if is_current else "") + f"reference {kind}"
        address = f' href="{escape(href)}"' if href else ""
        is_lacking = entry.page in NpuDomain.of(self.app.env).build.unsupported
        opening = _opening(classes, address, is_lacking=is_lacking)
        return f"{opening}>{escape(title or '', quote=False)}</a>"

    def _more(self, entries: list[Entry], nearest: Entry) -> str:
        """Render a "… 12 more" item, which links to the nearest until a script expands it."""
        has_own = self.places.get(nearest.page or "") is nearest
        href = escape(self._page_href(str(nearest.page) if has_own else nearest.menu))
        link = f'<a class="reference internal" href="{href}">… {_("%d more") % len(entries)}</a>'
        data, start = "", entries[0].position
        if branch := nearest.parent and self.branches.get(nearest.parent):
            end = start + len(entries)
            data = f' data-branch="{branch.name}" data-end="{end}" data-start="{start}"'
        return f'<li class="toctree-l{nearest.level} npu-more"{data}>{link}</li>\n'

    def _href(self, entry: Entry) -> str | None:
        domain = NpuDomain.of(self.app.env)
        if entry.page:
            anchor = domain.pages[entry.page].anchors.get(unquote(entry.anchor))
            href = self._page_href(entry.page)
            return f"{href.rstrip('#')}#{quote(anchor)}" if anchor else href
        if entry.children:
            pages = (inner.page for inner in entry.walk() if inner.page)
            return self._page_href(next(pages, entry.menu))
        address, repository = entry.address or "", domain.build.project.repository
        if is_remote(address):
            return address if address.startswith(("http:", "https:", "mailto:", "//")) else None
        return repository.url_of(domain.build.sources.resolver.link(entry.menu, address).file)

    def _page_href(self, page: str) -> str:
        if page == self.page:
            return "#"
        if page not in self.hrefs:
            self.hrefs[page] = self.app.builder.get_relative_uri(self.page, page) or "#"
        return self.hrefs[page]
