"""The entries that a page's sidebar leaves out, in a script for each branch.

A script is named after its content. So a browser never combines a page with entries of another
build, and a change in one branch leaves the other scripts as they are.
A click on `… 25 more` loads such entries, and moves the focus to the first.
"""

from __future__ import annotations

import json
from pathlib import Path

from sphinx.application import Sphinx

from sphinx_npu.digests import digest
from sphinx_npu.ext.domain import NpuDomain
from sphinx_npu.ext.html.sidebar import Sidebar
from sphinx_npu.ext.page_language import for_page, for_site
from sphinx_npu.ext.state import SITE_BUILDERS, Build, SidebarBranch

FOLDER = "_sidebar/"


def files(build: Build) -> dict[str, SidebarBranch]:
    """Map the name of each branch's script to that branch."""
    return {f"{FOLDER}{branch.name}.js": branch for branch in build.branches.values()}


def note_branches(app: Sphinx, env: object) -> None:
    """Render the children of each entry, in the sidebars that are too large to show whole."""
    build = NpuDomain.of(app.env).build
    if app.builder.name not in SITE_BUILDERS:
        return
    for navigation in filter(None, (build.navigation, build.unlisted)):
        for root in navigation.roots.values():
            # As for a page beside the scripts, so that links are relative to those.
            sidebar = Sidebar(app, navigation, root, f"{FOLDER}index")
            for_page(app, str(root.page))
            # From the leaves up, since a branch holds the names of those below it.
            for entry in [] if sidebar.is_whole else reversed([*root.walk()]):
                if items := [sidebar.closed_item(child) for child in entry.children]:
                    build.branches[entry] = SidebarBranch(digest(items)[:12], items)
    for_site(app)


def write_scripts(app: Sphinx, exception: Exception | None) -> None:
    """Write the script of each branch."""
    for name, branch in {} if exception else files(NpuDomain.of(app.env).build).items():
        (path := Path(app.outdir, name)).parent.mkdir(exist_ok=True)
        items = json.dumps(branch.items, ensure_ascii=False)
        path.write_text(f"document.currentScript.items = {items};\n", "utf-8", "replace")
