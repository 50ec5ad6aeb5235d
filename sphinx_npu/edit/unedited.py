"""The conditions that `product` does not rewrite: in templates, included files and settings."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

from sphinx_npu.edit.facts import templates
from sphinx_npu.edit.page import WrittenPage, handles_of
from sphinx_npu.edit.plan import Note
from sphinx_npu.files import text_of
from sphinx_npu.filter.marked import MAY_BE_CONDITIONAL
from sphinx_npu.filter.scan.blocks import Syntax
from sphinx_npu.products.catalog import Product
from sphinx_npu.products.conditions import NAME
from sphinx_npu.project.includers import Includers

_SETTINGS = "rst_prolog", "rst_epilog", "myst_substitutions"


def unedited(
    includers: Includers,
    pages: Sequence[str],
    texts: Mapping[Path, str | None],
    product: Product,
    groups: Collection[str] = (),
) -> Iterator[Note]:
    """Note each such condition that names the product or a group, once `texts` are written."""
    sources, handles = includers.sources, {*handles_of(product), *groups}
    catalog, settings = sources.project.target.catalog, sources.project.settings
    given = {sources.pages[page] for page in pages}

    def names_product(text: str) -> bool:
        return not handles.isdisjoint(NAME.findall(text.casefold()))

    def note(path: Path, line: int, noun: str) -> Note:
        return Note(path, line, f"left alone: {noun} names {product.id}")

    for path, syntax in _parts(includers, given).items():
        text = texts.get(path, sources.text_or_nothing(path)) or ""
        if not syntax or (path in given and "npu:template" not in text):
            continue
        written = WrittenPage(text, syntax, catalog)
        for template in templates(written):
            for start, end in written.draft.lines.split(*template):
                if names_product(written.text[start:end]):
                    yield note(path, written.line(start), "this template")
        for passage in written.passages if path not in given else ():
            if passage.names(handles):
                yield note(path, written.line(passage.offset), "this file is no page, but")
    for name in _SETTINGS:
        value = str(settings.values.get(name) or "")
        if settings.folder and MAY_BE_CONDITIONAL.search(value) and names_product(value):
            conf = settings.folder / "conf.py"
            yield note(conf, text_of(conf).partition(name)[0].count("\n") + 1, name)


def _parts(includers: Includers, pages: set[Path]) -> dict[Path, Syntax | None]:
    """Return the pages, the files that they include and that are no pages, and marked drawings."""
    sources = includers.sources
    fragments = (f for f in includers.below(pages) if not sources.resolver.page_at(f))
    drawings = (f for f in includers.files if f.suffix == ".svg" and "npu" in text_of(f))
    return {
        **dict.fromkeys(drawings, Syntax.TEXT),
        **{page: sources.syntax_of(page) for page in pages},
        **{file: includers.of(file)[0].syntax for file in fragments},
    }
