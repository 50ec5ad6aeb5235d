"""`sphinx-npu diff`, between products and between commits."""

import re
import subprocess
from pathlib import Path

import pytest
from bs4 import BeautifulSoup
from helpers import PNG, commit, contents, edited, npu
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from sphinx_npu.cli import main
from sphinx_npu.findings import Code, Finding
from sphinx_npu.site.export.changes import Change
from sphinx_npu.site.review import rendered
from sphinx_npu.site.review.report import Report, entries_of
from sphinx_npu.site.review.summary import summary

GLU = Path(__file__).parents[2] / "fixtures/glu"
GLU_PAGE, GLU_HEADER = "docs/aclnnGlu.md", "op_api/aclnn_glu.h"
PAGE = '# P\n\nAll.\n\n<!-- npu="910b" id1 -->\nOld. ![](a.png)\n<!-- end id1 -->\n'
CONF = 'npu_products = {"A3": {"values": {"cores": 8}}}'
FILES = {
    "README.md": "# T\n\n- [P](a_|b.md)\n- [W](whole.md)\n",
    "a_|b.md": PAGE,
    "whole.md": "---\nnpu: A3\n---\n# W\n\n{npu:value}`cores`\n",
    "plain.md": "# Plain\n\n```{include} part.txt\n```\n",
    "part.txt": "{npu:only}`Part <950>`\n",
    "a.png": PNG,
}


@pytest.fixture
def diff(project):
    project.write(FILES, CONF)
    identity = "-c", "user.name=t", "-c", "user.email=t@example.org"
    for command in (["init"], ["add", "."], [*identity, "commit", "-m", "First"]):
        subprocess.run(["git", *command], cwd=project.root, check=True, capture_output=True)

    def run(*arguments, status=0):
        done = npu("diff", *arguments, cwd=project.src)
        assert done.returncode == status, done.stderr
        return done.stderr if status else done.stdout

    return run


def test_two_products(diff):
    assert diff("-t", "910b", "-t", "A3", "a_|b.md") == (
        "a_|b.md: differs\n--- 910b/a_|b.md\n+++ A3/a_|b.md\n"
        "@@ -1,5 +1,3 @@\n # P\n \n All.\n-\n-Old. ![](a.png)\n"
    )
    assert diff("-t", "A3,310p", "--stat") == "README.md: differs\nwhole.md: only A3\n"
    assert diff("-t", "310p", "-t", "910") == "No page differs.\n"


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"a_|b.md": edited(PAGE, ("Old", "New"))}, "a_|b.md: changed for 910b\n"),
        ({"a_|b.md": edited(PAGE, ("All", "Both"))}, "a_|b.md: changed for all products\n"),
        ({"a_|b.md": edited(PAGE, ('"910b"', '"910b,950,A3"'))}, "a_|b.md: changed for 950, A3\n"),
        ({"a_|b.md": PAGE.replace("id1", "id2").replace("\n", "\r\n")}, "No page differs.\n"),
        ({"part.txt": "{npu:only}`New <950>`\n"}, "plain.md: changed for 950\n"),
        ({"a.png": PNG + b"x"}, "a_|b.md: changed for 910b\n"),
        ({"new.md": "---\nnpu: 310p\n---\n# N"}, "new.md: added for 310p\n"),
        ({".gitignore": "made.md", "made.md": "# Generated"}, "No page differs.\n"),
        ({"conf.py": CONF.replace("8", "9")}, "whole.md: changed for A3\n"),
    ],
)
def test_which_pages_a_change_alters_and_for_whom(project, diff, changes, expected):
    project.write(changes)
    assert diff("--since", "HEAD") == expected


@pytest.mark.parametrize("module", ["own", "folder.own"])
def test_each_side_imports_its_own_settings(project, diff, module):
    file = f"{module.replace('.', '/')}.py"
    conf = f"import sys, os\nsys.path.append(os.getcwd())\nfrom {module} import npu_products"
    commit(project.write({file: CONF}, conf).root)
    project.write({file: CONF.replace("8", "16")})
    assert diff("--since", "HEAD") == "whole.md: changed for A3\n"


def test_a_range_has_its_own_settings_in_a_named_folder(project, diff):
    second = commit(project.write({}, CONF.replace("8", "9")).root)
    project.write({}, CONF)
    assert diff("--since", f"{second}^!", "-c", ".") == "whole.md: changed for A3\n"


def test_a_setting_from_outside_the_docs_counts(project, diff):
    (cores := project.root / "CORES").write_text("8")
    read = "int(pathlib.Path(__file__).parents[1].joinpath('CORES').read_text())"
    commit(project.write({}, f"import pathlib\n{CONF.replace('8', read)}").root)
    cores.write_text("16")
    assert diff("--since", "HEAD") == "whole.md: changed for A3\n"


def test_a_conf_py_that_goes_or_comes_counts(project, diff):
    page = '# V\n\n<!-- npu="cann>=9" id1 -->\nLater.\n<!-- end id1 -->\n'
    conf = 'npu_sdk = {"cann": "8.0"}'
    commit(project.write({"v.md": page, "whole.md": "# W"}, conf).root)
    (project.src / "conf.py").unlink()
    assert diff("--since", "HEAD") == "v.md: changed for all products\n"
    commit(project.root)
    project.write({}, conf)
    assert diff("--since", "HEAD") == "v.md: changed for all products\n"


def test_a_change_that_mends_conf_py_can_be_reviewed(project, diff):
    commit(project.write({}, "import no_such_module").root)
    project.write({"a_|b.md": edited(PAGE, ("Old", "New"))}, CONF)
    done = npu("diff", "--since", "HEAD", cwd=project.src)
    assert (done.returncode, done.stdout) == (0, "a_|b.md: changed for 910b\n")
    assert "both sides have the later ones: src/conf.py:" in done.stderr


def test_a_product_that_is_published_or_withdrawn_counts(project, diff):
    commit(project.write({}, f"{CONF}\nnpu_publish = ['910b', '950']").root)
    project.write({}, f"{CONF}\nnpu_publish = ['910b', 'A3']")
    pages = "  README.md\n  a_|b.md\n  plain.md\n"
    assert diff("--since", "HEAD") == (
        f"4 pages: added for A3\n{pages}  whole.md\n3 pages: removed for 950\n{pages}"
    )
    assert diff("--since", "HEAD", "-t", "910b") == "No page differs.\n"
    summary = diff("--since", "HEAD", "--format", "markdown", "--html", project.root / "c.html")
    assert "A3 (4), 950 (3)\n\nNot affected: 910b" in summary


def test_plain_text_that_a_page_shows_counts(project, diff):
    page = edited(PAGE, ("Old.", "```{literalinclude} output.txt\n```\nOld."))
    commit(project.write({"a_|b.md": page, "output.txt": "1\n"}).root)
    project.write({"output.txt": "2\n"})
    assert diff("--since", "HEAD") == "a_|b.md: changed for 910b\n"


@pytest.mark.parametrize("directive", ["include", "literalinclude"])
def test_an_included_file_that_no_commit_holds_is_no_change(project, diff, directive):
    page = f"# Plain\n\n```{{{directive}}} made/part.txt\n```\n"
    commit(project.write({".gitignore": "made/", "made/part.txt": "A\n", "plain.md": page}).root)
    assert diff("--since", "HEAD") == "No page differs.\n"


def test_a_summary_in_markdown(project, diff):
    project.write({"a_|b.md": edited(PAGE, ("Old", "x```"))})
    (project.src / "whole.md").unlink()
    summary = diff("--since", "HEAD", "--format", "markdown", "--patch", "-t", "910b,A3")
    assert "| a\\_\\|b.md | changed for 910b |\n| whole.md | removed for A3 |\n" in summary
    assert "\n````diff\n--- a/a_|b.md\n" in summary


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["-t", "910b"], "name two products"),
        (["-t", "910b", "-t", "910d"], "did you mean 910"),
        (["--since=--output=x"], "git knows no such commit"),
        (["-t", "910b,A3", "a.png"], "is no page"),
    ],
)
def test_a_wrong_call(diff, arguments, words):
    assert words in diff(*arguments, status=2)


def test_a_range_of_commits_needs_no_checkout(project, diff):
    project.write({"a_|b.md": edited(PAGE, ("Old", "New")), "conf.py": CONF.replace("8", "9")})
    second = commit(project.root)
    project.write({"gone/new.md": "---\nnpu: 310p\n---\n# N", "a.png": PNG + b"x"})
    third = commit(project.root)
    (project.src / "gone/new.md").unlink()
    (project.src / "gone").rmdir()
    project.write({"whole.md": "# Not committed"})
    before = contents(project.src)
    expected = "a_|b.md: changed for 910b\nwhole.md: changed for A3\n"
    assert diff("--since", f"{second}^..{second}") == diff("--since", f"{second}^!") == expected
    assert "-Old. ![](a.png)\n+New. ![](a.png)\n" in diff("--since", f"{second}^!", "-p")
    expected = "a_|b.md: changed for 910b\ngone/new.md: added for 310p\n"
    assert diff("--since", f"{second}..") == diff("--since", f"{second}...{third}") == expected
    assert diff("--since", f"{second}..", "gone") == "gone/new.md: added for 310p\n"
    assert diff("--since", f"{third}..{third}") == "No page differs.\n"
    assert "git knows no such commit" in diff("--since", f"{second}..nope", status=2)
    assert "has no such page" in diff("--since", f"{second}^!", "gone", status=2)
    assert contents(project.src) == before


def test_one_edit_to_many_pages_is_one_entry(project, diff):
    pages = {f"p{n:02}.md": f"# P{n}\n\nOperator {n} takes FLOAT.\n" for n in range(30)}
    marked = '# M\n\n<!-- npu="950" id1 -->\nIt takes FLOAT.\n<!-- end id1 -->\n'
    project.write(pages | {"marked.md": marked, "other.md": "# O\n\nIt takes FLOAT.\n"})
    commit(project.root)
    project.write({name: text.replace("FLOAT", "HALF") for name, text in pages.items()})
    project.write(
        {"marked.md": marked.replace("FLOAT", "HALF"), "other.md": "# O\n\nIt takes INT8.\n"}
    )
    assert diff("--since", "HEAD") == (
        "marked.md: changed for 950\nother.md: changed for all products\n"
        "30 pages: changed for all products: “FLOAT” → “HALF”\n"
        + "".join(f"  {name}\n" for name in pages)
    )
    row = f"| **30 pages** {', '.join(pages)} | changed for all products: “FLOAT” → “HALF” |\n"
    assert row in diff("--since", "HEAD", "--format", "markdown")


def test_an_entrys_patches_leave_out_only_repeats(project, diff):
    texts = {
        "x.md": "# X\n\nSame old.\n",
        "y.md": "# Y\n\nSame old.\n",
        "z.md": "# Z\n\nOwn old.\n",
    }
    project.write(texts)
    commit(project.root)
    project.write({name: text.replace("old", "new") for name, text in texts.items()})
    patch = diff("--since", "HEAD", "--patch")
    assert patch.startswith("3 pages: ")
    assert patch.count("+Same new.") == 1
    assert patch.count("+Own new.") == 1


@pytest.mark.parametrize("is_range", [False, True])
def test_a_header_a_page_and_a_marker_show_and_nothing_older(project, diff, is_range):
    glu = {f"glu/{name}": (GLU / name).read_text("utf-8") for name in (GLU_PAGE, GLU_HEADER)}
    project.write(glu | {"old.md": "# Old\n\n[Broken long ago](nowhere.md)\n"})
    base = commit(project.root)
    header = glu[f"glu/{GLU_HEADER}"].replace("int64_t dim", "int32_t dim")
    marker = edited(PAGE, ('"910b"', '"910b,950"'))
    project.write({f"glu/{GLU_HEADER}": header, "part.txt": "Reworded.\n", "a_|b.md": marker})
    since = f"{base}..{commit(project.root)}" if is_range else base
    if is_range:
        project.write({"old.md": "# Old\n\n[Not committed](nothing.md)\n"})
    file = project.root / "new/diff.html"
    summary = diff("--since", since, "--format", "markdown", "--html", file, "-D", "language=en")
    [finding] = [line for line in summary.splitlines() if line.startswith("- ")]
    assert finding.startswith(f"- **warning** src/glu/{GLU_PAGE}:")
    assert "`const int32_t dim`" in finding
    assert summary.endswith(
        "| --- |\n| a\\_\\|b.md | changed for 950 |\n| plain.md | changed for all products |\n"
    )
    assert "950 (2), " in summary
    html = BeautifulSoup(file.read_text("utf-8"), "html.parser")
    [item] = html.select(".findings li")
    assert "int32_t dim" in item.text
    assert [h.text for h in html.select("h3")] == [
        "a_|b.md changed for 950",
        "plain.md changed for all products",
    ]
    assert "nowhere" not in summary + html.text


def test_the_summary_is_in_the_projects_language(project, diff):
    project.write({"a_|b.md": edited(PAGE, ("Old", "[New](gone.md)"))})
    summary = diff("--since", "HEAD", "--format", "markdown", "-D", "language=zh_CN")
    assert summary.startswith("受影响的产品（括号内为页数）：910b (1)\n\n不受影响：950、A3\n")
    assert re.search(r"\n- \*\*警告\*\* \S+:6: .*[一-龥].*link-missing", summary)
    assert summary.endswith("| 修改（910b） |\n")


def report_of(texts, messages):
    changes = {Change(name, "Old\n", text): ["950"] for name, text in texts.items()}
    findings = [Finding("p.md", 1, Code.LINK_MISSING, message) for message in messages]
    return Report(entries_of(changes, ["950"]), {"950": "950"}, "en", findings=findings)


def test_a_long_summary_fits_a_comment_and_counts_the_rest():
    texts = {f"{'目录' * 20}/{n}.md": f"New{n}\n" for n in range(2000)}
    text = summary(report_of(texts, ["问题" * 5000] * 500), with_patches=True)
    assert len(text.encode()) < 65_536
    items, rows = text.count("\n- **"), text.count(".md | ")
    assert min(items, rows) > 5
    assert f"\nFindings left out for lack of room: {500 - items}.\n" in text
    assert f"\nRows left out for lack of room: {2000 - rows}.\n" in text
    assert f"\nPatches left out for lack of room: {2000 - text.count('```diff')}.\n" in text


PIECES = ["@team", "#12", "<b>", "<!--", "[a](b)", "![", "http://h.example", "www.h.example"]
PIECES += [":x:", "&amp;", "```", "~~", "$x$", "__", "a", "字", *"`|\\*_ \n"]


@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=8).map("".join))
def test_a_summary_shows_names_messages_and_page_text_as_text(text):
    report = report_of({f"a{text}.md": f"x{text}\n", "b.md": f"x{text}\n"}, [f"x{text}x"])
    tokens = (
        MarkdownIt().enable(["table", "strikethrough"]).parse(summary(report, with_patches=True))
    )
    inlines = [token.children for token in tokens if token.children]
    kinds = {child.type for children in inlines for child in children}
    assert kinds <= {"text", "code_inline", "strong_open", "strong_close"}
    assert [token.type for token in tokens].count("td_open") == 2
    assert [token.type for token in tokens].count("fence") == 1
    prose = [c.content for children in inlines for c in children if c.type == "text"]
    assert not re.search(r"@|#1|://|www\.|:x:", " ".join(prose))
    shown = ["".join(child.content for child in children) for children in inlines]
    assert f"2 pages {' '.join(f'a{text}.md'.split())}, b.md" in shown


def test_a_large_html_file_keeps_the_changes_and_counts_the_rest(project, diff, monkeypatch):
    monkeypatch.setattr(rendered, "_MAX_SIZE", 0)
    text = "# Long\n\n" + "Filler that stays.\n\n" * 20 + "{npu:only}`Own <950>` end.\n"
    file = project.write({"long.md": text}).root / "diff.html"
    assert main(["diff", "-t", "A3,950", "--html", str(file), str(project.src / "long.md")]) == 0
    html = BeautifulSoup(file.read_text("utf-8"), "html.parser")
    assert html.select_one("ins").text.strip() == "Own"
    assert "Unchanged blocks left out for lack of room: 20." in html.text
    assert "Filler" not in html.text
