"""Read what a row's sentences say of empty tensors, of other tensors, and of a number's values."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache

from sphinx_npu.audit.page.wording import NAME
from sphinx_npu.markdown.document import words
from sphinx_npu.source.host.definitions import literal

_SENTENCE_END = re.compile(r"[。;\n]|\.(?:\s|$)")
_CONDITION = re.compile(
    r"[当若]|如果|时(?!间)|场景|模式下|情况|否则|\b(?:when|if)\b|Atlas|Ascend|Kirin|昇腾", re.I
)
_EMPTY = re.compile(
    r"支持空tensor|empty tensors? (?:is|are) supported|supports? empty tensors?", re.I
)
_OTHERS = rf"(?:入参|参数|输入)?\s*(?P<others>{NAME}(?:\s*[、和与]\s*{NAME})*)\s*"
_MUST = "(?:需要?|必须|应该?|要求?)?"
_RELATIONS = {
    "broadcast": rf"shape{_MUST}[与和]{_OTHERS}(?:的shape)?{_MUST}满足\s*broadcast",
    "shape": rf"shape{_MUST}[与和]{_OTHERS}(?:的shape)?{_MUST}(?:保持)?(?:一致|相同)(?:,|$)",
    "dtype": rf"数据类型{_MUST}[与和]{_OTHERS}(?:的数据类型)?{_MUST}(?:保持)?(?:一致|相同)(?:,|$)",
    "promotion": rf"数据类型{_MUST}[与和]{_OTHERS}(?:的数据类型)?{_MUST}满足(?:数据类型)?互?推导",
}
_NAMES = rf"(?:输入|参数|传入的)*\s*(?P<names>{NAME}(?:\s*[、和与或]\s*{NAME})*)\s*"
_FAILS = "(?:不满足|不符合|无法做?|不能做?)可?"
_ERRORS = {
    "broadcast": rf"{_NAMES}的?\s*(?:shape|维度关系)?\s*{_FAILS}\s*broadcast\s*(?:[规原]则|关系)?",
    "promotion": rf"{_NAMES}(?:的数据类型)?{_FAILS}(?:数据类型)?互?推导(?:规则|关系)?",
    "empty": rf"{_NAMES}[为是]空\s*tensor",
}
_SAME_TYPE = re.compile(
    r"(?=.*(?:类型|type))(?=.*(?:一致|[相不]同|同[a-z]|一样|推导|转换|匹配|same|match|consistent))",
    re.I,
)
_NO_PROMOTION = re.compile(r"不(?:支持|允许|进行|做)[^。;\n]*(?:推导|混合|混用)")
_NUMBER = r"-?\d+(?:\.\d+)?(?:e-?\d+)?"
_VALUE = rf"(?:{_NUMBER}|[\"“'][\w-]+[\"”'])"
_LEAD = r"(?:^|,)\s*(?:当前|目前)?[仅只]?"
_RANGE = re.compile(
    rf"{_LEAD}(?:取值|数值|值)?(?:范围|区间)[为是在:]?\s*"
    rf"(?P<opens>[\[(])\s*(?P<least>{_NUMBER})\s*,\s*(?P<most>{_NUMBER})\s*(?P<closes>[\])])"
    r"(?:之间|内)?(?:$|,默认)"
)
_FRACTION = re.compile(r"[1-9]\d*/\d+(?:\(\d|$)")
_ITEM = rf"{_VALUE}(?:\([^()]*\))?"
_SET = re.compile(
    rf"{_LEAD}(?:支持(?:取值|传入|配置)?|(?:可选)?取值(?:范围|[仅只]?支持)?|可选值)[为是:]?\s*\{{?"
    rf"(?P<values>{_ITEM}(?:\s*(?:[、,/|和与或]|或者)\s*{_ITEM})*)\}}?(?:.种|模式)?(?:$|,(?!\s*[\d-]))"
)


def _text(source: str) -> str:
    """Return the words of a row, with a line for each cell."""
    between = r"(?<!\\)\|" if source.count("|") > 3 else r"\Z"
    return words(re.sub(r"</?t[dr]\b[^>]*>" if "</td>" in source else between, "<br>", source))


@lru_cache(maxsize=64)  # Most rows read alike for each product.
def plain_sentences(source: str) -> list[str]:
    """Return the sentences of a row that hold without a condition."""
    sentences = map(str.strip, _SENTENCE_END.split(_text(source)))
    kept = []
    for sentence in sentences:
        if not _CONDITION.search(sentence.replace("当前", "")):
            kept.append(sentence)
        elif sentence.endswith(":"):  # The cases follow.
            break
    return kept


def takes_empty(sentences: list[str]) -> bool:
    """Return whether one sentence allows an empty tensor, and no other speaks of one."""
    said = [each for each in sentences if re.search("空tensor|empty tensor", each, re.IGNORECASE)]
    return len(said) == 1 and bool(_EMPTY.fullmatch(said[0]))


def relations(sentences: list[str]) -> Iterator[tuple[str, str]]:
    """Yield each stated relation to another parameter, as its kind and that parameter's name."""
    # One that refers to the page's constraints may be limited there.
    for sentence in (s for s in sentences if ("与" in s or "和" in s) and "约束" not in s):
        for kind, pattern in _RELATIONS.items():
            if found := re.search(rf"(?:^|,|且)\s*{pattern}", sentence, re.IGNORECASE):
                yield from ((kind, name) for name in re.findall(NAME, found["others"]))


def errors(text: str) -> Iterator[tuple[str, list[str]]]:
    """Yield what a row of the table of errors refuses, as a kind and the parameters' names."""
    for sentence in plain_sentences(text):
        for kind, pattern in _ERRORS.items():
            if found := re.fullmatch(pattern, sentence, re.IGNORECASE):
                yield kind, re.findall(NAME, found["names"])


@lru_cache(maxsize=64)
def dtype_relations(source: str) -> list[set[str]]:
    """Return the names in each sentence that relates dtypes in any way."""
    sentences = filter(_SAME_TYPE.match, _SENTENCE_END.split(_text(source)))
    return [{*re.findall(NAME, sentence)} for sentence in sentences]


@lru_cache(maxsize=4)
def limits_promotion(source: str) -> bool:
    """Return whether a page rules out some mixtures of dtypes, in words."""
    return bool(_NO_PROMOTION.search(source))


def offered_values(sentences: list[str]) -> list[float | str]:
    """Return the values that sentences offer: a set's items, or a range's closed ends."""
    texts = []
    # "It is 0 or 1. Only 0 is supported so far."
    for sentence in [each for each in sentences if re.search("[仅只]|不支持", each)] or sentences:
        if found := _RANGE.search(sentence):
            texts += [found["least"]] * (found["opens"] == "[")
            texts += [found["most"]] * (found["closes"] == "]")
        elif (found := _SET.search(sentence)) and not _FRACTION.match(found["values"]):
            texts += re.findall(_VALUE, re.sub(r"\([^()]*\)", "", found["values"]))
    return [value for value in map(literal, dict.fromkeys(texts)) if value is not None]
