"""The prototypes in a page's block of Python, which need not be valid code."""

from __future__ import annotations

import re
import textwrap
import unicodedata
from collections.abc import Iterator

from sphinx_npu.source.declarations import Declaration, Kind
from sphinx_npu.source.python.namespaces import is_enum, member_of, read_module
from sphinx_npu.source.values import expression

_START = re.compile(
    r"^[ \t]*(?:@(?=\w+\.)|(?:async +)?def +|(?P<class>class +)|(?P<call>[\w, ]+= *)?)"
    r"(?P<name>[A-Za-z_](?:[\w.]|\{\w+\})*) *\(",
    re.MULTILINE | re.ASCII,
)
_STRING_OR_COMMENT = re.compile(r""""[^"\n]*"|'[^'\n]*'|(#[^\n]*)""")
_SIGN = re.compile(r""""[^"\n]*"|'[^'\n]*'|[()\[\]{},]""")
#: A default that a generator could not spell, and the optional parameters of `f(a[, b[, c]])`.
_REPR = re.compile(r"(?<==)<(?:[^<>\n]|<\w+>)*>")
_OPTIONAL = re.compile(r"(?:\[, ?\w+\]*)+(?=\))")
_PARAMETER = re.compile(
    r"(?P<name>\*{0,2}[A-Za-z_]\w*)\s*(?::(?P<type>[^=]+))?(?:=(?P<value>.+))?", re.ASCII
)
_RESULT = re.compile(r"\s*->\s*([^\n:]+)")
_CLASS = re.compile(r"^[ \t]*class +(\w+) *(?:\(([^()]*)\))? *:", re.MULTILINE)
_ENUMERATOR = re.compile(r"^[ \t]*([A-Za-z]\w*) *(?:=([^\n]*)|,?[ \t]*$)", re.MULTILINE | re.ASCII)
_NOT_NAMES = {"if", "for", "while", "with", "return", "print", "assert", "import"}


def read_prototypes(code: str, first_line: int) -> list[Declaration]:
    """Return the declarations in a page's block of Python.

    A page may leave out `def`, put a module before a name, or list enumerators without values.
    """
    written = _STRING_OR_COMMENT.sub(lambda found: "" if found[1] else found[0], code)
    code = _REPR.sub("...", unicodedata.normalize("NFKC", written))
    code = _OPTIONAL.sub(
        lambda found: re.sub(r"\w+", r"\g<0>=...", re.sub(r"[][]", "", found[0])), code
    )
    if (first := _CLASS.search(code)) and not is_enum((first[2] or "").split(",")):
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
        if is_enum((start[2] or "").split(",")):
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
        if not scope and re.match(r"[ \t]+def ", start[0]):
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
    """Return the parameters' spans and the offset after their `)`, or past the end if none."""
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
