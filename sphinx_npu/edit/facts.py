"""What our roles and directives state of a chip, which another chip must not inherit unseen."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from sphinx_npu.edit.page import WrittenPage
from sphinx_npu.edit.uses import Uses
from sphinx_npu.filter.draft import Range
from sphinx_npu.filter.scan.blocks import Syntax, walk


def templates(page: WrittenPage) -> list[Range]:
    blocks = walk(page.marked.blocks) if "npu:template" in page.text else ()
    return [(block.start, block.end) for block in blocks if block.name == "npu:template"]


def stated(page: WrittenPage) -> Iterator[tuple[int, str]]:
    """Yield the offset and the name of each claim, value, option and template."""
    yield from ((each.offset, each.topic.value[0]) for each in page.marked.mentions())
    yield from ((start, "npu:template") for start, _ in templates(page))


@dataclass
class FactsElsewhere:
    """Finds the includes and entries that would bring a product the facts of other files."""

    uses: Uses
    product: str

    def places(self, name: str, page: WrittenPage) -> Iterator[tuple[int, int]]:
        """Yield the line of each such include or entry, with an offset in each of its passages."""
        path = self.uses.index.sources.pages[name]
        for line, file in self.uses.in_page(name, path, page.source) if self._stating else ():
            if self._leads_to_facts(name, file, {path}):
                start, end = page.draft.lines.span(line - 1)
                inner = (p.content[0] for p in page.passages if start <= p.content[0] < end)
                yield from ((line, offset) for offset in (start, *inner))

    def _leads_to_facts(self, page: str, file: Path, seen: set[Path]) -> bool:
        index = self.uses.index
        own = index.sources.resolver.page_at(file)
        is_new = own is not None and self.product not in index.products_with(own)
        if file in seen or not (is_new or self.uses.includers.of(file)):
            return False
        seen.add(file)
        page, text = own if own and is_new else page, index.sources.text_or_nothing(file)
        return file in self._stating or any(
            self._leads_to_facts(page, other, seen)
            for _, other in self.uses.in_page(page, file, text)
        )

    @cached_property
    def _stating(self) -> set[Path]:
        """The files with a fact that no condition of their own keeps from the product."""
        index, found = self.uses.index, set()
        parsed_as = {
            file: each.include.parsed_as
            for file, includers in self.uses.includers.by_file.items()
            for each in includers
            if each.include.parsed_as
        }
        for file in {*index.sources.pages.values(), *parsed_as}:
            if "npu:" in (text := index.sources.text_or_nothing(file)):
                syntax = parsed_as.get(file) or index.sources.syntax_of(file) or Syntax.MARKDOWN
                page = WrittenPage(text, syntax, index.target.catalog)
                if any(self.product in page.audience(offset) for offset, _ in stated(page)):
                    found.add(file)
        return found
