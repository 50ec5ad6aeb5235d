"""`sphinx-npu init`: the files that a repository needs for Read the Docs and for CI."""

from __future__ import annotations

import json
import os
from argparse import ArgumentParser, Namespace
from pathlib import Path
from textwrap import indent

from sphinx_npu.files import relative_path, text_of
from sphinx_npu.products.catalog import ALL, SettingError
from sphinx_npu.project.history import git
from sphinx_npu.project.loading import ProjectOptions
from sphinx_npu.project.repository import Repository
from sphinx_npu.project.settings import Settings
from sphinx_npu.project.sources import Project
from sphinx_npu.project.views import Views
from sphinx_npu.site import readthedocs, workflows
from sphinx_npu.site.dependencies import REQUIREMENT_VARIABLE, find_dependencies
from sphinx_npu.site.plan import site_products

_READTHEDOCS_NAMES = ".readthedocs.yaml", ".readthedocs.yml", "readthedocs.yaml", "readthedocs.yml"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "source", type=Path, nargs="?", default=Path(), metavar="SOURCE", help="the folder of pages"
    )
    parser.add_argument("-t", "--tag", action="append", default=[], help="publish only these")
    parser.add_argument(
        "--ci",
        choices=workflows.PATHS,
        help="also write a workflow that checks pull requests and builds the site",
    )
    parser.add_argument(
        "--per-product",
        action="store_true",
        help="with --ci: a job for each product, and one that assembles the site",
    )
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
    if arguments.per_product and not arguments.ci:
        raise SettingError("--per-product needs --ci")
    repository = Repository.around(source, "")
    is_below = source.is_relative_to(Path.cwd())
    root = repository.root if repository.is_checkout else Path.cwd() if is_below else source
    options = ProjectOptions(arguments.tag)
    lists_views = arguments.subprojects or arguments.per_product
    pages, found = options.site_of(source)
    settings = _load(options, found, is_needed=lists_views)
    conf, views = found or source / "conf.py", Views.read(arguments.tag, settings)
    if arguments.subprojects and views.shared:
        raise SettingError(f"-t {views.shared[0]}: Read the Docs' own command takes no tags")
    published = site_products(views, source, Project(settings, pages)) if lists_views else []
    each_view = views.named or [ALL, *published]
    dependencies = find_dependencies(conf, root, arguments.requirement)
    folder = f"./{relative_path(source, root)}".removesuffix("/.")
    has_lfs = repository.is_checkout and bool(git(root, "ls-files", ":(attr:filter=lfs)"))

    # Every text is made before any is written, so that an error leaves nothing half done.
    paths = [root / name for name in _READTHEDOCS_NAMES]
    files = {
        next(filter(os.path.lexists, paths), paths[0]): readthedocs.configuration(
            folder,
            relative_path(conf, root),
            dependencies,
            arguments.tag,
            has_subprojects=arguments.subprojects,
            has_examples=arguments.examples or settings.examples,
            has_lfs=has_lfs,
        )
    }
    if arguments.ci:
        files[root / workflows.PATHS[arguments.ci]] = workflows.workflow(
            arguments.ci,
            folder,
            dependencies,
            _build_options(arguments, views),
            views=each_view if arguments.per_product else [],
            has_lfs=has_lfs,
        )
    sites = readthedocs.sites_setting(each_view) if arguments.subprojects else ""
    if sites and ALL in views.named and views.products:
        sites += f"npu_publish = {json.dumps(views.products)}\n"
    _write_conf(conf, settings, sites + (readthedocs.EXAMPLES if arguments.examples else ""))
    for path, text in files.items():
        if not _write(path, text) and text_of(path) != text:
            print(f"  take what you need from this:\n\n{indent(text, '    ')}")

    for note in dependencies.notes:
        print(note)
    if not dependencies.own:
        print(f"in the host's settings, set {REQUIREMENT_VARIABLE} to what pip should install,")
        print("  such as git+https://host/org/sphinx_npu; in Read the Docs, mark it Public")
    if arguments.subprojects:
        print("in each project, set NPU_TARGET to its product or to all, and mark it Public:")
        print("  Read the Docs withholds other variables from the builds of pull requests")
    return 0


def _load(options: ProjectOptions, conf: Path | None, *, is_needed: bool) -> Settings:
    """Read the settings. conf.py may import what only the host will install."""
    try:
        return options.load(conf, [ALL])
    except SettingError as error:
        if is_needed or not isinstance(error.__context__, ImportError):
            raise
        print(f"{conf} cannot be run here, so its settings are not read: {error.__context__}")
        return options.load(None, [ALL])


def _build_options(arguments: Namespace, views: Views) -> list[str]:
    """The options that every `build` of the workflow gets."""
    tags = views.shared if arguments.per_product else arguments.tag
    options = [word for tag in tags for word in ("-t", tag)]
    if arguments.per_product and ALL in views.named and views.products:
        # Or the job for `all` would show the text of products that are not named.
        options += "-D", f"npu_publish={','.join(views.products)}"
    return options


def _write_conf(conf: Path, settings: Settings, more: str) -> None:
    if not _write(conf, readthedocs.CONF + more):
        if "sphinx_npu" not in settings.listed("extensions"):
            print('  add "sphinx_npu" to its extensions, unless it is there')
        print(more, end="")


def _write(path: Path, text: str) -> bool:
    """Write a new file, and return False if there is one already."""
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        print(f"kept {path}, which exists")
        return False
    print(f"wrote {path}")
    return True
