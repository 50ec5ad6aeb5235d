"""Filter the files that are published by copying, such as drawings, programs and downloads."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from sphinx_npu.filter.scan.blocks import Syntax
from sphinx_npu.filter.select import select
from sphinx_npu.findings import Finding
from sphinx_npu.products.target import Target
from sphinx_npu.project.sources import Sources

#: Any bytes that are no UTF-8 come out as they went in.
_CODEC = "utf-8", "surrogateescape"


class Copy(NamedTuple):
    #: None if the file is published as it is.
    content: bytes | None
    findings: list[Finding]


def filtered_copy(path: Path, sources: Sources, target: Target) -> Copy:
    """A binary file, or one that cannot be read, is left alone."""
    with suppress(OSError), path.open("rb") as file:
        if b"\0" not in (start := file.read(8000)):
            text, syntax = (start + file.read()).decode(*_CODEC), sources.syntax_of(path)
            if path.suffix.lower() == ".ipynb" or not syntax:
                syntax = Syntax.TEXT
            selection = select(text, syntax, target, str(path), stands_alone=True)
            return Copy(
                selection.text.encode(*_CODEC) if selection.changed else None, selection.findings
            )
    return Copy(None, [])
