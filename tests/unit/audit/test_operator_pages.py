"""Existing operator pages, held to their header, to themselves and to their kernel."""

import json
import re

import pytest
from helpers import edited
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import GLU_HEADER, HEADER_PATH, PAGE, PAGE_PATH, repository

from sphinx_npu.cli import main

SELF, DIM, OUT = (line + "\n" for line in PAGE.splitlines()[35:38])
TABLE = re.search(r"  <table>.*</table>\n", PAGE, re.DOTALL)[0]
RULE = "数据类型支持FLOAT、FLOAT16。"
NOTE = f"- <term>Atlas 推理系列产品</term>：{RULE}"
NO_NOTE = f'<!-- npu="310p" id4 -->\n  {NOTE}\n  <!-- end id4 -->', ""
SWAP = (
    "  int64_t          dim,\n  const aclTensor *out,",
    "  const aclTensor *out,\n  int64_t dim,",
)


def test_a_good_page_has_every_claim_checked(project, check):
    project.write(repository())
    checked = check()
    assert (checked.status, checked.found) == (0, [])
    totals = checked.coverage["totals"]
    assert totals["pages"] == {"read": 1, "statically_checked": 1, "with_header": 1, "executed": 1}
    assert totals["claims"]["unchecked"] == totals["claims"]["failed"] == 0
    ran = {
        claim["subject"]: (claim["verdict"], claim["products"])
        for claim in checked.coverage["claims"]
        if claim["subject"].startswith(("self:", "out:"))
    }
    assert ran == {
        f"{name}: {dtype}": ("executed", ["910b"] if dtype == "bfloat16" else ["910b", "310p"])
        for name in ("self", "out")
        for dtype in ("float32", "float16", "bfloat16")
    }


MUTATIONS = {
    "function name": ([("aclnnGlu(void", "aclnnGLU(void")], "27 signature-header", "has aclnnGlu"),
    "name in the prototype": ([("*self,", "*input,")], "19 signature-header", "aclnn_glu.h:5"),
    "name in the table": ([("<td>dim（", "<td>axis（")], "37 signature-table", "line 20 has dim"),
    "name in a pipe table": ([("| stream", "| queue")], "56 signature-table", "has stream"),
    "name in a note": ([(RULE, "参数`x`的" + RULE)], "44 signature-note", "names x"),
    "type in the prototype": (
        [("int64_t     ", "int32_t")],
        "20 signature-header",
        "`const int64_t dim`",
    ),
    "type in the table": ([("（int64_t）", "（float）")], "37 signature-table", "as `float`"),
    "pointer in the table": ([("Executor**）", "Executor*）")], "40 signature-table", "**executor"),
    "const": ([("const aclTensor *out", "aclTensor *out")], "21 signature-header", "aclnn_glu.h:6"),
    "result": ([("aclnnStatus aclnnGlu(", "int aclnnGlu(")], "27 signature-header", "result int"),
    "syntax": ([("const aclTensor *self", "onst aclTensor *self")], "19 signature-syntax", "onst"),
    "missing comma": ([("dim,\n", "dim\n")], "20 signature-syntax", "cannot read"),
    "wide comma": ([("dim,\n", "dim，\n")], "20 signature-syntax", "full-width"),
    "missing bracket": ([("**executor)", "**executor")], "23 signature-syntax", "closing"),
    "order in the prototype": ([SWAP], "20 signature-header", "order out, dim here, but dim, out"),
    "order in the example": (
        [("(self, dim, out", "(out, dim, self")],
        "73 signature-example",
        "out,",
    ),
    "missing parameter": ([("  int64_t          dim,\n", "")], "18 signature-header", "no dim"),
    "missing row": ([(DIM, "")], "39 signature-table", "no row for dim"),
    "repeated row": ([(OUT, OUT + OUT)], "39 signature-table", "out twice"),
    "missing argument": ([("self, dim, out", "self, out")], "73 signature-example", "4 arguments"),
    "other call": ([("= aclnnGlu", "= aclnnGelu")], "73 signature-example", "aclnnGelu"),
    "heading": (
        [("## aclnnGluGetWorkspaceSize", "## aclnnGlu")],
        "30 signature-heading",
        "its table",
    ),
    "dtype word": ([("、BFLOAT16", "、BFLAOT16")], "36 signature-dtype", "did you mean BFLOAT16"),
    "dtype of a number": ([("INT64", "BOOL")], "37 signature-dtype", "it is `int64_t`"),
    "dtype in the table": (
        [("、BFLOAT16", "、INT8")],
        "36 kernel-page",
        "on 910b, the page allows int8",
    ),
    "dtype in a note": ([(RULE, "数据类型支持FLOAT、DOUBLE。")], "44 signature-dtype", "float64"),
    "dtype in the example": (
        [("::ACL_FLOAT", "::ACL_INT32")],
        "69 signature-example",
        "self int32",
    ),
    "forgotten note": (
        [NO_NOTE],
        "36 kernel-page",
        "on 310p, the page allows bfloat16 for self, out",
    ),
    "product": ([("：不支持", "：支持")], "18 kernel-page", "on 310b"),
    "wider rank": ([("1-8", "0-9")], "36 kernel-page", "rank 0 or 9"),
    "narrower rank": ([("1-8", "3、4")], "69 signature-example", "allows rank 3 or 4"),
    "rank in the example": ([("{3, 4}", "{3, 4, 1}")], "71 kernel-page", "returns [3,4]"),
    "shape of the output": ([("{3, 4}", "{3, 8}")], "71 kernel-page", "shape [3,8]"),
    "shape of the input": ([("2 * 4", "7")], "73 kernel-page", "must be even"),
    "shape in the table": ([("1~8", "(N, 1)")], "71 signature-example", "has (N, 1)"),
    "misspelt dtype in the example": (
        [("::ACL_FLOAT", "::ACL_FLAOT")],
        "69 signature-example",
        "ACL_FLAOT",
    ),
    "mixed dtypes in the example": (
        [("::ACL_FLOAT", "::ACL_FLOAT16")],
        "73 kernel-page",
        "together",
    ),
    "dtype word in lower case": ([("、BFLOAT16", "、bflaot16")], "36 signature-dtype", "BFLOAT16?"),
    "lost prototype": (
        [("aclnnStatus aclnnGluGet", "aclnnGluGet")],
        "30 signature-heading",
        "no readable prototype",
    ),
    "other launch": (
        [("return aclnnGlu(", "return aclnnAbs(")],
        "74 signature-example",
        "launches aclnnAbs",
    ),
    "order of the launch": (
        [("executor, stream);", "stream, executor);")],
        "74 signature-example",
        "passes stream",
    ),
    "direction": ([("输出</td><td>两半", "输入</td><td>两半")], "38 kernel-page", "only writes"),
    "axis in the example": ([("dim = -1", "dim = 2")], "73 kernel-page", "from -2 to 1"),
}


@pytest.mark.parametrize(("changes", "finding", "message"), MUTATIONS.values(), ids=MUTATIONS)
def test_each_mutation_is_caught(project, check, changes, finding, message):
    project.write(repository(*changes))
    checked = check()
    assert checked.status == 1
    assert finding in checked.findings, checked.found
    assert message in checked.found[checked.findings.index(finding)]["message"]
    assert checked.found[checked.findings.index(finding)]["severity"] == "warning"
    assert checked.coverage["totals"]["claims"]["failed"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ((DIM + OUT, OUT + DIM), "order out, dim"),
        (("<tr><td>dim", "<td>dim"), "<tr>"),
        (("<td>dim（", "<td>dimOptional（"), "has dim"),
    ],
)
def test_rows_that_mislead_no_reader_are_advice(project, check, change, message):
    project.write(repository(change))
    checked = check()
    assert checked.status == 0
    assert checked.findings == ["37 signature-rows"]
    assert message in checked.messages


PIPES = """
  | Parameter | Input/Output | Data type | Shape |
  | --- | --- | --- | --- |
  | `self` (const aclTensor\\*) | Input | `float`, `half` or `bfloat16_t` | 1 to 8 |
  | **dim** | Input | - | - |
  | out | Output | Same as `self` | (M, N) |
  | workspaceSize, executor | Output | - | - |
"""
LIST = f"""
  - self(aclTensor*, 计算输入)：数据类型支持FLOAT、FLOAT16、BFLOAT16，格式ND。
    {NOTE}
  - dim（int64_t，计算输入）：轴。
  - out(aclTensor\\*, 计算输出)：乘积，shape支持1-8维。
  - workspaceSize(uint64_t \\*, 出参)：字节数。
  - executor(aclOpExecutor\\*\\*, 出参)：交给第二段。
"""
ENGLISH_LIST = """
  - self (aclTensor*, input): The data type can be FLOAT, FLOAT16, or BFLOAT16. It is cut in two.
  - dim (int64_t) the axis.
  - out (aclTensor*): The data type can be FLOAT, FLOAT16 or BFLOAT16.
  * workspaceSize (output): a size.
  * executor (output): a handle.
"""
SUPPORT = """
| 产品 | 是否支持 |
|-|-|
| Atlas A2系列产品 | √ |
| Atlas推理系列产品 | √ |
| Kirin X90 | x |
| Kirin 9030 | × |
"""
FORMS = {
    "English pipe table": [(TABLE, PIPES), (RULE, "The data type can be FLOAT or FLOAT16.")],
    "list": [NO_NOTE, (TABLE, LIST)],
    "English list with a changing bullet": [
        (TABLE, ENGLISH_LIST),
        (RULE, "The data type can be FLOAT or FLOAT16."),
    ],
    "support table": [(PAGE[PAGE.index("<!--") : PAGE.index("\n## 函数")], SUPPORT)],
    "denial": [(RULE, "不支持BFLOAT16数据类型。")],
    "named denial": [(RULE, "入参`self`和出参`out`的数据类型不支持BFLOAT16。")],
    "rule in a paragraph below": [(RULE, f"\n\n    {RULE}")],
    "rule in an item below": [(RULE, f"\n    - {RULE}")],
    "note in a cell": [
        NO_NOTE,
        ("张量。", f"张量。<br>{NOTE[2:]}"),
        ("乘积。", f"<li>{NOTE[2:]}"),
    ],
    "marker in a cell": [NO_NOTE, ("、BFLOAT16", '<!-- npu="910b" -->、BFLOAT16<!-- end -->')],
    "rowspan over empty rows": [(DIM, DIM.replace("<td>", '<td rowspan="2">') + "  <tr></tr>\n")],
    "footnote": [("、BFLOAT16", "、BFLOAT16<sup>2</sup>")],
    "macro in the example": [("const int64_t rows = 3", "#define rows 3\n")],
    "prototype in a list": [
        ("```Cpp\naclnnStatus aclnnGlu(", "- `aclnnStatus aclnnGlu("),
        ("stream)\n```", "stream)`"),
    ],
}


@pytest.mark.parametrize("changes", FORMS.values(), ids=FORMS)
def test_other_ways_to_write_a_good_page(project, check, changes):
    project.write(repository(*changes))
    checked = check()
    assert checked.found == []
    assert checked.coverage["totals"]["claims"]["unchecked"] == 0
    assert [claim["products"] for claim in checked.claims("self: bfloat16")] == [["910b"]]
    assert [claim["verdict"] for claim in checked.claims("example")] == ["executed"]


def test_windows_line_ends_and_a_bom(project, check):
    page = edited(PAGE, ("*self,", "*input,")).replace("\n", "\r\n").encode("utf-8-sig")
    project.write({PAGE_PATH: page, HEADER_PATH: ("// 中文\n" + GLU_HEADER).encode("gbk")})
    assert check().places == ["19 signature-header", "36 signature-table"]


@pytest.mark.parametrize(
    "changes",
    [
        [(RULE, "当dim为0时，BFLOAT16也可以。")],
        [(RULE, "The data type of the input cannot be BFLOAT16.")],
        [(RULE, "Cube不支持BFLOAT16。")],
        [(NOTE, "- 旧型号不支持BFLOAT16。")],
        [NO_NOTE, ("、BFLOAT16", "、BFLOAT16（仅新型号）")],
    ],
)
def test_a_sentence_that_cannot_be_read_leaves_its_claim_unchecked(project, check, changes):
    project.write(repository(*changes))
    checked = check()
    assert checked.found == []
    verdicts = {claim["verdict"]: claim["products"] for claim in checked.claims("self: bfloat16")}
    assert verdicts == {"executed": ["910b"], "unchecked": ["310p"]}


@pytest.mark.parametrize(
    "change",
    [
        "if (small) inShape = {3, 7};",
        "inShape.push_back(argc);",
        "inShape[argc] = 7;",
        "inShape.resize(1);",
        "Reshape(&inShape);",
    ],
)
def test_an_example_that_cannot_be_followed_is_not_blamed(project, check, change):
    project.write(repository(("{3, 4};", f"{{9}}; {change}")))
    checked = check()
    assert checked.found == []
    assert [claim["verdict"] for claim in checked.claims("example")] == ["unchecked"]
    assert {claim["verdict"] for claim in checked.claims("self: float16")} == {"executed"}


@pytest.mark.parametrize("change", ["inShape.push_back(6);", "for (auto &n : inShape) n *= 2;"])
def test_a_change_that_is_sure_to_happen_is_followed(project, check, change):
    project.write(repository(("{3, 4};", f"{{3, 4}}; {change}")))
    assert "gives out the shape [3,4]" in check().messages


def test_a_page_without_an_example_is_run_from_its_table(project, check):
    project.write({PAGE_PATH: PAGE[: PAGE.index("## 调用示例")]})
    checked = check()
    assert (checked.found, checked.coverage["totals"]["pages"]["executed"]) == ([], 1)
    [prototype] = checked.claims("prototype of aclnnGlu")
    assert prototype["reason"] == "no header declares it"


def test_an_experimental_page_may_claim_more_than_the_kernel(project, check):
    project.write({f"experimental/{PAGE_PATH}": edited(PAGE, ("、BFLOAT16", "、INT8"))})
    checked = check()
    assert (checked.found, checked.claims("self: int8")[0]["verdict"]) == ([], "unchecked")


def test_without_a_header_the_kernel_holds_the_order(project, check):
    changes = SWAP, (DIM + OUT, OUT + DIM), ("self, dim, out", "self, out, dim")
    project.write(repository(*changes, header=None))
    assert check().findings == ["18 kernel-page"]


def test_the_operators_own_header_is_preferred(project, check):
    other = {"a/op_api/aclnn_glu.h": GLU_HEADER.replace("self", "x")}
    project.write(repository() | other)
    assert check().found == []
    (project.src / HEADER_PATH).unlink()
    assert "in a/op_api/aclnn_glu.h:5" in check().messages
    # With a page of its own, that header is another implementation's.
    project.write({"a/docs/aclnnGlu.md": PAGE.replace("self", "x")})
    assert check().found == []


def test_an_operator_without_a_kernel_is_unchecked_with_a_reason(project, check):
    project.write({"docs/aclnnHalve.md": PAGE.replace("Glu", "Halve"), "docs/aclnnLost.md": "# C"})
    checked = check()
    assert (checked.status, checked.coverage["totals"]["pages"]["executed"]) == (0, 0)
    assert checked.claims("ranks of self")[0]["verdict"] == "unchecked"
    assert "has no kernel" in checked.claims("self: float16")[0]["reason"]
    assert "no prototype was found" in checked.claims("unread prototype")[0]["reason"]


GUIDE = """
# Matmul 简介

| A矩阵 | B矩阵 | Bias | C矩阵 | 支持平台 |
| --- | --- | --- | --- | --- |
| half | half | float | float | <!-- npu="310p" -->Atlas 推理系列产品<!-- end --><br>Atlas A2 |
| int4b_t | int4b_t | int32_t | int32_t/half | Atlas A2 训练系列产品 |
| hifloat8_t | hifloat8_t | float | half | Ascend 950PR/Ascend 950DT |
"""


def test_a_combination_table_is_run_row_by_row(project, check, no_hifloat8):
    project.write({"Matmul简介.md": GUIDE}, 'npu_publish = ["950", "910b", "310p"]')
    checked = check()
    assert checked.found == []
    assert [(c["line"], c["verdict"], c["products"]) for c in checked.coverage["claims"]] == [
        (5, "executed", ["910b", "310p"]),
        (6, "executed", ["910b"]),
        (6, "executed", ["910b"]),
        (7, "unchecked", ["950"]),
    ]
    project.write({"Matmul简介.md": GUIDE.replace("int32_t/half", "int32_t/float")})
    assert check().findings == ["6 kernel-page"]
    assert check("-t", "310p").found == []


def test_the_build_warns_of_what_its_product_sees(project):
    project.write({"README.md": f"# T\n\n- [Glu]({PAGE_PATH})"} | repository(NO_NOTE))
    built = project.build("-W", "-t", "910b")
    assert (built.status, built.stderr) == (0, "")
    assert re.fullmatch(r"\d+ claims on 1 page: .* 0 unchecked, 0 failed", built.account)
    for _ in range(2):
        built = project.build("-t", "310p")
        assert (built.status, built.findings) == (0, ["aclnnGlu.md:36 kernel-page"])
    # The page is as it was, and only its header has changed.
    project.write({HEADER_PATH: GLU_HEADER.replace("dim", "axis")})
    built = project.build("-W", "-t", "910b")
    assert (built.status, built.findings) == (1, ["aclnnGlu.md:20 signature-header"])


def test_the_build_can_publish_its_coverage(project):
    page = edited(PAGE, ("*self,", "*self<script>,"))
    project.write({"README.md": f"# T\n\n- [Glu]({PAGE_PATH})", PAGE_PATH: page})
    built = project.build("-t", "910b", "-D", "npu_coverage=1")
    data = json.loads(built.files()["npu-coverage.json"])
    assert (data["version"], {claim["path"] for claim in data["claims"]}) == (1, {PAGE_PATH})
    page = built.soup("npu-coverage")
    totals = [int(cell.text) for cell in page.select("table")[0].select("td")]
    assert totals == list(data["totals"]["claims"].values())
    assert page.select_one("#failed a")["href"] == "glu/docs/aclnnGlu.html"
    assert "*self<script>" in page.text
    assert not [name for name in project.build("-t", "910b").files() if "coverage" in name]


def test_the_text_output(project, capfd, monkeypatch):
    project.write(repository(("*self,", "*input,")) | {"bad.md": "中文".encode("gbk")})
    monkeypatch.chdir(project.src)
    assert main(["check", PAGE_PATH, "bad.md", PAGE_PATH]) == 1
    out, err = capfd.readouterr()
    places = [line.partition(" ")[0] for line in err.splitlines() if "[npu." in line]
    assert places == ["bad.md:1:", f"{PAGE_PATH}:19:"]
    assert "19 claims on 1 page: 5 executed, 11 matched, 1 unchecked, 2 failed\n1 unread" in out
    assert main(["check", "absent.md"]) == main(["check", ".", "-t", "nonsense"]) == 2


def test_check_runs_claims_for_the_products_that_see_them(project, check):
    claim = "{npu:op}`aclnnGlu(self: bfloat16[4])`"
    project.write({"a.md": f'# T\n\n{claim}\n\n<!-- npu="310p" -->{claim}<!-- end -->\n'})
    assert check().findings == ["3 kernel-claim-false", "5 kernel-claim-false"]
    assert check("-D", "npu_publish=910b").findings == []
    assert check("-D", "npu_publish=910b,910").findings == ["3 kernel-claim-false"]
    assert check("-t", "910").findings == ["3 kernel-claim-false"]


PIECES = re.findall(r"\w+|\s+|\W", PAGE)
SLIPS = [
    "",
    "|",
    "(",
    "{",
    "}",
    "<td>",
    "</table>",
    "\n```\n",
    "99999999999999999999",
    "-",
    "&",
    "\n\n",
]


@settings(max_examples=150)
@given(st.dictionaries(st.integers(0, len(PIECES) - 1), st.sampled_from(SLIPS), max_size=25))
def test_every_claim_of_a_damaged_page_has_a_verdict(project, check, slips):
    text = "".join(slips.get(index, piece) for index, piece in enumerate(PIECES))
    project.write({"docs/aclnnHalve.md": text.replace("Glu", "Halve").encode()})
    checked = check()
    claims = checked.coverage["claims"]
    of_operators = [f for f in checked.found if f["code"].startswith(("signature-", "kernel-"))]
    of_operators = [found for found in of_operators if found["severity"] != "advice"]
    assert bool(of_operators) == any(claim["verdict"] == "failed" for claim in claims)
    assert all(claim["reason"] for claim in claims if claim["verdict"] in {"unchecked", "failed"})
    assert all(1 <= found["line"] <= text.count("\n") + 1 for found in checked.found)
