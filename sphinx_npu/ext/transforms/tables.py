"""Column widths for tables that were written for a wide window."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from docutils import nodes
from docutils.utils import column_width
from sphinx.application import Sphinx
from sphinx.transforms.post_transforms import SphinxPostTransform

#: Chinese wraps anywhere, so without a least width a browser sets such cells as thin ribbons.
_WIDTH_CLASSES = ((120, "npu-long"), (30, "npu-medium"))
_TALL = 1500
#: A table of more columns is set in smaller type.
_WIDE = 5
#: The capitals that a printed line holds, in a narrow table and in a wide one.
_LINE = 62, 78


def _our_tables(doctree: nodes.document) -> Iterator[nodes.table]:
    return (table for table in doctree.findall(nodes.table) if "npu-table" in table["classes"])


def classify_cells(app: Sphinx, doctree: nodes.document) -> None:
    """Give wide tables and long cells the classes by which the style sheet sizes them."""
    for table in doctree.findall(nodes.table):
        if app.config.npu_forge and "npu-table" not in table["classes"]:
            table["classes"].append("npu-table")
        group = table.next_node(nodes.tgroup)
        if "npu-table" in table["classes"] and group and group["cols"] > _WIDE:
            table["classes"].append("npu-wide")
        for entry in table.findall(nodes.entry) if "npu-table" in table["classes"] else ():
            size = len(entry.astext().encode())
            entry["classes"] += [name for least, name in _WIDTH_CLASSES if size > least][:1]


class FitTablesToPage(SphinxPostTransform):
    """Shares a printed table's width by its content, and lets a tall table break."""

    default_priority = 300
    formats = ("latex",)

    def run(self, **kwargs: Any) -> None:
        for head in list(self.document.findall(nodes.thead)):
            if head is head.parent[-1]:  # A pipe table may have no body, but LaTeX needs one.
                head.replace_self(nodes.tbody("", *head.children))
        for table in list(_our_tables(self.document)):
            if "colwidths-given" in table["classes"]:
                continue
            group = next(child for child in table.children if isinstance(child, nodes.tgroup))
            columns = [child for child in group.children if isinstance(child, nodes.colspec)]
            rows = [row for part in group.children[len(columns) :] for row in part.children]
            full_rows = [row.children for row in rows if len(row.children) == len(columns)]
            texts = [[row[index].astext() for row in full_rows] for index in range(len(columns))]
            is_wide = len(columns) > _WIDE
            for column, width in zip(columns, _widths(texts, _LINE[is_wide]), strict=True):
                column["colwidth"] = width
            if is_wide:
                place = table.parent.index(table)
                table.parent.insert(place + 1, nodes.raw("", "\\endgroup", format="latex"))
                table.parent.insert(
                    place, nodes.raw("", "\\begingroup\\footnotesize", format="latex")
                )
            table["classes"] = [name for name in table["classes"] if name != "colwidths-auto"]
            table["classes"].append("colwidths-given")
            is_nested = isinstance(table.parent, nodes.entry) or group.next_node(nodes.table)
            if len(table.astext().encode()) > _TALL and not is_nested:
                table["classes"].append("longtable")


class FlattenNestedTables(SphinxPostTransform):
    """Makes a paragraph of each row of an inner table, for writers that cannot nest tables."""

    default_priority = 300
    formats = ("text", "man", "texinfo")

    def run(self, **kwargs: Any) -> None:
        for outer in list(self.document.findall(nodes.table))[::-1]:
            for inner in list(outer.findall(nodes.table, include_self=False)):
                rows = (
                    " | ".join(e.astext() for e in row.children) for row in inner.findall(nodes.row)
                )
                inner.parent.replace(inner, [nodes.paragraph("", row) for row in rows])


def _widths(columns: list[list[str]], line: int) -> list[int]:
    """Return column widths that give each its longest word, and prose the rest.

    A word that overflows is painted over, and BFLOAT16 without its end is another dtype.
    """
    least = [
        2 + min(max([3, *map(_word_width, re.findall("[!-~]+", " ".join(texts)))]), line / 3)
        for texts in columns
    ]
    prose = [max([1, *map(column_width, texts)]) ** 0.7 for texts in columns]
    spare = max(line - sum(least), line / 5)
    return [
        round(10 * (own + spare * part / sum(prose)))
        for own, part in zip(least, prose, strict=True)
    ]


def _word_width(word: str) -> float:
    return len(word) if word.isupper() else 0.7 * min(len(word), 14)
