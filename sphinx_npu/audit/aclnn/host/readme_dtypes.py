"""Check the dtypes in a README's table and product notes against the operator's definition."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Set
from dataclasses import dataclass, field
from pathlib import Path

from sphinx_npu.audit.aclnn.combinations import read_rows
from sphinx_npu.audit.aclnn.notes import Clause, ProductNote, read_notes
from sphinx_npu.audit.page.rows import MemberRow
from sphinx_npu.audit.page.wording import read_dtypes
from sphinx_npu.findings import Code
from sphinx_npu.ledger import Recorder
from sphinx_npu.markdown.document import Document
from sphinx_npu.source.host.definitions import Operand, OperatorDefinition
from sphinx_npu.source.host.named_dtypes import tiling_may_refuse
from sphinx_npu.source.host.repository import Definitions, HostCode

#: An aclnn layer converts others for a chip that has no kernel for them, and seldom these.
_NEEDS_HARDWARE = re.compile("bfloat16|hifloat|float[48]_")
#: Such a row tells of dtypes that do not come through the definition.
_OTHER_PATH = re.compile(r"AI ?CPU|aclnn(?![A-Z])")


@dataclass
class ReadmeDtypes:
    """Checks one README's dtypes. Tensors that have the same fault share a finding."""

    recorder: Recorder
    host: HostCode
    folder: Path
    document: Document
    support: Mapping[str, bool]
    found: Definitions
    #: The definitions of the README's operator.
    sources: list[OperatorDefinition]
    #: For a tensor's name, the dtypes that the aclnn function may take and convert.
    converted: Callable[[str], Set[str | None]]
    #: For each code and wording, the line, the name and the place in the code of each tensor.
    _faults: dict[tuple[Code, str], list[tuple[int, str, str]]] = field(
        default_factory=lambda: defaultdict(list)
    )

    def check(self, rows: list[MemberRow]) -> None:
        notes = read_notes(self.document, {row.name for row in rows})
        clauses = [(note, clause) for note in notes for clause in note.clauses]
        for row in rows:
            self._check_row(row, [c for _, c in clauses if not c.denies])
        self._check_products(rows, notes)
        for note, clause in clauses:
            self._check_clause(note, clause)
        for (code, form), places in self._faults.items():
            (line, _, where), names = places[0], dict.fromkeys(name for _, name, _ in places)
            message = form.format(names=", ".join(names), where=where)
            cause = "dtypes of products" if form.startswith("on ") else ""
            self.recorder.report(
                line, code, message, "omissions" if code is Code.HOST_NARROW else cause
            )

    def _check_row(self, row: MemberRow, clauses: list[Clause]) -> None:
        written = read_dtypes(row.dtype_text(self.document, None))
        defined = [
            definition.as_configured(member, config)
            for definition in self.sources
            for member in definition.named(row.name)
            for _, config in definition.configs.values()
        ]
        registered = [
            m for d in self.sources if d in self.found.registered for m in d.named(row.name)
        ]
        configured = {p for d in self.sources for p in d.on_products(self.document.catalog)}
        is_whole = (
            not self.found.has_cpu_kernel
            and self.support
            and all(product in configured for product, says in self.support.items() if says)
        )
        # The definition speaks only for the products that it configures.
        deciding = (
            defined if is_whole and defined else [*defined, *registered] if registered else []
        )
        taken = _dtypes([*defined, *registered])
        is_known = deciding and all("dtype" in member.values for member in deciding)
        is_known = is_known and not _OTHER_PATH.search(self.document.words(row.span))
        wrong = []
        for dtype in written.names:
            subject = f"{row.name}: {dtype}"
            if dtype in taken:
                self.recorder.matched(row.line, subject, "host")
            elif is_known and written.is_plain and dtype not in self.converted(row.name):
                wrong.append(dtype)
                self.recorder.failed(row.line, subject, "host", "the definition lacks it")
            else:
                self.recorder.unchecked(row.line, subject, "the definition need not list it")
        if wrong:
            form = _refusal("table", wrong, taken)
            self._add(Code.HOST_DTYPE, form, row.line, row.name, deciding[0])
            return
        offered = [p for p in configured if self.support.get(p, not self.support)]
        # An operator that runs on the AI CPU alone has no other definition.
        kernels = [m for p in sorted(offered) for m in self._on(p, row.name)]
        kernels = registered if self.found.has_cpu_kernel and not self.found.defined else kernels
        own = (c for c in clauses if row.name in c.text or not c.subjects)
        given = {*written.names}
        more = _dtypes(kernels) - given - {dtype for c in own for dtype in c.dtypes.names}
        if not (given and more and written.is_plain):
            return
        if not tiling_may_refuse(self.host.files, self.folder, given, more):
            form = f"{{where}} takes {_list(more)} for {{names}}, which the table lacks"
            member = next(each for each in kernels if more & _dtypes([each]))
            self._add(Code.HOST_NARROW, form, row.line, row.name, member)

    def _check_products(self, rows: list[MemberRow], notes: list[ProductNote]) -> None:
        """Report a dtype that the table offers to a product which lacks it, with no note.

        The aclnn page excuses a dtype, unless it is one that needs hardware.
        """
        offered = [product for product in self.document.products if self.support.get(product)]
        for row in () if self.found.has_cpu_kernel else rows:
            if any(each.is_constant for p in offered for each in self._on(p, row.name)):
                continue
            taken = {product: _dtypes(self._on(product, row.name)) for product in offered}
            anywhere, lacking = set().union(*taken.values()), defaultdict(list)
            for product in (p for p in offered if taken[p] and taken[p] != anywhere):
                written = read_dtypes(row.dtype_text(self.document, product))
                wrong = anywhere.intersection(written.names) - taken[product]
                wrong -= {d for d in self.converted(row.name) if d and not _NEEDS_HARDWARE.match(d)}
                if wrong and written.is_plain and not self._is_listed(product, row, rows, notes):
                    wrong -= self._named_with(product, notes)
                    lacking[frozenset(wrong), frozenset(taken[product])].append(product)
            for (dtypes, own), products in lacking.items():
                if dtypes:
                    form = f"on {', '.join(products)}, {_refusal('table', dtypes, own)}"
                    member = self._on(products[0], row.name)[0]
                    self._add(Code.HOST_DTYPE, form, row.line, row.name, member)

    def _is_listed(
        self, product: str, row: MemberRow, rows: list[MemberRow], notes: list[ProductNote]
    ) -> bool:
        """Whether a note or a further table may give the product a list of its own."""
        names = {each.name: each for each in rows}
        others = names.keys() - {row.name}
        for note in (each for each in notes if product in each.products):
            if row.name in note.text and "支持" in note.text and not note.clauses:
                return True
            if any(
                not (c.denies or (c.subjects and others >= {*c.subjects})) for c in note.clauses
            ):
                return True
        return any(read_rows(self.document, names, product))

    def _named_with(self, product: str, notes: list[ProductNote]) -> set[str]:
        """Return the dtypes that the page names with a product, or keeps for another."""
        named_in = self.document.catalog.named_in
        lines = (line for line in self.document.draft.full.splitlines() if "支持" in line)
        texts = [t for t in lines if product in named_in(t) or (named_in(t) and "仅" in t)]
        texts += [note.text for note in notes if product in note.products]
        return {dtype for text in texts for dtype in read_dtypes(text).names}

    def _check_clause(self, note: ProductNote, clause: Clause) -> None:
        stated = {*clause.dtypes.names}
        for name in clause.subjects or ():
            for product in (p for p in note.products if self.support.get(p, True)):
                if not (taken := _dtypes(members := self._on(product, name))):
                    continue
                lead, subject = f"on {product}, ", f"{name}: dtypes of a product note"
                wrong = set() if clause.denies else stated - taken - self.converted(name)
                if wrong and not self.found.has_cpu_kernel:
                    form = _refusal("note", wrong, taken)
                    self.recorder.failed(
                        note.line, subject, "host", "the definition lacks it", [product]
                    )
                    self._add(Code.HOST_DTYPE, lead + form, note.line, name, members[0])
                    continue
                if clause.denies or stated <= taken:
                    self.recorder.matched(note.line, subject, "host", [product])
                # Where products share their dtypes, the chip or the tiling may tell them apart.
                more = taken & stated if clause.denies else taken - stated
                is_shared = any(members[0] in d.members for d in self.sources)
                if more and not (is_shared and self._may_differ(product, clause, more)):
                    form = f"{{where}} takes {_list(more)} for {{names}}, which the note rules out"
                    self._add(Code.HOST_NARROW, lead + form, note.line, name, members[0])

    def _may_differ(self, product: str, clause: Clause, more: Set[str]) -> bool:
        """Whether a product may lack dtypes that it is configured with. The latest seldom does."""
        supported = (p.id for p in self.document.catalog.products if self.support.get(p.id))
        stated = {*clause.dtypes.names}
        return (
            clause.denies
            or product != next(supported, "")
            or tiling_may_refuse(self.host.files, self.folder, stated, more)
        )

    def _on(self, product: str, name: str) -> list[Operand]:
        """Return the definition's tensors of a name, as they are configured for a product."""
        return [
            definition.as_configured(member, config[1])
            for definition in self.sources
            if (config := definition.on_products(self.document.catalog).get(product))
            for member in definition.named(name)
        ]

    def _add(self, code: Code, form: str, line: int, name: str, member: Operand) -> None:
        self._faults[code, form].append((line, name, self.host.shown(member.place)))


def _refusal(part: str, wrong: Iterable[str], taken: Iterable[str]) -> str:
    return f"the {part} allows {_list(wrong)} for {{names}}, but {{where}} has {_list(taken)}"


def _dtypes(members: Iterable[Operand]) -> set[str]:
    return {dtype for member in members for dtype in member.values.get("dtype", ())} - {""}


def _list(dtypes: Iterable[str]) -> str:
    return ", ".join(sorted(dtypes))
