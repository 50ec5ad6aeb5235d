"""The conf.py and the .readthedocs.yaml that `init` writes."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence

import yaml

from sphinx_npu.products.catalog import SettingError
from sphinx_npu.site.dependencies import PYTHON, REQUIREMENT_VARIABLE, Dependencies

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
_SEARCH = """\
# Read the Docs' own search would mix all products' pages. Each product has a search of its own.
search:
  ignore: ["*"]
"""
# Read the Docs stores a variable's value quoted for a shell, and hands it on with the quotes.
_FROM_VARIABLE = f'"$(eval printf %s "${{{REQUIREMENT_VARIABLE}:?}}")"'
# Its machines lack Git LFS, and its manual has a build fetch the program after the checkout.
_LFS = (
    "wget -qO- https://github.com/git-lfs/git-lfs/releases/download/v3.1.4/"
    "git-lfs-linux-amd64-v3.1.4.tar.gz | tar xzf - -C .git git-lfs",
    'git config filter.lfs.process "$PWD/.git/git-lfs filter-process"',
    'git config filter.lfs.clean "$PWD/.git/git-lfs clean -- %f"',
    ".git/git-lfs pull",
)


def sites_setting(views: Sequence[str]) -> str:
    return _SITES.format("".join(f"    {_site(view, views)},\n" for view in views))


def configuration(
    folder: str,
    conf: str,
    dependencies: Dependencies,
    tags: Sequence[str],
    *,
    has_subprojects: bool,
    has_examples: bool,
    has_lfs: bool,
) -> str:
    """The text of .readthedocs.yaml. The paths are from the repository's top."""
    own = _quoted(dependencies.own) if dependencies.own else _FROM_VARIABLE
    install = " ".join(["python -m pip install", own, *map(_package, dependencies.packages)])
    jobs: dict[str, object] = {"post_checkout": list(_LFS)} if has_lfs else {}
    jobs["post_install"] = [install]
    if not has_subprojects:
        options = "".join(f" -t {_quoted(tag)}" for tag in tags)
        build = f'sphinx-npu build {_quoted(folder)} "$READTHEDOCS_OUTPUT/html"{options}'
        jobs["build"] = {"html": [build]}
    packages = {"apt_packages": ["g++"]} if has_examples else {}
    settings = {
        "version": 2,
        "build": {"os": "ubuntu-24.04", "tools": {"python": PYTHON}, **packages, "jobs": jobs},
        # Without this key, Read the Docs would not make the environment that pip installs into.
        "sphinx": {"configuration": conf},
    }
    if dependencies.files:
        settings["python"] = {"install": [{"requirements": name} for name in dependencies.files]}
    return yaml.safe_dump(settings, sort_keys=False, allow_unicode=True, width=999) + _SEARCH


def _site(view: str, views: Sequence[str]) -> str:
    """The parent project holds the all-products view, or else the first product."""
    is_parent = view == views[0]
    alias = "" if is_parent else f"/projects/{view.lower()}"
    return f"{json.dumps(view)}: {json.dumps(alias + '/{language}/{version}/')}"


def _package(requirement: str) -> str:
    """A requirement's marker may have either kind of quotes."""
    return _quoted(requirement.replace("'", '"'))


def _quoted(text: str) -> str:
    """In double quotes, since Read the Docs puts the whole command in single ones."""
    if "'" in text:
        raise SettingError(f"Read the Docs cannot run a command with the ' of {text}")
    return '"{}"'.format(re.sub(r'["$`\\]', r"\\\g<0>", text))
