"""Pages that a message catalog translates, and other text that is parsed apart from its page."""

import json

import pytest
from helpers import PNG

BOTH_KINDS = pytest.mark.parametrize("conf", ["", "npu_forge = False"], ids=["forge", "ordinary"])
OTHER = "---\norphan: true\n---\n# Setup\n\n<a id='one'></a>One <a id='two'></a>two"
SECRET_CONF = """
npu_products = {"secretchip": {}, "950": {"values": {"a": "secretvalue"}}}
exclude_patterns = ["part.*"]
"""


def catalog(messages):
    entries = (f"msgid {json.dumps(a)}\nmsgstr {json.dumps(b)}\n" for a, b in messages.items())
    return {"locales/de/LC_MESSAGES/index.po": "\n".join(entries)}


def translated(project, conf, original, translation, *options, rest=""):
    files = {"index.md": f"# T\n\n{original}\n\n{rest}", "p.md": OTHER, "a.png": PNG, "b.png": PNG}
    project.write(files | catalog({original.removeprefix("## "): translation}), conf)
    return project.build("-Dlanguage=de", *options)


@BOTH_KINDS
@pytest.mark.parametrize(
    ("link", "href"),
    [
        ("[{}](p.md)", "p.html"),
        ("[{}](p.md#two)", "p.html#two"),
        ('<a href="p.md">{}</a>', "p.html"),
        ('<a href="p.md#two">{}</a>', "p.html#two"),
        ('<a href="https://h.example/">{}</a>', "https://h.example/"),
    ],
)
@pytest.mark.parametrize("start", ["", "## "], ids=["paragraph", "heading"])
def test_a_translated_link(project, conf, link, href, start):
    original, translation = f"{start}Read {link.format('this')}", f"Lies {link.format('dies')}"
    built = translated(project, conf, original, translation)
    assert built.stderr == ""
    assert built.text() == "T Lies dies"
    assert built.soup().select_one("a[href]")["href"] == href


def test_a_translation_may_reorder_links_to_one_page(project):
    built = translated(project, "", "[a](p.md#one) [b](p.md#two)", "[B](p.md#two) [A](p.md#one)")
    assert built.stderr == ""
    assert [a["href"] for a in built.soup().select("a")] == ["p.html#two", "p.html#one"]


def test_a_translation_uses_the_link_definitions_of_its_page(project):
    built = translated(project, "", "Read [this][r]", "Lies [dies][r]", rest="[r]: p.md")
    assert built.stderr == ""
    assert built.text() == "T Lies dies"
    assert built.soup().a["href"] == "p.html"


def test_a_translated_heading_has_its_anchor_once(project):
    built = translated(project, "", '## Head <a name="x"></a>', 'Kopf <a name="x"></a>')
    assert built.text() == "T Kopf"
    assert len(built.soup().select("#x")) == 1


def test_a_dead_link_in_a_translation_is_reported_at_its_paragraph(project):
    built = translated(
        project, "", "A [b](gone.md) ![c](gone.png)", "X [y](gone.md) ![z](gone.png)"
    )
    assert sorted(built.findings) == ["index.md:3 link-missing", "index.md:3 link-picture"]


@BOTH_KINDS
@pytest.mark.parametrize("picture", ["![]({}.png)", '<img src="{}.png">'])
def test_a_translation_may_show_another_picture(project, conf, picture):
    built = translated(project, conf, f"See {picture.format('a')}", f"Sieh {picture.format('b')}")
    assert built.stderr == ""
    assert built.soup().img["src"] == "_images/b.png"
    assert "_images/b.png" in built.files()


@BOTH_KINDS
@pytest.mark.parametrize("label", ["1", "name"])
def test_a_translated_footnote(project, conf, label):
    note = f"[^{label}]"
    built = translated(project, conf, f"Note{note}.", f"Notiz{note}.", rest=f"{note}: Foot.")
    assert built.stderr == ""
    assert built.soup().p.get_text() == "Notiz[1]."
    assert built.soup().p.a["href"] == "#" + built.soup().select_one("aside.footnote")["id"]


def test_a_pattern_in_a_translation_is_no_footnote(project):
    assert translated(project, "", "Not [^0-9].", "Nicht [^0-9].").text() == "T Nicht [^0-9]."


INCLUDE = "T\n=\n\n.. include:: part.{}\n   :parser: {}\n"


@pytest.mark.parametrize("options", [[], ["-bjson"], ["-j2"]], ids=" ".join)
@pytest.mark.parametrize(
    "files",
    [
        {"index.md": "# T\n\nHello."} | catalog({"Hello.": "*Hallo*."}),
        {"index.md": "# Hello\n\nText."} | catalog({"Hello": "*Hallo*"}),
        {"index.md": "# T\n\nA [b](secret.md)"}
        | catalog({"A [b](secret.md)": "Hallo [c](secret.md)"}),
        {"index.rst": "T\n=\n\nHello."} | catalog({"Hello.": "*Hallo* :npu:only:`secret <950>`"}),
        {"index.rst": "T\n=\n\nHello."} | catalog({"Hello.": "Hallo *unclosed"}),
        {"index.rst": INCLUDE.format("md", "myst_parser.sphinx_"), "part.md": "*Hallo*"},
        {"index.rst": INCLUDE.format("rst", "rst"), "part.rst": "*Hallo*"},
        {"index.md": "# T\n\n```{eval-rst}\n- *Hallo*\n```"},
    ],
)
def test_a_doctree_does_not_hold_the_environment(project, files, options):
    others = {f"p{number}.md": OTHER for number in range(5)}
    project.write(files | others | {"secret.md": "---\nnpu: 950\n---\n# S"}, SECRET_CONF)
    for _ in range(2):
        built = project.build("-t910b", "-Dlanguage=de", *options)
        assert ".doctrees/index.doctree" in built.holding("Hallo")
        assert built.holding("secret") == []
