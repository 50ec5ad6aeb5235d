"""What an expression can be.

Numbers, enumerators and strings are Python's, a null pointer is None, any sequence is a list, and
a map is a dict.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

Value: TypeAlias = Any
MAX_ITEMS = 4096


class Variable(NamedTuple):
    """A property of an argument that is one of a few values, such as a tensor's dtype."""

    parameter: str
    aspect: str


@dataclass(frozen=True, slots=True, eq=False)
class Unknown:
    """Any value. Without a reason it is the caller's choice, and with one it was not followed."""

    reason: str = ""
    #: The parameters that went into it.
    about: frozenset[str] = frozenset()


FREE = Unknown()
#: The size of an axis, since the claims of a page are not about empty tensors.
POSITIVE = Unknown()


@dataclass(slots=True, eq=False)
class Choice:
    """A value that depends on one variable."""

    variable: Variable
    #: For each value of the variable. None if it is the variable itself.
    table: dict[Any, Value] | None = None


@dataclass(slots=True, eq=False)
class Same:
    """Whether two variables are equal."""

    left: Variable
    right: Variable
    is_negated: bool = False
    #: Whether equal variables only make it possible, as equal ranks do for equal shapes.
    is_partial: bool = False


SYMBOLIC = {Unknown, Choice, Same}


@dataclass(frozen=True)
class Symbol:
    """An enumerator whose number is not known. It has no order."""

    name: str


class Braces(list[Any]):
    """`{1, 2}`, before it is given a type."""


@dataclass(slots=True, eq=False)
class Cell:
    """Where a value is kept."""

    value: Value


class ItemCell(Cell):
    """A place in a list or a dict."""

    __slots__ = ("container", "key")

    def __init__(self, container: Any, key: Any) -> None:
        self.container, self.key = container, key

    @property
    def value(self) -> Value:
        return self.container[self.key]

    @value.setter
    def value(self, value: Value) -> None:
        self.container[self.key] = value


@dataclass(frozen=True)
class Pointer:
    """The address of a cell."""

    cell: Cell


@dataclass(frozen=True, eq=False)
class Position:
    """An iterator."""

    items: Any
    index: int

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Position) and self.index == other.index

    def __add__(self, offset: int) -> Position:
        return Position(self.items, self.index + offset)

    def __sub__(self, other: Position | int) -> Position | int:
        return self.index - other.index if isinstance(other, Position) else self + -other

    @property
    def value(self) -> Value:
        is_map = isinstance(self.items, dict)
        return list(list(self.items.items())[self.index]) if is_map else self.items[self.index]


@dataclass(eq=False)
class Struct:
    """An object of a class that the repository defines."""

    #: The definitions of its class and of that one's bases.
    classes: list[Any]
    fields: dict[str, Cell] = field(default_factory=dict)
    #: Its base class of the library, if it has one.
    native: Native | None = None


class Native:
    """An object of the SDK. Its C++ method `X` is `call_X(run, *arguments)`."""

    #: The parameter that it was passed as.
    parameter = ""
    #: As a C++ parameter's type names it.
    type_name = ""
    #: Whether a variable holds it, and not a pointer to it.
    is_value = False

    def copy(self) -> Native:
        return self


def copied(value: Value) -> Value:
    """Copy a value, as passing it by value does."""
    kind = type(value)
    if kind is list or kind is Braces:
        return value[:]
    if kind is Struct:
        return Struct(value.classes, {n: Cell(copied(c.value)) for n, c in value.fields.items()})
    return value.copy() if kind is dict or isinstance(value, Native) else value


def is_address(value: Value) -> bool:
    """Return whether a value points to an SDK object, so that no callee can replace it."""
    if type(value) is Choice and value.table:
        return value.variable.aspect == "null" and any(map(is_address, value.table.values()))
    return isinstance(value, Native) and not value.is_value


def unknown(values: Iterable[Value], reason: str = "") -> Unknown:
    """Return an operation's unknown result, with the reasons and parameters of its operands."""
    about: set[str] = set()
    waiting, seen = [v for v in values if not (v is FREE or v is POSITIVE or type(v) is int)], set()
    for value in waiting:
        match value:
            case Unknown():
                reason = value.reason or reason
                about |= value.about
            case Choice(variable) | Same(variable):
                about.add(variable.parameter)
            case Native(parameter=parameter) if parameter:
                about.add(parameter)
            case Pointer() | Struct() | list() if id(value) not in seen:
                seen.add(id(value))
                waiting += _parts(value)
    return Unknown(reason, frozenset(about)) if reason or about else FREE


def _parts(value: Pointer | Struct | list[Any]) -> list[Value]:
    if isinstance(value, Struct):
        return [cell.value for cell in value.fields.values()]
    return [value.cell.value] if isinstance(value, Pointer) else value
