"""The conf.py and the .readthedocs.yaml that `init` writes."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from urllib.parse import urlsplit

import yaml

from sphinx_npu.files import relative_path
from sphinx_npu.products.catalog import SettingError

#: Where the package cannot be fetched from a known address, the project's settings name one.
REQUIREMENT_VARIABLE = "SPHINX_NPU_REQUIREMENT"
CONF = '''"""Sphinx settings. For a tree of Markdown, sphinx_npu has defaults for the rest."""

extensions = ["sphinx_npu"]
'''
EXAMPLES = """
# Compile and run the programs on the pages. That includes those of pull requests.
npu_examples = True
"""
_SITES = """
# Where each product is served. Each is a Read the Docs subproject of this repository, with the
# alias in its address, and with its product's id in the environment variable NPU_TARGET.
# The project of the all-products view has NPU_TARGET=all. Mark the variable Public, or Read the
# Docs withholds it from the builds of pull requests, and they stop.
npu_sites = {{
{}}}
"""


def sites_setting(views: Sequence[str]) -> str:
    return _SITES.format("".join(f"    {_site(view, views)},\n" for view in views))


def configuration(
    source: Path,
    conf: Path,
    root: Path,
    requirement: str | None,
    tags: Sequence[str],
    *,
    has_subprojects: bool,
    has_examples: bool,
) -> str:
    """The text of .readthedocs.yaml, which lies in `root`."""
    wanted = _quoted(_for_pip(requirement)) if requirement else f'"${{{REQUIREMENT_VARIABLE}:?}}"'
    jobs: dict[str, object] = {"post_install": [f"python -m pip install {wanted}"]}
    below = source.relative_to(root)
    if not has_subprojects:
        options = "".join(f" -t {_quoted(tag)}" for tag in tags)
        folder = _quoted(f"./{below.as_posix()}".removesuffix("/."))
        jobs["build"] = {"html": [f'sphinx-npu build {folder} "$READTHEDOCS_OUTPUT/html"{options}']}
    packages = {"apt_packages": ["g++"]} if has_examples else {}
    settings = {
        "version": 2,
        "build": {"os": "ubuntu-24.04", "tools": {"python": "3.12"}, **packages, "jobs": jobs},
        # Without this key, Read the Docs would not make the environment that pip installs into.
        "sphinx": {"configuration": relative_path(conf, root)},
    }
    if files := [
        file.relative_to(root).as_posix() for file in _requirement_files(conf.parent, root)
    ]:
        settings["python"] = {"install": [{"requirements": name} for name in files]}
    return yaml.safe_dump(settings, sort_keys=False, allow_unicode=True, width=200)


def _for_pip(requirement: str) -> str:
    """People give the address that they cloned, which pip would take for an archive or a name."""
    if ssh := re.fullmatch(r"(git@[\w.-]+):(.+)", requirement):
        return f"git+ssh://{ssh[1]}/{ssh[2]}"
    is_clone = re.fullmatch(r"(?:https?|ssh)://\S+\.git(?:@\S+)?", requirement)
    return f"git+{requirement}" if is_clone else requirement


def _requirement_files(source: Path, root: Path) -> list[Path]:
    """Those of the docs. One at the top is the software's own, unless its name says otherwise."""
    above = [folder for folder in (source, *source.parents) if root in folder.parents]
    places = [(folder, "requirements*.txt") for folder in (*above, root / "docs", root / "doc")]
    places += [(root, "*requirements*doc*.txt"), (root, "doc*requirements*.txt")]
    places += [(root, "requirements/doc*.txt")]
    found = (sorted(folder.glob(pattern)) for folder, pattern in places)
    files = next(filter(None, found), [])
    return [file for file in files if file.name == "requirements.txt"] or files


def _site(view: str, views: Sequence[str]) -> str:
    """The parent project holds the all-products view, or else the first product."""
    is_parent = view == views[0]
    alias = "" if is_parent else f"/projects/{view.lower()}"
    return f"{json.dumps(view)}: {json.dumps(alias + '/{language}/{version}/')}"


def _quoted(text: str) -> str:
    """In double quotes, since Read the Docs puts the whole command in single ones."""
    if "'" in text:
        raise SettingError(f"Read the Docs cannot run a command with the ' of {text}")
    return '"{}"'.format(re.sub(r'["$`\\]', r"\\\g<0>", text))


def own_requirement() -> str | None:
    """The address that this copy came from, if others can fetch it. It is not on PyPI."""
    with suppress(metadata.PackageNotFoundError, ValueError, KeyError):
        origin = json.loads(metadata.distribution("sphinx_npu").read_text("direct_url.json") or "")
        url, vcs = urlsplit(origin["url"]), origin.get("vcs_info")
        if url.scheme == "https" and "@" not in url.netloc:
            return f"{vcs['vcs']}+{url.geturl()}@{vcs['commit_id']}" if vcs else str(url.geturl())
    return None
