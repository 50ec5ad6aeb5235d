"""The dtypes and ranks that the C++ behind a Python function takes, as PyPTO checks them."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

from tree_sitter import Node

from sphinx_npu.files import text_of
from sphinx_npu.source.cpp import syntax_trees
from sphinx_npu.source.cpp.evaluator.run import SourceLine
from sphinx_npu.source.cpp.syntax_trees import declared_name, text
from sphinx_npu.source.cpp.units import CppDefinition, CppFiles, CppKind, Unit
from sphinx_npu.source.files import SourceFiles
from sphinx_npu.source.host.named_dtypes import dtypes_in

#: `…ByArch(older, newer)` gives its second list on this architecture.
NEWER = "DAV_3510"
_TENSOR = r"\(\s*(?P<tensor>\w+)(?:\.GetStorage\(\))?,\s*"
_DTYPE_CHECK = re.compile(rf"CheckTensorDataType{_TENSOR}(?P<list>\w+|\{{[^{{}}]*\}})")
_RANK_CHECK = re.compile(rf"CheckTensorDimRange{_TENSOR}(?P<least>\d),\s*(?P<most>\d),")
_LIST = re.compile(r"(\w+)\s*=\s*(?:\{([\w\s,:]*)\}|\w+ByArch\((\w+),\s*(\w+)\))")


class TensorCheck(NamedTuple):
    """What one overload demands of one parameter."""

    place: SourceLine
    #: `dtype` or `rank`.
    aspect: str
    older: frozenset[object]
    newer: frozenset[object]


class WrappedFunctions:
    """Finds the checks in the C++ functions to which Python functions pass their arguments."""

    def __init__(self, files: SourceFiles) -> None:
        self._files = files

    @cached_property
    def _units(self) -> list[Unit]:
        program, paths = CppFiles(self._files, {}), self._files.with_suffix((".cpp",))
        units = [program.unit(p) for p in paths if "CheckTensorDataType" in text_of(p)]
        for unit in units:
            unit.includes = []
        return units

    def checks(self, module: Path, name: str, index: int) -> list[list[TensorCheck]]:
        """Return each overload's checks of the parameter at `index` of a Python function."""
        functions = _functions(self._files.text(module))
        if name not in functions or not (call := _passed_on(functions[name], index)):
            return []
        callee, position = call
        found = [d for unit in self._units for d in unit.own(callee) if d.kind is CppKind.FUNCTION]
        return [list(_checks(each, position)) for each in found if _takes_tensor(each, position)]


@lru_cache(maxsize=16)
def _functions(code: str) -> dict[str, ast.FunctionDef]:
    try:
        return {n.name: n for n in ast.parse(code).body if isinstance(n, ast.FunctionDef)}
    except (SyntaxError, ValueError, RecursionError):
        return {}


def _passed_on(function: ast.FunctionDef, index: int) -> tuple[str, int] | None:
    """Return the callee and position to which every `return` passes a parameter unchanged."""
    if index >= len(function.args.args):
        return None
    name, calls = function.args.args[index].arg, set()
    for node in ast.walk(function):
        match node:
            case ast.Return(ast.Call(ast.Attribute(ast.Name(), callee), arguments)):
                names = [ast.unparse(each) for each in arguments]
                calls.add((callee, names.index(name)) if name in names else None)
            case ast.Return():
                return None
            case ast.Assign([ast.Name(assigned)], ast.Call()) if assigned == name:
                return None
    return calls.pop() if len(calls) == 1 else None


def _parameters(function: CppDefinition) -> list[Node]:
    lists = syntax_trees.find(function.node, "parameter_list")
    return lists[0].named_children if lists else []


def _takes_tensor(function: CppDefinition, position: int) -> bool:
    parameter = _parameters(function)[position : position + 1]
    return any(text(each.child_by_field_name("type")) == "Tensor" for each in parameter)


def _checks(function: CppDefinition, position: int) -> Iterator[TensorCheck]:
    """Yield the checks of one parameter that every call reaches."""
    name, lists = declared_name(_parameters(function)[position]), {}
    body = function.node.child_by_field_name("body")
    for statement in body.named_children if body else ():
        code, place = text(statement), SourceLine(function.unit.path, statement.start_point[0] + 1)
        if re.search(r"\breturn\b|RETURN", code) and statement.type != "declaration":
            return
        if statement.type == "declaration" and (declared := _LIST.search(code)):
            variable, items, older, newer = declared.groups()
            if items:
                lists[variable] = (dtypes_in(items),) * 2
            elif older in lists and newer in lists:
                lists[variable] = lists[older][0], lists[newer][1]
        elif (check := _DTYPE_CHECK.match(code)) and check["tensor"] == name:
            if check["list"] in lists:
                yield TensorCheck(place, "dtype", *lists[check["list"]])
            elif check["list"].startswith("{"):
                listed = dtypes_in(check["list"])
                yield TensorCheck(place, "dtype", listed, listed)
        elif (check := _RANK_CHECK.match(code)) and check["tensor"] == name:
            ranks = frozenset(range(int(check["least"]), int(check["most"]) + 1))
            yield TensorCheck(place, "rank", ranks, ranks)
