"""Pair the elements of two versions of a page, and mark the words in which they differ."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import TypeAlias

from sphinx_npu.site.review.elements import (
    FORMULAS,
    Element,
    Node,
    as_html,
    descendants,
    is_block,
    is_long,
    text_of,
    wrapped,
)
from sphinx_npu.site.review.sequences import WORD, stretches, word_stretches

#: None on the side that lacks it.
Pair: TypeAlias = tuple[Node | None, Node | None]
#: The class of what is unchanged within a changed block, and hidden at first.
FAR = "far"
_CONTEXT, _MIN_FOLDED = 2, 4
#: How many elements are tried as an element's new version, and the share of words that it needs.
_CANDIDATES, _MIN_LIKENESS = 30, 0.4


def pairs(old: Sequence[Node], new: Sequence[Node]) -> Iterator[Pair]:
    """Each node beside its other version, in the order of both."""
    for before, after in word_stretches(old, new) if _has_text(old) else stretches(old, new):
        if before == after or (len(before) == len(after) and all(map(_is_like, before, after))):
            yield from zip(before, after, strict=True)
            continue
        start = 0
        for node in before:
            found = _new_version(node, after[start : start + _CANDIDATES])
            if found is None:
                yield node, None
            else:
                yield from ((None, added) for added in after[start : start + found])
                yield node, after[start + found]
                start += found + 1
        yield from ((None, added) for added in after[start:])


def marked(old: Node | None, new: Node | None) -> tuple[str, str]:
    """The HTML of both, with `<del>` in the first and `<ins>` in the second."""
    if old is not None and old == new:
        return (html := as_html(old)), html
    if not (isinstance(old, Element) and isinstance(new, Element) and _is_like(old, new)):
        return _whole(old, "del"), _whole(new, "ins")
    children = list(pairs(_words(old), _words(new)))
    if _can_fold(old) and _can_fold(new):
        children = list(_folded(children))
    before, after = zip(*(marked(*pair) for pair in children), strict=True)
    return (
        wrapped(old, "".join(before).replace("</del><del>", "")),
        wrapped(new, "".join(after).replace("</ins><ins>", "")),
    )


def _whole(node: Node | None, mark: str) -> str:
    if node is None:
        return ""
    return as_html(node if isinstance(node, str) else _with_class(node, "whole"), mark)


def _with_class(element: Element, name: str) -> Element:
    return element._replace(attributes=(*element.attributes, ("class", name)))


def _has_text(nodes: Sequence[Node]) -> bool:
    return any(isinstance(node, str) for node in nodes)


def _words(element: Element) -> list[Node]:
    split = (WORD.findall(c) if isinstance(c, str) else [c] for c in element.children)
    return [node for nodes in split for node in nodes]


def _is_like(old: Node, new: Node) -> bool:
    """Whether only their content differs, and can be compared word by word."""
    if isinstance(old, str) or isinstance(new, str):
        return False
    return (old.tag, old.attributes) == (new.tag, new.attributes) and old.tag not in FORMULAS


def _new_version(old: Node, candidates: Sequence[Node]) -> int | None:
    """The index of the candidate that shares most words with it, if that is enough."""
    if isinstance(old, str):
        return None
    own, best, found = {*WORD.findall(text_of(old))} - {" "}, _MIN_LIKENESS, None
    for index, candidate in enumerate(candidates):
        if isinstance(candidate, Element) and candidate.tag == old.tag:
            other = {*WORD.findall(text_of(candidate))} - {" "}
            likeness = 2 * len(own & other) / (len(own) + len(other)) if own or other else 1
            if likeness > best:
                best, found = likeness, index
    return found


def _can_fold(element: Element) -> bool:
    """Hiding a row would shift the cells that span rows."""
    if element.tag == "tbody":
        return not any("rowspan" in dict(each.attributes) for each in descendants(element))
    return element.tag in {"pre", "ul", "ol", "li", "blockquote"}


def _folded(children: list[Pair]) -> Iterator[Pair]:
    """Give long unchanged runs the class `FAR`, but keep what is short beside a change."""
    changed = (index for index, (old, new) in enumerate(children) if old != new)
    # The first may be a table's head, or say what an item is about.
    near = {0, *(index + step for index in changed for step in range(-_CONTEXT, _CONTEXT + 1))}

    def is_far(index: int) -> bool:
        old, new = children[index]
        if old is None or old != new or not is_block(old):
            return False
        return index not in near or is_long([old])

    for may_fold, indexes in groupby(range(len(children)), is_far):
        run = [children[index] for index in indexes]
        blocks = [old for old, _ in run if isinstance(old, Element)]
        if may_fold and (len(blocks) >= _MIN_FOLDED or is_long(blocks)):
            run = [(_with_class(block, FAR), _with_class(block, FAR)) for block in blocks]
        yield from run
