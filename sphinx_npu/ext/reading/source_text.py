"""Hand Sphinx the target's text of each page, included file and docstring."""

from __future__ import annotations

from pathlib import Path

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment

from sphinx_npu.digests import checksum, digest
from sphinx_npu.ext.domain import NpuDomain
from sphinx_npu.ext.reading.page_set import COPIES
from sphinx_npu.ext.state import LineMap, Reading
from sphinx_npu.files import write_atomically
from sphinx_npu.filter.directive_files import may_name_files
from sphinx_npu.filter.notebook import Notebook, is_notebook
from sphinx_npu.filter.scan.blocks import Syntax
from sphinx_npu.filter.select import Selection, select
from sphinx_npu.project.product_tree import Filtered
from sphinx_npu.project.reading import file_text
from sphinx_npu.site.export.files_for_product import page_text


def read_page(app: Sphinx, docname: str, text: list[str]) -> None:
    """Replace a page's text by the target's, and record its findings and line numbers."""
    env, domain = app.env, NpuDomain.of(app.env)
    notebook = Notebook(text[0]) if is_notebook(Path(env.doc2path(docname))) else None
    page = notebook.markdown if notebook else text[0]
    source, reading = domain.build.filtered_ahead.pop(docname, (None, None))
    if reading is None or source != page:
        reading = filter_page(app, docname, page)
    domain.build.reading = reading
    if not (files := reading.filtered.files):
        return
    path = domain.build.sources.pages[docname]
    if notebook is None:
        text[0] = files[path].text
    elif numbers := files[path].line_numbers:
        text[0] = notebook.filtered(files[path].text, numbers, with_lines=True)
    for original in {*reading.originals.values()} - {path}:
        env.note_included(original)
    for file, selection in files.items():
        if file != path:
            env.note_dependency(file)
        if selection.used_tags:
            env.note_reread()
    state = domain.pages[docname]
    state.findings += reading.filtered.findings
    for read, original in ({file: file for file in files} | reading.originals).items():
        if numbers := files[original].line_numbers:
            state.line_maps[str(read)] = LineMap(str(original), numbers)


def note_source(app: Sphinx, doctree: nodes.document) -> None:
    """Keep the page's filtered source, to be published with it."""
    domain = NpuDomain.of(app.env)
    if (reading := domain.build.reading) and reading.filtered.files:
        domain.pages[reading.docname].kept_source = keep_source(app, reading)


def filter_page(app: Sphinx, docname: str, source: str) -> Reading:
    """Filter a page and the files that it includes, and return the state of reading it."""
    tree = NpuDomain.of(app.env).build.tree
    reading = Reading(docname, Filtered())
    path = tree.sources.pages.get(docname)
    if path is None or tree.sources.syntax_of(path) is None:
        return reading

    def relocate(original: Path, selection: Selection) -> Path:
        copy = _write_copy(app.env, original, file_text(original, selection))
        reading.originals[copy] = original
        return copy

    # Included files are not read yet, and may hold a requirement too.
    may_need = tree.target.may_need_version(source) or may_name_files(source)
    is_open = tree.target.product is None or bool(may_need)
    is_labelled = is_open and app.builder.name != "gettext"
    reading.filtered = tree.page(
        docname, source, relocate, with_audiences=is_labelled, with_rules=True
    )
    return reading


def keep_source(app: Sphinx, reading: Reading) -> str:
    """Save a page's filtered source and return its checksum, or "" if the original will do."""
    domain, page = NpuDomain.of(app.env), reading.docname
    tree, linked = domain.build.tree, (link.destination.page for link in domain.pages[page].links)
    path, kept = tree.sources.pages[page], filtered_source(app.env, page)
    selection = reading.filtered.files[path]
    needs_edits = "npu:value" in selection.text or not tree.withheld.isdisjoint(linked)
    if not (selection.changed or needs_edits):
        kept.unlink(missing_ok=True)
        return ""
    # Filtered again, or it would name the filtered copies of files and hold the labels' marks.
    if reading.originals or reading.filtered.audiences or needs_edits:
        selection = page_text(domain.build.index, page, selection.source).files[path]
    kept.parent.mkdir(parents=True, exist_ok=True)
    kept.write_bytes(data := file_text(path, selection).encode())
    return checksum(data)


def filtered_source(env: BuildEnvironment, docname: str) -> Path:
    """Return the path at which `keep_source` saves a page."""
    return Path(f"{env.doctreedir}/{COPIES}/pages/{docname}.source")


def _write_copy(env: BuildEnvironment, original: Path, text: str) -> Path:
    """Write a filtered copy, for a directive that reads its file without any event."""
    copy = Path(env.doctreedir, COPIES, digest(str(original), text), original.name)
    if not copy.exists() or copy.read_bytes() != text.encode():
        copy.parent.mkdir(parents=True, exist_ok=True)
        # Two processes of a parallel build may include the same file.
        write_atomically(copy, text.encode())
    return copy.resolve()


def filter_included(app: Sphinx, relative_path: Path, parent: str, text: list[str]) -> None:
    """Replace the text of an included file by the target's."""
    build = NpuDomain.of(app.env).build
    path = Path(app.srcdir, relative_path).resolve()
    if build.reading is None or path in build.reading.originals:
        return
    if selection := build.reading.filtered.files.get(path):
        if selection.changed and selection.source.split() == text[0].split():
            text[0] = selection.text
            return
        if not selection.changed:
            return
    # Included from text that no page holds, such as rst_prolog or a docstring.
    sources = build.sources
    page = Path(app.env.doc2path(app.env.docname))
    syntax = sources.syntax_of(path) or sources.syntax_of(page) or Syntax.RST
    text[0] = filter_fragment(app.env, text[0], syntax, str(path))


def connect_autodoc(app: Sphinx, config: object) -> None:
    """Filter the docstrings that autodoc reads, if it is in use."""
    if "sphinx.ext.autodoc" in app.extensions:
        app.connect("autodoc-process-docstring", _filter_docstring, priority=900)


def _filter_docstring(
    app: Sphinx, what: str, name: str, obj: object, options: object, lines: list[str]
) -> None:
    text = "\n".join(lines)
    filtered = filter_fragment(app.env, text, Syntax.RST, f"docstring of {name}")
    if filtered != text:
        lines[:] = [*filtered.split("\n"), ""]


def filter_fragment(env: BuildEnvironment, text: str, syntax: Syntax, path: str) -> str:
    """Filter text that reaches the page being read from elsewhere."""
    domain = NpuDomain.of(env)
    selection = select(text, syntax, domain.build.target, path, stands_alone=True)
    record = domain.pages[env.docname]
    record.findings += selection.findings
    record.has_unfiltered_text |= selection.changed
    if selection.used_tags:
        env.note_reread()
    return selection.text
