"""Keep hidden entries from sphinx.ext.autosummary, which reads pages as they lie on disk."""

from __future__ import annotations

from contextlib import ExitStack
from pathlib import Path

from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment

from sphinx_npu.ext import compat
from sphinx_npu.ext.domain import NpuDomain
from sphinx_npu.ext.reporting import stop
from sphinx_npu.filter.scan.blocks import Syntax
from sphinx_npu.filter.select import select
from sphinx_npu.products.catalog import SettingError
from sphinx_npu.project.product_tree import ProductTree

_EXTENSION = "sphinx.ext.autosummary"


class StubFilter:
    """Gives autosummary the target's text, while it imports the entries and writes their stubs."""

    def __init__(self) -> None:
        self._undo = ExitStack()

    def start(self, app: Sphinx) -> None:
        """Filter what autosummary reads, until `finish`."""
        if _EXTENSION not in app.extensions:
            return
        # The environment still has the pages of the build before, which may be another product's.
        app.env.find_files(app.config, app.builder)
        tree = _tree(app.env)
        sources = tree.sources
        hidden = {sources.pages[page] for page in tree.withheld | _hidden_stubs(app, tree)}

        def visible(lines: list[str], file: Path) -> list[str]:
            text, syntax = "\n".join(lines), sources.syntax_of(file) or Syntax.RST
            if file in hidden or not ("autosummary" in text or "automodule" in text):
                return []
            return select(text, syntax, tree.target, str(file)).text.splitlines()

        compat.filter_autosummary(self._undo, visible)

    def finish(self, app: Sphinx) -> None:
        self._undo.close()


def drop_hidden_stubs(app: Sphinx, env: BuildEnvironment, *changes: set[str]) -> list[str]:
    """Leave out the stubs that the build of another product wrote into the source folder."""
    if _EXTENSION in app.extensions:
        compat.drop_pages(env, _hidden_stubs(app, _tree(env)), *changes)
    return []


def _tree(env: BuildEnvironment) -> ProductTree:
    build = NpuDomain.of(env).build
    pages = {page: Path(env.doc2path(page)) for page in sorted(env.found_docs)}
    try:
        return ProductTree(build.project.sources(pages), build.target)
    except SettingError as error:
        stop(str(error), status=2)


def _hidden_stubs(app: Sphinx, tree: ProductTree) -> set[str]:
    """Return the pages that are stubs of no entry that the target sees."""
    sources = tree.sources
    stubs = {path.resolve().with_suffix(""): page for page, path in sources.pages.items()}

    def listed(page: str, text: str) -> set[str]:
        files = compat.autosummary_stubs(text, sources.pages[page], app.config)
        return {stubs[file] for file in files if file in stubs} - {page}

    texts = {
        page: text for page in sources.pages if "autosummary" in (text := sources.text_of(page))
    }
    hidden = {stub for page, text in texts.items() for stub in listed(page, text)}
    waiting = list(texts.keys() - hidden)
    while waiting:  # A stub may list further entries.
        if (page := waiting.pop()) in texts and page not in tree.withheld:
            shown = tree.page(page, texts[page]).files[sources.pages[page]].text
            waiting += (reached := listed(page, shown) & hidden)
            hidden -= reached
    return hidden - {sources.root_page}
