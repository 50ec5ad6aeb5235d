"""Python names and calls in examples and prose, held to the repository's packages."""

import pytest

OPS = """
import functools
from dataclasses import dataclass
from enum import Enum
from typing import overload
from elsewhere import Layer, compiled

def traced(function):
    @functools.wraps(function)
    def wrapper(*args, **kwargs):
        return function(*args, **kwargs)
    return wrapper

def named(function):
    def wrapper(*args, **kwargs):
        kwargs.pop("name", None)
        return function(*args, **kwargs)
    return wrapper

@traced
def scale(x, factor, *, exact=False): ...
@named
def shift(x): ...
@compiled
def fuse(x): ...
def configure(*values, **options): ...
def from_torch(x): ...
DT_FP8E4M3 = 1
try:
    def load(path): ...
except ImportError:
    from elsewhere import load
@overload
def pad(x, width): ...
@overload
def pad(x, left, right): ...
def pad(x, width, right=None): ...

class Mode(Enum):
    FAST = 1

class Base:
    def close(self): ...

class Engine(Base):
    def __init__(self, port):
        self.socket = port
    def send(self, data): ...
    @staticmethod
    def parse(text): ...

class Net(Layer):
    def forward(self, x): ...

@dataclass
class Options:
    size: int
    depth: int = 1
"""
PACKAGE = {
    "setup.py": "setup(name='demo')",
    "demo/__init__.py": "from .ops import *\nfrom .few import *\nfrom ._core import Cast\n"
    "from .device import device",
    "demo/device.py": "class Device: ...\ndevice = Device()",
    "demo/ops.py": OPS,
    "demo/few.py": "__all__ = ['shown']\ndef shown(): ...\ndef unlisted(): ...",
    "demo/lazy.py": "def __getattr__(name): ...",
    "demo/made.py": "globals().update(table())",
    "demo/wrapped.py": "from elsewhere import *",
    "demo/broken.py": "def (",
    "demo/patch.py": "import demo\ndemo.patched = 1\nTABLE = {'intrinsic': 1}",
    "demo/data/table.py": "def read(): ...",
    "python/bind.cpp": 'NB_MODULE(_core, m) { nb::enum_<C>(m, "Cast").value("ROUND", C::kRound); }',
    "scripts/utils/__init__.py": "",
}


@pytest.fixture
def checked(project, check):
    def run(text, name="guide.md"):
        project.write({"README.md": "# Demo", **PACKAGE, name: text})
        return check("--select", "signature")

    return run


def example(code):
    return f"# Guide\n\n```python\nimport demo\n{code}\n```\n"


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("demo.from_troch(x)", "demo has no from_troch; did you mean from_torch?"),
        ("x = demo.DT_FP8E4M", "demo has no DT_FP8E4M; did you mean DT_FP8E4M3?"),
        ("demo.gelu(x)", "demo has no gelu"),
        ("demo.unlisted()", "demo has no unlisted; demo/few.py:3 defines unlisted"),
        ("from demo.ops import Engin", "demo.ops has no Engin; did you mean Engine?"),
        ("from demo.opts import Engine", "demo has no opts; did you mean ops?"),
        ("import demo.zoo", "demo has no zoo"),
        ("import demo.ops as o; o.Mode.SLOW", "demo.ops.Mode has no SLOW"),
        ("demo.Cast.ROUNDS", "demo.Cast has no ROUNDS; did you mean ROUND?"),
        ("e = demo.Engine(1); e.sendd(x)", "demo.Engine has no sendd; did you mean send?"),
        ("demo.from_troch(<tensor>)", "demo has no from_troch; did you mean from_torch?"),
    ],
)
def test_a_missing_name_is_reported(checked, code, message):
    result = checked(example(code))
    assert result.findings == ["5 signature-name"]
    assert result.messages == message


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("demo.scale(x, 2, exakt=True)", "has no such parameter; did you mean exact?"),
        ("demo.scale(x, 2, True)", "with 3 positional arguments, but demo/ops.py:20 takes 2"),
        ("demo.scale(x)", "with no factor, but demo/ops.py:20 requires it"),
        ("demo.scale(x, 2, factor=2)", "has already taken it by position"),
        ("demo.scale(..., fast=True)", "with fast="),
        ("from demo import Engine as E; E()", "calls demo.Engine with no port"),
        ("demo.Engine(1).close(True)", "calls demo.Engine.close with 1 positional argument,"),
        ("demo.Engine.parse()", "with no text"),
        ("demo.Options(depth=2)", "with no size"),
        ("demo.pad(x)", "with no width"),
    ],
)
def test_a_call_that_python_would_refuse_is_reported(checked, code, message):
    result = checked(example(code))
    assert result.findings == ["5 signature-example"]
    assert message in result.messages


@pytest.mark.parametrize(
    "code",
    [
        "demo.scale(x, factor=2, exact=True); demo.configure(1, 2, a=3); demo.pad(x, 1, right=2)",
        "demo.scale(...); demo.scale(*values); demo.scale(x, **options)",
        "demo.shift(x, name='a'); demo.fuse(x, 2); demo.load(a, b)",
        "e = demo.Engine(1); e.socket; e.close(); e.__class__; demo.Engine.send(e, data)",
        "demo.Net(1, 2).parameters(); demo.Mode(1); demo.Mode.FAST.value",
        "from demo import lazy, made, wrapped, broken; lazy.a; made.b; wrapped.c; broken.d",
        "from demo.data.table import read; from demo._core import anything; import demo.version",
        "demo.patched; demo.intrinsic()",
        "demo.device.architecture",
        "demo = other(); demo.gelu()",
        "def run(demo): demo.gelu()",
        "e = demo.Engine(1); e = other(); e.gelu()",
        "from demo import scale\nfrom other import scale\nscale()",
        "def gelu(x): ...\ndemo.gelu(x)",
        "demo.my_op(x); demo.xxx()",
        "demo.scale(x)  # 错误：缺少参数",
        "try:\n    from demo import gelu\nexcept ImportError:\n    pass",
        "with pytest.raises(TypeError):\n    demo.scale()",
        "from utils import anything",
        "demo.gelu(<tensor>)",
    ],
)
def test_what_is_right_or_uncertain_is_not_reported(checked, code):
    assert checked(example(code)).found == []


@pytest.mark.parametrize(
    ("name", "text", "line"),
    [
        ("a.md", "# A\n\n调用demo.from\\_troch即可。", 3),
        ("a.md", "# A\n\n| API |\n| --- |\n| `demo.from_troch` |", 5),
        ("a.md", "# A\n\n1. Run:\n\n   ```py\n   x = 1\n   demo.gelu(x)\n   ```", 7),
        ("a.md", "# A\n\n> ```python\n> demo.gelu(x)\n> ```", 4),
        ("a.md", "# A\n\n```pycon\n>>> demo.shown()\n<none>\n>>> demo.gelu(x)\n```", 6),
        ("a.rst", "A\n=\n\n.. code-block:: python\n   :linenos:\n\n   demo.gelu(x)\n", 7),
        ("a.rst", "A\n=\n\nRun::\n\n   x = 1\n   demo.gelu(x)\n", 7),
        ("a.rst", "A\n=\n\n>>> x = 1\n>>> demo.gelu(x)\n", 5),
        ("a.rst", "A\n=\n\n.. automodule:: demo.zoo\n", 4),
        ("a.rst", "A\n=\n\n.. py:function:: demo.gelu(x)\n", 4),
    ],
)
def test_a_name_is_found_wherever_it_stands(checked, name, text, line):
    assert checked(text, name).findings == [f"{line} signature-name"]


@pytest.mark.parametrize(
    "text",
    [
        "See demo.gelu, demo.opts, demo.from_*, src/demo.from_troch and https://demo.from_troch.io.",
        "`demo.from_troch` was renamed.",
        "错误示例：\n\n```python\ndemo.scale()\n```",
        "```cpp\ndemo.from_troch(x);\n```",
        "```cpp\nEngine demo;\n```\n\nCall `demo.FromTorch`.",
        "<!-- demo.from_troch -->",
    ],
)
def test_other_text_is_not_reported(checked, text):
    assert checked(f"# Guide\n\n{text}\n").found == []


def test_a_changelog_may_name_what_is_gone(checked):
    assert checked(example("demo.gelu(x)"), "CHANGELOG.md").found == []


def test_a_prototype_is_not_taken_for_a_call(checked):
    page = "# demo.from_torch\n\n## 函数原型\n\n```python\ndemo.from_torch(x, dtype)\n```\n"
    assert checked(page).findings == ["6 signature-header"]


def test_a_constant_of_an_api_page_is_reported_once(checked):
    page = "# demo.shown\n\n用demo.DT_FP8E4M。\n\n## 函数原型\n\n```python\ndemo.shown()\n```\n"
    assert checked(page).findings == ["3 signature-name"]


def test_one_name_is_one_finding_on_a_page(checked):
    result = checked(example("demo.gelu(x)") + "\n```python\ndemo.gelu(y, 2)\n```\n")
    assert result.messages == "demo has no gelu; also at line 9"


def test_a_changed_module_changes_the_verdict_of_an_unchanged_page(checked, project, check):
    assert checked(example("demo.few.gelu(x)")).findings == ["5 signature-name"]
    project.write({"demo/few.py": "def gelu(x): ..."})
    assert check("--select", "signature").found == []


def test_a_method_is_found_though_its_class_is_not_where_the_page_says(checked):
    page = "A\n=\n\n.. py:class:: demo.few.Engine(port)\n\n   .. py:method:: send(data)\n"
    assert checked(page, "a.rst").claims("prototype of send")[0]["verdict"] == "matched"


def test_a_result_may_be_what_a_node_of_a_syntax_tree_stands_for(checked, project):
    nodes = "class Expr: ...\nclass Call(Expr): ...\nclass Tile: ...\ndef tile(n) -> Call: ..."
    project.write({"demo/nodes.py": nodes})
    page = "# demo.nodes.tile\n\n## 函数原型\n\n```python\ntile(n) -> Tile\n```\n"
    assert checked(page).claims("prototype of tile")[0]["verdict"] == "matched"


def test_the_order_of_keywords_is_no_finding_though_one_is_left_out(checked, project):
    project.write({"demo/tuning.py": "def tune(*, a=1, b=2, c=3): ..."})
    page = "# demo.tuning.tune\n\n## 函数原型\n\n```python\ntune(*, c=3, a=1)\n```\n"
    assert checked(page).messages == "tune has no b here, but `b=2` in demo/tuning.py:1"


def test_a_build_checks_the_examples_of_its_product(project):
    page = "T\n=\n\n.. only:: 950\n\n   .. code-block:: python\n\n      demo.gelu(x)\n"
    project.write(PACKAGE | {"index.rst": page})
    assert project.build("-t", "910b").findings == []
    assert project.build("-t", "950").findings == ["index.rst:8 signature-name"]
