"""Whether one annotation allows all that another does, however each is spelt."""

from __future__ import annotations

import ast
from typing import NamedTuple, Protocol

from sphinx_npu.source.values import expression

_OLD_NAMES = {"List", "Dict", "Tuple", "Set", "FrozenSet", "Type"}
_BUILTIN = {"int", "float", "bool", "str", "bytes", "complex", "None", "range", "slice", "type"}
_CONTAINERS = {
    "list": {"Sequence", "Iterable", "Collection"},
    "tuple": {"Sequence", "Iterable", "Collection"},
    "set": {"Iterable", "Collection"},
    "dict": {"Mapping"},
    "Sequence": {"Iterable", "Collection"},
    "Iterator": {"Iterable"},
    "Generator": {"Iterator", "Iterable"},
}
_KNOWN = {*_BUILTIN, *_CONTAINERS, "Iterable", "Collection", "Mapping", "frozenset", "Callable"}
_MAX_DEPTH = 8


class _Type(NamedTuple):
    name: str
    #: Each is a union.
    arguments: tuple[frozenset[_Type], ...] = ()


_ANY = frozenset({_Type("Any")})


class TypeNames(Protocol):
    """What the repository's modules make of a name."""

    def alias(self, name: str) -> str | None: ...

    def ancestors(self, name: str) -> list[str]: ...


def allows(wide: str, narrow: str, names: TypeNames) -> bool:
    """Return whether the annotation `wide` allows all that `narrow` does, or that is unknown."""

    def allows_all(a: frozenset[_Type], b: frozenset[_Type]) -> bool:
        return all(any(includes(one, each) for one in a) for each in b)

    def includes(a: _Type, b: _Type) -> bool:
        if "Any" in {a.name, b.name}:
            return True
        if a.name not in (*_CONTAINERS.get(b.name, ()), *names.ancestors(b.name)):
            return False
        if len(a.arguments) == 1:
            return all(allows_all(a.arguments[0], each) for each in b.arguments)
        return len(a.arguments) != len(b.arguments) or all(
            map(allows_all, a.arguments, b.arguments)
        )

    return allows_all(*(_union(expression(text), names, _MAX_DEPTH) for text in (wide, narrow)))


def _union(node: ast.expr | None, names: TypeNames, depth: int) -> frozenset[_Type]:
    def of(inner: ast.expr | None) -> frozenset[_Type]:
        return _union(inner, names, depth - 1)

    match node if depth else None:
        case ast.Constant(None):
            return frozenset({_Type("None")})
        case ast.Constant(str(text)):
            return of(expression(text))
        case ast.BinOp(left, ast.BitOr(), right):
            return _union(left, names, depth) | of(right)
        case ast.Name(name) | ast.Attribute(_, name):
            name = name.lower() if name in _OLD_NAMES else name
            alias = None if name in _KNOWN else names.alias(name)
            return of(expression(alias)) if alias else frozenset({_Type(name)})
        case ast.Subscript(ast.Name(name) | ast.Attribute(_, name) as outer, index):
            items = index.elts if isinstance(index, ast.Tuple) else [index]
            unions = [of(item) for item in items if ast.unparse(item) != "..."]
            if name in {"Union", "Optional"}:
                return frozenset({_Type("None")} if name == "Optional" else ()).union(*unions)
            return frozenset(each._replace(arguments=tuple(unions)) for each in of(outer))
    return _ANY
