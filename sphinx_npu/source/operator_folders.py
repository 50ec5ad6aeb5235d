"""Which parts an operator's folder has: kernels, host code, an aclnn layer and a prototype."""

from __future__ import annotations

import os
import re
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from sphinx_npu.files import text_of
from sphinx_npu.source.files import files_below


class _Signs(NamedTuple):
    """Patterns for files. Between the two, a list is free to say either."""

    #: With such a file, the operator has the part.
    proof: str
    #: Without such a file, it lacks the part.
    trace: str


_CODE = r"\.(?:cpp|cc|h|asc|py)$"
#: By the name that lists of operators give each.
PARTS = {
    "op_kernel": _Signs(rf"^op_kernel/.*{_CODE}", "^op_kernel"),
    "op_host": _Signs(r"^op_host/.*_def\.cpp$", "^op_host/|^op_kernel_aicpu/"),
    "op_api": _Signs(r"^(?:op_host/)?op_api/aclnn\w+\.h$|^docs?/aclnn.*\.md$", "op_api/|aclnn"),
    "op_graph": _Signs(r"^op_graph/\w+_proto\.h$", r"^op_graph/|_proto\.h$"),
    "AI Core": _Signs(rf"^op_kernel/.*{_CODE}", "^op_kernel/"),
    "AI CPU": _Signs(rf"^op_kernel_aicpu/.*{_CODE}", "aicpu"),
}
#: An aclnn layer that is generated, or that lies with another operator.
_NAMES_LAYER = re.compile(r"ACLNNTYPE\s+aclnn\b|aclnn[A-Z]|test_aclnn")


def is_operator_folder(folder: Path) -> bool:
    """Return whether a folder has one of an operator's subfolders, such as `op_host`."""
    names = "op_host", "op_kernel", "op_graph", "op_api", "op_kernel_aicpu"
    return any(os.path.lexists(f"{folder}/{name}") for name in names)


class OperatorFolder:
    """An operator's folder, whose file names tell which of the `PARTS` it has."""

    def __init__(self, path: Path) -> None:
        self.path = path

    @cached_property
    def _files(self) -> str:
        start = len(str(self.path)) + 1
        return "\n".join(file[start:] for file in files_below(self.path)).replace(os.sep, "/")

    def proof_of(self, part: str) -> Path | None:
        """Return a file that shows that the operator has a part."""
        found = re.search(PARTS[part].proof, self._files, re.MULTILINE)
        return self.path / found[0] if found else None

    def lacks(self, part: str) -> bool:
        """Return whether the operator surely lacks a part."""
        if re.search(PARTS[part].trace, self._files, re.MULTILINE):
            return False
        if part.startswith("AI"):  # Its kernel may lie elsewhere, unless it has the other kind.
            return any(self.proof_of(unit) for unit in ("AI Core", "AI CPU"))
        names = ("README.md", "CMakeLists.txt", "op_host/CMakeLists.txt") * (part == "op_api")
        return not any(_NAMES_LAYER.search(text_of(self.path / name)) for name in names)
