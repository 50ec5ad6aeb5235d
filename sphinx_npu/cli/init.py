"""`sphinx-npu init`: the two files that a repository needs for Read the Docs."""

from __future__ import annotations

import os
from argparse import ArgumentParser, Namespace
from pathlib import Path

from sphinx_npu.products.catalog import ALL, SettingError
from sphinx_npu.project.loading import ProjectOptions
from sphinx_npu.project.repository import Repository
from sphinx_npu.project.sources import Project
from sphinx_npu.project.views import Views
from sphinx_npu.site import readthedocs
from sphinx_npu.site.plan import site_products


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "source", type=Path, nargs="?", default=Path(), metavar="SOURCE", help="the folder of pages"
    )
    parser.add_argument("-t", "--tag", action="append", default=[], help="publish only these")
    parser.add_argument(
        "--subprojects", action="store_true", help="one Read the Docs subproject for each product"
    )
    parser.add_argument(
        "--examples", action="store_true", help="compile and run the pages' programs in each build"
    )
    parser.add_argument(
        "--requirement", metavar="SPEC", help="what `pip install` takes to install sphinx_npu"
    )


def run(arguments: Namespace) -> int:
    source: Path = arguments.source.resolve()
    if not source.is_dir():
        raise SettingError(f"{arguments.source}: no such folder")
    repository, options = Repository.around(source, ""), ProjectOptions(arguments.tag)
    is_below = source.is_relative_to(Path.cwd())
    root = repository.root if repository.is_checkout else Path.cwd() if is_below else source
    pages, found = options.site_of(source)
    project, conf = Project(options.load(found, [ALL]), pages), found or source / "conf.py"
    wanted, sites = Views.read(arguments.tag, project.settings), ""
    if arguments.subprojects:
        if wanted.shared:
            raise SettingError(f"-t {wanted.shared[0]}: Read the Docs' own command takes no tags")
        views = wanted.named or [ALL, *site_products(wanted, source, project)]
        sites = readthedocs.sites_setting(views)
    settings = sites + (readthedocs.EXAMPLES if arguments.examples else "")
    if not _write(conf, readthedocs.CONF + settings):
        if "sphinx_npu" not in project.settings.listed("extensions"):
            print('  add "sphinx_npu" to its extensions')
        print(settings, end="")

    requirement = arguments.requirement or readthedocs.own_requirement()
    names = [root / name for name in (".readthedocs.yaml", ".readthedocs.yml", "readthedocs.yaml")]
    text = readthedocs.configuration(
        source,
        conf,
        root,
        requirement,
        arguments.tag,
        has_subprojects=arguments.subprojects,
        has_examples=arguments.examples or project.settings.examples,
    )
    if _write(next(filter(os.path.lexists, names), names[0]), text) and not requirement:
        print(f"  in Read the Docs, set {readthedocs.REQUIREMENT_VARIABLE} to what pip should")
        print("  install, such as git+https://host/org/sphinx_npu, and mark it Public")
    if arguments.subprojects:
        print("  in each project, set NPU_TARGET to its product or to all, and mark it Public:")
        print("  Read the Docs withholds other variables from the builds of pull requests")
    return 0


def _write(path: Path, text: str) -> bool:
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        print(f"kept {path}, which exists")
        return False
    print(f"wrote {path}")
    return True
