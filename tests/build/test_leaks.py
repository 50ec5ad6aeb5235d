"""A word that is planted for another product is in no byte of what is published."""

import json
import os
import shutil
from pathlib import PureWindowsPath

import pytest
from helpers import PNG, Built, Project

from sphinx_npu.cli import main
from sphinx_npu.files import relative_path, sphinx_path

OPEN, END = '<!-- npu="950" id1 -->', "<!-- end id1 -->"
CONF = f"""
# The secretchip is not announced.
CHIPS = {{"secretchip": {{"name": "Secretchip Nine", "name_zh": "泽塔九"}}}}
npu_products = CHIPS | {{"950": {{"values": {{"a": "secretvalue"}}}}}}
npu_products["910b"] = {{"values": {{"a": 1}}}}
npu_groups = {{"big": ["secretchip", "910b"], "next": ["secretchip"]}}
project = "Secretchip" if tags.has("secretchip") else "Guide"
version = copyright = "1"
myst_enable_extensions = ["substitution"]
myst_substitutions = {{"extra": 'Extra{OPEN} secretsubstitution{END}'}}
rst_prolog = ".. |chip| replace:: Chip :npu:only:`secretprolog <950>`"
exclude_patterns = ["secret-drafts"] if tags.has("secretchip") else []
"""
TREE = {
    "index.md": f"""
    ---
    myst:
      heading_anchors: 2
    ---
    # Home

    Shared {{npu:value}}`a` {{{{ extra }}}} [both][b] <!-- npu="big" id3 -->big<!-- end id3 -->

    {OPEN}
    [Guide][g] ![Picture][p] [both][b]
    {END}
    <!-- npu="secretchip" id2 ->secretdamaged<!-- end id2 -->

    [g]: https://example.org/secretlink "secrettitle"
    [p]: secretpicture.png
    [b]: https://example.org/both
    [u]: https://example.org/unused

    ```{{versionadded}} 1
    New.
    ```

    ```{{toctree}}
    secretfolder/secretpage
    other
    ```
    """,
    "secretfolder/secretpage.md": "---\nnpu: secretchip, 950\n---\n# Secret",
    "other.rst": """
    Other
    =====

    |chip| :npu:only:`x <950>`

    .. npu:only:: 950

       `The guide`_ |logo|

    .. include:: part.inc

    .. _The guide: https://example.org/secretlink
    .. |logo| image:: secretlogo.png
    """,
    "part.inc": "Part :npu:only:`secretpart <950>`",
    "secretpicture.png": PNG,
    "secretlogo.png": PNG,
}
BUILDERS = "html dirhtml singlehtml json pickle epub text latex man texinfo xml pseudoxml"
BUILDERS += " gettext changes htmlhelp qthelp devhelp"


@pytest.mark.parametrize("builder", BUILDERS.split())
def test_no_builder_publishes_it(project, builder):
    project.write(TREE, CONF)
    assert project.build("-b", builder, "-t", "950").holding("secretlink")
    built = project.build("-b", builder, "-t", "910b")
    assert (built.status, built.holding("secret"), built.holding("泽塔")) == (0, [], [])
    assert built.holding("Shared")
    assert built.findings == ["index.md:12 marker-malformed"]


def test_a_redacted_environment_serves_the_next_build(project, monkeypatch):
    first = project.write(TREE, CONF).build("-t", "910b")
    again = project.build("-t", "910b")
    assert "0 added, 0 changed, 0 removed" in again.stdout
    assert again.stderr == first.stderr
    monkeypatch.setenv("XDG_CACHE_HOME", str(project.root / "another machine"))
    elsewhere = project.build("-t", "910b")
    assert ("1 changed" in elsewhere.stdout, elsewhere.stderr) == (True, first.stderr)
    project.write({}, CONF.replace('"a": 1', '"a": 2'))
    assert "Shared 2" in project.build("-t", "910b").text()


def test_a_link_does_not_name_a_withheld_page(project):
    page = """
    # T

    [one](secret.md), <a href="secret.md#x">two</a>, [three][r] and {doc}`four <other>`.

    [r]: secret.md
    """
    files = {"index.md": page, "secret.md": "---\nnpu: 950\n---\n# S", "other.md": "# O"}
    project.write(files)
    for _ in range(2):
        built = project.build("-t", "910b")
        assert (built.text(), built.holding("secret")) == ("T one, two, three and four.", [])
        assert built.findings == ["index.md:3 link-filtered"] * 2


def test_a_fresh_environment_drops_the_doctrees_of_another_product(project):
    project.write(TREE, CONF).build("-t", "950")
    (project.src / "secretfolder").rename(project.src / "secretrenamed")
    project.write({"index.md": "# T\n\n```{toctree}\nother\n```"})
    assert project.build("-E", "-t", "910b").holding("secret") == []


def test_the_zip_and_the_selection_hold_none_of_it(project):
    project.write(TREE, CONF)
    built = project.build("-t", "910b", "-D", "npu_downloads=zip")
    assert ("docs-910b.zip" in built.holding("Shared"), built.holding("secret")) == (True, [])
    export = Project(project.root / "export")
    project.write({"tools/run.sh": "# Setup\nrun --chip SecretChip", "tools/ok.sh": "run"})
    assert main(["select", "-t", "910b", str(project.src), "-o", str(export.src)]) == 0
    selected = Built(0, "", "", export.src)
    assert (selected.holding("secret"), selected.holding("泽塔")) == ([], [])
    assert "tools/ok.sh" in selected.files()
    again = export.build("-W", "-t", "910b")
    assert (again.status, again.text(), again.text("other")) == (
        0,
        built.text(),
        built.text("other"),
    )
    assert "Guide" in again.html()
    assert b"[b]: https://example.org/both\n[u]:" in selected.files()["index.md"]


@pytest.mark.parametrize(
    ("conf", "finding"),
    [
        ('import json\nnpu_products = json.load(open("chips.json"))', "chips.json:1"),
        ('npu_products = {}\nnpu_products["zeta"] = {}\ndef setup(app):\n    "zeta"', "conf.py:4"),
    ],
)
def test_a_handout_says_what_it_leaves_out(project, capfd, conf, finding):
    project.write({"index.md": "# T"}, conf)
    if "json" in conf:
        project.write({"chips.json": '{"zeta": {}}'})
    export = Project(project.root / "export")
    assert main(["select", "-t", "A3", str(project.src), "-o", str(export.src)]) == 0
    [line] = capfd.readouterr().err.splitlines()
    assert (finding in line, line.endswith("[npu.source-withheld]")) == (True, True)
    assert Built(0, "", "", export.src).holding("zeta") == []
    assert export.build("-W", "-t", "A3").status == 0


def test_a_selection_drops_what_the_one_before_wrote(project):
    out = project.write({"README.md": "# T", "old.md": "---\nnpu: 950\n---\n# secret"}).root / "out"
    assert main(["select", "-t", "950", str(project.src), "-o", str(out)]) == 0
    (out / "mine.md").write_text("mine")
    (project.src / "old.md").rename(project.src / "new.md")
    assert main(["select", "-t", "910b", str(project.src), "-o", str(out)]) == 0
    built = Built(0, "", "", out)
    assert (built.holding("secret"), built.holding("old.md")) == ([], [])
    assert built.files()["mine.md"] == b"mine"


def test_a_definition_stays_for_an_included_file(project):
    page = f"# T\n\n{OPEN}[a][g]{END}\n\n```{{include}} part.txt\n```\n\n[g]: https://example.org/"
    built = project.write({"index.md": page, "part.txt": "[b][g]"}).build("-W", "-t", "A3")
    assert built.soup().select_one("p a")["href"] == "https://example.org/"


def notebook(*cells, **metadata):
    made = [
        {"cell_type": "markdown", "metadata": {}, "source": cell.splitlines(keepends=True)}
        if isinstance(cell, str)
        else {
            "cell_type": "code",
            "execution_count": 1,
            "metadata": {},
            "outputs": [],
            "source": cell,
        }
        for cell in cells
    ]
    data = {"cells": made, "metadata": metadata, "nbformat": 4, "nbformat_minor": 4}
    return json.dumps(data, indent=1, ensure_ascii=False).encode()


NOTEBOOKS = {
    "index.md": "# T\n\n**说明：**文字\n\n```{toctree}\nbook\nsecretbook\n```",
    "book.ipynb": notebook(
        f"# Book\n\nShared{OPEN} secretinline{END}. **注意：**这里",
        ["shared_code()"],
        '<!-- npu="950" id2 -->\n## Secretheading',
        ["secret_code()"],
        "Secretprose\n<!-- end id2 -->\n\n> [!NOTE]\n> {nb-download}`Get <book.ipynb>`",
        'Last\n\n<!-- npu="A5" id3 -->secretunknown<!-- end id3 -->\n\n[x](index.md#gone)',
    ),
    "secretbook.ipynb": notebook("# Secret", npu="950"),
}
NOTEBOOK_CONF = 'extensions.insert({}, "myst_nb")\nnb_execution_mode = "off"'


@pytest.mark.parametrize("position", [0, 1])
def test_a_notebook_is_filtered_like_a_page(project, check, position):
    project.write(NOTEBOOKS, NOTEBOOK_CONF.format(position))
    lines = NOTEBOOKS["book.ipynb"].decode().split("\n")
    line = next(number for number, text in enumerate(lines, 1) if "A5" in text)
    built = project.build("-t", "910b")
    assert built.text("book") == "Book Shared. 注意：这里 shared_code() Note Get Last x"
    assert (built.holding("secret"), built.findings) == ([], [f"book.ipynb:{line} unknown-product"])
    assert f"book.ipynb:{line + 2}: WARNING" in built.stderr
    assert built.soup().strong and built.soup("book").strong
    assert len(json.loads(built.files()["_sources/book.ipynb.txt"])["cells"]) == 4
    assert f"{line} unknown-product" in check().findings
    assert main(["select", "-t", "910b", str(project.src), "-o", str(project.root / "s")]) == 0
    assert Built(0, "", "", project.root / "s").holding("secret") == []
    assert "[950] secretinline. " in (text := project.build(out="all").text("book"))
    assert "Secretheading [950] secret_code() Secretprose Note" in text


def test_a_damaged_notebook_is_named(project):
    project.write({"index.md": "# T", "a.ipynb": '{\n"cells": ['}, NOTEBOOK_CONF.format(0))
    assert project.build().findings == ["a.ipynb:2 source-unreadable"]


def test_a_translation_may_hold_markers(project):
    marked = f"Hallo{OPEN} secret{END}.".replace('"', '\\"')
    catalog = f'msgid "Hello."\nmsgstr "{marked}"'
    project.write({"index.md": "# T\n\nHello.", "locales/de/LC_MESSAGES/index.po": catalog})
    built = project.build("-W", "-t", "A3", "-D", "language=de")
    assert (built.text(), built.holding("secret")) == ("T Hallo.", [])


def test_an_older_copy_replaces_a_page_in_a_site(project):
    project.write({"README.md": "# T\n\nsecret", "../old.md": f"# T\n\n{OPEN}secret{END}"})
    command = ["build", "-q", str(project.src), str(project.root / "site"), "-t", "910b"]
    assert main(command) == 0
    os.utime(project.root / "old.md", (1, 1))
    (project.root / "old.md").replace(project.src / "README.md")
    shutil.rmtree(project.root / "site")
    assert main(command) == 0
    assert Built(0, "", "", project.root / "site").holding("secret") == []


def test_paths_across_drives():
    source, cache = PureWindowsPath("D:/repo/docs"), PureWindowsPath("C:/cache/a.inc")
    assert [relative_path(cache, source), sphinx_path(cache, source)] == ["C:/cache/a.inc"] * 2
    assert sphinx_path(PureWindowsPath("d:/Repo/cache/a.inc"), source) == "/../cache/a.inc"


def test_what_is_wrong_in_hidden_words_of_a_line_is_not_published(project):
    page = f"""
        # T

        Run {OPEN}`bash build.sh --secretflag-a`{END} now.

        ## Prototype

        **int demoRun(int mode{OPEN}, int secretparameter{END})**

        ## Parameters

        | Name | Description |
        | - | - |
        | mode{OPEN}, secretrow{END} | How. |
        """.replace(" id1", "")
    files = {"build.sh": "case $1 in --secretflag_a) ;; esac", "a.h": "int demoRun(int mode);"}
    project.write(files | {"index.md": page}, "npu_coverage = True")
    assert len(project.build("-t", "950").findings) == 2
    built = project.build("-t", "910b", out="other")
    assert built.findings == []
    assert built.holding("secret") == []


def test_a_published_reason_has_no_word_that_only_other_products_see(project):
    page = f"# T\n\n## Prototype\n\n```c\nint demoRun();\n```\n\n{OPEN}secretmode{END}"
    project.write({"index.md": page, "a.h": "int demoRun(int secretmode);"}, "npu_coverage = True")
    built = project.build("-t", "910b")
    assert "secretmode" in built.stderr
    assert built.holding("secret") == []
