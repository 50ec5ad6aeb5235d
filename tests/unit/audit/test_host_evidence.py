"""What counts as evidence that an operator takes more, or runs on more, than its page says."""

import pytest
from helpers import edited
from samples import sharpen, with_contiguity

FOLDER = "image/sharpen"
PAGE, CODE = f"{FOLDER}/docs/aclnnSharpen.md", f"{FOLDER}/op_api/aclnn_sharpen.cpp"
README, TILING = f"{FOLDER}/README.md", f"{FOLDER}/op_host/sharpen_tiling.cpp"
PUBLISH = 'npu_publish = "950,910b,910,310p,310b"'
NOTE, LAUNCH = "- Atlas 推理系列产品：不支持BFLOAT16。", "    auto result = "
OLDEST = "- Atlas 训练系列产品：不支持"
DENIES_950 = OLDEST, f"- Ascend 950PR/Ascend 950DT：不支持\n{OLDEST}"
CHECKS_INT8 = "WIDE = {", "WIDE = {DT_INT8, "
DEFINES_INT8 = "floats = {", "floats = {ge::DT_INT8, "
IS_950 = "GetCurrentPlatformInfo().GetCurNpuArch() == NpuArch::DAV_3510"
# The other supported products never come to this test.
IS_310P = "GetCurrentPlatformInfo().GetCurNpuArch() == NpuArch::DAV_2002"
BRANCH = LAUNCH, f"if (limits::IsTraining() || {IS_310P}) {{}} else if ({IS_950}) {{}}\n{LAUNCH}"


def configuring(soc):
    return '("ascend910b");', f'("ascend910b").AddConfig("{soc}");'


def refusing(condition):
    return LAUNCH, f"    CHECK_RET(!({condition}), ACLNN_ERR_PARAM_INVALID);\n{LAUNCH}"


def pages_of(checked):
    return {each["path"][each["path"].index(FOLDER) :] for each in checked.found}


def without(files, word):
    return {name: text for name, text in files.items() if word not in name}


@pytest.mark.parametrize(
    ("others", "is_omitted"),
    [
        ({}, False),
        ({f"{FOLDER}/op_api/blur.cpp": "auto ON_CPU = {DT_INT8};"}, True),
        ({f"{FOLDER}/op_api/blur.cpp": "// Not DT_INT8."}, False),
        ({"image/blur/op_host/blur_def.cpp": "auto types = {ge::DT_INT8};"}, True),
    ],
)
def test_a_further_dtype_must_be_one_that_an_operator_names(project, check, others, is_omitted):
    files = sharpen(CHECKS_INT8, ('"limits.h"', '"limits.h"\n#include "blur.h"'))
    project.write(files | {f"{FOLDER}/op_api/blur.h": ""} | others)
    assert ("takes int8 for self, out" in check().messages) == is_omitted


@pytest.mark.parametrize(
    ("tiling", "pages"),
    [
        ("", {PAGE, README}),
        ("auto ALL = {DT_FLOAT, DT_FLOAT16, DT_BF16, DT_INT8};", {PAGE, README}),
        ("auto TAKEN = {DT_FLOAT, DT_FLOAT16, DT_BF16}; auto PLANNED = {DT_INT8};", set()),
        ("bool Ok(T t) { return t == DT_FLOAT || t == DT_FLOAT16 || t == DT_BF16; }", set()),
    ],
)
def test_the_tiling_may_bear_out_the_pages_dtypes(project, check, tiling, pages):
    project.write(sharpen(CHECKS_INT8, DEFINES_INT8) | {TILING: tiling})
    assert pages_of(check("--select=host-narrow")) == pages


@pytest.mark.parametrize(("version", "is_omitted"), [("", True), (".Version(2)", False)])
def test_a_further_dtype_may_be_a_later_versions(project, check, version, is_omitted):
    attribute = "this->AICore()", f'this->Attr("to"){version}.Int(1); this->AICore()'
    project.write(without(without(sharpen(DEFINES_INT8, attribute), "op_api"), "README"))
    assert ("takes int8" in check().messages) == is_omitted


def test_a_note_without_a_subject_may_add_a_dtype_to_a_readme(project, check):
    files = without(sharpen(DEFINES_INT8), "docs")
    files[README] += "\n- Atlas A2 训练系列产品：数据类型支持FLOAT、FLOAT16、BFLOAT16、INT8。\n"
    project.write(files)
    assert check().findings == []


@pytest.mark.parametrize(("remark", "is_wrong"), [("", True), ("BOOL由AI CPU计算。", False)])
def test_a_readmes_row_may_tell_of_another_path(project, check, remark, is_wrong):
    files = sharpen()
    files[README] = edited(files[README], ("图像。 | ", f"图像。{remark} | BOOL、"))
    project.write(files)
    assert ("allows bool for image" in check().messages) == is_wrong


def test_an_input_with_the_name_of_a_renamed_output_is_only_misnamed(project, check):
    files = sharpen()
    rows = "| sharpened | 输入 | 掩码。 | BOOL |\n| result | 输出 |"
    project.write(files | {README: edited(files[README], ("| sharpened | 输出 |", rows))})
    assert [each["message"][:20] for each in check().found] == ["the table has result"]


def test_an_attribute_that_is_called_an_input_is_not_said_to_be_required(project, check):
    optional = '("image").ParamType(REQUIRED)', '("image").ParamType(OPTIONAL)'
    changes = ("image | 输入", "image | 可选输入"), ("radius | 属性", "radius | 输入"), optional
    project.write(without(sharpen(*changes), "op_graph"))
    assert check().findings == []


def test_a_readme_with_self_is_not_held_to_the_definitions_names(project, check):
    rows = "| self | 输入 | 图像。 | FLOAT |\n| batch | 输入 | 批大小。 | INT64 |\n| radius | 属性"
    files = sharpen()
    head = files[README].partition("| image |")[0]
    project.write(files | {README: head + rows + files[README].partition("| radius | 属性")[2]})
    assert check("--select=host-parameter").findings == []


def test_a_products_own_table_may_limit_its_formats(project, check):
    table = "| 场景 | 数据格式 |\n| - | - |\n| 任意 | ND |"
    table = f'<!-- npu="310p" id1 -->\n\n{table}\n\n<!-- end id1 -->'
    project.write(sharpen(("ND | 2-4", "ND、NZ | 2-4"), (NOTE, f"{NOTE}\n\n{table}")))
    assert check("--select=host").messages.startswith("on 910b, the page allows FRACTAL_NZ")


def test_the_code_that_a_caller_returns_is_cited(project, check):
    inner = "static aclnnStatus Given(const aclTensor *self, const aclTensor *out) {"
    inner += " CHECK_RET(ArePresent(self, out), ACLNN_ERR_INNER_NULLPTR); return ACLNN_SUCCESS; }"
    outer = "Given(self, out) == ACLNN_SUCCESS, ACLNN_ERR_PARAM_INVALID"
    call = "ArePresent(self, out), ACLNN_ERR_PARAM_NULLPTR", outer
    project.write(sharpen(call, ("static bool AreValid", f"{inner} static bool AreValid")))
    assert f"{CODE}:43 returns 161002" in check().messages


@pytest.mark.parametrize(("policy", "findings"), [(".AutoContiguous()", 1), ("", 0)])
def test_a_blank_mark_for_an_input_that_is_made_contiguous(project, check, policy, findings):
    project.write(with_contiguity("-", "-", policy))
    assert check().messages.count("does not say that self may be non-contiguous") == findings


@pytest.mark.parametrize(
    ("build", "binary", "is_wrong"),
    [
        ('set(SUPPORT_COMPUTE_UNIT "ascend910b") # ascend910', "ascend910b", False),
        ('set(SUPPORT_COMPUTE_UNIT "ascend910b")', "ascend910", True),
        ('set(SUPPORT_COMPUTE_UNIT "ascend910b" "ascend910")', "ascend910b", True),
        ("add_test(ascend910b)", "ascend910b", True),
    ],
)
def test_a_configured_chip_that_the_build_leaves_out(project, check, build, binary, is_wrong):
    host = f"{FOLDER}/op_host"
    files = {f"{host}/CMakeLists.txt": build, f"{host}/config/{binary}/sharpen.json": "{}"}
    project.write(sharpen(configuring("ascend910")) | files, PUBLISH)
    assert ("lists 910 as unsupported" in check().messages) == is_wrong


def test_a_function_may_refuse_a_configured_chip(project, check):
    project.write(
        without(sharpen(DENIES_950, configuring("ascend950"), refusing(IS_950)), "README"), PUBLISH
    )
    assert check().findings == []


def test_a_supported_chip_on_which_every_call_is_refused(project, check):
    project.write(sharpen(refusing(IS_310P)))
    checked = check()
    assert checked.findings == ["8 host-support"]
    assert f"310p as supported, but {CODE}:45 returns 161002 for every call" in checked.messages


@pytest.mark.parametrize(("changes", "is_wrong"), [([], False), ([BRANCH], True)])
def test_a_newer_chip_may_be_for_another_function(project, check, changes, is_wrong):
    files = sharpen(DENIES_950, configuring("ascend950"), *changes)
    sibling = files[PAGE].partition("## 函数原型")[0].replace("950DT：不支持", "950DT：支持")
    project.write(files | {PAGE.replace(".md", "All.md"): sibling}, PUBLISH)
    assert ("lists 950 as unsupported" in check().messages) == is_wrong


@pytest.mark.parametrize(
    ("changes", "words"), [([DENIES_950], "lists 950 as unsupported"), ([], "does not list 950")]
)
def test_a_branch_that_only_the_newer_chip_reaches(project, check, changes, words):
    project.write(sharpen(BRANCH, *changes), PUBLISH)
    assert check().messages == f"the page {words}, but {CODE}:45 has a branch for it"


def test_a_readme_without_a_definition_is_held_to_its_functions(project, check):
    project.write(without(sharpen(BRANCH), "op_host"), PUBLISH)
    assert pages_of(check("--select=host-support")) == {PAGE, README}


def test_a_definition_that_lacks_a_chip_of_the_aclnn_page_says_nothing_of_others(project, check):
    row = "| Atlas 推理系列产品 | √ |"
    project.write(sharpen((row, f"{row}\n| Atlas 训练系列产品 | √ |")), PUBLISH)
    assert check().findings == []
