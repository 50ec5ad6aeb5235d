"""What a page says of its operator's name and files: the title, links to code, and `#include`."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path
from urllib.parse import unquote

from sphinx_npu.audit.aclnn.page import Page
from sphinx_npu.audit.page.labels import COMPOUND
from sphinx_npu.files import relative_path
from sphinx_npu.filter.scan.blocks import Kind
from sphinx_npu.findings import Code
from sphinx_npu.ledger import Recorder
from sphinx_npu.markdown.document import Document
from sphinx_npu.source.cpp.syntax_trees import without_comments
from sphinx_npu.source.declarations import folded
from sphinx_npu.source.host.conventions import FUNCTION, PLAN, definition_file, operator_folder
from sphinx_npu.source.host.repository import HostCode

_SOURCE_LINK = re.compile(
    r"\[[^\[\]]*(?:查看源码|source)[^\[\]]*\]\(https?://[^()\s]+?/(?:tree|blob)/[^/()]+/([^()\s#?]+)\)",
    re.IGNORECASE,
)
INCLUDE = re.compile(r'^[ \t>]*#\s*include\s*["<]aclnnop/(?:\w+/)*(aclnn_\w+\.h)[">]', re.M)
_CALLED_FIRST = re.compile(rf"(?:必须先调用|第一段接口)\W{{0,3}}(aclnn[A-Za-z0-9_]+{PLAN})")
_PAGE_LINK = re.compile(
    r"\[`?(aclnn[A-Z][A-Za-z0-9]*|test_aclnn\w+)`?\]\(([^()\s#:]*aclnn[^()\s#/]*\.md)[#)]"
)
_NAMED_IN_CODE = re.compile(
    rf'(?:调用 ?|(?P<quote>"))(?P<name>aclnn[A-Z][A-Za-z0-9]*?)(?:{PLAN})? ?'
    r"(?:第[一二]段|接口|failed)"
)
_OPERATOR = re.compile(r"[A-Z][A-Za-z\d]+")
_CALLED_OPERATOR = re.compile(rf"方式调用 ?({_OPERATOR.pattern}) ?算子")
_CALLED = re.compile(r"(aclnn\w+) ?\(")
_ENTITY = re.compile(r"&(?:lt|gt|amp|quot);")


def check_title(recorder: Recorder, page: Page) -> None:
    """Report a title that names another operator than the page declares."""
    document, declared = page.document, {function.operator for function in page.functions}
    for heading in document.headings[:1] if declared else ():
        named, line = FUNCTION.findall(document.title(heading)), document.line(heading.start)
        faults = [
            (
                line,
                f"the title names {name}, but the page declares {' and '.join(sorted(declared))}",
            )
            for name in named
            if name not in declared and declared - {*named}
        ]
        if named:
            recorder.settle(line, "title", "page", Code.SIGNATURE_HEADING, faults[:1])


def check_named_phases(recorder: Recorder, page: Page) -> None:
    """Report an undeclared first phase in text such as "必须先调用aclnnXGetWorkspaceSize"."""
    document, declared = page.document, {function.prototype.name for function in page.functions}
    for named in _CALLED_FIRST.finditer(document.uncommented) if declared else ():
        if named[1] not in declared and document.audience(*named.span(1)):
            line = document.line(named.start(1))
            fault = line, f"the text names {named[1]}, which the page does not declare"
            recorder.settle(line, "prose", "page", Code.SIGNATURE_PROSE, [fault])


def check_links(recorder: Recorder, host: HostCode, path: Path, document: Document) -> None:
    """Report a link to another operator's source."""
    full, folder = document.uncommented, operator_folder(path)
    own = relative_path(folder, host.files.root)
    for link in _SOURCE_LINK.finditer(full):
        there, line = unquote(link[1]).strip("/"), document.line(link.start())
        # Its aclnn layer may lie with another operator.
        is_its = f"/{folder.name}/" in f"/{there}/" or (
            ".." not in there
            and _declares(host, host.files.root / there, path)
            and not _declares(host, folder, path)
        )
        faults = [] if is_its else [(line, f"the link leads to {there}, but the operator is {own}")]
        if document.audience(*link.span()) and folder != host.files.root:
            recorder.settle(line, "source link", "page", Code.SIGNATURE_LINK, faults)


def check_page_links(recorder: Recorder, host: HostCode, path: Path, document: Document) -> None:
    """Report a link that is labelled with one function, and leads to a page without it."""
    for link in _PAGE_LINK.finditer(document.uncommented):
        name, target = link[1], Path(os.path.normpath(path.parent / unquote(link[2])))
        text = host.files.text(target) if name not in FUNCTION.findall(target.name) else ""
        if text and name not in FUNCTION.findall(text) and document.audience(*link.span()):
            line = document.line(link.start())
            fault = [(line, f"the link says {name}, but leads to {target.name}")]
            recorder.settle(line, "link to a page", "page", Code.SIGNATURE_LINK, fault, name)


def check_operator_names(
    recorder: Recorder, host: HostCode, path: Path, document: Document
) -> None:
    """Report a README's title or "调用Name算子" that names an operator which its code does not."""
    folder = operator_folder(path)
    own = relative_path(folder, host.files.root)

    def is_other(name: str) -> bool:
        if folded(name) in folded(folder.name) or folded(folder.name) in folded(name):
            return False
        is_operator = COMPOUND.search(name) or host.files.named(definition_file(name))
        word = re.compile(rf"\b(?:aclnn)?{name}\b", re.IGNORECASE)
        code = (file for file in host.files.below(folder) if file.suffix in {".cpp", ".h"})
        return bool(is_operator) and not any(word.search(host.files.text(file)) for file in code)

    for heading in document.headings[:1]:
        title, line = document.title(heading), document.line(heading.start)
        if _OPERATOR.fullmatch(title) and is_other(title):
            fault = [(line, f"the title names {title}, but the operator is {own}")]
            recorder.settle(line, "title", "page", Code.SIGNATURE_HEADING, fault, title)
    for named in _CALLED_OPERATOR.finditer(document.uncommented):
        if is_other(name := named[1]) and document.audience(*named.span()):
            line = document.line(named.start())
            fault = [(line, f"the text calls {name}, but the operator is {own}")]
            recorder.settle(line, "prose", "page", Code.SIGNATURE_PROSE, fault, name)


def check_comments(recorder: Recorder, page: Page) -> None:
    """Report an operator that an example names in a comment or a message, and does not call."""
    document = page.document
    for block in document.of_kind(Kind.CODE) if page.functions else ():
        source = document.source(block.start, block.end)
        called = {_plain_operator(each) for each in _CALLED.findall(source)}
        for named in _NAMED_IN_CODE.finditer(source):
            name, line = named["name"], document.line(block.start + named.start("name"))
            plain = _plain_operator(name)
            is_called = any(plain in each or each in plain for each in called)
            if not is_called and document.audience_of(name, (block.start, block.end)):
                where = "message" if named["quote"] else "comment"
                fault = [(line, f"the {where} names {name}, which the example does not call")]
                recorder.settle(line, "example", "page", Code.SIGNATURE_PROSE, fault, "example")


def _plain_operator(function: str) -> str:
    return folded(function.removesuffix(PLAN)).replace("inplace", "")


def check_html_entities(recorder: Recorder, document: Document) -> None:
    """Report an HTML entity such as `&lt;` in a block of code, where it is shown as written."""
    for block in document.of_kind(Kind.CODE):
        source = document.source(block.start, block.end)
        is_markup = re.match(r"\W*(?:html|xml|markdown|md)\b", source, re.IGNORECASE)
        code = without_comments(source) if "&" in source and _ENTITY.search(source) else ""
        if (entity := _ENTITY.search(code)) and not is_markup:
            line = document.line(block.start) + code.count("\n", 0, entity.start())
            fault = line, f"the code has {entity[0]}, which readers see as it is written"
            recorder.settle(line, "example", "page", Code.SIGNATURE_EXAMPLE, [fault])


def check_includes(
    recorder: Recorder, host: HostCode, headers: Mapping[str, list[Path]], page: Page
) -> None:
    """Report an example that includes the wrong header for the page's function.

    A header that the repository lacks may be generated, or another repository's. It is wrong if it
    is meant for the page's own function, whose header has another name.
    """
    own = [
        header
        for function in page.functions
        if function.is_first_phase and function.calls
        for header in headers[function.prototype.name]
    ]
    document, declared = page.document, {function.operator for function in page.functions}
    for block in document.of_kind(Kind.CODE) if own else ():
        source = document.source(block.start, block.end)
        included = {match[1]: match.start(1) for match in INCLUDE.finditer(source)}
        called = {name.removesuffix(PLAN) for name in FUNCTION.findall(source)} if included else ()
        foreign = {name.lower() for name in called if name not in declared}
        for name, offset in included.items() if declared.intersection(called) else ():
            stem, line = name.removesuffix(".h"), document.line(block.start + offset)
            if paths := host.files.named(name):
                is_its = any(f in host.files.text(path) for path in paths for f in declared)
                fault = line, f"{name} does not declare the page's function; {own[0].name} does"
                faults = [fault] if len(included) == 1 and not is_its else []
                recorder.settle(line, f"header {name}", "header", Code.SIGNATURE_EXAMPLE, faults)
                continue
            is_alike = get_close_matches(stem[6:], [path.stem[6:] for path in own], cutoff=0.7)
            is_generated = host.files.named(f"{stem[6:]}_def.cpp") and len(included) > 1
            is_foreign = is_generated or stem.replace("_", "") in foreign
            if (is_alike or len(included) == 1) and not is_foreign:
                where = relative_path(own[0], host.files.root)
                fault = line, f"the repository has no {name}; the operator's header is {where}"
                recorder.settle(line, f"header {name}", "header", Code.SIGNATURE_EXAMPLE, [fault])


def _declares(host: HostCode, folder: Path, page: Path) -> bool:
    headers = (host.files.text(file) for file in host.files.below(folder) if file.match("aclnn*.h"))
    return any(name + PLAN in text for text in headers for name in FUNCTION.findall(page.stem))
