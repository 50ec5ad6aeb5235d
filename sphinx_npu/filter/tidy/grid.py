"""Which rows and columns of a table go, whatever its syntax."""

from __future__ import annotations

import re
from collections import defaultdict
from dataclasses import dataclass, field

from sphinx_npu.filter.draft import HIDDEN, Draft, Range
from sphinx_npu.filter.tidy.content import plain, says_something
from sphinx_npu.products.catalog import Catalog

_PRODUCT_HEADER = re.compile(
    r"(?:支持|适用)?的?(?:产品|平台|型号|芯片|硬件|AI处理器)+(?:系列|名称|类型)?"
    r"|(?:supported|applicable)?(?:products?|platforms?|chips?|socs?|npus?)"
    r"|(?:supported|available|runs)on|appliesto",
    re.IGNORECASE,
)
# Under these, product names do not say whom the row is for.
_OTHER_HEADER = re.compile(
    r"不|除|备注|示例|默认|unsupported|\bnot\b|except|remark|note|example|default", re.IGNORECASE
)


@dataclass(eq=False)
class GridCell:
    """A table cell's place in the grid, and its content before and after filtering."""

    #: The content with all products' text, and as it is now.
    before: str
    after: str
    #: Whether anything of the cell is hidden, its tags included.
    cut: bool
    row: int = 0
    column: int = 0
    row_count: int = 1
    column_count: int = 1

    @classmethod
    def read(cls, draft: Draft, ranges: list[Range], row: int = 0, column: int = 0) -> GridCell:
        after = draft.view_of(ranges)
        before = "\n".join(draft.full[start:end] for start, end in ranges)
        return cls(before, after, HIDDEN in after, row, column)

    @property
    def rows(self) -> range:
        return range(self.row, self.row + self.row_count)

    @property
    def columns(self) -> range:
        return range(self.column, self.column + self.column_count)

    @property
    def emptied(self) -> bool:
        return self.cut and not says_something(self.after)


@dataclass
class Drops:
    """The rows and columns to drop from a table."""

    rows: set[int] = field(default_factory=set)
    columns: set[int] = field(default_factory=set)
    whole_table: bool = False

    def drops(self, cell: GridCell) -> bool:
        return self.rows.issuperset(cell.rows) or self.columns.issuperset(cell.columns)


def plan(cells: list[GridCell], header_rows: int, catalog: Catalog, gone: set[int]) -> Drops:
    """Decide which rows and columns to drop. `gone` are the rows that a span covers whole."""
    by_row: dict[int, list[GridCell]] = defaultdict(list)
    for cell in cells:
        for row in cell.rows:
            by_row[row].append(cell)
    result = Drops(rows=set(gone))
    headers: dict[int, str] = {}
    for row in set(range(header_rows)) - gone:
        for cell in by_row[row]:
            headers |= dict.fromkeys(cell.columns, plain(cell.before))
            if cell.emptied:
                result.columns.update(cell.columns)

    body = sorted(row for row in by_row if row >= header_rows)
    for row in body:
        if row not in gone and _row_goes(row, by_row[row], result, headers, catalog):
            result.rows.add(row)
    no_column_left = all(result.columns.issuperset(cell.columns) for cell in cells)
    result.whole_table = no_column_left or (bool(body) and result.rows.issuperset(body))
    return result


def _row_goes(
    row: int, cells: list[GridCell], plan: Drops, headers: dict[int, str], catalog: Catalog
) -> bool:
    live = [cell for cell in cells if not plan.columns.issuperset(cell.columns)]
    emptied = [cell for cell in live if cell.emptied]
    if not emptied and len(live) == len(cells):
        return False
    if any(_is_product_cell(cell, headers.get(cell.column, ""), catalog) for cell in emptied):
        return True
    # A row's name says nothing alone, and a cell shared with another row is said there.
    return not any(
        says_something(cell.after) and all(r == row or r in plan.rows for r in cell.rows)
        for cell in live
        if cell.column > 0
    )


def _is_product_cell(cell: GridCell, header: str, catalog: Catalog) -> bool:
    if _PRODUCT_HEADER.fullmatch(re.sub(r"[\W_]", "", header)):
        return True
    return not _OTHER_HEADER.search(header) and catalog.is_product_list(plain(cell.before))
