"""The `_toc.yml` of sphinx-external-toc, which stands for the toctrees of every page."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sphinx_npu.files import text_of
from sphinx_npu.filter.marked import Marked
from sphinx_npu.filter.scan.blocks import Syntax
from sphinx_npu.products.catalog import Catalog, SettingError
from sphinx_npu.products.target import Target
from sphinx_npu.project.resolver import Resolver

EXTENSION = "sphinx_external_toc"


@dataclass(frozen=True)
class ExternalToc:
    """The parsed content of a `_toc.yml`."""

    path: Path
    data: dict[str, Any]

    @classmethod
    def load(cls, root: Path, name: object, catalog: Catalog) -> ExternalToc | None:
        """Read the file. None if it is missing or damaged, which its own extension reports."""
        import yaml  # Late, since `check` seldom needs it.

        path = root / str(name or "_toc.yml")
        page = Marked(text_of(path), Syntax.TEXT, Target(catalog), str(path))
        lines = [page.line_at(marker.start) for marker in page.scan.markers]
        if lines := [*lines, *(finding.line for finding in page.findings)]:
            advice = "put `npu: 910b` into the front matter of each page that it is to hide"
            raise SettingError(f"{path}:{min(lines)}: a condition is not read here; {advice}")
        try:
            data = yaml.safe_load(path.read_bytes())
        except (OSError, yaml.YAMLError):
            return None
        return cls(path, data) if isinstance(data, dict) and "root" in data else None

    @property
    def root(self) -> str:
        return str(self.data["root"])

    def edges(self, resolver: Resolver) -> Iterator[tuple[str, str]]:
        """Yield each page with each page that stands right below it."""
        waiting: list[tuple[list[str], Any]] = [(resolver.listed("", self.root), self.data)]
        while waiting:
            parents, node = waiting.pop()
            for entry in (entry for entries in _lists(node).values() for entry in entries):
                pages = _pages(entry, resolver)
                yield from ((parent, page) for parent in parents for page in pages)
                waiting.append((pages or parents, entry))

    def without(self, withheld: set[str], resolver: Resolver) -> dict[str, Any]:
        """Return the data without those pages, and without the groups that they leave empty."""

        def pruned(node: dict[str, Any]) -> dict[str, Any]:
            lists = {key: list(kept(entries)) for key, entries in _lists(node).items()}
            return {key: value for key, value in (node | lists).items() if lists.get(key) != []}

        def kept(entries: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
            for entry in entries:
                pages, rest = _pages(entry, resolver), pruned(entry)
                is_emptied = _lists(entry) and not _lists(rest) and "file" not in entry
                if not is_emptied and not (pages and withheld.issuperset(pages)):
                    yield rest

        return pruned(self.data)


def _lists(node: Mapping[str, Any]) -> dict[str, list[dict[str, Any]]]:
    """Return a node's lists of entries, under whichever key, such as `entries` or `chapters`."""
    return {
        key: value
        for key, value in node.items()
        if isinstance(value, list) and value and all(isinstance(each, dict) for each in value)
    }


def _pages(entry: Mapping[str, Any], resolver: Resolver) -> list[str]:
    name = entry.get("file") or entry.get("glob")
    return resolver.listed("", str(name), "glob" in entry) if name else []
