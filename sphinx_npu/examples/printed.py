"""Compare what an example prints with what its page says that it prints."""

from __future__ import annotations

import re
from collections.abc import Sequence
from decimal import Decimal

from sphinx_npu.examples.diagnostics import ExampleFault
from sphinx_npu.findings import Code

_NUMBER = re.compile(r"(-?\d{1,40}(?:\.\d{1,40})?(?:[eE][-+]?\d{1,3})?)")
_ELLIPSIS = re.compile(r"\.{3,}|…+")
#: A device rounds otherwise than the reference does.
_TOLERANCE = Decimal("0.01")


def output_fault(stated: Sequence[tuple[int, str]], output: str) -> ExampleFault | None:
    """Return the first stated line that the example does not print.

    A page may leave lines out, and end a line with an ellipsis.
    """
    printed, reached = [line.strip() for line in output.split("\n") if line.strip()], 0
    for line, text in stated:
        words, *rest = _ELLIPSIS.split(text)
        if not words.strip() or text.startswith("$ "):
            continue
        later = (n for n in range(reached, len(printed)) if _agree(words, printed[n], bool(rest)))
        if (found := next(later, None)) is None:
            actual = repr(printed[reached][:200]) if printed[reached:] else "nothing more"
            message = f"the page says {text!r}, but the example prints {actual}"
            return ExampleFault(line, Code.EXAMPLE_OUTPUT, message)
        reached = found + 1
    return None


def _agree(stated: str, printed: str, is_start: bool) -> bool:
    """Compare two lines: words but for spaces, and numbers as far as the page gives digits."""
    ours, theirs = _NUMBER.split(stated), _NUMBER.split(printed)
    if is_start and len(theirs) >= len(ours):
        theirs = [*theirs[: len(ours) - 1], ours[-1]]
    words = [["".join(word.split()) for word in parts[::2]] for parts in (ours, theirs)]
    return words[0] == words[1] and all(map(_is_near, ours[1::2], theirs[1::2]))


def _is_near(stated: str, printed: str) -> bool:
    ours, theirs = Decimal(stated), Decimal(printed)
    if stated.lstrip("-").isdecimal():
        return ours == theirs
    last_digit = Decimal(1).scaleb(int(ours.as_tuple().exponent))
    return abs(ours - theirs) <= max(last_digit, abs(ours) * _TOLERANCE)
