"""Find a role or a directive in the author's source, and the products that see it."""

from __future__ import annotations

from pathlib import Path

from sphinx.environment import BuildEnvironment

from sphinx_npu.ext.domain import NpuDomain
from sphinx_npu.ext.state import Build, Reading, Use
from sphinx_npu.filter.mentions import Topic
from sphinx_npu.project.product_tree import PlacedMention

#: The attribute by which a placeholder node finds its use: its page, and its number there.
USE = "npu_use"


def find_use(
    env: BuildEnvironment,
    topic: Topic,
    text: str,
    place: tuple[str | None, int | None],
    *,
    is_written: bool = True,
) -> Use:
    """Return the `Use` of a role or a directive that is being parsed.

    One that is not written in a page counts as seen by every product that has the page.
    """
    build = NpuDomain.of(env).build
    reading = build.reading
    assert reading is not None
    path, line = reading.generating or reading.locate(*place)
    audience = [
        p for p, tree in build.index.product_trees.items() if env.docname not in tree.withheld
    ]
    is_written = is_written and not reading.generating
    if not is_written or not (found := _find_place(reading, topic, text, Path(path), line)):
        return Use(topic, text, path, line, tuple(audience))
    mention = found.mention
    if build.target.product is None:
        audience = [product for product in audience if _sees(build, reading, product, found)]
    # Without the products' names, which the environment must not keep.
    rest = (build.target.remainder(condition) for condition in mention.conditions)
    around = tuple(condition for condition in rest if not isinstance(condition, bool))
    options = tuple(mention.options.items())
    return Use(topic, text, str(found.path), mention.line, tuple(audience), around, options)


def keep_use(env: BuildEnvironment, use: Use) -> tuple[str, int]:
    """Note a use for the checks that follow reading, and return the value for `USE`."""
    uses = NpuDomain.of(env).pages[env.docname].uses
    uses.append(use)
    return env.docname, len(uses) - 1


def _find_place(
    reading: Reading, topic: Topic, text: str, path: Path, line: int
) -> PlacedMention | None:
    """Find a use among the page's mentions, since parsers only know its paragraph's line."""
    if reading.mentions is None:
        reading.mentions = {}
        for place in reading.filtered.mentions:
            key = place.mention.topic, _squeezed(place.mention.text)
            reading.mentions.setdefault(key, []).append(place)
    best = min(
        reading.mentions.get((topic, _squeezed(text)), []),
        key=lambda place: (place.path != path, place in reading.claimed, place.mention.line < line),
        default=None,
    )
    if best:
        reading.claimed.add(best)
    return best


def _squeezed(text: str) -> str:
    return "".join(text.replace("\\", "").split())


def _sees(build: Build, reading: Reading, product: str, place: PlacedMention) -> bool:
    if product not in reading.seen_by:
        source = reading.filtered.files[build.sources.pages[reading.docname]].source
        filtered = build.index.product_trees[product].page(reading.docname, source)
        reading.seen_by[product] = set(filtered.mentions)
    return place in reading.seen_by[product]
