"""The role `npu:op`, and the audit of every operator claim.

Reading only notes each use. Kernels run afterwards, in every build, so no result is ever stale.
"""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import closing
from functools import partial

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.util.display import status_iterator
from sphinx.util.docutils import SphinxRole

from sphinx_npu.check.rules.support_lists import unread_support
from sphinx_npu.ext.directives.uses import USE, find_use, keep_use
from sphinx_npu.ext.domain import NpuDomain
from sphinx_npu.ext.progress_events import with_progress
from sphinx_npu.ext.state import Build, Use
from sphinx_npu.filter.mentions import Topic


class OperatorRole(SphinxRole):
    """`npu:op`: notes a claim, and leaves a placeholder for its outcome."""

    def run(self) -> tuple[list[nodes.Node], list[nodes.system_message]]:
        node = nodes.literal(self.rawtext, self.text)
        use = find_use(self.env, Topic.CLAIM, self.text, self.get_source_info())
        node[USE] = keep_use(self.env, use)
        self.set_source_info(node)
        return [node], []


def read_apis(app: Sphinx, doctree: nodes.document) -> None:
    """Read a page's API sections and parameter tables now, while its scan is still cached."""
    build = NpuDomain.of(app.env).build
    if app.env.docname in build.sources.pages:
        build.statements.api_page(app.env.docname)
        build.statements.cells(app.env.docname)


def check_uses(build: Build, uses: Iterable[Use]) -> None:
    """Check the claims, entries and precision tables among the uses, and keep the outcomes."""
    for use in uses:
        claim, audience = (use.path, use.line, use.text), build.targets_of(use)
        if use.topic is Topic.PRECISION:
            options = dict(use.options)
            build.outcomes[use] = build.statements.audit.check_precision(*claim, options, audience)
        elif use.topic in {Topic.CLAIM, Topic.ENTRY}:
            is_entry = use.topic is Topic.ENTRY
            outcome = build.statements.audit.check_claim(*claim, audience, is_entry=is_entry)
            build.outcomes[use] = outcome


def check_operators(app: Sphinx, env: BuildEnvironment) -> None:
    """Check every page's claims, prototypes and support sections, and run its examples."""
    domain = NpuDomain.of(env)
    build, statements = domain.build, domain.build.statements
    build.outcomes = {}
    with closing(statements):
        if build.project.settings.kernels:
            statements.load_kernels()
        for record in domain.pages.values():
            check_uses(build, record.uses)
        for page in (pages := sorted(env.found_docs & build.sources.pages.keys())):
            statements.check_page(page)
            build.unread.update(statements.unread_prototypes(page))
            build.findings += unread_support(build.index, page)
        statements.run_examples(pages, partial(_with_progress, app))
    build.findings += statements.ledger.findings


def _with_progress(app: Sphinx, examples: list[str]) -> Iterable[str]:
    is_in_site = app.config.npu_site_folder
    steps = with_progress(examples, "running examples") if is_in_site else examples
    return status_iterator(
        steps, "running examples... ", length=len(examples), stringify_func=lambda _: ""
    )
