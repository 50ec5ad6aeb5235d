"""Check a page's return codes against the repository's table of them and the first phase."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from urllib.parse import unquote

from sphinx_npu.audit.aclnn.page import Page, PageFunction
from sphinx_npu.audit.page.wording import NAME
from sphinx_npu.filter.draft import Range
from sphinx_npu.findings import Code
from sphinx_npu.ledger import Recorder
from sphinx_npu.markdown.document import Document
from sphinx_npu.products.catalog import Product
from sphinx_npu.source.cpp.evaluator.run import SourceLine
from sphinx_npu.source.cpp.evaluator.values import Variable
from sphinx_npu.source.host.enums import RETURN_CODES
from sphinx_npu.source.host.first_phase import Result
from sphinx_npu.source.host.interface import Interface
from sphinx_npu.source.host.repository import HostCode

_NAME, _NUMBER = r"(?P<name>ACLNN_[A-Z_]+)", r"(?<!\w)(?P<number>\d{5,7})(?!\w)"
_NAME_FIRST = re.compile(rf"{_NAME}(?:\s*[(（:：|]\s*|\s+){_NUMBER}", re.ASCII)
_NUMBER_FIRST = re.compile(rf"{_NUMBER}\s*[(（]\s*{_NAME}", re.ASCII)
_TABLE_LINK = re.compile(r"\[[^\[\]]*(?:返回码|return codes?)[^\[\]]*\]\(([^()#]+\.md)", re.I)
_TABLE_NAMES = "aclnn_return_code.md", "aclnn返回码.md"
_NULL = re.compile(r"空指针|null ?(?:pointer|ptr)|\bis null|\bare null", re.IGNORECASE)
_DTYPE = re.compile(
    r"数据类型.{0,12}不在.{0,3}支持|data ?types?\b.{0,80}\bnot (?:supported|within)"
)
#: The case is narrower than its names say.
_CONDITION = re.compile(r"^当|[时中],|中[有存的]|元素|但|而|场景|\bwhen\b|\bbut\b|element", re.I)
_REQUIRED = re.compile(r"必选|required|mandatory", re.IGNORECASE)


@dataclass(frozen=True)
class ErrorCase:
    """A row of a page's table of errors."""

    #: Of its text.
    span: Range
    line: int
    name: str
    number: int
    text: str
    products: list[str] = field(hash=False)


def read_cases(document: Document) -> Iterator[ErrorCase]:
    """Yield each return code that a page lists, in a table or in its text."""
    for table in document.tables:
        for row in table.rows:
            cells = [span for _, span in sorted(row.cells.items())]
            words = [document.words(span) for span in cells[:3]]
            if len(words) == 3 and (pair := _pair(words[0], words[1]) or _pair(words[1], words[0])):
                audience = document.audience(*cells[2])
                yield ErrorCase(cells[2], document.line(cells[0][0]), *pair, words[2], audience)
    full = document.uncommented if "ACLNN_" in document.draft.full else ""
    for pair_in_text in (*_NUMBER_FIRST.finditer(full), *_NAME_FIRST.finditer(full)):
        start, end = pair_in_text.span()
        if not any(table.start <= start < table.end for table in document.tables):
            span = end, document.draft.lines.around(start)[1]
            text = document.words(span).lstrip("): ")
            name, number = pair_in_text["name"], int(pair_in_text["number"])
            yield ErrorCase(
                span, document.line(start), name, number, text, document.audience(start, end)
            )


def _pair(name: str, number: str) -> tuple[str, int] | None:
    is_pair = re.fullmatch(_NAME, name) and re.fullmatch(_NUMBER, number, re.ASCII)
    return (name, int(number)) if is_pair else None


def check_code_numbers(
    recorder: Recorder, host: HostCode, page: Page, cases: Sequence[ErrorCase]
) -> None:
    """Check that each return code's name and number agree with the repository's table."""
    path = _table_of(host, page) if cases else None
    listed = _listed(host.files.text(path)) if path else {}
    for line, name, number in dict.fromkeys(
        (c.line, c.name, c.number) for c in cases if c.products
    ):
        subject, faults = f"number of {name}", []
        others = [(other, at) for other, (its, at) in listed.items() if its == number]
        if path and name in listed and listed[name][0] != number:
            where = host.shown(SourceLine(path, listed[name][1]))
            faults.append(f"the page gives {name} as {number}, but {where} has {listed[name][0]}")
        elif name not in listed and RETURN_CODES.get(name, number) != number:
            faults.append(f"the page gives {name} as {number}, but it is {RETURN_CODES[name]}")
        elif path and others and name not in {*listed, *RETURN_CODES}:
            where = host.shown(SourceLine(path, others[0][1]))
            faults.append(f"the page calls {number} {name}, but {where} has {others[0][0]}")
        elif name not in {*listed, *RETURN_CODES}:
            recorder.unchecked(line, subject, "the repository has no table with this name")
            continue
        recorder.settle(line, subject, "host", Code.HOST_RETURN_CODE, [(line, f) for f in faults])


def _table_of(host: HostCode, page: Page) -> Path | None:
    """Find the table of return codes: the one that the page links to, or one of the usual name."""
    links = _TABLE_LINK.findall(page.document.draft.full)
    linked = (Path(os.path.normpath(page.path.parent / unquote(link))) for link in links[:1])
    inside = (path for path in linked if path.is_relative_to(host.files.root))
    named = (path for name in _TABLE_NAMES for path in host.files.named(name))
    return next(
        (p for paths in (inside, named) for p in paths if _listed(host.files.text(p))), None
    )


@lru_cache(maxsize=4)
def _listed(text: str) -> dict[str, tuple[int, int]]:
    """Return the number and the line of each return code in a text, by name."""
    pairs = re.finditer(rf"{_NAME}(?:\s|[|*`]|（[^（）]*）|</?\w[^<>]*>)+{_NUMBER}", text, re.ASCII)
    return {p["name"]: (int(p["number"]), text.count("\n", 0, p.start()) + 1) for p in pairs}


def check_causes(
    recorder: Recorder,
    function: PageFunction,
    interface: Interface,
    cases: Sequence[ErrorCase],
    products: Sequence[Product],
) -> None:
    """Check the codes for a null pointer and for a dtype that is not supported."""
    stated: dict[Variable, list[ErrorCase]] = defaultdict(list)
    for case in cases:
        for variable in _causes(case, function):
            stated[variable].append(case)
    wrong: dict[tuple[ErrorCase, str, int | None], tuple[dict[str, None], str]] = {}
    for (name, aspect), its_cases in stated.items():
        subject = f"code for {'a null' if aspect == 'null' else 'a wrong dtype of'} {name}"
        for product in products:
            if not (seen := [case for case in its_cases if product.id in case.products]):
                continue
            case, ids, in_code = seen[0], [product.id], interface.name_in_code(name)
            if not (interface.limits and in_code):
                continue
            answer = interface.limits.code_for(product, Variable(in_code, aspect), case.number)
            is_sure = (
                answer.result is Result.REFUSED and answer.code and answer.is_caused_by(in_code)
            )
            if not is_sure:
                reason = answer.reason or "no host check refuses it"
                recorder.unchecked(case.line, subject, reason, ids)
            elif any(answer.code in {c.number, RETURN_CODES.get(c.name)} for c in seen):
                recorder.matched(case.line, subject, "host", ids)
            else:
                refusal = interface.refusal(replace(answer, place=answer.chosen_at))
                recorder.failed(case.line, subject, "host", refusal, ids)
                key = case, aspect, answer.code
                wrong.setdefault(key, ({}, refusal))[0][name] = None
    for (case, aspect, _), (names, refusal) in wrong.items():
        cause = "a null" if aspect == "null" else "a wrong dtype of"
        message = f"the page gives {case.number} for {cause} {', '.join(names)}, but {refusal}"
        recorder.report(case.line, Code.HOST_RETURN_CODE, message)


def _causes(case: ErrorCase, function: PageFunction) -> Iterator[Variable]:
    pointers = {p.name: p.base for p in function.arguments if p.pointers}
    for sentence in re.split(r"[。;\n]|\.\s", case.text):
        named = [name for name in re.findall(NAME, sentence) if name in pointers]
        if _CONDITION.search(sentence):
            continue
        if _DTYPE.search(sentence):
            tensors = [name for name in named if "Tensor" in pointers[name]]
            yield from (Variable(name, "dtype") for name in tensors[:1])
        elif _NULL.search(sentence):
            if not named and _REQUIRED.search(sentence):
                named = [n for n, base in pointers.items() if "Tensor" in base and "Opt" not in n]
            yield from (
                Variable(name, "null") for name in named if pointers[name].startswith("acl")
            )
