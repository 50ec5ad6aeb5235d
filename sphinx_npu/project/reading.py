"""Read a page's text from its file."""

from __future__ import annotations

import re
import stat
from pathlib import Path

from sphinx_npu.filter.notebook import Notebook, is_notebook
from sphinx_npu.filter.select import Selection
from sphinx_npu.findings import Code, Finding

MAX_BYTES = 32 << 20
_UNDECODED = re.compile("[\udc80-\udcff]")


class Unreadable(Exception):
    """A file cannot be read as a page. `finding` says why."""

    def __init__(self, path: Path, line: int, cause: str) -> None:
        self.finding = Finding(str(path), line, Code.SOURCE_UNREADABLE, cause)
        super().__init__(str(self.finding))


def is_utf8(name: str | Path) -> bool:
    """Return whether the file system's bytes for this name could be decoded."""
    return not _UNDECODED.search(str(name))


def text_or_nothing(path: Path, encoding: str) -> str:
    try:
        return read_source(path, encoding)
    except Unreadable:
        return ""


def read_source(path: Path, encoding: str = "utf-8") -> str:
    """Return the file's text, with its line ends as they are. A notebook gives its Markdown."""
    text = _read_text(path, encoding)
    try:
        return Notebook(text).markdown if is_notebook(path) else text
    except (ValueError, RecursionError) as error:
        cause = f"this is no notebook ({getattr(error, 'msg', error)}), and is left out"
        raise Unreadable(path, getattr(error, "lineno", 1), cause) from None


def file_text(path: Path, selection: Selection, encoding: str = "utf-8") -> str:
    """Return the content of a filtered copy of the file, which for a notebook is JSON."""
    if not is_notebook(path):
        return selection.text
    text = _read_text(path, encoding)
    numbers = selection.line_numbers
    return Notebook(text).filtered(selection.text, numbers) if numbers else text


def _read_text(path: Path, encoding: str) -> str:
    wanted = encoding.removesuffix("-sig").upper()
    if not is_utf8(path):
        raise Unreadable(path, 1, "its name is not valid UTF-8, so it is left out; rename it")
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise Unreadable(path, 1, "this is no plain file, and is left out")
        if status.st_size > MAX_BYTES:
            raise Unreadable(path, 1, f"this is above {MAX_BYTES >> 20} MiB, and is left out")
        data = path.read_bytes()
        head = data[:400]
        is_wide = head.startswith((b"\xff\xfe", b"\xfe\xff")) or 4 * head.count(0) > len(head)
        if is_wide and not wanted.startswith(("UTF-16", "UTF-32")):
            raise Unreadable(path, 1, f"this is UTF-16 and is left out; save it as {wanted}")
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        is_gbk = "\ufffd" not in error.object.decode("gb18030", "replace")
        cause = "seems to be GBK" if is_gbk else f"is not valid {wanted} ({error.reason})"
        raise Unreadable(path, line, f"this {cause} and is left out; save it as {wanted}") from None
    except (OSError, LookupError, ValueError) as error:
        cause = getattr(error, "strerror", None) or str(error)
        raise Unreadable(path, 1, f"cannot read this file ({cause}); it is left out") from None
