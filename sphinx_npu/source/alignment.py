"""How two lists of parameters or members differ."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Generic, NamedTuple, Protocol, TypeVar


class _HasName(Protocol):
    @property
    def name(self) -> str: ...


_T = TypeVar("_T", bound=_HasName)


class Difference(NamedTuple, Generic[_T]):
    """One member in which two lists differ. A side is None if it lacks the member."""

    ours: _T | None
    theirs: _T | None
    #: What each side has, in words.
    here: str
    there: str
    is_order: bool = False


def differences(
    ours: Sequence[_T],
    theirs: Sequence[_T],
    differ: Callable[[_T, _T], bool],
    noun: str = "parameter",
) -> Iterator[Difference[_T]]:
    """Yield each member that is changed, missing or extra, and then any difference in order.

    `differ` compares two members apart from their names, which either side may leave out.
    """
    own, other = _names(ours, theirs), _names(theirs, ours)
    alignment = Alignment.of(own, other)
    for i, j in alignment.pairs:
        if own[i] != other[j] or differ(ours[i], theirs[j]):
            yield Difference(ours[i], theirs[j], f"`{ours[i]}`", f"`{theirs[j]}`")
    for i in alignment.only_ours:
        yield Difference(ours[i], None, f"`{ours[i]}`", f"no such {noun}")
    for j in alignment.only_theirs:
        yield Difference(None, theirs[j], f"no {theirs[j].name or theirs[j]}", f"`{theirs[j]}`")
    if alignment.misplaced:
        (i, j), (here, there) = alignment.misplaced[0], alignment.describe_order(own, other)
        yield Difference(ours[i], theirs[j], f"the order {here}", there, is_order=True)


def _names(members: Sequence[_HasName], others: Sequence[_HasName]) -> list[str]:
    """Return the members' names. An unnamed one takes the name at its position in `others`."""
    return [
        member.name or (others[index].name if index < len(others) else "") or f"#{index + 1}"
        for index, member in enumerate(members)
    ]


@dataclass(frozen=True)
class Alignment:
    """How two lists of names differ. Names are given by their index."""

    #: Each name with its like, or with the one that stands in its place.
    pairs: list[tuple[int, int]]
    only_ours: list[int]
    only_theirs: list[int]

    @classmethod
    def of(cls, ours: Sequence[str], theirs: Sequence[str]) -> Alignment:
        """Pair equal names, and then the names that stand in each other's place."""
        first = {name: theirs.index(name) for name in ours if name in theirs}
        paired = {ours.index(name): index for name, index in first.items()}
        for kind, i1, i2, j1, j2 in SequenceMatcher(None, ours, theirs, False).get_opcodes():
            if kind == "replace":
                left = [i for i in range(i1, i2) if i not in paired]
                right = [j for j in range(j1, j2) if j not in first.values()]
                if len(left) == len(right):
                    paired.update(zip(left, right, strict=True))
        return cls(
            sorted(paired.items()),
            [i for i in range(len(ours)) if i not in paired],
            [j for j in range(len(theirs)) if j not in paired.values()],
        )

    @property
    def misplaced(self) -> list[tuple[int, int]]:
        """The pairs from the first to the last that is out of order."""
        wrong = [
            index
            for index, (pair, place) in enumerate(
                zip(self.pairs, sorted(j for _, j in self.pairs), strict=True)
            )
            if pair[1] != place
        ]
        return self.pairs[wrong[0] : wrong[-1] + 1] if wrong else []

    def describe_order(self, ours: Sequence[str], theirs: Sequence[str]) -> tuple[str, str]:
        """Return the misplaced names in our order and in theirs."""
        return (
            ", ".join(ours[i] for i, _ in self.misplaced),
            ", ".join(theirs[j] for j in sorted(j for _, j in self.misplaced)),
        )
