"""Filter the files that Sphinx publishes without offering them to any event."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from typing import Any

from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.errors import PycodeError
from sphinx.pycode import ModuleAnalyzer

from sphinx_npu.digests import checksum
from sphinx_npu.ext.domain import NpuDomain
from sphinx_npu.ext.reporting import stop
from sphinx_npu.filter.scan.blocks import Syntax
from sphinx_npu.filter.select import select
from sphinx_npu.project.copied_files import (
    filtered_copy,
    html_files,
    html_templates,
    is_static_template,
    unfilterable,
)


class CopiedFiles:
    """Filters the files that Sphinx copies, and puts the results in place after the build."""

    def __init__(self) -> None:
        #: What to put in place of each file that has conditions, by its size and checksum.
        self._filtered: dict[int, dict[str, bytes]] = {}

    def filter(self, app: Sphinx, env: BuildEnvironment) -> None:
        """Filter each picture, download and static file, and stop at one that cannot be."""
        build, self._filtered = NpuDomain.of(env).build, {}
        sources = build.sources
        named = (Path(app.srcdir, name) for name in (*env.images, *env.dlfiles))
        pages = (sources.pages[page] for page in env.found_docs & sources.pages.keys())
        parsed = {path for path in pages if not sources.syntax_of(path)}
        copied = {path for path in named if not sources.syntax_of(path)}
        if app.builder.format == "html":
            parsed.update(html_templates(sources.project))
            copied.update(html_files(sources.project))
        for path in sorted(copied | parsed):
            content, findings = filtered_copy(path, sources, build.target)
            build.findings += findings
            if content is None:
                continue
            # These never lie in the output folder as they are.
            if path in parsed or is_static_template(path) or app.builder.name == "epub":
                stop(str(unfilterable(path)), status=1)
            self._filtered.setdefault(path.stat().st_size, {})[checksum(path)] = content

    def replace(self, app: Sphinx, exception: Exception | None) -> None:
        """Overwrite the copies. They are found by content, as each builder has its own places."""
        inputs = Path(app.srcdir), Path(app.confdir)
        inner = [folder for folder in inputs if folder.is_relative_to(app.outdir)]
        for path in Path(app.outdir).rglob("*") if self._filtered else ():
            known = self._filtered.get(path.stat().st_size) if path.is_file() else None
            if known and not any(map(path.is_relative_to, inner)) and checksum(path) in known:
                path.write_bytes(known[checksum(path)])


def connect_viewcode(app: Sphinx, config: object) -> None:
    """Filter the modules that sphinx.ext.viewcode shows, if it is in use."""
    if "sphinx.ext.viewcode" in app.extensions:
        app.connect("viewcode-find-source", _filtered_module)


def _filtered_module(app: Sphinx, name: str) -> tuple[str, dict[str, Any]] | None:
    """Return a module without the hidden text of its docstrings and comments. No line moves."""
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
