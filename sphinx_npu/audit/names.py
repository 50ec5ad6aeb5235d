"""Check the names in a page's text and examples against the repository's source."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

from sphinx_npu.audit.page.labels import COMPOUND
from sphinx_npu.audit.page.sections import ApiPage, Sees, Word
from sphinx_npu.files import relative_path
from sphinx_npu.findings import Code
from sphinx_npu.index.record import PageRecord
from sphinx_npu.index.scanned_page import ScannedPage
from sphinx_npu.ledger import Recorder
from sphinx_npu.source.files import HEADERS, MODULES
from sphinx_npu.source.host.conventions import is_operator_page
from sphinx_npu.source.host.implementations import is_generated
from sphinx_npu.source.index import SourceIndex
from sphinx_npu.source.spelling import Spelling, is_swapped, typos_among

_NAME = re.compile(r"\b[A-Za-z]\w{6,}", re.ASCII)
#: A shorter name is too often another library's, to be held to the headers.
_LONG = 10
_TERM = re.compile(r"(?<![\w\\])(?:[a-z]{3}-[a-z]{3,}|[A-Za-z][a-z]{4,}|[A-Z]{5,}\d*)\b", re.ASCII)
_CHINESE, _VOWEL = re.compile(r"[\u4e00-\u9fff]+"), re.compile("[aeiou]")
#: Addresses, tags and comments. The names of files are another check's.
_NOT_TEXT = re.compile(
    r"\]\([^()\n]*\)|://\S+|#[\w-]+>`|</?a\b[^<>]*>|<!--.*?-->"
    r"|(?<![\w-])[\w-]*+(?:/[\w.-]+)+|\b\w++\.(?:\w{1,3}|json|[ty][ao]ml|html)\b(?!\()",
    re.DOTALL | re.ASCII,
)

_IN_SAMPLE = re.compile(r"(?:^|/)(?:examples?|samples)/[^/]+/")
_CODE = {*HEADERS, *MODULES, ".c", ".cc", ".cpp", ".asc"}


class NameChecker:
    """Finds the names on a page that are misspellings of names in the source."""

    def __init__(self, source: SourceIndex) -> None:
        self._source = source
        self._spelling = cache(lambda is_python: Spelling(source.language(is_python).words))
        self.similar, self._mistyped = cache(self._similar), cache(self._find_mistyped)

    def _similar(self, name: str, is_python: bool) -> str:
        """Return a name in the source that is close to one which it lacks, or ""."""
        close = self._spelling(is_python).similar(name)
        return close[0] if close and not self._source.files.has_word(name) else ""

    def _find_mistyped(self, name: str) -> str:
        """Return the declared name for which one is a typo, or "".

        Stricter than `similar`, since any page may name what another repository declares.
        """
        near = self._spelling(False).mistyped(name)
        if name.count("_") > 1:  # CANN's libraries gain and lose this start.
            start = "ACL" if name.isupper() else "acl"
            other = name.removeprefix(start) if name.startswith(start) else start + name
            is_meant = other[0] != "_" and (name.isupper() or other.startswith(start))
            near += [other] * (is_meant and self._source.files.has_word(other))
        declared = [each for each in near if each.isupper() or self._source.headers.named(each)]
        files = self._source.files
        is_missing = declared and not (is_generated(files, name) or files.has_word(name))
        return declared[0] if is_missing else ""

    def check_constants(
        self, recorder: Recorder, page: ApiPage, sees: Sees, is_python: bool
    ) -> None:
        """Check the constants in the text of a page whose prototypes the source has."""
        own, words, seen = page.names, self._source.language(is_python).words, set()
        for word in page.constants:
            if word.text in own or not sees(word.line, word.products):
                continue
            if meant := self.similar(word.text, is_python):
                # The end of a long name may stand for it.
                if any(each.text.endswith(f"_{word.text}") for each in page.constants):
                    continue
                _report(recorder, word, meant)
            elif word.text in words and word.text not in seen:
                recorder.matched(word.line, f"name {word.text}", "header")
            seen.add(word.text)

    def check_text(self, recorder: Recorder, record: PageRecord, page: ApiPage, sees: Sees) -> None:
        """Report names that are typos for one in a public header, or for another on the page."""
        names, pairs = record.field("names", partial(_read_names, record.text))
        # The profile holds an operator's text to its parameters.
        parameters = page.names if is_operator_page(Path(recorder.path)) else set()
        has_word = self._source.files.has_word
        slips = {
            written: meant
            for written, meant in pairs
            if meant not in parameters
            if has_word(meant) or (is_swapped(written, meant) and _defines(record.text, meant))
            if not (has_word(written) or has_word(written.lower()))
        }
        for name in sorted({*names, *slips} - page.names):
            meant = (name in names and self._mistyped(name)) or slips.get(name)
            if meant and not self._is_in_own_sample(Path(recorder.path), name):
                for word in _uses(record.scan(), name):
                    if sees(word.line, word.products):
                        _report(recorder, word, meant)

    def _is_in_own_sample(self, page: Path, name: str) -> bool:
        """Return whether a page belongs to a sample program whose code has a name."""
        files = self._source.files
        if not _IN_SAMPLE.search(relative_path(page, files.root)):
            return False
        # A sample may keep its pages in a folder beside its code.
        near = ([f for f in files.below(each) if f.suffix in _CODE] for each in page.parents[:2])
        return any(re.search(rf"\b{name}\b", files.text(f)) for f in next(filter(None, near), []))


def _read_names(text: str) -> tuple[set[str], list[tuple[str, str]]]:
    """Return a page's long compound names, and each word that may be a typo with the one meant.

    The Latin words of a Chinese page are terms, so plain ones count too. In English text, two words
    that are one letter apart are often both meant, and anywhere so are two that differ in a vowel.
    """
    names = Counter(filter(COMPOUND.search, _NAME.findall(text.replace("\\_", "_"))))
    pairs = list(typos_among(names))
    is_chinese = sum(map(len, _CHINESE.findall(text))) > len(text) / 40
    counts = Counter(_TERM.findall(text) if is_chinese else ())
    for written, meant in typos_among(counts):
        if counts[written] <= counts[meant] and _VOWEL.sub("a", written) != _VOWEL.sub("a", meant):
            pairs.append((written, meant))
    return {name for name in names if len(name) >= _LONG}, pairs


def _report(recorder: Recorder, word: Word, meant: str) -> None:
    fault = word.line, f"the source has no {word.text}; did you mean {meant}?"
    recorder.settle(
        word.line, f"name {word.text}", "header", Code.SIGNATURE_NAME, [fault], word.text
    )


def _defines(text: str, name: str) -> bool:
    end = r"[={]|;(?! [a-z][^;{}\n]*$)"  # A sentence goes on after its semicolon.
    declared = rf"\b(?!return)\w+>?[ *&]+{name} ?(?:\([^()]*\)\s*[{{:]|{end})"
    return bool(re.search(rf"{declared}|define {name}\b|^\s*{name} ?=", text, re.A | re.MULTILINE))


def _uses(page: ScannedPage, name: str) -> Iterator[Word]:
    """Yield each use of a name on a page, unless the page's own code defines it."""
    text = _NOT_TEXT.sub(lambda found: " " * len(found[0]), page.draft.full)
    if not _defines(text, name):
        spelled = name.replace("_", r"\\?_")
        for use in re.finditer(rf"(?<![\w}}]){spelled}(?![\w{{]|\\_)", text, re.ASCII):
            yield Word(name, page.line_at(use.start()), page.audience(use.start()))
