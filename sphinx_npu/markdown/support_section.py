"""Find a page's support sections, such as `产品支持情况`, and what they say of each product."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from sphinx_npu.findings import Fault
from sphinx_npu.markdown.document import Document, words
from sphinx_npu.markdown.headings import headings_of
from sphinx_npu.markdown.support_statements import Statement, Unclear, is_supported, read_statements
from sphinx_npu.products.catalog import Catalog
from sphinx_npu.products.declaration import STATEMENT
from sphinx_npu.products.spellings import BRAND
from sphinx_npu.products.target import Target

_NOUN = r"(?:产品|芯片|硬件|设备|平台|型号|(?:AI ?)?处理器|NPU|SoC)"
_ENGLISH = r"(?:AI )?(?:product|hardware|device|chip|platform|processor|SoC|NPU)"
HEADING = re.compile(
    rf"(?<![多跨]){_NOUN}支持(?!表说明)(?:情况|度|列表|范围|说明|矩阵|表|状态|性)*"
    r"(?![\u4e00-\u9fff\w])"
    rf"|(?<![不未])(?:支持|适用)的? ?(?:昇腾 ?)?{_NOUN}+(?:系列|列表|范围|版本)?(?![^\W与和及])"
    rf"|(?<![\w-]){_ENGLISH} support\b(?! table notes)"
    rf"|(?<!not )\b(?:supported|applicable) {_ENGLISH}",
    re.IGNORECASE,
)
#: Far quicker to look for than `HEADING`.
_MAY_STATE = re.compile("支持|适用|[Ss]upport|SUPPORT|pplicable|PPLICABLE|√")
#: A line that serves as a heading: bold, in a tag, underlined, or with a colon.
_LABEL = re.compile(
    r"^(?P<bullet>[ \t]*[-*+] )?(?=\*\*|<[bhs]|.*[:：]\s*$|.*\n[-=~^]{3})"
    r"(?P<title>[^\n#|]{2,60})$(?:\n[-=~^]{3,}\s*$)?",
    re.MULTILINE,
)
_NEXT_LABEL = re.compile(r"^(?:#{1,6} |\*\*.*\*\*\W*$|<h\d|.+\n[-=~^]{3,}\s*$)", re.MULTILINE)
_LIST_LABEL = re.compile(r"[-*+] .*[:：]\W*$", re.MULTILINE)
_ID = re.compile(r" id\d+(?= -->)")
_ADDRESS = re.compile(r'(?<=<a name=")[\w-]+|(?<=<a id=")[\w-]+|(?<=<!-- @ref: )[^\s<>]+(?= -->)')
_FENCE = re.compile(r"^[ \t]*(?:```|~~~)", re.MULTILINE)
_STATEMENT_LINE = re.compile(rf"^{STATEMENT}$", re.IGNORECASE | re.MULTILINE)
#: Other software has such a section too, which lists operating systems.
_PLATFORMS = re.compile("平台|platform", re.IGNORECASE)
_HOW = "write a line such as `- NAME：支持` for each product"


class SupportSection(NamedTuple):
    """Where a support section stands in a page."""

    start: int
    #: Where its heading ends.
    body: int
    end: int
    #: False for a label among other sections, which may speak for any part of the page.
    is_readable: bool = True


class StatedSupport(NamedTuple):
    """What one support section says of each product, and what of it we could not read."""

    #: A product that is not named is absent.
    stated: dict[str, bool]
    unread: list[Fault]


def support_of(text: str, catalog: Catalog) -> dict[str, bool] | None:
    """Return whether a page supports each product that it names. None if it states nothing."""
    stated: dict[str, bool] = {}
    for start, _, end, is_readable in sections_of(text):
        own = _read(text[start:end], catalog).stated if is_readable else {}
        stated |= {product: stated.get(product) or has for product, has in own.items()}
    return stated or None


def unread_in(text: str, catalog: Catalog, *, is_markdown: bool) -> Iterator[Fault]:
    """Yield a fault for each support section, or product in one, that we cannot read."""
    sections = sections_of(text)
    for start, body, end, is_readable in sections:
        line = text.count("\n", 0, start) + 1
        is_doubtful = not (is_readable and is_markdown) or _may_mean_more(text[start:body])
        if is_doubtful and not (BRAND.search(text, body, end) or catalog.named_in(text[body:end])):
            continue
        if not is_readable and _is_aside(text, start):
            continue
        if not is_markdown:
            yield Fault(line, "a support section is read only in Markdown")
        elif not is_readable:
            yield Fault(line, "this support section has no heading; give it one, with `#`")
        else:
            found = _read(text[start:end], catalog).unread
            yield from (each._replace(line=each.line + line - 1) for each in found)
    for row in _STATEMENT_LINE.finditer(text) if not sections and _MAY_STATE.search(text) else ():
        if catalog.is_product_list(words(row["name"])) and not _is_in_fence(text, row.start()):
            message = "this states support outside a support section, such as `## 产品支持情况`"
            if not _is_aside(text, row.start()):
                yield Fault(text.count("\n", 0, row.start()) + 1, message)
            return


def _may_mean_more(heading: str) -> bool:
    """Return whether a heading may be about something else, as `Adding new chip support` is."""
    others = re.findall(r"[A-Za-z]{2,}", HEADING.sub("", re.sub(r"<[^<>]*>", "", heading)))
    return bool(others[1:] or _PLATFORMS.search(heading))


def _is_aside(text: str, offset: int) -> bool:
    """Return whether a line is in a list far down a page, and so speaks of only one point."""
    is_in_list = text.startswith((" ", "\t"), offset) or _LIST_LABEL.match(text, offset)
    return bool(is_in_list) and sum(each.start < offset for each in headings_of(text)) > 3


@lru_cache(maxsize=1 << 13)  # Every page is asked for the published products, and again later.
def sections_of(text: str) -> list[SupportSection]:
    """Find a page's support sections, without parsing it."""
    if not _MAY_STATE.search(text):
        return []
    headings, found = list(headings_of(text)), list[SupportSection]()
    for index, (start, level, title) in enumerate(headings):
        if HEADING.search(title) and not (found and start < found[-1].end):
            end = next((h.start for h in headings[index + 1 :] if h.level <= level), len(text))
            found.append(SupportSection(start, text.index(title, start) + len(title), end))
    labels = [
        label
        for label in _LABEL.finditer(text)
        if _MAY_STATE.search(label["title"]) and _is_support_label(label["title"])
        if not any(each.start <= label.start() < each.end for each in found)
        if not _is_in_fence(text, label.start())
    ]
    for label in labels:
        following = _NEXT_LABEL.search(text, label.end())
        is_under_title = all(each.start > label.start() for each in headings[1:])
        is_own = is_under_title and len(found) + len(labels) == 1 and not label["bullet"]
        found.append(
            SupportSection(*label.span(), following.start() if following else len(text), is_own)
        )
    return found


def _is_support_label(line: str) -> bool:
    title = re.sub(r"<[^<>]*>", "", words(line)).strip(" :")
    return bool(HEADING.fullmatch(title) or HEADING.fullmatch(title.removesuffix("s")))


def _is_in_fence(text: str, offset: int) -> bool:
    return len(_FENCE.findall(text, 0, offset)) % 2 == 1


def _read(section: str, catalog: Catalog) -> StatedSupport:
    """Read one section. Its ids and anchors are made alike first, so that pages share a result."""
    numbers: dict[str, int] = {}
    section = _ID.sub(lambda id_: f" id{numbers.setdefault(id_[0], len(numbers) + 1)}", section)
    return _read_once(_ADDRESS.sub("a", section), catalog)


@lru_cache(maxsize=1024)
def _read_once(section: str, catalog: Catalog) -> StatedSupport:
    document = Document(section, Target(catalog).each_product())
    found, stated = _entries(document), read_support(document)
    unclear = (each for each in found if isinstance(each, Unclear))
    # Further words on a product that has its line are a remark.
    unread = [
        Fault(document.line(each.offset), each.message, cause=each.cause)
        for each in unclear
        if not (each.products and stated.keys() >= {*each.products})
    ]
    if not found:
        unread = [Fault(1, f"this support section states no product that is known; {_HOW}")]
    return StatedSupport(stated, unread)


def read_support(document: Document) -> dict[str, bool]:
    """Return whether a page supports each product that it names. Any line that says yes wins."""
    support: dict[str, bool] = {}
    for products, verdict, _ in statements(document):
        for product in products:
            support[product] = support.get(product, False) or is_supported(verdict)
    return support


def support_lines(document: Document) -> dict[str, int]:
    """Return the line on which the support sections first name each product."""
    named = [(p, offset) for products, _, offset in statements(document) for p in products]
    return {product: document.line(offset) for product, offset in reversed(named)}


def statements(document: Document) -> list[Statement]:
    """Return each item, row or line of the page's support sections that is understood."""
    return [each for each in _entries(document) if isinstance(each, Statement)]


@lru_cache(maxsize=2)  # Several checks of one page ask.
def _entries(document: Document) -> list[Statement | Unclear]:
    sections = (each for each in sections_of(document.draft.text) if each.is_readable)
    return [entry for each in sections for entry in read_statements(document, each.body, each.end)]
