"""What a search shows in a product's site, and where its results open."""

import re
from contextlib import closing
from urllib.parse import quote

import pytest
from axe_playwright_python.sync_playwright import Axe
from helpers import Project, npu
from playwright.sync_api import expect

THEMES = ["furo", "pydata_sphinx_theme", "sphinx_rtd_theme", "alabaster"]
FILLER = "".join(f"这是第{n}段正文。\n\n" for n in range(60))
SUPPORT = "{} 产品支持情况\n\n- Atlas A2：{}\n\n"
TITLE = '<img src=x onerror="throw 1">'


def operator(name, purpose, support="支持"):
    return (
        f"# {name}\n\n[查看源码](https://example.com)\n\n{SUPPORT.format('##', support)}"
        f"## 功能说明\n\n{purpose}\n\n{FILLER}## {name}\n\n"
        "|参数名|输入/输出|描述|\n|-|-|-|\n|stream|输入|指定执行任务的队列。|\n"
    )


FILES = {
    "README.md": "# 算子库\n\n这是一个提供图像处理算子的库。",
    "README_en.md": "# Operators\n\nThis is a library of operators, with a codec.",
    "aclnnZoom.md": operator("aclnnZoom", "调整图像的大小。其余不变。"),
    "aclnnZoomGrad.md": operator("aclnnZoomGrad", "zoom的反向。" + "见zoom。" * 9),
    "aclnnZoomBackward.md": operator("aclnnZoomBackward", "zoom的反向传播。"),
    "a/b/aclnnZoomNearestExact.md": operator("aclnnZoomNearestExact", "取最近的一点。"),
    "aclnnZoomAA.md": operator("aclnnZoomAA", "zoom并且抗锯齿。", "不支持"),
    "list.md": "# 列表\n\n这里提到了aclnnZoomAA这个接口。",
    "links.md": "# 目录\n\n- [aclnnWarpAA](aclnnWarpAA.md)",
    "aclnnWarpAA.md": operator("aclnnWarpAA", "扭曲一幅图像。", "不支持"),
    "notes.md": "# 注意\n\n本页有一些注意事项。\n\n```{raw} html\n"
    "<p>数据类型支持<del>uint4</del>。</p>"
    '<details class="npu-other"><summary>其他</summary><p>另一产品的uint4很慢。</p></details>\n```',
    "many.md": "# 内存\n\n"
    + "".join(
        f"## {name}\n\n{SUPPORT.format('###', says)}### 功能说明\n\n{text}\n\n"
        for name, says, text in [
            ("rtTake", "不支持", "大页内存由此申请，大页很大。"),
            ("rtGive", "支持", "释放申请过的内存。"),
        ]
    ),
    "pool.md": "# 池\n\n池是一种常见的结构。\n\n## 其他\n\n"
    f"{'很长的铺垫，' * 50}也可以用大页，{'很长的补充，' * 50}完。",
    "math.md": "# 公式\n\n前一句无关。斜率是 $\\frac{a}{b}$ 乘以 $k$ 的积。后一句无关。\n\n"
    "$$\n\\sqrt{斜率}\n$$\n\n## 坏的\n\n截距写作 \\mathrm{b} 的形式。\n\n$$\n\\left( 截距\n$$\n",
    "codes.md": "# 返回码\n\n本页列出所有的返回码。\n\n|名称|值|说明|\n|-|-|-|\n"
    "|ERR_NULL|7001|传入了空指针。|\n|ERR_TYPE|7002|数据类型有误。|\n|ERR_REST|7003|FLOAT16、INT8。|\n\n"
    "## 示例\n\n```c\nlaunch_kernel(1);\n```\n",
    "far.md": f"# 远处\n\n{FILLER * 3}## 排查\n\n{FILLER}链路抖动时请重试。\n\n{FILLER}"
    "## 大表\n\n|产品|" + "列|" * 30 + "\n" + "|-" * 31 + "|\n"
    + "".join(f"|名{n}|" + "float16|" * 29 + f"cell{n}x|\n" for n in range(60))
    + f"\n{FILLER}",
    "codec.md": "# " + TITLE.replace("<", "\\<") + "\n\n这里的codec只有中文的说明，另见muxer。",
    "setup.md": "# 安装\n\n请先安装codec以及driver。",
    "setup_en.md": "# Setup\n\nIt is easy. Install the codec, e.g. with the driver. Then restart.",
}  # fmt: skip


def build(tmp_path_factory, conf):
    project = Project(tmp_path_factory.mktemp("search")).write(
        FILES, f"smartquotes = False\n{conf}"
    )
    done = npu("build", project.src, project.root / "out", "-t", "910b")
    assert done.returncode == 0, done.stderr
    return (project.root / "out/910b").as_uri()


@pytest.fixture(scope="module", params=THEMES)
def site(request, browser, tmp_path_factory):
    return build(tmp_path_factory, f"html_theme = {request.param!r}")


def search(page, site, query, name="search"):
    page.goto(f"{site}/{name}.html?q={quote(query)}")
    expect(page.locator("#search-results .search-summary")).not_to_be_empty()
    return page.locator("ul.search > li > a").all_inner_texts()


def test_supported_pages_come_first_and_forward_before_backward(page, site):
    found = search(page, site, "Zoom")
    assert found[:2] == ["aclnnZoom", "aclnnZoomNearestExact"]
    assert sorted(found[2:4]) == ["aclnnZoomBackward", "aclnnZoomGrad"]
    assert found[4:] == ["列表", "aclnnZoomAA"]
    expect(page.locator("li:has(> .npu-search-lacking) > a")).to_have_text(["aclnnZoomAA"])
    expect(page.locator(".npu-search-lacking")).to_have_text("不支持")
    assert search(page, site, "zoom 反向")[0] in {"aclnnZoomBackward", "aclnnZoomGrad"}


def test_an_unsupported_page_that_is_asked_for_by_name_is_the_answer(page, site):
    assert search(page, site, "aclnnZoomAA") == ["aclnnZoomAA", "列表"]
    expect(page.locator("ul.search > li").first).to_contain_text("不支持")


def test_a_list_of_links_does_not_push_an_unsupported_page_down(page, site):
    assert search(page, site, "warp") == ["aclnnWarpAA", "目录"]


def test_an_unsupported_api_among_many_says_so(page, site):
    assert search(page, site, "大页") == ["池", "内存"]
    expect(page.locator("li:has(> .npu-search-lacking) > a")).to_have_text(["内存"])
    assert search(page, site, "rtGive") == ["内存"]
    expect(page.locator(".npu-search-lacking")).to_have_count(0)


def test_an_operator_opens_at_its_top(page, site):
    search(page, site, "aclnnZoom")
    expect(page.locator("p.context").first).to_have_text("调整图像的大小。")
    page.locator("ul.search a").first.click()
    expect(page.locator("h1 .highlighted")).to_be_in_viewport()
    page.wait_for_timeout(200)
    assert page.evaluate("[scrollY, location.hash]") == [0, ""]


@pytest.mark.parametrize(
    ("query", "snippet"),
    [
        ("斜率", "斜率是 … 乘以 k 的积。"),
        ("截距", "前一句无关。"),
        ("uint4", "本页有一些注意事项。"),
        ("7002", "数据类型有误。"),
        ("7003", "本页列出所有的返回码。"),
        ("launch_kernel", "本页列出所有的返回码。"),
        ("也可以用", re.compile("^…(很长的铺垫，)+也可以用大页，(很长的补充，)+…$")),
    ],
)
def test_a_snippet_is_a_sentence(page, site, query, snippet):
    search(page, site, query)
    expect(page.locator("p.context")).to_have_text(snippet)


def test_a_snippet_has_no_tex_with_mathjax_either(page, tmp_path_factory):
    search(page, build(tmp_path_factory, "html_math_renderer = 'mathjax'"), "斜率")
    expect(page.locator("p.context")).to_have_text("斜率是 … 乘以 … 的积。")


@pytest.fixture(scope="module")
def smooth(launch):
    """The other tests' browser does not scroll smoothly, and so never passes a hit."""
    with closing(launch()) as own:
        yield own.new_page()


@pytest.mark.parametrize("width", [390, 1366], ids=["phone", "laptop"])
@pytest.mark.parametrize("query", ["链路抖动", "cell45x"])
def test_the_jump_ends_at_the_hit(smooth, site, query, width):
    smooth.set_viewport_size({"width": width, "height": 800})
    search(smooth, site, query)
    smooth.click("ul.search a")
    hit = smooth.locator("section .highlighted")
    expect(hit).to_be_in_viewport()
    smooth.wait_for_timeout(1000)
    assert hit.bounding_box()["y"] == pytest.approx(800 / 3, abs=2)
    assert hit.evaluate(
        "hit => { const {x, y} = hit.getBoundingClientRect();"
        " return document.elementFromPoint(x + 5, y + 5) === hit }"
    )


def test_english_search_offers_what_is_only_in_chinese(page, site):
    assert search(page, site, "muxer", "search-en") == [TITLE]
    expect(page.locator(".npu-search-other")).to_have_text("Only pages in Chinese match.")
    assert search(page, site, "driver", "search-en") == ["Setup"]
    expect(page.locator("p.context")).to_have_text("Install the codec, e.g. with the driver.")
    expect(page.locator(".npu-search-other")).to_have_count(0)
    assert sorted(search(page, site, "codec", "search-en")) == ["Operators", "Setup"]
    offer = page.locator(".npu-search-other summary")
    expect(offer).to_have_text("More results, only in Chinese: 1")
    offer.press("Enter")
    expect(page.locator(".npu-search-other li[lang=zh-CN] > a")).to_have_text([TITLE])
    search(page, site, "restart")
    expect(page.locator(".npu-search-other")).to_have_text("只有英文页面符合搜索条件。")


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_axe_finds_no_fault_in_the_marks(page, site, scheme):
    page.emulate_media(color_scheme=scheme)
    for query in "zoom", "codec":
        search(page, site, query, "search-en")
        ours = {"include": [".npu-search-lacking", ".npu-search-other"]}
        assert Axe().run(page, context=ours).response["violations"] == []
