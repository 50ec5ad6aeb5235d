"""The file of `sphinx-npu diff --html`, in Chromium."""

from base64 import b64decode

import pytest
from axe_playwright_python.sync_playwright import Axe
from helpers import PNG, Project, commit, edited, npu
from playwright.sync_api import expect

ROWS = "".join(f"| p{n} | 输入 | 第{n}个参数 | FLOAT | ND | 1-8 |\n" for n in range(20))
CODE = "".join(f"int line{n} = {n};\n" for n in range(40))
STEPS = "".join(f"{n}. Step {n} of the way.\n" for n in range(1, 13))
OPERATOR = f"""# Blur

{"A paragraph that stays as it is, far from any change. " * 6}

## Formula

$$y = \\frac{{x}}{{2}}$$

## Parameters

| Name | Direction | Meaning | Dtype | Format | Rank |
| --- | --- | --- | --- | --- | --- |
{ROWS}
## Example

```cpp
{CODE}```

## Steps

{STEPS}
See [the guide](same1.md). ![Flow](flow.png)
"""
CHIPS = """# Chips

<!-- npu="950" id1 -->
Eight cores.
<!-- end id1 -->

<!-- npu="A3,910b" id2 -->
Two cores.
<!-- end id2 -->
"""
#: Every address is a file that does not exist, or a name that is reserved for examples.
ACTIVE = """# Active

<script>document.title = "ran"</script>

<img src="missing.png" onerror="document.title = 'ran'"> ![](https://h.example/a.png)
<a href="javascript:document.title='ran'">Link</a> ![Outside](../../outside.png) ![](linked.png)

<form action="https://h.example/"><input autofocus onfocus="document.title = 'ran'"></form>

<style>body { display: none }</style>

<iframe src="https://h.example/"></iframe><meta http-equiv="refresh" content="0;url=gone.html">

<svg onload="document.title = 'ran'"></svg> <p style="position: fixed" class="far">Styled</p>

</details></section></main><npu-formula>\\text{&lt;img src=x&gt;}</npu-formula>

$\\text{</math><img src=x>}$ and `</code><script>`

```{note} <img src=x>
A **note**.
```
"""
OLD = {
    "README.md": "# Operators\n",
    "blur.md": OPERATOR,
    "chips.md": CHIPS,
    "comment.md": "# Comment\n\n<!-- one -->\n",
    "flow.png": PNG,
    "gone.md": "# Gone\n\nFarewell.\n",
    **{f"same{n}.md": f"# Same {n}\n\nNumber {n} takes FLOAT.\n" for n in range(3)},
}
NEW = {
    "active<img src=x>.md": ACTIVE,
    "blur.md": edited(
        OPERATOR,
        ("{2}", "{3}"),
        ("第10个参数 | FLOAT", "第10个张量 | FLOAT"),
        ("line20 = 20", "line20 = 99"),
        ("Step 11 of", "Step 11 on"),
        ("same1", "same2"),
    ),
    "chips.md": edited(CHIPS, ("Eight", "Nine"), ("Two", "Three")),
    "comment.md": "# Comment\n\n<!-- two -->\n",
    "flow.png": PNG + b"new",
    **{name: text.replace("FLOAT", "HALF") for name, text in OLD.items() if "same" in name},
}


@pytest.fixture(scope="module")
def changed(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("diff") / "repository")
    project.root.mkdir(exist_ok=True)
    project.write(OLD, "language = 'en'\nnpu_forge = True")
    commit(project.root)
    project.write(NEW)
    (project.src / "gone.md").unlink()
    (outside := project.root.parent / "outside.png").write_bytes(PNG)
    (project.src / "linked.png").symlink_to(outside)
    file = project.root.parent / "diff.html"
    done = npu("diff", "--since", "HEAD", "--html", file, project.src)
    assert done.returncode == 0, done.stderr
    return project, file


@pytest.fixture
def entry(page, changed):
    page.goto(changed[1].as_uri())
    return lambda title: page.locator(".entry", has=page.locator("h3", has_text=title))


def test_the_changed_words_are_marked_in_the_rendered_page(entry):
    blur = entry("blur.md")
    expect(blur.locator(".old td del")).to_have_text(["参数"])
    expect(blur.locator(".new td ins")).to_have_text(["张量"])
    expect(blur.locator(".new pre ins")).to_have_text(["99"])
    expect(blur.locator("del mfrac mn")).to_have_text("2")
    expect(blur.locator("ins mfrac mn")).to_have_text("3")
    after = "link => getComputedStyle(link, '::after').content"
    assert "same2.md" in blur.locator(".new .link").evaluate(after)
    old, new = blur.locator("del img"), blur.locator("ins img")
    assert old.get_attribute("src") != new.get_attribute("src")
    assert old.evaluate("picture => picture.naturalWidth") > 0
    expect(entry("gone.md").locator(".old")).to_contain_text("Farewell.")
    expect(entry("comment.md").locator("ins")).to_have_text("two")


def test_what_is_unchanged_unfolds_by_keyboard(page, entry):
    blur = entry("blur.md")
    hidden = [
        blur.get_by_text("A paragraph that stays"),
        blur.locator(".new td", has_text="第3个"),
        blur.locator(".new .line", has_text="line3 ="),
        blur.locator(".new li", has_text="Step 5 of"),
    ]
    expect(blur.locator(".new th").first).to_be_visible()
    expect(blur.locator(".new td", has_text="第9个")).to_be_visible()
    for text, fold in zip(hidden, blur.locator(".fold > summary").all(), strict=True):
        expect(text).to_be_hidden()
        fold.focus()
        page.keyboard.press("Enter")
        expect(text).to_be_visible()


def test_products_that_see_the_same_are_shown_once(entry):
    versions = entry("chips.md").locator(".version")
    expect(versions.locator("> summary")).to_have_text(["950", "A3, 910b"])
    expect(versions.locator("ins:visible")).to_have_text(["Nine", "Three"])
    expect(versions.first).not_to_contain_text("Two")
    expect(entry("blur.md").locator(".version > summary")).to_have_text(["all products"])


def test_one_edit_is_one_entry_with_each_page_under_it(entry):
    same = entry("3 pages")
    expect(same.locator(".page > summary")).to_have_text(["same0.md", "same1.md", "same2.md"])
    expect(same.locator(".new:visible")).to_contain_text(["Number 0 takes HALF."])
    same.get_by_text("same2.md").click()
    expect(same.locator(".new:visible")).to_contain_text(["Number 0", "Number 2"])


def test_page_text_stays_text_even_without_the_policy(page, changed, tmp_path):
    html = changed[1].read_text("utf-8")
    (bare := tmp_path / "bare.html").write_text(html.replace("Content-Security", "No"), "utf-8")
    page.goto(bare.as_uri())
    active = page.locator(".entry", has_text="active<img src=x>.md")
    active.get_by_text("Link", exact=True).click()
    assert page.title() == "What this change does"
    live = "script, style, form, input, iframe, meta, svg, img, a, [style], [onerror], .far"
    expect(active.locator(live)).to_have_count(0)
    expect(active).to_contain_text('<script>document.title = "ran"</script>')
    expect(active).to_contain_text("https://h.example/a.png")
    expect(active.locator("blockquote strong")).to_have_text(["note <img src=x>", "note"])
    expect(page.locator("main > .entry")).to_have_count(6)


def test_the_policy_would_stop_a_script(page, changed, tmp_path):
    html = changed[1].read_text("utf-8").replace("<main>", "<script>document.title = 1</script>")
    (file := tmp_path / "script.html").write_text(html, "utf-8")
    page.goto(file.as_uri())
    assert page.title() == "What this change does"


@pytest.mark.parametrize(("width", "scheme"), [(1400, "light"), (375, "dark")])
def test_it_fits_the_window_and_axe_finds_no_fault(page, entry, width, scheme):
    page.set_viewport_size({"width": width, "height": 800})
    page.emulate_media(color_scheme=scheme)
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    old, new = (entry("chips.md").locator(side).first.bounding_box() for side in (".old", ".new"))
    assert (old["y"] == new["y"]) == (width == 1400)
    is_white = page.evaluate("getComputedStyle(document.body).backgroundColor").count("255") == 3
    assert is_white == (scheme == "light")
    assert [each["id"] for each in Axe().run(page).response["violations"]] == []


def test_a_range_shows_its_own_pictures_and_other_syntaxes_as_source(page, project):
    first = {"index.md": "# T\n\n![](a.png)\n", "a.png": PNG, "b.rst": "B\n=\n\n*Old* text.\n"}
    base = commit(project.write(first).root)
    last = commit(project.write({"a.png": PNG + b"x", "b.rst": "B\n=\n\n*New* text.\n"}).root)
    (project.src / "a.png").unlink()
    file = project.root / "range.html"
    assert npu("diff", "--since", f"{base}..{last}", "--html", file, project.src).returncode == 0
    page.goto(file.as_uri())
    expect(page.locator(".new .line", has=page.locator("ins"))).to_have_text("*New* text.")
    shown = [page.locator(f"{mark} img").get_attribute("src") for mark in ("del", "ins")]
    assert [b64decode(address.partition(",")[2]) for address in shown] == [PNG, PNG + b"x"]


def test_two_products_stand_side_by_side(page, changed, tmp_path):
    file = tmp_path / "products.html"
    assert npu("diff", "-t", "950", "-t", "A3", "--html", file, changed[0].src).returncode == 0
    page.goto(file.as_uri())
    expect(page.locator("h3")).to_have_text(["chips.md differs"])
    expect(page.locator(".old")).to_contain_text("950")
    expect(page.locator("del")).to_have_text("Nine")
    expect(page.locator("ins")).to_have_text("Three")
