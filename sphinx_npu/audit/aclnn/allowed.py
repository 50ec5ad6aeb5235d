"""The dtypes and ranks that a page allows for a function's parameters on one product."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from sphinx_npu.audit.aclnn import statements
from sphinx_npu.audit.aclnn.notes import Clause, ProductNote
from sphinx_npu.audit.aclnn.page import Page, PageFunction
from sphinx_npu.audit.page.rows import MemberRow
from sphinx_npu.audit.page.wording import (
    read_dtypes,
    read_formats,
    read_ranks,
    read_shapes,
    same_as,
)
from sphinx_npu.ledger import Recorder
from sphinx_npu.markdown.document import Document
from sphinx_npu.source.declarations import Member

#: A tensor that is only reserved needs none.
_OF_DTYPES = re.compile("类型|type|预留|保留|不支持|reserved", re.IGNORECASE)


@dataclass
class Allowed:
    """What a page allows for one parameter on one product."""

    parameter: Member
    row: MemberRow
    #: As the table lists them, before any note.
    listed: tuple[str, ...] = ()
    #: After the notes, each with the line that claims it.
    dtypes: dict[str, int] = field(default_factory=dict)
    #: Dtypes that a sentence may limit in a way that we cannot read.
    doubtful: set[str] = field(default_factory=set)
    #: Whether `listed` is all that the table says, so that any other dtype is ruled out.
    is_complete: bool = False
    ranks: frozenset[int] | None = None
    shapes: list[tuple[str, ...]] = field(default_factory=list)
    shape_text: str = ""
    formats: tuple[str, ...] = ()
    #: What its row says of other tensors: the kind of each relation, and the other's name.
    relations: tuple[tuple[str, str], ...] = ()
    #: Whether its row has a cell for dtypes, and says nothing of them.
    lacks_dtypes: bool = False
    #: Another tensor whose dtype the code compares with its own.
    tied_to: str = ""
    #: The dtypes that the operator's code was seen to take, and "ranks" once it has judged them.
    settled: set[str] = field(default_factory=set)
    #: Why that code says nothing of the rest.
    unsettled: str = ""

    @property
    def is_tensor(self) -> bool:
        return self.parameter.base in {"aclTensor", "aclTensorList"}


def read_allowed(page: Page, function: PageFunction, product: str) -> dict[str, Allowed]:
    """Return what the table and the notes allow for each parameter on a product, by name."""
    document, rows = page.document, page.rows(function, product)

    def resolved(name: str, text_of: Callable[[MemberRow], str]) -> str:
        """Return the text, or that of the parameter which it refers to."""
        for _ in rows:
            other = same_as(text := text_of(rows[name]))
            if other not in rows:
                break
            name = other
        return text

    found = {}
    for parameter in function.arguments:
        if row := rows.get(parameter.name):
            words = read_dtypes(resolved(parameter.name, lambda d: d.dtype_text(document, product)))
            shape_text = resolved(parameter.name, lambda d: d.shape_text(document, product))
            found[parameter.name] = Allowed(
                parameter,
                row,
                words.names,
                dict.fromkeys(words.names, row.line),
                set() if words.is_plain else set(words.names),
                bool(words.names) and words.is_plain and not words.misspelt,
                read_ranks(shape_text),
                read_shapes(shape_text),
                shape_text,
                read_formats(
                    resolved(parameter.name, lambda d: document.words(d.format_cell, product))
                ),
                lacks_dtypes=not words.names and _lacks_dtypes(document, row),
            )
    for note in page.notes:
        if product in note.products:
            for clause in (each for each in note.clauses if each.may_limit):
                _apply(found, note, clause, is_own=note in function.notes)
    for allowed in found.values():
        sentences = statements.plain_sentences(document.source(*allowed.row.span, product))
        allowed.relations = tuple(r for r in statements.relations(sentences) if r[1] in found)
        # What a note denies to one tensor, it denies to those of the same dtype.
        for other in (found[name] for kind, name in allowed.relations if kind == "dtype"):
            allowed.doubtful.update(each for each in other.listed if each not in other.dtypes)
    return found


def _lacks_dtypes(document: Document, row: MemberRow) -> bool:
    if not row.dtype_cell or document.words(row.dtype_cell).strip("-/ "):
        return False
    text = document.words(row.span)
    return not (_OF_DTYPES.search(text) or read_dtypes(text).names)


def subjects_of(found: dict[str, Allowed], note: ProductNote, clause: Clause) -> list[Allowed]:
    """Return the parameters that a clause is about: those it names, else its row's, else all."""
    if clause.subjects:
        return [found[name] for name in clause.subjects if name in found]
    around = [a for a in found.values() if a.row.span[0] <= note.offset < a.row.span[1]]
    return around or list(found.values())


def _apply(found: dict[str, Allowed], note: ProductNote, clause: Clause, *, is_own: bool) -> None:
    names = clause.dtypes.names
    subjects = subjects_of(found, note, clause)
    for allowed in subjects:
        is_named = bool(clause.subjects) or len(subjects) == 1
        if clause.subjects is None:
            allowed.doubtful.update(names, allowed.dtypes if is_own else ())
        elif clause.denies:
            allowed.dtypes = {d: line for d, line in allowed.dtypes.items() if d not in names}
        elif is_named and is_own:
            allowed.dtypes = {name: allowed.dtypes.get(name, note.line) for name in names}
            allowed.doubtful -= set(names)
            allowed.is_complete |= not allowed.listed
        elif allowed.dtypes.keys() & set(names):
            allowed.dtypes = {d: line for d, line in allowed.dtypes.items() if d in names}


def leave_ranks_unchecked(recorder: Recorder, allowed: Allowed, reason: str) -> None:
    """Record a tensor's ranks as unchecked, unless the host code has judged them."""
    if allowed.is_tensor and allowed.shape_text.strip("-/ ") and "ranks" not in allowed.settled:
        line, subject = allowed.row.line, f"ranks of {allowed.parameter.name}"
        recorder.unchecked(line, subject, reason if allowed.ranks else "the cell is no plain rank")


def leave_unchecked(
    recorder: Recorder, found: dict[str, Allowed], reason: str, product: str
) -> None:
    """Record as unchecked each tensor's dtypes that nothing has confirmed."""
    for name, allowed in found.items():
        for dtype, line in allowed.dtypes.items() if allowed.is_tensor else ():
            if dtype not in allowed.settled:
                why = "; ".join(filter(None, (allowed.unsettled, reason)))
                recorder.unchecked(line, f"{name}: {dtype}", why, [product])
