"""Python prototypes, held to what C++ binds through pybind11."""

import pytest

BINDINGS = r"""
#define BIND_PUT(BITS) \
    m.def(name.c_str(), &put, R"( \
Puts (some) data.
    )");
PYBIND11_MODULE(_core, m)
{
    m.def("copy", &Copy, py::call_guard<py::gil_scoped_release>(), py::arg("dst"),
          py::arg("src").none(), "sync"_a = true, R"(Copies "all"; see m.def("other").)");
    m.def("wait", &Wait, py::arg("ms") = kDefaultMs, py::kw_only(), py::arg("tag") = py::none());
    m.def("rank", [](int team, std::map<int, int> ranks) { return Rank(team); });
    m.def("reset", &Reset);
    m.def("log", [](py::args values) {});
    py::class_<Engine, std::shared_ptr<Engine>>(m, "Engine")
        .def(py::init<int>(), py::arg("port") = 80)
        .def("send", [](Engine &self, int size) {});
    auto cache = py::class_<Cache>(m, "Cache");
    cache.def("send", &Cache::Send, py::arg("key"));
    py::enum_<Mode>(m, "Mode").value("FAST", Mode::kFast).value("EXACT", Mode::kExact);
}
"""


@pytest.fixture
def checked(project, check):
    def run(prototype, title="demo._core"):
        files = {
            "README.md": "# Demo",
            "python/bindings.cpp": BINDINGS,
            "demo/__init__.py": "",
            "demo/easy.py": "def copy(tensor): ...",
            "docs/api.md": f"# {title}\n\n## 函数原型\n\n```python\n{prototype}\n```\n",
        }
        project.write(files)
        return check("--select", "signature")

    return run


def prototype_of(result):
    [claim] = [each for each in result.coverage["claims"] if "prototype" in each["subject"]]
    return claim


@pytest.mark.parametrize(
    "prototype",
    [
        "def copy(dst, src, sync: bool = True) -> int",
        "def wait(ms=1000, *, tag=None)",
        "def rank(group, members)",
        "def Engine(port=80)",
        "class Engine:\n    def __init__(self, port=80):",
        "class Engine:\n    def send(self, count): ...",
        "class Cache:\n    def send(self, key): ...",
    ],
)
def test_a_true_prototype_is_matched(checked, prototype):
    assert prototype_of(checked(prototype))["verdict"] == "matched"


@pytest.mark.parametrize(
    ("prototype", "message"),
    [
        ("def copy(dest, src, sync=True)", "`dest` here, but `dst` in python/bindings.cpp:7"),
        ("def copy(src, dst, sync=True)", "the order src, dst here"),
        ("def copy(dst, src, sync=False)", "but `sync=True`"),
        ("def wait(ms=1000, tag=None)", "after `*`"),
        ("def rank(team)", "has no std::map<int, int> ranks here"),
        ("class Cache:\n    def send(self, size): ...", "`size` here, but `key`"),
    ],
)
def test_a_difference_from_the_binding_is_reported(checked, prototype, message):
    assert message in checked(prototype).messages


@pytest.mark.parametrize(
    ("prototype", "reason"),
    [
        ("def reset(device)", "its binding does not show its parameters"),
        ("def log(text)", "its binding does not show its parameters"),
        ("def other(a)", "no module declares it"),
        ("def put{BITS}(dst, src)", "no module declares it"),
    ],
)
def test_what_a_binding_does_not_show_is_unchecked(checked, prototype, reason):
    assert prototype_of(checked(prototype))["reason"] == reason


def test_a_python_function_goes_first_unless_the_page_names_the_extension(checked):
    assert prototype_of(checked("def copy(tensor)", "Copying"))["verdict"] == "matched"
