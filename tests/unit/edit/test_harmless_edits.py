"""`product` and `mark` leave every other use of a file or a line as it was."""

import os

import pytest
from helpers import PNG, commit, contents
from test_editing import A3, NEW, OLD, ZH, span

from sphinx_npu.cli import main

ONLY_910 = "---\nnpu: 910\n---\n(old-label)=\n# Old\n"
GBK = os.fsdecode("中文".encode("gbk"))


@pytest.fixture
def run(project, capfd, monkeypatch):
    def command(line, status=0):
        monkeypatch.chdir(project.src)
        assert main(line.split()) == status, capfd.readouterr()
        return "".join(capfd.readouterr())

    return command


def fence(name, *lines):
    return "\n".join(
        [f"```{{{name.replace(' ', '} ', 1)}{'}' * (' ' not in name)}", *lines, "```\n"]
    )


@pytest.mark.parametrize(
    ("files", "conf"),
    [
        ({}, 'html_logo = "img/a.png"'),
        ({"q.md": fence("include part.inc"), "part.inc": "![](img/a.png)"}, ""),
        ({"q.md": "---\nsubstitutions:\n  a: '![](img/a.png)'\n---\n{{ a }}"}, ""),
        ({"q.rst": ".. image:: img/a.*\n"}, ""),
        ({"en/q.md": "![](../img/a.png)"}, 'exclude_patterns = ["en"]'),
    ],
)
def test_a_picture_that_is_used_elsewhere_stays_and_is_not_listed(project, run, files, conf):
    page = f"# T\n\nText.\n\n{span('910', '![](img/a.png) ![](img/b.png)', 1)}\n"
    project.write({"index.md": page, "img/a.png": PNG, "img/b.png": PNG, **files}, conf)
    said = run("product remove 910 .")
    assert contents(project.src / "img") == {"a.png": PNG, "b.png": PNG}
    assert "img/a.png" not in said
    assert "img/b.png:1: this file looks unused" in said


@pytest.mark.parametrize(
    ("files", "conf", "place"),
    [
        ({"q.md": fence("literalinclude old.md")}, "", "q.md:1"),
        ({"q.md": "{download}`old.md`"}, "", "q.md:1"),
        ({"q.md": "{ref}`old-label`"}, "", "q.md:1"),
        ({"q.md": "{doc}`old`"}, "", "q.md:1"),
        ({"q.rst": ".. toctree::\n\n   old\n"}, "", "q.rst:3"),
        ({"q.md": fence("include a/p.inc"), "a/p.inc": fence("include old.md")}, "", "a/p.inc:1"),
        ({}, 'latex_appendices = ["old"]', "conf.py:2"),
        ({"_toc.yml": "root: index\nentries:\n- file: old\n"}, "", "_toc.yml:3"),
        ({"_t/page.html": '<a href="old.html">'}, 'templates_path = ["_t"]', "_t/page.html:1"),
        ({"../README.md": "[Old](src/old.md)"}, "", "README.md:1"),
    ],
)
def test_a_page_that_is_still_used_is_not_deleted(project, run, files, conf, place):
    project.write({"index.md": "# T\n\nAn old tale.", "old.md": ONLY_910, **files}, conf)
    commit(project.root)
    assert f"{place} uses it" in run("product remove 910 old.md index.md")
    assert (project.src / "old.md").read_text() == ONLY_910


def test_a_page_goes_with_the_toctree_entry_that_hid_it(project, run):
    hidden = span("910", fence("toctree", "old", "kept"), 1)
    project.write(
        {"index.md": f"# T\n\nAn old tale.\n\n{hidden}\n", "old.md": "# O", "kept.md": "# K"}
    )
    run("product remove 910 .")
    assert {*contents(project.src)} == {"conf.py", "index.md"}


def test_the_root_page_is_not_deleted(project, run):
    project.write({"index.md": ONLY_910})
    assert "it is the root page" in run("product remove 910 .")
    assert (project.src / "index.md").exists()


def test_a_page_stays_with_its_counterpart(project, run):
    menu = f"# T\n\n- [P](p.md)\n{span('910', '- [O](old.md)', 1)}\n"
    files = {"zh/README.md": menu, "zh/old.md": "# 旧", "zh/p.md": "# 页", "en/old.md": "# Old"}
    before = contents(project.write(files | {"en/p.md": "# P"}).src)
    assert "its counterpart en/old.md" in run("product remove 910 -C zh")
    assert contents(project.src) == before


PART = f"{ZH}- {A3}：支持\n\n{span('910', 'Old.', 1)}\n\n## S\n\nOne.\n\nTwo.\n\nThree.\n"


@pytest.mark.parametrize(
    "command", ["product add 960 part.md", "product remove 910 part.md", "mark -t A3 part.md:11"]
)
@pytest.mark.parametrize(
    "files",
    [
        {"q.md": fence("include part.md", ":start-line: 13")},
        {"q.md": fence("include part.md", "---", "end-line: 13", "---")},
        {"a/q.md": fence("literalinclude /part.md", ":lines: 15")},
        {"q.md": fence("literalinclude part.md", ":emphasize-lines: 15")},
        {"q.rst": ".. literalinclude:: part.md\n   :lines: 13-15\n"},
        {"q.rst": ".. include:: part.md\n   :parser: myst_parser.sphinx_\n   :start-line: 13\n"},
        {"q.md": fence("include a/p.inc"), "a/p.inc": fence("include part.md", ":start-line: 13")},
        {"../other/q.md": fence("include ../src/part.md", ":start-line: 13")},
    ],
)
def test_an_edit_that_would_shift_an_include_is_not_made(project, run, files, command):
    project.write({"index.md": "# T", "part.md": PART, **files})
    commit(project.root)
    said = run(command, status=2 if command.startswith("mark") else 1)
    assert "includes of this file" in said
    assert (project.src / "part.md").read_text() == PART


@pytest.mark.parametrize(
    ("command", "directive"),
    [
        ("product remove 910 .", ("include part.md", ":start-after: <!-- end id1 -->")),
        (
            "product remove 910 .",
            ("include part.md", ":start-after: id1 -->", ":end-before: <!-- end"),
        ),
        ("mark -t A3 part.md:13", ("literalinclude part.md", ":start-after: One.")),
    ],
)
def test_an_edit_that_would_take_a_landmark_is_not_made(project, run, command, directive):
    project.write({"index.md": fence(*directive) + "Text.", "part.md": PART})
    assert "index.md:1 includes" in run(command, status=2 if command.startswith("mark") else 1)
    assert (project.src / "part.md").read_text() == PART


@pytest.mark.parametrize(
    "command", ["product add 960 .", "product remove 910 .", "mark -t A3 part.md:15"]
)
@pytest.mark.parametrize("option", ["", ":start-after: One.", ":end-line: 2"])
def test_an_include_that_shows_the_same_is_no_obstacle(project, run, command, option):
    project.write({"index.md": fence("include part.md", option), "part.md": PART})
    assert "1 file changed" in run(command)


@pytest.mark.parametrize("command", ["add 960 --like 950", "remove 950"])
def test_conditions_that_are_not_rewritten_are_listed(project, run, command):
    template = fence("npu:template", "Cores:", '{% if when("950") %}32{% endif %}')
    files = {
        "index.md": f"# T\n\n{template}\n{fence('include p.inc')}",
        "p.inc": span("950", "x", 1),
    }
    conf = 'rst_prolog = ".. |a| replace:: :npu:only:`a <950>`"'
    before = contents(project.write(files, conf).src)
    said = run(f"product {command} .")
    assert "index.md:5: left alone: this template names 950" in said
    assert "p.inc:1: left alone: this file is no page, but names 950" in said
    assert "conf.py:2: left alone: rst_prolog names 950" in said
    assert contents(project.src) == before


@pytest.mark.parametrize(
    "entries",
    [
        f"| 产品 | 是否支持 | 核数 |\n| - | - | - |\n| {OLD} | √ | 32 |\n",
        f"| 产品 | 核数 |\n| - | - |\n| {OLD} | 32 |\n",
        f"| 产品 | 是否支持 |\n| - | - |\n| {OLD} | 支持（32核） |\n",
        f"<table>\n<tr><th>产品</th></tr>\n<tr><td>{OLD}</td><td>√</td><td>32</td></tr>\n</table>\n",
        f"- {OLD}：支持，32核\n",
        f"- {OLD}：[支持](cores32.md)\n",
        f"- {OLD}：支持\n  - 32核\n",
    ],
)
def test_like_copies_the_status_alone(project, run, entries):
    project.write({"index.md": ZH + entries})
    assert "not its remarks" in run("product add 960 --like 950 .")
    page = (project.src / "index.md").read_text()
    assert NEW in page
    assert page.count("32") == 1
    assert "不支持" not in page


@pytest.mark.parametrize(
    "page",
    [
        span("950", "{npu:op}`Relu(float16[2])`", 1),
        span("950,A3", "{npu:value}`cores`", 1),
        span("950", fence("npu:operator Relu"), 1),
        span("950", fence("npu:precision Relu"), 1),
        span("950", fence("npu:template", "{{ cores }}"), 1),
        fence("npu:option FAST", ":products: 950"),
        "---\nnpu: 950\n---\n{npu:op}`Relu(float16[2])`",
        span("950", fence("include claim.inc"), 1),
        span("950", fence("toctree", "claim"), 1),
        span("950", "- [Claim](claim.md)", 1),
    ],
)
def test_like_passes_on_no_claim(project, run, page):
    claim = "# C\n\n{npu:op}`Relu(float16[2])`"
    name = "p.md" if page.startswith("---") else "index.md"
    files = {"index.md": "# T", "claim.inc": claim, "claim.md": claim, "a.md": "# A"}
    files[name] = page if name == "p.md" else f"# T\n\n- [A](a.md)\n{page}"
    before = contents(project.write(files).src)
    assert "may not hold for 960" in run("product add 960 --like 950 .")
    assert contents(project.src) == before


def test_like_joins_what_stands_around_a_claim_or_hides_it(project, run):
    claim = "{npu:op}`Relu(float16[2])`"
    page = f"{span('950,A3', 'Both. ' + span('950', claim, 2), 1)}\n\n{span('not 950', claim, 3)}"
    project.write({"index.md": page})
    run("product add 960 --like 950 .")
    expected = page.replace("950,A3", "960,950,A3").replace("not 950", "not (960 or 950)")
    assert (project.src / "index.md").read_text() == expected


@pytest.mark.parametrize("line", [3, 4])
@pytest.mark.parametrize(
    "text",
    [
        "**bold one\nbold two**",
        "_one\ntwo_",
        "~~one\ntwo~~",
        "**说明：\n二。**文字",
        "[one\ntwo](a.md)",
        "[one](\na.md)",
        "[one\ntwo][g]\n\n[g]: a.md",
        "![one\ntwo](a.png)",
        "`one\ntwo`",
        "$a +\nb$",
        "{npu:only}`one\ntwo <A3>`",
        "{{ one\n| upper }}",
        "a <b>one\ntwo</b>",
        'a <img\nsrc="a.png">',
        "> *one\n> two*",
        "- *one\n  two*",
        "Title\n=====",
        "[unused]:\n  a.md",
    ],
)
def test_mark_cuts_nothing_in_two_and_names_lines_that_work(project, run, text, line):
    before = contents(project.write({"index.md": f"# T\n\n{text}\n\nLast.\n"}).src)
    assert "Lines 3-4 would work" in run(f"mark -t A3 index.md:{line}", status=2)
    assert contents(project.src) == before
    assert "1 file changed" in run("mark -t A3 index.md:3-4")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[g]: a.md\n\nSee [this][g].", "read the rest differently"),
        ("- Parent\n  - Child\n\n  More.", "would work"),
        ("<details>\n\nMore.\n\n</details>", "Lines 3-7 would work"),
    ],
)
def test_mark_leaves_the_other_lines_their_meaning(project, run, text, words):
    project.write({"index.md": f"# T\n\n{text}\n"})
    assert words in run("mark -t A3 index.md:3", status=2)


@pytest.mark.parametrize(
    "text", ["**one** a\n*two* b\n[c](a.md)", "a * b\nc * d\ne", "a\nx<T>\n</p>"]
)
def test_mark_takes_a_line_whose_markup_is_whole(project, run, text):
    project.write({"index.md": f"# T\n\n{text}\n"})
    assert "1 file changed" in run("mark -t A3 index.md:4")


def test_mark_does_not_advise_lines_that_nobody_would_see(project, run):
    project.write({"index.md": span("950", "Text.", 1)})
    assert "would work" not in run("mark -t A3 index.md:2", status=2)


def test_names_that_are_not_utf8(project, run):
    page = f"# T\n\nText.\n\n{span('910', 'Old.', 1)}\n"
    project.write({"index.md": page, f"{GBK}.md": page, f"{GBK}.png": PNG})
    assert "not valid UTF-8" in run("product remove 910 .", status=1)
    assert "not valid UTF-8" in run(f"mark -t A3 {GBK}.md:3", status=2)
    assert "1 file changed" in run("mark -t A3 index.md:3")
    assert "the ZIP lacks it" in run("select -t A3 . -o ../a.zip", status=1)


@pytest.mark.parametrize("command", ["product remove 910 .", "mark -t A3 index.md:1"])
def test_what_a_killed_edit_left_is_removed(project, run, command):
    project.write({"index.md": "Text.", ".npu-partial-1": "Te"})
    run(f"{command} --diff")
    assert (project.src / ".npu-partial-1").exists()
    run(command)
    assert not (project.src / ".npu-partial-1").exists()


def test_a_drawing_that_names_the_product_is_listed(project, capfd):
    drawing = '<svg>\n<!-- npu="950" id1 --><text>x</text><!-- end id1 --></svg>'
    project.write({"index.md": "# T\n\n![](a.svg)", "a.svg": drawing})
    main(["product", "remove", "950", str(project.src)])
    assert "a.svg:2: left alone" in "".join(capfd.readouterr())
    assert (project.src / "a.svg").read_text() == drawing
