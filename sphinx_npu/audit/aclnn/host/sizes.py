"""Find the limits on sizes that an operator's code enforces, and that none of its pages gives."""

from __future__ import annotations

import re
from pathlib import Path

from sphinx_npu.findings import Code
from sphinx_npu.ledger import Recorder
from sphinx_npu.markdown.document import Document
from sphinx_npu.source.host.conventions import is_operator_page, operator_folder
from sphinx_npu.source.host.repository import HostCode
from sphinx_npu.source.host.size_limits import SizeLimit, size_limits

_LAYERS = "op_api", "op_host"
_NO_PROSE = re.compile(r"```.*?```|<(?:table|col)[^<>]*>", re.DOTALL)
_CONSTRAINTS = re.compile("约束|constraint|restriction", re.IGNORECASE)
_DIVISOR = re.compile(
    r"(?<![A-Za-z\d])([1-9]\d{0,8})[^\d\n，。]{0,6}(?:倍|整除|对齐|align)"
    r"|(?:整除|对齐到|multiple of|divisible by|aligned to|%|mod)\W{0,3}([1-9]\d{0,8})"
)
_EVEN = re.compile(r"偶数|\beven\b|一半|2 ?\*|[*/] ?2|2[A-Z]")


def check_sizes(recorder: Recorder, host: HostCode, path: Path, document: Document) -> None:
    """Report each limit on a size that the code enforces and no page of the operator gives.

    The code may serve any of the operator's functions, so any aclnn page may give a limit.
    It is reported at `约束说明`, in the README if the operator has no aclnn page.
    """
    folder = operator_folder(path)
    files = host.files.below(folder)
    pages = [each for each in files if is_operator_page(each)] or [path]
    headings = [each for each in document.headings if _CONSTRAINTS.search(document.title(each))]
    if path not in pages or not headings:
        return
    sources = (p for p in files if p.suffix == ".cpp" and p.parts[len(folder.parts)] in _LAYERS)
    limits = {
        (limit.number, limit.is_divisor): limit
        for source in sources
        for limit in size_limits(host.files, source)
    }
    prose = _NO_PROSE.sub("", "\n".join(map(host.files.text, pages))) if limits else ""
    for limit in limits.values():
        if not _is_stated(limit, prose):
            fault = "that is no multiple of" if limit.is_divisor else "above"
            refusal = f"{host.shown(limit.place)} refuses a size {fault} {limit.number}"
            recorder.within(folder).report(
                document.line(headings[0].start),
                Code.HOST_UNSTATED,
                f"{refusal}, which no page of the operator says",
                refusal,
            )


def _is_stated(limit: SizeLimit, prose: str) -> bool:
    number = limit.number
    if limit.is_divisor:
        is_implied = any(int(a or b) % number == 0 for a, b in _DIVISOR.findall(prose))
        return is_implied or bool(
            re.search(rf"/ ?{number}(?!\d)", prose) or (number == 2 and _EVEN.search(prose))
        )
    return not _numbers(prose).isdisjoint({number - 1, number, number + 1})


def _numbers(prose: str) -> set[int]:
    """Return the numbers in a text, even those written as `65,535`, `64K`, `2^16` or `256*256`."""
    found = {int(n.replace(",", "")) for n in re.findall(r"\d{1,3}(?:,\d{3}){1,3}", prose)}
    found |= {int(n) for n in re.findall(r"\d{1,10}", prose)}
    found |= {int(n) * 1024 for n in re.findall(r"(\d{1,7}) ?[kK]", prose)}
    found |= {int(n) * 1024**2 for n in re.findall(r"(\d{1,4}) ?M", prose)}
    found |= {int(a) * int(b) for a, b in re.findall(r"(\d{1,9})[ \\]*[*×] ?(\d{1,9})", prose)}
    return found | {2 ** int(n) for n in re.findall(r"2(?:\^\{?|\*\*|<sup>|的)(\d\d?)", prose)}
