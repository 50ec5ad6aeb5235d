"""Pages against their operator's own code. Each mutation gives its finding, and only that."""

import json

import pytest
from samples import sharpen

from sphinx_npu.cli import main

PAGE, README = "image/sharpen/docs/aclnnSharpen.md", "image/sharpen/README.md"
CODE, DEFINITION = "op_api/aclnn_sharpen.cpp", "op_host/sharpen_def.cpp"
NOTE = "- Atlas 推理系列产品：不支持BFLOAT16。"
OUTPUT_ROW = "| sharpened | 输出 | 形状与image一致。 | FLOAT、FLOAT16、BFLOAT16 |\n"
NULL_CODE = "(self, out), ACLNN_ERR_PARAM_NULLPTR"
TABLE = {
    "docs/aclnn_return_code.md": "# Codes\n\n| a | b |\n|-|-|\n| ACLNN_ERR_PARAM_INVALID | 161002 |"
}


def generated(*changes):
    """Without a layer of its own, so that the definition decides."""
    return {name: text for name, text in sharpen(*changes).items() if "op_api" not in name}


def test_a_true_page_has_no_finding_and_its_claims_are_matched(project, check):
    project.write(sharpen())
    checked = check()
    assert (checked.status, checked.findings) == (0, [])
    [claim] = checked.claims("self: bfloat16")
    assert (claim["verdict"], claim["against"], claim["products"]) == ("matched", "host", ["910b"])
    others = [c for c in checked.coverage["claims"] if c["verdict"] != "matched"]
    assert [(c["subject"], c["products"]) for c in others] == [("formats of out", ["310p"])]


@pytest.mark.parametrize(
    ("change", "finding", "words"),
    [
        (
            (NOTE, ""),
            "21 host-dtype",
            f"on 310p, the page allows bfloat16 for self, out, but image/sharpen/{CODE}:25",
        ),
        (("::DAV_2201", "::DAV_3510"), "21 host-dtype", "on 910b, "),
        (
            ("ND | 2-4", "ND | 0-4"),
            "21 host-rank",
            f"rank 0 or 1 for self, out, but image/sharpen/{CODE}:27",
        ),
        (("MOST_AXES = 4", "MOST_AXES = 3"), "21 host-rank", "rank 4"),
        (
            ("ND | 2-4", "ND、NZ | 2-4"),
            "21 host-format",
            f"FRACTAL_NZ for self, but image/sharpen/{CODE}:30",
        ),
        (("radius = 2", "radius = 8"), "48 host-example", f"{CODE}:33 returns 161002"),
        (("FLOAT16、BFLOAT16 | ND", "BFLOAT16 | ND"), "21 host-narrow", "takes float16 for self"),
        (("ND | 2-4", "ND | 2、3"), "21 host-narrow", "takes rank 4 for self"),
        (
            (NULL_CODE, "(self, out), ACLNN_ERR_INNER_NULLPTR"),
            "33 host-return-code",
            f"161001 for a null self, out, but image/sharpen/{CODE}:43 returns 561103",
        ),
        (
            ("out), ACLNN_ERR_PARAM_INVALID", "out), ACLNN_ERR_INNER"),
            "34 host-return-code",
            "a wrong dtype of self",
        ),
        (("| 161002 |", "| 161003 |"), "34 host-return-code", "aclnn_return_code.md:5 has 161002"),
        (
            ("PARAM_INVALID | 161002", "PARAM_INVAILD | 161002"),
            "34 host-return-code",
            "has ACLNN_ERR_PARAM_INVALID",
        ),
        (
            ("A2 训练系列产品：支持", "A2 训练系列产品：不支持"),
            "7 host-product",
            f"{DEFINITION}:13 and {README} have it",
        ),
        (("A2 训练系列产品 | √", "A2 训练系列产品 | ×"), "7 host-product", f"and {PAGE} have it"),
        (
            ('("ascend910b");', '("ascend910b").AddConfig("ascend910");'),
            "9 host-support",
            "lists 910 as unsupported",
        ),
        (("数据类型与self一致。", "数据类型与gradOut一致。"), "23 signature-prose", "gradOut"),
        (("self或out是空", "self、mask或out是空"), "33 signature-prose", "mask"),
        (("| 邻域半径。 | - |", "| 不大于入参side。 | - |"), "22 signature-prose", "side"),
        (
            ("## 函数原型\n", "必须先调用“aclnnBlurGetWorkspaceSize”。\n"),
            "11 signature-prose",
            "Blur",
        ),
        (("形状与image一致", "形状与self一致"), "16 signature-prose", "self"),
        (
            ("aclnnop/aclnn_sharpen.h", "aclnnop/aclnn_sharpen_v2.h"),
            "39 signature-example",
            "has no aclnn_sharpen_v2.h",
        ),
        (("vector<float>", "vector&lt;float>"), "43 signature-example", "&lt;"),
        (("# aclnnSharpen\n", "# aclnnBlur\n"), "1 signature-heading", "the title names aclnnBlur"),
        (("master/image/sharpen", "master/image/blur"), "3 signature-link", "leads to image/blur"),
        (
            ("| sharpened |", "| result |"),
            "16 host-parameter",
            f"result, but image/sharpen/{DEFINITION}:11 has sharpened",
        ),
        (("| sharpened | 输出", "| sharpened | 输入"), "16 host-parameter", "as an input"),
        ((OUTPUT_ROW, ""), "15 host-parameter", "no row for sharpened"),
        (("半径。 | INT64", "半径。 | STRING"), "15 host-parameter", "has Int"),
        (
            (
                "图像。 | FLOAT、FLOAT16、BFLOAT16 |\n",
                "图像。 | FLOAT、FLOAT16、BFLOAT16、INT8 |\n",
            ),
            "14 host-dtype",
            "int8 for image",
        ),
        (
            ("图像。 | FLOAT、FLOAT16、BFLOAT16 |\n", "图像。 | FLOAT、FLOAT16 |\n"),
            "14 host-narrow",
            "bfloat16 for image",
        ),
    ],
)
def test_each_mutation_is_caught(project, check, change, finding, words):
    project.write(sharpen(change) | TABLE, 'npu_publish = ["910b", "310p", "910"]')
    checked = check()
    assert checked.findings == [finding]
    assert words in checked.messages
    assert checked.status == (not finding.endswith(("narrow", "support")))


@pytest.mark.parametrize(
    "limit",
    [
        "- Atlas 推理系列产品：当radius大于0时，self只能是FLOAT16。",
        "- Atlas A2 训练系列产品：仅该产品支持BFLOAT16。",
        "| 参数 | Atlas 推理系列产品 |\n| - | - |\n| 约束 | 不支持BFLOAT16 |",
    ],
)
def test_a_limit_that_is_not_read_leaves_the_claim_unchecked(project, check, limit):
    project.write(sharpen((NOTE, limit)))
    checked = check()
    assert checked.findings == []
    assert [c["products"] for c in checked.claims("self: bfloat16") if c["reason"]] == [["310p"]]


def test_a_readme_whose_product_neither_code_nor_page_has_is_advice(project, check):
    project.write(sharpen(("推理系列产品：支持", "推理系列产品：不支持"), (NOTE, "")))
    checked = check()
    assert checked.status == 0
    assert checked.findings == ["8 host-support"]
    assert f"{DEFINITION}:13 has only 910b and {PAGE} denies it" in checked.messages


def test_a_readme_may_give_its_outputs_a_table_of_their_own(project, check):
    head = "\n### 输出\n\n| 参数名 | 输入/输出/属性 | 描述 | 数据类型 |\n| - | - | - | - |\n"
    project.write(sharpen((OUTPUT_ROW, head + OUTPUT_ROW)))
    assert check().findings == []


def test_comments_claim_nothing(project, check):
    old_row = "返回值：", "<!--\n| ACLNN_ERR_PARAM_NULLPTR | 161002 | old |\n-->\n\n返回值："
    project.write(sharpen(old_row, ("radius = 2;", "radius = 2;  // HTML has &lt; for <")))
    assert check().findings == []


def test_a_generated_layer_is_held_to_the_definition(project, check):
    project.write(generated(("ge::DT_FLOAT16, ge::DT_BF16}", "ge::DT_FLOAT16}")))
    found = [f for f in check("--select=host-dtype").found if f["path"].endswith("Sharpen.md")]
    assert [(f["line"], f["code"]) for f in found] == [(21, "host-dtype")]
    assert (
        f"on 910b, the page allows bfloat16 for self, out, but image/sharpen/{DEFINITION}:10"
        in found[0]["message"]
    )


def test_a_layer_that_is_written_by_hand_may_take_more_than_the_definition(project, check):
    files = generated(("ge::DT_FLOAT16, ge::DT_BF16}", "ge::DT_FLOAT16}"))
    project.write(files | {"image/sharpen/CMakeLists.txt": "add(ACLNNTYPE aclnn_exclude)"})
    assert check().findings == []


def test_an_english_page_counts_too(project, check):
    files = sharpen()
    english = files.pop(PAGE)
    for chinese, words in {
        "产品支持情况": "Applicable Products",
        NOTE: "",
        "Atlas A2 训练系列产品：支持": "Atlas A2 products: Supported",
        "Atlas 推理系列产品：支持": "Atlas inference products: Supported",
        "Atlas 训练系列产品：不支持": "Atlas training products: Not supported",
        "参数名 | 输入/输出 | 描述": "Name | Input/Output | Description",
        "数据类型 | 数据格式 | 维度": "Data Type | Format | Dimension",
        "161001 | 传入的self或out是空指针。": "161001 | The passed self or mask is a null pointer.",
    }.items():
        english = english.replace(chinese, words)
    project.write(files | {"image/sharpen/docs/en/aclnnSharpen.md": english})
    checked = check()
    assert checked.findings == ["21 host-dtype", "33 signature-prose"]
    assert "on 310p, the page allows bfloat16" in checked.messages


def test_a_link_that_names_another_example(project, check):
    examples = {f"image/sharpen/examples/test_{name}.cpp": "int x;" for name in ("a", "a_v2")}
    project.write(
        sharpen(
            (
                "## 参数说明\n\n| 参数名 | 输入/输出/",
                "[test_a_v2](examples/test_a.cpp)\n\n| 参数名 | 输入/输出/",
            )
        )
        | examples
    )
    assert check().findings == ["10 signature-link"]


def test_a_kept_verdict_goes_with_a_change_of_an_included_header(project, check):
    project.write(sharpen())
    assert check().findings == []
    project.write(sharpen(("MOST_AXES = 4", "MOST_AXES = 3")))
    assert check().findings == ["21 host-rank"]


def test_host_code_is_read_however_it_was_saved(project, check):
    files = sharpen((NOTE, ""))
    for name in [name for name in files if name.endswith((".cpp", ".h"))]:
        text = f"// 锐化\n{files[name]}".replace("\n", "\r\n")
        files[name] = text.encode("gbk" if name.endswith(".h") else "utf-8-sig")
    project.write(files)
    assert f"{CODE}:26 returns" in check().messages


def test_a_product_of_ones_own_says_what_the_code_sees(project, capfd):
    files = sharpen(("- Atlas 训练系列产品：不支持", "- Zeta One：支持"))
    messages = []
    for facts in ("", "'npu_arch': 'DAV_2201'", "'npu_arch': 'DAV_9999'"):
        project.write(files, f"npu_products = {{'zeta': {{'name': 'Zeta One', {facts}}}}}")
        main(["check", str(project.src), "--format=json", "--select=host-dtype"])
        messages.append([f["message"][:8] for f in json.loads(capfd.readouterr().out)])
    assert messages == [[], [], ["on zeta,"]]


RADIUS = 'this->Attr("radius").AttrType(OPTIONAL).Int(1);'


@pytest.mark.parametrize(
    ("definition", "message"),
    [
        (RADIUS, ""),
        (
            RADIUS.replace("Int", "Float"),
            "`double radius` in the function that is generated from image/",
        ),
        (RADIUS + 'this->Attr("is_fast").Bool(true);', "has no isFast here"),
        (RADIUS + 'this->Attr("is_fast").Version(2).Bool(true);', ""),
        ("", "but no such parameter"),
    ],
)
def test_a_prototype_without_a_header_is_held_to_its_definition(
    project, check, definition, message
):
    project.write(generated((RADIUS, definition)))
    checked = check("--select", "signature")
    assert [found["code"] for found in checked.found] == ["signature-header"] * bool(message)
    assert message in checked.messages


def test_a_later_version_takes_the_later_attributes(project, check):
    files = generated((RADIUS, RADIUS + 'this->Attr("is_fast").Version(2).Bool(true);'))
    [name] = [name for name in files if name.endswith("aclnnSharpen.md")]
    files[name.replace(".md", "V2.md")] = files.pop(name).replace("aclnnSharpen", "aclnnSharpenV2")
    project.write(files)
    assert "has no isFast here" in check("--select", "signature").messages


def test_the_last_parameters_are_those_of_every_first_phase(project, check):
    files = {
        name: text.replace("uint64_t *work", "uint32_t work") for name, text in generated().items()
    }
    project.write(files)
    assert "ends with uint32_t, aclOpExecutor **" in check("--select", "signature").messages
