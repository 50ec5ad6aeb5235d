"""Compile conditions.

They are decided as late and as seldom as can be, since each decision adds paths.
"""

from __future__ import annotations

import re

from tree_sitter import Node

from sphinx_npu.source.cpp.evaluator.run import Check, Run
from sphinx_npu.source.cpp.evaluator.scope import Code, Frame, Scope
from sphinx_npu.source.cpp.evaluator.values import Unknown, unknown
from sphinx_npu.source.cpp.syntax_trees import text

AND, OR, NOT = {"&&", "and"}, {"||", "or"}, {"!", "not"}
_EFFECT = re.compile(rb"\b(?!Get|[Ss]ize\b|if\b)\w+\s*\(|[^=!<>]=[^=>]|\+\+|--")


def sign_of(node: Node) -> str:
    """Return an expression's operator, such as `&&`."""
    return text(node.child_by_field_name("operator"))


def is_inert(node: Node) -> bool:
    """Return whether an expression has no side effects, to judge by its text."""
    return not _EFFECT.search(node.text or b"")


def compile_test(node: Node, scope: Scope, likely: bool, check: Check, whole: Check) -> Code:
    """Compile a condition into code that gives a bool, or an `Unknown` that is still undecided.

    `likely` is the outcome to try first. `check` says what the other means for this operand, and
    `whole` for the condition that it is part of.
    """
    parts, sign = node.named_children, sign_of(node)
    if node.type == "parenthesized_expression" and parts:
        return compile_test(parts[0], scope, likely, check, whole)
    if sign in NOT:
        inner = compile_test(parts[0], scope, not likely, check, whole)
        return lambda run, frame: v if type(v := inner(run, frame)) is Unknown else not v
    if sign in AND | OR:
        return _junction(parts, scope, sign in OR, likely, check, whole)
    value = scope.compile(node)

    def test(run: Run, frame: Frame) -> bool | Unknown:
        if type(found := value(run, frame)) is bool:
            return found
        if type(found) is Unknown:
            # To let it pass a check rules nothing out.
            return run.truth(found, likely, whole) if whole else found
        return run.truth(found, likely, check)

    return test


def _junction(
    parts: list[Node], scope: Scope, decisive: bool, likely: bool, check: Check, whole: Check
) -> Code:
    """Compile `&&` or `||`. `decisive` is the value of an operand that settles it."""
    # Where either operand would do, the first is no check: the second may still pass.
    first = compile_test(parts[0], scope, likely, Check.NO if likely == decisive else check, whole)
    second, may_merge = compile_test(parts[-1], scope, likely, check, whole), is_inert(parts[-1])

    def join(run: Run, frame: Frame) -> bool | Unknown:
        if type(left := first(run, frame)) is Unknown and may_merge:
            right = second(run, frame)
            return decisive if right is decisive else unknown([left, right])
        return decisive if run.truth(left, likely) is decisive else second(run, frame)

    return join
