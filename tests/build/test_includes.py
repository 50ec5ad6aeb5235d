import re

import pytest

MARKDOWN = """one
<!-- npu="950" id1 -->
secret

<!-- start -->
secret
<!-- end id1 -->
two

three

<!-- npu="A3" id2 -->
four
<!-- end id2 -->
"""
RST = """one

.. npu:only:: 950

   .. start

   secret

two

three

.. npu:only:: A3

   four
"""


@pytest.mark.parametrize(
    ("page", "directive", "options", "text"),
    [
        ("md", "include part.md", "", "one two three four"),
        ("md", "include part.md", "start-line 5, end-line 10", "two three"),
        ("md", "include part.md", "start-line -5", "three four"),
        ("md", "include part.md", "start-after <!-- start -->, end-before three", "two"),
        ("md", "include part.md", "start-after id2 -->, end-before <!-- end id2", "four"),
        ("md", "include part.md", "start-line 2, end-line 6", ""),
        ("md", "include part.md", "literal", "one two three four"),
        ("md", "literalinclude part.md", "", "one two three four"),
        ("md", "literalinclude part.md", "lines 1-8, emphasize-lines 3", "one two"),
        ("md", "raw html", "file part.md", "one two three four"),
        ("md", "csv-table Title", "file part.csv", "Title one two"),
        ("rst", "csv-table Title", "file /part.csv", "Title one two"),
        ("rst", "include part.rst", "", "one two three four"),
        ("rst", "include part.rst", "start-line 6, end-line 9", "two"),
        ("rst", "include part.rst", "start-after .. start", "two three four"),
        ("rst", "include part.md", "parser myst_parser.sphinx_", "one two three four"),
        ("rst", "include /part.rst", "code rst", "one two three four"),
        ("rst", "literalinclude part.rst", "", "one two three four"),
    ],
)
def test_included_files_are_filtered(project, page, directive, options, text):
    name, argument = directive.split()
    pairs = (option.partition(" ") for option in options.split(", ") if option)
    lines = [f":{key}: {value}".strip() for key, _, value in pairs]
    if page == "md":
        source = "\n".join(["# T\n", f"```{{{name}}} {argument}", *lines, "```\n"])
    else:
        source = "\n   ".join([f"T\n=\n\n.. {name}:: {argument}", *lines]) + "\n"
    files = {f"index.{page}": source, "part.md": MARKDOWN, "part.rst": RST}
    files["part.csv"] = 'one,two<!-- npu="950" id1 -->secret<!-- end id1 -->'
    built = project.write(files, 'exclude_patterns = ["part.*"]').build("-W", "-t", "A3")
    assert (built.status, built.stderr) == (0, "")
    assert built.text() == f"T {text}".strip()
    assert built.holding("secret") == []


def test_nested_includes_follow_edits(project):
    files = {
        "index.rst": "T\n=\n\n.. include:: a.inc\n",
        "a.inc": ":npu:only:`a <A3>`\n\n.. include:: b.inc\n",
        "b.inc": ":npu:only:`b <A3>` :npu:only:`secret <950>`\n",
    }
    assert project.write(files).build("-W", "-t", "A3").text() == "T a b"
    built = project.write({"b.inc": "x\n\n:npu:only:`b <A5>`\n"}).build("-t", "A3")
    assert (built.text(), built.findings) == ("T a x", ["b.inc:3 unknown-product"])


def test_an_included_page_for_another_product_adds_nothing(project):
    files = {
        "index.md": "# T\n\n```{include} other.md\n```\n",
        "other.md": "---\nnpu: 950\n---\nsecret\n",
    }
    built = project.write(files).build("-W", "-t", "A3")
    assert (built.status, built.holding("secret")) == (0, [])


def test_a_file_of_code_is_shown_as_it_is(project):
    sample = '<!-- npu="950" id1 -->sample<!-- end id1 -->'
    files = {"index.md": "# T\n\n```{literalinclude} sample.txt\n```\n", "sample.txt": sample}
    assert project.write(files).build("-W", "-t", "A3").text() == f"T {sample}"


def including(*names):
    return "# T\n\n" + "".join(f"```{{include}} {name}\n```\n\n" for name in names)


def target_of(built):
    """The text of what the first link leads to."""
    href = built.soup().select_one("p a")["href"]
    assert href.startswith("#")
    return " ".join(built.soup().find(id=href[1:]).get_text().split())


@pytest.mark.parametrize("conf", ["", "npu_forge = False\n"], ids=["forge", "ordinary"])
@pytest.mark.parametrize("folder", ["", "parts/"])
@pytest.mark.parametrize(
    ("suffix", "link", "text"),
    [
        ("md", "[go](b.md)", "Of b."),
        ("md", "[go](b.md#usage)", "Usage Second."),
        ("md", "[go](./b.md#raw)", ""),
        ("md", '<a href="b.md#usage">go</a>', "Usage Second."),
        ("md", "{doc}`go <b>`", "Of b."),
        ("inc", "[go](b.inc#usage)", "Usage Second."),
    ],
)
def test_a_link_between_included_files(project, check, conf, folder, suffix, link, text):
    a, b = f"{folder}a.{suffix}", f"{folder}b.{suffix}"
    files = {"index.md": including(a, b), a: f"## Usage\n\n{link}"}
    files[b] = 'Of b.\n\n## Usage\n\nSecond.<a id="raw"></a>'
    built = project.write(files, f"{conf}exclude_patterns = {[a, b]}").build()
    assert built.stderr == ""
    assert target_of(built) == text
    assert check().findings == []


def test_a_link_between_included_files_that_are_pages_too(project, check):
    files = {
        "index.md": including("p/a.md", "p/b.md"),
        "p/a.md": "## A\n\n[go](b.md)",
        "p/b.md": "## B",
    }
    built = project.write(files).build()
    assert built.stderr == ""
    assert target_of(built) == "B"
    assert built.soup("p/a").select_one("p a")["href"] == "b.html"
    assert check().findings == []


def test_a_link_between_included_rst_files(project, check):
    files = {"index.rst": "T\n=\n\n.. include:: a.inc\n\n.. include:: b.inc\n"}
    files |= {"a.inc": ":doc:`go <b>`\n", "b.inc": "B\n-\n\nText :npu:only:`x <950>`\n"}
    built = project.write(files).build("-t910b")
    assert built.stderr == ""
    assert target_of(built) == "B Text"
    assert check().findings == []


@pytest.mark.parametrize(
    ("address", "code"),
    [("b.inc#gone", "link-anchor"), ("c.inc", "link-filtered"), ("c.inc#c", "link-filtered")],
)
def test_a_dead_link_between_included_files(project, check, address, code):
    hidden = '<!-- npu="950" id1 -->\n```{include} c.inc\n```\n<!-- end id1 -->\n'
    files = {"index.md": including("a.inc", "b.inc") + hidden, "a.inc": f"[go]({address})"}
    built = project.write(files | {"b.inc": "## B", "c.inc": "## C\n\nsecret"}).build("-t910b")
    [finding] = built.findings
    assert re.fullmatch(rf"a\.inc:\d {code}", finding)  # MyST 4 counts included lines from 2.
    assert built.holding("secret") == []
    assert check("-t910b").findings == [f"1 {code}"]
