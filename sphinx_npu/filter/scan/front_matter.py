"""A whole page's condition: `npu:` in the front matter, or the field `:npu:`."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

from sphinx_npu.filter.draft import Range
from sphinx_npu.filter.scan.blocks import Block, Kind, Syntax

_LATE_FRONT_MATTER = re.compile(
    r"(?:\s|<!--(?s:.)*?-->|^%.*|^\[.*\]: *(?:#|<>).*)++"
    r"(?P<yaml>---[ \t]*\n(?:.*\n){1,50}?---)[ \t]*$",
    re.MULTILINE,
)
_SLOPPY_ENTRY = re.compile(r"^npu[ \t]*[:：=](?P<value>.*)", re.IGNORECASE | re.MULTILINE)


@dataclass
class PageCondition:
    """The condition of a whole page, and where it is written."""

    condition: str
    #: Its source, starting with the entry itself.
    ranges: list[Range]
    is_misplaced: bool = False


def page_condition(text: str, blocks: list[Block]) -> PageCondition | None:
    """Return the condition in a page's front matter or its `:npu:` field, if it has one."""
    if blocks and blocks[0].kind is Kind.FRONT_MATTER:
        return _from_yaml(text, blocks[0])
    if blocks and blocks[0].syntax is Syntax.TEXT:
        return None
    if late := _LATE_FRONT_MATTER.match(text):
        found = _from_yaml(text, Block(Kind.FRONT_MATTER, Syntax.MARKDOWN, [late.span("yaml")]))
        return found and replace(found, is_misplaced=True)
    return _from_field(text, blocks)


def _from_yaml(text: str, block: Block) -> PageCondition | None:
    start = text.find("\n", block.start) + 1
    body = text[start : text.rfind("\n", 0, block.end) + 1]
    found = _yaml_entry(body)
    if found is None:
        # Broken YAML must not publish the page.
        if not (sloppy := _SLOPPY_ENTRY.search(body)):
            return None
        found = sloppy["value"], sloppy.span()
    condition, (first, last) = found
    ranges = [(start + first, start + last)]
    if not (body[:first] + body[last:]).strip():
        ranges.append((block.start, block.end))
    return PageCondition(condition, ranges)


def _yaml_entry(body: str) -> tuple[str, Range] | None:
    if "npu" not in body.lower():
        return None
    import yaml  # Late, since `check` seldom needs it.

    try:
        # Composed but not constructed, so that 950 and 0950 stay as typed.
        root = yaml.compose(body, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError):
        return None
    for key, value in root.value if isinstance(root, yaml.MappingNode) else ():
        if str(key.value).lower() == "npu":
            items = value.value if isinstance(value, yaml.SequenceNode) else [value]
            readable = all(isinstance(item, yaml.ScalarNode) for item in items)
            condition = ",".join(item.value for item in items) if readable else "{…}"
            end = len(body[: value.end_mark.index].rstrip())
            return condition, (key.start_mark.index, end)
    return None


def _from_field(text: str, blocks: list[Block]) -> PageCondition | None:
    headings = 0
    for block in blocks:
        headings += block.kind is Kind.HEADING
        if block.kind is Kind.PARAGRAPH or headings > 1:
            break
        for item in block.children:
            if item.kind is Kind.ITEM and item.name.lower() == "npu":
                return PageCondition(text[item.inner : item.end], item.ranges)
    return None
