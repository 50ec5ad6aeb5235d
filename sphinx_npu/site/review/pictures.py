"""The pictures of pages as `data:` addresses, so that the HTML file needs no other."""

from __future__ import annotations

from base64 import b64encode
from dataclasses import dataclass

from sphinx_npu.markdown.urls import is_remote
from sphinx_npu.site.export.comparison import PICTURE_TYPES, Comparison, file_below

_MAX_BYTES = 1_000_000
_LFS_POINTER = b"version https://git-lfs"


@dataclass(frozen=True)
class Pictures:
    """The pictures of one side of a comparison."""

    comparison: Comparison
    is_old: bool

    def embedded(self, page: str, address: str) -> str:
        """Nothing for one that is remote, missing, outside the repository, large or in Git LFS."""
        sources, old = self.comparison.sources, self.comparison.old_pictures
        file = sources.resolver.link(page, address).file
        if is_remote(address) or not (kind := PICTURE_TYPES.get(file.suffix.lower())):
            return ""
        top = sources.project.repository.root
        data = old[file] if self.is_old and file in old else file_below(top, file)
        if not data or len(data) > _MAX_BYTES or data.startswith(_LFS_POINTER):
            return ""
        return f"data:image/{kind};base64,{b64encode(data).decode()}"
