"""The directive `npu:precision`. Like a claim, it is measured after reading, in every build."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, ClassVar

from docutils import nodes
from docutils.parsers.rst import directives
from sphinx.transforms.post_transforms import SphinxPostTransform
from sphinx.util.docutils import SphinxDirective
from sphinx.util.typing import OptionSpec

from sphinx_npu.ext.directives.placeholders import placeholder, placeholders, remark, table
from sphinx_npu.ext.directives.uses import find_use, keep_use
from sphinx_npu.ext.domain import NpuDomain, _
from sphinx_npu.filter.mentions import Topic
from sphinx_npu.ops.claims.precision import Precision, PrecisionRow


class PrecisionDirective(SphinxDirective):
    """`npu:precision`: notes a call to measure, and leaves a placeholder for its table."""

    required_arguments = 1
    final_argument_whitespace = True
    option_spec: ClassVar[OptionSpec] = {"tolerance": directives.unchanged}

    def run(self) -> list[nodes.Node]:
        use = find_use(self.env, Topic.PRECISION, self.arguments[0], self.get_source_info())
        if "tolerance" in self.options:
            line = dict(use.options).get("tolerance", ("", use.line))[1]
            use = replace(use, options=(("tolerance", (self.options["tolerance"], line)),))
        return [placeholder(self, keep_use(self.env, use))]


class ShowPrecision(SphinxPostTransform):
    """Fills each placeholder of `npu:precision` with its table of rounding errors."""

    default_priority = 8

    def run(self, **kwargs: Any) -> None:
        for node, outcome in placeholders(NpuDomain.of(self.env), self.document, Precision):
            node[:] = _content(outcome)
            node["classes"].append("npu-precision")


def _content(precision: Precision) -> list[nodes.Node]:
    call = nodes.literal(precision.call, precision.call)
    if not precision.rows:
        return [nodes.paragraph("", "", call, *remark(nodes.Text(str(_("failed its check")))))]
    has_tolerance = any(row.tolerance is not None for row in precision.rows)
    header = [_("Dtypes"), _("Largest error"), _("Relative to the largest result")]
    header += [_("Stated tolerance")] * has_tolerance + [_("Products")] * precision.needs_products
    rows = [
        [
            nodes.literal(row.dtypes, row.dtypes),
            *_errors(row),
            *[_tolerance(row)] * has_tolerance,
            *[", ".join(products)] * precision.needs_products,
        ]
        for row, products in precision.rows.items()
    ]
    inputs = (
        _("The inputs are drawn around the kernel's example.")
        if precision.is_example
        else _("The inputs are drawn between -1 and 1.")
    )
    title = _("Rounding error of the CPU reference against float64: ")
    warning = _("Nothing ran on a device, whose error may differ.")
    return [
        nodes.paragraph("", "", nodes.Text(str(title)), call),
        table(header, rows),
        nodes.paragraph("", f"{inputs} {warning}", classes=["npu-remark"]),
    ]


def _errors(row: PrecisionRow) -> list[str]:
    if row.rounding is None:
        return [str(_("unchecked"))] * 2
    return [_number(row.rounding.absolute), _number(row.rounding.relative)]


def _tolerance(row: PrecisionRow) -> str:
    if row.tolerance is None:
        return "–"
    is_broken = row.rounding and row.rounding.relative > row.tolerance
    return f"{row.tolerance:g}" + (f" ({_('failed its check')})" if is_broken else "")


def _number(value: float) -> str:
    return f"{value:.1e}" if value else "0"
