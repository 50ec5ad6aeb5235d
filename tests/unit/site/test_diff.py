"""`sphinx-npu diff`, between products and between commits."""

import subprocess

import pytest
from helpers import PNG, commit, contents, edited, npu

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
        ({"conf.py": CONF.replace("8", "9")}, "whole.md: changed for A3\n"),
    ],
)
def test_which_pages_a_change_alters_and_for_whom(project, diff, changes, expected):
    project.write(changes)
    assert diff("--since", "HEAD") == expected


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
