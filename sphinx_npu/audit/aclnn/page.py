"""An operator page: its functions, each with what the page says of it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from pathlib import Path

from sphinx_npu.audit.aclnn.example_calls import ExampleCall, read_calls
from sphinx_npu.audit.aclnn.notes import Note, read_notes
from sphinx_npu.audit.aclnn.parameters import Description, Listing, read_listings
from sphinx_npu.filter.draft import unmasked
from sphinx_npu.filter.scan.blocks import Block, Kind
from sphinx_npu.markdown.api_parts import UnreadPrototype
from sphinx_npu.markdown.document import Document
from sphinx_npu.markdown.support_section import read_support
from sphinx_npu.source.cpp.prototypes import PLAN, Parameter, Prototype, read_prototypes

FUNCTION = re.compile(r"aclnn[A-Za-z0-9_]+")
_RETURNS = re.compile(r"^\W*(?:返回值|returns?\b)", re.IGNORECASE | re.MULTILINE)
_INLINE_CODE = re.compile(r"`([^`]*aclnn[^`]*)`|^[ \t>*+-]*(aclnnStatus\s[^`)]*\))", re.MULTILINE)


def is_operator_page(path: Path) -> bool:
    return path.name.startswith("aclnn") and path.suffix.lower() == ".md"


@dataclass(eq=False)
class Function:
    prototype: Prototype
    #: The products that see its prototype.
    audience: list[str]
    listings: list[Listing] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    #: Its calls in examples, each with the products that see it.
    calls: list[tuple[ExampleCall, list[str]]] = field(default_factory=list)

    @property
    def operator(self) -> str:
        return self.prototype.name.removesuffix(PLAN)

    @property
    def is_first_phase(self) -> bool:
        return self.prototype.name.endswith(PLAN)

    @property
    def arguments(self) -> list[Parameter]:
        """Without the two through which the first phase hands on to the second."""
        parameters = list(self.prototype.parameters)
        has_both = len(parameters) > 1 and parameters[-1].type.base == "aclOpExecutor"
        return parameters[:-2] if has_both else parameters


class Page:
    def __init__(self, path: Path, document: Document) -> None:
        self.path = path
        self.document = document
        self.functions = list(read_functions(document))
        #: Headings that stand over another function's parameters, with that function.
        self.wrong_headings: list[tuple[Block, Function]] = []
        #: Calls of functions that the page does not declare.
        self.other_calls: list[ExampleCall] = []
        #: First phases, each with the launch of another operator that follows it.
        self.wrong_launches: list[tuple[ExampleCall, ExampleCall]] = []
        known = {name for function in self.functions for name in function.prototype.names}
        self.notes = read_notes(document, known) if self.functions else []
        if self.functions:
            self._place_listings()
            self._place_notes()
            self._place_calls()

    @cached_property
    def support(self) -> dict[str, bool]:
        return read_support(self.document)

    def supported(self, audience: list[str]) -> list[str]:
        """Those for which the page makes its claims. If it lists none, it is for all."""
        return [product for product in audience if self.support.get(product, not self.support)]

    def descriptions(self, function: Function, product: str) -> dict[str, Description]:
        described = (d for listing in function.listings for d in listing.descriptions)
        seen = [d for d in described if product in self.document.audience(*d.span)]
        return {description.name: description for description in reversed(seen)}

    def function_at(self, offset: int) -> Function | None:
        """The one whose parameters were described last before this place."""
        listed = [
            (each.start, f) for f in self.functions for each in f.listings if each.start < offset
        ]
        return max(listed, key=lambda pair: pair[0])[1] if listed else None

    def _heading(self, offset: int) -> tuple[Block, str] | None:
        """The nearest heading that names one function. The page's title names the operator."""
        for heading in self.document.headings_above(offset):
            names = FUNCTION.findall(self.document.title(heading))
            if len(names) == 1 and heading is not self.document.headings[0]:
                return heading, names[0]
        return None

    def _place_listings(self) -> None:
        for listing in read_listings(self.document):
            audience = set(self.document.audience(listing.start, listing.end))
            candidates = [f for f in self.functions if audience.intersection(f.audience)]
            heading, named = self._heading(listing.start) or (None, "")
            names = {description.name for description in listing.descriptions}

            def fit(function: Function, names: set[str] = names, named: str = named) -> float:
                declared = set(function.prototype.names)
                likeness = len(names & declared) / len(names | declared)
                # The heading counts for much, and a function that has its table for less.
                return (
                    likeness
                    + 0.4 * (function.prototype.name == named)
                    - 0.01 * len(function.listings)
                )

            best = max(candidates, key=fit, default=None)
            if best is None or not self._describes(listing, best, named):
                continue
            for function in candidates:
                if function.prototype.name == best.prototype.name:
                    function.listings.append(listing)
            if heading and named != best.prototype.name:
                self.wrong_headings.append((heading, best))

    def _describes(self, listing: Listing, function: Function, named: str) -> bool:
        """Whether it is the function's own listing, not a further table on a few parameters."""
        names = {description.name for description in listing.descriptions}
        is_first = not any(
            set(self.document.audience(other.start, other.end))
            & set(self.document.audience(listing.start, listing.end))
            and names & {description.name for description in other.descriptions}
            for other in function.listings
        )
        shared = len(names.intersection(function.prototype.names))
        # A list ends where its bullet changes, and the next one goes on.
        goes_on = shared == len(names) and any(
            0 < listing.start - o.end < 9 for o in function.listings
        )
        is_headed = named == function.prototype.name and (goes_on or not function.listings)
        return is_first and (is_headed or 2 * shared > len(names | {*function.prototype.names}))

    def _place_notes(self) -> None:
        """A note belongs to the parameters above it, up to what the function returns."""
        document = self.document
        for function in self.functions:
            for listing in function.listings:
                ends = [
                    heading.start for heading in document.headings if heading.start > listing.start
                ]
                end = ends[0] if ends else len(document.draft.text)
                if returns := _RETURNS.search(document.draft.full, listing.end, end):
                    end = returns.start()
                function.notes += [
                    note for note in self.notes if listing.start <= note.offset < end
                ]

    def _place_calls(self) -> None:
        for block in self.document.of_kind(Kind.CODE):
            calls = read_calls(*_code_of(self.document, block))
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


def _code_of(document: Document, block: Block) -> tuple[str, int]:
    source = unmasked(document.source(block.start, block.end))
    if block.kind is Kind.CODE:  # Without its fences, but with their lines.
        source = "\n" + source.partition("\n")[2].rstrip("`~ \t")
    return source, document.line(block.start)


def read_functions(document: Document) -> Iterator[Function]:
    for block in document.of_kind(Kind.CODE, Kind.INDENTED_CODE, Kind.PARAGRAPH):
        source, line = _code_of(document, block)
        if "aclnn" not in source or re.search(r"\bmain\s*\(|#include", source):
            continue
        pieces = [(source, line)]
        if block.kind is Kind.PARAGRAPH:
            spans = (s for s in _INLINE_CODE.finditer(source) if "aclnnStatus" in s[0])
            pieces = [(s[1] or s[2], line + source.count("\n", 0, s.start())) for s in spans]
        for piece in pieces:
            for prototype in read_prototypes(*piece):
                if audience := document.audience(*document.draft.lines.span(prototype.line - 1)):
                    yield Function(prototype, audience)


def unread_prototypes(document: Document) -> Iterator[UnreadPrototype]:
    functions = list(read_functions(document))
    for function in functions:
        for line, cause in function.prototype.errors[:1]:
            reason = f"in {function.prototype.name}, {cause}"
            yield UnreadPrototype(line, reason, frozenset(function.audience))
    if not functions and "npu:operator" not in document.draft.full:
        reason = "the page is named after an operator, and no prototype was found"
        yield UnreadPrototype(1, reason, frozenset(document.products))
