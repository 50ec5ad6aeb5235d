"""A function's parameters as a page describes them, in a table or in a list."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from sphinx_npu.audit.aclnn.wording import JOINER, NAME
from sphinx_npu.filter.draft import Range
from sphinx_npu.filter.scan.blocks import Block, Kind
from sphinx_npu.markdown.document import Document, Table, own_text

_NAMED = re.compile(rf"(?P<names>{NAME}(?:{JOINER}{NAME})*)\s*(?:\((?P<type>[^()]*)\))?")
_TYPE = r"[A-Za-z_][\w\s*]*?"
_ITEM = re.compile(rf"(?P<name>{NAME})\s*\((?P<inside>[^()]*)\)")
C_TYPE = re.compile(r"(?:const )?(?:acl|u?int|float|double|bool|char|void|size_t)[\w\s*]*")
_TYPE_IN_DESCRIPTION = re.compile(rf"\(\s*(?P<type>{_TYPE})\s*,(?P<direction>[^()]*)\)")
_DIRECTION = r"输入|输出|入参|出参|属性|input|output|direction|I/O"
_DTYPES_IN_PROSE = re.compile(
    r"(?:^|[,。.;:\n])\s*(?:数据类型(?:支持:?|:)"
    r"|(?:[Tt]he )?[Dd]ata types?(?: can be| supports?|:))([^。.;\n]*)"
)
_RANKS_IN_PROSE = re.compile(r"(?:shape|维度)(?:维度)?(?:支持|为)(\d[-~到至\d]*)维(?=[,。;]|$)")


@dataclass(frozen=True)
class Description:
    """What a page says of one parameter."""

    name: str
    line: int
    #: All of its row or list item.
    span: Range
    type: str = ""
    direction: str = ""
    dtype_cell: Range | None = None
    shape_cell: Range | None = None
    format_cell: Range | None = None
    #: Its running text, where there are no such cells.
    prose: Range | None = None
    lacks_tag: bool = False

    @property
    def is_output(self) -> bool:
        is_written = re.search("输出|出参|output", self.direction, re.IGNORECASE)
        return bool(is_written) and not re.search("输入|input", self.direction, re.IGNORECASE)

    @property
    def is_input(self) -> bool:
        """Only that, as `is_output` is only an output."""
        is_read = re.search("输入|入参|input", self.direction, re.IGNORECASE)
        return bool(is_read) and not re.search("输出|出参|output", self.direction, re.IGNORECASE)

    def dtype_text(self, document: Document, product: str | None) -> str:
        if self.dtype_cell:
            return document.words(self.dtype_cell, product)
        found = _DTYPES_IN_PROSE.search(_before_notes(document, self.prose, product))
        # A comma may join dtypes, or begin the next clause.
        return re.split(r",\s*+(?![A-Z]|(?:or|and) [A-Z])", found[1])[0].strip() if found else ""

    def shape_text(self, document: Document, product: str | None) -> str:
        if self.shape_cell:
            return document.words(self.shape_cell, product)
        found = _RANKS_IN_PROSE.search(_before_notes(document, self.prose, product))
        return found[1] if found else ""


def _before_notes(document: Document, prose: Range | None, product: str | None) -> str:
    lines = document.words(prose, product).split("\n")
    return "\n".join(
        line for line in lines if not document.catalog.is_product_list(line.partition(":")[0])
    )


@dataclass(frozen=True)
class Listing:
    """One table or list of parameters."""

    start: int
    end: int
    descriptions: list[Description]


def read_listings(document: Document) -> list[Listing]:
    listings = [_from_table(document, table) for table in document.tables]
    listings += [_from_list(document, block) for block in document.of_kind(Kind.LIST)]
    return sorted((each for each in listings if each.descriptions), key=lambda each: each.start)


def _from_table(document: Document, table: Table) -> Listing:
    listing = Listing(table.start, table.end, [])
    direction = table.column(_DIRECTION)
    prose = table.column(r"^(?:参数)?(?:描述|说明|含义|description)")
    is_listing = table.column(r"^(?:参数|名称|parameter|name)") == 0 and (direction or prose)
    if not is_listing:
        return listing
    dtype, shape = table.column(r"数据类型|data ?type|dtype"), table.column(r"维度|shape|dimension")
    for row in table.rows:
        cells: dict[int | None, Range] = dict(row.cells.items())
        named = _NAMED.match(document.words(cells.get(0)).replace("\n", ""))
        described = _TYPE_IN_DESCRIPTION.match(document.words(cells.get(prose)))
        # A row that one cell spans is a caption.
        if not named or len(set(row.cells.values())) < 2:
            continue
        for name in re.split(JOINER, named["names"]):
            description = Description(
                name,
                document.line(cells[0][0]),
                (row.start, max(end for _, end in row.cells.values())),
                type=named["type"] or (described["type"] if described else ""),
                direction=described["direction"]
                if described
                else document.words(cells.get(direction)),
                dtype_cell=cells.get(dtype),
                shape_cell=cells.get(shape),
                format_cell=cells.get(table.column(r"格式|format|layout")),
                prose=cells.get(prose),
                lacks_tag=row.lacks_tag,
            )
            # A name may span the rows of its cases.
            if not any(
                cells[0][0] < d.span[1] and d.name == name for d in listing.descriptions[-1:]
            ):
                listing.descriptions.append(description)
    return listing


def _from_list(document: Document, block: Block) -> Listing:
    return Listing(block.start, block.end, list(_items(document, block)))


def _items(document: Document, block: Block) -> Iterator[Description]:
    for item in block.children:
        if not (found := _ITEM.match(document.words(own_text(item)))):
            continue
        parts = [part.strip() for part in found["inside"].split(",")]
        direction = next((part for part in parts if re.search(_DIRECTION, part, re.I)), "")
        written = parts[0] if C_TYPE.fullmatch(parts[0]) or (parts[1:] and direction) else ""
        if written or direction:
            place = document.line(item.start), (item.start, item.end)
            yield Description(found["name"], *place, written, direction, prose=own_text(item))
