"""What we understood of a project, for `sphinx-npu info`."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from sphinx_npu.check.session import CheckOptions, Session
from sphinx_npu.files import shown
from sphinx_npu.index.page_index import PageIndex
from sphinx_npu.index.published import named, published_in
from sphinx_npu.products.target import Target
from sphinx_npu.project.languages import edition_of
from sphinx_npu.project.loading import ProjectOptions
from sphinx_npu.project.sources import Project, Sources
from sphinx_npu.source.files import HEADERS, MODULES, SourceFiles
from sphinx_npu.unread import KINDS, Unread

_KINDS_OF_SOURCE = {
    "C and C++ headers": HEADERS,
    "C++ files": (".cpp", ".cc"),
    "Python modules": MODULES,
}


@dataclass(frozen=True)
class Overview:
    conf: str | None
    #: The folder whose pages a build reads, and how many they are.
    root: str
    pages: int
    #: The other pages of the folder that was asked about, which only `check` reads.
    pages_outside: int
    products: list[str]
    #: Where each of them comes from.
    origins: dict[str, str]
    #: The same for those that are named, and that `npu_publish` leaves out.
    unpublished: dict[str, str]
    #: The number of pages in each language.
    editions: dict[str, int]
    root_page: str
    #: The pages that the sidebar starts from. None if toctrees give it.
    menus: list[str] | None
    #: The top of the repository, and how many files of each kind it has outside tests and examples.
    repository: str
    source_files: dict[str, int]
    kernels: list[str]
    pages_with_support: int
    unread: list[Unread]


def overview(folder: Path, options: ProjectOptions) -> Overview:
    root, conf = options.site_of(folder)
    project = Project(options.load(conf, []), root)
    sources, origins = project.sources(), published_in(folder, project)
    index = PageIndex(sources, Target(project.target.catalog))
    in_pages = named(index) if project.settings.publish else {}
    # The same reading as that of `check`, so that both give one count.
    session = Session(options, CheckOptions([code.slug for code in KINDS], no_baseline=True))
    session.check([folder])
    files = SourceFiles(project.repository.root, project.cache)
    return Overview(
        conf=shown(str(conf)) if conf else None,
        root=shown(str(root)),
        pages=len(sources.pages),
        pages_outside=max(session.counts["pages"] - len(sources.pages), 0),
        products=list(origins),
        origins=origins,
        unpublished={id_: origin for id_, origin in in_pages.items() if id_ not in origins},
        editions=_editions(sources),
        root_page=project.root_page,
        menus=_menus(sources),
        repository=shown(str(files.root)),
        source_files={k: len([*files.with_suffix(ends)]) for k, ends in _KINDS_OF_SOURCE.items()},
        kernels=list(project.settings.kernels),
        pages_with_support=sum(bool(sources.support(page)) for page in sources.pages),
        unread=[each._replace(path=shown(each.path)) for each in sorted(session.unread)],
    )


def _editions(sources: Sources) -> dict[str, int]:
    if not sources.is_bilingual:
        return {edition_of(sources.project.target.language): len(sources.pages)}
    return dict(Counter(map(sources.editions.of, sources.pages)).most_common())


def _menus(sources: Sources) -> list[str] | None:
    menus = sources.menus
    if not menus.are_used:
        return None
    pages = (page for edition in menus.folders for page in menus.first_menus(edition))
    return [shown(str(sources.pages[page])) for page in pages]
