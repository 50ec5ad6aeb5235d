"""Keep a reused output folder equal to a new one.

Sphinx leaves behind the pages and pictures that it no longer builds, and does not rewrite a page
whose links or navigation changed. Either would publish another product's text. So the folder
holds a manifest of what the builds wrote, and nothing else is ever deleted.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.builders.html import StandaloneHTMLBuilder
from sphinx.config import Config
from sphinx.environment import BuildEnvironment
from sphinx.util import logging

from sphinx_npu.cache import user_folder
from sphinx_npu.digests import checksum, digest, file_checksum
from sphinx_npu.ext import compat
from sphinx_npu.ext.domain import NpuDomain
from sphinx_npu.ext.html import branches, page_text
from sphinx_npu.ext.html.verdicts import checks_digest
from sphinx_npu.ext.transforms.example_outputs import outputs_of
from sphinx_npu.files import remove_partials
from sphinx_npu.manifest import OUTPUT, PENDING, Leftovers, Manifest

logger = logging.getLogger(__name__)


def keep_out_of_epub(app: Sphinx, config: Config) -> None:
    """Keep our manifest and the coverage JSON out of an EPUB."""
    config.epub_exclude_files = [*config.epub_exclude_files, OUTPUT, "npu-coverage.json"]


class OutputFolder:
    """Deletes stale files before a build writes, and records afterwards what it wrote."""

    def __init__(self) -> None:
        self._manifest: Manifest | None = None
        self._before: dict[str, tuple[int, int]] = {}
        self._expected: set[str] = set()

    def prepare(self, app: Sphinx, env: BuildEnvironment) -> list[str]:
        """Delete what is stale, and return the pages to write again."""
        compat.rename_images(env)
        folder, build = Path(app.outdir), NpuDomain.of(env).build
        folder.mkdir(parents=True, exist_ok=True)
        manifest = Manifest.load(folder / OUTPUT)
        old, new = manifest.notes, _describe(app, env)
        earlier, withheld = dict(manifest.files), list(_page_files(app, build.tree.withheld))
        for name in withheld:
            manifest.delete(name, is_changed_too=True)
        lost_parts = set(old.get("parts", ())).difference(new["parts"])
        is_retargeted = old.get("target") != new["target"]
        is_stale = is_retargeted or bool(lost_parts)
        self._expected = set(_expected_files(app, env))
        for name in list(manifest.files):
            if is_stale or (name.startswith(branches.FOLDER) and name not in self._expected):
                manifest.delete(name)

        # Saved before writing, so that the files of an interrupted build are known too.
        pending = {name: [PENDING] for name in self._expected} | manifest.files
        self._before = _stamps(app)
        manifest.track_leftovers(
            self._before, [*earlier, *withheld], earlier if is_retargeted else None
        )
        replace(manifest, files=pending, notes=new | {"site": "", "pages": {}}).save()
        self._manifest = replace(manifest, notes=new)
        if is_stale or old.get("site") != new["site"] or _has_lost_index(app, manifest):
            return sorted(env.found_docs)
        return [p for p, state in new["pages"].items() if old.get("pages", {}).get(p) != state]

    def record(self, app: Sphinx, exception: Exception | None) -> None:
        """Save the manifest, and fail the build if files with withdrawn text may be left."""
        manifest, self._manifest = self._manifest, None
        if manifest is None:
            return
        for folder in (app.outdir, app.doctreedir):
            remove_partials(Path(folder), "**/")
        remove_partials(user_folder(), "*/")
        known, manifest.files, stamps = manifest.files, {}, _stamps(app)
        for name, stamp in stamps.items():
            is_new = name in self._expected and PENDING in known.get(name, [PENDING])
            if is_new or stamp != self._before.get(name):
                manifest.files[name] = [checksum(Path(app.outdir, name))]
            elif name in known:
                manifest.files[name] = known[name]
        manifest.notes["site"] = "" if exception else manifest.notes["site"]
        left = manifest.track_leftovers(stamps)
        manifest.save()
        if left and not exception:
            logger.error("%s", Leftovers(Path(app.outdir), left))
            app.statuscode = 1


def _has_lost_index(app: Sphinx, old: Manifest) -> bool:
    """Return whether the last search index, to which Sphinx would add, is gone or changed."""
    name = getattr(app.builder, "searchindex_filename", "")
    return name in old.files and file_checksum(app.outdir / name) not in old.files[name]


def _describe(app: Sphinx, env: BuildEnvironment) -> dict[str, Any]:
    """Return digests of the parts that have files, of what all pages show, and of each page."""
    domain = NpuDomain.of(env)
    build = domain.build
    modules = [name for _, name, _, kind, *_ in build.objects if kind == "module"]
    images = [(str(file), name) for file, (_, name) in env.images.items()]
    extras = [*modules, *app.config.npu_downloads, *["npu_coverage"] * app.config.npu_coverage]
    extras += _copied_files(app)
    extras += ["npu_sites"] * bool(app.config.npu_sites)
    extras += [f"edition {each}" for each in list(build.fronts)[1:]]
    extras += ["formulas"] * any(record.has_formulas for record in domain.pages.values())
    extras += [app.config.html_search_language]
    extras += ["support"] * any(record.support for record in domain.pages.values())
    parts = sorted(map(digest, (*env.found_docs, *images, *map(str, env.dlfiles), *extras)))
    titles = [(page, env.titles[page].pformat()) for page in sorted(env.found_docs)]
    site = digest(app.builder.name, parts, build.objects, titles)
    site = digest(site, _navigation(domain), build.project.repository, sorted(_frame_files(app)))
    site = digest(site, sorted(branches.files(build)))
    pages = {page: _taken_by(page, domain) for page in domain.pages}
    return {"target": str(build.target), "parts": parts, "site": site, "pages": pages}


def note_outline(app: Sphinx, doctree: nodes.document) -> None:
    """Record a digest of the page's headings, toctrees and anchors, which other pages show."""
    page = app.env.docname
    record = NpuDomain.of(app.env).pages[page]
    toc = app.env.tocs[page].pformat(), app.env.toctree_includes.get(page)
    record.outline = digest(toc, record.anchors)


def _navigation(domain: NpuDomain) -> object:
    """Return what the navigation shows. Sphinx's toctrees, unlike ours, may show any heading."""
    build, records = domain.build, domain.pages
    navigation, twins = build.tree.navigation, sorted(build.sources.editions.counterparts.items())
    entries = list(navigation.walk()) if navigation else []
    shape = [(e.title, e.page, e.anchor, e.address, e.menu, len(e.children)) for e in entries]
    beside = (each.places for each in (build.navigation, build.unlisted) if each and not navigation)
    menu = shape, twins, build.fronts, sorted(build.unsupported), list(map(list, beside))
    if navigation and not any(record.has_toctree for record in records.values()):
        return menu, _outlines(domain, (entry.page for entry in entries if entry.anchor))
    return menu, _outlines(domain, sorted(records))


def _taken_by(page: str, domain: NpuDomain) -> str:
    record, build = domain.pages[page], domain.build
    linked = (link.destination.page for link in record.links if link.destination.anchor)
    outcomes = [build.outcomes[use] for use in record.uses]
    dead = sorted(build.dead_links.get(page, ()))
    return digest(
        _outlines(domain, linked),
        outcomes,
        dead,
        checks_digest(build, page),
        outputs_of(build, page),
    )


def _outlines(domain: NpuDomain, pages: Iterable[str | None]) -> list[str]:
    return [domain.pages[page].outline for page in pages if page and page in domain.pages]


def _copied_files(app: Sphinx) -> Iterator[str]:
    for entry in (*app.config.html_static_path, *app.config.html_extra_path):
        if (folder := Path(app.confdir, entry)).exists():
            yield from (
                path.relative_to(folder.parent).as_posix() for path in (folder, *folder.rglob("*"))
            )


def _frame_files(app: Sphinx) -> Iterator[tuple[str, str]]:
    """Yield the templates, and the styles and scripts whose checksums stand in every page."""
    for entry in (*app.config.templates_path, *app.config.html_static_path):
        folder = Path(app.confdir, entry)
        for path in (folder, *folder.rglob("*")):
            if path.suffix in {".html", ".jinja", ".css", ".js"} and path.is_file():
                yield path.name, checksum(path)


def _page_files(app: Sphinx, pages: set[str]) -> Iterator[str]:
    builder = app.builder
    for page in pages:
        if isinstance(builder, StandaloneHTMLBuilder):
            yield Path(builder.get_outfilename(page)).relative_to(app.outdir).as_posix()
            source = Path(app.env.doc2path(page, False)).as_posix()
            yield page_text.file_of(page)
            yield f"_sources/{source}{app.config.html_sourcelink_suffix}"
        elif suffix := getattr(builder, "out_suffix", None):
            yield f"{page}{suffix}"


def _expected_files(app: Sphinx, env: BuildEnvironment) -> Iterator[str]:
    indices = {f"{d.name}-{index.name}" for d in env.domains.values() for index in d.indices}
    yield from _page_files(app, env.found_docs | indices)
    yield from branches.files(NpuDomain.of(env).build)
    yield from (f"_images/{name}" for _, name in env.images.values())
    yield from (f"_downloads/{Path(name).as_posix()}" for _, name in env.dlfiles.values())


def _stamps(app: Sphinx) -> dict[str, tuple[int, int]]:
    """Return the times of the output's files, without the sources and caches that lie there."""
    skipped = {Path(app.doctreedir), Path(app.srcdir)}
    stamps = {}
    for parent, folders, files in os.walk(app.outdir):
        folders[:] = [
            name
            for name in folders
            if Path(parent, name) not in skipped and not Path(parent, name, OUTPUT).exists()
        ]
        prefix = f"{Path(parent).relative_to(app.outdir).as_posix()}/".removeprefix("./")
        for name in {*files} - {OUTPUT, ".buildinfo.bak"}:
            with suppress(OSError):
                status = os.stat(f"{parent}/{name}")  # noqa: PTH116 (a Path triples the time)
                stamps[prefix + name] = status.st_mtime_ns, status.st_ctime_ns
    return stamps
