"""Filter the files that Sphinx publishes without offering them to any event."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.errors import PycodeError
from sphinx.pycode import ModuleAnalyzer
from sphinx.util.matching import get_matching_files

from sphinx_npu.digests import checksum
from sphinx_npu.ext.domain import NpuDomain
from sphinx_npu.ext.reporting import stop
from sphinx_npu.filter.scan.blocks import Syntax
from sphinx_npu.filter.select import select
from sphinx_npu.project.copied_files import filtered_copy


class CopiedFiles:
    def __init__(self) -> None:
        #: What to put in place of each file that has conditions, by its size and checksum.
        self._filtered: dict[int, dict[str, bytes]] = {}

    def filter(self, app: Sphinx, env: BuildEnvironment) -> None:
        build, self._filtered = NpuDomain.of(env).build, {}
        sources = build.sources
        named = (Path(app.srcdir, name) for name in (*env.images, *env.dlfiles))
        pages = (sources.pages[page] for page in env.found_docs & sources.pages.keys())
        parsed = {path for path in pages if not sources.syntax_of(path)}.union(_templates(app))
        copied = {path for path in named if not sources.syntax_of(path)}.union(_html_files(app))
        for path in sorted(copied | parsed):
            content, findings = filtered_copy(path, sources, build.target)
            build.findings += findings
            if content is None:
                continue
            # These never lie in the output folder as they are.
            if path in parsed or path.name.endswith(("_t", ".jinja")) or app.builder.name == "epub":
                cause = "this file has conditions, and this build cannot filter it"
                stop(f"{path}: {cause}; move the text into a page", status=1)
            self._filtered.setdefault(path.stat().st_size, {})[checksum(path)] = content

    def replace(self, app: Sphinx, exception: Exception | None) -> None:
        """Each builder has its own places for copies, so they are found by their content."""
        inputs = Path(app.srcdir), Path(app.confdir)
        inner = [folder for folder in inputs if folder.is_relative_to(app.outdir)]
        for path in Path(app.outdir).rglob("*") if self._filtered else ():
            known = self._filtered.get(path.stat().st_size) if path.is_file() else None
            if known and not any(map(path.is_relative_to, inner)) and checksum(path) in known:
                path.write_bytes(known[checksum(path)])


def _html_files(app: Sphinx) -> Iterator[Path]:
    config = app.config
    if app.builder.format != "html":
        return
    yield from (Path(app.confdir, n) for n in (config.html_logo, config.html_favicon) if n)
    for path in (Path(app.confdir, e) for e in (*config.html_static_path, *config.html_extra_path)):
        names = get_matching_files(path, exclude_patterns=config.exclude_patterns)
        yield from (path / name for name in names) if path.is_dir() else [path]


def _templates(app: Sphinx) -> Iterator[Path]:
    for entry in app.config.templates_path if app.builder.format == "html" else ():
        yield from Path(app.confdir, entry).rglob("*.html")


def connect_viewcode(app: Sphinx, config: object) -> None:
    if "sphinx.ext.viewcode" in app.extensions:
        app.connect("viewcode-find-source", _filtered_module)


def _filtered_module(app: Sphinx, name: str) -> tuple[str, dict[str, Any]] | None:
    """A module without the hidden text of its docstrings and comments. No line moves."""
    with suppress(PycodeError):
        module, domain = ModuleAnalyzer.for_module(name), NpuDomain.of(app.env)
        lines = module.code.split("\n")
        for syntax in (Syntax.RST, Syntax.TEXT):
            selection = select("\n".join(lines), syntax, domain.build.target, module.srcname)
            if selection.line_numbers:
                kept = dict(zip(selection.line_numbers, selection.text.split("\n"), strict=True))
                lines = [kept.get(number, "") for number in range(1, len(lines) + 1)]
        domain.pages[app.env.docname].findings += selection.findings
        module.find_tags()
        return "\n".join(lines), module.tags
    return None
