"""A working project without conditions is what it was with stock MyST."""

import json

import pytest
from babel.messages.pofile import read_po, write_po
from helpers import PNG, Built, Project

from sphinx_npu.cli import main

CONF = """
extensions = ["myst_nb", "sphinx_design", "sphinx_external_toc"]
extensions += ["sphinx_npu"] * tags.has("ours")
npu_flags = ["ours"]
myst_enable_extensions = ["attrs_inline", "colon_fence", "deflist", "dollarmath", "fieldlist"]
myst_enable_extensions += ["substitution", "tasklist"]
myst_substitutions = {"name": "the **tool**"}
myst_heading_anchors = 2
nb_execution_mode = "off"
suppress_warnings = ["myst-nb.lexer"]
gettext_compact = False
"""
TOC = """
root: intro
subtrees:
- caption: Guides
  entries:
  - file: guide
    entries:
    - file: deep/notes
  - file: book
"""
CELLS = [
    {"cell_type": "markdown", "metadata": {}, "source": "# Book\n\nSee [the guide](guide.md) now."},
    {"cell_type": "code", "execution_count": 1, "metadata": {}, "outputs": [], "source": "a = 1"},
]
VARIED = {
    "_toc.yml": TOC,
    "intro.md": r"""
    # Intro

    Read [the setup](guide.md) first, then [a part](guide.md#the-part "Title") of it.

    Write \[text\](page.md) to link, and `[a](b c.md)` or (see a.md) too.

    ![A picture](p.png) of {{ name }} costs $x^2$ -- "so" :warning: www.example.org a@example.org.

    [TOC]

    % a comment

    Term
    : Its *meaning*[^note] and [a reference][r].

    :Field: Value

    - [x] Done <kbd>Ctrl</kbd> <span class="a">raw</span>
    - Two
      lines\
      and a break

    | Head | Other |
    | ---- | ----- |
    | [cell](guide.md) text | `code` |

    <div class="box">Raw <b>block</b></div>

    <del>

    Struck.

    </del>

    [^note]: A note.

    [r]: https://example.org
    """,
    "guide.md": """
    # Guide

    ## The part

    ::::{grid} 2
    :::{grid-item-card} Card title
    Body with {bdg-primary}`badge` and [a link](intro.md) in it.
    :::
    ::::

    ::::{tab-set}
    :::{tab-item} One
    ```{note}
    Inside {ref}`notes`.
    ```
    :::
    ::::

    :::{only} html
    Only here.
    :::
    """,
    "deep/notes.rst": ".. _notes:\n\nNotes\n=====\n\nA ``literal`` and :doc:`/guide`.\n",
    "book.ipynb": json.dumps({"cells": CELLS, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}),
    "p.png": PNG,
}
#: Each of these is one of the manual's repairs.
REPAIRED = """
# Repaired

> [!NOTE]
> Alert text.

> [!TIP]Own title
> Titled text.

> [!WARNING]Alone
>
> Second paragraph.

<a name="table"></a>

<table><tr><td>Cell</td></tr></table>

See [the table](#table) and ![](a picture.png) in Tensor<half>.
"""
PAGES = "intro", "guide", "deep/notes", "book"


def catalogs(built):
    found = {}
    for path in built.out.rglob("*.pot"):
        with path.open("rb") as file:
            found[path.relative_to(built.out).with_suffix("").as_posix()] = read_po(file)
    return found


@pytest.fixture(scope="module")
def varied(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("varied"))
    repaired = {"repaired.md": f"---\norphan: true\n---{REPAIRED}", "a picture.png": PNG}
    project.write(VARIED | repaired, CONF)
    return project, catalogs(project.build("-b", "gettext", out="stock-messages"))


def test_the_messages_are_the_same(varied):
    project, stock = varied
    built = project.build("-W", "-b", "gettext", "-t", "ours", out="our-messages")
    assert built.status == 0, built.stderr
    ours, stock = (
        {n: [m.id for m in c] for n, c in each.items()} for each in (catalogs(built), stock)
    )
    assert ours == stock
    assert "Read [the setup](guide.md) first" in " ".join(ours["intro"])


@pytest.mark.parametrize("language", ["en", "de"])
def test_the_pages_are_the_same(varied, language):
    project, messages = varied
    for name, catalog in messages.items():
        for message in catalog:
            message.string = message.id and f"{message.id} übersetzt"
        path = project.src / f"locales/de/LC_MESSAGES/{name}.po"
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            write_po(file, catalog)
    options = "-D", f"language={language}"
    stock = project.build(*options, out=f"stock-{language}")
    ours = project.build(*options, "-t", "ours", out=f"ours-{language}")
    for page in PAGES:
        assert str(ours.soup(page)) == str(stock.soup(page))
    assert set(ours.stderr.splitlines()) <= set(stock.stderr.splitlines())
    assert "Write [text](page.md) to link" in ours.text("intro")
    assert "alabaster" in ours.html("intro")
    if language == "de":
        assert ours.text("intro").count("übersetzt") > 12
        assert ours.text("repaired").startswith(
            "Repaired übersetzt Bemerkung Alert text. übersetzt Tipp Own title Titled text. "
            "übersetzt Alone übersetzt Second paragraph. übersetzt Cell See the table and in "
            "Tensor<half>. übersetzt"
        )


def test_a_withheld_page_leaves_the_external_toc(project, check):
    toc = (
        f"{TOC}- caption: Secretcaption\n  entries:\n  - file: secret.md\n    title: Secrettitle\n"
    )
    toc += "    entries:\n    - file: secretchild\n  - glob: secrets/*\n"
    hidden = "---\nnpu: 950\n---\n# Secret"
    files = {"_toc.yml": toc, "secret.md": hidden, "secrets/a.md": hidden, "secretchild.md": "# C"}
    project.write(VARIED | files, f"tags.add('ours')\n{CONF}")
    assert project.build("-W", "-t", "950").holding("secretchild")
    built = project.build("-W", "-t", "910b")
    assert (built.status, built.holding("secret")) == (0, [])
    assert "0 added, 0 changed" in project.build("-W", "-t", "910b").stdout
    assert check().findings == []
    export = Project(project.root / "export")
    assert main(["select", "-t", "910b", str(project.src), "-o", str(export.src)]) == 0
    assert Built(0, "", "", export.src).holding("secret") == []
    assert export.build("-W").status == 0
    project.write({"_toc.yml": toc.replace("Guides", "Renamed")})
    assert "Renamed" in project.build("-W", "-t", "910b").html("book")
