"""autosummary imports and publishes only the entries that the product sees."""

import sys

import pytest

CONF = """
extensions += ["sphinx.ext.autodoc", "sphinx.ext.autosummary"]
"""
TITLE = "T\n=\n\n"
SHOWN = ".. autosummary::\n   :toctree: stubs\n\n   shown_module\n\n"
HIDDEN = ".. autosummary::\n   :toctree: stubs\n   :recursive:\n\n   secret_package\n\n"
MODULES = {
    "shown_module.py": '"""Shown."""',
    "secret_package/__init__.py": '"""Secret."""',
    "secret_package/inner.py": '"""Secret too."""',
}


def under(directive, text):
    return f".. {directive}:: 950\n\n" + "".join(f"   {line}\n" for line in text.split("\n"))


PAGES = {
    "npu:only": {"index.rst": TITLE + SHOWN + under("npu:only", HIDDEN)},
    "only": {"index.rst": TITLE + SHOWN + under("only", HIDDEN)},
    "marker": {
        "index.md": f"# T\n\n```{{eval-rst}}\n{SHOWN}```\n\n"
        f'<!-- npu="950" id1 -->\n```{{eval-rst}}\n{HIDDEN}```\n<!-- end id1 -->\n'
    },
    "withheld page": {
        "index.rst": TITLE + SHOWN + under("only", ".. toctree::\n\n   more"),
        "more.rst": TITLE + HIDDEN,
    },
    "one entry": {
        "index.rst": f"{TITLE}{SHOWN}   .. npu:only:: 950\n\n      secret_package\n",
    },
}


@pytest.fixture
def build(project, monkeypatch):
    """Builds for a product, with none of the modules imported yet."""
    monkeypatch.syspath_prepend(project.write(MODULES, CONF).src)

    def forget():
        for name in ("shown_module", "secret_package", "secret_package.inner"):
            sys.modules.pop(name, None)

    yield lambda product: forget() or project.build("-t", product)
    forget()


@pytest.mark.parametrize("pages", PAGES.values(), ids=PAGES)
def test_a_hidden_entry_is_not_imported_and_has_no_stub(project, build, pages):
    project.write(pages)
    built = build("910b")
    assert built.stderr == ""
    assert "secret_package" not in sys.modules
    assert [path.name for path in (project.src / "stubs").iterdir()] == ["shown_module.rst"]
    assert built.holding("secret") == []
    assert "Secret." in build("950").text("stubs/secret_package")


@pytest.mark.parametrize("pages", PAGES.values(), ids=PAGES)
def test_the_stubs_of_another_product_are_left_out(project, build, pages):
    project.write(pages)
    assert build("950").stderr == ""
    built = build("910b")
    assert built.stderr == ""
    assert "secret_package" not in sys.modules
    assert built.holding("secret") == []
    assert "Shown." in built.text("stubs/shown_module")


def test_an_entry_that_is_also_shown_keeps_its_stub(project, build):
    project.write({"index.rst": TITLE + under("only", SHOWN) + SHOWN})
    assert "Shown." in build("910b").text("stubs/shown_module")
