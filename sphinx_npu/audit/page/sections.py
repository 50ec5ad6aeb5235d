"""Each API of a page: its prototypes, its tables, and the names in its text."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import NamedTuple

from sphinx_npu.audit.page.code import (
    PageDeclaration,
    code_of,
    is_code,
    is_typed,
    read_entries,
)
from sphinx_npu.audit.page.labels import (
    API_TITLE,
    COMPOUND,
    NAME,
    ApiPart,
    UnreadPrototype,
    is_reference,
    part_of,
)
from sphinx_npu.audit.page.lines import (
    looks_like_prototype,
    read_cell_types,
    read_embedded,
    read_line,
)
from sphinx_npu.audit.page.outline import CODE, LINES, PageTopic, topics_of
from sphinx_npu.audit.page.python_uses import NameUse
from sphinx_npu.audit.page.rows import (
    Listing,
    MemberRow,
    constant_rows,
    constants_in_prose,
    from_list,
    from_table,
)
from sphinx_npu.filter.draft import Range
from sphinx_npu.filter.scan import blocks
from sphinx_npu.markdown.document import Document
from sphinx_npu.source.declarations import CALLABLE, Context, Declaration, Kind, Member, folded
from sphinx_npu.source.host.conventions import PLAN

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
#: A title that is one name, as in `2.1 demo.Job.stop()接口`.
_NAMING = re.compile(
    r"(?:\d[\d.]* ?)?((?:\w+(?:\.|::))*[A-Za-z_]\w*)(?:\(\))? ?(?:接口|函数|API|function)?",
    re.ASCII,
)
_PROGRAM = re.compile(
    r"\)\s*(?:const\s*)?\{\s*[^\s}.]|^\s+return\b|^\s*(?:import|from) ", re.MULTILINE
)
_DECLARES = re.compile(r"\w ?\(|\b(?:enum|struct|union|class|typedef|using|const\w*|define)\b")
#: A line that leaves some parameters to another function's table.
_AS_ELSEWHERE = re.compile(
    r"^[-*> \t]{0,20}(?:(?:其[他它余]的?)?参数(?:说明)?(?:同|与.{1,200}(?:相同|一致))"
    r"|其[他它余]的?参数.{0,6}[见考]|(?:The )?(?:other|remaining) parameters\b)",
    re.IGNORECASE | re.MULTILINE,
)
_DEPRECATED = re.compile("废弃|弃用|[Dd]eprecated")
_API_PARTS = {ApiPart.PARAMETERS, ApiPart.RESULT}
_TABLES = {blocks.Kind.PIPE_TABLE, blocks.Kind.HTML}

#: Whether the build's products see what stands on a line and is for these products.
Sees = Callable[[int, frozenset[str]], bool]


class Word(NamedTuple):
    """A piece of a page's text, with its line and the products that see it."""

    text: str
    line: int
    products: frozenset[str]


@dataclass
class Section:
    """The part of a page that describes one API: its prototypes, tables and text."""

    heading: Word
    context: Context
    entries: list[PageDeclaration]
    #: Whether a label calls its code a prototype, or it has an API's other parts.
    is_labelled: bool
    #: The blocks under such a label in which no declaration was found.
    unread: list[Word] = field(default_factory=list)
    parameter_listings: list[Listing] = field(default_factory=list)
    other_listings: list[Listing] = field(default_factory=list)
    #: The parameters that need no row: those in its text, or only in a deprecated overload.
    mentioned: frozenset[str] = frozenset()
    #: The type that its text gives the result. `void` if it says that there is none.
    result: Word | None = None
    #: Parameters that its text sets under another spelling, as `MaxSize = 1` for `max_size`.
    strays: list[Word] = field(default_factory=list)
    #: Whether it stands in a guide, where a prototype may as well be the reader's own.
    is_aside: bool = False

    @property
    def declarations(self) -> list[Declaration]:
        """Its declarations, whichever products see them."""
        return [entry.declaration for entry in self.entries]

    def seen(self, sees: Sees) -> list[PageDeclaration]:
        """Return the entries that the build's products see."""
        return [entry for entry in self.entries if sees(entry.declaration.line, entry.products)]

    def functions(self, sees: Sees) -> list[Declaration]:
        """Return the functions, macros and callbacks that the build's products see."""
        return [e.declaration for e in self.seen(sees) if e.declaration.kind in CALLABLE]


class ApiPage(NamedTuple):
    """All that a page says of APIs, and the prototypes on it that could not be read."""

    sections: list[Section]
    unread: list[UnreadPrototype]
    #: The titles that may name a function, and have no prototype of it.
    bare_titles: Sequence[Word] = ()
    #: The words in capitals, such as `DT_FP16`, outside code.
    constants: Sequence[Word] = ()
    #: The rows of its tables that give a constant's number.
    numbers: Sequence[MemberRow] = ()
    python_uses: Sequence[NameUse] = ()

    @property
    def declarations(self) -> list[Declaration]:
        """The declarations of all its sections."""
        return [each for section in self.sections for each in section.declarations]

    @property
    def names(self) -> set[str]:
        """All that it declares, with their members."""
        return {name for each in self.declarations for name in (each.name, *each.names)}


def read_api_page(document: Document, path: PurePath) -> ApiPage:
    """Read any Markdown page but an aclnn one. `path` is from the top of the repository."""
    reader, topics = _SectionReader(document, path), topics_of(document)
    found = [list(reader.sections(topic)) for topic in topics]
    sections = [section for own in found for section in own]
    unread = [
        UnreadPrototype(line, "no prototype stands under this label", products)
        for topic, own in zip(topics, found, strict=True)
        for block in ([] if own else list(topic.of(ApiPart.PROTOTYPE))[:1])
        for _, line, products in [reader.word("", block)]
    ]
    constants = list(reader.constants()) if sections else []
    titles = list(reader.bare_titles(topics, sections))
    numbers = [*constants_in_prose(document), *constant_rows(document), *_defined(sections)]
    return ApiPage(sections, unread, titles, constants, numbers)


def _defined(sections: list[Section]) -> Iterator[MemberRow]:
    """Yield the constants in code as rows, without the numbers that are compared elsewhere."""
    for each, products, _ in (entry for section in sections for entry in section.entries):
        if each.kind is Kind.CONSTANT:
            yield MemberRow(each.name, each.line, products, (0, 0))


def _is_type(entry: PageDeclaration) -> bool:
    """Whether it is a whole enum or struct with a name."""
    each = entry.declaration
    return (
        each.kind in {Kind.ENUM, Kind.STRUCT}
        and bool(each.name and each.members)
        and not each.errors
    )


class _SectionReader:
    def __init__(self, document: Document, path: PurePath) -> None:
        self.document, self.path, self._is_reference = document, path, is_reference(path)

    def _word(self, text: str, span: Range) -> Word:
        return Word(text, self.document.line(span[0]), frozenset(self.document.audience(*span)))

    def word(self, text: str, block: blocks.Block) -> Word:
        return self._word(text, (block.start, block.end))

    def sections(self, topic: PageTopic) -> Iterator[Section]:
        """Yield the section of a topic's own API, and one for each further prototype in it."""
        own, others, unread = self._entries(topic)
        others = others if own or others else self._embedded(topic)
        may_be_enum = self._is_reference and any(b.kind in _TABLES for _, b in topic.blocks)
        if not (own or others or unread or may_be_enum):
            return
        heading = self._word(topic.title, self.document.draft.lines.around(topic.start))
        context = self._context(topic)
        is_called = any(entry.declaration.kind in CALLABLE for entry in own)
        is_labelled = ApiPart.PROTOTYPE in topic.parts or (
            is_called and ApiPart.PARAMETERS in topic.parts
        )
        section = Section(heading, context, own, is_labelled, unread)
        section.other_listings = self._listings(topic, None, ApiPart.OTHER, ApiPart.PROTOTYPE)
        section.entries = own or self._enum_table(section)
        if section.entries or unread:
            section.parameter_listings = self._listings(topic, ApiPart.PARAMETERS)
            self._read_prose(topic, section)
            yield section
        is_in_api = self._is_reference or any(map(API_TITLE.search, context.titles))
        for entries in others:
            is_aside = not is_in_api and entries[0].declaration.name not in self._named(topic)
            yield Section(heading, context, entries, is_labelled=False, is_aside=is_aside)

    def _entries(
        self, topic: PageTopic
    ) -> tuple[list[PageDeclaration], list[list[PageDeclaration]], list[Word]]:
        """Return a topic's own entries, those of each other block, and its unread blocks."""
        document, own, others, unread = self.document, [], [], []
        for part, block in topic.blocks:
            if part is ApiPart.EXAMPLE:
                continue
            if block.kind in LINES:
                entries = read_line(document, block, is_labelled=part is ApiPart.PROTOTYPE)
                if part is ApiPart.PROTOTYPE:
                    own += entries
                    is_lost = not entries and looks_like_prototype(document, block)
                    unread += [self.word("", block)] * is_lost
                elif entries and ApiPart.PROTOTYPE not in topic.parts:
                    others.append(entries)
            elif block.kind in _TABLES and part in _API_PARTS:
                others += ([each] for each in read_cell_types(document, block) if _is_type(each))
            elif block.kind in CODE and part is ApiPart.PROTOTYPE:
                own += (
                    entries := read_entries(document, block) if is_code(document, block) else []
                )
                unread += [] if entries else [self.word("", block)]
            elif block.kind in CODE and is_code(document, block):
                meant, rest = self._unlabelled(topic, part, block)
                own += meant
                # Beside a labelled prototype, another is an example, but a type is the source's.
                is_read = ApiPart.PROTOTYPE not in topic.parts or all(map(_is_type, rest))
                others += [rest] if rest and is_read else []
        # A heading may repeat the prototype below it, in short.
        names = {entry.declaration.name for entry in own}
        others = [each for each in others if each[0].declaration.name not in names]
        is_one = len({entry.declaration.name for each in others for entry in each}) == 1
        if is_one and not own and ApiPart.PARAMETERS in topic.parts:
            own, others = [entry for each in others for entry in each], []
        return own, others, unread

    def _embedded(self, topic: PageTopic) -> list[list[PageDeclaration]]:
        """Return the prototypes amid other text, if the path or a heading marks an API."""
        titles = topic.title, *topic.outer_titles
        is_api = self._is_reference or any(map(API_TITLE.search, titles))
        if not (is_api or COMPOUND.search(topic.title)):
            return []
        kinds = {blocks.Kind.PARAGRAPH, *_TABLES}
        own = (b for b in topic.of(None, ApiPart.PROTOTYPE) if b.kind in kinds)
        found = (entry for block in own for entry in read_embedded(self.document, block))
        return [[each] for each in found if is_api or each.declaration.name in topic.title]

    def _named(self, topic: PageTopic) -> set[str]:
        """Return the names in a topic's headings and in the name of the file."""
        return {*NAME.findall(" ".join([topic.title, *topic.outer_titles, self.path.stem]))}

    def bare_titles(self, topics: list[PageTopic], sections: list[Section]) -> Iterator[Word]:
        """Yield the titles that may name a function, where the page has no prototype of it."""
        declared = {each.name for section in sections for each in section.declarations}
        for index, topic in enumerate(topics):
            is_api = bool(topic.parts & _API_PARTS)
            named = _NAMING.fullmatch(topic.title.lstrip("◆ "))
            if not named or ApiPart.PROTOTYPE in topic.parts:
                continue
            name = NAME.findall(named[1])[-1]
            is_shown = self._is_reference and any(
                re.search(rf"{name}\W{{0,4}}\(", self.document.source(block.start, block.end))
                for block in topic.of(None)
            )
            # A guide may be called `Add` too.
            is_plain = self._is_reference or COMPOUND.search(name) or name != named[1]
            if name not in declared and (
                is_api or is_shown or (index == 1 and is_plain and not sections)
            ):
                yield self._word(named[1], self.document.draft.lines.around(topic.start))

    def _context(self, topic: PageTopic) -> Context:
        folders = self.path.parent.parts[::-1][:2]
        titles = topic.title, *topic.outer_titles, self.path.stem, *folders
        return Context(tuple(filter(None, titles)), self._headers(topic))

    def _unlabelled(
        self, topic: PageTopic, part: ApiPart | None, block: blocks.Block
    ) -> tuple[list[PageDeclaration], list[PageDeclaration]]:
        """Return what the heading names, and in a reference also any definition of a type.

        Then the block's other prototypes, if it holds nothing but those. In an API's parts, types
        count like prototypes.
        """
        code = code_of(self.document, block)
        if _PROGRAM.search(code) or not _DECLARES.search(code):
            return [], []
        named = {*NAME.findall(topic.title)} if part is None else set()
        may_define = self._is_reference and ApiPart.PROTOTYPE not in topic.parts
        is_titled = len(named) == 1 and len(NAME.sub("", topic.title)) < 6
        is_api = self._is_reference or ApiPart.PARAMETERS in topic.parts
        has_parts = topic.parts >= _API_PARTS and ApiPart.PROTOTYPE not in topic.parts

        def is_meant(each: Declaration) -> bool:
            if each.kind not in {Kind.FUNCTION, Kind.MACRO}:
                return (may_define and part is None) or (each.name in named and is_api)
            if each.name in named:
                is_alone = (
                    self._is_reference
                    and code.count("(") == 1
                    and not (each.is_call or each.is_partial)
                )
                is_signature = is_typed(each, code) or (is_alone and each.is_python and "=" in code)
                return has_parts or (is_signature and (is_api or is_titled))
            return part is None and has_parts and is_titled and is_typed(each, code)

        entries = read_entries(self.document, block)
        rest = [entry for entry in entries if not is_meant(entry.declaration)]
        is_prototypes = all(
            each.kind is Kind.FUNCTION and not each.errors and is_typed(each, code)
            for each, *_ in rest
        )
        is_types = bool(topic.parts & _API_PARTS) and all(map(_is_type, rest))
        meant = [entry for entry in entries if entry not in rest]
        return meant, rest if is_prototypes or is_types else []

    def _enum_table(self, section: Section) -> list[PageDeclaration]:
        """Read an enum from a table, which may be all that a page has of it.

        The table is headed `枚举值` or the like, and stands under the enum's name.
        """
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
            PageDeclaration(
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

    def _headers(self, topic: PageTopic) -> tuple[str, ...]:
        """Return the headers that the API's own text names, or else the page's."""
        text = self.document.draft.full
        end = max((block.end for _, block in topic.blocks), default=0)
        for own in (text[topic.start : end], text) if ".h" in text or ".cuh" in text else ():
            if names := _HEADER.findall(own.replace("\\_", "_")):
                return tuple(dict.fromkeys("/" + name.lstrip("./") for name in names))
        return ()

    def _listings(self, topic: PageTopic, *parts: ApiPart | None) -> list[Listing]:
        own, document = list(topic.of(*parts)), self.document
        spans = [b for b in own if b.kind in _TABLES]
        found = [
            from_table(document, table)
            for table in (document.tables if spans else ())
            if any(block.start <= table.start < block.end for block in spans)
        ]
        if not found and ApiPart.PARAMETERS in parts:
            found = [from_list(document, b) for b in own if b.kind is blocks.Kind.LIST][:1]
        return [
            each for each in found if each.rows and (each.has_names or ApiPart.PARAMETERS in parts)
        ]

    def _read_prose(self, topic: PageTopic, section: Section) -> None:
        document = self.document
        called = [each for each in section.declarations if each.kind in CALLABLE]
        names = {m.name.lstrip("*") for each in called for m in (*each.members, *each.template)}
        own = [b for b in topic.of(ApiPart.PARAMETERS) if not b.children and b.kind not in CODE]
        spans = [(block.start, block.end) for block in own]
        told = (
            document.source(b.start, b.end) for b in topic.of(ApiPart.PARAMETERS, ApiPart.RESULT)
        )
        text = "\n".join(told).replace("\\_", "_")
        # Outside an aclnn page, a table of a first phase is about its operator's arguments.
        handed_on = (
            name for each in called if each.name.endswith(PLAN) for name in each.names[-2:]
        )
        notes = (b for b in topic.of(ApiPart.PROTOTYPE) if b.kind is blocks.Kind.PARAGRAPH)
        has_deprecated = any(_DEPRECATED.search(document.source(b.start, b.end)) for b in notes)
        old = names.difference(called[0].names) if called and has_deprecated else ()
        named = names if _AS_ELSEWHERE.search(text) else names.intersection(NAME.findall(text))
        section.mentioned = frozenset([*named, *handed_on, *old])
        respelt = {folded(name) for name in names if name.count("_") > 1}
        for span in spans if respelt else ():
            for word in _CAMEL_CASE.finditer(document.draft.full, *span):
                if folded(word[0]) in respelt:
                    section.strays.append(self._word(word[0], word.span()))
        self._read_result(topic, section)

    def _read_result(self, topic: PageTopic, section: Section) -> None:
        document = self.document
        told = [b for b in topic.of(ApiPart.RESULT) if b.kind is not blocks.Kind.HEADING]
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
