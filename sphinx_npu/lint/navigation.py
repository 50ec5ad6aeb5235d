"""Pages that the navigation lacks or repeats, and entries that differ from their page's title."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from sphinx_npu.findings import Code, Finding
from sphinx_npu.lint.links import Link, LinkChecker
from sphinx_npu.lint.page import Page
from sphinx_npu.lint.tree import Tree
from sphinx_npu.markers.anchors import bare
from sphinx_npu.markers.menus import plain_title
from sphinx_npu.markers.references import toctree_entries
from sphinx_npu.markers.sources import FRONT_PAGES, ORPHAN

_TITLE = re.compile(r"^# +(.+)", re.MULTILINE)
_NO_PAGE = re.compile(r"self|genindex|modindex|search|\w+://.*")


def check_toctrees(page: Page, tree: Tree) -> None:
    name = tree.name_of(Path(page.path)) if "toctree" in page.draft.text else None
    earlier: dict[str, list[int]] = defaultdict(list)
    for entry in toctree_entries(page.draft, page.blocks) if name else ():
        start, listed = entry.line.start, tree.sources.listed_by(name or "", entry)
        if (
            not entry.visible
            or entry.is_glob
            or entry.line.children
            or _NO_PAGE.fullmatch(entry.target)
        ):
            continue
        if not listed and not tree.sources.may_be_generated(name or "", entry.target):
            page.report(start, Code.LINK_MISSING, f"the entry {entry.target!r} leads to no page")
        for other in listed:
            if firsts := [
                at for at in earlier[other][:20] if page.audience(at) & page.audience(start)
            ]:
                message = f"{entry.target} is also listed on line {page.line_at(firsts[0])}"
                page.report(start, Code.NAV_REPEATED, message)
            earlier[other].append(start)


def check_menu(
    path: Path, entries: list[Link], checker: LinkChecker, *, with_titles: bool
) -> Iterator[Finding]:
    earlier: dict[tuple[Path, str], list[Link]] = defaultdict(list)
    for entry in entries:
        if (page := checker.target_of(entry.address, path)) is None or entry.address.text[0] == "#":
            continue
        anchor = entry.address.text.partition("#")[2]
        # One page may describe several things, each with an entry under its own name.
        twins = earlier[page, bare(anchor or entry.address.title)]
        if first := next((each for each in twins[:20] if each.audience & entry.audience), None):
            message = f"{page.name} is also listed on line {first.finding.line}"
            yield replace(entry.finding, code=Code.NAV_REPEATED, message=message)
        twins.append(entry)
        title = _TITLE.search(checker.tree.shallow.text_or_nothing(page)) if with_titles else None
        if title and not anchor:
            texts = [plain_title(entry.address.title), plain_title(title[1].strip("# \r"))]
            if texts[0].replace(" ", "") != texts[1].replace(" ", ""):
                message = f"the entry reads {texts[0]!r}, but the page's title is {texts[1]!r}"
                yield replace(entry.finding, code=Code.NAV_TITLE, message=message)


def unlisted(tree: Tree, paths: Iterable[Path]) -> Iterator[Finding]:
    """Only where most pages of the kind are listed. A repository has many that are in no menu."""
    shallow = tree.shallow
    root = shallow.pages.get(shallow.root_page)
    doubtful = [path for path in paths if path != root and not tree.is_plainly_listed(path)]
    if not doubtful or (root is None and not shallow.menus):
        return
    pages, everything = tree.sources.pages, tree.everything
    listed = everything.named | everything.withheld
    if everything.navigation:
        listed |= everything.navigation.places.keys() | everything.navigation.menus
    kinds: dict[str, list[bool]] = defaultdict(list)
    for name in pages:
        kinds[_kind(name)].append(name in listed)
    mostly_listed = {kind for kind, peers in kinds.items() if 2 * sum(peers) >= len(peers)}
    for path in doubtful:
        page = tree.name_of(path)
        if page is None or page in listed or ORPHAN.search(shallow.text_or_nothing(path)):
            continue
        if _kind(page) in mostly_listed or (everything.named and not everything.navigation):
            where = "no menu" if everything.navigation else "no toctree"
            yield Finding(str(path), 1, Code.NAV_MISSING, f"{where} lists this page")


def _kind(name: str) -> str:
    stem = name.rpartition("/")[2]
    return "front" if stem in FRONT_PAGES else "operator" if stem.startswith("aclnn") else "other"
