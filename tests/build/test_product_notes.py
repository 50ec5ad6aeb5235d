"""A product's page strikes out what its notes deny, and folds the notes of other products."""

import json

import pytest
from samples import PAGE_PATH, repository, sharpen

P310 = "<term>Atlas 推理系列产品</term>"
A2 = "<term>Atlas A2 训练系列产品</term>"
TABLE = """\
| 参数名 | 输入/输出 | 数据类型 | 数据格式 |
| --- | --- | --- | --- |
| x | 输入 | FLOAT、FLOAT16、BFLOAT16 | ND、NHWC |
| index | 输入 | INT32、INT64 | ND |
| scale | 属性 | FLOAT、BFLOAT16 | - |
| y | 输出 | FLOAT32、FLOAT16、BFLOAT16 | ND、NHWC |
"""
SUPPORT = f"## 产品支持情况\n\n- {P310}：支持\n- {A2}：支持\n- Ascend 950PR：不支持\n"


def built_with(project, notes, product="310p", table=TABLE, conf=""):
    page = f"# Mix\n\n{SUPPORT}\n## 参数说明\n\n{table}\n{notes}\n"
    project.write({"README.md": "# 算子\n\n- [Mix](mix.md)\n", "mix.md": page}, conf)
    return project.build("-t", product)


def struck(built, page="mix"):
    found = built.soup(page).select("td del")
    return [f"{each.find_parent('tr').td.get_text(strip=True)} {each.get_text()}" for each in found]


EVERY_BF16 = ["x BFLOAT16", "scale BFLOAT16", "y BFLOAT16"]


@pytest.mark.parametrize(
    ("note", "expected"),
    [
        ("不支持BFLOAT16。", EVERY_BF16),
        ("输入和输出的数据类型不支持BF16。不支持空Tensor。", EVERY_BF16),
        ("`x`的数据类型不支持BFLOAT16、FLOAT。", ["x FLOAT", "x BFLOAT16"]),
        ("数据类型支持FLOAT、FLOAT16。", ["x BFLOAT16", "y BFLOAT16"]),
        ("index的数据类型仅支持INT32。", ["index INT64"]),
        ("\n  - y不支持FLOAT。", ["y FLOAT32"]),
        ("数据格式不支持NHWC。", ["x NHWC", "y NHWC"]),
        ("参数`x`的数据格式仅支持ND。", ["x NHWC"]),
        ("当x是空Tensor时，不支持BFLOAT16。", []),
        ("不支持BFLOAT16。除非打开兼容模式。", []),
        ("不支持BFLOAT16。index为INT64时性能较差。", []),
        ("当scale为0时：\n  - 不支持BFLOAT16。\n  - 数据格式不支持NHWC。", []),
        ("图模式下，会改写为别的算子；不支持BFLOAT16。", []),
        ("z的数据类型不支持BFLOAT16。", []),
        (f"不支持BFLOAT16。\n- {P310}：开启兼容模式后可以使用BFLOAT16。", []),
    ],
)
def test_what_a_note_denies_is_struck(project, note, expected):
    assert struck(built_with(project, f"- {P310}：{note}")) == expected


def test_a_struck_dtype_links_to_its_note_also_far_below(project):
    built = built_with(project, f"## 约束说明\n\n- 别的约束。\n- {P310}：不支持BFLOAT16。")
    [link, *_] = built.soup("mix").select("td a:has(> del)")
    assert "不支持BFLOAT16" in built.soup("mix").find(id=link["href"][1:]).get_text()
    assert "<del>" not in (built.out / "_sources/mix.md.txt").read_text("utf-8")


@pytest.mark.parametrize("product", ["910b", "950", "all"])
def test_other_views_strike_nothing(project, product):
    notes = f"- {P310}：不支持BFLOAT16。\n- Ascend 950PR：不支持BFLOAT16。"
    assert struck(built_with(project, notes, product)) == []


def test_a_note_is_only_for_the_table_above_it(project):
    notes = f"## 原地版本\n\n{TABLE}\n- {P310}：x不支持BFLOAT16。"
    first, second = built_with(project, notes).soup("mix").select("table")
    assert first.select("del") == []
    assert [each.get_text() for each in second.select("del")] == ["BFLOAT16"]


@pytest.mark.parametrize(("names", "count"), [("x", 0), ("x、y", 1)])
def test_a_cell_of_several_rows_is_struck_only_for_all(project, names, count):
    table = (
        "<table><tr><th>参数名</th><th>输入/输出</th><th>数据类型</th></tr>\n"
        '<tr><td>x</td><td>输入</td><td rowspan="2">FLOAT、<br>INT8<sup>1</sup></td></tr>\n'
        "<tr><td>y</td><td>输出</td></tr></table>\n"
    )
    assert len(struck(built_with(project, f"- {P310}：{names}不支持INT8。", table=table))) == count


def test_an_aclnn_page_in_a_project_with_toctrees(project):
    index = f"# T\n\n```{{toctree}}\n{PAGE_PATH}\n```\n"
    built = project.write(repository() | {"index.md": index}).build("-t", "310p")
    assert struck(built, PAGE_PATH.removesuffix(".md")) == ["self（aclTensor*） BFLOAT16"]


def test_only_the_notes_of_other_products_are_folded(project):
    notes = (
        f"- {A2}：甲<b>1</b>&lt;i&gt;。\n  - 乙。\n- {P310}：丙。\n- {A2}、{P310}：丁。\n"
        f"- {A2}：与{P310}不同，戊。\n\n对于{A2}：\n\n- 己。\n\n注意：庚。"
    )
    page = built_with(project, notes).soup("mix")
    folds = page.select("details.npu-other:not([open])")
    assert ["".join(c for c in fold.get_text() if c in "甲乙丙丁戊己庚") for fold in folds] == [
        "甲乙",
        "己",
    ]
    assert folds[0].summary.get_text() == "其他产品的说明：Atlas A2 训练系列产品"
    assert "<i>" in folds[0].get_text()
    assert built_with(project, notes, "all").soup("mix").select("details") == []


def test_a_cell_says_what_the_host_code_refuses(project):
    name = "image/sharpen/docs/aclnnSharpen"
    files = sharpen(("{DT_FLOAT, DT_FLOAT16, op", "{DT_FLOAT, op"))
    remarks = project.write(files).build("-t", "910b").soup(name).select("td .npu-refused")
    assert remarks[0].get_text() == "在本产品上，算子代码不接受FLOAT16。"
    assert "aclnn_sharpen.cpp" in remarks[0]["title"]
    assert project.write(sharpen()).build("-t", "910b").soup(name).select(".npu-refused") == []


def test_a_silenced_refusal_is_not_published(project):
    files = sharpen(("{DT_FLOAT, DT_FLOAT16, op", "{DT_FLOAT, op"))
    built = project.write(files, "suppress_warnings = ['npu.host-dtype']").build("-t", "910b")
    assert built.holding('npu-refused"') == []


def test_the_finder_has_the_same_facts_as_json(project):
    built = built_with(project, f"- {P310}：不支持BFLOAT16。")
    facts = json.loads((built.out / "npu-support.json").read_text("utf-8"))
    assert facts["version"] == 1
    assert list(facts["products"]) == ["310p"]
    [operator] = facts["operators"]
    assert operator["uri"] == "mix.html"
    assert operator["products"] == {
        "310p": {"supported": True, "dtypes": ["float16", "float32", "int32", "int64"]}
    }
    assert "910b" not in built.html("npu-support")


def badge(project, product, *changes):
    built = project.write(sharpen(*changes), "npu_coverage = True\nlanguage = 'en'").build(
        "-t", product
    )
    found = built.soup("image/sharpen/docs/aclnnSharpen").select_one(".npu-checked")
    return " ".join(found.summary.get_text().split()), [each.get_text() for each in found("li")]


def test_the_badge_shows_advice_and_what_was_compared(project):
    checked, defined = (
        ("{DT_FLOAT, DT_", "{DT_INT8, DT_FLOAT, DT_"),
        ("{ge::", "{ge::DT_INT8, ge::"),
    )
    summary, details = badge(project, "910b", checked, defined)
    assert "Smaller disagreements: 1" in summary
    assert any(each.startswith("Disagrees: ") and "int8" in each for each in details)
    assert any("the header" in each and "(prototypes" in each for each in details)
    assert any("the operator's code" in each and "dtypes" in each for each in details)


def test_the_badge_claims_no_check_for_a_product_that_the_page_lacks(project):
    assert badge(project, "310b")[0].startswith("Not checked for 310b, ")
