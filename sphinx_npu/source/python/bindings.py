"""The functions, methods and enums that C++ gives to Python through pybind11 or nanobind."""

from __future__ import annotations

import re
from collections.abc import Iterator

from sphinx_npu.source.cpp.tokens import Token, Tokens, find, spelled, split, tokens_of
from sphinx_npu.source.declarations import Declaration, Kind, Member
from sphinx_npu.source.python.namespaces import member_of

#: Its group is the name of the extension module.
EXTENSION = re.compile(r"\b(?:PYBIND11|NB)_MODULE\(\s*(\w+)")
_RAW_STRING = re.compile(r'R"(\w*)\(.*?\)\1"', re.DOTALL)
_MODULE_VARIABLE = re.compile(
    r"\bmodule_?[ &]+(\w+)|_MODULE\(\s*\w+\s*,\s*(\w+)|(\w+)\s*=\s*\w+\.def_submodule"
)
_ARGUMENT = re.compile(r'(?:(?:\w+::)?arg\("(\w+)"\)|"(\w+)" ?_a)[^=]*(?:= ?(.+))?')
_LITERAL = re.compile(r'-?\d+(?:\.\d*)?(?:e-?\d+)?|"[^"]*"')
_CONSTANTS = {"true": "True", "false": "False", "none()": "None", "nullopt": "None"}


def read_bindings(code: str) -> list[Declaration]:
    """Return what C++ code binds. A function whose parameters are not shown is partial."""
    # The backslashes keep a string within the macro that it may stand in.
    code = _RAW_STRING.sub(lambda text: '""' + "\\\n" * text[0].count("\n"), code)
    owners = dict.fromkeys(map("".join, _MODULE_VARIABLE.findall(code)), "")
    return list(_block(tokens_of(code), owners))


def _block(tokens: Tokens, owners: dict[str, str]) -> Iterator[Declaration]:
    """Yield the bindings in a block.

    `owners` has the class that each variable binds, which is empty for a module.
    """
    for statement in split(tokens, ";"):
        owner = None
        for index, token in enumerate(statement):
            before = [each.text for each in statement[max(0, index - 3) : index]]
            if token.opens("{"):
                yield from _block(token.inside or (), dict(owners))
            elif before[-1:] == ["."] and owner is None:
                owner = owners.get(before[-2] if before[1:] else "")
            elif token.opens("(") and {"class_", "enum_"} & {*before}:
                owner = _string([*split(token.inside or (), ","), []][1]) or None
                variable = statement[find(statement[:index], "=") - 1].text
                owners |= {variable: owner} if owner else {}
                if owner and "enum_" in before:
                    yield _enum(owner, token.line, statement[index + 1 :])
            elif token.opens("(") and before[-1:] in (["def"], ["def_static"]):
                yield from () if owner is None else _function(token, owner, before[-1] == "def")


def _string(tokens: Tokens) -> str:
    """Return the name in a string literal, or an empty string for any other tokens."""
    return text[1:-1] if re.fullmatch(r'"\w+"', text := spelled(tokens)) else ""


def _enum(name: str, line: int, chain: Tokens) -> Declaration:
    calls = [each.inside for each in chain if each.inside]
    members = tuple(Member(_string(call[:1]), line=call[0].line) for call in calls)
    # Any other word is a macro, which may add values.
    is_open = not {each.text for each in chain} <= {".", "(", "value", "export_values"}
    named = tuple(member for member in members if member.name)
    is_partial = is_open or not named or named != members
    return Declaration(Kind.ENUM, name, line, members=named, is_partial=is_partial, is_python=True)


def _function(call: Token, owner: str, has_self: bool) -> Iterator[Declaration]:
    first, *others = split(call.inside or (), ",")
    is_constructor = any(token.text == "init" for token in first)
    if not (name := "__init__" if is_constructor else _string(first)) or not (others or owner):
        return
    members: list[Member] = []
    is_keyword_only = False
    for each in filter(None, others):
        is_keyword_only |= spelled(each).endswith("kw_only()")
        if named := _ARGUMENT.fullmatch(spelled(each)):
            written = named[1] or named[2], "", _default(named[3] or "")
            members.append(member_of(*written, each[0].line, is_keyword_only))
    parameters = _parameters(first if is_constructor else next(iter(others), []))
    is_variadic = any(re.search(r"::(?:kw)?args\b", each) for each in parameters or ())
    if not members and parameters and not is_variadic:
        own = parameters[bool(owner and has_self and not is_constructor) :]
        members = [Member("", line=call.line, text=each) for each in own]
    function = Declaration(Kind.FUNCTION, name, call.line, (owner,) * bool(owner), owner)
    is_partial = is_variadic or (parameters is None and not members)
    yield function._replace(members=tuple(members), is_partial=is_partial, is_python=True)


def _parameters(target: Tokens) -> list[str] | None:
    """Return the parameters of a lambda or of `init<…>`. None for a pointer to a function."""
    match [token.text for token in target]:
        case ["[", "(", *_]:
            inside = target[1].inside
        case [*_, "init", "<", "("]:
            inside = target[-2].inside
        case [*_, "init", "("]:
            return _parameters(target[-1].inside or ())
        case _:
            return None
    return [spelled(each) for each in split(inside or (), ",") if each]


def _default(value: str) -> str:
    """Write a C++ default as Python does, or as `...` where only the compiler knows it."""
    if not value or _LITERAL.fullmatch(value):
        return value
    return _CONSTANTS.get(value.rpartition("::")[2], "...")
