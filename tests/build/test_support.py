"""Support sections: the notice, leaving pages out, and the matrix."""

import pytest
from bs4 import BeautifulSoup

from sphinx_npu.cli import main
from sphinx_npu.markdown.support_section import support_of
from sphinx_npu.products.catalog import Catalog

A2, P310 = "Atlas A2 训练系列产品/Atlas A2 推理系列产品", "Atlas 推理系列产品"
NAMES = {
    "昇腾910_95 AI处理器": "950",
    "Ascend910_95": "950",
    "Ascend 910C": "A3",
    "昇腾910B": "910b",
    "Atlas 350 加速卡": "950",
    "Atlas A5": "950",
    "Atlas 200/300/500 推理产品": "310",
    "mc62": "mc62",
}
ROWS = "| 产品 | 是否支持 |\n|-|-|\n| {} | √ |\n| Atlas 训练系列产品 | × |"
TITLES = ["支持的设备", "支持的 AI 处理器", "支持芯片", "2. 支持的产品型号", "Supported devices"]


def section(body, title="产品支持情况"):
    return f"# P\n\n## {title}\n\n{body}\n\n## 功能\n\n- Kirin X90：支持\n"


def english(body):
    return section(body, "APPLICABLE PRODUCTS")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (section(f"- <term>{A2}</term>：支持\n- {P310}: 不支持"), {"910b": True, "310p": False}),
        (section(f"- {P310}AI Core：支持\n- {P310}Vector Core：不支持"), {"310p": True}),
        (section(f"- {P310}Vector Core：不支持\n- {P310}AI Core：支持"), {"310p": True}),
        (section(f"- {P310}：\n  - 甲：不支持\n  - 乙：支持"), {"310p": True}),
        (section(f"- {P310}：支持，但不支持流水。\n- {A2}"), {"310p": True, "910b": True}),
        (section("- Atlas 200I/500 A2 推理产品：不支持"), {"310b": False}),
        (section('<!-- npu="A3" -->\n- 新型号：不支持\n<!-- end -->'), {"A3": False}),
        (
            section(f"| 产品 | 是否支持 |\n|-|-|\n| {A2} | √ |\n| {P310} | x |\n| Kirin X90 | |"),
            {"910b": True, "310p": False},
        ),
        (
            section(
                f"<table><tr><th>接口<th>{A2}<th>{P310}<tr><td>f<td>×<td>×<tr><td>g<td>√<td>×</table>"
            ),
            {"910b": True, "310p": False},
        ),
        (section("- Kirin 9030: Not supported", "Supported products"), {"9030": False}),
        (
            section(f"- {A2}：暂不支持，后续版本支持\n- {P310}：不再支持"),
            {"910b": False, "310p": False},
        ),
        (
            section("- Atlas A3: no longer supported\n- Kirin X90: yes, with no limits"),
            {"A3": False, "x90": True},
        ),
        (section("- Atlas A3：不支持\n- Atlas A3 请改用另一个接口"), {"A3": False}),
        (
            section(f"| 接口 | {A2} | {P310} |\n|-|-|-|\n| f | 是 | ✕ |"),
            {"910b": True, "310p": False},
        ),
        (english("- Atlas A2 products: NOT SUPPORTED"), {"910b": False}),
        (english("- Atlas A3 training products/Atlas A3 inference products"), {"A3": True}),
        (
            english("- Ascend 950PR&950DT products\n- Ascend 960DT products"),
            {"950": True, "960": True},
        ),
        (english("- atlas inference series products: Supported"), {"310p": True}),
        (english("- Atlas 200I/500 A2 inference product: Not supported"), {"310b": False}),
        (
            english("|Product|Supported|\n|-|-|\n|950PR/950DT|√|\n|Atlas training products|×|"),
            {"950": True, "910": False},
        ),
        (section("- Ascend 960PR&960DT系列产品：不支持"), {"960": False}),
        (section(f"- {A2}", "不支持的产品"), None),
        *((section(ROWS.format(name)), {id_: True, "910": False}) for name, id_ in NAMES.items()),
        *((section("- Ascend950", title), {"950": True}) for title in TITLES),
        (section(f"| 产品 | 是否废弃 | 是否支持 |\n|-|-|-|\n| {A2} | 是 | 否 |"), {"910b": False}),
        (section(f"支持的产品：\n\n- {A2}\n\n不支持的产品：\n\n- {P310}"), {"910b": True}),
        (section("见下文。"), None),
        (f"# P\n\n```\n## 产品支持情况\n- {A2}：不支持\n```", None),
    ],
)
def test_what_a_section_says(text, expected):
    assert support_of(text, Catalog()) == expected


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (section("- Ascend 910Z：支持"), 5),
        (section("- 昇腾910_99：支持"), 5),
        (section("| 产品 | 是否支持 |\n|-|-|\n| 新卡 | √ |"), 7),
        (section("- Atlas A2：计划支持"), 5),
        (section("- Atlas A2：{支持/不支持}"), 5),
        (section("- Atlas 训练系列产品(Ascend 910B)：支持"), 5),
        (section("不支持的产品：\n\n- Ascend 950PR"), 7),
        (section("### These are not supported\n\n- Ascend 950PR"), 7),
        (section("- 不支持：\n  - Ascend 950PR"), 6),
        (section("- 除 Ascend 950PR 外的产品：支持"), 5),
        *((section(f"- Ascend 910{end}：支持"), 5) for end in ("-95", " 95", " C", "**B**")),
        (section("见下文。"), 3),
        ("# P\n\n## 说明\n\n- Atlas A2：支持", 5),
    ],
)
def test_what_is_not_understood_counts_for_no_product(project, check, text, line):
    assert support_of(text, Catalog()) is None
    project.write({"index.md": text})
    assert check().findings == [f"{line} support-unread"]
    assert project.build("-t", "910").findings == [f"index.md:{line} support-unread"]


MARKED = f'<!-- npu="910b" -->\n- {A2}：支持\n<!-- end -->\n'
MARKED += f'<!-- npu="310p" -->\n- {P310}：不支持\n<!-- end -->'
SITE = {
    "README.md": "# T\n\n- [P](p.md)\n  - [Q](q.md)",
    "p.md": section(MARKED).replace("Kirin X90：支持", "gonetext"),
    "q.md": "# Q\n\nSee [the page](p.md#功能).",
}


@pytest.mark.parametrize(
    ("product", "notice"),
    [
        ("910b", None),
        ("all", None),
        ("310p", "Not supported What this page describes is not supported on Atlas inference"),
        ("x90", "Support not stated This page does not say whether it applies to Kirin X90."),
    ],
)
def test_the_notice(project, product, notice):
    built = project.write(SITE).build("-W", "-t", product)
    assert built.text("p").startswith(f"P {notice or '产品支持情况'}")
    assert not built.soup("q").select(".admonition")
    assert ("npu-support.html" in built.files()) == (product in {"all", "910b", "310p"})
    quiet = project.build("-W", "-t", product, "-D", "npu_unsupported=ignore")
    assert not quiet.soup("p").select(".admonition")


def test_unsupported_pages_can_be_left_out(project):
    assert project.write(SITE).build("-W", "-t", "310p").holding("gonetext")
    built = project.write({}, 'npu_unsupported = "exclude"').build("-W", "-t", "310p")
    assert (built.status, built.holding("gonetext"), built.text("README")) == (0, [], "T Q")
    assert (built.text("q"), built.soup("q").select("a")) == ("Q See the page.", [])
    assert main(["select", "-t", "310p", str(project.src), "-o", str(project.root / "sel")]) == 0
    assert not (project.root / "sel/p.md").exists()
    # Saying nothing of a product is not the same as refusing it.
    assert project.build("-W", "-t", "x90").soup("p").select(".npu-unstated")
    assert project.build("-D", "npu_unsupported=hide").status == 2


def api(name, *lines):
    statements = "".join(f"- {line}\n" for line in lines)
    return f'<a id="{name}"></a>\n\n## {name}\n\n{name}text\n\n### 产品支持情况\n\n{statements}\n'


MANY = {
    "README.md": "# T\n\nSee [one](p.md#Lacking) and [two](p.md#Having).",
    "p.md": "# P\n\n- [`Lacking()`](#Lacking): summary\n- [`Having()`](#Having)\n\n"
    + "| API |\n|-|\n| [Lacking](#lacking) |\n| [Having](#having) |\n\n"
    + api("Lacking", f"{A2}：不支持", f"{P310}：不支持", "Atlas A3：支持")
    + api("Having", f"{A2}：支持", f"{P310}：不支持")
    + api("Silent", f"{P310}：不支持"),
}


@pytest.mark.parametrize(
    ("product", "notices"),
    [
        ("910b", {"Lacking": "npu-unsupported", "Silent": "npu-unstated"}),
        ("310p", {"P": "npu-unsupported"}),
    ],
)
def test_each_api_of_a_page_has_its_own_notice(project, product, notices):
    boxes = project.write(MANY).build("-W", "-t", product).soup("p").select(".admonition")
    assert {box.find_previous(["h1", "h2"]).get_text(): box["class"][1] for box in boxes} == notices


def test_an_unsupported_api_is_left_out_of_its_page(project):
    built = project.write(MANY, 'npu_unsupported = "exclude"').build("-W", "-t", "910b")
    assert (built.status, "Lacking" in built.html("p"), "Havingtext" in built.text("p")) == (
        0,
        False,
        True,
    )
    assert built.holding("Lackingtext") + built.holding("): summary") == []
    assert [link["href"] for link in built.soup("README").select("section a")] == ["p.html#Having"]


def test_the_matrix_has_a_row_for_each_api(project):
    rows = project.write(MANY).build("-W").soup("npu-support").select("tbody tr")
    cells = {row.a["href"]: "".join(cell.get_text() for cell in row.select("td")) for row in rows}
    assert cells == {"p.html#lacking": "√×", "p.html#having": "–√", "p.html#silent": "––"}


def test_a_toctrees_sidebar_marks_what_the_product_lacks(project):
    files = SITE | {"index.md": "# T\n```{toctree}\np\nq\nREADME\n```"}
    built = project.write(files, 'html_theme = "furo"').build("-t", "310p")
    marked = BeautifulSoup(built.html("q"), "html.parser").select("a.npu-lacking")
    assert [(link["href"], link["title"]) for link in marked] == [("p.html", "Not supported")]
