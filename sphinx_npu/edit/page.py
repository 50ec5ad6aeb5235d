"""A page as it is written, with the place of each of its conditions."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

from sphinx_npu.filter.draft import Range
from sphinx_npu.filter.marked import Marked
from sphinx_npu.filter.scan.blocks import Kind, Syntax, walk
from sphinx_npu.filter.scan.front_matter import page_condition
from sphinx_npu.filter.scan.scanner import scan
from sphinx_npu.filter.source_edits import Replacement, edited
from sphinx_npu.filter.withhold import ONLY_ROLE, ignore, names_a_product
from sphinx_npu.products.catalog import Catalog, Product
from sphinx_npu.products.conditions import Condition, ConditionError, names, parse
from sphinx_npu.products.target import Target, products_seeing

_KEY = re.compile(r"npu(?:[-_]?type)?|:products:", re.IGNORECASE)


class ConditionForm(Enum):
    """How a condition is written."""

    SPAN = auto()
    ROLE = auto()
    DIRECTIVE = auto()
    #: Sphinx's own `only`, which knows no commas.
    STOCK = auto()
    #: A line of a toctree, as in `:950: page`.
    ENTRY = auto()
    OPTION = auto()
    PAGE = auto()


@dataclass(frozen=True)
class Passage:
    """Some text under a condition."""

    form: ConditionForm
    #: Where the filter reports the condition.
    offset: int
    condition: Condition
    condition_range: Range
    content: Range
    #: With its markup.
    whole: Range

    def names(self, handles: set[str]) -> bool:
        return any(name.casefold() in handles for name in names(self.condition))

    def holds(self, other: Passage) -> bool:
        is_inside = self.content[0] <= other.whole[0] and other.whole[1] <= self.content[1]
        return is_inside and other is not self and other.form is not ConditionForm.PAGE


def handles_of(product: Product) -> set[str]:
    return {handle.casefold() for handle in product.handles}


class WrittenPage:
    """A page to edit: its source, with templates unrendered, and its conditional passages."""

    def __init__(self, source: str, syntax: Syntax, catalog: Catalog) -> None:
        self.source, self.syntax, self.catalog = source, syntax, catalog
        self.marked = Marked(source, syntax, Target(catalog), "", as_written=True)
        self.text, self.draft = self.marked.draft.text, self.marked.draft

    def edited(self, replacements: Iterable[Replacement]) -> str:
        return edited(self.source, self.syntax, replacements)

    def line(self, offset: int) -> int:
        return self.marked.line_at(offset)

    def audience(self, offset: int) -> frozenset[str]:
        around = (p.condition for p in self.passages if p.content[0] <= offset < p.content[1])
        return self.seeing(around)

    def seeing(self, conditions: Iterable[Condition]) -> frozenset[str]:
        return products_seeing(self.marked.target, tuple(conditions))

    def mentions(self, product: Product, text: str) -> int | None:
        """Return where text first names the product, in full or as in `ascend950`."""
        full = (start for id_, start, _ in self.catalog.name_places(text) if id_ == product.id)
        words = "|".join(re.escape(handle) for handle in product.handles if len(handle) > 2)
        pattern = rf"(?:(?<![a-z\d.])|(?<=ascend))(?:{words or '(?!)'})(?![\d]|\.\d|[a-z](?![a-z]))"
        short = re.search(pattern, text, re.IGNORECASE)
        return min([*full, *([short.start()] if short else [])], default=None)

    @cached_property
    def passages(self) -> list[Passage]:
        """Its passages in source order, without those that cannot be read or have no end."""
        found = []
        for form, offset, text, *ranges in self._written():
            with suppress(ConditionError):
                found.append(Passage(form, offset, parse(text), *ranges))
        return sorted(
            found, key=lambda passage: (passage.form is not ConditionForm.PAGE, passage.offset)
        )

    def _written(self) -> Iterator[tuple[ConditionForm, int, str, Range, Range, Range]]:
        text, page = self.text, scan(self.text, self.syntax, ignore)

        def place(written: str, start: int, end: int) -> Range:
            key = _KEY.search(text, start, end)
            first = text.find(written, key.end() if key else start, end)
            return (
                (first, first + len(written)) if first >= 0 else (key.end() if key else start, end)
            )

        for span in page.spans:
            opener, closer = span.opener, span.closer
            if closer and opener.condition is not None:
                where, content = (
                    place(opener.condition, opener.start, opener.end),
                    (opener.end, closer.start),
                )
                whole = opener.start, closer.end
                yield ConditionForm.SPAN, opener.start, opener.condition, where, content, whole
        for role in page.roles:
            if role.role == "npu:only" and (parts := ONLY_ROLE.fullmatch(role.content)):
                start, (first, last) = role.content_start, parts.span("condition")
                where, content = (start + first, start + last), (start, start + parts.end("text"))
                yield (
                    ConditionForm.ROLE,
                    role.start,
                    parts["condition"],
                    where,
                    content,
                    (role.start, role.end),
                )
        for line, where, inner in page.entries:
            content, whole = (inner, line.end), (line.start, line.end)
            yield ConditionForm.ENTRY, line.start, text[slice(*where)], where, content, whole
        for block in (each for each in walk(page.blocks) if each.kind is Kind.DIRECTIVE):
            whole, line_end = (block.start, block.end), self.draft.lines.around(block.start)[1]
            is_stock = block.name == "only" and names_a_product(block.argument, self.marked.target)
            if is_stock or block.name == "npu:only":
                first = text.rfind(block.argument, block.start, line_end)
                where = (
                    (first, first + len(block.argument)) if first >= 0 else (block.inner, line_end)
                )
                content = line_end, block.closing[0] if block.closing else block.end
                form = ConditionForm.STOCK if is_stock else ConditionForm.DIRECTIVE
                yield form, block.start, block.argument, where, content, whole
            elif block.name == "npu:option" and (option := block.options.get("products")):
                where = place(option.value, *option.range)
                yield ConditionForm.OPTION, option.range[0], option.value, where, whole, whole
        if own := page_condition(text, page.blocks):
            (start, end), everything = own.ranges[0], (0, len(text))
            yield (
                ConditionForm.PAGE,
                start,
                own.condition,
                place(own.condition.strip(), start, end),
                everything,
                everything,
            )
