"""Copy the files that raw HTML shows: videos, sounds, frames and the pictures of a `srcset`.

They go the way of Sphinx's pictures, into `_images`.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from html import unescape
from typing import Any
from urllib.parse import quote

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.transforms.post_transforms import SphinxPostTransform
from sphinx.util.osutil import relative_uri

from sphinx_npu.ext.domain import NpuDomain
from sphinx_npu.ext.transforms.addresses import AddressTransform, is_in_output
from sphinx_npu.files import relative_path
from sphinx_npu.filter.draft import with_masks
from sphinx_npu.index.link_faults import exists, is_lfs_pointer
from sphinx_npu.markdown.html import tags
from sphinx_npu.markdown.renderer import RAW_TAG
from sphinx_npu.markdown.urls import is_remote

#: The attribute with a node's HTML, and the file of each address in it, or None for a dead one.
_FILES = "npu_files"
_PICTURE = re.compile(r"<(/?)picture\b", re.IGNORECASE)


class FindMedia(AddressTransform):
    """Looks for the files that raw HTML shows, and has Sphinx keep track of them."""

    default_priority = 145  # While a picture still has its tag.

    def apply(self, **kwargs: Any) -> None:
        is_in_picture = False
        for node in self.document.findall(nodes.Element):
            if isinstance(node, nodes.raw) and "html" in node.get("format", ""):
                self._find_files(node, html := node.astext())
                for slash in _PICTURE.findall(html):
                    is_in_picture = not slash
            elif isinstance(node, nodes.image):
                if " srcset=" in node.get(RAW_TAG, ""):  # Sphinx writes no such attribute.
                    self._find_files(node, node[RAW_TAG])
                if is_in_picture:  # A link around it would part it from its <source>.
                    node["classes"].append("no-scaled-link")

    def _find_files(self, node: nodes.Element, html: str) -> None:
        files: dict[str, str | None] = {}
        for _, (start, end) in _addresses(html):
            address = unescape(html[start:end]).strip()
            is_ours = self.is_forge or not is_in_output(address)
            if address and is_ours and not is_remote(address):
                file = self._file(node, address)
                files |= {html[start:end]: file} if file or self.is_forge else {}
        if files:
            node[_FILES] = html, files

    def _file(self, node: nodes.Element, address: str) -> str | None:
        self._locate(address)
        place, fault = self.build.judge.of_picture(address, self.env.docname)
        if is_lfs_pointer(place.file):
            self._note_pointer(node, address, place.file)
        elif fault and self.is_forge and address != node.get("uri"):
            self._report(node, address, fault)
        # The source of a page holds every product's text.
        elif not fault and exists(place.file) and not self.sources.syntax_of(place.file):
            file = relative_path(place.file, self.sources.root)
            self.env.note_dependency(place.file)
            self.env.images.add_file(self.env.docname, file)
            self.locator.record.media.add(file)
            return file
        return None


class AddressMedia(SphinxPostTransform):
    """Writes the addresses of the copies into the HTML."""

    default_priority = 100
    formats = ("html",)

    def run(self, **kwargs: Any) -> None:
        builder = NpuDomain.of(self.env).build.builder
        folder = relative_uri(builder.get_target_uri(self.env.docname), builder.imagedir)
        for node in [each for each in self.document.findall(nodes.Element) if _FILES in each]:
            html, files = node[_FILES]
            edits = {}
            for attribute, (start, end) in _addresses(html):
                if file := files.get(address := html[start:end]):
                    _, hash_, fragment = address.partition("#")
                    name = quote(self.env.images[file][1])
                    edits[start, end] = f"{folder}/{name}{hash_}{fragment}"
                elif address in files:  # Without the attribute, a browser takes the next choice.
                    edits[attribute.span()] = ""
            node.replace_self(nodes.raw("", _edited(html, edits), format="html"))


def copy_media(app: Sphinx, env: BuildEnvironment) -> None:
    """Add the files to the pictures that the builder copies."""
    if app.builder.format == "html":
        for record in NpuDomain.of(env).pages.values():
            app.builder.images |= {file: env.images[file][1] for file in sorted(record.media)}


def _addresses(html: str) -> Iterator[tuple[re.Match[str], tuple[int, int]]]:
    shown = with_masks(html, (match.span() for match in tags.OPAQUE.finditer(html)), " ")
    for tag in tags.TAG.finditer(shown):
        if tag["name"].lower() in tags.MEDIA:
            yield from tags.addresses(tag)


def _edited(text: str, edits: dict[tuple[int, int], str]) -> str:
    """Return the text with each range replaced. One that lies within another is left out."""
    parts, reached = [], 0
    for start, end in sorted(edits):
        if start >= reached:
            parts += [text[reached:start], edits[start, end]]
            reached = end
    return "".join([*parts, text[reached:]])
