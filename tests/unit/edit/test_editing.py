"""`sphinx-npu product` and `sphinx-npu mark`."""

import subprocess
from textwrap import indent

import pytest
from helpers import PNG, commit, contents

from sphinx_npu.cli import main


def span(condition, text, number, *, inline=False):
    gap = "" if inline else "\n"
    return f'<!-- npu="{condition}" id{number} -->{gap}{text}{gap}<!-- end id{number} -->'


NEW, OLD, A3 = "Ascend 960PR/Ascend 960DT", "Ascend 950PR/Ascend 950DT", "Atlas A3 训练系列产品"
ZH, EN = "# 接口\n\n## 产品支持情况\n\n", "# API\n\n## Applicable Products\n\n"
MARKED = f"{span('950', f'- <term>{OLD}</term>：支持', 1)}\n{span('A3', f'- {A3}：不支持', 7)}\n"
HEAD = "| 产品 | 是否支持 |\n| --- | :-: |\n"
ROWS = "<table>\n  <tr><th>产品</th><th>是否支持</th></tr>\n"


@pytest.fixture
def run(project, capfd):
    def command(*arguments, status=0):
        assert main([str(each) for each in arguments]) == status, capfd.readouterr()
        return "".join(capfd.readouterr())

    return command


@pytest.fixture
def edit(project, run):
    """Run a command twice on one page, and give the page."""

    def command(text, *arguments, name="page.md", conf=None):
        project.write({name: text.encode()}, conf)
        command.said = run(*arguments, project.src)
        once = (project.src / name).read_bytes().decode()
        assert "0 files changed" in run(*arguments, project.src)
        return once

    return command


@pytest.mark.parametrize(
    ("head", "entries", "new"),
    [
        (ZH, MARKED, span("960", f"- <term>{NEW}</term>：不支持", 8) + "\n"),
        (ZH, f"* {A3}: 支持\n", span("960", f"* {NEW}: 不支持", 1) + "\n"),
        (
            ZH,
            "- Ascend 950PR&950DT系列产品：支持\n",
            span("960", "- Ascend 960PR&960DT系列产品：不支持", 1) + "\n",
        ),
        (
            ZH,
            f"- {span('A3', f'{A3}：支持', 1, inline=True)}\n",
            f"- {span('960', f'{NEW}：不支持', 2, inline=True)}\n",
        ),
        (
            EN,
            "- Ascend 950PR&950DT products: Supported\n",
            span("960", "- Ascend 960PR&960DT products: Not supported", 1) + "\n",
        ),
        (EN, "- Atlas A2 products\n", span("960", f"- {NEW}: Not supported", 1) + "\n"),
        (
            ZH + HEAD,
            f"| <term>{OLD}</term> |  √  |\n| {A3} | x |\n",
            f"| {span('960', f'<term>{NEW}</term> |  x', 1, inline=True)}  |\n",
        ),
        (ZH + HEAD, span("A3", f"|{A3}|√|", 1) + "\n", span("960", f"|{NEW}|×|", 2) + "\n"),
        (
            ZH + ROWS,
            f'  <tr id="r"><td><p id="p"><a name="p"></a>{A3}</p></td><td>√</td></tr>\n</table>\n',
            indent(span("960", f"<tr><td><p>{NEW}</p></td><td>×</td></tr>", 1), "  ") + "\n",
        ),
    ],
)
@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_add_follows_the_style_of_the_page(edit, head, entries, new, saved):
    assert edit(saved(head + entries), "product", "add", "960") == saved(head + new + entries)


def test_add_keeps_the_order_and_serves_each_api(edit):
    first, last = span("950", f"- {OLD}：支持", 1), span("910", "- Atlas 训练系列产品：支持", 2)
    page = f"# 接口\n\n## f\n\n### 产品支持情况\n\n{first}\n{last}\n\n"
    page += f"## g\n\n### 产品支持情况\n\n- {A3}：支持"
    new = "- Atlas 推理系列产品：不支持"
    expected = page.replace(last, f"{span('310p', new, 3)}\n{last}") + f"\n{span('310p', new, 4)}"
    assert edit(page, "product", "add", "310p") == expected


def test_add_like_copies_the_status_and_joins_the_conditions(edit):
    passages = [
        (span("950,A3", "共用。", 2), span("960,950,A3", "共用。", 2)),
        (span("A3, 950", "空格。", 3), span("A3, 960, 950", "空格。", 3)),
        (span("not 950", "其他。", 4), span("not (960 or 950)", "其他。", 4)),
        ("{npu:only}`词 <950>`", "{npu:only}`词 <960,950>`"),
        (":::{only} 950\n段。\n:::", ":::{only} 960 or 950\n段。\n:::"),
        (span("950", f"仅{OLD}如此。", 5),) * 2,
        (span("950", "设为ascend950。", 6),) * 2,
        (f"```\n{span('950', '示例', 1)}\n```",) * 2,
    ]
    old, new = ("\n\n".join(each) for each in zip(*passages, strict=True))
    entry = span("960", f"- <term>{NEW}</term>：支持", 8)
    result = edit(f"{ZH}{MARKED}\n## 说明\n\n{old}\n", "product", "add", "960", "--like", "950")
    assert result == f"{ZH}{entry}\n{MARKED}\n## 说明\n\n{new}\n"
    assert edit.said.count("left alone: this passage names 950") == 2
    assert "page.md:32: " in edit.said


def test_add_like_opens_no_link_that_would_be_dead(edit):
    target = span("950", f"## 细节\n\n{OLD}的细节。", 2)
    page = f"# T\n\n{span('950', '见[细节](#细节)。', 1)}\n\n{target}\n"
    assert edit(page, "product", "add", "960", "--like", "950") == page
    assert "line 4 links to what 960 does not see" in edit.said


def test_add_a_product_of_the_project(edit):
    conf = 'npu_products = {"970": {"name": "Ascend 970"}}\nnpu_groups = {"new": ["950"]}'
    page = f"---\nnpu: [950, A3]\n---\n{ZH}- {OLD}：支持\n\n{span('new', '组。', 1)}\n"
    result = edit(page, "product", "add", "970", "--like", "950", conf=conf)
    assert "npu: [950, 970, A3]" in result
    assert f"- {OLD}：支持\n{span('970', '- Ascend 970：支持', 2)}\n" in result
    assert "add 970 in npu_groups" in edit.said


def test_what_add_cannot_do_is_listed(edit):
    page = f"{ZH}| {OLD} | {A3} |\n| - | - |\n| √ | × |\n"
    assert edit(page, "product", "add", "960") == page
    assert "no plain row for each product" in edit.said
    page = span("A3", f"{ZH}- {A3}：支持", 1)
    assert edit(page, "product", "add", "960") == page
    assert "960 does not see this list" in edit.said


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (span("A3,910, 310p", "文。", 1), span("A3, 310p", "文。", 1)),
        (span("ascend910,A3", "文。", 1), span("A3", "文。", 1)),
        (span("(910 or A3) and cann>=8.0", "文。", 1), span("A3 and cann>=8.0", "文。", 1)),
        (span("not 910", "文。", 1), "文。"),
        (f"前。\n\n{span('910', '旧。', 1)}\n\n后。", "前。\n\n后。"),
        (f"支持a{span('910', '、b', 1, inline=True)}。", "支持a。"),
        (f"1. a\n{span('910', '2. b', 1)}\n3. c", "1. a\n2. c"),
        (f"## 旧\n\n{span('910', '旧。', 1)}\n\n## 留\n\n文。", "## 留\n\n文。"),
        (f"{HEAD}| a | b |\n| {span('910', 'c | d', 1, inline=True)} |", f"{HEAD}| a | b |"),
        (f"文。\n\n{span('910,A3', span('910,310p', '旧。', 2), 1)}\n\n后。", "文。\n\n后。"),
        (
            span("910,A3", f"共。\n\n{span('910', '旧。', 2)}\n\n<!-- @ref: a#id1 -->", 1),
            span("A3", "共。\n\n<!-- @ref: a#id1 -->", 1),
        ),
        ("a{npu:only}`b <910>`{npu:only}`c <910,A3>`", "a{npu:only}`c <A3>`"),
        (
            ":::{npu:only} 910\n旧。\n:::\n\n:::{npu:only} A3\n文。\n:::",
            ":::{npu:only} A3\n文。\n:::",
        ),
        (f"```\n{span('910', '示例', 1)}\n```",) * 2,
    ],
)
@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_remove(edit, old, new, saved):
    assert edit(saved(f"# T\n\n{old}\n"), "product", "remove", "910") == saved(f"# T\n\n{new}\n")


def test_remove_in_restructuredtext_and_after_retiring(edit):
    page = "T\n=\n\n.. npu:only:: 910\n\n   Old.\n\n.. only:: 910 or A3\n\n\tBoth.\n"
    conf = 'npu_products = {"910": None}'
    result = edit(page, "product", "remove", "910", name="index.rst", conf=conf)
    assert result == "T\n=\n\n.. only:: A3\n\n\tBoth.\n"


def test_remove_deletes_the_pages_that_only_it_had_and_lists_the_pictures(project, run):
    hidden = span("910", "- [Old](old.md)", 1) + "\n" + span("910", "- [Linked](linked.md)", 2)
    files = {
        "README.md": f"# T\n\n- [P](p.md)\n{hidden}\n",
        "p.md": f"# P\n\n[This](linked.md) ![](both.png)\n\n{span('910', '![](own.png)', 1)}\n",
        "old.md": "# Old\n\n![](both.png)\n",
        "linked.md": "# Linked\n",
        "whole.md": "---\nnpu: 910\n---\n# Whole\n",
        "own.png": PNG,
        "both.png": PNG,
    }
    project.write(files)
    run("select", "-t", "A3", project.src, "-o", project.root / "before")
    said = run("product", "remove", "910", project.src)
    assert {*files} - {*contents(project.src)} == {"old.md", "whole.md"}
    assert "own.png:1: this file looks unused now" in said
    assert "both.png" not in said
    (project.src / "own.png").unlink()
    assert "linked.md:1: left alone: only 910 has this page, but" in said
    assert "README.md:4: left alone: it hides" not in said
    assert "README.md:7: left alone: it hides a page that stays" in said
    run("select", "-t", "A3", project.src, "-o", project.root / "after")
    assert contents(project.root / "after") == contents(project.root / "before")


def test_remove_from_a_menu_alone_shows_no_page_to_others(project, run):
    project.write({"README.md": f"# T\n\n- [P](p.md)\n{span('910', '- [O](o.md)', 1)}\n"})
    before = contents(project.write({"p.md": "# P", "o.md": "# Old"}).src)
    assert "it hides a page that stays" in run(
        "product", "remove", "910", project.src / "README.md"
    )
    assert contents(project.src) == before


def test_an_edit_that_would_show_elsewhere_is_not_made(project, run):
    # The template writes out the marker's text for every product.
    body = span("910", "x", 1, inline=True)
    page = f"# T\n\n```{{npu:template}}\n{{{{ '{body}' | length }}}}\n```\n"
    before = contents(project.write({"README.md": page}).src)
    said = run("product", "remove", "910", project.src, status=1)
    assert "README.md:4: left alone: the edit would change what another product sees" in said
    assert contents(project.src) == before


def test_the_patch_comes_first_and_applies(project, run, capfd, monkeypatch):
    project.write({"a b.md": ZH + MARKED, "old.md": "---\nnpu: A3\n---\n# Old\n"})
    commit(project.src)
    monkeypatch.chdir(project.src)
    for command in (["product", "add", "960", "."], ["product", "remove", "A3", "."]):
        before = contents(project.src)
        assert main([*command, "--diff"]) == 0
        assert contents(project.src) == before
        subprocess.run(["git", "apply"], input=capfd.readouterr().out.encode(), check=True)
        assert contents(project.src) != before
        assert "0 files changed" in run(*command)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["add", "970"], "unknown product '970'"),
        (["add", "960", "--like", "960"], "names the product that is to be added"),
        (["remove", "big"], "big is a group"),
    ],
)
def test_wrong_products(project, run, arguments, words):
    project.write({"README.md": ZH + MARKED}, 'npu_groups = {"big": ["A3"]}')
    assert words in run("product", *arguments, project.src, status=2)


def test_a_page_that_cannot_be_read_is_named_and_the_rest_is_done(project, run):
    project.write({"README.md": ZH + MARKED, "old.md": (ZH + MARKED).encode("gbk")})
    said = run("product", "add", "960", project.src, status=1)
    assert "old.md:1: this seems to be GBK" in said
    assert "1 file changed" in said


LINES = (
    "# T\n\nOne.\nTwo.\n\n- item\n  more\n\n```c\ncode\n```\n\n"
    f"{span('A3,910b', 'Inner.', 4)}\n\n{HEAD}| a | b |\n\n> quote\n> on\n\n$$\nx\n$$\n\nLast."
)


@pytest.mark.parametrize(
    ("first", "last", "indent"),
    [
        (3, 4, ""),
        (7, 7, "  "),
        (9, 11, ""),
        (13, 15, ""),
        (14, 14, ""),
        (19, 19, ""),
        (22, 22, "> "),
        (28, 28, ""),
    ],
)
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_mark(project, run, first, last, indent, ending):
    lines, path = LINES.split("\n"), project.src / "page.md"
    project.write({"page.md": ending.join(lines).encode()})
    command = "mark", "-t", "910b", "-t", "a3", f"{path}:{first}-{last}"
    if (first, last) in {(13, 15), (14, 14)}:
        command = "mark", "-t", "910b", f"{path}:{first}-{last}"
    condition = ",".join(command[2:-1:2]).replace("a3", "A3")
    assert f'+{indent}<!-- npu="{condition}" id5 -->' in run(*command, "--diff")
    lines[first - 1 : last] = [
        f'{indent}<!-- npu="{condition}" id5 -->',
        *lines[first - 1 : last],
        f"{indent}<!-- end id5 -->",
    ]
    for said in ("1 file changed", "0 files changed"):
        assert said in run(*command)
        assert path.read_bytes() == ending.join(lines).encode()


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        ("7-10", "cut the fence on lines 9-11"),
        ("10", "cut the fence on lines 9-11"),
        ("9-14", "cut the span on lines 13-15"),
        ("14", "no product would see these lines"),
        ("18-19", "cut the table"),
        ("25-28", "cut the formula"),
        ("5", "hold no text"),
        ("28-29", "only 28 lines"),
    ],
)
def test_mark_refuses(project, run, lines, words):
    before = contents(project.write({"page.md": LINES}).src)
    said = run("mark", "-t", "310p", f"{project.src}/page.md:{lines}", status=2)
    assert f"page.md:{lines.partition('-')[0]}: " in said
    assert words in said
    assert contents(project.src) == before


def test_a_support_list_that_omits_what_its_neighbours_state(project, check, run):
    pages = {f"{name}/page.md": ZH + MARKED for name in "abc"}
    project.write({"README.md": "# T", **pages, "d/page.md": f"{ZH}- {A3}：支持\n"})
    assert check().found == []
    result = check("--enable", "support-omitted")
    assert result.findings == ["3 support-omitted"]
    assert "omits 950, which 3 of its 3 neighbours state" in result.messages
    run("product", "add", "950", project.src)
    assert check("--enable", "support-omitted").found == []
