"""Names of parameters in a page's prose, which stay behind when a row is pasted from elsewhere."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence, Set

from sphinx_npu.audit.page.rows import MemberRow
from sphinx_npu.audit.page.wording import NAME
from sphinx_npu.filter.draft import Range
from sphinx_npu.filter.scan.blocks import Kind
from sphinx_npu.findings import Code, did_you_mean
from sphinx_npu.ledger import Recorder
from sphinx_npu.markdown.document import Document
from sphinx_npu.ops import dtypes
from sphinx_npu.source.declarations import folded
from sphinx_npu.source.host.conventions import plain_name
from sphinx_npu.source.spelling import is_typo

_WORD = r"(?<![\w.\[(])[a-z][A-Za-z0-9_]+(?![\w.\[(])"
_NAMES = rf"(?P<names>{_WORD}(?:\s*(?:[、,]|或者?|[和与及]|, (?:or|and)|or|and)\s*{_WORD})*)"
_PROPERTY = r"(?:数据类型|数据格式|shape|dtype|维度)"
_REFERENCES = [
    re.compile(pattern, re.ASCII)
    for pattern in (
        rf"[与和跟同](?:入参|输入|输出|参数)?\s*{_NAMES}\s*的?(?:{_PROPERTY}|(?:保持)?(?:一致|相同))",
        rf"(?:入参|出参)\s*{_NAMES}",
        # Before a plain word, 输入 may as well describe it.
        r"(?:输入|输出)\s*(?P<names>[a-z]+[A-Z][A-Za-z0-9]*)(?=的)",
        r"(?:输入|输出) ?(?P<names>[xy]) ?的(?:数据类型|shape)",
        rf"(?:^|[,。;\n]|传入的|参数){_NAMES}\s*(?:的(?:数据类型|数据格式)|[是为]空指针)",
        rf"(?:输入|输出|[、和与] ?){_NAMES} ?(?:的?(?:数据类型|shape)|(?:保持)?(?:一致|相同))",
        rf"(?:^|[\u4e00-\u9fff,。;:\n]){_NAMES}(?:的(?:数据类型|shape|最后|第))",
        r"(?<![\w.])(?P<names>[a-z]\w+)\.shape\b",
        rf"\b(?:same as|consistent with) (?:that of |those of )?{_NAMES}(?=[.,;\n]|$)",
        rf"\b(?:data types? of|passed) {_NAMES} (?:is|are|must)\b",
    )
]
_FORMULA = re.compile(
    r"\$\$.*?\$\$|\$[^$\n]+\$|公式[^。<\n|]*|\b[a-z]\w*(?=表示|代表|=)", re.DOTALL | re.ASCII
)
_SYMBOL = re.compile(r"公式中的? ?[“\"]?([A-Za-z][A-Za-z0-9_]*)[”\"]?(?=[,。;\n]|$)")
_CONSTRAINTS = re.compile("约束|限制|constraint|restriction", re.IGNORECASE)
_COMPARED = re.compile(
    rf"(?:^|[,。;\n|>]) ?(?P<before>[^,。;\n|>与和]{{1,30}})[与和] ?(?P<other>{NAME})"
    r"(?P<aspect>[^,。;\n|<与和、]{0,12}?)(?:保持)?(?:一致|相同|相等|满足)"
)
_DIRECTED = re.compile(
    r"(?<![作为和与或/、])(输入|输出) ?`?([a-z]\w*)`?的(?:数据|shape|维度)", re.ASCII
)
_RANKS, _FORMATS = re.compile(r"\d(?:[-~、,]\d)+"), re.compile(r"(?:N[CDHWLZ]+、?)+")
_MATH = re.compile(r"\$\$.*?\$\$", re.DOTALL)
_FENCED = re.compile(r"```.*?```", re.DOTALL)
#: A word beside Chinese text, and not one of an English phrase.
_BESIDE_CHINESE = re.compile(
    r"[\u4e00-\u9fff、，][`$]?([a-z]\w{4,}+)(?! [a-z])"
    r"|(?<![a-z] )\b([a-z]\w{4,}+)[`$]?(?=[\u4e00-\u9fff])",
    re.ASCII,
)
_COMMON = re.compile(
    r"(?:dtype|format|tensor|tensorlist|size|dim|input|output)s?|.*shape|acl.*|width|height|batch"
    r"|broadcast|scalar|null|nullptr|true|false|and|or|the|it|rank|view|storage"
)
#: Where another function or operator is named, its parameters may be.
_OF_ANOTHER = re.compile("aclnn|对应参数")
_OF_OPERATOR = re.compile(r"[A-Z][a-z]+[A-Z]\w*的输[入出]", re.ASCII)


def check_references(
    recorder: Recorder, document: Document, spans: Iterable[Range], parameters: Set[str]
) -> None:
    """Report names in the text that are used as parameters and are none.

    `spans` are rows that describe parameters or errors, or paragraphs that limit them.
    """
    known = {plain_name(name) for name in parameters}
    symbols: set[str] | None = None
    for span in dict.fromkeys(spans):
        for name in dict.fromkeys(_references(document.words(span))):
            plain = plain_name(name)
            if (
                _COMMON.fullmatch(plain)
                or dtypes.lookup(name)
                or any(_is_form(plain, k) for k in known)
            ):
                continue
            if symbols is None:
                formulas = "\n".join(_FORMULA.findall(document.draft.full)).replace("\\_", "_")
                symbols = set(map(plain_name, re.findall(NAME, formulas)))
                # Rows are pasted from aclnn pages, so a formula alone does not excuse `self`.
                symbols -= {"self"} - {*_SYMBOL.findall(document.words((0, span[1])))}
            at = re.search(rf"\b{name}\b", document.source(*span), re.ASCII)
            if plain not in symbols and at and document.audience_of(name, span):
                line = document.line(span[0] + at.start())
                message = (
                    f"the text names {name}, which is no parameter{did_you_mean(name, parameters)}"
                )
                fault = [(line, message)]
                recorder.settle(line, "prose", "page", Code.SIGNATURE_PROSE, fault, "other names")


def constraints(document: Document, rows: Sequence[MemberRow]) -> Iterator[Range]:
    """Yield the paragraphs and cells below the table, under a heading such as `约束说明`."""
    spans = [(block.start, block.end) for block in document.of_kind(Kind.PARAGRAPH)]
    spans += [
        cell for table in document.tables for row in table.rows for cell in row.cells.values()
    ]
    for start, end in spans:
        if start > rows[-1].span[1] and document.is_under(start, _CONSTRAINTS):
            yield start, end


def with_its_block(document: Document, span: Range) -> Range:
    """Widen a span to the code block around it, since older pages list their errors in one."""
    around = (b for b in document.of_kind(Kind.CODE) if b.start <= span[0] < b.end)
    return next(((block.start, block.end) for block in around), span)


def check_comparisons(recorder: Recorder, document: Document, rows: Sequence[MemberRow]) -> None:
    """Report a row that compares its parameter with itself, as in "x的shape与x一致"."""
    names = {row.name for row in rows}
    for row in rows:
        for found in _COMPARED.finditer(document.words(row.span)):
            subjects = names.intersection(re.findall(NAME, found["before"]))
            if found["other"] == row.name and subjects <= {row.name} and _is_alike(found, subjects):
                fault = [(row.line, f"the row of {row.name} compares it with itself")]
                recorder.settle(row.line, "prose", "page", Code.SIGNATURE_PROSE, fault)


def _is_alike(comparison: re.Match[str], subjects: Set[str]) -> bool:
    """Whether both sides are about the same thing, and not two axes of one tensor."""
    aspect = comparison["aspect"].removeprefix("的")
    is_whole = re.fullmatch(rf"{_PROPERTY}?", aspect)
    if subjects:
        return bool(aspect) and aspect in comparison["before"]
    return bool(
        is_whole and re.fullmatch(rf"{_PROPERTY}(?:需要?|必须|要|可以)?", comparison["before"])
    )


def check_directions(recorder: Recorder, document: Document, rows: Sequence[MemberRow]) -> None:
    """Report text that calls an output an input, as in "输入out的shape", or the reverse."""
    for found in _DIRECTED.finditer(document.uncommented):
        word, name = found.groups()
        own = [row for row in rows if _is_form(name, row.name)]
        is_wrong = all(row.is_output if word == "输入" else row.is_input for row in own)
        if own and own[0].name == name and is_wrong and document.audience(*found.span()):
            line = document.line(found.start())
            message = (
                f"the text has {word}{name}, but line {own[0].line} gives it as {own[0].direction}"
            )
            recorder.settle(line, "prose", "page", Code.SIGNATURE_PROSE, [(line, message)], name)


def check_cells(recorder: Recorder, document: Document, rows: Sequence[MemberRow]) -> None:
    """Report shifted cells: a rank in the column of formats, or a format in that of ranks."""
    for row in (each for each in rows if each.format_cell != each.shape_cell):
        format_, shape = document.words(row.format_cell), document.words(row.shape_cell)
        if _RANKS.fullmatch(format_):
            message = f"the table gives {format_} as the format of {row.name}"
        elif _FORMATS.fullmatch(shape) and row.format_cell and not _FORMATS.search(format_):
            message = f"the table gives {shape} as the shape of {row.name}"
        else:
            continue
        recorder.settle(
            row.line, "cells", "page", Code.SIGNATURE_TABLE, [(row.line, message)], "cells"
        )


def check_symbols(recorder: Recorder, document: Document, rows: Sequence[MemberRow]) -> None:
    """Report a row that names a symbol, as in "公式中的x", which the formulas above it lack."""
    above = document.draft.full[: min(row.span[0] for row in rows)]
    if "$$" not in above:
        return
    above = _FENCED.sub("", above)
    symbols = re.sub(r"[\\_{}\s]|text|mathrm", "", above).lower()
    # A formula may shorten a name, as `g` for `gamma`.
    formulas = re.sub(r"_(?:\{[^{}]*\}|\w\b)", "", " ".join(_MATH.findall(above))).lower()
    starts = tuple(re.findall(r"(?<![\\a-z])[a-z]+", formulas))
    named = {row: found[1] for row in rows if (found := _SYMBOL.search(document.words(row.span)))}
    for row, symbol in named.items():
        others = (other for other, its in named.items() if (other.name, its) == (symbol, row.name))
        if plain_name(symbol) not in symbols and not symbol.lower().startswith(starts):
            message = f"the text names {symbol} in the formula, which has no such symbol"
        elif symbol != row.name and any(others):
            message = f"{row.name} is called the formula's {symbol}, and {symbol} its {row.name}"
        else:
            continue
        if document.audience_of(symbol, row.span):
            fault = [(row.line, message)]
            recorder.settle(row.line, "prose", "page", Code.SIGNATURE_PROSE, fault, "formula")


def check_typos(recorder: Recorder, document: Document, parameters: Set[str]) -> None:
    """Report a word in Chinese text that is one letter away from a parameter, and in no code."""
    text = document.draft.full
    for word in _BESIDE_CHINESE.finditer(text):
        name = word[1] or word[2]
        meant = name not in parameters and next((p for p in parameters if is_typo(name, p)), "")
        if not meant or not document.audience(*word.span()):
            continue
        elsewhere = " ".join([text.partition("\n")[0].lower(), *_FENCED.findall(text), *parameters])
        if name not in elsewhere and folded(name) != folded(meant):
            line = document.line(word.start())
            fault = [(line, f"the text names {name}, which is no parameter; did you mean {meant}?")]
            recorder.settle(line, "prose", "page", Code.SIGNATURE_PROSE, fault, name)


def _references(text: str) -> Iterator[str]:
    if len(text) >= 5000 or _OF_OPERATOR.match(text):
        return
    own = "".join(each for each in re.split(r"(?<=[。\n])", text) if not _OF_ANOTHER.search(each))
    for pattern in _REFERENCES:
        for reference in pattern.finditer(own):
            yield from re.findall(r"\b[a-z]\w*", reference["names"], re.ASCII)


def _is_form(word: str, parameter: str) -> bool:
    """Return whether a word is a usual variant of a parameter's name.

    Prose shortens `indicesList` and `epsilon`, and calls `x1` and `x2` together `x`.
    """
    endings = r"|s|\d|list|tensor|in|out|output|optional|ref|value"
    pairs = (word, parameter), (parameter, word)
    is_short = len(word) == 3 and parameter.startswith(word)
    return is_short or any(b.startswith(a) and re.fullmatch(endings, b[len(a) :]) for a, b in pairs)
