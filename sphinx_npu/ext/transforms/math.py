"""Formulas as MathML in a forge tree, unless the project has chosen how to show math."""

from __future__ import annotations

import shutil
from html import escape
from pathlib import Path

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.writers.html5 import HTML5Translator

from sphinx_npu.check.rules.rendering import RENDERER, formula_fault, uses_mathml
from sphinx_npu.ext import compat
from sphinx_npu.ext.domain import NpuDomain
from sphinx_npu.ext.reading.locating import Locator
from sphinx_npu.ext.state import SITE_BUILDERS
from sphinx_npu.findings import Code
from sphinx_npu.markdown.formulas import FormulaError, math_font, mathml


def choose_renderer(app: Sphinx, config: Config) -> None:
    """Render math as MathML in a forge tree, unless the settings choose otherwise."""
    names = (name for name in ("html_math_renderer", "mathjax_path") if compat.is_set(config, name))
    if uses_mathml(config.npu_forge, config.extensions, {name: config[name] for name in names}):
        config.html_math_renderer = RENDERER
    # Not otherwise, since Sphinx prefers any second renderer to MathJax.
    if config.html_math_renderer == RENDERER:
        app.add_html_math_renderer(RENDERER, (_visit_formula, None), (_visit_formula, None))


def check_formulas(app: Sphinx, doctree: nodes.document) -> None:
    """Report the formulas that cannot be converted to MathML."""
    if app.config.html_math_renderer != RENDERER:
        return
    locator = Locator(app.env)
    for node in doctree.findall(nodes.TextElement):
        if isinstance(node, nodes.math | nodes.math_block):
            locator.record.has_formulas = True
            if message := formula_fault(node.astext(), display=isinstance(node, nodes.math_block)):
                locator.report(locator.text(node, node.astext()), Code.MATH_UNREADABLE, message)


def copy_font(app: Sphinx, exception: Exception | None) -> None:
    """Copy the math font, without which a browser cannot stretch a brace or enlarge a sum."""
    has_formulas = any(record.has_formulas for record in NpuDomain.of(app.env).pages.values())
    if has_formulas and not exception and app.builder.name in {*SITE_BUILDERS, "singlehtml"}:
        font = math_font()
        shutil.copyfile(font, Path(app.outdir, "_static", font.name))


def _visit_formula(writer: HTML5Translator, node: nodes.Element) -> None:
    display = isinstance(node, nodes.math_block)
    try:
        content = mathml(node.astext(), display=display)
    except FormulaError:
        content = f"<code>{escape(node.astext())}</code>"
    if node.get("number"):
        content = f'<span class="eqno">({node["number"]})</span>{content}'
    tag = "div" if display else "span"
    opening = writer.starttag(node, tag, "", CLASS="math notranslate nohighlight")
    writer.body.append(f"{opening}{content}</{tag}>")
    raise nodes.SkipNode
