"""Label each conditional passage, item and row with what the build leaves open about it.

The browser filters nothing: the switcher opens a product's own build.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import reduce
from itertools import groupby, pairwise
from operator import and_, or_
from typing import Any

from docutils import nodes
from sphinx import addnodes
from sphinx.transforms import SphinxTransform

from sphinx_npu.ext.domain import NpuDomain, _
from sphinx_npu.ext.state import Reading
from sphinx_npu.filter.audiences import MARK, Audience, mark_number
from sphinx_npu.filter.tidy.content import says_something
from sphinx_npu.markdown.support_section import HEADING
from sphinx_npu.products.catalog import Product

_UNSEEN = nodes.Invisible | nodes.system_message | nodes.colspec
_OPAQUE = nodes.FixedTextElement | nodes.math | nodes.image | nodes.title | addnodes.desc_signature
#: Their children can take a label, and nothing can be put before them.
_FRAMES = nodes.tgroup | nodes.thead | nodes.tbody | nodes.document | addnodes.desc_content
_LISTS = nodes.bullet_list | nodes.enumerated_list
#: A list of up to this many items has a label on each, even if they are alike.
_SHORT_LIST = 3
#: Raw HTML that is more than tags around other nodes.
_SHOWS = re.compile(r"<(?:video|audio|iframe|img|svg)\b|(?<!--)>\s*[^\s<]", re.IGNORECASE)


def _labelled_reading(transform: SphinxTransform) -> Reading | None:
    reading = NpuDomain.of(transform.env).build.reading
    # A translated message is a small document of its own.
    is_page = not str(transform.document["source"]).endswith(":<translated>")
    return reading if reading and reading.filtered.audiences and is_page else None


class CleanAttributes(SphinxTransform):
    """Takes the phrase marks out of attributes, and out of `rawsource`, a translation's key."""

    default_priority = 1

    def apply(self, **kwargs: Any) -> None:
        reading = _labelled_reading(self)
        if not (reading and reading.filtered.audiences and reading.filtered.audiences.phrases):
            return
        for node in self.document.findall(nodes.Element):
            node.rawsource = MARK.sub("", node.rawsource) if isinstance(node.rawsource, str) else ""
            for key, value in node.attributes.items():
                if isinstance(value, str):
                    node[key] = MARK.sub("", value)


class LabelPassages(SphinxTransform):
    """Takes the phrase marks out of the text, and labels what only some readers get."""

    # After targets have given their ids to the next node, which must not be a label.
    default_priority = 300

    def apply(self, **kwargs: Any) -> None:
        if reading := _labelled_reading(self):
            domain = NpuDomain.of(self.env)
            _Labeller(domain, reading, domain.build.language).run(self.document)


class _Labeller:
    def __init__(self, domain: NpuDomain, reading: Reading, language: str) -> None:
        assert reading.filtered.audiences is not None
        self.build, self.reading, self.language = domain.build, reading, language
        self.record = domain.pages[reading.docname]
        self.source = reading.filtered.audiences
        trees, self.published = self.build.index.product_trees, self.build.index.products
        having = frozenset(p for p in trees if reading.docname not in trees[p].withheld)
        self.page = self.source.everyone if having == self.published else Audience(having)
        # Other builders would spell out the names in the running text.
        self.is_html = self.build.builder.format == "html"
        self.open: dict[int, Audience] = {}
        #: By the node's id. A node that shows nothing has none.
        self.found: dict[int, Audience] = {}

    def run(self, document: nodes.document) -> None:
        self.page = self.page if self.page.products else self.source.everyone
        if self.source.phrases or any(self.source.lines.values()):
            self._measure(document, self.page)
            self._label_children(document, self.page)
        self._note_definitions(document)
        if self.page != self.source.everyone:
            label = self._label(self.page, self.source.everyone)
            put_at_top(document, nodes.paragraph("", "", label, classes=["npu-labels"]))

    def _measure(self, node: nodes.Element, inherited: Audience) -> None:
        """Take out the marks, and find who sees anything of each node."""
        is_block = node.parent is not None and not isinstance(node.parent, nodes.TextElement)
        if (
            node.line
            and node.source
            and (is_block or not isinstance(node, nodes.Inline | nodes.document))
        ):
            inherited = self.page & self.reading.audience_at(node.source, node.line)
        children: list[nodes.Node] = []
        for child in node.children:
            if isinstance(child, nodes.Element):
                self._measure(child, inherited)
                children.append(child)
            else:
                children += self._pieces(str(child), child, inherited)
        node[:] = children
        seen = [self.found[id(child)] for child in children if id(child) in self.found]
        is_raw = isinstance(node, nodes.raw)
        if isinstance(node, nodes.image) or (is_raw and _SHOWS.search(node.astext())):
            seen = [reduce(and_, self.open.values(), inherited)]
        elif is_raw:
            seen = []
        if seen and not isinstance(node, _UNSEEN):
            self.found[id(node)] = reduce(or_, seen)

    def _pieces(self, text: str, node: nodes.Node, audience: Audience) -> Iterator[nodes.Node]:
        position = 0
        for mark in (*MARK.finditer(text), None):
            piece = text[position : mark.start() if mark else None]
            if piece:
                yield (made := node if piece == text else nodes.Text(piece))
                if says_something(piece):
                    self.found[id(made)] = reduce(and_, self.open.values(), audience)
            if mark:
                position, number = mark.end(), mark_number(mark)
                if mark[1] and number < len(self.source.phrases):
                    self.open[number] = self.source.phrases[number]
                else:
                    self.open.pop(number, None)

    def _label_children(self, parent: nodes.Element, context: Audience) -> None:
        if isinstance(parent, _OPAQUE):
            return
        if isinstance(parent, nodes.TextElement):
            self._label_phrases(parent, context)
            return
        previous = None
        for child in [child for child in parent.children if isinstance(child, nodes.Element)]:
            audience = self.found.get(id(child))
            if audience is None or isinstance(child, nodes.title):
                continue
            if self._says_nothing(audience, context) or not self._stands_together(child, audience):
                audience = context
            else:
                child["classes"].append("npu-when")
            self._label_children(child, audience)
            # A run of blocks is one passage, but items and rows are read one by one.
            is_continued = audience == previous and not isinstance(
                child, nodes.Part | nodes.section
            )
            if audience != context and not is_continued and not self._names(child, audience):
                _attach(self._label(audience, context), child)
            previous = audience

    def _says_nothing(self, audience: Audience, context: Audience) -> bool:
        """Return whether its label would only tell of products that are not published."""
        return not (self._shown(audience, context)[0] or audience.needs - context.needs)

    def _shown(self, audience: Audience, context: Audience) -> tuple[list[Product], bool]:
        """Return the products that a label names, and whether it names those that lack the text."""
        lacking = context.products - audience.products
        is_inverse = 0 < len(lacking) <= 2 and len(audience.products) > 5
        ids = (lacking if is_inverse else audience.products) & self.published
        return [
            p for p in self.build.target.catalog.products if lacking and p.id in ids
        ], is_inverse

    def _stands_together(self, node: nodes.Element, audience: Audience) -> bool:
        """Return whether one label says more than those of its children would."""
        if isinstance(node, _FRAMES):
            return False
        parts = list(node.findall(nodes.row)) if isinstance(node, nodes.table) else node.children
        seen = [self.found[id(part)] for part in parts if id(part) in self.found]
        if isinstance(node, _LISTS):
            return len(seen) > _SHORT_LIST and set(seen) == {audience}
        return not seen or seen[0] == audience

    def _label_phrases(self, parent: nodes.TextElement, context: Audience) -> None:
        audiences = [self.found.get(id(child)) for child in parent.children]
        # A break or a space belongs to the phrase that lies on both its sides.
        known = [(index, audience) for index, audience in enumerate(audiences) if audience]
        for (start, before), (end, after) in pairwise(known):
            audiences[start:end] = [
                before,
                *[before if before == after else None] * (end - start - 1),
            ]
        children: list[nodes.Node] = []
        for audience, group in groupby(
            zip(audiences, parent.children, strict=True), lambda p: p[0]
        ):
            run = [child for _audience, child in group]
            for child in run:
                if isinstance(child, nodes.Element):
                    self._label_children(child, audience or context)
            if audience is None or self._says_nothing(audience, context):
                children += run
                continue
            children.append(phrase := nodes.inline("", "", *run, classes=["npu-when"]))
            phrase.parent = parent
            if not self._names(phrase, audience):
                phrase.insert(0, self._label(audience, context))
        parent[:] = children

    def _names(self, node: nodes.Element, audience: Audience) -> bool:
        """Return whether it names its products itself, as a support list or a product cell does."""
        catalog, text = self.build.target.catalog, node.astext()
        if audience.needs or len(text) > 400 or {*catalog.named_in(text)} != audience.products:
            return False
        while (parent := node.parent) is not None and not isinstance(node, nodes.section):
            node = parent
        is_support = isinstance(node, nodes.section) and HEADING.search(node[0].astext())
        return bool(is_support) or catalog.is_product_list(text)

    def _label(self, audience: Audience, context: Audience) -> nodes.inline:
        shown, is_inverse = self._shown(audience, context)
        text = ", ".join(product.id for product in shown)
        words = [
            _("not %s") % text if is_inverse and text else text,
            *sorted(map(str, audience.needs - context.needs)),
        ]
        text = "; ".join(filter(None, words))
        names = ", ".join(product.title(self.language) for product in shown)
        is_explained = self.is_html and names
        # The brackets are for the builders that have no style sheet.
        return nodes.inline(
            "",
            "",
            nodes.inline("", "[", classes=["npu-bracket"]),
            nodes.abbreviation("", text, **({"explanation": names} if is_explained else {})),
            nodes.inline("", "] ", classes=["npu-bracket"]),
            classes=["npu-label"],
        )

    def _note_definitions(self, document: nodes.document) -> None:
        for node in document.findall(nodes.Element):
            is_object = isinstance(node, addnodes.desc_signature)
            names = [node.get("fullname")] if is_object else node["names"]
            for name in filter(None, names):
                if is_object or document.nametypes.get(name):
                    audience = self.found.get(id(node), self.page) & Audience(self.published)
                    self.record.definitions.setdefault(name.lower(), []).append(audience)


def _attach(label: nodes.inline, node: nodes.Element) -> None:
    if isinstance(node, nodes.section):
        node.insert(1, nodes.paragraph("", "", label, classes=["npu-labels"]))
    elif isinstance(node, nodes.TextElement) and not isinstance(node, _OPAQUE):
        node.insert(0, label)
    elif isinstance(node, nodes.entry) and not node.children:
        node.append(nodes.paragraph("", "", label))
    elif isinstance(node, nodes.Part) and node.children:
        shown = (
            c for c in node.children if isinstance(c, nodes.Element) and not isinstance(c, _UNSEEN)
        )
        _attach(label, next(shown, node.children[0]))  # type: ignore[arg-type]
    else:
        node.parent.insert(
            node.parent.index(node), nodes.paragraph("", "", label, classes=["npu-labels"])
        )


def put_at_top(document: nodes.document, node: nodes.Element) -> None:
    """Insert a node under the page's title, or first if the page does not start with one."""
    first = next((child for child in document.children if not isinstance(child, _UNSEEN)), None)
    if isinstance(first, nodes.section):
        first.insert(1, node)
    else:
        document.insert(0, node)
