"""C and C++ as tokens, with what stands in brackets nested.

A grammar is of little use here: prototypes on pages have no semicolons, and both they and headers
are full of macros such as `__aicore__` whose definitions are elsewhere.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

_TOKEN = re.compile(
    r"(?P<comment>//[^\n]*|/\*.*?(?:\*/|\Z))"
    r"|(?P<directive>^[ \t]*#(?:\\\r?\n|/\*.*?(?:\*/|\Z)|[^\n])*)"
    r"""|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.){1,8}'|\d[\w.']*(?:(?<=[eE])[-+]\d+\w*)?"""
    r"|\w+|\.\.\.|::|->|<<|[=!<]=|&&|\|\||\S|\n",
    re.DOTALL | re.MULTILINE,
)
CLOSERS = {"(": ")", "[": "]", "{": "}", "<": ">"}
#: Brackets deeper than this stay plain tokens, so that no recursion is deep.
_MAX_DEPTH = 40


class Token(NamedTuple):
    """A word, a literal or a sign, or a pair of brackets with the tokens between them."""

    #: For a pair of brackets, the opening one.
    text: str
    line: int
    follows_space: bool = True
    #: What stands between the pair.
    inside: tuple[Token, ...] | None = None
    last_line: int = 0

    @property
    def is_word(self) -> bool:
        return self.text.isidentifier()

    def opens(self, bracket: str) -> bool:
        return self.text == bracket and self.inside is not None


Tokens: TypeAlias = Sequence[Token]


def tokens_of(code: str, line: int = 1) -> list[Token]:
    """Split code into tokens, without its comments.

    A preprocessor line is one token, and an unpaired bracket a plain one.
    """
    found: list[Token] = []
    opened: list[int] = []
    for match in _TOKEN.finditer(code):
        text = match[0]
        if text == "\n" or match.lastgroup:
            if match.lastgroup == "directive":
                found.append(Token(text.strip(), line))
            line += text.count("\n")
            continue
        # A `<` that is still open at these was a comparison.
        while text in ";)]}" and opened and found[opened[-1]].text == "<":
            opened.pop()
        if opened and CLOSERS[(first := found[opened[-1]]).text] == text:
            start = opened.pop()
            found[start:] = [first._replace(inside=tuple(found[start + 1 :]), last_line=line)]
            continue
        follows_name = bool(found) and found[-1].is_word and found[-1].text != "operator"
        if text in CLOSERS and (text != "<" or follows_name) and len(opened) < _MAX_DEPTH:
            opened.append(len(found))
        found.append(Token(text, line, code[match.start() - 1].isspace()))
    return found


def spelled(tokens: Tokens) -> str:
    """Write tokens on one line, with a space where the code has any."""
    text = ""
    for token in tokens:
        is_joined = f"{text[-1:]}{token.text[0]}".replace("_", "a").isalnum()
        text += " " * bool(text and (token.follows_space or is_joined)) + token.text
        if token.inside is not None:
            text += spelled(token.inside) + CLOSERS[token.text]
    return text


def split(tokens: Tokens, separator: str) -> list[list[Token]]:
    """Split tokens at each separator that stands outside brackets."""
    parts: list[list[Token]] = [[]]
    for token in tokens:
        if token.text == separator:
            parts.append([])
        else:
            parts[-1].append(token)
    return parts


def find(tokens: Tokens, *texts: str) -> int:
    """Return the index of the first token with one of the texts, or else the number of tokens."""
    return next((i for i, token in enumerate(tokens) if token.text in texts), len(tokens))
