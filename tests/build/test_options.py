"""Runtime options, and the examples that set them."""

import pytest
from helpers import edited

OPTIONS = """# Options

```{npu:option} RT_MODE
:choices: fp16, mix
:default: fp16

How to round. More words.
```

```{npu:option} RT_MIXLIST
:type: path
:products: 910b,950
:since: CANN 5.1.RC1
:requires: RT_MODE=mix

Which operators.
```

```{npu:option} RT_IDS
:type: list of int
:range: 0..7
```

```{npu:option} RT_ZIP
:type: bool
:requires: RT_MODE=fp16
```
"""


def site(project, text, options=OPTIONS):
    index = f"# T\n\n{text}\n\n```{{toctree}}\n:hidden:\noptions\n```\n"
    return project.write({"index.md": index, "options.md": options})


def rows(built):
    return [row.get_text("|", strip=True) for row in built.soup().select("tr")]


def test_an_entry_is_linked_indexed_and_summed_up(project):
    text = "{npu:option}`RT_MODE=mix；RT_MIXLIST=a.json;` {npu:obj}`RT_IDS`"
    text += "\n\n```{npu:option-table}\n```"
    built = site(project, text).build("-W", "-t", "910b")
    assert built.status == 0, built.stderr
    assert built.soup().p.text == "RT_MODE=mix;RT_MIXLIST=a.json; RT_IDS"
    links = [link["href"].removeprefix("options.html#") for link in built.soup().p.select("a")]
    assert links == ["option-RT_MODE", "option-RT_MIXLIST", "option-RT_IDS"]
    assert rows(built)[:3] == [
        "Option|Values|Default|Since|Meaning",
        "RT_MODE|fp16|,|mix|fp16|How to round.",
        "RT_MIXLIST|path|CANN 5.1.RC1|Which operators.",
    ]
    assert "Type: path Since: CANN 5.1.RC1 Requires: RT_MODE = mix" in built.text("options")
    assert {"objects.inv", "genindex.html", "searchindex.js"} <= set(built.holding("RT_MIXLIST"))


@pytest.mark.parametrize("options", [["-t", "310p"], ["-t", "910b", "-Dnpu_sdk.cann=5.0.2"]])
def test_an_option_is_hidden_from_other_products_and_older_versions(project, options):
    built = site(project, "```{npu:option-table}\n```").build("-W", *options)
    assert (built.status, len(rows(built)), built.holding("MIXLIST")) == (0, 4, [])
    mention = site(project, "{npu:option}`RT_MIXLIST`").build("-W", *options)
    assert (mention.status, mention.text()) == (0, "T RT_MIXLIST (unavailable)")


def test_the_all_products_view_names_the_products(project):
    text = "{npu:option}`RT_MODE=mix;RT_MIXLIST=a`\n\n```{npu:option-table} *MIX*\n```"
    built = site(project, text).build("-W", "-D", "npu_publish=950,910b,310p")
    assert built.soup().p.text == "RT_MODE=mix;RT_MIXLIST=a (950, 910b)"
    assert rows(built)[1:] == ["RT_MIXLIST|path|CANN 5.1.RC1|950|,|910b|Which operators."]
    assert "[950, 910b] RT_MIXLIST" in built.text("options")


WRONG = [
    ("RT_MOD=mix", "option-unknown", "did you mean RT_MODE?"),
    ("MODE", "option-unknown", "did you mean RT_MODE?"),
    ("RT_MODE=mixed", "option-value", "is none of fp16, mix"),
    ("RT_ZIP=yes", "option-value", "is not true or false"),
    ("RT_IDS=0,x", "option-value", "'x' is not a whole number"),
    ("RT_IDS=0,8", "option-value", "8 is outside 0..7"),
    ("RT_IDS=0;RT_IDS=1", "option-value", "is set twice"),
    ("RT_IDS=0;RT_ZIP", "option-value", "has no value"),
    ("RT_MIXLIST=a", "option-requirement", "RT_MIXLIST requires RT_MODE=mix"),
    ("RT_ZIP=true;RT_MODE=mix", "option-requirement", "RT_ZIP requires RT_MODE=fp16"),
]


def test_each_wrong_example_fails_the_build_at_its_line(project):
    text = "\n".join(f"{{npu:option}}`{example}`" for example, *_ in WRONG)
    built = site(project, text + "\n{npu:option}`RT_ZIP=true`").build("-t", "910b")
    assert built.status == 1
    assert built.findings == [f"index.md:{n} {code}" for n, (_, code, _) in enumerate(WRONG, 3)]
    for line, (_, _, words) in zip(built.stderr.splitlines(), WRONG, strict=True):
        assert words in line
    assert project.build("-t", "910b").findings == built.findings


@pytest.mark.parametrize(
    ("condition", "options", "words"),
    [
        ("310p", ["-t", "310p"], "310p has no option RT_MIXLIST"),
        ("310p", [], "310p has no option RT_MIXLIST"),
        ("910b", ["-t", "910b", "-Dnpu_sdk.cann=5.0.2"], "RT_MIXLIST needs CANN ≥ 5.1.RC1"),
        ("cann<5.0", ["-t", "910b"], "RT_MIXLIST needs CANN ≥ 5.1.RC1"),
    ],
)
def test_an_example_is_checked_for_those_who_see_it(project, condition, options, words):
    text = f":::{{npu:only}} {condition}\n{{npu:option}}`RT_MODE=mix;RT_MIXLIST=a`\n:::"
    built = site(project, text).build(*options)
    assert (built.status, built.findings) == (1, ["index.md:4 option-unknown"])
    assert words in built.stderr


@pytest.mark.parametrize(
    ("change", "finding"),
    [
        ((":default: fp16", ":default: fp32"), "5 option-definition"),
        ((":type: path", ":type: file"), "11 option-definition"),
        ((":type: path", ":tipe: path"), "11 option-definition"),
        (("0..7", "7..0"), "21 option-definition"),
        (("RT_MODE=mix", "RT_MODE=mixed"), "14 option-definition"),
        (("RT_MODE=mix", "MODE=mix"), "14 option-definition"),
        (("RT_ZIP", "RT_IDS"), "24 option-definition"),
        (("CANN 5.1.RC1", "CANN soon"), "13 marker-unreadable"),
    ],
)
def test_a_wrong_definition(project, change, finding):
    built = site(project, "", edited(OPTIONS, change)).build("-t", "910b")
    assert (built.status, built.findings) == (1, [f"options.md:{finding}"])


def test_exclusive_branches_define_an_option_differently(project):
    branch = ".. npu:only:: {}\n\n   .. npu:option:: N\n      :type: int\n      :range: ..{}\n\n"
    page = (
        "T\n=\n\n:npu:option:`N=6`\n\n" + branch.format("cann>=8", 8) + branch.format("cann<8", 4)
    )
    project.write({"index.rst": page})
    assert project.build("-W", "-t", "A3").status == 0
    assert project.build("-t", "A3", "-Dnpu_sdk.cann=7").findings == ["index.rst:4 option-value"]


def test_a_changed_definition_reaches_the_pages_that_are_not_read_again(project):
    site(project, "{npu:option}`RT_IDS=5`\n\n```{npu:option-table} RT_IDS\n```").build("-t", "A3")
    built = project.write({"options.md": edited(OPTIONS, ("0..7", "0..3"))}).build("-t", "A3")
    assert (built.findings, rows(built)[1]) == (
        ["index.md:3 option-value"],
        "RT_IDS|list of int|0..3",
    )
