"""Where in an example a writer should look, and what its variables are called there."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from tree_sitter import Node

from sphinx_npu.source.cpp import syntax_trees
from sphinx_npu.source.cpp.syntax_trees import declared_name, text

_CAST = re.compile(r"\w+_cast\s*<[^<>]*>|\(\s*(?:const\s+)?\w+\s*\*+\s*\)")
_VARIABLE = re.compile(r"[A-Za-z_]\w*(?:\[\w+\])?")


class CallSite(NamedTuple):
    """A line of an example, and the variable that is passed there."""

    line: int
    #: Empty if it is not known.
    variable: str = ""

    def named(self, otherwise: str) -> str:
        return f"`{self.variable}`" if self.variable else otherwise


class _Helper(NamedTuple):
    name: str
    parameters: list[str]
    lines: range


class ExampleCode:
    """An example's code, parsed to find the call and the variable behind a fault."""

    def __init__(self, code: str) -> None:
        self._code = code

    def place(self, lines: Sequence[int], function: str = "", argument: int = -1) -> CallSite:
        """Locate a call and its argument, from the lines on its stack, innermost first.

        A helper such as `CreateAclTensor` is right for other callers, so its caller's line counts.
        """
        place = CallSite(0)
        for line, outer in zip(lines, [*lines[1:], 0], strict=True):
            call = self._call_at(line, function)
            given = call.named_children[-1].named_children if call else []
            variable = _variable(given[argument]) if 0 <= argument < len(given) else ""
            place = CallSite(_lines(call).start if call else line, variable)
            helper = next((each for each in self._helpers if line in each.lines), None)
            if not (helper and outer):
                break
            function, names = helper.name, helper.parameters
            argument = names.index(variable) if variable in names else -1
        return place

    def start_of_call(self, line: int) -> int:
        """Return the first line of the innermost call of an aclnn function that covers a line."""
        calls = (c for c in self._calls if line in _lines(c) and _callee(c).startswith("aclnn"))
        return max((_lines(call).start for call in calls), default=line)

    def _call_at(self, line: int, function: str) -> Node | None:
        return next((c for c in self._calls if line in _lines(c) and _callee(c) == function), None)

    @cached_property
    def _tree(self) -> Node:
        return syntax_trees.parse(syntax_trees.without_comments(self._code))

    @cached_property
    def _calls(self) -> list[Node]:
        return syntax_trees.find(self._tree, "call_expression")

    @cached_property
    def _helpers(self) -> list[_Helper]:
        """The functions that are called from several places, or are given their data."""
        uses, found = Counter(map(_callee, self._calls)), []
        for node in syntax_trees.find(self._tree, "function_definition"):
            declarator = node.child_by_field_name("declarator") or node
            lists = syntax_trees.find(declarator, "parameter_list")[:1]
            names = [declared_name(each) for one in lists for each in one.named_children]
            name = declared_name(declarator)
            if names and (uses[name] > 1 or len(names) > 3):
                found.append(_Helper(name, names, _lines(node)))
        return found


def _lines(node: Node) -> range:
    return range(node.start_point[0] + 1, node.end_point[0] + 2)


def _callee(call: Node) -> str:
    """Return the name that a call calls, without template arguments."""
    return text(call.named_children[0]).partition("<")[0]


def _variable(argument: Node) -> str:
    """Return the variable in an argument: `values` for `(void *)values.data()`."""
    found = _VARIABLE.search(_CAST.sub("", text(argument)))
    return found[0].removesuffix("[0]") if found and found[0] not in {"nullptr", "NULL"} else ""
