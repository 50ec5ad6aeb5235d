"""A page's blocks, sorted by the API and the part of it that each belongs to."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from sphinx_npu.audit.page.labels import COMPOUND, NAME, ApiPart, part_of
from sphinx_npu.filter.scan.blocks import Block, Kind, walk
from sphinx_npu.markdown.document import Document

CODE = {Kind.CODE, Kind.INDENTED_CODE}
LINES = {Kind.HEADING, Kind.PARAGRAPH}


@dataclass(eq=False)
class PageTopic:
    """A heading that is no label, with what stands under it."""

    title: str
    start: int
    #: Those of the topics around it, innermost first.
    outer_titles: tuple[str, ...] = ()
    #: Each with its part. That is None directly under the heading.
    blocks: list[tuple[ApiPart | None, Block]] = field(default_factory=list)
    parts: set[ApiPart] = field(default_factory=set)

    def of(self, *parts: ApiPart | None) -> Iterator[Block]:
        return (block for part, block in self.blocks if part in parts)


class _OpenHeading(NamedTuple):
    level: int
    topic: PageTopic
    part: ApiPart | None


def topics_of(document: Document) -> list[PageTopic]:
    """Split a page into topics, and assign each block to a part of its topic."""
    topics = [PageTopic("", 0)]
    stack, part = [_OpenHeading(0, topics[0], None)], None
    for block in walk(document.blocks):
        if block.kind is Kind.HEADING and not _is_overload(document, stack[-1].topic, block):
            title = document.title(block)
            level, label = block.level, part_of(title)
            if label is ApiPart.OTHER and len(stack) == level == 1:  # A chapter such as `异常处理`.
                label = None
            # A label may have been given the level of its API's heading.
            top = stack[-1]
            if label and top.level == level and not top.part and _has_code(top.topic):
                level += 1
            stack = [each for each in stack if each.level < level]
            _, topic, part = stack[-1]
            if not (label or part):
                topics.append(
                    topic := PageTopic(title, block.start, (topic.title, *topic.outer_titles))
                )
            stack.append(_OpenHeading(level, topic, part := label or part))
        elif block.kind is Kind.PARAGRAPH and block.end - block.start < 200:
            text = document.words((block.start, block.end))
            # The next function may have a bold line for its title.
            is_title = part is ApiPart.EXAMPLE and NAME.fullmatch(text) and COMPOUND.search(text)
            part = None if is_title else part_of(text) or part
        stack[-1].topic.blocks.append((part, block))
        stack[-1].topic.parts.update([part] if part else [])
    return topics


def _is_overload(document: Document, topic: PageTopic, heading: Block) -> bool:
    """Return whether a heading is a further prototype of the function in the heading before."""
    name, bracket, _ = topic.title.partition("(")
    is_empty = bracket and all(block.kind is Kind.HEADING for _, block in topic.blocks)
    return bool(is_empty) and document.title(heading).startswith(f"{name}(")


def _has_code(topic: PageTopic) -> bool:
    return not topic.parts and any(block.kind in CODE for block in topic.of(None))
