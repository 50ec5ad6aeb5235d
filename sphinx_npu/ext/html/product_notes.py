"""In a product's view, bring what a page's notes and the host code say into its tables."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from html import escape, unescape
from typing import TYPE_CHECKING, Any

from markupsafe import Markup
from selectolax.lexbor import LexborHTMLParser, LexborNode
from sphinx.application import Sphinx

from sphinx_npu.ext.domain import NpuDomain, _
from sphinx_npu.ext.state import SITE_BUILDERS, Build
from sphinx_npu.findings import Code, Finding
from sphinx_npu.ledger import Record
from sphinx_npu.markdown.document import words
from sphinx_npu.markdown.support_section import HEADING
from sphinx_npu.messages import translated
from sphinx_npu.products.catalog import Catalog

if TYPE_CHECKING:
    from sphinx_npu.audit.aclnn.cells import Cell

_WORD = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_LEAD = re.compile(
    r"<(?:li|p)\b[^<>]*>((?:[^<:：\n]|</?(?:span|strong|em|a)\b[^<>]*>){3,400})[:：]"
)
_TAG = re.compile(r"<[^<>]*>")
_OF_TENSOR = re.compile(r"(?P<name>\w+): (?P<dtype>\w+)|(?P<aspect>rank|format)s of (?P<of>\w+)")
_CODES = {"dtype": Code.HOST_DTYPE, "rank": Code.HOST_RANK, "format": Code.HOST_FORMAT}


def note_refusals(app: Sphinx, env: object) -> None:
    """Sort by page what the host code refuses of the tables, unless a writer has silenced it."""
    build = NpuDomain.of(app.env).build
    build.refusals = defaultdict(list)
    for record in build.statements.ledger.failures("host") if build.target.product else ():
        if subject := _OF_TENSOR.fullmatch(record.subject):
            finding = Finding(record.path, record.line, _CODES[subject["aspect"] or "dtype"], "")
            if build.suppression.wants(finding):
                build.refusals[record.path].append(record)


def refusals_of(build: Build, page: str) -> list[Record]:
    return build.refusals.get(str(build.sources.pages.get(page)), [])


def annotate(
    app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: object
) -> None:
    """Strike denied dtypes, note refused ones, and fold the notes for other products.

    It works on the page's HTML, so products still share bodies, and raw tables count too.
    """
    build = NpuDomain.of(app.env).build
    product, is_page = build.target.product, page in build.sources.pages and "body" in context
    if not (product and is_page and app.builder.name in SITE_BUILDERS):
        return
    catalog, refusals = build.target.catalog, refusals_of(build, page)
    # The notice at the top of an unsupported page says it all.
    is_supported = (NpuDomain.of(app.env).pages[page].support or {}).get(product.id, True)
    cells = build.statements.cells(page).get(product.id, []) if is_supported else []
    leads = (_products_leading(catalog, each) for each in _LEAD.findall(context["body"]))
    has_others = any(named and product.id not in named for named in leads)
    if has_others or refusals or any(cell.denied for cell in cells):
        html = LexborHTMLParser(f"<body>{context['body']}")
        assert html.body is not None
        _mark_cells(html.body, cells, refusals, build.language)
        for lead, nodes in list(_notes_for_others(html.body, catalog, product.id)):
            _fold(lead, nodes)
        context["body"] = html.body.inner_html


def _mark_cells(
    body: LexborNode, cells: Sequence[Cell], refusals: Sequence[Record], language: str
) -> None:
    by_content: dict[tuple[str, tuple[str, ...]], list[LexborNode]] = defaultdict(list)
    for row in body.css("tr"):
        own = [child for child in row.iter() if child.tag in {"td", "th"}]
        name = _WORD.search(own[0].text()) if own else None
        for each in own[1:] if name else ():
            by_content[name[0] if name else "", _words_of(each)].append(each)
    for cell in cells:
        for node in by_content[cell.name, cell.words][cell.repeat : cell.repeat + 1]:
            _strike(body, node, cell)
            for refused, reason in _refused(cell, refusals).items():
                text = _("The operator's code refuses %s on this product.") % refused
                remark = Markup('<p class="npu-refused" title="{}">{}</p>')
                node.insert_child(_parsed(remark.format(translated(reason, language), text)))


def _words_of(cell: LexborNode) -> tuple[str, ...]:
    """Return a cell's words as they are read in the source, without footnote numbers."""
    return tuple(_WORD.findall(words(cell.inner_html or "")))


def _refused(cell: Cell, refusals: Sequence[Record]) -> dict[str, str]:
    """Return what the code refuses of a cell, in the page's words, with the reason."""
    from sphinx_npu.audit.aclnn.cells import values_in

    by_reason: dict[str, list[str]] = defaultdict(list)
    for record in (each for each in refusals if each.line == cell.line):
        subject = _OF_TENSOR.fullmatch(record.subject)
        assert subject is not None
        if subject["name"] == cell.name and cell.aspect == "dtype":
            named = (w for w in cell.words if values_in("dtype", w) == (subject["dtype"],))
            by_reason[record.reason] += named
        elif subject["of"] == cell.name and (subject["aspect"] == "format") == (
            cell.aspect == "format"
        ):
            some = {"rank": _("some of this row's ranks"), "format": _("some of these formats")}
            by_reason[record.reason].append(str(some[subject["aspect"]]))
    return {str(_(", ")).join(names): reason for reason, names in by_reason.items() if names}


def _strike(body: LexborNode, node: LexborNode, cell: Cell) -> None:
    from sphinx_npu.audit.aclnn.cells import values_in

    def struck(word: re.Match[str]) -> str:
        note = cell.denied.get(next(iter(values_in(cell.aspect, word[0])), ""))
        if not (note and (anchor := _anchor_of(body, node, note))):
            return word[0]
        link = Markup('<a class="npu-denied" href="#{}" title="{}"><del>{}</del></a>')
        return link.format(anchor, _("Not on this product: %s") % note.strip(), word[0])

    texts = [each for each in node.traverse(include_text=True) if each.tag == "-text"]
    for text in texts if cell.denied else ():
        parts = re.split(f"({_WORD.pattern})", text.text())
        made = "".join(_WORD.sub(struck, p) if n % 2 else escape(p) for n, p in enumerate(parts))
        if "<del>" in made:
            text.replace_with(_parsed(f"<span>{made}</span>"))


def _anchor_of(body: LexborNode, cell: LexborNode, note: str) -> str | None:
    """Return the id of the block with a note's words: in the cell's row, or else the next."""
    wanted, found, is_after = _compact(note), None, False
    for node in body.css("tr, li, p, td"):
        is_after = is_after or node.mem_id == (cell.parent or cell).mem_id
        is_leaf = node.tag == "p" or (node.tag != "tr" and not node.css_first("p, li li"))
        if is_leaf and wanted in _compact(words(node.html or "")):
            found = node
            if is_after:
                break
    if found and not found.id:
        found.attrs["id"] = f"npu-note-{len(body.css('[id^=npu-note-]')) + 1}"
    return found.id if found else None


def _compact(text: str) -> str:
    return "".join(re.findall(r"\w+", text))


@lru_cache(maxsize=4096)
def _products_leading(catalog: Catalog, html: str) -> list[str]:
    from sphinx_npu.audit.aclnn.notes import products_leading

    return products_leading(catalog, unescape(_TAG.sub("", html)))


def _notes_for_others(
    body: LexborNode, catalog: Catalog, product: str
) -> Iterator[tuple[str, list[LexborNode]]]:
    """Yield the lead and the nodes of each note that is only for other products.

    A paragraph that ends with its colon takes the next list along.
    """
    taken: set[int] = set()
    for node in body.css("li, p"):
        lead, colon, rest = re.sub("：", ":", node.text(), count=1).partition(":")
        named = _products_leading(catalog, lead) if colon and len(lead) < 400 else []
        if not named or product in named or _is_exempt(node, taken):
            continue
        nodes = list(node.iter(include_text=True)) if node.tag == "li" else [node]
        if node.tag == "p" and not rest.strip():
            following = node.next
            while following and following.tag == "-text":
                following = following.next
            nodes += [following] if following and following.tag in {"ul", "ol"} else []
        is_whole = rest.strip() or (node.tag == "p" and nodes[1:])
        text = " ".join(each.text() for each in nodes)
        if is_whole and product not in catalog.named_in(text):
            taken.update(each.mem_id for each in (node, *nodes))
            yield " ".join(lead.split()), nodes


def _is_exempt(node: LexborNode, taken: set[int]) -> bool:
    """Return whether it lies in a note that is folded, or in a support section."""
    while node.parent:
        node = node.parent
        heading = node.css_first("h1, h2, h3, h4, h5, h6") if node.tag == "section" else None
        if node.mem_id in taken or (heading and HEADING.search(heading.text().rstrip("¶#"))):
            return True
    return False


def _fold(lead: str, nodes: list[LexborNode]) -> None:
    inside = Markup("".join(node.html or "" for node in nodes))
    title = _("For other products: %s") % lead
    fold = Markup('<details class="npu-other"><summary>{}</summary>{}</details>')
    nodes[0].insert_before(_parsed(fold.format(title, inside)))
    for node in nodes:
        node.decompose()


def _parsed(html: str) -> LexborNode:
    """Parse HTML that has one element, and return that."""
    body = LexborHTMLParser(html).body
    assert body and body.child
    return body.child
