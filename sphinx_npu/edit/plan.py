"""The changes that a command plans, which it can print as a patch or write."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from sphinx_npu.check.reports.patches import unified_diff
from sphinx_npu.files import remove_partials, shown, write_atomically
from sphinx_npu.products.catalog import SettingError


class Rewrite(NamedTuple):
    """The old and the new text of one file."""

    old: str
    #: None deletes the file.
    new: str | None
    encoding: str = "utf-8"


class Note(NamedTuple):
    """A place that is left for a person."""

    path: Path
    line: int
    message: str
    #: Whether the command fell short there, rather than leaving a matter of judgement.
    is_failure: bool = False

    def __str__(self) -> str:
        return f"{shown(str(self.path))}:{self.line}: {self.message}"


@dataclass
class EditPlan:
    """The files that a command would rewrite, and the notes on what it leaves alone."""

    rewrites: dict[Path, Rewrite] = field(default_factory=dict)
    notes: list[Note] = field(default_factory=list)
    #: Where an earlier run, if it was killed, may have left half a file.
    folders: set[Path] = field(default_factory=set)

    @property
    def texts(self) -> dict[Path, str | None]:
        return {path: rewrite.new for path, rewrite in self.rewrites.items()}

    def patch(self) -> Iterator[str]:
        for path, (old, new, _) in sorted(self.rewrites.items()):
            name = shown(str(path))
            yield unified_diff(
                old, new or "", f"a/{name}", "/dev/null" if new is None else f"b/{name}"
            )

    def write(self) -> None:
        """Make the changes. Nothing is written if any file has changed or is read-only."""
        for path, (old, _, encoding) in self.rewrites.items():
            # Some encodings have two spellings of one text, and an editor may have saved again.
            if path.read_bytes() != old.encode(encoding):
                raise SettingError(f"{shown(str(path))} has changed meanwhile; nothing was written")
            if not (os.access(path, os.W_OK) and os.access(path.resolve().parent, os.W_OK)):
                raise SettingError(f"{shown(str(path))} cannot be written; nothing was written")
        for folder in self.folders:
            remove_partials(folder)
        # Deletions first, so that an interrupted run leaves no page without what hides it.
        for path in [path for path, rewrite in self.rewrites.items() if rewrite.new is None]:
            path.unlink()
        for path, (_, new, encoding) in self.rewrites.items():
            if new is not None:
                write_atomically(path, new.encode(encoding))
