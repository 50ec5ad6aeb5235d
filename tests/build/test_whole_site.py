"""Any tree becomes one site: tables, captions, folders, generated front pages and its name."""

import random

import pytest
from crawl import crawl, unreached
from helpers import commit, reading_order, sidebar

from sphinx_npu.project.loading import ProjectOptions
from sphinx_npu.project.product_tree import ProductTree
from sphinx_npu.project.sources import Project

ONLY_950 = '<!-- npu="950" -->\n{}\n<!-- end -->\n'
OUTSIDE = "".join(f"- [Post {n}](https://h.example/{n})\n" for n in range(9))
REPOSITORY = {
    "README.md": f"""<h1 align="center">Kit</h1>

Kit moves tensors.

## 📚 Guides

| Topic | Entry |
|---|---|
| First steps | [Hello](start/hello.md) · [Model](start/model.md) |
| Tuning, as in [the notes](notes.md) | [tuning.md](tuning.md) |

## Reference

<table><tr><td>C<td><a href="api/c.md">C API</a><tr><td>Source<td><a href="../src">code</a></table>

## Articles

{OUTSIDE}""",
    "start/README.md": "# Start\n\n- [Hello](hello.md)\n- [Model](model.md)",
    "start/hello.md": "# Hello",
    "start/model.md": "# Model",
    "tuning.md": "# How to tune",
    "notes.md": "# Notes",
    "api/c.md": "# C",
    "api/python.md": "# Python",
    "steps/10_run.md": "# Run",
    "steps/2_build.md": "# Build",
    "steps/2-1_link.md": "# Link",
    "image/blur/README.md": "# Blur\n\n| Call |\n|-|\n| [this](docs/aclnnBlur.md) |",
    "image/blur/docs/aclnnBlur.md": "# aclnnBlur",
    "image/crop/README.md": "# Crop",
    "docs/menu_api.md": "# API\n\n- [aclnnBlur](../image/blur/docs/aclnnBlur.md)",
    "AGENTS.md": "# notforreaders",
    "third_party/zlib/README.md": "# notforreaders",
    "ci/ISSUE_TEMPLATE/bug.md": "# notforreaders",
}


@pytest.mark.parametrize("theme", ["furo", "pydata_sphinx_theme", "sphinx_rtd_theme", "alabaster"])
def test_a_repository_gets_the_sidebar_that_its_front_page_means(project, theme):
    built = project.write(REPOSITORY, f"html_theme = {theme!r}").build(
        "-t", "A3", "-Dsuppress_warnings=npu"
    )
    assert (built.status, built.stderr) == (0, "")
    assert sidebar(built, "notes") == [
        *("# Guides", "1 Start", "2 Hello", "2 Model", "1 How to tune"),
        *("# Reference", "1 C API", "1 Python"),
        *("# Operators", "1 image", "2 Blur", "3 aclnnBlur", "2 Crop"),
        *("# More", "1 API", "1 Notes", "1 steps", "2 Build", "2 Link", "2 Run"),
    ]
    assert "steps Build Link Run" in built.text("steps/index")
    assert "Kit (A3)</title>" in built.html("notes")
    assert (crawl(built.out), unreached(built.out), built.holding("notforreaders")) == ([], [], [])


def test_every_page_is_in_the_one_file_builders(project):
    built = project.write(REPOSITORY).build("-t", "A3", "-b", "latex")
    [tex] = (content.decode() for name, content in built.files().items() if name.endswith(".tex"))
    titles = "Hello", "How to tune", "Python", "aclnnBlur", "Notes", "Link"
    assert [title for title in titles if f"{{{title}}}" not in tex] == []


def test_a_file_that_is_no_documentation_stays_if_the_front_page_lists_it(project):
    files = {"README.md": "# T\n\n- [Agents](AGENTS.md)", "AGENTS.md": "# A", "CLAUDE.md": "# C"}
    built = project.write(files).build("-W")
    assert (sidebar(built, "README"), "CLAUDE.html" in built.files()) == (["1 Agents"], False)


@pytest.mark.parametrize(
    ("files", "root", "name"),
    [
        ({"a.md": "# A", "b/c.md": "# C"}, "index", "src"),
        ({"book/README.md": "Book\n====\n", "book/a.md": "# A"}, "book/README", "Book"),
        (
            {"README.md": "[![x](https://h.example/x)](https://h.example)\n\n# **Kit**"},
            "README",
            "Kit",
        ),
        ({"README.md": "# Documentation", "a.md": "# A"}, "README", "src Documentation"),
        ({"README.md": ONLY_950.format("# secret") + "\n# Open"}, "README", "Open"),
    ],
)
def test_the_first_page_and_the_name(project, files, root, name):
    built = project.write(files).build("-W", "-t", "A3")
    assert (built.status, built.holding("secret")) == (0, [])
    assert f"{name} (A3)</title>" in built.html(root)
    assert (crawl(built.out), unreached(built.out)) == ([], [])


def test_the_repositorys_name_comes_from_its_address(project):
    project.write({"a.md": "# A", "b.md": "# B"}, 'npu_repo_url = "https://gitcode.com/org/kit"')
    assert project.build("-W").text("index") == "kit A B"


HIDING = {
    "README.md": "# T\n\n| Page |\n|-|\n| [Open](open.md) |\n"
    + ONLY_950.format("| [secret row](secret_a/one.md) |")
    + "\n- [Guide](guide/)\n"
    + ONLY_950.format("- [secret folder](secret_b/)\n- [secret front](secret_c/README.md)"),
    "open.md": "# Open",
    "guide/a.md": "# A\n\nSee [part](#part) and [all](../guide).\n\n## Part",
    "guide/b.md": "# B",
    "secret_a/one.md": "# secret",
    "secret_b/one.md": "# secret",
    "secret_b/two.md": "# secret",
    "secret_c/README.md": "# secret\n\n- [secret](one.md)",
    "secret_c/one.md": "# secret",
}


def test_what_only_hidden_entries_name_is_withheld_with_its_folder(project):
    built = project.write(HIDING).build("-W", "-t", "A3")
    assert (built.stderr, built.holding("secret"), crawl(built.out)) == ("", [], [])
    assert sidebar(built, "open") == ["1 Open", "1 Guide", "2 A", "2 B"]
    assert [a["href"] for a in built.soup("guide/a").select("a")] == ["#part", "index.html"]
    assert unreached(project.build("-W", "-t", "950").out) == []


def test_a_mention_does_not_bring_back_what_the_contents_hide(project):
    rows = "".join(f"| [P{n}](p{n}.md) |\n" for n in range(5))
    files = {"README.md": "# T\n\n- [List](list.md)\n" + ONLY_950.format("- [P0](p0.md)")}
    files |= {"list.md": f"# List\n\n| Page |\n|-|\n{rows}"} | {f"p{n}.md": "# P" for n in range(5)}
    built = project.write(files).build("-t", "A3")
    assert sidebar(built, "list") == ["1 List", "2 P1", "2 P2", "2 P3", "2 P4"]
    assert ("p0.html" in built.files(), built.findings) == (False, ["list.md:5 link-filtered"])


def test_a_folder_with_a_withheld_front_page_is_not_named(project):
    files = {
        "README.md": "# T",
        "x/README.md": "---\nnpu: 950\n---\n# X",
        "x/a.md": "# A",
        "x/b.md": "# B",
    }
    assert sidebar(project.write(files).build("-W", "-t", "A3"), "README") == ["1 A", "1 B"]


def test_generated_pages_come_and_go_as_in_a_clean_build(project):
    project.write({"a/one.md": "# One", "a/two.md": "# Two", "b.md": "# B"}).build()
    for step, files in enumerate(
        ({"a/README.md": "# Own"}, {"c/1.md": "# 1", "c/2.md": "# 2"}, {"README.md": "# T"})
    ):
        project.write(files)
        assert project.build().files() == project.build(out=f"clean{step}").files()


def test_toctrees_keep_their_order_and_what_they_lack_follows(project):
    files = {"index.md": "# T\n```{toctree}\nz\na\n```", "orphan.md": "---\norphan: true\n---\n# O"}
    files |= {f"{name}.md": f"# {name.title()}" for name in ("a", "z", "lost")}
    built = project.write(files, 'html_theme = "furo"').build()
    assert sidebar(built, "a") == ["1 Z", "1 A", "# More", "1 Lost"]
    assert reading_order(built, "index") == ["index", "z", "a"]
    assert "lost.md: WARNING: document isn't included in any toctree" in built.stderr


@pytest.mark.parametrize("seed", range(150))
def test_every_page_of_a_random_tree_has_a_place_in_its_own_edition(project, seed):
    chance = random.Random(seed)
    folders = ["", "a/", "a/b/", "docs/", "docs/zh/", "docs/en/", "docs/en/a/", "op/", "op/docs/"]
    stems = ["README", "README_en", "index", "a", "a_en", "b", "menu_x", "aclnnX", "docs"]
    pages = sorted(
        {chance.choice(folders) + chance.choice(stems) for _ in range(chance.randint(1, 25))}
    )

    def text(page):
        ends = [f"/{other}.md" for other in pages] + [f"/{folder}" for folder in folders]
        forms = "- [x]({})", "  - [x]({})", "\n| h |\n|-|\n| [x]({}) |\n", "\n## [x]({})\n"
        lines = [
            chance.choice(forms).format(chance.choice(ends))
            for _ in range(chance.choice((0, 0, 2, 6)))
        ]
        return "# T\n\n" + "\n".join(
            ONLY_950.format(line) if chance.random() < 0.15 else line for line in lines
        )

    project.write({f"{page}.md": text(page) for page in pages})
    language = chance.choice(({}, {"language": "en"}, {"language": "zh_CN"}))
    own = Project(ProjectOptions(defined=language).load(None, ["A3"]), project.src)
    tree = ProductTree(sources := own.sources(), own.target)
    navigation = tree.navigation
    assert navigation.places.keys() == ({*pages} - tree.withheld) | navigation.generated.keys()
    assert navigation.generated.keys().isdisjoint(pages)
    assert next(iter(navigation.roots.values())).page == own.root_page
    for edition, root in navigation.roots.items():
        assert {sources.editions.of(e.page) for e in root.walk() if e.page in pages} <= {edition}


def test_a_link_to_the_repositorys_own_address_is_a_relative_one(project, check):
    base = "https://gitcode.com/cann/kit/blob"
    links = (
        f"[x]({base}/{end})"
        for end in ("master/a.md#part", "master/gone.md", "master/gone.cpp", "v1/gone.md")
    )
    text = "\n".join([*links, "[x](https://gitcode.com/cann/other/blob/master/gone.md)"])
    project.write({"README.md": f"# kit\n\n{text}", "a.md": "# A\n## Part"})
    commit(project.src)
    built = project.build()
    assert built.findings == ["README.md:4 link-missing", "README.md:5 link-missing"]
    assert check().findings == ["4 link-missing", "5 link-missing"]
    assert built.soup("README").a["href"] == "a.html#part"


@pytest.mark.parametrize(
    "entry", ["- [secret][r]", "- secret: [it](secret.md)", "| h |\n|-|\n| [secret][r] |"]
)
def test_other_forms_of_an_entry(project, entry):
    text = f"# T\n\n{ONLY_950.format(entry)}\n" + "[r]: secret.md\n" * ("[r]" in entry)
    built = project.write({"README.md": text, "secret.md": "# Own"}).build("-W", "-t", "A3")
    assert (built.status, built.holding("secret")) == (0, [])
    assert sidebar(project.build("-W", "-t", "950"), "README") == ["1 secret"]
