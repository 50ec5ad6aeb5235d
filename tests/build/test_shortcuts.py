"""What makes a build quicker must not change what it makes."""

import subprocess
import sys

import pytest
from helpers import PNG
from sample_tree import write_tree

from sphinx_npu import sharing

RST = """
A "*title*" with ``markup`` and |name|
======================================

.. |name| replace:: a *nested* substitution

.. index:: entry

.. code-block:: python
   :linenos:
   :emphasize-lines: 1

   x = 1

.. code-block:: python

   x = 1

.. code-block:: c

   int $ = `;

.. include:: part.inc

.. py:function:: f(x: int) -> str

See [#note]_, :py:func:`f` and missing_.

.. [#note] A note.
"""


@pytest.fixture
def tree(project):
    """More pages than the sidebar shows whole."""
    write_tree(project.src, 60)
    menu = (project.src / "README.md").read_text("utf-8")
    more = "- [R & <D>](rich.rst)\n  - [![p](p.png) Pictured](pictured.md#part)\n"
    pages = {"rich.rst": RST, "part.inc": "Included.", "p.png": PNG, "README.md": menu + more}
    return project.write(pages | {"pictured.md": "# ![p](p.png) Pictured\n\n## Part"})


@pytest.mark.parametrize(
    "options",
    [["-t910b"], ["-t950", "-bdirhtml", "-Dhtml_theme=sphinx_rtd_theme"], ["-blatex"]],
    ids=" ".join,
)
def test_a_build_equals_one_without_shortcuts(tree, options):
    quick = tree.build(*options)
    plain = tree.build(*options, "-Dnpu_shortcuts=0", out="plain")
    assert "missing" in plain.stderr
    assert (quick.files(), quick.stderr) == (plain.files(), plain.stderr)


def test_another_extension_searches_with_docutils_own_code(project):
    conf = """
    from docutils import nodes
    def search(app, exception):
        doctree = app.env.get_doctree("index")
        before = len(list(doctree.findall(nodes.strong)))
        doctree[0].children.append(nodes.strong())
        print("found", before, len(list(doctree.findall(nodes.strong))))
        print("by", nodes.Node.findall.__module__, nodes.Node.setup_child.__module__)
    def setup(app):
        app.connect("build-finished", search)
    """
    built = project.write({"index.md": "# T"}, conf).build()
    assert "found 0 1" in built.stdout
    assert "by docutils.nodes docutils.nodes" in built.stdout


def test_the_process_ends_quietly_after_a_diagram(project):
    project.write({"README.md": "# T\n\n```mermaid\ngraph LR\nA --> B\n```\n"})
    command = [sys.executable, "-m", "sphinx", "-q", project.src, project.root / "out"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize("damage", [lambda d: b"", lambda d: d[:-1], lambda d: d[:-3] + b"x.."])
def test_a_damaged_shared_result_is_worked_out_again(tmp_path, monkeypatch, damage):
    monkeypatch.setenv(sharing.FOLDER, str(tmp_path))
    assert [sharing.shared(("key",), lambda text=text: text) for text in "ab"] == ["a", "a"]
    [file] = tmp_path.iterdir()
    file.write_bytes(damage(file.read_bytes()))
    assert [sharing.shared(("key",), lambda text=text: text) for text in "cd"] == ["c", "c"]
    assert sharing.shared(("other key",), lambda: "e") == "e"


@pytest.mark.parametrize("damage", [lambda d: None, lambda d: d[: len(d) // 2], lambda d: b"junk"])
@pytest.mark.parametrize(
    "files",
    ["*.doctree", "*.source", "environment.pickle", "searchindex.js"],
)
def test_a_damaged_cache_is_made_again(project, files, damage):
    page = '# A\n\nText.\n\n<!-- npu="950" id1 -->\nsecret\n<!-- end id1 -->\n'
    first = project.write({"README.md": "# Root\n\n- [A](a.md)\n", "a.md": page}).build("-t910b")
    out, before = first.out, first.files()
    (out / "README.html").unlink()
    if files != "searchindex.js":
        (out / "a.html").unlink()
    for path in list(out.rglob(files)) or pytest.fail("no such cache"):
        data = damage(path.read_bytes())
        path.write_bytes(data) if data else path.unlink()
    built = project.build("-t910b")
    assert (built.status, built.files(), built.holding("secret")) == (0, before, [])


def test_a_result_too_deep_to_store_is_still_given(tmp_path, monkeypatch):
    monkeypatch.setenv(sharing.FOLDER, str(tmp_path))
    deep = []
    for _ in range(100_000):
        deep = [deep]
    assert sharing.shared(("deep",), lambda: deep) is deep
    assert not sharing.run_cache().holds(("deep",))


LINKED = {
    "README.md": "# Root\n\n- [A](a.md)\n- [B](b.md)\n- [C](c.md)\n",
    "a.md": "# A\n\n## One\n",
    "b.md": "# B\n\n[](a.md#two)\n",
    "c.md": "# C\n\n[](a.md)\n",
}


def test_a_new_heading_rewrites_only_the_pages_that_may_show_it(project):
    untouched = project.write(LINKED).build().out / "c.html"
    written = untouched.stat().st_mtime_ns
    built = project.write({"a.md": "# A\n\n## One\n\n## Two\n"}).build()
    assert untouched.stat().st_mtime_ns == written
    assert built.soup("b").select_one("p a")["href"] == "a.html#two"
    assert built.files() == project.build(out="clean").files()


@pytest.mark.parametrize(
    "change",
    [
        {"README.md": LINKED["README.md"] + "- [Two](a.md#two)\n"},
        {"README.md": "# Root\n\n```{toctree}\na\nb\nc\n```\n"},
        {"c.md": "# C\n\n```{toctree}\na\n```\n"},
        {"c.md": "# C\n\n{ref}`label` [](#label)\n"},
        {"c.md": "# C\n\n[](#two)\n"},
    ],
)
def test_a_heading_is_followed_wherever_it_is_shown(project, change):
    project.write(LINKED | change).build()
    for number, heading in enumerate(("(label)=\n## Two", "(label)=\n## Renamed")):
        built = project.write({"a.md": f"# A\n\n{heading}\n"}).build()
        assert built.files() == project.build(out=f"clean{number}").files()
