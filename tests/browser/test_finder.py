"""The finder of operators, and a product's own page, in Chromium."""

import pytest
from helpers import Project, npu
from playwright.sync_api import expect

THEMES = ["furo", "pydata_sphinx_theme", "sphinx_rtd_theme", "alabaster"]
SIZES = [{"width": 1400, "height": 900}, {"width": 375, "height": 667}]
FILLER = "\n一段文字。\n" * 60


def operator(name, on_310p, dtypes):
    return f"""# {name}

## 产品支持情况

- Atlas A2 训练系列产品：支持
- Atlas 推理系列产品：{on_310p}

## 参数说明

| 参数名 | 输入/输出 | 数据类型 |
| --- | --- | --- |
| x | 输入 | {dtypes} |
{FILLER}
## 约束说明

- Atlas 推理系列产品：不支持BFLOAT16。
- Atlas A2 训练系列产品：别的限制。
{FILLER}"""


TREE = {
    "README.md": "# 算子库\n",
    "image/blur.md": operator("Blur", "支持", "FLOAT、BFLOAT16"),
    "image/crop.md": operator("Crop", "不支持", "FLOAT"),
    "loss/hinge.md": operator("Hinge", "支持", "INT8、BFLOAT16"),
}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("finder")).write(TREE)
    assert npu("build", project.src, project.root / "site").returncode == 0
    return (project.root / "site").as_uri()


def titles(page):
    return page.locator("table.npu-support tbody tr:visible a")


def test_a_products_finder_opens_with_what_it_supports(page, site):
    page.goto(f"{site}/310p/image/blur.html")
    page.click(".npu-switcher-matrix")
    assert page.url.startswith(f"{site}/310p/npu-support.html")
    expect(titles(page)).to_have_text(["Blur", "Hinge"])
    page.select_option("select[name=state]", "")
    page.reload()
    expect(titles(page)).to_have_text(["Blur", "Crop", "Hinge"])
    page.select_option("select[name=dtype]", "int8")
    titles(page).click()
    expect(page).to_have_url(f"{site}/310p/loss/hinge.html")


def test_another_product_is_looked_up_in_its_own_site(page, site):
    page.goto(f"{site}/310p/npu-support.html?category=image")
    expect(titles(page)).to_have_text(["Blur"])
    page.select_option("select[name=product]", "910b")
    expect(titles(page)).to_have_text(["Blur", "Crop"])
    assert page.url.startswith(f"{site}/910b/npu-support.html?")
    page.go_back()
    expect(page.locator("select[name=product]")).to_have_value("310p")


def test_a_dtype_counts_only_where_no_note_denies_it(page, site):
    page.goto(f"{site}/all/npu-support.html?dtype=bfloat16")
    expect(titles(page)).to_have_text(["Blur", "Hinge"])
    page.select_option("select[name=product]", "310p")
    expect(titles(page)).to_have_count(0)


def test_the_finder_fits_a_phone(page, site):
    page.set_viewport_size(SIZES[1])
    page.goto(f"{site}/310p/npu-support.html")
    expect(titles(page).first).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_the_keyboard_follows_a_struck_dtype_and_opens_a_fold(page, site):
    page.goto(f"{site}/310p/image/blur.html")
    page.locator("a:has(> del)").press("Enter")
    expect(page.get_by_text("不支持BFLOAT16")).to_be_in_viewport()
    expect(page.get_by_text("别的限制")).to_be_hidden()
    page.locator(".npu-other summary").press("Enter")
    expect(page.get_by_text("别的限制")).to_be_visible()


@pytest.mark.parametrize("theme", THEMES)
def test_the_notice_is_in_view_at_an_anchor_and_covers_no_heading(page, project, theme):
    built = project.write(TREE, f"html_theme = {theme!r}").build("-t", "310p")
    is_on_top = """(node) => {
        const { left, top, height } = node.getBoundingClientRect();
        return node.contains(document.elementFromPoint(left + 20, top + height / 2));
    }"""
    for size in SIZES:
        page.set_viewport_size(size)
        page.goto("about:blank")
        page.goto(f"{built.out.as_uri()}/image/crop.html#约束说明")
        for each in (page.locator(".npu-unsupported > p:last-child"), page.locator("#约束说明 h2")):
            expect(each).to_be_in_viewport(ratio=1)
            assert each.evaluate(is_on_top)
