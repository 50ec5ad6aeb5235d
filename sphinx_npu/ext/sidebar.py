"""A sidebar whose size does not depend on the site's: the path to the page, and its neighbours."""

from __future__ import annotations

from collections.abc import Iterator
from html import escape
from itertools import islice
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from sphinx.application import Sphinx
from sphinx.util.nodes import clean_astext

from sphinx_npu.dialect.addresses import is_remote
from sphinx_npu.ext.domain import NpuDomain, _
from sphinx_npu.markers.menus import Entry, Navigation

#: A navigation of up to this many entries is shown whole.
_WHOLE = 60
#: Of a longer list, this many entries around the current one are shown.
_WINDOW = 30


def setup_sidebar(app: Sphinx) -> None:
    # Furo calls `toctree` at 500, and PyData defines its own functions there.
    app.connect("html-page-context", _replace_toctree, priority=400)
    app.connect("html-page-context", _replace_pydata_navigation, priority=600)


def _replace_toctree(
    app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: object
) -> None:
    navigation = NpuDomain.of(app.env).build.tree.navigation
    if navigation and app.builder.name != "singlehtml":
        context["toctree"] = lambda **options: _Sidebar(app, navigation, page).html()


def _replace_pydata_navigation(
    app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: object
) -> None:
    navigation = NpuDomain.of(app.env).build.tree.navigation
    if navigation and "generate_toctree_html" in context:
        sidebar = _Sidebar(app, navigation, page).html("nav bd-sidenav")
        context["generate_toctree_html"] = lambda *kind, **options: sidebar
        context["suppress_sidebar_toctree"] = lambda *depth, **options: not sidebar
        context["generate_header_nav_html"] = lambda *count, **options: ""


class _Sidebar:
    """Has the classes of Sphinx's own toctree, which the themes style."""

    def __init__(self, app: Sphinx, navigation: Navigation, page: str) -> None:
        self.app = app
        self.page = page
        self.root = navigation.root
        self.is_whole = len(list(islice(self.root.walk(), _WHOLE + 2))) <= _WHOLE + 1
        self.path: list[Entry] = []
        entry = navigation.places.get(page)
        while entry:
            self.path.append(entry)
            entry = entry.parent

    def html(self, classes: str = "") -> str:
        return "".join(self._list(self.root, 1, classes))

    def _list(self, parent: Entry, level: int, classes: str = "") -> Iterator[str]:
        if not parent.children:
            return
        here = next((entry.position for entry in self.path if entry.parent is parent), None)
        start, end = 0, len(parent.children)
        if not self.is_whole:
            start = max(0, min((here or 0) - _WINDOW // 2, end - _WINDOW))
            end = min(end, start + _WINDOW)
        classes = f"{classes} {'current' if here is not None else ''}".strip()
        yield f'<ul class="{classes}">\n' if classes else "<ul>\n"
        if start:
            yield self._more(parent, start, level)
        for entry in parent.children[start:end]:
            yield from self._item(entry, level)
        if end < len(parent.children):
            yield self._more(parent, len(parent.children) - end, level)
        yield "</ul>\n"

    def _item(self, entry: Entry, level: int) -> Iterator[str]:
        on_path = entry in self.path
        is_open = on_path or self.is_whole
        classes = f"toctree-l{level}" + (" current active" if on_path else "")
        classes += " npu-closed" if entry.children and not is_open else ""
        is_current = self.path[:1] == [entry]
        href = "#" if is_current else self._href(entry)
        title = entry.title or (entry.page and clean_astext(self.app.env.titles[entry.page]))
        kind = "external" if href and entry.address and not entry.children else "internal"
        link_classes = ("current " if is_current else "") + f"reference {kind}"
        address = f' href="{escape(href)}"' if href else ""
        yield f'<li class="{classes}"><a class="{link_classes}"{address}>{escape(title or "")}</a>'
        if is_open:
            yield from self._list(entry, level + 1)
        yield "</li>\n"

    def _more(self, parent: Entry, count: int, level: int) -> str:
        """Leads to the menu, which lists them all."""
        href = escape(self._page_href(parent.children[0].menu))
        text = _("%d more") % count
        link = f'<a class="reference internal" href="{href}">… {text}</a>'
        return f'<li class="toctree-l{level} npu-more">{link}</li>\n'

    def _href(self, entry: Entry) -> str | None:
        domain = NpuDomain.of(self.app.env)
        if entry.page:
            anchor = domain.pages[entry.page].anchors.get(unquote(entry.anchor))
            href = self._page_href(entry.page)
            return f"{href.rstrip('#')}#{quote(anchor)}" if anchor else href
        if entry.children:
            pages = (inner.page for inner in entry.walk() if inner.page)
            return self._page_href(next(pages, entry.menu))
        address, repository = entry.address or "", domain.build.repository
        if is_remote(address):
            return address if address.startswith(("http:", "https:", "mailto:", "//")) else None
        menu = Path(self.app.env.doc2path(entry.menu))
        return repository.url_of(repository.locate(address, menu, Path(self.app.srcdir)))

    def _page_href(self, page: str) -> str:
        return self.app.builder.get_relative_uri(self.page, page) or "#"
