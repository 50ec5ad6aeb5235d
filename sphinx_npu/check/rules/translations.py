"""Counterparts whose conditions differ, and translations that are older than their originals."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence, Set
from contextlib import suppress
from difflib import get_close_matches
from itertools import chain, permutations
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
#: Nor does a change to these.
_PARTICLES = frozenset(["a", "an", "the", *"的地得了"])
#: The words of each line.
_Lines = list[tuple[str, ...]]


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
        if then is None:
            continue
        old, new = _lines_of_words(then), _lines_of_words(text_of(original))
        if not _needs_translator(old, new, text_of(translation)):
            continue
        since = f"; see git diff {revision[:12]} -- {relative_path(original, top)}"
        if translation in wanted:
            line = text_of(translation).count("\n", 0, meta.start()) + 1 if meta else 1
            name = relative_path(original, translation.parent)
            path, message = translation, f"{name} has changed since it was translated"
        else:
            name = relative_path(translation, original.parent)
            path, line, message = original, 1, f"this has changed since {name} was translated"
        yield Finding(
            str(path), line, Code.TRANSLATION_STALE, message + since, cause=_edit(old, new)
        )


def _edit(old: _Lines, new: _Lines) -> str:
    """Return a cause that the pages share in which the same words were changed."""
    before, after = Counter(chain(*old)), Counter(chain(*new))
    return f"edit {sorted(before - after)} {sorted(after - before)}" if before != after else ""


def _needs_translator(old: _Lines, new: _Lines, translation: str) -> bool:
    """Return whether a change is more than a typo, or the loss of lines that the twin lacks too."""
    spelt = _corrections({*chain(*old)}, {*chain(*new)}, translation)
    old = [tuple(spelt.get(word, word) for word in line) for line in old]
    if len(old) > len(new) == len(_lines_of_words(translation)):
        return bool(Counter(new) - Counter(old))
    # Lines may be wrapped anew, or sorted.
    return [*chain(*old)] != [*chain(*new)] and Counter(old) != Counter(new)


def _lines_of_words(text: str) -> _Lines:
    lines = (_WORD.findall(line) for line in _ADDRESS_OR_TAG.sub("", text).splitlines())
    return [tuple(word for word in line if word not in _PARTICLES) for line in lines if line]


def _corrections(old: Set[str], new: Set[str], translation: str) -> dict[str, str]:
    """Map each respelt English word to its successor, unless the translation has it too."""
    found = {}
    for word in old - new:
        if word.isalpha() and word.isascii() and word not in translation:
            alike = [each for each in new if each.isalpha() and each[:2] == word[:2]]
            if close := get_close_matches(word, alike, 1, 0.85):
                found[word] = close[0]
    return found


def _translated_from(meta: str, changes: list[Commit], own: list[Commit]) -> Iterator[str]:
    """Yield the revisions that may have been translated, likeliest first, known to git or not."""
    if commit := _COMMIT.search(meta):
        yield commit[1]
    if date := _DATE.search(meta):
        yield from [change.hash for change in changes if change.date <= date[1]][:1]
    for last in own:
        if changes and changes[0].age < last.age:
            yield last.hash
