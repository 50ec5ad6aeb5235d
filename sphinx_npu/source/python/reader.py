"""The functions and classes of a module, or of a page's block of Python."""

from __future__ import annotations

import ast
import re
import textwrap
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from sphinx_npu.source.declarations import Declaration, Kind, Member
from sphinx_npu.source.values import expression, parsed

_Function: TypeAlias = ast.FunctionDef | ast.AsyncFunctionDef
_START = re.compile(
    r"^[ \t]*(?:@(?=\w+\.)|(?:async +)?def +|(?P<class>class +)|(?P<call>[\w, ]+= *)?)"
    r"(?P<name>[A-Za-z_](?:[\w.]|\{\w+\})*) *\(",
    re.MULTILINE | re.ASCII,
)
_STRING_OR_COMMENT = re.compile(r""""[^"\n]*"|'[^'\n]*'|(#[^\n]*)""")
_SIGN = re.compile(r""""[^"\n]*"|'[^'\n]*'|[()\[\]{},]""")
_PARAMETER = re.compile(
    r"(?P<name>\*{0,2}[A-Za-z_]\w*)\s*(?::(?P<type>[^=]+))?(?:=(?P<value>.+))?", re.ASCII
)
_RESULT = re.compile(r"\s*->\s*([^\n:]+)")
_CLASS = re.compile(r"^[ \t]*class +(\w+) *(?:\(([^()]*)\))? *:", re.MULTILINE)
_ENUMERATOR = re.compile(r"^[ \t]*([A-Za-z]\w*) *(?:=([^\n]*)|,?[ \t]*$)", re.MULTILINE | re.ASCII)
_NOT_NAMES = {"if", "for", "while", "with", "return", "print", "assert", "import"}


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


def read_module(code: str) -> Namespace:
    """Empty if this Python cannot parse it."""
    module = parsed(code.removeprefix("\ufeff"))
    try:
        return _namespace(module.body if module else [], ())
    except RecursionError:
        return Namespace()


def _namespace(body: Sequence[ast.stmt], scope: tuple[str, ...]) -> Namespace:
    found = Namespace()
    for node in _unconditional(body):
        match node:
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                found.declared.setdefault(node.name, []).append(_function(node, scope))
            case ast.ClassDef(name):
                found.classes[name] = inner = _namespace(node.body, (*scope, name))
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
    _mark_incidental(found)
    return found


def _mark_incidental(namespace: Namespace) -> None:
    """An optional last parameter that many functions share, such as `span`, is plumbing."""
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
    """With the statements under `if` and `try` in their places."""
    for node in body:
        if isinstance(node, ast.If | ast.Try):
            yield from _unconditional([*node.body, *node.orelse])
        else:
            yield node


def _text(node: ast.expr | None) -> str:
    return ast.unparse(node) if node else ""


def _decorators(node: _Function | ast.ClassDef) -> set[str]:
    return {_text(each).partition("(")[0].rpartition(".")[2] for each in node.decorator_list}


def member_of(name: str, type_: str, value: str, line: int, is_keyword_only: bool = False) -> Member:
    """A parameter or a field, with its text as Python writes it."""
    sign = " = " if type_ else "="
    text = name + (f": {type_}" if type_ else "") + (f"{sign}{value}" if value else "")
    return Member(name, type_, value, line, text, is_keyword_only)


def _function(node: _Function, scope: tuple[str, ...]) -> Declaration:
    def member(each: ast.arg, default: ast.expr | None = None, stars: str = "") -> Member:
        written = stars + each.arg, _text(each.annotation), _text(default)
        return member_of(*written, each.lineno, each in given.kwonlyargs)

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
            case ast.Assign([ast.Name(name)], value) if _is_enum(bases):
                members.append(member_of(name, "", _text(value), each.lineno))
            case ast.AnnAssign(ast.Name(name), type_, given) if "ClassVar" not in _text(type_):
                written = "" if _is_enum(bases) else _text(type_)
                members.append(member_of(name, written, _text(given), each.lineno))
    kind = Kind.ENUM if _is_enum(bases) else Kind.STRUCT
    return Declaration(kind, node.name, node.lineno, scope, bases=bases, is_python=True)._replace(
        members=tuple(member for member in members if not member.name.startswith("_")),
        is_partial=kind is Kind.STRUCT and bool({*bases} - {"NamedTuple", "object"}),
    )


def _is_enum(bases: Sequence[str]) -> bool:
    return any(base.strip().endswith(("Enum", "Flag")) for base in bases)


def read_prototypes(code: str, first_line: int) -> list[Declaration]:
    """As a page writes them: perhaps with no `def`, with a module's name, or with loose enums."""
    written = _STRING_OR_COMMENT.sub(lambda found: "" if found[1] else found[0], code)
    code = unicodedata.normalize("NFKC", written)
    if (first := _CLASS.search(code)) and not _is_enum((first[2] or "").split(",")):
        module = read_module("\n" * (first_line - 1) + textwrap.dedent(code))
        return [
            each
            for namespace in (module, *module.classes.values())
            for declared in namespace.declared.values()
            for each in declared
            if each.members or each.kind is Kind.FUNCTION
        ] or list(_functions(code, first_line))
    return list(_enums(code, first_line) if first else _functions(code, first_line))


def _enums(code: str, first_line: int) -> Iterator[Declaration]:
    classes = list(_CLASS.finditer(code))
    for start, end in zip(
        classes, [*(each.start() for each in classes[1:]), len(code)], strict=True
    ):
        members = tuple(
            member_of(
                each[1],
                "",
                (each[2] or "").strip(),
                first_line + code.count("\n", 0, each.start(1)),
            )
            for each in _ENUMERATOR.finditer(code, start.end(), end)
            if each[1] != "pass"
        )
        line = first_line + code.count("\n", 0, start.start(1))
        if _is_enum((start[2] or "").split(",")):
            is_partial = not members or bool(
                re.search(r"^\s*\.\.\.\s*\Z", code[:end], re.MULTILINE)
            )
            enum = Declaration(Kind.ENUM, start[1], line, members=members, is_partial=is_partial)
            yield enum._replace(is_python=True)


def _functions(code: str, first_line: int) -> Iterator[Declaration]:
    position, is_decorated = 0, False
    while start := _START.search(code, position):
        pieces, position = _pieces(code, start.end())
        *scope, name = start["name"].split(".")
        # The function under a decorator only shows how that is used.
        is_shown_use, is_decorated = is_decorated, start[0].lstrip().startswith("@")
        if is_shown_use or name in _NOT_NAMES:
            continue
        if re.match(r"[ \t]+def ", start[0]):
            scope = [each[1] for each in _CLASS.finditer(code, 0, start.start())][-1:]
        line = first_line + code.count("\n", 0, start.start("name"))
        result = _RESULT.match(code, position)
        function = Declaration(Kind.FUNCTION, name, line, tuple(scope), is_python=True)
        function = function._replace(type=result[1].strip() if result else "")
        if position > len(code):
            function = function._replace(errors=((line, "the closing ')' is missing"),))
        numbered = [
            (first_line + code.count("\n", 0, end - len(code[begin:end].lstrip())), code[begin:end])
            for begin, end in pieces
        ]
        function = _with_parameters(function, numbered)
        if is_decorated:  # It is shown in use, with some of its keywords.
            keywords = (member._replace(is_keyword_only=True) for member in function.members)
            function = function._replace(members=tuple(keywords), is_partial=True)
        is_typed = function.type or any(member.type for member in function.members)
        yield function._replace(is_call=bool(start["call"]) and not is_typed)


def _pieces(code: str, start: int) -> tuple[list[tuple[int, int]], int]:
    """The parameters, and the offset after their `)`. That is past the end if there is none."""
    depth, pieces = 0, []
    for sign in _SIGN.finditer(code, start):
        depth += (sign[0] in "([{") - (sign[0] in ")]}")
        if depth < 0 or (not depth and sign[0] == ","):
            pieces.append((start, sign.start()))
            start = sign.end()
        if depth < 0:
            return pieces, start
    return pieces, len(code) + 1


def _with_parameters(function: Declaration, pieces: list[tuple[int, str]]) -> Declaration:
    members, errors = [], list(function.errors)
    is_keyword_only = is_partial = False
    for line, piece in pieces:
        text = " ".join(piece.split())
        parts = _PARAMETER.fullmatch(text)
        name, type_, value = ((each or "").strip() for each in (parts.groups() if parts else "   "))
        if parts and all(expression(each) for each in (type_, value) if each):
            is_starred = name.startswith("*")
            members.append(member_of(name, type_, value, line, is_keyword_only and not is_starred))
        elif (
            re.match(r"\w+ *[:=]", text) and text.isascii() and not re.search(r"\.\.\.|<|=$", text)
        ):
            errors.append((line, f"cannot read the parameter {text[:80]!r}"))
        else:
            is_partial |= text not in {"", "*", "/"}
        is_keyword_only |= text.startswith("*")
    return function._replace(members=tuple(members), errors=tuple(errors), is_partial=is_partial)
