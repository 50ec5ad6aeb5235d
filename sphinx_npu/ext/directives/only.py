"""The directive and role `npu:only`, for text that no page holds.

The source filter resolves those of a page before parsing. These see what is left: substitutions,
translations, `rst_prolog`, and what other directives generate.
"""

from __future__ import annotations

from docutils import nodes
from sphinx.environment import BuildEnvironment
from sphinx.util.docutils import SphinxDirective, SphinxRole

from sphinx_npu.ext.domain import NpuDomain
from sphinx_npu.filter.withhold import ONLY_ROLE, ONLY_ROLE_USAGE, decide
from sphinx_npu.findings import Code, Finding


class OnlyDirective(SphinxDirective):
    """Parses its content if the target meets its condition."""

    has_content = True
    required_arguments = 1
    final_argument_whitespace = True

    def run(self) -> list[nodes.Node]:
        if not _shows(self.env, self.arguments[0], self.get_source_info()):
            return []
        return self.parse_content_to_nodes(allow_section_headings=True)


class OnlyRole(SphinxRole):
    """Gives its text if the target meets its condition."""

    def run(self) -> tuple[list[nodes.Node], list[nodes.system_message]]:
        parts = ONLY_ROLE.fullmatch(self.text)
        shown = _shows(self.env, parts["condition"] if parts else None, self.get_source_info())
        return [nodes.Text(parts["text"].rstrip())] if parts and shown else [], []


def _shows(
    env: BuildEnvironment, condition: str | None, place: tuple[str | None, int | None]
) -> bool:
    domain = NpuDomain.of(env)
    record, reading = domain.pages[env.docname], domain.build.reading
    record.has_unfiltered_text = True

    def report(offset: int, code: Code, message: str) -> None:
        assert reading is not None
        record.findings.append(Finding(*reading.locate(*place), code, message))

    if condition is None:
        report(0, Code.MARKER_UNREADABLE, f"{ONLY_ROLE_USAGE}; it is withheld")
        return False
    return decide(condition, domain.build.target, 0, report) is True
