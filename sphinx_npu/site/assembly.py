"""The files of a whole site, from its products' folders."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from sphinx_npu.files import PARTIAL
from sphinx_npu.manifest import OUTPUT
from sphinx_npu.products.catalog import SettingError
from sphinx_npu.products.conditions import NAME
from sphinx_npu.site.report import REPORT, Report
from sphinx_npu.site.root_files import RootFiles

_CACHES = {OUTPUT, ".buildinfo", ".buildinfo.bak"}


def read_report(folder: Path) -> Report:
    """Load the report in a product's folder, or raise `SettingError`."""
    try:
        report = Report.load(folder)
    except (OSError, ValueError) as error:
        raise SettingError(f"{folder / REPORT}: cannot be read: {error}") from None
    if not NAME.fullmatch(str(report.id)):
        raise SettingError(f"{folder / REPORT}: {report.id!r} is no product's id")
    return report


def find_parts(given: Sequence[Path], output: Path) -> dict[str, tuple[Report, Path]]:
    """Return each product's report and folder, among these folders and those below them."""
    parts: dict[str, tuple[Report, Path]] = {}
    for top in given:
        found = sorted(path for depth in range(3) for path in top.glob("*/" * depth + REPORT))
        if not found:
            raise SettingError(f"{top} holds no product that `sphinx-npu build` made")
        for folder in (path.parent.resolve() for path in found):
            if folder.is_relative_to(output) or output.is_relative_to(folder):
                raise SettingError(f"{output} must lie apart from the part {folder}")
            report = read_report(folder)
            if (other := parts.setdefault(report.id, (report, folder))[1]) != folder:
                raise SettingError(f"both {other} and {folder} are builds for {report.id}")
    return parts


def site_files(parts: Sequence[tuple[Report, Path]]) -> dict[str, Path | bytes]:
    """Map each name in the site to the file to copy there, or to its content."""
    parts = sorted(parts, key=lambda part: (part[0].rank, part[0].id))
    site: dict[str, Path | bytes] = {}
    for report, folder in parts:
        for path in folder.rglob("*"):
            name = path.relative_to(folder).as_posix()
            if name not in _CACHES and not path.name.startswith(PARTIAL) and path.is_file():
                site[f"{report.id}/{name}"] = path
    own = RootFiles([report for report, _ in parts], site.keys())
    return site | {name: text.encode() for name, text in own.files()}
