"""Where the search ranks the page that a reader wants.

    python tools/search_ranks.py SITES

SITES has built sites of the trees that search_queries.tsv names, each in a folder of that name.
"""

from __future__ import annotations

import csv
import shutil
import sys
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

from playwright.sync_api import expect, sync_playwright


def main(sites: Path) -> None:
    with Path(__file__).with_name("search_queries.tsv").open(encoding="utf-8") as file:
        rows = [r for r in csv.DictReader(file, delimiter="\t") if (sites / r["tree"]).is_dir()]
    hits = 0
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        for row in rows:
            site = sites.resolve() / row["tree"]
            page.goto(f"{(site / 'search.html').as_uri()}?q={quote(row['query'])}")
            expect(page.locator(".search-summary")).not_to_be_empty(timeout=60_000)
            links = page.locator("ul.search > li > a").evaluate_all("all => all.map(a => a.href)")
            paths = (Path(unquote(urlsplit(link).path)).relative_to(site) for link in links)
            found = [path.as_posix().removesuffix(".html") for path in paths]
            rank = found.index(row["page"]) + 1 if row["page"] in found else 0
            hits += 0 < rank <= 3
            print(f"{rank or '-':>3} of {len(found):<4}", row["query"], *found[: 3 * (rank != 1)])
    print(f"{hits} of {len(rows)} among the first three")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
