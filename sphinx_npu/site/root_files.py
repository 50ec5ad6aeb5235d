"""The files of a site that belong to no product: the landing page, the matrix and llms.txt."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Set
from urllib.parse import quote

from markupsafe import Markup

from sphinx_npu.files import with_charset
from sphinx_npu.messages import translator
from sphinx_npu.products.catalog import ALL
from sphinx_npu.project.languages import NAMES, edition_of
from sphinx_npu.project.layout import COVERAGE, MATRIX
from sphinx_npu.site import finder
from sphinx_npu.site.finder import FinderRow
from sphinx_npu.site.report import Report, file_name
from sphinx_npu.site.switcher_data import DIRECTORY, View, directory
from sphinx_npu.site.templating import STATIC, STYLES, Templates, llms_text

_DOWNLOAD_LABELS = {"zip": "Markdown (ZIP)", "llms": "llms.txt", "pdf": "PDF"}


class RootFiles:
    """Makes the files at a site's root. The edition that opens first is named ""."""

    def __init__(self, reports: list[Report], site: Set[str]) -> None:
        """Take each product's report, and in `site` the names of the products' files."""
        self._reports, self._site = reports, site
        self._products = [report for report in reports if report.id != ALL]
        self._known = {page for report in reports for page in report.pages}
        self._languages = {"": reports[0].language} | {
            name: each["language"] for report in reports for name, each in report.editions.items()
        }
        self._base = reports[0].base_url.removesuffix(f"{reports[0].id}/")

    def files(self) -> Iterator[tuple[str, str]]:
        links = {}
        for edition in self._languages:
            matrix = self._generated(MATRIX, edition, ALL)
            if not matrix and (rows := self._finder_rows(edition)):
                matrix = _name(MATRIX, edition)
                yield from self._finder(matrix, edition, rows)
            landing = _name("index", edition)
            yield landing, self._page("index", edition, "landing", self._landing(edition, matrix))
            own = {self._generated(MATRIX, edition, r.id).partition("/")[2] for r in self._reports}
            links[edition] = {"landing": f"{landing}#products", "finder": max(own)}
        views = list(map(_view, self._reports))
        yield DIRECTORY, directory(views, self._known, links, translator(self._languages[""]))
        # Without it, GitHub Pages drops the folders whose names start with an underscore.
        yield ".nojekyll", ""
        if listed := [r for r in self._reports if f"{r.id}/{file_name('llms', '')}" in self._site]:
            yield file_name("llms", ""), with_charset("\n".join(self._llms_lines(listed)))

    def _generated(self, page: str, edition: str, view: str) -> str:
        """Return the address of a page that a product's build has generated, if it has."""
        stem = f"{view}/{_name(page, edition).removesuffix('.html')}"
        names = (f"{stem}.html", f"{stem}/index.html") if page not in self._known else ()
        return next((quote(name) for name in names if name in self._site), "")

    def _page(self, page: str, edition: str, template: str, context: dict[str, object]) -> str:
        """Render a page with styles and scripts inline, as a part may be of an older release."""
        language = self._languages[edition]
        templates, name = Templates([], translator(language)), _name(page, edition)
        scripts = (
            ["sphinx_npu.js", "sphinx_npu_filter.js"]
            if page == MATRIX
            else ["sphinx_npu_landing.js"]
        )
        others = [
            (other.replace("_", "-"), NAMES[edition_of(other)], f"{_name(page, each)}#products")
            for each, other in self._languages.items()
            if each != edition
        ]
        frame = {
            "body": Markup(templates.render(f"npu/{template}.html.jinja", context)),
            "title": context["title"],
            "language": language,
            "canonical": self._base and self._base + name.removeprefix("index.html"),
            "style": _joined(STYLES),
            "directory": DIRECTORY,
            "script": _joined(scripts),
            "other_languages": others,
        }
        return templates.render("npu/frame.html.jinja", frame)

    def _landing(self, edition: str, matrix: str) -> dict[str, object]:
        cards, _ = [], translator(self._languages[edition])
        for report in self._reports:
            own, folder = _edition(report, edition), f"{quote(report.id)}/"
            # The address has no project's name, but among a reader's files the ZIP needs one.
            saved_as = {"zip": "-".join([*re.findall(r"\w+", own["project"]), f"{report.id}.zip"])}
            downloads = [
                (label, folder + quote(name), saved_as.get(kind))
                for kind, label in _DOWNLOAD_LABELS.items()
                if f"{report.id}/{(name := file_name(kind, report.id))}" in self._site
            ]
            home = folder + report.pages[own["root_page"]][1]
            cards.append((report.id, own["name"], home, len(report.pages), downloads))
        links = {
            _("Which product supports which page"): matrix,
            _("Coverage of operator claims"): self._generated(
                COVERAGE, edition, self._reports[-1].id
            ),
        }
        return {
            "title": _edition(self._reports[0], edition)["project"],
            "summary": self._summary(edition),
            "cards": cards,
            "links": [(label, url) for label, url in links.items() if url],
        }

    def _summary(self, edition: str) -> str:
        """Return the summary of the front page, if every product has the same."""
        found = {_edition(report, edition)["summary"] for report in self._products or self._reports}
        return found.pop() if len(found) == 1 else ""

    def _finder(self, name: str, edition: str, rows: list[FinderRow]) -> Iterator[tuple[str, str]]:
        """Yield the finder's page and JSON, for a site without the all-products view."""
        products = [(report.id, _edition(report, edition)["name"]) for report in self._products]
        data, title = (
            name.replace(".html", ".json"),
            translator(self._languages[edition])("Find an operator"),
        )
        context = finder.context(products, rows, data) | {"title": title, "view": ALL}
        yield name, self._page(MATRIX, edition, "support", context)
        yield data, finder.as_json(products, rows)

    def _finder_rows(self, edition: str) -> list[FinderRow]:
        reports, rows = self._products, []
        pairs = {
            original: page for report in reports for page, original in report.translations.items()
        }
        stating = {page for report in reports for page in report.support}
        twins = {original for original, page in pairs.items() if page in stating}
        for page in sorted(stating - (twins if edition else {pairs[p] for p in twins & stating})):
            each_row = [_rows(report, page) for report in reports]
            for anchor in dict.fromkeys(anchor for own in each_row for anchor in own):
                having = [own[anchor] for own in each_row if anchor in own]
                # A product that lacks the page or the API does not support it.
                support = [anchor in own and own[anchor].support[0] for own in each_row]
                dtypes = [own[anchor].dtypes[0] if anchor in own else [] for own in each_row]
                first = max(having, key=lambda row: bool(row.support[0]))
                rows.append(first._replace(support=support, dtypes=dtypes))
        return rows

    def _llms_lines(self, reports: list[Report]) -> Iterator[str]:
        """Yield the lines of the root's `llms.txt`, as llmstxt.org has it."""
        yield from (f"# {llms_text(reports[0].project)}", "")
        yield from (f"> {llms_text(summary)}", "") if (summary := self._summary("")) else ()
        yield from (f"## {translator(self._languages[''])('Products')}", "")
        for report in reports:
            url = f"{self._base}{quote(report.id)}/{file_name('llms', '')}"
            yield f"- [{llms_text(report.name)}]({url}): {report.id}"
        yield ""


def _joined(names: Iterable[str]) -> Markup:
    return Markup("".join((STATIC / name).read_text("utf-8") for name in names))


def _name(page: str, edition: str) -> str:
    return f"{page}-{edition}.html" if edition else f"{page}.html"


def _edition(report: Report, edition: str) -> dict[str, str]:
    first = {name: getattr(report, name) for name in ("name", "project", "root_page", "summary")}
    return report.editions.get(edition, first)


def _view(report: Report) -> View:
    def home(edition: str) -> str:
        return report.pages[_edition(report, edition)["root_page"]][1]

    editions = {edition: (each["name"], home(edition)) for edition, each in report.editions.items()}
    return View(report.id, report.name, f"{quote(report.id)}/", home(""), report.pages, editions)


def _rows(report: Report, page: str) -> dict[str, FinderRow]:
    """Return a product's finder row for a page, or for each of its APIs, by anchor."""
    if page not in report.support:
        return {}
    title, uri = report.pages[page]
    category, dtypes = report.operators.get(page, ("", []))
    rows = {}
    for name, anchor, says in report.apis.get(page) or [(title, "", report.support[page])]:
        own = f"{uri}#{quote(anchor)}" if anchor else uri
        rows[anchor] = FinderRow(
            name, page, f"{quote(report.id)}/{own}", own, category, [says], [dtypes if says else []]
        )
    return rows
