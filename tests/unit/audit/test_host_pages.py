"""What a page says beside its table, against its example and its operator's definition."""

import pytest
from helpers import edited
from samples import sharpen, with_contiguity

FOLDER = "image/sharpen"
PAGE, README = f"{FOLDER}/docs/aclnnSharpen.md", f"{FOLDER}/README.md"
DEFINITION = f"{FOLDER}/op_host/sharpen_def.cpp"


def operator(*changes, is_generated=False):
    """Each change is a file's name, the old text and the new."""
    files = {n: text for n, text in sharpen().items() if not (is_generated and "op_api" in n)}
    for name, old, new in changes:
        files[name] = edited(files[name], (old, new))
    return files


@pytest.mark.parametrize(
    ("sentence", "is_wrong"),
    [
        ("数据类型与self一致", True),
        ("shape与self一致", False),
        ("当radius为0时数据类型与self一致", False),
    ],
)
def test_an_example_keeps_the_equalities_that_its_table_states(project, check, sentence, is_wrong):
    half = PAGE, "ACL_FLOAT, &out", "ACL_FLOAT16, &out"
    project.write(operator(half, (PAGE, "数据类型与self一致", sentence)))
    assert ("gives them one dtype" in check("--select", "signature").messages) == is_wrong


def test_what_a_note_denies_to_one_tensor_it_denies_to_its_like(project, check):
    project.write(operator((PAGE, "：不支持BFLOAT16", "：参数self的数据类型不支持BFLOAT16")))
    assert check("--select", "host").found == []


@pytest.mark.parametrize(
    ("policy", "mark", "is_generated", "findings"),
    [
        (".AutoContiguous()", "×", True, ["host-narrow"]),
        (".AutoContiguous()", "√", True, []),
        (".IgnoreContiguous()", "×", True, []),
        (".IgnoreContiguous()", "√", True, []),
        ("", "×", True, []),
        ("", "√", True, ["host-contiguous"]),
        ("", "√", False, []),
    ],
)
def test_an_input_that_is_not_contiguous(project, check, policy, mark, is_generated, findings):
    project.write(with_contiguity(mark, "×", policy, is_generated=is_generated))
    found = [each for each in check().found if "contiguous" in each["message"]]
    assert [each["code"] for each in found] == findings


def test_a_tensor_of_one_element_is_always_contiguous(project, check):
    files = with_contiguity("√", "×")
    project.write(files | {PAGE: edited(files[PAGE], ("待锐化的图像。", "元素个数为1。"))})
    assert check("--select", "host-contiguous").found == []


@pytest.mark.parametrize(("kind", "findings"), [("aclnn", 1), ("aclnn_exclude", 0)])
def test_a_generated_function_beside_a_handwritten_one(project, check, kind, findings):
    build = {f"{FOLDER}/op_host/CMakeLists.txt": f"add_sources(OPTYPE sharpen ACLNNTYPE {kind})"}
    other = {f"{FOLDER}/op_api/aclnn_sharpen_v2.cpp": ""}
    project.write(with_contiguity("√", "×") | build | other)
    assert len(check("--select", "host-contiguous").found) == findings


def test_a_generated_function_takes_no_output_that_is_not_contiguous(project, check):
    project.write(with_contiguity("√", "√", ".AutoContiguous()"))
    (found,) = check("--select", "host-contiguous").found
    assert "non-contiguous out, but the function that is generated from" in found["message"]


@pytest.mark.parametrize(("header", "is_wrong"), [("sharpen.h", True), ("sharpen_v2.h", False)])
def test_a_later_version_has_a_header_of_its_own(project, check, header, is_wrong):
    later = DEFINITION, "AttrType(OPTIONAL)", "Version(2)"
    files = operator(later, (PAGE, "sharpen.h", header), is_generated=True)
    files[PAGE.replace(".md", "V2.md")] = files.pop(PAGE).replace("aclnnSharpen", "aclnnSharpenV2")
    project.write(files)
    assert ("aclnn_sharpen_v2.h does" in check("--select", "signature").messages) == is_wrong


def test_each_example_includes_the_header_of_its_version(project, check):
    files = operator((DEFINITION, "AttrType(OPTIONAL)", "Version(2)"), is_generated=True)
    right = '\n```cpp\n#include "aclnnop/aclnn_sharpen_v2.h"\n```\n'
    page = files.pop(PAGE).replace("aclnnSharpen", "aclnnSharpenV2") + right
    project.write(files | {PAGE.replace(".md", "V2.md"): page})
    assert "aclnn_sharpen_v2.h does" in check("--select", "signature").messages


@pytest.mark.parametrize(("soc", "is_wrong"), [("ascend950", True), ("kirinx90", False)])
def test_a_page_that_omits_a_newer_configured_chip(project, check, soc, is_wrong):
    config = DEFINITION, '"ascend910b");', f'"ascend910b");this->AICore().AddConfig("{soc}");'
    project.write(operator(config), 'npu_publish = ["950", "910b", "310p", "x90"]')
    found = [each for each in check().found if "does not list" in each["message"]]
    assert any(each["path"].endswith(PAGE) for each in found) == is_wrong


@pytest.mark.parametrize(("dtype", "is_wrong"), [("INT64", True), ("STRING", False)])
def test_a_string_that_the_table_gives_as_a_number(project, check, dtype, is_wrong):
    text = PAGE, "int64_t radius,", "const char *radius,"
    project.write(operator(text, (PAGE, "半径。 | - |", f"半径。 | {dtype} |")))
    assert ("gives radius as int64" in check("--select", "signature-dtype").messages) == is_wrong


@pytest.mark.parametrize(("name", "is_wrong"), [("Blur", True), ("Sharpen", False), ("Add", False)])
def test_a_readme_with_the_title_of_another_operator(project, check, name, is_wrong):
    files = operator((README, "# Sharpen", f"# {name}"))
    project.write(files | {"image/blur/op_host/blur_def.cpp": ""})
    assert ("the title names Blur, but the operator is image/" in check().messages) == is_wrong


@pytest.mark.parametrize("is_in_code", [False, True])
def test_a_readme_that_names_an_operator_which_its_code_does_not(project, check, is_in_code):
    files = operator((README, "# Sharpen", "# EdgeKBoost\n\n通过接口方式调用EdgeKBoost算子。"))
    project.write(files | {"image/sharpen/op_api/l0.cpp": "// l0op::EdgeKBoost" * is_in_code})
    found = check("--select", "signature").places
    assert found == ([] if is_in_code else ["1 signature-heading", "3 signature-prose"])


def test_a_readme_that_omits_a_configured_product(project, check):
    project.write(operator((README, "| Atlas A2 训练系列产品 | √ |\n", "")))
    assert "does not list 910b, but image/sharpen/op_host/sharpen_def.cpp" in check().messages


@pytest.mark.parametrize(("name", "is_wrong"), [("Blur", True), ("Sharpen", False), ("Add", False)])
def test_a_readme_that_calls_another_operator(project, check, name, is_wrong):
    files = operator() | {"image/blur/op_host/blur_def.cpp": ""}
    files[README] += f"\n通过构图方式调用{name}算子。\n"
    project.write(files)
    assert ("but the operator is image/sharpen" in check().messages) == is_wrong


@pytest.mark.parametrize(("dtype", "is_wrong"), [("INT8", True), ("FLOAT16", False)])
def test_a_combination_has_the_dtypes_of_the_table(project, check, dtype, is_wrong):
    table = f"## 约束说明\n\n| self | out |\n| - | - |\n| FLOAT16 | {dtype} |\n\n## 调用示例"
    project.write(operator((PAGE, "## 调用示例", table)))
    assert ("does not list int8 for out" in check("--select", "signature").messages) == is_wrong


@pytest.mark.parametrize(("stated", "is_wrong"), [("NCDHW", True), ("NCHW", False), ("ND", False)])
def test_a_readme_has_a_format_of_its_definition(project, check, stated, is_wrong):
    columns = README, "数据类型 |\n| --- |", "数据类型 | 数据格式 |\n| --- | --- |"
    cell = README, "BFLOAT16 |", f"BFLOAT16 | {stated} |"
    project.write(operator(columns, cell, (DEFINITION, "FORMAT_ND", "FORMAT_NCHW")))
    assert ("host-format" in [found["code"] for found in check().found]) == is_wrong
