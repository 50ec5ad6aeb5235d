"""What a product's folder tells the site that it is part of. It holds no other product's name."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from sphinx.application import Sphinx
from sphinx.util.nodes import clean_astext

from sphinx_npu.ext import compat
from sphinx_npu.ext.domain import NpuDomain, _

REPORT = "npu-report.json"
_VERSION = 1


@dataclass
class Report:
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

    @classmethod
    def load(cls, folder: Path) -> Report:
        """Raises `ValueError` or `OSError`."""
        fields = json.loads((folder / REPORT).read_bytes())
        try:
            if (version := fields["version"]) != _VERSION:
                raise ValueError(f"it has version {version}, and this release reads {_VERSION}")
            report = cls(**fields)
            report.pages = {page: (title, uri) for page, (title, uri) in report.pages.items()}
        except (TypeError, AttributeError, KeyError) as error:
            raise ValueError(error) from None
        return report


def setup_site_report(app: Sphinx) -> None:
    app.connect("build-finished", _write_report)


def _write_report(app: Sphinx, exception: Exception | None) -> None:
    if exception or not app.config.npu_site_folder or app.builder.format != "html":
        return
    domain, config = NpuDomain.of(app.env), app.config
    target, pages = domain.build.target, sorted(app.env.all_docs)
    products = target.catalog.products
    front_title = clean_astext(app.env.titles[config.root_doc])
    records = {page: domain.pages[page].support for page in pages}
    report = Report(
        id=target.label,
        name=target.product.title(config.language) if target.product else str(_("All products")),
        rank=products.index(target.product) if target.product else len(products),
        project=config.project if compat.is_set(config, "project") else front_title,
        language=config.language,
        base_url=config.html_baseurl,
        root_page=config.root_doc,
        pages={p: (clean_astext(app.env.titles[p]), app.builder.get_target_uri(p)) for p in pages},
        support={p: found.get(target.label) for p, found in records.items() if found is not None},
        claims=domain.build.audit.ledger.totals()["claims"],
    )
    Path(app.outdir, REPORT).write_text(json.dumps(asdict(report), ensure_ascii=False), "utf-8")
