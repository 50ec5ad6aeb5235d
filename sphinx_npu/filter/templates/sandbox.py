"""Render the body of an `npu:template` for one product, in Jinja's sandbox."""

from __future__ import annotations

import re
import traceback
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache, lru_cache
from types import SimpleNamespace
from typing import Any

from jinja2 import StrictUndefined, Template, TemplateSyntaxError, UndefinedError
from jinja2.ext import Extension
from jinja2.lexer import Token, TokenStream
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment
from markupsafe import Markup

from sphinx_npu.products import conditions
from sphinx_npu.products.conditions import Condition
from sphinx_npu.products.target import Target
from sphinx_npu.products.values import describe_missing, spelled, values_of

MAX_CHARACTERS = 1_000_000
MAX_STEPS = 100_000
MAX_BRANCHES = 64
#: Stands around each value in the result, since only its place there says how to escape it.
VALUE = re.compile("\ue000([^\ue000\ue001]*)\ue001")
_LINE_MARK = re.compile("\ue002(\\d+)\ue003")
# Braces of C++ and of the shell, as in {{1,3,32}} and ${#list}, which Jinja would take for its own.
_LITERAL = re.compile(
    r"\{%-?\s*raw\s*-?%\}.*?(?:endraw|\Z)|(?P<braces>\{\{(?=\{*\s*-?\d+\s*,|\{*-?\d+\})|\{#(?![\s-]))",
    re.DOTALL,
)
_UNDEFINED = re.compile(r"'(\w+)' is undefined|has no attribute '(\w+)'")


class RenderError(Exception):
    def __init__(self, message: str, line: int, *, is_missing_value: bool = False) -> None:
        super().__init__(message)
        #: In the body, from 1.
        self.line = line
        self.is_missing_value = is_missing_value


@dataclass(frozen=True)
class TemplateResult:
    """One result of a template, and what it assumes of the flags and versions that are open."""

    text: str
    #: The body's line for each of its lines.
    lines: tuple[int, ...]
    needs: tuple[Condition, ...]


def render_branches(body: str, target: Target) -> list[TemplateResult]:
    """Render a body once for each answer to its open conditions. Raise `RenderError`."""
    branches, waiting = [], [list[bool]()]
    while waiting:
        run = _Rendering(target, waiting.pop())
        given = len(run.answers)
        text = run.render(body, marks_lines=False)
        marked = _Rendering(target, run.answers).render(body, marks_lines=True)
        branches.append(TemplateResult(text, _origins(text, marked), tuple(run.needs)))
        waiting += [[*run.answers[:index], False] for index in range(given, len(run.answers))]
        if len(branches) > MAX_BRANCHES:
            raise RenderError(f"its open conditions give more than {MAX_BRANCHES} results", 1)
    return branches


def _origins(text: str, marked: str) -> tuple[int, ...]:
    """Return the body's line for each line of the result; all 1 if a filter moved the marks."""
    lines, origins = marked.split("\n"), [1]
    if len(lines) != text.count("\n") + 1:
        return (1,) * (text.count("\n") + 1)
    for line in lines:
        marks = _LINE_MARK.findall(line)
        origins.append(int(marks[-1]) if marks else origins[-1])
    return tuple(origins[1:])


@dataclass
class _Rendering:
    target: Target
    #: To the open questions, in order. Further ones are answered with yes.
    answers: list[bool]
    needs: list[Condition] = field(default_factory=list)
    steps: int = 0

    def render(self, body: str, *, marks_lines: bool) -> str:
        parts, size = [], 0
        try:
            for part in _compiled(body, marks_lines).generate(self._context()):
                parts.append(part)
                if (size := size + len(part)) > MAX_CHARACTERS * (1 + 4 * marks_lines):
                    raise OverflowError(f"the result is above {MAX_CHARACTERS:,} characters")
        except TemplateSyntaxError as error:
            raise RenderError(f"{error.message}", error.lineno) from None
        except Exception as error:
            frames = reversed(traceback.extract_tb(error.__traceback__))
            line = next((f.lineno or 1 for f in frames if f.filename == "<template>"), 1)
            if type(error) is UndefinedError and (name := _UNDEFINED.search(str(error))):
                message = describe_missing(name[1] or name[2], [self.target])
                raise RenderError(message, line, is_missing_value=True) from None
            cause = " ".join(f"{type(error).__name__}: {error}".split())[:300]
            raise RenderError(cause, line) from None
        return "".join(parts)

    def _context(self) -> dict[str, object]:
        values = values_of(self.target)
        flags = {flag: _Question(self.when, flag) for flag in self.target.catalog.flags}
        product = SimpleNamespace(**{"values": SimpleNamespace(**values)} | values)
        return {**flags, **values, "product": product, "when": self.when, "range": self.range}

    def when(self, text: object) -> bool:
        condition = conditions.parse(str(text))
        for message in self.target.doubts(condition):
            raise conditions.ConditionError(message)
        rest = self.target.remainder(condition)
        if isinstance(rest, bool):
            return rest
        choices = {True: rest, False: conditions.negated(rest)}
        possible = [key for key in choices if conditions.is_possible([*self.needs, choices[key]])]
        if len(possible) < 2:
            return possible == [True]
        if len(self.needs) == len(self.answers):
            self.answers.append(True)
        answer = self.answers[len(self.needs)]
        self.needs.append(choices[answer])
        return answer

    def range(self, *bounds: int) -> range:
        self.steps += len(range(*bounds))
        if self.steps > MAX_STEPS:
            raise OverflowError(f"its ranges have more than {MAX_STEPS:,} steps")
        return range(*bounds)


class _Question:
    """A flag, which is asked for only where the template tests it."""

    def __init__(self, when: Callable[[str], bool], flag: str) -> None:
        self._when, self._flag = when, flag

    def __bool__(self) -> bool:
        return self._when(self._flag)

    def __str__(self) -> str:
        return spelled(bool(self))


class _Sandbox(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset({"*", "**"})

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        sizes = [abs(x) if isinstance(x, int | float) else len(x) for x in (left, right)]
        is_repeat = not all(isinstance(x, int | float) for x in (left, right))
        if (is_repeat and sizes[0] * sizes[1] > MAX_CHARACTERS) or max(sizes) > 1e300:
            raise OverflowError("the result of * is too large")
        if operator == "**" and sizes[1] > 1024:
            raise OverflowError("the result of ** is too large")
        return super().call_binop(context, operator, left, right)


class _LineMarks(Extension):
    def filter_stream(self, stream: TokenStream) -> Iterator[Token]:
        for token in stream:
            if token.type == "data":
                lines = enumerate(token.value.split("\n"), token.lineno)
                text = "\n".join(f"\ue002{number}\ue003{line}" for number, line in lines)
                token = Token(token.lineno, token.type, text)
            yield token


def _finalize(value: object) -> Markup:
    if isinstance(value, Markup):
        return value
    if value is None:
        raise TypeError("the value is None")
    return Markup(f"\ue000{spelled(value)}\ue001")


@cache
def _environment(marks_lines: bool) -> _Sandbox:
    return _Sandbox(
        undefined=StrictUndefined,
        autoescape=True,
        finalize=_finalize,
        trim_blocks=True,
        lstrip_blocks=True,
        extensions=[_LineMarks] * marks_lines,
    )


@lru_cache(maxsize=256)
def _compiled(body: str, marks_lines: bool) -> Template:
    source = _LITERAL.sub(lambda m: f"{{{{ '{m[0]}' | safe }}}}" if m["braces"] else m[0], body)
    return _environment(marks_lines).from_string(source)
