"""The role `npu:value`, and `npu:template` in text that no page holds."""

from __future__ import annotations

from docutils import nodes
from sphinx.util.docutils import SphinxDirective, SphinxRole

from sphinx_npu.ext.directives.uses import find_use
from sphinx_npu.ext.domain import NpuDomain
from sphinx_npu.ext.reading.source_text import filter_fragment
from sphinx_npu.filter.mentions import Topic
from sphinx_npu.filter.scan.blocks import Syntax
from sphinx_npu.findings import Code, Finding
from sphinx_npu.products.values import MissingValue, value_text


class ValueRole(SphinxRole):
    """`npu:value`: a product's value. It is not filtered, so one translation serves them all."""

    def run(self) -> tuple[list[nodes.Node], list[nodes.system_message]]:
        domain = NpuDomain.of(self.env)
        use = find_use(self.env, Topic.VALUE, self.text, self.get_source_info())
        try:
            text = value_text(self.text, domain.build.targets_of(use))
        except MissingValue as error:
            finding = Finding(use.path, use.line, Code.VALUE_MISSING, str(error))
            domain.pages[self.env.docname].findings.append(finding)
            return [nodes.inline("", f"[{self.text}?]", classes=["npu-missing"])], []
        return [nodes.inline("", text, classes=["npu-value"])], []


class TemplateDirective(SphinxDirective):
    """Renders an `npu:template` that the filter never saw, such as one in `rst_prolog`."""

    has_content = True

    def run(self) -> list[nodes.Node]:
        source, _ = self.get_source_info()
        if self.block_text.lstrip().startswith(".."):
            text, syntax = f"{self.block_text}\n", Syntax.RST
        else:
            fence = "~" * (len(max(self.content, key=len, default="")) + 3)
            lines = [f"{fence}{{npu:template}}", *self.content, fence]
            text, syntax = "\n".join(lines), Syntax.MARKDOWN
        filtered = filter_fragment(self.env, text, syntax, source or "")
        return self.parse_text_to_nodes(filtered, allow_section_headings=True)
