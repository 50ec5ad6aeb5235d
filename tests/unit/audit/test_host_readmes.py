"""A README's attributes and notes, and the support sections, against the operator's code."""

import pytest
from samples import sharpen

FOLDER = "image/sharpen"
README, DEFINITION = f"{FOLDER}/README.md", f"{FOLDER}/op_host/sharpen_def.cpp"
RADIUS_ROW, LAST = (
    "| radius | 属性 | 邻域半径。 | INT64 |\n",
    "形状与image一致。 | FLOAT、FLOAT16、BFLOAT16 |\n",
)
REQUIRED = (
    ("AttrType(OPTIONAL)", "AttrType(REQUIRED)"),
    (".ATTR(radius, Int, 1)", ".REQUIRED_ATTR(radius, Int)"),
)
CONFIG = 'this->AICore().AddConfig("ascend910b");'
OWN_CONFIG = (
    CONFIG,
    CONFIG + ' OpAICoreConfig old; old.Input("image").DataType({ge::DT_FLOAT, ge::DT_FLOAT16});'
    ' this->AICore().AddConfig("ascend310p", old);',
)
PUBLISH = 'npu_publish = "950,910b,910,310p,310b"'
OLDEST = "- Atlas 训练系列产品：不支持"


def note(text):
    return LAST, f"{LAST}\n- Atlas 推理系列产品：{text}\n"


def with_readme(rows):
    files = sharpen()
    return files | {README: files[README].partition("| image |")[0] + rows}


@pytest.mark.parametrize(
    ("changes", "finding", "words"),
    [
        ([(RADIUS_ROW, "")], "15 host-narrow", f"no row for radius, which {DEFINITION}:12 has"),
        ([(RADIUS_ROW, ""), *REQUIRED], "15 host-parameter", "no row for radius"),
        (
            [("半径。 | INT64", "半径，默认值为3。 | INT64")],
            "15 host-parameter",
            "3 as the default",
        ),
        ([("radius | 属性", "radius | 可选属性"), *REQUIRED], "15 host-parameter", "as optional"),
        ([(RADIUS_ROW, RADIUS_ROW * 2)], "16 host-parameter", "already has radius on line 15"),
        ([("radius | 属性", "radius | 必选属性")], "15 host-parameter", "radius as required"),
        ([("image | 输入", "image | 可选输入")], "14 host-parameter", "has it as required"),
        ([OWN_CONFIG, note("image只支持FLOAT16。")], "18 host-narrow", "takes float32 for image"),
        (
            [OWN_CONFIG, note("image只支持INT8。")],
            "18 host-dtype",
            "the note allows int8 for image",
        ),
    ],
)
def test_each_mutation_is_caught(project, check, changes, finding, words):
    project.write(sharpen(*changes))
    checked = check()
    assert checked.findings == [finding]
    assert words in checked.messages


@pytest.mark.parametrize(
    "changes",
    [
        [("半径。 | INT64", "半径，默认值为1.0。 | INT64")],
        [("radius | 属性", "radius | 可选属性")],
        [(RADIUS_ROW, ""), ("形状与image一致。", "形状与image一致，radius固定为1。")],
        [OWN_CONFIG, note("image只支持FLOAT、FLOAT16。")],
        # Products that share their dtypes may differ in the tiling.
        [(CONFIG, CONFIG[:-1] + '.AddConfig("ascend310p");'), note("image只支持FLOAT16。")],
    ],
)
def test_a_true_readme_has_no_finding(project, check, changes):
    project.write(sharpen(*changes))
    assert check().findings == []


def test_an_attribute_that_the_aclnn_layer_sets_itself_needs_no_row(project, check):
    defined = CONFIG, 'this->Attr("is_fast").AttrType(OPTIONAL).Bool(false); ' + CONFIG
    project.write(sharpen(defined, (".OP_END", ".ATTR(is_fast, Bool, false).OP_END")))
    assert check().findings == []


def test_a_table_of_other_parameters_is_wrong(project, check):
    project.write(
        with_readme("| stride | 输入 | 步长。 | INT32 |\n| sizes | 输出 | 大小。 | - |\n")
    )
    checked = check()
    assert checked.findings == ["14 host-parameter"]
    assert "the table has stride, sizes" in checked.messages


def test_a_table_of_a_formulas_symbols_is_not(project, check):
    project.write(
        with_readme("| w₀, w₁ | 输入 | 权重。 | FLOAT |\n| q | 输出 | 结果。 | FLOAT |\n")
    )
    assert check().findings == []


def test_tensors_that_lack_the_same_dtype_share_a_finding(project, check):
    project.write(
        with_readme("| image | 输入 | radius内。 | FLOAT |\n| sharpened | 输出 | - | FLOAT |\n")
    )
    checked = check()
    assert checked.findings == ["14 host-narrow"]
    assert "takes bfloat16, float16 for image, sharpened" in checked.messages


def test_a_definition_may_be_made_by_a_helper_named_like_a_setter(project, check):
    helper = (
        "class Sharpen",
        'void SetChips(OpDef &op) { op.AICore().AddConfig("ascend910"); }\nclass Sharpen',
    )
    project.write(sharpen(helper, (CONFIG, CONFIG + " SetChips(*this);")), PUBLISH)
    assert "lists 910 as unsupported" in check().messages


def test_a_newer_chip_that_the_definition_lacks_is_advice(project, check):
    project.write(sharpen((OLDEST, "- Ascend 950PR/Ascend 950DT：支持")), PUBLISH)
    checked = check("--select=host-support")
    assert checked.findings == ["9 host-support"]
    assert f"950 as supported, but {DEFINITION}:13 has only 910b" in checked.messages


@pytest.mark.parametrize(("architecture", "findings"), [("3510", ["9 host-support"]), ("1001", [])])
def test_a_branch_for_a_newer_chip_that_is_denied_is_advice(project, check, architecture, findings):
    test = f"GetCurrentPlatformInfo().GetCurNpuArch() == NpuArch::DAV_{architecture}"
    branch = "    if (radius < 1", f"    if ({test}) {{ return true; }}\n    if (radius < 1"
    project.write(
        sharpen((OLDEST, "- Ascend 950PR/Ascend 950DT：不支持\n" + OLDEST), branch), PUBLISH
    )
    checked = check()
    assert checked.findings == findings
    assert ("aclnn_sharpen.cpp:31 has a branch for it" in checked.messages) == bool(findings)


def test_the_products_that_one_page_denies_share_a_finding(project, check):
    both = CONFIG, CONFIG[:-1] + '.AddConfig("ascend910").AddConfig("ascend310b");'
    project.write(
        sharpen(both, (OLDEST, OLDEST + "\n- Atlas 200I/500 A2 推理产品：不支持")), PUBLISH
    )
    assert check().findings == ["9 host-support"]


def test_notes_for_a_denied_product_are_one_piece_of_advice(project, check):
    notes = "返回值：", "- Atlas 训练系列产品：较慢。\n- Atlas 训练系列产品：较旧。\n\n返回值："
    project.write(sharpen(notes), PUBLISH)
    checked = check()
    assert checked.status == 0
    assert checked.findings == ["29 signature-note-product"]


def test_a_note_that_is_also_for_a_supported_product_is_none(project, check):
    project.write(
        sharpen(("- Atlas 推理系列产品：不", "- Atlas 训练系列产品、Atlas 推理系列产品：不")),
        PUBLISH,
    )
    assert check().findings == []


def test_a_baseline_has_such_a_note_as_it_did_when_that_was_a_warning(project, check):
    project.write(sharpen(("返回值：", "- Atlas 训练系列产品：较慢。\n\n返回值：")), PUBLISH)
    check("--write-baseline")
    assert '"signature-note"' in (project.src / ".npu-baseline.json").read_text("utf-8")
    assert check().findings == []


@pytest.mark.parametrize(
    ("remark", "findings"), [("", ["14 host-parameter"]), ("aclnnSharpen", [])]
)
def test_a_row_for_self_needs_an_aclnn_function(project, check, remark, findings):
    files = sharpen(("| image | 输入", "| self | 输入"))
    files[README] = (
        files[README].replace("image一致", "self一致").partition("## 调用")[0] + f"\n{remark}"
    )
    project.write({name: text for name, text in files.items() if "aclnn" not in name})
    assert check("--select", "host").findings == findings
