"""Each example in the manual's table of codes: the bad one gives the code, and the good one not.

The bad one's messages must also have a Chinese form.
"""

import json
import re

import pytest
from helpers import PNG, commit, edited, english_in
from samples import (
    DOUBLE,
    PAGE,
    golden_tree,
    operator_list,
    repository,
    runnable,
    sharpen,
    with_contiguity,
)

from sphinx_npu.check.reports.explanations import explanation
from sphinx_npu.cli import main
from sphinx_npu.findings import Code
from sphinx_npu.messages import translated

OPTIONS = (
    "```{npu:option} MODE\n:choices: mix\n```\n\n```{npu:option} LIST\n:requires: MODE=mix\n```"
)
FORGE = {"README.md": "# T\n\n- [P](page.md)\n", "flow.png": PNG}
#: Their messages end with the words of a compiler or a library, or with a product's name.
FOREIGN = {
    *(Code.EXAMPLE_COMPILE, Code.KERNEL_IMPORT, Code.TEMPLATE_FAILED),
    *(Code.MATH_UNREADABLE, Code.DIAGRAM_UNREADABLE, Code.NAME_MISMATCH),
}


def nested(depth):
    opening = "".join(f'<!-- npu="A3" id{n} -->' for n in range(depth))
    return opening + "x" + "".join(f"<!-- end id{n} -->" for n in reversed(range(depth)))


def described(slug, is_bad):
    """For the examples that are told in words."""
    pointer = b"version https://git-lfs.github.com/spec/v1\n"
    return {
        "marker-depth": FORGE | {"page.md": nested(32 + is_bad)},
        "source-unreadable": FORGE | {"page.md": "# 标题".encode("gbk" if is_bad else "utf-8")},
        "link-lfs-pointer": FORGE | {"page.md": "![](a.png)", "a.png": pointer if is_bad else PNG},
        "host-empty": sharpen(
            ("radius < 1", "self->IsEmpty() || radius < 1"),
            ("| self | 输入 | ", "| self | 输入 | " + "不" * (not is_bad) + "支持空Tensor。"),
        ),
        "host-contiguous": with_contiguity("√" if is_bad else "×", "×"),
        "source-withheld": FORGE | {"run.sh": "run --soc " + ("zeta" if is_bad else "A3")},
        "source-root": {
            "README.md": "{npu:only}`[P](page.md) <950>`" if is_bad else "[P](page.md)",
            "page.md": "# P\n\n{npu:only}`Text <A3>`",
        },
        "kernel-golden": golden_tree("return x") if is_bad else golden_tree(),
    }.get(slug)


def with_files(slug, text, good):
    """For the examples that are held to the repository's files."""
    if slug.startswith("example"):
        return runnable((good, text))
    script = FORGE | {"page.md": f"# P\n\n{text}\n", "tests/build_ut.sh": "# --lib_path=DIR"}
    return {"list": operator_list(text), "mention": script}.get(slug.partition("-")[0])


def files_for(slug, text, good):
    if files := described(slug, text != good) or with_files(slug, text, good):
        return files
    if slug == "signature-name":
        page = f"# demoRun\n\n## 函数原型\n\n```c\nint demoRun()\n```\n\n{text}\n"
        return FORGE | {"page.md": page, "include/demo.h": "enum { DEMO_MODE_FAST };int demoRun();"}
    if slug == "support-omitted":
        texts = {"page": text, "a": good, "b": good}
        pages = {
            f"{name}.md": f"# P\n\n## 产品支持情况\n\n{each}\n" for name, each in texts.items()
        }
        return {"README.md": "# T\n\n- [P](page.md)\n- [A](a.md)\n- [B](b.md)\n", **pages}
    if slug.startswith(("host", "signature-prose", "signature-link")):
        return sharpen((good, text))
    if slug.startswith(("signature", "kernel-page")):
        return repository((good, text)) if good in PAGE else None
    if slug.startswith("nav"):
        unlisted = {"b.md": "# B"} if slug == "nav-missing" else {}
        return {"README.md": f"# T\n\n{text}\n", "a.md": "# A", **unlisted}
    if slug in {"kernel-failed", "kernel-import", "kernel-unchecked"}:
        kernel = edited(DOUBLE, ('"float32"', '"float32 complex32"'))
        is_page = slug == "kernel-unchecked"
        own = kernel if is_page else edited(kernel, (good, text))
        return FORGE | {"own.py": own, "page.md": text if is_page else "{npu:op}`Double`"}
    if slug == "translation-conditions":
        marked = '<!-- npu="950" id1 -->仅限新芯片。<!-- end id1 -->'
        return {"README.md": f"# 首页\n\n{marked}", "README_en.md": f"# Home\n\n{text}"}
    if slug == "translation-stale":
        return {"README.md": "# 首页", "README_en.md": "# Home"}
    if slug == "source-reserved":
        return {"README.md": f"# T\n\n- [S]({text})\n", text: "# S"}
    if slug == "marker-in-rst":
        return {"index.rst": text}
    return FORGE | {"page.md": f"# P\n\n{text}\n\n" + OPTIONS * slug.startswith("option")}


@pytest.mark.parametrize("code", Code, ids=lambda code: code.slug)
def test_the_examples(project, capfd, request, code):
    if code.slug.startswith("example"):
        request.getfixturevalue("compiler")
    example, found = explanation(code), {}
    for kind, text in (("bad", example.bad), ("good", example.good)):
        project.root /= kind
        files = files_for(code.slug, text, example.good)
        project.write(files, 'npu_kernels = ["own"]' * ("own.py" in files))
        if code.slug == "translation-stale":
            commit(project.src)
            project.write(
                {"README.md": "# 新首页", "README_en.md": "# New" if kind == "good" else "# Home"}
            )
            commit(project.src)
        if code.slug == "source-withheld":
            project.write({}, 'npu_products = {"zeta": {}}')
            main(["select", "-t", "A3", str(project.src), "-o", str(project.root / "out")])
            found[kind] = re.findall(r":\d+: (.*) \[npu\.(.*)\]", capfd.readouterr().err)
        else:
            runs = "--examples" if code.slug.startswith("example") else "--goldens"
            main(["check", str(project.src), "--format=json", runs, "--enable", code.slug])
            found[kind] = [(f["message"], f["code"]) for f in json.loads(capfd.readouterr().out)]
    assert code.slug in [slug for _, slug in found["bad"]]
    assert found["good"] == []
    for message, _ in found["bad"]:
        chinese = translated(message, "zh")
        assert chinese != message
        assert not english_in(re.split("：|Atlas", chinese)[0] if code in FOREIGN else chinese)
