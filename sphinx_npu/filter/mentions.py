"""Our roles and directives that state something, as the filter finds them in the source."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum

from sphinx_npu.filter.scan.blocks import Block, Kind, walk
from sphinx_npu.filter.scan.code_spans import CodeSpan
from sphinx_npu.filter.withhold import Withholder
from sphinx_npu.products.conditions import Condition


class Topic(Enum):
    """Which role or directive a mention is. The value is its name, and True for a directive."""

    CLAIM = "npu:op", False
    ENTRY = "npu:operator", True
    MATRIX = "npu:operator-matrix", True
    PRECISION = "npu:precision", True
    VALUE = "npu:value", False
    OPTION_USE = "npu:option", False
    OPTION = "npu:option", True
    OPTION_TABLE = "npu:option-table", True


_TOPICS = {topic.value: topic for topic in Topic}


@dataclass(frozen=True)
class Mention:
    """A role or a directive that the target sees. It is equal for all that see it."""

    topic: Topic
    text: str
    offset: int
    line: int
    #: A directive's options, each with its line.
    options: Mapping[str, tuple[str, int]] = field(default_factory=dict, compare=False)
    #: What it stands under in its own file.
    conditions: tuple[Condition, ...] = field(default=(), compare=False)


def find_mentions(
    withholder: Withholder,
    roles: Sequence[CodeSpan],
    blocks: list[Block],
    line_at: Callable[[int], int],
) -> list[Mention]:
    """Return our roles and directives that the target sees, in the order of the page."""
    found: dict[int, tuple[Topic, str, Block | None]] = {}
    for role in roles:
        if topic := _TOPICS.get((role.role, False)):
            found[role.start] = topic, re.sub(r"\n[ \t>]*", " ", role.content), None
    for block in walk(blocks) if "npu:" in withholder.draft.text else ():
        if block.kind is Kind.DIRECTIVE and (topic := _TOPICS.get((block.name, True))):
            found[block.start] = topic, block.argument, block
    offsets = sorted(offset for offset in found if not withholder.draft.is_hidden(offset))
    mentions = []
    for offset, conditions in withholder.conditions_at(offsets).items():
        topic, text, directive = found[offset]
        written = directive.options.items() if directive else ()
        options = {name: (option.value, line_at(option.range[0])) for name, option in written}
        mentions.append(Mention(topic, text, offset, line_at(offset), options, conditions))
    return mentions
