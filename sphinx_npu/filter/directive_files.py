"""The other files that a page's directives name."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import PurePath

from sphinx_npu.filter.draft import Draft, Range, unmasked
from sphinx_npu.filter.scan.blocks import ENTRY_PREFIX, Block, Kind, Syntax, walk
from sphinx_npu.filter.scan.quoting import EXAMPLE_LANGUAGES

# In a formula, `x_{raw}` is no directive.
_NAMES_FILES = re.compile(r"(?:toctree|include|raw(?<!\wraw)(?<!\w\{raw)|csv-table)(?:\}| ?::)")
#: docutils' own, which read a `:file:` from beside the file that they stand in.
DATA_DIRECTIVES = {"raw", "csv-table"}
_TITLED = re.compile(r".+?<(?P<target>[^<]*)>")


@lru_cache(maxsize=1 << 13)  # It is asked of each page several times.
def may_name_files(text: str) -> bool:
    """Return False if a text surely has no directive that names another file."""
    return bool(_NAMES_FILES.search(text))


@dataclass
class ToctreeEntry:
    """A line of a toctree."""

    line: Block
    target: str
    is_glob: bool
    visible: bool


@dataclass
class Include:
    """A directive that reads another file into the page."""

    directive: Block
    target: str
    #: Where the file's name stands.
    range: Range
    visible: bool

    @property
    def parsed_as(self) -> Syntax | None:
        """The syntax in which the file is read. None if it is shown as code."""
        block = self.directive
        if block.name == "literalinclude" or {"literal", "code"} & block.options.keys():
            return None
        if block.name in DATA_DIRECTIVES:
            return Syntax.MARKDOWN
        if (parser := block.options.get("parser")) and block.syntax is Syntax.RST:
            is_markdown = re.search("myst|mark", parser.value, re.IGNORECASE)
            return Syntax.MARKDOWN if is_markdown else Syntax.RST
        return block.syntax

    @property
    def is_example(self) -> bool:
        """Whether a file that is shown as code is in a language of examples."""
        options = self.directive.options
        named = (options[name].value for name in ("language", "code") if name in options)
        file = PurePath(self.target.replace("CMakeLists.txt", "CMakeLists.cmake"))
        language = next(filter(None, named), file.suffix[1:])
        return bool(EXAMPLE_LANGUAGES.fullmatch(language))

    @property
    def has_read_event(self) -> bool:
        """Whether Sphinx's `include-read` event offers the whole file."""
        return self.directive.name == "include" and self.directive.syntax is Syntax.MARKDOWN


def toctree_entries(draft: Draft, blocks: list[Block]) -> Iterator[ToctreeEntry]:
    """Yield each line of each toctree, hidden or not."""
    for toctree in walk(blocks):
        if toctree.kind is Kind.DIRECTIVE and toctree.name == "toctree":
            for line in walk(toctree.children):
                shown = draft.result(line.start, line.end).strip()
                text = shown or unmasked(draft.full[line.start : line.end]).strip()
                text = text[prefix.end() :] if (prefix := ENTRY_PREFIX.match(text)) else text
                titled = _TITLED.fullmatch(text)
                is_glob = "glob" in toctree.options and not titled and bool({*"*?["} & {*text})
                yield ToctreeEntry(line, titled["target"] if titled else text, is_glob, bool(shown))


def includes(draft: Draft, blocks: list[Block]) -> Iterator[Include]:
    """Yield each directive that reads another file, hidden or not."""
    for block in walk(blocks):
        if block.kind is not Kind.DIRECTIVE:
            continue
        visible = not draft.is_hidden(block.start)
        if block.name in {"include", "literalinclude"} and block.argument[:1] not in {"", "<"}:
            name = (block.inner, block.inner + len(block.argument))
            yield Include(block, block.argument, name, visible)
        elif block.name in DATA_DIRECTIVES and (file := block.options.get("file")) and file.value:
            start = draft.text.find(file.value, *file.range)
            yield Include(block, file.value, (start, start + len(file.value)), visible)
