"""The role `npu:op`, and the audit of every operator claim.

Reading only notes each use. Kernels run afterwards, in every build, so no result is ever stale.
"""

from __future__ import annotations

from contextlib import closing
from pathlib import Path

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.util import logging
from sphinx.util.docutils import SphinxRole

from sphinx_npu.ext.domain import NpuDomain
from sphinx_npu.ext.state import Build, OperatorUse, Reading
from sphinx_npu.markers.tree import Place
from sphinx_npu.ops.audit import Audit
from sphinx_npu.ops.cache import Cache
from sphinx_npu.ops.ledger import Ledger

logger = logging.getLogger(__name__)

#: The attribute by which a placeholder node finds its use: its page, and its number there.
USE = "npu_use"


def setup_operators(app: Sphinx) -> None:
    app.add_role_to_domain("npu", "op", OperatorRole())
    # After the pages for this build are known.
    app.connect("env-get-outdated", _start_audit, priority=950)
    app.connect("env-updated", _finish_audit)


class OperatorRole(SphinxRole):
    def run(self) -> tuple[list[nodes.Node], list[nodes.system_message]]:
        node = nodes.literal(self.rawtext, self.text)
        node[USE], _ = note_use(self.env, self.text, *self.get_source_info())
        self.set_source_info(node)
        return [node], []


def note_use(
    env: BuildEnvironment,
    text: str,
    source: str | None,
    line: int | None,
    *,
    is_entry: bool = False,
    is_written: bool = True,
) -> tuple[tuple[str, int], OperatorUse]:
    """Returns the value for `USE`, and the use. One that is not written has no place to find."""
    domain = NpuDomain.of(env)
    build, reading = domain.build, domain.build.reading
    assert reading is not None
    path, line = reading.generating or reading.locate(source, line)
    audience = [p for p, tree in build.product_trees.items() if env.docname not in tree.withheld]
    is_written = is_written and not reading.generating
    if is_written and (place := _find_place(reading, text, Path(path), line)):
        path, line = str(place.path), place.mention.line
        if build.target.product is None:
            audience = [product for product in audience if _sees(build, reading, product, place)]
    uses = domain.pages[env.docname].uses
    uses.append(OperatorUse(text, path, line, tuple(audience), is_entry))
    return (env.docname, len(uses) - 1), uses[-1]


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


def _start_audit(app: Sphinx, env: BuildEnvironment, *pages: set[str]) -> list[str]:
    build = NpuDomain.of(env).build
    cache = Cache(path := Path(env.doctreedir, "npu-results.pickle"))
    if not env.all_docs:  # As with -E, which is the way out if a kernel reads a file that changed.
        path.unlink(missing_ok=True)
    places = Path(app.confdir), build.repository.root
    build.audit = Audit(build.settings, build.target.catalog, *places, cache, Ledger())
    return []


def _finish_audit(app: Sphinx, env: BuildEnvironment) -> None:
    domain = NpuDomain.of(env)
    build, audit = domain.build, domain.build.audit
    trees, sources = build.product_trees, build.tree.sources
    build.outcomes = {}
    with closing(audit):
        for use in (use for record in domain.pages.values() for use in record.uses):
            audience = [trees[product].target for product in use.audience]
            build.outcomes[use] = audit.check_claim(
                use.path, use.line, use.text, audience, is_entry=use.is_entry
            )
        for page, path in sources.pages.items():
            audience = [tree.target for tree in trees.values() if page not in tree.withheld]
            if page in env.found_docs and audience and audit.pages.wants(path):
                audit.pages.check(path, sources.text_or_nothing(path), audience)
    # Only this build's results are kept: the cache lies in the output, and may be published.
    audit.runner.cache.save()
    build.findings += audit.ledger.findings
    if not audit.ledger.is_empty:
        logger.info("sphinx_npu: %s", audit.ledger.summary())
