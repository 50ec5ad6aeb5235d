"""Drop the link and substitution definitions that only hidden text uses."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from sphinx_npu.filter.draft import Draft, Range, unmasked
from sphinx_npu.filter.scan.blocks import Block, Kind, Syntax, leaf_at, leaves_of, walk

_DEFINITION = re.compile(
    r"\[(?!\^)(?P<label>(?:\\.|[^\]\[\\]){1,999}+)\]:[ \t]*+\n?[ \t>]*+(?P<address><[^<>\n]*>|\S++)"
    r"""(?:[ \t]*+\n?[ \t>]*+(?:"[^"]{0,999}"|'[^']{0,999}'|\([^()]{0,999}\))(?=[ \t]*$))?""",
    re.MULTILINE,
)
_TARGET = re.compile(r"\.\. _`?(?P<label>[^`:\n]+)`?:\s++\S")
_SUBSTITUTION = re.compile(r"\.\. +\|(?P<label>[^|]+)\|")


@dataclass(frozen=True)
class _DroppableDefinition:
    ranges: list[Range]
    #: Matches a use of it.
    use: re.Pattern[str]

    def is_used_in(self, text: str) -> bool:
        return bool(self.use.search(text))


def drop_unused(draft: Draft, blocks: list[Block]) -> None:
    """Hide the link and substitution definitions that only hidden text uses."""
    front = _FrontMatter(draft, blocks)
    definitions = [*_of_markdown(draft, blocks), *_of_rst(draft, blocks), *front.substitutions()]
    if not definitions:
        return
    everything = "\n".join([unmasked(draft.full), *(source for source, _ in draft.included)])
    used = [each for each in definitions if each.is_used_in(everything)]
    # A substitution may be the last user of another, or of a link.
    while used:
        shown = "\n".join([unmasked(draft.view()), *(text for _, text in draft.included)])
        unused = [each for each in used if not each.is_used_in(shown)]
        draft.hide_all(span for each in unused for span in each.ranges)
        used = [each for each in used if each not in unused] if unused else []
    front.drop_emptied()


def substitution_use(name: str) -> str:
    """Return a pattern for MyST's `{{ name }}`, in which any expression may stand."""
    return rf"\{{\{{(?:[^{{}}]|\{{[^{{}}]*\}})*?(?<![\w.]){re.escape(name)}(?!\w)"


class _FrontMatter:
    """The `substitutions` of a page, at the top of its front matter or under `myst`."""

    def __init__(self, draft: Draft, blocks: list[Block]) -> None:
        self._draft = draft
        #: Each mapping that leads to substitutions, inner ones first, with its entries.
        self._holders: list[tuple[Range, list[Range]]] = []
        self._entries: list[tuple[str, Range]] = []
        block = blocks[0] if blocks and blocks[0].kind is Kind.FRONT_MATTER else None
        if not block or "substitutions" not in draft.text[block.start : block.end]:
            return
        import yaml  # Late, since `check` seldom needs it.

        self._start = draft.text.find("\n", block.start) + 1
        self._body = draft.text[self._start : draft.text.rfind("\n", 0, block.end) + 1]
        try:
            self._read(yaml.compose(self._body, yaml.BaseLoader), "", (block.start, block.end))
        except (yaml.YAMLError, RecursionError):
            return  # MyST reports it.

    def _read(self, node: Any, name: str, whole: Range) -> None:
        if node is None or node.id != "mapping":
            return
        ends = [key.start_mark.index for key, _ in node.value[1:]]
        ends.append(node.end_mark.index - bool(node.flow_style))
        spans = []
        for (key, value), end in zip(node.value, ends, strict=False):
            text = self._body[key.start_mark.index : end]
            # A comment on a line of its own is about the next entry.
            own = max(0, value.end_mark.index - key.start_mark.index) * (value.id == "scalar")
            text = text[:own] + re.sub(r"(?:\n\s*#.*)*\s*\Z", "", text[own:])
            start = self._start + key.start_mark.index
            spans.append(span := (start, start + len(text.rstrip())))
            if name == "substitutions":
                self._entries.append((str(key.value), span))
            elif key.value in ("myst", "substitutions"):
                self._read(value, key.value, span)
        self._holders.append((whole, spans))

    def substitutions(self) -> Iterator[_DroppableDefinition]:
        for name, span in self._entries:
            anchors = re.findall(r"\s&([\w-]+)", self._draft.text[slice(*span)])
            uses = [substitution_use(name), *(rf"\s\*{anchor}\b" for anchor in anchors)]
            yield _DroppableDefinition([span], re.compile("|".join(uses)))

    def drop_emptied(self) -> None:
        """Hide each key that has lost all of its entries, which MyST would refuse."""
        draft = self._draft
        for whole, entries in self._holders:
            if entries and not any(draft.result(*entry).strip() for entry in entries):
                draft.hide(*whole)


def _words(label: str) -> str:
    return r"[\s>]+".join(map(re.escape, unmasked(label).split()))


def markdown_definitions(draft: Draft, blocks: list[Block]) -> Iterator[re.Match[str]]:
    """Yield each `[label]: address` of a page, with the groups `label` and `address`."""
    if "]:" not in draft.full:
        return
    leaves = leaves_of(blocks)
    for match in _DEFINITION.finditer(draft.full):
        # The parser makes no block of a definition.
        leaf = leaf_at(leaves, match.start())
        if leaf is None or leaf.kind in {Kind.ITEM, Kind.QUOTE}:
            yield match


def _of_markdown(draft: Draft, blocks: list[Block]) -> Iterator[_DroppableDefinition]:
    for match in markdown_definitions(draft, blocks):
        use = re.compile(rf"\[\s*{_words(match['label'])}\s*\](?![:(])", re.IGNORECASE)
        yield _DroppableDefinition([match.span()], use)


def _of_rst(draft: Draft, blocks: list[Block]) -> Iterator[_DroppableDefinition]:
    for block in walk(blocks) if ".. " in draft.full else ():
        if block.syntax is not Syntax.RST:
            continue
        if match := _TARGET.match(draft.full, block.start, block.end):
            use = rf"(?<![\w-]){_words(match['label'])}[`|]?_(?!\w)"
        elif match := _SUBSTITUTION.match(draft.full, block.start, block.end):
            use = rf"(?<!\.\. )\|{_words(match['label'])}\|"
        else:
            continue
        if block.kind in {Kind.LABEL, Kind.DIRECTIVE}:
            yield _DroppableDefinition(block.ranges, re.compile(use, re.IGNORECASE))
