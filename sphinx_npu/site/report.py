"""What a product's folder holds for the site that it is part of. It names no other product."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from pathlib import Path

REPORT = "npu-report.json"
_VERSION = 1


@dataclass
class Report:
    """A product's pages, support and claims, from which the site's root files are made."""

    id: str
    name: str
    #: Its place among the products, which the site keeps.
    rank: int
    project: str
    language: str
    base_url: str
    root_page: str
    #: The title and the address of each page.
    pages: dict[str, tuple[str, str]]
    #: For each page with a support section: whether it supports the product, or None.
    support: dict[str, bool | None]
    claims: dict[str, int]
    version: int = _VERSION
    #: For a page of many APIs, the title, the anchor and the support of each.
    apis: dict[str, list[tuple[str, str, bool | None]]] = field(default_factory=dict)
    #: For the other language: its `language`, `name`, `project`, `summary` and `root_page`.
    editions: dict[str, dict[str, str]] = field(default_factory=dict)
    #: The pages of that one which have a counterpart, with it.
    translations: dict[str, str] = field(default_factory=dict)
    #: The first paragraph of the root page.
    summary: str = ""
    #: For the finder: the category and the dtypes of each page with a support section.
    operators: dict[str, tuple[str, list[str]]] = field(default_factory=dict)

    @classmethod
    def load(cls, folder: Path) -> Report:
        """Read the report in a folder, or raise `ValueError` or `OSError`."""
        fields = json.loads((folder / REPORT).read_bytes())
        try:
            if (version := fields["version"]) != _VERSION:
                raise ValueError(f"it has version {version}, and this release reads {_VERSION}")
            report = cls(**fields)
            report.pages = {page: (title, uri) for page, (title, uri) in report.pages.items()}
        except (TypeError, AttributeError, KeyError) as error:
            raise ValueError(error) from None
        return report


def file_name(kind: str, view: str) -> str:
    """Return the file name of a view's download of one kind."""
    return "llms.txt" if kind == "llms" else f"docs-{view}.{kind}"
