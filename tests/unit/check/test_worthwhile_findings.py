"""What a reader would notice is reported, and what no reader would is not."""

from textwrap import indent

import pytest
from helpers import commit, npu

TABLE = "| x | y | result |\n| - | - | - |\n| 0 | 1 | false |\n"
CODES = "<table>\n<tr><th>name<th>code<th>reason\n"
SUPPORT = "# T\n\n## 产品支持情况\n\n- Ascend 950PR：支持\n"
STATEMENT = "- 产品支持情况：\n  - Ascend 950PR：支持\n"
MENU = "# T\n\n- [A](a.md)\n  - [B](b.md)\n"


@pytest.mark.parametrize(
    ("text", "findings"),
    [
        (f"{TABLE}| 1 | 1 | true | |", []),
        (f"{TABLE}| 1 | 1 |", []),
        (f"{TABLE}| | |\n<br>", []),
        (f"{TABLE}| any NaN | false |", ["4 table-ragged"]),
        (f"{TABLE}| `a | b` | 1 | true |\n| `c | d` | 1 | true |", ["4 table-ragged"]),
        (f"{CODES}<tr><td rowspan=2>BAD<td rowspan=2>2\n<tr><td>x is null\n</table>", []),
        (f"{CODES}<tr><td rowspan=0>BAD<td rowspan=0>2<td>x is 0\n<tr><td>y is 0\n</table>", []),
        (f"{CODES}<tr><td>BAD<td>2<td>x is null\n<tr><td>y is null\n</table>", ["4 table-ragged"]),
        (f"{CODES}<tr><td>BAD<td colspan=5>2\n</table>", []),
        (f"{CODES}<tr><td>BAD<td>2<td>x is null<td>again\n</table>", ["3 table-ragged"]),
        ("<table>\n<tr><td>a<td colspan=6>b\n<tr><td>c<td>d<td>e\n</table>", []),
        ("```bash\n# Build it\nmake\n\n# 运行\n./run\n", []),
        ("1. Build:\n\n   ```bash\n   make\n\n2. Run.\n", []),
        ('<!-- npu="A3" id1 -->\n- ```c\n  f();\n\n<!-- end id1 -->\n', []),
        ("```cpp\nf();\n\n## Next\n", ["1 fence-unclosed"]),
        ("```cpp\nf();\n\nThe call returns nothing.\n", ["1 fence-unclosed"]),
        ("```cpp\nf();\n\n调用后返回。\n", ["1 fence-unclosed"]),
        ("注：*表示静态图，**表示动态图", []),
        ("{npu:only}`仅在Atlas A2 训练系列产品支持 <950,A3>`", []),
        ("{npu:only}`仅在Atlas A2 训练系列产品支持 <950>`", ["1 name-mismatch"]),
        (f"{SUPPORT}- 其他产品：不支持\n", []),
        (f"{SUPPORT}- 其他产品：支持\n", ["6 support-unread"]),
        (f"{SUPPORT}- Atlas A3：?\n- Atlas A2：?\n", ["6 support-unread"]),
        (
            f"{SUPPORT}- Before you use Atlas A2, install the driver and the firmware.",
            [],
        ),
        ("# T\n\n## 支持平台\n\n- 芯片：Ascend910B\n", []),
        ("# T\n\n## 产品支持表说明\n\n未列出的产品，如 Ascend 950PR，不代表不支持。\n", []),
        (f"# T\n\n{STATEMENT}", ["3 support-unread"]),
        (f"# T\n\n## A\n\n## B\n\n## C\n\n{STATEMENT}", []),
    ],
)
def test_a_page(project, check, text, findings):
    project.write({"page.md": text})
    assert check().findings == findings


@pytest.mark.parametrize(
    ("files", "findings"),
    [
        ({"a.md": "[a](${name}.md) [b](aclnnXxx.md) ![c]({op}/a.png) [d](path/to/a.md)"}, []),
        ({"a.md": "# {算子名称}算子\n\n[a](../../guide.md) [b](#c) ![d](e.png)"}, []),
        ({"design_template.md": "[a](guide.md)", "templates/op.md": "[a](guide.md)"}, []),
        ({"TEMPLATE_SAMPLE_README.md": "[a](guide.md)"}, []),
        ({"a.rst": "A\n=\n\n.. toctree::\n\n   Manual <{MANUAL_URL}>\n"}, []),
        ({"template_arguments.md": "# `Shape{rows}`\n\n[a](maxxx.md)"}, ["3 link-missing"]),
    ],
)
def test_links_in_templates(project, check, files, findings):
    project.write({"README.md": "# T", **files})
    assert check().findings == findings
    assert len(project.build().findings) == len(findings)


def test_a_toctree_in_a_list_item_of_a_forge_page_is_an_example(project, check):
    project.write({"README.md": "# T", "a.md": "1. Add:\n\n   ```{toctree}\n   new\n   ```"})
    assert check().findings == []


@pytest.mark.parametrize(
    ("more", "findings"),
    [
        ("  - [B](b.md)", ["5 nav-repeated"]),
        ("- [C](c.md)\n  - [B](b.md)", []),
        ("\n## See also\n\n- [A](a.md)", []),
    ],
)
def test_a_page_may_stand_in_several_parts_of_a_menu(project, check, more, findings):
    project.write({"README.md": MENU + more, "a.md": "# A", "b.md": "# B", "c.md": "# C"})
    assert check("--select", "nav-repeated").findings == findings


@pytest.mark.parametrize(("verdict", "count"), [("支持", 1), ("不支持", 0)])
def test_no_link_is_dead_for_a_product_that_the_page_denies(project, check, verdict, count):
    part = '\n[x](#part)\n\n<!-- npu="950" id1 -->\n## Part\n\ntext\n<!-- end id1 -->\n'
    project.write({"index.md": f"{SUPPORT}- Atlas A2：{verdict}\n\n## Use\n{part}"})
    assert len(check("-t", "910b").found) == count
    assert len(project.build("-t", "910b").findings) == count


@pytest.mark.parametrize(
    ("above", "below", "count"),
    [("", '<a id="x"></a>\n\n', 0), ("", "(x)=\n", 0), ("(x)=\n", "", 1)],
)
def test_an_anchor_goes_only_with_its_own_heading(project, check, above, below, count):
    emptied = '## Limits\n\n<!-- npu="950" id1 -->\nSome.\n<!-- end id1 -->\n'
    text = f"# T\n\n[x](#x)\n\n{above}{emptied}\n{below}## Next\n\nText.\n"
    project.write({"index.md": text}, "npu_forge = False")
    assert len(check("-t", "910b").found) == count
    assert len(project.build("-t", "910b").findings) == count


@pytest.mark.parametrize(("second", "findings"), [("two", []), ("one", ["7 nav-repeated"])])
def test_entries_under_other_conditions_are_no_repeats(project, check, second, findings):
    index = f"T\n=\n\n.. toctree::\n\n   :one: a\n   :{second}: a\n"
    project.write({"index.rst": index, "a.rst": "A\n=\n\n硬件支持\n--------\n\n无。\n"})
    assert check("--select", "nav,support").findings == findings


def test_the_repeated_ids_of_a_page_are_one_finding(project, check):
    spans = '<!-- npu="A3" id1 -->a<!-- end id1 -->\n<!-- npu="950" id2 -->b<!-- end id2 -->\n'
    project.write({"page.md": spans + spans})
    assert [len(each["also"]) for each in check().found] == [1]


def test_a_toctree_that_is_checked_alone_hears_of_the_page_that_it_lacks(project):
    index = "T\n=\n\n.. toctree::\n\n   a\n"
    project.write({"index.rst": index, "a.rst": "A\n=\n", "b.rst": "B\n=\n"})
    done = npu("check", "index.rst", "--format", "concise", cwd=project.src)
    assert done.stderr == "index.rst:1: this menu lacks b.rst [npu.nav-missing]\n"


@pytest.mark.parametrize(
    ("language", "code", "is_wrong"),
    [
        ("python", "add(x，y)  # 相加", True),
        ("cpp", "int a = f（1）; // 调用", True),
        ("bash", "run --name ‘a’", True),
        ("json", '{"a": 1，"b": 2}', True),
        ("python", 'print("a，b")  # c，d\n"""\ne，f\n"""', False),
        ("cpp", 'puts("\\"，"); /* a\nb，c */ // d；', False),
        ("cpp", "f(参数一，参数二);", False),
        ("c", "addr: the peer’s address", False),
        ("bash", "cat <<END\na，b\nEND", False),
        ("bash", "└── a.cpp  // kernel（v2）", False),
        ("text", "a，b", False),
    ],
)
def test_wide_punctuation_in_code(project, check, language, code, is_wrong):
    project.write({"page.md": f"# T\n\n- A\n\n  ```{language}\n{indent(code, '  ')}\n  ```\n"})
    assert check().places == ["6 fence-punctuation"] * is_wrong


@pytest.mark.parametrize(("fence", "is_wrong"), [("", True), ("```cpp", True), ("```", False)])
def test_a_merge_conflict(project, check, fence, is_wrong):
    project.write(
        {"page.md": f"# T\n\n{fence}\n<<<<<<< HEAD\na\n=======\nb\n>>>>>>> b\n{fence[:3]}\n"}
    )
    assert check().places == ["4 source-conflict"] * is_wrong


@pytest.mark.parametrize(
    ("text", "is_wrong"),
    [
        ("见[说明](./a.md", True),
        ("见[说明]（a.md）。", True),
        ("见[说明](a.md)和数组x[0]（首个元素）。", False),
        ("Write `[text](./a.md`.", False),
    ],
)
def test_a_link_that_is_shown_as_text(project, check, text, is_wrong):
    project.write({"README.md": f"# T\n\n{text}\n", "a.md": "# A"})
    assert check().places == ["3 markup-unpaired"] * is_wrong


@pytest.mark.parametrize(
    ("count", "below", "is_reported"),
    [(8, "", False), (7, "", True), (7, "- [7](p7.md)", False), (6, "", False)],
)
def test_a_second_list_of_nearly_all_the_pages(project, check, count, below, is_reported):
    items = [f"- [{n}](api/p{n}.md)\n" for n in range(8)]
    pages = {f"api/p{n}.md": f"# {n}\n\nText.\n" for n in range(8)}
    pages["api/p0.md"] += f"\nMore text.\n\n{below}\n"
    lists = {"README.md": ["- [Short](short.md)\n", *items], "short.md": items[:count]}
    project.write(pages | {name: "# T\n\n" + "".join(each) for name, each in lists.items()})
    assert check("--select", "nav").messages == "this menu lacks api/p7.md" * is_reported


def test_the_menu_lacks_the_first_function_of_a_category(project, check):
    folders = {"Blur": "image/blur", "Crop": "image/crop", "Sleep": "control/sleep"}
    pages = {name: f"{folder}/docs/aclnn{name}.md" for name, folder in folders.items()}
    menu = "# Menu\n\n" + "".join(f"- [{n}]({pages[n]})\n" for n in ("Blur", "Crop"))
    readmes = {f"{folder}/README.md": f"# {name}\n" for name, folder in folders.items()}
    project.write({page: f"# aclnn{name}\n" for name, page in pages.items()} | readmes)
    project.write({"README.md": "# T\n", "menu.md": menu})
    (found,) = check("--select", "nav").found
    assert found["path"].endswith(pages["Sleep"])


@pytest.mark.parametrize(
    ("text", "findings"),
    [
        ("通过[算子IR]()调用。", ["3 link-missing"]),
        ("`[ctx]()`, operator[]() and [ctx]() { f(); }", []),
        ("<table><tr><td>ND</td>NCHW</tr></table>", ["3 table-ragged"]),
        ("<table><tr><td>ND<td>NCHW</td>\n</tr></table>", []),
    ],
)
def test_what_an_unfinished_edit_leaves(project, check, text, findings):
    project.write({"page.md": f"# T\n\n{text}\n"})
    assert check().places == findings


@pytest.mark.parametrize(("other", "others"), [("page_en.md", [1]), ("other.md", [0, 0])])
def test_a_fault_that_was_translated_is_one_finding(project, check, other, others):
    text = "[模型]()\n"
    project.write({"page.md": f"# T\n\n{text}", other: f"# T\n\nMore.\n\n{text}"})
    assert [len(each.get("also", ())) for each in check("--select", "link").found] == others


@pytest.mark.parametrize(
    ("tex", "places"),
    [
        ("sum_exp = 1", ["3 markup-unpaired"]),
        (r"sum\_exp = x_i + y_{max} + \text{sum_exp} + \sum_i x_ij + dx_idy_j", []),
    ],
)
def test_a_name_that_a_formula_turns_into_a_subscript(project, check, tex, places):
    project.write({"README.md": f"# T\n\n${tex}$\n"})
    assert check("--select", "markup").places == places


@pytest.mark.parametrize(("ignored", "count"), [("", 2), ("tools/", 0)])
def test_a_link_from_a_sphinx_project_to_a_page_of_its_repository(project, ignored, count):
    links = "[a](../README.md) [b](../tools/README.md) [c](../tools/skills) [d](../api/index.html)"
    index = f"# T\n\n{links}\n\n```{{toctree}}\n```\n"
    files = {"README.md": "# R\n", ".gitignore": ignored, "docs/index.md": index}
    commit(project.write(files | {"docs/conf.py": 'extensions = ["sphinx_npu"]'}).src)
    done = npu("check", "docs", cwd=project.src)
    assert done.stderr.count("leads to no file in the repository") == count


def test_the_empty_links_of_a_page_are_one_finding(project, check):
    project.write({"page.md": "# T\n\n[模型一]()\n\n[模型二]()\n"})
    assert [len(each["also"]) for each in check().found] == [1]


def test_a_wrong_path_in_a_named_file_for_an_agent(project):
    project.write({"README.md": "# T\n", "AGENTS.md": "`tools/lints.py`\n", "tools/lint.py": ""})
    assert "did you mean tools/lint.py?" in npu("check", "AGENTS.md", cwd=project.src).stderr
    assert npu("check", cwd=project.src).returncode == 0


def test_a_file_that_is_named_and_left_out_is_counted(project):
    project.write({"README.md": "# T\n", "notes.txt": "[a](gone.md)\n"})
    done = npu("check", "notes.txt", cwd=project.src)
    assert done.stdout.startswith("0 pages checked, 1 left out as no documentation, 0 findings")


@pytest.mark.parametrize(
    ("address", "is_checkout", "is_dead"),
    [
        ("../a.md", True, True),
        ("../a.md", False, False),
        ("../../issues", True, False),
        ("../../other/blob/main/a.md", True, False),
    ],
)
def test_a_link_that_climbs_out_of_the_repository(project, check, address, is_checkout, is_dead):
    project.write({"README.md": f"# T\n\nSee [this]({address}).\n", "a.md": "# A", "run.py": ""})
    if is_checkout:
        commit(project.src)
    assert check().places == ["3 link-missing"] * is_dead
