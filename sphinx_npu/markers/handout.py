"""A source tree as one product may be handed it: pages filtered, and no file that is not its."""

from __future__ import annotations

import os
import re
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from html import unescape
from io import BytesIO
from pathlib import Path
from urllib.parse import unquote

from sphinx_npu.files import write_atomically
from sphinx_npu.findings import Code, Finding
from sphinx_npu.markers.blocks import Block, Kind, walk
from sphinx_npu.markers.draft import Draft
from sphinx_npu.markers.selection import Selection
from sphinx_npu.markers.sources import Unreadable, read_source
from sphinx_npu.markers.tree import Filtered, TreeFilter

_ADDRESS = r"<(?P<bracketed>[^<>\n]+)>|(?P<bare>(?:[^\s()]|\([^\s()]*\))++)"
_LINK = re.compile(
    rf"(?<![!\\])\[(?P<text>(?:[^\[\]\n]|\[[^\[\]\n]*\])*+)\]\((?:{_ADDRESS})[^()\n]*\)"
)
_FILE_NAME = re.compile(
    rf"\]\([ \t]*(?:{_ADDRESS})"
    r"""|\b(?:src|href|poster)\s*=\s*(?:"(?P<double>[^"\n]+)"|'(?P<single>[^'\n]+)'|(?P<no>[^\s>]+))"""
    r"|^[ \t>]*\[[^\]\n]+\]:[ \t]*<?(?P<definition>[^\s>]+)"
    r"|(?:image|figure|include|video)(?:\}|::)[ \t]+(?P<argument>.*\S)"
    r"|:file:[ \t]+(?P<option>.*\S)"
    r"|download[}:]`(?:[^`<]*<)?(?P<download>[^`<>]+)",
    re.MULTILINE | re.IGNORECASE,
)


@dataclass
class Handout:
    #: By path below the root: the content, or the file to copy.
    files: dict[str, bytes | Path] = field(default_factory=dict)
    withheld: list[str] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)

    def write_zip(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        with zipfile.ZipFile(buffer := BytesIO(), "w") as archive:
            for name, content in sorted(self.files.items()):
                data = content.read_bytes() if isinstance(content, Path) else content
                # Without a date, so that the same source gives the same archive.
                entry = zipfile.ZipInfo(name)
                entry.external_attr = 0o644 << 16
                archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
        write_atomically(path, buffer.getvalue())


def page_text(tree: TreeFilter, page: str, text: str) -> Filtered:
    """A page, with its links to withheld pages as plain text."""

    def unlink(draft: Draft, blocks: list[Block]) -> None:
        for block in walk(blocks):
            if block.kind not in {Kind.PARAGRAPH, Kind.HEADING, Kind.PIPE_TABLE}:
                continue
            for link in _LINK.finditer(draft.full, block.start, block.end):
                file = _file(tree, page, link["bracketed"] or link["bare"])
                if tree.sources.page_at.get(file) in tree.withheld and not draft.is_hidden(
                    link.start()
                ):
                    draft.erase(link.start(), link.start("text"))
                    draft.erase(link.end("text"), link.end())
                    if not link["text"]:
                        draft.insert(link.start(), file.stem)

    editor = unlink if tree.withheld and "](" in text else None
    return tree.page(page, text, editor=editor, stands_alone=True)


def hand_out(tree: TreeFilter, files: Sequence[Path]) -> Handout:
    sources, handout = tree.sources, Handout(findings=list(tree.findings))
    selections: dict[Path, Selection] = {}
    named: set[Path] = set()
    needed: set[Path] = set()
    for page, path in sources.pages.items():
        try:
            text = read_source(path, sources.encoding)
        except Unreadable as error:
            handout.findings.append(error.finding)
            continue
        named.update(named_files(tree, page, text))
        if page not in tree.withheld:
            filtered = page_text(tree, page, text)
            handout.findings += filtered.findings
            selections |= {
                f: s for f, s in filtered.files.items() if f == path or f not in selections
            }
            for file in filtered.hidden_files:
                named.update(named_files(tree, page, sources.text_or_nothing(file)))
            for selection in filtered.files.values():
                named.update(named_files(tree, page, selection.source))
                needed.update(named_files(tree, page, selection.text))

    # `picture.*` lets Sphinx choose the format.
    hidden, pages = named - needed, set(sources.pages.values())
    for path in files:
        name, real = path.relative_to(sources.root).as_posix(), Path(os.path.realpath(path))
        names = {real, real.with_suffix(".*")}
        if chosen := selections.get(path) or selections.get(real):
            handout.files[name] = chosen.text.encode(sources.encoding, "replace")
        elif path in pages or (names & hidden and not names & needed):
            handout.withheld.append(name)
        elif real.is_file() and real.is_relative_to(sources.root):
            handout.files[name] = path
        else:
            message = "this link leads to no file inside the folder; it is left out"
            handout.findings.append(Finding(str(path), 1, Code.SOURCE_UNREADABLE, message))
    return handout


def named_files(tree: TreeFilter, page: str, text: str) -> Iterator[Path]:
    for address in {match[match.lastgroup or 0] for match in _FILE_NAME.finditer(text)}:
        if "://" not in address and not address.startswith("#"):
            yield _file(tree, page, address)


def _file(tree: TreeFilter, page: str, address: str) -> Path:
    path = re.split("[#?]", unescape(address))[0]
    return tree.sources.file(page, unquote(re.sub(r"\\(\W)", r"\1", path)))
