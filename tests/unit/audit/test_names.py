"""Names in the text and the examples of any page, held to the headers."""

import pytest
from helpers import edited
from samples import repository, sharpen

SHARPEN = "image/sharpen/docs/aclnnSharpen.md"

HEADER = {
    "include/demo.h": """
        enum demoKind { DEMO_DEVICE_FULL, DEMO_HOST_TO_DEVICE, DEMO_FORMAT_NHWC };
        int demoCreateStream(void **stream);
        int demoGetVersion(int *major, int *minor = nullptr);
        int demoSgemmBatched(int n);
        int demoResizeV2(int n);
        int demo_set_link_config(int n);
        int acldemo_signal_peer(int n);
        """,
    "src/inner.cpp": 'int demoCreateStraem(); auto v = getenv("DEMO_LOG_LEVEL"); int srcPtrLow;',
}


def checked(project, check, text):
    project.write(HEADER | {"guide.md": f"# T\n\n{text}\n"})
    return check("--select", "signature")


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("先调用demoStreamCreate接口。", "demoCreateStream"),
        ("Call `demoGetVerison`.", "demoGetVersion"),
        ("Call `demo_link_config`.", "demo_set_link_config"),
        ("Call `demo_signal_peer`.", "acldemo_signal_peer"),
        ("Set `ACLDEMO_LOG_LEVEL`.", "DEMO_LOG_LEVEL"),
        ("```c\nArgs ownArgs;\nownAgrs.size = 1;\n```", "ownArgs"),
        ("srcPtrLow, " * 4 + "and srcPtsLow.", "srcPtrLow"),
        ("Call demoGetversion.", "demoGetVersion"),
        ("It returns DEMO\\_DEVIDE\\_FULL.", "DEMO_DEVICE_FULL"),
        ("```c\nret = demoCreateStrem(&stream);\n```", "demoCreateStream"),
        ("| A |\n| - |\n| [demoGetVersin](#t) |", "demoGetVersion"),
    ],
)
def test_a_mistyped_name(project, check, text, meant):
    result = checked(project, check, text)
    assert [found["code"] for found in result.found] == ["signature-name"]
    assert result.messages.endswith(f"did you mean {meant}?")


@pytest.mark.parametrize(
    "text",
    [
        "Another library has demoDgemmBatched, demoResizeV3 and DEMO_FORMAT_NDHWC.",
        "There is no DEMO_DEVICE_TO_HOST.",
        "Two demoCreateStreams.",
        "Another has demo_set_link, demo_set_fast_link_config and ACL_DEMO_LOG_LEVEL.",
        "srcPtrLow and srcPtsLow.",
        "Either ownArgs or ownAgrs.",
        "The layouts TILE_KMN and TILE_KNM.",
        "Inside, it is demoCreateStraem.",
        "See [this](https://a.test/demoGetVerison) and src/demoGetVerison.cpp.",
        "<!-- demoGetVerison -->",
        "It has no ownAgrs; did you mean ownArgs?",
        "```c\nint demoStreamCreate(int n) { return n; }\n```",
    ],
)
def test_a_name_that_may_be_meant(project, check, text):
    assert checked(project, check, text).found == []


@pytest.mark.parametrize("page", ["README.md", "tutorial/steps.md"])
@pytest.mark.parametrize(("sample", "count"), [("echo", 0), ("other", 1)])
def test_a_name_that_the_pages_own_sample_has(project, check, page, sample, count):
    code = {f"examples/{each}/main/a.c": "int main() {}" for each in ("echo", "other")}
    code[f"examples/{sample}/main/b.c"] = "static int demo_link_config;"
    project.write(HEADER | code | {f"examples/echo/{page}": "# T\n\nSet `demo_link_config`.\n"})
    assert len(check("--select", "signature").found) == count


def test_the_places_of_one_name_are_one_finding_for_those_who_see_them(project, check):
    text = 'demoGetVerison\n\n<!-- npu="950" id1 -->demoGetVerison<!-- end id1 -->'
    [found] = checked(project, check, text).found
    assert [other["line"] for other in found["also"]] == [5]
    assert check("--select", "signature", "-t", "910b").places == ["3 signature-name"]


def test_a_name_in_restructuredtext(project, check):
    project.write(HEADER | {"index.rst": "T\n=\n\nCall ``demoGetVerison``.\n"})
    assert check("--select", "signature").findings == ["4 signature-name"]


FORMULA = "## 函数原型", "$$\ny = g \\cdot x\n$$\n\n## 函数原型"


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ([("张量。", "张量，不计入workspceSize。")], "did you mean workspaceSize?"),
        ([FORMULA, ("张量。", "公式中的bias。")], "names bias in the formula, which has no"),
        ([FORMULA, ("张量。", "公式中的x。")], ""),
        ([("张量。", "张量，每行是一个batch workspceSize的值。")], ""),
        ([("张量。", "张量，分组数（对应参数groupList的shape）。")], ""),
        ([("张量。", "张量，分组数（groupList的shape）与groupList的shape一致。")], "groupList"),
        ([FORMULA, ("张量。", "公式中的gamma。")], ""),
        (
            [
                (FORMULA[0], "$$\nout = self\n$$\n\n## 函数原型"),
                ("张量。", "公式中的out。"),
                ("乘积。", "公式中的self。"),
            ],
            "self is called the formula's out, and out its self",
        ),
    ],
)
def test_a_parameter_in_the_text_of_an_operator(project, check, changes, message):
    project.write(repository(*changes))
    result = check()
    assert [found["code"] for found in result.found] == ["signature-prose"] * bool(message)
    assert message in result.messages


def test_one_rename_on_many_pages_is_one_finding(project, check):
    names = "add", "sub", "mul"
    header = "".join(f"int demo_{name}(int mask);" for name in names)
    pages = {f"api/math/{n}.md": f"# T\n\n```c\nint demo_{n}(int flags);\n```" for n in names}
    project.write(pages | {"include/demo.h": header})
    [found] = check("--select", "signature").found
    assert len(found["also"]) == 2


def test_a_chapters_own_name_for_a_parameter_is_one_finding(project, check):
    header = "int demo_add(int src, int mask); int demo_sub(int dst, int mode);"
    pages = {
        f"api/math/{n}.md": f"# T\n\n```c\nint demo_{n}(int tile, int {n}_flags);\n```"
        for n in ("add", "sub")
    }
    project.write(pages | {"include/demo.h": header})
    [found] = check("--select", "signature").found
    assert len(found["also"]) == 3


def test_a_row_that_is_pasted_into_several_tables_is_one_finding(project, check):
    section = (
        "## {0}\n\n### 函数原型\n\n```c\nint {0}(int job, int size)\n```\n\n"
        "### 参数说明\n\n| 参数 | 说明 |\n|-|-|\n| jobs | 任务。 |\n| size | 大小。 |\n\n"
    )
    project.write({"api.md": "# T\n\n" + section.format("demoStop") + section.format("demoWait")})
    [found] = check("--select", "signature").found
    assert len(found["also"]) == 1


@pytest.mark.parametrize(("note", "count"), [("以下原型已废弃。", 0), ("另一种形式。", 1)])
def test_a_parameter_of_a_deprecated_overload_needs_no_row(project, check, note, count):
    code = "```cpp\nint demoStop(int job{})\n```\n\n"
    page = f"# demoStop\n\n## 函数原型\n\n{code.format('')}{note}\n\n{code.format(', int mode')}"
    project.write({"api.md": page + "## 参数说明\n\n| 参数 | 说明 |\n|-|-|\n| job | 任务。 |\n"})
    assert len(check("--select", "signature").found) == count


@pytest.mark.parametrize(("more", "message"), [("", ""), (", DEMO_LOST", "has no DEMO_LOST here")])
def test_an_enum_in_a_cell(project, check, more, message):
    cell = "状态。<br>typedef enum {<br> DEMO\\_OK = 0, // 正常<br> DEMO_BUSY,<br>} demoState;"
    page = "# demoGet\n\n## 函数原型\n\n```c\nint demoGet(demoState *state)\n```\n\n"
    page += f"## 参数说明\n\n| 参数 | 说明 |\n|-|-|\n| state | {cell} |\n"
    header = (
        f"typedef enum {{ DEMO_OK, DEMO_BUSY{more} }} demoState; int demoGet(demoState *state);"
    )
    project.write({"include/demo.h": header, "get.md": page})
    checked = check("--select", "signature")
    assert checked.places == ["13 signature-header"] * bool(message)
    assert message in checked.messages
    assert checked.claims("definition of demoState")


@pytest.mark.parametrize(("name", "count"), [("Blur", 1), ("Sharpen", 0), ("InplaceSharpen", 0)])
def test_an_example_that_prints_the_name_of_another_operator(project, check, name, count):
    include = '#include "aclnnop/aclnn_sharpen.h"'
    project.write(sharpen((include, f'{include}\n#define FAILED "aclnn{name} failed"')))
    assert check().messages.count(f"the message names aclnn{name}, which") == count


def test_a_guide_to_upgrading_may_name_what_is_gone(project, check):
    project.write(HEADER | {"migration/v2.md": "# T\n\n`demoGetVerison` was renamed."})
    assert check("--select", "signature").found == []


CODES = {f"DEMO_ERROR_{letter * 2}": 100 + n for n, letter in enumerate("ABCDEFGHIJ")}
DEFINITIONS = {
    "macros": "".join(f"#define {name} {n}\n" for name, n in CODES.items()) + "#define DEMO_SIZE 8",
    "enum": f"enum Error {{ DEMO_ERROR_AA = 0x64, {', '.join([*CODES][1:])}, DEMO_ERROR_MAX }};",
}


@pytest.mark.parametrize("header", DEFINITIONS.values(), ids=DEFINITIONS)
@pytest.mark.parametrize("row", ["| `{}` | {} |", "| #define {} {} | - |"])
@pytest.mark.parametrize(
    ("codes", "message"),
    [
        (CODES, ""),
        (CODES | {"DEMO_ERROR_BB": 7}, "gives DEMO_ERROR_BB as 7, but include/demo.h:"),
        (dict([*CODES.items()][:-1]), "lacks DEMO_ERROR_JJ"),
        (dict([*CODES.items()][:3]), ""),
    ],
)
def test_a_table_of_constants(project, check, header, row, codes, message):
    rows = "\n".join(row.format(*each) for each in codes.items())
    page = f"# T\n\n| 名称 | 值 |\n| - | - |\n{rows}"
    project.write({"include/demo.h": header, "codes.md": page})
    result = check("--select", "signature")
    assert len(result.found) == bool(message)
    assert message in result.messages


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            ("## 调用示例", "## 约束说明\n\nself和gradOut的shape一致。\n\n## 调用示例"),
            "names gradOut,",
        ),
        (("数据类型与self一致", "输出result的数据类型不变"), "names result,"),
        (("  return aclnn", "  // 调用aclnnEye第一段接口\n  return aclnn"), "names aclnnEye,"),
        (("  return aclnn", "  // 调用aclnnSharpen第一段接口\n  return aclnn"), ""),
        (("数据类型与self一致", "数据类型与out一致"), "the row of out compares it with itself"),
        (("待锐化的图像", "self的第一维需要与self的第一维相同"), "compares it with itself"),
        (("待锐化的图像", "self的第一维需要与self的第二维相同"), ""),
        (("待锐化的图像", "out的shape与self一致"), ""),
        (("数据类型与self一致", "需要norm的维度不变"), ""),
        (("数据类型与self一致", "输出y的数据类型不变"), "names y,"),
        (("待锐化的图像", "输入out的shape由它决定"), "has 输入out, but line"),
        (("待锐化的图像", "输出out的shape由它决定"), ""),
        (
            ("待锐化的图像", "见第一段接口aclnnEyeGetWorkspaceSize"),
            "which the page does not declare",
        ),
        (("  return aclnn", "  // 调用aclnnEye接口\n  return aclnn"), "names aclnnEye,"),
        (
            ("## 调用示例", "## 约束说明\n\n|限制|\n|-|\n|shape与bias一致|\n\n## 调用示例"),
            "names bias,",
        ),
    ],
)
def test_text_that_was_pasted_from_another_operator(project, check, change, message):
    files = sharpen()
    files[SHARPEN] = edited(files[SHARPEN], change)
    project.write(files)
    result = check("--select", "signature")
    assert [found["code"] for found in result.found] == ["signature-prose"] * bool(message)
    assert message in result.messages


@pytest.mark.parametrize(("label", "count"), [("aclnnSharpen", 0), ("aclnnSharpenGrad", 1)])
def test_a_link_that_names_another_function_than_its_page(project, check, label, count):
    files = sharpen()
    files["image/sharpen/README.md"] += f"\n[{label}](docs/aclnnSharpen.md)\n"
    project.write(files)
    assert [f["code"] for f in check("--select", "signature").found] == ["signature-link"] * count


def test_one_wrong_name_on_many_pages_is_one_finding(project, check):
    project.write(HEADER | {f"{page}.md": "# T\n\ndemoGetVerison" for page in "abc"})
    [found] = check("--select", "signature").found
    assert len(found["also"]) == 2


def test_a_block_of_constants_that_lacks_one(project, check):
    block = "".join(f"#define {name} {n}\n" for name, n in [*CODES.items()][:-1])
    page = f"# T\n\n```c\n{block}```"
    project.write({"include/demo.h": DEFINITIONS["macros"], "api/codes.md": page})
    assert "lacks DEMO_ERROR_JJ" in check("--select", "signature").messages


def test_a_constant_that_has_lost_a_word(project, check):
    header = "enum { DEMO_STREAM_WAIT_VALUE_GEQ }; int demoWait(int flag);"
    page = "# T\n\n```c\nint demoWait(int flag);\n```\n\nDEMO_VALUE_WAIT_GEQ"
    project.write({"include/demo.h": header, "api/wait.md": page})
    assert "did you mean DEMO_STREAM_WAIT_VALUE_GEQ?" in check("--select", "signature").messages


@pytest.mark.parametrize(("written", "count"), [("JobSchduler", 1), ("JobSchedulers", 0)])
def test_a_slip_for_a_private_name_that_the_page_also_has(project, check, written, count):
    page = f"# T\n\nJobScheduler owns the queue, and {written} empties it."
    project.write({"src/jobs.cpp": "class JobScheduler {};", "design.md": page})
    result = check("--select", "signature")
    assert len(result.found) == count


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("`DEMO_SIZE`（4字节）", 1),
        ("DEMO\\_SIZE(0x4)", 1),
        ("`DEMO_SIZE`（8字节）", 0),
        ("`DEMO_SIZE`（64位）", 0),
        ("```c\nDEMO_SIZE(4)\n```", 0),
    ],
)
def test_the_number_of_a_constant_in_the_text(project, check, text, count):
    project.write({"include/demo.h": DEFINITIONS["macros"], "guide.md": f"# T\n\n{text}"})
    assert len(check("--select", "signature").found) == count


@pytest.mark.parametrize(
    ("kind", "named", "count"),
    [("macros", 9, 1), ("macros", 10, 0), ("macros", 4, 0), ("enum", 9, 0)],
)
def test_text_that_names_nearly_all_of_a_family(project, check, kind, named, count):
    page = f"# T\n\n```c\nint demoWait(int flag);\n```\n\n{', '.join([*CODES][:named])}"
    header = f"{DEFINITIONS[kind]}\nint demoWait(int flag);"
    project.write({"include/demo.h": header, "api/wait.md": page})
    assert len(check("--select", "signature").found) == count


def test_a_list_of_errors_in_a_block_of_code(project, check):
    errors = (
        "```\n161002(ACLNN_ERR_PARAM_INVALID): 1. dim太大。\n2. self和other的shape不一致。\n```"
    )
    project.write(repository(("状态码。", f"状态码。\n\n{errors}")))
    assert "names other, which is no parameter" in check("--select", "signature").messages


@pytest.mark.parametrize(("cell", "message"), [("1-8", "as the format"), ("ND", "")])
def test_a_rank_in_the_column_of_formats(project, check, cell, message):
    changes = ("<th>维度(shape)", "<th>数据格式"), ("<td>1-8", f"<td>{cell}"), ("<td>1~8", "<td>ND")
    project.write(repository(*changes))
    result = check("--select", "signature")
    assert len(result.found) == bool(message)
    assert message in result.messages


@pytest.mark.parametrize(("name", "count"), [("open_file(path: str)", 1), ("Reader(path: str)", 0)])
def test_a_heading_over_another_python_function(project, check, name, count):
    project.write(
        {"api/files.md": f"# T\n\n## close_stream\n\n**函数原型**\n\n```python\n{name}\n```"}
    )
    assert len(check("--select", "signature-heading").found) == count


@pytest.mark.parametrize(
    ("text", "is_wrong"),
    [
        ("先执行bootstrap阶段，boostrap阶段结束后再建立连接。", True),
        ("先执行boostrap阶段，结束后再建立连接。", False),
        ("先执行bootstrap阶段，再执行bootstrip阶段，最后建立连接。", False),
        ("先执行handshake阶段，handshke阶段结束后再建立连接。", False),
        ("First comes the bootstrap, and after the boostrap a connection.", False),
    ],
)
def test_a_mistyped_term_on_a_chinese_page(project, check, text, is_wrong):
    project.write({"src/start.cpp": "void bootstrap();"})
    expected = "the source has no boostrap; did you mean bootstrap?" * is_wrong
    assert checked(project, check, text).messages == expected


@pytest.mark.parametrize(
    ("prototype", "others", "is_compared"),
    [
        ("int ConvertToTensor(int value)", "", True),
        ("int ConvertToTensor(int other)", "", False),
        ("int ConvertToTensor(int value)", "struct B { int ConvertToTensor(char c); };", False),
        ("int Reset(int value)", "", False),
    ],
)
def test_a_method_that_only_one_class_has(project, check, prototype, others, is_compared):
    header = f"struct A {{ long ConvertToTensor(int value); long Reset(int value); }}; {others}"
    page = f"# 转换\n\n## 函数原型\n\n```cpp\n{prototype}\n```\n"
    project.write({"include/a.h": header, "docs/convert.md": page})
    assert ("include/a.h:1" in check("--select", "signature").messages) == is_compared


@pytest.mark.parametrize(("label", "is_wrong"), [("返回值说明", True), ("调用示例", False)])
def test_an_enum_beside_a_function(project, check, label, is_wrong):
    enum = "```c\ntypedef enum { DEMO_SUBSCRIBLE_OP, DEMO_SUBSCRIBLE_NONE } demoFlag;\n```"
    page = f"# demoGet\n\n## 函数原型\n\n```c\ndemoFlag demoGet()\n```\n\n## {label}\n\n{enum}\n"
    header = "typedef enum { DEMO_SUBSCRIBE_OP, DEMO_SUBSCRIBE_NONE } demoFlag; demoFlag demoGet();"
    project.write({"include/demo.h": header, "get.md": page})
    assert ("no such member in include/demo.h:1" in check().messages) == is_wrong


@pytest.mark.parametrize(("title", "is_wrong"), [("demo.add", True), ("arithmetic", False)])
def test_a_qualified_title_of_another_function(project, check, title, is_wrong):
    project.write(
        {"page.md": f"# {title}\n\n## 函数原型\n\n```python\nscale(x: int) -> int\n```\n"}
    )
    assert ("the title names add, but the page declares scale" in check().messages) == is_wrong


def test_a_mistyped_name_on_an_operator_page(project, check):
    files = sharpen(("## 调用示例", "见edge_weight_table，即edge_wieght_table。\n\n## 调用示例"))
    project.write(files | {"common/tables.h": "int edge_weight_table;"})
    assert "no edge_wieght_table; did you mean edge_weight_table?" in check().messages
