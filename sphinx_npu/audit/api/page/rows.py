"""The rows of a table or a list of parameters, fields or enumerators."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from sphinx_npu.filter.draft import Range
from sphinx_npu.filter.scan.blocks import Block
from sphinx_npu.markdown.document import Document, Table, own_text

_NAME = r"(?:[*&]{0,2}[A-Za-z_][A-Za-z0-9_]*(?:\[\w*\])*|\.\.\.)"
_NAMES = re.compile(
    rf"(?P<names>{_NAME}(?:\s*(?:[、,/\n]|[和与或]|\s(?:and|or)\s)\s*{_NAME})*)"
    r"\s*(?:\((?P<type>[^()]*)\))?"
)
_FIRST_COLUMN = re.compile(
    r"(?:模板|输入)?参数|名称|成员|字段|枚举|属性|(?:template )?param|name|arg|member|field|enum",
    re.IGNORECASE,
)
_FUNCTIONS = re.compile(r"(?:接口|函数|方法)(?:名称?)?|(?:api|function|method)s?(?: name)?", re.I)
_ENUMERATORS = re.compile(r"枚举[值项名]|enum", re.IGNORECASE)
_LITERAL = r"-?\d+(?:\.\d+)?|[Tt]rue|[Ff]alse"
_DEFAULT = re.compile(
    rf"(?:^|[,。.;(\n])\s*(?:默认(?:取?值)?[为是:]?|[Dd]efaults? (?:to |value is ))\s*({_LITERAL})"
    r"(?=[,。;)\n]|\.?$|\. )"
)


class Row(NamedTuple):
    #: Without stars and brackets.
    name: str
    line: int
    products: frozenset[str]
    type: str = ""
    default: str = ""
    is_output: bool = False
    #: Whether its cell holds more than names, as `params.size` and `x0~x3` do.
    is_loose: bool = False


class Listing(NamedTuple):
    rows: list[Row]
    #: Whether its header says that it lists names, and that those are enumerators.
    has_names: bool = False
    is_enum: bool = False


def from_table(document: Document, table: Table) -> Listing:
    first = table.header[0] if table.header else ""
    type_ = table.column(r"^(?:数据|参数)?类型$|^(?:data )?type$")
    direction = table.column(r"输入|输出|input|output|direction|I/O")
    # With a direction for each row, it lists parameters whatever its first header says.
    if _FUNCTIONS.fullmatch(first) and direction is None:
        return Listing([])
    default = table.column(r"^(?:默认值|default(?: value)?)$")
    rows: list[Row] = []
    seen: set[Range] = set()
    for row in table.rows:
        cells: dict[int | None, Range] = dict(row.cells.items())
        # A row that one cell spans is a caption, and a name may span the rows of its cases.
        if 0 not in cells or len({*cells.values()}) < 2 or cells[0] in seen:
            continue
        seen.add(cells[0])
        told = [span for span in row.cells.values() if _may_tell_default(document, span)]
        text = "\n".join(map(document.words, told))
        defaults = _DEFAULT.findall(text) if len(re.findall("默认|[Dd]efault", text)) == 1 else []
        defaults += re.findall(rf"^(?:{_LITERAL})$", document.words(cells.get(default)))
        way = document.words(cells.get(direction)).casefold()
        for each in _rows(document, cells[0], document.words(cells[0])):
            rows.append(
                each._replace(
                    type=document.words(cells.get(type_)) or each.type,
                    default="".join(defaults[-1:]),
                    is_output=way in {"输出", "返回值", "output", "return"},
                )
            )
    return Listing(rows, bool(_FIRST_COLUMN.match(first)), bool(_ENUMERATORS.match(first)))


def _may_tell_default(document: Document, span: Range) -> bool:
    """One that depends on the product is not read."""
    source = document.source(*span)
    return ("默认" in source or "efault" in source) and "\1" not in source


def from_list(document: Document, block: Block) -> Listing:
    heads = ((span, document.words(span).partition(":")) for span in map(own_text, block.children))
    rows = (row for span, (head, colon, _) in heads if colon for row in _rows(document, span, head))
    return Listing([row._replace(type="") for row in rows])


def _rows(document: Document, span: Range, text: str) -> Iterator[Row]:
    named = _NAMES.fullmatch(text) if len(text) < 500 else None
    names = re.findall(
        r"\.\.\.|(?<![\w\[])[A-Za-z_]\w*", named["names"] if named else text, re.ASCII
    )
    products, line = frozenset(document.audience(*span)), document.line(span[0])
    for name in names:
        if products and name not in {"and", "or"}:
            yield Row(name, line, products, (named and named["type"]) or "", is_loose=not named)
