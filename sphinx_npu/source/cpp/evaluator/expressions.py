"""Compile expressions, apart from names and calls."""

from __future__ import annotations

from contextlib import suppress

from tree_sitter import Node

from sphinx_npu.source.cpp.evaluator import names, numbers, operators
from sphinx_npu.source.cpp.evaluator.conditions import AND, NOT, OR, compile_test, is_inert, sign_of
from sphinx_npu.source.cpp.evaluator.declared_types import DeclaredType, named
from sphinx_npu.source.cpp.evaluator.expression_types import operand_type, type_of
from sphinx_npu.source.cpp.evaluator.functions import Function, stored
from sphinx_npu.source.cpp.evaluator.run import Check, Run
from sphinx_npu.source.cpp.evaluator.scope import THIS, Code, Frame, Scope, compiles, unreadable
from sphinx_npu.source.cpp.evaluator.values import (
    FREE,
    MAX_ITEMS,
    Braces,
    Cell,
    ItemCell,
    Pointer,
    Struct,
    Unknown,
    Value,
    copied,
    unknown,
)
from sphinx_npu.source.cpp.syntax_trees import text


@compiles("number_literal", "string_literal", "concatenated_string", "char_literal")
@compiles("true", "false", "null", "sizeof_expression", "raw_string_literal")
def _literal(node: Node, scope: Scope) -> Code:
    written = text(node)
    value: Value = {"true": True, "false": False, "null": None}.get(node.type, FREE)
    with suppress(ValueError):
        if node.type == "number_literal":
            value = operators.number(written)
            value = numbers.of_literal(written, value).convert(value)
        elif node.type == "string_literal" and "\\" not in written:
            value = written[1:-1]
    return lambda run, frame: value


@compiles("this")
def _this(node: Node, scope: Scope) -> Code:
    return lambda run, frame: Pointer(frame[THIS]) if THIS in frame else FREE


@compiles("parenthesized_expression", "comma_expression")
def _last(node: Node, scope: Scope) -> Code:
    parts = list(map(scope.compile, node.named_children))
    if len(parts) < 2:
        return parts[0] if parts else unreadable(node, scope)
    return lambda run, frame: [part(run, frame) for part in parts][-1]


@compiles("initializer_list")
def _braces(node: Node, scope: Scope) -> Code:
    if node.named_child_count > MAX_ITEMS:
        return lambda run, frame: FREE
    # A definition repeats a few dtypes hundreds of times.
    distinct = {part.text: part for part in node.named_children}
    codes = {spelling: scope.compile(part) for spelling, part in distinct.items()}
    parts = [codes[part.text] for part in node.named_children]
    return lambda run, frame: Braces(part(run, frame) for part in parts)


@compiles("initializer_pair")
def _designated(node: Node, scope: Scope) -> Code:
    name, value = text(node.named_children[0]).lstrip("."), scope.compile(node.named_children[-1])
    return lambda run, frame: (name, value(run, frame))


@compiles("unary_expression")
def _unary(node: Node, scope: Scope) -> Code:
    sign, value = sign_of(node), scope.compile(node.named_children[0])
    if sign in NOT:
        return lambda run, frame: operators.negation(run, value(run, frame))
    function = operators.UNARY.get(sign, operators.UNARY["~"])
    type_ = type_of(node, scope)
    return lambda run, frame: operators.in_type(run, type_, run.apply(function, value(run, frame)))


@compiles("binary_expression")
def _binary(node: Node, scope: Scope) -> Code:
    if (sign := sign_of(node)) in AND | OR:
        return compile_test(node, scope, True, Check.NO, Check.NO)
    left, right = scope.compile(node.named_children[0]), scope.compile(node.named_children[-1])
    type_ = operand_type(sign, node.named_children, scope)
    return lambda run, frame: operators.binary(
        run, sign, left(run, frame), right(run, frame), type_
    )


@compiles("conditional_expression")
def _conditional(node: Node, scope: Scope) -> Code:
    test = compile_test(node.named_children[0], scope, True, Check.NO, Check.NO)
    yes, no = (scope.compile(node.child_by_field_name(f)) for f in ("consequence", "alternative"))
    may_merge, type_ = is_inert(node), type_of(node, scope)

    def choose(run: Run, frame: Frame) -> Value:
        if type(holds := test(run, frame)) is Unknown and may_merge:
            both = yes(run, frame), no(run, frame)
            if Unknown in map(type, both):
                return unknown([holds, *both])
        return operators.in_type(run, type_, (yes if run.truth(holds) else no)(run, frame))

    return choose


@compiles("pointer_expression")
def _pointer(node: Node, scope: Scope) -> Code:
    if sign_of(node) == "*":
        return names.read(node, scope)
    place = names.cell(node.named_children[0], scope)
    return lambda run, frame: Pointer(place(run, frame))


@compiles("cast_expression")
def _cast(node: Node, scope: Scope) -> Code:
    spelling, operand = text(node.named_children[0]), node.named_children[-1]
    type_, value = named(spelling, scope.unit), scope.compile(operand)
    # In `(N) - 1` or `(mask) & x` the parser cannot tell a value from a type.
    if not (type_.convert or type_.is_pointer or spelling == "void") and text(operand)[0] in "+-*&":
        reason = f"cannot read {scope.describe(node)}"
        return lambda run, frame: unknown([value(run, frame)], reason)
    return lambda run, frame: stored(run, scope, type_, value(run, frame))


@compiles("compound_literal_expression", "new_expression")
def _temporary(node: Node, scope: Scope) -> Code:
    given = node.child_by_field_name("value") or node.child_by_field_name("arguments")
    value = names.initializer(given, DeclaredType.of(node, None, scope.unit), scope)
    if node.type == "new_expression":
        return lambda run, frame: Pointer(Cell(value(run, frame)))
    return value


@compiles("delete_expression")
def _delete(node: Node, scope: Scope) -> Code:
    return scope.compile(None)


@compiles("lambda_expression")
def _lambda(node: Node, scope: Scope) -> Code:
    captures = {each.strip() for each in text(node.named_children[0]).strip("[]").split(",")}
    if any("=" in each and each != "=" for each in captures):
        return unreadable(node, scope)
    function = Function(node, scope)
    by_value = {
        slot
        for name, (slot, _) in scope.names.items()
        if name in captures or ("=" in captures and f"&{name}" not in captures)
    }

    def close(run: Run, frame: Frame) -> Value:
        copies = {slot: Cell(copied(frame[slot].value)) for slot in by_value & frame.keys()}
        return lambda run, cells: function(run, cells, frame | copies)

    return close


@compiles("assignment_expression", "update_expression")
def _assignment(node: Node, scope: Scope) -> Code:
    left, sign = node.named_children[0], sign_of(node)
    is_update = node.type == "update_expression"
    right: Code = (lambda run, frame: 1) if is_update else scope.compile(node.named_children[-1])
    if left.type == "call_expression" and names.split_name(left.named_children[0])[1] == "tie":
        return _unpacking(left.named_children[-1].named_children, right, scope)
    place, is_postfix = names.cell(left, scope), is_update and node.children[0] == left
    type_ = scope.names[text(left)][1] if text(left) in scope.names else DeclaredType("auto")
    number = operand_type(sign[:-1], node.named_children, scope) if sign != "=" else None
    # After a store at an unknown index, no item is known.
    holder = names.cell(left.named_children[0], scope) if "subscript" in left.type else None

    def assign(run: Run, frame: Frame) -> Value:
        value, cell = right(run, frame), place(run, frame)
        before = cell.value
        if sign != "=":
            value = operators.binary(run, sign[:-1], before, value, number)
        is_untyped = type(value) is Braces and type(before) is Struct and type_.name == "auto"
        cell.value = unknown(value) if is_untyped else stored(run, scope, type_, value)
        if holder and not isinstance(cell, ItemCell):
            whole = holder(run, frame)
            whole.value = unknown([whole.value, value])
        return before if is_postfix else cell.value

    return assign


def _unpacking(targets: list[Node], right: Code, scope: Scope) -> Code:
    places = [names.cell(each, scope) for each in targets]

    def unpack(run: Run, frame: Frame) -> None:
        for place, value in zip(places, unpacked(right(run, frame), len(places)), strict=True):
            place(run, frame).value = value

    return unpack


def unpacked(value: Value, count: int) -> list[Value]:
    """Split a tuple or a struct into `count` values, which are unknown if it does not fit."""
    parts = [cell.value for cell in value.fields.values()] if type(value) is Struct else value
    return parts if isinstance(parts, list) and len(parts) == count else [unknown([value])] * count
