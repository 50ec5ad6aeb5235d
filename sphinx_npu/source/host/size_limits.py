"""The constants to which an operator's error checks hold a tensor's size.

They are found in the text, since most stand in tiling classes that the evaluator does not reach.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from math import prod
from pathlib import Path
from typing import NamedTuple

from sphinx_npu.source.cpp.evaluator.run import SourceLine
from sphinx_npu.source.cpp.syntax_trees import without_comments
from sphinx_npu.source.files import SourceFiles

_CHECK = re.compile(
    r'(?:if|OP_CHECK_IF|OP_TILING_CHECK)\s*\((?P<fails>[^;{}"]*?)(?:\)\s*\{|,)'
    r"\s*(?:OPS?_LOG_?E|\w*REPORT)(?P<log>[^;]*)(?P<then>;\s*return)?"
)
#: A whole operand of the condition: `size % 8 != 0`, `size % (A * B)` or `size > MOST`.
_TEST = re.compile(
    r"(?:^|&&|\|\|)[\s(]*\w(?:[\w.\[\]]|->|\(\w*\))*\s*(?P<sign>%|>=?)\s*"
    r"(?P<number>\w+|\(\w+ \* \w+\))[\s)]*(?:!= 0[\s)]*)?(?=$|&&|\|\|)"
)
_CONSTANT = re.compile(r"const(?:expr)? [\w: ]*?(\w+)\s*=\s*(\d+)[uUlL]*;")
_OF_SIZE = re.compile(r"dim|shape|axis|size\(\d", re.IGNORECASE)
_OF_CHIP = re.compile(r"soc|arch|\d10", re.IGNORECASE)
#: The maxima that count. Lower ones are those of ranks, and higher ones those of the integer types.
_BOUNDS = range(32, 2**31 - 2)


class SizeLimit(NamedTuple):
    """An upper bound or a divisor that a check demands of a tensor's size."""

    place: SourceLine
    number: int
    #: Whether the size must be a multiple of the number, and not at most the number.
    is_divisor: bool


def size_limits(files: SourceFiles, path: Path) -> Iterator[SizeLimit]:
    """Yield the limits in a file's checks that log an error about a shape, on every chip."""
    if not any(_TEST.search(check["fails"]) for check in _CHECK.finditer(files.text(path))):
        return
    code = without_comments(files.text(path))
    constants = dict(_CONSTANT.findall(files.text(path.with_suffix(".h")) + code))
    for check in _CHECK.finditer(code):
        message = " ".join(re.findall(r'"([^"]*)"', check["log"]))
        is_refusal = check["then"] or "return" in check["log"]
        if not (is_refusal and _OF_SIZE.search(message)) or _OF_CHIP.search(check["fails"]):
            continue
        for test in _TEST.finditer(check["fails"]):
            factors = [constants.get(word, word) for word in re.findall(r"\w+", test["number"])]
            if not all(map(str.isdecimal, factors)):
                continue
            number = prod(map(int, factors))
            place = SourceLine(path, code.count("\n", 0, check.start()) + 1)
            if test["sign"] == "%" and number > 1:
                yield SizeLimit(place, number, is_divisor=True)
            elif test["sign"] != "%" and number in _BOUNDS:
                yield SizeLimit(place, number - (test["sign"] == ">="), is_divisor=False)
