"""Find the names of products in prose. A name matches whole, so `910_95` is not `910`."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

#: The words with which the names of the built-in products start.
BRAND = re.compile("ascend(?!ing)|atlas|kirin|昇腾|麒麟", re.IGNORECASE)
_CHIP = r"(?:(?:ascend|昇腾|atlas)[\s_-]*)?"
_WORD = "[a-z0-9]"
#: As in `910-95`, `910 C` and `910**B**`.
_SUFFIX = rf"(?<=\d{{3}})(?:[ -]\d\d|[ *-]{{1,2}}[a-d])(?!{_WORD})"
#: Neither inside a longer word or number, nor before a suffix as in `910_99`.
_START = rf"(?:(?<!{_WORD})(?<!\d[_.])|(?!{_WORD}))"
_END = rf"(?:(?<!{_WORD})|(?!{_WORD}|[_.]\d|[%+]|{_SUFFIX}))"


def spelling_patterns(names: Iterable[str]) -> Iterator[str]:
    """Yield patterns for some names, with or without spaces. A number may follow its brand."""
    squeezed = sorted({"".join(name.split()) for name in names} - {""}, key=lambda n: (-len(n), n))
    for is_number in (True, False):
        chosen = (name for name in squeezed if name[0].isdigit() == is_number)
        if choices := "|".join(r"\s*".join(map(re.escape, name)) for name in chosen):
            yield model_pattern(choices) if is_number else choices


def model_pattern(models: str) -> str:
    return f"{_CHIP}(?:{models})"


class Spellings:
    """Finds the names of a set of products in prose."""

    def __init__(self, patterns: Mapping[str, Sequence[str]]) -> None:
        """Take the regular expressions for each product's names, by its id."""
        self._patterns = [
            (product, re.compile(f"(?:{pattern}){_END}", re.IGNORECASE))
            for product, each in patterns.items()
            for pattern in each
        ]
        choices = "|".join(pattern for each in patterns.values() for pattern in each)
        self._any = re.compile(f"{_START}(?:{choices}){_END}", re.IGNORECASE)

    def find(self, text: str) -> Iterator[tuple[str, int, int]]:
        """Yield each name's product, start and end. Of names with one start, the longest wins."""
        end = 0
        while first := self._any.search(text, end):
            found = ((id_, pattern.match(text, first.start())) for id_, pattern in self._patterns)
            end, product = max((match.end(), id_) for id_, match in found if match)
            yield product, first.start(), end
