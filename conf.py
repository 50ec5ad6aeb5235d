"""The manual. It builds from the top of the repository, or from docs/ with `-c .`."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from sphinx_npu import __version__
from sphinx_npu.check.reports.explanations import explanation
from sphinx_npu.findings import OPT_IN, Code
from sphinx_npu.messages import translated
from sphinx_npu.ops.runtime.library import load_kernels
from sphinx_npu.products.catalog import Catalog

project = "sphinx_npu"
release = __version__
extensions = ["sphinx_npu", "sphinx_copybutton"]
html_theme = "furo"
html_show_copyright = False
html_math_renderer = "npu-mathml"
myst_enable_extensions = ["colon_fence", "substitution"]
myst_heading_anchors = 3
html_search_language = "zh"
# An option is defined once in a site, so the Chinese example links to the English entries.
exclude_patterns = ["**/zh/index.md", "**/zh/options.md"]

npu_products = {
    "910b": {"values": {"package": "Ascend-hdk-910b-npu"}},
    "310p": {"values": {"package": "Ascend-hdk-310p-npu"}},
    "950": {"values": {"package": "Ascend-hdk-950-npu"}},
    "xpu2": {"name": "XPU2", "soc": "xpu2", "values": {"package": "xpu2", "block_size": 64}},
}
npu_groups = {"kirin": ["x90", "9030"], "example": ["950", "910b", "310p", "xpu2"]}
npu_flags = ["preview", "community", "commercial"]
npu_kernels = ["docs/example/kernels.py"]


def can_run_examples():
    """The manual also builds without a compiler, or with one that lacks AddressSanitizer."""
    compiler = os.environ.get("CXX") or shutil.which("g++") or "clang++"
    command = [compiler, "-fsanitize=address", "-xc++", "-", "-o", os.devnull]
    if sys.platform != "linux" or not shutil.which(compiler):
        return False
    return not subprocess.run(command, input=b"int main() {}", capture_output=True).returncode


npu_examples = can_run_examples()


def table(header, rows):
    return "\n".join("| " + " | ".join(row) + " |" for row in (header, ["-"] * len(header), *rows))


def sample(text):
    lines = (line.replace("|", "\\|") for line in text.split("\n"))
    return "<br>".join(f"```` {line} ````" if line.strip() else "" for line in lines)


def prose(text):
    """A hint for a table's cell, with its markers, flags and Jinja as code."""
    text = re.sub(r"<.*?>|--[a-z]+|\{%.*?%\}", r"`\g<0>`", text)
    return re.sub(r"[\\|]", r"\\\g<0>", text)


def code_row(code, language):
    example = explanation(code)
    kind = "opt-in" if code in OPT_IN else code.severity
    texts = kind, code.meaning, example.hint, example.bad, example.good
    kind, meaning, hint, bad, good = (translated(text, language) for text in texts)
    return [
        f"`{code.slug}` · {kind}<br>{prose(meaning)}<br>{prose(hint)}",
        sample(bad),
        sample(good),
    ]


families = {}
for name, kernel in load_kernels([], Path()).builtin.items():
    families.setdefault(Path(kernel.place[0]).stem.replace("_", " "), []).append(f"`{name}`")

myst_substitutions = {
    "operators": table(["Family", "Operators"], [[f, ", ".join(n)] for f, n in families.items()]),
    "operators_zh": table(["类别", "算子"], [[f, "、".join(n)] for f, n in families.items()]),
    "codes": table(["Code", "Bad", "Good"], [code_row(code, "en") for code in Code]),
    "codes_zh": table(["规则", "错误示例", "正确示例"], [code_row(code, "zh") for code in Code]),
    "products_zh": table(
        ["ID", "别名", "名称"],
        [[f"`{p.id}`", ", ".join(p.handles[1:]), p.title("zh")] for p in Catalog().products],
    ),
    "products": table(
        ["Id", "Also", "Name"],
        [[f"`{p.id}`", ", ".join(p.handles[1:]), p.name] for p in Catalog().products],
    ),
}


def name_chinese_manual(app, page, template, context, doctree):
    if context["language"].startswith("zh"):
        for key in ("docstitle", "shorttitle"):
            context[key] = context[key].replace("documentation", "中文手册")


def setup(app):
    # After sphinx_npu has given the page its own language.
    app.connect("html-page-context", name_chinese_manual, priority=900)
    if app.srcdir == app.confdir:
        app.config.root_doc = "docs/index"
        app.config.include_patterns = ["docs/**"]
    if app.config.language.startswith("zh"):
        app.config.exclude_patterns = ["**/en"]
