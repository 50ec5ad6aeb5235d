"""A Jupyter notebook as one Markdown page, so that a span may cover several cells."""

from __future__ import annotations

import json
from bisect import bisect_right
from collections import defaultdict
from pathlib import Path
from typing import Any

SUFFIX = ".ipynb"
#: Stands for a code or raw cell, which is kept or dropped whole.
_CELL = "```{code-cell}\ncell\n```"


def is_notebook(path: Path) -> bool:
    """Return whether a file is a Jupyter notebook, by its suffix."""
    return path.suffix.lower() == SUFFIX


class Notebook:
    """A notebook's cells, joined into one Markdown text that the filter can read."""

    def __init__(self, source: str) -> None:
        """Read the JSON, or raise `ValueError`. Lines keep their numbers if Jupyter saved it."""
        self._data: dict[str, Any] = json.loads(source.removeprefix("\ufeff"))
        #: The number of each cell's first line.
        self._starts: list[int] = []
        try:
            self._cells: list[dict[str, Any]] = list(self._data["cells"])
            self.markdown = "\n".join(self._lines(source)) + "\n"
        except (KeyError, TypeError, AttributeError):
            raise ValueError("it lacks the cells of nbformat 4") from None

    def _lines(self, source: str) -> list[str]:
        condition = self._data.get("metadata", {}).get("npu")
        lines = [] if condition is None else ["---", f"npu: {json.dumps(condition)}", "---"]
        position, line = 0, 0
        for cell in self._cells:
            found = max(source.find('"source":', position), position)
            line, position = line + source.count("\n", position, found), found + 1
            lines += [""] * max(line + 1 - len(lines), bool(lines))
            self._starts.append(len(lines) + 1)
            lines += (_text(cell) if cell["cell_type"] == "markdown" else _CELL).split("\n")
        return lines

    def filtered(self, text: str, line_numbers: list[int], *, with_lines: bool = False) -> str:
        """Return the notebook with what the filter left of its Markdown.

        `with_lines` has myst-nb number the lines of each cell as they stand in `text`.
        """
        kept: dict[int, list[tuple[int, str]]] = defaultdict(list)
        for index, (line, number) in enumerate(zip(text.split("\n"), line_numbers, strict=True)):
            cell = bisect_right(self._starts, number) - 1
            if cell >= 0 and (line.strip() or cell in kept):
                kept[cell].append((index, line))
        cells = [
            _with_text(self._cells[cell], "\n".join(line for _, line in lines).rstrip())
            for cell, lines in kept.items()
        ]
        metadata = {
            key: value for key, value in self._data.get("metadata", {}).items() if key != "npu"
        }
        if with_lines:
            metadata["source_map"] = [lines[0][0] - 1 for lines in kept.values()]
        data = self._data | {"cells": cells, "metadata": metadata}
        return json.dumps(data, ensure_ascii=False, indent=1) + "\n"


def _text(cell: dict[str, Any]) -> str:
    return "".join(cell["source"]).replace("\r\n", "\n").rstrip("\n")


def _with_text(cell: dict[str, Any], text: str) -> dict[str, Any]:
    if cell["cell_type"] != "markdown" or text == _text(cell):
        return cell
    cell = cell | {"source": text.splitlines(keepends=True)}
    if attachments := cell.get("attachments"):
        cell["attachments"] = {name: data for name, data in attachments.items() if name in text}
    return cell
