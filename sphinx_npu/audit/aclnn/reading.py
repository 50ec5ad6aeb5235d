"""The sections of an aclnn page, where both prototypes stand first and their tables follow."""

from __future__ import annotations

import re
from collections.abc import Iterator

from sphinx_npu.audit.page.code import PageDeclaration, read_entries
from sphinx_npu.audit.page.labels import UnreadPrototype
from sphinx_npu.audit.page.lines import read_line
from sphinx_npu.audit.page.outline import CODE
from sphinx_npu.audit.page.rows import Listing, parameter_listings
from sphinx_npu.audit.page.sections import ApiPage, Section, Word
from sphinx_npu.filter.scan.blocks import Block, Kind
from sphinx_npu.markdown.document import Document
from sphinx_npu.source.declarations import Context
from sphinx_npu.source.host.conventions import FUNCTION

_PROGRAM = re.compile(r"\bmain\s*\(|#include")


def read_operator_page(document: Document) -> ApiPage:
    """Read an aclnn page into one section for each function, with its prototypes and tables."""
    sections: dict[str, Section] = {}
    for block in document.of_kind(*CODE, Kind.PARAGRAPH):
        for entry in _entries(document, block):
            name, line = entry.declaration.name, entry.declaration.line
            if FUNCTION.fullmatch(name) and entry.declaration.type:
                section = Section(Word("", line, entry.products), Context((), ()), [], True)
                sections.setdefault(name, section).entries.append(entry)
    for listing in parameter_listings(document) if sections else ():
        _place(document, listing, sections)
    unread = []
    if not sections and "npu:operator" not in document.draft.full:
        reason = "the page is named after an operator, and no prototype was found"
        unread.append(UnreadPrototype(1, reason, frozenset(document.products)))
    return ApiPage(list(sections.values()), unread)


def _entries(document: Document, block: Block) -> Iterator[PageDeclaration]:
    source = document.source(block.start, block.end)
    if "aclnn" not in source or _PROGRAM.search(source):
        return
    if block.kind in CODE:
        yield from read_entries(document, block)
    elif "aclnnStatus" in source:
        yield from read_line(document, block, is_labelled=False)


def _place(document: Document, listing: Listing, sections: dict[str, Section]) -> None:
    """Give a table to the function whose parameters it lists, with the heading above it."""
    names, audience = _names(listing), _audience(listing)
    heading = _heading(document, listing.start)
    named = "".join(FUNCTION.findall(heading.text)) if heading else ""

    def fit(entry: PageDeclaration) -> float:
        name, declared = entry.declaration.name, {*entry.declaration.names}
        # The heading counts for much, and a function that has its table for less.
        bonus = 0.4 * (name == named) - 0.01 * len(sections[name].parameter_listings)
        return len(names & declared) / len(names | declared) + bonus

    entries = [e for section in sections.values() for e in section.entries if audience & e.products]
    if not entries:
        return
    function = max(entries, key=fit).declaration
    section = sections[function.name]
    earlier, shared = section.parameter_listings, len(names.intersection(function.names))
    # A further table on a few of its parameters is not its own.
    if any(audience & _audience(other) and names & _names(other) for other in earlier):
        return
    # A list ends where its bullet changes, and the next one goes on.
    goes_on = shared == len(names) and any(0 < listing.start - o.end < 9 for o in earlier)
    is_headed = named == function.name and (goes_on or not earlier)
    if is_headed or 2 * shared > len(names | {*function.names}):
        earlier.append(listing._replace(has_names=True))
        section.heading = heading or section.heading


def _names(listing: Listing) -> set[str]:
    return {row.name for row in listing.rows}


def _audience(listing: Listing) -> set[str]:
    return {product for row in listing.rows for product in row.products}


def _heading(document: Document, offset: int) -> Word | None:
    """Return the nearest heading that names one function. The page's title names the operator."""
    for heading in document.headings_above(offset):
        title = document.title(heading)
        if len(FUNCTION.findall(title)) == 1 and heading is not document.headings[0]:
            products = frozenset(document.audience(heading.start, heading.end))
            return Word(title, document.line(heading.start), products)
    return None
