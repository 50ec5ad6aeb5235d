"""Pages that are right, in forms that look wrong."""

import pytest
from samples import GLU_HEADER, HEADER_PATH, PAGE, PAGE_PATH, repository, sharpen


def api(prototype, more=""):
    return f"# run\n\n## 函数原型\n\n```c\n{prototype}\n```\n\n{more}\n"


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("short dim", "short int dim"),
        ("long unsigned dim", "unsigned long int dim"),
        ("void (*dim)(int, int)", "void (*dim)(int a, int b)"),
        ("std::pair<int, int> dim", "std::pair<int,int> dim"),
    ],
)
def test_two_spellings_of_a_parameter(project, check, ours, theirs):
    files = repository(
        ("int64_t          dim", ours), header=GLU_HEADER.replace("const int64_t dim", theirs)
    )
    project.write(files | {"run.md": api(f"int run({ours})"), "include/a.h": f"int run({theirs});"})
    checked = check("--select", "signature-header,signature-syntax")
    assert checked.findings == []
    assert [each["verdict"] for each in checked.claims("prototype of run")] == ["matched"]


@pytest.mark.parametrize(
    "table",
    [
        "| 接口 | 说明 |\n|-|-|\n| mode | 读取。 |\n| reset | 复位。 |",
        "| 参数 | 说明 |\n|-|-|\n| mode | 模式。 |\n| size | 大小。 |\n| Limits | 上限。 |",
        "| 参数 | 说明 |\n|-|-|\n| mode | 模式。 |\n| Size | 大小。 |",
    ],
)
def test_rows_that_are_no_parameters(project, check, table):
    page = api("int run(int mode, Size size)", f"## 参数说明\n\n{table}")
    header = "struct Size { int n; }; struct Limits { int n; }; int run(int mode, Size size);"
    project.write({"run.md": page, "include/a.h": header})
    assert check().findings == []


def test_a_table_with_directions_lists_parameters_under_any_header(project, check):
    table = "| 接口 | 输入/输出 |\n|-|-|\n| mode | 输入 |\n| count | 输入 |"
    project.write({"run.md": api("int run(int mode, int size)", f"## 参数说明\n\n{table}")})
    assert check().findings == ["14 signature-table"]


def test_a_template_parameters_row_stands_for_no_other(project, check):
    table = "| 参数 | 说明 |\n|-|-|\n| T | 类型。 |\n| mode | 模式。 |"
    prototype = "template <typename T> int run(int mode, T size)"
    project.write({"run.md": api(prototype, f"## 参数说明\n\n{table}")})
    assert "no row for size" in check().messages


def test_a_python_enum_is_held_to_its_own_definition(project, check):
    enum = "class Mode(Enum):\n    FAST = 0\n    EXACT = 1\n"
    bound = 'py::enum_<Mode>(m, "Mode").value("FAST", Mode::FAST).value("SLOW", Mode::SLOW);'
    page = f"# Mode\n\n## 原型定义\n\n```python\n{enum}```"
    project.write({"api/mode.md": page, "demo/__init__.py": enum, "other/bind.cpp": bound})
    checked = check()
    assert checked.findings == []
    assert [each["verdict"] for each in checked.claims("definition of Mode")] == ["matched"]


@pytest.mark.parametrize(
    ("fence", "prototype"),
    [("cpp", "void Reset(int level)"), ("python", "Reset(self, level: int)")],
)
def test_a_method_named_like_a_class(project, check, fence, prototype):
    header = (
        "class Reset { public: Reset(bool hard); }; class Timer { public: void Reset(int level); };"
    )
    module = "class Reset:\n  def __init__(self, hard): ...\n"
    module += "class Timer:\n  def Reset(self, level: int): ...\n"
    page = f"# Reset\n\n## 函数原型\n\n```{fence}\n{prototype}\n```"
    project.write({"api/Timer/Reset.md": page, "include/a.h": header, "demo/__init__.py": module})
    checked = check()
    assert checked.findings == []
    assert [each["verdict"] for each in checked.claims("prototype of Reset")] == ["matched"]


HELPER = """template <typename T>
int CreateAclTensor(const std::vector<T>& data, const std::vector<int64_t>& shape, void** memory,
                    aclDataType dtype, aclTensor** tensor) {
  auto size = GetShapeSize(shape) * sizeof(T);
  PACK
  aclrtMemcpy(*memory, size, data.data(), size, ACL_MEMCPY_HOST_TO_DEVICE);
  *tensor = aclCreateTensor(shape.data(), shape.size(), dtype, nullptr, 0, ACL_FORMAT_ND,
                            shape.data(), shape.size(), *memory);
}
int main() {"""


@pytest.mark.parametrize(
    ("data", "pack", "is_short"),
    [
        ("(4, 0.5)", "", True),
        ("(6, 0.5)", "", False),
        ("(3, 0.5)", "size /= 2;", False),
        (" = {{1, 2, 3, 4, 5, 6}}", "", False),
        ("", "if (data.empty()) return 0;", False),
    ],
)
def test_host_data_that_is_shorter_than_its_shape(project, check, data, pack, is_short):
    helper = "int main() {", HELPER.replace("PACK", pack)
    project.write(sharpen(helper, ("pixels(6, 0.5)", f"pixels{data}")))
    checked = check()
    assert len(checked.found) == is_short
    assert ("has 4 of the 6 values that the shape of self needs" in checked.messages) == is_short


@pytest.mark.parametrize(("folder", "count"), [("tool_kit", 0), ("core", 1)])
def test_a_macro_that_two_libraries_define(project, check, folder, count):
    headers = {
        "include/core/log.h": "#define DEMO_LOG(text) puts(text)",
        "pkg_inc/tool_kit/log.h": "#define DEMO_LOG(name, text) puts(text)",
    }
    project.write(headers | {f"docs/{folder}/log.md": api("#define DEMO_LOG(name, text)")})
    assert len(check("--select", "signature-header").found) == count


@pytest.mark.parametrize(("whole", "count"), [("DEMO_MODE_THREAD_LOCAL，即", 0), ("", 1)])
def test_the_end_of_a_constant_may_stand_for_it(project, check, whole, count):
    header = "enum Mode { DEMO_MODE_THREAD_LOCAL, THREAD_LOCALS }; int run(int mode);"
    project.write(
        {"run.md": api("int run(int mode)", f"{whole}THREAD_LOCAL。"), "include/a.h": header}
    )
    assert len(check("--select", "signature-name").found) == count


def test_rows_out_of_order_are_one_finding_for_a_repository(project, check):
    table = "## 参数说明\n\n| 参数 | 说明 |\n|-|-|\n| size | 大小。 |\n| mode | 模式。 |"
    project.write(
        dict.fromkeys(["a/run.md", "b/run.md"], api("int run(int mode, int size)", table))
    )
    [found] = check("--select", "signature-rows").found
    assert len(found["also"]) == 1


def test_an_operator_name_with_scripts(project, check):
    project.write({"README.md": "# T\n\n$\\operatorname{y^{2}_k}$\n"})
    assert check().findings == []


def test_a_least_rank(project, check):
    project.write(sharpen(("ND | 2-4", "ND | ≥2")))
    assert "allows rank 5 to 8" in check().messages


def test_a_rank_in_square_brackets_is_a_range(project, check):
    project.write(sharpen(("ND | 2-4", "ND | [0,8]")))
    assert "rank 0 or 1 or 5" in check().messages
    project.write(sharpen(("ND | 2-4", "ND | [2,4]")))
    assert check().findings == []


def test_hifloat4_is_a_dtype(project, check):
    project.write(repository(("、BFLOAT16", "、BFLOAT16、HIFLOAT4")))
    assert "did you mean" not in check().messages


@pytest.mark.parametrize(("page", "header"), [("experimental/", ""), ("", "experimental/")])
def test_an_experimental_operator_is_another_one(project, check, page, header):
    other = GLU_HEADER.replace("dim", "axis")
    project.write({page + PAGE_PATH: PAGE, f"{header}x/{HEADER_PATH}": other})
    assert check("--select", "signature-header").findings == []


def test_a_link_in_bold_is_no_prototype(project, check):
    index = "# Types\n\n- **[IsIntegralType (Including Bool)](a.md)**\n"
    header = "bool IsIntegralType(int type);"
    project.write({"api/types.md": index, "api/a.md": "# A", "include/a.h": header})
    assert check("--select", "signature").findings == []


def test_an_input_with_the_name_of_the_output_keeps_its_own_dtypes(project, check):
    row = "| sharpened | 输出 | 形状与image一致。 | FLOAT、FLOAT16、BFLOAT16 |"
    project.write(sharpen((row, "| sharpened | 输入 | 掩码。 | BOOL |")))
    found = [each["code"] for each in check().found if each["path"].endswith("README.md")]
    assert found == ["host-parameter"]


@pytest.mark.parametrize(
    ("remark", "count"),
    [("", 1), ("参数同 start，另有以下参数。", 0), ("The other parameters are those of start.", 0)],
)
def test_a_table_of_only_the_further_parameters(project, check, remark, count):
    table = f"## 参数说明\n\n{remark}\n\n| 参数名 | 说明 |\n| - | - |\n| stream | 所用的流。 |"
    project.write({"run.md": api("int run(void *source, int count, int stream)", table)})
    assert len(check("--select", "signature-table").found) == count


@pytest.mark.parametrize(("bullet", "product"), [("", "推理"), ("- ", "推理"), ("", "A2 训练")])
def test_a_note_right_after_an_html_table(project, check, bullet, product):
    note = "Atlas {}系列产品：不支持BFLOAT16。"
    after_html = f"<table><tr><td>说明</td></tr></table>\n{bullet}{note.format(product)}"
    project.write(sharpen((f"- {note.format('推理')}", after_html)))
    assert ("on 310p, the page allows bfloat16" in check().messages) == (product != "推理")
