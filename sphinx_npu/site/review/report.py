"""The changes of a comparison, with the pages that got the same edit as one entry."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from sphinx_npu.check.reports.patches import unified_diff
from sphinx_npu.findings import Finding
from sphinx_npu.messages import Translate
from sphinx_npu.site.export.changes import Change
from sphinx_npu.site.review.sequences import WORD, stretches, word_stretches

#: How many replacements an entry quotes, and how many characters of each side.
_QUOTED, _QUOTED_LENGTH = 3, 60


class Replacement(NamedTuple):
    old: str
    new: str


@dataclass(frozen=True)
class Entry:
    """Pages that change in the same way for the same products."""

    kind: str
    products: list[str]
    #: A page has a change for each set of products that see the same text.
    changes: dict[Change, list[str]]

    @cached_property
    def pages(self) -> list[str]:
        return list(dict.fromkeys(change.name for change in self.changes))

    @property
    def excerpt(self) -> str:
        """The edit that several pages share, on one line. Empty for a single page."""
        if len(self.pages) == 1:
            return ""
        edits = (edit_of(change) for change in self.changes if change.name == self.pages[0])
        found = list(dict.fromkeys(replacement for edit in edits for replacement in edit))
        found.sort(key=lambda replacement: "".join(replacement).isspace())
        quoted = [f"{_quoted(old)} → {_quoted(new)}" for old, new in found[:_QUOTED]]
        return ", ".join(quoted + ["…"] * (len(found) > _QUOTED))


@dataclass(frozen=True)
class Report:
    entries: list[Entry]
    #: The name of each product that was compared, by its id.
    products: Mapping[str, str]
    language: str
    #: Whether the products are all that the project publishes.
    has_all_products: bool = False
    #: The ids of the two products, unless commits were compared.
    sides: tuple[str, str] | None = None
    #: What the change broke. None if that was not checked.
    findings: Sequence[Finding] | None = None

    @property
    def page_count(self) -> int:
        return len({page for entry in self.entries for page in entry.pages})

    def pages_by_product(self) -> dict[str, int]:
        """How many pages change for each product."""
        pages: dict[str, set[str]] = {product: set() for product in self.products}
        for entry in self.entries:
            for product in entry.products:
                pages[product].update(entry.pages)
        return {product: len(names) for product, names in pages.items()}

    def audience(self, products: Sequence[str], _: Translate) -> str:
        is_everyone = self.has_all_products and len(products) == len(self.products)
        return _("all products") if is_everyone else _(", ").join(products)

    def verdict(self, entry: Entry, _: Translate) -> str:
        """What becomes of the entry's pages, and for whom."""
        if self.sides and entry.kind == "changed":
            return _("differs")
        if self.sides:
            return _("only %s") % self.sides[entry.kind == "added"]
        verdicts = {
            "added": _("added for %s"),
            "removed": _("removed for %s"),
            "changed": _("changed for %s"),
        }
        return verdicts[entry.kind] % self.audience(entry.products, _)

    def patches(self, entry: Entry) -> list[tuple[str, list[str], str]]:
        """Each with its page, and with its products unless they are all of the entry's.

        A patch that changes the same lines as an earlier page's is left out.
        """
        old_side, new_side = self.sides or ("a", "b")
        found, first_pages = [], dict[object, str]()
        for change, products in entry.changes.items():
            old_name = "/dev/null" if change.old is None else f"{old_side}/{change.name}"
            new_name = "/dev/null" if change.new is None else f"{new_side}/{change.name}"
            patch = unified_diff(*change.texts, old_name, new_name)
            hunks = patch.partition("\n@@ ")[2]
            lines = tuple(line for line in hunks.split("\n") if line.startswith(("+", "-")))
            if first_pages.setdefault(lines, change.name) == change.name:
                found.append((change.name, products * (products != entry.products), patch))
        return found


def severity_of(finding: Finding, _: Translate) -> str:
    """Return the word for a finding's severity."""
    words = {"error": _("error"), "warning": _("warning"), "advice": _("advice")}
    return words[finding.code.severity]


def entries_of(changes: Mapping[Change, list[str]], products: Sequence[str]) -> list[Entry]:
    """In the order of their first pages. `products` gives the order of products."""
    pages: dict[tuple[str, str], dict[Change, list[str]]] = defaultdict(dict)
    for change, audience in changes.items():
        pages[change.name, change.kind][change] = audience
    entries: dict[object, Entry] = {}
    for (_name, kind), found in sorted(pages.items()):
        edits = {p: edit for c in found for edit in [frozenset(edit_of(c))] for p in found[c]}
        entry = Entry(kind, [product for product in products if product in edits], {})
        entries.setdefault((kind, frozenset(edits.items())), entry).changes.update(found)
    return list(entries.values())


def edit_of(change: Change) -> list[Replacement]:
    """The words that a change replaces, wherever they stand. None if a whole page comes or goes."""
    if change.kind != "changed":
        return []
    old, new = ([line for line in text.split("\n") if line.strip()] for text in change.texts)
    hunks = (map("\n".join, stretch) for stretch in stretches(old, new) if stretch[0] != stretch[1])
    return [
        Replacement("".join(before), "".join(after))
        for hunk in hunks
        for before, after in word_stretches(*map(WORD.findall, hunk))
        if before != after
    ]


def _quoted(text: str) -> str:
    line = "".join(char if char.isprintable() else " " for char in text[:_QUOTED_LENGTH])
    return f"“{line}{'…' * (len(text) > _QUOTED_LENGTH)}”"
