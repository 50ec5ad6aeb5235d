"""Read dtypes and ranks from the words of a cell or a sentence."""

from __future__ import annotations

import re
from dataclasses import dataclass
from difflib import get_close_matches
from functools import lru_cache

from sphinx_npu.ops import dtypes
from sphinx_npu.source.host.enums import FORMATS

NAME = r"[A-Za-z_][A-Za-z0-9_]*"
JOINER = r"(?:[\s、,/|]|以及|或者|[和与及或]|\band\b|\bor\b)+"
_WORD = re.compile(NAME)
_DTYPE_SHAPE = re.compile(r"(?:B?FLOAT|U?INT|BF|FP|COMPLEX|HIF[A-Z]*)[\d_][A-Z\d_]*")
#: Pages use these for any of several dtypes.
_FAMILIES = {"INT", "UINT", "COMPLEX", "FLOAT4", "FLOAT8", "FP4", "FP8"}
_SPELLINGS = [*map(str.upper, dtypes.NAMES), "FLOAT", "DOUBLE"]
_SAME_AS = re.compile(
    rf"(?:[与和跟同]|same as)\s*(?:入参|参数|输入)?\s*[“\"]?({NAME})[”\"]?\s*(?:参数)?的?"
    r"(?:数据类型|数据格式|类型|dtype|shape|维度)?(?:范围)?\s*(?:保持|完全)?(?:一致|相同)?[。.]?$",
    re.IGNORECASE,
)
_SPAN = re.compile(r"(\d{1,2})\s*[维D]?(?:\s*(?:[-~–—至到]|to)\s*(\d{1,2})\s*[维D]?)?")
_AT_MOST = re.compile(r"(?:≤|<=|小于等于|不大于|不超过)\s*(\d{1,2})\s*维?")
_AT_LEAST = re.compile(r"(?:≥|>=|大于等于|不小于)\s*([0-8])\s*维?")
_BOUNDS = re.compile(r"\[([0-8]), ?([0-8])\]")
_TUPLE = re.compile(r"\(([^()\[\]]*)\)|\[([^()\[\]]*)\]")


@dataclass(frozen=True)
class DtypeWords:
    """The dtypes that a text names."""

    names: tuple[str, ...] = ()
    #: Words that look like a dtype and are none, each with the likeliest one.
    misspelt: tuple[tuple[str, str], ...] = ()
    #: Whether the text says nothing else, such as a condition.
    is_plain: bool = True


@lru_cache(maxsize=4096)
def read_dtypes(text: str) -> DtypeWords:
    """Find the dtypes in a text, and the words that look like misspelt ones."""
    names: dict[str, None] = {}
    misspelt = []

    def take(word: re.Match[str]) -> str:
        spelling = re.sub(r"^(?:ACL|DT)_", "", word[0])
        if name := dtypes.lookup(spelling):
            names[name] = None
            return ""
        # In lower case, a word without a width may be anything.
        if not (spelling.isupper() or spelling[-1].isdigit()) or spelling.upper() in _FAMILIES:
            return word[0]
        close = get_close_matches(spelling.upper(), _SPELLINGS, n=1, cutoff=0.8)
        if not close and not _DTYPE_SHAPE.fullmatch(spelling):
            return word[0]
        misspelt.append((word[0], close[0] if close else ""))
        return ""

    rest = re.sub(rf"{JOINER}|[。.;*-]", "", _WORD.sub(take, text))
    return DtypeWords(tuple(names), tuple(misspelt), not rest)


def same_as(text: str) -> str | None:
    """Return the parameter that a text such as "与self一致" refers to, or None."""
    match = _SAME_AS.match(text.removeprefix("数据类型").removeprefix("shape").strip())
    return match[1] if match else None


@lru_cache(maxsize=4096)
def read_ranks(text: str) -> frozenset[int] | None:
    """Read ranks from `1-8`, `2、4`, `≤8` or `(N, C)或(C,)`. None if the text says more."""
    text = text.strip("。. ")
    if at_most := _AT_MOST.fullmatch(text):
        return frozenset(range(int(at_most[1]) + 1))
    if at_least := _AT_LEAST.fullmatch(text):
        return frozenset(range(int(at_least[1]), 9))
    if between := _ranks_between(text):  # `[2,3]` may be a shape as well.
        return frozenset(between) if 0 in between or 8 in between else None
    if shapes := read_shapes(text):
        return frozenset(map(len, shapes))
    ranks: set[int] = set()
    for part in re.split(r"\s*(?:[、,/]|或者?|\bor\b)\s*", text):
        if not (span := _SPAN.fullmatch(part)):
            return None
        ranks.update(range(int(span[1]), int(span[2] or span[1]) + 1))
    return frozenset(ranks) or None


def _ranks_between(text: str) -> range | None:
    """Read a range of ranks from two rising numbers in square brackets, such as `[0,8]`."""
    bounds = _BOUNDS.fullmatch(text.strip("。. "))
    return range(int(bounds[1]), int(bounds[2]) + 1) if bounds and bounds[1] < bounds[2] else None


def is_upper_bound(text: str) -> bool:
    """Return whether a text is like `≤8`, which does not say that the least rank is 0."""
    return bool(_AT_MOST.fullmatch(text.strip("。. ")))


@lru_cache(maxsize=1024)
def read_formats(text: str) -> tuple[str, ...]:
    """Read formats from a text such as `ND、NCHW`. There are none if it says more."""
    words = re.split(JOINER, text.strip("。. "))
    names = [{"NZ": "FRACTAL_NZ"}.get(word, word) for word in words]
    return tuple(names) if set(names) <= FORMATS.keys() else ()


def read_shapes(text: str) -> list[tuple[str, ...]]:
    """Read the shapes in `(N, C)或(C,)`. There are none if an axis may stand for several."""
    if re.sub(rf"{JOINER}|[。.]", "", _TUPLE.sub("", text)) or _ranks_between(text):
        return []
    shapes = [
        tuple(filter(None, map(str.strip, (round_ or square).split(","))))
        for round_, square in _TUPLE.findall(text)
    ]
    is_open = any(re.search(r"^\*|\*$|\.\.|…|^batch$", axis) for shape in shapes for axis in shape)
    return [] if is_open else shapes


def spell_ranks(ranks: frozenset[int]) -> str:
    """Write ranks as `1 to 8` or `2 or 4`."""
    least, most = min(ranks), max(ranks)
    if len(ranks) > 2 and len(ranks) == most - least + 1:
        return f"{least} to {most}"
    return " or ".join(map(str, sorted(ranks)))
