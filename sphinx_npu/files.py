"""Reading and writing whole files."""

from __future__ import annotations

import os
import shutil
from pathlib import Path


def text_of(path: Path) -> str:
    """For a search in which only ASCII matters. Empty if the file cannot be read."""
    try:
        return path.read_text("utf-8", "replace") if path.is_file() else ""
    except OSError:
        return ""


def write_atomically(path: Path, data: bytes) -> None:
    """No reader finds half of it. The file keeps its permissions, and a link stays a link."""
    real = Path(os.path.realpath(path))
    partial = real.with_name(f".npu-partial-{os.getpid()}")
    try:
        partial.write_bytes(data)
        if real.exists():
            shutil.copymode(real, partial)
        partial.replace(real)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        partial.unlink(missing_ok=True)
