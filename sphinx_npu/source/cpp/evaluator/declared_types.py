"""The type of a variable, as far as it changes what is stored in it."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from tree_sitter import Node

from sphinx_npu.source.cpp.evaluator.numbers import NumberType, number_type
from sphinx_npu.source.cpp.evaluator.operators import conversion
from sphinx_npu.source.cpp.syntax_trees import declarators, text
from sphinx_npu.source.cpp.units import CppKind, Unit

SEQUENCES = {"vector", "FVector", "ShapeVector", "Strides", "array", "initializer_list", "list"}
SEQUENCES |= {"set", "unordered_set", "pair", "tuple"}
MAPS = {"map", "unordered_map"}


@dataclass(frozen=True)
class DeclaredType:
    """The type with which a variable, a parameter or a field is declared."""

    #: Without its namespace and its template arguments.
    name: str
    #: The last template argument: the type of a container's items.
    item: DeclaredType | None = None
    convert: Callable[[Any], Any] | None = None
    is_pointer: bool = False
    is_reference: bool = False
    is_const: bool = False
    #: For `auto`, the arithmetic type of what it is initialised with.
    inferred: NumberType | None = None

    @property
    def number(self) -> NumberType | None:
        return self.inferred or (number_type(self.name) if self.convert else None)

    @classmethod
    def of(cls, declaration: Node, declarator: Node | None, unit: Unit) -> DeclaredType:
        type_ = declaration.child_by_field_name("type")
        inner = [node.type for node in declarators(declarator)] if declarator else []
        is_const = any(
            child.type == "type_qualifier" and child.text != b"inline"
            for child in declaration.children
        )
        key = type_ and type_.text, is_const, " ".join(inner)
        if key not in unit.compiled:
            found, kinds = named(text(type_), unit), key[2]
            if "pointer" in kinds:
                found, is_const = cls(found.name, is_pointer=True), False
            if "array" in kinds:
                found = cls("array", found)
            unit.compiled[key] = replace(
                found, is_reference="reference" in kinds, is_const=is_const
            )
        return unit.compiled[key]  # type: ignore[no-any-return]


def named(spelling: str, unit: Unit) -> DeclaredType:
    """Return the type that a spelling names, following at most one alias."""
    found = _parsed(spelling)
    is_basic = found.convert or found.item or found.name in {"auto", "void", "DataType"}
    for alias in () if is_basic or found.name.startswith("acl") else unit.find(found.name):
        if alias.kind is CppKind.ALIAS:
            return _parsed(text(alias.node.child_by_field_name("type")))
    return found


@lru_cache(maxsize=4096)
def _parsed(spelling: str) -> DeclaredType:
    outer, _, inner = re.sub(r"\b(?:const|struct)\b|&", "", spelling[:500]).partition("<")
    name = outer.rpartition("::")[2].strip("* ")
    if spelling.rstrip().endswith("*"):
        return DeclaredType(name, is_pointer=True)
    inner = inner.rpartition(">")[0]
    if name in MAPS:
        inner = inner.partition(",")[2]
    has_items = inner and name not in {"pair", "tuple"}
    item = _parsed(inner if "<" in inner else inner.partition(",")[0]) if has_items else None
    return DeclaredType(name, item, conversion(name))
