"""With `npu_downloads`, publish the product's Markdown as a ZIP, and list it in `llms.txt`."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote, urljoin

from sphinx.application import Sphinx
from sphinx.util.nodes import clean_astext

from sphinx_npu.ext.domain import NpuDomain, _
from sphinx_npu.ext.reporting import report
from sphinx_npu.ext.state import SITE_BUILDERS
from sphinx_npu.files import with_charset
from sphinx_npu.project.copied_files import filtered_copy
from sphinx_npu.site.export.files_for_product import Export, export_files
from sphinx_npu.site.report import file_name
from sphinx_npu.site.templating import llms_text


def write_downloads(app: Sphinx, exception: Exception | None) -> None:
    """Write the ZIP and `llms.txt`, where `npu_downloads` asks for them."""
    if exception or app.builder.name not in SITE_BUILDERS:
        return
    build = NpuDomain.of(app.env).build
    if "zip" in app.config.npu_downloads:
        path = Path(app.outdir, file_name("zip", build.target.label))
        export = _markdown(app)
        export.findings.clear()  # The build has reported those of the pages.
        export.write_zip(path)
        report(app, export.findings)
    if "llms" in app.config.npu_downloads:
        text = with_charset("\n".join(_llms_lines(app)))
        Path(app.outdir, file_name("llms", "")).write_text(text, "utf-8")


def _markdown(app: Sphinx) -> Export:
    """Export what the site publishes, without the files of which a page shows only a part."""
    build, env = NpuDomain.of(app.env).build, app.env
    tree = build.tree
    root = tree.sources.root
    whole = {(root / file).resolve() for file in (*env.images, *env.dlfiles)}
    read = {(root / file).resolve() for files in env.dependencies.values() for file in files}
    files = sorted({*tree.sources.pages.values(), *whole, *read})
    export = export_files(build.index, [file for file in files if file.is_relative_to(root)])
    for name, content in list(export.files.items()):
        if (root / name).resolve() not in whole and (
            isinstance(content, Path) or name in export.code
        ):
            del export.files[name]
        elif isinstance(content, Path):
            filtered = filtered_copy(content, tree.sources, tree.target).content
            export.files[name] = content if filtered is None else filtered
    return export


def _llms_lines(app: Sphinx) -> Iterator[str]:
    """Yield the lines of `llms.txt`, as llmstxt.org has it, in the order of the navigation."""
    build, config = NpuDomain.of(app.env).build, app.config
    product = build.target.product
    name = product.title(config.language) if product else _("All products")
    yield from (
        f"# {llms_text(config.project)}",
        "",
        f"> {llms_text(str(name))}",
        "",
        "## " + _("Pages"),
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
        title = llms_text(clean_astext(app.env.titles[page]))
        yield f"- [{title}]({urljoin(config.html_baseurl, url)})"
    yield ""
