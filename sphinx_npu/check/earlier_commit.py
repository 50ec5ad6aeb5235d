"""The findings of the commit that `check --since` compares with.

All pages are checked on both sides, since any file may bear on any page.
"""

from __future__ import annotations

import io
import os
import sys
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import chdir, redirect_stderr, redirect_stdout
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import TypeAlias

from sphinx_npu.cache import Cache
from sphinx_npu.check.fingerprints import Fingerprint, take_new
from sphinx_npu.findings import Finding
from sphinx_npu.products.catalog import SettingError
from sphinx_npu.project.history import History, has_commits
from sphinx_npu.project.loading import ProjectOptions
from sphinx_npu.project.repository import Repository

#: Checks some paths, and gives each finding with the text of its line.
Check: TypeAlias = "partial[dict[Finding, str]]"


class EarlierCommit:
    """Call `start`, check the work tree meanwhile, and then ask which findings it `lacks`."""

    def __init__(self, history: History, paths: Sequence[Path]) -> None:
        self.history, self._paths = history, paths
        self._findings: Callable[[], Counter[Fingerprint]] = Counter

    @classmethod
    def named(cls, revision: str | History | None, paths: Sequence[Path]) -> EarlierCommit | None:
        """The merge base with a revision. None without one, and before the first commit."""
        if revision is None:
            return None
        paths = [path.resolve() for path in paths]
        if isinstance(revision, History):
            return cls(revision, paths)
        folder = next(each for each in (paths[0], *paths[0].parents) if each.is_dir())
        if revision == "HEAD" and not has_commits(folder):
            return None
        history = History.since(revision, folder)
        if history.later:
            raise SettingError(
                f"--since {revision}: name one commit, to compare the work tree with"
            )
        if outside := [path for path in paths if not path.is_relative_to(history.top)]:
            raise SettingError(f"--since compares one repository, and {outside[0]} is outside it")
        return cls(history, paths)

    def start(
        self, check: Check, options: ProjectOptions, repository: Repository, is_cached: bool
    ) -> None:
        """Load its findings, or else check it in another process, which its conf.py needs."""
        store = Cache.of_user() if is_cached else Cache(None)
        # Web links to the branch are checked as its files, and the checkout is on no branch.
        url = {"npu_repo_url": repository.url} if repository.url else {}
        conf_dir = options.conf_dir and options.conf_dir.resolve()
        options = replace(options, conf_dir=conf_dir, defined={**options.defined, **url})
        settings = check.keywords, options, os.environ.get("NPU_TARGET")
        # A page that came from outside the paths brings its old findings along.
        paths = [*self._paths, *self.history.moved_into(self._paths)]
        key = "findings at", self.history, paths, settings
        if (stored := store.load(key)) is not None:
            self._findings = lambda: stored
            return
        # Late, since most runs do without.
        from concurrent.futures import ProcessPoolExecutor
        from multiprocessing import get_context

        print(f"Checking {self.history.commit[:12]} too, to compare with.", file=sys.stderr)
        pool = ProcessPoolExecutor(1, get_context("spawn"))
        future = pool.submit(_checked, self.history, paths, check, options, is_cached)

        def finish() -> Counter[Fingerprint]:
            with pool:
                found, obstacle = future.result()
            if obstacle:
                print(f"That commit cannot be checked, so all is new: {obstacle}", file=sys.stderr)
            else:
                store.store(key, found)
            return found

        self._findings = cache(finish)

    def lacks(self, findings: Mapping[Finding, str]) -> list[Finding]:
        """Return those that are new. Each is given with the text of its line."""
        prints = {f: Fingerprint.of(f, line, self.history.top) for f, line in findings.items()}
        new = take_new(prints, self._findings())
        # No commit holds the files that git ignores, or those of a submodule.
        foreign = self.history.foreign_paths() if new else set()
        files = ((finding, Path(finding.path).resolve()) for finding in new)
        return [finding for finding, file in files if foreign.isdisjoint([file, *file.parents])]


def _checked(
    history: History, paths: Sequence[Path], check: Check, options: ProjectOptions, is_kept: bool
) -> tuple[Counter[Fingerprint], str]:
    """The findings of the commit, or else what is wrong with its settings."""
    from sphinx_npu.project.checkout import checkout

    with checkout(history.top, history.commit, is_kept=is_kept) as earlier:
        named = options.conf_dir and earlier.path_of(options.conf_dir)
        # The change may add conf.py, or move it.
        options = replace(
            options, conf_dir=named if named and (named / "conf.py").is_file() else None
        )
        existing = [path for path in map(earlier.path_of, paths) if path.exists()]
        start = earlier.path_of(Path.cwd().resolve())
        # This process has the first one's import path, to which conf.py may have added.
        with chdir(start if start.is_dir() else earlier.folder), earlier.importing():
            try:
                with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
                    found = check(existing, options)
            except SettingError as error:
                return Counter(), earlier.relative(str(error))
        return Counter(Fingerprint.of(f, line, earlier.folder) for f, line in found.items()), ""
