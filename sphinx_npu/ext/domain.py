"""The `npu` domain: it stores the pages' records, and lists the operators as objects."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Set
from typing import Any, ClassVar, cast

from docutils import nodes
from sphinx.addnodes import pending_xref
from sphinx.builders import Builder
from sphinx.domains import Domain, ObjType
from sphinx.environment import BuildEnvironment
from sphinx.errors import NoUri
from sphinx.locale import get_translation
from sphinx.roles import XRefRole
from sphinx.util.nodes import make_refnode

from sphinx_npu.ext.state import Build, PageRecord

_ = get_translation("sphinx_npu")

#: The attribute of a generated link, which is plain text where its operator has no entry.
OPTIONAL_LINK = "npu_optional"


class NpuDomain(Domain):
    name = "npu"
    label = "NPU"
    object_types: ClassVar[dict[str, ObjType]] = {"operator": ObjType(_("operator"), "obj", "op")}
    roles: ClassVar[dict[str, Any]] = {"obj": XRefRole(warn_dangling=True)}
    initial_data: ClassVar[dict[str, Any]] = {"pages": defaultdict(PageRecord), "reader": ""}

    #: Here because directives can reach a domain, and Sphinx pickles only its `data`.
    build: Build

    @classmethod
    def of(cls, env: BuildEnvironment) -> NpuDomain:
        return cast(NpuDomain, env.get_domain(cls.name))

    @property
    def pages(self) -> defaultdict[str, PageRecord]:
        return cast("defaultdict[str, PageRecord]", self.data["pages"])

    def clear_doc(self, docname: str) -> None:
        self.pages.pop(docname, None)

    def merge_domaindata(self, docnames: Set[str], otherdata: dict[str, Any]) -> None:
        self.pages.update({docname: otherdata["pages"][docname] for docname in docnames})

    def entries(self) -> dict[str, tuple[str, str]]:
        """The page and anchor of each operator. Of several entries the first counts."""
        return {
            name: (docname, anchor)
            for docname in sorted(self.pages, reverse=True)
            for name, anchor in self.pages[docname].entries.items()
        }

    def get_objects(self) -> Iterator[tuple[str, str, str, str, str, int]]:
        for name, (docname, anchor) in sorted(self.entries().items()):
            yield name, name, "operator", docname, anchor, 1

    def resolve_xref(
        self,
        env: BuildEnvironment,
        fromdocname: str,
        builder: Builder,
        typ: str,
        target: str,
        node: pending_xref,
        contnode: nodes.Element,
    ) -> nodes.reference | None:
        found = self.resolve_any_xref(env, fromdocname, builder, target, node, contnode)
        if not found and node.get(OPTIONAL_LINK):
            raise NoUri  # Sphinx then keeps the text, and says nothing.
        return found[0][1] if found else None

    def resolve_any_xref(
        self,
        env: BuildEnvironment,
        fromdocname: str,
        builder: Builder,
        target: str,
        node: pending_xref,
        contnode: nodes.Element,
    ) -> list[tuple[str, nodes.reference]]:
        if not any(target in record.entries for record in self.pages.values()):
            return []
        docname, anchor = self.entries()[target]
        return [("npu:op", make_refnode(builder, fromdocname, docname, anchor, contnode, target))]
