"""What a switch of product keeps, what the site remembers, and where the switcher floats."""

import pytest
from helpers import Project, npu
from playwright.sync_api import expect

THEMES = ["furo", "pydata_sphinx_theme", "sphinx_rtd_theme", "alabaster"]
SIZES = pytest.mark.parametrize("width", [390, 1366], ids=["phone", "laptop"])


def text(name, count):
    return "".join(f"{name}{n}号。{'这一段的文字要排满整行。' * 6}\n\n" for n in range(count))


def only(product, passage):
    return f'<!-- npu="{product}" -->\n{passage}<!-- end -->\n\n'


def rows(name, count):
    return "".join(f"|{name}{n}号|" + "float16|" * 30 + "\n" for n in range(count))


FILES = {
    "README.md": "# 算子库\n\n这是一个提供图像处理算子的库。",
    "README_en.md": "# Operators\n\nThis is a library of operators for the processing of images.",
    "long.md": f"# 长页\n\n## 一\n\n{text('甲', 15)}{only('910b', text('乙', 30))}{text('丙', 20)}"
    f"{only('910b', text('丁', 1))}{text('戊', 20)}"
    f"## 表\n\n|产品|{'列|' * 30}\n{'|-' * 31}|\n"
    f"{only('910b', rows('前', 9)).strip()}\n{rows('行', 70)}\n"
    f"## 二\n\n{text('己', 20)}{only('910b', text('庚', 20))}",
    "tight.md": f"# 窄表\n\n|值|含义|\n|-|-|\n|`{'LONG_' * 8}NAME`|没有错误|\n",
    "only.md": f"---\nnpu: 910b\n---\n# 专有\n\n{text('甲', 40)}",
}
#: The texts that lie under the floating switcher, of those that nothing else hides.
COVERED = """() => {
    const tab = document.querySelector(".npu-switcher summary").getBoundingClientRect();
    const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
    const [range, covered] = [new Range(), []];
    for (let node; (node = walker.nextNode()); ) {
        if (!node.data.trim() || node.parentElement.closest(".npu-switcher")) continue;
        range.selectNode(node);
        for (const line of range.getClientRects()) {
            const [left, right] = [Math.max(line.left, tab.left), Math.min(line.right, tab.right)];
            const [top, bottom] = [Math.max(line.top, tab.top), Math.min(line.bottom, tab.bottom)];
            const there = document.elementsFromPoint((left + right) / 2, (top + bottom) / 2);
            const overlaps = left < right && top < bottom;
            if (overlaps && there.includes(node.parentElement)) covered.push(node.data);
        }
    }
    return covered;
}"""


@pytest.fixture(scope="module", params=THEMES)
def site(request, browser, tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("place"))
    project.write(FILES, f"html_theme = {request.param!r}")
    done = npu("build", project.src, project.root / "out", "-t", "910b,310p,all")
    assert done.returncode == 0, done.stderr
    return (project.root / "out").as_uri()


def paragraph(page, name):
    return page.locator("section p", has_text=f"{name}号")


def read(page, address, name, width=1366, top=100):
    """Opens the page, and scrolls the paragraph to that height."""
    page.set_viewport_size({"width": width, "height": 800})
    page.goto(address)
    expect(page.locator(".npu-switcher")).to_be_attached()
    page.wait_for_timeout(100)
    paragraph(page, name).evaluate(
        """(p, top) => {
            p.scrollIntoView({block: "center", behavior: "instant"});
            scrollBy({top: p.getBoundingClientRect().top - top, behavior: "instant"});
        }""",
        top,
    )
    expect(page.locator("nav.npu-floating")).to_be_attached()


def choose(page, product):
    page.locator(".npu-switcher summary").press("Enter")
    page.locator(f".npu-switcher a[data-product='{product}']").press("Enter")
    page.wait_for_url(f"**/{product}/**")
    expect(page.locator(".npu-switcher")).to_be_attached()
    page.wait_for_timeout(100)


def height(page, name):
    return pytest.approx(paragraph(page, name).bounding_box()["y"], abs=2)


@SIZES
@pytest.mark.parametrize("name", ["丙5", "行40", "己19"], ids=["prose", "table", "end"])
def test_the_paragraph_keeps_its_height(page, site, name, width):
    read(page, f"{site}/910b/long.html", name, width)
    for product in "310p", "all", "910b":
        choose(page, product)
        assert height(page, name) == 100
        expect(paragraph(page, name)).to_be_in_viewport()
        expect(page.locator(".npu-switcher-notice")).to_have_count(0)
        assert "npu-place" not in page.url


def test_more_text_above(page, site):
    read(page, f"{site}/310p/long.html", "戊5")
    choose(page, "910b")
    assert height(page, "戊5") == 100


def test_the_next_paragraph_stands_in_for_one_that_is_lacking(page, site):
    read(page, f"{site}/910b/long.html", "丁0", top=100)
    before = paragraph(page, "戊0").bounding_box()["y"]
    choose(page, "310p")
    assert height(page, "戊0") == before


@SIZES
def test_a_passage_that_is_lacking_is_noted_in_its_place(page, site, width):
    read(page, f"{site}/910b/long.html", "乙6", width)
    choose(page, "310p")
    expect(paragraph(page, "甲14")).to_be_in_viewport()
    expect(page.locator("p:has-text('甲14号') + .npu-switcher-notice")).to_be_in_viewport()
    choose(page, "910b")
    assert height(page, "乙6") == 100


def test_the_highlight_stays_until_it_is_dismissed(page, site):
    read(page, f"{site}/910b/long.html?highlight=甲3号", "戊5")
    choose(page, "310p")
    expect(page.locator("section .highlighted")).to_have_text(["甲3号"])
    assert height(page, "戊5") == 100
    page.keyboard.press("Escape")
    choose(page, "910b")
    expect(page.locator(".highlighted")).to_have_count(0)


def test_both_outlast_a_product_that_lacks_the_page(page, site):
    read(page, f"{site}/910b/only.html?highlight=甲3号", "甲20")
    choose(page, "310p")
    choose(page, "910b")
    expect(page.locator("section .highlighted")).to_have_text(["甲3号"])
    assert height(page, "甲20") == 100


def test_a_new_tab_has_the_place_too(page, site):
    read(page, f"{site}/910b/long.html", "戊5")
    page.click(".npu-switcher summary")
    page.hover("a[data-product='310p']")
    address = page.get_attribute("a[data-product='310p']", "href")
    page.goto("about:blank")
    page.goto(address)
    expect(paragraph(page, "戊5")).to_be_in_viewport()


def test_a_damaged_address_opens_the_page(page, site):
    page.goto(f"{site}/910b/long.html?npu-place=<b>_x._&highlight=号#%")
    expect(page.locator(".npu-switcher")).to_be_visible()
    expect(page.locator("section h1")).to_be_in_viewport()


def test_a_table_that_only_just_overflows_comes_to_rest(page, site):
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(f"{site}/910b/tight.html")
    page.wait_for_timeout(200)
    changes = """frame => new Promise(done => {
        new MutationObserver(() => done(true)).observe(frame, {attributes: true});
        setTimeout(done, 200, false);
    })"""
    assert not page.locator(".npu-frame").evaluate(changes)


def test_the_language_is_remembered(page, site):
    page.goto(f"{site}/index.html")
    page.click("a.npu-card[data-product='310p']")
    page.click(".npu-switcher-bar a[hreflang=en]")
    page.goto(f"{site}/index.html", wait_until="commit")
    expect(page).to_have_url(f"{site}/310p/README_en.html")
    page.goto(f"{site}/310p/README.html")
    expect(page.locator("a[hreflang=en]")).to_have_text("You last chose English.")
    page.goto(f"{site}/index-en.html#products")
    page.click("a[hreflang=zh-CN]")
    expect(page).to_have_url(f"{site}/index.html#products")
    page.goto(f"{site}/index.html", wait_until="commit")
    expect(page).to_have_url(f"{site}/310p/README.html")
    page.goto(f"{site}/index-en.html", wait_until="commit")
    expect(page).to_have_url(f"{site}/310p/README_en.html")


@pytest.mark.parametrize("width", [320, 390, 800, 1100, 1366, 1920])
def test_the_floating_switcher_covers_no_text(page, site, width):
    for product, name in ("910b", "丙5"), ("all", "行40"):
        read(page, f"{site}/{product}/long.html", name, width)
        tab = page.locator(".npu-switcher summary")
        expect(tab).to_be_in_viewport(ratio=1)
        assert page.evaluate(COVERED) == []
        # Read the Docs has its flyout in the lower right corner.
        assert tab.bounding_box()["y"] + tab.bounding_box()["height"] < 400
        tab.click()
        expect(page.locator(".npu-switcher > ul")).to_be_in_viewport(ratio=1)
