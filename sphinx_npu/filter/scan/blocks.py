"""The block structure of a page, the same for both syntaxes."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import Enum, auto

from sphinx_npu.filter.draft import Range


class Syntax(Enum):
    """The markup language of a file or a block."""

    MARKDOWN = auto()
    RST = auto()
    #: Any other file, such as a program or a drawing. It is one block of code.
    TEXT = auto()


class Kind(Enum):
    """What a block is."""

    PARAGRAPH = auto()
    HEADING = auto()
    LIST = auto()
    ITEM = auto()
    QUOTE = auto()
    FOOTNOTE = auto()
    PIPE_TABLE = auto()
    #: A reStructuredText table, whose cells are placed by column.
    DRAWN_TABLE = auto()
    CELL = auto()
    HTML = auto()
    CODE = auto()
    INDENTED_CODE = auto()
    DIRECTIVE = auto()
    #: One line of a directive whose body is not prose, such as a toctree's entry.
    LINE = auto()
    LABEL = auto()
    RULE = auto()
    COMMENT = auto()
    FRONT_MATTER = auto()


CODE_DIRECTIVES = frozenset(
    {"code", "code-block", "code-cell", "code-tab", "doctest", "ipython", "sourcecode"}
    | {"testcleanup", "testcode", "testoutput", "testsetup"}
)
LINE_DIRECTIVES = frozenset(
    {"autosummary", "csv-table", "digraph", "graph", "graphviz", "line-block", "math"}
    | {"mermaid", "parsed-literal", "productionlist", "raw", "toctree"}
)
OPTION = re.compile(r":(?P<name>[\w-]+):(?:[ \t]+|$)(?P<value>.*)")
_TOCTREE_OPTIONS = frozenset(
    {"caption", "class", "glob", "hidden", "includehidden", "maxdepth", "name", "numbered"}
    | {"reversed", "titlesonly"}
)
#: As in `:950: page`, with which esp-docs puts a line of a toctree or a list under a condition.
ENTRY_PREFIX = re.compile(
    rf"(?:[:：](?!(?:{'|'.join(sorted(_TOCTREE_OPTIONS))}):)|(?=(?:\d{{3}}\w*|A\d)[:：][^<]*$))"
    r"(?P<condition>[^:：`\n]+)[:：][ \t]*+(?=[^\s`])"
)


def option_of(directive: str, line: str) -> re.Match[str] | None:
    """Return the option that a line of a directive gives, if it is one."""
    return None if directive == "toctree" and ENTRY_PREFIX.match(line) else OPTION.match(line)


@dataclass
class DirectiveOption:
    value: str
    range: Range


@dataclass(eq=False)
class Block:
    """A paragraph, list, table or other block, with its place in the source and its children."""

    kind: Kind
    syntax: Syntax
    #: One range, or one a line where other cells of a drawn table lie between.
    ranges: list[Range]
    children: list[Block] = field(default_factory=list)
    #: Where the content starts: after an item's bullet, a heading's hashes, a directive's name.
    inner: int = 0
    #: A heading's depth.
    level: int = 0
    #: The column at which the lines of a code block start.
    indent: int = 0
    #: A directive's name, or a footnote's.
    name: str = ""
    argument: str = ""
    options: dict[str, DirectiveOption] = field(default_factory=dict)
    #: A fence's closing line.
    closing: Range | None = None
    #: A drawn cell's row, column, and how many of each it covers.
    place: tuple[int, int, int, int] = (0, 0, 1, 1)
    header_rows: int = 0

    @property
    def start(self) -> int:
        return self.ranges[0][0]

    @property
    def end(self) -> int:
        return self.ranges[-1][1]

    def clip(self, start: int, end: int) -> list[Range]:
        """Return the parts of a range that belong to this block."""
        return [(max(a, start), min(b, end)) for a, b in self.ranges if a < end and start < b]

    def excerpt(self, text: str) -> str:
        """Return the source from `start` to `end`, with what is not this block's blanked."""
        parts, position = [], self.start
        for start, end in self.ranges:
            parts += [" " * (start - position), text[start:end]]
            position = end
        return "".join(parts)


@dataclass
class Outline:
    """The blocks that a parser found in a page."""

    blocks: list[Block]
    #: Of the seams given to the parser, those where only a blank line keeps two blocks apart.
    fragile_seams: set[int]


def walk(blocks: Iterable[Block]) -> Iterator[Block]:
    """Yield each block before its children, in the order of the source."""
    stack = list(blocks)[::-1]
    while stack:
        block = stack.pop()
        yield block
        stack += block.children[::-1]


def leaves_of(blocks: list[Block]) -> list[Block]:
    """Return the blocks that have no children, in the order of the source."""
    leaves = (block for block in walk(blocks) if not block.children)
    return sorted(leaves, key=lambda block: block.start)


def leaf_at(leaves: list[Block], offset: int) -> Block | None:
    """Return the block of `leaves_of` that holds an offset, if any."""
    index = bisect_right(leaves, offset, key=lambda block: block.start) - 1
    return leaves[index] if index >= 0 and offset < leaves[index].end else None
