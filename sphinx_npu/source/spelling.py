"""Which name was meant by one that nothing declares."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from difflib import get_close_matches
from functools import cached_property
from itertools import groupby, islice, permutations

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_PLURAL = re.compile(r"s(?![a-z])|S(?![A-Za-z])")
_MAX_LENGTH, _MAX_ALIKE = 100, 30


def is_typo(written: str, meant: str) -> bool:
    """Return whether one letter inside a name is lost, added, wrong or swapped with the next.

    Names that are meant to differ do so at an end, in a digit or by a plural.
    """
    if abs(len(written) - len(meant)) > 1 or len(meant) < 5:
        return False
    start = _shared_start(written, meant)
    a, b = written[start:], meant[start:]
    end = _shared_start(a[::-1], b[::-1])
    a, b = a[: len(a) - end], b[: len(b) - end]
    is_pair = len(a) == 2 and a == b[::-1]
    is_inside = start > 0 and (end > 0 or is_pair)
    is_letter = (is_pair or max(len(a), len(b)) == 1) and (a + b).isalpha()
    return is_inside and is_letter and _PLURAL.sub("", written) != _PLURAL.sub("", meant)


def typos_among(counts: Mapping[str, int]) -> Iterator[tuple[str, str]]:
    """Yield each of a page's names that may be a typo for another of them, with that other."""
    for _, alike in groupby(sorted(counts), key=lambda name: name[:3]):
        for written, meant in permutations(islice(alike, _MAX_ALIKE), 2):
            if is_typo(written, meant) and written.lower() != meant.lower():
                # In a short word, one other letter often makes another name, as in `csr`, `csc`.
                is_rare = 4 * counts[written] <= counts[meant] and _slipped_word(written, meant)
                if is_rare or is_swapped(written, meant) or _is_mistyped(written, meant):
                    yield written, meant


def is_swapped(written: str, meant: str) -> bool:
    """Return whether two letters inside a word have changed places."""
    is_in_word = written.isalpha() or not written.isupper()  # `MN` and `NM` are two layouts.
    return is_in_word and sorted(written) == sorted(meant) and bool(_slipped_word(written, meant))


def _slipped_word(written: str, meant: str) -> str:
    """Return the word of `meant` in which the two differ, or "" if they do at its first letter.

    That letter often stands for a dtype.
    """
    start = _shared_start(written, meant)
    word = next((each for each in _WORD.finditer(meant) if each.end() > start), None)
    return word[0] if word and word.start() < start else ""


def _shared_start(a: str, b: str) -> int:
    return next(
        (i for i, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), min(len(a), len(b))
    )


class Spelling:
    """An index of the declared names, for finding those that are close to a wrong one."""

    def __init__(self, names: Collection[str]) -> None:
        self._names = names
        self._indexes: dict[str, dict[object, list[str]]] = {}

    @cached_property
    def _by_start(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for name in sorted(self._names):
            found[name[:3]].append(name)
        return found

    def _index(self, start: str) -> dict[object, list[str]]:
        if start not in self._indexes:
            index = self._indexes[start] = defaultdict(list)
            for name in self._by_start.get(start, ()):
                for key in (*_keys(name, len(name)), *_shortened(name)):
                    index[key].append(name)
        return self._indexes[start]

    def mistyped(self, name: str) -> list[str]:
        """Return the names that differ from one in case, in word order, by a word or a typo."""
        if name in self._names or len(name) > _MAX_LENGTH or name[:3] not in self._by_start:
            return []
        index = self._index(name[:3])
        keys = (key for step in (0, -1, 1) for key in _keys(name, len(name) + step))
        near = (other for key in keys for other in index.get(key, ()))
        return [other for other in dict.fromkeys(near) if _is_mistyped(name, other)]

    def similar(self, name: str) -> list[str]:
        """Return the most similar name, where the page is sure to mean one of the source."""
        if name in self._names or len(name) > _MAX_LENGTH:
            return []
        start = re.split(r"(?<=\w)_|(?<=[a-z])[A-Z]", name)[0]
        kin = [word for word in self._by_start.get(name[:3], ()) if word.startswith(start)]
        family = [word for word in kin if word.rpartition("_")[0] == name.rpartition("_")[0] != ""]
        words = {*name.split("_")}
        longer = [
            each
            for each in kin
            if len(words) > 3
            and len({*each.split("_")} ^ words) == 1
            and words < {*each.split("_")}
        ]
        close = get_close_matches(name, kin, 1, 0.9) or longer[:1] * (len(longer) == 1)
        return close or get_close_matches(name, family if name.isupper() and family[4:] else [], 1)


def _keys(name: str, length: int) -> list[object]:
    """Return index keys, of which a name shares one with each of that length it may be meant for.

    A typo leaves one half whole.
    """
    half = length // 2 - 1
    halves: list[object] = [(length, name[:half], ""), (length, "", name[-half:])]
    return (
        [*halves, name.lower(), tuple(sorted(_WORD.findall(name)))]
        if length == len(name)
        else halves
    )


def _is_mistyped(written: str, meant: str) -> bool:
    if written.lower() == meant.lower():
        return not (written.islower() or written.isupper())
    ours, theirs = _WORD.findall(written), _WORD.findall(meant)
    if len(ours) > 2 and ours != theirs and sorted(ours) == sorted(theirs):
        # `HOST_TO_DEVICE` and `DEVICE_TO_HOST` are two things.
        return {"to", "2"}.isdisjoint(map(str.lower, ours)) and not any(map(str.isdigit, ours))
    if written in _shortened(meant):
        return True
    is_joined = len(ours) < len(theirs)
    return is_typo(written, meant) and (is_joined or len(_slipped_word(written, meant)) > 4)


def _shortened(name: str) -> list[str]:
    """Return a name of four words or more without each of its inner words."""
    words = name.split("_")
    inner = range(1, len(words) - 1) if name.islower() and words[3:] else ()
    return ["_".join(words[:index] + words[index + 1 :]) for index in inner]
