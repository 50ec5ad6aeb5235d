"""A link to a file that is included on the same page leads to that part of the page."""

from __future__ import annotations

from pathlib import Path
from typing import Any
from urllib.parse import unquote

from docutils import nodes
from sphinx import addnodes

from sphinx_npu.ext.transforms.addresses import OURS, AddressTransform
from sphinx_npu.ext.transforms.references import Resolution
from sphinx_npu.index.anchors import bare
from sphinx_npu.markdown.renderer import ALIASES


class LinkIncludedFiles(AddressTransform):
    """Points each link to an included file at that file's part of the page."""

    default_priority = 140  # Before addresses are looked for among the files.

    def apply(self, **kwargs: Any) -> None:
        if not self.locator.reading.filtered.included_at:
            return
        #: For each file, the id that each `bare` name in it stands for, and its first node.
        self.anchors: dict[Path, dict[str, str]] = {}
        self.first: dict[Path, nodes.Element] = {}
        links = []
        for node in self.document.findall(nodes.Element, include_self=False):
            file = self.locator.file(node)
            self.first.setdefault(file, node)
            for name, id_ in node.attributes.get(ALIASES, {}).items():
                self.anchors.setdefault(file, {}).setdefault(bare(name), id_)
            if node.get("reftype") in {"myst", "doc"}:
                links.append((node, file))
        for link, source in links:
            address = link["reftarget"] if link["reftype"] == "doc" else link.rawsource
            if part := self.build.judge.included_file(self.env.docname, source, address):
                link.replace_self(self._link_to(part, link, unquote(address)))

    def _link_to(self, file: Path, link: nodes.Element, address: str) -> nodes.Element:
        page, anchor = self.env.docname, address.partition("#")[2]
        text = nodes.inline("", "", *link[0].children)
        if anchor:  # Another part may have a heading of the same name.
            anchor = self.anchors.get(file, {}).get(bare(anchor), anchor)
        elif file in self.first:
            anchor = self._id_of(self.first[file])
        elif fault := self.build.judge.of_included(page, file, ""):
            message = Resolution(fault=fault).message(address, self.build.target.label)
            self.locator.report(self.locator.link(link, address), fault.code, message)
            return text
        new = addnodes.pending_xref("", text, refdomain="doc", reftype="myst", reftarget=page)
        new.attributes |= {OURS: address, "refdoc": page, "reftargetid": anchor or None}
        new["refexplicit"], new.source, new.line = link.get("refexplicit"), link.source, link.line
        return new

    def _id_of(self, node: nodes.Element) -> str:
        if not node["ids"]:
            # LaTeX labels few kinds of node, but any target.
            target = self.first[self.locator.file(node)] = nodes.target()
            node.parent.insert(node.parent.index(node), target)
            return self.document.set_id(target)
        return str(node["ids"][0])
