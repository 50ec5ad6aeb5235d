"""Call what a repository defines, and make objects of its classes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from tree_sitter import Node

from sphinx_npu.source.cpp.evaluator import standard_library
from sphinx_npu.source.cpp.evaluator.declared_types import MAPS, SEQUENCES, DeclaredType, named
from sphinx_npu.source.cpp.evaluator.run import MISFITS, Run
from sphinx_npu.source.cpp.evaluator.scope import THIS, Code, Frame, Scope
from sphinx_npu.source.cpp.evaluator.values import (
    FREE,
    SYMBOLIC,
    Braces,
    Cell,
    Choice,
    Native,
    Struct,
    Unknown,
    Value,
    copied,
    unknown,
)
from sphinx_npu.source.cpp.syntax_trees import declarators, declared_name, text
from sphinx_npu.source.cpp.units import CppDefinition, CppKind


@dataclass(slots=True)
class Return:
    """The value with which a `return` statement leaves its function."""

    value: Value


class Function:
    """A function, a method or a lambda."""

    def __init__(self, node: Node, scope: Scope) -> None:
        self._scope = scope = scope.inner()
        self.place, outer = scope.place(node), node.child_by_field_name("declarator")
        self._result = DeclaredType.of(node, outer, scope.unit)
        lists = (d.child_by_field_name("parameters") for d in declarators(outer or node))
        self.parameters: list[tuple[int, DeclaredType, Code | None]] = []
        for parameter in found.named_children if (found := next(filter(None, lists), None)) else ():
            declarator = parameter.child_by_field_name("declarator")
            type_ = DeclaredType.of(parameter, declarator, scope.unit)
            default = parameter.child_by_field_name("default_value")
            if declarator or type_.name != "void":
                slot = scope.declare(declared_name(parameter), type_)
                self.parameters.append((slot, type_, default and scope.compile(default)))
        self.initializers = {
            text(each.named_children[0]): list(
                map(scope.compile, each.named_children[-1].named_children)
            )
            for part in node.named_children
            if part.type == "field_initializer_list"
            for each in part.named_children
        }
        self._is_pure = not any(
            (type_.is_reference and not type_.is_const)
            or (type_.is_pointer and not type_.name.startswith(("acl", "char")))
            for _, type_, _ in self.parameters
        )
        self._body = scope.compile(node.child_by_field_name("body"))

    def __call__(self, run: Run, cells: Sequence[Cell], frame: Frame) -> Value:
        is_pure, entry = self._is_pure and not frame, len(run.departures)
        self.bind(run, cells, frame)
        step, result = run.steps, self.run_body(run, frame)
        if is_pure and len(run.departures) > entry and type(result) in {bool, int}:
            run.merge(entry, step, result)
        return result

    def bind(self, run: Run, cells: Sequence[Cell], frame: Frame) -> None:
        for index, (slot, type_, default) in enumerate(self.parameters):
            if index >= len(cells):  # A header may hold the default.
                frame[slot] = Cell(default(run, frame) if default else FREE)
            elif type_.is_reference and type(cells[index].value) is not Braces:
                frame[slot] = cells[index]
            else:
                frame[slot] = Cell(stored(run, self._scope, type_, cells[index].value))

    def run_body(self, run: Run, frame: Frame) -> Value:
        run.enter(self.place)
        ended = self._body(run, frame)
        run.leave()
        if type(ended) is not Return:
            return FREE
        needs_type = type(ended.value) is Braces or self._result.convert
        return stored(run, self._scope, self._result, ended.value) if needs_type else ended.value


def function_of(definition: CppDefinition, scope: Scope) -> Function:
    """Return the compiled function for a definition, compiling it on first use."""
    if definition.compiled is None:
        definition.compiled = Function(definition.node, scope.of(definition.unit))
    return definition.compiled  # type: ignore[no-any-return]


def overload(functions: list[Function], cells: Sequence[Cell]) -> Function | None:
    """Return the one function that the arguments fit, or None."""
    if len(functions) > 1:
        fitting = [f for f in functions if len(f.parameters) == len(cells)]
        functions = fitting or [f for f in functions if len(f.parameters) > len(cells)]
    if len(functions) > 1:
        functions = [f for f in functions if all(map(_fits, (p[1] for p in f.parameters), cells))]
    return (
        functions[0] if len(functions) == 1 and len(functions[0].parameters) >= len(cells) else None
    )


def _fits(type_: DeclaredType, cell: Cell) -> bool:
    value = cell.value
    if type(value) is Choice:
        value = next((each for each in (value.table or {0: 0}).values() if each is not None), None)
    if isinstance(value, Native):
        return type_.name == value.type_name
    if isinstance(value, int | float):
        return not (type_.is_pointer or type_.name in SEQUENCES or type_.name == "Shape")
    return type_.is_pointer if value is None else True


def stored(run: Run, scope: Scope, type_: DeclaredType, value: Value) -> Value:
    """Convert or copy a value, as storing it in a variable of the type does."""
    if type(value) is Braces:
        return construct(run, scope, type_, value)
    if type_.is_pointer or type(value) is Unknown:
        return value
    if type_.convert and type(value) in {int, bool}:
        return type_.convert(value)
    if type_.convert and not (type(value) in SYMBOLIC and not getattr(value, "table", None)):
        return run.apply(type_.convert, value)
    if type_.name == "bool" and type(value) is Choice:
        return run.apply(bool, value)
    return copied(value)


def construct(run: Run, scope: Scope, type_: DeclaredType, arguments: list[Value]) -> Value:
    """Make a value of a type. `arguments` are `Braces` if they stood in braces."""
    name, is_braced = type_.name, type(arguments) is Braces
    if type_.is_pointer or type_.convert:
        empty = (None if type_.is_pointer else 0) if is_braced else FREE
        return stored(run, scope, type_, arguments[0]) if arguments else empty
    if name in MAPS:
        with suppress(*MISFITS):
            if all(isinstance(key, int | str) for key, _ in arguments):
                firsts = dict(reversed(arguments))
                return {key: _item(run, scope, type_, firsts[key]) for key in sorted(firsts)}
        return unknown(arguments, "a map whose keys are no constants")
    if name in SEQUENCES and not (is_braced or name in {"pair", "tuple"}):
        return standard_library.sequence(run, arguments)
    if name in SEQUENCES or (is_braced and name in {"auto", ""}):
        # In `{{1, 2}}` the inner list is no number, so it is the whole sequence.
        if (
            type_.item
            and type_.item.number
            and len(arguments) == 1
            and isinstance(arguments[0], list)
        ):
            arguments = list(arguments[0])
        items = [_item(run, scope, type_, value) for value in arguments]
        is_sorted = name.endswith("set") and {*map(type, items)} in ({int}, {str})
        return sorted({*items}) if is_sorted else items
    if name in scope.library.classes:
        return scope.library.classes[name](run, arguments)
    if classes := list(_lineage(name, scope)):
        return _object(run, scope, classes, arguments)
    return copied(arguments[0]) if len(arguments) == 1 else unknown(arguments)


def _item(run: Run, scope: Scope, container: DeclaredType, value: Value) -> Value:
    return stored(run, scope, container.item or DeclaredType("auto"), value)


def _lineage(name: str, scope: Scope, depth: int = 0) -> Iterator[CppDefinition]:
    """Yield the definition of a class, and then those of its bases."""
    found = [d for d in scope.unit.find(name) if d.kind is CppKind.CLASS]
    if len(found) == 1 and depth < 8 and not found[0].unit.is_specialised(name):
        yield found[0]
        clauses = (c for c in found[0].node.named_children if c.type == "base_class_clause")
        for base in (base for clause in clauses for base in clause.named_children):
            base_name = named(text(base), scope.unit).name
            yield from _lineage(base_name, scope.of(found[0].unit), depth + 1)


def class_name(definition: CppDefinition) -> str:
    """Return the name of the class that a definition defines."""
    return text(definition.node.child_by_field_name("name"))


def methods(struct: Struct, name: str, scope: Scope, base: str = "") -> list[Function]:
    """Return a method's overloads in the most derived class that has it, or in `base`."""
    for class_ in struct.classes:
        if base in {"", owner := class_name(class_)}:
            found = class_.unit.find(name, owner) or scope.unit.find(name, owner)
            if found := [d for d in found if d.kind is CppKind.FUNCTION]:
                return [function_of(definition, scope) for definition in found]
    return []


def _fields(class_: CppDefinition, scope: Scope) -> list[tuple[str, DeclaredType, Code | None]]:
    if class_.compiled is None:
        body, scope = class_.node.child_by_field_name("body"), scope.of(class_.unit)
        class_.compiled = [
            (
                declared_name(declarator),
                DeclaredType.of(member, declarator, class_.unit),
                (default := member.child_by_field_name("default_value")) and scope.compile(default),
            )
            for member in (body.named_children if body else ())
            if member.type == "field_declaration"
            for declarator in member.children_by_field_name("declarator")
            if not any(node.type == "function_declarator" for node in declarators(declarator))
        ]
    return class_.compiled  # type: ignore[no-any-return]


def _object(run: Run, scope: Scope, classes: list[CppDefinition], arguments: list[Value]) -> Value:
    if len(arguments) == 1 and type(arguments[0]) is Struct and arguments[0].classes == classes:
        return copied(arguments[0])
    run.enter(scope.of(classes[0].unit).place(classes[0].node))
    struct = Struct(classes)
    fields = [field for class_ in reversed(classes) for field in _fields(class_, scope)]
    for name, type_, default in fields:
        given = default(run, {THIS: Cell(struct)}) if default else None
        made = stored(run, scope, type_, given) if default else construct(run, scope, type_, [])
        struct.fields[name] = Cell(made)
    is_made = _initialise(run, scope, struct, class_name(classes[0]), arguments)
    run.leave()
    if is_made is None:
        for (name, type_, _), given in zip(fields, arguments, strict=False):
            name, given = given if type(given) is tuple else (name, given)  # `.name = value`
            struct.fields[name] = Cell(stored(run, scope, type_, given))
    is_inherited = is_made is None and arguments and type(arguments) is not Braces
    if is_made is False or is_inherited:
        return unknown(arguments, f"the constructor of {class_name(classes[0])}")
    return struct


def _initialise(
    run: Run, scope: Scope, struct: Struct, name: str, arguments: list[Value]
) -> bool | None:
    """Run a constructor. None if the class has none, and False if none fits."""
    if not (constructors := methods(struct, name, scope, name)):
        return None
    cells, frame = list(map(Cell, arguments)), {THIS: Cell(struct)}
    if not (constructor := overload(constructors, cells)):
        return False
    constructor.bind(run, cells, frame)
    for member, codes in constructor.initializers.items():
        values = [code(run, frame) for code in codes]
        if member in struct.fields:
            struct.fields[member] = Cell(copied(values[0]) if len(values) == 1 else unknown(values))
        elif member in scope.library.classes:
            struct.native = scope.library.classes[member](run, values)
        elif member == name or not _initialise(run, scope, struct, member, values):
            return False
    constructor.run_body(run, frame)
    return True
