"""Names of parameters in a page's prose, which stay behind when a row is pasted from elsewhere."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Set

from sphinx_npu.audit.page.wording import NAME
from sphinx_npu.filter.draft import Range
from sphinx_npu.findings import Code, did_you_mean
from sphinx_npu.ledger import Recorder
from sphinx_npu.markdown.document import Document
from sphinx_npu.ops import dtypes
from sphinx_npu.source.host.definitions import plain_name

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
        rf"(?:^|[,。;\n]|传入的|参数){_NAMES}\s*(?:的(?:数据类型|数据格式)|[是为]空指针)",
        rf"\b(?:same as|consistent with) (?:that of |those of )?{_NAMES}(?=[.,;\n]|$)",
        rf"\b(?:data types? of|passed) {_NAMES} (?:is|are|must)\b",
    )
]
_FORMULA = re.compile(
    r"\$\$.*?\$\$|\$[^$\n]+\$|公式[^。<\n|]*|\b[a-z]\w*(?=表示|代表|=)", re.DOTALL | re.ASCII
)
_COMMON = {"shape", "dtype", "format", "tensor", "tensors", "tensorlist", "size", "dim", "dims"}
_COMMON |= {
    "width",
    "height",
    "input",
    "inputs",
    "output",
    "outputs",
    "batch",
    "and",
    "or",
    "the",
    "it",
    "rank",
}


def check_prose(
    recorder: Recorder, document: Document, spans: Iterable[Range], parameters: Set[str]
) -> None:
    """`spans` are the rows that describe parameters and errors."""
    known = {plain_name(name) for name in parameters}
    symbols: set[str] | None = None
    for span in spans:
        for name in dict.fromkeys(_references(document.words(span))):
            plain = plain_name(name)
            if (
                plain in _COMMON
                or plain.startswith("acl")
                or dtypes.lookup(name)
                or any(_is_form(plain, k) for k in known)
            ):
                continue
            if symbols is None:
                formulas = "\n".join(_FORMULA.findall(document.draft.full)).replace("\\_", "_")
                symbols = set(map(plain_name, re.findall(NAME, formulas)))
            at = re.search(rf"\b{name}\b", document.source(*span), re.ASCII)
            if plain not in symbols and at and document.audience(*span):
                line = document.line(span[0] + at.start())
                message = (
                    f"the text names {name}, which is no parameter{did_you_mean(name, parameters)}"
                )
                recorder.settle(line, "prose", "page", Code.SIGNATURE_PROSE, [(line, message)])


def _references(text: str) -> Iterator[str]:
    # Where another function is named, its parameters may be.
    text = (
        re.sub(r"[^。\n]*aclnn[^。\n]*", "", text) if "aclnn" in text and len(text) < 5000 else text
    )
    for pattern in _REFERENCES if len(text) < 5000 else ():
        for reference in pattern.finditer(text):
            yield from re.findall(_WORD, reference["names"], re.ASCII)


def _is_form(word: str, parameter: str) -> bool:
    """Prose shortens `indicesList` to `indices`, and calls `x1` and `x2` together `x`."""
    endings = r"|s|\d|list|tensor|in|out|output|optional|ref|value"
    pairs = (word, parameter), (parameter, word)
    return any(b.startswith(a) and re.fullmatch(endings, b[len(a) :]) for a, b in pairs)
