"""Give every page a place: where a menu lists it, or else by its folder."""

from __future__ import annotations

import os
import posixpath
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence, Set

from sphinx_npu.products.target import Target
from sphinx_npu.project.languages import EN
from sphinx_npu.project.navigation.entries import Entry, GeneratedPage, Navigation
from sphinx_npu.project.navigation.folders import (
    DOC_FOLDERS,
    Folder,
    folder_title,
    is_about_the_project,
    natural_key,
)
from sphinx_npu.project.navigation.listed import MenuReader
from sphinx_npu.project.navigation.menus import Menus

#: The captions of what no menu lists, in Chinese and in English.
_DOCUMENTATION, _OPERATORS, _MORE = (
    ("文档", "Documentation"),
    ("算子", "Operators"),
    ("更多", "More"),
)
#: Up to this many pages that a menu has left out follow those of their folder that it lists.
_MOST_BESIDE = 10


def navigation_of(
    menus: Menus,
    root_page: str,
    site_name: Callable[[str], str],
    target: Target,
    withheld: Set[str],
) -> Navigation:
    """Build the sidebar of each edition. `site_name` gives an edition's title."""
    roots: dict[str, Entry] = {}
    generated: dict[str, GeneratedPage] = {}
    by_folder: dict[str, list[str]] = defaultdict(list)
    fronts = menus.fronts
    if root_page not in fronts.values():  # A build has other pages than we had found.
        fronts = fronts | {menus.sources.editions.of(root_page): root_page}
    for edition in sorted(fronts, key=lambda each: fronts[each] != root_page):
        folders, front = menus.folders[edition], fronts[edition]
        if front != root_page and withheld >= folders.of.keys():
            continue
        if front in withheld:
            front = f"{front}_contents"
        reader = MenuReader(menus, target, withheld, edition)
        roots[edition] = root = reader.read_first(front)
        if menus.is_automatic:
            _Placer(menus, reader, root, edition).place()
        if not (menus.declared or menus.is_list(front)):
            _open_with_pages(root)
        if front not in menus.sources.pages:
            generated[front] = GeneratedPage(site_name(edition), edition)
        for folder, name in reader.generated.items():
            title = reader.placed[name].title or folder_title(folder.name, edition)
            generated[name] = GeneratedPage(title, edition)
        for folder in folders.top.walk():
            if (page := folder.front or reader.generated.get(folder)) and page in reader.placed:
                by_folder[folder.path].append(page)
    pairs = [pair for pair in by_folder.values() if len(pair) == 2]
    return Navigation(roots, generated, {a: b for pair in pairs for a, b in (pair, pair[::-1])})


def _open_with_pages(top: Entry) -> None:
    """Move the outside links that come before the first page to the end."""
    for at, entry in enumerate(top.children):
        if any(inner.page for inner in entry.walk()):
            top.children = top.children[at:] + top.children[:at]
            if not entry.page:
                _open_with_pages(entry)
            return


def _unfolded(front: Entry) -> list[Entry]:
    """Return a front page's entry followed by its children, which it gives up."""
    groups = (child.children if not child.page else [child] for child in front.children)
    entries = [front, *(entry for group in groups for entry in group)]
    front.children = []
    return entries


class _Placer:
    def __init__(self, menus: Menus, reader: MenuReader, root: Entry, edition: str) -> None:
        self._menus, self._reader, self._root, self._edition = menus, reader, root, edition
        self._folders = self._menus.folders[edition]
        self._source_root, self._of_operators = menus.sources.root, set[Entry]()
        #: The folders whose pages go straight under the root.
        home = self._folders.of.get(root.page or "", self._folders.top)
        self._tops = {*home.upward(), self._folders.top}

    def place(self) -> None:
        reader, root = self._reader, self._root
        rest = [
            reader.add(menu)
            for menu in self._menus.named_as_menus(self._edition)
            if self._is_waiting(menu) and len(reader.would_take(menu)) > 1
        ]
        rest += self._place_folder(self._folders.top)
        manual = next((entry for entry in rest if self._is_manual(entry)), None)
        rest = [entry for entry in rest if entry is not manual]
        of_operators = [entry for entry in rest if entry in self._of_operators]
        parts = {
            _DOCUMENTATION: _unfolded(manual) if manual else [],
            _OPERATORS: of_operators,
            _MORE: [entry for entry in rest if entry not in of_operators],
        }
        if not any(entry.is_caption for entry in root.children):
            root.children += [*parts[_DOCUMENTATION], *rest]
            return
        captions = [
            Entry(titles[self._edition == EN], is_caption=True, children=entries)
            for titles, entries in parts.items()
            if entries
        ]
        # The links to the licence and the like stay at the end.
        last = (posixpath.basename(entry.page or "") for entry in root.children[-1].children)
        at = len(root.children) - any(map(is_about_the_project, last))
        root.children[at:at] = captions

    def _is_manual(self, entry: Entry) -> bool:
        """Return whether it is the front page of `docs`, which the root page has not listed."""
        folder = self._folders.of.get(entry.page or "")
        is_front = folder and folder.front == entry.page
        return bool(folder and is_front and (folder in self._tops or self._is_docs(folder)))

    def _is_docs(self, folder: Folder) -> bool:
        return folder.name in DOC_FOLDERS and folder.parent in self._tops

    def _has_operators(self, folder: Folder) -> bool:
        code = (self._source_root / each.path / "op_host" for each in folder.folders.values())
        has_pages = any(each.is_operator for each in folder.walk())
        return "example" not in folder.name and (has_pages or any(map(os.path.isdir, code)))

    def _is_waiting(self, page: str) -> bool:
        return page not in self._reader.placed and self._reader.is_visible(page)

    def _place_folder(self, folder: Folder) -> list[Entry]:
        """Place what a folder holds, and return the entries that its parent must take."""
        reader = self._reader
        front = folder.front or reader.generated.get(folder)
        has_front = bool(front and reader.is_visible(front))
        is_new = has_front and front not in reader.placed
        listed = [reader.placed[page] for page in self._near(folder) if page in reader.placed]
        own = reader.add(front) if front and has_front else None
        named = self._contents(folder)
        if own is None:
            named = self._without_strays(folder, named)
        entries = [entry for _, entry in sorted(named, key=lambda each: natural_key(each[0]))]
        if own and own is not self._root:
            own.children += entries
            if is_new and listed and (folder.is_operator or not own.children):
                return self._beside(listed, [own], is_before=True)
            return [own] if is_new else []
        # A folder whose front page is withheld must not give its name.
        is_transparent = folder.name in DOC_FOLDERS and not self._is_docs(folder)
        fronts = filter(None, (each.front for each in self._menus.in_any_edition(folder)))
        is_secret = not all(map(reader.is_visible, fronts))
        if is_secret or folder in self._tops or is_transparent or len(entries) < 2:
            return entries
        name = reader.generated[folder] = self._folders.generated_name(folder)
        title = folder_title(folder.name, self._edition)
        reader.placed[name] = Entry(title, name, children=entries)
        return [reader.placed[name]]

    def _near(self, folder: Folder) -> list[str]:
        pages = folder.each_page() if folder.is_operator else folder.pages.values()
        return [page for page in pages if page != folder.front]

    def _contents(self, folder: Folder) -> list[tuple[str, Entry]]:
        """Return the new entries, each with the name of its file or folder."""
        reader = self._reader
        # Menus first, the longest before those that it may list.
        menus = {
            n: p for n, p in folder.pages.items() if self._is_waiting(p) and self._menus.is_menu(p)
        }
        ordered = sorted(menus.items(), key=lambda each: -len(reader.listed(each[1])))
        named = [
            (name, reader.add(page))
            for name, page in (*ordered, *folder.pages.items())
            if self._is_waiting(page)
        ]
        for name in sorted(folder.folders, key=natural_key):
            entries = self._place_folder(inner := folder.folders[name])
            named += [(name, entry) for entry in entries]
            if folder in self._tops and self._has_operators(inner):
                self._of_operators.update(entries)
        return named

    def _without_strays(
        self, folder: Folder, named: list[tuple[str, Entry]]
    ) -> list[tuple[str, Entry]]:
        """Put the few pages that a menu has left out after those of their folder that it lists."""
        new, placed = {entry for _, entry in named}, self._reader.placed
        own = [placed[page] for page in folder.pages.values() if page in placed]
        listed = [entry for entry in own if entry.menu]
        strays = [entry for entry in own if entry in new and not entry.children]
        if not listed or not 0 < len(strays) <= _MOST_BESIDE or folder in self._tops:
            return named
        strays.sort(key=lambda entry: natural_key(entry.page or ""))
        left = self._beside(listed, strays, within=[*new])
        return [(name, entry) for name, entry in named if entry not in strays or entry in left]

    def _beside(
        self,
        listed: Sequence[Entry],
        entries: list[Entry],
        within: Sequence[Entry] = (),
        *,
        is_before: bool = False,
    ) -> list[Entry]:
        """Insert entries where most of `listed` stand. Return them if there is no such place."""
        wanted, everything = set(listed), (e for top in (self._root, *within) for e in top.walk())
        parents = Counter(
            entry for entry in everything for child in entry.children if child in wanted
        )
        if not parents:
            return entries
        siblings = parents.most_common(1)[0][0].children
        places = [index for index, child in enumerate(siblings) if child in wanted]
        at = places[0] if is_before else places[-1] + 1
        siblings[at:at] = entries
        return []
