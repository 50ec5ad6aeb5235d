"""Check an aclnn page's headings, dtypes and notes against its prototypes and its tables."""

from __future__ import annotations

import re
from collections.abc import Iterator

from sphinx_npu.audit.aclnn.allowed import Allowed, subjects_of
from sphinx_npu.audit.aclnn.combinations import read_rows
from sphinx_npu.audit.aclnn.notes import ProductNote
from sphinx_npu.audit.aclnn.page import Page, PageFunction
from sphinx_npu.audit.page.sections import Section
from sphinx_npu.audit.page.wording import DtypeWords, read_dtypes
from sphinx_npu.findings import Code, did_you_mean
from sphinx_npu.ledger import Recorder
from sphinx_npu.source.cpp.members import c_parameter
from sphinx_npu.source.host.conventions import FUNCTION, LAUNCH, PLANNED

_LineFault = tuple[int, str]
_ONLY_UNSUPPORTED = re.compile(
    r"\W*(?:暂?不支持|not supported)(?:[该本此]\w{0,4})?\W*", re.IGNORECASE
)


def check_headings(recorder: Recorder, page: Page, sections: list[Section]) -> None:
    """Report a heading that names another function than its table, or an undeclared one."""
    document, declared = page.document, {function.prototype.name for function in page.functions}
    wrong = {}
    for section in sections:
        (title, line, _), name = section.heading, section.entries[0].declaration.name
        if name in declared and FUNCTION.findall(title) not in ([], [name]):
            wrong[line] = title, f"the heading says {title}, but its table is that of {name}"
    for heading in document.headings[1:] if declared else ():
        title, line = document.title(heading), document.line(heading.start)
        is_undeclared = FUNCTION.fullmatch(title) and title not in declared
        if is_undeclared and document.audience(heading.start, heading.end):
            wrong.setdefault(line, (title, f"the page has no readable prototype of {title}"))
    for line, (title, message) in wrong.items():
        recorder.settle(line, "heading", "page", Code.SIGNATURE_HEADING, [(line, message)], title)


def check_convention(recorder: Recorder, function: PageFunction) -> None:
    """Check the result and the last parameters, which all aclnn functions of two phases share."""
    prototype, faults = function.prototype, []
    if prototype.type != "aclnnStatus":
        faults.append(f"{prototype.name} returns {prototype.type}, not aclnnStatus")
    fixed = PLANNED if function.is_first_phase else LAUNCH
    theirs = [c_parameter(*each) for each in fixed.items()]
    ours = prototype.members[-len(theirs) :]
    is_phase = function.is_first_phase or any(each.base == "aclOpExecutor" for each in ours)
    is_same = [(p.base, p.pointers) for p in ours] == [(p.base, p.pointers) for p in theirs]
    if is_phase and not (is_same or prototype.errors):
        here, there = (", ".join(each.type for each in side) for side in (ours, theirs))
        faults.append(
            f"{prototype.name} ends with {here}, but every such function ends with {there}"
        )
    if faults:
        located = [(prototype.line, fault) for fault in faults]
        recorder.settle(prototype.line, "convention", "page", Code.SIGNATURE_SYNTAX, located)


def check_dtype_words(recorder: Recorder, page: Page, function: PageFunction) -> None:
    """Report misspelt dtypes in the table, and those that contradict a parameter's C type."""
    types = {parameter.name: parameter for parameter in function.arguments}
    for row in function.rows:
        texts = {row.dtype_text(page.document, product) for product in function.audience}
        line, name = row.line, row.name
        for words in map(read_dtypes, sorted(texts)):
            if not (words.names or words.misspelt) or name not in types:
                continue
            faults = list(_misspelt(line, words))
            own = {*read_dtypes(types[name].base).names}
            # aclnn passes an operator's float attribute as a double.
            own |= {"float32"} if "float64" in own else set()
            own |= {"string"} if (types[name].base, types[name].pointers) == ("char", 1) else set()
            if own and words.names and words.is_plain and own.isdisjoint(words.names):
                listed = ", ".join(words.names)
                faults.append(
                    (line, f"the table gives {name} as {listed}, but it is `{types[name].type}`")
                )
            recorder.settle(line, f"dtype words of {name}", "page", Code.SIGNATURE_DTYPE, faults)


def _misspelt(line: int, words: DtypeWords) -> Iterator[_LineFault]:
    for word, likely in words.misspelt:
        yield line, f"{word} is no dtype" + (f"; did you mean {likely}?" if likely else "")


def check_notes(recorder: Recorder, page: Page) -> None:
    """Report a note that names an unknown parameter, or is only for unsupported products."""
    known = {name for function in page.functions for name in function.prototype.names}
    known |= {row.name for function in page.functions for row in function.rows}
    for note in page.notes:
        faults = [
            (note.line, f"the note names {name}, which is no parameter{did_you_mean(name, known)}")
            for name in note.parameters
            if name not in {*known, "dtype", "shape"}
        ]
        if faults or note.parameters or not note.is_nested:
            recorder.settle(note.line, "product note", "page", Code.SIGNATURE_NOTE, faults)
        # One that is also for a supported product has its readers.
        is_idle = all(page.support.get(product) is False for product in note.products)
        if is_idle and not note.is_nested and not _ONLY_UNSUPPORTED.fullmatch(note.text):
            products = ", ".join(note.products)
            message = f"the note is for {products}, which the page lists as unsupported"
            recorder.report(note.line, Code.SIGNATURE_NOTE_PRODUCT, message, f"notes on {products}")


def check_combinations(
    recorder: Recorder, page: Page, allowed: dict[str, dict[str, Allowed]]
) -> None:
    """Report a dtype that a table of combinations offers a tensor, and its own row lacks."""
    extra: dict[tuple[str, str], tuple[int, int]] = {}
    for product in page.supported(list(allowed)):
        tensors = {name: each for name, each in allowed[product].items() if each.is_tensor}
        for _, line, choices in read_rows(page.document, tensors, product):
            for name, dtypes in choices.items():
                own = tensors[name]
                for dtype in {*dtypes} - {*own.listed, *own.dtypes} if own.is_complete else ():
                    extra.setdefault((name, dtype), (line, own.row.line))
    for (name, dtype), (line, row) in sorted(extra.items()):
        fault = (
            row,
            f"the table does not list {dtype} for {name}, but the row on line {line} has it",
        )
        recorder.settle(
            row, f"dtype words of {name}", "page", Code.SIGNATURE_DTYPE, [fault], "combinations"
        )


def check_note_dtypes(recorder: Recorder, note: ProductNote, found: dict[str, Allowed]) -> None:
    """Report a note's dtypes that are misspelt, or that the table does not list."""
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
