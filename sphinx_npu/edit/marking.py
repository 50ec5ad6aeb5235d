"""`mark`: wrap lines of a page in a marker."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from sphinx_npu.edit.cuts import cuts, reading
from sphinx_npu.edit.page import ConditionForm, WrittenPage
from sphinx_npu.edit.plan import EditPlan, Rewrite
from sphinx_npu.edit.products import product_named
from sphinx_npu.filter.draft import Range
from sphinx_npu.filter.notebook import is_notebook
from sphinx_npu.filter.scan.blocks import Syntax, walk
from sphinx_npu.filter.select import select
from sphinx_npu.filter.source_edits import fresh_ids
from sphinx_npu.products.catalog import ALL, SettingError, words
from sphinx_npu.products.conditions import names, parse
from sphinx_npu.products.target import Target
from sphinx_npu.project.includers import Includer, Includers
from sphinx_npu.project.loading import ProjectOptions, tree_root
from sphinx_npu.project.reading import Unreadable
from sphinx_npu.project.sources import Project

_INDENT = re.compile(r"[ \t>]*")


class _Refusal(Exception):
    """The lines cannot be wrapped. The message says why."""


def plan_marking(given: Path, first: int, last: int, options: ProjectOptions) -> EditPlan:
    """Plan to mark lines for the products, groups or flags that the options' tags name."""
    if not given.is_file():
        raise SettingError(f"{given}: no such file")
    path = Path(os.path.normpath(given.absolute()))
    conf = options.conf_for(path.parent)
    project = Project(options.load(conf, [ALL]), tree_root(path.parent, conf))
    catalog, sources = project.settings.target.catalog, project.sources({})
    given_names = [name for tag in options.tags for name in words("-t", tag)]
    if not given_names:
        raise SettingError("name the products that are to see the lines, as in -t 910b -t A3")
    is_other = {*catalog.groups, *catalog.flags}.__contains__
    ids = [n if is_other(n.casefold()) else product_named(catalog, n).id for n in given_names]
    if isinstance(old := sources.read(path), Unreadable):
        raise SettingError(f"{given}:{old.finding.line}: {old.finding.message}")
    if not (syntax := sources.syntax_of(path)) or is_notebook(path):
        raise SettingError(f"{given} is no Markdown page")
    page = WrittenPage(old, syntax, catalog)
    marking = _Marking(page, list(dict.fromkeys(ids)), Includers(sources).of(path))
    try:
        new = marking.wrapped(first, last)
    except _Refusal as refusal:
        lines = marking.working_lines(first, last)
        advice = ". Lines {}-{} would work".format(*lines) if lines else ""
        raise SettingError(f"{given}:{first}: {refusal}; nothing was written{advice}") from None
    rewrites = {path: Rewrite(old, new, project.encoding)} if new != old else {}
    return EditPlan(rewrites, folders={path.parent})


@dataclass
class _Marking:
    """Tries a pair of markers around lines of one page. Lines count from 1."""

    page: WrittenPage
    products: Sequence[str]
    includers: Sequence[Includer]

    def wrapped(self, first: int, last: int) -> str:
        """Return the source with the lines marked, unless they already are, or raise `_Refusal`."""
        page, condition = self.page, ",".join(self.products)
        if page.syntax is not Syntax.MARKDOWN:
            raise _Refusal("markers are for Markdown; in reStructuredText use `.. npu:only::`")
        if _is_marked(page, first, last, self.products):
            return page.source
        start, end = self._range(first, last)
        if cut := next(cuts(page, start, end), None):
            lines = "{}-{}".format(*self._lines(cut[1]))
            raise _Refusal(f"this would cut the {cut[0]} on lines {lines}")
        self._require_readers(start, end)
        id_, objections = next(fresh_ids(page.text)), []
        for indent in dict.fromkeys([_INDENT.findall(page.text[start:end].lstrip("\n"))[0], ""]):
            opener = f'{indent}<!-- npu="{condition}" {id_} -->\n'
            new = page.edited([(start, start, opener), (end, end, f"\n{indent}<!-- end {id_} -->")])
            if not (objection := next(self._objections(new, first, last), None)):
                return new
            objections.append(objection)
        raise _Refusal(objections[0])

    def working_lines(self, first: int, last: int) -> tuple[int, int] | None:
        """Return the fewest lines around these that can be wrapped."""
        try:
            start, end = self._range(first, last)
            self._require_readers(start, end)
        except _Refusal:
            return None
        blocks = ((b.start, b.end) for b in walk(self.page.marked.blocks))
        touched = [(min(a, start), max(b, end)) for a, b in blocks if a < end and start < b]
        choices = {self._uncut(span) for span in {(start, end), *touched}}
        for lines in sorted(choices, key=lambda lines: (lines[1] - lines[0], lines)):
            with suppress(_Refusal):
                self.wrapped(*lines)
                return lines
        return None

    def _range(self, first: int, last: int) -> Range:
        lines = self.page.draft.lines
        if last > (count := len(lines) - self.page.text.endswith("\n")):
            raise _Refusal(f"the file has only {count} lines")
        start, end = lines.span(first - 1)[0], lines.span(last - 1)[1]
        if not self.page.draft.full[start:end].strip("\1 \t\n>"):
            raise _Refusal("these lines hold no text")
        return start, end

    def _require_readers(self, start: int, end: int) -> None:
        passages = self.page.passages
        around = [p.condition for p in passages if p.content[0] <= start and end <= p.content[1]]
        if not self.page.seeing([*around, parse(",".join(self.products))]):
            them = " and ".join(map(str, around))
            raise _Refusal(f"no product would see these lines, which are for {them}")

    def _lines(self, span: Range) -> tuple[int, int]:
        return self.page.line(span[0]), self.page.line(span[1] - 1)

    def _uncut(self, span: Range) -> tuple[int, int]:
        """Return the lines of the range, with all that they would cut."""
        while True:
            start, end = self._range(*(lines := self._lines(span)))
            edges = [start, end, *(at for _, cut in cuts(self.page, start, end) for at in cut)]
            if self._lines(span := (min(edges), max(edges))) == lines:
                return lines

    def _objections(self, new: str, first: int, last: int) -> Iterator[str]:
        """Yield what is wrong with the new text. The named see the same; others only lose text."""
        page, condition, read = self.page, parse(",".join(self.products)), cache(reading)
        misread = "a marker here would change how the lines are read"
        if not _is_marked(WrittenPage(new, page.syntax, page.catalog), first, last, self.products):
            yield misread
        targets = page.marked.target.each_product()
        if page.catalog.flags:
            targets += [replace(target, flags=frozenset()) for target in targets]
        for target in targets:
            old, now = (select(text, page.syntax, target, "").text for text in (page.source, new))
            is_named = target.shows(condition) is True
            if is_named and (_words(old) != _words(now) or read(old) != read(now)):
                yield misread
            if not read(now) <= read(old):
                yield "without these lines, the other products would read the rest differently"
            for includer in self.includers:
                if not (
                    includer.shows_same(page.source, new, target)
                    if is_named
                    else _only_loses(includer, page.source, new, target, (first, last))
                ):
                    yield f"this would change what {includer} includes of this file"


def _words(text: str) -> list[str]:
    return text.lstrip("\ufeff").replace(">", " ").split()


def _only_loses(
    includer: Includer, old: str, new: str, target: Target, marked: tuple[int, int]
) -> bool:
    """Return whether an include picks the same lines as before, less those now withheld."""

    def numbered(text: str, added: Sequence[int]) -> tuple[set[int], dict[int, bool] | None]:
        """Return the lines with text, and the picked ones, by their old line numbers."""
        selection, picked = includer.shows(text, target)
        rows = enumerate(selection.text.splitlines())
        lines = {index: selection.source_line(index + 1) for index, row in rows if row.strip()}
        numbers = {i: 0 if n in added else n - sum(a < n for a in added) for i, n in lines.items()}
        return {*numbers.values()}, picked and {
            numbers[i]: picked[i] for i in picked if i in numbers
        }

    (_, before), (left, after) = numbered(old, ()), numbered(new, (marked[0], marked[1] + 2))
    return after == (before and {number: before[number] for number in before if number in left})


def _is_marked(page: WrittenPage, first: int, last: int, products: Sequence[str]) -> bool:
    """Return whether such markers stand around the lines, on them, or where `mark` puts them."""
    wanted, places = (
        _meaning(page, products),
        {(first - 1, last + 1), (first, last), (first, last + 2)},
    )
    return any(
        each.form is ConditionForm.SPAN
        and (page.line(each.whole[0]), page.line(each.whole[1])) in places
        and _meaning(page, list(names(each.condition))) == wanted
        and page.seeing([each.condition]) == page.seeing([parse(",".join(products))])
        and _fills_its_lines(page, each.whole)
        for each in page.passages
    )


def _fills_its_lines(page: WrittenPage, span: Range) -> bool:
    start, end = page.draft.lines.around(span[0])[0], page.draft.lines.around(span[1])[1]
    return not (page.text[start : span[0]] + page.text[span[1] : end]).strip(" \t>")


def _meaning(page: WrittenPage, written: Sequence[str]) -> set[str]:
    return {id_ for name in written for id_ in page.catalog.members(name) or [name.casefold()]}
