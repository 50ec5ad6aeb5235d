"""`sphinx-npu check`: the operator checks of a build, without the build."""

from __future__ import annotations

import gc
import json
import os
import sys
from argparse import ArgumentParser, Namespace
from collections import defaultdict
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from sphinx_npu.cli.project import Project, add_project_options, source_files
from sphinx_npu.dialect.addresses import Repository
from sphinx_npu.findings import Finding, Severity, in_order
from sphinx_npu.markers.mentions import Mention, Topic
from sphinx_npu.markers.selection import select
from sphinx_npu.markers.sources import Sources, Unreadable, read_source
from sphinx_npu.products.catalog import SettingError
from sphinx_npu.products.target import Target

if TYPE_CHECKING:
    from sphinx_npu.ops.audit import Audit
    from sphinx_npu.ops.ledger import Ledger

#: Results of other runs that the cache keeps, so that checking one page does not empty it.
_SPARE_RESULTS = 20_000


def add_parser(add: Callable[..., ArgumentParser]) -> None:
    summary = "check operator pages and claims against headers, themselves and kernels"
    parser = add("check", help=summary, description=summary)
    parser.add_argument("paths", type=Path, nargs="+", metavar="PATH", help="pages, or folders")
    add_project_options(parser)
    parser.add_argument("--format", choices=["text", "json"], default="text")
    parser.add_argument(
        "--coverage", type=Path, metavar="FILE", help="write what became of each claim, as JSON"
    )
    parser.add_argument(
        "--goldens", action="store_true", help="also run the repository's tests/assets/golden.py"
    )
    parser.add_argument("--no-cache", action="store_true", help="neither read nor write results")
    parser.set_defaults(run=run)


def run(arguments: Namespace) -> int:
    # Imported late, so that the other commands start without NumPy.
    from sphinx_npu.ops.ledger import Ledger

    groups: dict[tuple[Path | None, Path], dict[Path, None]] = defaultdict(dict)
    for given in arguments.paths:
        if not os.path.lexists(given):
            raise SettingError(f"{given}: no such file or folder")
        path = Path(os.path.normpath(given.absolute()))
        files = source_files(path) if path.is_dir() else [path]
        groups[
            Project.conf_for(arguments, path), _top_of(path if path.is_dir() else path.parent)
        ] |= dict.fromkeys(files)
    ledger = Ledger()
    # Reading pages makes few cycles, and looking for them would take a tenth of the time.
    gc.set_threshold(100_000)
    for (conf, root), paths in groups.items():
        _check_project(Project.load(conf, arguments.tag), root, list(paths), arguments, ledger)

    findings = [replace(f, path=_shown(f.path)) for f in in_order(ledger.findings)]
    if arguments.format == "json":
        print(json.dumps(list(map(_as_json, findings)), indent=1))
    else:
        for finding in findings:
            print(finding, file=sys.stderr)
        print(ledger.summary())
    if arguments.coverage:
        arguments.coverage.write_text(ledger.as_json(_shown), "utf-8")
    return int(any(finding.code.severity is not Severity.ADVICE for finding in findings))


@cache
def _top_of(folder: Path) -> Path:
    return Repository.around(folder, "").root


def _check_project(
    project: Project, root: Path, paths: list[Path], arguments: Namespace, ledger: Ledger
) -> None:
    import platformdirs

    from sphinx_npu.ops.audit import Audit, Settings
    from sphinx_npu.ops.cache import Cache

    settings = Settings.read(project.settings)
    settings = replace(settings, goldens=settings.goldens or arguments.goldens)
    stored = platformdirs.user_cache_path("sphinx_npu") / "results"
    results = Cache(None if arguments.no_cache else stored)
    audit = Audit(settings, project.target.catalog, project.folder or root, root, results, ledger)
    sources, targets = project.sources(root, []), project.target.each_product()
    with closing(audit):
        for path in paths:
            _check_file(audit, sources, targets, path)
    results.save(_SPARE_RESULTS)


def _check_file(audit: Audit, sources: Sources, targets: list[Target], path: Path) -> None:
    if (syntax := sources.syntax_of(path)) is None:
        return
    try:
        text = read_source(path, sources.encoding)
    except Unreadable as error:
        audit.ledger.findings.append(error.finding)
        return
    if audit.pages.wants(path):
        audit.pages.check(path, text, targets)
    audiences: dict[Mention, list[Target]] = defaultdict(list)
    for target in targets if "npu:op" in text else ():
        for mention in select(text, syntax, target, str(path)).mentions:
            audiences[mention].append(target)
    for mention, audience in audiences.items():
        if mention.topic in {Topic.CLAIM, Topic.ENTRY}:
            audit.check_claim(
                str(path),
                mention.line,
                mention.text,
                audience,
                is_entry=mention.topic is Topic.ENTRY,
            )


def _shown(path: str) -> str:
    here = Path.cwd()
    return Path(path).relative_to(here).as_posix() if Path(path).is_relative_to(here) else path


def _as_json(finding: Finding) -> dict[str, object]:
    return {
        "path": finding.path,
        "line": finding.line,
        "code": finding.code.slug,
        "severity": finding.code.severity,
        "message": finding.message,
    }
