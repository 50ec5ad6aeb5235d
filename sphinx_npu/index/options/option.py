"""One runtime option, as its `npu:option` directive states it."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

from sphinx_npu.filter.mentions import Mention
from sphinx_npu.filter.withhold import since_condition
from sphinx_npu.findings import did_you_mean
from sphinx_npu.products import conditions
from sphinx_npu.products.conditions import Condition, Requirement

FIELDS = ("type", "choices", "range", "default", "products", "since", "requires")
NAME = re.compile(r"-{0,2}\w[\w.-]*")
_NUMBER = r"[-+]?(?:\d{1,30}(?:\.\d{1,30})?|\.\d{1,30})(?:[eE][-+]?\d{1,3})?"
_RANGE = re.compile(rf"({_NUMBER})?\s*\.\.\s*({_NUMBER})?", re.ASCII)
_TYPES = {
    "bool": (r"(?i:true|false|0|1)", "true or false"),
    "int": (r"[-+]?\d{1,30}", "a whole number"),
    "float": (_NUMBER, "a number"),
    "string": (r".+", "some text"),
    "path": (r".+", "a path"),
}
_SYNONYMS = {"boolean": "bool", "integer": "int", "str": "string", "enum": "string"}
_LIST = re.compile(r"list of (\w+?)s?|list\[(\w+)\]|(\w+) list")


class OptionError(ValueError):
    """An option's definition, or a value for it, is wrong."""

    def __init__(self, message: str, line: int = 0) -> None:
        super().__init__(message)
        self.line = line


@dataclass(frozen=True)
class Option:
    """A runtime option: its type, the values that it takes, and what it requires."""

    name: str
    type: str = "string"
    is_list: bool = False
    choices: tuple[str, ...] = ()
    range: str = ""
    default: str | None = None
    since: Requirement | None = None
    #: Other options, each with the values that will do. Without any, it only has to be set.
    requires: tuple[tuple[str, tuple[str, ...]], ...] = ()

    @classmethod
    def read(cls, name: str, fields: Mapping[str, tuple[str, int]], line: int) -> Option:
        """Make an option of a directive's fields, each with its line, or raise `OptionError`."""
        if not NAME.fullmatch(name):
            raise OptionError(f"{name!r} is no option's name", line)
        option = cls(name)
        for key, (_, field_line) in fields.items():
            if key not in FIELDS and not key.replace("-", "").startswith("no"):
                hint = did_you_mean(key, FIELDS) or f"; the fields are {', '.join(FIELDS)}"
                raise OptionError(f"{name} has the unknown field {key!r}{hint}", field_line)
        for key in (key for key in FIELDS if key in fields):
            try:
                option = option._with(key, fields[key][0].strip())
            except ValueError as error:
                raise OptionError(f"the {key} of {name}: {error}", fields[key][1]) from None
        return option

    def _with(self, key: str, text: str) -> Option:
        if key == "type":
            listed = _LIST.fullmatch(text.lower())
            kind = listed[listed.lastindex or 0] if listed else text.lower()
            if (kind := _SYNONYMS.get(kind, kind)) not in _TYPES:
                raise ValueError(f"{text!r} is none of {', '.join(_TYPES)}, nor a list of one")
            return replace(self, type=kind, is_list=bool(listed))
        if key == "choices":
            choices = tuple(filter(None, map(str.strip, re.split("[,，、|]", text))))
            for choice in choices or [""]:
                self.check(choice)
            return replace(self, choices=choices)
        if key == "range":
            bounds = _RANGE.fullmatch(text) if self.type in {"int", "float"} else None
            if not bounds or float(bounds[1] or "-inf") > float(bounds[2] or "inf"):
                raise ValueError("it takes the type int or float, and a range such as 0..7 or 1..")
            return replace(self, range=text)
        if key == "default":
            self.check(text)
            return replace(self, default=text)
        if key == "requires":
            pairs = settings_of(text)
            wanted = (
                (name, tuple(filter(None, re.split(r"\s*[|,]\s*", v or "")))) for name, v in pairs
            )
            return replace(self, requires=tuple(wanted))
        since = conditions.parse(since_condition(text)) if key == "since" else self.since
        if not isinstance(since, Requirement | None):
            raise ValueError("it takes one version, as in CANN 8.0.RC1")
        return replace(self, since=since)

    @property
    def type_name(self) -> str:
        return f"list of {self.type}" if self.is_list else self.type

    def check(self, value: str) -> None:
        """Raise `OptionError` if the option does not take this value."""
        pattern, wanted = _TYPES[self.type]
        bounds = _RANGE.fullmatch(self.range)
        for item in map(str.strip, value.split(",") if self.is_list else [value]):
            if self.choices and item not in self.choices:
                hint = did_you_mean(item, self.choices)
                raise OptionError(f"{item!r} is none of {', '.join(self.choices)}{hint}")
            if not re.fullmatch(pattern, item, re.ASCII):
                raise OptionError(f"{item!r} is not {wanted}")
            if bounds and not float(bounds[1] or "-inf") <= float(item) <= float(
                bounds[2] or "inf"
            ):
                raise OptionError(f"{item} is outside {self.range}")

    def means(self, value: str, other: str) -> bool:
        """Return whether a value amounts to another, or as a list contains it."""
        if self.type == "bool":
            return (value.lower() in {"1", "true"}) == (other.lower() in {"1", "true"})
        return other in map(str.strip, value.split(",")) if self.is_list else value == other


@dataclass(frozen=True)
class OptionDefinition:
    """An option, and where it stands."""

    option: Option
    path: str
    mention: Mention

    @property
    def conditions(self) -> tuple[Condition, ...]:
        return (*self.mention.conditions, *filter(None, [self.option.since]))


def plain(text: str) -> str:
    """Return text on one line, with ASCII for the separators that a Chinese keyboard types."""
    return " ".join(text.replace("；", ";").replace("＝", "=").split())


def settings_of(text: str) -> list[tuple[str, str | None]]:
    """Return the pairs of `A=1;B=true`. A name that stands alone has no value."""
    parts = (part.partition("=") for part in plain(text).split(";") if part.strip())
    return [(name.strip(), value.strip() if sign else None) for name, sign, value in parts]
