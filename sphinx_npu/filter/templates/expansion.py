"""Turn each `npu:template` into `npu:only` blocks, one for each distinct result.

The filter then treats the results like any other text: it hides, labels and checks them, and a
product's source holds nothing of another product's branch.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from textwrap import dedent

from sphinx_npu.filter.draft import Draft, Lines
from sphinx_npu.filter.scan.blocks import Block, Kind, Syntax, leaf_at, leaves_of, walk
from sphinx_npu.filter.scan.code_spans import code_spans
from sphinx_npu.filter.scan.scanner import PARSERS, scan
from sphinx_npu.filter.withhold import Withholder, as_text, decide, ignore
from sphinx_npu.findings import Code
from sphinx_npu.products.conditions import Condition
from sphinx_npu.products.target import Target

_NAME = "npu:template"
_ESCAPED_IN = {Kind.PARAGRAPH, Kind.HEADING, Kind.PIPE_TABLE, Kind.HTML}


@dataclass
class Expansion:
    text: str
    #: The source's line number for each line of `text`. None if they are the same.
    origins: list[int] | None = None
    faults: list[tuple[int, Code, str]] = field(default_factory=list)


def expand_templates(text: str, syntax: Syntax, target: Target) -> Expansion:
    """Render a page's templates. The text is for every product; the faults are the target's."""
    if _NAME not in text:
        return Expansion(text)
    return _TemplateExpander(text, syntax, target).run()


class _TemplateExpander:
    def __init__(self, text: str, syntax: Syntax, target: Target) -> None:
        self.target = target
        self.draft = Draft(text)
        self.withholder = Withholder(self.draft, Target(target.catalog), ignore)
        self.blocks = self.withholder.apply(scan(text, syntax, ignore))
        self.faults: list[tuple[int, Code, str]] = []

    def run(self) -> Expansion:
        source, index = self.draft.text.split("\n"), self.draft.lines.index
        templates = {block.start: block for block in walk(self.blocks) if block.name == _NAME}
        lines: list[tuple[str, int]] = []
        reached = 0
        for offset, around in self.withholder.conditions_at(templates).items():
            first, last = index(offset), index(templates[offset].end)
            if first < reached:
                self._fault(first, "a template cannot stand in another, or in a drawn table")
                continue
            lines += zip(source[reached:first], range(reached + 1, first + 1), strict=True)
            lines += self._replacement(templates[offset], around)
            reached = last + 1
        lines += zip(source[reached:], range(reached + 1, len(source) + 1), strict=True)
        return Expansion("\n".join(line for line, _ in lines), [n for _, n in lines], self.faults)

    def _fault(self, index: int, message: str, code: Code = Code.TEMPLATE_FAILED) -> None:
        self.faults.append((index + 1, code, message))

    def _replacement(
        self, block: Block, around: tuple[Condition, ...]
    ) -> Iterator[tuple[str, int]]:
        lines, is_rst = self.draft.lines, block.syntax is Syntax.RST
        first, last = lines.index(block.start), lines.index(block.end)
        lead = self.draft.text[lines.starts[first] : block.start]
        margin = re.sub(r"[^\s>]", " ", re.sub(r"<!--.*?-->", "", lead))
        rows = range(first + 1, last + (block.closing is None))
        results = {}
        if block.argument or not (is_rst or block.closing):
            cause = "takes no argument" if block.argument else "is never closed"
            self._fault(first, f"this template {cause}; it is withheld")
        elif is_rst and lead.lstrip().startswith("|"):
            self._fault(first, "a template cannot stand in a drawn table; it is withheld")
        else:
            results = self._results(block, rows, margin, around)
        if not results:
            # Nothing is shown, but the filter still has to tidy around it.
            nobody = self.target.catalog.products[0].id
            results = {("", (), (f"not {nobody}",)): [nobody]}
        for (text, origins, needs), products in results.items():
            condition = " and ".join(f"({part})" for part in (",".join(products), *needs))
            fence = "~" * (max(map(len, re.findall("~{3,}", text)), default=2) + 1)
            opening = f".. npu:only:: {condition}" if is_rst else f"{fence}{{npu:only}} {condition}"
            yield lead + opening, first + 1
            lead, indent = margin, margin + "   " * is_rst
            yield from [("", first + 1)] * is_rst
            for line, origin in zip(text.split("\n"), origins, strict=False):
                yield (indent + line if line else indent.rstrip()), first + 1 + origin
            yield ("" if is_rst else margin + fence), last + 1

    def _results(
        self, block: Block, rows: range, margin: str, around: tuple[Condition, ...]
    ) -> dict[tuple[str, tuple[int, ...], tuple[Condition, ...]], list[str]]:
        """Render a template for every product, and map each result to its products."""
        # Imported late: few pages have a template.
        from sphinx_npu.filter.templates.sandbox import RenderError, render_branches

        results: dict[tuple[str, tuple[int, ...], tuple[Condition, ...]], list[str]] = {}
        errors: dict[str, RenderError] = {}
        seeing = [each for each in self.target.siblings() if each.allows(around)]
        for target in seeing:
            # What the product does not see may use values that it lacks.
            for hides in (False, True):
                try:
                    body = self._body(block, rows, margin, target if hides else None)
                    branches = render_branches(body, target)
                except RenderError as error:
                    errors[target.label] = error
                    continue
                errors.pop(target.label, None)
                for branch in branches:
                    key = _escaped(branch.text, block.syntax), branch.lines, branch.needs
                    results.setdefault(key, []).append(target.label)
                break
        for label, failure in errors.items():
            is_mine = self.target.product is None or label == self.target.label
            is_left_out = self.target.product is None and results and failure.is_missing_value
            if is_mine and not is_left_out:
                code = Code.VALUE_MISSING if failure.is_missing_value else Code.TEMPLATE_FAILED
                message = str(failure)
                if self.target.product is None and len(seeing) > 1:
                    message = message.replace(f"{label} has no", "no product here has a")
                index = min(rows.start + failure.line - 1, rows.stop - 1)
                self._fault(index, f"cannot render this template: {message}", code)
        return results

    def _body(self, block: Block, rows: range, margin: str, hide_for: Target | None) -> str:
        if not rows:
            return ""
        start, end = self.draft.lines.starts[rows.start], self.draft.lines.span(rows[-1])[1]
        body = Draft(self.draft.text[start:end])
        for (first, last), condition, tags in self.withholder.governed if hide_for else ():
            is_inside = hide_for and start <= first and last <= end
            if (
                hide_for
                and is_inside
                and not decide(condition, hide_for, 0, ignore, with_tags=tags)
            ):
                body.hide_all(body.lines.split(first - start, last - start))
        text = body.result(0, end - start)
        if block.syntax is Syntax.RST:
            return f"{dedent(text)}\n"
        # A line may have less of the margin, as a blank one does.
        return re.sub("(?m)^" + "".join(f"{char}?" for char in margin), "", text) + "\n"


def _escaped(text: str, syntax: Syntax) -> str:
    """Escape the punctuation of the values in prose, so that they stay text. Code needs none."""
    from sphinx_npu.filter.templates.sandbox import VALUE

    # Letters stand in for the values, which must not change the structure.
    outline = VALUE.sub(lambda value: "x" * len(value[0]), text)
    leaves, lines = leaves_of(PARSERS[syntax](outline).blocks), Lines(outline)
    code = [
        (span.start, span.end)
        for block in leaves
        if block.kind in _ESCAPED_IN - {Kind.HTML}
        for span in code_spans(block, block.excerpt(outline), block.start)
    ]

    def written(value: re.Match[str]) -> str:
        block, before = leaf_at(leaves, value.start()), bisect_right(code, (value.start(),)) - 1
        line_start = lines.around(value.start())[0]
        is_code = before >= 0 and value.start() < code[before][1]
        if block and block.kind in _ESCAPED_IN and not is_code:
            is_first = not outline[max(line_start, block.inner) : value.start()].strip()
            plain = " ".join(value[1].split("\n"))
            return as_text(plain, block) if is_first else as_text(f"x{plain}", block)[1:]
        margin = re.sub(r"\S.*", "", outline[line_start : value.start()])
        return value[1].replace("\n", f"\n{margin}")

    result = re.sub("[\0\1\ue000\ue001]", "", VALUE.sub(written, text)).removesuffix("\n")
    return _with_underlines(result) if syntax is Syntax.RST else result


def _with_underlines(text: str) -> str:
    """Lengthen the lines under titles, since a value may have made a title longer."""
    title = re.compile(r"^(?:([=~^\"'*+#-])\1{3,}\n)?(\S.*)\n([=~^\"'*+#-])\3{3,}$", re.MULTILINE)

    def widened(match: re.Match[str]) -> str:
        line = match[3] * 2 * len(match[2])
        return f"{line}\n" * bool(match[1]) + f"{match[2]}\n{line}"

    return title.sub(lambda m: m[0] if "  " in m[2] else widened(m), text)
