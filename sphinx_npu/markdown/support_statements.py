"""Read the items, rows and lines of a support section. None is settled by a guess."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from sphinx_npu.filter.draft import Range
from sphinx_npu.filter.scan.blocks import Block, Kind, walk
from sphinx_npu.markdown.document import Document, Row, Table, own_text
from sphinx_npu.products.spellings import BRAND

_YES = re.compile(r"支持|[√✓✔✅☑]|support|^(?:是|yes|y)\b", re.IGNORECASE)
_NO = re.compile(
    r"(?:不|未|无法)[再能予]?支持|[×✗✘✕✖❌☓]|^(?:x|否|no?)\W*$"
    r"|\b(?:not|no longer)\b[ a-z]{0,20}support|unsupported|no support",
    re.IGNORECASE,
)
#: A plan, a choice, or a limit such as `不支持BFLOAT16`, says neither yes nor no.
_NEITHER = re.compile(
    r"(?:计划|规划|即将|待|将|后续\w*|未来\w*|是否)支持|支持中|不支持 ?[A-Za-z]"
    r"|^\W*(?:支持|√|supported) ?[/或] ?(?:不支持|×|not|un)"
    r"|\b(?:will|planned|upcoming|coming|to be)\b",
    re.IGNORECASE,
)
_BARE_VERDICT = (
    r"[暂尚]?[不未]?支持|(?:not |un)?supported|[√✓✔✅×✗✘✕✖❌☓]\ufe0f?|是|否|\b(?:yes|no)"
)
_ENDS_IN_VERDICT = re.compile(rf"(.*?)[\s(—–-]*({_BARE_VERDICT})\W*", re.IGNORECASE)
_IS_BARE = re.compile(rf"(?:{_BARE_VERDICT})\W*", re.IGNORECASE).fullmatch
_TICK = re.compile("[√✓✔✅☑]\ufe0f?")
_DTYPES = re.compile(r"(?:(?:u?int|b?float|half|bool|fp|bf)\w*+[,、] ?){2}", re.IGNORECASE)
_VERDICT_HEADER = re.compile(
    r"是否(?:支持|可用|适配|适用)|支持(?:情况|状态|度)?$|状态|support(?:ed)?$|status", re.IGNORECASE
)
_OTHER_QUESTION = re.compile("是否|deprecated", re.IGNORECASE)
_EXCEPTION = re.compile(r"除|[以之]外|非|\b(?:except|other than|not|non)\b", re.IGNORECASE)
_EVERY_PRODUCT = re.compile(
    r"(?:支持)?(?:全量|全部|所有|全系列)(?:芯片|产品|型号)+(?:[均都]?支持)?\W*"
    r"|all (?:products|chips)(?: are supported)?\W*",
    re.IGNORECASE,
)
_OTHER_PRODUCTS = re.compile(
    r"其[他它余]的?(?:产品|芯片|型号|平台)*|(?:all )?others?(?: products| chips)?", re.IGNORECASE
)
_PRODUCT_LABEL = re.compile(
    r"(?:支持的?)?(?:产品|芯片|型号|硬件)+|(?:chip|product)s?", re.IGNORECASE
)
_GLOSS = re.compile(r"\([^()]*\)")
_SEPARATOR = re.compile(r"[/,、;&\n和及]|\b(?:and|or)\b")
_MODEL = re.compile(rf"{BRAND.pattern}|[A-Za-z][ _-]?\d|\d{{3}}", re.IGNORECASE)
#: A longer text without a verdict is a remark, and no name.
_LONGEST_NAME = 40


class Statement(NamedTuple):
    """What one item, row or line of a support section says, and of which products."""

    #: Empty if it is about all of them.
    products: list[str]
    #: Empty for a bare name, which is supported.
    verdict: str
    offset: int


class Unclear(NamedTuple):
    """An item, row or line of a support section that we could not read."""

    #: Those that it names, if it is the verdict that is not understood.
    products: list[str]
    message: str
    offset: int
    cause: str = ""


def is_verdict(text: str) -> bool:
    """Return whether its first clause that speaks of support says yes or no."""
    return bool(_deciding_clauses(text))


def is_supported(verdict: str) -> bool:
    """Return whether a verdict says yes. An empty one does.

    The first clause decides, as in "暂不支持，后续版本支持".
    """
    clauses = _deciding_clauses(verdict)
    return not clauses or not all(map(_NO.search, clauses))


def _deciding_clauses(text: str) -> list[str]:
    lines = (re.split("[,;。(]", line) for line in text.split("\n"))
    firsts = (next((c for c in line if _YES.search(c) or _NO.search(c)), "") for line in lines)
    return [clause for clause in firsts if clause and not _NEITHER.search(clause)]


def read_statements(document: Document, start: int, end: int) -> Iterator[Statement | Unclear]:
    """Yield the statements of the support section that lies between two offsets."""
    for each in _in_section(document, start, end):
        is_bare = isinstance(each, Statement) and each.products and not each.verdict
        if is_bare and _follows_denial(document, start, each.offset):
            message = f"this seems to deny {', '.join(each.products)}; write `NAME：不支持`"
            yield Unclear(each.products, message, each.offset)
        else:
            yield each


def _follows_denial(document: Document, start: int, offset: int) -> bool:
    """Return whether a bare name stands under words such as `不支持的产品：`."""
    for line in reversed(document.draft.full[start:offset].split("\n")[:-1]):
        if (_YES.search(line) or _NO.search(line)) and not document.catalog.named_in(line):
            return bool(_NO.search(line)) and not _NEITHER.search(line)
    return False


def _in_section(document: Document, start: int, end: int) -> Iterator[Statement | Unclear]:
    for block in document.blocks:
        if block.kind is Kind.PARAGRAPH and start <= block.start < end:
            for line in document.draft.lines.split(block.start, block.end):
                yield from _of_text(document, line, line[0], is_remark=True)
    product_item_end = 0
    for item in document.of_kind(Kind.ITEM):
        if start <= item.start < end:
            is_remark, below = item.start < product_item_end, _below(document, item)
            found = list(_of_text(document, own_text(item), item.start, below, is_remark=is_remark))
            product_item_end = max(product_item_end, item.end * bool(found))
            yield from found
    for table in document.tables:
        if start <= table.start < end:
            yield from _of_table(document, table)


def _below(document: Document, item: Block) -> str:
    inner = (each for each in walk(item.children) if each.kind is Kind.ITEM)
    return "\n".join(document.words(own_text(each)) for each in inner)


def _of_text(
    document: Document, span: Range, offset: int, below: str = "", *, is_remark: bool
) -> Iterator[Statement | Unclear]:
    """Read a line or an item. One that may be a remark counts only if it names a known product."""
    text, catalog = document.words(span), document.catalog
    if _EVERY_PRODUCT.fullmatch(text):
        yield Statement([], "", offset)
        return
    name, colon, verdict = map(str.strip, text.partition(":"))
    if not colon and (parts := _ENDS_IN_VERDICT.fullmatch(text)):
        name, verdict = parts.groups()
    if _PRODUCT_LABEL.fullmatch(name) and catalog.is_product_list(_GLOSS.sub("", verdict)):
        name, verdict = verdict, ""
    if _DTYPES.match(verdict) and not is_verdict(verdict):  # What it supports, so it is supported.
        verdict = ""
    products = catalog.named_in(name)
    is_name = catalog.is_product_list(_GLOSS.sub("", name))
    is_short = len(name) <= _LONGEST_NAME
    is_listed = not is_remark and (
        _IS_BARE(verdict) or (is_short and _MODEL.search(name) and (colon or not products))
    )
    if is_name or is_listed:
        verdict = verdict or (below if is_verdict(below) else "")
        yield from _statement_of(document, name, verdict, span, offset)
    elif products and (_YES.search(text) or (not is_remark and (is_short or _NO.search(text)))):
        message = f"cannot tell what this says of {', '.join(products)}; write `NAME：支持`"
        yield Unclear(products, message, offset)


def _of_table(document: Document, table: Table) -> Iterator[Statement | Unclear]:
    """Read a table, whose products may head the rows or the columns."""
    named_in = document.catalog.named_in
    rows = [(row, [document.words(c) for _, c in sorted(row.cells.items())]) for row in table.rows]
    if any(map(named_in, table.header)) and not any(named_in(cells[0]) for _, cells in rows):
        for row, cells in rows:
            for title, cell in zip(table.header, cells, strict=False):
                if named_in(title) or _ENDS_IN_VERDICT.fullmatch(cell):
                    yield from _statement_of(document, title, cell or "-", None, row.start)
        return
    told = (i for i, title in enumerate(table.header) if i and _VERDICT_HEADER.search(title))
    others = {i for i, title in enumerate(table.header) if _OTHER_QUESTION.search(title)} | {0}
    signs = (
        i for _, row in rows for i, cell in enumerate(row) if i not in others and is_verdict(cell)
    )
    column = next(told, None) or next(signs, None)
    verdicts = ["".join(cells[column : column + 1]) if column else "" for _, cells in rows]
    # Beside nothing but ticks, a blank cell is the same as leaving the product out.
    has_only_ticks = any(verdicts) and all(map(_TICK.fullmatch, filter(None, verdicts)))
    for (row, cells), verdict in zip(rows, verdicts, strict=True):
        yield from _of_row(document, row, cells, column) if verdict or not has_only_ticks else ()


def _of_row(
    document: Document, row: Row, cells: list[str], column: int | None
) -> Iterator[Statement | Unclear]:
    """Read a row. Without a column of verdicts, a table lists the supported products."""
    catalog = document.catalog
    first = next((index for index, cell in enumerate(cells[:column]) if catalog.named_in(cell)), 0)
    if column is None:
        # Such as a table of dtypes, where a dash may mean none.
        verdict = "-" * any(not cell.strip("-/ ") for cell in cells[first + 1 :])
    else:
        verdict = "".join(cells[column : column + 1]) or "-"
    name = cells[first] if cells else ""
    if _MODEL.search(name) or catalog.named_in(name) or (name and _IS_BARE(verdict)):
        yield from _statement_of(document, name, verdict, row.cells.get(first), row.start)


def _statement_of(
    document: Document, name: str, verdict: str, span: Range | None, offset: int
) -> Iterator[Statement | Unclear]:
    """Yield the statement that a name and a verdict make, or why they make none."""
    catalog = document.catalog
    if _OTHER_PRODUCTS.fullmatch(name) and not is_supported(verdict):
        return  # The same as leaving them out.
    outside = _GLOSS.sub("", name)
    products, glossed = catalog.named_in(outside), catalog.named_in(" ".join(_GLOSS.findall(name)))
    if products and glossed and {*products}.isdisjoint(glossed):
        yield Unclear([], f"{name!r} names both {products[0]} and {glossed[0]}", offset)
        return
    if products and _EXCEPTION.search(outside):
        yield Unclear([], f"cannot tell which products {name[:80]!r} means; name each", offset)
        return
    pieces = _SEPARATOR.split(catalog.without_names(outside)) if products else []
    unknown = [piece.strip() for piece in pieces if "\0" not in piece and _MODEL.search(piece)]
    products = products or glossed
    if not products and span and document.audience(*span) != document.products:
        # A name that we do not know may stand in a marker that we do.
        products = document.audience(*span)
    if not products and "\0" not in catalog.without_names(name):  # Or it is retired.
        unknown = [name]
    for each in unknown:
        advice = "declare it in npu_products, or add it to a product's spellings there"
        message = f"{each[:80]!r} is no product that is known; {advice}"
        yield Unclear([], message, offset, f"unknown name {each}")
    if products and verdict and not is_verdict(verdict):
        written = "an empty cell or a dash" if verdict == "-" else repr(verdict[:40])
        message = f"{written} says neither that {', '.join(products)} is supported nor not"
        yield Unclear(products, message, offset)
    elif products or not unknown:
        yield Statement(products, verdict, offset)
