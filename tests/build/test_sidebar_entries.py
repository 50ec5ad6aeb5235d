"""What the sidebar holds and in which order, and the scripts of its closed branches."""

import pytest
from helpers import sidebar

ONLY_950 = '<!-- npu="950" -->\n{}\n<!-- end -->\n'
LARGE = {
    "README.md": "# Kit\n\nText.",
    **{f"api/p{n:02}.md": f"# Page {n:02}" for n in range(70)},
    "guide/README.md": "# Guide\n\nText.",
    "guide/old.md": "# Formertitle",
    "guide/new.md": "---\nnpu: 950\n---\n# Secretpage",
}


def scripts(built):
    return {name for name in built.files() if name.startswith("_sidebar/")}


def test_a_products_branches_hold_nothing_of_another(project):
    assert scripts(built := project.write(LARGE).build("-t", "950")) & {
        *built.holding("Secretpage")
    }
    assert project.build("-t", "A3").holding("Secretpage") == []


def test_an_edited_title_equals_a_clean_build(project):
    before = scripts(project.write(LARGE).build("-t", "950"))
    built = project.write({"guide/old.md": "# Later"}).build("-t", "950")
    assert built.files() == project.build("-t", "950", out="clean").files()
    assert len(before & scripts(built)) == 1  # That of `api`.


def test_a_small_sidebar_needs_no_scripts(project):
    project.write(LARGE).build("-t", "950")
    built = project.write({}, "exclude_patterns = ['api']").build("-t", "950")
    assert not (built.out / "_sidebar").exists()


def test_without_scripts_more_leads_to_the_nearest_entry(project):
    built = project.write(LARGE).build("-t", "950")
    assert '<a class="reference internal" href="p30.html">… 40 more</a>' in built.html("api/p00")


def test_each_languages_branches_have_its_own_words(project):
    lacking = "# Old\n\n## 产品支持情况\n\n- Ascend 950PR/Ascend 950DT：不支持"
    files = {f"{each}/{name}": text for each in ("zh", "en") for name, text in LARGE.items()}
    files |= {"zh/guide/old.md": lacking, "en/guide/old.md": lacking}
    built = project.write(files).build("-t", "950")
    texts = [(built.out / name).read_text("utf-8") for name in scripts(built)]
    marked = {("../en/" in t, "unsupported" in t) for t in texts if "data-mark" in t}
    assert marked == {(True, True), (False, False)}


@pytest.mark.parametrize(
    ("text", "links"),
    [
        ("", ["One", "Two"]),
        ('<a name="top"></a>\n\n<!-- A remark. -->', ["One", "Two"]),
        (ONLY_950.format("Text."), ["One", "Two"]),
        ("```{toctree}\n:hidden:\none\ntwo\n```", ["One", "Two"]),
        ("Text.", []),
        ("<video></video>", []),
    ],
)
def test_a_sections_blank_page_lists_its_children(project, text, links):
    files = {"README.md": "# Kit", "part/README.md": f"# Part\n\n{text}"}
    built = project.write(files | {"part/one.md": "# One", "part/two.md": "# Two"}).build("-tA3")
    assert [link.get_text() for link in built.soup("part/README").select("li a")] == links


FRONT = """# Kit

Kit moves tensors.

It is fast.

It is small.

It is free.

## News

- [A post](https://h.example/post)

## Guides

- [A video](https://h.example/video)
- [Start](start.md)
"""


def test_the_sidebar_opens_with_the_docs(project):
    built = project.write({"README.md": FRONT, "start.md": "# Start"}).build("-W")
    assert sidebar(built, "start") == ["# Guides", "1 Start", "1 A video", "# News", "1 A post"]


def test_a_declared_menu_keeps_its_order(project):
    built = project.write({"README.md": FRONT, "start.md": "# Start"}, "npu_nav = 'README.md'")
    assert sidebar(built.build("-W"), "start")[:2] == ["# News", "1 A post"]


FOR_TOOLS = [
    "agent/README.md",
    "agent/roles/reviewer.md",
    "agent/skills/lint/SKILL.md",
    "agent/skills/lint/references/rules.md",
    "tools/deploy/SKILL.md",
    "tools/deploy/steps.md",
    "tools/review.prompt.md",
    "ci/PULL_REQUEST_TEMPLATE_en.md",
    "ci/pr-template.zh-CN.md",
    ".helper/commands/fix.md",
    "docs/SKILL.md",
]
FOR_READERS = ["docs/agents/README.md", "docs/use.md", "docs/pr_template_guide.md", "tools/a.md"]


def test_files_for_agents_and_forges_are_neither_published_nor_checked(project, check):
    files = dict.fromkeys(FOR_TOOLS, "# Fortools\n\n[x](gone.md)")
    files |= dict.fromkeys(["README.md", *FOR_READERS], "# Page")
    built = project.write(files, "exclude_patterns = []").build("-W")
    assert (built.status, built.holding("Fortools"), check().findings) == (0, [], [])
    assert all(built.text(name.removesuffix(".md")) for name in FOR_READERS)


def test_a_skill_that_the_first_page_lists_is_published_whole(project):
    files = dict.fromkeys(FOR_TOOLS, "# Page")
    built = project.write(files | {"README.md": "# Kit\n\n- [Go](tools/deploy/SKILL.md)"}).build()
    assert (built.text("tools/deploy/steps"), (built.out / "agent").exists()) == ("Page", False)
