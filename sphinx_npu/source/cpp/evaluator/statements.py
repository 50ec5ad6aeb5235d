"""Compile statements. Their code gives None, or the `Return` or `Jump` that leaves them."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace
from enum import Enum, auto
from typing import Any

from tree_sitter import Node

from sphinx_npu.source.cpp import syntax_trees
from sphinx_npu.source.cpp.evaluator import names, operators
from sphinx_npu.source.cpp.evaluator.conditions import compile_test
from sphinx_npu.source.cpp.evaluator.declared_types import DeclaredType
from sphinx_npu.source.cpp.evaluator.expression_types import type_of
from sphinx_npu.source.cpp.evaluator.expressions import unpacked
from sphinx_npu.source.cpp.evaluator.functions import Return
from sphinx_npu.source.cpp.evaluator.run import MISFITS, Check, Run, SourceLine, Stop
from sphinx_npu.source.cpp.evaluator.scope import Code, Frame, Scope, compiles, unreadable
from sphinx_npu.source.cpp.evaluator.values import (
    Cell,
    ItemCell,
    Unknown,
    Value,
    is_address,
    unknown,
)
from sphinx_npu.source.cpp.macros import LOGGED_ERROR
from sphinx_npu.source.cpp.syntax_trees import declarators, declared_name, text

_FAILURE = re.compile(
    r"return\W*(?:\w+::)?(?:false|nullptr|\w*(?:ERR|FAIL)\w*|\w*(?:[rR]et|[sS]tatus)\w*)\W*"
)
_ERROR = re.compile(
    rf"(?:{LOGGED_ERROR};\s*return[^;]*|return\W*(?:ACLNN_ERR\w+|(?:ge::)?GRAPH_FAILED))[\s;)}}]*$"
)
_ASSIGNED = re.compile(r"(?<![^\s;{}])([^\s;{}]+)\s*(?:[-+*/%|&]?=(?![=>])(?<![<>!=]=)|\+\+|--)")
_ACTION = re.compile(r"\b(?:return|break|continue|goto)\b|\b(?!Get|[Ss]ize\b|if\b)\w+\s*\(")


class Jump(Enum):
    BREAK = auto()
    CONTINUE = auto()


def statement(node: Node | None, scope: Scope) -> Code:
    """Compile a statement. One that cannot be read stops the run only when it is reached."""
    is_broken = node and node.has_error and node.type.endswith(("declaration", "n_statement"))
    return unreadable(node, scope) if node and is_broken else scope.compile(node)


def _sequence(nodes: list[Node], scope: Scope) -> Code:
    """Compile statements, each when it is first reached and so after the names that it uses."""
    codes: list[tuple[Code, SourceLine]] = []

    def run_each(run: Run, frame: Frame) -> Any:
        for index, node in enumerate(nodes):
            if index == len(codes):
                codes.append((statement(node, scope), scope.place(node)))
            code, run.statements[-1] = codes[index]
            ended = _visit(node, code, scope, run, frame) if run.visits_all else code(run, frame)
            if ended is not None:
                return ended
        return None

    return run_each


def _visit(node: Node, code: Code, scope: Scope, run: Run, frame: Frame) -> Any:
    try:
        return code(run, frame)
    except (Stop, *MISFITS):
        return _forgetting(node, scope)(run, frame)


@compiles("compound_statement", "translation_unit")
def _block(node: Node, scope: Scope) -> Code:
    return _sequence(node.named_children, scope.inner())


@compiles("else_clause", "init_statement", "try_statement", "attributed_statement")
def _inner(node: Node, scope: Scope) -> Code:
    return statement(node.child_by_field_name("body") or node.named_children[-1], scope)


@compiles("using_declaration", "alias_declaration", "type_definition", "struct_specifier")
@compiles("static_assert_declaration", "namespace_alias_definition", "preproc_call")
@compiles("preproc_include", "enum_specifier", "function_definition", "template_declaration")
def _nothing(node: Node, scope: Scope) -> Code:
    return scope.compile(None)


@compiles("expression_statement")
def _expression(node: Node, scope: Scope) -> Code:
    if not node.named_child_count:
        return _nothing(node, scope)
    value = scope.compile(node.named_child(0))

    def discard(run: Run, frame: Frame) -> None:
        value(run, frame)

    return discard


@compiles("break_statement", "continue_statement")
def _jump(node: Node, scope: Scope) -> Code:
    jump = Jump.BREAK if node.type == "break_statement" else Jump.CONTINUE
    return lambda run, frame: jump


@compiles("return_statement")
def _return(node: Node, scope: Scope) -> Code:
    value = scope.compile(node.named_child(0) if node.named_children else None)
    place, is_failure = (scope.place(node), "ERR" in text(node)), _FAILURE.fullmatch(text(node))

    def leave(run: Run, frame: Frame) -> Return:
        result = value(run, frame)
        if is_failure:
            run.failures.append(place)
        return Return(result)

    return leave


@compiles("declaration")
def _declaration(node: Node, scope: Scope) -> Code:
    given = node.child_by_field_name("value")  # In a condition, no declarator holds it.
    parts = [_variable(node, d, given, scope) for d in node.children_by_field_name("declarator")]

    def declare(run: Run, frame: Frame) -> None:
        for part in parts:
            part(run, frame)

    return parts[0] if len(parts) == 1 else declare


def _variable(node: Node, declarator: Node, given: Node | None, scope: Scope) -> Code:
    type_ = DeclaredType.of(node, declarator, scope.unit)
    given = declarator.child_by_field_name("value") or given
    if declarator.type == "function_declarator":  # `Shape copy(shape);` parses as one.
        call = syntax_trees.parse(f"int x = f{text(declarator.child_by_field_name('parameters'))};")
        given = next((n for n in syntax_trees.walk(call) if n.type == "argument_list"), None)
    if given and type_.name == "auto" and not type_.is_pointer:
        type_ = replace(type_, inferred=type_of(given, scope))
    is_alias = given and type_.is_reference and not given.type.endswith("_list")
    source = (
        names.cell(given, scope) if given and is_alias else names.initializer(given, type_, scope)
    )
    bind = _binding(declarator, type_, scope)
    if _is_kept_between_calls(node, name := declared_name(declarator)) and not type_.is_const:
        kept = Unknown(f"{name} is static, and keeps its value from earlier calls")
        return lambda run, frame: bind(frame, Cell(kept))
    if is_alias:
        return lambda run, frame: bind(frame, source(run, frame))
    return lambda run, frame: bind(frame, Cell(source(run, frame)))


def _is_kept_between_calls(declaration: Node, name: str) -> bool:
    """Whether a local variable is static, and its block changes it."""
    if not (declaration.parent and any(c.text == b"static" for c in declaration.children)):
        return False
    return any(text(root) == name for root, _ in _written(declaration.parent, by_reference=False))


def _binding(declarator: Node, type_: DeclaredType, scope: Scope) -> Callable[[Frame, Cell], None]:
    *_, last = declarators(declarator)
    if last.type != "structured_binding_declarator":
        slot = scope.declare(declared_name(declarator), type_)
        return lambda frame, cell: frame.__setitem__(slot, cell)
    slots = [scope.declare(text(name), type_) for name in last.named_children]
    return lambda frame, cell: frame.update(
        zip(slots, map(Cell, unpacked(cell.value, len(slots))), strict=True)
    )


def _clause(node: Node, scope: Scope) -> tuple[Code, Node]:
    """Return what a condition declares first, and the expression that it tests."""
    clause = node.child_by_field_name("condition") or node
    tested = clause.child_by_field_name("value") or clause
    if tested.type == "declaration":
        return statement(tested, scope), list(declarators(tested))[-1]
    return statement(clause.child_by_field_name("initializer"), scope), tested


def _exit_of(node: Node | None) -> Node | None:
    """Return the `return` with which a branch ends."""
    while node and node.type in {"compound_statement", "else_clause"}:
        node = next((n for n in reversed(node.named_children) if n.text != b";"), None)
    return node if node and node.type == "return_statement" else None


@compiles("if_statement")
def _if(node: Node, scope: Scope) -> Code:
    scope = scope.inner()
    start, tested = _clause(node, scope)
    if tested.has_error:
        return unreadable(tested, scope)
    branches = [node.child_by_field_name(name) for name in ("consequence", "alternative")]
    exits = list(map(_exit_of, branches))
    fails = [bool(each and _FAILURE.fullmatch(text(each))) for each in exits]
    # The likelier way is that on which more checks follow.
    likely = fails[1] if fails[0] != fails[1] else not exits[0]
    check = Check.NO if fails[0] == fails[1] else Check.MAYBE
    if check and _ERROR.search(text(branches[fails[1]])):
        check = Check.SURE
    test = compile_test(tested, scope, likely, check, check)
    yes, no = (_sequence([branch] if branch else [], scope.inner()) for branch in branches)
    forget = _forgetting(node, scope)
    only_counts = not any(exits) and _only_counts(branches, scope)

    def branch(run: Run, frame: Frame) -> Any:
        start(run, frame)
        before = len(run.departures)
        is_guess = type(holds := test(run, frame)) is Unknown
        if is_guess and only_counts:
            run.doubt(holds)
            return forget(run, frame)
        if run.visits_all and (is_guess or len(run.departures) > before):
            for code in (yes, forget, no, forget):
                code(run, frame)
            return None
        if (ended := (yes if run.truth(holds, likely) else no)(run, frame)) is None:
            run.failures.clear()
        return ended

    return branch


def _only_counts(branches: list[Node | None], scope: Scope) -> bool:
    """Return whether the branches only set numbers, so that one path can stand for both."""
    code = " ".join(map(text, branches))
    if len(code) > 1000 or _ACTION.search(code):
        return False
    numbers = map(scope.names.get, _ASSIGNED.findall(code))
    return all(found and found[1].convert for found in numbers)


@compiles("preproc_if", "preproc_ifdef", "preproc_elif", "preproc_else")
def _conditional_compilation(node: Node, scope: Scope) -> Code:
    tested = node.child_by_field_name("condition") or node.child_by_field_name("name")
    other = node.child_by_field_name("alternative")
    codes = [statement(n, scope) for n in node.named_children if n not in {tested, other}]
    otherwise = scope.compile(other)
    holds: Value = {"0": False, "1": True, "": True}.get(text(tested))
    if holds is None:
        holds = Unknown(f"{text(tested)} depends on how it is compiled")

    def branch(run: Run, frame: Frame) -> Any:
        if not run.truth(holds):
            return otherwise(run, frame)
        return next((ended for code in codes if (ended := code(run, frame)) is not None), None)

    return branch


@compiles("switch_statement")
def _switch(node: Node, scope: Scope) -> Code:
    scope = scope.inner()
    start, tested = _clause(node, scope)
    value, cases = scope.compile(tested), node.named_children[-1].named_children
    if any(case.type != "case_statement" for case in cases):
        return unreadable(node, scope)
    labels = [case.child_by_field_name("value") for case in cases]
    tests = [(index, scope.compile(label)) for index, label in enumerate(labels) if label]
    default = labels.index(None) if None in labels else len(cases)
    bodies = [
        [statement(part, scope) for part in case.named_children if part != label]
        for case, label in zip(cases, labels, strict=True)
    ]
    forget = _forgetting(node, scope)

    def jump(run: Run, frame: Frame) -> Any:
        start(run, frame)
        given, before = value(run, frame), len(run.departures)
        equal = (
            i for i, label in tests if run.truth(operators.equal(run, given, label(run, frame)))
        )
        codes = [code for body in bodies[next(equal, default) :] for code in body]
        is_guess = run.visits_all and len(run.departures) > before
        ended = next((ended for code in codes if (ended := code(run, frame)) is not None), None)
        if is_guess:
            forget(run, frame)
        return None if ended is Jump.BREAK else ended

    return jump


@compiles("for_statement", "while_statement", "do_statement")
def _loop(node: Node, scope: Scope) -> Code:
    scope, place = scope.inner(), scope.place(node)
    start = statement(node.child_by_field_name("initializer"), scope)
    tested = node.child_by_field_name("condition")
    if tested and tested.type == "condition_clause":
        tested = tested.child_by_field_name("value")
    test = scope.compile(tested) if tested else lambda run, frame: True
    update = scope.compile(node.child_by_field_name("update"))
    body = statement(node.child_by_field_name("body"), scope.inner())
    if node.type == "do_statement" and text(tested).strip("() ") in {"0", "false"}:
        return lambda run, frame: ended if type(ended := body(run, frame)) is Return else None
    any_number_of_times = _repetition(node, body, scope)

    def loop(run: Run, frame: Frame) -> Any:
        start(run, frame)
        goes_on = True if node.type == "do_statement" else test(run, frame)
        while not run.is_open(goes_on):
            if not run.truth(goes_on):
                return None
            run.step(place, "a loop")
            if (ended := body(run, frame)) is not None and ended is not Jump.CONTINUE:
                return ended if type(ended) is Return else None
            update(run, frame)
            goes_on = test(run, frame)
        return any_number_of_times(run, frame, unknown([goes_on]))

    return loop


@compiles("for_range_loop")
def _range_loop(node: Node, scope: Scope) -> Code:
    items, place = scope.compile(node.child_by_field_name("right")), scope.place(node)
    scope, declarator = scope.inner(), node.child_by_field_name("declarator") or node
    type_ = DeclaredType.of(node, declarator, scope.unit)
    bind = _binding(declarator, type_, scope)
    body = statement(node.child_by_field_name("body"), scope.inner())
    any_number_of_times = _repetition(node, body, scope)

    def loop(run: Run, frame: Frame) -> Any:
        found = run.concrete(items(run, frame))
        found = list(map(list, found.items())) if isinstance(found, dict) else found
        if not isinstance(found, list):
            bind(frame, Cell(unknown([found])))
            return any_number_of_times(run, frame, unknown([found]))
        for index in range(len(found)):
            run.step(place, "a loop")
            bind(frame, ItemCell(found, index) if type_.is_reference else Cell(found[index]))
            if (ended := body(run, frame)) is not None and ended is not Jump.CONTINUE:
                return ended if type(ended) is Return else None
        return None

    return loop


def _repetition(node: Node, body: Code, scope: Scope) -> Callable[[Run, Frame, Unknown], Any]:
    """Compile a loop whose count is unknown, as one round with all that it changes unknown."""
    forget = _forgetting(node, scope)

    def repeat(run: Run, frame: Frame, goes_on: Unknown) -> Any:
        forget(run, frame)
        ended = body(run, frame) if run.truth(goes_on) else None
        forget(run, frame)
        return ended if type(ended) is Return else None

    return repeat


def _forgetting(node: Node, scope: Scope) -> Code:
    """Return code that makes unknown each variable that the statement may change."""
    known: list[list[tuple[Code, bool]]] = []

    def changed(run: Run) -> list[tuple[Code, bool]]:
        found = {
            text(root): (root, is_sure)
            for root, is_sure in sorted(
                _written(node, by_reference=not run.visits_all), key=lambda w: w[1]
            )
        }
        return [
            (names.cell(root, scope), is_sure)
            for name, (root, is_sure) in found.items()
            if not (name in scope.names and scope.names[name][1].is_const)
        ]

    def forget(run: Run, frame: Frame) -> None:
        if not known:
            known.append(changed(run))
        for place, is_assigned in known[0]:
            cell = place(run, frame)
            if is_assigned or not is_address(cell.value):
                cell.value = unknown([cell.value])

    return forget


def _written(node: Node, *, by_reference: bool) -> list[tuple[Node, bool]]:
    """Return the variables that a statement may change, each with whether it surely does."""
    found = []
    for part in syntax_trees.walk(node):
        if part.type in {"assignment_expression", "update_expression"}:
            found.append((part.named_children[0], True))
        elif part.type == "field_expression" and names.MUTATOR.match(text(part.named_children[-1])):
            found.append((part.named_children[0], False))
        elif part.type == "argument_list":
            given = part.named_children
            found += [
                (n, text(n)[0] == "&")
                for n in given
                if text(n)[:1] == "&" or (by_reference and n.type == "identifier")
            ]
    roots = (
        (next((n for n in syntax_trees.walk(part) if n.type == "identifier"), None), is_sure)
        for part, is_sure in found
    )
    return [(root, is_sure) for root, is_sure in roots if root]
