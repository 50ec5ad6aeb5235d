"""The rows of a table or a list of parameters, fields or enumerators."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from sphinx_npu.filter.draft import MARKUP, Range
from sphinx_npu.filter.scan.blocks import Block, Kind
from sphinx_npu.markdown.document import Document, Table, own_text

_NAME = r"(?:[*&]{0,2}[A-Za-z_][A-Za-z0-9_]*(?:\[\w*\])*|\.\.\.)"
_NAMES = re.compile(
    rf"(?P<names>{_NAME}(?:\s*(?:[、,/\n]|[和与或]|\s(?:and|or)\s)\s*{_NAME})*)"
    r"\s*(?:\((?P<remark>[^()]*)\))?"
)
_FIRST_COLUMN = re.compile(
    r"(?:模板|输入)?参数|名称|成员|字段|枚举|属性|(?:template )?param|name|arg|member|field|enum",
    re.IGNORECASE,
)
_FUNCTIONS = re.compile(r"(?:接口|函数|方法)(?:名称?)?|(?:api|function|method)s?(?: name)?", re.I)
_ENUMERATORS = re.compile(r"枚举[值项名]|enum", re.IGNORECASE)
C_TYPE = re.compile(r"(?:const )?(?:acl|u?int|float|double|bool|char|void|size_t)[\w\s*]*")
_REMARK = re.compile(r"\((\s*[A-Za-z_][\w\s*]*,[^()]*)\)")
_READ, _WRITTEN = (
    re.compile("输入|入参|input", re.I),
    re.compile("输出|出参|返回|output|return", re.I),
)
_DIRECTION = r"输入|输出|入参|出参|属性|input|output|direction|I/O"
_LITERAL = r"-?\d+(?:\.\d+)?(?:e-?\d+)?|[\"“'][\w-]+[\"”']|[Tt]rue|[Ff]alse"
_SAYS_DEFAULT = re.compile("默认|缺省|[Dd]efault")
_DEFAULT = re.compile(
    rf"(?:(?:默认|缺省)(?:取?值)?[为是:]?|defaults? (?:to|value is))\s*({_LITERAL})"
    r"f?\s*(?:[,。;()\n]|\.?$|\.\s)",
    re.IGNORECASE,
)
_CONSTANT_ROW = re.compile(r"(?:^\||<td>)[^|\n<]{0,30}?[A-Z]\\?_[A-Z]", re.MULTILINE)
_DEFINED = re.compile(
    r"(?:#define |static |const(?:expr)? |\w*int\w* )*(?P<name>[A-Z][A-Z\d]*_\w+)"
    r"(?: ?= ?| )(?P<number>-?(?:0[xX][\da-fA-F]+|\d+))[uUlL]*;?",
    re.ASCII,
)
#: A number in brackets, which may count something in Chinese, but has no unit such as `KB`.
_NUMBER = r"`? ?[(（](?P<number>0[xX][\da-fA-F]+|[0-9]+)(?:(?![千万亿位])[\u4e00-\u9fff]){0,2}[)）]"
_END_AND_NUMBER = re.compile(rf"_[A-Z\d]++{_NUMBER}")
_NUMBERED = re.compile(rf"\b(?P<name>[A-Z][A-Z\d]*+(?:\\?_[A-Z\d]++)++){_NUMBER}", re.ASCII)
_DTYPES_IN_PROSE = re.compile(
    r"(?:^|[,。.;:\n])\s*(?:数据类型(?:支持:?|:)"
    r"|(?:[Tt]he )?[Dd]ata types?(?: can be| supports?|:))([^。.;\n]*)"
)
_RANKS_IN_PROSE = re.compile(r"(?:shape|维度)(?:维度)?(?:支持|为)(\d[-~到至\d]*)维(?=[,。;]|$)")


class MemberRow(NamedTuple):
    """What a page says of one parameter or member."""

    #: Without stars and brackets.
    name: str
    line: int
    products: frozenset[str]
    #: All of its row or list item.
    span: Range
    #: The C type in brackets after its name.
    type: str = ""
    direction: str = ""
    default: str = ""
    #: The words in a column of types, which may also be dtypes.
    type_words: str = ""
    dtype_cell: Range | None = None
    shape_cell: Range | None = None
    format_cell: Range | None = None
    contiguity_cell: Range | None = None
    #: Its running text.
    prose: Range | None = None
    #: Whether its cell holds more than names, as `params.size` and `x0~x3` do.
    is_loose: bool = False
    #: Whether the source opens it with no `<tr>`.
    lacks_tag: bool = False

    @property
    def is_input(self) -> bool:
        """Whether it is only read."""
        return bool(_READ.search(self.direction)) and not _WRITTEN.search(self.direction)

    @property
    def is_output(self) -> bool:
        """Whether it is only written."""
        return bool(_WRITTEN.search(self.direction)) and not _READ.search(self.direction)

    def dtype_text(self, document: Document, product: str | None) -> str:
        if self.dtype_cell:
            return document.words(self.dtype_cell, product)
        found = _DTYPES_IN_PROSE.search(self._before_notes(document, product))
        # A comma may join dtypes, or begin the next clause.
        return re.split(r",\s*+(?![A-Z]|(?:or|and) [A-Z])", found[1])[0].strip() if found else ""

    def shape_text(self, document: Document, product: str | None) -> str:
        if self.shape_cell:
            return document.words(self.shape_cell, product)
        found = _RANKS_IN_PROSE.search(self._before_notes(document, product))
        return found[1] if found else ""

    def _before_notes(self, document: Document, product: str | None) -> str:
        lines = document.words(self.prose, product).split("\n")
        return "\n".join(
            line for line in lines if not document.catalog.is_product_list(line.partition(":")[0])
        )


class Listing(NamedTuple):
    """One table or list."""

    start: int
    end: int
    rows: list[MemberRow]
    #: Whether its header says that it lists names, and that those are enumerators.
    has_names: bool = False
    is_enum: bool = False


def parameter_listings(document: Document) -> list[Listing]:
    """Return the tables and lists that plainly describe parameters, wherever they stand."""
    found = [
        from_table(document, table)
        for table in document.tables
        if table.column(r"^(?:参数|名称|parameter|name)") == 0
        and (table.column(_DIRECTION) or _prose_column(table))
    ]
    for block in document.of_kind(Kind.LIST):
        listing = from_list(document, block)
        found.append(listing._replace(rows=[r for r in listing.rows if r.type or r.direction]))
    return sorted((each for each in found if each.rows), key=lambda each: each.start)


def _prose_column(table: Table) -> int | None:
    return table.column(r"^(?:参数)?(?:描述|说明|含义|description)")


def from_table(document: Document, table: Table) -> Listing:
    """Read a table's rows as parameters, fields or enumerators."""
    first, direction = table.header[0] if table.header else "", table.column(_DIRECTION)
    listing = Listing(table.start, table.end, [], bool(_FIRST_COLUMN.match(first)))
    # With a direction for each row, it lists parameters whatever its first header says.
    if _FUNCTIONS.fullmatch(first) and direction is None:
        return listing
    type_ = table.column(r"^(?:数据|参数)?类型$|^(?:data )?type$")
    dtype, shape = table.column(r"数据类型|data ?type|dtype"), table.column(r"维度|shape|dimension")
    format_, prose = table.column(r"格式|format|layout"), _prose_column(table)
    contiguity = table.column(r"非连续|non-?contiguous")
    default, seen = table.column(r"^(?:默认值|default(?: value)?)$"), set()
    for row in table.rows:
        cells: dict[int | None, Range] = dict(row.cells.items())
        # A row that one cell spans is a caption, and a name may span the rows of its cases.
        if 0 not in cells or len({*cells.values()}) < 2 or cells[0] in seen:
            continue
        seen.add(cells[0])
        span = row.start, max(end for _, end in cells.values())
        remark = _REMARK.match(document.words(cells.get(prose)))
        stated = re.fullmatch(_LITERAL, document.words(cells.get(default)))
        for each in _rows(
            document, cells[0], document.words(cells[0]), remark[1] if remark else ""
        ):
            listing.rows.append(
                each._replace(
                    span=span,
                    direction=document.words(cells.get(direction)) or each.direction,
                    default=stated[0] if stated else _default(document, [*row.cells.values()]),
                    type_words=document.words(cells.get(type_)),
                    dtype_cell=cells.get(dtype),
                    shape_cell=cells.get(shape),
                    format_cell=cells.get(format_),
                    contiguity_cell=cells.get(contiguity),
                    prose=cells.get(prose),
                    lacks_tag=row.lacks_tag,
                )
            )
    return listing._replace(is_enum=bool(_ENUMERATORS.match(first)))


def _default(document: Document, cells: list[Range]) -> str:
    """Return the default that cells state, unless it depends on the product or on a case."""
    sources = ((span, document.source(*span)) for span in cells)
    told = [span for span, s in sources if _SAYS_DEFAULT.search(s) and MARKUP not in s]
    text = "\n".join(map(document.words, told))
    is_single = len(_SAYS_DEFAULT.findall(text)) == 1
    return "".join(_DEFAULT.findall(text)) if is_single else ""


def from_list(document: Document, block: Block) -> Listing:
    """Read a list whose items are `name: text` or `name(type, direction) text`."""
    listing = Listing(block.start, block.end, [])
    for item in block.children:
        text = document.words(span := own_text(item))
        named, (head, colon, _) = _NAMES.match(text), text.partition(":")
        has_remark = named and named["remark"] is not None
        for row in _rows(document, span, named[0] if named and has_remark else head):
            if colon or row.type or row.direction:
                listing.rows.append(row._replace(span=(item.start, item.end), prose=span))
    return listing


def _rows(document: Document, span: Range, text: str, remark: str = "") -> Iterator[MemberRow]:
    """Yield a row for each name in a cell.

    `remark` gives the type and the direction, unless brackets here do.
    """
    named = _NAMES.match(text) if len(text) < 500 else None
    if named and named.end() < len(text) and named["remark"] is None:
        named = None
    parts = [part.strip() for part in ((named and named["remark"]) or remark).split(",")]
    direction = next((part for part in parts if re.search(_DIRECTION, part, re.I)), "")
    is_type = C_TYPE.fullmatch(parts[0]) or "*" in parts[0] or (parts[1:] and direction)
    names = re.findall(r"\.\.\.|(?<![\w\[])[A-Za-z_]\w*", named["names"] if named else text, re.A)
    line = document.line(span[0])
    for name in names:
        products = frozenset(document.audience_of(name, span))
        if products and name not in {"and", "or"}:
            type_ = parts[0] if is_type else ""
            yield MemberRow(name, line, products, span, type_, direction, is_loose=not named)


def constants_in_prose(document: Document) -> Iterator[MemberRow]:
    """Yield a row for each `A_B(64)` outside code blocks, with the number as its `default`."""
    may_have = _END_AND_NUMBER.search(document.draft.full)  # Far quicker than the whole name.
    for block in document.of_kind(Kind.PARAGRAPH) if may_have else ():
        for found in _NUMBERED.finditer(document.uncommented, block.start, block.end):
            name, span = found["name"].replace("\\", ""), found.span()
            products = frozenset(document.audience(*span))
            yield MemberRow(name, document.line(span[0]), products, span, default=found["number"])


def constant_rows(document: Document) -> Iterator[MemberRow]:
    """Yield rows such as `#define A_B 1 | …` and `A_B | 1`, with the number as `default`."""
    for table in document.tables if _CONSTANT_ROW.search(document.draft.full) else ():
        column = table.column(r"^(?:取|数|枚举|常量|默认|状态码)?值$|[误回态]码|^(?:value|code)$")
        for row in table.rows:
            span = row.cells.get(0)
            given = f" {document.words(row.cells.get(column))}" if column else ""
            text = document.words(span)
            if span and (found := _DEFINED.fullmatch(text) or _DEFINED.fullmatch(text + given)):
                line, products = document.line(span[0]), frozenset(document.audience(*span))
                yield MemberRow(found["name"], line, products, span, default=found["number"])
