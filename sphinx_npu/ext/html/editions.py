"""A site in two languages: each page's frame, the link to its counterpart, and its search page."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import sphinx
from markupsafe import Markup
from sphinx.application import Sphinx
from sphinx.locale import get_translator
from sphinx.util.nodes import clean_astext

from sphinx_npu.ext import compat
from sphinx_npu.ext.domain import NpuDomain, _
from sphinx_npu.ext.page_language import use_language
from sphinx_npu.ext.state import SITE_BUILDERS, Build
from sphinx_npu.project.languages import EN, NAMES, ZH, locale_of
from sphinx_npu.project.layout import COVERAGE, MATRIX

#: The generated pages that each edition has for itself.
_SEARCH = "search"
_OWN_PAGES = _SEARCH, MATRIX, COVERAGE


def note_fronts(app: Sphinx, env: object) -> None:
    build, root = NpuDomain.of(app.env).build, app.config.root_doc
    if not build.sources.is_bilingual:
        return
    roots = build.navigation.roots if build.navigation else {}
    found = {edition(build, root): root} | {each: str(e.page) for each, e in roots.items()}
    for page in sorted(app.env.all_docs, key=lambda page: (page.count("/"), page)):
        found.setdefault(edition(build, page), page)
    build.fronts = found


def edition(build: Build, page: str) -> str:
    generated = build.generated.get(page)
    return generated[1] if generated else build.sources.editions.of(page)


def own_page(app: Sphinx, name: str, its_edition: str) -> str:
    """The name of a generated page in an edition."""
    is_first = its_edition == edition(NpuDomain.of(app.env).build, app.config.root_doc)
    return name if is_first else f"{name}-{its_edition}"


def each_own_page(app: Sphinx, name: str) -> Iterator[str]:
    """Its name in each edition, while that one's language is in use."""
    build, language = NpuDomain.of(app.env).build, app.config.language
    for each in build.fronts or [""]:
        use_language(app, locale_of(each, language) if each else language)
        yield own_page(app, name, each) if each else name
    use_language(app, language)


def edition_searched(app: Sphinx, page: str) -> str | None:
    """The edition whose search page this is, if it is one. A site of one language has ""."""
    editions = {own_page(app, _SEARCH, each): each for each in NpuDomain.of(app.env).build.fronts}
    return None if page in app.env.all_docs else (editions or {_SEARCH: ""}).get(page)


def search_pages(app: Sphinx) -> Iterator[tuple[str, dict[str, Any], str]]:
    has_search = app.builder.name in SITE_BUILDERS and getattr(app.builder, "search", False)
    for each in list(NpuDomain.of(app.env).build.fronts)[1:] if has_search else ():
        if (name := own_page(app, _SEARCH, each)) not in app.env.all_docs:
            yield name, {}, "search.html"


def set_frame(
    app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: object
) -> None:
    build = NpuDomain.of(app.env).build
    if app.builder.name not in SITE_BUILDERS:
        return
    generated = {own_page(app, n, each): (n, each) for each in build.fronts for n in _OWN_PAGES}
    is_document = page in app.env.all_docs
    if is_document or page not in generated:
        kind, own = "", edition(build, page if is_document else app.config.root_doc)
        use_language(app, build.language_of(page))
    else:
        kind, own = generated[page]
        use_language(app, locale_of(own, app.config.language))
    if build.language != app.config.language:
        _translate(app, context, is_search=kind == _SEARCH)
    if len(build.fronts) < 2:
        return
    _lead_home(app, context, own)
    _keep_neighbours_inside(app, page, context, own)
    if kind == _SEARCH:
        context["pagename"] = _SEARCH  # Or PyData would load the search's scripts twice.
    for other in build.fronts.keys() - {own} if is_document or kind in {MATRIX, COVERAGE} else ():
        twin = _counterpart(app, page, own, other) if is_document else own_page(app, kind, other)
        _add_switch(context, twin, other, build.fronts[other])
        if twin:
            _add_alternates(app, context, {own: page, other: twin})


def _translate(app: Sphinx, context: dict[str, Any], *, is_search: bool) -> None:
    language, translator = NpuDomain.of(app.env).build.language, get_translator()
    context["language"] = language.replace("_", "-")
    context["gettext"], context["ngettext"] = translator.gettext, translator.ngettext
    scripts = context.get("script_files", [])
    scripts[:] = [
        s for s in scripts if not str(getattr(s, "filename", "")).endswith("/translations.js")
    ]
    words = Path(sphinx.__file__).with_name("locale") / language / "LC_MESSAGES/sphinx.js"
    if is_search and words.is_file():
        app.add_js_file(None, body=words.read_text("utf-8"))


def _lead_home(app: Sphinx, context: dict[str, Any], own: str) -> None:
    """The site's name, and the links to its front page and its search, are the edition's."""
    build, config = NpuDomain.of(app.env).build, app.config
    if build.fronts[own] == config.root_doc:
        return
    if build.navigation and own in build.navigation.roots:
        context["master_doc"] = context["root_doc"] = build.fronts[own]
    pathto, search = context["pathto"], own_page(app, _SEARCH, own)
    context["pathto"] = lambda name, *more, **options: pathto(
        search if name == _SEARCH else name, *more, **options
    )
    if config.npu_forge and not compat.is_set(config, "project"):
        for key in {"project", "docstitle", "shorttitle"} & context.keys():
            context[key] = context[key].replace(config.project, build.project.name(own))


def _keep_neighbours_inside(app: Sphinx, page: str, context: dict[str, Any], own: str) -> None:
    """Sphinx has one reading order, in which one edition follows the other."""
    navigation = NpuDomain.of(app.env).build.navigation
    if not navigation or page not in navigation.places:
        return
    links = {"prev": navigation.previous.get(page), "next": navigation.next.get(page)}
    for name, other in links.items():
        title = other and Markup.escape(clean_astext(app.env.titles[other]))
        context[name] = other and {"link": context["pathto"](other), "title": title}
    context["rellinks"] = [
        link
        for link in context.get("rellinks", ())
        if link[2] not in {"N", "P"} or link[0] in links.values()
    ]
    front = context["pathto"](navigation.roots[own].page)
    context["parents"] = [each for each in context.get("parents", ()) if each["link"] != front]


def _counterpart(app: Sphinx, page: str, own: str, other: str) -> str | None:
    build = NpuDomain.of(app.env).build
    twin = build.sources.editions.counterparts.get(page)
    if twin is None and build.navigation:
        is_front = page == build.fronts[own] and other in build.navigation.roots
        twin = build.fronts[other] if is_front else build.navigation.twin_fronts.get(page)
    return twin if twin in app.env.all_docs else None


def _add_alternates(app: Sphinx, context: dict[str, Any], pages: dict[str, str]) -> None:
    """List each edition's page for search engines, which want the page itself and whole URLs."""
    link, base = Markup('\n<link rel="alternate" hreflang="{}" href="{}">'), app.config.html_baseurl
    for each, page in pages.items():
        url = base + app.builder.get_target_uri(page) if base else context["pathto"](page)
        alternate = link.format(locale_of(each).replace("_", "-"), url)
        context["metatags"] = f"{context.get('metatags', '')}{alternate}"


def _add_switch(context: dict[str, Any], twin: str | None, other: str, front: str) -> None:
    pathto: Callable[[str], str] = context["pathto"]
    values = {"language": locale_of(other).replace("_", "-"), "name": NAMES[other]}
    if twin:
        values["url"] = pathto(twin)
        link = '<a href="{url}" hreflang="{language}" lang="{language}">{name}</a>'
    else:
        lacks = {
            EN: _("This page has no English version."),
            ZH: _("This page has no Chinese version."),
        }
        homes = {EN: "English home", ZH: "中文首页"}
        values |= {"url": pathto(front), "name": homes[other], "lacks": str(lacks[other])}
        link = '<span>{lacks}</span> <a href="{url}" lang="{language}">{name}</a>'
    switch = Markup(f'<nav class="npu-language" aria-label="{{label}}">{link}</nav>\n')
    context["body"] = f"{switch.format(label=_('Language'), **values)}{context.get('body', '')}"
