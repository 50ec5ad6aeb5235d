"""The arithmetic type of an expression, where its text and its declarations tell."""

from __future__ import annotations

from contextlib import suppress

from tree_sitter import Node

from sphinx_npu.source.cpp.evaluator import numbers, operators
from sphinx_npu.source.cpp.evaluator.conditions import sign_of
from sphinx_npu.source.cpp.evaluator.declared_types import DeclaredType, named
from sphinx_npu.source.cpp.evaluator.numbers import NumberType, common_type
from sphinx_npu.source.cpp.evaluator.scope import Scope
from sphinx_npu.source.cpp.syntax_trees import text
from sphinx_npu.source.cpp.units import CppKind

_METHODS = {
    **dict.fromkeys(("size", "Size", "length", "GetDimNum"), numbers.SIZE),
    **dict.fromkeys(("GetDim", "GetShapeSize"), numbers.LONG),
}
#: Deeper expressions are generated, and each level would look at all that are below it.
_MAX_DEPTH = 8


def type_of(node: Node, scope: Scope, depth: int = 0) -> NumberType | None:
    """Return an expression's arithmetic type, or None if it is not known."""
    parts = node.named_children
    match node.type if depth < _MAX_DEPTH else "":
        case "number_literal":
            with suppress(ValueError):
                return numbers.of_literal(text(node), operators.number(text(node)))
        case "identifier":
            return _of_variable(text(node), scope)
        case "parenthesized_expression" if parts:
            return type_of(parts[-1], scope, depth + 1)
        case "unary_expression" | "binary_expression" if (
            sign_of(node) in operators.ARITHMETIC_SIGNS
        ):
            return operand_type(sign_of(node), parts, scope, depth + 1)
        case "conditional_expression":
            return common_type(*(type_of(part, scope, depth + 1) for part in parts[1:]))
        case "cast_expression":
            return named(text(parts[0]), scope.unit).number
        case "call_expression":
            return _of_call(text(parts[0]), scope)
    return None


def operand_type(sign: str, parts: list[Node], scope: Scope, depth: int = 0) -> NumberType | None:
    """Return the type in which an operator works."""
    operands = parts[:1] if sign in {"<<", ">>"} else parts
    return common_type(*(type_of(part, scope, depth) for part in operands))


def _of_variable(name: str, scope: Scope) -> NumberType | None:
    if name in scope.names:
        return scope.names[name][1].number
    found = [each for each in scope.unit.own(name) if each.kind is CppKind.VARIABLE]
    if len(found) == 1 and (declaration := found[0].node.parent):
        return DeclaredType.of(declaration, found[0].node, scope.unit).number
    return None


def _of_call(callee: str, scope: Scope) -> NumberType | None:
    if callee.startswith("static_cast<"):
        return named(callee.removeprefix("static_cast<")[:-1], scope.unit).number
    owner, _, method = callee.replace("->", ".").rpartition(".")
    return _METHODS.get(method) if owner else numbers.number_type(callee)
