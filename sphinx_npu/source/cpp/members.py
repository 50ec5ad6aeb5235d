"""One parameter or field of C or C++: its name, its type and its default."""

from __future__ import annotations

import re
from functools import lru_cache

from sphinx_npu.source.cpp.tokens import Token, Tokens, find, spelled, split, tokens_of
from sphinx_npu.source.declarations import Member

BUILTIN = frozenset(
    {"void", "bool", "char", "short", "int", "long", "float", "double", "signed", "unsigned"}
)
#: They say nothing of a type that a caller must know.
SPECIFIERS = frozenset(
    {"static", "inline", "extern", "constexpr", "consteval", "virtual", "explicit", "friend"}
    | {"mutable", "register", "restrict", "volatile", "struct", "enum", "union", "thread_local"}
)
#: Such as `ACL_FUNC_VISIBILITY` and `__aicore__`. A type may look the same.
MACRO = re.compile(r"[A-Z][A-Z\d]*_[A-Z\d_]+|[A-Z]{2,}\d*|__\w+__|__(?:restrict|\w*call|cdecl)")
_ATTRIBUTES = {"__attribute__", "__declspec", "alignas"}
_TEMPLATE_WORDS = {"typename", "class"}


def without_attributes(tokens: Tokens) -> list[Token]:
    """Drop `[[nodiscard]]`, `__attribute__((…))` and the like."""
    kept: list[Token] = []
    for token in tokens:
        if token.opens("(") and kept and kept[-1].text in _ATTRIBUTES:
            kept.pop()
        elif not (token.opens("[") and token.inside and token.inside[0].opens("[")):
            kept.append(token)
    return kept


def type_of(tokens: Tokens) -> list[Token]:
    """Return a type's tokens, without specifiers and the macros that stand beside it."""
    kept = [t for t in tokens if t.text not in SPECIFIERS and not t.text.startswith('"')]
    for token in [t for t in kept if MACRO.fullmatch(t.text)]:
        index = kept.index(token)
        is_part = any(t.text in {"::", "<"} for t in kept[max(index - 1, 0) : index + 2])
        if (token.text.endswith("__") or _count_names(kept) > 1) and not is_part:
            del kept[index]
    return kept


def is_type(tokens: Tokens) -> bool:
    """Return whether the tokens name exactly one type. Two parameters with no comma do not."""
    signs = (t.text for t in tokens if not t.is_word and t.inside is None)
    is_ascii = all(token.text.isascii() for token in tokens)
    return is_ascii and _count_names(tokens) == 1 and {*signs} <= {"*", "&", "&&", "::", "..."}


def _count_names(tokens: Tokens) -> int:
    """Count the type names among tokens. `unsigned long` is one, and so is `A::B`."""
    words = [
        token.text
        for index, token in enumerate(tokens)
        if token.is_word
        and token.text not in {"const", "template", *_TEMPLATE_WORDS}
        and not (index > 1 and tokens[index - 1].text == "::" and tokens[index - 2].text != "const")
    ]
    return sum(word not in BUILTIN for word in words) + any(word in BUILTIN for word in words)


def pointer_group(tokens: Tokens) -> int | None:
    """Return the index of `(*name)` in the declarator of a pointer to a function or an array."""
    for index, token in enumerate(tokens[:-1]):
        is_followed = tokens[index + 1].opens("(") or tokens[index + 1].opens("[")
        if token.opens("(") and is_followed and find(token.inside or (), "*", "&") < 3:
            return index if token.inside else None
    return None


def read_member(tokens: Tokens) -> Member | None:
    """Read a parameter or a field, which may lack a name. None if it is no declaration."""
    tokens = without_attributes(tokens)
    if not tokens:
        return None
    line, text = tokens[0].line, spelled(tokens)
    cut = find(tokens, "=", "{", ":")
    head, value = tokens[:cut], spelled(tokens[cut + (find(tokens, "=") == cut) :])
    if [token.text for token in head] == ["..."]:
        return Member("...", line=line, text=text)
    if head and head[0].text in _TEMPLATE_WORDS and len(head) < 4 and find(head, "::") == len(head):
        name = head[-1].text if head[1:] and head[-1].is_word else ""
        return Member(name, "typename", value, line, text)
    if (index := pointer_group(head)) is not None:
        return _pointer(head, index)._replace(value=value, line=line, text=text)
    end = len(head)
    while end and head[end - 1].opens("["):
        end -= 1
    if end > 1 and head[end - 1].is_word and head[end - 1].text not in {*BUILTIN, "const"}:
        before = type_of(head[: end - 1])
        if is_type(before) and before[-1].text != "::":
            return Member(head[end - 1].text, spelled([*before, *head[end:]]), value, line, text)
    unnamed = type_of(head)
    return Member("", spelled(unnamed), value, line, text) if is_type(unnamed) else None


def _pointer(head: Tokens, index: int) -> Member:
    *signs, last = head[index].inside or ()
    inside = type_of(signs) if last.is_word else [*signs, last]
    after = head[index + 1]
    types = spelled([after])
    if after.opens("("):  # The names of its own parameters are no part of the type.
        members = map(read_member, split(after.inside or (), ","))
        types = f"({', '.join(m.type or m.name for m in members if m and m.type != 'void')})"
    name = last.text if last.is_word else ""
    return Member(name, f"{spelled(type_of(head[:index]))} ({spelled(inside)}){types}")


@lru_cache(maxsize=4096)
def parse_member(text: str) -> Member | None:
    """Read a parameter or a field from text such as `const aclTensor *self`."""
    return read_member(tokens_of(text))


def c_parameter(name: str, type_: str) -> Member:
    """Make a C parameter from its name and its type."""
    return Member(name, type_, text=f"{type_} {name}".replace("* ", "*"))
