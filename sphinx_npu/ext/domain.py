"""The `npu` domain: it stores the pages' records, and lists operators and options as objects."""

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

from sphinx_npu.ext.state import Build, PageState

_ = get_translation("sphinx_npu")

#: The attribute of a generated link, which is plain text where its operator has no entry.
OPTIONAL_LINK = "npu_optional"


class NpuDomain(Domain):
    """Holds each page's state and the running `Build`, and resolves operators and options."""

    name = "npu"
    label = "NPU"
    object_types: ClassVar[dict[str, ObjType]] = {
        "operator": ObjType(_("operator"), "obj", "op"),
        "option": ObjType(_("option"), "obj", "option"),
    }
    roles: ClassVar[dict[str, Any]] = {"obj": XRefRole(warn_dangling=True)}
    initial_data: ClassVar[dict[str, Any]] = {
        "pages": defaultdict(PageState),
        "fillings": {},
        "reader": "",
    }

    #: Here because directives can reach a domain, and Sphinx pickles only its `data`.
    build: Build

    @classmethod
    def of(cls, env: BuildEnvironment) -> NpuDomain:
        return cast(NpuDomain, env.get_domain(cls.name))

    @property
    def pages(self) -> defaultdict[str, PageState]:
        return cast("defaultdict[str, PageState]", self.data["pages"])

    @property
    def fillings(self) -> dict[str, list[list[nodes.Node]]]:
        """What this product puts into each gap of a shared page, by `PageState.filling`."""
        return cast("dict[str, list[list[nodes.Node]]]", self.data["fillings"])

    def clear_doc(self, docname: str) -> None:
        self.pages.pop(docname, None)

    def merge_domaindata(self, docnames: Set[str], otherdata: dict[str, Any]) -> None:
        self.pages.update({docname: otherdata["pages"][docname] for docname in docnames})

    def entries(self, kind: str) -> dict[str, tuple[str, str]]:
        """Map each operator or option to its page and anchor. Of several entries the first wins."""
        found: dict[str, tuple[str, str]] = {}
        for docname, record in sorted(self.pages.items()):
            options = [(entry.option.name, entry.anchor) for entry in record.options]
            for name, anchor in options if kind == "option" else record.entries.items():
                found.setdefault(name, (docname, anchor))
        return found

    def get_objects(self) -> Iterator[tuple[str, str, str, str, str, int]]:
        for kind in self.object_types:
            for name, (docname, anchor) in sorted(self.entries(kind).items()):
                yield name, name, kind, docname, anchor, 1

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
        found = []
        for kind, role in (("operator", "npu:op"), ("option", "npu:option")):
            if place := self.entries(kind).get(target):
                found.append((role, make_refnode(builder, fromdocname, *place, contnode, target)))
        return found
