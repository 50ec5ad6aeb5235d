"""Check an API's heading and text against its own prototypes."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property

from sphinx_npu.audit.comparison import Language
from sphinx_npu.audit.page.labels import COMPOUND, NAME
from sphinx_npu.audit.page.sections import Section, Sees
from sphinx_npu.findings import Code, did_you_mean
from sphinx_npu.ledger import Recorder
from sphinx_npu.source.declarations import CALLABLE, Declaration, folded

_OWN_NAME = re.compile(r"(?:\w+(?:\.|::))*(\w+)(?: ?\(.*\))?", re.ASCII)


@dataclass
class ConsistencyChecks:
    """Checks one section's heading and text against its prototypes."""

    recorder: Recorder
    section: Section
    sees: Sees
    language: Language

    @cached_property
    def _called(self) -> list[Declaration]:
        return self.section.functions(self.sees)

    def check(self) -> None:
        if self._called and self.section.is_labelled:
            self._check_heading()
            self._check_prose()

    def _check_heading(self) -> None:
        heading = self.section.heading
        own = _OWN_NAME.fullmatch(heading.text)
        # A plain word may be a topic, unless it is qualified, as `demo.add` is.
        if not (own and (own.start(1) or COMPOUND.search(own[1]))):
            return
        title, declared = folded(own[1]), self.section.declarations
        names = {folded(n) for each in declared for n in (each.name, *each.scope, each.type)}
        is_related = any(name and (name in title or title in name) for name in names)
        # A title in another style than the function's names its class, or its topic.
        is_related |= _style(own[1]) != _style(self._called[0].name) or self.language.is_class(
            own[1]
        )
        is_member = any(map(_is_special, self._called))
        if len({each.name for each in declared}) == 1 and not (is_related or is_member):
            message = f"the title names {own[1]}, but the page declares {self._called[0].name}"
            fault = [(heading.line, message)]
            self.recorder.settle(heading.line, "heading", "page", Code.SIGNATURE_HEADING, fault)

    def _check_prose(self) -> None:
        names = {name for each in self._called for name in each.names}
        for word in self.section.strays:
            if self.sees(word.line, word.products):
                hint = did_you_mean(word.text, names)
                fault = [(word.line, f"the text names {word.text}, which is no parameter{hint}")]
                self.recorder.settle(word.line, "prose", "page", Code.SIGNATURE_PROSE, fault)
        told, first = self.section.result, self._called[0]
        results = [each.type for each in self.section.declarations if each.kind in CALLABLE]
        if not told or not all(results) or not self.sees(told.line, told.products):
            return
        if told.text == "void":
            is_wrong = not any(
                re.match(r"(?:void|VOID|None)$|.*enable_if", each) for each in results
            )
            said = "no result"
        else:
            differ, said = self.language.types_differ, f"the result as {told.text}"
            is_wrong = all(
                told.text not in NAME.findall(each) and differ(told.text, each, is_parameter=False)
                for each in results
            )
        message = (
            f"the text gives {said}, but {first.name} on line {first.line} returns {first.type}"
        )
        faults = [(told.line, message)] if is_wrong else []
        self.recorder.settle(
            told.line, f"result of {first.name}", "page", Code.SIGNATURE_PROSE, faults
        )


def _is_special(function: Declaration) -> bool:
    """Whether it is a constructor or an operator, which stands under its class's name."""
    if function.is_python:
        return function.name.startswith("__") or not function.name.islower()
    return not function.type or function.name.startswith("operator")


def _style(name: str) -> tuple[bool, bool]:
    return name.lstrip("_")[:1].isupper(), "_" in name
