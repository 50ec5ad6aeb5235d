"""Give Sphinx the front pages that have no file."""

from __future__ import annotations

from pathlib import Path

from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment

from sphinx_npu.ext import compat
from sphinx_npu.ext.domain import NpuDomain
from sphinx_npu.site.templating import as_markdown

#: Sphinx must open something. The text comes with `source-read`.
_EMPTY = Path(__file__).with_name("front_page.md")


def add_pages(
    app: Sphinx, env: BuildEnvironment, added: set[str], changed: set[str], removed: set[str]
) -> list[str]:
    """Add the generated front pages to those that Sphinx found."""
    pages = NpuDomain.of(env).build.generated.keys()
    compat.set_page_files(env, dict.fromkeys(pages, _EMPTY))
    removed -= pages
    added |= pages - env.all_docs.keys()
    return []


def supply_text(app: Sphinx, docname: str, text: list[str]) -> None:
    """Give a generated front page its title. Its toctree comes later, as every page's does."""
    if generated := NpuDomain.of(app.env).build.generated.get(docname):
        text[0] = f"# {as_markdown(generated.title)}\n"


def name_files(app: Sphinx, env: BuildEnvironment) -> None:
    """Give each generated page a file name of its own, which the search index holds."""
    pages = NpuDomain.of(env).build.generated
    compat.set_page_files(env, {page: Path(f"{page}.md") for page in pages})
