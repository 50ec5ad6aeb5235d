"""What a host must install before it can build a project's docs."""

from __future__ import annotations

import ast
import json
import re
import sys
import tomllib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from importlib import metadata
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from sphinx_npu.files import files_in, shown, text_of
from sphinx_npu.products.catalog import SettingError
from sphinx_npu.project.requirements import SPHINX_THEMES

#: Where sphinx_npu cannot be fetched from a known address, the host's settings name one.
REQUIREMENT_VARIABLE = "SPHINX_NPU_REQUIREMENT"
PYTHON = "3.12"

#: Modules and themes whose packages are named after them.
_SAME_NAME = re.compile(
    r"sphinx(?:contrib|ext)\.\w+|sphinx_\w+|\w+_sphinx_themes?"
    r"|(?:breathe|exhale|furo|m2r2|matplotlib|myst_nb|myst_parser|nbsphinx|numpydoc|recommonmark"
    r"|shibuya|jupyter_sphinx|numpy|docutils|pygments|packaging|sphinx)\b"
)
_OTHER_NAME = {
    "autoapi": "sphinx-autoapi",
    "autodoc2": "sphinx-autodoc2",
    "hoverxref": "sphinx-hoverxref",
    "IPython": "ipython",
    "notfound": "sphinx-notfound-page",
    "sphinxarg": "sphinx-argparse",
    "yaml": "pyyaml",
}
#: With these, conf.py or the pages read the installed software.
_NEEDS_THE_PROJECT = {"sphinx.ext.autodoc", "sphinx.ext.autosummary", "importlib.metadata"}


@dataclass
class Dependencies:
    #: What pip takes for sphinx_npu itself. None leaves it to `REQUIREMENT_VARIABLE`.
    own: str | None
    #: Requirements files, by their paths from the repository's top.
    files: list[str] = field(default_factory=list)
    #: Other requirements. "." is the project itself.
    packages: list[str] = field(default_factory=list)
    #: What the user should know of how these were found.
    notes: list[str] = field(default_factory=list)


def find_dependencies(conf: Path, root: Path, requirement: str | None) -> Dependencies:
    """Take what the project declares for its docs, and add what conf.py needs beyond that."""
    found = Dependencies(_for_pip(requirement) if requirement else _own_address())
    pyproject, files = _pyproject(root), _requirement_files(conf.parent, root)
    lines = [line for file in files for line in _lines(file, set())]
    lines = lines or list(_declared_for_docs(pyproject))
    declared = list(_parsed(lines))
    if conflict := next(filter(_excludes_ours, declared), None):
        # Extensions of the same age as that pin would not load in a newer Sphinx.
        found.packages = [_unpinned(each) for each in declared]
        found.notes.append(f"sphinx_npu cannot run with {conflict}, so the docs' pins are left out")
    elif files:
        found.files = [file.relative_to(root).as_posix() for file in files]
    else:
        found.packages += lines

    modules = list(dict.fromkeys(_named_in(conf)))
    is_package = "project" in pyproject or (root / "setup.py").is_file()
    # A docs host cannot compile an NPU library.
    if _NEEDS_THE_PROJECT & {*modules} and is_package and not (root / "CMakeLists.txt").exists():
        found.packages.append(".")
    have = {canonicalize_name(each.name) for each in (*declared, *_our_requirements())}
    needed = _packages_of(modules, root)
    if added := sorted({name for name in needed.values() if name} - have - {"sphinx-npu"}):
        found.packages += added
        found.notes.append(f"conf.py needs {', '.join(added)}; check that these are the packages")
    if (unknown := [module for module, name in needed.items() if not name]) and not lines:
        found.notes.append(f"conf.py needs {', '.join(unknown)}; add the packages to `pip install`")
    return found


def _for_pip(requirement: str) -> str:
    """People give the address that they cloned, which pip would take for an archive or a name."""
    if ssh := re.fullmatch(r"(git@[\w.-]+):(.+)", requirement):
        return f"git+ssh://{ssh[1]}/{ssh[2]}"
    is_clone = re.fullmatch(r"(?:https?|ssh)://\S+\.git(?:@\S+)?", requirement)
    return f"git+{requirement}" if is_clone else requirement


def _own_address() -> str | None:
    """The address that this copy came from, if others can fetch it. It is not on PyPI."""
    with suppress(metadata.PackageNotFoundError, ValueError, KeyError):
        origin = json.loads(metadata.distribution("sphinx_npu").read_text("direct_url.json") or "")
        url, vcs = urlsplit(origin["url"]), origin.get("vcs_info")
        if url.scheme == "https" and "@" not in url.netloc:
            return f"{vcs['vcs']}+{url.geturl()}@{vcs['commit_id']}" if vcs else str(url.geturl())
    return None


def _requirement_files(source: Path, root: Path) -> list[Path]:
    """Those of the docs. One at the top is the software's own, unless its name says otherwise."""
    above = [folder for folder in (source, *source.parents) if root in folder.parents]
    places = [(folder, "requirements*.txt") for folder in (*above, root / "docs", root / "doc")]
    places += [(root, "*requirements*doc*.txt"), (root, "doc*requirements*.txt")]
    places += [(root, "requirements/doc*.txt")]
    found = (sorted(folder.glob(pattern)) for folder, pattern in places)
    files = next(filter(None, found), [])
    return [file for file in files if file.name == "requirements.txt"] or files


def _lines(file: Path, seen: set[Path]) -> Iterator[str]:
    """The lines of a requirements file and of those it includes, without comments or hashes."""
    seen.add(file.resolve())
    for line in text_of(file).replace("\\\n", " ").splitlines():
        line = re.split(r"(?:^|\s)(?:#|--hash)", line)[0].strip()
        if not (included := re.fullmatch(r"(?:-r|--requirement)[\s=]*(.+)", line)):
            yield from filter(None, [line])
        elif (other := file.parent / included[1]).resolve() not in seen:
            yield from _lines(other, seen)


def _pyproject(root: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(text_of(root / "pyproject.toml"))
    except tomllib.TOMLDecodeError as error:
        raise SettingError(f"{shown(str(root / 'pyproject.toml'))}: {error}") from None


def _declared_for_docs(pyproject: dict[str, Any]) -> Iterator[str]:
    """The requirements of the dependency group or the extra for the docs."""
    project, groups = pyproject.get("project", {}), pyproject.get("dependency-groups", {})
    extras = project.get("optional-dependencies", {})
    pending = [(t, name) for t in (groups, extras) for name in ("docs", "doc", "documentation")]
    for table, name in pending:
        for entry in table.pop(name, []):
            if isinstance(entry, dict):
                pending.append((groups, entry.get("include-group", "")))
            elif own := [each for each in _parsed([entry]) if each.name == project.get("name")]:
                # By its name, pip would fetch the project's release instead of this tree.
                pending += ((extras, extra) for extra in sorted(own[0].extras))
            else:
                yield entry


def _parsed(lines: Iterable[str]) -> Iterator[Requirement]:
    for line in lines:
        with suppress(InvalidRequirement):  # An option of pip, a path or an address.
            yield Requirement(line)


def _our_requirements() -> list[Requirement]:
    return [each for each in _parsed(metadata.requires("sphinx_npu") or []) if not each.marker]


def _excludes_ours(theirs: Requirement) -> bool:
    """Whether it allows no version of Sphinx or MyST that sphinx_npu runs with."""
    name = canonicalize_name(theirs.name)
    if name not in {"sphinx", "myst-parser", "docutils"} or not _applies(theirs):
        return False
    [ours] = (each for each in _our_requirements() if canonicalize_name(each.name) == name)
    both = ours.specifier & theirs.specifier
    # If two ranges overlap, they do so at one of their ends, or just above it.
    ends = [each.version.removesuffix(".*") for each in both]
    return not any(both.contains(v) for end in ends for v in (end, re.sub(r"\d$", r"\g<0>.1", end)))


def _applies(requirement: Requirement) -> bool:
    return not requirement.marker or requirement.marker.evaluate({"python_version": PYTHON})


def _unpinned(requirement: Requirement) -> str:
    return str(requirement).replace(str(requirement.specifier), "", 1)


def _named_in(conf: Path) -> Iterator[str]:
    """The modules that conf.py imports or lists as extensions, and its theme.

    It is parsed and not run, since it may import what is not installed here.
    """
    try:
        tree = ast.parse(text_of(conf))
    except SyntaxError as error:
        raise SettingError(f"{shown(str(conf))}:{error.lineno}: {error.msg}") from None
    optional = {n for each in ast.walk(tree) if isinstance(each, ast.Try) for n in ast.walk(each)}
    for node in ast.walk(tree):
        if isinstance(node, ast.Import) and node not in optional:
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node not in optional and not node.level:
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Assign | ast.AugAssign | ast.AnnAssign | ast.Expr) and re.match(
            r"extensions\b(?!\.remove)|html_theme\b", ast.unparse(node)
        ):
            values = (each.value for each in ast.walk(node) if isinstance(each, ast.Constant))
            yield from (v for v in values if isinstance(v, str) and re.fullmatch(r"[\w.-]+", v))


def _packages_of(modules: list[str], root: Path) -> dict[str, str | None]:
    """The package of each module or theme that is not the repository's own. None if unknown."""
    own = {*sys.stdlib_module_names, *SPHINX_THEMES.split(), "alabaster"}
    for file in files_in(root, lambda name: name == "site-packages"):
        if file.endswith((".py", "theme.conf", "theme.toml")):
            own |= {Path(file).stem, Path(file).parent.name}
    themes = metadata.entry_points(group="sphinx.html_themes")
    installed = {each.name: each.dist.name for each in themes if each.dist}
    # A namespace such as sphinxcontrib has many packages.
    installed |= {top: n[0] for top, n in metadata.packages_distributions().items() if len(n) == 1}
    found: dict[str, str | None] = {}
    for module in modules:
        top, same = module.partition(".")[0], _SAME_NAME.match(module)
        if top not in own:
            name = _OTHER_NAME.get(top) or (same[0] if same else installed.get(top))
            found[top if name is None else module] = name and canonicalize_name(name)
    return found
