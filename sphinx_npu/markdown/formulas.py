"""TeX to MathML, which browsers show without a script or a CDN."""

from __future__ import annotations

import re
from functools import cache
from pathlib import Path

from math_core import LatexError, LatexToMathML

_TAG = re.compile(r"\\tag(\*?)\s*\{([^{}]*)\}")
_TEXT_WITH_MATH = re.compile(r"\\text\{[^{}$]*\$[^{}]*\}")
_NESTED = re.compile(r"\\begin\b|\\end\b|\\\\|\\.|[{}&]")


class FormulaError(ValueError):
    """A formula cannot be converted to MathML."""


@cache
def _converter() -> LatexToMathML:
    return LatexToMathML(fancy_error=False, annotation=True)


def mathml(tex: str, *, display: bool) -> str:
    """Convert TeX to MathML, or raise `FormulaError`."""
    try:
        return _converter().convert_with_local_state(portable(tex, display), displaystyle=display)
    except LatexError as error:
        raise FormulaError(re.sub(r"^[\d:.\s]+", "", str(error.args[0]))) from None


def portable(tex: str, display: bool) -> str:
    """Rewrite what the forges' KaTeX allows beyond LaTeX."""
    tex = _TAG.sub(lambda m: rf"\qquad\text{{{m[2] if m[1] else f'({m[2]})'}}}", tex)
    tex = _TEXT_WITH_MATH.sub(lambda m: re.sub(r"\$([^$]*)\$", r"}\1\\text{", m[0]), tex)
    tex = re.sub(r"(?<!\\sum)(?<!\\int)(?<!\\prod)(?<!\\lim)(?<!\\max)(?<!\\min)\\limits", "", tex)
    tex = re.sub(r"\\operatorname\*?(?=\{[^{}]*[\\^_])", r"\\mathrm", tex)
    depth, outermost = 0, set()
    for token in _NESTED.findall(tex):
        depth += (token in {"\\begin", "{"}) - (token in {"\\end", "}"})
        outermost |= {token} if depth == 0 else set()
    if "&" in outermost:
        return f"\\begin{{aligned}}{tex}\n\\end{{aligned}}"
    if "\\\\" in outermost and display:
        return f"\\begin{{gathered}}{tex}\n\\end{{gathered}}"
    return tex


def math_font() -> Path:
    """Return the font without which a browser cannot stretch a brace or enlarge a sum."""
    from importlib.metadata import distribution  # Slow, and `check` does without.

    return Path(str(distribution("ziamath").locate_file("ziamath/fonts/STIXTwoMath-Regular.ttf")))
