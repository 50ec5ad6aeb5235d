"""Tables whose rows are dtypes that go together, as in the Matmul guide."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice, product

from sphinx_npu.audit.aclnn.calls import Refusals, execute_all, own_arguments, record_run
from sphinx_npu.audit.aclnn.notes import products_around
from sphinx_npu.audit.page.wording import NAME, read_dtypes
from sphinx_npu.markdown.document import Document, Row, Table
from sphinx_npu.ops.definition import Kernel, TensorSpec
from sphinx_npu.ops.runtime.runner import Runner
from sphinx_npu.products.target import Target

_MAX_COMBINATIONS = 1000
_ABSENT = re.compile(r"\bnull(?:ptr)?\b", re.IGNORECASE)
_TITLE = re.compile(
    rf"(?:输入|输出)?\s*({NAME})\s*(?:矩阵|matrix)?\s*(?:的?数据类型|类型|dtype)?", re.I
)


@dataclass(frozen=True)
class Combination:
    line: int
    dtypes: dict[str, str]

    def __str__(self) -> str:
        return ", ".join(f"{name} {dtype}" for name, dtype in self.dtypes.items())


def read_combinations(
    document: Document, names: Mapping[str, object], target: Target
) -> Iterator[Combination]:
    """Yield each combination of dtypes that the page's tables offer on a target."""
    for _, line, choices in read_rows(document, names, target.label):
        for dtypes in islice(product(*choices.values()), _MAX_COMBINATIONS):
            yield Combination(line, dict(zip(choices, dtypes, strict=True)))


def read_rows(
    document: Document, names: Mapping[str, object], label: str
) -> Iterator[tuple[Table, int, dict[str, tuple[str, ...]]]]:
    """Yield the table, line and dtypes of each row, for columns headed by one of `names`.

    A table in the list item of a product note holds only for that note's products.
    """
    by_case = {name.casefold(): name for name in names}
    for table in document.tables:
        titles = (_TITLE.fullmatch(title) for title in table.header)
        columns = {
            column: by_case[title[1].casefold()]
            for column, title in enumerate(titles)
            if title and title[1].casefold() in by_case
        }
        if len(columns) < 2 or label not in (products_around(document, table.start) or [label]):
            continue
        for row in table.rows:
            if not _holds_for(document, table, row, label):
                continue
            cells = {
                name: read_dtypes(_ABSENT.sub("", document.words(row.cells.get(column), label)))
                for column, name in columns.items()
            }
            choices = {
                name: words.names for name, words in cells.items() if words.names and words.is_plain
            }
            if len(choices) > 1:
                yield table, document.line(row.start), choices


def _holds_for(document: Document, table: Table, row: Row, label: str) -> bool:
    column = table.column(r"产品|平台|型号|芯片|product|platform")
    if column is None:
        return True
    return label in document.catalog.named_in(document.words(row.cells.get(column), label))


def run_combinations(
    runner: Runner,
    kernel: Kernel,
    target: Target,
    refusals: Refusals,
    specs: Mapping[str, TensorSpec],
    combinations: list[Combination],
) -> None:
    """Run the kernel in each combination of dtypes, and record those that it refuses."""
    bindings, found = kernel.bindings(target), []
    fault = runner.verify(kernel, target).fault if bindings and combinations else None
    for combination in combinations:
        wanted = [(specs[name].dtype, dtype) for name, dtype in combination.dtypes.items()]
        binding = next((b for b in bindings if all(b[v] == dtype for v, dtype in wanted)), None)
        if binding and not fault:
            found.append((combination, binding))
            continue
        message = f"failed: {fault}" if fault else f"has no combination {combination}"
        refusals.add(
            combination.line,
            str(combination),
            f"the kernel of {kernel.name} {message}",
            target.label,
        )
    arguments = own_arguments(kernel) if found else {}
    runs = execute_all(runner, kernel, target, [(binding, arguments) for _, binding in found])
    for (combination, binding), run in zip(found, runs, strict=True):
        record_run(refusals, target, combination.line, str(combination), binding, run)
