"""The role `npu:op` and the directive `npu:operator`.

Reading only notes each use. Kernels run afterwards, in every build and in the main process, so
no result is ever stale.
"""

from __future__ import annotations

from collections import Counter
from pathlib import Path

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.directives import ObjectDescription
from sphinx.environment import BuildEnvironment
from sphinx.util import logging
from sphinx.util.docutils import SphinxRole
from sphinx.util.nodes import make_id

from sphinx_npu.ext.domain import NpuDomain, _
from sphinx_npu.ext.state import Build, OperatorUse, Reading
from sphinx_npu.findings import Finding
from sphinx_npu.markers.tree import Place
from sphinx_npu.ops.cache import Cache
from sphinx_npu.ops.checker import Checker
from sphinx_npu.ops.claims import operator_name
from sphinx_npu.ops.runner import Limits, Runner

logger = logging.getLogger(__name__)

#: The attribute by which a placeholder node finds its use: its page, and its number there.
USE = "npu_use"


def setup_operators(app: Sphinx) -> None:
    app.add_role_to_domain("npu", "op", OperatorRole())
    app.add_directive_to_domain("npu", "operator", OperatorDirective)
    app.connect("env-updated", _check_uses)


class OperatorRole(SphinxRole):
    def run(self) -> tuple[list[nodes.Node], list[nodes.system_message]]:
        node = nodes.literal(self.rawtext, self.text)
        node[USE] = _note_use(self.env, self.text, *self.get_source_info())
        self.set_source_info(node)
        return [node], []


class OperatorDirective(ObjectDescription[str]):
    def handle_signature(self, sig: str, signode: addnodes.desc_signature) -> str:
        signode += addnodes.desc_name(sig, operator_name(sig))
        return operator_name(sig)

    def add_target_and_index(self, name: str, sig: str, signode: addnodes.desc_signature) -> None:
        anchor = make_id(self.env, self.state.document, "operator", name)
        signode["ids"].append(anchor)
        self.state.document.note_explicit_target(signode)
        NpuDomain.of(self.env).pages[self.env.docname].entries.setdefault(name, anchor)
        if "no-index-entry" not in self.options:
            entry = _("%s (operator)") % name
            self.indexnode["entries"].append(("single", entry, anchor, "", None))

    def transform_content(self, content_node: addnodes.desc_content) -> None:
        for index, signature in enumerate(self.get_signatures()):
            placeholder = nodes.container()
            placeholder[USE] = _note_use(self.env, signature, *self.get_source_info())
            content_node.insert(index, placeholder)


def _note_use(
    env: BuildEnvironment, text: str, source: str | None, line: int | None
) -> tuple[str, int]:
    domain = NpuDomain.of(env)
    build, reading = domain.build, domain.build.reading
    assert reading is not None
    path, line = reading.locate(source, line)
    audience = [p for p, tree in build.product_trees.items() if env.docname not in tree.withheld]
    if place := _find_place(reading, text, Path(path), line):
        path, line = str(place.path), place.mention.line
        if build.target.product is None:
            audience = [product for product in audience if _sees(build, reading, product, place)]
    uses = domain.pages[env.docname].uses
    uses.append(OperatorUse(text, path, line, tuple(audience)))
    return env.docname, len(uses) - 1


def _find_place(reading: Reading, text: str, path: Path, line: int) -> Place | None:
    """The place in the source. Parsers only know the line on which its paragraph starts."""
    if reading.mentions is None:
        reading.mentions = {}
        for place in reading.filtered.mentions:
            reading.mentions.setdefault(_squeezed(place.mention.text), []).append(place)
    best = min(
        reading.mentions.get(_squeezed(text), []),
        key=lambda place: (place.path != path, place in reading.claimed, place.mention.line < line),
        default=None,
    )
    if best:
        reading.claimed.add(best)
    return best


def _squeezed(text: str) -> str:
    return "".join(text.replace("\\", "").split())


def _sees(build: Build, reading: Reading, product: str, place: Place) -> bool:
    if product not in reading.seen_by:
        source = reading.filtered.files[build.tree.sources.pages[reading.docname]].source
        filtered = build.product_trees[product].page(reading.docname, source)
        reading.seen_by[product] = set(filtered.mentions)
    return place in reading.seen_by[product]


def _check_uses(app: Sphinx, env: BuildEnvironment) -> None:
    domain = NpuDomain.of(env)
    build = domain.build
    limits = Limits(app.config.npu_max_elements)
    runner = Runner(
        app.config.npu_kernels, Path(app.confdir), build.target.catalog, limits, Cache(None)
    )
    build.findings += runner.findings
    build.checker = Checker(runner)
    build.outcomes = {}
    for record in domain.pages.values():
        for use in record.uses:
            audience = [build.product_trees[product].target for product in use.audience]
            build.outcomes[use] = outcome = build.checker.examine(use.text, audience)
            build.findings += [
                Finding(use.path, use.line, *problem) for problem in outcome.problems
            ]
    runner.worker.close()
    if build.outcomes:
        totals = Counter(outcome.status.name.lower() for outcome in build.outcomes.values())
        summary = ", ".join(f"{count} {status}" for status, count in sorted(totals.items()))
        skipped = sorted({what for each in build.outcomes.values() for what in each.unchecked})
        detail = f" (not run: {', '.join(skipped)})" if skipped else ""
        logger.info("sphinx_npu: operator signatures and claims: %s%s", summary, detail)
