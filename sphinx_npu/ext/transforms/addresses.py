"""Look for the files that links and pictures name."""

from __future__ import annotations

from pathlib import Path
from typing import Any
from urllib.parse import unquote

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.transforms import SphinxTransform

from sphinx_npu.check.rules.site import ATTACHMENTS, pointer_findings
from sphinx_npu.ext.domain import NpuDomain, _
from sphinx_npu.ext.reading.locating import Locator
from sphinx_npu.ext.reading.staleness import link_state
from sphinx_npu.files import sphinx_path
from sphinx_npu.index.link_faults import LinkFault, exists, is_bare_word, is_lfs_pointer
from sphinx_npu.index.links import LinkKind
from sphinx_npu.markdown.renderer import ADDRESS, RAW_TAG
from sphinx_npu.markdown.urls import is_remote
from sphinx_npu.project.repository import FILE_ADDRESS
from sphinx_npu.project.resolver import Location

#: The attribute of a link whose destination is for us to find or to miss: its address.
OURS = "npu_link"


class AddressTransform(SphinxTransform):
    """Base of the transforms that look for what an address means, while a page is read."""

    def __init__(self, document: nodes.document, startnode: nodes.Node | None = None) -> None:
        super().__init__(document, startnode)
        self.build, self.locator = NpuDomain.of(self.env).build, Locator(self.env)
        self.sources, self.is_forge = self.build.sources, self.config.npu_forge

    def _locate(self, address: str) -> Location:
        """Resolve an address, and have the page read again when what lies there changes."""
        place = self.sources.resolver.link(self.env.docname, address)
        # In a forge tree, a link to a page is read alike whether or not the page exists.
        is_steady = self.is_forge and place.name and self.sources.syntax_of(place.file)
        if not is_steady and place.page not in self.build.tree.withheld:
            self.locator.record.addresses[address.partition("#")[0]] = link_state(place)
        return place

    def _report(self, node: nodes.Element, address: str, fault: LinkFault) -> None:
        place, page, judge = self.locator.link(node, address), self.env.docname, self.build.judge
        if judge.concerned(fault.code, address, page):
            cause = judge.cause(fault, address, page)
            self.locator.report(place, fault.code, fault.message(address), cause)

    def _note_pointer(self, node: nodes.Element, address: str, file: Path) -> None:
        self.env.note_dependency(file)
        self.locator.record.pointers.append((str(file), *self.locator.link(node, address)))


class ResolveAddresses(AddressTransform):
    """Points links and pictures at pages, downloads or the forge, and reports dead ones."""

    default_priority = 150  # Before anything else looks at links.

    def apply(self, **kwargs: Any) -> None:
        kinds = nodes.image | addnodes.pending_xref | addnodes.download_reference
        kinds |= nodes.reference
        found = [node for node in self.document.findall(nodes.Element) if isinstance(node, kinds)]
        # Pictures first: a link around one may be replaced by its content.
        for node in sorted(found, key=lambda node: not isinstance(node, nodes.image)):
            address, raw_tag = node.attributes.pop(ADDRESS, None), node.attributes.pop(RAW_TAG, "")
            if isinstance(node, nodes.image):
                if address is not None or self.is_forge:
                    self._picture(node, node["uri"], raw_tag)
            elif address is not None:
                self._link(node, address, raw_tag)
            elif isinstance(node, addnodes.download_reference) and self.is_forge:
                place = self._locate(address := node["reftarget"])
                if not is_remote(address) and not self.build.judge.is_inside(place):
                    node.replace_self(self._file_link(node, address, place))
            elif FILE_ADDRESS.match(node.get("refuri", "")):
                self._web_link(node, node["refuri"])
            elif node.get("reftype") == "myst":  # MyST decides by whether the file exists.
                self._locate("/" * (node.get("refdomain") == "doc") + node["reftarget"])

    def _link(self, node: nodes.Element, address: str, raw_tag: str) -> None:
        path, place = address.partition("#")[0], self._locate(address)
        page, is_source = place.page, self.sources.syntax_of(place.file)
        if path and not page and f"{place.name}/index" in self.build.generated:
            page = f"{place.name}/index"
        if is_source and place.name and not page and not exists(place.file):
            page = place.name.removesuffix(place.file.suffix)
        if not self.is_forge and not (page and is_source):
            tags = nodes.raw("", raw_tag, format="html"), nodes.raw("", "</a>", format="html")
            node.replace_self([tags[0], *node[0].children, tags[1]])
        elif page or not (path or place.anchor):
            page = page or self.env.docname
            node.attributes |= {OURS: unquote(address), "refdomain": "doc", "reftarget": page}
            node["reftargetid"] = place.anchor or None
        elif not path or is_bare_word(path, place):
            node.attributes |= {OURS: unquote(address), "refdomain": None}
            node["reftarget"] = unquote(path) or place.anchor
        else:
            node.replace_self(self._file_link(node, address, place))

    def _web_link(self, node: nodes.Element, address: str) -> None:
        """Keep a link to our own repository's page in the site, and so with the product."""
        if not (place := self.sources.resolver.link(self.env.docname, address)).is_own:
            return
        if place.page not in self.build.tree.withheld:
            self.locator.record.addresses[address.partition("#")[0]] = link_state(place)
        if place.page and self.is_forge:
            link = addnodes.pending_xref(refdoc=self.env.docname, reftype="myst", refexplicit=True)
            link.source, link.line = node.source, node.line
            link += nodes.inline("", "", *node.children)
            node.replace_self(link)
            self._link(link, address, "")
            return
        fault = self.build.judge.of_link(LinkKind.LINK, address, self.env.docname)
        if fault and not fault.keeping:
            self.env.note_reread()
            self._report(node, address, fault)

    def _file_link(self, node: nodes.Element, address: str, place: Location) -> nodes.Element:
        file, judge = place.file, self.build.judge
        content = node[0].children or [nodes.Text(unquote(address))]
        if place.anchor and self.sources.syntax_of(file) and exists(file):
            self.env.note_dependency(file)
        if fault := judge.of_file(place):
            self._report(node, address, fault)
        if exists(file) and _may_be_download(node, file) and judge.is_inside(place):
            if not is_lfs_pointer(file):
                return addnodes.download_reference("", "", *content, reftarget=f"/{place.name}")
            self._note_pointer(node, address, file)
        elif (exists(file) or not fault) and (url := self.build.project.repository.url_of(file)):
            _, hash_, fragment = address.partition("#")
            return nodes.reference("", "", *content, refuri=url + hash_ + fragment)
        return nodes.inline("", "", *content)

    def _picture(self, node: nodes.image, address: str, raw_tag: str) -> None:
        if raw_tag and not self.is_forge and (is_remote(address) or is_in_output(address)):
            node.replace_self(nodes.raw("", raw_tag, format="html"))
            return
        if is_remote(address):
            return
        is_inside = self.build.judge.is_inside(self._locate(address))
        if address.endswith(".*") and (is_inside or not self.is_forge):
            return
        place, fault = self.build.judge.of_picture(address, self.env.docname)
        if is_lfs_pointer(place.file):
            self._note_pointer(node, address, place.file)
            node.replace_self(_stand_in(node, address))
        elif not fault and exists(place.file):
            node["uri"] = sphinx_path(place.file, self.sources.root)
            node["classes"] += ["npu-picture"] if self.is_forge else []
        elif fault and self.is_forge:
            stand_in: nodes.Element = _stand_in(node, address)
            if is_inside:
                self.env.note_reread()
            elif url := self.build.project.repository.url_of(place.file):
                stand_in = nodes.inline("", "", nodes.reference("", "", stand_in, refuri=url))
            self._report(node, address, fault)
            node.replace_self(stand_in)
        elif raw_tag:
            node.replace_self(nodes.raw("", raw_tag, format="html"))


def _may_be_download(link: nodes.Element, file: Path) -> bool:
    """Return whether a link may become a download. Sphinx fails on one in a heading."""
    while isinstance(link, nodes.Inline):
        link = link.parent
    return file.suffix.lower() in ATTACHMENTS and not isinstance(link, nodes.title)


def _stand_in(node: nodes.image, address: str) -> nodes.inline:
    name = node.get("alt") or node.get("title") or Path(unquote(address)).name
    return nodes.inline("", _("Picture: %s") % name, classes=["npu-no-picture"])


def is_in_output(address: str) -> bool:
    """Return whether raw HTML names a file by its place in the output, as in `_static/a.png`."""
    return address.startswith("/") or not {"_static", "_images"}.isdisjoint(address.split("/"))


def report_pointers(app: Sphinx, env: BuildEnvironment) -> None:
    """Report the pictures that are Git LFS pointers, in one finding."""
    domain = NpuDomain.of(env)
    uses = (use for record in domain.pages.values() for use in record.pointers)
    domain.build.findings += pointer_findings(uses)
