"""Findings, hints and the reasons of verdicts in the reader's language.

They are made, cached and compared in English, and translated by their form when they are shown.
locales/zh_CN/messages.toml has the forms, and says how to write one.
"""

from __future__ import annotations

import gettext
import re
import tomllib
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple, TypeAlias

Translate: TypeAlias = Callable[[str], str]
LOCALES = Path(__file__).with_name("locales")
LANGUAGES = "zh", "en"

_NAMES, _NUMBER, _PHRASE, _FOREIGN = "{}", "{#}", "{*}", "{=}"
_PATTERNS = {_NAMES: r"(?:[^ ]+, )*[^ ]+", _NUMBER: r"\d+", _PHRASE: ".+?", _FOREIGN: ".*?"}
_GAP = re.compile(r"(\{[#*=]?\})")
_FIELD = re.compile(r"( ?)\{(\d?)\}( ?)")
_WORD = re.compile(r"\b[A-Za-z]{2,}\b(?!\(s\))")
#: A space that parts words, and not the items of a list.
_SPACE = re.compile(r"(?<!,) ")
_CHINESE = re.compile("[\u3000-\u9fff\uff00-\uffef]")
_QUOTED = re.compile(
    r"""
    `[^`]*` | <!--[^<>]*--> | (?<!\w)(['"])(?:(?!\1)[^\\]|\\.)*\1(?!\w)
    | (?<=\w)\([^()]*\)  # A call's arguments
    | \b(?:\w+,[ ]){8,}(?=\w+,[ ])  # Most of a long list
    """,
    re.VERBOSE,
)
#: Characters for private use stand for quoted parts while a message is translated.
_KEPT, _FIRST_KEPT = re.compile("[\U000f0000-\U000ffffd]"), 0xF0000
#: None of our clauses is longer, and the time to match one grows quickly with its length.
_MAX_WORDS, _MAX_LENGTH = 80, 2000
_LOGGED = re.compile(r"(.*?:\d+: (?:WARNING: |ERROR: )?)(.*)( \[npu\.[\w-]+\])", re.DOTALL)


def translator(language: str) -> Translate:
    """For the labels in sphinx_npu.po."""
    return gettext.translation("sphinx_npu", LOCALES, [language], fallback=True).gettext


def locale_language() -> str:
    """The one of `LANGUAGES` that LANGUAGE, LC_ALL, LC_MESSAGES or LANG asks for."""
    return "zh" if gettext.find("sphinx_npu", str(LOCALES)) else "en"


def translated(message: str, language: str) -> str:
    """The message in a language such as `zh` or `zh_CN`. A part that has no form stays English."""
    if not language.lower().startswith("zh") or _KEPT.search(message):
        return message
    catalog, quoted = _catalog(), list[str]()
    if message in catalog.sentences:
        return catalog.sentences[message]

    def set_aside(quote: re.Match[str]) -> str:
        """What a message quotes is the page's or the code's, and is never taken for our words."""
        if quote[0] in catalog.quotes:
            return quote[0]
        quoted.append(quote[0])
        return chr(_FIRST_KEPT + len(quoted) - 1)

    text = ""
    for clause in _QUOTED.sub(set_aside, message).split("; "):
        chinese = _chinese(clause).text
        text += ("; " if chinese == clause else "；") * bool(text) + chinese
    return _KEPT.sub(lambda kept: quoted[ord(kept[0]) - _FIRST_KEPT], text)


def translated_log(line: str, language: str) -> str:
    """The same for `path:line: message [npu.code]`. Any other line stays as it is."""
    parts = _LOGGED.fullmatch(line)
    return f"{parts[1]}{translated(parts[2], language)}{parts[3]}" if parts else line


class _Translation(NamedTuple):
    text: str
    #: How many spaces between words no form accounts for.
    left: int


@dataclass(frozen=True)
class _Form:
    english: str
    chinese: str

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        gaps = dict(_PATTERNS)
        # A path may have spaces. But with those, a form as short as "{} is {}" would fit anything.
        if len(_WORD.findall(self.english)) > 2:
            gaps[_NAMES] += "|.+?"
        parts = (f"({gaps[p]})" if p in gaps else re.escape(p) for p in _GAP.split(self.english))
        return re.compile("".join(parts).replace(r"\(s\)", "s?"), re.DOTALL)

    def apply(self, text: str) -> _Translation | None:
        """Translate a text by this form, if it fits."""
        if not (found := self.pattern.fullmatch(text)):
            return None
        values = found.groups()
        parts = [
            _chinese(value) if gap == _PHRASE else _kept(value, is_foreign=gap == _FOREIGN)
            for gap, value in zip(_GAP.findall(self.english), values, strict=True)
        ]
        left = sum(part.left for part in parts)
        # A form of mere punctuation gains nothing by cutting up text that is not ours.
        if not any(map(str.isalpha, self.english)):
            if values == tuple(part.text for part in parts):
                return None
            left += bool(left)
        in_order = iter(range(len(parts)))

        def field(match: re.Match[str]) -> str:
            index = int(match[2] or next(in_order))
            part, before, after = parts[index].text, match[1], match[3]
            if part != values[index]:  # No space stands between Chinese words.
                before *= not _CHINESE.match(part[0])
                after *= not _CHINESE.match(part[-1])
            return f"{before}{part}{after}"

        return _Translation(_FIELD.sub(field, self.chinese), left)


class _Catalog:
    def __init__(self, entries: dict[str, str]) -> None:
        self.sentences = {key: text for key, text in entries.items() if not _GAP.search(key)}
        #: The quoted parts that are ours, such as a command. A marker is most often the page's.
        quotes = (quote[0] for key in entries for quote in _QUOTED.finditer(key))
        self.quotes = {quote for quote in quotes if not quote.startswith("<!--")}
        #: The rules of built-in kernels are among the labels, since their entries show them.
        self.label = translator("zh_CN")
        self._by_word: dict[str, list[tuple[int, _Form]]] = defaultdict(list)
        forms = (key for key in entries if key not in self.sentences)
        for rank, key in enumerate(sorted(forms, key=lambda key: -len(_GAP.sub("", key)))):
            word = max(_WORD.findall(key), key=len, default="")
            self._by_word[word].append((rank, _Form(key, entries[key])))

    def readings(self, text: str) -> Iterator[_Translation]:
        """What each form that fits makes of it, the longest form first."""
        words = self._by_word.keys() & {"", *_WORD.findall(text)}
        for _, form in sorted(each for word in words for each in self._by_word[word]):
            if reading := form.apply(text):
                yield reading


@cache
def _catalog() -> _Catalog:
    return _Catalog(tomllib.loads((LOCALES / "zh_CN/messages.toml").read_text("utf-8")))


def _kept(text: str, *, is_foreign: bool = False) -> _Translation:
    return _Translation(text, 0 if is_foreign else len(_SPACE.findall(text)))


@lru_cache(maxsize=1 << 16)
def _chinese(text: str) -> _Translation:
    """The reading that leaves the least English. A name, or a list of names, is never changed."""
    catalog, best = _catalog(), _kept(text)
    if not best.left or text.count(" ") > _MAX_WORDS or len(text) > _MAX_LENGTH:
        return best
    if text in catalog.sentences:
        return _Translation(catalog.sentences[text], 0)
    # A label of two words may as well be a name.
    if best.left > 1 and (label := catalog.label(text)) != text:
        return _Translation(label, 0)
    for reading in catalog.readings(text):
        best = min(best, reading, key=lambda each: each.left)
        if not best.left:
            break
    return best
