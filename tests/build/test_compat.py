"""One test for each use of Sphinx's internals in ext/compat."""

import gc
import json
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from docutils import nodes
from helpers import PNG
from myst_parser.parsers import sphinx_
from sphinx.builders import html
from sphinx.ext.autosummary import generate
from sphinx.search import IndexBuilder, WordStore

from sphinx_npu.ext import compat
from sphinx_npu.ext.compat import speedups
from sphinx_npu.ext.html.search import PairSearch


def test_is_set(project):
    project.write({"index.md": "# T"}, 'html_title = "Mine"')
    assert b"Mine</title>" in project.build("-t", "950").files()["index.html"]
    project.write({}, "")
    assert b"Ours</title>" in project.build("-t", "950", "-Dhtml_title=Ours").files()["index.html"]
    assert b"(950)</title>" in project.build("-t", "950").files()["index.html"]


def test_filter_warnings(project):
    page = '# T\n<!-- npu="950" -->\n\n\n<!-- end -->\n{ref}`missing`'
    assert "index.md:6: WARNING" in project.write({"index.md": page}).build("-t", "A3").stderr


def test_rename_images(project):
    page = "---\norphan: true\n---\n![](p.png)"
    project.write({"index.md": "# T", "b/b.md": page, "b/p.png": PNG + b"b"}).build()
    files = project.write({"a/a.md": page, "a/p.png": PNG + b"a"}).build().files()
    assert (files["_images/p.png"], files["_images/p1.png"]) == (PNG + b"a", PNG + b"b")


def test_complete_search_index(project):
    other = "---\norphan: true\n---\n# Other\n\n```{index} entry\n```\n"
    project.write({"index.md": "# T\n\nfirst", "other.md": other}).build()
    script = project.write({"index.md": "# T\n\nsecond"}).build().files()["searchindex.js"]
    index = json.loads(script[script.index(b"(") + 1 : -1])
    assert (list(index["terms"]), list(index["indexentries"])) == (["second"], ["entry"])


def test_set_language(project):
    page = "# 标题\n\n" + "这是一段中文。" * 5 + "\n\n> [!NOTE]\n> {npu:op}`ReduceAny`"
    built = project.write({"index.md": page}).build("-W")
    assert 'lang="zh-CN"' in built.html()
    assert built.text().endswith("备注 ReduceAny (不支持)")
    assert 'lang="en"' in project.write({}, 'language = "en"').build().html()


def test_stop_copying_sources(project):
    built = project.write({"index.md": "# T{npu:only}`x <950>`\n"}).build("-t", "A3")
    assert built.files()["_sources/index.md.txt"] == b"# T\n"
    assert "_sources/index.md.txt" in built.html()


ONLY_950 = "---\nnpu: 950\n---\n# Secret"


def test_swap():
    owner = SimpleNamespace(value=1)
    with ExitStack() as undo:
        compat.swap(undo, owner, "value", 2)
        assert owner.value == 2
    assert owner.value == 1


def test_markdown_parser_from(project):
    plain = sphinx_.create_md_parser
    assert project.write({"index.md": "# T\n\n**甲：**乙"}).build().soup().strong
    assert sphinx_.create_md_parser is plain


def test_rebased_address(project):
    page = "# T\n\n```{include} sub/part.txt\n:relative-docs: .\n```"
    project.write({"index.md": page, "sub/part.txt": "[a](./a.md)", "sub/a.md": "# A"})
    assert project.build("-W").soup().select_one("p a")["href"] == "sub/a.html"


def test_add_copy_buttons(project):
    assert (
        b"button.copybtn"
        in project.write({"index.md": "# T"}).build("-W").files()["_static/copybutton.css"]
    )
    assert b"div.highlight pre" in (project.root / "out/_static/copybutton.js").read_bytes()


def test_latex_text(project):
    project.write({"index.md": "# T"}, "npu_products = {'A3': {'name': 'a & b'}}")
    assert project.build("-b", "latex", "-t", "A3").holding(r"(a \& b)")


def test_add_default_lexer(project):
    assert (
        project.write({"index.md": "# T\n\n```cce\nint a;\n```"}).build("-W").soup().select(".kt")
    )


def test_has_own_lexer(project):
    conf = "from pygments.lexers import CLexer\ndef setup(app): app.add_lexer('mine', CLexer)"
    project.write({"index.md": "# T\n\n```mine\nint a;\n```\n\n```nosuch\nint a;\n```"}, conf)
    assert len(project.build("-W").soup().select(".kt")) == 1


@pytest.mark.parametrize("language", ["en", "zh_CN"])
def test_duplicate_warning(project, language):
    branch = ".. npu:only:: {}\n\n   .. py:function:: f()\n\n".format
    project.write(
        {"index.rst": f"T\n=\n\n{branch('A3')}{branch('950')}"}, f"language = {language!r}"
    )
    assert project.build("-W").status == 0
    assert project.write({"index.rst": f"T\n=\n\n{branch('A3') * 2}"}).build("-W").status == 1


def test_duplicate_label(project):
    page = ":orphan:\n\n.. _a label:\n\nT\n=\n"
    warning = project.write({"index.rst": page, "other.rst": page}).build().stderr
    assert compat.duplicate_label(warning.partition("WARNING: ")[2].strip()) == "a label"
    assert compat.duplicate_label("duplicate citation a, other instance in b") is None


def test_edit_loaded_doctrees():
    env = type("Environment", (), {"get_doctree": lambda _, page: [page]})()
    with ExitStack() as undo:
        compat.edit_loaded_doctrees(undo, env, lambda doctree: doctree.append("edited"))
        assert env.get_doctree("page") == ["page", "edited"]
    assert vars(env) == {}


SUMMARY = ".. autosummary::\n   :toctree: stubs\n\n   one\n   two\n"


def test_filter_autosummary(tmp_path):
    (page := tmp_path / "page.rst").write_text(SUMMARY)
    with ExitStack() as undo:
        compat.filter_autosummary(undo, lambda lines, file: lines[:-1] if file == page else [])
        assert [entry.name for entry in generate.find_autosummary_in_files([str(page)])] == ["one"]
    assert len(generate.find_autosummary_in_files([str(page)])) == 2


def test_autosummary_stubs(tmp_path):
    config = SimpleNamespace(autosummary_filename_map={"absent.two": "second"})
    text = f".. automodule:: absent\n\n{SUMMARY}"
    stubs = compat.autosummary_stubs(text, tmp_path / "page.rst", config)
    assert stubs == {tmp_path / "stubs/absent.one", tmp_path / "stubs/second"}


def test_drop_pages(project):
    assert (
        project.write({"index.md": "# T", "secret.md": ONLY_950})
        .build("-t", "950")
        .holding("secret")
    )
    built = project.build("-t", "A3", "-W")
    assert (built.status, list(built.out.rglob("secret*"))) == (0, [])


def test_without_dropped_pages(project):
    built = project.write({"index.md": "# T", "secret.md": ONLY_950}).build(
        "-t", "A3", "-b", "json"
    )
    assert ("environment.pickle" in built.holding("index.md"), built.holding("secret")) == (
        True,
        [],
    )


def test_swap_site_map(project):
    files = {
        "_toc.yml": "root: index\nentries:\n- file: secret",
        "index.md": "# T",
        "secret.md": ONLY_950,
    }
    built = project.write(files, "extensions += ['sphinx_external_toc']").build("-W", "-t", "A3")
    assert (built.status, built.holding("secret")) == (0, [])


def test_replace_sources(project):
    page = "# T\n\n```{versionadded} 1\nNew{npu:only}`secret <950>`.\n```"
    built = project.write({"index.md": page}, "version = '1'").build("-b", "changes", "-t", "A3")
    assert ("rst/index.html" in built.holding("New."), built.holding("secret")) == (True, [])


class Indexer(IndexBuilder):
    def __init__(self):
        self.lang = PairSearch({})


def test_words_of():
    assert compat.words_of(Indexer(), nodes.paragraph("", "one two")).words == ["one", "two"]


def test_given_words():
    indexer = Indexer()
    with compat.given_words(indexer, WordStore(["given"])) as document:
        assert compat.words_of(indexer, document).words == ["given"]
    assert compat.words_of(indexer, document).words == []


def test_clear_doctree_caches(project):
    conf = """
    def setup(app):
        kept = lambda: app.env._write_doc_doctree_cache
        app.connect("env-updated", lambda *_: print("kept", len(kept())))
    """
    project.write({"index.md": "# T", "a.md": "# A", "b.md": "# B"}, conf)
    assert "kept 1" in project.build().stdout
    assert "kept 3" in project.build("-E", "-Dnpu_shortcuts=0").stdout


def test_speed_up_docutils(project):
    conf = """
    def setup(app):
        from myst_parser.mdit_to_docutils import base
        from sphinx.util import docutils
        # Before version 9, Sphinx makes its settings once.
        functions = lambda: [base.get_default_settings,
            getattr(docutils, "_get_settings", base.get_default_settings)]
        ours = lambda: sum(each.__module__.startswith("sphinx_npu") for each in functions())
        app.connect("env-updated", lambda *_: print("replaced", ours()))
    """
    before = gc.get_threshold(), dict(vars(nodes.Node))
    assert (
        "replaced 0" in project.write({"index.md": "# T"}, conf).build("-Dnpu_shortcuts=0").stdout
    )
    assert "replaced 2" in project.build("-E").stdout
    assert (gc.get_threshold(), dict(vars(nodes.Node))) == before


def test_speed_up_builder(tmp_path):
    (tmp_path / "a.css").write_text("a")
    calls = []
    builder = SimpleNamespace(
        render_partial=lambda node: calls.append(node.astext()) or {"title": node.astext()},
        highlighter=SimpleNamespace(get_formatter=lambda **options: object()),
    )
    with ExitStack() as undo:
        speedups.speed_up_builder(undo, builder)
        for title in ("a", "b", "a"):
            assert builder.render_partial(nodes.title("", title)) == {"title": title}
            builder.render_partial(nodes.title("", "", nodes.strong("", title.upper())))
        made = [builder.highlighter.get_formatter(linenos=each) for each in (True, False, True)]
        for _ in range(2):
            assert html._file_checksum(tmp_path, "a.css") == "e8b7be43"
        assert html._file_checksum.cache_info().hits == 1
    assert calls == ["a", "A", "b", "B", "A"]
    assert made[0] is made[2] is not made[1]


REWRITE = """
import pathlib
from sphinx_npu.ext import compat
def again(app, exception):
    pathlib.Path(app.srcdir, "index.md").write_text("# T\\n\\nrewritten")
    compat.write_elsewhere(app, pathlib.Path(app.outdir).parent / "elsewhere")
    compat.rebuild_page(app, "index", lambda: print("has read"))
def setup(app):
    app.connect("build-finished", again, 1000)
"""


def test_before_resolving():
    calls, env = [], type("Environment", (), {"get_and_resolve_doctree": lambda _, page: page})()
    with ExitStack() as undo:
        compat.before_resolving(undo, env, lambda: calls.append("before"))
        calls.append(env.get_and_resolve_doctree("page"))
    assert (calls, vars(env)) == (["before", "page"], {})


def test_write_elsewhere(project):
    built = project.write({"index.md": "# T\n\nfirst"}, REWRITE).build()
    assert (built.text(), built.holding("rewritten")) == ("T first", [])


def test_rebuild_page(project):
    assert "has read" in project.write({"index.md": "# T\n\nfirst"}, REWRITE).build().stdout
    assert "<p>rewritten</p>" in (project.root / "elsewhere/outdir/index.html").read_text("utf-8")


def test_registered_code(project):
    conf = """
    from docutils import nodes
    from sphinx_npu.ext import compat
    def own(*arguments): pass
    def setup(app):
        app.connect("source-read", own)
        app.add_node(nodes.strong, override=True, html=(own, own))
        print([hook for hook, code in compat.registered_code(app, ["source-read"]) if code is own])
    """
    assert (
        "['source-read', 'translator']" in project.write({"index.md": "# T"}, conf).build().stdout
    )


BILINGUAL = {
    "README.md": "# 首页\n\n> [!NOTE]\n> 一。",
    "README_en.md": "# Home\n\n> [!NOTE]\n> The one.",
}


def test_translations(project):
    built = project.write(BILINGUAL, 'html_theme = "sphinx_rtd_theme"').build("-Dlanguage=en")
    assert ("搜索文档" in built.html("README"), "Search docs" in built.html("README_en")) == (
        True,
        True,
    )


def test_use_translations(project):
    built = project.write(BILINGUAL).build()
    assert ("备注" in built.text("README"), "Note" in built.text("README_en")) == (True, True)


def test_before_writing(project):
    more = {f"p{n}{end}.md": "# P\n```{note}\nx\n```" for n in range(6) for end in ("", "_en")}
    built = project.write(BILINGUAL | more).build("-j", "2")
    titles = [built.soup(name[:-3]).select_one(".admonition-title").text for name in more]
    assert titles == ["备注", "Note"] * 6


def test_set_page_files(project):
    files = project.write({"a.md": "# A", "b.md": "# B"}).build("-W").files()
    assert b'"filenames":["a.md","b.md","index.md"]' in files["searchindex.js"].replace(b" ", b"")
