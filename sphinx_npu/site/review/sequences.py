"""Compare two sequences of lines, words or elements."""

from __future__ import annotations

import re
from collections.abc import Hashable, Sequence
from difflib import SequenceMatcher
from typing import TypeVar

_T = TypeVar("_T", bound=Hashable)
#: Chinese has no spaces, so each of its characters counts as a word.
WORD = re.compile(r"[A-Za-z0-9_À-ɏͰ-ӿ]+|\s+|.")
#: difflib takes quadratic time, so longer sequences count as replaced whole.
_MAX_PAIRS = 9_000_000
_SHORT = 2


def stretches(old: Sequence[_T], new: Sequence[_T]) -> list[tuple[list[_T], list[_T]]]:
    """Both sequences, cut into stretches that are equal and stretches that differ."""
    start = _common_start(old, new)
    end = _common_start(old[start:][::-1], new[start:][::-1])
    before, after = old[start : len(old) - end], new[start : len(new) - end]
    middle = [(before, after)]
    if len(before) * len(after) <= _MAX_PAIRS:
        # Where the two are long, words as common as a space would take most of the time.
        is_long = len(before) * len(after) > _MAX_PAIRS / 100
        opcodes = SequenceMatcher(None, before, after, autojunk=is_long).get_opcodes()
        middle = [(before[a:b], after[c:d]) for _, a, b, c, d in opcodes]
    found = (old[:start], new[:start]), *middle, (old[len(old) - end :], new[len(new) - end :])
    return [(list(a), list(b)) for a, b in found if a or b]


def word_stretches(old: Sequence[_T], new: Sequence[_T]) -> list[tuple[list[_T], list[_T]]]:
    """As `stretches`, but a space or a character or two does not divide a change."""
    found: list[tuple[list[_T], list[_T]]] = []
    for before, after in stretches(old, new):
        if before != after and len(found) > 1 and _is_short(found[-1][0]):
            (first_before, first_after), (between, _) = found[-2:]
            found[-2:] = [(first_before + between + before, first_after + between + after)]
        else:
            found.append((before, after))
    return found


def _is_short(words: Sequence[object]) -> bool:
    return sum(len(word) if isinstance(word, str) else _SHORT + 1 for word in words) <= _SHORT


def _common_start(old: Sequence[object], new: Sequence[object]) -> int:
    differing = (index for index, (a, b) in enumerate(zip(old, new, strict=False)) if a != b)
    return next(differing, min(len(old), len(new)))
