"""A repository's pages as they were at an earlier commit."""

from __future__ import annotations

import os
import re
import shlex
import subprocess
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from sphinx_npu.files import relative_path
from sphinx_npu.products.catalog import SettingError
from sphinx_npu.project.repository import git_environment, is_pre_commit


class Commit(NamedTuple):
    hash: str
    #: As in 2026-01-31.
    date: str
    #: How many of the listed commits are newer.
    age: int


def last_commits(top: Path, files: Iterable[Path]) -> dict[Path, list[Commit]]:
    """The commits that changed each file, newest first."""
    names = [os.fsencode(relative_path(file, top)) for file in files]
    options = "--stdin", "--format=%x00%H %cs", "--name-only", "--no-renames"
    settings = "--literal-pathspecs", "-c", "core.quotePath=off"
    log = git(top, *settings, "log", *options, given=b"\n".join([b"HEAD", b"--", *names, b""]))
    found = defaultdict(list)
    for age, entry in enumerate(os.fsdecode(log).split("\0")[1:]):
        head, *changed = entry.splitlines()
        for name in filter(None, changed):
            found[top / name].append(Commit(head[: head.index(" ")], head.split()[1], age))
    return found


def text_at(top: Path, revision: str, file: Path) -> str | None:
    """None if git knows no such file there."""
    try:
        data = git(top, "cat-file", "blob", f"{revision}:{relative_path(file, top)}")
    except SettingError:
        return None
    return data.decode("utf-8", "replace")


@dataclass(frozen=True)
class History:
    """An earlier commit, beside the work tree or a later commit."""

    #: The top of the repository.
    top: Path
    commit: str
    #: Empty for the work tree.
    later: str = ""

    @classmethod
    def since(cls, revision: str, folder: Path) -> History:
        """Of a range such as `v1..v2` or `abc123^!`, or of the work tree.

        That is compared from where it forked off `revision`, as a pull request shows it.
        """
        if not revision:  # An unset variable in CI, which must not pass as HEAD.
            raise SettingError("--since is empty; name a commit, such as origin/main")
        top = Path(os.fsdecode(git(folder, "rev-parse", "--show-toplevel")).rstrip("\n")).resolve()

        def commit_of(name: str) -> str:
            wanted = f"{name or 'HEAD'}^{{commit}}"
            try:
                return (
                    git(top, "rev-parse", "--verify", "--end-of-options", wanted).decode().strip()
                )
            except SettingError:
                cause = f"git knows no such commit{_advice(top, name)}"
                raise SettingError(f"--since {revision}: {cause}") from None

        single = revision.removesuffix("^!")
        ends = re.fullmatch(
            r"(.*?)(\.{2,3})(.*)", f"{single}^..{single}" if single != revision else single
        )
        commit, later = (
            (commit_of(ends[1]), commit_of(ends[3])) if ends else (commit_of(revision), "")
        )
        if not ends or ends[2] == "...":
            try:
                commit = git(top, "merge-base", commit, later or "HEAD").decode().strip()
            except SettingError:
                cause = f"it has no commit in common with {ends[3] if ends and ends[3] else 'HEAD'}"
                raise SettingError(f"--since {revision}: {cause}{_advice(top)}") from None
        return cls(top, commit, later)

    def changed_files(self) -> set[Path]:
        """In the work tree, also those that are not committed, or not yet added."""
        commits = filter(None, (self.commit, self.later))
        listed = git(self.top, "diff", "--name-only", "--no-renames", "-z", *commits, "--")
        if not (self.later or is_pre_commit()):
            listed += git(self.top, "ls-files", "--others", "--exclude-standard", "-z")
        return {self.top / os.fsdecode(name) for name in listed.split(b"\0") if name}

    def moved_into(self, paths: Sequence[Path]) -> list[Path]:
        """The earlier names of the files that git sees as moved to these paths from elsewhere."""

        def is_inside(file: Path) -> bool:
            return any(map(file.is_relative_to, paths))

        if is_inside(self.top):
            return []
        options = "--name-status", "--find-renames", "--diff-filter=R", "-z"
        fields = os.fsdecode(git(self.top, "diff", *options, self.commit, "--")).split("\0")
        moves = zip(fields[1::3], fields[2::3], strict=True)
        files = ((self.top / old, self.top / new) for old, new in moves)
        return [old for old, new in files if is_inside(new) and not is_inside(old)]

    def foreign_paths(self) -> set[Path]:
        """The submodules, and the files and folders that git ignores or that do not count."""
        only = [] if is_pre_commit() else ["--ignored", "--exclude-standard"]
        names = git(self.top, "ls-files", "-z", "--others", "--directory", *only).split(b"\0")
        staged = git(self.top, "ls-files", "-z", "--stage")
        names += re.findall(rb"(?:^|\0)160000 [^\t]*\t([^\0]*)", staged)
        return {self.top / os.fsdecode(name) for name in names if name}


def has_commits(folder: Path) -> bool:
    """Whether the branch that is checked out has had its first commit."""
    return bool(git(folder, "rev-list", "--ignore-missing", "--max-count=1", "HEAD", "--"))


def _advice(top: Path, missing: str = "") -> str:
    """What to fetch, in a clone that lacks a remote's branch or is shallow."""
    is_shallow = git(top, "rev-parse", "--is-shallow-repository").strip() == b"true"
    command = ["git", "fetch", *["--unshallow"] * is_shallow]
    remote, _, branch = re.split(r"[~^]", missing)[0].partition("/")
    if branch and remote in os.fsdecode(git(top, "remote")).split():
        command += remote, f"{branch}:refs/remotes/{remote}/{branch}"
    elif not is_shallow:
        return ""
    return f"; {'this clone is shallow, so ' * is_shallow}run `{shlex.join(command)}`"


def git(folder: Path, *arguments: str, given: bytes = b"") -> bytes:
    """Run git in a folder, and return its output. A failure is a `SettingError`."""
    command = ["git", "-C", str(folder), *arguments]
    try:
        done = subprocess.run(
            command, input=given, capture_output=True, check=False, env=git_environment()
        )
    except OSError:
        raise SettingError("--since needs git, which is not on the PATH") from None
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip().removeprefix("fatal: ")
        raise SettingError(f"{folder}: {cause}")
    return done.stdout
