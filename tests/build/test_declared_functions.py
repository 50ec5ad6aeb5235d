"""`npu:op` and `npu:operator` for any function that the repository declares."""

import pytest
from samples import page, sharpen

SOURCE = {
    "include/demo.h": """
        // Allocates.
        DEMO_API int demoMalloc(void **address,
                                size_t size);
        #define DEMO_CHECK(status, text) check(status, text)
        class Engine {
         public:
          bool Stop(int timeout = 5) const;
          bool Stop(const char *why);
        };
        struct Cache { void Stop(); };
        """,
    "demo/__init__.py": "from .jobs import start\n",
    "demo/jobs.py": "def start(mode: str, *, size=1) -> bool: ...\n",
}


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("demoMalloc", "DEMO_API int demoMalloc(void **address, size_t size)"),
        ("DEMO_CHECK", "#define DEMO_CHECK(status, text)"),
        ("Engine::Stop", "bool Stop(int timeout = 5) const (first of 2 overloads)"),
        ("demo.start", "demo.start(mode: str, *, size=1) -> bool"),
    ],
)
def test_the_role_shows_the_declaration(project, name, shown):
    built = project.write(SOURCE | page(name)).build("-W", "-t", "910b")
    assert built.status == 0
    assert shown in built.text()


def test_an_entry_shows_every_overload_and_follows_the_header(project):
    entry = "# T\n\n{npu:op}`Engine::Stop`\n\n```{npu:operator} Engine::Stop\nStops it.\n```"
    built = project.write(SOURCE | {"index.md": entry}).build("-W")
    blocks = [block.text.strip() for block in built.soup().select(".highlight-cpp pre")]
    assert blocks == ["bool Stop(int timeout = 5) const", "bool Stop(const char *why)"]
    assert built.soup().select_one(".npu-op a")["href"] == "#operator-Engine-Stop"
    project.write({"include/demo.h": SOURCE["include/demo.h"].replace("timeout", "seconds")})
    assert project.build("-W").text().count("int seconds") == 2


def test_the_entry_of_an_aclnn_operator_has_both_phases_on_its_products(project):
    entry = {"index.md": "# T\n\n```{npu:operator} aclnnSharpen\n```"}
    project.write(sharpen() | entry, "exclude_patterns = ['image']")
    assert "aclnnSharpenGetWorkspaceSize(" in project.build("-W", "-t", "910b").text()
    assert "unavailable" in project.build("-W", "-t", "910").text()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Stop", "both declare Stop; put its class or its module before it"),
        ("demoMaloc", "did you mean demoMalloc?"),
        ("Cache::demoMalloc", "unknown operator"),
        ("demoMalloc(size=1)", "has no kernel to run a call"),
    ],
)
def test_a_name_that_stands_for_no_one_function(project, check, text, message):
    project.write(SOURCE | page(text))
    checked = check()
    assert checked.findings == ["3 kernel-unknown"]
    assert message in checked.messages
