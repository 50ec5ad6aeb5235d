"""One test for each use of Sphinx's internals in ext/compat.py."""

import json

from conftest import PNG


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
