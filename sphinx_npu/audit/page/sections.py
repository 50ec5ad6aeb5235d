"""Each API of a page: its prototypes, its tables, and the names in its text."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import NamedTuple

from sphinx_npu.audit.page.code import Entry, code_of, is_code, read_entries
from sphinx_npu.audit.page.outline import CODE, Topic, topics_of
from sphinx_npu.audit.page.rows import Listing, from_list, from_table
from sphinx_npu.filter.draft import Range
from sphinx_npu.filter.scan import blocks
from sphinx_npu.markdown.api_parts import (
    API_TITLE,
    NAME,
    Part,
    UnreadPrototype,
    is_reference,
    part_of,
)
from sphinx_npu.markdown.document import Document
from sphinx_npu.source.cpp import reader as c
from sphinx_npu.source.declarations import CALLABLE, Context, Declaration, Kind, Member, folded

_HEADER = re.compile(r"(?<![\w/.-])[\w/.-]{1,200}\.(?:h|hpp|cuh)\b", re.ASCII)
_CONSTANT = re.compile(
    r"(?<![\w$/{*<\\-])[A-Z][A-Z\d]+(?:\\?_[A-Z\d]+)+(?![\w*{</\\]|\.\w)", re.ASCII
)
_CAMEL_CASE = re.compile(r"\b[A-Za-z][a-z\d]*(?:[A-Z]+[a-z\d]+){2,}(?= ?(?:=|设置为))", re.ASCII)
_RESULT = re.compile(
    r"(?:返回(?:值类型为|一个)?\s*(\w+)\s*(?:类型)|Returns? (?:an? |the )?(\w+) type)[。.]?",
    re.ASCII,
)
_NOTHING = re.compile(r"(?:无|无返回值|None|No return value)[。.]?")
_LINES = {blocks.Kind.HEADING, blocks.Kind.PARAGRAPH}
#: A result, a name, and parameters that have types. `Using run()` is prose.
_WRITTEN_OUT = re.compile(
    r"(?!(?!void|int|bool|float|double)[A-Z]?[a-z]+ [\w:]+\(\))"
    r"[\w:<>,*& ]+[ *&][\w:]+\((?:void|[^()]*\w[ *&>]+\w[^()]*)?\)(?: const)?;?",
    re.ASCII,
)
_PROGRAM = re.compile(
    r"\)\s*(?:const\s*)?\{\s*[^\s}.]|^\s+return\b|^\s*(?:import|from) ", re.MULTILINE
)

#: Whether the build's products see what stands on a line and is for these products.
Sees = Callable[[int, frozenset[str]], bool]


class Word(NamedTuple):
    text: str
    line: int
    products: frozenset[str]


@dataclass
class Section:
    heading: Word
    context: Context
    entries: list[Entry]
    #: Whether a label calls its code a prototype, or it has an API's other parts.
    is_labelled: bool
    #: The blocks under such a label in which no declaration was found.
    unread: list[Word] = field(default_factory=list)
    parameter_listings: list[Listing] = field(default_factory=list)
    other_listings: list[Listing] = field(default_factory=list)
    #: The prototypes' parameters that the text on parameters names at all.
    mentioned: frozenset[str] = frozenset()
    #: The type that its text gives the result. `void` if it says that there is none.
    result: Word | None = None
    #: Parameters that its text sets under another spelling, as `MaxSize = 1` for `max_size`.
    strays: list[Word] = field(default_factory=list)

    def seen(self, sees: Sees) -> list[Entry]:
        return [entry for entry in self.entries if sees(entry.declaration.line, entry.products)]

    def functions(self, sees: Sees) -> list[Declaration]:
        """Those that the build's products see, with macros and callbacks."""
        return [e.declaration for e in self.seen(sees) if e.declaration.kind in CALLABLE]


class ApiPage(NamedTuple):
    sections: list[Section]
    #: The words in capitals, such as `DT_FP16`, outside code.
    constants: list[Word]
    unread: list[UnreadPrototype]


def read_api_page(document: Document, path: PurePath) -> ApiPage:
    """`path` is from the top of the repository."""
    reader = _Reader(document, path)
    read = [(topic, reader.section(topic)) for topic in topics_of(document)]
    sections = [section for _, section in read if section]
    sections += (each for pair in read for each in reader.loose_sections(*pair))
    unread = [each for pair in read for each in reader.unread(*pair)]
    return ApiPage(sections, list(reader.constants()) if sections else [], unread)


class _Reader:
    def __init__(self, document: Document, path: PurePath) -> None:
        self.document, self.path = document, path

    def _word(self, text: str, span: Range) -> Word:
        return Word(text, self.document.line(span[0]), frozenset(self.document.audience(*span)))

    def section(self, topic: Topic) -> Section | None:
        document = self.document
        section = Section(
            self._word(topic.title, document.draft.lines.around(topic.start)),
            self._context(topic),
            entries=[],
            is_labelled=Part.PROTOTYPE in topic.parts
            or {Part.PARAMETERS, Part.RESULT} <= topic.parts,
        )
        for part, block in topic.blocks:
            if block.kind in CODE and part is Part.PROTOTYPE:
                entries = read_entries(document, block) if is_code(document, block) else []
                section.entries += entries
                section.unread += [] if entries else [self._word("", (block.start, block.end))]
            elif block.kind in CODE and part is not Part.EXAMPLE and is_code(document, block):
                section.entries += self._unlabelled(topic, part, block)
        if not (section.entries or section.unread or is_reference(self.path)):
            return None
        section.other_listings = self._listings(topic, None, Part.OTHER, Part.PROTOTYPE)
        section.entries = section.entries or self._enum_table(section)
        if not (section.entries or section.unread):
            return None
        section.parameter_listings = self._listings(topic, Part.PARAMETERS)
        self._read_prose(topic, section)
        return section

    def unread(self, topic: Topic, section: Section | None) -> Iterator[UnreadPrototype]:
        """A label with no prototype under it."""
        if not section and (labelled := next(topic.of(Part.PROTOTYPE), None)):
            _, line, products = self._word("", (labelled.start, labelled.end))
            yield UnreadPrototype(line, "no block of code stands under this label", products)

    def loose_sections(self, topic: Topic, own: Section | None) -> Iterator[Section]:
        """One for each prototype that stands by itself, with nothing to say that it is one."""
        titles = topic.title, *topic.outer_titles
        if Part.PROTOTYPE in topic.parts or not (
            is_reference(self.path) or any(map(API_TITLE.search, titles))
        ):
            return
        taken = [entry.declaration for entry in own.entries] if own else []
        for part, block in topic.blocks:
            entries = [] if part is Part.EXAMPLE else self._only_prototypes(block)
            is_repeated = block.kind not in CODE and any(
                entry.declaration.name == each.name for entry in entries for each in taken
            )
            if entries and not is_repeated and all(e.declaration not in taken for e in entries):
                heading = self._word(topic.title, (block.start, block.end))
                yield Section(heading, self._context(topic), entries, is_labelled=False)

    def _only_prototypes(self, block: blocks.Block) -> list[Entry]:
        """The functions of a block of code, a heading or a paragraph that holds nothing else."""
        document, span = self.document, (block.start, block.end)
        if block.kind in CODE and is_code(document, block):
            code = code_of(document, block)
            entries = [] if _PROGRAM.search(code) else read_entries(document, block)
        elif (
            block.kind in _LINES
            and block.end - block.start < 2000
            and "(" in document.source(*span)
        ):
            is_heading = block.kind is blocks.Kind.HEADING
            code = document.title(block) if is_heading else document.words(span)
            _, line, products = self._word("", span)
            found = c.read_prototypes(code, line) if _WRITTEN_OUT.fullmatch(code) else []
            entries = [Entry(each, products) for each in found]
        else:
            return []
        return entries if all(_is_function(entry, code) for entry in entries) else []

    def _context(self, topic: Topic) -> Context:
        folders = self.path.parent.parts[::-1][:2]
        titles = topic.title, *topic.outer_titles, self.path.stem, *folders
        return Context(tuple(filter(None, titles)), self._headers(topic))

    def _unlabelled(self, topic: Topic, part: Part | None, block: blocks.Block) -> list[Entry]:
        """What the heading names, and in a reference also any definition of a type."""
        code = code_of(self.document, block)
        named = {*NAME.findall(topic.title)} if part is None else set()
        may_define = is_reference(self.path) and Part.PROTOTYPE not in topic.parts
        if not (may_define or named.intersection(NAME.findall(code))) or _PROGRAM.search(code):
            return []
        is_titled = len(named) == 1 and len(NAME.sub("", topic.title)) < 6
        is_api = is_reference(self.path) or Part.PARAMETERS in topic.parts

        def is_meant(each: Declaration) -> bool:
            if each.kind not in {Kind.FUNCTION, Kind.MACRO}:
                return (may_define and part is None) or (each.name in named and is_api)
            is_typed = _is_typed(each, code)
            has_parts = {
                Part.PARAMETERS,
                Part.RESULT,
            } <= topic.parts and Part.PROTOTYPE not in topic.parts
            if each.name in named:
                return has_parts or bool(is_typed and (is_api or is_titled))
            return bool(part is None and is_typed and has_parts and is_titled)

        return [e for e in read_entries(self.document, block) if is_meant(e.declaration)]

    def _enum_table(self, section: Section) -> list[Entry]:
        """A table may be all that a page has of an enum."""
        names = NAME.findall(section.heading.text)
        tables = [each.rows for each in section.other_listings if each.is_enum and each.rows]
        if len(names) != 1 or len(tables) != 1:
            return []
        section.other_listings, rows = [], [row for row in tables[0] if not row.is_loose]
        enum = Declaration(Kind.ENUM, names[0], section.heading.line, is_partial=rows != tables[0])
        enum = enum._replace(is_python=any("python" in t.lower() for t in section.context.titles))
        views = {
            tuple(row for row in rows if product in row.products): product
            for product in sorted(section.heading.products)
        }
        return [
            Entry(
                enum._replace(members=tuple(Member(row.name, line=row.line) for row in view)),
                frozenset(
                    product
                    for product in section.heading.products
                    if view == tuple(row for row in rows if product in row.products)
                ),
                frozenset(row.name for row in rows),
            )
            for view in views
            if view
        ]

    def _headers(self, topic: Topic) -> tuple[str, ...]:
        """Those that the API's own text names, or else the page's."""
        text = self.document.draft.full
        end = max((block.end for _, block in topic.blocks), default=0)
        for own in (text[topic.start : end], text) if ".h" in text or ".cuh" in text else ():
            if names := _HEADER.findall(own.replace("\\_", "_")):
                return tuple(dict.fromkeys("/" + name.lstrip("./") for name in names))
        return ()

    def _listings(self, topic: Topic, *parts: Part | None) -> list[Listing]:
        own, document = list(topic.of(*parts)), self.document
        spans = [b for b in own if b.kind in {blocks.Kind.PIPE_TABLE, blocks.Kind.HTML}]
        found = [
            from_table(document, table)
            for table in (document.tables if spans else ())
            if any(block.start <= table.start < block.end for block in spans)
        ]
        if not found and Part.PARAMETERS in parts:
            found = [from_list(document, b) for b in own if b.kind is blocks.Kind.LIST][:1]
        return [
            each for each in found if each.rows and (each.has_names or Part.PARAMETERS in parts)
        ]

    def _read_prose(self, topic: Topic, section: Section) -> None:
        document = self.document
        called = [e.declaration for e in section.entries if e.declaration.kind in CALLABLE]
        names = {m.name.lstrip("*") for each in called for m in (*each.members, *each.template)}
        own = [b for b in topic.of(Part.PARAMETERS) if not b.children and b.kind not in CODE]
        spans = [(block.start, block.end) for block in own]
        told = (document.source(b.start, b.end) for b in topic.of(Part.PARAMETERS, Part.RESULT))
        text = "\n".join(told).replace("\\_", "_")
        section.mentioned = frozenset(names.intersection(NAME.findall(text)))
        respelt = {folded(name) for name in names if name.count("_") > 1}
        for span in spans if respelt else ():
            for word in _CAMEL_CASE.finditer(document.draft.full, *span):
                if folded(word[0]) in respelt:
                    section.strays.append(self._word(word[0], word.span()))
        self._read_result(topic, section)

    def _read_result(self, topic: Topic, section: Section) -> None:
        document = self.document
        told = [b for b in topic.of(Part.RESULT) if b.kind is not blocks.Kind.HEADING]
        told = [b for b in told if (w := document.words((b.start, b.end))) and not part_of(w)]
        if len(told) == 1:
            span = told[0].start, told[0].end
            if typed := _RESULT.fullmatch(document.words(span)):
                section.result = self._word(typed[1] or typed[2], span)
            elif _NOTHING.fullmatch(document.words(span)):
                section.result = self._word("void", span)

    def constants(self) -> Iterator[Word]:
        document = self.document
        kinds = blocks.Kind.PARAGRAPH, blocks.Kind.PIPE_TABLE, blocks.Kind.HTML
        for block in document.of_kind(*kinds):
            for word in _CONSTANT.finditer(document.uncommented, block.start, block.end):
                yield self._word(word[0].replace("\\", ""), word.span())


def _is_typed(declaration: Declaration, code: str) -> bool:
    """A call has no types."""
    if declaration.type or not declaration.is_python:
        return bool(declaration.type)
    return any(m.type for m in declaration.members) or f"def {declaration.name}" in code


def _is_function(entry: Entry, code: str) -> bool:
    declaration = entry.declaration
    is_written_out = "def " in code if declaration.is_python else bool(declaration.type)
    return declaration.kind is Kind.FUNCTION and not declaration.errors and is_written_out
