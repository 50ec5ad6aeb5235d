"""Nodes that are filled once every page is read, and the parts that they are filled with."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TypeVar

from docutils import nodes
from sphinx.util.docutils import SphinxDirective

from sphinx_npu.ext.directives.uses import USE
from sphinx_npu.ext.domain import NpuDomain
from sphinx_npu.ext.state import Build

_T = TypeVar("_T")


def placeholder(directive: SphinxDirective, key: tuple[str, int]) -> nodes.container:
    """Return the node that stands for a directive until its use is checked."""
    # The text only lets it be labelled, as an empty node is not.
    node = nodes.container("", nodes.paragraph("", directive.name), **{USE: key})
    directive.set_source_info(node)
    return node


def placeholders(
    domain: NpuDomain, document: nodes.document, kind: type[_T]
) -> Iterator[tuple[nodes.Element, _T]]:
    """Yield each placeholder whose use has an outcome of this kind, with that outcome."""
    if any(isinstance(outcome, kind) for outcome in domain.build.outcomes.values()):
        for node in [node for node in document.findall(nodes.Element) if USE in node.attributes]:
            docname, number = node[USE]
            outcome = domain.build.outcomes[domain.pages[docname].uses[number]]
            if isinstance(outcome, kind):
                yield node, outcome


def is_in_link(node: nodes.Element) -> bool:
    while node := node.parent:
        if isinstance(node, nodes.reference) or node.tagname == "pending_xref":
            return True
    return False


def remark(*content: nodes.Node) -> Iterator[nodes.Node]:
    """Yield a remark in brackets, which builders without a style sheet need."""
    yield nodes.Text(" ")
    yield nodes.inline("", "", nodes.Text("("), *content, nodes.Text(")"), classes=["npu-remark"])


def product_names(build: Build, ids: Sequence[str]) -> Iterator[nodes.Node]:
    for index, label in enumerate(ids):
        product = build.target.catalog.product(label)
        assert product is not None
        if index:
            yield nodes.Text(", ")
        yield nodes.abbreviation(label, label, explanation=product.title(build.language))


def table(header: Sequence[object], rows: Sequence[Sequence[object]]) -> nodes.table:
    """Build a table. Each cell is an inline node, or text."""

    def row(cells: Sequence[object]) -> nodes.row:
        content = (c if isinstance(c, nodes.Node) else nodes.Text(str(c)) for c in cells)
        return nodes.row("", *(nodes.entry("", nodes.paragraph("", "", c)) for c in content))

    columns = (nodes.colspec(colwidth=1) for _ in header)
    parts = nodes.thead("", row(header)), nodes.tbody("", *map(row, rows))
    group = nodes.tgroup("", *columns, *parts, cols=len(header))
    return nodes.table("", group, classes=["colwidths-auto", "npu-table"])
