"""A report in Markdown, short enough for a comment on a pull request."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from sphinx_npu.findings import Finding
from sphinx_npu.messages import Translate, translator
from sphinx_npu.site.review.report import Entry, Report, severity_of
from sphinx_npu.site.templating import fence

#: In bytes. GitHub refuses a comment of more than 65,536 characters.
_MAX_SIZE = 60_000
_MAX_PAGES, _MAX_MESSAGE = 50, 1000
_MARKUP = r"[\\`*\[\]<>|&~$#]|(?<![^\W_])_|_(?![^\W_])"
#: A forge makes a mention, a link or an emoji of these even after a backslash, but not in code.
_ACTIVE = (
    r"(?a:[\w.+-]{0,64}@[\w./-]*|(?:[#!]|GH-)\d+|\w{1,20}://[\w./%?=#-]*|www\.[\w./-]*|:[a-z_]+:)+"
)
_SPECIAL = re.compile(f"({_ACTIVE})|{_MARKUP}")
#: A message has its code in backticks already.
_SPECIAL_IN_MESSAGE = re.compile(f"`([^`]+)`|{_SPECIAL.pattern}")


def summary(report: Report, *, with_patches: bool) -> str:
    """The affected products, the new findings and the pages. It counts what does not fit."""
    _ = translator(report.language)
    text = _products(report, _)
    if report.findings is not None:
        items = [_finding(finding, _) for finding in report.findings]
        text += f"### {_('New findings: %d') % len(items)}\n\n"
        text += _fitted(items, _MAX_SIZE // 2, _("Findings left out for lack of room: %d."))
        text += "\n" * bool(items)
    if not report.entries:
        return f"{text}{_('No page differs.')}\n"
    text += f"### {_('Pages that differ: %d') % report.page_count}\n\n"
    text += "| {} | {} |\n| --- | --- |\n".format(_("Page"), _("What readers see"))
    rows = [_row(report, entry, _) for entry in report.entries]
    text += _fitted(rows, _MAX_SIZE - _size(text), _("Rows left out for lack of room: %d."))
    patches = list(_patches(report, _)) if with_patches else []
    note = _("Patches left out for lack of room: %d.")
    return text + _fitted(patches, _MAX_SIZE - _size(text), note)


def _products(report: Report, _: Translate) -> str:
    if report.sides or not report.entries:
        return ""
    counts = report.pages_by_product()
    affected = [f"{_escaped(product)} ({count})" for product, count in counts.items() if count]
    lines = [_("Affected products, with the number of pages: %s") % _(", ").join(affected)]
    if others := [_escaped(product) for product, count in counts.items() if not count]:
        lines.append(_("Not affected: %s") % _(", ").join(others))
    return "".join(f"{line}\n\n" for line in lines)


def _finding(finding: Finding, _: Translate) -> str:
    message = finding.message[:_MAX_MESSAGE] + "…" * (len(finding.message) > _MAX_MESSAGE)
    place = _escaped(f"{finding.path}:{finding.line}")
    text = _escaped(message, _SPECIAL_IN_MESSAGE)
    return f"- **{severity_of(finding, _)}** {place}: {text} (`{finding.code.slug}`)\n"


def _row(report: Report, entry: Entry, _: Translate) -> str:
    names, verdict = entry.pages[:_MAX_PAGES], report.verdict(entry, _)
    if rest := len(entry.pages) - len(names):
        names.append(_("%d more") % rest)
    count = f"**{_('%d pages') % len(entry.pages)}** " * (len(entry.pages) > 1)
    verdict = _(": ").join(filter(None, (verdict, entry.excerpt)))
    return f"| {count}{_escaped(_(', ').join(names))} | {_escaped(verdict)} |\n"


def _patches(report: Report, _: Translate) -> Iterator[str]:
    for entry in report.entries:
        for page, products, patch in report.patches(entry):
            audience = f" ({_escaped(_(', ').join(products))})" * bool(products)
            yield f"\n**{_escaped(page)}**{audience}\n\n{fence(patch[:-1], 'diff')}\n"


def _fitted(parts: Sequence[str], room: int, note: str) -> str:
    """The parts that fit in so many bytes, and the note with the number of the others."""
    kept = []
    for part in parts:
        if _size(part) <= room:
            kept.append(part)
            room -= _size(part)
    left_out = len(parts) - len(kept)
    return "".join(kept) + f"\n{note % left_out}\n" * bool(left_out)


def _size(text: str) -> int:
    return len(text.encode("utf-8", "replace"))


def _escaped(text: str, special: re.Pattern[str] = _SPECIAL) -> str:
    """Markdown for one line or cell that shows the text, and notifies nobody."""
    line = " ".join(text.split())
    return special.sub(lambda m: f"`{m[m.lastindex]}`" if m.lastindex else f"\\{m[0]}", line)
