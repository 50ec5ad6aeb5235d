"""Read a claim such as `aclnnGlu(self: bfloat16[2,4,6], dim=1) -> bfloat16[2,2,6]`."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from math import prod
from typing import Any, TypeAlias

import numpy as np

from sphinx_npu.ops import dtypes
from sphinx_npu.ops.annotations import Tensor

_MAX_RANK = 32
_MAX_DEPTH = 8
_NAME = r"[A-Za-z_]\w*"
_OPERATOR = re.compile(rf"{_NAME}(?:(?:::|\.){_NAME})*")
_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_TOKEN = re.compile(rf"->|{_NUMBER}|{_OPERATOR.pattern}|\"[^\"]*\"|'[^']*'|\S")
_WORDS = {"true": True, "false": False, "none": None, "inf": float("inf")}


class ClaimSyntaxError(ValueError):
    pass


@dataclass(frozen=True)
class TensorType:
    dtype: str
    shape: tuple[int, ...]
    #: Its numbers, flat, where they are known. Others are drawn at random.
    data: tuple[Any, ...] | None = None

    @classmethod
    def of(cls, tensor: Tensor, *, with_data: bool = False) -> TensorType:
        data = None
        if with_data:
            is_native = tensor.dtype.kind in "biuc" or tensor.dtype == np.float64
            plain = np.int64 if dtypes.is_exact(tensor.dtype.name) else np.float64
            data = tuple((tensor if is_native else tensor.astype(plain)).ravel().tolist())
        return cls(tensor.dtype.name, tensor.shape, data)

    def __str__(self) -> str:
        return dtypes.describe(self.dtype, self.shape)

    @property
    def size(self) -> int:
        """An empty axis counts as 1: the others still size the kernel's temporaries."""
        return prod(max(length, 1) for length in self.shape)


#: A tensor, a list of them, or an optional one that is absent.
Typed: TypeAlias = TensorType | list[TensorType] | None


def is_typed(value: object) -> bool:
    """Literal sequences are tuples, so a list holds tensors."""
    return isinstance(value, TensorType | list)


def spelled(value: object) -> str:
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(spelled, value))}]"
    return str(value) if isinstance(value, TensorType) else repr(value)


def spelled_results(results: Sequence[Typed]) -> str:
    text = ", ".join(map(spelled, results))
    return f"({text})" if len(results) > 1 else text


@dataclass(frozen=True)
class Claim:
    operator: str
    #: None for a bare name. A value is `Typed` or a literal.
    arguments: dict[str, object] | None = None
    results: tuple[Typed, ...] = ()
    #: For each result, the name that the claim gives it.
    result_names: tuple[str | None, ...] = ()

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
    match = _OPERATOR.match(text.strip())
    return match[0] if match else text.strip()


def normalised(text: str) -> str:
    """One line, with ASCII for what a Chinese keyboard types."""
    return " ".join(unicodedata.normalize("NFKC", text).replace("→", "->").split())


def parse_claim(text: str) -> Claim:
    return _Parser(normalised(text)).claim()


class _Parser:
    def __init__(self, text: str) -> None:
        self.tokens: list[str] = _TOKEN.findall(text)[::-1]

    def claim(self) -> Claim:
        claim = Claim(self.expect(_OPERATOR.pattern, "an operator's name"))
        if self.tokens:
            self.expect(r"\(", "'('")
            arguments = self.arguments()
            named = self.results() if self.accept("->") else []
            results, names = tuple(typed for _, typed in named), tuple(name for name, _ in named)
            claim = Claim(claim.operator, arguments, results, names)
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
        tensors: list[TensorType] = []
        while not (tensors and self.accept("]")):
            tensors.append(self.tensor())
            self.separator("]")
        return tensors

    def tensor(self) -> TensorType:
        spelling = self.expect(_NAME, "a dtype")
        try:
            dtype = dtypes.canonical(spelling)
        except ValueError as error:
            raise ClaimSyntaxError(str(error)) from None
        self.expect(r"\[", f"a shape after {spelling}, as in {spelling}[2,4]")
        shape = []
        while not self.accept("]"):
            shape.append(int(self.expect(r"\d{1,100}", "a size")))
            self.separator("]")
        if len(shape) > _MAX_RANK:
            raise ClaimSyntaxError(f"a shape has at most {_MAX_RANK} axes")
        return TensorType(dtype, tuple(shape))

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
