"""The rules of `sphinx-npu check`, and the ways of choosing and showing them."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from helpers import PNG, ROOT, npu
from samples import GLU_HEADER, HEADER_PATH, repository

from sphinx_npu.audit.aclnn.profile import OperatorProfile
from sphinx_npu.check.rules.statements import OPERATOR_FILE
from sphinx_npu.cli import main
from sphinx_npu.index.scanned_page import ScannedPage
from sphinx_npu.ops.runtime.library import load_kernels

DAMAGED = '# T\n\n文字\t<!-- npu="910b" id1 ->a<!-- end id1 -->\n'
LINKED = {
    "README.md": """
        # Site

        - [Guide](guide.md)
        - [Target](sub/target.md)
        - [Whole](whole.md)
        <!-- npu="950" id1 -->
        - [Listed](listed.md)
        <!-- end id1 -->
        - [Gone](gone.md)
        """,
    "guide.md": """
        # Guide

        [ok](sub/target.md#约束说明-1) <a href="sub/target.md#t1">ok</a> ![ok](a b.png) [ok](#guide)
        [anchor](sub/target.md#nowhere)
        [some](sub/target.md#only)
        [emptied](sub/target.md#emptied)
        [page](whole.md)
        [by its entry](listed.md)
        <img src="b.png"> `[code](no.md)` $a[i](j)$ <!-- [comment](no.md) -->
        <!-- npu="950" id1 -->
        [ok](sub/target.md#only) [ok](listed.md)
        <!-- end id1 -->

        [ref]: no.md

        ```md
        [code](no.md)
        ```
        """,
    "sub/target.md": """
        # Target

        ## 约束说明
        a
        ## 约束说明
        <a name="t1"></a>b
        <!-- npu="950,A3" id1 -->
        ## Only
        c
        <!-- end id1 -->
        ## Emptied
        <!-- npu="950,A3" id2 -->
        d
        <!-- end id2 -->
        """,
    "whole.md": "---\nnpu: not 910b\n---\n# Whole\n",
    "listed.md": "# Listed\n",
    "a b.png": PNG,
}


def places(checked):
    return [f"{Path(f['path']).name}:{f['line']} {f['code']}" for f in checked.found]


def test_links_are_dead_for_the_products_that_are_named(project, check):
    project.write(LINKED)
    checked = check()
    filtered = [f"guide.md:{line} link-filtered" for line in (5, 6, 7, 8)]
    assert places(checked) == [
        "README.md:9 link-missing",
        "guide.md:4 link-anchor",
        *filtered,
        "guide.md:9 link-picture",
    ]
    dead = [finding["message"].partition(" not for ")[2] for finding in checked.found[2:6]]
    cause = "the condition around README.md:7 hides that page"
    assert dead == ["910b", "910b", "910b", f"A3, 910b; {cause}"]


@pytest.mark.parametrize("product", ["910b", "950"])
def test_check_and_the_build_agree(project, check, product):
    marked = DAMAGED + '<!-- npu="A3" id1 --><!-- end id1 -->\n{npu:only}`Atlas A3 <950>`\n'
    project.write(LINKED | {"listed.md": marked})
    checked, built = places(check("-t", product)), project.build("-t", product).findings
    # The build does not read a page that the product lacks.
    assert built == [place for place in checked if product == "950" or "listed" not in place]
    assert len(built) > 2


TRICKY = """
# Tricky

[t](gone.md (title)) [u][used] \\[no\\](no.md) ![a [b](no.md)](../outside.png)
[multi
line](sub/target.md#nowhere 'title') [o](../outside.md#there) [o](../outside.md#nowhere)
[draft](drafts/d.md) [i](#included) [s](no.py) [word](nothing)

> - [![p](no.png)](no2.md)

| a | b |
| - | - |
| `[` | [c](no3.md) |

<table><tr><td><a href='no4.md'>a</a><td>[0, 1](closed) <code>[a](no.md)</code>
<!-- <td><img src="no.png"> -->
<td>[b](no5.md)</table>

```{include} part.txt
```

[used]: no6.md
[unused]: unused.md
"""


def test_check_and_the_build_read_links_alike(project, check):
    files = {
        "tricky.md": TRICKY,
        "part.txt": "## Included\n\n[p](no7.md)",
        "drafts/d.md": "[d](no.md)",
    }
    outside = {"../outside.png": PNG, "../outside.md": "# There"}
    project.write(LINKED | files | outside, 'include_patterns = ["*.md", "sub/**"]')
    checked = check("-t", "910b", "--select", "link")
    assert sorted(places(checked)) == sorted(project.build("-t", "910b").findings)
    every = [each for first in checked.found for each in (first, *first.get("also", ()))]
    lines = sorted(each["line"] for each in every if "tricky.md" in each["path"])
    assert lines == [3, 3, 3, 5, 5, 6, 8, 8, 12, 14, 16]
    assert "part.txt:3 link-missing" in places(checked)


def test_an_unchanged_page_is_not_scanned_or_audited_again(project, check, monkeypatch):
    project.write(LINKED | repository())
    first, built = check(), project.build("-t", "910b")
    assert " executed" in built.account
    with monkeypatch.context() as patch:
        patch.setattr(ScannedPage, "__init__", None)
        patch.setattr(OperatorProfile, "check", None)
        assert check() == first
        assert project.build("-t", "910b").account == built.account
    project.write({HEADER_PATH: GLU_HEADER.replace("int64_t dim", "int32_t dim")})
    assert "aclnnGlu.md:20 signature-header" in project.build("-t", "910b").findings
    project.write({"sub/target.md": "# Target\n\n## Nowhere"})
    assert "guide.md:4 link-anchor" not in places(check())


def test_one_page_gets_the_findings_that_it_has_in_the_tree(project, check):
    project.write(LINKED)
    (project.src / "conf.py").unlink()
    alone = npu("check", "guide.md", "--format", "json", cwd=project.src)
    whole = [{**f, "path": "guide.md"} for f in check().found if f["path"].endswith("guide.md")]
    assert json.loads(alone.stdout) == whole


def test_a_project_with_toctrees(project, check):
    index = "T\n=\n\n:ref:`x` :doc:`no` :ref:`other:y`\n\n.. toctree::\n\n   a\n   a\n   gone\n"
    files = {"index.rst": index, "b.md": "# B", "c.md": "---\norphan: true\n---\n# C"}
    project.write(files | {"a.md": "# A\n\nText.\n\n:::{npu:only} A3\n(x)=\n## X\nText.\n:::"})
    assert places(check("-D", "npu_publish=A3,910b")) == [
        "b.md:1 nav-missing",
        "index.rst:4 link-filtered",
        "index.rst:4 link-missing",
        "index.rst:9 nav-repeated",
        "index.rst:10 link-missing",
    ]


@pytest.mark.parametrize(
    ("text", "findings"),
    [
        ("| a | b |\n| - | - |\n| c | d | e |\n", ["3 table-ragged"]),
        ("| a | b |\n| --- |\n| c | d |\n", ["2 table-ragged"]),
        ("<table>\n<tr><td rowspan=2>a<td>b\n<tr><td>c<td>d\n</table>", ["3 table-ragged"]),
        ('| a |\n| - |\n|<!-- npu="A3" --> b |<!-- end --><!-- npu="950" --> c |<!-- end -->', []),
        ("```cpp\na\n\n```cpp\nb\n```\n", ["1 fence-unclosed"]),
        ("- ```\n  a\n\nText.\n", ["1 fence-unclosed"]),
        ('````md\n```cpp\n<!-- npu="A3" id1 ->\n````\n', []),
        ('<!-- npu="A3" id1 -->\n<!-- @ref: a#b -->\n<!-- end id1 -->\n', []),
        (":::{npu:only} cann>=8\n{npu:only}`a <cann<7>`\n:::", ["2 marker-unreachable"]),
        ("{npu:only}`Atlas 200I/500 A2 推理产品 <310b>` {npu:only}`Atlas A2 <not 910b>`", []),
        ("{npu:only}`Atlas A2 训练系列产品 <310b>`", ["1 name-mismatch"]),
        ("Atlas A2、Atlas A3", []),
        ('<!-- npu="A3" id1 -->\n<!-- npu="950" -->a<!-- end -->\n', ["1 marker-unclosed"]),
    ],
)
def test_a_rule(project, check, text, findings):
    project.write({"page.md": text})
    assert check().findings == findings


def test_rules_are_selected_enabled_and_ignored(project, check):
    project.write({"index.md": DAMAGED + "[a](no.md)\n\n- Atlas A2\n- Atlas A3 `Atlas A2`\n"})
    usual = ["3 marker-malformed", "4 link-missing"]
    assert check("--select", "marker,name").findings == usual[:1]
    assert check("--ignore", "npu.marker-malformed").findings == usual[1:]
    assert check("--select", "name-order").findings == ["7 name-order"]
    assert check("--enable", "name-unmarked").findings == [
        *usual,
        "6 name-unmarked",
        "7 name-unmarked",
    ]
    project.write({}, 'npu_enable = ["name-order"]\nsuppress_warnings = ["npu.link-missing"]')
    assert check().findings == [usual[0], "7 name-order"]
    assert check("-D", "npu_product_order=910b,A3").findings == usual[:1]
    wrong = npu("check", project.src, "--ignore", "marker-malfromed")
    assert (wrong.returncode, "did you mean marker-malformed?" in wrong.stderr) == (2, True)


def test_a_page_silences_findings_of_check_and_of_the_build(project, check):
    page = DAMAGED + (
        "<!-- npu-ignore: marker -->\n\n| a |\n| - |\n<!-- npu-ignore-line: link -->\n| [a](#a) |\n"
        "| [b](#b) <!-- npu-ignore-line: link-anchor --> |\n| [c](#c) |\n\n"
        "`<!-- npu-ignore: all -->`"
    )
    project.write({"index.md": page})
    assert check().findings == ["11 link-anchor"]
    built = project.build("-t", "910b")
    assert (built.findings, len(built.soup().select("td"))) == (["index.md:11 link-anchor"], 3)
    assert built.html().count("npu-ignore") == 1


def test_the_caret_stands_under_wide_characters(project):
    project.write({"index.md": DAMAGED})
    done = npu("check", "index.md", cwd=project.src)
    headline, line, carets, hint, _ = done.stderr.splitlines()
    assert headline.startswith("index.md:3: damaged marker")
    assert line == '  3 | 文字    <!-- npu="910b" id1 ->a<!-- end id1 -->'
    assert carets == "    | " + " " * 8 + "^" * 22
    assert "--fix" in hint
    assert done.stdout == "1 page checked, 1 finding, 1 of them fixable with --fix\n0 unread\n"


def test_colour_only_on_request_and_never_from_a_page(project):
    project.write({"index.md": "\x1b[2J[a](no.md)" + "x" * 999})
    plain = npu("check", project.src).stderr
    assert ("\x1b" in plain, len(plain) < 600) == (False, True)
    assert "\x1b[1;33m[npu.link-missing]" in npu("check", project.src, FORCE_COLOR="1").stderr


def test_formats_for_machines(project):
    project.write({"a, 页.md": "# T\n\n[a](100%{x}.md)\n"})
    github = npu("check", ".", "--format", "github", cwd=project.src).stdout
    assert github == (
        "::warning file=a%2C 页.md,line=3,col=5,title=npu.link-missing"
        "::the link to '100%25{x}.md' leads to no page\n"
    )
    [run] = json.loads(npu("check", ".", "--format", "sarif", cwd=project.src).stdout)["runs"]
    [result] = run["results"]
    assert run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"] == result["ruleId"]
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "a%2C%20%E9%A1%B5.md"},
        "region": {"startLine": 3, "startColumn": 5, "endColumn": 15},
    }


@pytest.mark.parametrize("start", ["docs", "other", ".."])
def test_github_gets_paths_from_the_top_of_the_repository(project, start):
    project.write({"docs/a.md": "# T\n\n[a](no.md)\n", "other/x.txt": ""})
    subprocess.run(["git", "init", "-q", project.src], check=True)
    options = "check", project.src / "docs/a.md", "--format"
    assert "file=docs/a.md," in npu(*options, "github", cwd=project.src / start).stdout
    [run] = json.loads(npu(*options, "sarif", cwd=project.src / start).stdout)["runs"]
    [place] = run["results"][0]["locations"]
    assert place["physicalLocation"]["artifactLocation"] == {"uri": "docs/a.md"}
    assert run["tool"]["driver"]["rules"][0]["fullDescription"]["text"]


def test_a_baseline_accepts_old_findings_wherever_they_move(project, check):
    old = DAMAGED + "\n{npu:only}`x <910b and>`\n\n[a](no.md)\n"
    project.write({"index.md": old, "other.md": "[b](none.md)"})
    assert check("--write-baseline").status == 0
    project.write({"index.md": "New.\n\n" + old})
    assert (check().found, project.build("-W", "-t", "910b").status) == ([], 0)
    project.write({"index.md": old + "\n[a](no.md)\n"})
    assert check().findings == ["9 link-missing"]
    assert project.build("-t", "910b").findings == ["index.md:9 link-missing"]
    assert len(check("--no-baseline").found) == 4
    project.write({"index.md": "# T"})
    npu("check", project.src / "index.md", "--write-baseline")
    stored = json.loads((project.src / ".npu-baseline.json").read_text())
    assert [entry["path"] for entry in stored["findings"]] == ["other.md"]


def test_a_baseline_of_version_1_stays_readable(project, check):
    entry = '{"path": "index.md", "code": "link-missing", "text": "c1052878ba05", "count": 1}'
    files = {"known.json": f'{{"version": 1, "findings": [{entry}]}}', "index.md": "[a](no.md)"}
    project.write(files, 'npu_baseline = "known.json"')
    assert check().found == []


@pytest.mark.parametrize(
    "content", ["{", "[]", '{"version": 2}', '{"version": 1, "findings": [{}]}']
)
def test_a_damaged_baseline_is_named(project, content):
    project.write({"index.md": "# T", ".npu-baseline.json": content})
    done, built = npu("check", project.src), project.build()
    assert (done.returncode, built.status) == (2, 2)
    assert ".npu-baseline.json" in done.stderr
    assert ".npu-baseline.json" in built.stderr


def test_one_page_needs_neither_sphinx_nor_numpy(project):
    project.write({"index.md": DAMAGED}, 'exclude_patterns = ["x"]\ntags.add("a")')
    code = "import sys; from sphinx_npu.cli import main; main(sys.argv[1:]); print(*sys.modules)"
    command = [sys.executable, "-c", code, "check", project.src / "index.md"]
    loaded = subprocess.run(command, capture_output=True, text=True).stdout.split()
    assert "markdown_it" in loaded
    assert {"sphinx", "numpy", "docutils", "jinja2", "yaml"}.isdisjoint(loaded)


def test_every_built_in_kernel_is_looked_for():
    assert all(map(OPERATOR_FILE.match, load_kernels([], Path()).builtin))


def test_the_pre_commit_hook_for_pages(project):
    _, hook = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    project.write({"index.md": DAMAGED, "b.md": "# B"})
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    command = [*hook["entry"].split(), "index.md", "b.md"]
    assert subprocess.run(command, cwd=project.src, env={"PATH": path}).returncode == 1


PAGES = {f"docs/{name}.md": "# P" for name in "abc"}
LIST = "# T\n\n- [A](a.md)\n- [B](b.md)\n"


@pytest.mark.parametrize(
    ("files", "found"),
    [
        (PAGES | {"docs/README.md": LIST}, ["c.md:1 nav-missing"]),
        (PAGES | {"docs/README.md": f"{LIST}\nSee [C](c.md)."}, []),
        (
            PAGES
            | {
                "docs/README.md": f"{LIST}- [C](c.md)",
                "docs/c_en.md": "# P",
                "experimental/x.md": "# X",
            },
            [],
        ),
        ({"index.md": "# T\n\n```{toctree}\na\n", "a.md": "# A", "a_en.md": "# A"}, []),
        ({"index.md": "# T\n\n```{note}\na\n\n## Next\n"}, ["index.md:3 fence-unclosed"]),
        ({"index.md": "|a|b|\n|-|-|\n|**Group**|\n|a|2|\n|5|\n|b|5|"}, ["index.md:5 table-ragged"]),
        (
            {"index.md": "<table><tr><th>a<th>b<th>c<tr><td>Group<tr><td>1<td>2<td>3</table>"},
            [],
        ),
        (
            {"README.md": "[a](src/gone.cpp) [b](lib/x.h)", "src/a.cpp": "", "lib/.keep": ""},
            ["README.md:1 link-missing"] * 2,
        ),
        ({"README.md": "[a](src/gone.cpp)"}, []),
        ({"README.md": "# T", "third_party/x/README.md": "[a](gone.md)"}, []),
    ],
)
def test_only_what_a_writer_can_act_on_is_reported(project, check, files, found):
    project.write(files)
    assert places(check()) == found


def test_a_link_is_not_dead_for_chips_that_the_tree_never_names(project, check):
    text = '# T\n\n[x](#part)\n\n<!-- npu="950,A3" id1 -->\n## Part\n\ntext\n<!-- end id1 -->\n'
    project.write({"index.md": text})
    assert (check().findings, check("-t", "910b").findings) == ([], ["3 link-filtered"])


def test_checking_a_menu_names_the_page_that_it_lacks(project, capfd):
    project.write(PAGES | {"docs/README.md": LIST})
    main(["check", str(project.src / "docs/README.md"), "--format=concise"])
    assert "this menu lacks c.md" in capfd.readouterr().err
