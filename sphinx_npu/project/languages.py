"""The language of each page, and its counterpart in the other one."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from sphinx_npu.project.resolver import FRONT_PAGES

ZH, EN = "zh", "en"
#: Each in its own words.
NAMES = {ZH: "中文", EN: "English"}
#: How a folder or the end of a file's name may spell each language.
_SPELLINGS = {ZH: ("zh", "cn", "zh_CN", "zh-CN", "zh-cn"), EN: ("en", "en_US", "en-US", "en-us")}
_NAMED = {name.lower(): language for language, names in _SPELLINGS.items() for name in names}
_SUFFIX = re.compile(rf"(?<=[^/])[._-]({'|'.join(sorted(_NAMED, key=len, reverse=True))})$", re.I)
_CHINESE = re.compile(r"[\u4e00-\u9fff]")
_ENGLISH = re.compile(
    r"\b(?:the|an?|is|are|be|of|to|and|or|for|in|on|with|this|that|you|it|how|see)\b", re.I
)
#: Code, addresses, tags, and the lines of a support section.
_NOT_PROSE = re.compile(
    r"```.*?```|`[^`\n]*`|\]\([^()]*+\)|<[^<>]*+>|(?:Atlas|Ascend|Kirin) [^\n。]*$",
    re.DOTALL | re.MULTILINE,
)
_CHINESE_TITLE = re.compile(r"\A[\s\ufeff]*(?:#+ )?[^\n]*[\u4e00-\u9fff]")
#: A page's language is told from this many characters, and a tree's from this many pages.
_HEAD, _SAMPLE = 20_000, 40


class LanguageMark(NamedTuple):
    """The language that a page's name gives, by a folder or by a suffix."""

    language: str
    #: The name without it.
    neutral: str
    is_folder: bool


def language_of_folder(name: str) -> str | None:
    return _NAMED.get(name.lower())


def mark_of(page: str) -> LanguageMark | None:
    """Return the language in a name such as `docs/en/a` or `a_en`. The innermost folder counts."""
    *folders, name = page.split("/")
    suffix = _SUFFIX.search(name)
    for index in reversed(range(len(folders))):
        if language := language_of_folder(folders[index]):
            is_repeated = suffix and _NAMED[suffix[1].lower()] == language
            stem = name[: suffix.start()] if suffix and is_repeated else name
            return LanguageMark(
                language, "/".join([*folders[:index], *folders[index + 1 :], stem]), True
            )
    return suffix and LanguageMark(_NAMED[suffix[1].lower()], page[: -len(suffix[0])], False)


def other_names(page: str) -> Iterator[str]:
    """Yield the names that the page's counterpart may have, likeliest first."""
    mark = mark_of(page)
    languages = [language for language in _SPELLINGS if not mark or language != mark.language]
    spellings = [name for language in languages for name in _SPELLINGS[language]]
    if mark and mark.is_folder:
        *folders, _ = page.split("/")
        at = max(index for index, folder in enumerate(folders) if language_of_folder(folder))
        parts = mark.neutral.split("/")
        yield from ("/".join([*parts[:at], name, *parts[at:]]) for name in spellings)
    if mark:
        yield mark.neutral
    for name in (*spellings, *map(str.upper, spellings)):
        yield from (f"{mark.neutral if mark else page}{sign}{name}" for sign in "_.-")


def language_of_text(text: str, *, plainly: bool = False) -> str | None:
    """Return the language of a page's prose, if it has enough. `plainly` asks for more.

    Names of APIs are in neither language, so English is told by its small words.
    """
    prose = _NOT_PROSE.sub("", text[:_HEAD])
    chinese, english = len(_CHINESE.findall(prose)), len(_ENGLISH.findall(prose))
    is_enough = chinese > 20 or (not plainly and ("。" in prose or _CHINESE_TITLE.match(prose)))
    if chinese > 2 * english and is_enough:
        return ZH
    return EN if english >= (8 if plainly else 1) and english > chinese else None


def language_of_most(texts: Sequence[str]) -> str | None:
    """Return the language of most texts. A tie, or too little prose, goes by the first."""
    votes = Counter(filter(None, map(language_of_text, texts)))
    if votes:
        return votes.most_common(1)[0][0]
    return ZH if any(_CHINESE.search(_NOT_PROSE.sub("", text)) for text in texts[:1]) else None


def sample(pages: Collection[str]) -> list[str]:
    """Return the front page, and others from all over the tree."""
    ordered = sorted(pages, key=lambda page: (page.count("/"), page not in FRONT_PAGES, page))
    return ordered[:: len(ordered) // _SAMPLE + 1]


def edition_of(language: str) -> str:
    """Return the edition of a Sphinx language: `zh` for `zh_CN`."""
    return re.split("[_-]", language.lower())[0]


def locale_of(edition: str, configured: str = "") -> str:
    """Return the Sphinx language of an edition. The configured spelling wins, as `zh_TW`."""
    return configured if edition_of(configured) == edition else {ZH: "zh_CN"}.get(edition, edition)


class Editions:
    """A tree's pages by language. Those whose names say nothing belong to the main one."""

    def __init__(self, pages: Collection[str], text_of: Callable[[str], str], around: str) -> None:
        """Pair the pages. `around` is the language of a folder that holds them all, if any."""
        self._pages, self._text_of, self._around = pages, text_of, around
        marks = ((page, mark_of(page)) for page in sorted(pages))
        self._marks = {page: mark for page, mark in marks if mark and self._holds(page, mark)}
        self.counterparts: dict[str, str] = {}
        for page, mark in self._marks.items():
            others = (name for name in other_names(page) if name in pages)
            free = (name for name in others if name not in self.counterparts)
            twin = next((name for name in free if self._may_pair(mark, name)), None)
            if twin and page not in self.counterparts:
                self.counterparts |= {page: twin, twin: page}

    def _holds(self, page: str, mark: LanguageMark) -> bool:
        """Return whether a page is in the language of its name, since `_en` may mean "enable"."""
        if mark.is_folder:
            return True
        found = language_of_text(self._text_of(page), plainly=mark.neutral in self._pages)
        has_twin = any(name in self._pages for name in other_names(page))
        return found == mark.language or (found is None and has_twin)

    def _may_pair(self, mark: LanguageMark, name: str) -> bool:
        if name in self._marks:
            return self._marks[name].language != mark.language
        return language_of_text(self._text_of(name), plainly=True) != mark.language

    @cached_property
    def main(self) -> str:
        """The language in which the tree is written first."""
        unmarked = [page for page in self._pages if page not in self._marks]
        paired = Counter(self.of(page) for page in unmarked if page in self.counterparts)
        marked = {mark.language for mark in self._marks.values()}
        return (
            self._around
            or max(paired, key=paired.__getitem__, default=None)
            or language_of_most([self._text_of(page) for page in sample(unmarked)])
            or (ZH if ZH in marked else EN)
        )

    @cached_property
    def present(self) -> list[str]:
        """The editions that have a page, the main one first."""
        return sorted({*map(self.of, self._pages)}, key=lambda each: each != self.main)

    def of(self, page: str) -> str:
        """Return the edition in whose sidebar the page stands."""
        if mark := self._marks.get(page):
            return mark.language
        if twin := self.counterparts.get(page):
            return EN if self._marks[twin].language == ZH else ZH
        return self.main

    def language(self, page: str) -> str:
        """Return a page's language: its edition's, unless it is alone and plainly in the other."""
        is_told = self._around or page in self._marks or page in self.counterparts
        return (not is_told and language_of_text(self._text_of(page), plainly=True)) or self.of(
            page
        )

    def neutral(self, page: str) -> str:
        """Return a page's name without its language."""
        return self._marks[page].neutral if page in self._marks else page

    def is_translation(self, page: str) -> bool:
        return page in self.counterparts and self.of(page) != self.main
