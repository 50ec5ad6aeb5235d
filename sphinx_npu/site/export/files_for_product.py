"""A source tree as one product may be handed it: pages filtered, and no file that is not its."""

from __future__ import annotations

import os
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from io import BytesIO
from pathlib import Path

from sphinx_npu.files import write_atomically
from sphinx_npu.filter.draft import Draft
from sphinx_npu.filter.scan.blocks import Block
from sphinx_npu.filter.select import Selection
from sphinx_npu.filter.tidy.link_definitions import markdown_definitions
from sphinx_npu.findings import Code, Finding
from sphinx_npu.index.links import LinkKind, find_links
from sphinx_npu.index.page_index import PageIndex
from sphinx_npu.markdown.urls import is_remote
from sphinx_npu.project.product_tree import Filtered
from sphinx_npu.project.reading import file_text, is_utf8


@dataclass
class Export:
    """The files that one product gets of a source tree, and those that it does not."""

    #: By path below the root: the content, or the file to copy.
    files: dict[str, bytes | Path] = field(default_factory=dict)
    withheld: list[str] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    #: The text of the pages and of what they include: of every product, and of this one.
    all_text: str = ""
    shown_text: str = ""
    #: The files that a page shows as examples, which keep their conditions.
    examples: set[Path] = field(default_factory=set)
    #: The names of the other files that a page shows as code.
    code: set[str] = field(default_factory=set)

    def write_zip(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        with zipfile.ZipFile(buffer := BytesIO(), "w") as archive:
            for name, content in sorted(self.files.items()):
                if not is_utf8(name):
                    message = "its name is not valid UTF-8, so the ZIP lacks it; rename it"
                    self.findings.append(Finding(str(content), 1, Code.SOURCE_UNREADABLE, message))
                    continue
                data = content.read_bytes() if isinstance(content, Path) else content
                # Without a date, so that the same source gives the same archive.
                entry = zipfile.ZipInfo(name)
                entry.external_attr = 0o644 << 16
                archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
        write_atomically(path, buffer.getvalue())


def page_text(index: PageIndex, page: str, text: str) -> Filtered:
    """Filter a page for the index's target, with its links to withheld pages as plain text."""
    tree, resolver = index.tree, index.sources.resolver

    def is_withheld(kind: LinkKind, address: str) -> bool:
        return kind is LinkKind.LINK and resolver.link(page, address).page in tree.withheld

    def unlink(draft: Draft, blocks: list[Block]) -> None:
        for definition in markdown_definitions(draft, blocks):
            if is_withheld(LinkKind.LINK, definition["address"].strip("<>")):
                draft.erase(*definition.span())
        for kind, address, _, (start, end), (first, last) in find_links(draft, blocks):
            if start < end and is_withheld(kind, address) and not draft.is_hidden(start):
                draft.erase(start, first)
                draft.erase(last, end)
                if first == last:
                    draft.insert(start, resolver.link(page, address).file.stem)

    links = index.record(index.sources.pages[page], text).links if tree.withheld else ()
    needs_edit = any(is_withheld(link.kind, link.address) for link in links)
    return tree.page(page, text, editor=unlink if needs_edit else None, stands_alone=True)


def export_files(index: PageIndex, files: Sequence[Path]) -> Export:
    """Filter the pages among the files, and withhold the files that only hidden text uses."""
    sources, tree = index.sources, index.tree
    encoding = sources.project.encoding.removesuffix("-sig")  # Which would add a BOM.
    export = Export(findings=list(tree.findings))
    selections: dict[Path, Selection] = {}
    parts: dict[Path, None] = {}
    named: set[Path] = set()
    needed: set[Path] = set()
    for page, path in sources.pages.items():
        own = {file: named_files(index, page, file) for file, _ in index.parts(page)}
        parts |= dict.fromkeys(own)
        shown = (link for link in index.record(path).links if link.kind is LinkKind.EXAMPLE)
        export.examples.update(sources.resolver.file(page, link.address) for link in shown)
        named.update(*own.values())
        if page not in tree.withheld:
            filtered = page_text(index, page, sources.text_of(page))
            export.findings += filtered.findings
            for file, selection in filtered.files.items():
                if file == path or file not in selections:
                    selections[file] = selection
                # Tidying may take a picture along that stands under no condition itself.
                needed.update(
                    named_files(index, page, file, selection.text) if own.get(file) else ()
                )
    export.all_text = "\n".join(map(sources.text_or_nothing, parts))
    export.shown_text = "\n".join(selection.text for selection in selections.values())

    # `picture.*` lets Sphinx choose the format.
    hidden, pages = named - needed, set(sources.pages.values())
    for path in files:
        name, real = path.relative_to(sources.root).as_posix(), Path(os.path.realpath(path))
        names = {real, real.with_suffix(".*")}
        if chosen := selections.get(path) or selections.get(real):
            export.files[name] = (
                file_text(real, chosen, sources.project.encoding).encode(encoding, "replace")
                if chosen.changed
                else real.read_bytes()
            )
            export.code.update([name] * chosen.is_code)
        elif path in pages or (names & hidden and not names & needed):
            export.withheld.append(name)
        elif real.is_file() and real.is_relative_to(sources.root):
            export.files[name] = path
        else:
            message = "this link leads to no file inside the folder; it is left out"
            export.findings.append(Finding(str(path), 1, Code.SOURCE_UNREADABLE, message))
    return export


def named_files(index: PageIndex, page: str, file: Path, text: str | None = None) -> set[Path]:
    """Return the real files, other than pages, that a file or `text` in its place names."""
    links = (link for link in index.record(file, text).links if link.kind is not LinkKind.LABEL)
    places = (
        index.sources.resolver.link(page, link.address)
        for link in links
        if link.address[0] != "#" and not is_remote(link.address)
    )
    return {Path(os.path.realpath(place.file)) for place in places if not place.page}
