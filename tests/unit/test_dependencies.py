"""What the files of `init` install for an existing Sphinx project."""

import pytest
from helpers import Project

from sphinx_npu.products.catalog import SettingError
from sphinx_npu.site.dependencies import find_dependencies


@pytest.fixture
def find(tmp_path):
    def run(conf, files=None):
        root = Project(tmp_path).write({"docs/conf.py": conf, **(files or {})}).src
        return find_dependencies(root / "docs/conf.py", root, "spec")

    return run


def test_conf_py_names_its_packages_though_it_cannot_run(find):
    conf = """
        import os, sphinx_absent_theme
        from docutils import nodes
        try:
            import sphinx_optional
        except ImportError:
            pass
        extensions = ["sphinx.ext.todo", "myst_parser", "sphinx_npu", "sphinx_tabs.tabs"]
        extensions += ["notfound.extension", "sphinx_local", "riddle.ext"]
        extensions.append("sphinxcontrib.mermaid")
        html_theme = "pydata_sphinx_theme"
        """
    found = find(conf, {"docs/_ext/sphinx_local.py": ""})
    assert found.packages == [
        "pydata-sphinx-theme",
        "sphinx-absent-theme",
        "sphinx-notfound-page",
        "sphinx-tabs",
        "sphinxcontrib-mermaid",
    ]
    assert "conf.py needs riddle; add" in found.notes[-1]


@pytest.mark.parametrize("theme", ["furo", "alabaster", "classic"])
def test_a_theme_that_comes_with_us_is_not_listed(find, theme):
    found = find(f"html_theme = '{theme}'")
    assert found.packages == []
    assert found.notes == []


def test_what_a_requirements_file_lacks_is_added(find):
    conf = "extensions = ['sphinx_design']\nhtml_theme = 'sphinx_rtd_theme'"
    files = {"docs/requirements.txt": "-r more.txt", "docs/more.txt": "Sphinx_Design  # cards"}
    found = find(conf, files)
    assert found.files == ["docs/requirements.txt"]
    assert found.packages == ["sphinx-rtd-theme"]


@pytest.mark.parametrize("pin", ["sphinx == 5.2.3", "Sphinx<8", "sphinx~=7.4", "myst_parser==2.*"])
def test_pins_that_exclude_our_sphinx_are_left_out(find, pin):
    found = find("", {"docs/requirements.txt": f"sphinx-tabs[a]==3.4.1 \\\n  --hash=x\n{pin}"})
    assert found.files == []
    assert found.packages[0] == "sphinx-tabs[a]"
    assert "pins are left out" in found.notes[0]


@pytest.mark.parametrize(
    "pin", ["sphinx>=5", "sphinx>8.1,<8.2", "sphinx==8.*", "sphinx<7; python_version<'3.9'"]
)
def test_other_pins_hold(find, pin):
    assert find("", {"docs/requirements.txt": pin}).files == ["docs/requirements.txt"]


@pytest.mark.parametrize(
    "table",
    [
        '[dependency-groups]\ndocs = ["a>=1", {include-group = "more"}]\nmore = ["b"]',
        '[project.optional-dependencies]\ndoc = ["a>=1", "lib[more]"]\nmore = ["b"]',
    ],
)
def test_pyproject_may_declare_them(find, table):
    found = find("", {"pyproject.toml": f'[project]\nname = "lib"\n{table}'})
    assert found.packages == ["a>=1", "b"]


def test_autodoc_gets_the_project_unless_it_must_be_compiled(find):
    conf = "import lib\nextensions = ['sphinx.ext.autodoc']"
    assert find(conf, {"setup.py": "", "src/lib/__init__.py": ""}).packages == ["."]
    assert find(conf, {"CMakeLists.txt": ""}).packages == []


@pytest.mark.parametrize(
    ("conf", "files", "place"),
    [("\nx = (", {}, "conf.py:1"), ("", {"pyproject.toml": "[a\n"}, "pyproject.toml: .*line 1")],
)
def test_a_damaged_file_is_named(find, conf, files, place):
    with pytest.raises(SettingError, match=place):
        find(conf, files)
