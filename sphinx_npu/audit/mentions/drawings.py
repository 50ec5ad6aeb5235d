"""Check a page's drawings of folders, made of `├──` and `└──`, against the repository's files."""

from __future__ import annotations

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from sphinx_npu.markdown.placeholders import has_placeholder
from sphinx_npu.source.tree import Tree

_BRANCH = re.compile(r"(?P<indent>[\s│|>]*)[├└]─+ *(?P<name>[^\s#]*)(?P<remark>.*)")
_TRUNK = re.compile(r"[\s│|>]*(?:(?:#|//|\.\.\.|…).*)?")
_PLAIN_PATH = re.compile(r"(?!.*\.\.)[\w./+-]{0,200}\w", re.ASCII)
_NOT_KEPT = re.compile(
    r"生成|编译后|运行后|下载|可选|新增|新建|待|generat|download|optional|creat|after",
    re.IGNORECASE,
)
#: A drawing is of a folder that has so many of its entries, and its name or such a share.
_FEW, _MOST = 3, 2 / 3
#: It means to show all the files of one kind if it has this share of them.
_NEARLY_ALL = 0.75
#: Drawings often leave these out.
_MINOR = re.compile(r"[._].*|tests?|docs?|scripts|tools|cmake|figures|images|.*\.(?:md|rst|txt)")


class DrawnPath(NamedTuple):
    line: int
    #: From the top of its drawing.
    path: str
    #: False for a placeholder, and for what a build or the reader makes.
    is_claimed: bool


class Drawing(NamedTuple):
    #: The word above its first branch, which may name its folder.
    top: str
    branches: list[DrawnPath]


def drawings_in(text: str) -> list[Drawing]:
    """Return a page's drawings of folders, except those whose top is a placeholder."""
    found: list[Drawing] = []
    above: list[tuple[int, str]] = []
    top = ""
    for number, line in enumerate(text.split("\n"), 1):
        if branch := _BRANCH.match(line):
            if not above:
                found.append(Drawing(top, []))
            above = [each for each in above if each[0] < len(branch["indent"])]
            above.append((len(branch["indent"]), branch["name"].strip("/")))
            path = "/".join(name for _, name in above)
            is_plain = _PLAIN_PATH.fullmatch(path) and not has_placeholder(path)
            is_claimed = bool(is_plain) and not _NOT_KEPT.search(branch["remark"])
            found[-1].branches.append(DrawnPath(number, path, is_claimed))
        elif not _TRUNK.fullmatch(line):
            above, top = [], line.split()[0].strip("/")
    return [each for each in found if not has_placeholder(each.top)]


def folder_of(tree: Tree, page: Path, drawing: Drawing) -> Path | None:
    """Return the folder at or above a page that a drawing plainly shows."""
    folders = tree.around(page.parent)
    if _PLAIN_PATH.fullmatch(drawing.top):
        folders = [*(folder / drawing.top for folder in folders), *folders]
    paths = [branch.path for branch in drawing.branches if branch.is_claimed]
    counts = {each: sum(os.path.lexists(f"{each}/{path}") for path in paths) for each in folders}
    best = max(folders, key=counts.__getitem__, default=None)
    share = 0 if best and best.name == posixpath.basename(drawing.top) else _MOST
    return best if best and counts[best] >= max(_FEW, share * len(paths)) else None


def absent(tree: Tree, folder: Path, drawing: Drawing) -> Iterator[tuple[int, Path]]:
    """Yield the line and the path of each entry that does not exist, though its folder does."""
    for line, name, is_claimed in drawing.branches:
        path = folder / name
        is_gone = is_claimed and not os.path.lexists(path) and path.parent.is_dir()
        if is_gone and not tree.is_made(path):
            yield line, path


def omitted(tree: Tree, folder: Path, drawing: Drawing, text: str) -> Iterator[tuple[int, Path]]:
    """Yield each file that the page never names, though the drawing has nearly all of its kind.

    Files of one suffix are a kind, and so are subfolders.
    """
    children = defaultdict(list)
    for branch in drawing.branches:
        children[posixpath.dirname(branch.path)].append(branch)
    for parent, branches in children.items():
        if not all(_PLAIN_PATH.fullmatch(branch.path) for branch in branches):
            continue  # Dots or a star stand for the rest.
        drawn, kinds = {folder / branch.path for branch in branches}, defaultdict(list)
        for path in sorted((folder / parent).glob("*")):
            if not _MINOR.fullmatch(path.name) and (path.suffix or path.is_dir()):
                kinds[path.suffix].append(path)
        for paths in kinds.values():
            if len(drawn.intersection(paths)) >= max(_FEW, _NEARLY_ALL * len(paths)):
                unnamed = (path for path in paths if path.name not in text)
                yield from ((branches[-1].line, p) for p in unnamed if not tree.is_made(p))
