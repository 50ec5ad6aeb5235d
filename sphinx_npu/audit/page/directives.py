"""The signatures in Sphinx's own directives, such as `py:function` and `c:function`."""

from __future__ import annotations

import re
from collections.abc import Iterator

from sphinx_npu.audit.page.code import PageDeclaration
from sphinx_npu.audit.page.sections import Section, Word
from sphinx_npu.filter.draft import unmasked
from sphinx_npu.filter.scan.blocks import Block, Kind, Syntax
from sphinx_npu.index.scanned_page import ScannedPage
from sphinx_npu.source.cpp import reader as c
from sphinx_npu.source.declarations import Context
from sphinx_npu.source.python import reader as python

_CALLABLES = {"function", "method", "classmethod", "staticmethod", "class"}
#: A backslash continues a signature on the next line.
_SIGNATURE = re.compile(r"(?:.*\\\n)*.*")
#: In reStructuredText, each further line before the options is another signature.
_SIGNATURES = re.compile(rf"{_SIGNATURE.pattern}(?:\n[ \t]+[^\s:].*\(.*)*")


def directive_sections(page: ScannedPage) -> list[Section]:
    """Return a section for each directive on a page that declares something callable."""
    return list(_DirectiveReader(page).sections(page.blocks, ""))


class _DirectiveReader:
    def __init__(self, page: ScannedPage) -> None:
        self.page, self.domain, self.module = page, "py", ""
        #: Writers often put a class's methods after its directive, and not inside it.
        self.last_class = ""

    def sections(self, blocks: list[Block], owner: str) -> Iterator[Section]:
        """Yield the sections in some blocks.

        `owner` is the name of the class whose directive holds the blocks.
        """
        for block in blocks:
            name = block.name if block.kind is Kind.DIRECTIVE else ""
            domain, _, kind = name.rpartition(":")
            if kind == "default-domain":
                self.domain = block.argument
            elif kind in {"module", "currentmodule"}:
                self.module = block.argument.removesuffix("None")
            elif kind in _CALLABLES and "(" in block.argument:
                own = owner or self.last_class * kind.endswith("method")
                yield from self._section(block, domain or self.domain, own)
            if kind == "class":
                self.last_class = re.split(r"[(<:]", block.argument)[0].strip()
            yield from self.sections(block.children, self.last_class if kind == "class" else owner)

    def _section(self, block: Block, domain: str, owner: str) -> Iterator[Section]:
        page = self.page
        pattern = _SIGNATURES if block.syntax is Syntax.RST else _SIGNATURE
        written = pattern.match(page.draft.full, block.inner)
        if not written or domain not in {"py", "c", "cpp"}:
            return
        signature, line = unmasked(written[0]).replace("\\\n", "\n"), page.line_at(block.inner)
        read = python.read_prototypes if domain == "py" else c.read_prototypes
        products = page.audience(block.inner)
        entries = [PageDeclaration(each, products) for each in read(signature.strip(), line)]
        module = block.options["module"].value if "module" in block.options else self.module
        titles = ".".join(filter(None, (module, owner))), owner, module
        context = Context(tuple(dict.fromkeys(filter(None, titles))), ())
        heading = Word("", line, products)
        yield Section(
            heading, context, entries, is_labelled=False, unread=[heading] * (not entries)
        )
