"""An aclnn page: its functions, each with its notes and its calls in examples."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from pathlib import Path

from sphinx_npu.audit.aclnn.example_calls import ExampleCall, read_calls
from sphinx_npu.audit.aclnn.notes import ProductNote, end_of_notes, read_notes
from sphinx_npu.audit.page.code import code_of
from sphinx_npu.audit.page.rows import Listing, MemberRow
from sphinx_npu.audit.page.sections import Section
from sphinx_npu.filter.scan.blocks import Kind
from sphinx_npu.markdown.document import Document
from sphinx_npu.markdown.support_section import read_support
from sphinx_npu.source.declarations import Declaration, Member
from sphinx_npu.source.host.conventions import PLAN


@dataclass(eq=False)
class PageFunction:
    """A function that an aclnn page declares, with all that the page says of it."""

    prototype: Declaration
    #: The products that see its prototype.
    audience: list[str]
    listings: list[Listing]
    notes: list[ProductNote] = field(default_factory=list)
    #: Its calls in examples, each with the products that see it.
    calls: list[tuple[ExampleCall, list[str]]] = field(default_factory=list)

    @property
    def operator(self) -> str:
        return self.prototype.name.removesuffix(PLAN)

    @property
    def is_first_phase(self) -> bool:
        return self.prototype.name.endswith(PLAN)

    @property
    def rows(self) -> list[MemberRow]:
        """The rows of all its tables and lists."""
        return [row for listing in self.listings for row in listing.rows]

    @property
    def arguments(self) -> list[Member]:
        return first_phase_arguments(self.prototype)


def first_phase_arguments(prototype: Declaration) -> list[Member]:
    """Return a first phase's parameters without the last two, `workspaceSize` and `executor`."""
    parameters = list(prototype.members)
    has_both = len(parameters) > 1 and parameters[-1].base == "aclOpExecutor"
    return parameters[:-2] if has_both else parameters


class Page:
    """An aclnn page, with its notes and example calls assigned to its functions."""

    def __init__(self, path: Path, document: Document, sections: list[Section]) -> None:
        self.path, self.document = path, document
        self.functions = [
            PageFunction(entry.declaration, audience, section.parameter_listings)
            for section in sections
            for entry in section.entries
            if (audience := [product for product in document.products if product in entry.products])
        ]
        #: Calls of functions that the page does not declare.
        self.other_calls: list[ExampleCall] = []
        #: First phases, each with the launch of another operator that follows it.
        self.wrong_launches: list[tuple[ExampleCall, ExampleCall]] = []
        known = {name for function in self.functions for name in function.prototype.names}
        self.notes = read_notes(document, known) if self.functions else []
        if self.functions:
            self._place_notes()
            self._place_calls()

    @cached_property
    def support(self) -> dict[str, bool]:
        return read_support(self.document)

    @property
    def first_phases(self) -> list[PageFunction]:
        return [function for function in self.functions if function.is_first_phase]

    def supported(self, audience: list[str]) -> list[str]:
        """Return those of the products that the page supports, or all if it lists none."""
        return [product for product in audience if self.support.get(product, not self.support)]

    def rows(self, function: PageFunction, product: str) -> dict[str, MemberRow]:
        """Return the first row that a product sees for each parameter, by name."""
        return {row.name: row for row in reversed(function.rows) if product in row.products}

    def function_at(self, offset: int) -> PageFunction | None:
        """Return the function whose parameters were described last before an offset."""
        listed = [
            (each.start, f) for f in self.functions for each in f.listings if each.start < offset
        ]
        return max(listed, key=lambda pair: pair[0])[1] if listed else None

    def _place_notes(self) -> None:
        for function in self.functions:
            for listing in function.listings:
                own = range(listing.start, end_of_notes(self.document, listing))
                function.notes += [note for note in self.notes if note.offset in own]

    def _place_calls(self) -> None:
        for block in self.document.of_kind(Kind.CODE):
            calls = read_calls(code_of(self.document, block), self.document.line(block.start))
            self.wrong_launches += [
                (plan, launch)
                for plan, launch in pairwise(calls)
                if any(
                    f.is_first_phase and f.prototype.name == plan.function for f in self.functions
                )
                and not launch.function.endswith(PLAN)
                and launch.function + PLAN != plan.function
            ]
            for call in calls:
                audience = self.document.audience(*self.document.draft.lines.span(call.line - 1))
                named = [f for f in self.functions if f.prototype.name == call.function]
                self.other_calls += (
                    [call] if audience and not named and PLAN in call.function else []
                )
                for function in named:
                    if shared := [product for product in audience if product in function.audience]:
                        function.calls.append((call, shared))
