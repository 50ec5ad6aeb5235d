"""Under an example that was run against a reference, show what it printed."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx

from sphinx_npu.ext.domain import NpuDomain, _
from sphinx_npu.ext.state import Build

if TYPE_CHECKING:
    from sphinx_npu.examples.checker import Output

_LINES, _COLUMNS = 30, 300
_CONTROL = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f]")


def outputs_of(build: Build, page: str) -> list[Output]:
    return build.statements.outputs.get(str(build.sources.pages.get(page)), [])


def show_outputs(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    """Insert each example's output below it.

    A builder of one file gives the doctree of all pages, so blocks are known by their code.
    """
    build = NpuDomain.of(app.env).build
    pages = [docname, *(each["docname"] for each in doctree.findall(addnodes.start_of_file))]
    by_code: dict[str, list[Output]] = {}
    for page in pages:
        for output in outputs_of(build, page):
            by_code.setdefault(_compact(output.code), []).append(output)
    for block in list(doctree.findall(nodes.literal_block)) if by_code else ():
        outputs = by_code.get(_compact(block.astext()), [])
        texts = {output.text for output in outputs if output.text.strip()}
        # Where products print different things, each says whose it is.
        shown = [(each, len(texts) > 1) for each in outputs if each.text in texts]
        place = block.parent if block.parent.get("literal_block") else block  # With its caption.
        made = [_shown(*each) for each in (shown if len(texts) > 1 else shown[:1])]
        place.parent.insert(place.parent.index(place) + 1, made)


def _compact(code: str) -> str:
    return "".join(code.replace("\u200b", "").split())


def _shown(output: Output, names_products: bool) -> nodes.container:
    """Return the output under a caption that names the reference which gave it."""
    kinds = {"kernel": _("the operator's kernel"), "golden": _("the repository's golden")}
    references = str(_(", ")).join(str(kinds.get(each, "PyTorch")) for each in output.references)
    title = (
        _("Output, from a CPU reference (%s). A device may differ in the last digits.") % references
    )
    title = f"[{', '.join(output.products)}] {title}" if names_products else title
    lines = _CONTROL.sub("", output.text).strip("\n").split("\n")
    kept = [line if len(line) <= _COLUMNS else f"{line[:_COLUMNS]}…" for line in lines[:_LINES]]
    text = "\n".join([*kept, "…"] if lines[_LINES:] else kept)
    block = nodes.literal_block(text, text, language="none", classes=["no-search"])
    caption = nodes.paragraph("", title, classes=["no-search"])
    return nodes.container("", caption, block, classes=["npu-output"])
