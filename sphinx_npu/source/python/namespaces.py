"""The functions, classes and other names of a module."""

from __future__ import annotations

import ast
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from sphinx_npu.source.declarations import Declaration, Kind, Member
from sphinx_npu.source.values import expression, parsed

_Function: TypeAlias = ast.FunctionDef | ast.AsyncFunctionDef
#: A module with such code may have any name, so none is reported as missing.
_MAKES_NAMES = re.compile(
    r"globals\(\)|(?:vars|locals)\(\)(?:\.update|\[)|modules\[__name__|__path__|exec\("
    r"|__all__\.append"
)
_MAKES_ATTRIBUTES = re.compile(r"setattr\( *(?:self|cls)\b|__setattr__|__dict__|vars\(self")
_GLOBAL = re.compile(r"global +(\w+(?: *, *\w+)*)")


@dataclass
class Namespace:
    """What a module or a class binds."""

    declared: dict[str, list[Declaration]] = field(default_factory=dict)
    classes: dict[str, Namespace] = field(default_factory=dict)
    #: By name, the module as it is written and the name there, which is empty for the module.
    imported: dict[str, tuple[str, str]] = field(default_factory=dict)
    starred: list[str] = field(default_factory=list)
    #: The text of each value.
    assigned: dict[str, str] = field(default_factory=dict)
    #: How often each name is bound, in whatever way.
    bound: Counter[str] = field(default_factory=Counter)
    #: Those of each function and class, as they are written but without arguments.
    decorators: dict[str, set[str]] = field(default_factory=dict)
    #: The decorators defined here that hand a call's arguments on as they are.
    forwarders: set[str] = field(default_factory=set)
    #: What `import *` takes, if `__all__` plainly says so.
    exported: list[str] | None = None
    #: Whether it may have further names, which only running it would show.
    is_open: bool = False


def read_module(code: str) -> Namespace:
    """Return the names that a module binds. The result is empty and open if it cannot be parsed."""
    module = parsed(code.removeprefix("\ufeff"))
    try:
        found = _namespace(module.body if module else [], ())
    except RecursionError:
        return Namespace(is_open=True)
    found.is_open |= not module or bool(_MAKES_NAMES.search(code))
    for each in found.classes.values() if _MAKES_ATTRIBUTES.search(code) else ():
        each.is_open = True
    found.bound.update(re.findall(r"\w+", " ".join(_GLOBAL.findall(code))))
    exported = expression(found.assigned.get("__all__", "")) if code.count("__all__") == 1 else None
    if isinstance(exported, ast.List | ast.Tuple) and "*" not in found.assigned["__all__"]:
        found.exported = re.findall(r"\w+", found.assigned["__all__"])
    return found


def bound_names(nodes: Iterable[ast.AST]) -> Iterator[str]:
    """Yield the name that each node binds, if it does. An overload binds nothing."""
    for node in nodes:
        match node:
            case ast.Name(name, ast.Store()) | ast.arg(name):
                yield name
            case ast.alias(name, alias):
                yield alias or name.partition(".")[0]
            case ast.ExceptHandler(name=str(name)) | ast.MatchAs(name=str(name)):
                yield name
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                yield from [] if "overload" in _decorators(node) else [node.name]


def _own_nodes(body: Sequence[ast.stmt]) -> list[ast.AST]:
    """Return all the nodes of a body, except those within its functions and classes."""
    nodes: list[ast.AST] = list(body)
    for node in nodes:
        nodes += () if isinstance(node, _Function | ast.ClassDef) else ast.iter_child_nodes(node)
    return nodes


def _namespace(body: Sequence[ast.stmt], scope: tuple[str, ...]) -> Namespace:
    found = Namespace(bound=Counter(bound_names(_own_nodes(body))))
    found.is_open = bool({"__getattr__", "__getattribute__"} & found.bound.keys())
    for node in _unconditional(body):
        if isinstance(node, _Function | ast.ClassDef):
            written = (_text(each).partition("(")[0] for each in node.decorator_list)
            found.decorators.setdefault(node.name, set()).update(written)
        match node:
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                found.declared.setdefault(node.name, []).append(_function(node, scope))
                found.forwarders.update([node.name] * _forwards(node))
            case ast.ClassDef(name):
                found.classes[name] = inner = _namespace(node.body, (*scope, name))
                inner.is_open |= bool(node.keywords)  # A metaclass.
                found.declared[name] = [declared := _class(node, scope)]
                if "dataclass" in _decorators(node) or "NamedTuple" in declared.bases:
                    made = declared._replace(kind=Kind.FUNCTION, name="__init__", owner=name)
                    inner.declared.setdefault("__init__", [made])
            case ast.Import(names):
                found.imported |= {
                    each.asname or each.name.partition(".")[0]: (
                        each.name if each.asname else each.name.partition(".")[0],
                        "",
                    )
                    for each in names
                }
            case ast.ImportFrom(module, names, level):
                source = "." * level + (module or "")
                found.starred += [source for each in names if each.name == "*"]
                found.imported |= {each.asname or each.name: (source, each.name) for each in names}
            case ast.Assign([ast.Name(name), *_], value) | ast.AnnAssign(
                ast.Name(name), _, value
            ) if value:
                is_short = (value.end_lineno or 0) - value.lineno < 20
                found.assigned[name] = ast.unparse(value) if is_short else "..."
    # A star under `with` or `except` was not followed.
    found.is_open |= found.bound["*"] > len(found.starred)
    _mark_incidental(found)
    return found


def _forwards(node: _Function) -> bool:
    """Whether it wraps a function, and calls that only as `function(*args, **kwargs)`."""
    match node.args.args, node.body[-2:]:
        case [ast.arg(name)], [
            ast.FunctionDef(args=ast.arguments([], [], ast.arg(args), [], _, ast.arg(kwargs))),
            ast.Return(),
        ]:
            code = ast.unparse(node.body[-2])
            calls = {*re.findall(rf"\b{name}\([^()]*", code)}
            is_changed = re.search(rf"\b(?:{args}|{kwargs})[.\[]", code)
            return calls == {f"{name}(*{args}, **{kwargs}"} and not is_changed
    return False


def _mark_incidental(namespace: Namespace) -> None:
    """Let pages leave out an optional last parameter that many functions share, such as `span`."""
    functions = [d for each in namespace.declared.values() for d in each if d.kind is Kind.FUNCTION]
    last = Counter(m.name for d in functions for m in d.members[-1:] if m.value)
    shared = {name for name, count in last.items() if count > max(2, len(functions) // 5)}
    for declared in namespace.declared.values():
        for index, each in enumerate(declared):
            members = (
                m._replace(is_incidental=bool(m.value) and (m.name in shared or m.name[0] == "_"))
                for m in each.members
            )
            declared[index] = each._replace(members=tuple(members))


def _unconditional(body: Sequence[ast.stmt]) -> Iterator[ast.stmt]:
    """Yield a body's statements, with those under `if` and `try` in place of these."""
    for node in body:
        if isinstance(node, ast.If | ast.Try):
            yield from _unconditional([*node.body, *node.orelse])
        else:
            yield node


def _text(node: ast.expr | None) -> str:
    return ast.unparse(node) if node else ""


def _decorators(node: _Function | ast.ClassDef) -> set[str]:
    return {_text(each).partition("(")[0].rpartition(".")[2] for each in node.decorator_list}


def member_of(
    name: str, type_: str, value: str, line: int, is_keyword_only: bool = False
) -> Member:
    """Make a parameter or a field, with its text as Python writes it."""
    sign = " = " if type_ else "="
    text = name + (f": {type_}" if type_ else "") + (f"{sign}{value}" if value else "")
    return Member(name, type_, value, line, text, is_keyword_only)


def _function(node: _Function, scope: tuple[str, ...]) -> Declaration:
    def member(each: ast.arg, default: ast.expr | None = None, stars: str = "") -> Member:
        written = stars + each.arg, _text(each.annotation), _text(default)
        found = member_of(*written, each.lineno, each in given.kwonlyargs)
        return found._replace(is_positional_only=each in given.posonlyargs)

    given = node.args
    positional = [*given.posonlyargs, *given.args]
    defaults = [*[None] * (len(positional) - len(given.defaults)), *given.defaults]
    members = list(map(member, positional, defaults))
    members += [member(given.vararg, stars="*")] if given.vararg else []
    members += map(member, given.kwonlyargs, given.kw_defaults)
    members += [member(given.kwarg, stars="**")] if given.kwarg else []
    if scope and positional and "staticmethod" not in _decorators(node):
        del members[0]
    owner, result = "".join(scope[-1:]), _text(node.returns)
    function = Declaration(Kind.FUNCTION, node.name, node.lineno, scope, owner, result)
    return function._replace(members=tuple(members), is_python=True)


def _class(node: ast.ClassDef, scope: tuple[str, ...]) -> Declaration:
    bases = tuple(_text(base).partition("[")[0].rpartition(".")[2] for base in node.bases)
    members = []
    for each in node.body:
        match each:
            case ast.Assign([ast.Name(name)], value) if is_enum(bases):
                members.append(member_of(name, "", _text(value), each.lineno))
            case ast.AnnAssign(ast.Name(name), type_, given) if "ClassVar" not in _text(type_):
                written = "" if is_enum(bases) else _text(type_)
                members.append(member_of(name, written, _text(given), each.lineno))
    public = [member for member in members if not member.name.startswith("_")]
    has_more = public != members or bool({*bases} - {"NamedTuple", "object"})
    kind = Kind.ENUM if is_enum(bases) else Kind.STRUCT
    return Declaration(kind, node.name, node.lineno, scope, bases=bases, is_python=True)._replace(
        members=tuple(public), is_partial=kind is Kind.STRUCT and has_more
    )


def is_enum(bases: Sequence[str]) -> bool:
    """Return whether a class with these bases is an enum."""
    return any(base.strip().endswith(("Enum", "Flag")) for base in bases)
