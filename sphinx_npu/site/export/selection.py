"""Write one product's source of a page or of a folder."""

from __future__ import annotations

import re
import shutil
from dataclasses import replace
from pathlib import Path

from sphinx_npu.digests import checksum
from sphinx_npu.files import remove_partials, text_of
from sphinx_npu.filter.directive_files import may_name_files
from sphinx_npu.findings import Finding
from sphinx_npu.index.page_index import PageIndex
from sphinx_npu.manifest import OUTPUT, PENDING, Manifest
from sphinx_npu.products.catalog import SettingError
from sphinx_npu.project.layout import source_files
from sphinx_npu.project.reading import Unreadable, file_text
from sphinx_npu.project.settings import Settings
from sphinx_npu.project.sources import Project
from sphinx_npu.site.export.files_for_product import Export, export_files, page_text
from sphinx_npu.site.export.settings_for_product import redact

_DERIVED_ROLE = re.compile(r"role(?:::|\})\s*([\w.:+-]+)\s*\(\s*npu:only\s*\)")


def select_file(settings: Settings, path: Path) -> tuple[bytes | None, list[Finding]]:
    """Return one page for the target, or None if it cannot be read, and its findings."""
    is_below = settings.folder and path.is_relative_to(settings.folder)
    project = Project(settings, settings.folder if settings.folder and is_below else path.parent)
    sources = project.sources(project.pages_among([path]))
    if not sources.pages:
        raise SettingError(f"{path} is no page; expected {', '.join(project.syntaxes)}")
    [page], text = sources.pages, sources.read(path)
    if isinstance(text, Unreadable):
        return None, [text.finding]
    _refuse_derived_roles(settings, [path])
    if may_name_files(text):
        files = dict.fromkeys([path, *source_files(project.root)])
        sources = project.sources(project.pages_among(files))
    filtered = page_text(PageIndex(sources, project.target), page, text)
    data = file_text(path, filtered.files[path], project.encoding).encode(project.encoding)
    return data, list(filtered.findings)


def select_folder(settings: Settings, root: Path, output: Path) -> tuple[list[Finding], list[str]]:
    """Write the target's tree to a folder or a `.zip`. Return the findings and the leftovers."""
    project, files = Project(settings, root), list(source_files(root, skip=output))
    index = PageIndex(project.sources(project.pages_among(files)), project.target)
    _refuse_derived_roles(settings, [p for p in files if p.suffix in {*project.syntaxes, ".inc"}])
    export = export_files(index, files)
    index.save()
    redact(export, index.tree)
    if output.suffix.lower() == ".zip":
        export.write_zip(output)
        return export.findings, []
    return export.findings, _write_folder(export, output, str(project.target))


def _refuse_derived_roles(settings: Settings, files: list[Path]) -> None:
    """Refuse a role derived from `npu:only`, whose text would be handed to every product."""
    texts = {str(path): text_of(path) for path in files}
    texts["rst_prolog"] = str(settings.values.get("rst_prolog"))
    for place, text in texts.items():
        if role := _DERIVED_ROLE.search(text):
            cause = f"the role {role[1]} is derived from npu:only, which only a build can filter"
            raise SettingError(f"{place}: {cause}; write npu:only itself")


def write_file(path: Path, content: bytes | Path) -> None:
    """Write bytes or copy a file to a path, and make its folders."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, Path):
        shutil.copyfile(content, path)
    else:
        path.write_bytes(content)


def _write_folder(export: Export, folder: Path, target: str) -> list[str]:
    """Write an export to a folder, and return the leftovers of earlier ones."""
    folder.mkdir(parents=True, exist_ok=True)
    remove_partials(folder, "**/")
    manifest = Manifest.load(folder / OUTPUT)
    earlier = dict(manifest.files) if manifest.notes.get("target") != target else None
    # Another product's selection may have put a withheld file there.
    gone = {*manifest.files, *export.withheld}.difference(export.files)
    for name in gone:
        manifest.delete(name, is_changed_too=name in export.withheld)
    manifest.files = {name: [checksum(content)] for name, content in export.files.items()}
    manifest.notes = {"target": target}
    present = (path.relative_to(folder).as_posix() for path in source_files(folder))
    left = manifest.track_leftovers(present, gone, earlier)
    # Saved before writing, so that the files of an interrupted run are known too.
    replace(manifest, files={name: [PENDING] for name in export.files}).save()
    for name, content in export.files.items():
        write_file(folder / name, content)
    manifest.save()
    return left
