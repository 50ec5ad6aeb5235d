"""A prototype is found by what it is, wherever it stands."""

import pytest

SOURCE = {
    "include/demo.h": "typedef int demo_error; demo_error demo_run(int mode, long size);",
    "demo/__init__.py": "from .graph import *\nfrom . import jobs\n",
    "demo/graph/__init__.py": "from . import jobs\n",
    "demo/graph/jobs.py": "def start(model): ...\n",
    "demo/jobs.py": """
        def start(mode, size=1): ...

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
    assert [(c["verdict"], c["against"]) for c in checked.coverage["claims"]] == [
        ("matched", "header")
    ]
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
