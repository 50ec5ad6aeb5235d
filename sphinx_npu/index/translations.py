"""Where a page and its counterpart in the other language differ in their conditions."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Set
from pathlib import Path

from sphinx_npu.files import relative_path
from sphinx_npu.findings import Code, Finding
from sphinx_npu.index.page_index import PageIndex
from sphinx_npu.project.languages import EN

#: A condition's line and text, and the products that see what stands under it.
_Condition = tuple[int, str, frozenset[str]]


def pair_of(index: PageIndex, page: str) -> tuple[Path, Path] | None:
    """Return the files of the original and its translation. One may lie outside the tree."""
    sources, editions = index.sources, index.sources.editions
    path = sources.pages[page]
    if twin := editions.counterparts.get(page):
        pair = path, sources.pages[twin]
        return (pair[1], pair[0]) if editions.is_translation(page) else pair
    project = sources.project
    if (
        not project.other_root
        or not (other := project.other_root / path.relative_to(sources.root)).is_file()
    ):
        return None
    return (other, path) if project.language_around == EN else (path, other)


def compare_conditions(
    index: PageIndex, original: Path, translation: Path, wanted: Set[Path]
) -> Iterator[Finding]:
    """Yield one finding if their conditions differ, in the translation if that is `wanted`."""
    ours, theirs = (index.record(path).conditions for path in (original, translation))
    lacking, extra = _unmatched(ours, theirs), _unmatched(theirs, ours)
    if not (lacking or extra):
        return
    marked, plain = (original, translation) if lacking else (translation, original)
    line, text, _ = (lacking or extra)[0]
    more = f", and {count} more differ" if (count := max(len(lacking), len(extra)) - 1) else ""
    path = translation if translation in wanted else original
    other = relative_path(original if path == translation else translation, path.parent)
    if path == marked:
        message = f"this text is marked {text!r}, but no text of {other} is{more}"
    else:
        message = f"{other}:{line} is marked {text!r}, but this page lacks that condition{more}"
        line = extra[0][0] if extra and plain == translation else 1
    yield Finding(str(path), line, Code.TRANSLATION_CONDITIONS, message)


def _unmatched(ours: list[_Condition], theirs: list[_Condition]) -> list[_Condition]:
    """Return our conditions that theirs lack. Spelling and order may differ in a translation."""
    left, unmatched = Counter(map(_meaning, theirs)), []
    for condition in ours:
        left[meaning := _meaning(condition)] -= 1
        unmatched += [condition] if left[meaning] < 0 else []
    return unmatched


def _meaning(condition: _Condition) -> object:
    _, text, products = condition
    return products, "".join(text.lower().split()) if {*"<>="} & {*text} else ""
