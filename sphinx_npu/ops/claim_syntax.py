"""Read a claim such as `aclnnGlu(self: bfloat16[2,4,6], dim=1) -> bfloat16[2,2,6]`."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from math import prod
from typing import Any, TypeAlias

from sphinx_npu.ops import dtypes
from sphinx_npu.ops.annotations import Tensor
from sphinx_npu.ops.dimensions import Dimension, Formula, Gears, Named, Range

_MAX_RANK = 32
_MAX_DEPTH = 8
_MAX_GEARS = 100
_MAX_LENGTH = 10_000
#: In the call of a precision table: each dtype in turn.
ANY_DTYPE = "T"
_NAME = r"[A-Za-z_]\w*"
_OPERATOR = re.compile(rf"{_NAME}(?:(?:::|\.){_NAME})*")
_NUMBER = r"[-+]?(?:\d++(?:\.(?!\.)\d*+)?|\.\d++)(?:[eE][-+]?\d++)?"
_SIZE = r"[0-9]{1,100}"
_TOKEN = re.compile(rf"->|\.\.|//|{_NUMBER}|{_OPERATOR.pattern}|\"[^\"]*\"|'[^']*'|\S")
_WORDS = {"true": True, "false": False, "none": None, "inf": float("inf")}


class ClaimSyntaxError(ValueError):
    """The text of a claim cannot be read. The message says what was expected."""


@dataclass(frozen=True)
class TensorType:
    """A tensor's dtype and fixed shape, as in `float16[2,4]`."""

    dtype: str
    shape: tuple[int, ...]
    #: Its numbers, flat, where they are known. Others are drawn at random.
    data: tuple[Any, ...] | None = None

    @classmethod
    def of(cls, tensor: Tensor, *, with_data: bool = False) -> TensorType:
        """Describe a tensor of NumPy or PyTorch."""
        data = tuple(tensor.ravel().tolist()) if with_data else None
        return cls(str(tensor.dtype).removeprefix("torch."), tuple(tensor.shape), data)

    def __str__(self) -> str:
        return dtypes.describe(self.dtype, self.shape)

    @property
    def size(self) -> int:
        """The number of elements, with an empty axis as 1, since temporaries still have a size."""
        return prod(max(length, 1) for length in self.shape)


@dataclass(frozen=True)
class DynamicType:
    """A tensor's dtype and a shape with a size that varies, as in `float16[N,1..8]`."""

    dtype: str
    shape: tuple[Dimension, ...]

    @staticmethod
    def of(dtype: str, shape: Sequence[Dimension]) -> TensorType | DynamicType:
        sizes = tuple(size for size in shape if isinstance(size, int))
        is_plain = len(sizes) == len(shape)
        return TensorType(dtype, sizes) if is_plain else DynamicType(dtype, tuple(shape))

    def __str__(self) -> str:
        return f"{self.dtype}[{','.join(map(str, self.shape))}]"


#: A tensor, a list of them, or an optional one that is absent.
Typed: TypeAlias = TensorType | DynamicType | list[TensorType | DynamicType] | None


def is_typed(value: object) -> bool:
    """Return whether a claim's value is a tensor or a list of them. Literals use tuples."""
    return isinstance(value, TensorType | DynamicType | list)


def spelled(value: object) -> str:
    """Write a value as a claim does."""
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(spelled, value))}]"
    return str(value) if is_typed(value) else repr(value)


def spelled_results(results: Sequence[Typed]) -> str:
    """Write results as a claim does, in brackets if there are several."""
    text = ", ".join(map(spelled, results))
    return f"({text})" if len(results) > 1 else text


@dataclass(frozen=True)
class Claim:
    """An operator's name, perhaps with the arguments and the results of a call."""

    operator: str
    #: None for a bare name. A value is `Typed` or a literal.
    arguments: dict[str, object] | None = None
    results: tuple[Typed, ...] = ()
    #: For each result, the name that the claim gives it.
    result_names: tuple[str | None, ...] = ()
    #: The rounding error that the claim allows, relative to the largest result.
    tolerance: float | None = None

    def __str__(self) -> str:
        arguments = (
            f"{name}{': ' if is_typed(value) else '='}{spelled(value)}"
            for name, value in (self.arguments or {}).items()
        )
        call = f"{self.operator}({', '.join(arguments)})"
        return f"{call} -> {spelled_results(self.results)}" if self.results else call

    @property
    def tensors(self) -> dict[str, Any]:
        return {name: value for name, value in (self.arguments or {}).items() if is_typed(value)}


def operator_name(text: str) -> str:
    """Return the name with which a claim begins, even if the rest cannot be read."""
    match = _OPERATOR.match(text.strip())
    return match[0] if match else text.strip()


def normalised(text: str) -> str:
    """Put text on one line, with ASCII for what a Chinese keyboard types."""
    return " ".join(unicodedata.normalize("NFKC", text).replace("→", "->").split())


def parse_claim(text: str, *, any_dtype: bool = False) -> Claim:
    """Parse a claim, or raise `ClaimSyntaxError`. `any_dtype` allows `T` as a dtype."""
    if len(text) > _MAX_LENGTH:
        raise ClaimSyntaxError(f"a claim has at most {_MAX_LENGTH:,} characters")
    return _Parser(normalised(text), any_dtype).claim()


class _Parser:
    def __init__(self, text: str, any_dtype: bool) -> None:
        self.any_dtype = any_dtype
        self.tokens: list[str] = _TOKEN.findall(text)[::-1]

    def claim(self) -> Claim:
        claim = Claim(self.expect(_OPERATOR.pattern, "an operator's name"))
        if self.tokens:
            self.expect(r"\(", "'('")
            arguments = self.arguments()
            named = self.results() if self.accept("->") else []
            results, names = tuple(typed for _, typed in named), tuple(name for name, _ in named)
            is_bounded = not self.any_dtype and (self.accept("within") or self.accept("±"))
            bound = (
                self.expect(rf"(?!-){_NUMBER}", "a tolerance such as 1e-3") if is_bounded else None
            )
            claim = Claim(
                claim.operator, arguments, results, names, float(bound) if bound else None
            )
        if self.tokens:
            raise ClaimSyntaxError(f"expected the end, found {self.tokens[-1]!r}")
        return claim

    def arguments(self) -> dict[str, object]:
        arguments: dict[str, object] = {}
        while not self.accept(")"):
            name = self.expect(_NAME, "a parameter's name")
            if name in arguments:
                raise ClaimSyntaxError(f"{name} is given twice")
            sign = self.expect("[:=]", f"':' and a tensor, or '=' and a value, after {name}")
            arguments[name] = self.typed() if sign == ":" else self.literal(0)
            self.separator(")")
        return arguments

    def results(self) -> list[tuple[str | None, Typed]]:
        if not self.accept("("):
            return [self.result()]
        results: list[tuple[str | None, Typed]] = []
        while not (results and self.accept(")")):
            results.append(self.result())
            self.separator(")")
        return results

    def result(self) -> tuple[str | None, Typed]:
        name = None
        if self.tokens[-2:-1] == [":"]:
            name = self.expect(_NAME, "the result's name")
            self.tokens.pop()
        return name, None if self.accept("None") else self.typed()

    def typed(self) -> Typed:
        if not self.accept("["):
            return self.tensor()
        tensors: list[TensorType | DynamicType] = []
        while not (tensors and self.accept("]")):
            tensors.append(self.tensor())
            self.separator("]")
        return tensors

    def tensor(self) -> TensorType | DynamicType:
        spelling = self.expect(_NAME, "a dtype")
        try:
            is_any = self.any_dtype and spelling == ANY_DTYPE
            dtype = spelling if is_any else dtypes.canonical(spelling)
        except ValueError as error:
            raise ClaimSyntaxError(str(error)) from None
        self.expect(r"\[", f"a shape after {spelling}, as in {spelling}[2,4]")
        shape = []
        while not self.accept("]"):
            shape.append(self.dimension())
            if self.tokens[-1:] == ["|"]:
                raise ClaimSyntaxError("gears are parted by /, as in 64/128, since | ends a cell")
            self.separator("]")
        if len(shape) > _MAX_RANK:
            raise ClaimSyntaxError(f"a shape has at most {_MAX_RANK} axes")
        return DynamicType.of(dtype, shape)

    def dimension(self) -> Dimension:
        if self.tokens[-2:-1] == ["="]:
            name = self.expect(_NAME, "a size's name")
            self.tokens.pop()
            sizes = self.sizes()
            return Named(name, Gears((sizes,)) if isinstance(sizes, int) else sizes)
        ahead = takewhile(lambda token: token not in {",", "]"}, reversed(self.tokens))
        return self.formula() if any(re.fullmatch(_NAME, t) for t in ahead) else self.sizes()

    def sizes(self) -> int | Gears | Range:
        if self.accept("-1"):
            return Range()
        sizes = [int(self.expect(_SIZE, "a size"))]
        if self.accept(".."):
            found = Range(sizes[0], most := int(self.expect(_SIZE, "the greatest size")))
            if most < found.least:
                raise ClaimSyntaxError(f"the range {found} runs backwards")
            return found
        while self.accept("/"):
            sizes.append(int(self.expect(_SIZE, "a further gear")))
        if len(sizes) > _MAX_GEARS:
            raise ClaimSyntaxError(f"a size has at most {_MAX_GEARS} gears")
        return Gears(tuple(sizes)) if sizes[1:] else sizes[0]

    def formula(self) -> Formula:
        parts: list[int | str] = []
        while True:
            is_divisor = parts[-1:] == ["/"]
            pattern = rf"(?!0+$){_SIZE}" if is_divisor else rf"{_SIZE}|{_NAME}"
            operand = self.expect(pattern, "a number above 0" if is_divisor else "a size or a name")
            parts.append(int(operand) if operand.isdecimal() else operand)
            if not self.tokens or self.tokens[-1] == "->" or self.tokens[-1][0] not in "+-*/":
                return Formula(tuple(parts))
            token = self.tokens.pop()
            parts.append(token[0])
            # The lexer takes the sign of `N-1` for the number's.
            self.tokens += filter(None, [token[1:].removeprefix("/")])

    def literal(self, depth: int) -> object:
        for opening, closing in ("[]", "()") if depth < _MAX_DEPTH else ():
            if self.accept(opening):
                items = []
                while not self.accept(closing):
                    items.append(self.literal(depth + 1))
                    self.separator(closing)
                return tuple(items)
        token = self.expect(
            rf"(?=.{{1,100}}$){_NUMBER}|\".*\"|'.*'|(?i:{'|'.join(_WORDS)})",
            "a number, a quoted string, True, False, None or a list of these",
        )
        if token[0] in "\"'":
            return token[1:-1]
        if token.lower() in _WORDS:
            return _WORDS[token.lower()]
        return int(token) if token.lstrip("+-").isdecimal() else float(token)

    def separator(self, closing: str) -> None:
        if self.tokens[-1:] != [closing]:
            self.expect(",", f"',' or '{closing}'")

    def accept(self, token: str) -> bool:
        return self.tokens[-1:] == [token] and bool(self.tokens.pop())

    def expect(self, pattern: str, wanted: str) -> str:
        if not self.tokens:
            raise ClaimSyntaxError(f"expected {wanted}, found the end")
        if not re.fullmatch(pattern, self.tokens[-1]):
            raise ClaimSyntaxError(f"expected {wanted}, found {self.tokens[-1][:40]!r}")
        return self.tokens.pop()
