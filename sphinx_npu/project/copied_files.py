"""Filter the files that are published by copying, such as drawings, programs and downloads."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from sphinx_npu.filter.notebook import Notebook, is_notebook
from sphinx_npu.filter.scan.blocks import Syntax
from sphinx_npu.filter.select import select
from sphinx_npu.findings import Code, Finding
from sphinx_npu.products.target import Target
from sphinx_npu.project.resolver import matches
from sphinx_npu.project.sources import Project, Sources

#: Any bytes that are no UTF-8 come out as they went in.
_CODEC = "utf-8", "surrogateescape"


class Copy(NamedTuple):
    """What to publish for a copied file, and what is wrong with its conditions."""

    #: None if the file is published as it is.
    content: bytes | None
    findings: list[Finding]


def filtered_copy(path: Path, sources: Sources, target: Target) -> Copy:
    """Filter a file for a target. A binary file, or one that cannot be read, is left alone."""
    with suppress(OSError), path.open("rb") as file:
        if b"\0" not in (start := file.read(8000)):
            text, syntax = (start + file.read()).decode(*_CODEC), sources.syntax_of(path)
            if is_notebook(path):
                with suppress(ValueError):
                    return _of_notebook(Notebook(text), path, target)
            selection = select(text, syntax or Syntax.TEXT, target, str(path), stands_alone=True)
            return Copy(
                selection.text.encode(*_CODEC) if selection.changed else None, selection.findings
            )
    return Copy(None, [])


def _of_notebook(notebook: Notebook, path: Path, target: Target) -> Copy:
    selection = select(notebook.markdown, Syntax.MARKDOWN, target, str(path), stands_alone=True)
    if selection.line_numbers is None:
        return Copy(None, selection.findings)
    content = notebook.filtered(selection.text, selection.line_numbers)
    return Copy(content.encode(*_CODEC), selection.findings)


def html_files(project: Project) -> Iterator[Path]:
    """Yield the static files, extra files and logos that conf.py has the HTML builders copy."""
    settings, folder = project.settings, project.settings.folder or project.root
    pictures = filter(None, map(settings.values.get, ("html_logo", "html_favicon")))
    patterns = settings.listed("exclude_patterns")
    folders = [*settings.listed("html_static_path"), *settings.listed("html_extra_path")]
    for entry in (*pictures, *folders):
        top = folder / str(entry)
        for path in top.rglob("*") if top.is_dir() else [top]:
            name = path.relative_to(top).as_posix()
            if path.is_file() and not any(matches(name, pattern) for pattern in patterns):
                yield path


def html_templates(project: Project) -> Iterator[Path]:
    """Yield the HTML files in the folders of `templates_path`."""
    for entry in project.settings.listed("templates_path"):
        yield from ((project.settings.folder or project.root) / entry).rglob("*.html")


def is_static_template(path: Path) -> bool:
    """Return whether Sphinx renders a static file, so that it never lies in the output as it is."""
    return path.name.endswith(("_t", ".jinja"))


def unfilterable(path: Path) -> Finding:
    """Return the finding for a file that has conditions where a build cannot filter them."""
    message = "this file has conditions, and a build cannot filter it; move the text into a page"
    return Finding(str(path), 1, Code.MARKER_LEFTOVER, message)
