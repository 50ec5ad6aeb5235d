"""What LaTeX needs to set a forge's pages: deep lists, Chinese headings and loose formulas."""

from __future__ import annotations

import json
from typing import Any

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.transforms.post_transforms import SphinxPostTransform

from sphinx_npu.ext.domain import NpuDomain
from sphinx_npu.filter.marked import source_line
from sphinx_npu.markdown.formulas import FormulaError, mathml, portable
from sphinx_npu.project.languages import ZH
from sphinx_npu.site.events import SOURCE_MARK

# Sphinx has no Chinese chapter heads, and its Chinese font lacks characters such as 昇.
_CHINESE = r"""
\titleformat{\chapter}[hang]{\Huge\bfseries\sffamily}{第\,\thechapter\,章}{0.8em}{}
\addto\captionsenglish{\renewcommand{\contentsname}{目录}\renewcommand{\indexname}{索引}}
\AtBeginDocument{\renewcommand{\chaptermark}[1]{\markboth{第\,\thechapter\,章\quad #1}{}}}
\ifdefined\xeCJKsetup
  \xeCJKsetup{CJKmath=true, AutoFallBack=true}
  \IfFontExistsTF{Noto Serif CJK SC}{
    \setCJKfallbackfamilyfont{\CJKrmdefault}{Noto Serif CJK SC}
    \setCJKfallbackfamilyfont{\CJKsfdefault}{Noto Sans CJK SC}
    \setCJKfallbackfamilyfont{\CJKttdefault}{Noto Sans CJK SC}}{}
\fi
"""
# What KaTeX defines, and LaTeX with amsmath and amssymb does not.
_KATEX = {
    "lt": "<",
    "gt": ">",
    "bm": r"\boldsymbol",
    "bold": r"\mathbf",
    "mathscr": r"\mathcal",
    "coloneqq": ":=",
    "infin": r"\infty",
    "isin": r"\in",
    "plusmn": r"\pm",
    "sdot": r"\cdot",
    "lang": r"\langle",
    "rang": r"\rangle",
    "larr": r"\leftarrow",
    "rarr": r"\rightarrow",
    "argmax": r"\operatorname*{arg\,max}",
    "argmin": r"\operatorname*{arg\,min}",
    **{letter: rf"\mathbb{{{letter}}}" for letter in "NRZ"},
}
_MACROS = "".join(rf"\providecommand{{\{name}}}{{{tex}}}" for name, tex in _KATEX.items())
# KaTeX lets a case have more than two columns.
_MACROS += r"\renewenvironment{cases}{\left\{\begin{array}{@{}*{12}l}}{\end{array}\right.}"


def add_defaults(app: Sphinx, config: Config) -> None:
    """Allow deep lists, and define Chinese headings and KaTeX's macros in the preamble."""
    if not (config.npu_forge or config.npu_site_folder):
        return
    own = config.latex_elements
    defaults, preamble = {"maxlistdepth": "50"}, own.get("preamble", "")
    if config.language.startswith("zh") and "fncychap" not in own:
        defaults["fncychap"], preamble = "", _CHINESE + preamble
    if config.npu_forge:
        preamble += f"\n{_MACROS}"
    config.latex_elements = defaults | own | {"preamble": preamble}


def allow_chinese(app: Sphinx, env: object) -> None:
    """Load xeCJK for an English PDF that also holds the Chinese edition."""
    has_chinese = ZH in NpuDomain.of(app.env).build.fronts
    is_set_up = app.config.language.startswith("zh") or app.config.latex_engine != "xelatex"
    if has_chinese and app.builder.format == "latex" and not is_set_up:
        app.add_latex_package("xeCJK")


class RepairFormulas(SphinxPostTransform):
    """Rewrites what only KaTeX allows for LaTeX. What neither can set is shown as its TeX."""

    default_priority = 300
    formats = ("latex",)

    def run(self, **kwargs: Any) -> None:
        for node in list(self.document.findall(nodes.TextElement)) if self.config.npu_forge else ():
            if isinstance(node, nodes.math | nodes.math_block) and not node.get("nowrap"):
                tex, display = node.astext(), isinstance(node, nodes.math_block)
                try:
                    mathml(tex, display=display)
                except FormulaError:
                    node.replace_self((nodes.literal_block if display else nodes.literal)(tex, tex))
                else:
                    node[:] = [nodes.Text(portable(tex, display))]


class MarkSources(SphinxPostTransform):
    """Says in a comment where each section comes from, so that an error can name its page."""

    default_priority = 900
    formats = ("latex",)

    def run(self, **kwargs: Any) -> None:
        if not self.config.npu_site_folder:
            return
        for section in list(self.document.findall(nodes.section)):
            section.insert(1, self._mark(section))
        for page in list(self.document.findall(addnodes.start_of_file)):
            parent = page.parent
            while parent is not None and not isinstance(parent, nodes.section):
                parent = parent.parent
            if parent is not None:
                page.append(self._mark(parent))

    def _mark(self, section: nodes.Element) -> nodes.raw:
        path, line = str(section.source), section.line or 1
        record = NpuDomain.of(self.env).pages.get(self.env.path2doc(path) or "")
        if line_map := record and record.line_maps.get(path):
            line = source_line(line_map.numbers, line)
        return nodes.raw("", f"\n{SOURCE_MARK}{json.dumps([path, line])}\n", format="latex")
