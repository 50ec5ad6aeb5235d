"""C and C++ through tree-sitter, which reads on past macros and typos."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache

import tree_sitter_cpp
from tree_sitter import Language, Node, Parser, Query, QueryCursor

_COMMENT_OR_STRING = re.compile(r'//[^\n]*|/\*.*?(?:\*/|\Z)|"(?:[^"\\\n]|\\.)*"?', re.DOTALL)


@cache
def language() -> Language:
    return Language(tree_sitter_cpp.language())


@cache
def _parser() -> Parser:
    return Parser(language())


def parse(code: str) -> Node:
    """Parse C or C++, and return the root of its syntax tree."""
    return _parser().parse(code.encode("utf-8", "replace")).root_node


def text(node: Node | None) -> str:
    """Return a node's source text, which is empty for None."""
    return (node.text or b"").decode("utf-8", "replace") if node else ""


def walk(node: Node) -> Iterator[Node]:
    """Yield each node before its children, in the order of the source."""
    stack = [node]
    while stack:
        yield (node := stack.pop())
        stack += reversed(node.named_children)


def without_comments(code: str) -> str:
    """Remove the comments from code, and keep every line number."""
    return _COMMENT_OR_STRING.sub(
        lambda match: match[0] if match[0][0] == '"' else " " + "\n" * match[0].count("\n"), code
    )


def declarators(node: Node) -> Iterator[Node]:
    """Yield a declarator and those inside it, down to the name."""
    inner: Node | None = node
    while inner is not None:
        yield inner
        is_wrapper = inner.type in {"reference_declarator", "parenthesized_declarator"}
        inner = inner.named_child(0) if is_wrapper else inner.child_by_field_name("declarator")


def declared_name(node: Node) -> str:
    """Return the name that a declaration or a declarator declares, or an empty string."""
    *_, last = declarators(node)
    return text(last) if last.type.endswith(("identifier", "_name")) else ""


def find(node: Node, type_: str) -> list[Node]:
    """Return the nodes of a type, in the order of the source. Faster than `walk`."""
    found = QueryCursor(_query(type_)).captures(node).get("found", [])
    return sorted(found, key=lambda each: each.start_byte)


@cache
def _query(type_: str) -> Query:
    return Query(language(), f"({type_}) @found")
