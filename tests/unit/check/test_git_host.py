"""Links and markup that fail on a git host, and the files that `check` is asked about."""

import pytest
from helpers import commit, npu

TABLE = "| a | b |\n| --- | --- |\n| 1 | 2 |\n"
CHIPS = "# T\n\n## 产品支持情况\n\n| 产品 | 是否支持 |\n| - | - |\n| Ascend 950PR | √ |\n"
ORIGINAL = "# 指南\n\n本节说明如何安装软件，怎样运行程序。\n\n- 支持离线安装\n- 查看日志\n"
TRANSLATION = "# Guide\n\nHow to install it, and run a program.\n\n- Offline\n- The log\n"


def cell(content):
    return f"<table>\n<tr><td>{content}</td></tr>\n</table>"


@pytest.mark.parametrize(
    ("text", "findings"),
    [
        ("    ```sh\n    make\n    ```", ["3 markup-unpaired"]),
        ("    | a | b |\n    | --- | --- |", ["3 markup-unpaired"]),
        ("    make all", []),
        ("- Build:\n\n    ```sh\n    make\n    ```", []),
        ("<table>\n\n    <tr><td>a</td></tr>\n</table>", ["5 markup-unpaired"]),
        ("<table>\n\n  <tr><td>a</td></tr>\n</table>", []),
        ("<table>\n    <tr><td>a</td></tr>\n</table>", []),
        (f"{cell('a')}\n## Next", ["6 markup-unpaired"]),
        (f"{cell('a')}\n\n## Next", []),
        ("<div><pre>\n# A comment\n</pre></div>", []),
        ("<div>\n<!--\n## Old\n-->\n</div>", []),
        (cell("see [T](#t)"), ["4 markup-unpaired"]),
        (cell("\n\nsee [T](#t)\n\n"), []),
        (cell("in [0, 1](closed)"), []),
        (cell("<code>[T](#t)</code>"), []),
        ("##Usage", ["3 markup-unpaired"]),
        ("#12 is mended.", []),
        ("<table><tbdoy>\n<tr><td>a</td></tr>\n</tbdoy></table>", ["5 markup-unpaired"]),
        (cell("<il>a</il>"), ["4 markup-unpaired"]),
        (cell("<math><mi>a</mi></math><b>b</b><br/>"), []),
        (cell("<ul><li>a</li>"), []),
        (cell("INT8<"), ["4 markup-unpaired"]),
        (cell("<"), []),
        (cell("a/li>"), ["4 markup-unpaired"]),
        (cell("a<\\br>b"), ["4 markup-unpaired"]),
        (cell("a</td\n<td>b"), ["4 markup-unpaired"]),
        ("<table>\n<tr><td>a</td></tr\n</tbody></table>", []),
        ("<table>\n<tr><td>a</td></tr>lost\n</table>", ["4 table-ragged"]),
        (f"{TABLE}\n| 3 | 4 |", ["7 table-ragged"]),
        (f"{TABLE}\n|x| is the size.", []),
        (f"{TABLE}\n|x| + |y|", []),
        (cell("<a href=https://a.test/table>a</a>"), []),
        ("## हिन्दी\n\n[a](#हिन्दी)", []),
        (f"{TABLE}\n{TABLE}", []),
        (f"- Sizes:\n\n    {TABLE}", ["5 table-ragged"]),
        ("|| a | b |\n|| --- | --- |", ["3 table-ragged"]),
        ("## Usage\n\n[a](##usage)", ["5 link-anchor"]),
        ("## 大小（字节）\n\n[a](#大小（字节）)", ["5 link-anchor"]),
        ("## 1. Start\n\n## 2. End\n\n[a](#1start)\n[b](#2end)", ["7 link-anchor"]),
        ("## 1. Start\n\n[a](#1-Start)", []),
        ("## 🚀 A & `b_c`\n\n[a](#-a--b_c) [b](#a-b_c) [c](#🚀-a--b_c)", []),
        ('<a id="v1.2(a)"></a>\n\n[a](#v1.2(a))', []),
        ("| top-1 |\n| - |\n| [0.93]() |", []),
    ],
)
def test_a_page(project, check, text, findings):
    project.write({"page.md": f"# T\n\n{text}\n"})
    assert check().findings == findings


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_faults_are_found_whatever_ends_the_lines(project, check, end):
    lines = "# T", "", "<<<<<<< HEAD", "a", "=======", "b", ">>>>>>> other", "", "注**意", ""
    (project.write({"page.md": ""}).src / "page.md").write_bytes(end.join(lines).encode())
    assert check().findings == ["3 source-conflict", "9 markup-unpaired"]


@pytest.mark.parametrize("above", ["work", "wiki", "blob"])
def test_the_folders_above_a_checkout_are_no_part_of_a_link(tmp_path, above):
    (top := tmp_path / above / "repo").mkdir(parents=True)
    (top / "README.md").write_text("# T\n\n[a](../gone.md)\n[b](../other/blob/main/b.md)\n")
    commit(top)
    assert ", 1 finding\n" in npu("check", cwd=top).stdout


def test_links_into_a_missing_folder_are_one_finding(project, check):
    project.write({"page.md": "# T\n\n[a](old/a.md)\n[b](old/deep/b.md)\n[c](c.md)\n[d](d.md)\n"})
    assert check().findings == ["3 link-missing", "5 link-missing", "6 link-missing"]


@pytest.mark.parametrize(
    ("link", "findings"),
    [
        ("[GetSize](SetSize.md)", ["3 signature-link"]),
        ("[`demo`](demo_v2)", ["3 signature-link"]),
        ("[GetSize](GetSize.md)", []),
        ("[GetSize](GetSize-2.md)", []),
        ("[GetSize](Queue.md)", []),
        ("[PutSize](SetSize.md)", []),
    ],
)
def test_a_link_that_names_the_file_beside_its_target(project, check, link, findings):
    pages = {f"{name}.md": "# P\n" for name in ("GetSize", "SetSize", "GetSize-2", "Queue")}
    project.write(pages | {"page.md": f"# T\n\n{link}\n", "demo/a.c": "", "demo_v2/a.c": ""})
    assert check().findings == findings


@pytest.mark.parametrize("path", [".agents/skills/tune/SKILL.md", ".agents"])
def test_a_file_for_an_agent_has_its_links_checked_when_named(project, path):
    skill = "# Tune\n\n[a](gone.md)\n\n##Steps\n"
    commit(project.write({"README.md": "# T\n", ".agents/skills/tune/SKILL.md": skill}).src)
    assert npu("check", cwd=project.src).returncode == 0
    done = npu("check", path, cwd=project.src)
    assert "gone.md" in done.stderr
    assert done.stdout.startswith("1 page checked, 1 of them only for dead links, 1 finding\n")


def test_a_file_that_is_left_out_is_counted_beside_a_page(project):
    project.write({"README.md": "# T\n", "notes.txt": ""})
    done = npu("check", "README.md", "notes.txt", cwd=project.src)
    assert done.stdout.startswith("1 page checked, 1 left out as no documentation")


def test_the_hook_stops_a_link_to_a_page_that_is_not_added(project):
    commit(project.write({"README.md": "# T\n"}).src)
    project.write({"README.md": "# T\n\nSee [it](new/page.md).\n", "new/page.md": "# New\n"})
    hook = "check", "--since", "HEAD"
    assert npu(*hook, cwd=project.src).returncode == 0
    assert "is not added to git" in npu(*hook, cwd=project.src, PRE_COMMIT="1").stderr


@pytest.mark.parametrize(
    ("text", "findings"),
    [
        (f"{CHIPS}| Atlas A3 | |", []),
        (f"{CHIPS}| Atlas A2 | × |\n| Atlas A3 | |", ["9 support-unread"]),
        ("# T\n\n## 产品支持情况\n\n- Ascend 950PR：half、float、int32_t。", []),
        ("# T\n\n## Adding new chip support\n\n1. Dump the ROM.", []),
        ("# T\n\n## Chip support\n\nMost of them.", ["3 support-unread"]),
    ],
)
def test_support_that_a_reader_understands(project, check, text, findings):
    project.write({"page.md": f"{text}\n"})
    assert check().findings == findings


@pytest.mark.parametrize(
    ("old", "new", "translation", "is_stale"),
    [
        ("查看日志", "查看的日志", TRANSLATION, False),
        ("离线", "在线", TRANSLATION, True),
        ("安装软件，怎样运行", "运行软件，怎样安装", TRANSLATION, True),
        ("软件，", "软件，\n", TRANSLATION, False),
        ("- 支持离线安装\n- 查看日志", "- 查看日志\n- 支持离线安装", TRANSLATION, False),
        ("支持", "不支持", TRANSLATION, True),
        ("软件", "软件2", TRANSLATION, True),
        ("查看日志", "查看运行期间的日志", TRANSLATION, True),
        ("- 查看日志\n", "", TRANSLATION, True),
        ("- 查看日志\n", "", TRANSLATION.removesuffix("- The log\n"), False),
    ],
)
def test_which_changes_need_a_translator(project, check, old, new, translation, is_stale):
    commit(project.write({"README.md": ORIGINAL, "README_en.md": translation}).src)
    commit(project.write({"README.md": ORIGINAL.replace(old, new)}).src, "2026-02-01")
    assert check().findings == ["1 translation-stale"] * is_stale


@pytest.mark.parametrize(
    ("old", "new", "is_stale"),
    [
        ("the the", "the", False),
        ("equipments", "equipment", False),
        ("supported", "unsupported", True),
        ("timeouts", "timeout", True),
    ],
)
def test_which_english_changes_need_a_translator(project, check, old, new, is_stale):
    original = "# Guide\n\nSet the the timeouts of all supported equipments.\n"
    pages = {"README.md": original, "README_zh.md": "# 指南\n\n请设置所有受支持设备的 timeouts。\n"}
    commit(project.write(pages).src)
    commit(project.write({"README.md": original.replace(old, new)}).src, "2026-02-01")
    assert check().findings == ["1 translation-stale"] * is_stale


def test_one_edit_of_several_originals_is_one_finding(project, check):
    edits = {"a": "在线", "b": "在线", "c": "远程"}
    project.write({f"{name}_en.md": TRANSLATION for name in edits})
    commit(project.write({f"{name}.md": ORIGINAL for name in edits}).src)
    project.write({f"{name}.md": ORIGINAL.replace("离线", new) for name, new in edits.items()})
    commit(project.src, "2026-02-01")
    found = check("--select", "translation").found
    assert [len(each.get("also", ())) for each in found] == [1, 0]


def test_a_counterpart_that_includes_its_original_is_never_stale(project, check):
    original = "Guide\n=====\n\n.. only:: 950\n\n   Fast.\n"
    pages = {"en/a.rst": original, "zh_CN/a.rst": ".. include:: ../en/a.rst\n"}
    commit(project.write({"README.md": "# T", **pages}).src)
    commit(project.write({"en/a.rst": f"{original}\nMuch more is new.\n"}).src, "2026-02-01")
    assert check("--select", "translation").findings == []


def test_the_paths_of_a_sphinx_project_inside_a_repository_are_one_finding(project, check):
    lines = ":doc:`/api/b`", ":doc:`../../../api/b`", ".. image:: /../logo.png", ":doc:`/api/c`"
    files = {"README.md": "# T", "manual/logo.png": "", "manual/main/conf.py": ""}
    files["manual/main/guide/a.rst"] = "\n\n".join(["A\n=", *lines])
    project.write(files | {"manual/main/api/b.rst": "B\n=\n"})
    inner, dead = check("--select", "link").found
    assert "check manual/main by itself" in inner["message"]
    assert len(inner["also"]) == 2
    assert dead["message"] == "the link to '/api/c' leads to no page"


def test_no_role_leads_above_the_root(project, check):
    index = "T\n=\n\n.. toctree::\n\n   b\n\n:doc:`../../b`\n"
    project.write({"index.rst": index, "b.rst": "B\n=\n"})
    assert check().findings == project.build().findings == []


@pytest.mark.parametrize("entry", ["/secret/a", "/secret/*"])
def test_a_hidden_entry_of_an_inner_project_withholds_its_page(project, entry):
    toctree = f'<!-- npu="950" id1 -->\n```{{toctree}}\n:glob:\n\n{entry}\n```\n<!-- end id1 -->\n'
    files = {
        "manual/conf.py": "",
        "manual/index.md": f"# M\n\n{toctree}",
        "manual/secret/a.md": "# A",
    }
    project.write({"README.md": "# T", "secret/a.md": "# Namesake", **files})
    assert not (project.build("-t", "910b").out / "manual/secret/a.html").exists()
    assert (project.build("-t", "950").out / "manual/secret/a.html").exists()


def test_a_folder_for_agents_is_checked_beside_a_page(project):
    project.write({"README.md": "# T", "a.md": "# A", "skills/s/SKILL.md": "[a](gone.md)"})
    assert "'gone.md' leads to" in npu("check", "skills", "a.md", cwd=project.src).stderr


def test_a_page_in_a_submodule_that_is_not_cloned(project, check):
    project.write({"README.md": "# T\n\n[a](lib/docs/a.md)\n\n[b](gone/docs/b.md)\n"})
    (project.src / "lib").mkdir()
    assert check().findings == ["5 link-missing"]
