"""Expand C macros, with every line where it was. No parser takes `CHECK(x, return false)`."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import NamedTuple

_STRING = r"""'(?:[^'\\\n]|\\.)'|"(?:[^"\\\n]|\\[\s\S])*\""""
_DEFINE = re.compile(r"^[ \t]*#[ \t]*define[ \t]+(\w+)(?:\(([^()]*)\))?((?:.*\\\n)*.*)", re.M)
_PUNCTUATION = re.compile(rf"{_STRING}|[(),]")
_OPENING = re.compile(r"\s*\(")
_WORD = re.compile(rf"{_STRING}|(?<!#)#\s*\w+|\w+")
#: What only logs. Its arguments are most of a check's text.
_LOGGER = re.compile(r"OP_LOG[DIWE](?:_FOR_\w+|_WITHOUT_REPORT)?|L\d_DFX\w*|LOG_PRINT")
#: What is left where an error is logged.
LOGGED_ERROR = '"error"'
_MAX_DEPTH = 16
_MAX_GROWTH = 2_000_000


class Macro(NamedTuple):
    """The parameters and the body of a `#define`."""

    #: None if it takes no brackets.
    parameters: tuple[str, ...] | None
    body: str


def split_macros(code: str) -> tuple[str, dict[str, Macro]]:
    """Return the code without its `#define`s, and the macros that it defines in only one way."""
    macros: dict[str, Macro] = {}
    ambiguous = set()

    def take(match: re.Match[str]) -> str:
        name, written, body = (part and part.replace("\\\n", " ") for part in match.groups())
        parameters = None if written is None else tuple(re.findall(r"\.\.\.|\w+", written))
        macro = Macro(parameters, " ".join(body.split()))
        if macros.setdefault(name, macro) != macro:
            ambiguous.add(name)
        return "\n" * match[0].count("\n")

    code = _DEFINE.sub(take, code)
    return code, {name: macro for name, macro in macros.items() if name not in ambiguous}


def expand(code: str, macros: Mapping[str, Macro]) -> str:
    """Expand the macros in code, each on the line of its name. Past a limit, names are left."""
    return _MacroExpander(macros).expand(code, ())


class _MacroExpander:
    def __init__(self, macros: Mapping[str, Macro]) -> None:
        self._macros, self._room = macros, _MAX_GROWTH
        # By their first letters, so that few distinct patterns pass over most words.
        starts = "|".join(sorted({name[:3] for name in macros} | {"OP_", "L0_", "L2_", "LOG"}))
        self._use = re.compile(rf"{_STRING}|#[ \t]*[a-z].*|\b(?:{starts})\w*")

    def expand(self, code: str, active: tuple[str, ...]) -> str:
        parts, reached, position = [], 0, 0
        while self._room > 0 and (use := self._use.search(code, position)):
            name, position = use[0], use.end()
            macro = self._macros.get(name)
            if _LOGGER.fullmatch(name):
                macro = Macro((), LOGGED_ERROR if name.startswith("OP_LOGE") else "")
            if macro is None or name in active or len(active) > _MAX_DEPTH:
                continue
            body = macro.body
            if macro.parameters is not None:
                if not (call := _arguments(code, position)):
                    continue
                arguments, position = call
                if body not in {"", LOGGED_ERROR}:
                    expanded = [self.expand(" ".join(a.split()), (*active, "")) for a in arguments]
                    body = _substituted(macro, expanded)
            self._room -= len(body) + 1
            lines = "\n" * code.count("\n", use.start(), position)
            parts += [code[reached : use.start()], self.expand(body, (*active, name)), lines]
            reached = position
        return "".join([*parts, code[reached:]])


def _arguments(code: str, start: int) -> tuple[list[str], int] | None:
    """Return the arguments in the brackets that follow, and where they end."""
    if not (opening := _OPENING.match(code, start)):
        return None
    arguments, depth, start = [], 0, opening.end()
    for sign in _PUNCTUATION.finditer(code, start, start + 10_000):
        if not depth and sign[0] in {",", ")"}:
            arguments.append(code[start : sign.start()])
            start = sign.end()
            if sign[0] == ")":
                return arguments, start
        depth += {"(": 1, ")": -1}.get(sign[0], 0)
    return None


def _substituted(macro: Macro, arguments: list[str]) -> str:
    parameters = macro.parameters or ()
    given = dict(zip(parameters, arguments, strict=False))
    if "..." in parameters:
        given["__VA_ARGS__"] = ", ".join(arguments[parameters.index("...") :])
    body = _WORD.sub(lambda w: '""' if w[0][0] == "#" else given.get(w[0], w[0]), macro.body)
    return re.sub(r"\s*##\s*", "", re.sub(r",\s*##\s*(?=\))", "", body))
