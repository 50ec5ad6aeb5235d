"""`sphinx-npu info`: what we understood of a project, and what we could not read."""

from __future__ import annotations

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from pathlib import Path

from sphinx_npu.check.overview import Overview, overview
from sphinx_npu.check.reports.terminal import harmless
from sphinx_npu.cli.options import add_language_option, add_settings_options, project_options
from sphinx_npu.messages import translated
from sphinx_npu.products.catalog import SettingError
from sphinx_npu.unread import count_unread


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("path", type=Path, nargs="?", default=Path(), metavar="PATH")
    parser.add_argument("--format", choices=["text", "json"], default="text")
    add_language_option(parser)
    add_settings_options(parser)
    parser.set_defaults(tag=[])


def run(arguments: Namespace) -> int:
    if not arguments.path.is_dir():
        raise SettingError(f"{arguments.path}: no such folder")
    found = overview(arguments.path.resolve(), project_options(arguments))
    language = arguments.language
    found.unread[:] = (e._replace(reason=translated(e.reason, language)) for e in found.unread)
    if arguments.format == "json":
        unread = [each._asdict() for each in found.unread]
        print(json.dumps(asdict(found) | {"unread": unread}, indent=1))
    else:
        print(*map(harmless, _lines(found, language)), sep="\n")
    return 0


def _lines(found: Overview, language: str) -> Iterator[str]:
    yield f"conf.py:       {found.conf or 'none'}"
    stating = f"{found.pages_with_support} with a support section"
    yield f"pages:         {found.pages} in {found.root}, {stating}"
    if found.pages_outside:
        yield f"               {found.pages_outside} more outside it are checked, but not built"
    yield f"editions:      {', '.join(f'{name} ({n})' for name, n in found.editions.items())}"
    menus = "toctrees" if found.menus is None else ", ".join(found.menus) or "the folders"
    yield f"menu:          {menus}; the first page is {found.root_page}"
    files = ", ".join(f"{count} {kind}" for kind, count in found.source_files.items() if count)
    yield f"source files:  {files or 'none'} in {found.repository}"
    if found.kernels:
        yield f"kernels:       {', '.join(found.kernels)}"
    yield f"products:      {', '.join(found.products) or 'none, so only all/ is built'}"
    yield from _origins(found.origins)
    if found.unpublished:
        yield f"not published: {', '.join(found.unpublished)}"
        yield from _origins(found.unpublished)
    yield translated(count_unread(found.unread).partition(";")[0], language)
    yield from (f"  {path}:{line}: {kind}: {reason}" for path, line, kind, reason in found.unread)


def _origins(origins: Mapping[str, str]) -> Iterator[str]:
    return (f"  {product}: from {origin}" for product, origin in origins.items())
