"""`product remove`: take a product out of every condition, and delete what only it saw."""

from __future__ import annotations

import glob
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from sphinx_npu.edit.condition_text import shortened, without
from sphinx_npu.edit.erasing import settle_and_tidy, settle_by_cutting
from sphinx_npu.edit.page import ConditionForm, Passage, WrittenPage, handles_of
from sphinx_npu.edit.plan import EditPlan, Note, Rewrite
from sphinx_npu.edit.proof import HARM, Proof
from sphinx_npu.edit.unedited import unedited
from sphinx_npu.edit.uses import Uses
from sphinx_npu.files import shown
from sphinx_npu.filter.draft import HIDDEN, with_masks
from sphinx_npu.filter.scan.blocks import Syntax
from sphinx_npu.index.page_index import PageIndex
from sphinx_npu.products.catalog import Product

#: Beyond this many, deletions that do harm together are not tried one by one.
_MAX_TRIES = 50


@dataclass
class Removal:
    """Plans the edits that remove one product."""

    index: PageIndex
    product: Product

    def __post_init__(self) -> None:
        self.sources, self.proof = self.index.sources, Proof(self.index, self.product.id)
        self.uses = Uses(self.index, self.proof.includers)

    def plan(self, pages: Sequence[str]) -> EditPlan:
        sources, plan = self.sources, EditPlan()
        own = {p for p in sources.pages if self.index.products_with(p) == {self.product.id}}
        kept = own.difference(pages)
        waiting = [page for page in pages if page not in own]
        notes: dict[str, list[Note]] = {}
        # A page that stays keeps the entries that hide it, and the pages that it links to.
        while True:
            for page in waiting:
                plan.rewrites.pop(sources.pages[page], None)
                notes[page] = list(self._edit(page, kept, plan))
            if not (needed := self._needed(own - kept, kept, plan)):
                break
            kept |= needed.keys()
            for page, cause in needed.items():
                message = f"left alone: only {self.product.id} has this page, but {cause}"
                plan.notes.append(Note(sources.pages[page], 1, message))
            waiting = [p for p in pages if p not in own and self._lines_using(p, kept)]
        plan.notes += (note for each in notes.values() for note in each)
        for page in own - kept:
            plan.rewrites[sources.pages[page]] = Rewrite(
                sources.text_of(page), None, sources.project.encoding
            )
        plan.notes += self._unused_files(plan)
        plan.notes += unedited(self.proof.includers, pages, plan.texts, self.product)
        self.proof.require_same_pages(plan.texts)
        return plan

    def _lines_using(self, page: str, pages: set[str]) -> set[int]:
        path, paths = self.sources.pages[page], {self.sources.pages[each] for each in pages}
        uses = self.uses.in_page(page, path, self.sources.text_of(page)) if pages else ()
        return {line for line, file in uses if file in paths and file != path}

    def _needed(self, to_delete: set[str], kept: set[str], plan: EditPlan) -> dict[str, str]:
        """Map each of the pages that must stay to the cause."""
        sources = self.sources
        found = dict.fromkeys(to_delete & {sources.root_page}, "it is the root page")
        names = {sources.pages[page]: page for page in to_delete}
        for used, path, line in self.uses.find(names, plan.texts | dict.fromkeys(names)):
            found.setdefault(names[used], f"{shown(str(path))}:{line} uses it")
        other_root = sources.project.other_root
        for path, page in names.items():
            # A page is hidden with its counterpart, which would then be everyone's.
            if (twin := sources.editions.counterparts.get(page)) in kept:
                found.setdefault(page, f"its counterpart {shown(str(sources.pages[twin]))} stays")
            elif other_root and (other := other_root / path.relative_to(sources.root)).exists():
                found.setdefault(page, f"its counterpart {shown(str(other))} is in another tree")
        return found

    def _edit(self, name: str, kept: set[str], plan: EditPlan) -> Iterator[Note]:
        path, old = self.sources.pages[name], self.sources.text_of(name)
        words = {*handles_of(self.product), *self.index.target.catalog.groups}
        is_named = any(word in old.casefold() for word in words)
        if not (is_named or "not" in old.lower() or self.index.target.catalog.fully_named_in(old)):
            return
        syntax = self.sources.syntax_of(path) or Syntax.MARKDOWN
        page = WrittenPage(old, syntax, self.index.target.catalog)
        settled, needed = self._settled(page), self._lines_using(name, kept)
        for passage in [p for p, is_shown in settled.items() if not is_shown]:
            if needed.intersection(
                range(page.line(passage.content[0]), page.line(passage.content[1]) + 1)
            ):
                del settled[passage]
                yield Note(
                    path, page.line(passage.offset), "left alone: it hides a page that stays"
                )
        new, objection = self._proven(name, page, settled)
        if objection:
            chosen, (new, objection) = dict[Passage, bool](), self._proven(name, page, {})
            if objection:
                yield Note(path, 1, f"left alone: {objection}", is_failure=True)
            for number, (passage, is_shown) in enumerate(settled.items()):
                trial = chosen | {passage: is_shown}
                is_tried = number < _MAX_TRIES
                text, objection = self._proven(name, page, trial) if is_tried else (old, HARM)
                if objection:
                    message = f"left alone: {objection}"
                    yield Note(path, page.line(passage.offset), message, is_failure=True)
                else:
                    chosen, new = trial, text
        if new != old:
            plan.rewrites[path] = Rewrite(old, new, self.sources.project.encoding)
        yield from self._mentions(
            path, WrittenPage(new, syntax, page.catalog) if new != old else page
        )

    def _mentions(self, path: Path, page: WrittenPage) -> Iterator[Note]:
        places = page.catalog.name_places(page.draft.full)
        others = (start for id_, start, _ in places if id_ == self.product.id)
        lines = {page.line(start) for start in others if page.audience(start) - {self.product.id}}
        message = f"left alone: other products see this text, which names {self.product.id}"
        return (Note(path, line, message) for line in sorted(lines))

    def _settled(self, page: WrittenPage) -> dict[Passage, bool]:
        """Map the passages that go to False, and those that everyone will see to True."""
        found: dict[Passage, bool] = {}
        for passage in page.passages:
            if any(each.holds(passage) for each, is_shown in found.items() if not is_shown):
                continue
            around = [each.condition for each in page.passages if each.holds(passage)]
            rest = without(passage.condition, handles_of(self.product))
            if page.seeing([*around, passage.condition]) == {self.product.id} or rest is False:
                found[passage] = False
            elif rest is True:
                found[passage] = True
        gone = [passage.whole for passage, is_shown in found.items() if not is_shown]
        left = with_masks(page.draft.full, gone, HIDDEN)
        for passage in page.passages:
            text = left[slice(*passage.content)]
            is_inner = any(start <= passage.whole[0] < end for start, end in gone)
            if HIDDEN in text and not text.strip("\0\1 \t\n") and not is_inner:
                found = {p: is_shown for p, is_shown in found.items() if not passage.holds(p)}
                found[passage] = False
                gone.append(passage.whole)
        return {
            p: is_shown
            for p, is_shown in found.items()
            if is_shown or p.form is not ConditionForm.PAGE
        }

    def _proven(
        self, name: str, page: WrittenPage, settled: dict[Passage, bool]
    ) -> tuple[str, str | None]:
        """Return the page with those passages settled, and the product out of the other conditions.

        If that does harm, it is the page as it was, with the objection.
        """
        objections = []
        for settle in (settle_and_tidy, settle_by_cutting):
            text = page.edited(settle(page, settled)) if settled else page.source
            rest = WrittenPage(text, page.syntax, page.catalog) if settled else page
            new = rest.edited(self._shortenings(rest))
            if new == page.source or not (objection := self.proof.objection(name, new)):
                return new, None
            objections.append(objection)
        return page.source, objections[0]

    def _shortenings(self, page: WrittenPage) -> Iterator[tuple[int, int, str]]:
        handles, left = handles_of(self.product), self._settled(page)
        for passage in (each for each in page.passages if each.names(handles)):
            rest, written = (
                without(passage.condition, handles),
                page.text[slice(*passage.condition_range)],
            )
            is_left = any(
                each is passage or each.holds(passage) or passage.holds(each)
                for each, is_shown in left.items()
                if not is_shown
            )
            if not isinstance(rest, bool) and not is_left:
                yield *passage.condition_range, shortened(written, rest, handles)

    def _unused_files(self, plan: EditPlan) -> list[Note]:
        """Note the files that look unused now. None is deleted, since we cannot know every use."""
        sources, texts = self.sources, plan.texts
        lost = {
            file
            for page, path in sources.pages.items()
            if path in texts
            for part, _ in self.index.parts(page)
            for _, named in self.uses.in_page(page, part, sources.text_or_nothing(part))
            for file in _files_at(named)
        }.difference(sources.pages.values())
        lost -= {
            file
            for page, path in sources.pages.items()
            if texts.get(path)
            for _, file in self.uses.in_page(page, path, texts[path] or "")
        }
        lost -= {used for used, _, _ in self.uses.find(lost, texts)}
        message = "this file looks unused now; delete it, or `select` hands it to every product"
        return [Note(file, 1, message) for file in lost]


def _files_at(path: Path) -> list[Path]:
    """Return the files that a path names. `picture.*` stands for every format."""
    paths = path.parent.glob(f"{glob.escape(path.stem)}.*") if path.suffix == ".*" else [path]
    return list(filter(os.path.isfile, paths))
