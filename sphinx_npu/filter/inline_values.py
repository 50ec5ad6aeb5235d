"""Write out values and open requirements, for text that no build will label."""

from __future__ import annotations

import re
from collections.abc import Sequence

from sphinx_npu.filter.audiences import first_text
from sphinx_npu.filter.draft import Draft
from sphinx_npu.filter.scan.blocks import Block, Kind, leaf_at, leaves_of, walk
from sphinx_npu.filter.scan.code_spans import CodeSpan
from sphinx_npu.filter.withhold import Withholder, as_text
from sphinx_npu.findings import Code
from sphinx_npu.products import conditions
from sphinx_npu.products.target import Target
from sphinx_npu.products.values import MissingValue, value_text

_PROSE = {Kind.PARAGRAPH, Kind.PIPE_TABLE, Kind.HTML}


def spell_out(withholder: Withholder, roles: Sequence[CodeSpan], blocks: list[Block]) -> None:
    """Replace each `npu:value` by its text, and write open version requirements in brackets."""
    draft, target = withholder.draft, withholder.target
    values = {
        role.start: role
        for role in roles
        if role.role == "npu:value" and role.block.kind is not Kind.FRONT_MATTER
        if not draft.is_hidden(role.start)
    }
    for offset, around in withholder.conditions_at(values).items():
        role = values[offset]
        try:
            text = value_text(role.content, target.seeing(around))
        except MissingValue as error:
            withholder.report(offset, Code.VALUE_MISSING, str(error))
            continue
        draft.erase(role.start, role.end)
        draft.insert(role.start, as_text(text, role.block))
    _write_requirements(withholder, blocks)


def _write_requirements(withholder: Withholder, blocks: list[Block]) -> None:
    draft = withholder.draft
    if not withholder.target.may_need_version(draft.text):
        return
    labels = {
        (start, end): label
        for _, start, end, text in withholder.written
        if (label := _requirement(text, withholder.target))
    }
    if not labels:
        return
    view, leaves = draft.view(), leaves_of(blocks)
    frames = {block.start for block in walk(blocks) if block.kind is Kind.DIRECTIVE}
    for (start, end), label in labels.items():
        offset = first_text(draft, view, start, end)
        block = leaf_at(leaves, offset)
        if offset >= end or (block and _is_verbatim(block, offset)):
            continue
        kind = block.kind if block and offset not in frames else Kind.DIRECTIVE
        margin = _margin(draft, block.start if block else offset)
        gap = f"\n{margin.rstrip()}"
        if kind in _PROSE or (block and kind is Kind.HEADING and start > block.inner):
            draft.insert(offset, f"({label}) ")
        elif block and kind in {Kind.HEADING, Kind.FRONT_MATTER}:
            is_spaced = not draft.text[block.end : block.end + 2].strip()
            draft.insert(block.end, f"{gap}\n{margin}({label}){'' if is_spaced else gap}")
        else:
            draft.insert(offset, f"({label}){gap}\n{margin}")


def _is_verbatim(block: Block, offset: int) -> bool:
    return block.kind is Kind.LINE or (block.kind is Kind.CODE and offset > block.start)


def _requirement(text: str, target: Target) -> str:
    try:
        rest = target.remainder(conditions.parse(text), with_tags=True)
    except conditions.ConditionError:
        return ""
    atoms = () if isinstance(rest, bool) else conditions.atoms(rest)
    return str(rest) if any(isinstance(a, conditions.Requirement) for a in atoms) else ""


def _margin(draft: Draft, offset: int) -> str:
    """Return the prefix that keeps a new line inside the lists and quotes around an offset."""
    return re.sub(r"[^\s>]", " ", draft.result(draft.lines.around(offset)[0], offset))
