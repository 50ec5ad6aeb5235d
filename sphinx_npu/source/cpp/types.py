"""Whether two spellings of a C or C++ type mean the same to a caller."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from functools import lru_cache

from sphinx_npu.source.cpp.members import type_of
from sphinx_npu.source.cpp.tokens import Tokens, split, tokens_of

#: What a typedef, a macro or a constant of this name may stand for.
Aliases = Callable[[str], Iterable[str]]

_SYNONYMS = {
    "int32_t": "int",
    "uint32_t": "unsigned",
    "uint8_t": "unsigned char",
    "int16_t": "short",
    "uint16_t": "unsigned short",
}
_SYNONYM = re.compile(rf"\b(?:{'|'.join(_SYNONYMS)})\b")
_INTEGER = re.compile(r"\b(?:(?:(?:un)?signed|short|long|int|char)\b ?)+(?<! )")
_QUALIFIER = re.compile(r"(?:\w+ )?:: ")
_LAST_ARRAY = re.compile(r"\[[^\[\]]*\]$")
_MAX_FORMS = 50


def types_differ(ours: str, theirs: str, aliases: Aliases, *, is_parameter: bool) -> bool:
    """Return whether two types differ to a caller, with their aliases written out.

    Two typedefs of `void *` differ from each other, though neither differs from `void *`.
    """
    if ours == theirs or _canonical(ours, is_parameter) == _canonical(theirs, is_parameter):
        return False
    a, b = (_forms(each, aliases, is_parameter) for each in (ours, theirs))
    return a[0] not in b and b[0] not in a


def _forms(written: str, aliases: Aliases, is_parameter: bool) -> list[str]:
    """Return the type, and what it becomes as its aliases are written out one by one."""
    forms = [_canonical(written, is_parameter)]
    for form in forms:
        for word in re.finditer(r"[A-Za-z_]\w*", form):
            for alias in aliases(word[0]):
                new = _canonical(form[: word.start()] + alias + form[word.end() :], is_parameter)
                if new not in forms and len(forms) < _MAX_FORMS:
                    forms.append(new)
    return forms


@lru_cache(maxsize=4096)
def _canonical(written: str, is_parameter: bool) -> str:
    text = _plain(tokens_of(written))
    text = _LAST_ARRAY.sub("*", text) if is_parameter else text
    # A const value is nothing to the caller.
    is_value = not re.search(r"[*&]$|[*&] const$", text)
    text = text.removeprefix("const ") if is_value else text.removesuffix(" const")
    return _SYNONYM.sub(lambda name: _SYNONYMS[name[0]], _with_plain_integers(text))


def _with_plain_integers(text: str) -> str:
    """Write `short` for `signed short int`, and likewise for the other sizes."""

    def plain(written: re.Match[str]) -> str:
        words = written[0].split()
        implied = {"int"} if "char" in words else {"int", "signed"}
        kept = sorted((word for word in words if word not in implied), reverse=True)
        return " ".join(kept) or "int"

    return _INTEGER.sub(plain, text)


def _plain(tokens: Tokens) -> str:
    """Spell a type without namespaces and suffixes of numbers, and with `T const` as `const T`."""
    parts: list[str] = []
    for token in type_of(tokens):
        if token.inside is not None:
            inside = ", ".join(map(_plain, split(token.inside, ",")))
            parts.append(f"{token.text}{inside}{'>)]}'['<([{'.index(token.text)]}")
        elif token.text == "const" and not {"*", "&"} & {*parts}:
            parts.insert(0, "const")
        elif token.text != "typename":
            parts.append(token.text.rstrip("uUlL") if token.text[0].isdigit() else token.text)
    text = " ".join(parts).replace("const :: ", "const ")
    return _QUALIFIER.sub("", text)
