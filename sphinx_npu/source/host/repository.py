"""Find an operator's host code in its repository."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path

from sphinx_npu.files import relative_path
from sphinx_npu.products.catalog import Catalog
from sphinx_npu.source.cpp.evaluator.run import SourceLine
from sphinx_npu.source.cpp.reader import read_prototypes
from sphinx_npu.source.cpp.syntax_trees import text
from sphinx_npu.source.cpp.units import CppFiles, CppKind
from sphinx_npu.source.files import Question, SourceFiles
from sphinx_npu.source.host import sdk
from sphinx_npu.source.host.definitions import (
    OperatorDefinition,
    read_definitions,
    read_registrations,
)
from sphinx_npu.source.host.first_phase import FirstPhase
from sphinx_npu.source.host.limits import Limits
from sphinx_npu.source.host.shape_phase import Operands, ShapePhase, Stage, registered_stages

_GENERATES = re.compile(r"^[^#\n]*\bACLNNTYPE\s+aclnn\b", re.MULTILINE)
_SOCS = re.compile(r"^\s*set\(\s*SUPPORT_COMPUTE_UNIT\b([^)#]*)", re.MULTILINE)


@dataclass(frozen=True)
class Definitions:
    """The operator definitions in one operator's folder."""

    #: From `*_def.cpp`.
    defined: list[OperatorDefinition]
    #: From `*_proto.h`.
    registered: list[OperatorDefinition]
    #: Whether the build is told to generate no aclnn layer, so that one is written by hand.
    has_own_layer: bool
    #: Whether the build is told to generate one. Further functions may be written by hand.
    has_generated_layer: bool
    #: Whether it also runs on the AI CPU, with dtypes of its own.
    has_cpu_kernel: bool
    #: The SoCs that `CMakeLists.txt` lists, and those with binaries. Empty if it lists none.
    built_for: frozenset[str]


class HostCode:
    """The host code of all the operators in a repository, read as it is needed."""

    def __init__(self, files: SourceFiles, catalog: Catalog) -> None:
        self.catalog = catalog
        self._chips = list(dict.fromkeys(map(sdk.Chip.of, catalog.products)))
        self.files = files
        self.program = CppFiles(self.files, sdk.macros())
        self._folder = files.root / "none"
        #: The definitions of that folder, with the lookups on which they depend.
        self._read: tuple[Definitions, set[Question]] | None = None

    def shown(self, place: SourceLine) -> str:
        """Write a place as `path:line`, from the top of the repository."""
        return f"{relative_path(place.path, self.files.root)}:{place.line}"

    def definitions(self, folder: Path) -> Definitions:
        """Read the definitions in an operator's folder, and free those of the previous folder."""
        if folder != self._folder or not self._read:
            self.program.forget(self._folder)  # Pages come folder by folder, and trees are large.
            earlier, self.files.asked = self.files.asked, set()
            try:
                self._folder, self._read = folder, (self._definitions(folder), self.files.asked)
            finally:
                self.files.asked = earlier
        self.files.asked |= self._read[1]
        return self._read[0]

    def _definitions(self, folder: Path) -> Definitions:
        files = [p for p in self.files.below(folder) if _is_part(p, folder)]
        cpu = [path for path in files if "aicpu" in str(path).removeprefix(str(folder))]
        builds = "".join(self.files.text(path) for path in files if path.name == "CMakeLists.txt")
        socs = {*re.findall(r"\w+", " ".join(_SOCS.findall(builds)))}
        binaries = {p.parent.name for p in files if socs and p.parent.parent.name == "config"}
        return Definitions(
            [d for p in files if p.name.endswith("_def.cpp") and p not in cpu for d in self._in(p)],
            [d for path in files if path.name.endswith("_proto.h") for d in self._in(path)],
            "aclnn_exclude" in builds or any(_is_layer(p) for p in files),
            bool(_GENERATES.search(builds)),
            bool(cpu),
            frozenset(socs | binaries),
        )

    def _in(self, path: Path) -> list[OperatorDefinition]:
        unit = self.program.unit(path)
        self.files.asked |= unit.questions() if path.suffix == ".cpp" else unit.own_questions
        return list((read_definitions if path.suffix == ".cpp" else read_registrations)(unit))

    def shape_limits(
        self, folder: Path, definition: OperatorDefinition, operands: Operands
    ) -> Limits | None:
        """Return the checks of the shape inference and the tiling that an operator registers."""
        files = (p for p in self.files.below(folder) if p.suffix == ".cpp" and _is_part(p, folder))
        stages = []
        for path in files:
            for kind, name in registered_stages(self.files.text(path), definition.name):
                unit = self.program.unit(path)
                self.files.asked |= unit.questions()
                stages.append(Stage(kind, unit, name))
        phase, parameters = ShapePhase.of(stages, definition, operands), [p for p, _ in operands]
        return Limits(phase, parameters, self._chips) if phase else None

    def limits(self, function: str, folders: list[Path]) -> Limits | None:
        """Return the checks of a function's one definition, in the first folder that has any."""
        head = re.compile(rf"{re.escape(function)}\s*\(")
        for folder in folders:
            files = (p for p in self.files.below(folder) if p.suffix == ".cpp" and _is_api(p))
            units = [
                self.program.unit(path) for path in files if head.search(self.files.text(path))
            ]
            for unit in units:
                self.files.asked |= unit.questions()
            found = [d for unit in units for d in unit.own(function) if d.kind is CppKind.FUNCTION]
            if found:
                declarator = text(found[0].node.child_by_field_name("declarator"))
                prototype = next(iter(read_prototypes(f"aclnnStatus {declarator};", 1)), None)
                is_clear = prototype and not prototype.errors and len(found) == 1
                return (
                    Limits(FirstPhase(found[0]), prototype.members, self._chips)
                    if prototype and is_clear
                    else None
                )
        return None


def _is_layer(path: Path) -> bool:
    return path.name.startswith("aclnn") and path.suffix == ".cpp"


def _is_api(path: Path) -> bool:
    return path.name.startswith("aclnn") or "op_api" in path.parts[-4:]


def _is_part(path: Path, folder: Path) -> bool:
    """Return whether a file is the folder's own, and not that of an operator below it."""
    parts = path.parts[len(folder.parts) :]
    return len(parts) == 1 or parts[0].startswith("op_")
