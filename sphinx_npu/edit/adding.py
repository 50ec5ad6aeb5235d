"""`product add`: state a product in each support section, and let it see what a sibling does."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import product as combinations

from sphinx_npu.edit.condition_text import joined
from sphinx_npu.edit.facts import FactsElsewhere, stated, templates
from sphinx_npu.edit.new_entries import NewEntry, Wrapping
from sphinx_npu.edit.page import ConditionForm, Passage, WrittenPage, handles_of
from sphinx_npu.edit.plan import EditPlan, Note, Rewrite
from sphinx_npu.edit.proof import HARM, Proof
from sphinx_npu.edit.support_lists import ListLayout, support_sections
from sphinx_npu.edit.unedited import unedited
from sphinx_npu.edit.uses import Uses
from sphinx_npu.filter.draft import HIDDEN, with_masks
from sphinx_npu.filter.scan.blocks import Syntax
from sphinx_npu.filter.source_edits import Replacement, fresh_ids
from sphinx_npu.findings import Code
from sphinx_npu.index.link_faults import LinkJudge
from sphinx_npu.index.page_index import PageIndex
from sphinx_npu.markdown.support_section import HEADING
from sphinx_npu.products.catalog import Product
from sphinx_npu.products.conditions import names


@dataclass
class Addition:
    """Plans the edits that add one product, perhaps `like` another."""

    index: PageIndex
    product: Product
    like: Product | None
    #: The ids of all products, as lists have them.
    order: Sequence[str]
    #: By page, the lines whose passages stay closed to the product, for a link that it would lose.
    _closed: dict[str, set[int]] = field(default_factory=lambda: defaultdict(set))

    def __post_init__(self) -> None:
        self._proof = Proof(self.index, self.product.id)
        self._facts = FactsElsewhere(Uses(self.index, self._proof.includers), self.product.id)

    def plan(self, pages: Sequence[str]) -> EditPlan:
        sources, plan = self.index.sources, EditPlan()
        texts = self._with_conditions(pages, plan.notes) if self.like else {}
        for page in pages:
            path, old = sources.pages[page], sources.text_of(page)
            notes: list[tuple[int, str]] = []
            objections = []
            for new in self._with_entries(page, texts.get(page, old), notes):
                if new == old:
                    break
                if not (objection := self._proof.objection(page, new)):
                    plan.rewrites[path] = Rewrite(old, new, sources.project.encoding)
                    break
                objections.append(objection)
            else:
                message = f"left alone: {next(iter(objections), HARM)}"
                plan.notes.append(Note(path, 1, message, is_failure=True))
            plan.notes += (Note(path, *note) for note in notes)
        if self.like:
            catalog, pair = self.index.target.catalog, {self.like.id, self.product.id}
            groups = [
                g for g in catalog.groups if pair & {*(catalog.members(g) or ())} == {self.like.id}
            ]
            plan.notes += unedited(self._proof.includers, pages, plan.texts, self.like, groups)
        self._proof.require_same_pages(plan.texts)
        return plan

    def _read(self, page: str, text: str) -> WrittenPage:
        sources = self.index.sources
        syntax = sources.syntax_of(sources.pages[page]) or Syntax.MARKDOWN
        return WrittenPage(text, syntax, self.index.target.catalog)

    def _with_conditions(self, pages: Sequence[str], notes: list[Note]) -> dict[str, str]:
        """Return the new text of each page whose conditions may gain the product. No line moves."""
        assert self.like is not None
        sources, texts, left = self.index.sources, {}, {}
        handles = {*handles_of(self.like), *self.index.target.catalog.groups}
        waiting = [p for p in pages if any(h in sources.text_of(p).casefold() for h in handles)]
        while waiting:
            for page in waiting:
                written, left[page] = (
                    self._read(page, sources.text_of(page)),
                    list[tuple[int, str]](),
                )
                texts[page] = written.edited(self._joins(page, written, left[page]))
            waiting = self._close_dead_links(
                {p: t for p, t in texts.items() if t != sources.text_of(p)}
            )
        notes += (Note(sources.pages[page], *each) for page in left for each in left[page])
        return texts

    def _joins(
        self, name: str, page: WrittenPage, left: list[tuple[int, str]]
    ) -> Iterator[Replacement]:
        assert self.like is not None
        like, new, catalog = self.like, self.product.id, page.catalog
        entries = [e.whole for lists in support_sections(page) for s in lists for e in s.entries]
        prose = with_masks(page.draft.full, entries, HIDDEN)
        own = [p for p in page.passages if p.names(handles_of(like))]
        own = [p for p in own if not p.names(handles_of(self.product))]
        # A template is listed as a whole.
        own = [p for p in own if not any(a < p.offset < b for a, b in templates(page))]
        facts = list(self._facts_in(name, page)) if own else []
        skipped: list[Passage] = []
        for passage in own:
            (start, end), line = passage.content, page.line(passage.offset)
            if any(each.holds(passage) for each in skipped):
                continue
            inner = [each.content for each in own if passage.holds(each)]
            text = with_masks(prose, inner, HIDDEN)[start:end]
            is_entry = HIDDEN in prose[start:end] and not prose[start:end].strip("\0\1 \t\n")
            lines = range(page.line(start), page.line(end) + 1)
            links = [
                n
                for n in self._closed[name]
                if n in lines and not any(page.line(a) <= n <= page.line(b) for a, b in inner)
            ]
            held = [
                what
                for at, what in facts
                if start <= at < end and not any(a <= at < b for a, b in inner)
            ]
            if is_entry and page.mentions(like, page.draft.full[start:end]) is not None:
                skipped.append(passage)  # The product gets an entry of its own.
            elif page.mentions(like, text) is not None:
                skipped.append(passage)
                left.append((line, f"left alone: this passage names {like.id}"))
            elif held:
                skipped.append(passage)
                left.append((line, f"left alone: {held[0]} may not hold for {new}"))
            elif links:
                skipped.append(passage)
                left.append(
                    (line, f"left alone: line {min(links)} links to what {new} does not see")
                )
            else:
                written = page.text[slice(*passage.condition_range)]
                is_first = self.order.index(new) < self.order.index(like.id)
                separator = (
                    " or " if passage.form in {ConditionForm.STOCK, ConditionForm.ENTRY} else ","
                )
                both = joined(
                    written, handles_of(like), new, is_first=is_first, separator=separator
                )
                yield *passage.condition_range, both
        for passage in page.passages:
            for group in (n for n in names(passage.condition) if n.casefold() in catalog.groups):
                if {like.id, new} & {*(catalog.members(group) or ())} == {like.id}:
                    message = (
                        f"left alone: the group {group} has {like.id}; add {new} in npu_groups"
                    )
                    left.append((page.line(passage.offset), message))

    def _facts_in(self, name: str, page: WrittenPage) -> Iterator[tuple[int, str]]:
        """Yield the offset and the name of each fact that `like` sees and the product does not."""
        assert self.like is not None
        like, new = self.like.id, self.product.id
        found = [(at, f"the {what} on line {page.line(at)}") for at, what in stated(page)]
        for line, at in self._facts.places(name, page):
            found.append((at, f"the claims and values that line {line} brings in"))
        return (each for each in found if page.audience(each[0]) & {like, new} == {like})

    def _close_dead_links(self, texts: dict[str, str]) -> list[str]:
        """Note each link that the product would newly see and lose, and return their pages."""
        assert self.like is not None
        before, new = self.index, self.product.id
        sources = before.sources.with_texts({before.sources.pages[p]: t for p, t in texts.items()})
        after, found = PageIndex(sources, before.target), dict[str, None]()
        judge = LinkJudge(after)
        for page in texts:
            path = sources.pages[page]
            seen = {
                (link.line, link.address)
                for link in before.record(path).links
                if new in link.products
            }
            for link in after.record(path).links if new in after.products_with(page) else ():
                if new not in link.products or (link.line, link.address) in seen:
                    continue
                fault = judge.of_link(link.kind, link.address, page)
                is_lost = fault and fault.code is Code.LINK_FILTERED and new not in fault.keeping
                is_dropped = (
                    link.entry is not None
                    and sources.menus.is_menu(page)
                    and "#" not in link.address
                )
                if (
                    fault
                    and is_lost
                    and self.like.id in fault.keeping
                    and not is_dropped
                    and link.line not in self._closed[page]
                ):
                    self._closed[page].add(link.line)
                    found[page] = None
        return list(found)

    def _with_entries(self, page: str, text: str, notes: list[tuple[int, str]]) -> Iterator[str]:
        """Yield the text with its new entries, marked in each way, the page's own way first."""
        written = self._read(page, text) if HEADING.search(text) else None
        entries = list(self._new_entries(written, notes)) if written else []
        if not (written and entries):
            yield text
            return
        for wrapping, with_gap in combinations([None, *Wrapping], [True, False]):
            ids = fresh_ids(written.text)
            new = written.edited(
                entry.replacement(next(ids), wrapping or entry.usual_wrapping, with_gap=with_gap)
                for entry in entries
            )
            if not any(self._new_entries(self._read(page, new), [])):
                yield new

    def _new_entries(self, page: WrittenPage, notes: list[tuple[int, str]]) -> Iterator[NewEntry]:
        for lists in support_sections(page):
            if any(each.entry_of(self.product.id) for each in lists):
                continue
            for support in lists:
                entry = NewEntry(page, support, self.product, self.like, self.order)
                line = page.line(support.entries[0].whole[0])
                if support.layout is ListLayout.OTHER:
                    notes.append((line, "left alone: this table has no plain row for each product"))
                elif entry.offset is None:
                    notes.append((line, f"left alone: {self.product.id} does not see this list"))
                else:
                    if entry.loses_remark and self.like:
                        notes.append(
                            (line, f"only the status of {self.like.id} was copied, not its remarks")
                        )
                    yield entry
