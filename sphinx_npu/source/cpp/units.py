"""A C++ file with its includes, and what each name in it means."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from pathlib import Path
from typing import Any

from tree_sitter import Node

from sphinx_npu.source.cpp import syntax_trees
from sphinx_npu.source.cpp.macros import Macro, expand, split_macros
from sphinx_npu.source.cpp.syntax_trees import declared_name, text
from sphinx_npu.source.files import Question, SourceFiles

_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*["<]([^">\n]+\.\w+)[">]', re.MULTILINE)
#: Its brace closes under another `#ifdef`, which no parser follows.
_LINKAGE = re.compile(r'#\s*if.*__cplusplus.*\s*(?:extern\s*"C"\s*\{|\};?)\s*#\s*endif')
#: The parser takes `dim < -n || dim >= n` for a template, so a comparison gets another sign.
_LESS_THAN = re.compile(
    r"<(?:(?<=\s<)(?=\s)|(?<!<<)(?![<=])(?=[^<>;{}]{0,200}(?:\|\||&&(?!\s*[,>]))))"
)
LESS_THAN = "<=>"
#: Half of an operator's definition, of which nothing is used.
_UNREAD = re.compile(r"\.(?:UnknownShapeFormat|[A-Z]\w+Flag|ExtendCfgInfo)\([^()]*\)(?=\s*\.)")
#: The SDK's own headers, of which a repository has at most mocks.
_SDK_FOLDERS = "opdev/", "aclnn/", "acl/", "graph/", "register/", "exe_graph/", "platform/", "log/"
_GROUPS = re.compile(r"translation_unit|declaration_list|linkage_spec|template_decl|preproc_|ERROR")
_MAX_FILES = 300
_MAX_LENGTH = 2_000_000

_SPECIALISATION = re.compile(r"(?:template\s*<\s*>|\b(?:struct|class)(?= \w+<))([^;{(=]*)")


class CppKind(Enum):
    """What a name is defined as."""

    FUNCTION = auto()
    VARIABLE = auto()
    ENUMERATOR = auto()
    CLASS = auto()
    ALIAS = auto()


@dataclass(eq=False)
class CppDefinition:
    """The syntax node that defines a name in a C++ file."""

    kind: CppKind
    unit: Unit
    #: The namespaces, classes and enums around it.
    scopes: tuple[str, ...]
    node: Node
    #: What the evaluator has made of it.
    compiled: Any = None


@dataclass(eq=False)
class Unit:
    """One C++ file, which is parsed when a name is first looked for in it."""

    program: CppFiles
    path: Path
    source: str
    #: For each name and qualifier, what `find` gave.
    _found: dict[tuple[str, str], list[CppDefinition]] = field(default_factory=dict)

    #: What the evaluator has made of each type, and of each name that is no local variable.
    compiled: dict[object, Any] = field(default_factory=dict)

    @classmethod
    def of_text(cls, source: str, macros: Mapping[str, Macro]) -> Unit:
        """Make a unit of code that includes no file. `macros` win over its own."""
        unit = cls(CppFiles(SourceFiles(Path()), {}), Path("example.cpp"), source)
        unit.includes = []
        unit.code_and_macros[1].update(macros)
        return unit

    def find(self, name: str, qualifier: str = "") -> list[CppDefinition]:
        """Return this file's definitions of the name, or else those of what it includes."""
        if (name, qualifier) not in self._found:
            found = self.own(name, qualifier)
            for others in (self.headers, self.companions):
                found = found or [d for unit in others for d in unit.own(name, qualifier)]
            self._found[name, qualifier] = found
        return self._found[name, qualifier]

    def is_specialised(self, name: str) -> bool:
        """Whether a template of this name has a specialisation here. None is ever chosen."""
        return name in self._specialised

    @cached_property
    def _specialised(self) -> set[str]:
        heads = _SPECIALISATION.findall(self.source) if "template" in self.source else ()
        return {name for head in heads for name in re.findall(r"(\w+)\s*(?:<|\Z)", head)[-3:]}

    def own(self, name: str, qualifier: str = "") -> list[CppDefinition]:
        """Return the definitions of a name in this file alone."""
        if name not in self.source and not self.is_parsed:
            return []
        return [d for d in self.definitions.get(name, ()) if not qualifier or qualifier in d.scopes]

    @property
    def is_parsed(self) -> bool:
        return "definitions" in vars(self)

    @cached_property
    def headers(self) -> list[Unit]:
        """The files that it includes, at any depth."""
        found = [self]
        for unit in found:
            found += [h for h in unit.includes if h not in found][: _MAX_FILES - len(found)]
        return found[1:]

    @cached_property
    def companions(self) -> list[Unit]:
        """The `.cpp` beside each header, which defines what that declares."""
        units = (self.program.unit(header.path.with_suffix(".cpp")) for header in self.headers)
        return [unit for unit in units if unit.source and unit is not self]

    @cached_property
    def includes(self) -> list[Unit]:
        paths = (self.program.locate(name, self.path) for name in self._included_names)
        return list(dict.fromkeys(self.program.unit(path) for path in paths if path))

    def questions(self) -> set[Question]:
        """Return the file lookups on which the meaning of this file can depend."""
        units, seen = [self], {self}
        for unit in units:
            new = [each for each in (*unit.headers, *unit.companions) if each not in seen]
            seen.update(new)
            units += new
        return set().union(*(unit.own_questions for unit in units))

    @cached_property
    def own_questions(self) -> set[Question]:
        files = self.path, self.path.with_suffix(".cpp")
        names = (Path(name).name for name in self._included_names)
        return {*(("text", str(path)) for path in files), *(("named", name) for name in names)}

    @cached_property
    def _included_names(self) -> list[str]:
        return [n for n in _INCLUDE.findall(self.source) if not n.startswith(_SDK_FOLDERS)]

    @cached_property
    def code_and_macros(self) -> tuple[str, dict[str, Macro]]:
        code = syntax_trees.without_comments(self.source.replace("\r\n", "\n"))
        code = re.sub(r"->operator\[\]\(", "->at(", code)  # The grammar lacks it.
        code = _UNREAD.sub(lambda match: "\n" * match[0].count("\n"), code)
        code = _LESS_THAN.sub(LESS_THAN, code)
        return split_macros(_LINKAGE.sub(lambda match: "\n" * match[0].count("\n"), code))

    @cached_property
    def tree(self) -> Node:
        macros = dict(self.program.macros)
        for unit in (*reversed(self.headers), self):
            macros |= unit.code_and_macros[1] if unit is self or "define" in unit.source else {}
        return syntax_trees.parse(expand(self.code_and_macros[0], macros))

    @cached_property
    def definitions(self) -> dict[str, list[CppDefinition]]:
        found = defaultdict(list)
        waiting: list[tuple[Node, tuple[str, ...]]] = [(self.tree, ())]
        for node, scopes in waiting:
            for written, kind, defining in _defined(node):
                *outer, name = re.sub(r"<.*>|\s", "", written).split("::")
                found[name].append(CppDefinition(kind, self, (*scopes, *outer), defining))
            if _GROUPS.match(node.type):
                waiting += [(child, scopes) for child in node.named_children]
            elif node.type == "namespace_definition" or node.type.endswith("_specifier"):
                inner = (*scopes, *text(node.child_by_field_name("name")).split("::"))
                body = node.child_by_field_name("body")
                waiting += [(child, inner) for child in (body.named_children if body else ())]
            elif node.type.endswith(("declaration", "type_definition")):
                waiting += [(child, scopes) for child in node.children_by_field_name("type")]
        return found


def _defined(node: Node) -> Iterator[tuple[str, CppKind, Node]]:
    name = text(node.child_by_field_name("name"))
    match node.type:
        case "function_definition" if node.child_by_field_name("body"):
            yield declared_name(node), CppKind.FUNCTION, node
        case "declaration":
            for declarator in node.children_by_field_name("declarator"):
                if declarator.type == "init_declarator":
                    yield declared_name(declarator), CppKind.VARIABLE, declarator
        case "enumerator":
            yield name, CppKind.ENUMERATOR, node
        case "struct_specifier" | "class_specifier" if node.child_by_field_name("body"):
            yield name, CppKind.CLASS, node
        case "alias_declaration" | "type_definition":
            yield name or declared_name(node), CppKind.ALIAS, node


class CppFiles:
    """The C++ files of a repository. Each is read and parsed when a name is looked for in it."""

    def __init__(self, files: SourceFiles, macros: Mapping[str, Macro]) -> None:
        """Start with no file read. `macros` are those of the SDK."""
        self.files, self.macros = files, macros
        self._units: dict[Path, Unit] = {}

    def unit(self, path: Path) -> Unit:
        if path not in self._units:
            source = self.files.text(path)
            self._units[path] = Unit(self, path, source if len(source) < _MAX_LENGTH else "")
        return self._units[path]

    def forget(self, folder: Path) -> None:
        """Free the units below a folder. They are read again if they are needed."""
        below = f"{folder}{os.sep}"
        self._units = {p: unit for p, unit in self._units.items() if not str(p).startswith(below)}

    def locate(self, name: str, includer: Path) -> Path | None:
        """Return the nearest file that an `#include` may mean.

        The build's include paths are unknown.
        """
        candidates = self.files.named(Path(name).name)
        if (beside := Path(os.path.normpath(includer.parent / name))) in candidates:
            return beside
        tail = "/" + re.sub(r"^(?:\.+/)+", "", name)
        fitting = [path for path in candidates if path.as_posix().endswith(tail)]

        def nearness(path: Path) -> tuple[int, bool]:
            return len(os.path.commonpath([path, includer])), "common" in path.parts

        return max(fitting, key=nearness, default=None)
