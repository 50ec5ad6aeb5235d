"""What the parameter tables of a page offer each product, and what its notes take back."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence, Set
from typing import NamedTuple

from sphinx_npu.audit.aclnn.notes import CLAUSE_END, SUBJECTS, ProductNote, end_of_notes, read_notes
from sphinx_npu.audit.page.rows import Listing, MemberRow, parameter_listings
from sphinx_npu.audit.page.wording import NAME, read_dtypes, read_formats
from sphinx_npu.filter.draft import Range
from sphinx_npu.markdown.document import Document

_FORMAT_RULE = re.compile(
    rf"(?P<subject>{SUBJECTS})?\s*的?\s*(?:(?:数据)?格式)?[均都]?(?:[仅只]|(?P<denies>暂?不))?"
    r"支持:?(?P<formats>[A-Z][^:]*?)(?:的?(?:数据)?格式)?"
)
#: With these, one sentence of a note may qualify another.
_QUALIFIES = re.compile(
    r"除非|除外|例外|否则|但|上述|以上|前述|该限制|此限制|此时|[时下]$"
    r"|\b(?:unless|except|otherwise|but|however|above|in (?:this|that) case)\b",
    re.IGNORECASE,
)


class Cell(NamedTuple):
    """A row's dtypes or formats, as one product sees them."""

    name: str
    line: int
    #: "dtype" or "format".
    aspect: str
    #: The Latin words of the cell, by which it is found in the page's HTML.
    words: tuple[str, ...]
    #: How many earlier rows have this name and these words.
    repeat: int
    listed: tuple[str, ...]
    #: What the notes deny, each with the words of the note that does.
    denied: dict[str, str]
    is_input_tensor: bool


class _Rule(NamedTuple):
    note: ProductNote
    aspect: str
    #: Empty for all.
    subjects: tuple[str, ...]
    values: frozenset[str]
    denies: bool


def values_in(aspect: str, text: str) -> tuple[str, ...]:
    """Return the dtypes or formats of a text that says nothing else."""
    if aspect == "format":
        return read_formats(text)
    found = read_dtypes(text)
    return found.names if found.is_plain else ()


def read_cells(document: Document) -> dict[str, list[Cell]]:
    """Return the dtype and format cells of a page's parameter tables, by product."""
    listings = parameter_listings(document)
    names = {row.name for listing in listings for row in listing.rows}
    notes = read_notes(document, names) if listings else []
    return {
        product: list(
            _cells(document, listings, [n for n in notes if product in n.products], product)
        )
        for product in (document.products if listings else ())
    }


def _cells(
    document: Document, listings: Sequence[Listing], notes: Sequence[ProductNote], product: str
) -> Iterator[Cell]:
    names = {row.name for listing in listings for row in listing.rows}
    reaches = [range(each.start, end_of_notes(document, each)) for each in listings]
    seen: Counter[tuple[str, tuple[str, ...]]] = Counter()
    for listing, reach in zip(listings, reaches, strict=True):
        # A note under one table says nothing of another's.
        own = [n for n in notes if n.offset in reach or not any(n.offset in r for r in reaches)]
        rules = {note.offset: _rules(note, names) for note in own}
        unread = " ".join(note.text for note in own if rules[note.offset] is None)
        doubtful = {*read_dtypes(unread).names, *_formats_among(unread)}
        read = [rule for each in rules.values() for rule in each or ()]
        sharing: dict[tuple[str, Range], list[MemberRow]] = defaultdict(list)
        for row in (row for row in listing.rows if product in row.products):
            sharing["dtype", row.dtype_cell or row.span].append(row)
            if row.format_cell:
                sharing["format", row.format_cell].append(row)
        for (aspect, span), rows in sharing.items():
            row, is_dtype = rows[0], aspect == "dtype"
            text = row.dtype_text(document, product) if is_dtype else document.words(span, product)
            listed = values_in(aspect, text)
            # A cell that spans several rows stands for all of them.
            first, *others = (_denied(listing, each, aspect, listed, read) for each in rows)
            denied = {v: note for v, note in first.items() if all(v in each for each in others)}
            denied = {value: note for value, note in denied.items() if value not in doubtful}
            words = tuple(re.findall(NAME, text)) if span != row.span else ()
            is_input = _is_tensor(row) and not row.is_output
            if listed:
                repeat = seen[row.name, words]
                yield Cell(row.name, row.line, aspect, words, repeat, listed, denied, is_input)
            seen[row.name, words] += 1


def _formats_among(text: str) -> Iterator[str]:
    """Yield the formats that any text names."""
    return (each for word in re.findall(NAME, text) for each in read_formats(word))


def _rules(note: ProductNote, names: Set[str]) -> list[_Rule] | None:
    """Return what a note says of dtypes and formats. None unless all of that is understood."""
    rules = []
    for clause in note.clauses:
        if clause.subjects is None or clause.dtypes.misspelt:
            return None
        values = frozenset(clause.dtypes.names)
        rules.append(_Rule(note, "dtype", clause.subjects, values, clause.denies))
    sentences = [part.strip(" ,") for part in CLAUSE_END.split(note.text)]
    for sentence in (each for each in sentences if any(_formats_among(each))):
        found = _FORMAT_RULE.fullmatch(sentence) if note.is_plain else None
        if not (found and (formats := read_formats(found["formats"]))):
            return None
        subjects = tuple(re.findall(NAME, found["subject"] or ""))
        rules.append(_Rule(note, "format", subjects, frozenset(formats), bool(found["denies"])))
    # A condition may reach past a semicolon.
    sentences += re.findall(r"[^。]*[时下](?=,[^。]*;\s*[^\s;])", note.text)
    is_known = all(name in names for rule in rules for name in rule.subjects)
    return rules if is_known and not any(map(_QUALIFIES.search, sentences)) else None


def _denied(
    listing: Listing, row: MemberRow, aspect: str, listed: Sequence[str], rules: Sequence[_Rule]
) -> dict[str, str]:
    """Return each value that the rules deny to a row, with the words of the note."""

    def applies(rule: _Rule) -> bool:
        if rule.subjects:
            return row.name in rule.subjects
        if around := [r for r in listing.rows if r.span[0] <= rule.note.offset < r.span[1]]:
            return row in around
        # A list of what is supported is not meant for indices, attributes and the like.
        return rule.denies or (_is_tensor(row) and rule.values <= {*listed})

    own = [rule for rule in rules if rule.aspect == aspect and applies(rule)]
    granted = {value for rule in own if not rule.denies for value in rule.values}
    return {
        value: rule.note.text
        for rule in reversed(own)
        for value in listed
        if value not in granted and (value in rule.values or not rule.denies)
    }


def _is_tensor(row: MemberRow) -> bool:
    """Return whether a row is a tensor's. In a README, any row that is no attribute's is."""
    return "Tensor" in row.type if row.type else not re.search("属性|attr", row.direction, re.I)
