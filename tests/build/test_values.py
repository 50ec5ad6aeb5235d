"""The role npu:value and the directive npu:template."""

import pytest
from helpers import npu

CONF = """
npu_flags = ["community", "commercial"]
npu_products = {
    "xpu2": {"name": "XPU2", "values": {"block_size": 64, "file": "a_*b*_<i>&.run"}},
    "910b": {"values": {"block_size": 32, "cores": [20, 24]}},
    "A3": {"values": {"block_size": 32}},
}
"""


def template(body, fence="````"):
    return f"# T\n\n{fence}{{npu:template}}\n{body}\n{fence}\n\nEnd.\n"


def build(project, page, *options, name="index.md"):
    return project.write({name: page}, CONF).build("-W", *options)


def test_the_values_of_a_product(project):
    page = "# On {npu:value}`name`\n\n" + " ".join(
        f"{{npu:value}}`{name}`" for name in ("id", "soc", "block_size", "cores", "cann")
    )
    built = build(project, page, "-t", "910b", "-Dnpu_sdk.cann=8.0.RC1", "-Dlanguage=zh_CN")
    name = "Atlas A2 训练系列产品/Atlas A2 推理系列产品"
    assert built.text() == f"On {name} 910b ascend910b 32 20, 24 8.0.RC1"
    assert built.files()["_sources/index.md.txt"].decode("utf-8-sig").startswith(f"# On {name}\n")


def test_a_value_stays_text(project):
    page = template("{{ file }} `{{ file }}`\n\n```sh\n./{{ file }}\n```\n\n<div>{{ file }} </div>")
    built = build(project, page + "\n{npu:value}`file`", "-t", "xpu2")
    name = "a_*b*_<i>&.run"
    assert built.text() == f"T {name} {name} ./{name} {name} End. {name}"


def test_the_all_products_view_shows_each_value(project):
    page = "# T\n\n{npu:value}`block_size`\n\n:::{npu:only} A3,910b\n{npu:value}`block_size`\n:::"
    assert build(project, page).text() == "T 32 (A3, 910b) / 64 (xpu2) [A3, 910b] 32"


@pytest.mark.parametrize("tags", [["-t", "310p"], []])
@pytest.mark.parametrize(
    "page",
    [
        "# T\n\n:::{npu:only} 310p\nSo:\n{npu:value}`block_size`\n:::",
        ":::{npu:only} 310p\n```{npu:template}\n# T\n\n{{ block_size }}\n```\n:::\n\nEnd.",
    ],
)
def test_a_missing_value_fails_the_build_at_its_line(project, page, tags):
    built = project.write({"index.md": page}, CONF).build(*tags)
    assert (built.status, built.findings) == (1, ["index.md:5 value-missing"])
    assert "only A3, 910b, xpu2 set it" in built.stderr
    selected = npu("select", *tags, project.src / "index.md")
    assert (selected.returncode, "index.md:5: " in selected.stderr) == (1, True)


def test_hidden_text_may_use_values_that_the_product_lacks(project):
    inner = 'All.<!-- npu="xpu2" id1 --> {{ file }}<!-- end id1 -->'
    page = template(inner) + "\n:::{npu:only} xpu2\n```{npu:template}\n{{ file }}\n```\n:::\n"
    built = build(project, page, "-t", "910b")
    assert (built.status, built.text()) == (0, "T All. End.")


def test_markers_in_a_template_are_checked_as_written(project, check):
    span = '<!-- npu="950" id1 -->more<!-- end id1 -->'
    project.write({"index.md": template(f"{{{{ name }}}} {span}")}, CONF)
    assert check().findings == []
    project.write({"index.md": template(f"{{{{ name }}}} {span}\n{span}")})
    assert check().findings == ["5 marker-duplicate-id"]


def test_a_template_varies_code_links_tables_and_headings(project):
    body = (
        "## For {{ id }}\n\n[driver](https://example.org/{{ soc }}.run)\n\n"
        "| Cores |\n| - |\n{% for n in cores %}\n| {{ n }} |\n{% endfor %}\n\n"
        "```cpp\nx = {{1,3,{{ block_size }}},{1,3,-1}}; // ${#a}\n"
        "{% if id == '950' %}\nsecret\n{% endif %}\n```"
    )
    built = build(project, template(body), "-t", "910b")
    assert built.text() == "T For 910b driver Cores 20 24 x = {{1,3,32},{1,3,-1}}; // ${#a} End."
    assert built.soup().select_one("a[href='https://example.org/ascend910b.run']")
    assert built.holding("secret") == []


def test_braces_outside_a_template_are_left_alone(project):
    page = "# T\n\nUse {{1,3,32}} or `{{ name }}`.\n\n{{1,3},{4,5}}\n\n```\n{{ id }}\n```\n"
    project.write({"index.md": page}, 'myst_enable_extensions = ["substitution"]')
    expected = "T Use {{1,3,32}} or {{ name }}. {{1,3},{4,5}} {{ id }}"
    assert project.build("-W", "-t", "910b").text() == expected


def test_the_all_products_view_shows_each_result_once(project):
    built = build(project, template("Size {{ block_size }}."))
    assert built.text() == "T [A3, 910b] Size 32. [xpu2] Size 64. End."
    assert build(project, template("Same {{ 1 + 1 }}.")).text() == "T Same 2. End."


def test_an_open_question_gives_both_results(project):
    page = template('{{ "paid" if commercial else "free" }}{{ " new" if when("cann>=8") else "" }}')
    assert build(project, page, "-t", "910b", "-t", "commercial").text() == (
        "T [CANN ≥ 8] paid new [CANN < 8] paid End."
    )
    assert build(project, page, "-Dnpu_sdk.cann=7").text() == (
        "T [commercial] paid [not commercial] free End."
    )


@pytest.mark.parametrize(
    ("name", "page"),
    [
        (
            "index.md",
            "# T\n\n1. ```{npu:template}\n   {{ block_size }}\n   ```\n"
            "2. > ```{npu:template}\n   > {{ id }}\n   > ```\n",
        ),
        ("index.md", "# T\r\n\r\n:::{npu:template}\r\n- {{ block_size }}\r\n- {{ id }}\r\n:::\r\n"),
        (
            "index.rst",
            "T\n=\n\n- .. npu:template::\n\n     {{ block_size }}\n\n- :npu:value:`id`\n",
        ),
        (
            "index.md",
            "# T\n\n```{eval-rst}\n.. npu:template::\n\n"
            "   - {{ block_size }}\n   - {{ id }}\n```\n",
        ),
    ],
)
def test_a_template_inside_other_blocks(project, name, page):
    built = build(project, page, "-t", "xpu2", name=name)
    assert built.status == 0, built.stderr
    assert [item.get_text(strip=True) for item in built.soup().select("li")] == ["64", "xpu2"]


def test_a_value_may_lengthen_a_title_in_restructuredtext(project):
    page = ".. npu:template::\n\n   On {{ name }}\n   =============\n\n   Text.\n"
    built = build(project, page, "-t", "910b", name="index.rst")
    assert (built.status, built.soup().h1.text) == (
        0,
        "On Atlas A2 training and inference products",
    )


def test_templates_and_values_from_outside_a_page(project):
    epilog = r'rst_epilog = "\n.. npu:template::\n\n   {{ id }} :npu:value:`block_size`\n"'
    built = project.write({"index.rst": "T\n=\n"}, CONF + epilog).build("-W", "-t", "xpu2")
    assert (built.status, built.text()) == (0, "T xpu2 64")


def test_text_and_kernel_read_the_same_value(project):
    claim = "{npu:op}`ReduceAny(x: bool[{{ block_size + 1 }}]) -> bool[]`"
    assert "bool[65]" in build(project, template(claim), "-t", "xpu2").text()
    project.write({}, CONF.replace("64", "1"))
    assert project.build("-t", "xpu2").findings == ["index.md:4 kernel-failed"]


def test_findings_in_and_after_a_result_have_the_lines_of_the_source(project):
    claim = "{npu:op}`aclnnGlu(self: float16[{{ n }}])`"
    body = f"{{% for n in (2, 4, 5) %}}\nText.\n\n{claim}\n\n{{% endfor %}}"
    built = build(project, template(body) + "\n{npu:value}`nope`\n\n{nope}`x`", "-t", "910b")
    assert built.findings == ["index.md:7 kernel-claim-false", "index.md:14 value-missing"]
    assert "index.md:16: " in built.stderr


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("{{ 1 + }}", "unexpected"),
        ("{{ name.__class__.__mro__ }}", "unsafe"),
        ("{{ cores.append(1) }}", "unsafe"),
        ("{% include 'conf.py' %}", "no loader"),
        ("{{ 9 ** (9 ** 9) }}", "too large"),
        ("{{ 'x' * 10**9 }}", "too large"),
        ("{% for a in range(999) %}{% for b in range(999) %}{% endfor %}{% endfor %}", "steps"),
        ("{{ when('910c') }}", "unknown product"),
    ],
)
def test_a_template_that_fails(project, line, words):
    built = project.write({"index.md": template(f"Secret.\n{line}")}, CONF).build("-t", "910b")
    assert (built.status, built.findings) == (1, ["index.md:5 template-failed"])
    assert words in built.stderr
    assert built.text() == "T End."


def test_a_changed_value_reaches_an_incremental_build(project):
    build(project, template("{{ block_size }}"), "-t", "xpu2")
    assert project.write({}, CONF.replace("64", "16")).build("-t", "xpu2").text() == "T 16 End."
