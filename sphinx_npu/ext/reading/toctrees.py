"""Give Sphinx the navigation as toctrees, for previous and next and for the one-file builders."""

from __future__ import annotations

import re
from dataclasses import replace

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment

from sphinx_npu.digests import digest
from sphinx_npu.ext.domain import NpuDomain, _
from sphinx_npu.ext.state import Build
from sphinx_npu.project.navigation.entries import Entry, Navigation
from sphinx_npu.project.navigation.folders import natural_key

_ANCHOR_OR_COMMENT = re.compile(r"</?(?:a|span)\b[^<>]*>|<!--.*?-->", re.DOTALL)


def _children(build: Build, page: str) -> tuple[list[str], list[str]]:
    """Return the pages below it, and after the root page the front page of the other edition."""
    navigation = build.tree.navigation
    if navigation is None or page not in navigation.places:
        return [], []
    first, *others = (str(root.page) for root in navigation.roots.values())
    return list(navigation.pages_under(navigation.places[page])), others * (page == first)


def place_of(build: Build, page: str) -> str:
    """Return a digest of what a page's doctree takes from the navigation and its language."""
    entry = build.tree.navigation and build.tree.navigation.places.get(page)
    is_menu = page in build.sources.pages and build.tree.prunes(page)
    of_page = build.generated.get(page), build.language_of(page)
    return digest(entry and entry.title, is_menu, _children(build, page), of_page)


def moved_pages(app: Sphinx, env: BuildEnvironment, *changes: set[str]) -> list[str]:
    """Return the pages whose place in the navigation has changed."""
    domain = NpuDomain.of(env)
    pages = domain.pages.items()
    return [page for page, record in pages if record.place != place_of(domain.build, page)]


def add_toctree(app: Sphinx, doctree: nodes.document) -> None:
    """Append a toctree of the pages below this one. It is hidden unless the page is blank."""
    domain, page = NpuDomain.of(app.env), app.env.docname
    build, own = domain.build, list(doctree.findall(addnodes.toctree))
    domain.pages[page].place, domain.pages[page].has_toctree = place_of(build, page), bool(own)
    if build.tree.navigation or page == _other_root(app):
        # On a forge, a page needs no menu to be worth having.
        app.env.metadata[page]["orphan"] = ""
    listed = {name for toctree in own for name in toctree["includefiles"]}
    children, editions = _children(build, page)
    sections = [child for child in doctree.children if isinstance(child, nodes.section)]
    parent = sections[-1] if sections else doctree
    is_blank = bool(children) and _is_blank(doctree)
    for toctree in own if is_blank else ():
        toctree["hidden"] = False
    if children := [child for child in children if child not in listed]:
        toctree = _toctree(page, children, is_hidden=not is_blank)
        wrapper = nodes.compound("", toctree, classes=["toctree-wrapper"])
        parent.append(toctree if toctree["hidden"] else wrapper)
    if editions:
        parent.append(_toctree(page, editions, is_hidden=True))


def _is_blank(node: nodes.Node) -> bool:
    """Return whether a page shows nothing but its title, as a generated front page does."""
    if isinstance(node, nodes.document | nodes.section | nodes.paragraph | nodes.compound):
        is_subsection = isinstance(node, nodes.section) and isinstance(node.parent, nodes.section)
        is_label = "npu-labels" in node["classes"]
        return is_label or (not is_subsection and all(map(_is_blank, node.children)))
    if isinstance(node, nodes.Text | nodes.raw):
        return not _ANCHOR_OR_COMMENT.sub("", node.astext()).strip()
    return isinstance(node, nodes.title | nodes.Invisible | nodes.system_message | addnodes.toctree)


def _toctree(page: str, children: list[str], *, is_hidden: bool) -> addnodes.toctree:
    return addnodes.toctree(
        parent=page,
        entries=[(None, child) for child in children],
        includefiles=children,
        maxdepth=-1 if is_hidden else 1,
        caption=None,
        glob=False,
        hidden=is_hidden,
        includehidden=False,
        numbered=0,
        titlesonly=True,
    )


def _other_root(app: Sphinx) -> str | None:
    return NpuDomain.of(app.env).build.sources.editions.counterparts.get(app.config.root_doc)


def note_navigation(app: Sphinx, env: BuildEnvironment) -> None:
    """Choose the sidebar. To toctrees it adds the pages that they miss, and the other edition."""
    build, root = NpuDomain.of(env).build, app.config.root_doc
    build.navigation = build.tree.navigation
    if build.navigation:
        return
    seen: set[str] = set()
    reached = [str(entry.page) for entry in _from_toctrees(env, root, seen).walk()]
    editions, parts = build.sources.editions, set().union(*env.included.values())
    rank = {editions.counterparts.get(page): number for number, page in enumerate(reached)}
    front = _other_root(app)
    lost = [page for page in env.all_docs.keys() - seen - parts if page in build.sources.pages]
    lost = [page for page in lost if "orphan" not in env.metadata[page] or page == front]
    below = {child for page in lost for child in env.toctree_includes.get(page, ())}
    # A translation follows the order of its original.
    lost.sort(key=lambda page: (page in below, rank.get(page, len(rank)), natural_key(page), page))
    trees = [_from_toctrees(env, page, seen) for page in lost if page not in seen]
    is_bilingual, own = build.sources.is_bilingual, editions.of(root)
    others = [tree for tree in trees if is_bilingual and editions.of(str(tree.page)) != own]
    if others:
        _add_captions(env, others[0])
        others[0].children += others[1:]
        build.navigation = Navigation({editions.of(str(others[0].page)): others[0]})
    if unlisted := [tree for tree in trees if tree not in others]:
        more = Entry(str(_("More")), is_caption=True, children=unlisted)
        build.unlisted = Navigation({own: Entry("", root, children=[more])})


def _from_toctrees(env: BuildEnvironment, page: str, seen: set[str]) -> Entry:
    """Return a page's entry, with the pages below it that are not yet `seen`."""
    entries = [Entry("", page)]
    seen.add(page)
    for entry in entries:
        listed = dict.fromkeys(env.toctree_includes.get(entry.page or "", ()))
        pages = [each for each in listed if each not in seen and each in env.all_docs]
        seen.update(pages)
        entry.children = [Entry("", each) for each in pages]
        entries += entry.children
    return entries[0]


def _add_captions(env: BuildEnvironment, root: Entry) -> None:
    """Give the entries below a root page the captions and titles that its toctrees have."""
    left, root.children = {entry.page: entry for entry in root.children}, []
    for toctree in env.tocs[str(root.page)].findall(addnodes.toctree):
        entries = [
            replace(left.pop(page), title=title or "")
            for title, page in toctree["entries"]
            if page in left
        ]
        if entries and toctree.get("caption"):
            entries = [Entry(toctree["caption"], is_caption=True, children=entries)]
        root.children += entries
    root.children += left.values()
