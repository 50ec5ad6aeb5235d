"""Where host code differs from a page, and the page may still be right."""

import pytest
from helpers import edited
from samples import sharpen, with_contiguity

from sphinx_npu.audit.aclnn.statements import plain_sentences, relations

FOLDER = "image/sharpen"
PAGE, README = f"{FOLDER}/docs/aclnnSharpen.md", f"{FOLDER}/README.md"
DEFINITION = f"{FOLDER}/op_host/sharpen_def.cpp"
PUBLISH = 'npu_publish = "950,910b,910,310p,310b,x90"'
NOTE, LAUNCH = "- Atlas 推理系列产品：不支持BFLOAT16。", "    auto result = "
CHECKS_INT8 = "WIDE = {", "WIDE = {DT_INT8, "
DEFINES_INT8 = "floats = {", "floats = {ge::DT_INT8, "
CONFIG, ATTRIBUTE = 'this->AICore().AddConfig("ascend910b");', 'this->Attr("radius")'
IS_950 = "GetCurrentPlatformInfo().GetCurNpuArch() == NpuArch::DAV_3510"


def without(files, *words):
    return {name: text for name, text in files.items() if not any(w in name for w in words)}


def configuring(soc, override=""):
    return CONFIG, f'{CONFIG} OpAICoreConfig c; {override} this->AICore().AddConfig("{soc}", c);'


def readme(*changes, definition=(), left_out=("op_graph",)):
    files = without(sharpen(*definition), *left_out)
    return files | {README: edited(files[README], *changes)}


@pytest.mark.parametrize(
    ("statement", "is_omitted"),
    [
        ("", True),
        ("auto turned = l0op::Transpose(self); CheckSizes(turned);", True),
        ("auto turned = l0op::Transpose(self);\n CheckInnerParams(turned);", False),
    ],
)
def test_a_further_dtype_must_pass_the_checks_after_a_launch(project, check, statement, is_omitted):
    project.write(sharpen(CHECKS_INT8, DEFINES_INT8, (LAUNCH, f"{statement}\n{LAUNCH}")))
    assert ("takes int8 for self" in check().messages) == is_omitted


def test_a_further_dtype_must_pass_with_one_format(project, check):
    is_nd = "self->GetStorageFormat() == Format::FORMAT_ND"
    checks = f"if ({is_nd}) {{ CHECK_RET(self->GetDataType() != DT_INT8, 161002); }}\n"
    checks += f"CHECK_RET({is_nd}, 161002);\n"
    no_formats = ("| ND | 2-4", "| - | 2-4"), ("| ND | 与self", "| - | 与self")
    project.write(sharpen(CHECKS_INT8, DEFINES_INT8, *no_formats, (LAUNCH, checks + LAUNCH)))
    assert "takes int8 for self" not in check().messages


def test_a_launchers_dtype_may_be_another_chips(project, check):
    other = configuring("ascend310p", 'c.Input("image").DataType({ge::DT_INT8});')
    files = sharpen(CHECKS_INT8, other, ('"limits.h"', '"limits.h"\n#include "blur.h"'))
    launcher = {f"{FOLDER}/op_api/blur.h": "", f"{FOLDER}/op_api/blur.cpp": "auto A = {DT_INT8};"}
    project.write(files | launcher)
    assert "takes int8 for self" not in check().messages


def test_a_note_for_all_tensors_may_add_a_dtype(project, check):
    note = f"{NOTE}\n- Atlas A2 训练系列产品：数据类型支持FLOAT、FLOAT16、BFLOAT16、INT8。"
    project.write(without(sharpen(CHECKS_INT8, DEFINES_INT8, (NOTE, note)), "README"))
    assert check("--select=host").findings == []


def test_a_relation_is_read_at_the_start_of_an_html_cell():
    sentences = plain_sentences('<tr><td>y</td><td class="a">数据类型与x一致。</td></tr>')
    assert list(relations(sentences)) == [("dtype", "x")]


@pytest.mark.parametrize(("limit", "is_wrong"), [("", True), ("不支持两种浮点数的推导。", False)])
def test_a_page_may_limit_its_promotion(project, check, limit, is_wrong):
    rule = "| self | 输入 | 待锐化的图像。", "| self | 输入 | 数据类型与out满足推导规则。"
    project.write(sharpen(rule, (NOTE, f"{NOTE}\n\n{limit}")))
    assert ("dtypes of out and self that differ" in check().messages) == is_wrong


@pytest.mark.parametrize(("body", "is_wrong"), [("true", False), ("CheckDtype(self)", True)])
def test_a_branch_that_only_skips_a_check_is_no_support(project, check, body, is_wrong):
    helper = f"static bool CheckLimit(const aclTensor *self) {{ if ({IS_950}) {{ return {body}; }}"
    helper += " return true; }\nstatic bool AreValid"
    call = LAUNCH, f"CHECK_RET(CheckLimit(self), 161002);\n{LAUNCH}"
    project.write(sharpen(("static bool AreValid", helper), call), PUBLISH)
    assert ("has a branch for it" in check().messages) == is_wrong


@pytest.mark.parametrize("is_shared", [False, True])
def test_a_branch_in_a_shared_helper_is_no_support(project, check, is_shared):
    helper = f"inline int Widest() {{ if ({IS_950}) {{ return 8; }} return 4; }}\n"
    own = '#include "widths.h"\n' if is_shared else helper
    call = LAUNCH, f"CHECK_RET(radius <= Widest(), 161002);\n{LAUNCH}"
    files = sharpen(("static bool AreValid", f"{own}static bool AreValid"), call)
    project.write(files | {"common/widths.h": helper}, PUBLISH)
    assert ("has a branch for it" in check().messages) != is_shared


def test_an_older_chip_need_not_have_each_of_several_functions(project, check):
    files = without(sharpen(configuring("ascend910")), "README")
    sibling = {PAGE.replace(".md", "All.md"): files[PAGE].partition("## 函数原型")[0]}
    project.write(files | sibling, PUBLISH)
    assert "lists 910 as unsupported" not in " ".join(
        each["message"] for each in check().found if each["path"].endswith(PAGE)
    )


@pytest.mark.parametrize(("calls", "is_wrong"), [("aclnn调用", True), ("图模式调用", False)])
def test_an_aclnn_page_does_not_speak_for_graph_mode(project, check, calls, is_wrong):
    files = sharpen(("- Atlas 推理系列产品：支持", "- Atlas 推理系列产品：不支持"), (NOTE, ""))
    project.write(files | {README: f"{files[README]}\n## 调用说明\n\n{calls}\n"})
    assert ("lists 310p as supported" in check().messages) == is_wrong


@pytest.mark.parametrize(("soc", "is_wrong"), [("ascend310b", True), ("kirinx90", False)])
def test_a_generated_function_lists_an_older_chip(project, check, soc, is_wrong):
    project.write(without(sharpen(configuring(soc)), "op_api", "README"), PUBLISH)
    assert ("does not list" in check().messages) == is_wrong


@pytest.mark.parametrize(("output", "is_wrong"), [("self", True), ("sharpened", False)])
def test_an_updated_tensor_is_copied_back_only_as_an_output(project, check, output, is_wrong):
    files = with_contiguity("×", "-", ".AutoContiguous()")
    files[PAGE] = edited(files[PAGE], ("| self | 输入 |", "| self | 输入/输出 |"))
    files[DEFINITION] = edited(files[DEFINITION], ("sharpened", output))
    project.write(files)
    assert ("wants self contiguous" in check().messages) == is_wrong


@pytest.mark.parametrize(
    ("direction", "guard", "is_wrong"),
    [("输入", True, True), ("可选输入", True, False), ("输入", False, False)],
)
def test_an_optional_input_of_a_function(project, check, direction, guard, is_wrong):
    first = "    CHECK_RET(ArePresent"
    changes = [
        ('("image").ParamType(REQUIRED)', '("image").ParamType(OPTIONAL)'),
        ("| self | 输入", f"| self | {direction}"),
        ("传入的self或out", "传入的out"),
        (first, "if (self == nullptr) { return ACLNN_SUCCESS; }\n" * guard + first),
    ]
    project.write(without(sharpen(*changes), "README"))
    assert ("has self as required" in check().messages) == is_wrong


@pytest.mark.parametrize(("call", "is_wrong"), [("", True), (".ValueDepend(OPTIONAL)", False)])
def test_the_host_reads_a_constant_in_any_dtype(project, check, call, is_wrong):
    narrow = configuring("ascend310p", f'c.Input("image"){call}.DataType({{ge::DT_FLOAT}});')
    project.write(without(sharpen(narrow), "docs"))
    assert ("on 310p, the table allows" in check().messages) == is_wrong


@pytest.mark.parametrize(("product", "is_wrong"), [("A2 训练", True), ("推理", False)])
def test_a_note_narrows_what_the_latest_chip_is_configured_with(project, check, product, is_wrong):
    files = without(sharpen(configuring("ascend310p")), "docs")
    files[README] += f"\n- Atlas {product}系列产品：image数据类型为FLOAT。\n"
    project.write(files)
    assert ("which the note rules out" in check().messages) == is_wrong


@pytest.mark.parametrize(
    ("old", "new", "has_graph", "is_wrong"),
    [
        ("image", "images", True, True),
        ("image", "images", False, False),
        ("image", "picture", False, True),
        ("sharpened", "result", True, True),
        ("sharpened", "result", False, False),
        ("sharpened", "output", True, False),
    ],
)
def test_an_unmistakable_name(project, check, old, new, has_graph, is_wrong):
    left_out = ["docs", "op_api"] + ["op_graph"] * (not has_graph)
    project.write(readme((f"| {old} |", f"| {new} |"), left_out=left_out))
    assert (f"the table has {new}," in check().messages) == is_wrong


def test_an_input_is_not_taken_for_an_output(project, check):
    project.write(readme(("radius | 属性", "reach | 输入"), ("| sharpened |", "| out |")))
    assert check("--select=host-parameter").messages.endswith("has radius")


@pytest.mark.parametrize(("remark", "is_wrong"), [("", True), ("原地更新。", False)])
def test_an_output_may_say_that_it_is_updated(project, check, remark, is_wrong):
    rows = ("image | 输入 | ", f"image | 输出 | {remark}"), ("| sharpened | 输出 |", "| - | - |")
    project.write(readme(*rows, definition=[('Output("sharpened")', 'Output("image")')]))
    assert ("image as an output only" in check().messages) == is_wrong


@pytest.mark.parametrize(("remark", "is_wrong"), [("掩码。", True), ("预留参数。", False)])
def test_a_reserved_input_needs_no_row(project, check, remark, is_wrong):
    mask = ATTRIBUTE, f'this->Input("mask").ParamType(OPTIONAL); {ATTRIBUTE}'
    row = "| radius | 输入", f"| mask | 输入 | {remark} | - | - | - |\n| radius | 输入"
    project.write(without(sharpen(mask, row), "op_graph"))
    assert ("no row for mask" in check("--select=host").messages) == is_wrong


@pytest.mark.parametrize(("call", "is_wrong"), [("c->GetAttrs();", True), ("", False)])
def test_an_attribute_that_the_tiling_ignores_needs_no_row(project, check, call, is_wrong):
    files = readme(("| radius | 属性 | 邻域半径。 | INT64 |\n", ""))
    tiling = f"int Tile(Context *c) {{ {call} c->SetBlockDim(1); }}"
    project.write(files | {f"{FOLDER}/op_host/sharpen_tiling.cpp": tiling})
    assert ("no row for radius" in check().messages) == is_wrong


def test_missing_rows_are_one_finding(project, check):
    mode = ATTRIBUTE, f'this->Attr("mode").AttrType(REQUIRED).Int(); {ATTRIBUTE}'
    project.write(readme(("| radius | 属性 | 邻域半径。 | INT64 |\n", ""), definition=[mode]))
    assert [each["message"][:38] for each in check().found] == [
        "the table has no row for mode, radius,"
    ]
