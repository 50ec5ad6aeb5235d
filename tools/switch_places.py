"""How far a switch of product moves the paragraph that the reader has in view.

    python tools/switch_places.py SITE 910b 310p

It switches from 20 random places, by turns on a laptop and on a phone.
"""

from __future__ import annotations

import random
import shutil
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

SWITCHES = 20
#: The text and the height of each paragraph that no other on the page repeats.
PARAGRAPHS = """() => {
    const all = [...document.querySelectorAll("section :is(p, h2, h3, pre)")];
    const isAlone = (p) => all.every((q) => q === p || q.textContent !== p.textContent);
    return all
        .filter((p) => p.checkVisibility() && isAlone(p))
        .map((p) => [p.textContent, p.getBoundingClientRect().top]);
}"""
SCROLL = """share =>
    scrollTo({top: share * (document.body.scrollHeight - innerHeight), behavior: "instant"})"""


def main(site: Path, *products: str) -> None:
    folders, chance = [site.resolve() / product for product in products], random.Random(0)
    names = [{path.relative_to(each) for path in each.rglob("*.html")} for each in folders]
    shared, moves = sorted(set.intersection(*names)), list[float]()
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        while len(moves) < SWITCHES:
            name, (start, end) = chance.choice(shared), chance.sample(folders, 2)
            page.set_viewport_size({"width": (1366, 390)[len(moves) % 2], "height": 800})
            page.goto((start / name).as_uri())
            page.wait_for_timeout(300)
            page.evaluate(SCROLL, chance.uniform(0.05, 0.95))
            page.wait_for_timeout(200)
            seen = [(text, top) for text, top in page.evaluate(PARAGRAPHS) if 80 < top < 800]
            if not seen or page.evaluate("scrollY") < 200:
                continue
            page.click(".npu-switcher summary")
            page.click(f".npu-switcher a[data-product='{end.name}']")
            page.wait_for_timeout(1500)
            tops = dict(page.evaluate(PARAGRAPHS))
            for text, top in [each for each in seen if each[0] in tops][:1]:
                moves.append(abs(tops[text] - top))
                print(f"{moves[-1]:6.0f} px  {start.name} to {end.name}  {name}")
    near, far = sum(move <= 2 for move in moves), sum(move > 800 for move in moves)
    print(f"of {SWITCHES}, {near} are within 2 px, and {far} are more than a screen away")


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
