"""Replace each operator's placeholder with what its check showed."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from docutils import nodes
from sphinx.errors import NoUri
from sphinx.transforms.post_transforms import SphinxPostTransform
from sphinx.util.nodes import make_refnode

from sphinx_npu.ext.directives.placeholders import is_in_link, placeholders, product_names, remark
from sphinx_npu.ext.directives.uses import USE
from sphinx_npu.ext.domain import NpuDomain, _
from sphinx_npu.ext.state import Build
from sphinx_npu.ops.claims.outcome import Outcome, Status


class ShowOperators(SphinxPostTransform):
    """Replaces the placeholders of `npu:op` and `npu:operator` by their outcomes."""

    default_priority = 8

    def run(self, **kwargs: Any) -> None:
        domain = NpuDomain.of(self.env)
        found = list(placeholders(domain, self.document, Outcome))
        entries = domain.entries("operator") if found else {}
        for node, outcome in found:
            docname, display = node[USE][0], Display(domain.build, outcome)
            if isinstance(node, nodes.container):
                node.replace_self(display.notice())
                continue
            code: nodes.Element = display.code()
            is_linkable = outcome.status is not Status.UNAVAILABLE and not is_in_link(node)
            if outcome.operator in entries and is_linkable:
                with suppress(NoUri):
                    page, anchor = entries[outcome.operator]
                    code = make_refnode(domain.build.builder, docname, page, anchor, code)
            classes = ["npu-op", f"npu-{outcome.status.name.lower()}"]
            node.replace_self(nodes.inline("", "", code, *display.remarks(), classes=classes))


class Display:
    """Makes the nodes that show one claim's outcome."""

    def __init__(self, build: Build, outcome: Outcome) -> None:
        self.build = build
        self.outcome = outcome

    def code(self) -> nodes.literal:
        text, language = self.outcome.text, self.outcome.language
        if self.outcome.status in {Status.FAILED, Status.UNAVAILABLE}:
            return nodes.literal(text, text)
        return nodes.literal(text, text, classes=["code", "highlight", language], language=language)

    def remarks(self) -> Iterator[nodes.Node]:
        outcome = self.outcome
        if outcome.status is Status.UNAVAILABLE:
            yield from remark(nodes.Text(str(_("unavailable"))))
        elif outcome.status is Status.FAILED:
            yield from remark(nodes.Text(str(_("failed its check"))))
            return
        if outcome.needs_label:
            yield from remark(*product_names(self.build, outcome.products))
        for dtype, products in outcome.partial_dtypes.items():
            yield from remark(nodes.Text(f"{dtype}: "), *product_names(self.build, products))
        if outcome.overloads:
            yield from remark(nodes.Text(_("first of %s overloads") % (outcome.overloads + 1)))
        # The kernel alone goes without saying, and so does the source of a declaration.
        if outcome.bases.keys() - {"kernel"} and not outcome.is_declaration:
            names = {"header": _("header"), "host": _("host checks"), "kernel": _("CPU reference")}
            bases = ", ".join(str(names.get(basis, "PyTorch")) for basis in outcome.bases)
            yield from remark(nodes.Text(bases))
        if outcome.unchecked:
            yield from remark(nodes.Text(_("unchecked: %s") % ", ".join(outcome.unchecked)))

    def notice(self) -> list[nodes.Element]:
        """Return what stands in place of an entry that cannot be made."""
        is_missing = self.outcome.status in {Status.FAILED, Status.UNAVAILABLE}
        return [nodes.paragraph("", "", *self.remarks())] if is_missing else []
