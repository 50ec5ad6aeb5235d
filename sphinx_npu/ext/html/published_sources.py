"""What the HTML builders publish besides pages: sources, downloads, the index and a redirect."""

from __future__ import annotations

from html import escape
from pathlib import Path
from typing import Any
from urllib.parse import quote

from sphinx.application import Sphinx
from sphinx.builders.html import StandaloneHTMLBuilder

from sphinx_npu.ext import compat
from sphinx_npu.ext.domain import NpuDomain
from sphinx_npu.ext.reading.source_text import filtered_source
from sphinx_npu.ext.reporting import report
from sphinx_npu.ext.state import SITE_BUILDERS
from sphinx_npu.files import with_charset
from sphinx_npu.filter.notebook import is_notebook
from sphinx_npu.filter.select import select
from sphinx_npu.project.reading import file_text
from sphinx_npu.site.export.files_for_product import page_text
from sphinx_npu.site.templating import STATIC, STYLES

_SIGNATURE = '<meta name="generator" content="sphinx_npu">'
_REDIRECT = """<!DOCTYPE html>
<meta charset="utf-8">
{signature}
<meta http-equiv="refresh" content="0; url={url}">
<title>{title}</title>
<a href="{url}">{title}</a>
"""


def prepare_builder(app: Sphinx) -> None:
    """Add our styles and scripts, and take over the copying of sources."""
    if isinstance(app.builder, StandaloneHTMLBuilder):
        app.config.html_static_path = [*app.config.html_static_path, str(STATIC)]
        for name in STYLES:
            app.add_css_file(name, priority=700)
        if app.config.npu_forge and app.config.html_theme == "furo":
            app.add_css_file("sphinx_npu_furo.css", priority=700)
        if app.builder.name in SITE_BUILDERS:
            for name in ("sphinx_npu.js", "sphinx_npu_place.js", "sphinx_npu_sidebar.js"):
                app.add_js_file(name, loading_method="defer")
            compat.stop_copying_sources(app.builder)


def filter_change_sources(app: Sphinx) -> None:
    """Give the `changes` builder the filtered sources, since it publishes every page's."""

    def filtered() -> dict[str, Path]:
        records = NpuDomain.of(app.env).pages.items()
        return {page: filtered_source(app.env, page) for page, r in records if r.kept_source}

    if app.builder.name == "changes":
        compat.replace_sources(app.builder, filtered)


def link_source(
    app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: object
) -> None:
    """Publish and link a page's filtered source, where Sphinx would copy every product's text."""
    domain = NpuDomain.of(app.env)
    if page in domain.build.generated:
        context["sourcename"] = context["page_source_suffix"] = ""
    if page not in domain.pages or page in domain.build.generated:
        return
    record, original = domain.pages[page], Path(app.env.doc2path(page))
    if app.config.npu_forge and (url := domain.build.project.repository.url_of(original)):
        context["theme_source_view_link"] = context.get("theme_source_view_link") or url
    if not context.get("sourcename"):
        return
    copy = Path(app.outdir, "_sources", context["sourcename"])
    if record.has_unfiltered_text or app.builder.name not in SITE_BUILDERS:
        if record.has_unfiltered_text or record.kept_source:
            copy.unlink(missing_ok=True)
            context["sourcename"] = ""
        return
    copy.parent.mkdir(parents=True, exist_ok=True)
    if record.kept_source:
        text = filtered_source(app.env, page).read_bytes().decode()
    else:
        text = original.read_bytes().decode(domain.build.project.encoding, "replace")
    # JSON must not start with a byte order mark.
    copy.write_bytes((text if is_notebook(original) else with_charset(text)).encode())
    if {*"#?%"} & {*context["sourcename"]}:
        context["sourcename"] = quote(context["sourcename"])


def complete_search_index(app: Sphinx) -> list[tuple[str, dict[str, Any], str]]:
    """Make an updated search index equal a new one. It adds no page."""
    assert isinstance(app.builder, StandaloneHTMLBuilder)
    compat.complete_search_index(app.builder)
    return []


def filter_downloads(app: Sphinx, exception: Exception | None) -> None:
    """Filter the Markdown and reStructuredText files that Sphinx copied as downloads."""
    for source, (_, name) in app.env.dlfiles.items():
        path, copy = Path(app.srcdir, source).resolve(), Path(app.outdir, "_downloads", name)
        build = NpuDomain.of(app.env).build
        tree = build.tree
        if not copy.is_file() or not (syntax := tree.sources.syntax_of(path)):
            continue
        text = tree.sources.text_or_nothing(path)
        if page := tree.sources.resolver.page_at(path):
            selection = page_text(build.index, page, text).files[tree.sources.pages[page]]
        else:
            selection = select(text, syntax, tree.target, str(path), stands_alone=True)
            report(app, selection.findings)
        if selection.changed:
            copy.write_bytes(file_text(path, selection).encode())


def write_root_redirect(app: Sphinx, exception: Exception | None) -> None:
    """Write an index.html that leads to the root page, if that has another name."""
    builder = app.builder
    if exception or builder.name not in {"html", "dirhtml", "singlehtml"}:
        return
    assert isinstance(builder, StandaloneHTMLBuilder)
    index_file = Path(app.outdir, "index.html")
    if index_file.exists() and _SIGNATURE.encode() not in index_file.read_bytes():
        return
    root = Path(builder.get_outfilename(app.config.root_doc)).relative_to(app.outdir)
    url, title = quote(root.as_posix()), escape(str(app.config.html_title))
    index_file.write_text(_REDIRECT.format(signature=_SIGNATURE, url=url, title=title), "utf-8")
