"""The names that a place in a function sees, and the way from a syntax node to what runs it.

Each node becomes a Python closure once, since a function is run along many paths.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import count
from typing import Any, NoReturn, TypeAlias

from tree_sitter import Node

from sphinx_npu.source.cpp.evaluator.declared_types import DeclaredType
from sphinx_npu.source.cpp.evaluator.run import Library, Run, SourceLine, Stop
from sphinx_npu.source.cpp.evaluator.values import Cell
from sphinx_npu.source.cpp.syntax_trees import text
from sphinx_npu.source.cpp.units import LESS_THAN, Unit

#: A call's variables, by slot.
Frame: TypeAlias = dict[int, Cell]
Code: TypeAlias = Callable[[Run, Frame], Any]
Compiler: TypeAlias = Callable[[Node, "Scope"], Code]
#: The slot of the object whose method runs.
THIS = 0
_slots = count(THIS + 1)
#: By the type of node. The modules beside this one fill it.
COMPILERS: dict[str, Compiler] = {}


def compiles(*types: str) -> Callable[[Compiler], Compiler]:
    """Register the decorated function as the compiler of these types of syntax node."""

    def register(compiler: Compiler) -> Compiler:
        COMPILERS.update(dict.fromkeys(types, compiler))
        return compiler

    return register


@dataclass(slots=True, eq=False)
class Scope:
    """The file, the library and the local variables that a piece of code is compiled with."""

    unit: Unit
    library: Library
    #: The slot and the type of each local variable.
    names: dict[str, tuple[int, DeclaredType]] = field(default_factory=dict)

    def inner(self) -> Scope:
        """Return the scope of a nested block, which does not see what is declared here later."""
        return Scope(self.unit, self.library, dict(self.names))

    def of(self, unit: Unit) -> Scope:
        """Return the top-level scope of a file."""
        return Scope(unit, self.library)

    def declare(self, name: str, type_: DeclaredType) -> int:
        self.names[name] = (slot := next(_slots)), type_
        return slot

    def place(self, node: Node) -> SourceLine:
        return SourceLine(self.unit.path, node.start_point[0] + 1)

    def describe(self, node: Node) -> str:
        words = " ".join(text(node)[:200].replace(LESS_THAN, "<").split())
        shown = words if len(words) < 50 else f"{words[:47]}..."
        return f"`{shown}` at {self.unit.path.name}:{self.place(node).line}"

    def compile(self, node: Node | None) -> Code:
        if node is None:
            return lambda run, frame: None
        try:
            return COMPILERS.get(node.type, unreadable)(node, self)
        except IndexError:  # The parser has made up a node that lacks a part.
            return unreadable(node, self)


def unreadable(node: Node, scope: Scope) -> Code:
    """Compile a construct that is not supported into code that stops the run."""

    def stop(run: Run, frame: Frame) -> NoReturn:
        raise Stop(f"cannot read {scope.describe(node)}")

    return stop
