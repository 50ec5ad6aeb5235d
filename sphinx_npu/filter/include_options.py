"""Adjust the options that pick part of an included file, whose lines the filter has changed."""

from __future__ import annotations

import re

from sphinx_npu.filter.draft import Draft
from sphinx_npu.filter.scan.blocks import Block, DirectiveOption
from sphinx_npu.filter.select import Selection

_LINE_RANGE = re.compile(r"\s*(\d{0,9})\s*(?:(-)\s*(\d{0,9}))?\s*")


def adjust(draft: Draft, directive: Block, selection: Selection) -> None:
    """Rewrite the directive's options to pick the same text from the filtered file."""
    if directive.name == "include":
        _adjust_include(draft, directive, selection)
    elif directive.name == "literalinclude":
        _adjust_literalinclude(draft, directive, selection)


def picked_lines(page: str, directive: Block, selection: Selection) -> dict[int, bool] | None:
    """Map the index of each filtered line that a directive shows to whether it is emphasised.

    Return None if the directive fails, since the file lacks what it names.
    """
    draft = Draft(page)
    if selection.changed:
        adjust(draft, directive, selection)
    if draft.is_hidden(directive.start):
        return {}
    options = {}
    for option in directive.options.values():
        name, _, value = draft.result(*option.range).strip().removeprefix(":").partition(":")
        options[name] = DirectiveOption(value.strip(), option.range)
    lines = selection.text.splitlines()
    bounds = (_integer(options.get(name)) for name in ("start-line", "end-line"))
    picked = list(range(len(lines)))[slice(*bounds)]
    # `include` cuts within a line, and `literalinclude` takes a line or leaves it.
    whole = directive.name == "literalinclude"
    for name in ("start-after", "start-at", "end-before", "end-at"):
        if landmark := options.get(name):
            text = landmark.value.strip("\"'")
            at = next((at for at, index in enumerate(picked) if text in lines[index]), None)
            if at is None:
                return None
            if name.startswith("start"):
                picked = picked[at + (whole and name == "start-after") :]
            else:
                picked = picked[: at + (not whole or name == "end-at")]
    if "lines" in options:
        picked = [picked[number - 1] for number in _line_numbers(options["lines"], len(picked))]
        if not picked:
            return None
    emphasised = _line_numbers(options.get("emphasize-lines"), len(picked))
    return {index: position in emphasised for position, index in enumerate(picked, 1)}


def _adjust_include(draft: Draft, directive: Block, selection: Selection) -> None:
    options = directive.options
    lines = selection.source.splitlines()
    numbers = [_integer(options.get(name)) for name in ("start-line", "end-line")]
    start, end, _ = slice(*numbers).indices(len(lines))
    after, before = options.get("start-after"), options.get("end-before")
    if after and after.value in (rest := "\n".join(lines[start:end])):
        found = start + rest.count("\n", 0, rest.index(after.value))
        if after.value in _filtered(selection, found, found + 1):
            after = None
        start = found + bool(after)
    if before and before.value in (rest := "\n".join(lines[start:end])):
        found = start + rest.count("\n", 0, rest.index(before.value))
        if before.value in _filtered(selection, found, found + 1):
            before = None
        end = found + (not before)
    if not _filtered(selection, start, end).strip():
        draft.hide_all(directive.ranges)
        return
    # A landmark that the filter removed is replaced by its line number.
    for name, landmark, index in (("start-line", after, start), ("end-line", before, end)):
        if landmark and landmark.value not in selection.source:
            continue
        if slots := [option for option in (options.get(name), landmark) if option]:
            _rewrite(draft, slots[0], name, str(selection.lines_before(index)))
            draft.hide_all(slot.range for slot in slots[1:])


def _adjust_literalinclude(draft: Draft, directive: Block, selection: Selection) -> None:
    options = directive.options
    if not selection.text.strip():
        draft.hide_all(directive.ranges)
        return
    if {"start-after", "start-at", "pyobject"} & options.keys():
        return  # Line numbers then count from there.
    total = len(selection.source.splitlines())
    shown = _line_numbers(options.get("lines"), total) or list(range(1, total + 1))
    kept = {
        number: selection.lines_before(number)
        for number in shown
        if selection.lines_before(number) > selection.lines_before(number - 1)
    }
    if not kept:
        draft.hide_all(directive.ranges)
        return
    if "lines" in options:
        _rewrite(draft, options["lines"], "lines", ",".join(map(str, kept.values())))
    if emphasised := _line_numbers(options.get("emphasize-lines"), len(shown)):
        chosen = {shown[position - 1] for position in emphasised}
        positions = [str(index) for index, number in enumerate(kept, 1) if number in chosen]
        if positions:
            _rewrite(draft, options["emphasize-lines"], "emphasize-lines", ",".join(positions))
        else:
            draft.hide(*options["emphasize-lines"].range)


def _filtered(selection: Selection, start: int, end: int) -> str:
    lines = selection.text.splitlines()
    return "\n".join(lines[selection.lines_before(start) : selection.lines_before(end)])


def _integer(option: DirectiveOption | None) -> int | None:
    return int(option.value) if option and re.fullmatch(r"-?\d{1,9}", option.value) else None


def _line_numbers(option: DirectiveOption | None, total: int) -> list[int]:
    numbers: list[int] = []
    for part in option.value.split(",") if option else ():
        if match := _LINE_RANGE.fullmatch(part):
            first = int(match[1] or 1)
            last = int(match[3] or total) if match[2] else first
            numbers += range(max(first, 1), min(last, total) + 1)
    return numbers


def _rewrite(draft: Draft, option: DirectiveOption, name: str, value: str) -> None:
    colon = ":" if draft.text[option.range[0]] == ":" else ""
    draft.replace(*option.range, f"{colon}{name}: {value}")
