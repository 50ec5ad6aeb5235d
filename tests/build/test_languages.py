"""Chinese and English pages in one site."""

import re

import pytest
from bs4 import BeautifulSoup
from crawl import crawl, unreached
from helpers import commit, reading_order, sidebar, sphinx_build

from sphinx_npu.cli import main
from sphinx_npu.project.languages import Editions

ONLY_950 = '<!-- npu="950" id1 -->\n{}\n<!-- end id1 -->\n'
TREE = {
    "README.md": "# 工具箱\n\n- [安装](docs/zh/setup.md)\n- [接口](docs/zh/api.md)\n"
    + ONLY_950.format("- [secret](docs/zh/new.md)"),
    "README_en.md": "# Toolbox\n\n- [Setup](docs/en/setup.md)\n- [API](docs/zh/api.md)\n"
    + ONLY_950.format("- [secret](docs/en/new.md)"),
    "docs/zh/setup.md": "# 安装\n\n{npu:value}`name`\n\n## 产品支持情况\n\n- Atlas A3：不支持",
    "docs/en/setup.md": "# Setup\n\n{npu:value}`name`\n\n## Applicable Products\n\n"
    "- Atlas A3 products: not supported",
    "docs/zh/api.md": "# aclrtMalloc",
    "docs/zh/new.md": "# secret",
    "docs/en/new.md": "# secret",
    "docs/en/extra.md": "# Extra",
}


def html(built, page):
    return BeautifulSoup(built.html(page), "html.parser")


@pytest.mark.parametrize("language", [None, "zh_CN", "en"])
def test_each_page_has_its_own_language(project, language):
    built = project.write(TREE).build(
        "-W", "-t", "A3", *[f"-Dlanguage={language}"] * bool(language)
    )
    assert (built.status, built.holding("secret"), crawl(built.out), unreached(built.out)) == (
        0,
        [],
        [],
        [],
    )
    assert f"url={'README_en' if language == 'en' else 'README'}.html" in built.html()
    chinese, english = html(built, "docs/zh/setup"), html(built, "docs/en/setup")
    assert (chinese.html["lang"], english.html["lang"]) == ("zh-CN", "en")
    for word in (
        "下一页",
        "本页目录",
        "回到顶部",
        "工具箱 (A3)",
        "不支持",
        "Atlas A3 训练系列产品",
    ):
        assert (word in chinese.get_text(), word in english.get_text()) == (True, False)
    for word in (
        "Next",
        "On this page",
        "Back to top",
        "Toolbox (A3)",
        "Not supported",
        "A3 training",
    ):
        assert (word in chinese.get_text(), word in english.get_text()) == (False, True)
    assert sidebar(built, "docs/zh/setup") == ["1 安装", "1 接口"]
    assert sidebar(built, "docs/en/setup") == ["1 Setup", "1 Extra"]
    assert reading_order(built) == ["README", "docs/zh/setup", "docs/zh/api"]
    assert reading_order(built, "README_en") == ["README_en", "docs/en/setup", "docs/en/extra"]
    assert not html(built, "README").select("link[rel=prev]") + html(built, "README_en").select(
        "link[rel=prev]"
    )
    assert english.select_one("a.sidebar-brand")["href"] == "../../README_en.html"


def test_the_switch_leads_to_the_counterpart_or_says_that_there_is_none(project):
    built = project.write(TREE).build("-W", "-t", "A3")
    links = html(built, "docs/zh/setup").select("[hreflang]")
    assert {(link["hreflang"], link["href"]) for link in links} == {("en", "../en/setup.html")}
    assert html(built, "README_en").select_one("a[hreflang=zh-CN]")["href"] == "README.html"
    assert not html(built, "docs/zh/api").select("[hreflang]")
    assert built.text("docs/zh/api").startswith("本页没有英文版。 English home")
    assert built.text("docs/en/extra").startswith("This page has no Chinese version.")


def test_a_counterpart_is_withheld_with_its_page(project):
    row = "\n| Page |\n|-|\n| [secret](docs/en/new.md) |\n| [Extra](docs/en/extra.md) |\n"
    files = TREE | {"README_en.md": f"# Toolbox\n\n- [secret](docs/en/new.md)\n{row}"}
    files |= {"x.md": "---\nnpu: 950\n---\n# secret", "x_en.md": "# secret"}
    built = project.write(files).build("-t", "A3")
    assert (built.holding("secret"), built.findings) == (
        [],
        ["README_en.md:1 translation-conditions"],
    )


def test_a_translated_menu_does_not_overrule_the_original(project):
    files = TREE | {
        "README_en.md": "# Toolbox\n\n" + ONLY_950.format("- [Setup](docs/en/setup.md)")
    }
    published = project.write(files).build("-t", "A3").files()
    assert ("docs/zh/setup.html" in published, "docs/en/setup.html" in published) == (True, False)


def test_editions_without_front_pages(project):
    files = {f"{each}/guide/{n}.md": f"# {n}" for each in ("zh", "en") for n in (1, 2)}
    built = project.write(files | {"zh/a.md": "# 甲"}).build("-W")
    assert "url=zh/index.html" in built.html()
    assert sidebar(built, "en/index") == ["1 Guides", "2 1", "2 2"]
    assert (
        html(built, "zh/guide/index").select_one("a[hreflang]")["href"]
        == "../../en/guide/index.html"
    )
    assert (crawl(built.out), unreached(built.out)) == ([], [])


def test_a_translation_beside_toctrees(project):
    files = {
        "index.md": "# 首页\n```{toctree}\nb\na\n```",
        "index_en.md": "# Home\n```{toctree}\nb_en\na_en\n```",
    }
    files |= {"a.md": "# 甲", "b.md": "# 乙", "a_en.md": "# A", "b_en.md": "# B"}
    built = project.write(files, 'language = "zh_CN"\nhtml_theme = "furo"').build("-W")
    assert (built.status, sidebar(built, "a"), sidebar(built, "a_en")) == (
        0,
        ["1 乙", "1 甲"],
        ["1 B", "1 A"],
    )
    assert reading_order(built, "index_en") == ["index_en", "b_en", "a_en"]
    assert html(built, "a_en").html["lang"] == "en"


def test_a_translation_keeps_the_captions_and_titles_of_its_toctrees(project):
    files = {
        "index.md": "# 首页\n```{toctree}\na\n```",
        "index_en.md": "# Home\n```{toctree}\n:caption: Start\n\nFirst <a_en>\n```",
        "a.md": "# 甲",
        "a_en.md": "# A",
    }
    built = project.write(files, 'language = "zh_CN"\nhtml_theme = "furo"').build("-W")
    tree = html(built, "a_en").select_one(".sidebar-tree")
    assert [caption.text for caption in tree.select(".caption-text")] == ["Start"]
    assert [link.text for link in tree.select("a")] == ["First"]


def test_a_new_counterpart_equals_a_clean_build(project):
    project.write({"README.md": "# 首页", "a.md": "# 甲"}).build()
    for step, files in enumerate(({"a_en.md": "# A"}, {"README_en.md": "# Home"})):
        project.write(files)
        assert project.build().files() == project.build(out=f"clean{step}").files()


@pytest.mark.parametrize("front", ["# 接口列表", "# Kit API"])
def test_latin_names_do_not_make_a_chinese_book_english(project, front):
    names = [f"aclrtCall{n}" for n in range(8)]
    files = {f"{name}.md": f"# {name}\n\n创建事件。" for name in names}
    files["README.md"] = f"{front}\n\n" + "".join(f"- [{name}]({name}.md)\n" for name in names)
    files["notes.md"] = "# Notes\n\n" + "This is the page that you read in English. " * 3
    built = project.write(files).build("-W")
    languages = [html(built, page).html["lang"] for page in ("README", "aclrtCall1", "notes")]
    assert (languages, sidebar(built, "notes")[-1]) == (["zh-CN", "zh-CN", "en"], "1 Notes")


@pytest.mark.parametrize(
    ("chinese", "english"),
    [
        ("a", "a_en"),
        ("a", "a.en"),
        ("a", "a_EN"),
        ("a_zh", "a"),
        ("a_CN", "a_en"),
        ("docs/zh_CN/a", "docs/en/a"),
        ("docs/a", "docs/en/a"),
        ("docs/zh/README", "docs/en/README_en"),
    ],
)
def test_the_spellings_of_a_pair(chinese, english):
    editions = Editions({chinese, english}, lambda page: "", "")
    assert editions.counterparts == {chinese: english, english: chinese}
    assert (editions.of(chinese), editions.of(english)) == ("zh", "en")


def test_en_may_mean_enable():
    editions = Editions({"mode", "mode_en"}, lambda page: "使能该模式。" * 6, "")
    assert (editions.counterparts, editions.present) == ({}, ["zh"])


MARKED = "# 甲\n\n" + ONLY_950.format("新功能。")


@pytest.mark.parametrize(
    ("english", "found"),
    [
        ("# A\n\nThe new.", "zh/a.md:3 is marked '950', but this page lacks"),
        ("# A\n\n" + ONLY_950.format("The new.").replace("950", "A3"), "is marked '950'"),
        (
            "# A\n\n" + 2 * ONLY_950.format("The new.").replace(" id1", ""),
            "no text of ../zh/a.md is",
        ),
        ("# A\n\n{npu:only}`The new. <ascend950>`", ""),
    ],
)
def test_conditions_that_differ(project, check, english, found):
    project.write({"zh/a.md": MARKED, "en/a.md": english})
    checked = check()
    assert [f["code"] for f in checked.found] == ["translation-conditions"] * bool(found)
    assert found in checked.messages


def test_one_language_is_checked_against_the_other_outside_its_tree(project, capfd):
    files = {
        "docs/zh/README.md": "# 甲\n\n- [A](a.md)",
        "docs/zh/a.md": MARKED,
        "docs/en/a.md": "# A",
    }
    project.write(files)
    assert main(["check", "-C", str(project.src / "docs/zh")]) == 1
    assert (
        "a.md:3: this text is marked '950', but no text of ../en/a.md is" in capfd.readouterr().err
    )


@pytest.mark.parametrize(
    ("meta", "edit", "is_stale"),
    [
        ("", "# 甲\n\n新的内容。", True),
        ("", "#  甲 \n\n内容！", False),
        ("sourceCommit={first} translatedAt=2026-03-01", "# 甲\n\n新的内容。", True),
        ("sourceCommit={second}", "# 甲\n\n新的内容。", False),
        ("sourceCommit=unknown translatedAt=2026-01-15T08:00:00Z", "# 甲\n\n新的内容。", True),
        ("sourceCommit=unknown translatedAt=2026-02-15T08:00:00Z", "# 甲\n\n新的内容。", False),
    ],
)
def test_a_translation_that_is_older_is_advice(project, check, meta, edit, is_stale):
    first = commit(project.write({"a.md": "# 甲\n\n内容。", "a_en.md": "# A"}).src)
    second = commit(project.write({"a.md": edit}).src, "2026-02-01")
    if meta:
        comment = f"<!-- md-trans-meta {meta.format(first=first, second=second)} -->"
        commit(project.write({"a_en.md": f"{comment}\n\n# A"}).src, "2026-03-01")
    checked = check()
    assert (checked.status, checked.findings) == (0, ["1 translation-stale"] * is_stale)


def test_a_hidden_folder_is_hidden_in_both_languages(project):
    hidden = ONLY_950.format("- [甲](secret/)\n- [乙](quiet/README.md)")
    names = (
        "zh/secret/x",
        "en/secret/x",
        "en/secret/y",
        "zh/quiet/README",
        "en/quiet/a",
        "en/quiet/b",
    )
    files = {f"{name}.md": f"# {name[-1]}" for name in names} | {
        "zh/README.md": f"# 首页\n\n{hidden}"
    }
    built = project.write(files).build("-W", "-t", "A3")
    assert (built.holding("secret"), sidebar(built, "en/index")) == ([], ["1 a", "1 b"])


def test_the_english_folder_alone_follows_the_chinese_menu(project):
    files = {"docs/zh/README.md": "# 首页\n\n" + ONLY_950.format("- [甲](secret.md)")}
    files |= {"docs/zh/secret.md": "# 甲", "docs/en/secret.md": "# A", "docs/en/b.md": "# B"}
    options = "-C", "-Dextensions=sphinx_npu", "-W", "-t", "A3"
    built = sphinx_build(project.write(files).src / "docs/en", project.root / "out", *options)
    assert (built.status, built.holding("secret"), sidebar(built, "b")) == (0, [], ["1 B"])


def test_a_front_page_of_a_few_chinese_words_decides_among_pages_of_names(project):
    files = {
        "README.md": '<h1 align="center">Kit</h1>\n\n## 指南\n\n- [Run](a.md)',
        "a.md": "# Run",
    }
    assert html(project.write(files).build("-W"), "a").html["lang"] == "zh-CN"


def labelled(suffix, title, reference):
    label, text = "My_label", f"See {reference}."
    if suffix == "md":
        return f"({label})=\n# {title}\n", f"# Links\n\n{text}\n"
    return f".. _{label}:\n\n{title}\n======\n", f"Links\n=====\n\n{text}\n"


def labelled_editions(suffix="rst", reference=":ref:`my_label`"):
    files = {"index.rst": "T\n=\n\n.. toctree::\n   :glob:\n\n   */*\n"}
    for folder, title in (("en", "Setup"), ("zh_CN", "安装")):
        names = f"{folder}/setup.{suffix}", f"{folder}/links.{suffix}"
        files |= zip(names, labelled(suffix, title, reference), strict=True)
        files[f"{folder}/more.rst"] = "More\n====\n"  # Enough pages to be read in parallel.
    return files


def first_link(built, page):
    link = built.soup(page).select_one("p a")
    return link.get_text(), link["href"].partition("#")[0]


@pytest.mark.parametrize(
    ("suffix", "reference", "options"),
    [
        ("rst", ":ref:`my_label`", []),
        ("rst", ":ref:`my_label`", ["-j2"]),
        ("rst", ":ref:`my_label`", ["-Dlanguage=zh_CN"]),
        ("rst", ":any:`My_label`", []),
        ("md", "{ref}`my_label`", []),
        ("md", "[](#my_label)", []),
        ("md", "[](my_label)", []),
    ],
)
def test_each_edition_resolves_its_own_label(project, suffix, reference, options):
    built = project.write(labelled_editions(suffix, reference)).build(*options)
    assert built.stderr == ""
    assert first_link(built, "en/links") == ("Setup", "setup.html")
    assert first_link(built, "zh_CN/links") == ("安装", "setup.html")


def test_each_edition_has_its_own_label_in_one_document(project):
    built = project.write(labelled_editions()).build("-blatex", "-Dproject=p")
    latex = built.files()["p.tex"].decode()
    found = re.findall(r"hyperref\[\\detokenize\{(\w+)/setup:my-label", latex)
    assert found == ["en", "zh_CN"]


@pytest.mark.parametrize("folder", ["en", "zh_CN"])
def test_a_label_of_both_editions_follows_edits(project, folder):
    files, name = labelled_editions(), f"{folder}/setup.rst"
    project.write(files).build()
    for number, text in enumerate(("Other\n=====\n", files[name])):
        built = project.write({name: text}).build()
        assert built.stderr == ""
        assert built.files() == project.build(out=f"clean{number}").files()


def test_a_label_twice_in_one_edition_is_a_duplicate(project):
    files = labelled_editions()
    built = project.write(files | {"en/more.rst": files["en/setup.rst"]}).build()
    assert "duplicate label my_label" in built.stderr


def test_a_link_to_a_hidden_label_stays_in_its_edition(project):
    hidden = "Setup\n=====\n\nText.\n\n.. only:: 950\n\n   .. _my_label:\n\n   Hidden.\n"
    files = labelled_editions() | {"en/setup.rst": hidden, "zh_CN/setup.rst": hidden}
    built = project.write(files).build("-t910b")
    assert first_link(built, "en/links") == ("Setup", "setup.html")
    assert first_link(built, "zh_CN/links") == ("Setup", "setup.html")
