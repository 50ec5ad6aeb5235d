"""What is known of one page. Each field is worked out on first use, and kept by content."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple, TypeVar, cast

from sphinx_npu.filter.directive_files import includes
from sphinx_npu.filter.marked import MAY_BE_CONDITIONAL
from sphinx_npu.filter.mentions import Mention
from sphinx_npu.filter.scan.blocks import Syntax
from sphinx_npu.findings import Code
from sphinx_npu.index.anchors import bare, global_names
from sphinx_npu.index.links import LinkKind, find_links
from sphinx_npu.index.scanned_page import Anchor, ScannedPage
from sphinx_npu.products import conditions

_T = TypeVar("_T")
_BULLET = re.compile(r"[\s>\1]*+(?:[-*+]|\d{1,9}[.)])[\s\1*]++")
_NAME = re.compile(r"[`*]*+(\w[\w.-]{3,100}+)[`*]*+", re.ASCII)
_ROW = re.compile(r"[ \t\1]*+(?:\||<t[dr]\b)")


class Link(NamedTuple):
    """A link of a page, with its line and the products that see it."""

    kind: LinkKind
    address: str
    #: Those that see it.
    products: frozenset[str]
    line: int
    columns: tuple[int, int] | None
    #: The text of a link with which a list item starts, and else None.
    entry: str | None
    #: Whether it stands in a row of a table.
    is_in_row: bool = False
    #: In which an included file is parsed.
    syntax: Syntax | None = None
    #: Its text, if that could be the name of a file.
    name: str = ""


class PageRecord:
    """The links, anchors and conditions of one page, for all products."""

    def __init__(
        self, text: str, scan: Callable[[], ScannedPage], fields: dict[object, Any]
    ) -> None:
        """Start from the `fields` that an earlier run worked out."""
        self.text, self.scan, self.fields = text, scan, fields
        self.is_changed = False

    def field(self, name: object, compute: Callable[[], _T]) -> _T:
        """Return a cached field. `compute` may depend only on the page, the products and `name`."""
        if name not in self.fields:
            self.fields[name], self.is_changed = compute(), True
        return cast(_T, self.fields[name])

    def fill(self) -> None:
        """Work out what links will ask for, while the page is still scanned."""
        _ = self.links, self.anchors, self.named_products, self.conditions

    @property
    def links(self) -> list[Link]:
        return self.field("links", lambda: _links(self.scan()))

    @property
    def anchors(self) -> dict[str, list[Anchor]]:
        """Its anchors, by their `bare` names."""
        return self.field("anchors", lambda: dict(self.scan().anchors()))

    @property
    def labels(self) -> set[str]:
        """The labels, terms and objects that it defines, by `bare` name."""
        return self.field("labels", lambda: {bare(name) for name, _ in global_names(self.text)})

    @property
    def mentions(self) -> list[tuple[Mention, frozenset[str]]]:
        """Its operator claims, values and options, each with the products that see it."""

        def find() -> list[tuple[Mention, frozenset[str]]]:
            page = self.scan()
            return [(mention, page.audience(mention.offset)) for mention in page.mentions()]

        return self.field("mentions", find) if "npu:" in self.text.lower() else []

    @property
    def conditions(self) -> list[tuple[int, str, frozenset[str]]]:
        """The line and text of each condition, and the products that see what it governs."""
        return self.field("conditions", lambda: _conditions(self.scan()) if self._is_marked else [])

    @property
    def named_products(self) -> frozenset[str]:
        """The ids of the products that its conditions name."""
        return self.field("named", lambda: _named(self.scan()) if self._is_marked else frozenset())

    @cached_property
    def _is_marked(self) -> bool:
        return bool(MAY_BE_CONDITIONAL.search(self.text))


def _links(page: ScannedPage) -> list[Link]:
    links, draft = [], page.draft
    syntaxes = {each.range: each.parsed_as for each in includes(draft, page.blocks)}
    for link in find_links(draft, page.blocks):
        place = page.finding(link.span[0], Code.LINK_MISSING, "", link.span[1])
        is_entry = link.kind is LinkKind.LINK and _BULLET.fullmatch(
            draft.full, draft.lines.around(link.whole[0])[0], link.whole[0]
        )
        text = draft.full[slice(*link.text)]
        entry = text if is_entry else None
        named = link.kind is LinkKind.LINK and _NAME.fullmatch(text.replace("\\", ""))
        products = page.audience(link.span[0])
        is_in_row = _ROW.match(draft.full, draft.lines.around(link.whole[0])[0]) is not None
        where, name = (place.line, place.columns), named[1] if named else ""
        syntax = syntaxes.get(link.span)
        links.append(
            Link(link.kind, link.address, products, *where, entry, is_in_row, syntax, name)
        )
    return links


def _conditions(page: ScannedPage) -> list[tuple[int, str, frozenset[str]]]:
    governed = sorted(page.withholder.governed)
    return [
        (page.line_at(start), text.strip(), page.audience(start))
        for (start, _), text, _ in governed
    ]


def _named(page: ScannedPage) -> frozenset[str]:
    if page.origins:  # A template's results name every product.
        page = ScannedPage(page.original, page.syntax, page.target, page.path, as_written=True)
    found: set[str] = set()
    for text in {condition for _, condition, _ in page.withholder.governed}:
        with suppress(conditions.ConditionError):
            for name in conditions.names(conditions.parse(text)):
                found |= page.target.catalog.members(name) or set()
    return frozenset(found)
