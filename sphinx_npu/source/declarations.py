"""What a page or a source file declares, in one form for C, C++ and Python."""

from __future__ import annotations

import re
from collections.abc import Sequence
from enum import StrEnum
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple


class Kind(StrEnum):
    """What a declaration declares."""

    FUNCTION = "function"
    MACRO = "macro"
    #: The name of a type of function pointers.
    CALLBACK = "callback"
    ENUM = "enum"
    STRUCT = "struct"
    ALIAS = "alias"
    CONSTANT = "constant"


CALLABLE = frozenset({Kind.FUNCTION, Kind.MACRO, Kind.CALLBACK})


class Member(NamedTuple):
    """A parameter, a field or an enumerator. What is not written is empty."""

    #: Also `...`, `*args` or `**kwargs`.
    name: str
    type: str = ""
    #: A default, or an enumerator's number.
    value: str = ""
    line: int = 0
    #: All of it, on one line.
    text: str = ""
    is_keyword_only: bool = False
    #: Whether a page may well leave it out, as it does one that is deprecated.
    is_incidental: bool = False
    #: Whether it stands before Python's `/`, so that no caller writes its name.
    is_positional_only: bool = False

    def __str__(self) -> str:
        return self.text or self.name

    @property
    def is_variadic(self) -> bool:
        return self.name.startswith(("*", "...")) or self.type.endswith("...")

    @property
    def base(self) -> str:
        """Its C type without `const`, `std::`, pointers and references."""
        return _base(self.type)

    @property
    def pointers(self) -> int:
        return self.type.count("*") + self.type.count("[")

    @property
    def is_const(self) -> bool:
        """Whether what it points to is const. A const value is nothing to the caller."""
        return self.pointers > 0 and "const" in self.type.partition("*")[0].split()


@lru_cache(maxsize=1024)
def _base(type_: str) -> str:
    return " ".join(re.sub(r"\bconst\b|\bstd::|[*&]|\[.*", " ", type_).split())


class Declaration(NamedTuple):
    """A function, macro, type or constant, as a page or a source file declares it."""

    kind: Kind
    name: str
    line: int
    #: The namespaces and classes around it, or those that its name is written with.
    scope: tuple[str, ...] = ()
    #: The class whose member it is, if that is known.
    owner: str = ""
    #: A function's result, a constant's type, or what an alias stands for.
    type: str = ""
    value: str = ""
    members: tuple[Member, ...] = ()
    template: tuple[Member, ...] = ()
    bases: tuple[str, ...] = ()
    #: Whether it may have more members than those that were read.
    is_partial: bool = False
    is_python: bool = False
    #: Whether it is written as `y = f(x)`, where the names may be those of arguments.
    is_call: bool = False
    #: The line and the cause of each thing that no compiler would take.
    errors: tuple[tuple[int, str], ...] = ()

    @property
    def names(self) -> list[str]:
        return [member.name for member in self.members]

    @property
    def subject(self) -> str:
        """What the ledger calls it."""
        return f"{'prototype' if self.kind in CALLABLE else 'definition'} of {self.name}"


class Definition(NamedTuple):
    """A declaration in the repository's source."""

    path: Path
    declaration: Declaration


class Context(NamedTuple):
    """What a page says around a prototype, by which its class and its header are told."""

    #: The headings above it, innermost first, and then the names of the file and its folders.
    titles: tuple[str, ...]
    headers: tuple[str, ...]


class Match(NamedTuple):
    """The definitions that a prototype may stand for."""

    definitions: list[Definition]
    #: Why a difference from them proves nothing. Empty if it does.
    doubt: str = ""
    #: Whether the page gives their module or class.
    is_named: bool = False
    #: If there are none, the functions that the page was probably meant for.
    instead: Sequence[Definition] = ()

    @property
    def overloads(self) -> list[Definition]:
        """The definitions, without the body behind Python's `@overload`s, which fits any call."""
        found = self.definitions
        body = found[-1].declaration if found[1:] and found[0].path == found[-1].path else None
        takes_all = body and body.is_python and any(member.is_variadic for member in body.members)
        return found[:-1] if takes_all else found


def folded(name: str) -> str:
    """Normalise a name, so that `LLM-DataDist`, `llm_datadist` and `LlmDataDist` are equal."""
    return name.replace("_", "").replace("-", "").casefold()
