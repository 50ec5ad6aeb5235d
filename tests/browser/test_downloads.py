"""Downloads from a server that sends no charset."""

import pytest
from helpers import Project, npu, served
from playwright.sync_api import expect

SITE = {
    "README.md": "# 算子库 / Kit\n\n这是一个提供图像处理算子的库。",
    "plain.md": "# 缩放\n\n双线性插值。",
    "marked.md": '# 裁剪\n\n按区域裁剪。<!-- npu="910b" -->仅限整数。<!-- end -->',
}


@pytest.fixture(scope="module")
def address(browser, tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("site")).write(SITE)
    done = npu("build", project.src, project.root / "out", "-t", "910b", "--download", "zip,llms")
    assert done.returncode == 0, done.stderr
    with served(project.root / "out") as found:
        yield found


@pytest.mark.parametrize(
    ("file", "start"),
    [
        ("llms.txt", "# 算子库"),
        ("910b/llms.txt", "# 算子库"),
        ("910b/_sources/plain.md.txt", "# 缩放"),
        ("910b/_sources/marked.md.txt", "# 裁剪"),
    ],
)
def test_text_is_read_as_utf8(page, address, file, start):
    assert page.goto(f"{address}/{file}").headers["content-type"] == "text/plain"
    assert page.evaluate("document.characterSet") == "UTF-8"
    assert page.inner_text("pre").startswith(start)


def test_a_zip_is_saved_under_the_project_and_the_product(page, address):
    page.goto(f"{address}/#products")
    link = page.get_by_role("link", name="ZIP")
    expect(link).to_have_attribute("href", "910b/docs-910b.zip")
    with page.expect_download() as started:
        link.click()
    assert started.value.suggested_filename == "算子库-Kit-910b.zip"
