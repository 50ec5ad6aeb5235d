"""Text under what was plainly meant as a condition is withheld, wherever it stands."""

import json

import pytest
from helpers import PNG, contents

from sphinx_npu.cli import main
from sphinx_npu.filter.scan.blocks import Syntax
from sphinx_npu.filter.select import select
from sphinx_npu.products.catalog import Catalog
from sphinx_npu.products.target import choose_target

OPEN, END = '<!-- npu="950" id1 -->', "<!-- end id1 -->"
PAIR = f"{OPEN}SECRET{END}"
LINES = f"{OPEN}\nSECRET\n{END}"


def selected(source, syntax=Syntax.MARKDOWN, product="910b"):
    selection = select(source, syntax, choose_target(Catalog(), [product]), "page")
    return selection.text, [f"{f.line} {f.code.slug}" for f in selection.findings]


@pytest.mark.parametrize(
    ("source", "line"),
    [
        ('\\<!-- npu="950" id1 --\\>SECRET\\<!-- end id1 --\\>', 1),
        ("&lt;cann-filter npu-type=&quot;950&quot;&gt;SECRET", 1),
        ('a\n\n% npu="950" id1\nSECRET\n% end id1', 3),
        ('{/* npu="950" */}SECRET{/* end */}', 1),
        ("：：：{npu:only} 950\nSECRET\n：：：", 1),
        ("::{npu:only} 950\nSECRET\n::", 1),
        ("::{only} 950\nSECRET\n::", 1),
        ("::｛npu：only｝ 950\nSECRET\n::", 1),
        ("::{npu:template}\nSECRET\n::", 1),
        (":::{npu:onyl} 950\nSECRET\n:::", 1),
        ("a {npu:only} `SECRET <950>`", 1),
        ("a :npu:only:`SECRET <950>`", 1),
        (".. npu:only:: 950\n\n   SECRET", 1),
        ("a ` b {npu:only}`SECRET <950>`", 1),
        ("<!-- if 950 -->SECRET<!-- endif -->", 1),
        ('<!-- chip="950" id1 -->SECRET', 1),
        ('```cpp\n// npu="950" id1\nSECRET\n// end id1\n```', 2),
        ("# T\n\n---\nnpu: 950\n---\n\nSECRET", 4),
        ("---\nmyst:\n  npu: 950\n---\nSECRET", 3),
        ('+++\nnpu = "950"\n+++\nSECRET', 2),
        ("npu: 950\n\nSECRET", 1),
        (":::only 950\nSECRET\n:::", 1),
        (":::{npu} 950\nSECRET\n:::", 1),
        ("a {only}`SECRET <950>`", 1),
        ("<!-- npu:only 950 -->\nSECRET\n<!-- end -->", 1),
        ('<!-- npu="910b" id2 -->\nb\n<!-- else -->\nSECRET\n<!-- end id2 -->', 3),
        ('{% if when("950") %}\nSECRET\n{% endif %}', 1),
        ('<div class="a" npu="950"><div>a</div>SECRET</div>', 1),
        (":npu: 950\n\nSECRET", 1),
    ],
)
def test_slips_in_markdown(source, line):
    text, findings = selected(source)
    assert ("SECRET" in text, findings) == (False, [f"{line} marker-leftover"])


@pytest.mark.parametrize(
    ("source", "findings"),
    [
        (f"a ` b {PAIR} c `d`", ["1 marker-malformed"]),
        (f"a `b\nc {PAIR} d `e`", ["2 marker-malformed"]),
        (f"```\ncode\n\n{LINES}", ["4 marker-malformed"]),
        (f"```cpp\ncode\n\n{LINES}\n\nMore.", ["4 marker-malformed"]),
        (f"```\ncode\n\n{LINES}\n\n```cpp\nmore\n```", ["4 marker-malformed"]),
        (f"```\ncode\n\n{LINES}\n\n```\nmore\n```", ["4 marker-malformed"]),
        (f"Text.\n\n    {PAIR}", ["3 marker-malformed"]),
        (f"Text.\n\n\t{OPEN}\n\nSECRET\n\n\t{END}", ["3 marker-malformed"]),
        (f"注意：\n\n    {PAIR}", ["3 marker-malformed"]),
        (f"```\na();\n// {OPEN}\nSECRET();\n// {END}\n```", []),
        (f"```cpp\n{LINES}\n```", []),
        (f"```console\n{LINES}\n```", []),
        (f"- a\n\n  ```C++\n  f({PAIR});\n  ```", []),
        (f"```{{code-block}} python\n{LINES}\n```", []),
        (f"$$\na {PAIR}\n$$", []),
    ],
)
def test_a_pair_in_code_that_is_no_example_is_honoured(source, findings):
    text, found = selected(source)
    assert ("SECRET" in text, found) == (False, findings)
    text = selected(source, product="950")[0]
    assert ("SECRET" in text, "<!--" in text) == (True, False)


@pytest.mark.parametrize(
    ("source", "line"),
    [
        (".. npu:only:: 950\n\nSECRET", 1),
        (".. only:: 950\nSECRET", 1),
        ("Text.\n.. npu:only:: 950\n\n   SECRET", 2),
        ("Text.\n.. only:: 950\n\n   SECRET", 2),
        ("a :npu:only: `SECRET <950>`", 1),
        ("a {npu:only}`SECRET <950>`", 1),
        (".. npu: 950\n\nSECRET\n\n.. end", 1),
        ("T\n=\n\nText.\n\n:npu: 950\n\nSECRET", 6),
    ],
)
def test_slips_in_restructuredtext(source, line):
    text, findings = selected(source, Syntax.RST)
    assert ("SECRET" in text, findings) == (False, [f"{line} marker-leftover"])


def test_a_pair_filters_the_code_of_restructuredtext():
    source = f".. code-block:: cpp\n\n   f({PAIR});"
    assert selected(source, Syntax.RST) == (".. code-block:: cpp\n\n   f();", [])
    source = f"Code::\n\n   a();\n   // {OPEN}\n   SECRET();\n   // {END}"
    assert selected(source, Syntax.RST) == ("Code::\n\n   a();", [])


@pytest.mark.parametrize("name", ["95O", "X9O", "91Ob", "9SO"])
def test_a_mistyped_product_is_not_taken_for_a_tag(name):
    for source in (f".. only:: {name}\n\n   SECRET", f".. toctree::\n\n   :{name}: SECRET"):
        text, findings = selected(source, Syntax.RST)
        assert "SECRET" not in text
        assert [finding.split()[1] for finding in findings] == ["unknown-product"]


@pytest.mark.parametrize("entry", [":950:SECRET", "950: SECRET", "：950：SECRET"])
def test_a_toctree_entry_may_be_typed_loosely(entry):
    source = f".. toctree::\n\n   910b: A title <a>\n   {entry}"
    assert selected(source, Syntax.RST) == (".. toctree::\n\n   910b: A title <a>", [])


@pytest.mark.parametrize(
    "source",
    [
        *(f"```{language}\n{LINES}\n```" for language in ("", "markdown", "MD", "text")),
        "````\n```cpp\n" + LINES + "\n```\n````",
        "```rst\n.. npu:only:: 950\n\n   a\n```\n\n```yaml\nkey: 1\n```",
        "```markdown\n---\nnpu: 950\n---\n```",
        f"`{OPEN}` and `{END}`, or `{PAIR}`",
        f"`` a {PAIR} b ``",
        '`{npu:only}`, `:::{npu:only} 950`, `.. npu:only::`, `:npu: 950` and `npu="950"`',
        f"Write:\n\n    {PAIR}",
        "<code>:::{npu:only} 950</code>",
        '```python\nrun(npu="950")\n```',
        'NPU: only `float16`. Note: NPU: only here. An NPU-only flag, npu="0".',
        "NPU: 910B\n\nnpu: a device",
        ":::{only} html\na\n:::",
        "{npu:op}`aclnnGlu` {npu:value}`name`",
    ],
)
def test_examples_and_prose_are_no_slips(source):
    assert selected(source) == (source, [])


def test_a_slip_in_hidden_text_is_reported_to_those_who_see_it():
    source = 'a\n\n<!-- npu="A3" id2 -->\n::{only} 950\nb\n<!-- end id2 -->'
    assert [selected(source, product=p)[1] for p in ("910b", "A3")] == [[], ["4 marker-leftover"]]


@pytest.mark.parametrize(
    "above", ["<!-- Copyright -->\n", "<!--\nA\n\nB\n-->\n\n<!-- C -->\n", "% A\n", "[//]: # (A)\n"]
)
def test_front_matter_under_a_comment_withholds_its_page(project, above):
    page = f"{above}---\nnpu: 950\n---\n# SECRET"
    text, findings = selected(page)
    assert (text.strip(), findings) == ("", [f"{above.count(chr(10)) + 2} marker-malformed"])
    project.write({"README.md": "# T", "page.md": page})
    assert main(["select", "-t", "910b", str(project.src), "-o", str(project.root / "out")]) == 0
    assert not (project.root / "out/page.md").exists()


@pytest.mark.parametrize("space", ["\xa0", "\u3000", "\u202f"])
def test_an_end_marker_may_have_any_spaces(space):
    assert selected(f"a{PAIR.replace(' ', space)}b") == ("ab", [])


COPIED = {
    "index.md": """
    # T

    ![](flow.svg) ![](p.png) {download}`notes.txt`

    ```{literalinclude} sample.cpp
    ```

    ```{literalinclude} example.txt
    ```

    ```{literalinclude} CMakeLists.txt
    ```
    """,
    "flow.svg": f"<svg>\n{OPEN}<text>SECRET</text>{END}</svg>",
    "p.png": PNG + PAIR.encode(),
    "notes.txt": PAIR,
    "sample.cpp": f"// {OPEN}\nSECRET();\n// {END}",
    "example.txt": PAIR.replace("SECRET", "sample"),
    "CMakeLists.txt": f"# {OPEN}\nadd(SECRET)\n# {END}",
    "static/a.ipynb": json.dumps(
        {"metadata": {"npu": "950"}, "cells": [{"cell_type": "code", "source": "SECRET"}]}
    ),
    "static/a.js": f"/* {PAIR} */",
    "extra/b.md": ":::{npu:only} 950\nSECRET\n:::",
}


def test_files_that_are_copied_are_filtered(project, check):
    project.write(COPIED, 'html_static_path = ["static"]\nhtml_extra_path = ["extra"]')
    for product in ("950", "910b", "910b"):
        built = project.build("-t", product, "-d", str(project.root / "cache"))
        holding = {name.rpartition("/")[2] for name in built.holding("SECRET")}
        assert (built.findings, f"{OPEN}sample{END}" in built.text()) == ([], True)
        assert holding >= {"flow.svg", "notes.txt", "a.js", "b.md"} or holding == {"p.png"}
    assert (holding, check().findings) == ({"p.png"}, [])
    out = project.root / "selected"
    assert main(["select", "-W", "-t", "910b", str(project.src), "-o", str(out)]) == 0
    assert [name for name, data in contents(out).items() if b"SECRET" in data] == ["p.png"]


@pytest.mark.parametrize(
    ("name", "text", "code"),
    [
        ("static/a.js", f"/* {OPEN} */", "marker-unclosed"),
        ("own/page.html", PAIR, "marker-leftover"),
    ],
)
def test_check_fails_at_the_files_that_a_build_fails_at(project, check, name, text, code):
    conf = 'html_static_path = ["static"]\ntemplates_path = ["own"]'
    built = project.write({"index.md": "# T", "static/b.css": "", name: text}, conf).build("-t910b")
    assert (built.status, check().findings) == (1, [f"1 {code}"])
    assert f"[npu.{code}]" in built.stderr


def test_check_reads_an_included_file_with_its_parser(project, check):
    page = "T\n=\n\n.. include:: part.txt\n   :parser: myst_parser.sphinx_"
    project.write({"index.rst": page, "part.txt": PAIR})
    assert check().findings == []


def test_viewcode_shows_a_module_as_the_product_sees_it(project):
    conf = """
    import os, sys
    sys.path.insert(0, os.path.dirname(__file__))
    extensions += ["sphinx.ext.autodoc", "sphinx.ext.viewcode"]
    """
    module = 'def shown():\n    """Doc.\n\n    .. npu:only:: 950\n\n       SECRET\n    """\n'
    module += f"\n# {OPEN}\nSECRET = 1\n# {END}\n"
    page = "T\n=\n\n.. autofunction:: viewed.shown"
    built = project.write({"index.rst": page, "viewed.py": module}, conf).build("-t", "910b")
    assert (built.stderr, built.holding("SECRET")) == ("", [])
    assert "def shown" in built.text("_modules/viewed")
