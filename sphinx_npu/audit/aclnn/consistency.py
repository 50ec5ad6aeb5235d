"""Hold a page to itself: tables to prototypes, and notes to both."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator

from sphinx_npu.audit.aclnn.allowed import Allowed, subjects_of
from sphinx_npu.audit.aclnn.notes import Note
from sphinx_npu.audit.aclnn.page import FUNCTION, Function, Page
from sphinx_npu.audit.aclnn.parameters import C_TYPE, Description
from sphinx_npu.audit.aclnn.wording import DtypeWords, read_dtypes
from sphinx_npu.findings import Code, did_you_mean
from sphinx_npu.ledger import Recorder
from sphinx_npu.source.alignment import Alignment
from sphinx_npu.source.cpp.prototypes import Parameter, parse_parameter

Fault = tuple[int, str]
_ONLY_UNSUPPORTED = re.compile(
    r"\W*(?:暂?不支持|not supported)(?:[该本此]\w{0,4})?\W*", re.IGNORECASE
)


def check_table(recorder: Recorder, page: Page, function: Function) -> None:
    prototype, document = function.prototype, page.document
    subject = f"parameters of {prototype.name}"
    if not function.listings:
        recorder.unchecked(prototype.line, subject, "found no table or list of its parameters")
        return
    described = [d for listing in function.listings for d in listing.descriptions]
    audiences = [document.audience(*description.span) for description in described]
    views = {
        tuple(d for d, audience in zip(described, audiences, strict=True) if product in audience)
        for product in page.supported(function.audience) or function.audience
    }
    # One table may serve both phases.
    shared = {n for f in page.functions if not f.listings for n in f.prototype.names}
    foreign = shared.difference(prototype.names)
    faults = {
        fault
        for view in filter(None, views)
        for fault in _table_faults(function, [d for d in view if d.name not in foreign])
    }
    line = document.line(function.listings[0].start)
    recorder.settle(line, subject, "page", Code.SIGNATURE_TABLE, sorted(faults))


def _table_faults(function: Function, rows: list[Description]) -> Iterator[Fault]:
    prototype = function.prototype
    names = [row.name for row in rows]

    def fault(line: int, here: str, there: object, at: int) -> Fault:
        return line, f"the table has {here}, but {prototype.name} on line {at} has {there}"

    alignment = Alignment.of(names, prototype.names)
    for i, j in alignment.pairs:
        row, parameter = rows[i], prototype.parameters[j]
        if row.name != parameter.name:
            yield fault(row.line, row.name, parameter.name or "no name for it", parameter.line)
        if _type_differs(row.type, parameter):
            yield fault(row.line, f"{row.name} as `{row.type}`", f"`{parameter}`", parameter.line)
        if row.lacks_tag:
            yield row.line, f"the row of {row.name} lacks its <tr>"
    if prototype.errors:  # What could not be read would seem to be missing.
        return
    for row in (rows[i] for i in alignment.only_ours):
        is_repeat = Counter(names)[row.name] > 1 and row.name in prototype.names
        here, there = (f"{row.name} twice", "one") if is_repeat else (row.name, "no such parameter")
        yield fault(row.line, here, there, prototype.line)
    if missing := [prototype.parameters[j] for j in alignment.only_theirs]:
        absent = ", ".join(parameter.name for parameter in missing)
        line = rows[-1].line if rows else prototype.line
        yield fault(line, f"no row for {absent}", "them" if missing[1:] else "it", missing[0].line)
    if alignment.misplaced:
        (i, j), (here, there) = (
            alignment.misplaced[0],
            alignment.describe_order(names, prototype.names),
        )
        yield fault(rows[i].line, f"the order {here}", there, prototype.parameters[j].line)


def _type_differs(written: str, parameter: Parameter) -> bool:
    """Tables leave out `const`, and may have a symbol or a remark in the type's place."""
    written = written.partition(",")[0].strip()
    parsed = parse_parameter(written) if written.isascii() else None
    if parsed is None or not (parsed.type.pointers or C_TYPE.fullmatch(parsed.type.base)):
        return False
    declared = parameter.type
    is_const_invented = parsed.type.is_const and not declared.is_const
    return is_const_invented or (parsed.type.base, parsed.type.pointers) != (
        declared.base,
        declared.pointers,
    )


def check_headings(recorder: Recorder, page: Page) -> None:
    document, declared = page.document, {function.prototype.name for function in page.functions}
    blamed = [heading for heading, _ in page.wrong_headings]
    for heading in document.headings[1:] if declared else ():
        title, line = document.title(heading), document.line(heading.start)
        is_undeclared = FUNCTION.fullmatch(title) and title not in declared
        if (
            is_undeclared
            and heading not in blamed
            and document.audience(heading.start, heading.end)
        ):
            message = f"the page has no readable prototype of {title}"
            recorder.settle(line, "heading", "page", Code.SIGNATURE_HEADING, [(line, message)])
    for heading, function in page.wrong_headings:
        line, name = page.document.line(heading.start), function.prototype.name
        message = (
            f"the heading says {page.document.title(heading)}, but its table is that of {name}"
        )
        recorder.settle(line, "heading", "page", Code.SIGNATURE_HEADING, [(line, message)])


def check_dtype_words(recorder: Recorder, page: Page, function: Function) -> None:
    types = {parameter.name: parameter.type for parameter in function.arguments}
    for description in (d for listing in function.listings for d in listing.descriptions):
        texts = {description.dtype_text(page.document, product) for product in function.audience}
        line, name = description.line, description.name
        for words in map(read_dtypes, sorted(texts)):
            if not (words.names or words.misspelt) or name not in types:
                continue
            faults = list(_misspelt(line, words))
            own = {*read_dtypes(types[name].base).names}
            # aclnn passes an operator's float attribute as a double.
            own |= {"float32"} if "float64" in own else set()
            if own and words.names and words.is_plain and own.isdisjoint(words.names):
                listed = ", ".join(words.names)
                faults.append(
                    (line, f"the table gives {name} as {listed}, but it is `{types[name]}`")
                )
            recorder.settle(line, f"dtype words of {name}", "page", Code.SIGNATURE_DTYPE, faults)


def _misspelt(line: int, words: DtypeWords) -> Iterator[Fault]:
    for word, likely in words.misspelt:
        yield line, f"{word} is no dtype" + (f"; did you mean {likely}?" if likely else "")


def check_notes(recorder: Recorder, page: Page) -> None:
    known = {name for function in page.functions for name in function.prototype.names}
    known |= {d.name for f in page.functions for each in f.listings for d in each.descriptions}
    for note in page.notes:
        faults = [
            (note.line, f"the note names {name}, which is no parameter{did_you_mean(name, known)}")
            for name in note.parameters
            if name not in known
        ]
        unsupported = [product for product in note.products if page.support.get(product) is False]
        if unsupported and not note.is_nested and not _ONLY_UNSUPPORTED.fullmatch(note.text):
            message = (
                f"the note is for {', '.join(unsupported)}, which the page lists as unsupported"
            )
            faults.append((note.line, message))
        if faults or note.parameters or not note.is_nested:
            recorder.settle(note.line, "product note", "page", Code.SIGNATURE_NOTE, faults)


def check_note_dtypes(recorder: Recorder, note: Note, found: dict[str, Allowed]) -> None:
    for clause in note.clauses:
        subject = "dtypes of a product note"
        if clause.subjects is None:
            recorder.unchecked(note.line, subject, "the sentence is no plain list of dtypes")
            continue
        faults = list(_misspelt(note.line, clause.dtypes))
        subjects = [] if clause.denies else subjects_of(found, note, clause)
        groups = [[allowed] for allowed in subjects] if clause.subjects else [subjects]
        for group in groups:
            listed = {dtype for allowed in group for dtype in allowed.listed}
            is_known = listed and all(a.is_complete for a in group if a.is_tensor)
            if is_known and (extra := [d for d in clause.dtypes.names if d not in listed]):
                whose = f" for {group[0].parameter.name}" if len(group) == 1 else ""
                message = (
                    f"the note allows {', '.join(extra)}, which the table does not list{whose}"
                )
                faults.append((note.line, message))
        recorder.settle(note.line, subject, "page", Code.SIGNATURE_DTYPE, faults)
