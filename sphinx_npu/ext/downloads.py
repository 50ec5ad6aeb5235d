"""With `npu_downloads`, publish the product's Markdown as a ZIP, and list it in `llms.txt`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote, urljoin

from sphinx.application import Sphinx
from sphinx.util.nodes import clean_astext

from sphinx_npu.ext.domain import NpuDomain, _
from sphinx_npu.markers.handout import hand_out

KINDS = ("zip", "llms", "pdf")


def file_name(kind: str, view: str) -> str:
    return "llms.txt" if kind == "llms" else f"docs-{view}.{kind}"


def setup_downloads(app: Sphinx) -> None:
    app.connect("build-finished", _write_downloads)


def _write_downloads(app: Sphinx, exception: Exception | None) -> None:
    if exception or app.builder.name not in {"html", "dirhtml"}:
        return
    build = NpuDomain.of(app.env).build
    if "zip" in app.config.npu_downloads:
        sources = build.tree.sources
        # Not every file of the tree: conf.py, for one, may name products that are not public.
        used = [*app.env.images, *(file for page in app.env.dependencies.values() for file in page)]
        files = {*sources.pages.values(), *((sources.root / file).resolve() for file in used)}
        inside = [file for file in sorted(files) if file.is_relative_to(sources.root)]
        kept = [file for file in inside if file.suffix not in {".py", ".mo", ".po"}]
        hand_out(build.tree, kept).write_zip(Path(app.outdir, file_name("zip", build.target.label)))
    if "llms" in app.config.npu_downloads:
        Path(app.outdir, file_name("llms", "")).write_text("\n".join(_llms_lines(app)), "utf-8")


def _llms_lines(app: Sphinx) -> Iterator[str]:
    """In the form of llmstxt.org, with the pages in the order of the navigation."""
    build, config = NpuDomain.of(app.env).build, app.config
    product = build.target.product
    name = product.title(config.language) if product else _("All products")
    yield from (
        f"# {_text(config.project)}",
        "",
        f"> {_text(str(name))}",
        "",
        f"## {_('Pages')}",
        "",
    )
    for page in dict.fromkeys([*app.env.collect_relations(), *sorted(app.env.all_docs)]):
        source = f"_sources/{Path(app.env.doc2path(page, False)).as_posix()}"
        source += config.html_sourcelink_suffix * (
            not source.endswith(config.html_sourcelink_suffix)
        )
        url = (
            quote(source)
            if Path(app.outdir, source).is_file()
            else app.builder.get_target_uri(page)
        )
        title = _text(clean_astext(app.env.titles[page]))
        yield f"- [{title}]({urljoin(config.html_baseurl, url)})"
    yield ""


def _text(text: str) -> str:
    return re.sub(r"[\\\[\]<>`*]", r"\\\g<0>", " ".join(text.split()))
