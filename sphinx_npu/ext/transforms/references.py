"""Links between pages: to anchors of any kind, to what the filter took, and to nothing."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.errors import NoUri
from sphinx.transforms import SphinxTransform
from sphinx.transforms.post_transforms import SphinxPostTransform
from sphinx.util import docname_join
from sphinx.util.nodes import clean_astext, make_refnode

from sphinx_npu.ext.domain import OPTIONAL_LINK, NpuDomain
from sphinx_npu.ext.reading.locating import Locator
from sphinx_npu.ext.state import Destination, LinkUse
from sphinx_npu.ext.transforms.addresses import OURS
from sphinx_npu.findings import Code, Finding
from sphinx_npu.index.anchors import bare, label_key, last_name
from sphinx_npu.index.link_faults import FILTERED, NO_ANCHOR, NO_PAGE, LinkFault
from sphinx_npu.markdown.renderer import ALIASES


@dataclass(frozen=True)
class Resolution:
    """What a link becomes: a link to a page and an anchor, or without a page, plain text."""

    page: str | None = None
    anchor: str = ""
    fault: LinkFault | None = None

    def message(self, written: str, product: str) -> str:
        assert self.fault is not None
        cause = self.fault.message(written, product * (self.fault.code is Code.LINK_FILTERED))
        return f"{cause}; it becomes {'a link to the page' if self.page else 'plain text'}"


class UnlinkWhileReading(SphinxTransform):
    """Makes plain text of the `name_` references and downloads that lead to withheld text."""

    default_priority = 200  # Before docutils resolves references.

    def apply(self, **kwargs: Any) -> None:
        build, locator = NpuDomain.of(self.env).build, Locator(self.env)
        for node in list(self.document.findall(nodes.reference)):
            if isinstance(node, addnodes.download_reference):
                written = node["reftarget"]
                file = build.sources.resolver.file(self.env.docname, written)
                filtered = build.sources.resolver.page_at(file) in build.tree.withheld
            elif (written := node.get("refname")) and written not in self.document.nameids:
                filtered = _is_hidden(build.judge.of_anchor(self.env.docname, written))
            else:
                continue
            if filtered:
                message = Resolution(fault=FILTERED).message(written, build.target.label)
                locator.report(locator.link(node, written), Code.LINK_FILTERED, message)
                node.parent.replace(node, nodes.Text(node.astext()))


class ResolveLinks(SphinxPostTransform):
    """Resolves the links to our anchors, and makes plain text of those that lead nowhere."""

    default_priority = 5  # Before MyST's resolver and Sphinx's.

    def run(self, **kwargs: Any) -> None:
        parent, place = None, 0
        for node in list(self.document.findall(addnodes.pending_xref)):
            origin = node.get("refdoc", self.env.docname)
            destination = destination_of(node, origin, self.config.nitpicky)
            result = destination and resolve(self.env, destination, origin)
            if NpuDomain.of(self.env).build.is_stock_gettext and node["reftype"] == "myst":
                result = Resolution()  # Its anchor may lie in HTML that was not read.
            if result and not self._is_left_to_myst(node, result):
                replacement = self._replacement(node, origin, result)
                replacement.update_basic_atts(node)
                # `replace_self` would look for each link from the start of its paragraph.
                is_later = node.parent is parent
                parent, place = node.parent, node.parent.index(node, place * is_later)
                parent[place] = replacement

    def _is_left_to_myst(self, node: nodes.Element, result: Resolution) -> bool:
        """Return whether MyST finds the target too, and so can give an empty link its title."""
        if OURS in node.attributes or result.fault or result.page is None:
            return False
        slugs = self.env.metadata[result.page].get("myst_slugs", {})
        written = node.get("reftargetid") or ""
        is_slug = written in slugs and slugs[written][1] == result.anchor
        is_label = label_key(written) in NpuDomain.of(self.env).build.visible_names
        return is_slug or "reflocalid" in node or (is_label and not node.get("refexplicit"))

    def _replacement(self, node: nodes.Element, origin: str, result: Resolution) -> nodes.Element:
        if result.page is None:
            return as_plain_text(node)
        text = as_plain_text(node, clean_astext(self.env.titles[result.page]))
        builder = NpuDomain.of(self.env).build.builder
        try:
            return make_refnode(builder, origin, result.page, result.anchor, text)
        except NoUri:
            return text


def as_plain_text(link: nodes.Element, title: str | None = None) -> nodes.inline:
    """Return a link's own text, or else the title, or else its address."""
    if link.get("refexplicit") and link[0].children:
        return nodes.inline("", "", *link[0].children)
    return nodes.inline("", _written(link) if title is None else title)


def destination_of(node: nodes.Element, origin: str, nitpicky: bool) -> Destination | None:
    """Return where a cross-reference may lead, or None if nobody would report it missing."""
    kind, target, is_ours = node.get("reftype"), node.get("reftarget", ""), OURS in node.attributes
    if kind == "myst" and node.get("refdomain") == "doc":
        return Destination(target, node.get("reftargetid"), is_ours=is_ours)
    if kind == "doc":
        return Destination(docname_join(origin, target))
    if kind in {"myst", "any"}:
        page, _, anchor = target.partition("#")
        page = docname_join(origin, page.removesuffix(".html"))
        return Destination(page, anchor, target, is_ours)
    # Sphinx says nothing of a missing API object either, unless it is nitpicky.
    is_reported = (node.get("refwarn") or nitpicky) and not node.get(OPTIONAL_LINK)
    return Destination(name=target) if is_reported else None


def resolve(env: BuildEnvironment, destination: Destination, origin: str) -> Resolution | None:
    """Find a destination among the pages, or else why it is missing. None leaves it to Sphinx."""
    domain = NpuDomain.of(env)
    page, anchor, name = destination.page, destination.anchor, destination.name
    if destination.is_ours and name and (found := domain.pages[origin].anchors.get(name)):
        return Resolution(origin, found)
    if name and label_key(name) in domain.build.visible_names:
        return None
    if page in domain.build.tree.withheld:
        return Resolution(fault=FILTERED)
    if page in env.all_docs:
        return _resolve_anchor(domain, page, anchor, origin, destination) if anchor else None
    if name is None:
        return Resolution(fault=NO_PAGE) if destination.is_ours else None

    local = _resolve_anchor(domain, origin, name, origin, destination) if page else None
    if local and local.fault != NO_ANCHOR:
        return local
    for spelling in (name, last_name(name)):
        home, fault = domain.build.judge.of_name(spelling, origin)
        if _is_hidden(fault):
            return Resolution(home if home != origin and home in env.all_docs else None, "", fault)
    return local


def _resolve_anchor(
    domain: NpuDomain, page: str, anchor: str, origin: str, destination: Destination
) -> Resolution | None:
    record, fallback = domain.pages[page], page if page != origin else None
    if found := record.anchors.get(anchor):
        return Resolution(page, found)
    if page in domain.build.sources.pages and _is_hidden(
        domain.build.judge.of_anchor(page, anchor)
    ):
        return Resolution(fallback, fault=FILTERED)
    is_cut = domain.build.tree.lacking_apis(page) and not _similar_anchor(domain, page, anchor)
    if is_cut and domain.build.judge.of_anchor(page, anchor) is None:
        return Resolution()  # The user asked to leave that API out, and cannot fix the link.
    if not destination.is_ours:
        return None
    if (found := _similar_anchor(domain, page, anchor)) or anchor.lower() == "top":
        return Resolution(page, found or "")
    return Resolution(fallback, fault=NO_ANCHOR)


def _is_hidden(fault: LinkFault | None) -> bool:
    """Return whether the source has it, but for no product of this build."""
    return fault == FILTERED


def _similar_anchor(domain: NpuDomain, page: str, name: str) -> str | None:
    similar = domain.build.bare_anchors
    if page not in similar:
        anchors = reversed(domain.pages[page].anchors.items())
        similar[page] = {bare(each): id_ for each, id_ in anchors} | {"": ""}
    return similar[page].get(bare(name))


def _written(node: nodes.Element) -> str:
    parts = node.get("reftarget"), node.get("reftargetid")
    return node.get(OURS) or "#".join(filter(None, parts))


def record_anchors(app: Sphinx, doctree: nodes.document) -> None:
    """Record the id that each name after a `#` stands for in this page."""
    ids: dict[str, str] = {}
    aliases: dict[str, str] = {}
    for node in doctree.findall(nodes.Element):
        for name, id_ in node.attributes.pop(ALIASES, {}).items():
            aliases.setdefault(name, id_)
        ids.update((id_, id_) for id_ in node["ids"])
    domain = NpuDomain.of(app.env)
    domain.pages[app.env.docname].anchors = aliases | ids
    domain.build.bare_anchors.pop(app.env.docname, None)


def record_links(app: Sphinx, doctree: nodes.document) -> None:
    """Record the page's links, which are checked once every page is read."""
    locator = Locator(app.env)
    for node in doctree.findall(addnodes.pending_xref):
        if destination := destination_of(node, app.env.docname, app.config.nitpicky):
            written = _written(node)
            locator.record.links.append(LinkUse(destination, written, *locator.link(node, written)))


def check_links(app: Sphinx, env: BuildEnvironment) -> None:
    """Report each recorded link that leads nowhere for the target."""
    domain = NpuDomain.of(env)
    build = domain.build
    build.objects = sorted(
        (d.name, *item) for d in env.domains.values() for item in d.get_objects()
    )
    names = {name for _, name, *_ in build.objects} - env.all_docs.keys()
    build.visible_names = {label_key(n) for name in names for n in (name, last_name(name))}

    build.dead_links, build.bare_anchors = {}, {}
    for origin, record in domain.pages.items():
        for link in record.links:
            result = resolve(env, link.destination, origin)
            if result and result.fault == NO_ANCHOR and "#" not in link.written:
                result = Resolution(fault=NO_PAGE)  # A bare word, tried as a label last.
            if not (result and result.fault) or (
                result.fault == NO_ANCHOR and build.is_stock_gettext
            ):
                continue
            message = result.message(link.written, build.target.label)
            build.dead_links.setdefault(origin, []).append(f"{message} {result.page}")
            # The user asked to leave those pages out, and cannot fix the links to them.
            is_wanted = link.destination.page not in build.tree.unsupported
            if is_wanted and build.judge.concerned(result.fault.code, link.written, origin):
                code = result.fault.code
                cause = build.judge.cause(result.fault, link.written, origin)
                build.findings.append(Finding(link.path, link.line, code, message, cause=cause))
