"""Decide which products a site has, and make a job of each."""

from __future__ import annotations

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from sphinx_npu.index.published import published_in
from sphinx_npu.products.catalog import ALL, SettingError, choice, words
from sphinx_npu.project.requirements import unread_extensions
from sphinx_npu.project.settings import DOWNLOAD_KINDS
from sphinx_npu.project.sources import Project
from sphinx_npu.project.views import Views
from sphinx_npu.site.invocation import Invocation
from sphinx_npu.site.job import Job
from sphinx_npu.site.publishing import refuse_to_overwrite
from sphinx_npu.site.report import file_name
from sphinx_npu.unread import Unread


@dataclass(frozen=True)
class SitePlan:
    """The jobs that build a site, and the folders that they work in."""

    jobs: list[Job]
    #: The ids of the products that the site covers.
    products: list[str]
    #: The folder whose pages are built.
    root: Path
    work: Path
    #: The extensions that the build does without.
    unread: list[Unread]


def site_products(wanted: Views, folder: Path, project: Project) -> list[str]:
    """Return the products that the options name, or else all that the project publishes."""
    return wanted.products or list(published_in(folder, project))


def plan_site(invocation: Invocation, output: Path, downloads: Sequence[str]) -> SitePlan:
    """Check the output folder and the options, and make a job for each view."""
    project, wanted = invocation.views()
    if invocation.source.is_relative_to(output) or (output.exists() and not output.is_dir()):
        raise SettingError(f"{output} must be a folder that does not hold the source")
    refuse_to_overwrite(output, ["index.html"])
    if (work := invocation.work_folder(output)).is_relative_to(output):
        raise SettingError(
            f"-d {invocation.doctree_dir} would publish the caches; keep it outside OUT"
        )
    kinds = [
        choice("--download", k, DOWNLOAD_KINDS)
        for each in downloads
        for k in words("--download", each)
    ]
    products = site_products(wanted, invocation.source, project)
    # `all` comes first, as it takes longest.
    jobs = [
        _job(invocation, [view, *wanted.shared], products, kinds, work / view, output)
        for view in wanted.named or [ALL, *products]
    ]
    return SitePlan(jobs, products, project.root, work, list(unread_extensions(project.settings)))


def _job(
    invocation: Invocation,
    tags: list[str],
    products: list[str],
    kinds: list[str],
    work: Path,
    output: Path,
) -> Job:
    """Make the job of the view that the first tag names."""
    project = invocation.project(tags)
    settings = project.settings
    kinds = [*settings.downloads, *kinds]
    for program in ("xelatex", "latexmk") if "pdf" in kinds else ():
        if not shutil.which(program):
            raise SettingError(f"a PDF needs {program}, which is not on the PATH")
    options = [*invocation.sphinx_options(settings, tags, products), f"-Dnpu_site_folder={output}"]
    options += [f"-Dnpu_downloads={','.join(kinds)}"] if kinds else []
    pdf = file_name("pdf", tags[0])
    return Job(
        tags[0], str(project.root), str(work), invocation.builder, options, pdf, "pdf" in kinds
    )
