"""Compile the expressions that name storage: variables, constants, fields and items."""

from __future__ import annotations

import re

from tree_sitter import Node

from sphinx_npu.source.cpp.evaluator import standard_library
from sphinx_npu.source.cpp.evaluator.declared_types import DeclaredType
from sphinx_npu.source.cpp.evaluator.expression_types import type_of
from sphinx_npu.source.cpp.evaluator.functions import construct, function_of, stored
from sphinx_npu.source.cpp.evaluator.run import Run
from sphinx_npu.source.cpp.evaluator.scope import THIS, Code, Frame, Scope, compiles, unreadable
from sphinx_npu.source.cpp.evaluator.values import (
    Cell,
    ItemCell,
    Pointer,
    Position,
    Struct,
    Unknown,
    Value,
    unknown,
)
from sphinx_npu.source.cpp.syntax_trees import declared_name, text
from sphinx_npu.source.cpp.units import CppDefinition, CppKind

#: The methods that change their object.
MUTATOR = re.compile(r"Set|Append|Init|push|emplace|insert|clear|resize|erase|assign|pop|swap|fill")


def split_name(node: Node) -> tuple[str, str]:
    """Return the innermost qualifier and the name, without template arguments."""
    *qualifiers, name = "".join(text(node).split()).partition("<")[0].split("::")
    return (qualifiers[-1] if qualifiers else ""), name


def cell(node: Node, scope: Scope) -> Code:
    """Compile an expression into code that gives the `Cell` it names, or a temporary one."""
    parts = node.named_children
    match node.type:
        case "identifier" | "type_identifier" if (name := text(node)) in scope.names:
            slot = scope.names[name][0]
            # A `case` may jump over a declaration.
            return lambda run, frame: frame.get(slot) or frame.setdefault(slot, Cell(unknown([])))
        case "identifier" | "qualified_identifier" | "type_identifier" | "template_function":
            return _outer_name(node, scope)
        case "parenthesized_expression" if parts:
            return cell(parts[0], scope)
        case "field_expression":
            owner, name = scope.compile(parts[0]), text(parts[-1])
            return lambda run, frame: _field(target(run, owner(run, frame)), name)
        case "subscript_expression" if parts[-1].named_children:
            items, key = scope.compile(parts[0]), scope.compile(parts[-1].named_children[0])
            return lambda run, frame: standard_library.item(run, items(run, frame), key(run, frame))
        case "pointer_expression" if text(node).startswith("*"):
            pointer = scope.compile(parts[0])
            return lambda run, frame: _pointed_at(run.pointee(pointer(run, frame)))
    value = scope.compile(node)
    return lambda run, frame: Cell(value(run, frame))


@compiles("identifier", "qualified_identifier", "type_identifier", "template_function")
@compiles("field_expression", "subscript_expression")
def read(node: Node, scope: Scope) -> Code:
    """Compile an expression that names storage into code that gives the value there."""
    if node.type == "subscript_expression" and not node.named_children[-1].named_children:
        return lambda run, frame: unknown([])
    if (name := text(node)) in scope.names:
        slot = scope.names[name][0]
        return lambda run, frame: frame[slot].value if slot in frame else unknown([])
    place = cell(node, scope)
    return lambda run, frame: place(run, frame).value


def target(run: Run, value: Value) -> Value:
    """Return the object before `.` or `->`, following a pointer or an iterator."""
    value = run.pointee(value)
    return _pointed_at(value).value if type(value) in {Pointer, Position} else value


def _pointed_at(value: Value) -> Cell:
    if type(value) is Position:
        return Cell(value.value if 0 <= value.index < len(value.items) else unknown([]))
    return value.cell if type(value) is Pointer else Cell(value)


def _field(owner: Value, name: str) -> Cell:
    if type(owner) is Struct and name in owner.fields:
        return owner.fields[name]
    if isinstance(owner, list) and len(owner) == 2 and name in {"first", "second"}:
        return ItemCell(owner, int(name == "second"))
    return Cell(unknown([owner], "" if type(owner) is Unknown else f"the member {name}"))


def _outer_name(node: Node, scope: Scope) -> Code:
    if (known := scope.unit.compiled.get(node.text)) is not None:
        return known  # type: ignore[no-any-return]
    qualifier, name = split_name(node)
    if name in scope.names and not qualifier:
        return unreadable(node, scope)  # A comparison that was parsed as a template.
    scope = scope.of(scope.unit)
    meaning: list[Value] = []

    def look_up(run: Run, frame: Frame) -> Cell:
        if THIS in frame and name in (fields := frame[THIS].value.fields):
            return fields[name]  # type: ignore[no-any-return]
        if not meaning:
            meaning.append(_meaning(qualifier, name, scope))
        return (
            _global(run, found, scope)
            if type(found := meaning[0]) is CppDefinition
            else Cell(found)
        )

    scope.unit.compiled[node.text] = look_up
    return look_up


def _meaning(qualifier: str, name: str, scope: Scope) -> CppDefinition | Value:
    found = scope.unit.own(name, qualifier)
    if not found and (known := scope.library.constant(name)) is not None:
        return known
    found = found or scope.unit.find(name, qualifier) or scope.unit.find(name)
    found = [d for d in found if d.kind in {CppKind.VARIABLE, CppKind.ENUMERATOR, CppKind.FUNCTION}]
    if found and found[0].unit.is_specialised(name):
        return Unknown(f"{name} is a template with specialisations")
    # Headers repeat constants, and conditional compilation gives some two values.
    if len(found) == 1 or len({"".join(text(d.node).split()) for d in found}) == 1:
        return found[0]
    return Unknown(f"{name} has {'several definitions' if found else 'no definition'}")


def _global(run: Run, definition: CppDefinition, scope: Scope) -> Cell:
    if definition.kind is CppKind.FUNCTION:
        function = function_of(definition, scope)
        return Cell(lambda run, cells: function(run, cells, {}))
    if definition.compiled is not None:
        return Cell(definition.compiled)
    if definition not in run.globals:
        scope, before = scope.of(definition.unit), (run.inputs_read, len(run.departures))
        run.enter(scope.place(definition.node))
        value, is_const = _initial_value(run, definition.node, scope)
        run.leave()
        run.globals[definition] = Cell(value)
        if is_const and before == (run.inputs_read, len(run.departures)):
            definition.compiled = value
    else:
        run.inputs_read += 1
    return run.globals[definition]


def _initial_value(run: Run, node: Node, scope: Scope) -> tuple[Value, bool]:
    if node.type == "enumerator":
        offset, at = 0, node
        while not at.child_by_field_name("value") and at.prev_named_sibling:
            offset, at = offset + 1, at.prev_named_sibling
        first = scope.compile(at.child_by_field_name("value"))(run, {}) or 0
        return run.apply(lambda number: number + offset, first), True
    assert node.parent is not None
    type_ = DeclaredType.of(node.parent, node, scope.unit)
    name = declared_name(node)
    is_written = rf"\b{re.escape(name)}\s*(?:\.(?:{MUTATOR.pattern})|(?:\[[^]]*\]\s*)?[-+|]?=(?!=))"
    if not type_.is_const and len(re.findall(is_written, scope.unit.source)) > 1:
        return Unknown(f"{name} is changed while the program runs"), True
    return initializer(node.child_by_field_name("value"), type_, scope)(run, {}), type_.is_const


def initializer(given: Node | None, type_: DeclaredType, scope: Scope) -> Code:
    """Compile the initial value of `T x`, `T x(a, b)` or `T x = a`."""
    if given is None and type_.name == "array":
        return lambda run, frame: unknown([])
    if given is None or given.type == "argument_list" or _is_count(given, type_, scope):
        arguments = list(map(scope.compile, given.named_children if given else ()))
        return lambda run, frame: construct(run, scope, type_, [a(run, frame) for a in arguments])
    value = scope.compile(given)
    return lambda run, frame: stored(run, scope, type_, value(run, frame))


def _is_count(given: Node, type_: DeclaredType, scope: Scope) -> bool:
    """Return whether braces hold a count and an item, as in `vector<DataType> x{n, DT_INT8}`.

    That has n items, since a number converts to no enum.
    """
    parts = given.named_children if given.type == "initializer_list" else []
    has_enums = type_.name == "vector" and type_.item and type_.item.name in {"DataType", "Format"}
    return bool(has_enums) and len(parts) == 2 and type_of(parts[0], scope) is not None
