"""The built site in Chromium. Without it these tests skip, except in CI."""

from urllib.parse import quote

import pytest
from helpers import Project, served
from playwright.sync_api import expect

THEMES = ["furo", "pydata_sphinx_theme", "sphinx_rtd_theme"]
WIDE_ROW = "<td>这一列的说明比较长，要够宽才能读得下去。</td>" * 10
PAGES = {
    "aclnnGlu": "计算门控线性单元。失败时返回161002。先调用两段式接口。",
    "aclnnGluBackward": "aclnnGlu的反向，与aclnnGlu配合使用。\n\n## aclnnGlu\n\n错误码：161002",
    "aclnnElu&aclnnInplaceElu": "在核函数中调用。",
    "搬运": "<table><tr><td>一次数据搬运操作</td></tr></table>\n\n```cpp\nrun(); // 核函数\n```",
    "数据": "数据很多，搬运很慢。不同于aclnnElu。",
    "wide": f"## 一\n\n<table><tr>{WIDE_ROW}</tr></table>\n\n## 二\n\n$$\n{'x+' * 200}y\n$$",
    **{f"page{n}": "正文" for n in range(60)},
}
MENU = "".join(f"  - [{name}]({quote(name)}.md)\n" for name in PAGES)
SITE = {
    "README.md": f"# 文档\n\n- [接口](api.md)\n{MENU}",
    "api.md": "# 接口",
    **{f"{name}.md": f"# {name}\n\n{text}" for name, text in PAGES.items()},
}


@pytest.fixture(scope="module", params=THEMES)
def site(request, browser, tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("site"))
    built = project.write(SITE, f"html_theme = {request.param!r}\nlanguage = 'zh_CN'").build("-W")
    assert built.status == 0, built.stderr
    return built.out


def search(page, base, query):
    page.goto(f"{base}/search.html?q={quote(query)}")
    expect(page.locator("#search-results .search-summary").last).not_to_be_empty()
    return page.locator("#search-results li > a").all_inner_texts()


@pytest.mark.parametrize(
    ("query", "titles"),
    [
        ("数据搬运", ["搬运"]),
        ("核函数", ["aclnnElu&aclnnInplaceElu", "搬运"]),
        ("161002", ["aclnnGlu", "aclnnGluBackward"]),
        ("两段式接口 161002", ["aclnnGlu"]),
        ("慢", ["数据"]),
        ("<img src=x onerror=alert(1)>", []),
    ],
)
def test_search_finds_every_page_with_the_string(page, site, query, titles):
    assert sorted(search(page, site.as_uri(), query)) == titles


@pytest.mark.parametrize(
    ("query", "title"), [("ACLNNGLU", "aclnnGlu"), ("aclnnElu", "aclnnElu&aclnnInplaceElu")]
)
def test_an_operators_own_page_comes_first(page, site, query, title):
    results = search(page, site.as_uri(), query)
    assert len(results) > 1
    assert results[0] == title


def test_served_results_have_summaries(page, site):
    with served(site) as address:
        search(page, address, "两段式接口")
        expect(page.locator("#search-results p.context")).to_contain_text("先调用两段式接口")


def test_the_sidebar_leads_to_every_page(page, site):
    page.goto((site / "README.html").as_uri())
    sidebar = page.locator(".sidebar-tree, .bd-sidenav, .wy-menu-vertical")
    sidebar.get_by_role("link", name="接口").click()
    sidebar.get_by_role("link", name="page20").click()
    expect(sidebar.locator("a.current")).to_have_text("page20")
    expect(sidebar.get_by_role("link", name="page30")).to_be_visible()
    sidebar.get_by_role("link", name="另有").last.click()
    sidebar.get_by_role("link", name="page59").click()
    expect(sidebar.locator("a.current")).to_have_text("page59")


@pytest.mark.parametrize("width", [1400, 390], ids=["desktop", "phone"])
def test_a_wide_table_scrolls_in_its_own_box(page, site, width):
    page.set_viewport_size({"width": width, "height": 900})
    page.goto((site / "wide.html").as_uri())
    measured = page.evaluate("""() => {
        let box = document.querySelector("table");
        while (!/auto|scroll/.test(getComputedStyle(box).overflowX)) box = box.parentElement;
        const right = (element) => element.getBoundingClientRect().right;
        return {
            scrolls: box.scrollWidth > box.clientWidth,
            inColumn: right(box) <= right(document.querySelector("section")) + 1,
            pageFits: document.documentElement.scrollWidth <= innerWidth,
            readable: document.querySelector("td").offsetWidth > 100,
        };
    }""")
    assert measured == {"scrolls": True, "inColumn": True, "pageFits": True, "readable": True}


def test_code_has_a_copy_button(page, site):
    page.goto((site / "搬运.html").as_uri())
    expect(page.locator("div.highlight button.copybtn")).to_have_count(1)
