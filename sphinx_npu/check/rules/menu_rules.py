"""Pages that the navigation lacks or repeats, and entries that differ from their page's title."""

from __future__ import annotations

import glob
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from sphinx_npu.files import relative_path
from sphinx_npu.filter.directive_files import toctree_entries
from sphinx_npu.filter.scan.blocks import ENTRY_PREFIX
from sphinx_npu.findings import Code, Finding
from sphinx_npu.index.anchors import bare
from sphinx_npu.index.page_index import PageIndex
from sphinx_npu.index.record import Link
from sphinx_npu.markdown.placeholders import has_placeholder
from sphinx_npu.project.menu_items import MENU_NAME, plain_title
from sphinx_npu.project.sources import ORPHAN, Sources

_TITLE = re.compile(r"^# +(.+)", re.MULTILINE)
_ITEM = re.compile(r"([ \t]*)(?:[-*+]|\d+[.)])\s")
_NO_PAGE = re.compile(r"self|genindex|modindex|search|\w+://.*")
#: A list with so many of a folder's pages, and such a share, means to have all.
_MIN_ENTRIES, _NEARLY_ALL = 6, 0.85


def check_toctrees(index: PageIndex, name: str) -> Iterator[Finding]:
    """Report the entries of a page's toctrees that lead to no page, or are repeated."""
    record, resolver = index.record(index.sources.pages[name]), index.sources.resolver
    if "toctree" not in record.text:
        return
    page, earlier = record.scan(), defaultdict[str, list[int]](list)
    for entry in toctree_entries(page.draft, page.blocks):
        start, listed = entry.line.start, resolver.listed(name, entry.target)
        audience = page.audience(start) & index.products
        if not audience or entry.is_glob or entry.line.children or _NO_PAGE.fullmatch(entry.target):
            continue
        # A forge shows a toctree as code, and in a list item it is meant so.
        is_indented = page.draft.lines.around(start)[0] < start and index.sources.is_markdown(name)
        is_example = (
            is_indented or has_placeholder(entry.target)
        ) and index.sources.project.is_forge
        if not (listed or is_example) and _is_absent(file := resolver.file(name, entry.target)):
            message = f"the entry {entry.target!r} leads to no page"
            cause = f"missing {str(file).removesuffix('.md').removesuffix('.rst')}"
            yield page.finding(start, Code.LINK_MISSING, message, cause=cause)
        for other in listed:
            same = (at for at in earlier[other][:20] if page.audience(at) & audience)
            if firsts := [
                at for at in same if not _have_other_conditions(page.draft.text, at, start)
            ]:
                message = f"{entry.target} is also listed on line {page.line_at(firsts[0])}"
                yield page.finding(start, Code.NAV_REPEATED, message)
            earlier[other].append(start)


def _have_other_conditions(text: str, *starts: int) -> bool:
    """Return whether entries have different prefixes, as `:a: page` and `:b: page` do."""
    prefixes = [ENTRY_PREFIX.match(text, start) for start in starts]
    return len({prefix["condition"] for prefix in prefixes if prefix}) > 1


def _is_absent(file: Path) -> bool:
    """Return whether an entry has no file of any suffix, in a folder that exists."""
    return file.parent.is_dir() and not any(file.parent.glob(f"{glob.escape(file.name)}.*"))


def check_menu(index: PageIndex, name: str, *, with_titles: bool) -> Iterator[Finding]:
    """Report a menu's repeated entries, and `with_titles` those unlike their page's title."""
    sources, stem = index.sources, name.rpartition("/")[2]
    menus = sources.menus
    may_be_menu = (menus.is_front(name) or MENU_NAME.fullmatch(stem)) and menus.is_list(name)
    is_first = name == sources.root_page and menus.is_automatic
    if not sources.project.is_forge or not (may_be_menu or is_first or name in menus.declared):
        return
    path, earlier = sources.pages[name], defaultdict[tuple[str, str, int], list[Link]](list)
    parents = _parents(sources.text_of(name))
    for link in index.record(path).links:
        place, audience = sources.resolver.link(name, link.address), link.products & index.products
        if link.entry is None or place.page is None or not audience:
            continue
        # One page may describe several things, and may belong in several parts of the menu.
        twins = earlier[place.page, bare(place.anchor or link.entry), parents.get(link.line, 0)]
        if first := next((each for each in twins[:20] if each.products & audience), None):
            message = f"{sources.pages[place.page].name} is also listed on line {first.line}"
            yield Finding(str(path), link.line, Code.NAV_REPEATED, message, link.columns)
        twins.append(link)
        if (
            with_titles
            and not place.anchor
            and (title := _TITLE.search(sources.text_of(place.page)))
        ):
            texts = [plain_title(link.entry), plain_title(title[1].strip("# \r"))]
            if texts[0].replace(" ", "") != texts[1].replace(" ", ""):
                message = f"the entry reads {texts[0]!r}, but the page's title is {texts[1]!r}"
                yield Finding(str(path), link.line, Code.NAV_TITLE, message, link.columns)


def _parents(text: str) -> dict[int, int]:
    """Map the line of each list item to that of the item or heading under which it stands."""
    parents, above = {}, [(-1, 0)]
    for number, line in enumerate(text.split("\n"), 1):
        if line.startswith("#"):
            above = [(-1, number)]
        elif item := _ITEM.match(line):
            above = [each for each in above if each[0] < len(item[1])]
            parents[number] = above[-1][1]
            above.append((len(item[1]), number))
    return parents


def check_complete(index: PageIndex, name: str) -> Iterator[Finding]:
    """Report the few pages of a folder that a list of links lacks, though the navigation has them.

    Such a list is a second table of contents, which writers forget when they add a page.
    """
    sources = index.sources
    if not sources.menus.is_list(name):
        return
    entries = _entries(index, name)
    path, cause = str(sources.pages[name]), f"incomplete {name}"
    for folder, count in Counter(map(posixpath.dirname, entries)).items():
        if count < _MIN_ENTRIES:
            continue
        listed = [page for page in entries if posixpath.dirname(page) == folder]
        line = max(entries[page] for page in listed)
        for page in _forgotten(index, name, folder, listed):
            yield Finding(path, line, Code.NAV_MISSING, _lacks(index, page), cause=cause)


def _forgotten(index: PageIndex, name: str, folder: str, listed: list[str]) -> list[str]:
    """Return the pages of a folder that a list omits, if it has nearly all of them."""
    sources, menus = index.sources, index.sources.menus
    absent = [
        page
        for page in sources.pages
        if posixpath.dirname(page) == folder and page not in listed
        if sources.editions.of(page) == sources.editions.of(name)
        if not (menus.is_front(page) or menus.is_contents(page)) and index.products_with(page)
    ]
    if not absent or len(listed) < _NEARLY_ALL * (len(listed) + len(absent)):
        return []
    links = index.record(sources.pages[name]).links
    linked = {sources.resolver.link(name, link.address).page for link in links}
    # A listed page may have further pages below it.
    linked.update(*(_entries(index, page) for page in listed if not menus.is_front(page)))
    unlinked = (page for page in absent if page not in linked)
    return [page for page in unlinked if page in sources.listings.named or page in index.tree.named]


def _lacks(index: PageIndex, page: str) -> str:
    return f"this menu lacks {relative_path(index.sources.pages[page], index.sources.root)}"


def _entries(index: PageIndex, name: str) -> dict[str, int]:
    """Return the pages with whose links a page's list items start, each with its line."""
    links = (each for each in index.record(index.sources.pages[name]).links if each.entry)
    places = ((index.sources.resolver.link(name, link.address), link.line) for link in links)
    return {place.page: line for place, line in places if place.page}


def check_unlisted(index: PageIndex, pages: Sequence[str]) -> Iterator[Finding]:
    """Report the given pages that nothing lists, and those that a given menu has forgotten.

    The finding stands at the page, or at the menu if only the menu is given.
    """
    sources, given = index.sources, {*pages}
    has_menu = sources.menus.are_used and any(map(sources.menus.is_menu, given))
    toctrees = {posixpath.dirname(p): p for p in pages if "toctree" in sources.text_of(p)}
    doubtful = [
        p
        for p in sources.pages
        if has_menu or p in given or posixpath.dirname(p) in toctrees
        if p != sources.root_page and not index.is_plainly_listed(p)
    ]
    if not doubtful or not (sources.root_page in sources.pages or sources.menus.are_used):
        return
    find = _not_in_menus if sources.menus.are_used else _not_in_toctrees
    for page, listing, where in find(index, doubtful):
        menu = listing or toctrees.get(posixpath.dirname(page), "")
        if not given.isdisjoint({page, menu}) and not ORPHAN.search(sources.text_of(page)):
            path = sources.pages[page]
            cause = f"unlisted {path}"
            if page in given:
                yield Finding(str(path), 1, Code.NAV_MISSING, where, cause=cause)
            else:
                lacks = _lacks(index, page)
                yield Finding(str(sources.pages[menu]), 1, Code.NAV_MISSING, lacks, cause=cause)


def _not_in_toctrees(index: PageIndex, pages: list[str]) -> Iterator[tuple[str, str, str]]:
    """Yield the pages that no toctree lists, but for an edition that none reaches at all."""
    tree, editions = index.tree, index.sources.editions
    listed = {editions.of(page) for page in tree.named}
    for page in (page for page in pages if page not in tree.named and page not in tree.withheld):
        is_front = editions.counterparts.get(page) == index.sources.root_page
        if editions.of(page) in listed and not is_front:
            yield page, "", "no toctree lists this page"


def _not_in_menus(index: PageIndex, pages: list[str]) -> Iterator[tuple[str, str, str]]:
    """Yield the pages that no menu lists, where one menu lists most pages of their kind."""
    sources, menus = index.sources, index.sources.menus
    naming = sources.listings.naming
    peers = defaultdict(list)
    for page in sources.pages:
        for kind in _kinds(sources, page):
            peers[kind].append(page)

    @cache
    def menu_of(kind: object) -> str | None:
        counts = Counter(menu for page in peers[kind] for menu in sorted(naming.get(page, ())))
        others = {*peers[kind]} - counts.keys()
        wholes = (menu for menu, count in counts.most_common() if 2 * count >= len(others))
        return next(filter(menus.is_contents, wholes), None)

    for page in pages:
        is_known = page in sources.listings.named or page in index.tree.named or menus.is_menu(page)
        if not is_known and (menu := next(filter(None, map(menu_of, _kinds(sources, page))), None)):
            links = index.record(sources.pages[menu]).links
            if all(sources.resolver.link(menu, link.address).page != page for link in links):
                name = relative_path(sources.pages[menu], sources.root)
                yield page, menu, f"no menu lists this page, though {name} lists those beside it"


def _kinds(sources: Sources, page: str) -> list[object]:
    """Return a key for each group of pages that a page belongs to, the narrowest first."""
    folder = sources.menus.folder_of(page)
    operator = sources.menus.folders[sources.editions.of(page)].operator_of(page)
    if operator and operator.front != page:
        category, api = operator.parent, page.rpartition("/")[2][:5]  # aclnn or torch
        # The first function of a category has its like only in other categories.
        wider = [(category.parent, "categories")] if category and api == "aclnn" else []
        return [(category, api), *wider]
    return [(folder.parent, "front") if folder.front == page else (folder, "")]
