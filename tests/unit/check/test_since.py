"""`check --since` and the pre-commit hook report what a change broke, and nothing older."""

import json
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml
from helpers import ROOT, SPHINX_NPU, commit, contents, edited, npu
from samples import HEADER_PATH, PAGE_PATH, repository, sharpen

FILES = repository() | {
    "README.md": "# Site\n\nSee [the guide](guide.md#setup).\n",
    "guide.md": "# Guide\n\n[old](gone.md)\n\n## Setup\n\nText.\n\n"
    '<!-- npu="950" id1 -->\nA\n<!-- end id1 -->\n',
}
HOOK = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())[0]


def git(folder, *arguments):
    command = ["git", "-C", folder, "-c", "user.name=W", "-c", "user.email=w@h.example", *arguments]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.fixture
def top(project):
    commit(project.write(FILES).src)
    git(project.src, "branch", "base")
    return project.src


def edit(path, old, new):
    path.write_text(edited(path.read_text("utf-8"), (old, new)), "utf-8")


def new(top, *options, since="base"):
    done = npu("check", "--since", since, "--format", "json", *options, cwd=top)
    found = [f"{each['path']} {each['code']}" for each in json.loads(done.stdout)]
    assert done.returncode == bool(found), done.stderr
    return found


def test_a_header_a_page_and_a_marker_give_three_findings(top):
    edit(top / HEADER_PATH, "int64_t dim", "int32_t dim")
    commit(top)
    edit(top / "README.md", "See", "[new](new.md) See")
    git(top, "add", "README.md")
    edit(top / "guide.md", "<!-- end id1 -->", "")
    assert new(top) == [
        "README.md link-missing",
        f"{PAGE_PATH} signature-header",
        "guide.md marker-unclosed",
    ]
    assert "1 older not shown" in npu("check", "--since", "base", cwd=top).stdout


def test_a_page_is_reported_when_its_link_target_changes_or_goes(top):
    edit(top / "guide.md", "## Setup", "## Start")
    assert new(top) == ["README.md link-anchor"]
    (top / "guide.md").unlink()
    assert new(top) == ["README.md link-missing"]


def test_a_page_is_reported_when_its_host_code_changes(project):
    commit(project.write(sharpen()).src)
    [path] = project.src.rglob("aclnn_*.cpp")
    edit(path, "{DT_FLOAT, DT_FLOAT16, ", "{DT_FLOAT, ")
    assert "image/sharpen/docs/aclnnSharpen.md host-dtype" in new(project.src, since="HEAD")


def test_what_moved_or_was_reworded_is_not_new(top):
    edit(top / HEADER_PATH, "int64_t dim", "int32_t dim")
    commit(top)
    edit(top / HEADER_PATH, "aclnnStatus", "\n\n\naclnnStatus")
    edit(top / "guide.md", "[old](gone.md)", "More.\n\nAn [old link](gone.md).")
    assert new(top, since="HEAD") == []
    git(top, "checkout", "guide.md")
    edit(top / "guide.md", "[old](gone.md)", "")
    edit(top / "README.md", "See", "[old](gone.md)\n\nSee")
    (top / "glu").rename(top / "gate")
    assert new(top, since="HEAD") == []


def test_a_second_of_a_kind_is_new_at_its_own_line(top):
    edit(top / "guide.md", "# Guide\n", "# Guide\n\n[again](gone.md)\n")
    [found] = json.loads(npu("check", "--since", "base", "--format", "json", cwd=top).stdout)
    assert found["line"] == 3
    assert not found.get("also")


def test_a_baseline_does_not_hide_a_second_of_a_kind(top):
    npu("check", "--write-baseline", cwd=top)
    edit(top / "guide.md", "# Guide\n", "# Guide\n\n[again](gone.md)\n")
    assert new(top) == ["guide.md link-missing"]


def test_the_other_branchs_later_commits_do_not_count(top):
    git(top, "checkout", "-q", "base")
    edit(top / "guide.md", "[old](gone.md)", "")
    commit(top)
    git(top, "checkout", "-q", "-")
    assert new(top) == []


def test_a_new_file_counts_and_an_ignored_one_does_not(top):
    (top / ".gitignore").write_text("made/\n")
    (top / "made").mkdir()
    for name in ("draft.md", "made/page.md"):
        (top / name).write_text("# T\n\n[a](nowhere.md)\n")
    assert new(top, "--select", "link") == ["draft.md link-missing"]


def test_an_ignored_page_does_not_count_behind_a_symbolic_link(top, tmp_path):
    (top / ".gitignore").write_text("made.md\n")
    for name in ("draft.md", "made.md"):
        (top / name).write_text("# T\n\n[a](nowhere.md)\n")
    (link := tmp_path / "link").symlink_to(top)
    assert new(top, link, "--select", "link") == [f"{link}/draft.md link-missing"]
    summary = npu("diff", link, "--since", "base", "--format", "markdown", cwd=top).stdout
    assert "** draft.md:3: " in summary


def test_a_page_that_moved_into_the_path_keeps_its_old_findings(top):
    (top / "指南 一").mkdir()
    git(top, "mv", "guide.md", "指南 一")
    assert new(top, "指南 一") == []
    edit(top / "指南 一/guide.md", "Text.", "[new](new.md)")
    assert new(top, "指南 一") == ["指南 一/guide.md link-missing"]


def test_each_side_has_its_own_settings(project):
    page = '# T\n\n<!-- npu="beta" id1 -->\nA\n<!-- end id1 -->\n'
    conf = "import sys, os\nsys.path.append(os.path.dirname(__file__))\nfrom own import npu_flags"
    commit(project.write({"index.md": page, "own.py": "npu_flags = ['beta']"}, conf).src)
    project.write({"own.py": "npu_flags = []"})
    assert new(project.src, since="HEAD") == ["index.md unknown-product"]


def test_old_findings_stay_old_if_the_change_adds_the_named_conf_py(top):
    (top / "settings").mkdir()
    (top / "settings/conf.py").write_text("")
    assert new(top, "-c", "settings") == []


def test_pictures_that_were_not_pulled_stay_old_after_init(project):
    page, pointer = "# T\n\n![A](a.png)\n", "version https://git-lfs.github.com/spec/v1\n"
    files = {"README.md": page, "a.png": pointer, "docs/README.md": page, "docs/a.png": pointer}
    (project.write(files).src / "conf.py").unlink(missing_ok=True)
    commit(project.src)
    assert npu("init", "docs", cwd=project.src).returncode == 0
    assert new(project.src, since="HEAD") == []


def test_all_is_new_if_the_earlier_settings_are_broken(project):
    commit(project.write(FILES, "npu_flags = 1 / 0").src)
    project.write({}, "")
    done = npu("check", "--since", "HEAD", cwd=project.src)
    assert "cannot be checked" in done.stderr
    assert "gone.md" in done.stderr


def test_fix_leaves_untouched_pages_alone(project):
    damaged = '# T\n\n<!-- npu="910b" id1 ->a<!-- end id1 -->\n'
    commit(project.write({"index.md": damaged}).src)
    project.write({"b.md": damaged})
    npu("check", "--since", "HEAD", "--fix", cwd=project.src)
    assert (project.src / "index.md").read_text() == damaged
    assert "id1 -->a" in (project.src / "b.md").read_text()


@pytest.mark.parametrize("options", [[], ["--no-cache"]])
def test_the_repository_is_left_as_it_was(top, options):
    edit(top / "README.md", "See", "[new](new.md) See")
    before = contents(top)
    assert new(top, *options) == ["README.md link-missing"]
    assert contents(top) == before


def test_it_does_without_a_cache_folder(top):
    done = npu("check", "--since", "base", cwd=top, XDG_CACHE_HOME=str(top / "README.md"))
    assert "0 findings, 1 older not shown" in done.stdout


def test_the_earlier_commit_is_checked_once(top):
    assert "to compare with" in npu("check", "--since", "base", cwd=top).stderr
    edit(top / "README.md", "See", "[new](new.md) See")
    again = npu("check", "--since", "base", cwd=top)
    assert "to compare with" not in again.stderr
    assert "1 finding, 1 older not shown" in again.stdout


def test_a_shallow_clone_is_told_what_to_fetch(top, tmp_path):
    edit(top / "README.md", "See", "[new](new.md) See")
    commit(top)
    clone = tmp_path / "clone"
    git(tmp_path, "clone", "--depth=1", top.as_uri(), clone)
    refused = npu("check", "--since", "origin/base", cwd=clone)
    assert refused.returncode == 2
    git(clone, "fetch", "--depth=1", "origin", "base:refs/remotes/origin/base")
    assert "git fetch --unshallow" in npu("check", "--since", "origin/base", cwd=clone).stderr
    subprocess.run(shlex.split(refused.stderr.split("`")[1]), cwd=clone, check=True)
    assert new(clone, since="origin/base") == ["README.md link-missing"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["nowhere"], "no such commit"),
        ([""], "is empty"),
        (["base..HEAD"], "one commit"),
        (["base", ".", ".."], "outside"),
    ],
)
def test_what_cannot_be_compared_is_refused(top, arguments, cause):
    done = npu("check", "--since", *arguments, cwd=top)
    assert done.returncode == 2
    assert cause in done.stderr


def install_hook(top):
    """As pre-commit runs it: with no file's name, whatever the commit holds."""
    assert HOOK["always_run"]
    assert not HOOK["pass_filenames"]
    path = f"{Path(shutil.which(SPHINX_NPU)).parent}{os.pathsep}$PATH"
    (top / ".git/hooks/pre-commit").write_text(f'#!/bin/sh\nPATH="{path}" {HOOK["entry"]}\n')
    (top / ".git/hooks/pre-commit").chmod(0o755)


@pytest.mark.parametrize("is_linked", [False, True])
def test_the_hook_stops_a_commit_of_a_header_alone(top, is_linked):
    install_hook(top)
    if is_linked:
        git(top, "worktree", "add", top := top.with_name("linked"))
    edit(top / HEADER_PATH, "int64_t dim", "int32_t dim")
    stopped = git(top, "commit", "-am", "Narrow")
    assert stopped.returncode == 1
    assert re.findall(r"npu\.([\w-]+)", stopped.stderr) == ["signature-header"]
    edit(top / HEADER_PATH, "int32_t dim", "int64_t  dim")
    assert git(top, "commit", "-am", "Widen").returncode == 0
    assert git(top, "status", "--short").stdout == ""


def test_the_hook_spares_a_draft_until_it_is_added(top):
    draft = '# T\n\n[a](nowhere.md) <!-- npu="910b" id1 ->a<!-- end id1 -->\n'
    (top / "草稿.md").write_text(draft, "utf-8")
    hook = *HOOK["entry"].split()[1:], "--fix"
    assert npu(*hook, cwd=top, PRE_COMMIT="1").returncode == 0
    assert (top / "草稿.md").read_text("utf-8") == draft
    git(top, "add", "草稿.md")
    assert "nowhere.md" in npu(*hook, cwd=top, PRE_COMMIT="1").stderr


def test_the_hook_checks_all_of_a_first_commit(project):
    git(project.write(FILES).src, "init")
    install_hook(project.src)
    git(project.src, "add", ".")
    assert "gone.md" in git(project.src, "commit", "-m", "Start").stderr


def test_the_hook_takes_the_range_that_pre_commit_names(top):
    edit(top / "README.md", "See", "[new](new.md) See")
    commit(top)
    assert "new.md" in npu(*HOOK["entry"].split()[1:], cwd=top, PRE_COMMIT_FROM_REF="base").stderr
