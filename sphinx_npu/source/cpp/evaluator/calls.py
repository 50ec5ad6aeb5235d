"""Compile calls of the repository's functions, of the library's, and of unknown ones."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from tree_sitter import Node

from sphinx_npu.source.cpp.evaluator import names, standard_library
from sphinx_npu.source.cpp.evaluator.declared_types import SEQUENCES, named
from sphinx_npu.source.cpp.evaluator.functions import (
    Function,
    construct,
    function_of,
    methods,
    overload,
    stored,
)
from sphinx_npu.source.cpp.evaluator.run import MISFITS, LibraryCall, Run, Stop
from sphinx_npu.source.cpp.evaluator.scope import THIS, Code, Frame, Scope, compiles
from sphinx_npu.source.cpp.evaluator.values import (
    FREE,
    Cell,
    Choice,
    Native,
    Pointer,
    Struct,
    Unknown,
    Value,
    is_address,
    unknown,
)
from sphinx_npu.source.cpp.syntax_trees import text
from sphinx_npu.source.cpp.units import CppKind


@compiles("call_expression")
def _call(node: Node, scope: Scope) -> Code:
    callee, call = node.named_children[0], _CallExpression(node, scope)
    if callee.type == "field_expression":
        owner = names.cell(callee.named_children[0], scope)
        return partial(call.method, owner, names.split_name(callee.named_children[-1])[1])
    if (
        callee.type.endswith(("identifier", "_function", "_type"))
        and text(callee) not in scope.names
    ):
        return _template(callee, call, scope) or partial(call.function, *names.split_name(callee))
    closure = scope.compile(callee)
    return lambda run, frame: call.closure(run, closure(run, frame), call.cells(run, frame))


def _template(callee: Node, call: _CallExpression, scope: Scope) -> Code | None:
    """Compile a call whose template argument matters, such as a cast. None for any other."""
    name, inside = names.split_name(callee)[1], text(callee).partition("<")[2].rpartition(">")[0]
    type_ = named(inside, scope.unit) if inside else None
    if type_ and name.endswith("_cast") and len(call.arguments) == 1:
        return lambda run, frame: stored(run, scope, type_, call.values(run, frame)[0])
    if type_ and name in {"make_shared", "make_unique"}:
        return lambda run, frame: Pointer(
            Cell(construct(run, scope, type_, call.values(run, frame)))
        )
    if inside and name == "get" and len(call.arguments) == 1:
        index = scope.compile(_template_argument(callee))
        return lambda run, frame: (
            standard_library.item(run, call.values(run, frame)[0], index(run, frame)).value
        )
    if inside and "numeric_limits" in text(callee):
        return lambda run, frame: FREE
    return None


def _template_argument(callee: Node) -> Node:
    while callee.named_children:
        callee = callee.named_children[-1]
    return callee


class _CallExpression:
    """A call expression, with a method to evaluate each kind of callee."""

    def __init__(self, node: Node, scope: Scope) -> None:
        self._node, self._scope = node, scope
        self._nodes = node.named_children[-1].named_children
        self.arguments = [names.cell(argument, scope) for argument in self._nodes]
        self._library_call = LibraryCall(scope.unit.path, node, [])
        self._meaning: list[Function] | Callable[..., Value] | None = None

    def cells(self, run: Run, frame: Frame) -> list[Cell]:
        return [argument(run, frame) for argument in self.arguments]

    def values(self, run: Run, frame: Frame) -> list[Value]:
        return [argument(run, frame).value for argument in self.arguments]

    def _look_up(self, qualifier: str, name: str) -> list[Function] | Callable[..., Value]:
        """Find the callee: in this file, else in the library, else in an included file."""
        scope, unit = self._scope, self._scope.unit
        found = unit.own(name, qualifier)
        if not found and (known := scope.library.function(qualifier, name)):
            return known
        found = found or ([] if qualifier == "std" else unit.find(name, qualifier))
        type_ = named(text(self._node.named_children[0]), unit)
        is_type = type_.convert or type_.name in {*SEQUENCES, *scope.library.classes, "string"}
        if is_type or any(definition.kind is CppKind.CLASS for definition in found):
            return lambda run, *values: construct(run, scope, type_, list(values))
        found = [definition for definition in found if definition.kind is CppKind.FUNCTION]
        if found and any(each.is_specialised(name) for each in {unit, found[0].unit}):
            return []
        # A helper that two included files each keep a copy of is one helper.
        distinct = (
            {"".join(text(d.node).split()): d for d in found}.values() if found[1:] else found
        )
        launches = (scope.library.function(d.scopes[-1], name) for d in found if d.scopes)
        return next(filter(None, launches), None) or [function_of(d, scope) for d in distinct]

    def function(self, qualifier: str, name: str, run: Run, frame: Frame) -> Value:
        cells = self.cells(run, frame)
        if THIS in frame and (found := methods(frame[THIS].value, name, self._scope, qualifier)):
            return self._defined(run, found, cells, {THIS: frame[THIS]})
        is_inherited = THIS in frame and hasattr(frame[THIS].value.native, f"call_{name}")
        if is_inherited and not self._scope.unit.own(name):
            return self.method(lambda run, frame: frame[THIS], name, run, frame)
        if self._meaning is None:
            self._meaning = self._look_up(qualifier, name)
        if isinstance(meaning := self._meaning, list):
            return self._defined(run, meaning, cells, {})
        run.call, run.call.cells = self._library_call, cells
        try:
            return meaning(run, *[cell.value for cell in cells])
        except MISFITS:
            return self._unknown(run, cells)

    def method(self, owner: Code, name: str, run: Run, frame: Frame) -> Value:
        holder = owner(run, frame)
        if not isinstance(this := holder.value, Native):
            if name == "get" and type(this) is Pointer:
                return this
            this = names.target(run, this)
        cells = self.cells(run, frame) if self.arguments else []
        if type(this) is Struct and this.native and not methods(this, name, self._scope):
            this = this.native
        if isinstance(this, Native):
            run.call, run.call.cells = self._library_call, cells
            run.writes += name.startswith("Set") and not this.is_value
            known = getattr(this, f"call_{name}", None)
        elif type(this) is Struct:
            if name in this.fields:
                return self.closure(run, this.fields[name].value, cells)
            return self._defined(run, methods(this, name, self._scope), cells, {THIS: Cell(this)})
        elif isinstance(this, list | dict | str) and name in standard_library.METHODS:
            known = partial(_of_container, standard_library.METHODS[name], this)
        else:
            known = None
        if known:
            try:
                return known(run, *[cell.value for cell in cells]) if cells else known(run)
            except MISFITS:
                pass
        if names.MUTATOR.match(name) and not is_address(this):
            holder.value = unknown([this, *(cell.value for cell in cells)])
            return FREE
        if type(this) is Unknown and not this.reason:
            self._forget(cells)
            return this
        return self._unknown(run, cells, this)

    def closure(self, run: Run, function: Value, cells: list[Cell]) -> Value:
        return function(run, cells) if callable(function) else self._unknown(run, cells, function)

    def _defined(
        self, run: Run, functions: list[Function], cells: list[Cell], frame: Frame
    ) -> Value:
        if function := overload(functions, cells):
            return function(run, cells, frame)
        return self._unknown(run, cells + list(frame.values()))

    def _unknown(self, run: Run, cells: list[Cell], owner: Value = None) -> Unknown:
        values = [owner, *(cell.value for cell in cells)]
        if any(map(callable, values)):  # It may change whatever it has captured.
            raise Stop(f"cannot follow {self._scope.describe(self._node)}")
        result = unknown(values, f"cannot follow {self._scope.describe(self._node)}")
        if text(self._node.named_children[0]).isupper():
            run.doubt(result)  # A macro that is not known may return.
        self._forget(cells, result)
        return result

    def _forget(self, cells: list[Cell], result: Unknown = FREE) -> None:
        """Make unknown whatever was passed by address or by reference, as it may be written to."""
        for index, cell in enumerate(cells):
            value = cell.value
            declared = (
                self._scope.names.get(text(self._nodes[index])) if self._nodes[index:] else None
            )
            if type(value) is Pointer:
                value = (cell := value.cell).value
            elif is_address(value) or (declared and declared[1].is_const):
                continue
            if type(value) is Struct:
                for field in value.fields.values():
                    field.value = field.value if is_address(field.value) else result
            elif not (type(value) is Choice and value.table is None):
                cell.value = result


def _of_container(method: Callable[..., Value], this: Value, run: Run, *values: Value) -> Value:
    return method(run, this, *values)
