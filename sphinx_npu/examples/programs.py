"""The whole C and C++ programs on a page, as each product sees them."""

from __future__ import annotations

import re
from collections import defaultdict
from dataclasses import dataclass
from itertools import zip_longest

from sphinx_npu.audit.page.code import code_of, is_c_code
from sphinx_npu.filter.scan.blocks import Block, Kind
from sphinx_npu.markdown.document import Document
from sphinx_npu.source.cpp.syntax_trees import without_comments

MAIN = re.compile(r"\b(?:int|int32_t|auto)\s+main\s*\(")
_INCLUDE = re.compile(r"^[ \t]*#[ \t]*include\b", re.MULTILINE)
_GAP = re.compile(
    r"^\s*(?:\.{3,}|…+)\s*;?\s*$|[a-zA-Z]\{[a-z_]+\}\w|\$\{\w+\}|[(,{]\s*\.{3}\s*\)\s*;",
    re.MULTILINE,
)
_GAP_IN_COMMENT = re.compile(r"(?://|/\*)[^\n]*(?:\.{3}|…|省略|omitted)")
_DEVICE_CODE = re.compile(r"<<<|\b__(?:global|aicore|simt_vf|gm)__\b")
_CPP = re.compile(
    r"::|\b(?:nullptr|auto|class|template|namespace|new|constexpr|\w+_cast)\b|#\s*include\s*<\w+>"
)
_ANNOUNCES_OUTPUT = re.compile(r"输出|打印|(?:运行|执行)结果|\b(?:output|prints?)\b", re.IGNORECASE)
_OUTPUT_FENCE = re.compile(r"[`~]+[ \t]*(?:text|txt|plain(?:text)?|none|console|output|log)?\s*\n")


@dataclass(frozen=True)
class Program:
    """A block of code with a `main`, as some products see it."""

    #: With each line at the number that it has on the page.
    code: str
    #: That of its block.
    line: int
    products: frozenset[str]
    #: Each line that the page says it prints, with its number.
    stated: tuple[tuple[int, str], ...] = ()

    @property
    def obstacle(self) -> str | None:
        """Why no compiler for a CPU could take it."""
        code = without_comments(self.code)
        if _DEVICE_CODE.search(code):
            return "it has device code"
        if _GAP.search(code) or not _INCLUDE.search(code):
            return "it is not a whole program"
        return None

    @property
    def may_be_abridged(self) -> bool:
        return bool(_GAP_IN_COMMENT.search(self.code))

    @property
    def may_be_c(self) -> bool:
        """Whether the code uses nothing of C++. Its fence is often mislabelled."""
        return not _CPP.search(without_comments(self.code))


def read_programs(document: Document) -> list[Program]:
    """Return a page's programs, once for each way in which products see them."""
    blocks, found = list(document.of_kind(Kind.CODE)), list[Program]()
    for block, following in zip_longest(blocks, blocks[1:]):
        if not (MAIN.search(code_of(document, block)) and is_c_code(document, block)):
            continue
        line = document.line(block.start)
        views: dict[tuple[str, tuple[tuple[int, str], ...]], set[str]] = defaultdict(set)
        for product in document.audience(block.start, block.end):
            code = "\n" * (line - 1) + code_of(document, block, product)
            stated = _stated(document, block, following, product) if following else ()
            if MAIN.search(without_comments(code)):
                views[code, stated].add(product)
        found += (Program(code, line, frozenset(ids), said) for (code, said), ids in views.items())
    return found


def _stated(
    document: Document, program: Block, block: Block, product: str
) -> tuple[tuple[int, str], ...]:
    """Return the lines of the next block, if a short sentence calls it the program's output."""
    between = document.words((program.end, block.start), product)
    is_announced = len(between) < 200 and _ANNOUNCES_OUTPUT.search(between)
    if not (is_announced and _OUTPUT_FENCE.match(document.draft.text, block.start)):
        return ()
    lines = enumerate(code_of(document, block, product).split("\n"), document.line(block.start))
    return tuple((number, text.strip()) for number, text in lines if text.strip())
