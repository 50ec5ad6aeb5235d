"""Our Jinja templates, which a project overrides in its `templates_path`."""

from __future__ import annotations

import re
import traceback
from collections.abc import Mapping, Sequence
from pathlib import Path

from jinja2 import ChoiceLoader, FileSystemLoader, PrefixLoader, StrictUndefined
from jinja2.sandbox import SandboxedEnvironment
from markupsafe import Markup

from sphinx_npu.messages import Translate

STATIC = Path(__file__).parents[1] / "ext/html/static"
STYLES = "sphinx_npu.css", "sphinx_npu_wide.css", "sphinx_npu_site.css", "sphinx_npu_operators.css"
_OURS = Path(__file__).with_name("templates")
_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")


class TemplateFault(Exception):
    """A template cannot be rendered."""

    def __init__(self, message: str, place: tuple[str, int] | None) -> None:
        super().__init__(message)
        #: The template's file and line, if the fault has one.
        self.place = place


class Templates:
    """Renders our HTML and Markdown templates, or the project's overrides, in a sandbox."""

    def __init__(self, folders: Sequence[Path], translate: Translate) -> None:
        self._folders = folders
        # As in Sphinx's themes, "!npu/…" is the template that an override replaces.
        original = PrefixLoader({"!npu": FileSystemLoader(_OURS / "npu")})
        loader = ChoiceLoader([FileSystemLoader([*self._folders, _OURS], "utf-8-sig"), original])
        self._html = SandboxedEnvironment(
            loader=loader,
            undefined=StrictUndefined,
            autoescape=True,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        self._html.globals["_"] = lambda text: str(translate(text)) if text else ""
        self._html.filters |= {"code": _code, "fence": fence, "prose": _prose}
        self._markdown = self._html.overlay(finalize=as_markdown)

    def render(self, name: str, context: Mapping[str, object]) -> str:
        environment = self._html if ".html" in name else self._markdown
        try:
            return environment.get_template(name).render(context)
        except Exception as error:
            # Jinja gives the frames of a template that template's file and lines.
            frames = reversed(traceback.extract_tb(error.__traceback__))
            places = ((f.filename, f.lineno or 1) for f in frames if self._is_template(f.filename))
            cause = " ".join(f"{type(error).__name__}: {error}".split())
            raise TemplateFault(f"cannot render {name}: {cause}", next(places, None)) from None

    def _is_template(self, file: str) -> bool:
        return not file.endswith(".py") and any(map(Path(file).is_relative_to, self._folders))


def as_markdown(value: object) -> Markup:
    """Escape a value so that Markdown shows it as it is."""
    if isinstance(value, Markup):
        return value
    return Markup(_PUNCTUATION.sub(r"\\\g<0>", re.sub(r"\s+", " ", str(value))))


def _longest_run(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)


def _code(value: object) -> Markup:
    text = " ".join(str(value).split())
    if "|" in text:  # It would end a table's cell, and a code span has no escapes.
        return as_markdown(text)
    ticks, space = "`" * (_longest_run(text) + 1), " " * ("`" in text)
    return Markup(f"{ticks}{space}{text}{space}{ticks}" if text else "")


def fence(text: str, language: str = "") -> Markup:
    """Return a code block of Markdown that the text cannot close."""
    ticks = "`" * max(_longest_run(text) + 1, 3)
    # A directive would take a first line such as `:a:` for an option.
    gap = "\n" * language.startswith("{")
    return Markup(f"{ticks}{language}\n{gap}{text}\n{ticks}")


def _prose(text: str) -> Markup:
    """Escape text in which only backticks are markup."""
    parts = text.replace("``", "`").split("`")
    return Markup("").join(
        (_code if index % 2 else as_markdown)(part) for index, part in enumerate(parts)
    )


def llms_text(text: str) -> str:
    """Escape text for `llms.txt`, with fewer backslashes than `as_markdown`."""
    return re.sub(r"[\\\[\]<>`*]", r"\\\g<0>", " ".join(text.split()))
