"""`sphinx-npu info`, and the count of what is unread."""

import json

import pytest
from helpers import npu
from samples import GLU_HEADER, repository

from sphinx_npu.cli import main

TREE = {
    "README.md": "# 首页\n\n- [A](a.md)\n",
    "README_en.md": "# Home\n",
    "a.md": "# 甲\n\n## 支持的设备\n\n- Ascend950\n- Atlas Z9：支持\n",
    "b.md": '# 乙\n\n<!-- npu="A3" -->是<!-- end -->\n\n::{npu:only} 310p\n否\n',
    "c.md": "中文".encode("gbk"),
    "api/lib.md": "# 库\n\n## 函数原型\n\n```python\ndef version(\n```\n",
    "api/call.md": "# 用法\n\n```python\nlib.version()\n```\n\n```c\nrun(1);\n```\n",
    "d.md": "# run\n\n## 函数原型\n\n见头文件。\n",
    "include/lib.h": "int run(int n);",
}
COUNT = "5 unread: 1 page, 1 condition, 1 in support sections, 2 prototypes"


@pytest.fixture
def info(project, capfd, monkeypatch):
    def run(*options):
        monkeypatch.chdir(project.src)
        assert main(["info", *options]) == 0
        return capfd.readouterr().out

    return run


def test_what_was_understood(project, info):
    project.write(TREE, 'npu_products = {"zeta": {}}')
    found = json.loads(info("--format", "json"))
    assert [(u["path"], u["line"], u["kind"]) for u in found.pop("unread")] == [
        ("a.md", 6, "support section"),
        ("api/lib.md", 6, "prototype"),
        ("b.md", 5, "condition"),
        ("c.md", 1, "page"),
        ("d.md", 3, "prototype"),
    ]
    assert found["origins"] == {
        "950": "the support section of a.md",
        "A3": "a condition in b.md",
        "zeta": "npu_products",
    }
    assert (found["conf"], found["pages"], found["pages_with_support"]) == ("conf.py", 8, 1)
    assert (found["editions"], found["menus"]) == (
        {"zh": 7, "en": 1},
        ["README.md", "README_en.md"],
    )
    assert found["source_files"]["C and C++ headers"] == 1
    text = info("-D", "npu_publish=A3")
    assert all(words in text for words in ("A3: from npu_publish", "not published: zeta, 950"))


def test_every_command_ends_with_the_same_count(project, info):
    project.write(TREE)
    assert COUNT in info()
    assert npu("check", project.src, "--write-baseline").returncode == 0
    for command in (["check", project.src], ["build", project.src, project.root / "site"]):
        assert npu(*command).stdout.splitlines()[-1].startswith(COUNT)
    assert COUNT in project.build().stdout


def test_a_failed_claim_without_a_finding_is_silenced(project):
    project.write(repository(header=GLU_HEADER.replace("dim", "axis")))
    before = npu("check", project.src).stdout
    npu("check", project.src, "--write-baseline")
    after = npu("check", project.src).stdout
    assert ("1 finding" in before, "1 failed\n" in before) == (True, True)
    assert ("0 findings" in after, "0 failed, 1 silenced\n" in after) == (True, True)


def test_a_chapter_named_like_a_label_is_read(project, check):
    page = "# 异常处理\n\n## lastError\n\n```c\nint lastError(int level)\n```\n"
    project.write({"api/errors.md": page, "include/a.h": "int lastError(long level);"})
    assert check().findings == ["6 signature-header"]


def test_a_labelled_prototype_in_restructuredtext_counts_as_unread(project, info):
    project.write({"index.rst": "T\n=\n\nPrototype\n---------\n\n::\n\n   int f();\n"})
    unread = json.loads(info("--format", "json"))["unread"]
    assert [(each["line"], each["kind"]) for each in unread] == [(4, "prototype")]
