"""Read the arguments of an operator's call from a page's C++ example. Nothing is compiled.

Each function that calls an operator is evaluated once. Whatever an open branch may have changed is
unknown after it.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from tree_sitter import Node

from sphinx_npu.audit.page.wording import read_dtypes
from sphinx_npu.ops import dtypes
from sphinx_npu.ops.claim_syntax import TensorType
from sphinx_npu.source.cpp import syntax_trees
from sphinx_npu.source.cpp.evaluator import standard_library
from sphinx_npu.source.cpp.evaluator.functions import Function
from sphinx_npu.source.cpp.evaluator.operators import conversion
from sphinx_npu.source.cpp.evaluator.run import Library, Run, Stop
from sphinx_npu.source.cpp.evaluator.scope import Scope
from sphinx_npu.source.cpp.evaluator.values import FREE, ItemCell, Native, Pointer, Symbol, Value
from sphinx_npu.source.cpp.macros import Macro
from sphinx_npu.source.cpp.syntax_trees import declared_name, text
from sphinx_npu.source.cpp.units import CppKind, Unit
from sphinx_npu.source.host.conventions import PLAN

_CALL = re.compile(r"\baclnn\w+\s*\([^;]{0,5000}(?:;|\Z)")
_WIDE_FLOATS = {"float32", "float64"}
#: An example is taken to succeed, so only their conditions are left, if those call anything.
_PLAIN_CHECK = re.compile(r"\bCHECK_\w*RET\(\s*\w+\s*[!=]=\s*\w+\s*,")
_MACROS = dict.fromkeys(("CHECK_RET", "CHECK_FREE_RET"), Macro(("holds", "..."), "(holds)"))


class _UnknownArgument:
    def __repr__(self) -> str:
        return "unknown"


UNKNOWN: Any = _UnknownArgument()


@dataclass(frozen=True)
class CreatedValue(Native):
    """A tensor or an `aclScalar`, with the line that makes it."""

    line: int
    dtype: str | None
    shape: tuple[int, ...] | None = None
    #: A tensor's numbers, or a scalar's one.
    value: Any = UNKNOWN
    is_scalar: bool = False
    #: What stands for its dtype, if that is none.
    unknown_dtype: str = ""
    #: Whether its helper copies one item of the data for each element of the shape.
    copies_shape: bool = False

    @property
    def tensor(self) -> TensorType | None:
        if self.dtype is None or self.shape is None:
            return None
        numbers = self.value if isinstance(self.value, tuple) else ()
        kinds = {
            type(n) if isinstance(n, int | float) and abs(n) < 2**63 else None for n in numbers
        }
        if dtypes.is_exact(self.dtype):
            is_known = kinds <= {int, bool}
        else:  # Whole numbers for a narrow float are likely its bits.
            is_known = kinds <= {int, float} and (float in kinds or self.dtype in _WIDE_FLOATS)
        return TensorType(self.dtype, self.shape, numbers if numbers and is_known else None)


@dataclass(frozen=True)
class Argument:
    """One argument of a call in an example, with the variable that is passed."""

    #: A literal, a tuple of them, a `CreatedValue`, a tuple of those, None or `UNKNOWN`.
    value: Any
    variable: str


@dataclass(frozen=True)
class ExampleCall:
    """A call of an aclnn function in a page's example."""

    function: str
    line: int
    arguments: list[Argument]


def read_calls(code: str, first_line: int) -> list[ExampleCall]:
    """Return each call of an aclnn function in an example, with its arguments."""
    if not re.search(rf"(?:[=(]|return|^)\s*aclnn\w+{PLAN}\s*\(", code, re.MULTILINE):
        return []
    code = syntax_trees.without_comments(code)
    if calls := list(_CALL.finditer(code)):  # What follows the last only prints and frees.
        code = code[: calls[-1].end()]
        code += "}" * (code.count("{") - code.count("}"))
    return _CallReader(Unit.of_text(_PLAIN_CHECK.sub(_as_log, code), _MACROS), first_line).read()


def _as_log(check: re.Match[str]) -> str:
    return "LOG_PRINT(" + "\n" * check[0].count("\n")


class _ExampleRun(Run):
    visits_all, max_steps = True, 300


@dataclass(frozen=True)
class _Maker:
    """Where a helper such as `CreateAclTensor` takes its data and its shape."""

    data: int | None = 0
    shape: int | None = 1
    dtype: str | None = None
    copies_shape: bool = False


class _CallReader:
    def __init__(self, unit: Unit, first_line: int) -> None:
        self._unit, self._first_line = unit, first_line
        self._scope = Scope(unit, Library(self._function, _constant))
        self._arguments: dict[int, list[Any]] = {}
        #: By name and number of parameters. None for one whose tensors we cannot tell.
        self._makers: dict[str, dict[int, _Maker | None]] = {}

    def read(self) -> list[ExampleCall]:
        calls = [
            node
            for node in syntax_trees.find(self._unit.tree, "call_expression")
            if _is_operator(node)
        ]
        callers = []
        for name, definitions in list(self._unit.definitions.items()):
            for node in (each.node for each in definitions if each.kind is CppKind.FUNCTION):
                if PLAN in (body := text(node.child_by_field_name("body"))):
                    callers.append(node)
                elif "aclCreateTensor(" in body:
                    declared = syntax_trees.find(
                        node.child_by_field_name("declarator") or node, "parameter_list"
                    )
                    names = [declared_name(n) for each in declared[:1] for n in each.named_children]
                    self._makers.setdefault(name, {})[len(names)] = _maker(names, body)
                elif "acl" not in body:
                    continue
                self._unit.definitions.pop(name, None)  # Its calls go to `_call`.
        for node in callers or [self._unit.tree]:
            run = _ExampleRun()
            with suppress(Stop, RecursionError):
                if callers:
                    Function(node, self._scope)(run, [], {})
                else:
                    self._scope.compile(node)(run, {})
        return list(map(self._example_call, calls))

    def _example_call(self, node: Node) -> ExampleCall:
        nodes = node.named_children[-1].named_children
        values = self._arguments.get(node.start_byte) or [UNKNOWN] * len(nodes)
        variables = (text(each).lstrip("&* ") for each in nodes)
        arguments = list(map(Argument, values, variables))
        return ExampleCall(text(node.named_children[0]), self._line(node), arguments)

    def _line(self, node: Node) -> int:
        return self._first_line + self._scope.place(node).line - 1

    def _function(self, qualifier: str, name: str) -> Callable[..., Value] | None:
        if qualifier == "std" or name in standard_library.FUNCTIONS:
            return standard_library.FUNCTIONS.get(name)
        return partial(self._call, name) if conversion(name) is None else None

    def _call(self, name: str, run: Run, *given: Value) -> Value:
        """Stand in for a function that is not followed.

        It may write through any address that it gets.
        """
        node, values = run.call.node, list(map(_plain, given))
        line, words = self._line(node), [v.name[4:] for v in given if isinstance(v, Symbol)]
        dtype = next(filter(None, map(dtypes.lookup, words)), None)
        if name == "aclCreateScalar" and values:
            return CreatedValue(line, dtype, (), values[0], is_scalar=True)
        if name == "aclCreateTensor" and len(values) == 9 and values[0] == values[6]:
            return CreatedValue(line, dtype, _shape(values[0]))
        if re.fullmatch(r"aclCreate\w+(?:Array|List)", name) and len(values) == 2:
            return _first_items(*values, is_address=isinstance(given[0], Pointer))
        written = [value.cell for value in given if isinstance(value, Pointer)]
        if _is_operator(node):
            self._arguments.setdefault(node.start_byte, values)
            tensors = [cell for cell in run.call.cells if isinstance(cell.value, CreatedValue)]
            # With one tensor it works in place, and may give that another layout.
            written += tensors if len(tensors) == 1 else []
        for cell in written:
            cell.value = FREE
        overloads = self._makers.get(name, {5: _Maker()} if name == "CreateAclTensor" else {})
        maker = overloads.get(min((n for n in overloads if n >= len(given)), default=-1))
        if maker and written:
            by_place: dict[int | None, Any] = dict(enumerate(values))
            misspelt = next(
                (word for word in words if not dtype and read_dtypes(word).misspelt), ""
            )
            shape, data = _shape(by_place.get(maker.shape)), by_place.get(maker.data, UNKNOWN)
            written[-1].value = CreatedValue(
                line,
                maker.dtype or dtype,
                shape,
                data,
                unknown_dtype=misspelt,
                copies_shape=maker.copies_shape,
            )
        return FREE


def _is_operator(call: Node) -> bool:
    name, count = call.named_children[0].text or b"", call.named_children[-1].named_child_count
    return name.startswith(b"aclnn") and (name.endswith(PLAN.encode()) or count == 4)


def _constant(name: str) -> Value:
    return Symbol(name) if name.startswith("ACL_") else standard_library.CONSTANTS.get(name)


def _plain(value: Value, depth: int = 0) -> Any:
    """Convert one of the evaluator's values to the form that an argument keeps."""
    if isinstance(value, Pointer) and isinstance(value.cell, ItemCell) and value.cell.key == 0:
        value = value.cell.container  # `&items[0]`
    if isinstance(value, Pointer) and depth < 4:
        return _plain(value.cell.value, depth + 1)
    if isinstance(value, list) and depth < 4:
        return tuple(_plain(item, depth + 1) for item in value)
    return value if isinstance(value, CreatedValue | int | float | str | None) else UNKNOWN


def _maker(parameters: list[str], body: str) -> _Maker | None:
    """Read where a helper takes a tensor's data and shape.

    None unless it makes one plain tensor. For a tensor that is stored otherwise than it is viewed,
    tables give the stored form.
    """
    calls = re.findall(r"aclCreateTensor\(([^;]*)\);", body)
    arguments = [part.strip() for part in calls[0].split(",")] if len(calls) == 1 else []
    if len(arguments) != 9 or arguments[0] != arguments[6]:
        return None
    shape = arguments[0].removesuffix(".data()")
    data = next((i for i, name in enumerate(parameters) if "data" in name.lower()), None)
    index = parameters.index(shape) if shape in parameters else None
    return _Maker(data, index, _dtype(arguments[2]), _copies_shape(shape, body))


def _copies_shape(shape: str, body: str) -> bool:
    """Return whether a helper copies as many items as a shape has, and never fewer."""
    size = re.search(rf"(\w+) = GetShapeSize\({re.escape(shape)}\) \* sizeof\(\w+\);", body)
    if not size or len(re.findall(rf"\b{size[1]} [*/]?=", body)) > 1:
        return False
    return bool(re.search(rf"aclrtMemcpy\([^;]*\.data\(\), {size[1]},", body))


def _first_items(data: Any, count: Any, *, is_address: bool) -> Value:
    items = (data,) if is_address and not isinstance(data, tuple) else data
    is_known = isinstance(items, tuple) and isinstance(count, int) and 0 <= count <= len(items)
    return list(items[:count]) if is_known and UNKNOWN not in items else FREE


def _shape(value: Any) -> tuple[int, ...] | None:
    is_shape = isinstance(value, tuple) and all(type(n) is int and n >= 0 for n in value)
    return value if is_shape and len(value) <= 32 else None


def _dtype(text: str) -> str | None:
    named = re.fullmatch(r"\s*(?:\w*::)*ACL_(\w+)\s*", text)
    return dtypes.lookup(named[1]) if named else None


def created_in(value: Any) -> Iterator[CreatedValue]:
    """Yield the tensors and scalars in an argument, which may be a list of them."""
    return (
        item
        for item in (value if isinstance(value, tuple) else [value])
        if isinstance(item, CreatedValue)
    )
