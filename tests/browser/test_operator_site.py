"""A whole site of operators in Furo, on a phone and on a laptop."""

import re
from urllib.parse import quote

import pytest
from axe_playwright_python.sync_playwright import Axe
from helpers import Project, npu, served
from playwright.sync_api import expect
from samples import sharpen

OPERATOR = "image/sharpen/docs/aclnnSharpen.html"
COLUMNS = "参数名|输入/输出|描述|使用说明|数据类型|数据格式|维度(shape)|非连续Tensor"
ROW = "self（aclTensor*）|输入|" + "进行计算的输入张量。" * 5 + "|" + "支持空Tensor，维度一致。" * 8
ROW += "|FLOAT32、FLOAT16、BFLOAT16|ND|-|√"
FILLER = "正文。\n\n" * 90
SUPPORT = "## 产品支持情况\n\n- Atlas A2：支持\n- Atlas 推理系列产品：{}\n"
SUPPORT += "- Kirin X90：支持\n- Kirin 9030：支持\n"
SUPPORT += "- Atlas A3：支持\n- Ascend 950PR：支持\n- Atlas 训练系列产品：支持\n\n"
ONLY = '<!-- npu="910b" -->\n{}\n<!-- end -->\n'
FILES = {
    "README.md": "# 算子库\n\n这是一个提供图像处理算子的库。",
    "README_en.md": "# Operators\n\nThis is a library of operators for the processing of images.",
    "table.md": f"# 表\n\n|{COLUMNS}|\n{'|-' * 8}|\n" + f"|{ROW}|\n" * 4,
    "huge.md": "# 大表\n\n|产品|"
    + "列|" * 30
    + "\n"
    + "|-" * 31
    + "|\n"
    + ("|名字|" + "float16|" * 30 + "\n") * 60,
    "math.md": "# 公式\n\n$$\nf=\\begin{cases}1&a\\\\2&b\\\\3&c\\end{cases}\n$$\n\n$$\n"
    + "x+" * 150
    + "y\n$$\n",
    "long.md": f"# 长页\n\n{FILLER}## 一\n\n{FILLER}"
    + ONLY.format(f"## 二\n\n{FILLER}")
    + f"## 三\n\n{FILLER}",
    "only.md": f"---\nnpu: 910b\n---\n# 专有\n\n{FILLER}## 节\n\n{FILLER}",
    "list.md": "# 列表\n\n- 甲\n" + ONLY.format("- " + "很长的一项。" * 40),
    "hit.md": f"# 故障处理\n\n{SUPPORT.format('支持')}## 现象\n\n{FILLER}"
    "创建通信域时等待超时，请检查网络。",
    "hit_en.md": "# Troubleshooting\n\nThe network is slow, see E123.",
    "code.md": "# 错误码\n\nE123表示网络故障。",
    "empty.md": "# 网络",
    "network.md": "# 网络配置\n\n配置网络的地址，然后检查网络。",
    **{
        f"ops/{name}.md": f"# {name}\n\n{SUPPORT.format('不支持')}"
        for name in (f"aclnnUpsampleNearest{n}" for n in range(20))
    },
}
SIZES = pytest.mark.parametrize("width", [390, 1366], ids=["phone", "laptop"])


@pytest.fixture(scope="module")
def root(browser, tmp_path_factory):
    files = sharpen(("数据类型与self一致。", "数据类型与gradOut一致。")) | FILES
    project = Project(tmp_path_factory.mktemp("operators")).write(files, "npu_coverage = True")
    done = npu(
        "build", project.src, project.root / "out", "-t", "910b,310p,all", "--download", "llms"
    )
    assert done.returncode == 0, done.stderr
    return project.root / "out"


@pytest.fixture
def visit(page, root):
    with served(root) as address:

        def go(name, width=1366):
            page.set_viewport_size({"width": width, "height": 800})
            page.goto(f"{address}/{name}")

        yield go


def choose(page, product):
    page.click(".npu-switcher summary")
    page.click(f".npu-switcher a[data-product='{product}']")


def scroll_to(page, selector):
    page.locator(selector).evaluate("element => element.scrollIntoView({behavior: 'instant'})")


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


@pytest.mark.parametrize("width", [1280, 1366, 1920])
def test_a_parameter_table_fits_a_laptop(page, visit, width):
    visit("910b/table.html", width)
    expect(page.locator("th", has_text="非连续Tensor")).to_be_in_viewport(ratio=1)
    expect(page.locator(".npu-scrolls")).to_have_count(0)


def test_on_a_phone_each_parameter_is_a_block(page, visit):
    visit("910b/table.html", 390)
    cells = page.locator("tbody tr").first.locator("td:visible")
    expect(cells).to_have_count(7)
    assert len({cell.bounding_box()["x"] for cell in cells.all()}) == 1
    assert cells.nth(4).evaluate("td => getComputedStyle(td, '::before').content") == '"数据类型"'
    assert fits(page)


@SIZES
def test_a_table_that_cannot_fit_keeps_its_names_and_its_header(page, visit, width):
    visit("910b/huge.html", width)
    expect(page.locator(".npu-more-after")).to_have_count(1)
    page.locator(".npu-box").evaluate("box => box.scrollTo(9999, 400)")
    expect(page.locator(".npu-more-after")).to_have_count(0)
    expect(page.locator("thead th").last).to_be_in_viewport()
    name, box = (page.locator(each).first.bounding_box() for each in ("td", ".npu-box"))
    assert name["x"] == pytest.approx(box["x"], abs=2)
    assert fits(page)


@SIZES
def test_formulas_have_the_sites_own_font_and_show_their_overflow(page, visit, width):
    with page.expect_response(re.compile("STIXTwoMath")) as font:
        visit("910b/math.html", width)
    assert font.value.ok
    page.evaluate("document.fonts.ready")
    assert page.locator("mo", has_text="{").bounding_box()["height"] > 50
    expect(page.locator(".npu-more-after")).to_have_count(1)
    assert page.locator("math").last.bounding_box()["x"] >= 0


@SIZES
def test_an_operator_page_says_what_was_checked_and_what_failed(page, visit, width):
    visit(f"910b/{OPERATOR}", width)
    expect(page.locator(".npu-checked summary")).to_contain_text(
        "已针对 910b 校验，依据：头文件、算子代码"
    )
    expect(page.locator("tr:has(a.npu-mark)")).to_contain_text("gradOut")
    page.click("a.npu-mark")
    expect(page.locator(":target")).to_contain_text("正文提到 gradOut，但没有这个参数")
    expect(page.locator(":target a").first).to_have_text("aclnnSharpen")
    assert fits(page)


@SIZES
def test_the_coverage_page(page, visit, width):
    visit("910b/README.html", width)
    page.click(".npu-coverage-link a")
    titles = page.locator("#pages tbody tr:visible a")
    page.select_option("select[name=state]", "failed")
    expect(titles).to_have_text(["aclnnSharpen"])
    page.fill("input[name=words]", "nothing")
    expect(page.locator("#failed li:visible")).to_have_count(0)
    assert not re.search(r"\b(?:the|no|is)\b", page.inner_text("#unchecked"))
    choose(page, "310p")
    expect(page).to_have_url(re.compile(r"310p/npu-coverage\.html\?words=nothing"))


@SIZES
def test_the_switcher_is_in_reach_and_keeps_the_section(page, visit, width):
    visit("310p/long.html", width)
    scroll_to(page, "#三")
    expect(page.locator(".npu-switcher summary")).to_be_in_viewport()
    expect(page.locator(".npu-switcher summary")).to_contain_text("310p")
    choose(page, "910b")
    expect(page.locator("#三 h2")).to_be_in_viewport()
    scroll_to(page, "#二")
    choose(page, "310p")
    expect(page.locator("#一 h2")).to_be_in_viewport()
    expect(page.locator(".npu-switcher-notice")).to_be_in_viewport()
    choose(page, "910b")
    expect(page.locator("#二 h2")).to_be_in_viewport()


@SIZES
def test_a_round_trip_through_a_chip_that_lacks_the_page(page, visit, width):
    visit("910b/only.html", width)
    scroll_to(page, "#节")
    choose(page, "310p")
    expect(page.locator(".npu-switcher-notice")).to_contain_text("专有")
    choose(page, "910b")
    expect(page.locator("#节 h2")).to_be_in_viewport()


@SIZES
def test_a_chips_pages_and_the_matrix_lead_to_each_other(page, visit, width):
    visit("310p/ops/aclnnUpsampleNearest1.html", width)
    expect(page.locator(".sidebar-tree a.npu-lacking")).to_have_count(20)
    page.click(".npu-switcher-matrix")
    expect(page.locator("select[name=product]")).to_have_value("310p")
    name = page.locator("tbody th a", has_text="aclnnUpsampleNearest9")
    expect(name).to_be_hidden()
    page.select_option("select[name=state]", "")
    name.scroll_into_view_if_needed()
    assert name.bounding_box()["height"] < 60
    expect(page.locator("thead th").first).to_be_in_viewport()
    name.click()
    expect(page).to_have_url(re.compile(r"310p/ops/aclnnUpsampleNearest9\.html"))
    visit("910b/ops/aclnnUpsampleNearest1.html")
    expect(page.locator("a.npu-lacking")).to_have_count(0)


@SIZES
def test_the_landing_page_has_the_summary_and_the_languages(page, visit, root, width):
    visit("", width)
    expect(page.locator(".npu-hero")).to_have_text("算子库 这是一个提供图像处理算子的库。")
    page.click("a[hreflang=en]")
    expect(page.locator(".npu-hero")).to_contain_text("This is a library")
    page.click("a.npu-card[data-product='310p']")
    expect(page.locator(".npu-switcher summary")).to_contain_text(
        "Product: Atlas inference products"
    )
    assert "](310p/llms.txt)" in (root / "llms.txt").read_text("utf-8")


@SIZES
def test_a_long_item_shows_its_products_all_along(page, visit, width):
    visit("all/list.html", width)
    expect(page.locator("li.npu-when")).to_have_css("border-left-width", "2px")


def search(page, visit, query, name="search", width=1366):
    visit(f"910b/{name}.html?q={quote(query)}", width)
    expect(page.locator(".search-summary")).not_to_be_empty()
    return page.locator("ul.search > li > a").all_inner_texts()


@SIZES
def test_a_result_opens_at_its_hit_in_any_tab(page, visit, width):
    assert search(page, visit, "通信域超时", width=width) == ["故障处理"]
    expect(page.locator("p.context .highlighted")).to_have_text(["通信域", "超时"])
    expect(page.locator("p.context")).not_to_contain_text("支持")
    address = page.locator("ul.search a").evaluate("link => link.href")
    for _ in range(2):
        page.goto("about:blank")
        page.goto(address)
        expect(page.locator("article .highlighted").first).to_be_in_viewport()


def test_the_ranking(page, visit):
    found = search(page, visit, "网络")
    assert (found[0], len(found)) == ("网络配置", 4)
    assert search(page, visit, "怎么配置网络")[0] == "网络配置"


def test_each_language_has_its_own_results(page, visit):
    assert search(page, visit, "E123") == ["错误码"]
    visit("910b/hit_en.html")
    page.fill(".sidebar-search", "E123")
    page.keyboard.press("Enter")
    expect(page.locator("ul.search > li > a")).to_have_text(["Troubleshooting"])
    expect(page.locator("#search-results h2")).to_have_text("Search Results")


@pytest.mark.parametrize(("width", "scheme"), [(390, "dark"), (1366, "light")])
def test_axe_finds_no_serious_fault_in_what_we_add(page, visit, width, scheme):
    page.emulate_media(color_scheme=scheme)
    names = (
        "",
        f"910b/{OPERATOR}",
        "910b/npu-coverage.html",
        "all/npu-support.html",
        "310p/huge.html",
    )
    for name in (*names, "all/list.html", "910b/math.html"):
        visit(name, width)
        page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
        ours = {"include": ["[class*=npu-]"], "exclude": [".highlight"]}
        found = Axe().run(page, context=ours).response["violations"]
        serious = [each for each in found if each["impact"] in {"serious", "critical"}]
        assert [(name, each["id"], each["nodes"][0]["html"]) for each in serious] == []
