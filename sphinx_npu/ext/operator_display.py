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
                node.replace_self(display.notice())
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

    def notice(self) -> list[nodes.Element]:
        """What stands in place of an entry that cannot be made."""
        is_missing = self.outcome.status in {Status.FAILED, Status.UNAVAILABLE}
        return [nodes.paragraph("", "", *self.remarks())] if is_missing else []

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
