"""The git repository around the pages, and where it shows a file on the web."""

from __future__ import annotations

import os
import re
import subprocess
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from urllib.parse import quote, urlsplit

from sphinx_npu.files import files_in, relative_path, text_of

_SCP_STYLE = re.compile(r"(?:[^@/]+@)?(?P<host>[\w.-]{2,}):(?!//)(?P<path>.+)")
_BARE_REPOSITORY = re.compile(r"https?://(?:git(?:hub|code|ee|lab)|atomgit)\.com/[^/]+/[^/]+")
FILE_ADDRESS = re.compile(
    r"https?://[^/]+/(?P<owner>[^/]+)/(?P<name>[^/]+)/(?:-/)?(?:blob|tree)/(?P<revision>[^/]+)"
    r"/(?P<path>.*)"
)
_CODE = (".c", ".cc", ".cpp", ".h", ".hpp", ".py", ".sh", "CMakeLists.txt")
_TOP_FILES = "LICENSE", ".gitmodules", "OAT.xml"


@dataclass(frozen=True)
class Repository:
    """The checkout or unpacked archive that holds the pages."""

    root: Path
    #: The address of `root`'s files on the forge, if known.
    url: str | None = None
    is_checkout: bool = False
    #: The branch that is checked out.
    branch: str = ""

    @classmethod
    def around(cls, folder: Path, url: str | None) -> Repository:
        """Find the repository of a folder. A `url` of None asks git, and "" means there is none."""
        top = _git(folder, "rev-parse", "--show-toplevel")
        # A tree that is only unpacked somewhere in another project's checkout is not part of it.
        if top and _git(folder, "check-ignore", str(folder)):
            top = None
        root = Path(top).resolve() if top else _top_of_archive(folder)
        branch = top and _git(folder, "symbolic-ref", "--short", "-q", "HEAD")
        asks_git = url is None and top is not None
        if asks_git:
            remotes = (_git(folder, "remote") or "").split()
            remote = "origin" if "origin" in remotes or not remotes else remotes[0]
            url = _git(folder, "config", f"remote.{remote}.url")
        url = _web_address(url or "")
        if url and (asks_git or _BARE_REPOSITORY.fullmatch(url)):
            revision = branch or (top and _git(folder, "rev-parse", "HEAD")) or "master"
            url = f"{url}/blob/{quote(revision)}"
        return cls(root, url, top is not None, branch or "")

    @cached_property
    def name(self) -> str:
        own = FILE_ADDRESS.match(f"{self.url}/")
        return own["name"] if own else re.sub("-(?:master|main)$", "", self.root.name)

    @cached_property
    def is_whole(self) -> bool:
        """Whether a file that is not there is really missing. A copy of the docs has no code."""
        files = files_in(self.root, {"doc", "docs"}.__contains__)
        code = (file for file in files if file.endswith(_CODE) and Path(file).name != "conf.py")
        return self.is_checkout or any(code)

    def ignores(self, path: Path) -> bool:
        """Return whether git is told to ignore a file, which need not exist."""
        return self.is_checkout and bool(_git(self.root, "check-ignore", str(path)))

    def is_left_out_of_commit(self, path: Path) -> bool:
        """Return whether pre-commit runs, and git has not been given this file or its folder."""
        return bool(self._not_added) and not self._not_added.isdisjoint([path, *path.parents])

    @cached_property
    def _not_added(self) -> set[Path]:
        if not (self.is_checkout and is_pre_commit()):
            return set()
        names = _git(self.root, "ls-files", "-z", "--others", "--directory", "--exclude-standard")
        return {self.root / name for name in (names or "").split("\0") if name}

    def file_at(self, address: str) -> Path | None:
        """Return the file that a web address names, if it is one of this repository's current ones.

        A fork or a mirror has another host and owner than the pages, which link to CANN's.
        """
        found, own = FILE_ADDRESS.match(address), FILE_ADDRESS.match(f"{self.url}/")
        if not found or ".." in found["path"].split("/"):
            return None
        owners = {"cann", "ascend", own and own["owner"].lower()}
        is_ours = found["owner"].lower() in owners and found["name"].lower() in self._names
        is_current = found["revision"] in {
            "master",
            "main",
            "HEAD",
            self.branch,
            own and own["revision"],
        }
        return self.root / found["path"].lstrip("/") if is_ours and is_current else None

    @cached_property
    def _names(self) -> set[str]:
        """The repository's names, by its address or folder and by the title of its README."""
        readme = text_of(self.root / "README.md").lower()
        title = re.search(r"^# +([\w.-]+)", readme, re.MULTILINE)
        is_named = title and f"/{title[1]}" in readme
        return {self.name.lower(), *([title[1]] if title and is_named else [])}

    def url_of(self, path: Path) -> str | None:
        parts = Path(relative_path(path, self.root)).parts
        if self.url is None or (self.is_checkout and not path.is_relative_to(self.root)):
            return None
        # Without git the root is a guess, and a path that climbs above it shows the real one.
        return "/".join([self.url, *(quote(part) for part in parts if part != "..")])


def _top_of_archive(folder: Path) -> Path:
    """Return the nearest folder that looks like a repository's top, or the one with `docs`."""
    for each in (folder, *folder.parents[:5]):
        if os.path.lexists(each / ".git"):
            break
        if os.path.lexists(each / "README.md") and any(
            os.path.lexists(each / n) for n in _TOP_FILES
        ):
            return each
    return next(
        (f.parent for f in (folder, *folder.parents[:3]) if f.name in {"doc", "docs"}), folder
    )


def _web_address(url: str) -> str | None:
    """Return a remote's address as a browser would take it, and never with credentials."""
    url = url.strip()
    if scp := _SCP_STYLE.fullmatch(url):
        url = f"ssh://{scp['host']}/{scp['path'].lstrip('/')}"
    try:
        parts = urlsplit(url)
    except ValueError:
        return None
    if not parts.hostname or parts.scheme not in {"http", "https", "ssh", "git"}:
        return None
    is_web = parts.scheme.startswith("http")
    host = parts.netloc.rpartition("@")[2] if is_web else parts.hostname
    path = parts.path.rstrip("/").removesuffix(".git")
    return f"{parts.scheme if is_web else 'https'}://{host}{quote(path, safe='/%')}"


def is_pre_commit() -> bool:
    """Return whether pre-commit runs us. It puts away edits, but not files that were not added."""
    return "PRE_COMMIT" in os.environ


def git_environment() -> dict[str, str]:
    """The environment without what git sets for a hook, which would hold for any folder."""
    of_hook = {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"}
    return {name: value for name, value in os.environ.items() if name not in of_hook}


def _git(folder: Path, *arguments: str) -> str | None:
    command = ["git", "-C", str(folder), *arguments]
    try:
        done = subprocess.run(
            command, capture_output=True, check=True, timeout=20, env=git_environment()
        )
    except (OSError, subprocess.SubprocessError):
        return None
    return os.fsdecode(done.stdout).strip() or None
