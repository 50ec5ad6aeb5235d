"""Check a list of operators against their folders and their pages."""

from __future__ import annotations

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from pathlib import Path

from sphinx_npu.audit.lists.entries import ListCell, ListRow, operator_lists
from sphinx_npu.audit.lists.statements import PageFacts, is_deterministic, read_facts
from sphinx_npu.files import relative_path
from sphinx_npu.findings import Code, Fault, Finding
from sphinx_npu.index.page_index import PageIndex
from sphinx_npu.ledger import Ledger, Recorder
from sphinx_npu.source.host.conventions import FUNCTION, operator_folder
from sphinx_npu.source.operator_folders import PARTS, OperatorFolder, is_operator_folder

_MARKS = dict.fromkeys("✓✔√✅", True) | dict.fromkeys("✗✘×xX❌", False)
_DASHES = {"-", "--", "—", "/", "NA", "N/A", "不支持", "不涉及"}
#: What this share of a list's rows do is taken for its rule.
_MOST = 2 / 3
#: More faults of one kind than this are shown as one finding.
_FEW = 2
_SUBJECT = "row of a list"


def check_lists(index: PageIndex, page: str, ledger: Ledger) -> None:
    """Check the rows of a page's lists of operators, and report operators that have no row.

    Each row is one claim.
    """
    lists = list(operator_lists(index, page))
    if not lists:
        return
    check, path = _ListCheck(index, page, lists), str(index.sources.pages[page])
    rows, missing = list(check.rows()), list(check.missing())
    counts = Counter(fault.cause for _, faults in rows for fault in faults or ())
    for entry, faults in rows:
        line, recorder = entry.name.line, Recorder(ledger, path, entry.name.text)
        if faults is None:
            recorder.unchecked(line, _SUBJECT, "the row leads to no operator")
        else:
            faults = [f if counts[f.cause] > _FEW else f._replace(cause="") for f in faults]
            recorder.settle(line, _SUBJECT, "files", Code.LIST_ROW, faults)
    for name, fault in missing:
        Recorder(ledger, path, name).failed(fault.line, _SUBJECT, "files", fault.message)
        cause = fault.cause or f"{path}: missing" * (len(missing) > _FEW)
        ledger.findings.append(
            Finding(path, fault.line, Code.LIST_MISSING, fault.message, cause=cause)
        )


class _ListCheck:
    """Checks the lists of one page.

    A page's lists count as one. The `cause` of each fault is its kind.
    """

    def __init__(self, index: PageIndex, page: str, lists: list[list[ListRow]]) -> None:
        self.index, self.page, self.lists = index, page, lists
        self.entries = [entry for entries in lists for entry in entries]
        self.products = index.products_with(page)
        self.shown = partial(relative_path, start=index.sources.project.repository.root)
        #: The rows whose links lead somewhere.
        self.found = [(e, e.target) for e in self.entries if e.target and os.path.lexists(e.target)]
        self.folders = {t: OperatorFolder(t) for _, t in self.found if not t.suffix}
        self.pages = {t: self._stated(t) for _, t in self.found if t.suffix}

    def _stated(self, path: Path) -> PageFacts:
        record, catalog = self.index.record(path), self.index.target.catalog
        return record.field("stated", partial(read_facts, record.text, catalog))

    def rows(self) -> Iterator[tuple[ListRow, list[Fault] | None]]:
        """Yield each row with its faults, or with None if it cannot be checked.

        A dead link has a finding of its own.
        """
        for entries in self.lists:
            earlier: dict[str, ListRow] = {}
            for entry in (each for each in entries if each.products & self.products):
                (line, name), first = entry.name, earlier.setdefault(entry.name.text, entry)
                if first is not entry and first.products & entry.products & self.products:
                    message = f"{name} is also listed on line {first.name.line}"
                    if first.target == entry.target:
                        yield entry, [Fault(line, message, cause="repeated")]
                        continue
                if entry.target in self.folders:
                    yield entry, list(self._of_folder(entry, self.folders[entry.target]))
                elif entry.target in self.pages:
                    yield entry, list(self._of_page(entry, entry.target))
                elif not entry.target and self._is_no_operator(name):
                    message = f"the repository has no operator {name}"
                    yield entry, [Fault(line, message, cause="absent")]
                else:
                    yield entry, None

    def _is_no_operator(self, name: str) -> bool:
        """Whether a name without a link has no folder in any category of operators."""
        tops = {folder.parent.parent for folder in self.folders}
        is_name = tops and re.fullmatch(r"[a-z]\w{,99}", name, re.ASCII)
        return bool(is_name) and not any(any(top.glob(f"*/{name}")) for top in tops)

    def _mostly(self, holds: Callable[[ListRow, Path], bool | None]) -> bool:
        """Whether something holds for most of the rows that it applies to."""
        counts = Counter(holds(entry, target) for entry, target in self.found)
        return counts[True] > _MOST * (counts[True] + counts[False])

    # Rows of folders

    @cached_property
    def _folder_columns(self) -> dict[str, int]:
        """The columns that name the operator's folder (0), or the one above it (1)."""
        titles = {title for entry in self.entries for title in entry.cells}
        return {
            title: level
            for title in titles
            for level in (0, 1)
            if self._mostly(partial(_names_folder, title=title, level=level))
        }

    @cached_property
    def _checked_parts(self) -> set[str]:
        """The parts whose marks agree with the folders in most rows."""

        def agrees(entry: ListRow, target: Path, part: str) -> bool | None:
            is_marked = target in self.folders and part in _marks(entry)
            return not self._wrong_mark(entry, self.folders[target], part) if is_marked else None

        return {part for part in PARTS if self._mostly(partial(agrees, part=part))}

    def _of_folder(self, entry: ListRow, folder: OperatorFolder) -> Iterator[Fault]:
        for title, level in self._folder_columns.items():
            if _names_folder(entry, folder.path, title, level) is False:
                line, text = entry.cells[title]
                message = f"the row says {text}, but leads to {self.shown(folder.path)}"
                yield Fault(line, message, cause=title)
        for part in (part for part in _marks(entry) if part in self._checked_parts):
            if fault := self._wrong_mark(entry, folder, part):
                yield fault

    def _wrong_mark(self, entry: ListRow, folder: OperatorFolder, part: str) -> Fault | None:
        (line, is_marked), name = _marks(entry)[part], entry.name.text
        if is_marked and folder.lacks(part):
            message = f"{name} is listed with {part}, but {self.shown(folder.path)} has none"
        elif not is_marked and (proof := folder.proof_of(part)):
            message = f"{name} is listed without {part}, but {self.shown(proof)} exists"
        else:
            return None
        return Fault(line, message, cause=f"{part} {is_marked}")

    # Rows of pages

    @cached_property
    def _gives_every_function(self) -> bool:
        """Whether a page of several functions is listed under all their names."""

        def is_whole(_: ListRow, target: Path) -> bool | None:
            titled = self.pages[target].titled if target in self.pages else []
            return self._named.issuperset(titled) if titled[1:] else None

        return self._mostly(is_whole)

    @cached_property
    def _named(self) -> set[str]:
        return {name for entry in self.entries for name in re.findall(r"\w+", entry.name.text)}

    def _of_page(self, entry: ListRow, path: Path) -> Iterator[Fault]:
        stated, (line, text) = self.pages[path], entry.name
        names, titled = FUNCTION.findall(text), " and ".join(stated.titled)
        wrong = [name for name in names if name not in {*stated.titled, *stated.declared}]
        omitted = stated.declared.intersection(stated.titled) - self._named
        if titled and (wrong or (names and omitted and self._gives_every_function)):
            message = f"the row says {text}, but {self.shown(path)} is about {titled}"
            yield Fault(line, message, cause="name")
        for title, cell in entry.cells.items():
            if products := self._product_columns.get(title):
                yield from self._of_product_cell(path, f"{text} under {title}", cell, products)

    @cached_property
    def _product_columns(self) -> dict[str, list[str]]:
        """The products of each column that states support or determinism."""
        cells: dict[str, list[bool]] = defaultdict(list)
        for entry in self.entries:
            for title, cell in entry.cells.items():
                cells[title] += [_is_offered(cell.text) is not None] * bool(cell.text)
        named = self.index.target.catalog.named_in
        return {t: named(t) for t, read in cells.items() if sum(read) > _MOST * len(read)}

    def _of_product_cell(
        self, path: Path, subject: str, cell: ListCell, products: list[str]
    ) -> Iterator[Fault]:
        """Compare a cell with the operator's page.

        A column of several products offers an operator if any of them has it.
        """
        stated, page, (line, text) = self.pages[path], self.shown(path), cell
        having = [product for product in products if stated.support.get(product)]
        is_denied = all(stated.support.get(product) is False for product in products)
        if self.products.isdisjoint(having or products) or not (having or is_denied):
            return
        says = f"{subject} is {text!r}" if text else f"{subject} is empty"
        said = [stated.determinism_on(product) for product in having]
        if not text or _is_offered(text) is is_denied:
            verdict = "unsupported" if is_denied else "supported"
            kind = f"{products} {verdict if text else 'empty'}"
            yield Fault(line, f"{says}, but {page} lists the product as {verdict}", cause=kind)
        elif (ours := is_deterministic(text)) is not None and all(
            each and each.is_deterministic is not ours for each in said
        ):
            place = f"{page}:{next(each.line for each in said if each)}"
            message = f"{says}, but {place} says that it is{' not' * ours} deterministic"
            yield Fault(line, message, cause=f"{products} determinism")

    # What has no row

    def missing(self) -> Iterator[tuple[str, Fault]]:
        """Yield each operator that has no row, with a fault at the last row of its category."""
        sources = self.index.sources
        last = {_peers(target): entry.name.line for entry, target in self.found}
        links = self.index.record(sources.pages[self.page]).links
        linked = {sources.resolver.link(self.page, link.address).file for link in links}
        peers = {each: line for category, line in last.items() for each in _operators_in(*category)}
        absent = [
            (name, path)
            for name, path in peers
            if path not in linked and self._named.isdisjoint(name.split("&"))
        ]
        totals, lacking = Counter(peers.values()), Counter(peers[each] for each in absent)
        for name, path in absent if 2 * len(absent) < len(peers) else ():
            line, page = peers[name, path], sources.resolver.link("", f"/{self.shown(path)}").page
            products = self.index.products_with(page) if page else self.products
            if lacking[line] <= _MOST * totals[line] and products & self.products:
                message = f"the list lacks {name}, which {self.shown(path)} describes"
                # `nav-missing` may say the same at that page, and then has this cause.
                is_unlisted = sources.menus.are_used and page and page not in sources.listings.named
                yield name, Fault(line, message, cause=f"unlisted {path}" if is_unlisted else "")


def _peers(target: Path) -> tuple[Path, str]:
    """Return the folder of an operator's category, and the pattern of its folders or pages."""
    if not target.suffix:
        return target.parent, "*/"
    folder = operator_folder(target)
    return folder.parent, f"*/{relative_path(target.parent, folder)}/{target.name[:5]}*.md"


def _operators_in(category: Path, pattern: str) -> Iterator[tuple[str, Path]]:
    """Yield the name of each operator, with its page, its README or else its definition."""
    for path in sorted(category.glob(pattern)):
        if path.is_file():
            yield path.stem, path
        elif is_operator_folder(path):
            files = [*path.glob("README.md"), *sorted(path.glob("op_host/*_def.cpp"))]
            yield from ((path.name, file) for file in files[:1])


def _names_folder(entry: ListRow, target: Path, title: str, level: int) -> bool | None:
    if target.suffix or title not in entry.cells:
        return None
    return entry.cells[title].text.rpartition("/")[2].lower() == target.parts[-1 - level].lower()


def _marks(entry: ListRow) -> dict[str, tuple[int, bool]]:
    """Return each part that a row marks, with its line and whether the operator is to have it."""
    found = {}
    for title, (line, text) in entry.cells.items():
        if title in PARTS and text[:1] in _MARKS:
            found[title] = line, _MARKS[text[0]]
        elif re.fullmatch(r"(?:AI ?(?:Core|CPU)[\W和与]*)+", text, re.IGNORECASE):
            found |= {
                f"AI {unit}": (line, unit.lower() in text.lower()) for unit in ("Core", "CPU")
            }
    return found


def _is_offered(text: str) -> bool | None:
    """Return what a cell in a product's column says of support. None if it is not understood."""
    if text in _DASHES:
        return False
    return True if text == "支持" or is_deterministic(text) is not None else _MARKS.get(text)
