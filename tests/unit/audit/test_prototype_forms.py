"""A prototype is found by what it is, wherever it stands."""

import json

import pytest

from sphinx_npu.cli import main

SOURCE = {
    "include/demo.h": """
        typedef int demo_error;
        demo_error demo_run(int mode, long size);
        template <typename T> T demo_make(T *mode, int size = Max());
        """,
    "demo/__init__.py": "from .graph import *\nfrom . import jobs\n",
    "demo/graph/__init__.py": "from . import jobs\n",
    "demo/graph/jobs.py": "def start(model): ...\n",
    "demo/jobs.py": """
        def start(mode, size=1): ...
        def start_job(mode, size=1): ...

        class Job:
            def __init__(self, mode, size=1): ...
            def stop(self, mode, size=1): ...
        """,
}
FORMS = {
    "api/list.md": "# T\n\n1. Starts.\n\n   ```python\n   def Job.stop(mode, size=1)\n   ```",
    "api/item.md": "# T\n\n- Runs.\n\n  ```c\n  demo_error demo_run(int mode, long size);\n  ```",
    "api/bold.md": "# T\n\n**demo\\_error demo\\_run\\(int mode, long size\\)**",
    "api/heading.md": "# T\n\n## [demo_error](#t) demo_run(int mode, long size)\n\nRuns.",
    "titled.md": "# T\n\n## 接口说明\n\n```c\ndemo_error demo_run(int mode, long size)\n```",
    "labelled_bold.md": "# T\n\n## 函数原型\n\n**start\\_job\\(mode, size=1\\)**",
    "labelled_text.md": "# T\n\n## Prototype\n\ndemo_error demo_run(int mode,\nlong size);",
    "labelled_item.md": "# T\n\n- **函数原型**：`demo_error demo_run(int mode, long size)`",
    "python_heading.md": "# T\n\n### demo.jobs.start(mode: [Mode](#t), size: int = 1) → None",
    "class_heading.md": "# T\n\n### *class* demo.jobs.Job(mode, size=1)",
    "plain_heading.md": "# T\n\n### demo.jobs.start(mode, size=1)",
    "numbered.md": "# T\n\n## 2.1 `demo_error demo_run(int mode, long size)`",
    "template.md": r"**template <typename T\> T demo\_make\(T\* mode, int size = Max\(\)\)**",
    "under.md": "# demo_run\n\n## C\n\n```c\ndemo_error demo_run(int mode, long size);\n```",
    "guide.md": "# T\n\nThen call this:\n\n```\ndemo_error demo_run(int mode, long size);\n```",
    "quoted.md": "# T\n\n> ```c\n> demo_error demo_run(int mode, long size);\n> ```",
    "cell.md": "# demo_run\n\n|A|B|\n|-|-|\n| 原型 | `int demo_run(int mode, long size)` |",
    "pre.md": "# T\n\n## demo_run\n\n<pre>int demo_run(int mode, long size)</pre>",
    "lines.md": "# T\n\n## demo_run\n\n【语法】\nint demo_run(int mode, long size);\n【描述】",
    "api/described.md": "# T\n\n- `int demo_run(int mode, long size)`：启动。",
    "api/options.md": "```{code-block} c\n:linenos:\nint demo_run(int mode, long size);\n```",
    "api/b.md": "**Example**\n\n**demo_run**\n\n```c\nint demo_run(int mode, long size);\n```",
    "api/untyped.md": "# T\n\n### `start_job`\n\n```python\nstart_job(mode, size=1)\n```",
    "italic.md": '# T\n\n### demo.jobs.start(*mode*, *size=1*)[¶](#t "Link")',
    "repr.md": "# T\n\n### demo.jobs.start(mode, size=<function <lambda>>)",
    "optional.md": "# T\n\n### demo.jobs.start(mode[, size])",
    "bold_name.md": "# T\n\n**demo.jobs.start**(mode, size=1)",
    "myst.md": "# T\n\n```{py:function} demo.jobs.start(mode, size=1)\n```",
    "function.rst": ".. py:function:: demo.jobs.start(mode, \\\n      size=1)",
    "module.rst": ".. currentmodule:: demo.jobs\n\n.. function:: start(mode, size=1)",
    "class.rst": ".. py:class:: demo.jobs.Job(mode, size=1)",
    "method.rst": ".. py:class:: demo.jobs.Job\n\n   .. py:method:: stop(mode, size=1)",
    "after.rst": ".. py:class:: demo.jobs.Job\n\n.. py:method:: stop(mode, size=1)",
    "c.rst": ".. c:function:: demo_error demo_run(int mode, long size)",
    "cpp.rst": ".. default-domain:: cpp\n\n.. function:: int demo_run(int mode, long size)",
}


@pytest.mark.parametrize("name", FORMS)
def test_a_prototype_is_held_to_its_source(project, check, name):
    project.write(SOURCE | {name: FORMS[name]})
    checked = check("--select", "signature")
    assert checked.findings == []
    claims = [c for c in checked.coverage["claims"] if c["subject"].startswith("prototype")]
    assert [(c["verdict"], c["against"]) for c in claims] == [("matched", "header")]
    project.write({name: FORMS[name].replace("size", "count")})
    assert [found["code"] for found in check("--select", "signature").found] == ["signature-header"]


def test_a_build_holds_only_the_directives_of_its_product(project):
    page = "T\n=\n\n.. only:: 950\n\n   .. c:function:: int demo_run(int mode)\n"
    project.write(SOURCE | {"index.rst": page})
    assert project.build("-t", "910b").findings == []
    assert project.build("-t", "950").findings == ["index.rst:6 signature-header"]


def test_prose_and_calls_are_no_prototypes(project, check):
    page = "# T\n\nCall demo_run(mode, 1)\n\n## Using demo_run()\n\n```c\ndemo_run(1, 2);\n```"
    project.write(SOURCE | {"api/use.md": page})
    assert check("--select", "signature").coverage["claims"] == []


@pytest.mark.parametrize("line", ["Call `demo_run()` with a size", "New `demo_run()` / `stop()`"])
def test_a_sentence_that_goes_on_after_a_function(project, check, line):
    project.write(SOURCE | {"api/use.md": f"# T\n\n- {line}\n"})
    assert check("--select", "signature").coverage["claims"] == []


def test_a_prototype_in_a_guide_that_the_source_lacks_is_the_readers_own(project, check):
    project.write(SOURCE | {"guide.md": "# T\n\n```c\nint my_callback(int mode);\n```"})
    assert check("--select", "signature").coverage["claims"] == []


def test_a_table_follows_a_prototype_in_a_heading(project, check):
    page = "# T\n\n## demo.jobs.start(mode, size=1)\n\n**参数**\n\n- mode：方式\n- count：大小"
    project.write(SOURCE | {"start.md": page})
    assert check("--select", "signature").findings == ["8 signature-table"]


@pytest.mark.parametrize(
    "title", ["demo_run", "demo\\_run()", "demo.jobs.start", "3.1 demo_run接口"]
)
def test_a_page_about_a_declared_function_without_a_prototype_is_unread(
    project, check, capfd, title
):
    project.write(SOURCE | {"page.md": f"# {title}\n\n![The prototype](https://a.test/p.png)"})
    [claim] = check().coverage["claims"]
    assert claim["subject"] == "unread prototype"
    assert claim["verdict"] == "unchecked"
    assert "and the page has no prototype of it" in claim["reason"]
    main(["info", str(project.src), "--format=json"])
    [unread] = json.loads(capfd.readouterr().out)["unread"]
    assert unread["reason"] == claim["reason"]


@pytest.mark.parametrize("title", ["demo_walk", "start", "Job", "Running demo_run"])
def test_another_page_without_a_prototype_is_not(project, check, title):
    project.write(SOURCE | {"page.md": f"# {title}\n\nText."})
    assert check().coverage["claims"] == []


def test_one_wrong_prototype_is_one_finding(project, check):
    page = """
        # demo_run

        ## 函数原型

        ```c
        demo_error demo_run(char kind,
                            long count)
        ```

        ## 参数说明

        | 参数名 | 说明 |
        | --- | --- |
        | mode | 方式 |
        | size | 大小 |
        """
    project.write(SOURCE | {"run.md": page})
    [found] = check("--select", "signature").found
    assert found["code"] == "signature-header"
    assert [other["line"] for other in found["also"]] == [7, 14, 15]


def test_headings_of_overloads_share_a_table_and_are_held_to_the_overloads(project, check):
    source = """
        @overload
        def fill(target, count: int): ...
        @overload
        def fill(target, mask: list): ...
        def fill(target, *args): ...
        """
    page = """
        # demo.fill

        ### demo.fill(target, count: int)

        ### demo.fill(target, mask: list)

        **参数说明**

        - target：目标
        - count：个数
        - mask：掩码
        """
    project.write({"demo/__init__.py": source, "fill.md": page})
    assert check().found == []
    project.write({"fill.md": page.replace("mask", "masks")})
    assert check().findings == ["5 signature-header"]


@pytest.mark.parametrize(
    ("written", "findings"),
    [
        (r"**int demo\_name\(char \*\*name,** **int size\)**", []),
        (r"**int demo\_name\(char \*name, int size\)**", ["5 signature-header"]),
        (r"**int demo\_name\(char \*\*name int size\)**", ["5 signature-syntax"]),
        ("```python\njob = demo.jobs.start(how, size=2)\n```", []),
        ("```python\njob = demo.jobs.start(mode, count=1)\n```", ["6 signature-header"]),
    ],
)
def test_what_stands_under_a_label(project, check, written, findings):
    header = {"src/inner/name.h": "int demo_name(char **name, int size);"}
    project.write(SOURCE | header | {"page.md": f"# T\n\n**函数原型**\n\n{written}"})
    assert check("--select", "signature").findings == findings


def test_a_labelled_line_that_cannot_be_read_is_counted(project, check):
    page = "# T\n\n## 函数原型\n\nint demo_run(int mode, long size)\n\nint demo_run(int mode"
    project.write(SOURCE | {"page.md": page})
    assert [claim["line"] for claim in check().claims("unread prototype")] == [7]


@pytest.mark.parametrize(
    ("header", "prototype", "is_wrong"),
    [
        ("\ufeff#pragma once\nint demo_go(long a);", "int demo_go(int a);", True),
        ("#if 0\nint demo_go(int a);\n#endif\nint demo_go(long a);", "int demo_go(int a);", True),
        (
            "int demo_go(int a,\n#ifdef X\nint b,\n#endif\nint c);",
            "int demo_go(int a, int c);",
            False,
        ),
        ("enum E {\nA,\n#ifdef X\nB,\n#endif\n};", "enum E { A };", False),
        ("int demo_go(__gm__ int *a);", "int demo_go(__ubuf__ int *a);", True),
        ("int demo_go(__gm__ int *a);", "int demo_go(int *a);", False),
        ("class Job { public: Job(int a); };", "class Job { public: Job(long a); };", True),
        ("struct S { union { long b; }; };", "struct S { union { int b; }; };", True),
    ],
)
def test_what_a_header_says(project, check, header, prototype, is_wrong):
    page = f"# T\n\n## Prototype\n\n```cpp\n{prototype}\n```"
    project.write({"include/a.h": header.encode(), "page.md": page})
    assert check("--select", "signature").places == ["6 signature-header"] * is_wrong


def test_each_signature_of_a_directive_is_read(project, check):
    page = ".. c:function:: int demo_run(int mode, long size)\n                int demo_run(int a)"
    project.write(SOURCE | {"index.rst": page})
    assert [claim["line"] for claim in check().claims("prototype of demo_run")] == [1, 2]


def test_an_entry_of_a_menu_is_no_prototype(project, check):
    project.write(SOURCE | {"api/menu.md": "# T\n\n- [demo_run (Including Size)](#t)"})
    assert check().coverage["claims"] == []


def test_an_abridged_prototype_with_other_names_is_unchecked(project, check):
    project.write(SOURCE | {"page.md": "# T\n\n### demo.jobs.start(kind, …more)"})
    assert [claim["verdict"] for claim in check().coverage["claims"]] == ["unchecked"]


def test_two_double_pointers_are_no_bold_text(project, check):
    prototype = "int demo_swap(void **a, void **b)"
    project.write({"include/a.h": f"{prototype};", "api/a.md": f"# T\n\n- `{prototype}`：交换。"})
    assert [claim["verdict"] for claim in check().coverage["claims"]] == ["matched"]


def test_a_name_that_no_caller_writes_is_free(project, check):
    page = "# T\n\n### demo.loop(end, step=1)"
    project.write({"demo/__init__.py": "def loop(stop, /, step=1): ...", "loop.md": page})
    assert [claim["verdict"] for claim in check().coverage["claims"]] == ["matched"]


def test_one_row_serves_two_spellings_in_overloads(project, check):
    code = "int Make(int dataType);\nint Make(long datatype);"
    table = "| 参数 | 说明 |\n| - | - |\n| dataType | 类型 |"
    project.write(
        {"a.md": f"# Make\n\n## 函数原型\n\n```cpp\n{code}\n```\n\n## 参数说明\n\n{table}"}
    )
    assert [claim["verdict"] for claim in check().claims("parameters of Make")] == ["matched"]
