"""How many of the pages that show a string the search finds: `python tests/recall.py OUT TEXT…`."""

import shutil
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright
from selectolax.lexbor import LexborHTMLParser

FIND = "query => Search._performSearch(...Search._parseQuery(query)).map(r => r[0]).reverse()"


def main(out, *queries):
    out = Path(out).resolve()
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto((out / "search.html").as_uri())
        texts = {}
        for name in page.evaluate("Search._index.docnames"):
            html = LexborHTMLParser((out / f"{name}.html").read_text("utf-8"))
            texts[name] = html.css_first("[role=main]").text().lower()
        for query in queries:
            found = page.evaluate(FIND, query)
            wanted = {name for name, text in texts.items() if query.lower() in text}
            hits = len(wanted.intersection(found))
            print(f"{query}: {hits} of {len(wanted)}, {len(found)} results, first {found[:1]}")


if __name__ == "__main__":
    main(*sys.argv[1:])
