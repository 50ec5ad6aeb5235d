"""Lists of operators against the operators that exist."""

import pytest
from helpers import edited, english_in
from samples import operator_list

from sphinx_npu.messages import translated

WARP = "| image | [warp](image/warp/README.md) | ✓ | AI Core |"
NAMES = "Blur", "Crop", "Flip", "Pad", "Warp"
SURE, UNSURE = "默认确定性实现", "默认非确定性实现，支持配置开启"
NEW, OLD = "Ascend 950PR/Ascend 950DT", "Atlas A2 训练系列产品"


@pytest.fixture
def messages(project, check):
    def run(files, *options):
        project.write(files)
        found = [each["message"] for each in check("--select", "list", *options).found]
        assert not any(english_in(translated(message, "zh")) for message in found)
        return found

    return run


def api_page(name, new="支持", determinism=f"- {SURE}。", title=None):
    functions = (title or f"aclnn{name}").split("&")
    prototypes = "".join(f"aclnnStatus {each}GetWorkspaceSize()\n" for each in functions)
    return (
        f"# {'&'.join(functions)}\n\n## 产品支持情况\n\n- {NEW}：{new}\n- {OLD}：支持\n\n"
        f"## 函数原型\n\n```cpp\n{prototypes}```\n\n## 约束说明\n\n{determinism}\n"
    )


def api_list(warp=f"{SURE} | {SURE}", name="aclnnWarp", **page):
    paths = {each: f"image/{each.lower()}/docs/aclnn{each}.md" for each in NAMES}
    rows = [f"| [aclnn{n}]({paths[n]}) | {SURE} | {SURE} |" for n in NAMES[:-1]]
    rows += [f"| [{name}]({paths['Warp']}) | {warp} |"] * bool(name)
    head = "# 接口\n\n| 接口名 | 确定性（A2/A3） | 确定性（Ascend 950） |\n| - | - | - |\n"
    pages = {paths[each]: api_page(each, **(page if each == "Warp" else {})) for each in NAMES}
    menu = "".join(f"- [x]({path})\n" for path in ("list.md", *pages))
    return {"README.md": f"# T\n\n{menu}", "list.md": head + "\n".join(rows), **pages}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("✓", "✗", "warp is listed without op_kernel, but image/warp/op_kernel/warp.cpp exists"),
        ("Core", "Core/AI CPU", "warp is listed with AI CPU, but image/warp has none"),
        ("| image", "| math", "the row says math, but leads to image/warp"),
        ("[warp]", "[wrap]", "the row says wrap, but leads to image/warp"),
        (WARP, f"{WARP}\n{WARP}", "warp is also listed on line 9"),
        (WARP, f"{WARP}\n| image | zoom | ✓ | AI Core |", "the repository has no operator zoom"),
        (WARP, "", "the list lacks warp, which image/warp/README.md describes"),
    ],
)
def test_a_row_is_held_to_its_folder(messages, old, new, message):
    assert messages(operator_list(edited(WARP, (old, new)))) == [message]


def test_an_operator_with_a_definition_and_no_readme(messages):
    files = {"image/zoom/op_host/zoom_def.cpp": "", "image/common/op_host/tiling.cpp": ""}
    assert messages(operator_list(WARP) | files) == [
        "the list lacks zoom, which image/zoom/op_host/zoom_def.cpp describes"
    ]


def test_each_row_is_a_claim(project, check):
    project.write(operator_list(WARP.replace("image/warp/", "image/gone/")))
    claims = [each for each in check().coverage["claims"] if each["path"].endswith("list.md")]
    assert [each["verdict"] for each in claims] == ["matched"] * 4 + ["unchecked"]


def test_an_html_table_with_two_rows_of_titles(messages):
    head = '<tr><th rowspan="2">目录</th><th>实现</th></tr>\n<tr><th>op_kernel</th></tr>\n'
    rows = "".join(
        f'<tr><td><a href="image/{name}">{name}</a></td>\n<td>&{mark};</td></tr>\n'
        for name, mark in zip(map(str.lower, NAMES), ["cross"] + ["check"] * 4, strict=True)
    )
    [message] = messages(operator_list(WARP) | {"list.md": f"# L\n\n<table>\n{head}{rows}</table>"})
    assert message.startswith("blur is listed without op_kernel")


def test_a_column_that_mostly_disagrees_means_something_else(messages):
    files = operator_list(WARP)
    assert messages(files | {"list.md": files["list.md"].replace("✓", "✗", 3)}) == []


@pytest.mark.parametrize("folders", [["experimental/image/a"], [f"image/{n}" for n in "abcde"]])
def test_other_categories_and_selections_lack_nothing(messages, folders):
    names = "README.md", "op_kernel/a.cpp"
    more = {f"{folder}/{name}": "" for folder in folders for name in names}
    assert messages(operator_list(WARP) | more) == []


def test_many_faults_of_one_kind_are_one_finding(project, check):
    project.write(operator_list("\n".join([WARP] * 7)))
    [found] = check("--select", "list").found
    assert len(found["also"]) == 5


@pytest.mark.parametrize(
    ("files", "ending"),
    [
        (api_list(f"{SURE} | -"), "lists the product as supported"),
        (api_list(f"{SURE} | "), "lists the product as supported"),
        (api_list(new="不支持"), "lists the product as unsupported"),
        (api_list(f"{UNSURE} | {SURE}"), "aclnnWarp.md:16 says that it is deterministic"),
        (api_list(determinism=f"- {OLD}：{SURE}\n- {NEW}：\n  - {UNSURE}"), "is not deterministic"),
        (api_list(name="aclnnWrap"), "is about aclnnWarp"),
        (api_list(name=""), "image/warp/docs/aclnnWarp.md describes"),
    ],
)
def test_a_row_is_held_to_its_page(messages, files, ending):
    [message] = messages(files)
    assert message.endswith(ending)


@pytest.mark.parametrize(
    "files",
    [
        api_list(),
        api_list(f"{SURE} | -", new="不支持"),
        api_list(determinism=f"- 小张量{SURE}\n- 大张量{UNSURE}"),
        api_list(title="aclnnWarp&aclnnInplaceWarp"),
    ],
)
def test_rows_that_the_page_does_not_contradict(messages, files):
    assert messages(files) == []


def test_every_function_is_named_where_the_other_rows_do_so(messages):
    files = api_list(title="aclnnWarp&aclnnInplaceWarp")
    for name in NAMES[:3]:
        both = f"aclnn{name}&aclnnInplace{name}"
        files[f"image/{name.lower()}/docs/aclnn{name}.md"] = api_page(name, title=both)
        files["list.md"] = edited(files["list.md"], (f"[aclnn{name}]", f"[{both}]"))
    [message] = messages(files)
    assert message.endswith("is about aclnnWarp and aclnnInplaceWarp")


def test_a_product_s_build_reports_only_its_own_column(project):
    project.write(api_list(f"{SURE} | -"), 'suppress_warnings = ["npu.signature-header"]')
    assert "list.md:9 list-row" in project.build("-t", "950", out="new").findings
    assert "list.md:9 list-row" not in project.build("-t", "910b", out="old").findings


def test_a_list_need_not_name_a_page_that_the_product_lacks(messages):
    files = api_list(name="")
    entry = "- [x](image/warp/docs/aclnnWarp.md)\n"
    marked = f'<!-- npu="950" id1 -->\n{entry}<!-- end id1 -->\n'
    files["README.md"] = edited(files["README.md"], (entry, marked))
    assert len(messages(files, "-t", "950")) == 1
    assert messages(files, "-t", "910b") == []


def test_a_page_that_the_menu_lacks_too_is_one_finding(project, check):
    files = operator_list("")
    project.write(files | {"README.md": edited(files["README.md"], ("- [warp](image/warp)\n", ""))})
    [found] = check().found
    assert {found["code"], found["also"][0]["code"]} == {"nav-missing", "list-missing"}
