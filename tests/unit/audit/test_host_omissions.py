"""Limits that the code has and a page lacks, and what a table of errors implies."""

import pytest
from samples import sharpen

from sphinx_npu.source.host import first_phase

FOLDER = "image/sharpen"
PAGE, CODE = f"{FOLDER}/docs/aclnnSharpen.md", f"{FOLDER}/op_api/aclnn_sharpen.cpp"
README, TILING = f"{FOLDER}/README.md", f"{FOLDER}/op_host/sharpen_tiling.cpp"
NOTE = "- Atlas 推理系列产品：不支持BFLOAT16。"
LAST_ERROR = "self的数据类型不在支持的范围之内。 |\n"
SELF_DTYPES = "待锐化的图像。 | FLOAT、FLOAT16、BFLOAT16 | ND"
LAUNCH = "    auto result = "
UNRELATED = "| out | 输出 | 数据类型与self一致。", "| out | 输出 | 锐化后的图像。"
OUT_IS_READ = "| out | 输出 |", "| out | 输入 |"
CONFIG = 'this->AICore().AddConfig("ascend910b");'
NARROW_CONFIG = (
    CONFIG,
    CONFIG + ' OpAICoreConfig old; old.Input("image").DataType({ge::DT_FLOAT, ge::DT_FLOAT16});'
    ' this->AICore().AddConfig("ascend310p", old);',
)


def error(text):
    return LAST_ERROR, f"{LAST_ERROR}| ACLNN_ERR_PARAM_INVALID | 161002 | {text} |\n"


def with_tiling(condition, constraint="无。", message="The last dim is wrong."):
    files = sharpen(("## 调用示例", f"## 约束说明\n\n{constraint}\n\n## 调用示例"))
    files[TILING] = f"""constexpr int64_t LANES = 16;
constexpr int64_t WIDEST = 4096;
ge::graphStatus Tiler::Check() {{
    OP_CHECK_IF({condition}, OP_LOGE(name_, "{message}"), return ge::GRAPH_FAILED);
}}
"""
    return files


@pytest.mark.parametrize(
    ("condition", "words"),
    [
        ("width_ % LANES != 0", "that is no multiple of 16"),
        ("isPacked && width_ % (LANES * 2) != 0", "that is no multiple of 32"),
        ("shape.GetDim(1) > WIDEST", "above 4096"),
        ("width_ >= WIDEST", "above 4095"),
    ],
)
def test_a_limit_on_a_size_that_no_page_gives(project, check, condition, words):
    project.write(with_tiling(condition))
    checked = check()
    assert checked.findings == ["36 host-unstated"]
    assert f"{TILING}:4 refuses a size {words}" in checked.messages


@pytest.mark.parametrize(
    "arguments",
    [
        ("width_ % LANES != 0", "宽度必须是16的倍数。"),
        ("width_ % LANES != 0", "宽度必须能被64整除。"),
        ("width_ % 2 != 0", "宽度为偶数。"),
        ("width_ > WIDEST", "宽度不超过4K。"),
        ("width_ > WIDEST", "宽度不超过2^12。"),
        ("width_ * bytes_ % LANES != 0",),
        ("rank_ > 8",),
        ("socVersion == OLD && width_ > WIDEST",),
        ("cores_ > WIDEST", "无。", "There are too many cores."),
    ],
)
def test_a_limit_that_is_given_or_is_not_the_callers(project, check, arguments):
    project.write(with_tiling(*arguments))
    assert check().findings == []


def test_dtypes_that_must_agree(project, check):
    project.write(sharpen(UNRELATED))
    checked = check()
    assert checked.findings == ["23 host-unstated"]
    assert f"{CODE}:26 returns 161002 for dtypes of out and self that differ" in checked.messages


@pytest.mark.parametrize("text", ["self和out的数据类型不一致。", "输入和输出的数据类型不同。"])
def test_an_error_may_say_that_dtypes_agree(project, check, text):
    project.write(sharpen(UNRELATED, error(text)))
    assert check().findings == []


def test_a_cell_without_dtypes(project, check):
    project.write(sharpen((SELF_DTYPES, "待锐化的图像。 | - | ND")))
    assert "float16, bfloat16 for self, but the table gives no dtype" in check().messages


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("self和out的shape不满足broadcast规则。", "shapes of out and self that only broadcast"),
        ("self和out无法做数据类型推导。", "dtypes of out and self that differ"),
    ],
)
def test_an_error_that_implies_a_looser_relation(project, check, text, words):
    project.write(sharpen(OUT_IS_READ, error(text)))
    checked = check("--select", "host")
    assert checked.findings == ["35 host-relation"]
    assert words in checked.messages


@pytest.mark.parametrize(
    ("statement", "findings"),
    [
        ("if (self->IsEmpty()) { return ACLNN_SUCCESS; }", ["35 host-empty"]),
        ("CHECK_RET(!self->IsEmpty(), ACLNN_ERR_PARAM_INVALID);", []),
        ("", []),
    ],
)
def test_an_error_for_an_empty_tensor(project, check, statement, findings):
    project.write(sharpen(error("self为空tensor。"), (LAUNCH, statement + LAUNCH)))
    assert check().findings == findings


@pytest.mark.parametrize(
    ("note", "findings"),
    [
        ("当self为BFLOAT16时，不支持半径为1。", ["21 host-dtype"]),
        ("不支持BFLOAT16和FLOAT16的数据类型推导。", ["21 host-dtype"]),
        ("当self为BFLOAT16时不支持。", []),
    ],
)
def test_a_dtype_that_only_names_a_case_is_not_taken_back(project, check, note, findings):
    project.write(sharpen((NOTE, f"- Atlas 推理系列产品：{note}")))
    assert check().findings == findings


def test_checks_after_a_reshaping_are_followed(project, check):
    reshaping = "    auto flat = l0op::Reshape(self, {-1}, graph.get());\n    CHECK_RET(AreValid"
    project.write(sharpen(("    CHECK_RET(AreValid", reshaping), (NOTE, "")))
    assert check().findings == ["21 host-dtype"]


@pytest.mark.parametrize(
    ("note", "is_wrong"),
    [
        ("", True),
        ("- Atlas 推理系列产品：不支持BFLOAT16。", False),
        ("- Atlas 推理系列产品：self的数据类型支持FLOAT、FLOAT16。", False),
        ("- Atlas A2 训练系列产品：BFLOAT16仅在该型号支持。", False),
    ],
)
def test_a_readme_takes_back_what_a_product_lacks(project, check, note, is_wrong):
    files = sharpen(NARROW_CONFIG)
    files[README] += f"\n{note}\n"
    project.write(files)
    assert ("on 310p, the table allows bfloat16 for image" in check().messages) == is_wrong


def test_only_a_tensors_own_aclnn_row_excuses_its_dtype(project, check):
    files = {name: text.replace("sharpened", "out") for name, text in sharpen().items()}
    files[PAGE] = files[PAGE].replace(SELF_DTYPES, SELF_DTYPES.replace("FLOAT、", "INT8、FLOAT、"))
    files[README] = files[README].replace("一致。 | FLOAT、", "一致。 | INT8、FLOAT、")
    project.write(files)
    assert "the table allows int8 for out" in check().messages


@pytest.mark.parametrize(("remark", "is_wrong"), [("", True), ("image也可以是NZ格式。", False)])
def test_a_readme_that_never_names_nz(project, check, remark, is_wrong):
    files = sharpen(("ge::FORMAT_ND", "ge::FORMAT_FRACTAL_NZ"))
    text = files[README].replace("数据类型 |\n| --- |", "数据类型 | 数据格式 |\n| --- | --- |")
    files[README] = text.replace("BFLOAT16 |", "BFLOAT16 | ND |") + f"\n{remark}\n"
    project.write(files)
    assert ("takes FRACTAL_NZ for image" in check().messages) == is_wrong


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("图像。", "图像。image为空时取全0。", "has image as optional"),
        ("半径。", "半径，默认值为0.5f。", "0.5 as the default"),
    ],
)
def test_what_a_readmes_description_implies(project, check, old, new, words):
    files = sharpen()
    project.write(files | {README: files[README].replace(old, new)})
    assert words in check().messages


@pytest.mark.parametrize(("has_own_list", "is_wrong"), [(True, True), (False, False)])
def test_a_denied_chip_that_the_function_admits(project, check, has_own_list, is_wrong):
    refusal = "CHECK_RET(GetCurrentPlatformInfo().GetSocVersion() != SocVersion::ASCEND910, 1);"
    files = sharpen(NARROW_CONFIG, *([(LAUNCH, refusal + LAUNCH)] if has_own_list else []))
    sibling = files[PAGE].partition("## 函数原型")[0].replace("不支持", "支持")
    files[PAGE.replace("Sharpen.md", "SharpenAll.md")] = sibling
    files[PAGE] = files[PAGE].replace("- Atlas 推理系列产品：支持", "- Atlas 推理系列产品：不支持")
    project.write(files)
    assert ("lists 310p as unsupported" in check().messages) == is_wrong


def combinations(row):
    return NOTE, f"{NOTE}\n\n组合如下。\n\n各行任选。\n\n| self | out |\n| - | - |\n{row}\n"


def test_a_long_survey_leaves_steps_for_the_combinations(project, check, monkeypatch):
    monkeypatch.setattr(first_phase, "_MAX_STEPS", 70)
    project.write(sharpen(combinations("| null/FLOAT16 | FLOAT |")))
    assert "allows self float16, out float32" in check().messages


def test_a_combination_does_not_say_that_all_its_tensors_are_given(project, check):
    early = "    CHECK_RET(self == nullptr || out == nullptr, ACLNN_ERR_PARAM_INVALID);\n"
    early += "    return ACLNN_SUCCESS;\n    CHECK_RET(ArePresent"
    project.write(sharpen(combinations("| FLOAT | FLOAT |"), ("    CHECK_RET(ArePresent", early)))
    assert "host-dtype" not in [found["code"] for found in check().found]
