"""Counterparts whose conditions differ, and translations that are older than their originals."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence, Set
from contextlib import suppress
from difflib import get_close_matches
from itertools import permutations
from pathlib import Path

from sphinx_npu.files import relative_path
from sphinx_npu.findings import Code, Finding
from sphinx_npu.index.links import LinkKind
from sphinx_npu.index.page_index import PageIndex
from sphinx_npu.index.translations import compare_conditions, pair_of
from sphinx_npu.products.catalog import SettingError
from sphinx_npu.project.history import Commit, last_commits, text_at

_META = re.compile(r"<!--\s*md-trans-meta\b([^<>]*)-->")
_COMMIT = re.compile(r"sourceCommit=[\"']?([0-9a-f]{7,40})\b")
_DATE = re.compile(r"translatedAt=[\"']?(\d{4}-\d\d-\d\d)")
#: A change to these needs no translator.
_ADDRESS_OR_TAG = re.compile(r"\]\([^()]*\)|<[^<>]*>")
_WORD = re.compile(r"[A-Za-z0-9]+|[^\W_]")
#: Each of these alone can turn a sentence round.
_DECISIVE = frozenset(
    "不未无非否仅或入出大小高低多少上下左右前后行列读写开关一二两三四五六七八九十"
)
#: So many Chinese characters may be the mending of a typo.
_TYPO = 2


def check_translations(
    index: PageIndex, pages: Sequence[str], codes: Set[Code]
) -> Iterator[Finding]:
    """Report the pairs of pages whose conditions differ, and stale translations if asked for."""
    wanted = {index.sources.pages[page] for page in pages}
    found = {pair for page in pages if (pair := pair_of(index, page))}
    pairs = sorted(pair for pair in found if not _is_one_text(index, *pair))
    for original, translation in pairs:
        yield from compare_conditions(index, original, translation, wanted)
    if pairs and Code.TRANSLATION_STALE in codes and index.sources.project.repository.is_checkout:
        with suppress(SettingError):  # No commit yet.
            yield from _stale(index, pairs, wanted)


def _is_one_text(index: PageIndex, *pair: Path) -> bool:
    """Return whether one of two counterparts includes the other, and so is not translated yet."""
    return any(
        link.kind is LinkKind.INCLUDE and other.as_posix().endswith(f"/{link.address.lstrip('./')}")
        for path, other in permutations(pair)
        for link in index.record(path).links
    )


def _stale(
    index: PageIndex, pairs: list[tuple[Path, Path]], wanted: Set[Path]
) -> Iterator[Finding]:
    top, text_of = index.sources.project.repository.root, index.sources.text_or_nothing
    commits = last_commits(top, [path for pair in pairs for path in pair])
    for original, translation in pairs:
        meta = _META.search(text_of(translation))
        changes, own = commits.get(original, []), commits.get(translation, [])
        revisions = _translated_from(meta[1] if meta else "", changes, own[:1])
        found = ((each, text_at(top, each, original)) for each in revisions)
        revision, then = next((each for each in found if each[1] is not None), ("", None))
        if then is None or not _needs_translator(then, text_of(original), text_of(translation)):
            continue
        since = f"; see git diff {revision[:12]} -- {relative_path(original, top)}"
        if translation in wanted:
            line = text_of(translation).count("\n", 0, meta.start()) + 1 if meta else 1
            name = relative_path(original, translation.parent)
            path, message = translation, f"{name} has changed since it was translated"
        else:
            name = relative_path(translation, original.parent)
            path, line, message = original, 1, f"this has changed since {name} was translated"
        yield Finding(str(path), line, Code.TRANSLATION_STALE, message + since)


def _needs_translator(then: str, now: str, translation: str) -> bool:
    """Return whether a change is more than a typo, or the loss of lines that the twin lacks too."""
    old, new = (Counter(_WORD.findall(_ADDRESS_OR_TAG.sub("", text))) for text in (then, now))
    lines_then, lines_now, lines_translated = (
        sum(bool(_WORD.search(line)) for line in text.splitlines())
        for text in (then, now, translation)
    )
    added, removed = _without_corrections(new - old, old - new, translation)
    changes = [added] if lines_then > lines_now == lines_translated else [added, removed]
    typo = min(_TYPO, old.total() // 10)
    return any(
        words.total() > typo or any(word.isascii() or word in _DECISIVE for word in words)
        for words in changes
    )


def _without_corrections(
    added: Counter[str], removed: Counter[str], translation: str
) -> tuple[Counter[str], Counter[str]]:
    """Leave out English articles and mended spellings, unless the translation has the word too."""
    mended = {"a", "an", "the"}
    for word in removed:
        if word.isalpha() and word.isascii() and word not in translation:
            alike = [each for each in added if each.isalpha() and each[:2] == word[:2]]
            close = get_close_matches(word, alike, 1, 0.85)
            mended.update([word, *close] if close else [])
    dropped = Counter({word: added[word] + removed[word] for word in mended})
    return added - dropped, removed - dropped


def _translated_from(meta: str, changes: list[Commit], own: list[Commit]) -> Iterator[str]:
    """Yield the revisions that may have been translated, likeliest first, known to git or not."""
    if commit := _COMMIT.search(meta):
        yield commit[1]
    if date := _DATE.search(meta):
        yield from [change.hash for change in changes if change.date <= date[1]][:1]
    for last in own:
        if changes and changes[0].age < last.age:
            yield last.hash
