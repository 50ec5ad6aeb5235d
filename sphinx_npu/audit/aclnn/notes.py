"""Notes for some products only, such as `Atlas 推理系列产品：数据类型支持FLOAT、FLOAT16。`"""

from __future__ import annotations

import re
from collections.abc import Iterator, Set
from dataclasses import dataclass, replace

from sphinx_npu.audit.page.rows import Listing
from sphinx_npu.audit.page.wording import JOINER, NAME, DtypeWords, read_dtypes
from sphinx_npu.filter.scan.blocks import Block, Kind
from sphinx_npu.markdown import support_section
from sphinx_npu.markdown.document import Document, own_text, words
from sphinx_npu.products.catalog import Catalog

_KIND = r"(?:可选)?(?:参数|入参|出参|输入|输出)"
SUBJECTS = rf"{_KIND}?\s*[“\"]?{NAME}[”\"]?(?:{JOINER}{_KIND}?\s*[“\"]?{NAME}[”\"]?)*"
_RULE = re.compile(
    r"(?:数据类型:\s*)?"
    rf"(?:(?P<subject>{SUBJECTS})|(?:所有)?输入[和与及、]?输出)?\s*(?:参数)?的?\s*(?:数据类型|类型)?[均都]?"
    r"(?:(?:[仅只]|(?P<denies>暂?不))?支持|(?<=类型)(?:必须|只能|固定)?为):?(?P<dtypes>[^:]+?)(?:的?数据类型|类型)?"
)
_DENIAL_LAST = re.compile(
    r"(?P<subject>)(?P<dtypes>.+?)(?:数据)?类型(?:在[该此本]\w{1,6}[上中下])?[均都]?暂?(?P<denies>不)支持"
)
_ENGLISH_RULE = re.compile(
    rf"(?:the )?data ?types?(?: of (?P<subject>{SUBJECTS}?))? "
    r"(?:(?P<denies>cannot be|do(?:es)? not support)|can (?:only )?be|supports?) (?P<dtypes>.+)",
    re.IGNORECASE,
)
_INTRODUCED = re.compile(rf"(?:参数|入参|出参)\s*`{NAME}`(?:{JOINER}`{NAME}`)*")
_PROSE = {"the", "all", "each", "input", "inputs", "output", "outputs", "tensor", "tensors"}
_COLON = re.compile("[:：]")
_LIMITS = re.compile(r"不支持|Ascend|Atlas|Kirin|昇腾|not support")
_CASE = re.compile("当(?!前)[^,]*时")
_REFUSAL = re.compile("不支持$|报错")
CLAUSE_END = re.compile(r"[。;\n]|\.(?:\s|$)")
_RETURNS = re.compile(r"^\W*(?:返回值|returns?\b)", re.IGNORECASE | re.MULTILINE)
_LINE = re.compile(r"\n[ \t]*(?:[-*] )?(.+)")
_ITEM_OR_BREAK = re.compile(r"(?=<(?:br|li|p)\b)", re.IGNORECASE)


@dataclass(frozen=True)
class Clause:
    """A sentence of a note that names dtypes."""

    text: str
    dtypes: DtypeWords
    #: None if the sentence is no plain rule, so that only its dtypes are known.
    subjects: tuple[str, ...] | None = None
    denies: bool = False

    @property
    def may_limit(self) -> bool:
        """False where its dtypes only name a case, as in `当x为FLOAT32时…`, or a promotion."""
        rest = _CASE.sub("", self.text)
        named = read_dtypes(rest)
        return "推导" not in rest and bool(named.names or named.misspelt or _REFUSAL.search(rest))


@dataclass(frozen=True)
class ProductNote:
    """A paragraph, a list item or a part of a cell that speaks of some products only."""

    offset: int
    line: int
    #: The products that it names and that see it.
    products: list[str]
    text: str
    clauses: list[Clause]
    #: The names that it gives as those of parameters.
    parameters: list[str]
    #: Whether it is a line under a note's first.
    is_nested: bool = False
    #: Whether it holds in any case, and not only in one that a line above names.
    is_plain: bool = True


def read_notes(document: Document, known: Set[str]) -> list[ProductNote]:
    """Return a page's notes in order. `known` are the names of its parameters."""
    notes = [*_in_blocks(document, document.blocks, [], True), *_in_html(document)]
    kept = (
        _resolved(note, known)
        for note in notes
        if not document.is_under(note.offset, support_section.HEADING)
    )
    return sorted((note for note in kept if note.products), key=lambda note: note.offset)


def products_around(document: Document, offset: int) -> list[str]:
    """Return the products of the innermost note whose list item holds an offset, if any."""
    items = [item for item in document.of_kind(Kind.ITEM) if item.start <= offset < item.end]
    return next(filter(None, (_lead(document, *own_text(item)) for item in reversed(items))), [])


def _resolved(note: ProductNote, known: Set[str]) -> ProductNote:
    """Drop the subjects that are no parameter's name, as in "Cube不支持…" or "of the input"."""

    def is_name(word: str) -> bool:
        return (
            word in known or word in note.parameters or (word[0].islower() and word not in _PROSE)
        )

    clauses = [
        clause if all(map(is_name, clause.subjects or ())) else replace(clause, subjects=None)
        for clause in note.clauses
    ]
    subjects = [name for clause in clauses for name in clause.subjects or ()]
    return replace(
        note, clauses=clauses, parameters=list(dict.fromkeys(note.parameters + subjects))
    )


def _in_blocks(
    document: Document, blocks: list[Block], named: list[str], is_plain: bool
) -> Iterator[ProductNote]:
    """Yield the notes in some blocks. `named` are the products of a note that the blocks continue.

    A line under "当…时：" holds only in that case, so it is no plain rule.
    """
    continued: list[str] = []
    for block in blocks:
        is_item = block.kind is Kind.ITEM
        span = own_text(block) if is_item else (block.start, block.end)
        if block.kind not in {Kind.ITEM, Kind.PARAGRAPH}:
            yield from _in_blocks(document, block.children, continued or named, is_plain)
            continued = []
            continue
        rest = [child for child in block.children if child.start >= span[1]]
        if lead := _lead(document, *span):
            yield (note := _note(document, *span, lead))
            is_opening = not note.text.strip()
            yield from _in_blocks(document, rest, lead, is_opening)
            continued = lead if is_opening and not is_item else []
            continue
        audience = document.audience(*span)
        if products := continued or named:
            yield _note(document, *span, products, is_nested=True, is_plain=is_plain)
        elif audience != document.products or _LIMITS.search(document.source(*span)):
            # It names no product, yet may limit what some of them take.
            loose = _note(document, *span, audience, is_nested=True, is_plain=False)
            yield from [replace(loose, parameters=[])] if loose.clauses else ()
        yield from _in_blocks(document, rest, products, is_plain and not products)


def _in_html(document: Document) -> Iterator[ProductNote]:
    """Yield the notes in cells, and in lines that follow `</table>` with no blank line."""
    spans = {cell for table in document.tables for row in table.rows for cell in row.cells.values()}
    for block in document.of_kind(Kind.HTML):
        if (closed := document.draft.full.rfind("</table>", block.start, block.end)) >= 0:
            spans.update(
                line.span(1) for line in _LINE.finditer(document.draft.full, closed, block.end)
            )
    for start, end in spans:
        if not _COLON.search(document.draft.full, start, end):
            continue
        for part in _ITEM_OR_BREAK.split(document.source(start, end)):
            if named := _lead(document, start, start + len(part)):
                yield _note(document, start, start + len(part), named)
            start += len(part)


def _lead(document: Document, start: int, end: int) -> list[str]:
    source = document.source(start, end)
    if not _COLON.search(source):
        return []
    lead, colon, _ = words(source).partition(":")
    return products_leading(document.catalog, lead) if colon else []


def products_leading(catalog: Catalog, lead: str) -> list[str]:
    """Return the products that the words before a note's colon name, if they name only those."""
    lead = re.sub(r"^(?:针对|对于|在|for\b)|[上中]$", "", lead.strip(), flags=re.IGNORECASE)
    return catalog.named_in(lead) if len(lead) < 400 and catalog.is_product_list(lead) else []


def end_of_notes(document: Document, listing: Listing) -> int:
    """Return where the notes under a table end: at a heading, or at the return value."""
    ends = (heading.start for heading in document.headings if heading.start > listing.start)
    end = next(ends, len(document.draft.text))
    returns = _RETURNS.search(document.draft.full, listing.end, end)
    return returns.start() if returns else end


def _body(text: str) -> str:
    return text.partition(":")[2]


def _note(
    document: Document,
    start: int,
    end: int,
    named: list[str],
    *,
    is_nested: bool = False,
    is_plain: bool = True,
) -> ProductNote:
    source = document.source(start, end)
    text = words(source) if is_nested else _body(words(source))
    clauses = [_clause(part.strip(" ,"), is_plain) for part in CLAUSE_END.split(text)]
    clauses = [clause for clause in clauses if clause.dtypes.names or clause.dtypes.misspelt]
    introduced = [n for run in _INTRODUCED.findall(source) for n in re.findall(NAME, run)]
    # A marker may open after the bullet, or close before the end of the line.
    audience = document.audience(start + max(source.find(":"), source.find("："), 0), end)
    products = [product for product in named if product in audience]
    return ProductNote(
        start, document.line(start), products, text, clauses, introduced, is_nested, is_plain
    )


def _clause(text: str, is_plain: bool) -> Clause:
    for pattern in (_RULE, _DENIAL_LAST, _ENGLISH_RULE) if is_plain and len(text) < 1000 else ():
        if (rule := pattern.fullmatch(text)) and (found := read_dtypes(rule["dtypes"])).is_plain:
            subjects = re.findall(NAME, rule["subject"] or "")
            names = tuple(name for name in subjects if name.lower() not in {"and", "or", "dtype"})
            return Clause(text, found, names, bool(rule["denies"]))
    return Clause(text, read_dtypes(text))
