"""Replace each operator's placeholder with what its kernel showed."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.errors import NoUri
from sphinx.transforms.post_transforms import SphinxPostTransform
from sphinx.util.nodes import make_refnode

from sphinx_npu.ext.domain import NpuDomain, _
from sphinx_npu.ext.operators import USE
from sphinx_npu.ext.state import Build
from sphinx_npu.ops.checker import Outcome, Status
from sphinx_npu.ops.definition import Kernel
from sphinx_npu.ops.signatures import combination_rows, supported_dtypes
from sphinx_npu.products.target import Target


def setup_operator_display(app: Sphinx) -> None:
    app.add_post_transform(ShowOperators)


class ShowOperators(SphinxPostTransform):
    default_priority = 8

    def run(self, **kwargs: Any) -> None:
        placeholders = [node for node in self.document.findall(nodes.Element) if USE in node]
        if not placeholders:
            return
        domain = NpuDomain.of(self.env)
        entries = domain.entries()
        for node in placeholders:
            docname, number = node[USE]
            outcome = domain.build.outcomes[domain.pages[docname].uses[number]]
            display = Display(domain.build, outcome, self.config.language)
            if isinstance(node, nodes.container):
                node.replace_self(display.entry())
                continue
            code: nodes.Element = display.code()
            is_linkable = outcome.status is not Status.UNAVAILABLE and not _is_in_link(node)
            if outcome.operator in entries and is_linkable:
                with suppress(NoUri):
                    page, anchor = entries[outcome.operator]
                    code = make_refnode(domain.build.builder, docname, page, anchor, code)
            classes = ["npu-op", f"npu-{outcome.status.name.lower()}"]
            node.replace_self(nodes.inline("", "", code, *display.remarks(), classes=classes))


def _is_in_link(node: nodes.Element) -> bool:
    while node := node.parent:
        if isinstance(node, nodes.reference) or node.tagname == "pending_xref":
            return True
    return False


class Display:
    def __init__(self, build: Build, outcome: Outcome, language: str) -> None:
        self.build = build
        self.outcome = outcome
        self.language = language

    def code(self) -> nodes.literal:
        text = self.outcome.text
        if self.outcome.status in {Status.FAILED, Status.UNAVAILABLE}:
            return nodes.literal(text, text)
        return nodes.literal(text, text, classes=["code", "highlight", "python"], language="python")

    def remarks(self) -> Iterator[nodes.Node]:
        outcome = self.outcome
        if outcome.status is Status.UNAVAILABLE:
            yield from _remark(nodes.Text(str(_("unavailable"))))
        elif outcome.status is Status.FAILED:
            yield from _remark(nodes.Text(str(_("failed its check"))))
            return
        if outcome.needs_label:
            yield from _remark(*self._products(outcome.products))
        for dtype, products in outcome.partial_dtypes.items():
            yield from _remark(nodes.Text(f"{dtype}: "), *self._products(products))
        if outcome.unchecked:
            yield from _remark(nodes.Text(_("unchecked: %s") % ", ".join(outcome.unchecked)))

    def entry(self) -> list[nodes.Element]:
        outcome = self.outcome
        if outcome.status in {Status.FAILED, Status.UNAVAILABLE}:
            return [nodes.paragraph("", "", *self.remarks())]
        kernel = self.build.checker.runner.kernels[outcome.operator]
        targets = [self.build.product_trees[product].target for product in outcome.products]
        content: list[nodes.Element] = [nodes.paragraph("", "", *_with_code(kernel.summary))]
        content.append(nodes.literal_block(outcome.text, outcome.text, language="python"))
        content[-1]["classes"].append("npu-signature")
        if remarks := list(self.remarks()):
            content.append(nodes.paragraph("", "", *remarks))
        content.append(_table(self._tensor_rows(kernel, targets)))
        for header, *rows in combination_rows(kernel, targets):
            width = len(header) - bool(self.build.target.product)
            content.append(_table([row[:width] for row in ([*header[:-1], _("Products")], *rows)]))
        return content

    def _tensor_rows(self, kernel: Kernel, targets: Sequence[Target]) -> list[list[str]]:
        products = self.outcome.products
        supported = supported_dtypes(kernel, targets)
        rows = [[_("Tensor"), _("Shape"), _("Dtypes")]]
        for tensor in kernel.tensors:
            shape = _("any")
            if rank := tensor.rank:
                shape = _("rank %d to %d") % (rank.least, rank.most)
            dtypes = [
                dtype if having == products else f"{dtype} ({', '.join(having)})"
                for dtype, having in supported[tensor.dtype].items()
            ]
            rows.append([tensor.name, str(tensor.axes or shape), ", ".join(dtypes)])
        return rows

    def _products(self, ids: Sequence[str]) -> Iterator[nodes.Node]:
        for index, label in enumerate(ids):
            product = self.build.target.catalog.product(label)
            assert product is not None
            if index:
                yield nodes.Text(", ")
            yield nodes.abbreviation(label, label, explanation=product.title(self.language))


def _remark(*content: nodes.Node) -> Iterator[nodes.Node]:
    """In brackets, for the builders that have no style sheet."""
    yield nodes.Text(" ")
    yield nodes.inline("", "", nodes.Text("("), *content, nodes.Text(")"), classes=["npu-remark"])


def _with_code(text: str) -> Iterator[nodes.Node]:
    for index, part in enumerate(text.replace("``", "`").split("`")):
        yield nodes.literal(part, part) if index % 2 else nodes.Text(part)


def _table(rows: Sequence[Sequence[str]]) -> nodes.table:
    header, *body = [
        nodes.row("", *(nodes.entry("", nodes.paragraph("", str(cell))) for cell in row))
        for row in rows
    ]
    columns = [nodes.colspec(colwidth=100 // len(rows[0])) for _cell in rows[0]]
    parts = nodes.thead("", header), nodes.tbody("", *body)
    group = nodes.tgroup("", *columns, *parts, cols=len(columns))
    return nodes.table("", group, classes=["colwidths-auto", "npu-dtypes"])
