"""The dtypes that the stages after a first phase name, and whether they read attributes.

They are found in the text, since the evaluator follows few tiling classes to their end.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Set
from pathlib import Path

from sphinx_npu.ops import dtypes
from sphinx_npu.source.cpp.syntax_trees import without_comments
from sphinx_npu.source.cpp.units import Unit
from sphinx_npu.source.files import SourceFiles

_LIST = re.compile(r"=\s*\{([\w\s,:]*)\}")


def dtypes_in(code: str) -> frozenset[str]:
    """Return the dtypes whose enumerators, such as `DT_BF16`, stand in code."""
    return frozenset(filter(None, map(dtypes.lookup, re.findall(r"\bDT_(\w+)", code))))


def launched_dtypes(files: SourceFiles, folder: Path, layer: Unit) -> frozenset[str]:
    """Return the dtypes that are named by the operators whose headers an aclnn layer includes.

    The definition in its own `folder` is left out, since that can be read tensor by tensor.
    """
    headers = [each.path for each in layer.includes if not each.path.name.startswith("aclnn")]
    definitions = (path for each in headers for path in files.named(f"{each.stem}_def.cpp"))
    others = [path for path in definitions if not path.is_relative_to(folder)]
    return dtypes_in(_code(files, [*(each.with_suffix(".cpp") for each in headers), *others]))


def tiling_may_refuse(files: SourceFiles, folder: Path, given: Set[str], more: Set[str]) -> bool:
    """Return whether an operator's tiling may take the dtypes that a page gives, and not `more`.

    It may if it has a list of just the given ones, or names them all and lacks one of the others.
    """
    code = _code(files, _tilings(files, folder))
    named = dtypes_in(code)
    is_listed = any(dtypes_in(items) == given for items in _LIST.findall(code))
    return is_listed or (given <= named and not more <= named)


def ignores_attributes(files: SourceFiles, folder: Path) -> bool:
    """Return whether an operator has a tiling of its own, which reads no attribute."""
    code = "".join(map(files.text, _tilings(files, folder)))
    return "SetBlockDim" in code and "GetAttr" not in code


def _tilings(files: SourceFiles, folder: Path) -> list[Path]:
    paths = files.below(folder / "op_host")
    return [path for path in paths if "tiling" in path.name and path.suffix in {".cpp", ".h"}]


def _code(files: SourceFiles, paths: Iterable[Path]) -> str:
    return "\n".join(without_comments(text) for text in map(files.text, paths) if "DT_" in text)
