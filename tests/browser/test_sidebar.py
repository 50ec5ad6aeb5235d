"""A sidebar that is too large to be shown whole, opened from disk."""

import shutil
from contextlib import closing

import pytest
from helpers import Project, served
from playwright.sync_api import expect

#: How a reader on a phone opens each theme's menu.
THEMES = {
    "furo": ".mobile-header .nav-overlay-icon",
    "pydata_sphinx_theme": "button.primary-toggle",
    "sphinx_rtd_theme": ".wy-nav-top i",
    "alabaster": "",
}
MARKUP = "<img src=x onerror=alert(1)></script>"
PAGES = {f"api/p{n:02}.md": f"# Page {n:02}" for n in range(80)}
SITE = {
    "README.md": "# Kit\n\nKit moves tensors.\n\n```\nrun\n```",
    "api/README.md": "# API\n\nText.",
    "guide/README.md": "# Guide\n\nText.",
    "guide/markup.md": f"# `{MARKUP}`",
    "guide/steps/README.md": "# Steps",
    "guide/steps/a #1 步骤.md": "# First step",
    "guide/steps/b.md": "# Old step\n\n## 产品支持情况\n\n- Ascend 950PR/Ascend 950DT：不支持",
    **PAGES,
}


@pytest.fixture(scope="module", params=THEMES)
def theme(request):
    return request.param


@pytest.fixture(scope="module")
def site(theme, browser, tmp_path_factory):
    conf = f"html_theme = {theme!r}\nlanguage = 'en'"
    built = Project(tmp_path_factory.mktemp("site")).write(SITE, conf).build("-W", "-t", "950")
    assert built.status == 0, built.stderr
    return built.out


def entry(page, name):
    return page.locator("li[class*=toctree-l]").get_by_role("link", name=name)


def arrow(page, name):
    return page.get_by_role("button", name=name, exact=True)


def test_an_arrow_opens_a_branch_without_loading_a_page(page, site):
    page.goto(start := (site / "api/p00.html").as_uri())
    expect(entry(page, "Steps")).to_have_count(0)
    arrow(page, "Guide").click()
    expect(entry(page, MARKUP)).to_be_visible()
    arrow(page, "Steps").click()
    expect(entry(page, "Old step")).to_have_attribute("data-mark", "unsupported")
    lefts = [entry(page, name).evaluate(TEXT_LEFT) for name in ("Guide", "Steps", "First step")]
    assert (page.url, lefts) == (start, sorted({*lefts}))
    entry(page, "First step").click()
    expect(page.get_by_role("main").locator("h1")).to_contain_text("First step")


TEXT_LEFT = "a => a.getBoundingClientRect().left + parseFloat(getComputedStyle(a).paddingLeft)"


def test_the_keyboard_opens_and_closes_branches(page, site):
    page.goto((site / "guide/markup.html").as_uri())
    entry(page, "Guide").focus()
    page.keyboard.press("Tab")
    expect(arrow(page, "Guide")).to_be_focused()
    for is_open in (False, True):
        page.keyboard.press("Enter")
        expect(arrow(page, "Guide")).to_have_attribute("aria-expanded", str(is_open).lower())
        expect(entry(page, "Steps")).to_be_visible(visible=is_open)


def test_more_gives_way_to_its_entries(page, site):
    page.goto(start := (site / "api/p40.html").as_uri())
    for first in ("Page 00", "Page 55"):
        entry(page, "25 more").first.press("Enter")
        expect(entry(page, first)).to_be_focused()
    expect(entry(page, "Page ")).to_have_text([f"Page {n:02}" for n in range(80)])
    assert page.url == start


@pytest.mark.parametrize("width", [1400, 390], ids=["desktop", "phone"])
def test_the_current_page_is_in_view(page, site, theme, width):
    if theme == "alabaster":
        pytest.skip("its sidebar scrolls with the page")
    page.set_viewport_size({"width": width, "height": 500})
    for number in ("00", "79"):
        page.goto((site / f"api/p{number}.html").as_uri())
        assert page.evaluate("scrollY") == 0
        if width < 1000:
            page.click(THEMES[theme])
        expect(entry(page, f"Page {number}")).to_be_in_viewport(ratio=0.9)


def test_without_its_data_an_arrow_leads_to_the_page(page, site, tmp_path):
    shutil.copytree(site, tmp_path / "site", ignore=shutil.ignore_patterns("_sidebar"))
    page.goto((tmp_path / "site/README.html").as_uri())
    arrow(page, "Guide").click()
    expect(entry(page, "Steps")).to_be_visible()
    assert page.url.endswith("guide/README.html")


def test_branches_with_dirhtml(page, project):
    built = project.write(SITE, "language = 'en'").build("-b", "dirhtml", "-t", "950")
    with served(built.out) as address:
        page.goto(f"{address}/api/p00/")
        arrow(page, "Guide").click()
        entry(page, "Steps").click()
        expect(page).to_have_url(f"{address}/guide/steps/README/")


def test_the_copy_button_shows_on_a_phone(browser, site):
    phone = {"has_touch": True, "is_mobile": True, "viewport": {"width": 800, "height": 390}}
    with closing(browser.new_context(**phone)) as context:
        page = context.new_page()
        page.goto((site / "README.html").as_uri())
        expect(page.locator("button.copybtn")).to_have_css("opacity", "1")
