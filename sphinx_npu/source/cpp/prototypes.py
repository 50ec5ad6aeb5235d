"""C prototypes: read from a page or a header, and compared."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

from tree_sitter import Node

from sphinx_npu.source.c.members import read_member
from sphinx_npu.source.c.tokens import tokens_of
from sphinx_npu.source.c.types import with_plain_integers
from sphinx_npu.source.cpp import syntax_trees

PLAN = "GetWorkspaceSize"
_START = re.compile(r"\b(?P<result>\w+)\s+(?P<name>aclnn\w+)\s*[(（]")
_BRACKET = re.compile(r"[(（]|[)）]|[;{]|\Z")
_PIECE = re.compile(r"((?:<[^<>]*+(?:<[^<>]*+>[^<>]*+)*+>|\([^()]*+\)|[^,，])*+)([,，]|\Z)")
_DECLARATOR = re.compile(r"identifier|(?:abstract_)?(?:pointer|array|reference)_declarator")
_NOT_TYPES = {"return", "else", "define"}


@dataclass(frozen=True)
class Type:
    base: str
    pointers: int = 0
    #: Whether what it points to is const. A const value is nothing to the caller.
    is_const: bool = False

    def __str__(self) -> str:
        return (
            f"{'const ' * self.is_const}{self.base}{' ' * bool(self.pointers)}{'*' * self.pointers}"
        )


@dataclass(frozen=True)
class Parameter:
    name: str
    type: Type
    line: int = 0

    def __str__(self) -> str:
        return f"{self.type}{'' if self.type.pointers else ' '}{self.name}".strip()


@dataclass(frozen=True)
class Prototype:
    name: str
    parameters: tuple[Parameter, ...]
    result: str = "aclnnStatus"
    line: int = 0
    #: The line and the cause of each thing that no compiler would take.
    errors: tuple[tuple[int, str], ...] = ()

    def __str__(self) -> str:
        bases = [f"{'const ' * p.type.is_const}{p.type.base}" for p in self.parameters]
        ends = [len(base) + p.type.pointers for base, p in zip(bases, self.parameters, strict=True)]
        lines = [
            f"  {base} {'*' * p.type.pointers:>{max(ends) - len(base)}}{p.name}"
            for base, p in zip(bases, self.parameters, strict=True)
        ]
        return f"{self.result} {self.name}(\n" + ",\n".join(lines) + ")"

    def at(self, line: int) -> Prototype:
        """With all of it on this line."""
        parameters = tuple(replace(parameter, line=line) for parameter in self.parameters)
        return replace(self, parameters=parameters, line=line)

    @property
    def names(self) -> list[str]:
        return [parameter.name for parameter in self.parameters]


def read_prototypes(code: str, first_line: int = 1) -> Iterator[Prototype]:
    """The aclnn functions that the code declares. Calls and definitions are passed over."""
    code = syntax_trees.without_comments(code)
    line, position = first_line, 0
    for start in _START.finditer(code):
        if start["result"] in _NOT_TYPES or start.start() < position:
            continue
        line += code.count("\n", position, start.start("name"))
        position = start.start("name")
        end = _closing(code, start.end())
        inside, is_closed = code[start.end() : end], code[end : end + 1] in {")", "）"}
        if code[end + is_closed : end + 80].lstrip().startswith("{"):
            continue
        parameters, errors = _parameters(inside, line + code.count("\n", position, start.end()))
        if not is_closed:
            errors.append((line + inside.rstrip().count("\n"), "the closing ')' is missing"))
        yield Prototype(start["name"], tuple(parameters), start["result"], line, tuple(errors))


def _closing(code: str, start: int) -> int:
    depth = 0
    following = _START.search(code, start)
    for bracket in _BRACKET.finditer(code, start, following.start() if following else len(code)):
        if bracket[0] in {"(", "（"}:
            depth += 1
        elif depth and bracket[0] in {")", "）"}:
            depth -= 1
        else:
            return bracket.start()
    raise AssertionError("the pattern matches the end")


def _parameters(text: str, line: int) -> tuple[list[Parameter], list[tuple[int, str]]]:
    """Each is parsed alone, so that a typo in one does not hide the others."""
    parameters, errors = [], []
    if text.strip() in {"", "void"}:
        return [], []
    for piece, comma in _PIECE.findall(text)[:-1]:
        at = line + piece[: len(piece) - len(piece.lstrip())].count("\n")
        line += piece.count("\n")
        written = " ".join(unicodedata.normalize("NFKC", piece).split())
        if comma == "，":
            errors.append((line, "a full-width comma stands between parameters"))
        if parsed := parse_parameter(written):
            parameters.append(Parameter(parsed.name, parsed.type, at))
        else:
            errors.append((at, f"cannot read the parameter {written[:80]!r}"))
    if text.rstrip().endswith(",") and not errors:
        errors.append((line, "a comma follows the last parameter"))
    return parameters, errors


@lru_cache(maxsize=4096)
def parse_parameter(text: str) -> Parameter | None:
    """Such as `const aclTensor *self`. The name may be missing."""
    if "(" in text:  # A pointer to a function or to an array.
        member = read_member(tokens_of(text))
        return member and Parameter(member.name, Type(member.type))
    root = syntax_trees.parse(f"void f({text});")
    found = [
        node for node in syntax_trees.walk(root) if node.type.endswith("parameter_declaration")
    ]
    if root.has_error or len(found) != 1 or not (base := found[0].child_by_field_name("type")):
        return None
    is_const = any(syntax_trees.text(child) == "const" for child in found[0].children)
    pointers, name = 0, ""
    node: Node | None = found[0].child_by_field_name("declarator")
    while node is not None:
        if not _DECLARATOR.fullmatch(node.type):
            return None
        pointers += "pointer" in node.type or "array" in node.type
        name = syntax_trees.text(node) if node.type == "identifier" else name
        node = node.child_by_field_name("declarator") or (
            node.named_child(0) if "reference" in node.type and node.named_children else None
        )
    spelling = syntax_trees.text(base).removeprefix("struct ").removeprefix("std::")
    spelling = with_plain_integers(re.sub(r"\s*,\s*", ", ", spelling))
    return Parameter(name, Type(spelling, pointers, is_const and pointers > 0))
