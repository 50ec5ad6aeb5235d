"""Links to pages and places that the target does not see."""

from __future__ import annotations

import posixpath
from collections import Counter
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.errors import NoUri
from sphinx.transforms import SphinxTransform
from sphinx.transforms.post_transforms import SphinxPostTransform
from sphinx.util import docname_join
from sphinx.util.nodes import clean_astext, make_refnode

from sphinx_npu.ext.domain import NpuDomain
from sphinx_npu.ext.state import Destination, Link, Reading, digest
from sphinx_npu.findings import Code, Finding
from sphinx_npu.markers.anchors import labels, last_name, normalised

#: How far below its paragraph's first line a link is looked for.
_PARAGRAPH_LINES = 200


def setup_links(app: Sphinx) -> None:
    app.add_transform(UnlinkWhileReading)
    app.add_post_transform(UnlinkFiltered)
    app.connect("doctree-read", _record_links)
    app.connect("env-updated", _check_links)


class UnlinkWhileReading(SphinxTransform):
    """The two kinds of link that are resolved within one page: `name_`, and downloads."""

    default_priority = 200  # Before docutils resolves references.

    def apply(self, **kwargs: Any) -> None:
        domain = NpuDomain.of(self.env)
        record, tree = domain.pages[self.env.docname], domain.build.tree
        locator = _Locator(domain.build.reading)
        for node in list(self.document.findall(nodes.reference)):
            if isinstance(node, addnodes.download_reference):
                written = node["reftarget"]
                file = tree.sources.file(self.env.docname, written)
                filtered = tree.sources.page_at.get(file) in tree.withheld
            elif written := node.get("refname"):
                is_defined = written in self.document.nameids
                filtered = not is_defined and digest(written) in record.hidden_anchors
            else:
                continue
            if filtered:
                message = _message(written, None, domain.build.target.label)
                record.findings.append(
                    Finding(*locator.locate(node, written), Code.LINK_FILTERED, message)
                )
                node.parent.replace(node, nodes.Text(node.astext()))


class UnlinkFiltered(SphinxPostTransform):
    default_priority = 5  # Before MyST's resolver and Sphinx's.

    def run(self, **kwargs: Any) -> None:
        for node in list(self.document.findall(addnodes.pending_xref)):
            origin = node.get("refdoc", self.env.docname)
            destination = _destination(node, origin, self.config.nitpicky)
            if destination and (page := _filtered_page(self.env, destination, origin)):
                node.replace_self(self._replacement(node, origin, page))

    def _replacement(self, node: addnodes.pending_xref, origin: str, page: str) -> nodes.Element:
        has_own_text = node.get("refexplicit") and node.astext()
        content = node[0].children if has_own_text else [nodes.Text(_written(node))]
        text = nodes.inline("", "", *content)
        if page == origin or page not in self.env.all_docs:
            return text
        if not has_own_text:
            text = nodes.inline("", clean_astext(self.env.titles[page]))
        try:
            return make_refnode(NpuDomain.of(self.env).build.builder, origin, page, "", text)
        except NoUri:
            return text


def _destination(node: addnodes.pending_xref, origin: str, nitpicky: bool) -> Destination | None:
    kind, target = node.get("reftype"), node.get("reftarget", "")
    if kind == "myst" and node.get("refdomain") == "doc":
        return Destination(page=target, anchor=node.get("reftargetid"))
    if kind == "doc":
        return Destination(page=docname_join(origin, target))
    if kind in {"myst", "any"}:
        page, _, anchor = target.partition("#")
        return Destination(docname_join(origin, page.removesuffix(".html")), anchor, target)
    # Sphinx says nothing of a missing API object either, unless it is nitpicky.
    return Destination(name=target) if node.get("refwarn") or nitpicky else None


def _filtered_page(env: BuildEnvironment, destination: Destination, origin: str) -> str | None:
    """The page in which the destination would lie, if the filter took it away."""
    domain = NpuDomain.of(env)
    page, anchor, name = destination.page, destination.anchor, destination.name

    def hides(page: str | None, anchor: str) -> bool:
        record = domain.pages.get(page or "")
        return record is not None and digest(normalised(anchor)) in record.hidden_anchors

    if name and normalised(name) in domain.build.visible_names:
        return None
    if page in domain.build.tree.withheld or (anchor and hides(page, anchor)):
        return page
    if name is None or page in env.all_docs:
        return None
    if page is not None and hides(origin, name):
        return origin
    pages = domain.build.label_pages
    return pages.get(digest(normalised(name))) or pages.get(digest(normalised(last_name(name))))


def _written(node: addnodes.pending_xref) -> str:
    return "#".join(filter(None, (node.get("reftarget"), node.get("reftargetid"))))


def _message(written: str, page: str | None, target: str) -> str:
    becomes = f"a link to the page {page}" if page else "plain text"
    return f"the link to {written!r} leads to text that is not for {target}; it becomes {becomes}"


class _Locator:
    """The parsers give a link the first line of its paragraph. This finds its own."""

    def __init__(self, reading: Reading | None) -> None:
        assert reading is not None
        self.reading = reading
        self.lines: dict[Path, list[str]] = {}
        self.seen: Counter[tuple[Path, int, str]] = Counter()

    def locate(self, node: nodes.Element, written: str) -> tuple[str, int]:
        while node.line is None and node.parent is not None:
            node = node.parent
        path, first = self.reading.original(node.source), node.line or 1
        if path not in self.lines:
            selection = self.reading.filtered.files.get(path)
            self.lines[path] = selection.text.split("\n") if selection else []
        needle = posixpath.basename(written).rpartition("#")[2].lower()
        earlier = self.seen[path, first, needle]
        self.seen[path, first, needle] += 1
        for index in range(first - 1, min(first + _PARAGRAPH_LINES, len(self.lines[path]))):
            line = unquote(self.lines[path][index]).lower()
            earlier -= sum(line.count(f"{needle}{end}") for end in ".)>`_#")
            if earlier < 0:
                return self.reading.locate(node.source, index + 1)
            if not line.strip():
                break
        return self.reading.locate(node.source, first)


def _record_links(app: Sphinx, doctree: nodes.document) -> None:
    domain, docname = NpuDomain.of(app.env), app.env.docname
    locator = _Locator(domain.build.reading)
    for node in doctree.findall(addnodes.pending_xref):
        if destination := _destination(node, docname, app.config.nitpicky):
            written = _written(node)
            link = Link(destination, written, *locator.locate(node, written))
            domain.pages[docname].links.append(link)


def _check_links(app: Sphinx, env: BuildEnvironment) -> None:
    domain = NpuDomain.of(env)
    build, sources = domain.build, domain.build.tree.sources
    build.label_pages = {
        digest(label): page
        for page in sorted(build.tree.withheld)
        for label in labels(sources.text_or_nothing(sources.pages[page]))
    }
    for page, record in sorted(domain.pages.items()):
        build.label_pages |= dict.fromkeys(record.hidden_labels, page)
    names = {name for each in env.domains.values() for name, *_ in each.get_objects()}
    names -= env.all_docs.keys()
    build.visible_names = {normalised(n) for name in names for n in (name, last_name(name))}

    for origin, record in domain.pages.items():
        for link in record.links:
            if home := _filtered_page(env, link.destination, origin):
                linked = home if home != origin and home in env.all_docs else None
                message = _message(link.written, linked, build.target.label)
                build.findings.append(Finding(link.path, link.line, Code.LINK_FILTERED, message))
                record.conditional = True
