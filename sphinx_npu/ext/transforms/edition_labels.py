"""Both editions may define one label, and each resolves its own.

Sphinx has one table of labels. The main edition's keeps its name there, and the other is `name@zh`.
"""

from __future__ import annotations

from collections import Counter
from typing import Any, cast

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.domains.std import StandardDomain
from sphinx.environment import BuildEnvironment
from sphinx.transforms.post_transforms import SphinxPostTransform

from sphinx_npu.ext.domain import NpuDomain
from sphinx_npu.ext.state import Label


def record_labels(app: Sphinx, doctree: nodes.document) -> None:
    """Note the page's labels, before a later page takes their place in Sphinx's table."""
    std, docname = _standard(app.env), app.env.docname
    titles = {name: title for name, (page, _, title) in std.labels.items() if page == docname}
    NpuDomain.of(app.env).pages[docname].labels = {
        name: Label(id_, titles.get(name))
        for name, (page, id_) in std.anonlabels.items()
        if page == docname
    }


def register_labels(app: Sphinx, env: BuildEnvironment) -> None:
    """Enter the labels of all pages anew, whichever of them were read."""
    domain, std = NpuDomain.of(env), _standard(env)
    records = {page: record.labels for page, record in domain.pages.items() if record.labels}
    suffixes = {page: _suffix(domain, page) for page in sorted(records)}
    of_main = {name for page in records if not suffixes[page] for name in records[page]}
    for table in (std.labels, std.anonlabels):
        for name, (page, *_) in list(table.items()):
            if not records.get(page, {}).keys().isdisjoint({name, name.rpartition("@")[0]}):
                del table[name]
    for page, suffix in suffixes.items():
        for name, label in records[page].items():
            key = name + suffix if name in of_main else name
            std.anonlabels[key] = page, label.id
            if label.title is not None:
                std.labels[key] = page, label.id, label.title


def is_once_in_each_edition(domain: NpuDomain, name: str) -> bool:
    """Return whether a label is defined several times only because each edition has it."""
    pages = (page for page, record in domain.pages.items() if name in record.labels)
    return list(Counter(_suffix(domain, page) for page in pages).values()) == [1, 1]


def _standard(env: BuildEnvironment) -> StandardDomain:
    return cast(StandardDomain, env.get_domain("std"))


def _suffix(domain: NpuDomain, page: str) -> str:
    """Return the suffix of a page's labels, such as `@en`, or "" in the main edition."""
    sources = domain.build.sources
    is_other = sources.is_bilingual and sources.editions.of(page) != sources.editions.main
    return f"@{sources.editions.of(page)}" if is_other else ""


class PreferOwnLabels(SphinxPostTransform):
    """Points each reference to the label of its page's edition."""

    default_priority = 6  # After our resolver, and before MyST's and Sphinx's.

    def run(self, **kwargs: Any) -> None:
        domain, labels = NpuDomain.of(self.env), _standard(self.env).anonlabels
        if not domain.build.sources.is_bilingual:
            return
        for link in self.document.findall(addnodes.pending_xref):
            if link.get("reftype") not in {"ref", "numref", "any", "myst"}:
                continue
            if link.get("refdomain") == "doc":  # As in `[text](page.md#label)`.
                key, page = "reftargetid", link["reftarget"]
            else:
                key, page = "reftarget", link.get("refdoc", self.env.docname)
            suffix = _suffix(domain, page)
            if suffix and (own := f"{link.get(key)}{suffix}".lower()) in labels:
                link[key] = own
